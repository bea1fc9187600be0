"""The names of a file's columns: how they are compared, and which is usual for a text."""

import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from llmplan.corpus import formats
from llmplan.corpus.sources import CorpusFile

# A column with one of these names is taken for the text, if the user names none.
USUAL_TEXT_NAMES = frozenset(
    {"text", "texts", "fulltext", "full_text", "speech", "speechtext", "speech_text"}
    | {"content", "contents", "body", "message", "transcript", "tweet", "utterance"}
    | {"sentence", "paragraph"}
)


def folded_name(name: str) -> str:
    """Return a name in the form in which names are compared: in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).strip("\ufeff").casefold().split())


def built_in_columns(source: CorpusFile) -> dict[str, str]:
    """Return the value of each column that a file has unless it has its own of the same name."""
    if source.data is not None:
        return {}
    return {"file": formats.stem(source.name), "folder": PurePosixPath(source.name).parent.name}


def column_names(header: Sequence[str]) -> list[str]:
    """Return the name of each column. One that has none goes by its number."""
    return [name or str(number) for number, name in enumerate(header, 1)]


def numbered_names(count: int) -> list[str]:
    """Return '1', '2', ..., which name the columns of a file that has no header."""
    return [str(number) for number in range(1, count + 1)]


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """Return the indices of the columns with exactly this name, or else with it in any case."""
    exact = [index for index, column in enumerate(header) if column == name]
    return exact or [
        index for index, column in enumerate(header) if folded_name(column) == folded_name(name)
    ]


def alternatives_in(text: str, header: Sequence[str]) -> list[str]:
    """Return `a|b` as its names, and any other name alone, as also one that a column has."""
    if "|" not in text or columns_named(text, header):
        return [text]
    return [name for name in map(str.strip, text.split("|")) if name]


def usual_text_columns(header: Sequence[str], nested: bool = False) -> list[int]:
    """Return the indices of the columns whose names are usual for a text.

    If the names are `nested` paths and none is usual as a whole, `data.text` counts as `text`.
    """
    names = [folded_name(name) for name in header]
    if nested and USUAL_TEXT_NAMES.isdisjoint(names):
        names = [name.split(".")[-1] for name in names]
    return [index for index, name in enumerate(names) if name in USUAL_TEXT_NAMES]


def default_text_column(header: Sequence[str], nested: bool = False) -> int | None:
    """Return the index of the column that is read if --text is left out, or None if in doubt."""
    candidates = usual_text_columns(header, nested)
    if len(candidates) > 1:
        candidates = [index for index in candidates if folded_name(header[index]) == "text"]
        if nested:
            # Records of JSON may spell one key in several ways, which all read as that key.
            candidates = candidates[:1]
    elif not candidates:
        # The only column will do. R and pandas add row numbers, in a column without a name.
        candidates = [index for index, name in enumerate(header) if name or len(header) == 1]
    return candidates[0] if len(candidates) == 1 else None


class SlotColumns(NamedTuple):
    """The columns whose cells fill a prompt's slots, and so travel with each document."""

    names: tuple[str, ...] = ()
    has_text: bool = True  # if False, no text column is read, and a row's longest cell is its text


NO_SLOTS = SlotColumns()
