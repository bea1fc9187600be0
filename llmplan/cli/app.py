"""The `llmplan` program, and the one place where an error becomes a message and an exit status."""

import atexit
import errno
import gc
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, NoReturn

import typer

from llmplan.cli.command import add_command
from llmplan.cli.startup import ignore_stop_signals, prepare_streams, unwind_on_stop_signals
from llmplan.cli.streams import guarded_streams, write_message
from llmplan.commands import COMMANDS, GROUP_HELP, load_function
from llmplan.errors import InputError
from llmplan.version import __version__

# Exit statuses. A command sets one more, when a check fails.
ANSWERED = 0
BUG = 1
BAD_INPUT = 2
INTERRUPTED = 130  # what shells report after Ctrl-C

# Counting makes millions of objects with no cycles among them, so the garbage collector's usual
# frequent searches for cycles would be wasted.
OBJECTS_BETWEEN_COLLECTIONS = 100_000

HELP = """Plan the tokens, cost and GPU memory of a language-model study, before spending money.

\b
Examples:
  llmplan count speeches.csv --by language
  llmplan cost speeches.csv --prompt codebook.txt --output-tokens 50
  llmplan languages hi ar yo -m gpt-5.4,claude-sonnet-5
  llmplan memory llama-3.1-8b --gpu rtx-4090
  llmplan scaling fit curve.csv --x n --y f1 --form ceiling --target 0.8
  llmplan init speeches.csv && llmplan report plan.yaml -o methods.md

Your text never leaves this machine. Exit status: 0 answered, 2 bad usage or input,
3 a check failed, 1 a bug.
"""


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"llmplan {__version__}")
        raise typer.Exit


_VERSION_FLAG = typer.Option(
    "--version", callback=_show_version, is_eager=True, help="Show the version."
)


def _program_options(version: Annotated[bool, _VERSION_FLAG] = False) -> None:
    """Declare to Typer the flags that come before any command."""


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Return the program with these commands, each of which is imported here."""
    app = typer.Typer(
        name="llmplan",
        help=HELP,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_program_options)
    parents = {"": app}  # by the first word of a command that has two, such as `scaling fit`
    for command in commands:
        group, _, name = command.rpartition(" ")
        if group not in parents:
            parents[group] = _add_group(app, group)
        add_command(parents[group], name, load_function(command))
    return app


def _add_group(app: typer.Typer, name: str) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    summary = GROUP_HELP[name].partition("\n")[0]
    app.add_typer(group, name=name, help=GROUP_HELP[name], short_help=summary)
    return group


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status, whatever has become of its streams."""
    with guarded_streams() as stdout:
        status = _run_command(arguments)
        if stdout.loss:
            message = f"Cannot write to standard output: {stdout.loss.strerror}."
            write_message("Error:", message, colour="red")
            return status or BAD_INPUT
    return status


def _run_command(arguments: Sequence[str]) -> int:
    try:
        app = build_app(_commands_to_load(arguments))
        app(list(arguments), prog_name="llmplan")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else ANSWERED
    except InputError as error:
        write_message("Error:", str(error), colour="red")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        write_message("Error:", _system_failure(error), colour="red")
        return BAD_INPUT
    except Exception as error:
        if os.environ.get("LLMPLAN_DEBUG"):
            raise
        write_message(
            "llmplan has a bug:",
            f"{type(error).__name__}: {error}\n"
            "Please report it, with what LLMPLAN_DEBUG=1 prints for the same command.",
            colour="red",
        )
        return BUG
    return ANSWERED


def _system_failure(error: OSError) -> str:
    """Return the message for a failure that no part of llmplan has explained."""
    reason = f"{error.strerror or error}."
    if error.filename:
        return f"{error.filename}: {reason}"
    # A failure to write an output names it, so this was a temporary file.
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{reason} Free some, or set TMPDIR to a folder with room for temporary files."
    return reason


def _commands_to_load(arguments: Sequence[str]) -> Iterable[str]:
    """Return only the commands that the first argument could mean, to keep start-up short."""
    named = [command for command in COMMANDS if command.split()[0] in arguments[:1]]
    return named or COMMANDS


def main() -> NoReturn:
    """Run this process's command line and end the process.

    Only here are the process's own settings changed, since no notebook calls this.
    """
    prepare_streams()
    unwind_on_stop_signals()
    # Our matrices are small, and starting NumPy's threads takes longer than multiplying them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = run(sys.argv[1:])
    ignore_stop_signals()
    # Freeing a vocabulary takes longer than counting a small corpus, and after Ctrl-C a thread
    # may still be inside a tokenizer. So clean up, but skip the interpreter's own teardown.
    atexit._run_exitfuncs()
    os._exit(status)
