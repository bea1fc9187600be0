"""RIS and Web of Science, in which each field of a reference opens with a tag of two letters."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import rispy

from llmplan.corpus import limits
from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

NumberedLines = Iterable[tuple[int, str]]
LinesByTag = Mapping[str, list[str]]

LIST_COLUMNS = ("author", "keywords")  # each line of these is an item of its own


class TagSet(NamedTuple):
    """How one of the two formats marks its records and fields."""

    parser: Any  # rispy's
    tag: re.Pattern[str]  # matches the start of a field
    after_tag: str  # as rispy expects it
    tags_by_column: Mapping[str, str]  # the first of them that a record has fills the column

    @property
    def tags(self) -> list[str]:
        """All the tags that fill a column."""
        return " ".join(self.tags_by_column.values()).split()


RIS = TagSet(
    rispy.RisParser,
    re.compile(r"([A-Z][A-Z\d])\s\s[-–—]\s?"),  # a word processor may have changed the dash
    "  - ",
    {
        "title": "TI T1 CT BT",
        "abstract": "AB N2",
        "author": "AU A1",
        "date": "DA Y1",
        "year": "PY Y1 DA",
        "source": "T2 JF JO JA",
        "keywords": "KW",
        "language": "LA",
        "type": "TY",
        "doi": "DO",
    },
)
WEB_OF_SCIENCE = TagSet(
    rispy.WokParser,
    re.compile(r"([A-Z][A-Z\d])(?:\s|$)"),
    " ",
    {
        "title": "TI",
        "abstract": "AB",
        "author": "AU",
        "date": "PD",
        "year": "PY EA",  # an article in early access has no year of publication yet
        "source": "SO",
        "keywords": "DE",
        "language": "LA",
        "type": "DT PT",
        "doi": "DI",
    },
)
# Text that was copied from a web page has lost a space. Only a record that opens so is read so,
# since a wrapped line may open with "UK - " too.
_NARROW_TAG = re.compile(r"([A-Z][A-Z\d])\s{1,2}[-–—](?:\s|$)")
_NARROW_OPENING = re.compile(r"TY\s[-–—]\s")
# EBSCO adds this to each record as a second abstract.
_COPYRIGHT_NOTICE = re.compile(r"AB  - Copyright of .{1,300}? is the property of ")

COPYRIGHT_NOTICES = NoteKind(
    Importance.CAVEAT,
    "Left out {count} among the abstracts of {files}.",
    methods="We left out {count} among the abstracts of {files}.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each reference."""
    with reading.open_text() as stream:
        first_line = stream.readline()
        # Web of Science's own files are also saved under the name .ris.
        is_ris = reading.source.format == "ris" and not first_line.startswith("FN ")
        tag_set = RIS if is_ris else WEB_OF_SCIENCE
        if first_line.startswith("PT\t"):
            references = _tab_delimited(reading, first_line, enumerate(stream, 2))
        else:
            references = _tagged(reading, tag_set, enumerate(chain([first_line], stream), 1))
        rows = ((number, _fields(tag_set, lines)) for number, lines in references)
        yield from export.references_of(reading, list(tag_set.tags_by_column), rows)


def _tagged(
    reading: Reading, tag_set: TagSet, lines: NumberedLines
) -> Iterator[tuple[int, LinesByTag]]:
    """Yield the line on which each reference starts, and its fields."""
    # With every tag a list, rispy keeps all the parts of an abstract that repeats its tag.
    parser = tag_set.parser(
        mapping={tag: tag for tag in tag_set.tags}, list_tags=tag_set.tags, skip_unknown_tags=True
    )
    for number, record_lines in _whole_records(reading, tag_set, lines):
        [lines_by_tag] = parser.parse_lines(iter(record_lines))
        first_tag = parser.START_TAG
        yield number, {**lines_by_tag, first_tag: [lines_by_tag[first_tag]]}


def _whole_records(
    reading: Reading, tag_set: TagSet, lines: NumberedLines
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number and its lines. rispy would drop one that is cut."""
    first_tag = tag_set.parser.START_TAG
    record: list[str] = []
    start = 0
    characters = 0
    last_line = ""  # that is not blank
    tag_pattern = tag_set.tag
    for number, line in lines:
        line = line.lstrip("\ufeff").rstrip()  # files that were joined have a mark each
        last_line = line or last_line
        tag = None
        if tag_set is RIS and not record:
            tag_pattern = _NARROW_TAG if _NARROW_OPENING.match(line) else RIS.tag
        if field := tag_pattern.match(line):
            tag = field[1]
            line = tag + tag_set.after_tag + line[field.end() :]
        if tag == first_tag:
            if record:
                break
            record, start, characters = [line], number, 0
        elif record and _COPYRIGHT_NOTICE.match(line):
            reading.note(COPYRIGHT_NOTICES, count=1, noun="copyright notice")
            record.append("C1  - ")  # a field that is not read takes any wrapped lines
        elif record:
            record.append(line)
            characters += len(line)
            if characters > limits.MAX_DOCUMENT:
                raise reading.too_long(start)
        elif tag and tag not in ("FN", "VR", "EF"):
            problem = f"a field stands outside any record, which must open with {first_tag}"
            raise export.damaged(reading, f"line {number}", problem)
        if tag == "ER":
            yield start, record
            record = []
    if record:
        raise export.damaged(reading, f"line {start}", "this record has no ER to end it")
    if start and first_tag.startswith(last_line):
        raise export.damaged(reading, f"line {start}", "the record after this one has no fields")
    if not start and last_line not in ("", "EF"):
        raise export.damaged(reading, "line 1", f"no record opens with {first_tag}")
    if start and tag_set is WEB_OF_SCIENCE and last_line != "EF":
        raise export.damaged(reading, f"line {start}", "no EF ends the file after this record")


def _tab_delimited(
    reading: Reading, header: str, lines: NumberedLines
) -> Iterator[tuple[int, LinesByTag]]:
    """Yield the references of Web of Science's other export, whose columns the tags name."""
    tags = header.split()
    for number, line in lines:
        if line.isspace():
            continue
        cells = line.split("\t")  # nothing is quoted, and a line may end with a spare tab
        if len(cells) < len(tags):
            problem = f"this row has {len(cells)} of the {len(tags)} fields"
            raise export.damaged(reading, f"line {number}", problem)
        yield number, {tag: [cell.strip()] for tag, cell in zip(tags, cells, strict=False)}


def _fields(tag_set: TagSet, lines_by_tag: LinesByTag) -> export.Fields:
    """Return a reference's columns. The lines of a field are joined with spaces."""
    fields: dict[str, Any] = {}
    for column, tags in tag_set.tags_by_column.items():
        for tag in tags.split():
            if lines := [line for line in lines_by_tag.get(tag, []) if line]:
                fields[column] = lines if column in LIST_COLUMNS else " ".join(lines)
                break
    fields["year"] = export.year_in(fields.get("year", ""))
    return fields
