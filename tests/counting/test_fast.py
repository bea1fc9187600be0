import io
import json
import os
import random
import sys
import threading

import numpy as np
import pytest
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, processors, trainers

from llmplan import count_tokens
from llmplan.counting import batch, engines, local
from llmplan.errors import InputError
from llmplan.tokenizers import fast, load
from llmplan.tokenizers.find import find_tokenizer
from llmplan.tokenizers.probes import probes

PIECES = [
    *"'ſS \n\taé/.中\xa0\x85\x1c\u180e\u2028\u0301İ\0😀▁ǅ٣\ufeff",
    *["'s", "'LL", "  ", "\r\n", "Ab", "1", "234", "<|endoftext|>", "<s>", "<mask>", " the"],
]
SMALL = "r50k_base"  # the quickest to load


def awkward(number, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randint(0, 9))) for _ in range(number)]


def assert_same(source, texts):
    found = fast.fast_vocabulary(source).encode(texts, recounted=0)
    expected = load.load_vocabulary(source).encode(texts)
    assert found.lengths.tolist() == expected.lengths.tolist()
    assert np.array_equal(found.ids, expected.ids)


@pytest.fixture
def eager(monkeypatch):
    """Even a few documents are enough for the fast engine, and make several batches."""
    monkeypatch.setattr(engines, "BREAK_EVEN_CHARACTERS", {"openai": 1000, "huggingface": 1000})
    monkeypatch.setattr(batch, "BATCH_DOCUMENTS", 50)


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "posts.jsonl"
    records = ({"text": text, "party": "abc"[len(text) % 3]} for text in awkward(2000))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def own_tokenizer(tmp_path):
    """With every setting that changes counts if it is left on, or read from the wrong file."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(initial_alphabet=alphabet, special_tokens=["<s>", "<mask>"])
    tokenizer.train_from_iterator(awkward(300), trainer)
    tokenizer.add_tokens([AddedToken("234", lstrip=True)])
    tokenizer.post_processor = processors.RobertaProcessing(("<s>", 0), ("<s>", 0))
    tokenizer.enable_truncation(3)
    tokenizer.enable_padding(length=40)
    tokenizer.model.dropout = 0.5
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    extra = {"added_tokens_decoder": {"9000": {"content": "Ab the", "special": False}}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(extra))
    return str(tmp_path / "tokenizer.json")


class Faulty:
    """The real engine, except that it drops the last letter of texts that hold `trigger`."""

    def __init__(self, engine, trigger):
        self.engine, self.trigger, self.added_tokens = engine, trigger, engine.added_tokens

    def encode_batch_flat(self, texts, **settings):
        spoilt = [text[:-1] if self.trigger in text else text for text in texts]
        return self.engine.encode_batch_flat(spoilt, **settings)


@pytest.fixture
def faulty(monkeypatch, eager):
    def install(trigger):
        engine = fast.fast_vocabulary(find_tokenizer(SMALL).source)._engine
        monkeypatch.setattr(fast, "_openai", lambda name: Faulty(engine, trigger))
        monkeypatch.setattr(fast, "_load", fast._load.__wrapped__)

    return install


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base", "r50k_base"])
def test_ids_are_tiktokens(name):
    texts = [*awkward(4000), "it'ſa", "I'ſt", " " * 30_000, "".join(awkward(30_000, seed=1))]
    assert_same(find_tokenizer(name).source, texts)


@pytest.mark.parametrize("repo", ["openai-community/gpt2", "FacebookAI/roberta-base"])
def test_ids_are_those_of_a_hub_tokenizer(hub, repo):
    assert_same(find_tokenizer(hub(repo)).source, awkward(3000))


def test_only_the_counting_steps_of_a_tokenizer_file_apply(own_tokenizer):
    assert_same(find_tokenizer(own_tokenizer).source, [*awkward(2000), "Ab the"])


def test_known_differences_never_reach_the_fast_engine():
    real = fast.fast_vocabulary(find_tokenizer(SMALL).source)
    reference = load.load_vocabulary(find_tokenizer(SMALL).source)
    texts = ["it'ſ x", "plain", "", "a'ſb'ſ", "'ſ", "end"]
    found = fast.FastVocabulary(Faulty(real._engine, "'ſ"), reference).encode(texts, recounted=0)
    assert found.ids.tolist() == reference.encode(texts).ids.tolist()


def test_a_vocabulary_that_fastokens_refuses_has_no_fast_engine():
    assert fast.fast_vocabulary(find_tokenizer("p50k_base").source) is None  # a rank is missing


def test_probes_hold_a_vocabularys_added_tokens():
    assert any("<tool>" in text for text in probes(["<tool>"]))


def test_fast_and_reference_runs_agree(eager, corpus, tmp_path, own_tokenizer):
    def run(name, **how):
        named = ["gpt-5.4", "claude-haiku-4-5", own_tokenizer]
        return count_tokens(corpus, models=named, by="party", per_document=tmp_path / name, **how)

    quick, exact = run("fast.csv", jobs=1), run("reference.csv", reference=True)
    assert (quick.rows, quick.notes, quick.signature) == (exact.rows, exact.notes, exact.signature)
    assert (tmp_path / "fast.csv").read_bytes() == (tmp_path / "reference.csv").read_bytes()
    assert "fastokens" in quick.provenance.packages
    assert "fastokens" not in exact.provenance.packages


def test_a_small_corpus_stays_on_the_reference(corpus):
    assert "fastokens" not in count_tokens(corpus).provenance.packages


def test_a_vocabulary_that_is_not_bpe_stays_on_the_reference(eager, corpus, tmp_path):
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "a": 1}, unk_token="[UNK]"))
    tokenizer.save(str(tmp_path / "words.json"))
    result = count_tokens(corpus, models=str(tmp_path / "words.json"))
    assert "fastokens" not in result.provenance.packages
    assert not any("fast engine" in note for note in result.notes)


def test_streams_switch_once_enough_has_been_read(eager, corpus, cli, monkeypatch):
    expected = count_tokens(corpus, models=SMALL, reference=True).rows[0].tokens
    given = count_tokens(texts=iter(awkward(2000)), models=SMALL)
    assert (given.rows[0].tokens, "fastokens" in given.provenance.packages) == (expected, True)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(corpus.read_bytes())))
    piped = cli("count", "-", "--input-format", "jsonl", "-m", SMALL, "-f", "json")
    assert piped.rows[0]["tokens"] == expected
    assert "fastokens" in json.loads(piped.out)["provenance"]["versions"]


def test_an_engine_that_fails_a_probe_is_never_used(faulty, corpus):
    faulty("中")
    result = count_tokens(corpus, models=SMALL, jobs=1)
    assert result.rows == count_tokens(corpus, models=SMALL, reference=True).rows
    assert any("failed its test on r50k_base" in note for note in result.notes)


def test_a_mismatch_in_the_sample_sends_the_whole_run_to_the_reference(faulty, tmp_path):
    faulty("quorum")
    texts = [f"no quorum {number} x" for number in range(2000)]
    (path := tmp_path / "minutes.csv").write_text("\n".join(["text", *texts]))
    expected = count_tokens(texts=texts, models=SMALL, reference=True).rows
    for corpus in {"corpus": path}, {"texts": texts}:
        result = count_tokens(models=SMALL, jobs=1, **corpus)
        assert result.rows == expected
        assert "disagreed with the reference" in result.notes[-1]
    with pytest.raises(InputError, match="again with --reference"):
        count_tokens(texts=iter(texts), models=SMALL, jobs=1)


@pytest.mark.parametrize(("jobs", "allowed", "most"), [(1, 8, 1), (None, 3, 3), (64, 2, 2)])
def test_threads_stay_within_jobs_and_affinity(eager, monkeypatch, jobs, allowed, most):
    threads = set()

    def watched(*arguments):
        threads.add(threading.current_thread())
        return batch.count_batch(*arguments)

    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(allowed), raising=False)
    monkeypatch.setattr(local, "count_batch_or_pieces", watched)
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    count_tokens(texts=awkward(2000), models=SMALL, jobs=jobs)
    assert 1 <= len(threads) <= most
    assert "TOKENIZERS_PARALLELISM" not in os.environ


@pytest.mark.parametrize(("before", "during"), [(None, "false"), ("true", "true")])
def test_the_parallelism_of_tokenizers_is_only_borrowed(monkeypatch, before, during):
    monkeypatch.setattr(local, "usable_cores", lambda: 2)
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    if before:
        monkeypatch.setenv("TOKENIZERS_PARALLELISM", before)
    batches = local.count_locally([batch.Document("a", "", None)], batch.Measurements(()), jobs=1)
    next(batches)
    assert os.environ["TOKENIZERS_PARALLELISM"] == during
    batches.close()
    assert os.environ.get("TOKENIZERS_PARALLELISM") == before


def test_reading_keeps_only_a_few_batches_ahead(eager):
    taken = []

    def documents():
        for number in range(10**6):
            taken.append(number)
            yield batch.Document("a", "", None)

    batches = local.count_locally(documents(), batch.Measurements((find_tokenizer(SMALL),)), jobs=2)
    next(batches)
    batches.close()
    assert len(taken) <= 5 * batch.BATCH_DOCUMENTS


@pytest.mark.parametrize("size", [7, 2**17])
def test_words_are_those_that_python_splits(monkeypatch, size):
    monkeypatch.setattr(batch, "SLICE_CHARACTERS", size)
    spaces = [chr(point) for point in range(sys.maxunicode + 1) if chr(point).isspace()]
    texts = [*awkward(500), "a".join(spaces), "\u3001 \U0010ffff"]
    documents = [batch.Document(text, "", None) for text in texts]
    counted = batch.count_batch(documents, batch.Measurements((), describe=True))
    assert counted.words.tolist() == [len(text.split()) for text in texts]
