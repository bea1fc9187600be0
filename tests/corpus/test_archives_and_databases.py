"""Tar archives, SQLite, Arrow, and the older files of statistics programs."""

import gzip
import io
import pickle
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from llmplan.corpus import archives
from llmplan.corpus.read import ReadLog, read_partition

LETTERS = {"./b/2.txt": "Second", "./a/1.txt": "First", "./a/._1.txt": "x", "./c.csv": "text\nRow"}


def tar(name, members, mode="w"):
    with tarfile.open(name, mode) as archive:
        for member, text in members.items():
            entry = tarfile.TarInfo(member)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return name


@pytest.mark.parametrize("bytes_kept", [0, 1000])
@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.tar", "w"), ("a.tgz", "w:gz"), ("a.tar.bz2", "w:bz2"), ("a.tar.xz", "w:xz"), ("a", "w")],
)
def test_a_tar_archive_is_read_in_its_own_order(read, monkeypatch, name, mode, bytes_kept):
    monkeypatch.setattr(archives, "BYTES_KEPT", bytes_kept)
    found = read(tar(name, LETTERS, mode), by="folder")
    assert found.texts == ["Second", "First", "Row"] and found.groups == ["b", "a", name]
    assert found.ids[0] == f"{name}/b/2.txt" and list(found.corpus.hashes()) == [name]


def test_a_tar_archive_packed_with_zstd(read, save):
    packed = pa.compress(Path(tar("a.tar", LETTERS)).read_bytes(), "zstd", asbytes=True)
    assert read(save("a.tar.zst", packed)).texts == ["Second", "First", "Row"]


def test_a_worker_can_read_a_member_on_its_own(read):
    partitions = list(read(tar("a.tgz", LETTERS, "w:gz")).corpus.partitions(1))
    sent = pickle.loads(pickle.dumps(partitions[1]))
    assert [document.text for document in read_partition(sent, ReadLog())] == ["First"]


def test_links_and_old_versions_in_a_tar_archive_do_not_count(read, save):
    tar("a.tar", {"a.txt": "Old"})
    tar("a.tar", {"a.txt": "New"}, "a")
    with tarfile.open("a.tar", "a") as archive:
        link = tarfile.TarInfo("b.txt")
        link.type, link.linkname = tarfile.SYMTYPE, save("outside.txt", "Outside")
        archive.addfile(link)
    found = read("a.tar")
    assert found.texts == ["New"] and "Left out 1 link" in found.notes


def test_a_cut_or_damaged_tar_archive_names_the_place(refusal, save):
    whole = Path(tar("a.tar", LETTERS)).read_bytes()
    damaged = whole[:1030] + b"?" + whole[1031:]
    for content in whole[:515], whole[:1024], whole[:1100], damaged:
        assert "truncated at or after b/2.txt" in refusal(save("b.tar", content))
    assert "truncated" in refusal(save("b.tar.gz", gzip.compress(whole)[:-4]))
    assert "truncated" in refusal(save("b.tar.gz", "Plain words"))


def test_flores_files_hold_a_sentence_a_line(read, save):
    save("dev/deu_Latn.dev", "Eins\nZwei\n")
    save("dev/eng_Latn.devtest.gz", gzip.compress(b"One\n"))
    save("dev/notes.dev", "Other")
    assert read("dev", by="file").groups == ["deu_Latn", "deu_Latn", "eng_Latn"]


@pytest.mark.parametrize(
    ("name", "language"), [("deu.devtest", "deu"), ("dev.deu_Latn", "deu_Latn")]
)
def test_other_releases_of_flores(read, save, name, language):
    save(f"dev/{name}", "Eins\nZwei\n")
    assert read("dev", by="file").groups == [language, language]


