"""JSON Lines: one record a line."""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

import orjson

from llmplan.corpus import byte_ranges, limits, nested, streams
from llmplan.corpus.column_request import PickedColumns
from llmplan.corpus.header import MOST_LABEL_ROWS
from llmplan.corpus.readers.json import TOO_DEEP, decode_value, trees_of, without_half_characters
from llmplan.corpus.reading import FilePart, Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

_ARRAY_OF_TREES = re.compile(r"\[\s*[\[{]")
_MAY_BE_ROUNDED = frozenset({float, list, dict})
# A number that is too large for 64 bits has 20 digits, or a minus sign and 19.
_DIGITS_AS_ZEROS = bytes.maketrans(b"-123456789", b"0" * 10)
_LONG_NUMBER = b"0" * 20

READ_AS_ARRAY = NoteKind(
    Importance.CHOICE, "Read {files} as a JSON array, and not as one record a line."
)
DIGITS_KEPT = NoteKind(
    Importance.DETAIL,
    "Whole numbers above 64 bits in {files} were read with all their digits.",
    in_release_0_1="llmplan 0.1 rounded them.",
)


def read(reading: Reading) -> Records:
    """Return the records of the file, or of the part of it that is asked for."""
    if reading.part is None:
        return nested.read_trees(reading, _trees_of_file(reading))
    assert reading.part.search
    paths = nested.pick_among(reading, reading.part.search)
    trees = _trees_of_part(reading, reading.part)
    if reading.part.start == 0:
        trees = nested.without_labels(reading, trees)
    return nested.records_of(reading, trees, paths)


def file_parts(reading: Reading, size: int) -> Iterator[FilePart]:
    """Yield ranges of about `size` bytes, each of which ends at a line's end. An array has none."""
    from llmplan.corpus import cuts

    with closing(_trees_of_file(reading)) as trees:
        first_trees, search = nested.search_first_trees(reading, trees)
    if search is None or reading.source.format != "jsonl":
        return
    source = reading.source
    assert source.path and source.size
    # The first part must hold all the records that may be a survey's labels.
    last_at_top, _, _ = first_trees[:MOST_LABEL_ROWS][-1]
    below_top = (cut for cut in cuts.line_starts(source.path, size) if cut.line > last_at_top)
    for part in cuts.parts_between(below_top, source.size):
        yield part._replace(search=search)


def _trees_of_file(reading: Reading) -> Generator[nested.NumberedTree, None, None]:
    with _open_lines(reading) as (start, lines):
        # A pipe cannot be opened again, and the user has named its format in any case.
        is_pipe = reading.source.size is None
        wants_cell = any(name.isdecimal() for name in reading.request.named)
        if is_pipe or not _opens_an_array(start, may_be_one_row=wants_cell):
            yield from _parse(reading, lines, first_line=1)
            return
    reading.source = replace(reading.source, format="json")
    reading.note(READ_AS_ARRAY)
    yield from trees_of(reading)


@contextmanager
def _open_lines(reading: Reading) -> Iterator[tuple[str, Iterable[bytes | str]]]:
    """Open the file, and give its first block as well as all its lines."""
    if reading.options.encoding:
        with reading.open_text() as text:
            start = text.read(streams.BLOCK_SIZE)
            yield start, chain(io.StringIO(start + text.readline()), text)
        return
    # orjson reads UTF-8 bytes as they are, which saves decoding them first.
    with reading.open_bytes() as stream:
        watched = streams.WatchedStream(stream.read, streams.LineCounter(reading.source))
        lines = io.BufferedReader(watched, streams.BLOCK_SIZE)
        first_block = lines.peek(streams.BLOCK_SIZE)
        streams.refuse_utf16(reading.source, first_block)
        yield first_block.decode("utf-8-sig", "replace"), lines


def _opens_an_array(start: str, may_be_one_row: bool = False) -> bool:
    """Return whether a file opens an array of records, and not a line that is a row of cells."""
    first_line, _, later_lines = start.lstrip().partition("\n")
    if not first_line.startswith("["):
        return False
    if not later_lines.strip():
        return bool(_ARRAY_OF_TREES.match(first_line)) or not may_be_one_row
    try:
        decode_value(first_line)
    except (ValueError, RecursionError):
        return True
    return False


