import io
import sys

import pytest

import llmplan

CHECK = ("-m", "gpt-5.4", "--budget", 1, "--check")
EMPTY = {
    "header.csv": "text\n",
    "blank.csv": "text,party\n,A\n",
    "nothing.jsonl": "",
    "batch.json": '{"requests": []}',
}


@pytest.mark.parametrize("name", EMPTY)
def test_an_empty_file_fails_the_check(cli, write, name):
    run = cli("cost", write(name, EMPTY[name]), *CHECK)
    assert run.status == 3
    assert "no documents" in run.err
    assert "Within budget" not in run.out


def test_an_empty_pipe_fails_the_check(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    run = cli("cost", "-", *CHECK, "--vary", "runs=1,2")
    assert (run.status, "no documents" in run.err) == (3, True)


def test_a_used_up_generator_gets_no_verdict():
    texts = (text for text in ["Order."])
    assert llmplan.estimate_cost(texts=texts, model="gpt-5.4", budget=1).passed
    result = llmplan.estimate_cost(texts=texts, model="gpt-5.4", budget=1)
    assert (result.passed, result.rows[0].within_budget) == (False, None)
    assert "no documents" in result.notes[0]


def test_a_count_of_nothing_says_so(cli, write):
    run = cli("count", write("header.csv", "text\n"), "--total")
    assert (run.status, run.out, "no documents" in run.err) == (0, "0\n", True)


def test_skipping_every_document_gets_no_verdict():
    options = {"window": 1000, "overflow": "skip", "output_tokens": 5, "budget": 1}
    result = llmplan.estimate_cost(texts=[" a" * 2000], model="gpt-5.4", **options)
    assert (result.passed, result.rows[0].within_budget) == (False, None)


def test_a_plan_with_an_empty_corpus_is_refused(cli, write):
    write("empty.csv", "text\n")
    plan = write("plan.yaml", "version: 1\ncorpus: {paths: [empty.csv]}\ncost: {budget: 1}")
    run = cli("cost", plan, "--check")
    assert (run.status, "no documents" in run.err) == (2, True)


def test_a_study_with_a_task_that_sends_nothing_is_not_within_budget(cli, write):
    write("long.txt", " a" * 2000)
    plan = write(
        "plan.yaml",
        "version: 1\ncorpus: {paths: [long.txt]}\ncost: {models: [gpt-5.4], budget: 1}\n"
        "tasks: [{name: a}, {name: b, design: {window: 1000, overflow: skip}}]",
    )
    result = llmplan.estimate_cost(plan)
    assert result.passed is False
    assert {row.within_budget for row in result.rows if row.task != "a"} == {None}
    assert cli("report", plan).status == 0
    assert "not set against the budget" in plan.with_name("methods.md").read_text("utf-8")
