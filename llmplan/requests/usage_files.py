"""Reading the records of usage in a file: providers' responses, or the rows of a table."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from llmplan.corpus import formats, streams
from llmplan.corpus.cells import as_text
from llmplan.corpus.column_request import ColumnRequest, PickedColumns, repeated_name
from llmplan.corpus.columns import column_names
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import TableOptions
from llmplan.corpus.reading import Reading
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.corpus.streams import open_text
from llmplan.errors import InputError
from llmplan.files import StrPath
from llmplan.requests.usage import stated_output
from llmplan.requests.usage_fields import Role, UsageFields, letters, may_hold_usage

Record = Mapping[str, Any]

MAX_CHARACTERS = 500_000_000
# A last row may equal the sum of the others by chance, as in 5, 5, 10. It is taken for a row of
# totals only in a table at least this long. Input that adds up too is stronger evidence.
FEWEST_ROWS_WITH_TOTALS = 5
FEWEST_ROWS_WITH_TOTALS_OF_INPUT = 3

# An object with one of these keys is a response, whatever lists it has.
WRAPPERS = ("response", "body", "result", "message", "usage", "usageMetadata", "usage_metadata")
# The keys under which a job's results hold their list of responses.
_LISTS = ("dest", "inlinedResponses", "inlined_responses", "responses", "results", "data")
_BLANK = ("", "na", "n/a", "nan", "none", "null", "false", "{}")
_NOT_SPACE = re.compile(r"\S")
# ellmer's `get_tokens()` has a row for each request, under names that elsewhere hold texts.
_ELLMER_COLUMNS = {"input": "input_tokens", "output": "output_tokens"}


class _UsageColumns(ColumnRequest):
    """A request for every column of a table, whose header is the row that names the output."""

    def finds_text_in(self, names: Sequence[str]) -> bool:
        """Return whether one of these names is that of output tokens."""
        return any(map(may_hold_usage, names))

    def pick(
        self, header: Sequence[str], source: CorpusFile, nested: bool = False
    ) -> PickedColumns:
        """Return every column, the output first, since a list there would make several rows."""
        indices = sorted(range(len(header)), key=lambda index: not may_hold_usage(header[index]))
        return PickedColumns(list(header), indices, text_names=[], positions={})


def read_records(path: StrPath) -> list[tuple[str, UsageFields]]:
    """Return the fields of each response or row, with its place in the file."""
    if not is_table(path):
        return [(place, UsageFields(record.items())) for place, record in json_records(path)]
    rows = _table_rows(path)
    if _ends_with_totals([fields for _, fields in rows]):
        place, _ = rows[-1]
        raise InputError(f"{path}, {place}: this row totals the others. Remove it.")
    return rows


def is_table(path: StrPath) -> bool:
    """Return whether a file's name is that of a table. Any other file is read as JSON."""
    format = formats.BY_SUFFIX.get(formats.suffix(str(path)), "json")
    return format not in ("json", "jsonl", "text")


def first_value(objects: Sequence[object], keys: Sequence[str]) -> Any:
    """Return the first value that is not blank under any of these keys, or None."""
    values = (each.get(key) for each in objects if isinstance(each, dict) for key in keys)
    return next((value for value in values if str(value).strip().lower() not in _BLANK), None)


def _table_rows(path: StrPath) -> list[tuple[str, UsageFields]]:
    log = ReadLog()
    sources = FileFinder(None, log, Path()).find([str(path)])
    if len(sources) > 1:
        raise InputError(f"{path} holds {len(sources):,} files. Name the one with the table.")
    request = _UsageColumns(texts=["output_tokens"], for_documents=False)
    reading = Reading(sources[0], TableOptions(), request, log)
    try:
        records = list(reading.records())
    finally:
        streams.close_archive()
    if reading.is_empty:
        raise InputError(f"{path} is empty.")
    header = _with_ellmer_names(column_names(reading.picked.header))
    names = [header[index] for index in reading.picked.indices]
    for name in filter(may_hold_usage, names):
        if names.count(name) > 1:
            raise repeated_name(name, reading.source, about=str(path))
    return [
        (reading.place(number), UsageFields(zip(names, map(_as_cell, cells), strict=False)))
        for number, cells in records
    ]


def _as_cell(value: object) -> object:
    return value if isinstance(value, dict | list | float) else as_text(value).strip()


def _with_ellmer_names(names: list[str]) -> list[str]:
    # The table of ellmer's `token_usage()`, which has a price, holds a whole session's totals.
    present = set(map(letters, names))
    if "cachedinput" not in present or "price" in present or any(map(may_hold_usage, names)):
        return names
    return [_ELLMER_COLUMNS.get(letters(name), name) for name in names]


def _ends_with_totals(rows: Sequence[UsageFields]) -> bool:
    """Return whether the last row is the sum of the others, as spreadsheets often have it."""
    try:
        outputs = [stated_output(row) for row in rows]
        inputs = [row.tokens(Role.INPUT) or 0 for row in rows]
    except ValueError:  # the row of a failed request may hold anything
        return False
    fewest = FEWEST_ROWS_WITH_TOTALS_OF_INPUT if any(inputs) else FEWEST_ROWS_WITH_TOTALS
    if len(rows) < fewest or not any(outputs):
        return False
    return all(column[-1] == sum(column[:-1]) for column in (outputs, inputs))


def json_records(path: StrPath) -> Iterator[tuple[str, Record]]:
    """Yield each response with its place: a line each, in one array, or over several lines."""
    text = _whole_text(path)
    decoder = json.JSONDecoder()
    start = end = 0
    line = 1
    while opening := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, opening.start())
        start = opening.start()
        try:
            value, end = decoder.raw_decode(text, start)
            records = list(_responses_in(value))
        except (ValueError, RecursionError):
            raise InputError(
                f"{path}, line {line}: not valid JSON. If the file was cut short, download it "
                "again; if it is a table, name it .csv."
            ) from None
        for number, record in enumerate(records, 1):
            place = f"line {line}" if len(records) == 1 else f"record {number}"
            yield place, record


def _whole_text(path: StrPath) -> str:
    """Return a file's text, which may have been compressed."""
    log = ReadLog()
    file = FileFinder("json", log, Path()).find([str(path)])[0]
    with open_text(file, log, None, by_line=False) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path} is past the limit of {MAX_CHARACTERS:,} characters for a pilot.")
    return text


def _responses_in(value: object) -> Iterator[Record]:
    """Yield the responses in a JSON value. Anything else counts as one failed request."""
    if isinstance(value, list):
        for item in value:
            yield from _responses_in(item)
    elif not isinstance(value, dict):
        yield {}
    elif first_value([value], WRAPPERS):
        yield value
    elif responses := first_value([value], _LISTS):
        yield from _responses_in(responses)
    else:
        yield value
