"""Where the command line writes: data to stdout, and notes, errors and progress to stderr."""

import errno
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

import typer

from llmplan import progress
from llmplan.output import escape

NOTE_LABEL = "Note:"
USUAL_SCREEN = (80, 24)  # columns and lines, for output that goes to a file or a pipe
NARROWEST_SCREEN = 40  # columns
# What a write gives when nobody is listening. Windows says EINVAL of a broken pipe.
_READER_HAS_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EBADF, errno.EINVAL)


class GuardedStream:
    """A text stream that keeps a failed write to itself, so that no exit status is lost to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        """Write the text at once, unless an earlier write failed, and return its length."""
        if self._failure is None:
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError as error:
                self._failure = error
        return len(text)

    def flush(self) -> None:
        """Write whatever the stream still holds."""
        self.write("")

    @property
    def loss(self) -> OSError | None:
        """Why wanted text was lost, as on a full disk. A reader may stop early, as `head` does."""
        if self._failure and self._failure.errno not in _READER_HAS_GONE:
            return self._failure
        return None


@contextmanager
def guarded_streams() -> Iterator[GuardedStream]:
    """Guard stdout and stderr for the length of a block, and yield stdout."""
    stdout, stderr = GuardedStream(sys.stdout), GuardedStream(sys.stderr)
    with redirect_stdout(cast("TextIO", stdout)), redirect_stderr(cast("TextIO", stderr)):
        yield stdout


def shows_colour(stream: TextIO) -> bool:
    """Return whether a stream is a terminal that can show colour, and whose user allows it."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream.isatty()


def screen_width() -> int:
    """Return the width in characters that tables and notes should fit."""
    return max(NARROWEST_SCREEN, shutil.get_terminal_size(USUAL_SCREEN).columns)


def wrapped(message: str) -> str:
    """Return a message as it fits the screen."""
    # Lines break only at spaces, so that names and flags stay whole.
    wrapper = textwrap.TextWrapper(
        screen_width(), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, escape.terminal_lines(message).split("\n")))


def write_message(label: str, message: str, *, colour: str) -> None:
    """Write a note or an error to stderr, after a label such as "Note:" in the given colour."""
    text = wrapped(f"{label} {message}")
    # Colour is added last, since its codes would count towards the length of a line.
    if shows_colour(sys.stderr):
        text = typer.style(label, fg=colour, bold=True) + text[len(label) :]
    typer.echo(text, err=True)


def write_note(note: str) -> None:
    """Write a note to stderr."""
    write_message(NOTE_LABEL, note, colour="yellow")


@contextmanager
def announcements() -> Iterator[None]:
    """Write a note at once of whatever a block announces, such as a large download."""
    earlier_announcer = progress.announcer.set(write_note)
    try:
        yield
    finally:
        progress.announcer.reset(earlier_announcer)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show a bar on a terminal from the block's first report of progress, and erase it after."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    bar = Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=None)

    def show(documents: int, share: float | None) -> None:
        total = None if share is None else 1  # a bar without a total only pulses
        bar.update(task, description=f"{documents:,} documents", completed=share, total=total)
        bar.start()

    earlier_listener = progress.listener.set(show)
    try:
        yield
    finally:
        progress.listener.reset(earlier_listener)
        if bar.live.is_started:
            bar.stop()
