"""The Hub's own client, against a small Hub on this machine."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import tokenizers
from huggingface_hub import constants

import llmplan
from llmplan.hub import HubError, hub_file, pinned_revisions, revision_of
from llmplan.study.lock import digest_of

REPO = "campus/model"
FIRST, SECOND = "a" * 40, "b" * 40


def model_files(splitter, window):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = splitter
    config = {"model_type": "bert", "max_position_embeddings": window}
    return {"tokenizer.json": tokenizer.to_str(), "config.json": json.dumps(config)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub = self.server
        revision, name = self.path.split("/")[-2:]
        commit = hub.main if revision == "main" else revision
        if hub.failures:
            return self.answer(hub.failures.pop(0), {})
        if commit not in hub.commits:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if name not in hub.commits[commit]:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        content = hub.commits[commit][name].encode()
        etag = hashlib.sha256(content).hexdigest()
        return self.answer(200, {"X-Repo-Commit": commit, "ETag": etag}, content)

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


@pytest.fixture
def small_hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.commits = {
            FIRST: model_files(tokenizers.pre_tokenizers.WhitespaceSplit(), 512),
            SECOND: model_files(tokenizers.pre_tokenizers.Whitespace(), 256),
        }
        server.main, server.failures, server.cache = FIRST, [], tmp_path / "hub"
        files = (
            f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        )
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: 0))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def plan(write):
    write("a.txt", "Order, order! The House will hear the question.")
    corpus = "{paths: a.txt, approximate: true}"
    return write("plan.yaml", f"version: 1\ncorpus: {corpus}\ncontext: {{models: {REPO}}}")


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again(small_hub, status):
    small_hub.failures = [status] * 4
    assert hub_file(REPO, "config.json").read_text() == small_hub.commits[FIRST]["config.json"]


@pytest.mark.parametrize(
    ("status", "says"), [(429, "too many requests"), (503, "down or busy"), (401, "spelling")]
)
def test_a_refusal_is_reported_as_what_it_is(small_hub, status, says):
    small_hub.failures = [status] * 99
    with pytest.raises(HubError, match=says) as refusal:
        hub_file(REPO, "config.json")
    assert ("spelling" in str(refusal.value)) == (status == 401)


def test_one_run_takes_all_of_a_repositorys_files_from_one_commit(small_hub):
    with pinned_revisions({}) as used:
        assert revision_of(REPO) == FIRST
        small_hub.main = SECOND
        assert revision_of(REPO, "tokenizer.json") == FIRST
        assert revision_of(REPO, "absent.json") is None
    assert used == {REPO: FIRST}


def test_a_lock_verifies_after_its_repository_has_moved_on(small_hub, plan):
    llmplan.write_report(plan, figures=False)
    assert json.loads(plan.with_suffix(".lock.json").read_text())["revisions"] == {REPO: FIRST}
    assert f"{REPO} at revision {FIRST[:12]}" in plan.with_name("methods.md").read_text("utf-8")

    small_hub.main = SECOND
    shutil.rmtree(small_hub.cache)
    assert llmplan.check_context(plan).rows[0].window == 256
    assert [check for check in llmplan.verify_lock(plan).rows if check.status != "same"] == []


@pytest.mark.parametrize("has_same_files", [True, False])
def test_hashes_decide_once_a_revision_has_been_removed(small_hub, plan, has_same_files):
    llmplan.write_report(plan, figures=False)
    files = small_hub.commits[FIRST if has_same_files else SECOND]
    small_hub.commits, small_hub.main = {SECOND: files}, SECOND
    shutil.rmtree(small_hub.cache)
    result = llmplan.verify_lock(plan)
    assert result.passed == has_same_files
    assert any("no longer has the revision" in note for note in result.notes)


def test_a_tokenizer_that_can_be_fetched_at_last_revises_its_stand_in(small_hub, plan):
    plan.write_text(plan.read_text().replace("context", "count"))
    small_hub.failures = [401] * 99
    llmplan.write_report(plan, figures=False)
    small_hub.failures = []
    result = llmplan.verify_lock(plan)
    assert result.passed and {check.status for check in result.rows} == {"same", "revised"}

    path = plan.with_name("plan.lock.json")
    lock = json.loads(path.read_bytes())
    lock["results"]["count"]["rows"][0]["tokens"] *= 2
    path.write_text(json.dumps(lock | {"digest": digest_of(lock)}))
    changed = [check for check in llmplan.verify_lock(plan).rows if check.status == "changed"]
    assert [check.field for check in changed] == ["tokens"]


def test_a_tokenizer_that_is_now_out_of_reach_is_named_as_the_reason(small_hub, plan):
    plan.write_text(plan.read_text().replace("context", "count"))
    llmplan.write_report(plan, figures=False)
    shutil.rmtree(small_hub.cache)
    small_hub.failures = [503] * 99
    result = llmplan.verify_lock(plan)
    assert not result.passed
    assert f"The tokenizer of {REPO} could not be fetched" in result.notes[0]
