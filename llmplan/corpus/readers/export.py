"""What the readers of exports share: the note that says what a file was taken for, and errors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from llmplan.corpus.reading import Reading, Records
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

Fields = Mapping[str, object]  # a record's cells by column; one that is left out is blank

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")

READ_AS_EXPORT = NoteKind(
    Importance.CHOICE,
    "Read {files} as {detail}.",
    advice="{--input-format:text} counts a file whole, as it stands.",
    methods="We read {files} as {detail}.",
    in_release_0_1="llmplan 0.1 counted such a file whole, or left it out of a folder.",
)
NO_ABSTRACTS = NoteKind(
    Importance.WARNING,
    "No record in {files} has an abstract.",
    advice="Export the full records, or count the titles with {--text:title}.",
)


def note_export(reading: Reading, documents: str) -> None:
    """Note the format that a file was taken for, and what its `documents` are."""
    reading.note(READ_AS_EXPORT, detail=f"{reading.source.read_as.label}, {documents}")


def records_of(
    reading: Reading, header: Sequence[str], rows: Iterable[tuple[int, Fields]]
) -> Records:
    """Pick among these columns, and yield the record of each numbered row."""
    names = [header[index] for index in reading.pick(header)]
    for number, fields in rows:
        yield number, [fields.get(name) for name in names]


def references_of(
    reading: Reading, header: Sequence[str], rows: Iterable[tuple[int, Fields]]
) -> Records:
    """Yield the records of a bibliography, whose text is the abstract unless --text names one."""
    note_export(reading, "one document a record")
    if reading.request.texts or not reading.request.has_text:
        yield from records_of(reading, header, rows)
        return
    reading.request = replace(reading.request, texts=["abstract"])
    has_abstracts = False
    for number, cells in records_of(reading, header, rows):
        has_abstracts |= bool(cells[0])
        yield number, cells
    if not has_abstracts:
        reading.note(NO_ABSTRACTS)


def whole_line(pattern: str) -> re.Pattern[str]:
    """Return a pattern that matches a whole line, whatever spaces are around it."""
    return re.compile(rf"^[^\S\n]*(?:{pattern})[^\S\n]*$", re.MULTILINE)


def year_in(date: str) -> str:
    """Return the year of a date in any language, or '' if it has none."""
    year = _YEAR.search(date)
    return year[0] if year else ""


def damaged(reading: Reading, place: str, problem: str) -> InputError:
    """Return the error for an export that is cut or damaged at a place, such as "line 7"."""
    message = Wording(
        "{problem}, so the file is cut, damaged or not {label}. Export it again or mend it, or "
        "count it whole with {--input-format:text}.",
        problem=problem,
        label=reading.source.read_as.label,
    )
    return reading.source.error(message, place)


def fewer_than_listed(reading: Reading, found: int, listed: int) -> InputError:
    """Return the error for an export that has fewer articles than its cover page lists."""
    return reading.error(
        f"the file ends with this article, but its cover page lists {listed:,}. Download it again, "
        "or delete the cover page if you took articles out yourself.",
        found,
    )
