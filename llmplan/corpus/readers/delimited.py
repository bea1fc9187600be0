"""CSV, TSV and other files whose cells have a delimiter between them."""

import re
from collections.abc import Iterable, Iterator
from operator import itemgetter

from llmplan.corpus import byte_ranges, header
from llmplan.corpus.csv_dialect import CsvError, CsvHeader
from llmplan.corpus.readers.delimited_header import (
    IF_ESCAPED,
    LINES_SAMPLED,
    NO_DELIMITER,
    misquoted,
    read_header,
)
from llmplan.corpus.reading import FilePart, Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.units import plural
from llmplan.wording import Wording

LONGEST_ROW_NUMBER = 18  # digits

SWALLOWED_ROWS = NoteKind(
    Importance.WARNING,
    "{place}: a quoted cell runs over lines that look like whole rows ({count} in all).",
    advice="If the quotes are part of the text, add {--no-quotes}.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each row below the header, or for each in the part that is asked for."""
    part = reading.part
    opened = byte_ranges.open_text(reading.source, part) if part else reading.open_text()
    with opened as stream:
        if part and part.header:
            yield from _records(reading, part.header, stream, part.first_number - 1)
        elif top := read_header(reading, stream):
            csv_header, lines = top
            yield from _records(reading, csv_header, lines, csv_header.last_line)


def file_parts(reading: Reading, size: int) -> Iterator[FilePart]:
    """Yield ranges of about `size` bytes, each of which ends at a row's end."""
    from llmplan.corpus import cuts

    with reading.open_text() as stream:
        top = read_header(reading, stream)
    if top is None:
        return
    csv_header, _ = top
    source = reading.source
    assert source.path and source.size
    # The first part finds the header again and makes its notes, so it must have the same lines.
    row_starts = cuts.row_starts(source.path, size, csv_header.dialect)
    below_sample = (cut for cut in row_starts if cut.line > LINES_SAMPLED)
    for part in cuts.parts_between(below_sample, source.size):
        yield part._replace(header=csv_header) if part.start else part


def _records(
    reading: Reading, csv_header: CsvHeader, lines: Iterable[str], lines_above: int
) -> Records:
    """Yield the records of the rows in these lines, each numbered by its first line."""
    dialect, names, first_row, _ = csv_header
    reading.delimiter = None if dialect.delimiter == NO_DELIMITER else dialect.delimiter
    width = len(names)
    indices = reading.pick(names)
    # The spare index at the end makes itemgetter return a tuple even for one column.
    cells_of = itemgetter(*indices, indices[0])
    # Files that were joined repeat their header. Its last cell is the quick test for that.
    last_heading = first_row[-1] if first_row and len(first_row) > 1 else None
    reader = dialect.reader(lines)
    last_line = lines_above  # of the rows that have been read
    blank_rows = 0
    try:
        for row in reader:
            line = last_line + 1
            last_line = lines_above + reader.line_num
            if len(row) != width or not row[0] or row[0].isspace():
                if not row:
                    continue  # an empty line is no row at all
                # Where there is only one column, a blank cell is an empty text.
                if width > 1 and not "".join(row).strip():
                    blank_rows += 1
                    continue
                if len(row) != width:
                    row = _fitted_to_header(reading, row, names, line)
            if row[-1] == last_heading and [row[0].lstrip("\ufeff"), *row[1:]] == first_row:
                reading.note(header.REPEATED_HEADERS, count=1, at=line)
                continue
            if last_line > line and _seems_to_swallow_rows(row, dialect.delimiter):
                reading.note(SWALLOWED_ROWS, count=1, noun="such cell", at=line)
            yield line, cells_of(row)
    except CsvError as error:
        raise misquoted(reading, str(error), last_line + 1) from error
    if blank_rows:
        reading.note(header.BLANK_ROWS, count=blank_rows, noun="blank row")


def _fitted_to_header(reading: Reading, row: list[str], names: list[str], line: int) -> list[str]:
    """Return a row of the wrong width at the header's width, or refuse it if that needs a guess."""
    if len(names) == 1:
        return [NO_DELIMITER.join(row)]
    # A footnote in a table of figures is later reported as a row that cannot be used.
    is_footnote = len(row) == 1 and not reading.request.for_documents
    lacks_only_unnamed = len(row) < len(names) and not any(names[len(row) :])
    if is_footnote or lacks_only_unnamed:
        return row + [""] * (len(names) - len(row))
    if len(row) > len(names):
        remedy = "Put double quotes around a text that holds the separator."
    else:
        remedy = "Complete or remove the row, or put double quotes around a text of several lines."
    problem = f"{plural(len(row), 'cell')} where the header has {len(names)}. {remedy}"
    advice = []
    if not reading.options.escape and any("\\" in cell for cell in row):
        advice.append(IF_ESCAPED)
    if not reading.options.no_quotes:
        advice.append(Wording("If quotes are plain text, add {--no-quotes}."))
    raise reading.error(Wording.joined(problem, *advice), line)


def _seems_to_swallow_rows(row: list[str], delimiter: str) -> bool:
    """Return whether a stray quote seems to have taken the rows below into one cell."""
    if delimiter in "\t|":
        # Such a cell holds a row's worth of delimiters, and a line that starts like a row.
        return any(
            cell.count(delimiter) >= len(row) - 1 and re.search(rf"\n[^\n\t|]+[{delimiter}]", cell)
            for cell in row
            if delimiter in cell
        )
    # Prose is full of commas, so the sign here is a line that starts with the next row's number.
    if not row[0].isdecimal() or len(row[0]) > LONGEST_ROW_NUMBER:
        return False
    start_of_next_row = f"\n{int(row[0]) + 1}{delimiter}"
    return start_of_next_row in "".join(row)
