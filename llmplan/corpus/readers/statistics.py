"""Stata, SPSS and SAS files."""

import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

import pyreadstat

from llmplan.corpus import label_rows
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

LOADERS: dict[str | None, Any] = {
    "dta": pyreadstat.read_dta,
    "sav": pyreadstat.read_sav,
    "por": pyreadstat.read_por,
    "sas7bdat": pyreadstat.read_sas7bdat,
    "xpt": pyreadstat.read_xport,
}
FIRST_STATA_RELEASE_IN_UTF8 = 118  # of the file format, which came with Stata 14
STATA_HEADER_BYTES = 100
# A SAS transport file is made of records of this many bytes, and spaces fill up the last one.
TRANSPORT_RECORD = 80
TRANSPORT_HEADER_BYTES = 2**21  # enough for the 9,999 columns that it may have
_STATA_RELEASE = re.compile(rb"<release>(\d+)")
_TRANSPORT_ROWS_HEADER = re.compile(rb"HEADER RECORD\*{7}OBS")

NO_STORED_ENCODING = NoteKind(
    Importance.WARNING,
    "Read the letters outside ASCII in {files} as Western European (cp1252), because files from "
    "before Stata 14 store no encoding.",
    advice="If the text is in another script, name its encoding, as in {--encoding:cp1251}.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each row. A value that has a label reads as its label."""
    file_format = reading.source.format
    load = LOADERS[file_format]
    encoding = reading.options.encoding
    settings = {"output_format": "dict"}
    if encoding and file_format != "por":  # a portable file has its own table of characters
        settings["encoding"] = encoding
    remedy = Wording("Save it again, try {--encoding}")
    with reading.open_seekable() as stream, reading.library_errors(remedy):
        # The header is read first, so that only the columns that are used need fit in memory.
        _, metadata = load(stream, metadataonly=True, **settings)
        header = metadata.column_names
        row_bytes = sum(metadata.variable_storage_width.values())
        names = [header[index] for index in reading.pick(header)]
        stream.seek(0)
        values_by_name, metadata = load(stream, usecols=list(set(names)), **settings)
        if file_format == "xpt":
            _check_last_row_is_whole(reading, stream, row_bytes)
        encoding_is_assumed = file_format == "dta" and not encoding and _is_old_stata(stream)
    columns = []
    for name in names:
        labels = metadata.variable_value_labels.get(name, {})
        columns.append([labels.get(value, value) for value in values_by_name[name]])
    if encoding_is_assumed and any(map(_has_letters_outside_ascii, columns)):
        reading.note(NO_STORED_ENCODING)
    labels_at_top = label_rows.leave_out_rows(reading, names, zip(*columns, strict=True))
    yield from islice(enumerate(zip(*columns, strict=True), 1), labels_at_top, None)


def _is_old_stata(stream: IO[bytes]) -> bool:
    """Return whether a Stata file is of a release that does not say how its text is encoded."""
    stream.seek(0)
    start = stream.read(STATA_HEADER_BYTES)
    tagged = _STATA_RELEASE.search(start)
    release = int(tagged[1]) if tagged else start[0]  # before 117, it is the first byte
    return release < FIRST_STATA_RELEASE_IN_UTF8


def _has_letters_outside_ascii(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, str) and not cell.isascii() for cell in cells)


def _check_last_row_is_whole(reading: Reading, stream: IO[bytes], row_bytes: int) -> None:
    """Refuse a transport file that is cut. It has no count of rows, so pyreadstat cannot tell."""
    stream.seek(0)
    rows_header = _TRANSPORT_ROWS_HEADER.search(stream.read(TRANSPORT_HEADER_BYTES))
    rows_start = rows_header.start() + TRANSPORT_RECORD if rows_header else 0
    size = stream.seek(0, io.SEEK_END)
    whole_rows, spare_bytes = divmod(size - rows_start, max(row_bytes, 1))
    stream.seek(size - spare_bytes)
    if size % TRANSPORT_RECORD or stream.read().strip(b" \0"):
        problem = "the file ends within this row, so it is cut. Copy it again."
        raise reading.error(problem, whole_rows + 1)
