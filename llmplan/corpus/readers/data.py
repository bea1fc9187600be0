"""`data=`: a data frame or a list of dicts, which a Python caller already holds.

Each row becomes a tree of plain Python values, and is then read as a record of JSON is. pandas and
Polars are never imported.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from llmplan.corpus import header, label_rows, nested
from llmplan.corpus.cells import ABSENT, as_text
from llmplan.corpus.column_request import repeated_name
from llmplan.corpus.options import is_data_frame
from llmplan.corpus.readers.json import HALF_CHARACTERS
from llmplan.corpus.reading import Reading, Records
from llmplan.corpus.trees import SparseCells

DATA_NAME = "data"  # stands where a file's name would, in notes and among the inputs' hashes
PANDAS_MISSING_TYPES = ("NAType", "NaTType")
ROWS_AT_A_TIME = 1000  # of a frame become Python objects
_NARROW_FLOATS = ("float16", "float32")
# UTF-8 never has these bytes, so that no two tables give the same bytes to hash.
_AFTER_CELL = b"\xff"
_AFTER_ROW = b"\xfe"


def read(reading: Reading) -> Records:
    """Yield the records, and log a hash of the cells that were read once the last has passed."""
    data = reading.source.data
    if is_data_frame(data):
        records = _frame_records(reading, data)
    else:
        records = nested.read_trees(reading, _dict_trees(reading, data))
    digest = hashlib.sha256()
    for number, cells in records:
        try:
            encoded = _encoded(cells)
        except UnicodeEncodeError:
            cells = with_whole_characters(list(cells))
            encoded = _encoded(cells)
            reading.note(HALF_CHARACTERS, count=1, noun="record", at=number)
        digest.update(encoded)
        yield number, cells
    reading.log.hashes[DATA_NAME] = digest.hexdigest()


def with_whole_characters(value: Any) -> Any:
    """Return a text, or a list of them, with each half of a character replaced by U+FFFD."""
    if isinstance(value, list):
        return [with_whole_characters(item) for item in value]
    if isinstance(value, SparseCells):
        return SparseCells((index, with_whole_characters(cell)) for index, cell in value.items())
    if not isinstance(value, str):
        return value
    # Going through UTF-16 joins the halves that make a pair, and replaces the lone ones.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _encoded(cells: Sequence[Any]) -> bytes:
    if isinstance(cells[-1], SparseCells):
        cells = [*cells[:-1], *chain.from_iterable(cells[-1].items())]
    texts = [as_text(cell).encode() for cell in cells if cell is not ABSENT]
    return _AFTER_CELL.join(texts) + _AFTER_ROW


def _dict_trees(reading: Reading, rows: Iterable[Any]) -> nested.Trees:
    is_table = False  # in a single column, a blank cell is an empty text
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            problem = f"a {type(row).__name__}, where a dict is needed. Give strings as texts=."
            raise reading.error(problem, number)
        is_table = is_table or len(row) > 1
        if is_table and _is_blank(row.values()):
            reading.note(header.BLANK_ROWS, count=1, noun="blank row")
        else:
            yield number, _plain(row), 0


def _frame_records(reading: Reading, frame: Any) -> Records:
    """Yield a frame's records. Past its first rows, only the picked columns are converted."""
    frame = _with_named_index(frame)
    names = [_column_name(column) for column in frame.columns]
    # An invented row names every column, whatever the real ones hold.
    first_rows = chain([[None] * len(names)], islice(_rows(frame), nested.LEAST_RECORDS_SEARCHED))
    first_trees = ((0, _plain(dict(zip(names, row, strict=True))), 0) for row in first_rows)
    _, paths = nested.pick_paths(reading, first_trees)
    reading.columns_from_start = False
    positions = {path[0]: names.index(path[0]) for path in paths if path[0] in names}
    for name in positions:
        if names.count(name) > 1:
            raise repeated_name(name, reading.source, about=name)

    rows = enumerate(_rows(frame), 1)
    for _ in range(label_rows.leave_out_rows(reading, names, _rows(frame))):
        next(rows)

    def trees() -> nested.Trees:
        for number, row in rows:
            if len(row) > 1 and _is_blank(row):
                reading.note(header.BLANK_ROWS, count=1, noun="blank row")
            else:
                yield number, {name: _plain(row[index]) for name, index in positions.items()}, 0

    yield from nested.records_of(reading, trees(), paths)


def _with_named_index(frame: Any) -> Any:
    """Return a frame with each named level of a pandas index as a column."""
    if not hasattr(type(frame), "iloc"):
        return frame
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _column_name(column: object) -> str:
    """Return a column's name. One with several levels, as pandas allows, is a dotted path."""
    levels = column if isinstance(column, tuple) else [column]
    return ".".join(str(level).strip() for level in levels if level != "")


def _rows(frame: Any) -> Iterator[tuple[Any, ...]]:
    by_position = frame.iloc if hasattr(type(frame), "iloc") else frame
    for start in range(0, len(frame), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        columns = [_cells(by_position[rows, index]) for index in range(len(frame.columns))]
        yield from zip(*columns, strict=True)


def _cells(column: Any) -> list[Any]:
    if str(column.dtype).lower() in _NARROW_FLOATS:
        return list(column.to_numpy())  # as NumPy's numbers, which `_plain` widens with care
    cells: list[Any] = column.to_list()
    return cells


def _is_blank(row: Iterable[Any]) -> bool:
    """Return whether no cell holds anything. Such a row is left out, as it is from a CSV file."""
    for cell in map(_plain, row):
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def _plain(value: Any) -> Any:
    """Return a value in Python's own types, with None for any kind of missing value."""
    kind = type(value)
    if kind is str or kind is int or value is None:
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if kind.__name__ in PANDAS_MISSING_TYPES:
        return None
    if kind.__name__ in _NARROW_FLOATS:
        return _plain(float(str(value)))  # without the str, 0.1 would become 0.10000000149011612
    if kind.__name__ == "datetime64":
        value = value.astype("datetime64[us]")  # a finer unit would become a bare number
    if kind.__module__ == "numpy" and kind.__name__ != "longdouble":
        return _plain(value.tolist())
    return value
