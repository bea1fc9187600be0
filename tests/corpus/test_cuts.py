"""A CSV file gives the same documents, notes and errors in parts as in one pass."""

import csv
import io
import random
from pathlib import Path

import pytest

from llmplan.corpus import cuts
from llmplan.corpus.csv_dialect import CsvDialect
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus, read_partition
from llmplan.errors import InputError

PIECES = ["Aye", " no", "é", "😀", ",", ";", "\t", '"', '""', "\n", "\r\n", "\r", '",\n"', "\ufeff"]
SOUND_ROWS = '1,"Order,\norder"\n' * 300


def table(draw, delimiter=",", rows=300):
    stream = io.StringIO(newline="")
    quoting = draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting)
    writer.writerow(["party", "text"])
    for _ in range(rows):
        text = "".join(draw.choices(PIECES, k=draw.randrange(8)))
        usual = [draw.choice(["A", "B", "\ufeffC"]), text]
        writer.writerow(draw.choices([usual, [], ["", ""], ["party", "text"]], [30, 1, 1, 1])[0])
    return stream.getvalue()


def outcome(name, size=None, **options):
    corpus = Corpus(CorpusOptions(corpus=name, **options))
    try:
        if size is None:
            documents = list(corpus.documents())
        else:
            parts = list(corpus.partitions(size))
            documents = [each for part in parts for each in read_partition(part, corpus.log)]
    except InputError as error:
        return str(error)
    return documents, corpus.notes()


def part_count(name, size, ids=False, **options):
    return len(list(Corpus(CorpusOptions(corpus=name, **options), ids=ids).partitions(size)))


@pytest.mark.parametrize("seed", range(20))
def test_the_csv_module_starts_a_row_at_every_cut(save, seed):
    draw = random.Random(seed)
    path = Path(save("a.csv", table(draw)))
    content = path.read_bytes()
    found = list(cuts.row_starts(path, draw.choice([1, 50]), CsvDialect(",", quotes=True)))
    assert len(found) > 30
    for cut in found[::5]:
        above = io.StringIO(content[: cut.offset].decode(), newline="")
        reader = csv.reader(above, strict=True)
        list(reader)  # raises if the text ends within a quoted cell
        assert reader.line_num + 1 == cut.line


@pytest.mark.parametrize("seed", range(30))
def test_parts_give_what_one_pass_gives(save, seed):
    draw = random.Random(seed)
    delimiter = draw.choice(",;\t")
    top = draw.choice(["", "\ufeff", "Debates of 2020\n\n", f"sep={delimiter}\r\n"])
    name = save("a.csv", top + table(draw, delimiter).rstrip(draw.choice(["", "\r\n"])))
    options = draw.choice([{}, {"by": "party"}, {"where": "party!=A"}])
    whole = outcome(name, **options)
    assert len(whole[0]) > 100
    for size in 1, 300:
        assert part_count(name, size) > 3
        assert outcome(name, size, **options) == whole


@pytest.mark.parametrize("seed", range(60))
def test_so_does_a_damaged_file(save, seed):
    draw = random.Random(seed)
    content = bytearray(table(draw).encode())
    position = draw.randrange(len(content) // 2, len(content))
    content[position : position + draw.randrange(2)] = draw.choice([b'"', b"", b",", b"\n", b"x"])
    name = save("a.csv", content.decode(errors="ignore"))
    assert outcome(name, 100) == outcome(name)


def test_a_stray_quote_ends_the_cutting_and_is_text(save):
    name = save("a.csv", f'n,text\n{SOUND_ROWS}2,a 5" disk\n{SOUND_ROWS}3,a 3" disk\n{SOUND_ROWS}')
    documents, notes = outcome(name, 100)
    assert (documents, notes) == outcome(name)
    assert [len(documents), documents[300].text] == [902, 'a 5" disk']
    assert 3 < part_count(name, 100) < len(SOUND_ROWS) / 100


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b'2,"never closed\n', "line 602: a quote is opened and never closed"),
        (b"2,one,too many\n", "line 602: 3 cells where the header has 2"),
        (b"2,caf\xe9\n", "line 602: not UTF-8"),
    ],
)
def test_an_error_in_a_later_part_names_its_line(save, row, message):
    name = save("a.csv", f"n,text\n{SOUND_ROWS}".encode() + row + b"4,Aye\n" * 50)
    assert message in outcome(name, 100)
    assert message in outcome(name)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('1,"Aye\n2,No"\n' * 300, {"no_header": True, "text": "2", "no_quotes": True}),
        ("text\n" + 'Aye, aye\n\n \n"No,\nno"\n' * 100, {}),
    ],
)
def test_plain_quotes_and_single_columns(save, content, options):
    name = save("a.csv", content)
    assert part_count(name, 50, **options) > 3
    assert outcome(name, 50, **options) == outcome(name, **options)


@pytest.mark.parametrize(
    "options", [{"ids": True}, {"escape": "backslash"}, {"encoding": "cp1252"}], ids=str
)
def test_what_needs_one_pass_is_not_cut(save, options):
    assert part_count(save("a.csv", f"n,text\n{SOUND_ROWS}"), 100, **options) == 1
