"""A folder from `requests` gives the plan to compare with, and the documents' ids and order."""

import csv
import gzip
import json
import shutil

import pytest

from llmplan import read_bill, write_requests
from llmplan.errors import InputError

SPEECHES = "id,party,text\n" + "".join(
    f"s{number},{'ab'[number % 2]},{'Order. ' * 20 * number}\n" for number in (4, 3, 2, 1)
)


@pytest.fixture
def send(write, tmp_path):
    """Writes a folder, and returns it with its requests."""

    def make(name="batch", **design):
        folder = tmp_path / name
        design = {"model": "round", "output_tokens": 10, "date": "2026-12-25"} | design
        write_requests(write("speeches.csv", SPEECHES), output=folder, **design)
        files = sorted(folder.glob("requests-*.jsonl"))
        return folder, [
            json.loads(line) for file in files for line in file.read_text().splitlines()
        ]

    return make


@pytest.fixture
def as_planned(lines, reference_encoding):
    """Returns the result that a request was planned to have, with any changes."""

    def answer(request, *, input=0, output=0, **keys):
        texts = [message["content"] for message in request["body"]["messages"]]
        encode = reference_encoding("o200k_base").encode
        planned = sum(len(encode(text)) + 4 for text in texts) + 2
        id = request["custom_id"]
        return lines.chat(id, id, tokens=(planned + input, 10 + output), **keys)

    return answer


def differences(result):
    """Return the causes that moved the bill, in millionths of a dollar."""
    amounts = {row.cause: round(row.difference_usd * 1e6, 6) for row in result.differences}
    [row] = result.rows
    assert sum(amounts.values()) == pytest.approx((row.total_usd - row.planned_usd) * 1e6, abs=1e-4)
    return {cause: amount for cause, amount in amounts.items() if amount}


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_run_as_planned_costs_what_was_planned(send, as_planned, jsonl):
    folder, requests = send()
    result = read_bill(jsonl("out.jsonl", *map(as_planned, requests)), requests=folder)
    [row] = result.rows
    assert (row.total_usd, row.input_tokens) == (row.planned_usd, row.predicted_input_tokens)
    assert (differences(result), result.notes, result.passed) == ({}, [], True)


@pytest.mark.parametrize(
    ("change", "cause", "amount"),
    [
        ({"input": 15}, "input", 15),
        ({"output": 5}, "answers", 50),
        (
            {"output": 7, "usage": {"completion_tokens_details": {"reasoning_tokens": 7}}},
            "reasoning",
            70,
        ),
        ({"usage": {"prompt_tokens_details": {"cached_tokens": 100}}}, "cache", -90),
    ],
)
def test_each_cause_is_told_apart(send, as_planned, jsonl, change, cause, amount):
    folder, (first, *others) = send()
    results = jsonl("out.jsonl", as_planned(first, **change), *map(as_planned, others))
    result = read_bill(results, requests=folder)
    assert differences(result) == {cause: amount}
    assert any(f"They part most over {cause}" in note for note in result.notes)


def test_failures_extra_results_and_prices_are_told_apart(send, as_planned, jsonl, lines):
    folder, (first, *others) = send()
    answers = [as_planned(request) for request in others]
    of_first = as_planned(first)["response"]["body"]["usage"]["prompt_tokens"] + 100
    failed = jsonl("failed.jsonl", lines.failure(first["custom_id"]), *answers)
    assert differences(read_bill(failed, requests=folder)) == {"failures": -of_first}
    twice = jsonl("twice.jsonl", as_planned(first), as_planned(first, round=2), *answers)
    assert differences(read_bill(twice, requests=folder)) == {"extra results": of_first}
    whole = jsonl("whole.jsonl", as_planned(first), *answers)
    assert list(differences(read_bill(whole, requests=folder, date="2026-01-01"))) == ["prices"]
    assert list(differences(read_bill(jsonl("none.jsonl"), requests=folder))) == ["failures"]


@pytest.mark.parametrize("batch", [True, False])
def test_a_planned_cache_that_was_missed_is_the_cause(send, as_planned, jsonl, batch):
    folder, requests = send(system_text="Code the speech. " * 500, prompt_cache=True, batch=batch)
    results = jsonl("out.jsonl", *map(as_planned, requests))
    result = read_bill(results, requests=folder, batch=batch)
    [(cause, amount)] = differences(result).items()
    assert cause == "cache" and amount > 0


