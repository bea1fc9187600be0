"""Results are matched with requests by id, and nothing is lost or doubled."""

import csv
import json
import random

import pytest

from llmplan import read_bill
from llmplan.errors import InputError


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("seed", range(10))
def test_any_rounds_of_results_agree_with_a_plain_tally(jsonl, lines, tmp_path, seed):
    generator = random.Random(seed)
    ids = [f"d{number}" for number in range(30)]
    requests = jsonl("sent.jsonl", *map(lines.request, ids))
    history = {id: [] for id in ids}
    files = []
    for round in range(3):
        records = []
        for id in generator.sample(ids, 12):
            status = generator.choice(["ok", "cut_off", "failed"])
            finish = "stop" if status == "ok" else "length"
            answer = lines.chat(id, f"round {round}", finish=finish, round=round)
            records.append(lines.failure(id, round) if status == "failed" else answer)
            history[id].append((status, "" if status == "failed" else f"round {round}"))
        files.append(jsonl(f"round-{round}.jsonl", *records))
    rank = ["missing", "failed", "cut_off", "ok"].index
    best = {
        id: max(reversed(ended), key=lambda each: rank(each[0]), default=("missing", ""))
        for id, ended in history.items()
    }

    answers, retry = tmp_path / "answers.csv", tmp_path / "again.jsonl"
    [row] = read_bill(files, requests=requests, answers=answers, retry=retry).rows

    billed = sum(status != "failed" for ended in history.values() for status, _ in ended)
    assert (row.requests, row.total_usd) == (billed, pytest.approx(billed * 200e-6))
    for status in ("failed", "cut_off", "missing"):
        assert getattr(row, status) == sum(own == status for own, _ in best.values())
    written = [(each["id"], (each["status"], each["answer"])) for each in read_csv(answers)]
    assert written == list(best.items())
    again = [json.loads(line)["custom_id"] for line in retry.read_text().splitlines()]
    assert again == [id for id in ids if best[id][0] in ("failed", "missing")]


def test_a_second_round_passes_the_check(cli, jsonl, lines):
    requests = jsonl("sent.jsonl", lines.request("a"), lines.request("b"))
    retry = jsonl("again.jsonl", lines.request("b"))
    first = jsonl("1.jsonl", lines.chat("a"), lines.failure("b"))
    second = jsonl("2.jsonl", lines.chat("b", round=2))
    assert cli("bill", first, "--check").status == 3
    assert cli("bill", second, "--requests", requests, "--check").status == 3
    both = cli(
        "bill", second, first, "--requests", requests, "--requests", retry, "--check", "-fjson"
    )
    [row] = both.rows
    assert (row["requests"], row["failed"], row["missing"]) == (2, 0, 0)


def test_a_second_answer_is_billed_and_a_copy_is_pointed_out(jsonl, lines, write):
    first = jsonl("1.jsonl", lines.chat("a"))
    copy = write("copy.jsonl", json.dumps(lines.chat("a"), sort_keys=True) + "\r\n")
    result = read_bill([first, first, copy])
    assert result.rows[0].requests == 2
    assert "1 answer repeats an earlier line exactly" in " ".join(result.notes)
    result = read_bill([first, jsonl("2.jsonl", lines.chat("a", round=2))])
    assert (result.rows[0].requests, result.total_usd) == (2, pytest.approx(400e-6))
    assert "1 id was answered twice" in " ".join(result.notes)
    assert "repeats an earlier line" not in " ".join(result.notes)


def test_results_of_other_requests_are_pointed_out(jsonl, lines, reference_encoding):
    requests = jsonl("sent.jsonl", lines.request("a"), lines.request("b"))
    predicted = len(reference_encoding("o200k_base").encode("Order, order.")) + 6
    results = jsonl(
        "out.jsonl",
        lines.chat("a", tokens=(predicted, 1)),
        lines.chat("b", tokens=(900, 1)),
        lines.chat("z"),
    )
    result = read_bill(results, requests=requests)
    [row] = result.rows
    assert (row.requests, row.missing, row.predicted_input_tokens) == (3, 0, 2 * predicted)
    [stray] = [note for note in result.notes if note.startswith("1 result belongs to other")]
    [far] = [note for note in result.notes if note.startswith("The input of 1 result is far")]
    assert "line 3" in stray and "line 2" in far


def test_failures_go_with_the_model_of_their_requests(jsonl, lines):
    sent = [
        lines.request("a"),
        lines.request("b", model="gpt-4o"),
        lines.request("c", model="gpt-4o"),
    ]
    results = jsonl("out.jsonl", lines.chat("a"), lines.failure("b"))
    rows = read_bill(results, requests=jsonl("sent.jsonl", *sent)).rows
    counts = [(row.model, row.requests, row.failed, row.missing) for row in rows]
    assert counts == [("round", 1, 0, 0), ("gpt-4o", 0, 1, 1)]


