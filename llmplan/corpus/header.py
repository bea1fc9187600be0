"""Finding the header among the first rows of a sheet or a delimited file.

People put titles, remarks and blank rows above a table. So the header is taken to be the row that
names the text column (`header_by_name`), or else the first that is laid out like the rows below it
(`header_by_layout`), or else the first row that holds anything (`first_filled_row`).
"""

import re
from collections.abc import Sequence

from llmplan.corpus.cells import NUMBER
from llmplan.corpus.column_request import ColumnRequest
from llmplan.corpus.columns import folded_name
from llmplan.notes import Importance, NoteKind

Grid = Sequence[Sequence[str]]  # a file's first rows, with their cells as text

ROWS_SEARCHED = 100  # for a header that names the text column
FILLED_ROWS_SEARCHED = 20  # for a header that is known only by its layout
MOST_TITLE_ROWS = 3  # above the header of a table that has one column
MOST_LABEL_ROWS = 2  # that a survey tool writes below the header
# The share of rows that must be as wide as a header. The rest are then reported as ragged.
SHARE_AS_WIDE = 0.7
# Longer cells are texts, and to compare them with names would only take time.
LONGEST_NAME = 1000
LONGEST_LABEL = 100

TITLE_ROWS = NoteKind(
    Importance.CAVEAT,
    "Left out {count} above the header of {files}.",
    methods="We left out {count} above the header of {files}.",
)
SURVEY_LABELS = NoteKind(
    Importance.CAVEAT,
    "Left out {count} of survey labels below the header of {files}.",
    methods="We left out {count} of survey labels below the header of {files}.",
)
LABELS_IN_TYPED_TABLE = NoteKind(
    Importance.CAVEAT,
    "Left out {count} of survey labels at the top of {files}.",
    methods="We left out {count} of survey labels at the top of {files}.",
    in_release_0_1="llmplan 0.1 counted them as answers.",
)
TRANSLATED_LABELS = NoteKind(
    Importance.CAVEAT,
    "Left out {count} of survey labels below the header of {files}.",
    methods="We left out {count} of survey labels below the header of {files}.",
    in_release_0_1="llmplan 0.1 counted them as answers unless they were in English.",
)
HEADER_LIKE_DATA = NoteKind(
    Importance.WARNING,
    "The row that was taken for the header of {files} looks like the rows below it, and was not "
    "counted.",
    advice="If it is data, add {--no-header} and give columns by number.",
)
REPEATED_HEADERS = NoteKind(
    Importance.CAVEAT,
    "Left out {count} repeating the header, first in {place}.",
    methods="We left out {count} repeating the header, first in {place}.",
)
BLANK_ROWS = NoteKind(
    Importance.CAVEAT, "Left out {count} in {files}.", methods="We left out {count} in {files}."
)

_SURE_NAMES = frozenset({"id", "text"})  # a row with one of these is a header, whatever is below
# Qualtrics's name for a column, and the label that it writes beneath.
_QUALTRICS_LABELS = {
    ("v1", "responseid"),
    ("responseid", "response id"),
    ("startdate", "start date"),
    ("enddate", "end date"),
    ("recordeddate", "recorded date"),
    ("userlanguage", "user language"),
}
# Qualtrics's last row of labels, which is one of the two below the header, has cells like this.
_QUALTRICS_IMPORT_ID = re.compile(r"""\s*\{["']ImportId["']""")
# Qualtrics keeps these names in every language, and translates their labels.
_QUALTRICS_DATES = ("startdate", "enddate", "recordeddate")
_SURVEYMONKEY_LABEL = "open-ended response"


def filled_cells(row: Sequence[str]) -> int:
    """Return how many of a row's cells are not blank."""
    return sum(1 for cell in row if cell.strip())


def filled_rows(grid: Grid) -> Grid:
    """Return the rows that are not blank."""
    return [row for row in grid if filled_cells(row)]


def first_filled_row(grid: Grid) -> int | None:
    """Return the index of the first row that is not blank, if any."""
    return next((index for index, row in enumerate(grid) if filled_cells(row)), None)


def header_by_name(grid: Grid, request: ColumnRequest) -> int | None:
    """Return the index of the row that names the text column, if any does."""
    # A name that the user gave is trusted, where a usual one or a number could be a value.
    is_trusted = not all(name.isdecimal() for name in request.texts)
    longest = LONGEST_NAME if request.texts else LONGEST_LABEL  # the usual names are all short
    candidates = []
    for index, row in enumerate(grid):
        names = [cell for cell in row if len(cell.strip()) < longest]
        if request.finds_text_in(names) and (is_trusted or not _is_data_row(grid, index)):
            candidates.append(index)
    if not candidates:
        return None
    first, *later = candidates
    has_row_beneath = bool(filled_rows(grid[first + 1 : first + 2]))
    if list(grid[first]) == ["text"] and has_row_beneath:
        return first
    # "Transcript" or "Speech, 2020" may be the title of a wider table below it.
    if not request.texts and (above_numbers := _header_above_numbers(grid)) is not None:
        later.append(above_numbers)
    return next((index for index in later if _heads_wider_table(grid, index, first)), first)


def header_by_layout(grid: Grid) -> int | None:
    """Return the index of the first row of several cells that the rows below agree with, if any."""
    indices = [index for index, row in enumerate(grid) if filled_cells(row)]
    rows = [grid[index] for index in indices]
    for position, row in enumerate(rows[:FILLED_ROWS_SEARCHED]):
        below = rows[position + 1 :]
        # A row with nothing below it is a header only if there is nothing above it either.
        agrees = _share_as_wide(below, row) >= SHARE_AS_WIDE if below else position == 0
        if agrees and _is_full_enough(row, below):
            return indices[position]
    return None


