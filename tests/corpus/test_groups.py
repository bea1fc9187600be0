"""--by and --where: one value is one group, however a program wrote it."""

import datetime
import itertools
import json

import pandas as pd
import pytest

from llmplan import count_tokens, estimate_cost, inspect_corpus
from llmplan.corpus.groups import group_of
from llmplan.corpus.methods import filter_sentence
from llmplan.corpus.options import CorpusOptions
from llmplan.counting import cache
from llmplan.errors import InputError

PARTIES = "party,year,text\nA,1,a\nB,1,b\nC,1,c\nA,2,d\na,1,e\n,1,f\n"


def sizes(result):
    return {row.group: row.documents for row in result.rows if row.level == "group"}


@pytest.fixture
def saved_by_pandas():
    """The same three rows in four formats. The gap makes pandas write the years as 2001.0."""
    day = datetime.datetime(2001, 5, 4)
    frame = pd.DataFrame(
        {
            "year": [2001, 2002, None],
            "spoke": [True, False, True],
            "when": [day, day.replace(hour=9), day],
            "text": ["a", "b", "c"],
        }
    )
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    return ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("year", {"2001": 4, "2002": 4, "(missing)": 4}),
        ("spoke", {"false": 4, "true": 8}),
        ("when", {"2001-05-04": 8, "2001-05-04 09:00:00": 4}),
        (["spoke", "year"], {"false / 2002": 4, "true / 2001": 4, "true / (missing)": 4}),
    ],
)
def test_one_value_is_one_group_in_every_format(saved_by_pandas, by, expected):
    for files in saved_by_pandas, saved_by_pandas[::-1]:
        result = count_tokens(files, by=by)
        assert sizes(result) == expected
        assert any("spellings for one value" in note for note in result.notes)
    assert inspect_corpus(saved_by_pandas, by=by).summary.groups == len(expected)


@pytest.mark.parametrize(
    ("where", "kept"),
    [("spoke=TRUE", 8), ("spoke!=true", 4), ("year!=2001.0", 8), ("when=2001-05-04", 8)],
)
def test_where_knows_the_same_spellings(saved_by_pandas, where, kept):
    assert count_tokens(saved_by_pandas, where=where).rows[0].documents == kept


def test_labels_that_differ_stay_apart_and_keep_their_spelling(save):
    labels = ["007", "7", "07.0", "1.1", "1.10", "2.0", "2.00", "True", "T", "yes", "Yes", "1"]
    save("a.csv", "code,text\n" + "".join(f"{label},a\n" for label in labels))
    result = count_tokens("a.csv", by="code")
    assert sizes(result) == dict.fromkeys(labels, 1)
    assert not any("spellings" in note for note in result.notes)


def test_an_accent_is_one_letter_however_it_is_stored(save):
    save("a.csv", "name,text\nJos\u00e9,a\nJose\u0301,b\n")
    assert sizes(count_tokens("a.csv", by="name")) == {"Jos\u00e9": 2}


def test_names_are_the_same_by_every_route(save, monkeypatch):
    save("a.csv", "year,text\n" + "2001.0,a b\n2002.0,c\n" * 5)
    save("b.jsonl", '{"year": 2001, "text": "d"}\n')
    corpus = {"corpus": ["a.csv", "b.jsonl"], "by": "year"}
    expected = {"2001": 6, "2002.0": 5}
    assert sizes(count_tokens(**corpus, sample=3)) == expected
    assert sizes(count_tokens(**corpus, skip_unreadable=True)) == expected
    packed = estimate_cost(**corpus, pack=6, models="gpt-4.1")
    assert {row.group: row.requests for row in packed.rows} == {None: 2, "2001": 1, "2002.0": 1}

    monkeypatch.setattr(cache, "MIN_BYTES", 0)
    count_tokens(**corpus, per_document="out.csv")
    assert set(pd.read_csv("out.csv", dtype=str)["group"]) == set(expected)
    cached = count_tokens(**corpus)
    assert sizes(cached) == expected
    assert "cached" in cached.notes[-1] and "2001 = 2001.0" in " ".join(cached.notes)


def test_several_columns_group_as_pandas_does(root, cli):
    path = root / "examples" / "speeches.csv"
    expected = pd.read_csv(path).groupby(["language", "party"]).size()
    run = cli("count", path, "--by", "language", "--by", "PARTY", "--by", "Language", "-f", "json")
    found = {row["group"]: row["documents"] for row in run.rows[1:]}
    assert found == {" / ".join(labels): size for labels, size in expected.items()}
    assert json.loads(run.out)["provenance"]["settings"]["by"] == ["language", "PARTY"]


def test_a_built_in_column_may_be_one_of_several(save):
    save("a.csv", PARTIES)
    assert sizes(count_tokens("a.csv", by=["file", "year"])) == {"a / 1": 5, "a / 2": 1}


def test_no_two_combinations_share_a_name():
    labels = ["a", "a / a", "a /", "/ a", "/", '"a', 'a"', '"a / a"', "a/a"]
    combinations = list(itertools.product(labels, repeat=3))
    assert len(set(map(group_of, combinations))) == len(combinations)


def test_one_column_is_stored_as_the_first_release_stored_it():
    assert CorpusOptions(by="party").settings()["by"] == "party"
    assert "by" not in CorpusOptions(by=None).settings()


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("party!=B", "acdef"),
        ("party != B", "acdef"),
        (["party!=B", "PARTY!=C", "year=1"], "aef"),
        (["party=A", "party=B", "party!=B"], "ad"),
        ("party!=", "abcde"),
        ("party!=(missing)", "abcde"),
        ({"party!=": ["B", "C"]}, "adef"),
    ],
)
def test_where_not(read, save, where, kept):
    found = read(save("a.csv", PARTIES), where=where)
    assert "".join(found.texts) == kept
    assert f"left out {6 - len(kept)} row" in found.notes


def test_where_not_says_what_it_did_not_find(read, save, refusal):
    save("a.csv", PARTIES)
    save("b.csv", "party,text\nD,g\n")
    notes = read("a.csv", "b.csv", where=["party!=A", "party!=D", "party!=Z"]).notes
    assert "did not exclude 1 row whose party differs only in letter case" in notes
    assert notes.count("left out no row") == 1 and "party!=Z left out no row" in notes
    assert "No row has file!=a" in refusal("a.csv", where="file!=a")


def test_where_not_leaves_out_a_list_with_any_such_item(read, save):
    rows = [{"tags": ["x", "y"], "text": "a"}, {"tags": ["y"], "text": "b"}, {"text": "c"}]
    assert read(save("a.json", json.dumps(rows)), where="tags!=x").texts == ["b", "c"]


@pytest.mark.parametrize("where", ["!=a", "year>=2", "year"])
def test_other_conditions_are_refused(where):
    with pytest.raises(InputError, match="COLUMN!=VALUE"):
        count_tokens("a.csv", where=where)


def test_the_methods_text_states_each_exclusion():
    options = CorpusOptions(where=["year=1", "party!=A", "party!=B", "role!=Chair"])
    assert filter_sentence(options, []) == (
        "We kept only rows in which year is “1”, party is neither “A” nor “B” and role is not "
        "“Chair”."
    )
