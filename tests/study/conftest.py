import json
import shutil
from pathlib import Path

import pytest

from llmplan.study.lock import digest_of

OVERLAY = """\
version: 1
models:
  campus-gpt:
    tokenizer: o200k_base
    context_window: 8192
    knowledge_cutoff: 2024-06
    framing: {request: 3, message: 4}
    price: {input: 0.5, output: 1.5}
"""
PLAN = """\
catalogue: overlay.yaml
corpus: {paths: [speeches.csv], text: text, by: language}
design: {prompt: codebook.txt, output_tokens: 50, runs: 3}
cost: {models: [campus-gpt], date: 2026-12-25}
"""


class Folder:
    """A study's folder, which is not the working directory."""

    def __init__(self, path, cli):
        self.path, self.cli = path, cli

    def write(self, name, text):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def plan(self, text):
        self.write("plan.yaml", f"version: 1\n{text}")

    def run(self, *flags):
        return self.cli("report", self.path / "plan.yaml", "--no-figures", *flags)

    def report(self, plan=None):
        """The Markdown report, with ordinary spaces."""
        if plan is not None:
            self.plan(plan)
        done = self.run()
        assert done.status == 0, done.err
        return self.read("methods.md").replace("\u00a0", " ")

    def verify(self, *flags):
        return self.cli("verify", self.path / "plan.lock.json", *flags)

    @property
    def lock(self):
        return json.loads(self.read("plan.lock.json"))

    def relock(self, change):
        """Changes the lock and gives it a digest to match, as if `report` had written it so."""
        lock = self.lock
        change(lock)
        lock["digest"] = digest_of(lock)
        self.write("plan.lock.json", json.dumps(lock))

    def move(self, to):
        to.parent.mkdir(parents=True, exist_ok=True)
        self.path = Path(shutil.move(self.path, to))


@pytest.fixture
def study(tmp_path, root, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Folder(tmp_path / "study", cli)
    folder.path.mkdir()
    for name in ("speeches.csv", "codebook.txt", "trial.jsonl", "learning-curve.csv"):
        shutil.copy(root / "examples" / name, folder.path)
    folder.write("overlay.yaml", OVERLAY)
    folder.plan(PLAN)
    return folder
