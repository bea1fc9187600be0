import csv
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).parent / "format-1"
ON_GPUS = Path(__file__).parent / "format-1-hardware"
FORMAT_2 = Path(__file__).parent / "format-2"


def test_the_same_inputs_give_the_same_bytes(study, tmp_path, monkeypatch):
    text, first = study.report(), study.read("plan.lock.json")
    study.move(tmp_path / "a" / "b")
    monkeypatch.chdir(study.path)
    for flags in ([], ["--jobs", "1", "--recount"], ["--reference"]):
        assert study.cli("report", "--no-figures", *flags).status == 0
        assert study.read("plan.lock.json") == first
    assert study.report() == text


def test_it_holds_hashes_and_entries_but_no_text(study, tmp_path):
    study.report()
    lock, raw = study.lock, study.read("plan.lock.json")
    corpus = (study.path / "speeches.csv").read_bytes()
    prompt = study.read("codebook.txt").rstrip("\n").encode()
    assert {found["name"]: found["sha256"] for found in lock["inputs"]} == {
        "speeches.csv": hashlib.sha256(corpus).hexdigest(),
        "codebook.txt": hashlib.sha256(prompt).hexdigest(),
    }
    assert lock["catalogue"]["models"]["campus-gpt"]["price"] == {"input": 0.5, "output": 1.5}
    assert lock["seeds"] == {"corpus": 0} and "tiktoken" in lock["versions"]
    assert str(tmp_path) not in raw
    assert not re.search(r"\d\d:\d\d:\d\d", raw)
    for row in csv.DictReader(corpus.decode().splitlines()):
        assert row["text"][:15] not in raw


def test_an_absolute_path_inside_the_folder_becomes_relative(study, tmp_path):
    for name in ("speeches.csv", "codebook.txt", "overlay.yaml"):
        study.edit("plan.yaml", name, (study.path / name).as_posix())
    assert tmp_path.name not in study.report() + study.read("plan.lock.json")
    study.move(tmp_path / "a" / "b")
    assert study.verify().status == 0


@pytest.mark.parametrize("pattern", ["data/speeches.csv", "data", "data/*.csv"])
def test_an_absolute_path_outside_is_locked_by_its_name(study, tmp_path, pattern):
    data = tmp_path / "private" / "data"
    data.mkdir(parents=True)
    shutil.move(study.path / "speeches.csv", data)
    study.edit("plan.yaml", "speeches.csv", f"'{data.parent.as_posix()}/{pattern}'")
    assert "private" not in study.report().partition("## Appendix")[0]
    assert "private" not in study.read("plan.lock.json")
    study.move(tmp_path / "a" / "b" / "c")
    assert study.verify().status == 0

    # A reviewer has no such folder, and puts the files beside the lock.
    shutil.move(data / "speeches.csv" if "speeches" in pattern else data, study.path)
    assert study.verify().status == 0


@pytest.mark.parametrize("is_inside", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("[speeches.csv]", "[OTHER]", "corpus.paths"),
        ("[speeches.csv]", "[speeches.csv, OTHER]", "corpus.paths"),
        ("codebook.txt", "OTHER", "design.prompt"),
        ("runs: 3", "runs: 3, system: OTHER", "design.system"),
    ],
)
def test_an_absolute_path_to_another_file_is_a_change(study, tmp_path, is_inside, old, new, key):
    study.report()
    other = (study.path if is_inside else tmp_path) / "other.txt"
    other.write_text("Another text.")
    study.edit("plan.yaml", old, new.replace("OTHER", f"'{other.as_posix()}'"))
    done = study.verify()
    assert done.status == 3 and f"the plan's {key} was" in done.err


@pytest.mark.parametrize("path", [r"Z:\data\speeches.csv", "/absent/data/speeches.csv"])
def test_the_plan_may_have_a_path_of_another_operating_system(study, path):
    study.report()
    study.edit("plan.yaml", "speeches.csv", f"'{path}'")
    assert study.verify().status == 0


def test_an_absolute_path_into_a_subfolder_verifies_after_a_move(study, tmp_path):
    (study.path / "data").mkdir()
    corpus = Path(shutil.move(study.path / "speeches.csv", study.path / "data"))
    study.edit("plan.yaml", "speeches.csv", f"'{corpus.as_posix()}'")
    study.report()
    study.move(tmp_path / "a" / "b")
    assert study.verify().status == 0


def test_an_alias_of_an_open_model_reaches_its_hosts_from_the_lock(study):
    study.report("corpus: speeches.csv\ncost: {models: openai/gpt-oss-120b}")
    assert "groq:gpt-oss-120b" in study.lock["catalogue"]["models"]
    assert study.verify().status == 0


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"format": 3, "anything": []}', "Upgrade llmplan"),
        ('{"format": 1}', "plan_file: is required"),
        ('{"format": "1"}', "names no format"),
        ("[]", "names no format"),
        ('{"format": 1,', "line 1, column 14"),
        ('{"format": NaN}', "bad number"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_an_unreadable_lock_is_refused(study, text, says):
    study.write("plan.lock.json", text)
    done = study.verify()
    assert done.status == 2 and says in done.err


def test_format_1_verifies_in_every_release(cli):
    """Never write these files again: they stand for the locks that papers have published."""
    done = cli("verify", FORMAT_1 / "plan.lock.json", "-f", "json")
    assert {row["status"] for row in done.rows} == {"same", "corrected"}
    analyses = {row["item"].split()[0] for row in done.rows if row["kind"] == "result"}
    assert analyses == {"count", "languages", "context", "cost", "memory", "hours", "scaling"}
    assert "not compared" not in done.err


@pytest.mark.parametrize(
    ("name", "field", "status", "locked"),
    [
        ("served", "overhead_bytes", "revised", 14_270_028_841),
        ("laptop", "weight_bytes", "revised", 4_349_967_115),
        ("laptop", "concurrency", "corrected", 1484),
    ],
)
def test_memory_and_hours_in_format_1_verify_and_are_shown_beside_todays(
    cli, name, field, status, locked
):
    done = cli("verify", ON_GPUS / f"{name}.lock.json", "-f", "json")
    assert done.status == 0
    assert sum(row["status"] == "same" for row in done.rows) == 2
    [shown] = [row for row in done.rows if row["field"] == field]
    assert (shown["status"], shown["locked"]) == (status, locked)


def test_format_2_verifies_in_every_release(cli):
    """Never write these files again either. They add tasks, examples and messages."""
    done = cli("verify", FORMAT_2 / "plan.lock.json", "-f", "json")
    assert done.status == 0
    assert {row["status"] for row in done.rows} == {"same"}
    assert {"worked.csv", "reason.yaml"} <= {row["item"] for row in done.rows}


def test_a_format_1_plan_and_overlay_still_run(cli, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    assert cli("report", folder / "plan.yaml", "--no-figures").status == 0
    old, new = (json.loads((at / "plan.lock.json").read_bytes()) for at in (FORMAT_1, folder))
    checks = cli("verify", FORMAT_1 / "plan.lock.json", "-f", "json").rows
    corrected = {(row["item"], row["field"]): row["now"] for row in checks if row["field"]}
    for was, now in zip(
        old["results"]["cost"]["rows"], new["results"]["cost"]["rows"], strict=True
    ):
        item = f"cost ({was['model']}, group {was['group']})".replace(", group None", "")
        expected = {field: corrected.get((item, field), figure) for field, figure in was.items()}
        assert expected.items() <= now.items()
