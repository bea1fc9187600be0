"""Every single deletion and edit of a lock, and what `verify` makes of it."""

import json
import shutil
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import pytest

import llmplan
from llmplan.notes import Importance, NoteKind
from llmplan.study import recompute
from llmplan.study.lock import digest_of

FORMAT_1 = Path(__file__).parent / "format-1"
ON_GPUS = Path(__file__).parent / "format-1-hardware"
SMALL_PLAN = """\
catalogue: overlay.yaml
corpus: speeches.csv
design: {prompt: codebook.txt, output_tokens: 50, runs: 3}
cost: {models: [campus-gpt], date: 2026-12-25}
"""


def places(data, path=()):
    """The path of every value, less the rows after an analysis's first, which are all alike."""
    if isinstance(data, dict | list):
        keys = data if isinstance(data, dict) else range(len(data))
        for key in keys[:1] if path[-1:] == ("rows",) else keys:
            yield (*path, key)
            yield from places(data[key], (*path, key))


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value * 2 + 1
    if isinstance(value, str):
        return value + "0"
    return 1 if value is None else type(value)()


def single_changes(lock):
    """Each change's name, such as `delete seeds.corpus`, and the lock with only that change."""
    text = json.dumps(lock)
    for *parents, key in places(lock):
        for change in ("delete", "edit", "repeat"):
            changed = json.loads(text)
            parent = reduce(getitem, parents, changed)
            if change == "delete":
                del parent[key]
            elif change == "edit":
                parent[key] = another(parent[key])
            elif isinstance(parent, list):
                parent.append(parent[key])
            if changed != lock:
                yield f"{change} {'.'.join(map(str, [*parents, key]))}", changed


def passes(path, lock):
    path.write_text(json.dumps(lock), encoding="utf-8")
    try:
        return llmplan.verify_lock(path).passed
    except llmplan.InputError:
        return False


def unnoticed(path, changes, *, but=()):
    wanted = [each for each in changes if not any(fnmatch(each[0], pattern) for pattern in but)]
    assert len(wanted) > 100
    return [name for name, lock in wanted if passes(path, lock)]


@pytest.fixture(autouse=True)
def each_study_run_once(monkeypatch):
    studies, run_plan = {}, recompute.run_plan

    def remembered(plan, catalogue, *arguments, **keywords):
        key = repr((plan.settings(), catalogue.models, catalogue.gpus, keywords))
        if key not in studies:
            studies[key] = run_plan(plan, catalogue, *arguments, **keywords)
        return studies[key]

    monkeypatch.setattr(recompute, "run_plan", remembered)
    monkeypatch.setattr(recompute, "read_plan", cache(recompute.read_plan))
    # Today's catalogue is slow to load, and gives only notes.
    monkeypatch.setattr(recompute, "_load_todays_catalogue", lambda plan, found: None)


@pytest.fixture
def format_1(tmp_path):
    path = shutil.copytree(FORMAT_1, tmp_path / "copy") / "plan.lock.json"
    return path, json.loads(path.read_bytes())


def test_every_change_fails(study):
    study.report(SMALL_PLAN)
    path, lock = study.path / "plan.lock.json", study.lock
    assert passes(path, dict(reversed(lock.items()))), "layout and order are free"
    assert unnoticed(path, single_changes(lock)) == []


def test_a_new_digest_hides_no_change_to_what_can_be_worked_out_again(study):
    study.report(SMALL_PLAN)
    path, lock = study.path / "plan.lock.json", study.lock
    sealed = [(name, each | {"digest": digest_of(each)}) for name, each in single_changes(lock)]
    taken_as_given = ["* digest", "* plan*", "* declared*", "* catalogue*", "* versions.*"]
    assert unnoticed(path, sealed, but=taken_as_given) == []


