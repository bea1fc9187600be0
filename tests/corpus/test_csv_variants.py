"""Tables without a header, and delimited files that escape with a backslash."""

import csv
import random
from pathlib import Path

import pytest

from llmplan import count_tokens
from llmplan.errors import InputError

SPEECH = "The ferry stopped running in March."


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Ferries\nRents went up.\n", {}),
        (f"{SPEECH}\nRents went up.\n", {}),
        (f"1,speech,{SPEECH}\n2,letter,Rents\n", {}),
        (f"speech,{SPEECH}\nletter,Rents\nspeech,Aye\n", {}),
        (f"2,{SPEECH}\n3,Rents\n", {"text": "2"}),
        (f"2020-05-04\t{SPEECH}\n2020-05-05\tRents\n", {"text": SPEECH}),
    ],
)
def test_a_first_row_is_never_lost_in_silence(read, save, workbook, content, options):
    rows = [line.replace("\t", ",").split(",") for line in content.splitlines()]
    for name in save("a.csv", content), workbook("a.xlsx", Sheet=rows):
        assert "--no-header" in read(name, **options).notes
        found = read(name, no_header=True, text=len(rows[0]))
        assert found.texts == [row[-1] for row in rows]
        assert "--no-header" not in found.notes


@pytest.mark.parametrize("options", [{}, {"text": "2"}])
def test_a_refusal_names_the_flag(refusal, save, options):
    save("a.csv", f"1,{SPEECH},2020\n2,Rents,2020\n")
    assert "--no-header" in refusal("a.csv", **options)
    assert "--no-header" not in refusal("a.csv", no_header=True)


@pytest.mark.parametrize(
    "content",
    [
        "speech\nAye\n",
        "text,2019,2020\nAye,1,2\n",
        "party,speech\nA,Aye\nparty,speech\nB,No\n",
        "0,1\n5,Aye\n",
    ],
)
def test_a_true_header_raises_no_doubt(read, save, content):
    text = content.splitlines()[0].split(",")[-1]
    assert "--no-header" not in read(save("a.csv", content), text=text).notes


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONE])
def test_what_the_csv_module_escapes_comes_back(read, delimiter, quoting):
    draw = random.Random(0)
    pieces = ["a", " b", '"', "\\", ",", ";", "\n", "é"]
    texts = ["x" + "".join(draw.choices(pieces, k=6)) for _ in range(300)]
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        style = {"delimiter": delimiter, "quoting": quoting, "doublequote": False}
        writer = csv.writer(file, escapechar="\\", **style)
        writer.writerows([("id", "text"), *enumerate(texts)])
    assert read("a.csv", escape="\\").texts == texts


@pytest.mark.parametrize("escape", ["\\", "\\\\", "backslash"])
def test_a_backslash_that_escapes_nothing_is_text(read, save, escape):
    save("a.csv", 'id,text\n1,"See \\"C:\\temp\\n\\", or ""not"""\n')
    assert read("a.csv", escape=escape).texts == ['See "C:\\temp\\n", or "not"']


@pytest.mark.parametrize("cell", ['"He said \\"no\\"."', '"It is 5\\""', "Yes\\, but"])
def test_without_the_flag_the_refusal_names_it(refusal, save, cell):
    message = refusal(save("a.csv", f"id,text\n1,Aye\n2,{cell}\n3,No\n"))
    assert "line 3" in message and "--escape backslash" in message


def test_backslashes_that_stop_nothing_get_a_warning(read, save):
    assert "--escape" in read(save("a.csv", 'id,text\n1,He said \\"no\\".\n')).notes
    assert "--escape" not in read(save("b.csv", 'id,text\n1,"a \\""b\\"" C:\\"\n')).notes


@pytest.mark.parametrize(
    ("name", "escape", "message"),
    [("a.csv", "ab", "one sign"), ("a.csv", ",", "one sign"), ("a.json", "\\", "does not apply")],
)
def test_an_escape_that_cannot_work_is_refused(save, name, escape, message):
    with pytest.raises(InputError, match=message):
        count_tokens(save(name, '["a"]'), escape=escape)


def test_a_missing_value_from_mysql_is_blank(read, save):
    save("a.csv", 'party,text\n\\N,"Aye"\nA,\\N\nB,C:\\N\nB,\\\\N\nB,\\No\n')
    found = read("a.csv", escape="backslash", by="party")
    assert [text.strip() for text in found.texts] == ["Aye", "", "C:\\N", "\\N", "\\No"]
    assert found.groups == ["(missing)", "A", "B", "B", "B"]
