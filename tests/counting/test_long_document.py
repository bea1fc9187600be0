import csv
import random

import pytest

from llmplan import count_tokens
from llmplan.corpus.readers import text as text_reader
from llmplan.counting import batch, engines, long_document
from llmplan.counting.batch import Document, Measurements, count_batch
from llmplan.tokenizers.find import find_tokenizer
from llmplan.tokenizers.load import load_vocabulary

PIECES = [
    *"'ſS   \n\taé/.中，。\xa0\x85\x1c\u180e\u2028\u0301İ😀▁ǅ٣²_",
    *["'s", "'LL", "  ", "\r\n", "Ab", "1", "234", "<s>", "<mask>", " the", " मतदान", "Größe "],
]
ENCODINGS = ["o200k_base", "cl100k_base", "r50k_base"]
ON_THE_HUB = ["openai-community/gpt2", "FacebookAI/xlm-roberta-base", "google/flan-t5-small"]


@pytest.fixture(autouse=True)
def short_is_long(monkeypatch):
    monkeypatch.setattr(batch, "LONG_DOCUMENT_CHARACTERS", 20)
    monkeypatch.setattr(long_document, "LONG_DOCUMENT_CHARACTERS", 20)
    monkeypatch.setattr(long_document, "PIECE_CHARACTERS", 1)


def figures(counted):
    [tokens] = counted.counts.values()
    [distortion] = counted.distortions.values()
    columns = [counted.characters, counted.utf8_bytes, counted.words, tokens.point]
    about = counted.ids, counted.group_names, distortion.tokens, distortion.unknown
    return [column.tolist() for column in columns], about


@pytest.mark.parametrize("name", [*ENCODINGS, *ON_THE_HUB])
def test_pieces_add_up_to_the_whole(hub, name):
    tokenizer = find_tokenizer(hub(name) if name in ON_THE_HUB else name)
    measurements = Measurements((tokenizer,), ids=True, describe=True)
    draw = random.Random(0)
    for _ in range(300):
        documents = [Document("".join(draw.choices(PIECES, k=100)), "a.txt", "north")]
        in_pieces = long_document.count_batch_or_pieces(documents, measurements, load_vocabulary)
        assert figures(in_pieces) == figures(count_batch(documents, measurements))


def test_a_text_is_cut_after_letters_and_digits_only():
    pieces = long_document._pieces("Order, order in 2026\nnow. ", " \n")
    assert list(pieces) == ["Order, order", "a in", "a 2026", "a\nnow. "]


def test_long_documents_keep_their_places(reference_encoding, monkeypatch, tmp_path):
    monkeypatch.setitem(engines.BREAK_EVEN_CHARACTERS, "openai", 1)
    texts = ["Order!", "The ayes have it. " * 30, "", "x" * 50, "Unlock."]
    count_tokens(texts=texts, models="r50k_base", per_document=tmp_path / "lengths.csv")
    encode = reference_encoding("r50k_base").encode_ordinary
    with (tmp_path / "lengths.csv").open() as stream:
        found = [int(row["r50k_base"]) for row in csv.DictReader(stream)]
    assert found == [len(encode(text)) for text in texts]


def test_the_fast_engine_loads_before_a_large_text_file_is_read(monkeypatch, write):
    events = []
    claim, whole_text = engines.Engines.claim_worth_loading, text_reader._whole_text

    def claiming(*arguments):
        claimed = claim(*arguments)
        events.extend("load" for _ in claimed)
        return claimed

    def reading(*arguments):
        events.append("read")
        return whole_text(*arguments)

    monkeypatch.setitem(engines.BREAK_EVEN_CHARACTERS, "openai", 100)
    monkeypatch.setattr(engines.Engines, "claim_worth_loading", claiming)
    monkeypatch.setattr(text_reader, "_whole_text", reading)
    count_tokens(write("short.txt", "Order! "), models="r50k_base")
    count_tokens(write("long.txt", "Order! " * 20), models="r50k_base")
    assert events == ["read", "load", "read"]
