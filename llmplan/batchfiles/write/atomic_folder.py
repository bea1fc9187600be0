"""A folder that comes into being whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from llmplan.errors import InputError
from llmplan.files import write_errors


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
    with write_errors(name):
        try:
            hidden.mkdir()
            yield hidden
            if home == target:
                _move_files_up(hidden)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                hidden.rename(target)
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
