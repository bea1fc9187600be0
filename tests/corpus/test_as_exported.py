"""Files as particular programs and sites write them."""

import json
import unicodedata
from pathlib import Path

import pandas as pd
import pytest


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_reddit_preview_is_not_taken_for_the_post(read, refusal, save):
    post = {"selftext": "Why do we vote at all?", "media_embed": {"content": "<iframe>"}}
    name = save("RS.jsonl", lines(post, post))
    assert "--text" in refusal(name)
    assert read(name, text="selftext").texts == [post["selftext"]] * 2
    assert read(save("a.jsonl", lines({"id": 1, "data": {"text": "Yes"}}))).texts == ["Yes"]


def test_a_cut_tweet_points_to_the_whole_one(read, save):
    tweet = {"text": "We…", "extended_tweet": {"full_text": "We the people"}}
    assert "extended_tweet.full_text|text" in read(save("a.jsonl", lines(tweet))).notes


def test_a_twitter_archive_is_never_counted_as_prose(read, refusal, save):
    tweets = json.dumps([{"tweet": {"full_text": text}} for text in "ab"], indent=2)
    name = save("tweets.js", f"window.YTD.tweets.part0 = {tweets}")
    assert "--input-format json" in refusal(name)
    assert read(name, input_format="json").texts == ["a", "b"]


@pytest.mark.parametrize("name", [None, "answer"])
def test_one_column_beside_row_numbers(read, save, name):
    column = pd.Series(["Yes, we can", "No"], name=name)
    column.to_excel("a.xlsx")
    assert read(save("a.csv", column.to_csv())).texts == list(column)
    if name:
        assert read("a.xlsx").texts == list(column)


def test_a_block_of_remarks_as_wide_as_the_table(read, save):
    name = save("a.csv", "Title:,Speeches\nBy:,us\nspeaker,text\nA,a\nB,b\n")
    assert read(name).texts == ["a", "b"]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Type,Answer\nA,post,x\n\nB,speech,y\nC,post,z\nD,post,z\n",
        "Who:,Type\nA:,speech\nB:,post\n",
    ],
)
def test_a_value_is_not_taken_for_the_header(refusal, save, content):
    assert "--text" in refusal(save("a.csv", content))


@pytest.mark.parametrize(
    "texts", [["Well, message, received", "a, b, c"], ["In May, we won", "And so, 30"]]
)
def test_bare_commas_never_displace_a_header_of_text(read, save, texts):
    assert read(save("a.csv", "\n".join(["text", *texts]))).texts == texts


def test_whole_rows_in_one_cell_are_refused(refusal, save, workbook):
    assert "one cell" in refusal(save("a.csv", '"id,text"\n"1,a"\n'))
    assert "one cell" in refusal(workbook("a.xlsx", Data=[["id;text"], ["1;a"]]))


def test_a_first_element_without_the_text_field_is_not_silent(refusal, save):
    name = save("a.xml", "<r><d><title>T</title></d><d><title>U</title><text>b</text></d></r>")
    assert "--element text" in refusal(name, element="d")


def test_qualtrics_labels_after_most_columns_were_deleted(read, save):
    name = save("a.csv", "RecordedDate,Q1\nRecorded Date,Why?\n2020-01-01,a\n")
    assert read(name, text="Q1").texts == ["a"]


def test_section_numbers_are_doubted_as_text(read, save):
    assert "bare numbers" in read(save("a.csv", "paragraph,answer\n1.1,a\n,b\n1.2,c\n")).notes


def test_an_attribute_does_not_displace_the_text_of_an_element(read, save):
    name = save("a.xml", '<d><post content="news">Hello there</post></d>')
    found = read(name, element="post", by="content")
    assert (found.texts, found.groups) == (["Hello there"], ["news"])


def test_annotated_tei_joins_words_across_names(read, save):
    words = '<w>Hi</w>\n<pc join="left">,</pc>\n<name><w join="right">Bo</w>\n</name>\n<pc>.</pc>'
    assert read(save("a.xml", f"<TEI><u><s>{words}</s></u></TEI>"), element="u").texts == [
        "Hi, Bo."
    ]


def test_accented_names_in_a_zip_from_a_mac(read, pack):
    name = unicodedata.normalize("NFD", "Orbán")
    stand_in = "x" * len(name.encode())
    archive = Path(pack("a.zip", {f"{stand_in}.txt": "a", "b.txt": "b"}))
    archive.write_bytes(archive.read_bytes().replace(stand_in.encode(), name.encode()))
    found = read("a.zip", by="file", where="file=Orbán")
    assert (found.texts, found.groups) == (["a"], ["Orbán"])


def test_where_points_out_a_number_written_another_way(read, save):
    found = read(save("a.csv", "rate,text\n0.5,a\n0.50,b\n0.6,c\n"), where="rate=0.5")
    assert found.texts == ["a"] and "1 row whose rate differs" in found.notes


@pytest.mark.parametrize("section", ["tweet", "tweets", "note_tweet"])
def test_a_twitter_archive_is_known_to_cut_its_tweets(read, save, section):
    save("a.js", f'window.YTD.{section}.part0 = [{{"tweet": {{"full_text": "RT @a: We…"}}}}]')
    assert ("counted short" in read("a.js", input_format="json").notes) == (section != "note_tweet")


def test_a_text_file_of_ids_and_speeches_names_the_flags_that_read_it(read, save):
    speeches = ['"Order", I said, order.', "Aye", "No, never."]
    save("a.txt", "".join(f"Day_2020-01.u{n}\t{text}\n" for n, text in enumerate(speeches)))
    assert "--input-format tsv --no-header --no-quotes --text 2" in read("a.txt").notes
    found = read("a.txt", input_format="tsv", no_header=True, no_quotes=True, text="2")
    assert found.texts == speeches
    assert "ids" not in read(save("b.txt", "1.\tOrder\n2.\tAye\n3.\tNo\n")).notes
