import csv
import io
import json
import re

import pytest

from llmplan.catalogue.load import load_catalogue
from llmplan.study.read_plan import read_plan


@pytest.fixture
def here(study, monkeypatch):
    (study.path / "plan.yaml").unlink()
    monkeypatch.chdir(study.path)
    return study


def test_the_plan_runs_as_it_is(here, cli):
    assert cli("init", "speeches.csv").status == 0
    assert "# by: language" in here.read("plan.yaml")
    assert "The corpus comprises 20 documents" in here.report()
    assert here.verify().status == 0


def test_every_suggestion_is_a_valid_key(here, cli):
    cli("init", "speeches.csv")
    text = re.sub(r"(?m)^( *)# ( *(?!pilot)(- )?[a-z_]+:)", r"\1\2", here.read("plan.yaml"))
    here.write("plan.yaml", text)
    plan = read_plan("plan.yaml")
    assert {"languages", "memory", "hours", "scaling"} <= set(plan.sections)
    assert [(task.name, task.design.pack) for task in plan.tasks] == [
        ("relevance", 10),
        ("stance", 10),
    ]
    catalogue = load_catalogue()
    for options in (plan.analyses["memory"], plan.tasks[0].conditions_of("hours")[0].options):
        assert catalogue.find_model(options.models[0])
        assert catalogue.find_gpu(options.gpu)


def test_pairs_need_no_text_column(here, cli):
    here.write("pairs.csv", "first,second\nTaxes must rise now,Taxes must fall\nYes,No\n")
    here.write("compare.txt", "Which is further left?\nA: {first}\nB: {second}")
    assert cli("init", "pairs.csv", "--prompt", "compare.txt", "-o", "pairs.yaml").status == 0
    assert " text:" not in here.read("pairs.yaml")
    assert cli("cost", "pairs.yaml", "-f", "json").rows[0]["requests"] == 2


def test_an_existing_plan_is_kept(study, cli):
    before = study.read("plan.yaml")
    done = cli("init", study.path / "speeches.csv", "-o", study.path / "plan.yaml")
    assert (done.status, study.read("plan.yaml")) == (2, before)
    assert "already exists" in done.err


def test_flags_carry_over_and_paths_start_at_the_plan(here, cli):
    (here.path / "plans").mkdir()
    flags = ["--by", "party", "--where", "language=Greek", "--prompt", "codebook.txt"]
    flags += ["-m", "campus-gpt", "--catalogue", "overlay.yaml", "--output-tokens", "0"]
    assert cli("init", "speeches.csv", *flags, "-o", "plans/a.yaml").status == 0
    assert "paths: [../speeches.csv]" in here.read("plans/a.yaml")
    assert cli("report", "plans/a.yaml", "--no-figures").status == 0
    text = here.read("plans/methods.md")
    assert "4 documents" in text and "campus-gpt" in text and "answer of 0 tokens" in text
    assert cli("verify", "plans/a.yaml").status == 0
    assert (here.path / "plans" / "a.lock.json").exists()


@pytest.mark.parametrize("column", ["answer: #1 [a], 'b'", "null", "no", "$x \u2028 \x85é", "- a"])
def test_any_name_survives_and_the_text_is_guessed(here, cli, column):
    name = "my, data #1.csv"
    here.write(name, f'when,"{column}"\n2020-01-01T10:00:00.000,a b c\n2020-01-02T10:00:00,d e\n')
    done = cli("init", name)
    assert "Check corpus.text" in done.err
    assert "2 documents" in here.report() and "5 words" in here.report()


def test_a_timestamp_is_not_taken_for_the_text(here, cli):
    here.write("survey.csv", "Started,Who,Q1\n2026-03-01 09:00:00,R_1234567890,The rent\n")
    assert "Took 'Q1' to be the text" in cli("init", "survey.csv").err