def test_the_folder_names_the_model_and_keeps_its_prices(send, as_planned, jsonl, monkeypatch):
    folder, requests = send()
    monkeypatch.delenv("LLMPLAN_CATALOGUE")
    results = jsonl("out.jsonl", *(as_planned(each, model="deployed") for each in requests))
    [row] = read_bill(results, requests=folder).rows
    assert (row.model, row.total_usd) == ("round", row.planned_usd)


def test_answers_are_in_the_order_of_the_corpus(send, as_planned, jsonl, tmp_path):
    folder, requests = send(runs=2, by="party", window=120, queue_limit=400)
    retry = jsonl("again.jsonl", requests[-1])
    results = jsonl("out.jsonl", *map(as_planned, reversed(requests)))
    read_bill(results, requests=[retry, folder], answers=tmp_path / "a.csv")
    rows = read_csv(tmp_path / "a.csv")
    places = [(int(row["position"]), int(row["run"]), int(row["chunk"])) for row in rows]
    assert places == sorted(places) and len(places) == len(requests) and places[1] == (1, 1, 2)
    assert list(dict.fromkeys(row["id"] + row["group"] for row in rows)) == [
        "s4a",
        "s3b",
        "s2a",
        "s1b",
    ]
    assert all(row["answer"] == row["custom_id"] for row in rows)


def test_each_packed_document_gets_its_requests_answer(send, as_planned, jsonl, tmp_path):
    folder, (first, _) = send(pack=2)
    read_bill(jsonl("out.jsonl", as_planned(first)), requests=folder, answers=tmp_path / "a.csv")
    statuses = [(row["id"], row["status"]) for row in read_csv(tmp_path / "a.csv")]
    assert statuses == [("s4", "ok"), ("s3", "ok"), ("s2", "missing"), ("s1", "missing")]


def test_one_file_of_a_folder_has_its_ids_but_no_plan(send, as_planned, jsonl, tmp_path):
    folder, requests = send(queue_limit=200)
    results, answers = jsonl("out.jsonl", as_planned(requests[0])), tmp_path / "a.csv"
    [row] = read_bill(results, requests=folder / "requests-001.jsonl", answers=answers).rows
    assert (row.missing, row.planned_usd) == (0, None)
    assert [row["id"] for row in read_csv(answers)] == ["s4"]


def test_two_folders_with_the_same_requests_are_not_planned_twice(send, as_planned, jsonl):
    (first, requests), (second, _) = send("first"), send("second")
    [row] = read_bill(jsonl("out.jsonl", *map(as_planned, requests)), requests=[first, second]).rows
    assert (row.requests, row.missing, row.planned_usd) == (4, 0, None)


def test_each_model_has_its_own_folder_and_row(send, as_planned, jsonl):
    (first, requests), (second, _) = send("first"), send("second", model="gpt-4o")
    rows = read_bill(jsonl("out.jsonl", *map(as_planned, requests)), requests=[first, second]).rows
    assert [(row.model, row.missing) for row in rows] == [("round", 0), ("gpt-4o", 4)]


def test_a_changed_folder_is_pointed_out(send, as_planned, jsonl, tmp_path):
    folder, requests = send()
    results = jsonl("out.jsonl", *map(as_planned, requests))
    file, index = folder / "requests-001.jsonl", folder / "index.csv"
    with pytest.raises(InputError, match="it is an input"):
        read_bill(results, requests=folder, answers=index)
    file.write_text(file.read_text().replace("Order", "Chaos"))
    assert any("has changed since" in note for note in read_bill(results, requests=folder).notes)
    whole = index.read_text().splitlines(keepends=True)
    for kept, message in ((whole[:-1], "lacks some"), ([*whole, "a,b\n"], "line 6")):
        index.write_text("".join(kept))
        with pytest.raises(InputError, match=message):
            read_bill(results, requests=folder, answers=tmp_path / "a.csv")
    assert not (tmp_path / "a.csv").exists()