def _trees_of_part(reading: Reading, part: FilePart) -> nested.Trees:
    with byte_ranges.open_bytes(reading.source, part) as lines:
        if part.size > limits.MAX_DOCUMENT:  # a shorter part cannot hold too long a line
            counter = streams.LineCounter(reading.source, first_line=part.first_number)
            lines = io.BufferedReader(streams.WatchedStream(lines.read, counter))
        yield from _parse(reading, lines, part.first_number)


def _parse(reading: Reading, lines: Iterable[bytes | str], first_line: int) -> nested.Trees:
    """Yield the trees of these lines.

    orjson turns a whole number above 64 bits into a float, which would give several rows one id.
    To look for long numbers takes time, so once the columns are picked it is done only where one
    of them is a float, or lies within a list or an object.
    """
    loads = orjson.loads
    keys = _keys_to_check_after(reading, first_line - 1)
    for number, line in enumerate(lines, first_line):
        try:
            tree = loads(line)
        except orjson.JSONDecodeError:
            for tree in _parse_leniently(reading, line, number):
                yield number, tree, len(line)
            continue
        if keys is None or (keys and type(tree) is not dict):
            tree = _with_every_digit(reading, tree, line, number)
            keys = _keys_to_check_after(reading, number)
        elif keys:
            for key in keys:
                if type(tree.get(key)) in _MAY_BE_ROUNDED:
                    tree = _with_every_digit(reading, tree, line, number)
                    break
        yield number, tree, len(line)


def _keys_to_check_after(reading: Reading, number: int) -> set[str] | None:
    """Return the keys that may hold a long number after this line, or None if any may."""
    if reading.is_empty:
        return None
    search = reading.part.search if reading.part else None
    if search and number <= search.last_number:  # one pass would not have picked its columns yet
        return None
    return _keys_beside_text(reading.picked)


def _keys_beside_text(picked: PickedColumns) -> set[str]:
    """Return the keys of a record under which the columns other than its texts lie."""
    names = {picked.header[picked.indices[position]] for position in picked.positions.values()}
    return names | {name.partition(".")[0] for name in names}


def _with_every_digit(reading: Reading, tree: Any, line: bytes | str, number: int) -> Any:
    """Return a line's tree, which is parsed again by the standard decoder if orjson rounded it."""
    encoded = line if isinstance(line, bytes) else line.encode()
    # This is several times as quick as a regular expression.
    if _LONG_NUMBER not in encoded.translate(_DIGITS_AS_ZEROS):
        return tree
    [exact_tree] = _parse_leniently(reading, line, number)
    if exact_tree != tree:
        reading.note(DIGITS_KEPT)
    return exact_tree


def _parse_leniently(reading: Reading, line: bytes | str, number: int) -> Iterator[Any]:
    """Yield the records of a line that orjson refuses, of which a blank line has none.

    Python itself writes some such lines: those with NaN, a byte-order mark or half of an emoji.
    """
    try:
        text = line if isinstance(line, str) else line.removeprefix(codecs.BOM_UTF8).decode()
        # Files that were joined without a line end leave two records on a line.
        while text := text.lstrip():
            tree, end = decode_value(text)
            yield without_half_characters(reading, tree, text[:end], number)
            text = text[end:]
    except UnicodeDecodeError as error:
        raise streams.undecodable(reading.source, None, f"line {number}") from error
    except RecursionError as error:
        raise reading.error(TOO_DEEP, number) from error
    except ValueError as error:
        problem = Wording(
            "not a whole JSON record ({reason}). Add {--input-format} json if a record takes "
            "several lines; otherwise mend or remove the line.",
            reason=_reason(error),
        )
        raise reading.error(problem, number) from error


def _reason(error: ValueError) -> str:
    """Return the decoder's message without its position, which counts from the wrong place."""
    return error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else str(error)