def survey_label_rows(header: Sequence[str], below: Grid) -> int:
    """Return how many rows of labels Qualtrics or SurveyMonkey wrote below the header."""
    return _known_label_rows(header, below) or int(_has_translated_labels(header, below))


def kind_of_label_note(header: Sequence[str], below: Grid) -> NoteKind:
    """Return the note for the rows of labels in a sheet or a delimited file."""
    return SURVEY_LABELS if _known_label_rows(header, below) else TRANSLATED_LABELS


def _has_translated_labels(header: Sequence[str], below: Grid) -> bool:
    """Return whether the first row has a different word under each of Qualtrics's dates."""
    if not below:
        return False
    cells_by_name = dict(zip(map(folded_name, header), below[0], strict=False))
    cells = {cells_by_name.get(name, "").strip() for name in _QUALTRICS_DATES}
    are_words = all(cell and not any(map(str.isdigit, cell)) for cell in cells)
    return are_words and len(cells) == len(_QUALTRICS_DATES)


def _known_label_rows(header: Sequence[str], below: Grid) -> int:
    """Return how many rows of labels are known by their wording."""
    if not below:
        return 0
    for count, row in enumerate(below[:MOST_LABEL_ROWS], 1):
        if any(map(_QUALTRICS_IMPORT_ID.match, row)):
            return count
    labels = [folded_name(cell[:LONGEST_LABEL]) for cell in below[0]]
    names_with_labels = zip(map(folded_name, header), labels, strict=False)
    is_qualtrics = not _QUALTRICS_LABELS.isdisjoint(names_with_labels)
    return 1 if is_qualtrics or _SURVEYMONKEY_LABEL in labels else 0


def looks_like_data(header: Sequence[str], below: Grid) -> bool:
    """Return whether a header has a number above numbers, or a label that recurs beneath it."""
    names = [name.strip() for name in header]
    if not _SURE_NAMES.isdisjoint(folded_name(name[:LONGEST_LABEL]) for name in names):
        return False
    named = [name for name in names if name]
    if named == [str(number) for number in range(len(named))] and len(named) > 1:
        return False  # pandas numbers the columns of a frame that has no names
    rows = [[cell.strip() for cell in row] for row in below if len(row) == len(names)]
    rows = [row for row in rows if row != names]  # files that were joined repeat their header
    for index, name in enumerate(names):
        cells = [row[index] for row in rows if row[index]]
        if not name or not cells:
            continue
        if name in cells or all(map(NUMBER.fullmatch, [name, *cells])):
            return True
    return False


def _is_full_enough(row: Sequence[str], below: Grid) -> bool:
    """Return whether a row fills enough cells to name the columns of the rows below."""
    # R and pandas write a lone column beside row numbers that have no heading.
    if len(row) == 2 and not row[0] and below and below[0][0].isdecimal():
        return True
    fullest_below = max(map(filled_cells, below), default=0)
    return filled_cells(row) > 1 and filled_cells(row) > fullest_below / 2


def _heads_wider_table(grid: Grid, index: int, title_index: int) -> bool:
    """Return whether a row is the header of a table that is wider than the title above it."""
    if index <= title_index:
        return False
    row = grid[index]
    is_wider = all(filled_cells(above) < filled_cells(row) for above in grid[title_index:index])
    agrees = _share_as_wide(filled_rows(grid[index + 1 :]), row) >= SHARE_AS_WIDE
    return is_wider and agrees and not _is_data_row(grid, index)


def _header_above_numbers(grid: Grid) -> int | None:
    """Return the index of a row of names above a column of numbers, whatever the names are."""
    index = header_by_layout(grid)
    if index is None or any(map(NUMBER.fullmatch, grid[index])):
        return None
    rows = [row for row in filled_rows(grid[index + 1 :]) if len(row) == len(grid[index])]
    for column in zip(*rows, strict=True):
        if all(map(NUMBER.fullmatch, column)):
            return index
    return None


def _is_data_row(grid: Grid, index: int) -> bool:
    """Return whether a row with a cell such as "speech" holds values, and so is no header."""
    row = grid[index]
    above = filled_rows(grid[:index])
    if not above:
        return False
    if all(map(_is_label_and_value, above)) and not _is_label_and_value(row):
        return False
    names = {folded_name(cell) for cell in row if len(cell) < LONGEST_LABEL}
    if "id" in names:
        return False
    follows_blank_row = not filled_cells(grid[index - 1])
    if filled_cells(row) == 1:
        only_titles_above = all(filled_cells(other) == 1 for other in above)
        if len(above) > MOST_TITLE_ROWS or not only_titles_above:
            return True
        return "text" not in names and not follows_blank_row
    if _share_as_wide(filled_rows(grid[index + 1 :]), row) < 1 - SHARE_AS_WIDE:
        return True
    # Rows above that are as wide and as full show that the table has already begun.
    similar_above = sum(
        len(other) == len(row) and filled_cells(other) >= filled_cells(row) for other in above
    )
    if similar_above > 1 or (similar_above == 1 and not follows_blank_row):
        return True
    return any(map(NUMBER.fullmatch, row))


def _is_label_and_value(row: Sequence[str]) -> bool:
    """Return whether a row is a remark such as "Source:" beside "Hansard"."""
    return filled_cells(row) == 2 and row[0].rstrip().endswith(":")


def _share_as_wide(rows: Grid, header: Sequence[str]) -> float:
    """Return the share of the rows that have as many cells as the header, or 0 for no rows."""
    return sum(len(row) == len(header) for row in rows) / max(len(rows), 1)