def test_every_change_to_format_1_fails_as_far_as_its_content_shows(format_1):
    path, lock = format_1
    # With these changes, it is a lock that llmplan 0.1 could have written for the same figures.
    as_good = [
        "edit versions.python",
        "edit versions.numpy",
        "edit versions.tiktoken",
        "edit plan_file",
        "* plan.title",
        "* plan.catalogue*",
        "* catalogue.models.*.*",
        "repeat plan.*.models.*",
    ]
    # So it is if llmplan would have chosen a setting by itself. The plan's file is still compared.
    chosen = ("*.models", "cost.date", "memory.gpu", "memory.engine", "memory.context")
    for position, key in enumerate(lock["declared"]):
        if any(fnmatch(key, pattern) for pattern in chosen):
            as_good.append(f"delete declared.{position}")
    assert unnoticed(path, single_changes(lock), but=as_good) == []


@pytest.mark.parametrize("name", ["served", "laptop"])
def test_no_figure_hides_behind_the_revised_overheads(tmp_path, name):
    path = shutil.copytree(ON_GPUS, tmp_path / "copy") / f"{name}.lock.json"
    lock = json.loads(path.read_bytes())
    assert passes(path, lock)
    of_results = [each for each in single_changes(lock) if " results." in each[0]]
    assert unnoticed(path, of_results) == []


def test_hours_that_are_all_scaled_alike_fail(tmp_path):
    path = shutil.copytree(ON_GPUS, tmp_path / "copy") / "served.lock.json"
    lock = json.loads(path.read_bytes())
    row = lock["results"]["hours"]["rows"][0]
    for field in row:
        if field.startswith(("gpu_hours", "wall_hours", "total_usd")):
            row[field] /= 10
    assert not passes(path, lock)


def test_a_model_that_genai_prices_has_too_must_be_in_the_lock(study):
    study.report("corpus: speeches.csv\ncount: {models: gpt-4}")
    study.relock(lambda lock: lock["catalogue"]["models"].clear())
    done = study.verify()
    assert done.status == 3 and "the lock's catalogue." in done.err


def test_format_2_cannot_shed_its_digest_by_passing_for_format_1(study):
    study.report(SMALL_PLAN)
    lock = {key: study.lock[key] for key in study.lock.keys() - {"digest", "method", "revisions"}}
    lock["versions"]["llmplan"] = "0.1.0"
    assert not passes(study.path / "plan.lock.json", lock | {"format": 1})


def test_an_edited_lock_is_called_one(study):
    study.report(SMALL_PLAN)
    study.edit("plan.lock.json", '"python": "', '"python": "0')
    done = study.verify()
    assert done.status == 3 and "has been edited" in done.out and "the lock's digest" in done.err


def test_a_key_that_is_given_twice_is_refused(study):
    study.report(SMALL_PLAN)
    study.edit("plan.lock.json", '"total_usd":', '"total_usd": 0.01, "total_usd":')
    done = study.verify()
    assert done.status == 2 and "total_usd twice" in done.err


def test_a_changed_reading_is_the_reason_only_where_a_figure_differs(format_1, monkeypatch, cli):
    path, lock = format_1
    kind = NoteKind(
        Importance.CHOICE,
        "Read {files} as subtitles.",
        advice="Or do not.",
        in_release_0_1="llmplan 0.1 counted their timestamps too.",
    )
    run_plan = recompute.run_plan

    def with_note(*arguments, **keywords):
        study = run_plan(*arguments, **keywords)
        results = {
            name: replace(result, findings=[kind.note(files="a.vtt")])
            for name, result in study.results.items()
        }
        return replace(study, results=results)

    monkeypatch.setattr(recompute, "run_plan", with_note)
    assert "subtitles" not in cli("verify", path).err
    lock["results"]["count"]["rows"][0]["tokens"] += 40
    path.write_text(json.dumps(lock), encoding="utf-8")
    done = cli("verify", path)
    assert done.status == 3
    assert "Read a.vtt as subtitles. llmplan 0.1 counted their timestamps too." in done.err
    assert "reason for the difference" in done.err


def test_a_difference_without_a_known_reason_gets_both_possible_ones(format_1, cli):
    path, lock = format_1
    lock["results"]["count"]["rows"][0]["documents"] += 1
    path.write_text(json.dumps(lock), encoding="utf-8")
    done = cli("verify", path)
    assert done.status == 3 and "either the lock has been edited, or a file is" in done.err
