import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
from rdata.conversion import convert_python_to_r_data
from rdata.unparser import unparse_file

from llmplan.corpus import limits


def test_a_sheet_with_a_title_numbers_and_dates(read, workbook):
    day = datetime.datetime(2024, 1, 5)
    rows = [[], [None, "Survey"], [None, "ID", "Day", "Text"], [None, 7, day, 42], []]
    found = read(workbook("a.xlsx", Data=[*rows, [None, "008", None, "b"]]), by="day")
    assert found.documents == [("42", "7", "2024-01-05"), ("b", "008", "(missing)")]


def test_the_sheet_with_the_text_is_chosen_and_the_others_named(read, refusal, workbook):
    cover = [["Variable", "Meaning"], ["text", "What was said"]]
    workbook("a.xlsx", Codebook=cover, One=[["id", "text"], [1, "a"]], Two=[["text"], ["b"]])
    found = read("a.xlsx")
    assert found.texts == ["a"] and "sheets 'Codebook' and 'Two'" in found.notes
    assert read("a.xlsx", text="text").texts == ["a"]
    assert read("a.xlsx", sheet="two").texts == read("a.xlsx", sheet=3).texts == ["b"]
    assert "'Codebook', 'One' and 'Two'" in refusal("a.xlsx", sheet="Three")


def test_a_merged_label_holds_for_each_row_but_a_merged_text_counts_once(read, workbook):
    rows = [[], [None, "n", "party", "text"], [None, 1, "A", "a"], [None, 2], [None, 3, None, "c"]]
    found = read(workbook("a.xlsx", merge=["C3:C4", "D3:D4"], Data=rows), by="party")
    assert (found.texts, found.groups) == (["a", "", "c"], ["A", "A", "(missing)"])


def test_qualtrics_labels_and_texts_cut_by_excel(read, workbook):
    rows = [["ResponseId", "Q1"], ["Response ID", "Why?"], ["R_1", "a" * 32_767]]
    found = read(workbook("a.xlsx", Data=rows), text="Q1")
    assert len(found.texts) == 1 and "Excel cuts" in found.notes and "row 3" in found.notes


def test_a_value_in_a_far_corner_is_refused_but_mere_formatting_is_not(read, refusal):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "a"
    book.active["XFD1000000"].number_format = "0.00"
    book.save("a.xlsx")
    assert read("a.xlsx").texts == ["a"]
    book.active["XFD1000000"] = "stray"
    book.save("a.xlsx")
    assert "limit of 50,000,000 cells" in refusal("a.xlsx")


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels_name_the_groups(read, write):
    name = f"a.{write.__name__[-3:]}"
    frame = pd.DataFrame({"party": [1, 2, 3, None], "text": list("abcd")})
    write(frame, name, variable_value_labels={"party": {1: "Left", 2: "Right"}})
    assert read(name, by="party").groups == ["Left", "Right", "3", "(missing)"]
    assert read(name, where="party=Right").texts == ["b"]


def test_r_factors_and_workspaces(read):
    frame = pd.DataFrame({"party": pd.Categorical(["B", None]), "text": ["a", "b"]}, dtype=object)
    frame["party"] = frame["party"].astype("category")
    rdata.write_rda("a.RData", {"paths": np.array(["x", "y", "z"]), "speeches": frame})
    found = read("a.RData", by="party")
    assert found.groups == ["B", "(missing)"] and "object 'paths'" in found.notes
    assert read("a.RData", sheet="paths").texts == ["x", "y", "z"]


def test_a_quanteda_corpus_is_a_vector_with_names_and_variables(read):
    variables = pd.DataFrame({"year": [2020.0, 2021.0]})
    data = convert_python_to_r_data(np.array(["a", "b"]))
    attributes = {"names": np.array(["x", "y"]), "docvars": variables}
    data.object.attributes = convert_python_to_r_data(attributes, file_type="rda").object
    data.object.info.attributes = True
    unparse_file("a.rds", data)
    assert read("a.rds", by="year").documents == [("a", "x", "2020"), ("b", "y", "2021")]


def test_an_r_file_without_text_or_past_the_limit(refusal, monkeypatch):
    rdata.write_rds("a.rds", np.zeros(200_000))
    assert "no data frame" in refusal("a.rds")
    monkeypatch.setattr(limits, "MAX_IN_MEMORY", 10**6)
    assert "limit of 1 MB" in refusal("a.rds")


def test_nested_and_binary_parquet(read, save, tmp_path):
    turns = [[{"who": "A", "text": "a"}, {"who": "B", "text": "b"}], None]
    pq.write_table(pa.table({"turns": turns, "raw": ["é".encode(), None]}), "a.parquet")
    found = read("a.parquet", by="turns.who")
    assert (found.texts, found.groups) == (["a", "b", ""], ["A", "B", "(missing)"])
    packed = save("b.parquet.gz", gzip.compress((tmp_path / "a.parquet").read_bytes()))
    assert read(packed, text="raw").texts == ["é", ""]


@pytest.mark.parametrize(
    "kind", ["xlsx", "xls", "ods", "parquet", "dta", "sav", "rds", "docx", "pdf"]
)
@pytest.mark.parametrize("content", ["", "id,text\n1,a\n"])
def test_a_misnamed_file_is_an_error_not_a_crash(refusal, save, kind, content):
    assert refusal(save(f"a.{kind}", content)).startswith(f"a.{kind}: cannot be read as")


@pytest.mark.parametrize("kind", ["parquet", "dta", "sav", "rds"])
def test_a_truncated_file_is_an_error(refusal, save, tmp_path, kind):
    frame = pd.DataFrame({"text": [f"text {n}" for n in range(2000)]}, dtype=object)
    name = f"a.{kind}"
    write = {"parquet": pd.DataFrame.to_parquet, "rds": lambda f, n: rdata.write_rds(n, f)}
    (write.get(kind) or getattr(pyreadstat, f"write_{kind}"))(frame, name)
    data = (tmp_path / name).read_bytes()
    assert "truncated" in refusal(save(name, data[: len(data) * 2 // 3]))


def test_survey_labels_are_left_out_of_a_stata_file(read):
    answers = pd.DataFrame({"Q4": ["Why?", '{"ImportId":"QID4"}', "Rents"]})
    answers.to_stata("a.dta", write_index=False)
    found = read("a.dta", text="Q4")
    assert found.texts == ["Rents"]
    assert "2 rows of survey labels" in found.notes
