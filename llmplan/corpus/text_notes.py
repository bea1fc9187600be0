"""The notes that say which text of a file is read, and that warn if it may be the wrong one."""

import re
from collections.abc import Sequence

from llmplan.corpus.columns import NUMBER, as_text, folded_name, usual_text_columns
from llmplan.corpus.reading import WHAT_WAS_READ, Reading, Record
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing

# Twitter cuts a long `text` short, and keeps the whole of it under these keys.
UNCUT_TWEET_COLUMNS = ("extended_tweet.full_text", "note_tweet.text")
CANDIDATES_LISTED = 5
_PLAIN_NAME = re.compile(r"\w{1,30}")  # one short word, which is unlikely to be somebody's answer

READ_WITHOUT_COLUMNS = NoteKind(Importance.CHOICE, "Read {files} as {detail}.")
READ_ONLY_COLUMN = NoteKind(
    Importance.CHOICE,
    "Read the only column of {files}, below its first row.",
    advice="If that row is a text too, add {--no-header}.",
)
OTHER_TEXT_COLUMNS = NoteKind(
    Importance.WARNING, "{detail} in {files} could be the text too.", advice="{--text} chooses."
)
NUMBERS_AS_TEXT = NoteKind(
    Importance.WARNING,
    "Column {detail} of {files} starts with bare numbers.",
    advice="Check {--text}.",
)


def note_what_is_read(
    reading: Reading, first_records: Sequence[Record], slot_names: Sequence[str]
) -> None:
    """Note the columns that make a file's documents, and any doubt that its first records raise."""
    if reading.picked.text_names:
        _note_text(reading)
        if not reading.request.texts and reading.source.read_as.has_columns:
            _warn_about_default_text(reading, first_records)
    elif slot_names:
        _note_columns(reading, slot_names)


def _note_text(reading: Reading) -> None:
    """Note which columns of a file are the text, or that it has no columns."""
    file_format = reading.source.read_as
    is_default = not reading.request.texts
    if not file_format.has_columns:
        unit = "file" if file_format.unit == "file" else "line"
        reading.note(READ_WITHOUT_COLUMNS, detail=f"{file_format.label}, one document a {unit}")
    elif is_default and file_format.has_header and _header_may_be_a_text(reading):
        reading.note(READ_ONLY_COLUMN)  # somebody's answer has no place in a note
    elif is_default and reading.source.format == "xml" and not reading.element:
        reading.note(READ_WITHOUT_COLUMNS, detail="XML, one document a file")
    else:
        _note_columns(reading, reading.picked.text_names)


def _note_columns(reading: Reading, names: Sequence[str]) -> None:
    noun = "column" if len(names) == 1 else "columns"
    columns = f"{noun} {listing([repr(name) for name in names])}"
    if reading.section:
        columns += f" in {reading.section}"
    reading.note(WHAT_WAS_READ, detail=columns)


def _header_may_be_a_text(reading: Reading) -> bool:
    if usual_text_columns(reading.picked.header, reading.nested):
        return False
    return not _PLAIN_NAME.fullmatch(reading.picked.text_names[0])


def _warn_about_default_text(reading: Reading, first_records: Sequence[Record]) -> None:
    """Warn if the column that is read for want of --text may be the wrong one."""
    header = reading.picked.header
    text_name = reading.picked.text_names[0]
    candidates = [header[index] for index in usual_text_columns(header, reading.nested)]
    candidates += [name for name in header if name in UNCUT_TWEET_COLUMNS]
    others = [repr(name) for name in candidates if folded_name(name) != folded_name(text_name)]
    if others:
        reading.note(OTHER_TEXT_COLUMNS, detail=f"Column {listing(others, most=CANDIDATES_LISTED)}")

    is_start_of_file = reading.part is None or reading.part.first_number == 1
    texts = [as_text(cells[0]) for _, cells in first_records]
    only_numbers = any(texts) and all(NUMBER.fullmatch(text) for text in texts if text)
    if is_start_of_file and only_numbers and len(header) > 1:
        reading.note(NUMBERS_AS_TEXT, detail=repr(text_name))
