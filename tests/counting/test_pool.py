import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import pandas as pd
import psutil
import pytest

from llmplan import count_tokens
from llmplan.corpus import mojibake
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus, read_partition
from llmplan.counting import cache, engines, pool, subprocesses
from llmplan.counting.layout import DOCUMENT, Slot
from llmplan.counting.subprocesses import Subprocesses
from llmplan.errors import InputError
from llmplan.tokenizers.find import find_tokenizer

SMALL = "r50k_base"  # the quickest to load
EAGER = """
from llmplan.counting import pool
pool.BYTES_PER_WORKER, pool.PART_BYTES, pool.usable_cores = 1000, 3000, lambda: 2
"""


@pytest.fixture
def eager(monkeypatch):
    """Even a small corpus goes to two workers, none of whose tasks may fall to this process."""

    def only_in_workers(*arguments):
        raise AssertionError("a part was read here")

    monkeypatch.setattr(pool, "BYTES_PER_WORKER", 1000)
    monkeypatch.setattr(pool, "PART_BYTES", 3000)
    monkeypatch.setattr(pool, "usable_cores", lambda: 2)
    monkeypatch.setattr("llmplan.counting.worker.read_partition", only_in_workers)


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_rows_notes_and_order_are_those_of_one_pass(eager, posts, tmp_path, monkeypatch):
    monkeypatch.setitem(engines.BREAK_EVEN_CHARACTERS, "openai", 1)
    frame = pd.read_json(posts / "a.jsonl", lines=True, dtype=False)
    frame.to_parquet(posts / "c.parquet", row_group_size=40)
    frame[:50].to_csv(posts / "d.csv")

    def run(name, jobs):
        options = {"models": SMALL, "by": "party", "where": "party!=z", "jobs": jobs}
        return count_tokens(posts, per_document=tmp_path / name, **options)

    assert pool.workers_worth_starting(Corpus(CorpusOptions(corpus=posts)), None) == 2
    shared, alone = run("shared.csv", jobs=2), run("alone.csv", jobs=1)
    assert (shared.rows, shared.notes) == (alone.rows, alone.notes)
    assert shared.provenance.inputs == alone.provenance.inputs
    assert "fastokens" in shared.provenance.packages
    assert (tmp_path / "shared.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()


def test_workers_count_slots_and_fill_the_cache(eager, posts, count_layouts, figures, monkeypatch):
    monkeypatch.setattr(cache, "MIN_BYTES", 1)
    message = ("Title: ", Slot("title"), "\n", DOCUMENT)
    count = partial(count_layouts, posts, [find_tokenizer(SMALL)], message)
    shared, cached, alone = count(), count(), count(options={"jobs": 1, "recount": True})
    assert figures(shared) == figures(cached) == figures(alone)
    assert "cached from" in str(cached.notes[-1])


def test_the_first_mistake_is_reported_with_its_line(eager, write):
    sound = lines_of({"text": f"speech {number}"} for number in range(1500))
    path = write("a.jsonl", f"{sound}{{broken\n{sound}{{broken too\n")
    with pytest.raises(InputError, match="line 1501: not a whole JSON record"):
        count_tokens(path, models=SMALL)


@pytest.mark.parametrize("line", [1, 150, 151, 1000, 1001, 1002, 1200])
def test_notes_on_the_start_of_a_file_do_not_depend_on_its_parts(write, monkeypatch, line):
    monkeypatch.setattr(mojibake, "LAST_NUMBER_CHECKED", 150)
    records = [{"text": "Größe"} for _ in range(1300)]
    records[line - 1] = {"text": "cafÃ© Ã©tÃ©", "unread": 10**30 + 1}
    corpus = Corpus(CorpusOptions(corpus=write("a.jsonl", lines_of(records))))
    list(corpus.documents())
    in_one_pass = corpus.notes()
    for partition in corpus.partitions(1):
        list(read_partition(partition, corpus.log))
    assert corpus.notes() == in_one_pass
    assert any("encoded twice" in str(note) for note in in_one_pass) == (line <= 150)


def test_a_corpus_that_cannot_be_cut_stays_in_this_process(eager, write):
    def workers(path, jobs=None):
        return pool.workers_worth_starting(Corpus(CorpusOptions(corpus=path)), jobs)

    records = [{"text": "a speech"}] * 2000
    assert workers(write("a.jsonl", lines_of(records))) == 2
    assert workers(write("a.jsonl", lines_of(records)), jobs=1) == 0
    assert workers(write("short.jsonl", lines_of(records[:50]))) == 0
    assert workers(write("array.jsonl", json.dumps(records, indent=1))) == 0
    assert workers(write("a.csv", "text\n" + "a speech\n" * 2000)) == 2
    assert workers(write("stray.csv", "text\n" + 'a 5" disk\n' * 2000)) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such paths")
def test_a_file_named_by_its_descriptor_stays_in_this_process(eager, posts):
    with (posts / "a.jsonl").open() as stream:
        options = CorpusOptions(corpus=f"/dev/fd/{stream.fileno()}", input_format="jsonl")
        assert pool.workers_worth_starting(Corpus(options), None) == 0


def test_what_a_task_prints_is_not_its_answer():
    with ExitStack() as stack:
        submit = Subprocesses(1, stack).submit
        assert submit(partial(print, "noise", flush=True))() is None
        assert submit(os.getpid)() != os.getpid()


def test_the_tasks_of_a_lost_process_are_done_here(monkeypatch):
    monkeypatch.setattr(subprocesses, "_ARGUMENTS", ["-c", "print('no answer')"])
    with ExitStack() as stack:
        submit = Subprocesses(1, stack).submit
        assert [submit(os.getpid)() for _ in range(3)] == [os.getpid()] * 3


def test_a_script_needs_no_guard_and_runs_once(posts, write, tmp_path):
    call = f"llmplan.count_tokens({str(posts)!r}, models={SMALL!r})"
    script = f"import llmplan{EAGER}open('runs', 'a').write('once')\nprint({call}.rows[0].tokens)"
    command = [sys.executable, write("study.py", script)]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert int(printed) == count_tokens(posts, models=SMALL).rows[0].tokens
    assert (tmp_path / "runs").read_text() == "once"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_no_process_or_file(posts, tmp_path, number, status):
    (scratch := tmp_path / "scratch").mkdir()
    program = f"""{EAGER}
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
from llmplan.counting import engines
engines.BREAK_EVEN_CHARACTERS["openai"] = 1
import llmplan.__main__"""
    command = [sys.executable, "-c", program, "count", posts]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(scratch.rglob("o200k_base")):
            time.sleep(0.01)  # until a worker is loading the fast engine from a temporary file
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, len(workers)) == (status, 2)
    assert not any(worker.is_running() for worker in workers)
    assert not list(scratch.iterdir())
