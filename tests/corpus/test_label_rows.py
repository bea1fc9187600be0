"""A survey's rows of labels, once the table has left its CSV file."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import rdata

from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus, read_partition

ANSWERS = ["Rents rose.", "The ferry stopped."]
SURVEY = pd.DataFrame({"Q1": ["Why?", '{"ImportId":"QID1"}', *ANSWERS], "wave": "1"}, dtype=object)


def to_sqlite(name):
    with closing(sqlite3.connect(name)) as database:
        SURVEY.to_sql("answers", database)


WRITERS = {
    "a.jsonl": lambda name: SURVEY.to_json(name, orient="records", lines=True),
    "a.json": lambda name: SURVEY.to_json(name, orient="records"),
    "columns.json": SURVEY.to_json,
    "a.rds": lambda name: rdata.write_rds(name, SURVEY),
    "a.sqlite": to_sqlite,
}


@pytest.mark.parametrize("name", WRITERS)
def test_labels_are_left_out_of_a_file(read, name):
    WRITERS[name](name)
    found = read(name, text="Q1")
    assert (found.texts, found.ids) == (ANSWERS, [f"{name}:3", f"{name}:4"])
    assert "2 rows of survey labels" in found.notes


@pytest.mark.parametrize("data", [SURVEY, SURVEY.to_dict("records")], ids=["frame", "dicts"])
def test_labels_are_left_out_of_data_from_python(read, data):
    found = read(data=data, text="Q1")
    assert found.texts == ANSWERS and "2 rows of survey labels" in found.notes


def test_parts_leave_out_what_one_pass_does(read):
    WRITERS["a.jsonl"]("a.jsonl")
    corpus = Corpus(CorpusOptions(corpus=["a.jsonl"], text="Q1"))
    parts = list(corpus.partitions(1))
    texts = [document.text for part in parts for document in read_partition(part, corpus.log)]
    assert len(parts) > 1 and texts == ANSWERS
    assert " ".join(map(str, corpus.notes())) == read("a.jsonl", text="Q1").notes


def test_a_value_that_recurs_is_no_label(read):
    data = [{"kind": "Open-Ended Response", "text": answer} for answer in ANSWERS]
    assert read(data=data).texts == ANSWERS


@pytest.mark.parametrize(("name", "write"), [("a.csv", "to_csv"), ("a.xlsx", "to_excel")])
def test_qualtrics_labels_in_another_language(read, name, write):
    columns = ["StartDate", "EndDate", "RecordedDate", "Q1"]
    labels = ["Fecha de inicio", "Fecha de finalización", "Fecha registrada", "¿Por qué?"]
    rows = [["removed"] * 3 + [ANSWERS[0]], ["1/5/24", "1/6/24", "1/7/24", ANSWERS[1]]]
    for top in [labels], []:
        getattr(pd.DataFrame(top + rows, columns=columns), write)(name, index=False)
        found = read(name, text="Q1")
        assert found.texts == ANSWERS
        assert any(note.kind.in_release_0_1 for note in found.corpus.notes()) == bool(top)
