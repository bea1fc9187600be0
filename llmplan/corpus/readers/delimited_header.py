"""The top of a delimited file: its delimiter, any titles, its header and any survey labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from llmplan.corpus import header, limits
from llmplan.corpus.columns import numbered_names
from llmplan.corpus.csv_dialect import CHARACTERS_SAMPLED, CsvDialect, CsvError, CsvHeader
from llmplan.corpus.header import Grid
from llmplan.corpus.reading import Reading
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

# Stands in for the delimiter of a file with one column, whose commas are text. It is no character.
NO_DELIMITER = "\uffff"
# So many lines are sampled to find a file's delimiter and header. A row may take several lines.
LINES_SAMPLED = 2 * header.ROWS_SEARCHED
# Excel's way to state the delimiter: a first line such as sep=;
_SEP_LINE = re.compile(r'"?sep=(?P<delimiter>[^"\n])"?[,;\t]*\n?', re.IGNORECASE)
# In a file that doubles its quotes, one that follows a backslash is doubled or ends its cell.
_ESCAPED_QUOTE = re.compile(r'\\"(?![",;\t|\n]|$)')
IF_ESCAPED = Wording(
    "If a backslash comes before each quote or separator in a text, add {--escape:backslash}."
)

BACKSLASHES_KEPT = NoteKind(
    Importance.WARNING,
    "Backslashes before quotes in {files} were counted as text.",
    advice="If they only escape the quotes, add {--escape:backslash}.",
)


def read_header(reading: Reading, stream: Iterator[str]) -> tuple[CsvHeader, Iterator[str]] | None:
    """Return a file's header and the lines below it, or None if the file is blank."""
    first_lines = _first_lines(stream)
    delimiters = "\t,;|" if reading.source.format == "tsv" else ",;\t|"
    if first_lines and (sep_line := _SEP_LINE.fullmatch(first_lines[0])):
        delimiters = sep_line["delimiter"]
        first_lines[0] = "\n"  # a blank line keeps the numbers of the others
    table_start = _find_table(reading, first_lines, delimiters)
    if table_start is None:
        return None
    dialect, lines_above = table_start
    first_lines = first_lines[lines_above:]
    if not dialect.escape and any(map(_ESCAPED_QUOTE.search, first_lines)):
        reading.note(BACKSLASHES_KEPT)

    first_row, *sampled_rows = dialect.sample(first_lines).rows
    lines = chain(first_lines, stream)
    if reading.options.no_header:
        return CsvHeader(dialect, numbered_names(len(first_row)), None, lines_above), lines
    reader = dialect.reader(lines)
    try:
        names = _read_names(reading, reader, sampled_rows, first_lines)
    except CsvError as error:
        raise misquoted(reading, str(error), lines_above + 1) from error
    return CsvHeader(dialect, names, first_row, lines_above + reader.line_num), lines


def misquoted(reading: Reading, csv_message: str, line: int) -> InputError:
    """Return the error for a row that `csv` refused, whose message alone tells the cause."""
    if "field limit" in csv_message:
        problem = f"a cell is past the limit of {limits.MAX_DOCUMENT:,} characters. Close its quote"
    elif "end of data" in csv_message:
        problem = "a quote is opened and never closed. Close it"
    else:
        problem = 'a quoted cell goes on after its closing quote. Write a quote inside it as ""'
    message = Wording(
        "{problem}, or add {--no-quotes} if quotes are plain text here.", problem=problem
    )
    if not reading.options.escape:
        message = Wording.joined(message, IF_ESCAPED)
    return reading.error(message, line)


def _first_lines(stream: Iterator[str]) -> list[str]:
    lines = []
    characters = 0
    for line in islice(stream, LINES_SAMPLED):
        lines.append(line)
        characters += len(line)
        if characters > CHARACTERS_SAMPLED:
            break
    return lines


