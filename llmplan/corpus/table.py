"""A small table of figures, from any format that a corpus may have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from llmplan.corpus import streams, where
from llmplan.corpus.cells import as_text
from llmplan.corpus.column_request import ColumnRequest, PickedColumns
from llmplan.corpus.columns import column_names, columns_named
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import TableOptions
from llmplan.corpus.reading import WHAT_WAS_READ, Reading
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.errors import InputError
from llmplan.files import StrPath, sha256_file
from llmplan.notes import Note

Cell = str | int | float | None  # a number only where the format stores it as one; None if blank


@dataclass(frozen=True)
class TableRow:
    """One row of a table, and where in its file it is."""

    place: str  # "line 7" or "row 7"
    cells: dict[str, Cell]  # by the names asked for; None in an optional column that is not there


@dataclass(frozen=True)
class TableFile:
    """The rows of a table, and what reading its file found out."""

    name: str
    rows: list[TableRow]
    delimiter: str | None  # None unless it is a delimited file of several columns
    sha256: str
    notes: list[Note]


def read_table(
    path: StrPath,
    options: TableOptions,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    root: StrPath = ".",
    as_written: bool = False,
) -> TableFile:
    """Return the table in a file, with all these `columns` and any `optional` ones that it has.

    With `as_written`, every cell is the text that it would put into a prompt.
    """
    log = ReadLog()
    source = _find_table(str(path), options, log, Path(root))
    request = ColumnRequest(columns, options.where_columns(), optional, for_documents=False)
    reading = Reading(source, options, request, log)
    try:
        rows = _read_rows(reading, as_text if as_written else _number_or_text)
    finally:
        streams.close_archive()
    where.check_some_kept(options, log)
    sha256 = log.hashes.get(source.name) or sha256_file(source.path or "")
    return TableFile(source.name, rows, reading.delimiter, sha256, log.notes())


def _find_table(typed_name: str, options: TableOptions, log: ReadLog, root: Path) -> CorpusFile:
    sources = FileFinder(options.input_format, log, root).find([typed_name])
    if len(sources) > 1:
        raise InputError(
            f"{typed_name} holds {len(sources):,} files. Name the one with the table.",
            about=typed_name,
        )
    [source] = sources
    if source.read_as.reader == "text" and not options.input_format:
        # Only a table will do here, so a pipe or a .txt file can be nothing but delimited.
        return replace(source, format="csv")
    return source


def _read_rows(reading: Reading, convert: Callable[[object], Cell]) -> list[TableRow]:
    records = reading.records()
    if reading.is_empty:
        raise InputError(f"{reading.source.name} is empty.", about=reading.source.typed_name)
    if reading.section:
        reading.note(WHAT_WAS_READ, detail=reading.section)
    if reading.options.where:
        records = where.keep_matching(reading, records, built_in={})
    positions = _cell_positions(reading.request, reading.picked)
    rows = []
    for number, cells in records:
        row: dict[str, Cell] = dict.fromkeys(reading.request.optional)
        for name, position in positions.items():
            row[name] = convert(cells[position])
        rows.append(TableRow(reading.place(number), row))
    return rows


def _cell_positions(request: ColumnRequest, picked: PickedColumns) -> dict[str, int]:
    """Return where each of the table's columns is in a record, by the name that was asked for."""
    names = column_names(picked.header)
    positions = {}
    for name in request.texts:
        # Two spellings of one name share a cell.
        positions[name] = picked.indices.index(columns_named(name, names)[0])
    for name, position in picked.positions.items():
        if name in request.optional:
            positions[name] = position
    return positions


def _number_or_text(cell: object) -> Cell:
    if isinstance(cell, Decimal):
        return float(cell)
    if isinstance(cell, int | float) and not isinstance(cell, bool) and cell == cell:  # not NaN
        return cell
    return as_text(cell).strip() or None
