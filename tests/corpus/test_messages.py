"""Notes and errors as data: their order, the options that they name, and what they are about."""

import json
import pickle

import pytest

from llmplan.corpus.options import TableOptions
from llmplan.corpus.table import read_table
from llmplan.errors import InputError
from llmplan.notes import Note


@pytest.fixture
def error_of(read):
    def caught_error(*paths, **options):
        with pytest.raises(InputError) as caught:
            read(*paths, **options)
        return caught.value

    return caught_error


def test_notes_come_in_order_and_survive_the_cache(read, save):
    save("c/a.csv", "Title\nparty,text,body\nA,a,x\n,,\na,b,y\n")
    save("c/b.csv", b"party,text\nA,\xe9\n")
    save("c/.hidden", "")
    notes = read("c", where="party=A", skip_unreadable=True).corpus.notes()
    assert list(map(str, notes)) == [
        "Read column 'text' of c/a.csv.",
        "--where left out 1 row.",
        "Left out 1 row above the header of c/a.csv.",
        "Left out 1 item hidden or made by the system.",
        "Left out 1 blank row in c/a.csv.",
        "--where left out 1 row whose party differs only in letter case or in how the number is "
        "written, first in c/a.csv, line 5. Repeat --where with that spelling to keep them.",
        "Column 'body' in c/a.csv could be the text too. --text chooses.",
        "Left out 1 unreadable file: c/b.csv.",
        "c/b.csv, line 2: not UTF-8 text. Name the file's encoding with --encoding (cp1252 for "
        "Western European Windows), or save it as UTF-8.",
    ]
    stored = [Note.from_json(json.loads(json.dumps(note.as_json()))) for note in notes]
    assert list(map(str, stored)) == list(map(str, notes))
    assert [note.kind for note in stored] == [note.kind for note in notes]
    assert list(stored[-1].for_terminal.flags()) == ["--encoding"]


@pytest.mark.parametrize("text", [None, "answer"])
def test_a_skipped_file_is_named_in_full_but_its_header_is_not_quoted(read, save, text):
    save("c/a.csv", "answer\nYes\n")
    save("c/b Its columns: 2.csv", "My secret,view\nOne,two\n")
    *_, reason = read("c", text=text or (), skip_unreadable=True).corpus.notes()
    assert str(reason).startswith("c/b Its columns: 2.csv") and "secret" not in str(reason)


@pytest.mark.parametrize(
    ("paths", "options", "about"),
    [
        (["./c//gone.csv"], {}, "./c//gone.csv"),
        (["./c/bad.csv"], {}, "./c/bad.csv"),
        (["c/"], {}, "c/"),
        (["c/good.csv", "c/b*.csv"], {}, "c/b*.csv"),
        (["./c/bad.csv"], {"skip_unreadable": True}, "./c/bad.csv"),
        (["./old.doc"], {}, "./old.doc"),
        (["./cut.csv.gz"], {}, "./cut.csv.gz"),
        (["./a.parquet"], {}, "./a.parquet"),
        (["./a.json"], {}, "./a.json"),
        (["./unnamed.csv"], {}, "./unnamed.csv"),
        (["c/good.csv"], {"text": "Txet"}, "Txet"),
        (["c/good.csv", "unnamed.csv"], {"text": "Text"}, "Text"),
        (["c/good.csv"], {"by": "Party"}, "Party"),
        (["c/good.csv"], {"where": "id=2"}, "id=2"),
        (["a.txt"], {"by": "Party"}, "Party"),
        (["a.xml"], {"element": "<U>"}, "<U>"),
        (["a.xlsx"], {"sheet": "Two"}, "Two"),
    ],
)
def test_an_error_is_about_what_the_user_typed(error_of, save, workbook, paths, options, about):
    save("c/good.csv", "id,text\n1,a\n")
    save("c/bad.csv", b"id,text\n1,\xe9\n")
    save("unnamed.csv", "q1,q2\na,b\n")
    save("a.xml", "<r/>")
    for name in ["old.doc", "cut.csv.gz", "a.parquet", "a.json", "a.txt"]:
        save(name, "Words")
    if "sheet" in options:
        workbook("a.xlsx", One=[["text"], ["a"]])
    assert error_of(*paths, **options).about == about


def test_an_error_in_a_table_is_about_its_name(save):
    with pytest.raises(InputError) as caught:
        read_table("./" + save("a.csv", ""), TableOptions(), ["n"])
    assert caught.value.about == "./a.csv"


def test_only_real_options_are_fields_and_they_come_back_from_a_worker(error_of, save):
    name = save("my --by {--id}.csv", "q1,q2\na,b\n")
    error = pickle.loads(pickle.dumps(error_of(name)))
    assert list(error.wording.flags()) == ["--text", "--no-header"]
    assert str(error).startswith(name) and "q1 and q2" in str(error) and error.about == name
    error = error_of(name, save("b.txt", "b"))
    assert list(error.wording.flags()) == ["--text", "--no-header", "--skip-unreadable"]
