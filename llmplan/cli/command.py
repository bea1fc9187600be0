"""One command: call its function, print the result and its notes, and set the exit status."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, get_args

import typer

from llmplan.cli import flags
from llmplan.cli.brief import most_important
from llmplan.cli.emit import Format, emit
from llmplan.cli.help import SectionedCommand, help_text
from llmplan.cli.streams import announcements, progress_bar, screen_width, shows_colour, write_note
from llmplan.counting.only_total import showing_only_total
from llmplan.errors import InputError
from llmplan.options import Options
from llmplan.output import escape
from llmplan.public import CommandLine
from llmplan.result import Result
from llmplan.wording import Wording

CHECK_FAILED = 3  # the exit status
FORMATS: tuple[Format, ...] = get_args(Format)


def add_command(app: typer.Typer, name: str, function: Callable[..., Result[Any]]) -> None:
    """Add a function that `@command` made to the app."""
    options: type[Options] = vars(function)["options"]
    command_line: CommandLine = vars(function)["command_line"]

    def run(**flag_values: Any) -> None:
        format = _known_format(flag_values.pop("format"))
        wants_total = flag_values.pop("total", False)
        wants_check = flag_values.pop("check", command_line.always_checks)
        wants_every_note = flag_values.pop("explain") if command_line.brief_notes else True
        keywords = flags.keywords_from(options, flag_values)
        with announcements(), progress_bar(), showing_only_total(wants_total):
            result = function(**keywords)
        if wants_check and result.passed is None:
            raise InputError(
                Wording("{--check} has nothing to check. {help}", help=command_line.check)
            )
        if wants_total and command_line.total:
            sys.stdout.write(command_line.total(result) + "\n")
        else:
            sys.stdout.write(_render(result, format))
        for note in result.notes if wants_every_note else most_important(result.findings):
            write_note(note)
        if wants_check and not result.passed:
            raise typer.Exit(CHECK_FAILED)

    # Typer reads a command's flags from its function's signature.
    parameters = [*flags.parameters_for(options), *_output_flags(command_line)]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    app.command(
        name,
        cls=SectionedCommand,
        help=help_text(command_line.help, command_line.examples),
        short_help=command_line.help.partition("\n")[0],
    )(run)


def _output_flags(command_line: CommandLine) -> list[inspect.Parameter]:
    """Return the flags that say what to do with a result, which the function itself lacks."""
    parameters = []
    if command_line.total:
        parameters.append(flags.switch("total", "Print only the bare total."))
    if command_line.check:
        parameters.append(flags.switch("check", command_line.check))
    if command_line.brief_notes:
        parameters.append(flags.switch("explain", "Show every note, not only the weightiest."))
    format_option = typer.Option(
        "--format",
        "-f",
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.",
        autocompletion=lambda: list(FORMATS),
    )
    return [*parameters, flags.keyword("format", str, format_option, default="table")]


def _known_format(name: str) -> Format:
    """Return the format of this name, in any letter case, or raise an `InputError`."""
    name = name.lower()
    for format in FORMATS:
        if format == name:
            return format
    raise InputError(
        Wording(
            "{--format}: must be one of {formats}, not {name!r}.",
            formats=", ".join(FORMATS),
            name=name,
        )
    )


def _render(result: Result[Any], format: Format) -> str:
    text = emit(result, format, width=screen_width(), colour=shows_colour(sys.stdout))
    if format == "csv" and sys.stdout.isatty():
        # CSV keeps its control characters in a file or a pipe, but they must not drive a terminal.
        return escape.terminal_lines(text)
    return text
