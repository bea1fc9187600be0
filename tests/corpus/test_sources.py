import bz2
import gzip
import hashlib
import io
import lzma
import pickle
import random
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from llmplan.corpus import limits, partition
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus, ReadLog, read_partition
from llmplan.errors import InputError
from llmplan.options import validate

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture
def stdin(monkeypatch):
    def feed(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return feed


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_whole_joined_truncated_and_misnamed(read, refusal, save, suffix):
    name, packer = f"a.csv.{suffix}", PACKERS[suffix]
    assert read(save(name, packer(b"text\na\n") + packer(b"b\n"))).texts == ["a", "b"]
    packed = packer(b"text\n" + random.Random(0).randbytes(5000).hex().encode())
    assert "ends early" in refusal(save(name, packed[:-20]))
    assert "misnamed" in refusal(save(name, "text\nnot packed at all\n"))


def test_a_folder_in_order_without_its_clutter(read, save):
    for name in ["b.txt", "B.txt", "a/z.txt", ".hidden.txt", "~$b.docx", "Thumbs.db", "x.png"]:
        save(f"c/{name}" if name != "B.txt" else "c/Z.txt", name)
    save("c/old.doc", "")
    found = read("c", by="folder")
    assert found.ids == ["c/Z.txt", "c/a/z.txt", "c/b.txt"] and found.groups == ["c", "a", "c"]
    assert all(part in found.notes for part in ["3 items hidden", "c/x.png", "c/old.doc"])


def test_a_file_named_twice_counts_once(read, save):
    save("c/a.txt", "a"), save("c/d/b.txt", "b"), save("odd[1].txt", "c")
    found = read("c/**/*.txt", "c", "c/a.txt", "odd[1].txt")
    assert found.texts == ["a", "b", "c"] and "once" in found.notes
    assert read("c/**").texts == ["a", "b"]


def test_nothing_to_read(read, refusal, save):
    save("c/x.png", ""), save("speeches.csv", "text\na")
    assert "Did you mean speeches.csv?" in refusal("speaches.csv")
    assert "x.png" in refusal("c")
    assert "nothing new to read in c" in read("speeches.csv", "c").notes
    assert "Save it as .docx" in refusal(save("a.doc", ""))


def test_many_files_give_few_notes(read, save):
    for number in range(50):
        save(f"c/{number}.csv", "Title\nid,text\n1,a\n")
    assert list(map(str, read("c").corpus.notes())) == [
        "Read column 'text' of 50 files (c/0.csv, ...).",
        "Left out 50 rows above the header of 50 files (c/0.csv, ...).",
    ]


def test_zip_members(read, refusal, pack, save, tmp_path, monkeypatch):
    members = {"b.txt": "b", "__MACOSX/._b.txt": "x", "a.csv.gz": gzip.compress(b"text\na")}
    found = read(pack("c.zip", members), by="file")
    assert found.documents == [("a", "c.zip/a.csv.gz:1", "a"), ("b", "c.zip/b.txt", "b")]
    assert list(found.corpus.hashes()) == ["c.zip"]
    assert "truncated" in refusal(save("d.zip", (tmp_path / "c.zip").read_bytes()[:-30]))
    monkeypatch.setattr(limits, "MAX_MEMBER", 10**6)
    assert "limit of 1 MB" in refusal(pack("e.zip", {"a.txt": "a" * 2_000_000}))


@pytest.mark.parametrize("held", [0, 10**6])
def test_an_unreadable_file_is_skipped_whole(read, refusal, save, monkeypatch, held):
    monkeypatch.setattr(partition, "CHARACTERS_HELD", held)
    save("c/a.csv", "id,text\n1,a\n"), save("c/b.csv", "id,text\n" + "1,b\n" * 50 + "2,c,d\n")
    assert "--skip-unreadable" in refusal("c")
    found = read("c", skip_unreadable=True)
    assert found.texts == ["a"] and "c/b.csv, line 52" in found.notes
    assert "No file could be read" in refusal("c/b.csv", skip_unreadable=True)


def test_standard_input_is_hashed_as_it_is_read(read, stdin):
    data = gzip.compress(b"text\na\nb\n")
    found = read(stdin(data), input_format="csv")
    assert found.texts == ["a", "b"] and not found.corpus.rereadable
    assert list(found.corpus.hashes().values()) == [hashlib.sha256(data).hexdigest()]


@pytest.mark.parametrize(
    ("data", "format"),
    [
        (b"id,text\n1,a\n", "csv"),
        (b"id\tspeech\n1\ta\n", "tsv"),
        (b'{"a": 1}\n{"a": 2}\n', "jsonl"),
        (b'[\n {\n  "a": 1}]', "json"),
    ],
)
def test_a_piped_table_asks_for_its_format(refusal, stdin, data, format):
    assert f"--input-format {format}," in refusal(stdin(data))


@pytest.mark.parametrize(
    "text", ["Mind, body, and the soul of it.\nYes, so.", "{curly} words", "text"]
)
def test_piped_prose_is_one_document(read, stdin, text):
    assert read(stdin(text.encode())).texts == [text]


@pytest.mark.parametrize(
    "make", [list, iter, pa.array, pd.Series, lambda texts: pd.Series(texts, dtype="string")]
)
def test_texts_from_python(read, make):
    found = read(texts=make(["a", None, " ", "b"]))
    assert found.texts == ["a", "", "", "b"]
    assert found.corpus.hashes() == read(texts=["a", "", " ", "b"]).corpus.hashes()


def test_texts_are_never_taken_apart(read, refusal):
    assert read(texts="one text").texts == ["one text"]
    assert "item 1: a list" in refusal(texts=[["a"]])
    assert "no columns" in refusal(texts=["a"], by="party")
    with pytest.raises(InputError, match="one column"):
        validate(CorpusOptions, {"texts": pd.DataFrame({"text": ["a"]})})


@pytest.mark.parametrize(
    ("options", "says"),
    [({"where": {"party": []}}, "at least one value"), ({"texts": np.array("a")}, "iterable")],
)
def test_a_condition_without_values_and_an_array_without_items_are_refused(options, says):
    with pytest.raises(InputError, match=says):
        validate(CorpusOptions, options)


def test_names_stay_relative_to_a_root(save):
    save("study/a.csv", "text\na\n")
    corpus = Corpus(validate(CorpusOptions, {"paths": "a.csv"}), ids=True, root="study")
    assert list(corpus.hashes()) == ["a.csv"] and next(corpus.documents()).id == "a.csv:1"


def by_partitions(corpus, size):
    documents = []
    for part in corpus.partitions(size):
        log = ReadLog()
        documents += read_partition(pickle.loads(pickle.dumps(part)), log)
        corpus.log.merge(pickle.loads(pickle.dumps(log)))
    return documents


@pytest.mark.parametrize("size", [1, 300, 10**6])
def test_partitions_give_what_one_pass_gives(read, save, size):
    draw = random.Random(size)
    rows = [{"party": draw.choice("ABC"), "text": "é " * draw.randrange(30)} for _ in range(60)]
    frame = pd.DataFrame(rows)
    save("c/a.jsonl", "\ufeff" + frame.to_json(orient="records", lines=True) + '\n{"party": "A"}')
    frame.to_parquet("c/b.parquet", row_group_size=7)
    frame.to_csv("c/c.csv")
    whole = read("c", by="party", where=["party=A", "party=B"], split="paragraph")
    assert len(list(whole.corpus.partitions(size))) > 3 or size == 10**6
    assert by_partitions(whole.corpus, size) == whole.documents
    assert " ".join(map(str, whole.corpus.notes())) == whole.notes


def test_a_partition_knows_its_line_numbers(save):
    save("a.jsonl", '{"text": "a"}\n' * 2000 + "{oops\n")
    with pytest.raises(InputError, match="line 2001"):
        by_partitions(Corpus(CorpusOptions(corpus="a.jsonl")), 5000)


@pytest.mark.parametrize(
    "text",
    [
        "So do I.",
        "Madam President, I thank you. " * 100,
        "Either/or, and so on " * 400,
        "x" * 300 + "/y",
        "Two\nlines.txt",
        "Read this https://example.org/a " * 50,
        "今天很好。",
    ],
    ids=range(7),
)
def test_a_text_in_place_of_a_name_points_to_texts(refusal, text):
    message = refusal(text)
    assert "texts=" in message and len(message) < 200


def test_a_list_of_single_words_points_to_texts(refusal):
    assert "texts=" in refusal("yes", "no")


def test_a_mistyped_name_does_not_point_to_texts(refusal, save):
    save("my letters/a.txt", "a")
    assert refusal("my leters") == "There is no file my leters. Did you mean my letters?"
    assert refusal("wave 2 answers.csv") == "There is no file wave 2 answers.csv."
