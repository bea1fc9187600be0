"""JSON that holds something other than its name or its first reading suggests."""

import gzip
import json

import pytest

from llmplan.corpus import nested
from llmplan.corpus.read import ReadLog, read_partition

RECORDS = [{"text": f"Speech {number}", "party": "AB"[number % 2]} for number in range(2000)]
WIDE_NUMBERS = [2**64 + 1, 2**64 + 2, -(2**63) - 1, 10**30 + 1, 2**64 - 1]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_in_parts(corpus):
    partitions = list(corpus.partitions(size=5000))
    return [document for part in partitions for document in read_partition(part, ReadLog())]


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8"}])
@pytest.mark.parametrize("count", [2, len(RECORDS)])
@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"separators": (",\n", ":")}])
def test_an_array_in_a_jsonl_file(read, save, layout, count, options):
    content = "\ufeff" + json.dumps(RECORDS[:count], **layout)
    expected = read(save("a.json", content), by="party").documents
    for name in save("a.jsonl", content), save("a.jsonl.gz", gzip.compress(content.encode())):
        found = read(name, by="party", **options)
        assert found.documents == [one._replace(id=name + one.id[6:]) for one in expected]
        assert "as a JSON array" in found.notes
        assert read_in_parts(found.corpus) == found.documents


def test_lines_that_are_rows_of_cells_stay_rows(read, save):
    assert read(save("a.jsonl", lines([1, "a"], [2, "b"])), text=2).texts == ["a", "b"]
    assert read(save("b.jsonl", lines([1, "a"])), text=2).texts == ["a"]
    assert read(save("c.jsonl", lines(["a", "b"]))).texts == ["a", "b"]


def test_a_cut_array_is_refused_at_its_line(refusal, save):
    assert "a.jsonl, line 3" in refusal(save("a.jsonl", '[\n{"text": "a"},\n{"text": "b'))


@pytest.mark.parametrize("plain_records", [0, nested.LEAST_RECORDS_SEARCHED + 5])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_wide_numbers_keep_their_digits(read, save, name, plain_records):
    numbers = [1] * plain_records + WIDE_NUMBERS
    save(name, lines(*({"id": number, "user": {"id": number}, "text": "a"} for number in numbers)))
    expected = list(map(str, numbers))
    assert read(name).ids == expected
    found = read(name, id="text", by="user.id")
    assert found.groups == expected
    assert read_in_parts(found.corpus) == found.documents
    assert len(read(name, where=f"id={2**64 + 2}").texts) == 1


@pytest.mark.parametrize("text", ["café", "Привет", "That’s it 👍", "议会" * 6000])
def test_text_that_was_encoded_twice_gets_a_warning_and_no_repair(read, save, text):
    garbled = text.encode().decode("latin-1")
    found = read(save("a.jsonl", lines(*RECORDS, {"text": garbled})))
    assert found.texts[-1] == garbled
    assert "encoded twice, first in a.jsonl, line 2001" in found.notes and "ftfy" in found.notes


def test_the_wrong_encoding_gets_its_own_remedy(read, save):
    assert "without --encoding" in read(save("a.csv", "text\nIt’s\n"), encoding="cp1252").notes


@pytest.mark.parametrize("text", ["Spaß…", "NÃO", "« café »", "CAFÉ\xa0!", "Åsa", "议会", "£5"])
def test_sound_text_gets_no_such_warning(read, save, text):
    assert "twice" not in read(save("a.jsonl", lines({"text": text}))).notes


def test_records_that_are_json_within_strings_get_a_warning(read, save):
    assert "hold JSON" in read(save("a.jsonl", lines(*map(json.dumps, RECORDS[:2])))).notes


def telegram_chat(name, *texts):
    service = {"id": 1, "type": "service", "date": "2019-12-31T09:00:00", "actor": name, "text": ""}
    sent = {"type": "message", "date": "2020-05-04T10:00:00", "from": "Chair", "from_id": "user1"}
    messages = [
        {"id": number, **sent, "text": text, "text_entities": [{"type": "plain", "text": "x"}]}
        for number, text in enumerate(texts, 2)
    ]
    return {"name": name, "type": "private_group", "id": 7, "messages": [service, *messages]}


def test_a_telegram_chat_is_its_messages(read, save):
    formatted = ["Vote on ", {"type": "bold", "text": "Thursday"}, "."]
    save("result.json", json.dumps(telegram_chat("Notices", "Order", formatted)))
    found = read("result.json", by="year")
    assert found.texts == ["", "Order", "Vote on Thursday."]
    assert (found.ids, found.groups) == (["1", "2", "3"], ["2019", "2020", "2020"])
    assert "as a Telegram export" in found.notes
    assert read("result.json", text="messages.text", by="name").texts == found.texts


def test_a_telegram_account_is_the_messages_of_all_its_chats(read, save):
    account = {
        "about": "Here is the data you requested.",
        "chats": {"list": [telegram_chat("A", "a"), {"type": "saved_messages", "messages": []}]},
        "left_chats": {"list": [telegram_chat("B", "b")]},
    }
    found = read(save("result.json", json.dumps(account)), by="chat", where="from=Chair")
    assert (found.texts, found.groups) == (["a", "b"], ["A", "B"])


def test_other_messages_are_not_taken_for_telegrams(read, save):
    slack = {"ok": True, "messages": [{"type": "message", "user": "U1", "text": "a", "ts": "1"}]}
    assert "Telegram" not in read(save("a.json", json.dumps(slack))).notes


def test_telegram_with_a_poll_that_has_only_a_unix_date(read, save):
    chat = telegram_chat("Notices", "Order")
    poll = {"question": "Adjourn?", "answers": [{"text": "Aye", "voters": 3}]}
    chat["messages"] += [{"id": 3, "type": "message", "date_unixtime": "1", "poll": poll}]
    assert read(save("result.json", json.dumps(chat))).texts == ["", "Order", ""]
    assert read("result.json", text="text|poll.question").texts == ["", "Order", "Adjourn?"]
