import csv
import math
import random

import pytest

import llmplan
from llmplan.probe import logits
from llmplan.probe.perplexity.passes import StridedWindows

GPT2 = "distilbert/distilgpt2"
BERT = "distilbert/distilbert-base-uncased"
TEXTS = ["The House will now vote.", "Ja", "Die Brücke ist zu teuer, sagt der Minister."]


def nats_in_one_pass(torch, model, ids):
    """transformers' own loss, which is the mean over all the tokens after the first."""
    batch = torch.tensor([ids])
    return model(input_ids=batch, labels=batch).loss.item() * (len(ids) - 1)


def test_groups_pool_their_tokens_as_a_plain_loop_does(torch, pretrained, tmp_path):
    model, tokenizer = pretrained(GPT2)
    ids = [tokenizer(text).input_ids for text in TEXTS]
    nats = [nats_in_one_pass(torch, model, [tokenizer.eos_token_id, *each]) for each in ids]
    data = [{"text": text, "lang": lang} for text, lang in zip(TEXTS, "edd", strict=True)]

    result = llmplan.measure_perplexity(
        data=[*data, {"text": " ", "lang": "e"}],
        by="lang",
        model="distilgpt2",
        per_document=tmp_path / "each.csv",
        plot=tmp_path / "plot.svg",
    )

    total, german, english = result.rows
    assert (total.documents, total.tokens) == (3, sum(map(len, ids)))
    assert total.perplexity == pytest.approx(math.exp(sum(nats) / total.tokens), rel=1e-4)
    assert english.bits == pytest.approx(nats[0] / math.log(2), rel=1e-4)
    german_bytes = len("".join(TEXTS[1:]).encode())
    assert german.bits_per_byte == pytest.approx(sum(nats[1:]) / math.log(2) / german_bytes, 1e-4)
    assert (total.accuracy, total.loss_low) == ("exact", total.loss)
    with (tmp_path / "each.csv").open() as lines:
        losses = [float(line["loss"]) * int(line["tokens"]) for line in csv.DictReader(lines)]
    assert losses == pytest.approx(nats, rel=1e-4)
    assert "All documents" in (tmp_path / "plot.svg").read_text()
    assert any("ranks neither languages" in note for note in result.notes)


def test_an_encoder_masks_each_token_window_by_window(torch, pretrained):
    model, tokenizer = pretrained(BERT)
    tokens = tokenizer(TEXTS[0], add_special_tokens=False).input_ids
    nats = 0
    for window in (tokens[:4], tokens[4:]):
        for position in range(len(window)):
            ids = [tokenizer.cls_token_id, *window, tokenizer.sep_token_id]
            ids[position + 1] = tokenizer.mask_token_id
            scores = model(torch.tensor([ids])).logits[0, position + 1].log_softmax(-1)
            nats -= scores[window[position]].item()

    result = llmplan.measure_perplexity(texts=TEXTS[:1], model="distilbert-base", window=6)

    assert result.rows[0].loss == pytest.approx(nats / len(tokens), rel=1e-4)
    assert result.rows[0].bits is None
    assert "pseudo-perplexity" in result.notes[0]


def test_a_chat_model_starts_from_end_of_text_and_runs_in_float32(torch, pretrained):
    model, tokenizer = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    text = "It ends with <|im_end|> here."
    ids = tokenizer(text, split_special_tokens=True).input_ids
    start = tokenizer.convert_tokens_to_ids("<|endoftext|>")
    assert start != tokenizer.bos_token_id

    (row,) = llmplan.measure_perplexity(texts=[text], model="smollm2-135m").rows

    assert row.tokens == len(ids)
    assert row.loss * row.tokens == pytest.approx(
        nats_in_one_pass(torch, model, [start, *ids]), 1e-4
    )


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("gemma2", {"final_logit_softcapping": 2.0, "attn_logit_softcapping": 0.5}),
        ("granite", {"logits_scaling": 4.0}),
        ("mamba", {}),
    ],
)
def test_slices_keep_what_a_model_does_after_its_output_layer(
    torch, tiny, monkeypatch, family, settings
):
    folder, model, tokenizer = tiny(family, **settings)
    monkeypatch.setattr(logits, "LOGITS_AT_ONCE", 3 * len(tokenizer))
    texts = ["a b c d e f g h a a b", "h g", "c c c d e"]
    nats = [nats_in_one_pass(torch, model, [0, *tokenizer(text).input_ids]) for text in texts]

    (row,) = llmplan.measure_perplexity(texts=texts, model=folder).rows

    assert row.loss * row.tokens == pytest.approx(sum(nats), rel=1e-4)


