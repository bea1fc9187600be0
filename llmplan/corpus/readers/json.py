"""JSON. An array is streamed record by record, and anything else is read value by value."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from llmplan.corpus import limits, nested
from llmplan.corpus.columns import usual_text_columns
from llmplan.corpus.readers import telegram
from llmplan.corpus.reading import Reading, Records
from llmplan.corpus.streams import BLOCK_SIZE
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind

TOO_DEEP = "JSON is nested past the limit of about 1,000 levels."  # Python's limit on recursion
# This comes before the JSON in each file of a Twitter archive, such as tweets.js.
TWITTER_ARCHIVE = re.compile(r"window\.YTD\.(?P<section>\w+)[\w.]* *=")
# An error so near the end of the buffer may only be a value that is cut short, as `-Infinit` is.
ERROR_MARGIN = 16  # characters
# A number so near the end of the buffer may go on, as `1.5` does in `1.5e-7`.
NUMBER_MARGIN = 2

HALF_CHARACTERS = NoteKind(
    Importance.WARNING,
    "Half of a character, such as a cut emoji, was read as U+FFFD in {count}, first in {place}.",
)
CUT_IN_ARCHIVE = NoteKind(
    Importance.WARNING,
    "A Twitter archive cuts retweets at 140 characters and long posts at 280, so any in {files} "
    "were counted short.",
    advice="The long posts are whole in its note-tweet.js.",
)

# It is not strict, since a raw tab or line end inside a string can mean only itself.
decode_value = json.JSONDecoder(strict=False).raw_decode
# JSON escapes an emoji as a pair of surrogates, and a text that was cut may keep only one.
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_SPACE = re.compile(r"\S")


def read(reading: Reading) -> Records:
    """Return the records of an array, of a table saved as one object, or of a run of values."""
    return nested.read_trees(reading, trees_of(reading))


def trees_of(reading: Reading) -> nested.Trees:
    """Yield the file's records as trees."""
    with reading.open_text(by_line=False) as stream:
        for number, (tree, json_text) in enumerate(_JsonScanner(reading, stream).records(), 1):
            yield number, without_half_characters(reading, tree, json_text, number), len(json_text)


def without_half_characters(reading: Reading, tree: Any, json_text: str, number: int) -> Any:
    """Return a record with its lone surrogates replaced, since no tokenizer takes them."""
    if not _ESCAPED_SURROGATE.search(json_text):
        return tree
    mended, replacements = _SURROGATE.subn("\ufffd", json.dumps(tree, ensure_ascii=False))
    if not replacements:
        return tree
    reading.note(HALF_CHARACTERS, count=1, noun="record", at=number)
    return json.loads(mended)


