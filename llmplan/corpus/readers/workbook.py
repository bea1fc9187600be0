"""Excel and OpenDocument spreadsheets."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from string import ascii_uppercase
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from llmplan.corpus import header, limits, streams
from llmplan.corpus.cells import as_text
from llmplan.corpus.columns import numbered_names
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

LONGEST_EXCEL_CELL = 32_767  # characters
BYTES_AT_A_TIME = 2**20  # of a sheet's XML, while its size is checked

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
# Each of these gives the letters of a column and the number of a row.
_STATED_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_CELL_WITH_CONTENT = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^<>/]*><(?!/)')

CUT_BY_EXCEL = NoteKind(
    Importance.WARNING,
    "Excel cuts a text at 32,767 characters, which is the length of {count}, first in {place}.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each row below the header of the sheet that is chosen."""
    with reading.open_seekable() as stream, reading.library_errors():
        if zipfile.is_zipfile(stream):
            archive = streams.open_office_file(stream, reading.source)
            for name in filter(_SHEET_PART.fullmatch, archive.namelist()):
                with archive.open(name) as xml:
                    _check_sheet_size(reading, xml)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _choose_sheet(reading, workbook)
    if sheet:
        yield from _records(reading, sheet)


def _check_sheet_size(reading: Reading, xml: IO[bytes]) -> None:
    """Refuse a sheet with a value in a far corner, for which the library would take all memory."""
    block = xml.read(BYTES_AT_A_TIME)
    if stated := _STATED_LAST_CELL.search(block):
        letters, last_row = stated.groups()
        if _column_number(letters) * int(last_row) <= limits.MAX_CELLS:
            return
    # The stated size counts cells that are only formatted, so measure those that have content.
    width = 0
    while block:
        if cells := _CELL_WITH_CONTENT.findall(block):
            columns = {letters for letters, _ in cells}
            width = max(width, *map(_column_number, columns))
            _, last_row = cells[-1]
            if width * int(last_row) > limits.MAX_CELLS:
                raise reading.error(
                    f"a sheet spans more than the limit of {limits.MAX_CELLS:,} cells. "
                    "Delete stray cells far from the table, or save it as CSV."
                )
        block = xml.read(BYTES_AT_A_TIME)


def _column_number(letters: bytes) -> int:
    """Return 1 for column A, 26 for Z, 27 for AA, and so on."""
    number = 0
    for letter in letters.decode():
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number


def _choose_sheet(reading: Reading, workbook: CalamineWorkbook) -> CalamineSheet | None:
    """Return the sheet that --sheet names, or else the likeliest, or None if all are blank.

    The likeliest is the first whose table has the text column, or else the first that mentions that
    column anywhere, as a codebook may, or else the first that holds anything.
    """
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if requested := reading.requested_sheet(names, "sheet"):
        candidates = [requested]
    else:
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        candidates = visible or names
    chosen = None
    chosen_mentions_text = False
    blank_sheets = set()
    for name in candidates:
        sheet = workbook.get_sheet_by_name(name)
        if not sheet.height:
            blank_sheets.add(name)
            continue
        grid = _first_rows(sheet)
        header_index = header.header_by_name(grid, reading.request)
        mentions_text = header_index is not None
        if mentions_text and header_index == header.header_by_layout(grid):
            chosen = sheet
            break
        if chosen is None or (mentions_text and not chosen_mentions_text):
            chosen = sheet
            chosen_mentions_text = mentions_text
    if chosen and len(names) > 1:
        not_blank = [name for name in names if name not in blank_sheets]
        reading.note_chosen_sheet(chosen.name, not_blank, "sheet")
    return chosen


def _numbered_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """Yield the rows from the first that holds anything, numbered as the spreadsheet shows them."""
    if sheet.start:
        blank_rows_above, _ = sheet.start
        yield from islice(enumerate(sheet.iter_rows(), 1), blank_rows_above, None)


def _first_rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = islice(_numbered_rows(sheet), header.ROWS_SEARCHED)
    return [list(map(as_text, row)) for _, row in rows]


def _find_header(reading: Reading, grid: header.Grid) -> int:
    """Return the index of the header, and note any titles above it."""
    index = header.header_by_name(grid, reading.request)
    if index is None:
        index = header.header_by_layout(grid)
    if index is None:
        index = header.first_filled_row(grid) or 0
    if titles := header.filled_rows(grid[:index]):
        reading.note(header.TITLE_ROWS, count=len(titles))
    return index


def _records(reading: Reading, sheet: CalamineSheet) -> Records:
    grid = _first_rows(sheet)
    if reading.options.no_header:
        header_row = None
        names = numbered_names(len(grid[0]))
        rows_above_data = 0
    else:
        header_index = _find_header(reading, grid)
        header_row = grid[header_index]
        names = [name.strip() for name in header_row]
        below = grid[header_index + 1 :]
        label_rows = header.survey_label_rows(names, below)
        if label_rows:
            reading.note(header.kind_of_label_note(names, below), count=label_rows)
        rows_above_data = header_index + 1 + label_rows
        if reading.request.for_documents and header.looks_like_data(names, grid[rows_above_data:]):
            reading.note(header.HEADER_LIKE_DATA)
    indices = reading.pick(names)
    text_positions = reading.picked.text_positions if reading.request.for_documents else []
    text_indices = {indices[position] for position in text_positions}
    # A label that is merged down a column holds for each of its rows, but a text counts once.
    merges = _merges_by_first_row(sheet, set(indices) - text_indices)
    merged_labels: dict[int, tuple[Any, int]] = {}  # by column: the label and its last row
    for number, row in islice(_numbered_rows(sheet), rows_above_data, None):
        # Where there is only one column, a blank cell is an empty text.
        if len(row) > 1 and all(type(cell) is str and not cell.strip() for cell in row):
            reading.note(header.BLANK_ROWS, count=1, noun="blank row")
            continue
        if len(row) > 1 and row == header_row:
            reading.note(header.REPEATED_HEADERS, count=1, at=number)
            continue
        for index, last_row in merges.get(number, ()):
            merged_labels[index] = row[index], last_row
        for index, (label, last_row) in merged_labels.items():
            if number <= last_row:
                row[index] = label
        cells = [row[index] for index in indices]
        texts = (row[index] for index in text_indices)
        if any(type(text) is str and len(text) == LONGEST_EXCEL_CELL for text in texts):
            reading.note(CUT_BY_EXCEL, count=1, noun="text", at=number)
        yield number, cells


def _merges_by_first_row(
    sheet: CalamineSheet, indices: set[int]
) -> dict[int, list[tuple[int, int]]]:
    """Return the column and last row of each merged range in these columns, by its first row."""
    _, blank_columns = sheet.start or (0, 0)  # the library leaves these out of each row
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        index = column - blank_columns
        if index in indices:
            # The library counts rows from 0, and the spreadsheet from 1.
            merges.setdefault(top + 1, []).append((index, bottom + 1))
    return merges
