"""The errors for a name that no file has, which may be mistyped, or may be a text itself."""

import os
import re
from pathlib import Path

from llmplan.errors import InputError, suggest

NAMES_COMPARED = 5000  # of a folder's files, to suggest one in place of a misspelt name
LONGEST_NAME = 255  # characters that file systems allow between two slashes
LONGEST_SHOWN = 60  # characters of a text that was given in place of a name
_ENDS_WITH_SUFFIX = re.compile(r"\.[\w*]{1,8}\Z")


def not_a_path(typed_name: str) -> InputError:
    """Return the error for a name that no file could have, such as a URL."""
    if len(typed_name.split()) > 1:
        return _text_in_place_of_name(typed_name)
    return InputError(
        f"{typed_name!r} is not a file on this machine. Give a file or a folder.", about=typed_name
    )


def no_such_file(typed_name: str, folder: Path, is_one_of_several: bool) -> InputError:
    """Return the error for a name that matches nothing in its folder."""
    # Path.is_dir would raise an error on a name that is too long.
    is_folder = os.path.isdir(folder)  # noqa: PTH112
    neighbours = [entry.name for entry in folder.iterdir()] if is_folder else []
    hint = suggest(Path(typed_name).name, neighbours[:NAMES_COMPARED])
    is_word_in_list = is_one_of_several and typed_name.isalpha()
    if not hint and (is_word_in_list or _reads_like_text(typed_name)):
        return _text_in_place_of_name(typed_name)
    return InputError(f"There is no file {typed_name}.{hint}", about=typed_name)


def _reads_like_text(name: str) -> bool:
    """Return whether a name is more likely a document than a mistyped path."""
    parts = name.split("/")
    if "\n" in name or max(map(len, parts)) > LONGEST_NAME:
        return True
    if _ENDS_WITH_SUFFIX.search(name):
        return False
    # Chinese, Japanese and Thai put no spaces between words.
    return " " in parts[-1] or not parts[-1].isascii() or len(name) > LONGEST_NAME


def _text_in_place_of_name(text: str) -> InputError:
    shown = text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}..."
    return InputError(
        f"There is no file {shown!r}. In Python, give the texts themselves as texts=.", about=text
    )