def _find_table(
    reading: Reading, lines: list[str], delimiters: str
) -> tuple[CsvDialect, int] | None:
    """Return the file's dialect and the number of lines above its header, or None if it is blank.

    The two are found together, since a header shows itself only under the right delimiter.
    """
    quotes = not reading.options.no_quotes
    escape = reading.options.escape
    dialects = [CsvDialect(delimiter, quotes, escape, padded=True) for delimiter in delimiters]
    samples = {dialect: dialect.sample(lines) for dialect in dialects}
    file_goes_on = len(lines) >= LINES_SAMPLED or sum(map(len, lines)) > CHARACTERS_SAMPLED
    for sample in samples.values():
        if file_goes_on and len(sample.rows) > 2:
            sample.rows.pop()  # it may be cut short

    headers = _find_headers(reading, {dialect: samples[dialect].rows for dialect in dialects})
    if not headers:
        if file_goes_on or any(line.strip(' \n,;\t|"') for line in lines):
            raise reading.error("there is no header in its first lines. Remove the blank ones.")
        return None
    widths = {dialect: len(samples[dialect].rows[index]) for dialect, index in headers.items()}

    def preference(dialect: CsvDialect) -> tuple[bool, int, bool]:
        # Prose is full of commas, so they lose a tie, and they never beat tabs that line up.
        has_tabs = dialect.delimiter == "\t" and widths[dialect] > 1
        return has_tabs, widths[dialect], dialect.delimiter != ","

    dialect = max(headers, key=preference)
    header_index = headers[dialect]
    if titles := header.filled_rows(samples[dialect].rows[:header_index]):
        reading.note(header.TITLE_ROWS, count=len(titles))
    lines_above = samples[dialect].lines_above[header_index]
    if widths[dialect] == 1:
        return CsvDialect(NO_DELIMITER, quotes, escape), lines_above
    return replace(dialect, padded=_is_padded(lines[lines_above], dialect)), lines_above


def _find_headers(reading: Reading, grids: dict[CsvDialect, Grid]) -> dict[CsvDialect, int]:
    """Return the header's index under each dialect, by the surest method that finds any."""
    dialects = list(grids)
    searches: list[tuple[Callable[[Grid], int | None], list[CsvDialect]]]
    if reading.options.no_header:
        # If the rows agree on no delimiter, the one that is usual for the format is taken.
        searches = [(_first_row_of_table, dialects), (header.first_filled_row, dialects[:1])]
    else:
        by_name = partial(header.header_by_name, request=reading.request)
        searches = [
            (by_name, dialects),
            (header.header_by_layout, dialects),
            (header.first_filled_row, dialects),
        ]
    for search, dialects_tried in searches:
        indices = {dialect: search(grids[dialect]) for dialect in dialects_tried}
        headers = {dialect: index for dialect, index in indices.items() if index is not None}
        if headers:
            return headers
    return {}


def _first_row_of_table(grid: Grid) -> int | None:
    """Return the index of the first filled row, if the rows below it are as wide."""
    first = header.first_filled_row(grid)
    return first if first == header.header_by_layout(grid) else None


def _is_padded(header_line: str, dialect: CsvDialect) -> bool:
    """Return whether a space follows every delimiter of the header."""
    line = header_line.rstrip(f"{dialect.delimiter} \n")
    later_names = replace(dialect, padded=False).sample([line]).rows[0][1:]
    return bool(later_names) and all(name.startswith(" ") for name in later_names)


def _read_names(
    reading: Reading, reader: Iterator[list[str]], sampled_rows: Grid, lines: Sequence[str]
) -> list[str]:
    """Take the header and any survey labels from the reader, and return the columns' names."""
    names = [name.strip() for name in next(reader)]
    label_rows = header.survey_label_rows(names, sampled_rows)
    if list(islice(reader, label_rows)):
        reading.note(header.kind_of_label_note(names, sampled_rows), count=label_rows)
    if reading.request.for_documents and header.looks_like_data(names, sampled_rows[label_rows:]):
        reading.note(header.HEADER_LIKE_DATA)
    return _with_unnamed_column(names, sampled_rows[label_rows:], lines)


def _with_unnamed_column(names: list[str], sampled_rows: Grid, lines: Sequence[str]) -> list[str]:
    """Return the names, with a blank one for a column that every row has and the header lacks."""
    rows = header.filled_rows(sampled_rows[:-1] or sampled_rows)  # the last may be cut short
    if len(names) == 1 or not rows or any(len(row) != len(names) + 1 for row in rows):
        return names
    if not any(row[-1].strip() for row in rows):  # each row ends with a delimiter
        return [*names, ""]
    # R's write.table quotes its header and its row numbers, and gives those no heading.
    is_numbered = all(row[0].isdecimal() for row in rows)
    if is_numbered and lines[0].startswith('"') and lines[1].startswith('"'):
        return ["", *names]
    return names
