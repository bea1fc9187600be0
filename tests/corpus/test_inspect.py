import json

from llmplan import inspect_corpus

SURVEY = "id,when,answer\n1,2024-01-05 10:00:00,Rent\n2,2024-01-05 11:00:00,\n3,,Rent\n"


def test_columns_roles_and_duplicates(save):
    result = inspect_corpus(save("a.csv", SURVEY), text="answer")
    assert [tuple(row.values()) for row in result.records()] == [
        ("id", 3, 0, 1, "1", "id"),
        ("when", 2, 1, 19, "2024-01-05 10:00:00", None),
        ("answer", 2, 1, 4, "Rent", "text"),
    ]
    summary = result.summary
    assert (summary.rows, summary.documents, summary.empty, summary.duplicates) == (3, 2, 1, 1)


def test_it_works_where_the_text_cannot_be_guessed(cli, save):
    run = cli("inspect", save("my survey.csv", SURVEY), "--where", "id=1", "-f", "json")
    summary = json.loads(run.out)["summary"]
    assert (summary["rows"], summary["documents"]) == (1, None)
    assert summary["next_command"] == "llmplan count 'my survey.csv' --text answer --where id=1"


def test_nested_columns_are_paths(save):
    save("a.jsonl", '{"day": 1, "data": [{"text": "a"}, {"text": "bcd"}]}')
    rows = inspect_corpus("a.jsonl").rows
    assert [(row.column, row.filled, row.mean_characters) for row in rows] == [
        ("day", 2, 1),
        ("data.text", 2, 2),
    ]


def test_a_folder_with_a_bad_file(save):
    save("c/a.txt", "one"), save("c/b.txt", b"\xe9"), save("c/c.txt", "three")
    result = inspect_corpus("c", skip_unreadable=True)
    assert (result.summary.files, result.rows[0].filled, result.rows[0].mean_characters) == (
        2,
        2,
        4,
    )


def test_examples_cannot_drive_the_terminal(cli, save):
    run = cli("inspect", save("a.csv", "id,\x1b[1mq\n1,\x1b[31m[bold]red\n"))
    assert "\x1b" not in run.out and "[bold]red" in run.out


def test_an_empty_file(cli, save):
    run = cli("inspect", save("a.csv", ""))
    assert run.status == 0 and "0 rows" in run.out


def test_each_record_fills_only_the_keys_that_it_has(save):
    records = [
        {"text": "a", "likes": {f"user{number}": "yes"}, "Party" if number else "party": "A"}
        for number in range(3)
    ]
    records.append({"text": ["b", "c"], "likes": [{"user1": "no"}, {"user1": "yes"}]})
    save("a.json", json.dumps(records))
    for corpus in {"corpus": "a.json"}, {"data": records}:
        filled = {row.column: row.filled for row in inspect_corpus(**corpus).rows}
        likes = {"likes.user0": 1, "likes.user1": 3, "likes.user2": 1}
        assert filled == {"text": 5, "party": 3, "Party": 3, **likes}


def test_the_suggestion_is_the_tweet_and_not_what_describes_it(save):
    topic = {"domain": {"description": "Named people in the world, such as those who govern"}}
    quoted = {"text": "A tweet that is quoted, and is far longer than the one that quotes it"}
    page = {"data": [{"text": "We agree", "topics": [topic]}], "includes": {"tweets": [quoted]}}
    assert inspect_corpus(save("a.jsonl", json.dumps(page))).suggested_text == "data.text"