class _JsonScanner:
    """Feeds the standard decoder a buffer at a time, which keeps NaN and line numbers."""

    def __init__(self, reading: Reading, stream: IO[str]) -> None:
        self._reading = reading
        self._source = reading.source
        self._stream = stream
        self._buffer = ""
        self._position = 0  # in the buffer
        self._first_line = 1  # the number of the line on which the buffer starts

    def records(self) -> Iterator[tuple[Any, str]]:
        """Yield each record, with the JSON that it was read from."""
        if self._peek() and (opening := TWITTER_ARCHIVE.match(self._buffer, self._position)):
            self._position = opening.end()
            if opening["section"] in ("tweet", "tweets"):
                self._reading.note(CUT_IN_ARCHIVE)
        is_first_value = True
        while character := self._peek():
            if character == "[":
                yield from self._array_items()
            else:
                tree, json_text = self._value()
                is_only_value = is_first_value and not self._peek()
                rows = telegram.records_in(self._reading, tree)
                if rows is None and is_only_value:
                    rows = _table_rows(tree)
                if rows is None:
                    yield tree, json_text
                else:
                    yield from _with_json_text(rows, json_text)
            is_first_value = False

    def _array_items(self) -> Iterator[tuple[Any, str]]:
        self._position += len("[")
        while self._peek() != "]":
            yield self._value()
            character = self._peek()
            if character == ",":
                self._position += len(",")
            elif character != "]":
                reason = "Expecting , or ]" if character else "the file ends early"
                raise self._invalid(reason, self._position)
        self._position += len("]")

    def _peek(self) -> str:
        """Move past white space, and return the next character, or '' at the end of the file."""
        while not (match := _NOT_SPACE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return ""
        self._position = match.start()
        return match[0]

    def _value(self) -> tuple[Any, str]:
        """Move past the next value, and return it with its JSON."""
        while True:
            try:
                tree, end = decode_value(self._buffer, self._position)
            except json.JSONDecodeError as error:
                is_near_end = error.pos > len(self._buffer) - ERROR_MARGIN
                may_be_cut = is_near_end or error.msg.startswith("Unterminated")
                if may_be_cut and self._read_more():
                    continue
                raise self._invalid(error.msg.removesuffix(" at"), error.pos) from error
            except RecursionError as error:
                raise self._source.error(TOO_DEEP, self._place(self._position)) from error
            except ValueError as error:
                raise self._invalid("a number is too long", self._position) from error
            if end >= len(self._buffer) - NUMBER_MARGIN and self._read_more():
                continue
            json_text = self._buffer[self._position : end]
            self._position = end
            return tree, json_text

    def _read_more(self) -> bool:
        """Extend what is unread in the buffer, and return whether the file had any more."""
        unread = len(self._buffer) - self._position
        if unread > limits.MAX_DOCUMENT:
            raise self._source.error(
                f"one JSON value is past the limit of {limits.MAX_DOCUMENT:,} characters. "
                "Save the records as an array or JSON Lines, or export fewer at a time.",
                self._place(self._position),
            )
        # A long value is decoded afresh each time, so the buffer doubles, to just past the limit.
        room = limits.MAX_DOCUMENT - unread + 1
        block = self._stream.read(max(BLOCK_SIZE, min(unread, room)))
        if not block:
            return False
        self._first_line += self._buffer.count("\n", 0, self._position)
        self._buffer = self._buffer[self._position :] + block
        self._position = 0
        return True

    def _place(self, position: int) -> str:
        line = self._first_line + self._buffer.count("\n", 0, position)
        return f"line {line}"

    def _invalid(self, reason: str, position: int) -> InputError:
        """Return an error that names the line on which the record starts, and that of the fault."""
        start = self._place(self._position)
        if self._place(position) != start:
            reason += f" at {self._source.name}, {self._place(position)}"
        return self._source.error(f"not valid JSON ({reason}). Mend it or export it again.", start)


def _with_json_text(rows: list[dict[str, Any]], table_text: str) -> Iterator[tuple[Any, str]]:
    """Yield each row of a table with its JSON, which is needed only to look for surrogates."""
    has_surrogates = _ESCAPED_SURROGATE.search(table_text)
    for row in rows:
        yield row, json.dumps(row) if has_surrogates else ""


def _table_rows(tree: Any) -> list[dict[str, Any]] | None:
    """Return the rows of a table that pandas or R saved as one object, or None if it is none."""
    if not isinstance(tree, dict) or not tree:
        return None
    if all(type(part) is list for part in tree.values()):
        return _rows_from_lists(tree)
    if all(type(part) is dict and part for part in tree.values()):
        return _rows_from_objects(tree)
    return None


def _rows_from_lists(table: dict[str, list[Any]]) -> list[dict[str, Any]] | None:
    # {"columns": ["party", "text"], "data": [["A", "Yes"], ...]}
    if table.keys() - {"index"} == {"columns", "data"}:
        names = [str(name) for name in table["columns"]]
        if all(type(row) is list and len(row) == len(names) for row in table["data"]):
            return [dict(zip(names, row, strict=True)) for row in table["data"]]
    # {"party": ["A", ...], "text": ["Yes", ...]}
    columns = list(table.values())
    if any(len(column) != len(columns[0]) for column in columns):
        return None
    if any(isinstance(cell, dict) for column in columns for cell in column):
        return None
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _rows_from_objects(table: dict[str, dict[str, Any]]) -> list[dict[str, Any]] | None:
    parts = list(table.values())
    inner_keys = parts[0].keys()
    have_same_keys = all(part.keys() == inner_keys for part in parts)
    # {"party": {"0": "A", ...}, "text": {"0": "Yes", ...}}
    if have_same_keys and (usual_text_columns(list(table)) or all(map(str.isdecimal, inner_keys))):
        return [{name: column[key] for name, column in table.items()} for key in inner_keys]
    # {"s1": {"party": "A", "text": "Yes"}, ...}
    if len(parts) > 1 and (have_same_keys or all(usual_text_columns(list(row)) for row in parts)):
        return [{"id": key} | row for key, row in table.items()]
    return None