def test_crossed_prompts_get_a_column(write, as_planned, jsonl, tmp_path):
    write("speeches.csv", SPEECHES), write("short.txt", "Stance?"), write("long.txt", "The stance?")
    plan = write(
        "plan.yaml",
        "version: 1\ncorpus: {paths: [speeches.csv]}\ncost: {models: [round]}\n"
        "tasks: [{name: stance, design: {prompt: [short.txt, long.txt], output_tokens: 10}}]\n",
    )
    write_requests(plan, task="stance", output=tmp_path / "batch")
    read_bill(jsonl("out.jsonl"), requests=tmp_path / "batch", answers=tmp_path / "a.csv")
    documents = [(row["id"], row["prompt"]) for row in read_csv(tmp_path / "a.csv")]
    assert documents[:3] == [("s4", "short.txt"), ("s4", "long.txt"), ("s3", "short.txt")]


def test_results_may_lie_in_the_folder(send, as_planned, jsonl):
    folder, requests = send()
    jsonl("batch/out.jsonl", *map(as_planned, requests))
    assert read_bill(folder, requests=folder).passed
    with pytest.raises(InputError, match="give the folder after --requests"):
        read_bill(folder)


@pytest.mark.parametrize("name", ["kept/batch", "kept", "kept/batch/*"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_folder_has_its_plan_and_ids_however_it_is_named_or_stored(
    send, as_planned, jsonl, tmp_path, name, is_compressed
):
    folder, requests = send("kept/batch", queue_limit=200)
    for file in list(folder.glob("requests-*")) if is_compressed else ():
        file.with_suffix(".jsonl.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    results, answers = jsonl("out.jsonl", *map(as_planned, requests)), tmp_path / "a.csv"
    result = read_bill(results, requests=tmp_path / name, answers=answers)
    assert result.rows[0].planned_usd == result.total_usd
    assert result.notes == [f"Wrote the answers to {answers}."]
    assert [row["id"] for row in read_csv(answers)] == ["s4", "s3", "s2", "s1"]


def test_a_folder_in_an_archive_is_to_be_unpacked(send, jsonl, tmp_path):
    folder, _ = send()
    archive = shutil.make_archive(tmp_path / "kept", "zip", folder)
    with pytest.raises(InputError, match="Unpack it"):
        read_bill(jsonl("out.jsonl"), requests=archive)


def test_files_that_a_shell_parts_from_their_flag_are_not_passed_over(cli, send, jsonl):
    folder, _ = send(queue_limit=200)
    run = cli("bill", jsonl("out.jsonl"), "--requests", *sorted(folder.glob("requests-*")))
    assert run.status == 2 and "takes one name at a time" in run.err


def test_an_empty_file_to_retry_may_stand_beside_the_folder(send, as_planned, jsonl):
    folder, requests = send()
    results, empty = jsonl("out.jsonl", *map(as_planned, requests)), jsonl("again.jsonl")
    assert read_bill(results, requests=[folder, empty]).passed
    with pytest.raises(InputError, match="There is no request in"):
        read_bill(results, requests=empty)


@pytest.mark.parametrize("output", ["answers", "retry"])
def test_no_output_replaces_the_corpus_of_a_folder(send, jsonl, write, tmp_path, output):
    folder, _ = send()
    moved, edited = write("moved.csv", SPEECHES), write("speeches.csv", SPEECHES + "s5,a,Aye.\n")
    for corpus in (moved, edited):
        with pytest.raises(InputError, match="were made from it"):
            read_bill(jsonl("out.jsonl"), requests=folder, **{output: corpus})
        assert corpus.read_text().startswith(SPEECHES)


def test_documents_of_two_corpora_that_share_a_request_each_get_a_line(write, jsonl, tmp_path):
    folders = [tmp_path / name for name in ("may", "june", "may again")]
    for folder, wave in zip(folders, ("may", "june", "may"), strict=True):
        corpus = write("wave.csv", f"id,text\n{wave}1,No comment.\n{wave}2,It is {wave}.\n")
        write_requests(corpus, model="round", output=folder)
    read_bill(jsonl("out.jsonl"), requests=folders, answers=tmp_path / "a.csv")
    assert [row["id"] for row in read_csv(tmp_path / "a.csv")] == ["may1", "may2", "june1", "june2"]


def test_an_id_may_be_as_long_as_a_document(jsonl, tmp_path):
    id, folder, answers = "x" * 200_000, tmp_path / "batch", tmp_path / "a.csv"
    write_requests(data=[{"id": id, "text": "Order."}], model="round", output=folder)
    read_bill(jsonl("out.jsonl"), requests=folder, answers=answers)
    assert answers.read_text().splitlines()[1].startswith(f"{id},,1,1,missing")