def test_an_encoder_that_never_calls_its_output_layer(torch, tiny):
    sizes = {"embedding_size": 8, "intra_bottleneck_size": 8, "initializer_range": 0.2}
    folder, model, tokenizer = tiny("mobilebert", "AutoModelForMaskedLM", **sizes)
    a, b, mask = tokenizer.convert_tokens_to_ids(["a", "b", "[MASK]"])
    scores = model(torch.tensor([[mask, b], [a, mask]])).logits.log_softmax(-1)

    (row,) = llmplan.measure_perplexity(texts=["a b"], model=folder).rows

    assert row.loss == pytest.approx(-(scores[0, 0, a] + scores[1, 1, b]).item() / 2, rel=1e-4)


def test_later_passes_read_a_full_window(torch, tiny):
    folder, model, tokenizer = tiny()
    ids = [0, *tokenizer("a b c d e f g").input_ids]
    # Each token's position, and the first position that is read to predict it.
    first_read = {1: 0, 2: 0, 3: 0, 4: 0, 5: 2, 6: 2, 7: 3}
    nats = 0
    for position, first in first_read.items():
        scores = model(torch.tensor([ids[first:position]])).logits[0, -1].log_softmax(-1)
        nats -= scores[ids[position]].item()

    (row,) = llmplan.measure_perplexity(texts=["a b c d e f g"], model=folder, window=4).rows

    assert (row.stride, row.loss) == (2, pytest.approx(nats / 7, rel=1e-4))


def test_every_token_is_scored_once_from_the_token_before_it():
    generator = random.Random(0)
    for _ in range(300):
        window = generator.randint(1, 9)
        tokens = list(range(1, generator.randint(1, 40)))
        passes = list(StridedWindows(window, generator.randint(1, window), 0).passes(tokens))
        assert [target for each in passes for target in each.targets] == tokens
        assert [each.ids[at] + 1 for each in passes for at in each.positions] == tokens
        assert all(len(each.ids) == min(window, len(tokens)) for each in passes)


def test_a_sample_estimates_the_whole_corpus(tiny):
    folder, _, _ = tiny()
    generator = random.Random(0)
    texts = [
        " ".join(generator.choices("abcdefgh", k=generator.randint(2, 20))) for _ in range(200)
    ]
    data = [{"text": text, "side": "common"} for text in texts] + [{"text": "a", "side": "rare"}]

    whole = llmplan.measure_perplexity(data=data, model=folder).rows[0]
    result = llmplan.measure_perplexity(data=data, by="side", model=folder, sample=40)

    total, _, rare = result.rows
    assert (total.documents, total.documents_scored, total.accuracy) == (201, 40, "estimate")
    assert total.perplexity_low < whole.perplexity < total.perplexity_high
    assert total.bits_low < whole.bits < total.bits_high
    assert total.tokens_low < whole.tokens < total.tokens_high
    assert rare.perplexity is None
    assert any("no document of rare" in note for note in result.notes)


def test_a_window_only_narrows(tiny):
    result = llmplan.measure_perplexity(words="a,b", model=tiny()[0], window="1k")
    assert result.rows[0].window == 32
    assert "cannot widen" in result.notes[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--window", 4, "--stride", 5], "--stride is more than the window of 4"),
        (["--sample", 1, "--per-document", "each.csv"], "needs every document"),
        (["--words", "a"], "either a corpus or --words"),
        (["--per-document", "corpus.csv"], "it is an input"),
        (["--device", "tpu"], "must be cpu, mps, cuda"),
        (["--device", "cuda:99"], "finds no cuda:99"),
    ],
)
def test_bad_usage(cli, tiny, write, monkeypatch, flags, message):
    corpus = write("corpus.csv", "text\na b\n")
    monkeypatch.chdir(corpus.parent)
    done = cli("probe", "perplexity", corpus, "-m", tiny()[0], *flags)
    assert done.status == 2
    assert message in done.err
