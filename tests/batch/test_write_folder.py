"""A batch folder keeps within its limits, is the same each time, and is whole or absent."""

import hashlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from llmplan import InputError, estimate_cost, read_bill, write_requests
from llmplan.batchfiles.manifest import read_manifest

MODEL = "gpt-4.1-mini"
TEXTS = [f"Speech number {number}." for number in range(25)]
FROZEN = Path(__file__).parent / "format-1"
LLMPLAN = [sys.executable, "-m", "llmplan", "requests", "-m", MODEL]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's signals and limits")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_same_input_gives_the_same_bytes(tmp_path):
    write_requests(texts=TEXTS, model=MODEL, output=tmp_path / "a", runs=2)
    write_requests(texts=TEXTS, model=MODEL, output=tmp_path / "b/c", runs=2, jobs=1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b/c")
    assert set(contents(tmp_path / "a")) == {"requests-001.jsonl", "index.csv", "manifest.json"}


@pytest.mark.parametrize(
    ("limits", "queue_limit", "requests"),
    [("{requests: 10}", None, [10, 10, 5]), ("{}", 12 * 12, [12, 12, 1])],
)
def test_files_end_at_a_limit(tmp_path, write, limits, queue_limit, requests):
    overlay = write("overlay.yaml", f"version: 1\nmodels: {{{MODEL}: {{batch_file: {limits}}}}}")
    folder = tmp_path / "batch"
    result = write_requests(
        texts=TEXTS, model=MODEL, output=folder, catalogue=overlay, queue_limit=queue_limit
    )
    assert [row.requests for row in result.rows] == requests
    for row, file in zip(result.rows, read_manifest(folder).files, strict=True):
        content = (folder / row.file).read_bytes()
        assert (content.count(b"\n"), len(content)) == (row.requests, row.bytes)
        assert file.sha256 == hashlib.sha256(content).hexdigest()


def test_a_files_size_is_in_bytes(tmp_path, write):
    overlay = write(
        "overlay.yaml", f"version: 1\nmodels: {{{MODEL}: {{batch_file: {{megabytes: 1}}}}}}"
    )
    design = {"texts": ["न " * 1000], "runs": 300, "catalogue": overlay}
    first, second = write_requests(model=MODEL, output=tmp_path / "batch", **design).rows
    assert 990_000 < first.bytes < 10**6 and first.requests + second.requests == 300


def test_a_request_above_the_queue_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"request for 2 alone .* --queue-limit"):
        write_requests(texts=["a", "b " * 99], model=MODEL, output=tmp_path / "b", queue_limit=50)
    assert contents(tmp_path) == {}


def test_ids_stay_text(tmp_path):
    data = [{"id": id, "text": "Order."} for id in ("007", "=SUM(A1)", 'a,"b"\nc')]
    write_requests(data=data, model=MODEL, output=tmp_path)
    index = (tmp_path / "index.csv").read_text("utf-8")
    assert index.startswith("custom_id,id,group,run,chunk,position\n")
    assert all(cell in index for cell in (",007,", ",'=SUM(A1),", ',"a,""b""\nc",'))


@pytest.mark.parametrize("name", ["batch/.keep", "batch"])
def test_nothing_is_written_over(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("paid")
    with pytest.raises(InputError, match="already"):
        write_requests(texts=TEXTS, model=MODEL, output=tmp_path / "batch")
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["paid"]


def test_a_batch_stays_out_of_its_corpus(write, tmp_path):
    write("speech.txt", "Order.")
    with pytest.raises(InputError, match="part of the corpus"):
        write_requests(tmp_path, model=MODEL, output=tmp_path / "batch")


@pytest.mark.parametrize("name", ["", "new/batch"])
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, InputError])
def test_an_interruption_leaves_nothing(tmp_path, name, interruption):
    def texts():
        yield from ["word " * 30_000] * 40
        assert any(file.stat().st_size for file in tmp_path.rglob("*.jsonl"))
        raise interruption

    with pytest.raises(interruption):
        write_requests(texts=texts(), model=MODEL, output=tmp_path / name, jobs=1)
    assert contents(tmp_path) == {}


def test_a_corpus_with_no_text_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="no requests"):
        write_requests(texts=["", " "], model=MODEL, output=tmp_path / "batch")
    assert contents(tmp_path) == {}


@posix_only
def test_sigterm_leaves_nothing(tmp_path):
    command = [*LLMPLAN, "-", "--input-format", "lines", "-o", tmp_path / "batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(tmp_path.rglob("index.csv")) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert contents(tmp_path) == {}


@posix_only
def test_a_full_disk_leaves_nothing(tmp_path):
    command = [*LLMPLAN, "-", "--input-format", "lines", "--runs", "999", "-o", tmp_path / "batch"]
    limited = ["sh", "-c", 'ulimit -f 100; exec "$@"', "sh", *command]
    done = subprocess.run(limited, input="\n".join(TEXTS), text=True, capture_output=True)
    assert done.returncode == 2 and "Cannot write" in done.stderr
    assert contents(tmp_path) == {}


def test_a_pipe_with_slots_gives_what_its_file_does(tmp_path, write):
    corpus = write("a.csv", "id,party,text\n1,A,Order.\n2,B,Order!\n")
    prompt = write("prompt.txt", "{party}: {text}")
    write_requests(corpus, prompt=prompt, model=MODEL, output=tmp_path / "file")
    command = [*LLMPLAN, "-", "--input-format", "csv", "--prompt", prompt, "-o", tmp_path / "pipe"]
    subprocess.run(command, input=corpus.read_bytes(), check=True, capture_output=True)
    from_file, from_pipe = contents(tmp_path / "file"), contents(tmp_path / "pipe")
    assert all(from_pipe[name] == from_file[name] for name in ("requests-001.jsonl", "index.csv"))
    hashes = read_manifest(tmp_path / "pipe").inputs.values()
    assert hashlib.sha256(corpus.read_bytes()).hexdigest() in hashes


def test_a_folder_of_format_1_opens(tmp_path):
    """The folder was written by llmplan 0.2. Never write it again: users have ones like it."""
    manifest = read_manifest(FROZEN / "batch")
    assert (manifest.format, manifest.model, manifest.task) == (1, MODEL, "stance")
    [priced] = estimate_cost(sorted(FROZEN.glob("batch/*.jsonl"))).rows
    assert priced.input_tokens == manifest.planned.input_tokens
    answers = tmp_path / "answers.csv"
    [row] = read_bill(FROZEN / "results.jsonl", requests=FROZEN / "batch", answers=answers).rows
    assert (row.requests, row.missing) == (manifest.planned.requests - 1, 1)
    assert row.planned_usd == manifest.planned.total_usd
    assert "007,A,1,1,ok,for" in answers.read_text("utf-8-sig")


def test_batch_files_are_no_corpus_unless_a_field_is_named(tmp_path):
    sent = FROZEN / "batch" / "requests-001.jsonl"
    with pytest.raises(InputError, match="batch requests already"):
        write_requests(sent, model=MODEL, output=tmp_path / "batch")
    result = write_requests(sent, text="custom_id", model=MODEL, output=tmp_path / "batch")
    assert result.planned.requests == 2