def test_two_different_requests_cannot_share_an_id(jsonl, lines):
    sent = [
        jsonl("1.jsonl", lines.request("a")),
        jsonl("2.jsonl", lines.request("a", "Hear, hear.")),
    ]
    with pytest.raises(InputError, match=r"1\.jsonl, line 1 and .*2\.jsonl, line 1"):
        read_bill(jsonl("out.jsonl", lines.chat("a")), requests=sent)


def test_vertex_results_without_ids_are_matched_by_their_echo(jsonl, lines, tmp_path):
    def request(text, **nulls):
        return {"request": {"contents": [{"role": "user", "parts": [{"text": text} | nulls]}]}}

    def result(text, number):
        response = lines.gemini(None, response_id=str(number))["response"]
        return request(text, fileData=None) | {"status": "", "response": response}

    sent = jsonl("sent.jsonl", *map(request, ["aye", "no", "aye", "aye"]))
    results = jsonl("out.jsonl", result("no", 1), result("aye", 2), result("aye", 3))
    [row] = read_bill(results, requests=sent, retry=tmp_path / "again.jsonl").rows
    assert (row.requests, row.missing) == (3, 1)
    assert json.loads((tmp_path / "again.jsonl").read_text()) == request("aye")


def test_an_echo_is_told_apart_by_the_order_of_its_parts_and_its_settings(jsonl, lines, tmp_path):
    def request(texts, temperature, key="generation_config"):
        contents = [{"role": "user", "parts": [{"text": text} for text in texts]}]
        return {"request": {"contents": contents, key: {"temperature": temperature}}}

    def result(texts, temperature):
        candidates = [{"content": {"parts": [{"text": f"{texts} at {temperature}"}]}}]
        response = lines.gemini(None, candidates=candidates)["response"]
        echo = request(texts, float(temperature), "generationConfig")["request"]
        return {"request": dict(reversed(echo.items())), "response": response}

    asked = [("AB", 0), ("BA", 0), ("AB", 1), ("BA", 0.5)]
    sent = jsonl("sent.jsonl", *(request(*each) for each in asked))
    results = jsonl("out.jsonl", *(result(*each) for each in reversed(asked)))
    read_bill(results, requests=sent, answers=tmp_path / "a.csv")
    answers = [row["answer"] for row in read_csv(tmp_path / "a.csv")]
    assert answers == ["AB at 0", "BA at 0", "AB at 1", "BA at 0.5"]


def test_a_request_with_an_image_is_billed_without_a_prediction(jsonl, lines):
    image = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}]
    sent = jsonl("sent.jsonl", lines.request("a"), lines.request("b", image))
    result = read_bill(jsonl("out.jsonl", lines.chat("a"), lines.chat("b")), requests=sent)
    assert (result.rows[0].requests, result.rows[0].predicted_input_tokens) == (2, None)
    assert any("cannot count" in note and "line 2" in note for note in result.notes)


def test_retried_lines_keep_their_bytes(jsonl, lines, write, tmp_path):
    odd = json.dumps(lines.request("b", "Ordnung für alle"), separators=(" ,", " : ")) + "\r\n"
    sent = write("sent.jsonl", json.dumps(lines.request("a")) + "\n\n" + odd)
    retry = tmp_path / "again.jsonl"
    read_bill(jsonl("1.jsonl", lines.chat("a")), requests=sent, retry=retry)
    assert retry.read_bytes() == odd.encode()
    read_bill(jsonl("2.jsonl", lines.chat("a"), lines.chat("b")), requests=sent, retry=retry)
    assert retry.read_bytes() == b""  # so that the old requests cannot be sent once more


def test_answers_stay_text_with_a_line_for_each_choice(jsonl, lines, tmp_path):
    results = jsonl("out.jsonl", lines.chat("@a", ["=1+1", 'two\r\n"lines", ünï']))
    read_bill(results, answers=tmp_path / "a.csv")
    written = [(row["id"], row["choice"], row["answer"]) for row in read_csv(tmp_path / "a.csv")]
    assert written == [("'@a", "1", "'=1+1"), ("'@a", "2", 'two\r\n"lines", ünï')]


def test_no_output_replaces_an_input_or_is_left_half_written(cli, jsonl, lines, write, tmp_path):
    sent, results = jsonl("sent.jsonl", lines.request("a")), jsonl("out.jsonl", lines.failure("a"))
    answers, damaged = write("a.csv", "earlier answers"), write("damaged.jsonl", "{")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments in (
        [results, "--requests", sent, "--retry", sent],
        [results, "--requests", sent, "--retry", results],
        [results, "--requests", sent, "--retry", answers, "--answers", answers],
        [results, "--retry", tmp_path / "again.jsonl"],
        [results, "--requests", sent, "--retry", tmp_path / "again.jsonl.gz"],
        [results, "--requests", results],
        [results, damaged, "--requests", sent, "--answers", answers, "--retry", tmp_path / "again"],
    ):
        assert cli("bill", *arguments).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
