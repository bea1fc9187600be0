"""Where a file of lines can be cut, so that each piece can be read without the others.

JSON Lines can be cut after any line. A CSV file cannot, since a quoted cell may run over several.
But its quotes come in pairs: one opens a cell and one closes it, and a quote in the text is written
twice. So a line ends a row just if an even number of quotes come before its end.

That fails at a stray quote within a cell that is not quoted, as in 5" disk. It shows itself by
seeming to open a cell where none starts. No cut is made from there on.
"""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan.corpus.csv_dialect import CsvDialect
from llmplan.corpus.reading import FilePart

BLOCK_BYTES = 2**17  # each has at most one cut, and stays in the processor's cache
LONGEST_LINE_BYTES = 2**24  # of a CSV file; no cut is made after a longer one

NEWLINE = ord("\n")
RETURN = ord("\r")
QUOTE = ord('"')


class Cut(NamedTuple):
    """A place where a record starts."""

    offset: int  # in bytes
    line: int  # the number of the line that starts there


def parts_between(cuts: Iterable[Cut], file_bytes: int) -> Iterator[FilePart]:
    """Yield the parts that these cuts make of a file."""
    start = Cut(offset=0, line=1)
    for cut in cuts:
        yield _part(start, cut.offset)
        start = cut
    if file_bytes > start.offset:
        yield _part(start, file_bytes)


def line_starts(path: Path, size: int) -> Iterator[Cut]:
    """Yield places where a line starts, about `size` bytes apart."""
    line = 1
    last_cut = 0
    with path.open("rb") as stream:
        while block := stream.read(min(size, BLOCK_BYTES)):
            # NumPy counts several times as quickly as `bytes.count`.
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == NEWLINE))
            if stream.tell() >= last_cut + size and b"\n" in block:
                block_start = stream.tell() - len(block)
                last_cut = block_start + block.rfind(b"\n") + 1
                yield Cut(last_cut, line)


def row_starts(path: Path, size: int, dialect: CsvDialect) -> Iterator[Cut]:
    """Yield places where a row starts, about `size` bytes apart."""
    # A quote may open a cell, or be the second of two that stand for one.
    before_opening_quote = list(b'\n\r"' + dialect.delimiter.encode("ascii", "ignore"))
    line = 1
    quotes_before = 0
    last_cut = 0
    for block_start, block in _blocks_of_whole_lines(path, min(size, BLOCK_BYTES)):
        quotes = np.flatnonzero(block == QUOTE) if dialect.quotes else np.zeros(0, np.intp)
        opening_quotes = quotes[quotes_before % 2 :: 2]
        within_a_line = opening_quotes[opening_quotes > 0]
        if not np.isin(block[within_a_line - 1], before_opening_quote).all():
            return
        is_line_end = _is_line_end(block)
        is_due = block_start + len(block) >= last_cut + size  # the search below is slow
        if is_due and (cut := _last_row_start(is_line_end, quotes, quotes_before)):
            last_cut = block_start + cut.offset
            yield Cut(last_cut, line + cut.line)
        line += int(np.count_nonzero(is_line_end))
        quotes_before += len(quotes)


def _last_row_start(
    is_line_end: NDArray[np.bool_], quotes: NDArray[np.intp], quotes_before: int
) -> Cut | None:
    """Return the bytes and lines from a block's start to the end of its last row, if one ends."""
    line_ends = np.flatnonzero(is_line_end)
    quotes_before_ends = quotes_before + np.searchsorted(quotes, line_ends)
    lines_that_end_rows = np.flatnonzero(quotes_before_ends % 2 == 0)
    if not len(lines_that_end_rows):
        return None
    last = int(lines_that_end_rows[-1])
    return Cut(int(line_ends[last]) + 1, last + 1)


def _blocks_of_whole_lines(path: Path, size: int) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yield blocks of at least `size` bytes that end with a newline, each after its offset."""
    with path.open("rb") as stream:
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        while (block := stream.read(size) + stream.readline(LONGEST_LINE_BYTES)).endswith(b"\n"):
            yield stream.tell() - len(block), np.frombuffer(block, np.uint8)


def _is_line_end(block: NDArray[np.uint8]) -> NDArray[np.bool_]:
    r"""Return for each byte whether a line ends with it, as one may with \n, \r\n or \r."""
    is_line_end: NDArray[np.bool_] = block == NEWLINE
    is_line_end[:-1] |= (block[:-1] == RETURN) & ~is_line_end[1:]
    return is_line_end


def _part(start: Cut, stop: int) -> FilePart:
    return FilePart(start.offset, stop, first_number=start.line, size=stop - start.offset)
