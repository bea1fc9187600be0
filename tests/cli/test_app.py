"""The command as a shell sees it."""

import contextlib
import inspect
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import llmplan
from llmplan.commands import COMMANDS

LLMPLAN = [sys.executable, "-m", "llmplan"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")
DESIGN = ["cost", "--documents", "1k", "--tokens-per-document", "994", "-m", "gpt-4o"]


def test_version(cli):
    assert cli("--version").out == f"llmplan {llmplan.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_leads_with_examples(cli, name):
    text = cli(*name.split(), "--help").out
    assert 0 < text.index("Examples:") < text.index("Options:")


@pytest.mark.parametrize("arguments", [["--help"], ["models", "list"]])
def test_heavy_libraries_stay_unimported(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "llmplan", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"transformers", "scipy", "matplotlib", "pyarrow", "huggingface_hub"}


def test_every_exported_function_is_documented_and_shows_its_keywords():
    for name in set(llmplan.__all__) - {"InputError", "Result", "__version__"}:
        function = getattr(llmplan, name)
        assert function.__doc__, name
        assert "options" not in inspect.signature(function).parameters, name


def test_the_library_prints_nothing_and_raises_one_error(capfd):
    with pytest.raises(llmplan.InputError, match=r"no option 'rusn'\. Did you mean runs"):
        llmplan.estimate_cost(texts=["a"], rusn=3)
    assert llmplan.estimate_cost(texts=["a"]).notes
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("flags", "status", "says"),
    [
        (["--budget", "1"], 0, ""),
        (["--budget", "1", "--check"], 3, ""),
        (["--budget", "1k", "--check"], 0, ""),
        (["--check"], 2, "--budget"),
        (["--runs", "2", "--runs", "3"], 2, "--runs takes one value"),
        (["--prompt-cache", "--cache-hit-rate", "90"], 2, "from 0 to 1"),
        (["--date", "01/02/2027"], 2, "YYYY-MM-DD"),
        (["--plot", "a.jpg"], 2, "must end in .png"),
        (["--plot", "no/such/a.png"], 2, "no folder"),
        (["--prompt", "absent.txt"], 2, "Cannot read absent.txt"),
        (["-f", "xml"], 2, "--format"),
        (["--rusn", "2"], 2, "--runs"),
        (["-m", "gpt-5.4", "--total"], 2, "exactly one model"),
        (["-m", "llama-3.1-8b"], 2, "no price for llama-3.1-8b"),
    ],
)
def test_exit_statuses(cli, flags, status, says):
    run = cli(*DESIGN, *flags)
    assert run.status == status
    assert says in run.err
    assert bool(run.out) == (status != 2)


def test_an_empty_model_name_is_not_the_default(cli, write):
    assert (
        cli("count", write("a.txt", "hello"), "-m", "").err == "Error: --model: the name is empty."
    )


def test_bare_totals(cli, write):
    assert cli("count", write("a.txt", "hello world"), "--total").out == "2\n"
    tiny = ["--documents", 1, "--tokens-per-document", 1, "-m", "text-embedding-3-small"]
    assert cli("cost", *tiny, "--total", "--date", "2026-12-25").out == "0.00000002\n"


def test_a_bug_is_named_as_one_without_a_traceback(cli, monkeypatch):
    monkeypatch.delenv("LLMPLAN_DEBUG")
    monkeypatch.setattr("llmplan.cli.command.emit", None)
    run = cli(*DESIGN)
    assert run.status == 1
    assert run.err.startswith("llmplan has a bug")


def test_shell_completion():
    words = {"COMP_WORDS": "llmplan cost --prompt-c", "COMP_CWORD": "2"}
    environment = os.environ | words | {"_LLMPLAN_COMPLETE": "complete_bash"}
    done = subprocess.run(LLMPLAN, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["--prompt-cache"]


@posix
@pytest.mark.parametrize("arguments", [["models", "list", "-f", "json"], ["cost", "--help"]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*LLMPLAN, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


OVER_BUDGET = [*DESIGN, "--budget", "1", "--check"]


def in_shell(arguments, redirections, **streams):
    command = ["sh", "-c", f'exec "$@" {redirections}', "sh", *LLMPLAN, *arguments]
    return subprocess.run(command, **streams)


@posix
@pytest.mark.parametrize(("arguments", "status"), [(OVER_BUDGET, 3), (["cost", "--rusn"], 2)])
@pytest.mark.parametrize("redirections", ["", "<&- >&- 2>&-", "1</dev/null 2</dev/null"])
def test_a_status_survives_broken_and_closed_streams(arguments, status, redirections):
    reader, writer = os.pipe()
    os.close(reader)
    done = in_shell(arguments, redirections, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("arguments", "status"), [(DESIGN, 2), (OVER_BUDGET, 3)])
def test_an_answer_that_a_full_disk_lost_is_no_success(arguments, status):
    done = in_shell(arguments, ">/dev/full", stderr=subprocess.PIPE)
    assert done.returncode == status
    assert b"Cannot write to standard output: No space" in done.stderr


STOPPED_WHILE_WRITING = """
import signal, sys
from llmplan.cli import app
from llmplan.files import atomic_write

def command(*_, **__):
    with atomic_write("out.csv"):
        try:
            signal.raise_signal(int(sys.argv[1]))
        finally:
            signal.raise_signal(int(sys.argv[1]))
            print("cleaned up")

app.build_app = lambda _: command
app.main()
"""


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_job_that_is_told_twice_to_stop_cleans_up(tmp_path, name):
    number = getattr(signal, name)
    done = subprocess.run(
        [sys.executable, "-c", STOPPED_WHILE_WRITING, str(int(number))],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, b"cleaned up\n", b"")
    assert list(tmp_path.iterdir()) == []


@posix
def test_ctrl_c_is_quiet_and_leaves_no_file(tmp_path):
    command = [*LLMPLAN, "count", "-", "--input-format", "lines", "--per-document", "out.csv"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A job in a script's background inherits Ctrl-C as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the write returns only once the command is reading.
        process.stdin.write(b"hello world\n" * 200_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read().strip() == b""
    assert list(tmp_path.iterdir()) == []


@posix
def test_progress_shows_only_on_a_terminal(write):
    command = [*LLMPLAN, "count", write("a.csv", "text\n" + "hello\n" * 500), "--total"]
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert done.stdout == b"500\n"
    assert b"500 documents" in shown
    assert b"\x1b" not in subprocess.run(command, capture_output=True).stderr