def database(name, journal="delete"):
    connection = sqlite3.connect(name)
    connection.executescript(f"""
        PRAGMA journal_mode = {journal};
        CREATE TABLE members (name);
        CREATE TABLE "all ""speeches" (year, text, photo);
        CREATE INDEX by_text ON "all ""speeches" (text);
        CREATE VIEW recent AS SELECT text FROM "all ""speeches" WHERE year > 2019;
        INSERT INTO "all ""speeches" VALUES (2019, 'Zu', x'ff'), (2020, CAST('Ab' AS BLOB), NULL);
    """)
    return closing(connection)


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("name", ["a #1?.db", "no suffix"])
def test_sqlite_is_read_and_left_as_it_was(read, save, tmp_path, name, journal):
    with database(name, journal):
        pass
    content = Path(name).read_bytes()
    found = read(name)
    assert found.texts == ["Zu", "Ab"] and "tables 'members' and 'recent'" in found.notes
    assert read(name, sheet="recent").texts == ["Ab"]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
    assert read(save("a.db.gz", gzip.compress(content)), by="year").groups == ["2019", "2020"]


def test_sqlite_that_cannot_be_read_whole(refusal, save):
    with database("a.db", "wal"):
        assert "a.db-wal" in refusal("a.db")
    assert "row 1: not UTF-8" in refusal("a.db", text="photo")
    assert "'members'" in refusal("a.db", sheet="other")
    assert "cannot be read as SQLite" in refusal(save("b.db", Path("a.db").read_bytes()[:9000]))


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize("name", ["a.arrow", "no suffix"])
def test_arrow_files_and_streams(read, refusal, save, writer, name):
    table = pa.table({"data": [{"text": "One", "lang": "en"}, {"text": "Zwei", "lang": "de"}]})
    with writer(name, table.schema) as file:
        file.write_table(table, max_chunksize=1)
    assert read(name, by="data.lang").documents[1] == ("Zwei", f"{name}:2", "de")
    assert "truncated" in refusal(save("b.arrow", Path(name).read_bytes()[:-20]))


@pytest.mark.parametrize("rows_in_group", [1, 10])
@pytest.mark.parametrize("labels", [1, 2])
def test_qualtrics_labels_in_typed_tables(read, labels, rows_in_group):
    rows = [["Response ID", "Why?"], ['{"ImportId":"_recordId"}', '{"ImportId":"QID1"}']][:labels]
    frame = pd.DataFrame([*rows, ["R_1", "Because"]], columns=["ResponseId", "Q1"])
    frame.to_parquet("a.parquet", row_group_size=rows_in_group)
    frame.to_feather("a.feather", chunksize=rows_in_group)
    for name in "a.parquet", "a.feather":
        found = read(name, text="Q1")
        assert found.texts == ["Because"] and f"Left out {labels} row" in found.notes
        parts = list(found.corpus.partitions(1))
        assert [each.text for part in parts for each in read_partition(part, ReadLog())] == [
            "Because"
        ]


@pytest.mark.parametrize("version", [114, 117])
def test_old_stata_stores_no_encoding(read, version):
    stored = "Привет".encode("cp1251").decode("latin-1")
    pd.DataFrame({"text": [stored], "plain": ["Hello"]}).to_stata("a.dta", version=version)
    assert "--encoding" in read("a.dta").notes
    assert "--encoding" not in read("a.dta", text="plain").notes
    found = read("a.dta", encoding="cp1251")
    assert found.texts == ["Привет"] and "--encoding" not in found.notes


def test_new_stata_needs_no_note(read):
    pd.DataFrame({"text": ["Привет"]}).to_stata("a.dta", version=118)
    assert "--encoding" not in read("a.dta").notes


@pytest.mark.parametrize(
    ("name", "write"), [("a.por", pyreadstat.write_por), ("a.xpt", pyreadstat.write_xport)]
)
def test_portable_files_whole_and_cut(read, refusal, save, name, write):
    texts = [f"Answer {number} " * 11 + "ends" for number in range(5)]
    write(pd.DataFrame({"TEXT": texts, "YEAR": 2020.0}), name)
    assert read(name, where="year=2020").texts == texts
    assert "cut" in refusal(save(name, Path(name).read_bytes()[:-160])).replace("truncated", "cut")


def test_a_database_cut_within_its_last_page_is_refused(refusal, save):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE t (text); INSERT INTO t VALUES ('Some words');")
        save("a.db", database.serialize()[:-4])
    assert "ends within page 2" in refusal("a.db")
