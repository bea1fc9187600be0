"""A folder that comes into being whole or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from llmplan.errors import InputError

SIGNALLED = 128  # a shell reports this and the signal's number as the exit status
# Those of `kill` and of a closed terminal. Windows has only the first.
ENDING_SIGNALS = ("SIGTERM", "SIGHUP")


def check_new_folder(name: str) -> None:
    """Refuse a folder that holds anything, and a name that a file has."""
    folder = Path(name)
    if folder.is_dir():
        if held := next(folder.iterdir(), None):
            raise InputError(
                f"{name} is not empty: it already holds {held.name}. Requests there may have been "
                "sent, so choose another folder."
            )
    elif folder.exists():
        raise InputError(f"{name} already exists, and is not a folder. Choose another name.")


@contextmanager
def atomic_folder(name: str) -> Iterator[Path]:
    """Yield a hidden folder whose files appear under `name` if the block ends without an error."""
    check_new_folder(name)
    target = Path(name).resolve()
    # On the target's own disk, from where it can be moved in a single step.
    home = next(folder for folder in (target, *target.parents) if folder.exists())
    hidden = home / f".llmplan-{os.urandom(6).hex()}.tmp"
    with _signals_as_exits():
        try:
            hidden.mkdir()
            yield hidden
            if home == target:
                _move_files_up(hidden)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                hidden.rename(target)
        except OSError as error:
            raise InputError(f"Cannot write {name}: {error.strerror}. Nothing is kept.") from error
        finally:
            shutil.rmtree(hidden, ignore_errors=True)


def _move_files_up(hidden: Path) -> None:
    """Move a folder's files into its parent, which the user made and may be working in."""
    if list(hidden.parent.iterdir()) != [hidden]:
        raise InputError(f"{hidden.parent} is no longer empty. Nothing is kept.")
    with ExitStack() as undo:
        for file in list(hidden.iterdir()):
            moved = hidden.parent / file.name
            undo.callback(moved.unlink, missing_ok=True)
            file.rename(moved)
        undo.pop_all()


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Let a signal that would end the process at once raise `SystemExit`, so that it cleans up."""

    def raise_exit(number: int, frame: FrameType | None) -> None:
        raise SystemExit(SIGNALLED + number)

    may_handle_signals = threading.current_thread() is threading.main_thread()
    numbers = [number for number in signal.Signals if number.name in ENDING_SIGNALS]
    with ExitStack() as borrowed:
        for number in numbers:
            if may_handle_signals and signal.getsignal(number) == signal.SIG_DFL:
                borrowed.callback(signal.signal, number, signal.SIG_DFL)
                signal.signal(number, raise_exit)
        yield
