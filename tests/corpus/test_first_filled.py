"""--text 'a|b', and the tweets that need it."""

import json
import shlex

import pandas as pd
import pytest

from llmplan import count_tokens, inspect_corpus
from llmplan.corpus import nested

ROWS = [
    {"id": 1, "whole": "We the people", "short": "We…", "party": "A"},
    {"id": 2, "whole": None, "short": "Order", "party": "B"},
    {"id": 3, "whole": " ", "short": "Aye", "party": "A"},
    {"id": 4, "whole": None, "short": None, "party": "B"},
]
TEXTS = ["We the people", "Order", "Aye", ""]
CUT = {"text": "We…", "extended_tweet": {"full_text": "We the people"}}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.parquet", "a.xlsx"])
def test_the_first_filled_in_each_format(read, name):
    frame = pd.DataFrame(ROWS)
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_json("a.json", orient="records")
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    found = read(name, text="WHOLE | short", by="party")
    assert (found.texts, found.ids, found.groups) == (TEXTS, list("1234"), list("ABAB"))
    assert "1 text from column 'WHOLE'" in found.notes
    assert "2 texts from column 'short'" in found.notes
    roles = [row.role for row in inspect_corpus(name, text="whole|short").rows]
    assert roles == ["id", "text", "text", None]


def test_data_from_python_and_a_second_text(read):
    for data in ROWS, pd.DataFrame(ROWS * 300):
        found = read(data=data, text=["whole|absent|short", "party"], where="party=A")
        assert found.texts[:4] == ["We the people", "A", "Aye", "A"]


def test_files_may_each_have_one_of_the_columns(read, save, refusal):
    files = save("a.csv", "id,body\n1,a\n"), save("b.csv", "Title\n\nid,answer\n2,b\n")
    found = read(*files, text="body|answer|typo")
    assert found.texts == ["a", "b"] and "0 texts from column 'typo'" in found.notes
    assert "no column 'x|y'" in refusal("a.csv", text="x|y")


def test_a_column_with_a_bar_in_its_name_is_that_column(read, save):
    assert read(save("a.csv", 'a,b,"a|b"\n1,2,3\n'), text="a|b").texts == ["3"]


def test_a_key_that_only_late_records_have(read, save):
    plain = [{"text": "Order"}] * (nested.LEAST_RECORDS_SEARCHED + 1)
    found = read(save("a.jsonl", lines(*plain, CUT)), text="extended_tweet.full_text|text")
    assert found.texts[-2:] == ["Order", "We the people"]


def test_long_tweets_that_come_late_get_the_warning(read, save):
    early = [{"text": "Order", "truncated": False}] * (nested.LEAST_RECORDS_SEARCHED + 1)
    save("a.jsonl", lines(*early, CUT))
    _, _, _, _, offered = shlex.split(inspect_corpus("a.jsonl").summary.next_command)
    assert f'--text "{offered}"' in read("a.jsonl").notes
    assert read("a.jsonl", text=offered).texts[-2:] == ["Order", "We the people"]
    assert "Twitter" not in read(save("b.jsonl", lines(*early[:3]))).notes


def test_retweets_that_are_whole_only_among_the_references(read, save):
    reference = {"type": "retweeted", "text": "We the people"}
    save("a.jsonl", lines({"text": "RT @a: We…", "referenced_tweets": [reference]}))
    assert "long retweets short" in read("a.jsonl").notes
    assert "Twitter" not in read("a.jsonl", text="referenced_tweets.text").notes


def test_json_within_json_gets_its_warning_with_a_named_column(read, save):
    assert "strings that hold JSON" in read(save("a.jsonl", lines(lines(CUT))), text="text").notes


def test_each_item_of_a_list_has_its_own_choice(read, save):
    page = {"data": [{"text": "a…", "note_tweet": {"text": "a b"}}, {"text": "c"}]}
    save("a.jsonl", lines(page, {"data": [{"text": "d"}, {"text": "e"}]}))
    assert '"data.note_tweet.text|data.text"' in read("a.jsonl", text="data.text").notes
    assert read("a.jsonl", text="data.note_tweet.text|data.text").texts == ["a b", "c", "d", "e"]

    save("b.jsonl", lines({"title": "a"}, {"replies": ["b", "c"]}))
    assert read("b.jsonl", text="title|replies").texts == ["a", "b", "c"]


def test_what_is_offered_for_tweets_reads_them_whole(cli, read, save):
    retweet = {"text": "RT @a: We…", "retweeted_status": CUT}
    save("a.jsonl", lines(CUT, {"text": "Order"}, retweet))
    _, _, *arguments = shlex.split(inspect_corpus("a.jsonl").summary.next_command)
    offered = arguments[-1]
    assert f'--text "{offered}"' in read("a.jsonl").notes
    found = read("a.jsonl", text=offered)
    assert found.texts == ["We the people", "Order", "We the people"]
    assert "Twitter" not in found.notes
    expected = count_tokens(texts=found.texts).rows[0].tokens
    assert cli("count", *arguments, "--total").out == f"{expected}\n"
