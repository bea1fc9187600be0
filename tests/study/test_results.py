"""`report --results`: the methods of a run that has been made."""

import json

import pytest

PLAN = """\
corpus: {paths: [speeches.csv], text: text}
design: {prompt: codebook.txt, output_tokens: 50, runs: 2, temperature: 0}
cost: {models: [gpt-5.4-mini, claude-haiku-4-5], batch: true, date: 2026-12-25}
memory: {models: [llama-3.1-8b], gpu: rtx-4090}
"""
CHRISTMAS_NOON = 1798200000
DAY = 86_400


def result(custom_id, created, finish_reason="stop", model="gpt-5.4-mini-2026-03-17"):
    body = {
        "model": model,
        "created": created,
        "choices": [{"message": {"content": "support"}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
    }
    return {"custom_id": custom_id, "response": {"status_code": 200, "body": body}}


@pytest.fixture
def ran(study):
    """A study of 40 requests: 37 whole answers, one cut off, one failure and one with no result."""
    study.plan(PLAN)
    folder = study.path / "batch"
    written = study.cli("requests", study.path / "plan.yaml", "-m", "gpt-5.4-mini", "-o", folder)
    assert written.status == 0, written.err
    lines = study.read("batch/requests-001.jsonl").splitlines()
    failed, cut, _, *whole = [json.loads(line)["custom_id"] for line in lines]
    results = [result(id, CHRISTMAS_NOON) for id in whole]
    results.append(result(cut, CHRISTMAS_NOON + DAY, "length"))
    results.append({"custom_id": failed, "response": None, "error": {"message": "expired"}})
    study.write("results.jsonl", "".join(json.dumps(line) + "\n" for line in results))
    return study


def report(study, *flags, name="methods.md"):
    run = study.run(
        "--results", study.path / "results.jsonl", "--requests", study.path / "batch", *flags
    )
    assert run.status == 0, run.err
    return study.read(name).replace("\u00a0", " "), run.err


@pytest.mark.parametrize("part", ["whole", "paragraph"])
def test_the_recorded_figures_in_the_past_tense(ran, part):
    name = "methods.md" if part == "whole" else "paragraph.md"
    text, notes = report(ran, "--part", part, name=name)
    prose = text.partition("## Appendix A")[0]
    assert "We used gpt-5.4-mini" in prose
    assert "gpt-5.4-mini-2026-03-17" in prose
    assert "between 25 December 2026 and 26 December 2026" in prose
    assert "38 requests were answered, with 38,000 input tokens and 3,800 output tokens" in prose
    assert "1 was cut off" in prose
    assert "1 failed and 1 had no result" in prose
    # At the batch prices of USD 0.375 and 2.25 a million tokens.
    assert f"USD {(38_000 * 0.375 + 3800 * 2.25) / 1e6:.3f}" in prose
    assert " will " not in prose
    assert "claude-haiku-4-5: has no results" in notes
    assert "not written from the plan" not in notes


def test_a_model_without_results_is_not_said_to_have_been_used(ran):
    text, _ = report(ran)
    on_models = text.partition("## Model")[2].partition("\n## ")[0]
    assert "gpt-5.4-mini" in on_models
    assert "claude" not in on_models
    assert "llama" not in on_models


def test_the_lock_is_still_that_of_the_plan(ran):
    ran.report()
    planned = ran.lock
    report(ran)
    assert ran.lock == planned
    assert ran.verify().status == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("codebook.txt", "You are coding", "Please code", "differ in codebook.txt"),
        ("speeches.csv", "empty buses", "empty trams", "differ in speeches.csv"),
        ("plan.yaml", "temperature: 0", "temperature: 1", "differ in temperature"),
        ("plan.yaml", "runs: 2", "runs: 5", "have 40 requests, and the plan makes 100"),
    ],
)
def test_a_plan_that_changed_after_the_run_gets_a_warning(ran, file, old, new, says):
    ran.edit(file, old, new)
    assert says in report(ran)[1]


def test_a_task_that_was_never_sent_gets_a_warning(study):
    tasks = "tasks:\n  - {name: stance}\n  - {name: frame, design: {runs: 1}}\n"
    study.plan(PLAN + tasks)
    folder = study.path / "batch"
    study.cli(
        "requests", study.path / "plan.yaml", "--task", "stance", "-m", "gpt-5.4-mini", "-o", folder
    )
    lines = map(json.loads, study.read("batch/requests-001.jsonl").splitlines())
    results = [result(line["custom_id"], CHRISTMAS_NOON) for line in lines]
    study.write("results.jsonl", "".join(json.dumps(line) + "\n" for line in results))
    notes = " ".join(report(study)[1].split())
    assert "is for the task frame" in notes
    assert "task stance" not in notes


def test_results_from_another_model_are_refused(ran):
    ran.write("other.jsonl", json.dumps(result("a", CHRISTMAS_NOON, model="gpt-4o")))
    run = ran.run("--results", ran.path / "other.jsonl")
    assert run.status == 2
    assert "from gpt-4o" in run.err
    assert not (ran.path / "methods.md").exists()


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--requests", "study/batch"], "needs --results"),
        (["--results", "study/results.jsonl", "--part", "budget"], "still to come"),
    ],
)
def test_flags_that_do_not_go_together(ran, flags, says):
    run = ran.run(*flags)
    assert run.status == 2
    assert says in run.err