URL = "https://example.org/surveys/2026/wave-3/responses?person=1234567&lang=en"
BESIDE_OTHER_COLUMNS = {
    "a URL": {"url": [URL, URL], "answer": ["The rent", "Heating bills"]},
    "a URL, with answers of one word": {"url": [URL, URL], "answer": ["Rent", "Heat"]},
    "lists of URLs": {"links": [f"{URL} {URL}", f"{URL} {URL}"], "answer": ["Rent", "Heat"]},
    "ids": {
        "uuid": ["f47ac10b-58cc-4372-a567-0e02b2c3d479", "c9bf9e57-1685-4c89-bafb-ff5af830be8a"],
        "key": ["xKqPzLmNvBcRtYwQ", "aBcDeFgHiJkLmNoP"],
        "email": ["maria.papadopoulou@example.org", "jan.kowalski@example.org"],
        "answer": ["Rent", "Heat"],
    },
    "codes": {"country": ["DEU", "FRA"], "item": ["Q12_TEXT", "Q13_TEXT"], "answer": ["No", "Ja"]},
    "numbers": {"weight": ["0.123456789012", "1 234 567"], "answer": ["No", "Yes"]},
    "dates": {
        "created": ["Wed Oct 10 20:19:24 +0000 2018", "Thu Oct 11 08:00:01 +0000 2018"],
        "day": ["Montag, 5. Januar 2026", "Dienstag, 6. Januar 2026"],
        "answer": ["Rent", "Heat"],
    },
    "labels, where few answered": {
        "party": ["Conservative"] * 9,
        "answer": ["Too dear", *[""] * 8],
    },
    "names, where the first answer is a number": {
        "speaker": ["Ann Lee", "Bo Berg"],
        "answer": ["42", "We should build more homes near the station."],
    },
    "names, in a script without spaces": {
        "speaker": ["Wang Xiao Ming", "Li Hua"],
        "url": [URL, URL],
        "answer": ["房租太贵了，我们付不起。", "暖气费每年都在涨。"],
    },
    "a summary that is long too": {
        "summary": ["A few words. " * 100] * 2,
        "answer": ["Some considerably lengthier sentences. " * 200] * 2,
    },
}


@pytest.mark.parametrize("columns", BESIDE_OTHER_COLUMNS.values(), ids=BESIDE_OTHER_COLUMNS)
def test_inspect_and_init_take_the_same_column_for_the_text(here, cli, columns):
    table = io.StringIO()
    csv.writer(table).writerows([columns, *zip(*columns.values(), strict=True)])
    here.write("survey.csv", table.getvalue())
    summary = json.loads(cli("inspect", "survey.csv", "-f", "json").out)["summary"]
    assert summary["next_command"] == "llmplan count survey.csv --text answer"
    assert "Took 'answer' to be the text" in cli("init", "survey.csv").err
    assert "  text: answer\n" in here.read("plan.yaml")


def test_a_folder_of_texts(here, cli):
    here.write("texts/a.txt", "One text.")
    here.write("texts/b.md", "Another.")
    assert cli("init", "texts").status == 0
    assert "2 documents" in here.report()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["-"], "read again"),
        (["."], "part of the corpus"),
        (["empty.csv"], "no documents"),
        (["twice.csv"], "more than one column named 'text'"),
        (["speeches.csv", "-m", "gpt-4o-mimi"], "Unknown model"),
        (["speeches.csv", "--prompt", "gone.txt"], "gone.txt"),
    ],
)
def test_no_plan_is_written_that_could_not_run(here, cli, arguments, says):
    here.write("empty.csv", "id,text\n1,\n")
    here.write("twice.csv", "id,text,text\n1,a,b\n")
    done = cli("init", *arguments)
    assert done.status == 2 and says in done.err
    assert not (here.path / "plan.yaml").exists()


def test_a_corpus_on_another_drive_keeps_its_whole_path(study, monkeypatch):
    def across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as windows:
        windows.setattr("os.path.relpath", across_drives)
        done = study.cli("init", "study/speeches.csv", "-o", study.path / "new.yaml")
    assert done.status == 0
    assert (study.path / "speeches.csv").resolve().as_posix() in study.read("new.yaml")
