import json

import pytest

from llmplan.probe.labels import likelihood

PLAN = """\
version: 1
corpus: {paths: [answers.csv], by: wave}
design: {prompt: prompt.txt, temperature: 0.2}
perplexity: {models: [llama], window: 4, sample: 3}
labels: {models: llama, labels: [yes, no], truth: code, where: wave=1}
"""


@pytest.fixture
def plan(tiny, write):
    tiny()
    write("answers.csv", "wave,code,text\n1,yes,a b\n1,no,c d e\n2,,f\n2,,g h\n")
    write("prompt.txt", "c {text} d\n")
    return write("plan.yaml", PLAN)


def report(cli, plan):
    done = cli("report", plan)
    assert done.status == 0, done.err
    lock = json.loads(plan.with_suffix(".lock.json").read_text())
    return lock, " ".join(plan.with_name("methods.md").read_text("utf-8").split())


def test_sections_borrow_the_corpus_and_the_prompt(cli, plan, monkeypatch):
    lock, methods = report(cli, plan)

    monkeypatch.chdir(plan.parent)
    flags = ["answers.csv", "--by", "wave", "-m", "llama", "-f", "json"]
    perplexity = cli("probe", "perplexity", *flags, "--window", 4, "--sample", 3)
    own = ["--prompt", "prompt.txt", "--labels", "yes,no", "--truth", "code", "--where", "wave=1"]
    labels = cli("probe", "labels", *flags, *own, "--temperature", 0.2)
    assert lock["results"]["perplexity"]["rows"] == perplexity.rows
    assert lock["results"]["labels"]["rows"] == labels.rows
    assert f"llama (revision {labels.rows[0]['revision'][:12]})" in methods
    assert "a random sample of 3 (seed 0) of 4 documents" in methods
    assert "Agreement with our codes" in methods
    assert "torch" in lock["versions"]


def test_a_section_s_own_prompt_is_locked_and_printed(cli, plan, write):
    write("own.txt", "{text} h\n")
    plan.write_text(PLAN.replace("truth: code", "prompt: own.txt"))
    lock, methods = report(cli, plan)
    assert "{text} h" in methods.partition("The user message, from own.txt, was:")[2]
    assert {file["name"]: file["role"] for file in lock["inputs"]}["own.txt"] == "prompt"


def test_verify_allows_last_digits_but_no_other_weights(cli, plan, tiny, monkeypatch):
    report(cli, plan)
    lock_file = plan.with_suffix(".lock.json")
    as_array = likelihood.as_array
    monkeypatch.setattr(likelihood, "as_array", lambda logits: as_array(logits) * 1.00001)
    assert cli("verify", lock_file).status == 0

    tiny(initializer_range=0.4)
    assert cli("verify", lock_file).status == 3


def test_the_lock_has_a_hub_model_s_commit(cli, plan, torch, hub):
    from llmplan.hub import revision_of

    repo = hub("distilbert/distilgpt2", "model.safetensors")
    plan.write_text("version: 1\nperplexity: {paths: answers.csv, models: distilgpt2}\n")
    lock, _ = report(cli, plan)
    assert lock["results"]["perplexity"]["rows"][0]["revision"] == revision_of(repo)
    assert lock["revisions"][repo] == revision_of(repo)


def test_an_error_has_its_line(cli, plan):
    plan.write_text(PLAN.replace("window: 4", "window: 4, stride: 5"))
    done = cli("report", plan)
    assert done.status == 2
    assert "line 4" in done.err
    assert "perplexity.stride is more than the window" in done.err
