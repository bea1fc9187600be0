"""The classic export of Nexis, in English, German or French.

Each article is a run of blocks with blank lines between them:

    1 of 3 DOCUMENTS | source | date | headline | BYLINE: | LENGTH: | body | LOAD-DATE: | Copyright

Only fields with known names bound the body, since a transcript's lines also open with "NAME: ".
"""

import re
from collections.abc import Iterator, Sequence

from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading
from llmplan.notes import Importance, NoteKind

LENGTH_FIELDS = {"LENGTH", "LÄNGE", "LONGUEUR"}
LOAD_DATE_FIELDS = {"LOAD-DATE", "UPDATE", "DATE-CHARGEMENT"}
LANGUAGE_FIELDS = {"LANGUAGE", "SPRACHE", "LANGUE"}
COLUMN_BY_FIELD = {
    "HEADLINE": "headline",
    **dict.fromkeys(["BYLINE", "AUTOR", "AUTEUR"], "byline"),
    **dict.fromkeys(["SECTION", "RUBRIK", "RUBRIQUE"], "section"),
    **dict.fromkeys(LANGUAGE_FIELDS, "language"),
}
FIELDS_ABOVE_BODY = {
    *LENGTH_FIELDS,
    *("HEADLINE", "BYLINE", "AUTOR", "AUTEUR", "SECTION", "RUBRIK", "RUBRIQUE", "DATELINE"),
    *("HIGHLIGHT", "SOURCE", "SERIES", "SHOW", "ANCHORS", "GUESTS", "ENCART", "ORIGINE-DEPECHE"),
}
FIELDS_BELOW_BODY = {
    *LOAD_DATE_FIELDS,
    *LANGUAGE_FIELDS,
    *("URL", "GRAPHIC", "GRAFIK", "GRAPHIQUE", "NOTES", "CORRECTION", "CORRECTION-DATE", "TYPE"),
    *("PUBLICATION-TYPE", "DOCUMENT-TYPE", "JOURNAL-CODE", "SUBJECT", "COMPANY", "ORGANIZATION"),
    *("TICKER", "INDUSTRY", "PERSON", "CITY", "STATE", "COUNTRY", "GEOGRAPHIC", "SUJET"),
    *("SOCIETE", "PERSONNE", "ORGANISATION", "LOCALISATION-GEO", "TYPE-PUBLICATION"),
}
BLOCKS_ABOVE_FIELDS = 3  # the source, the date and the headline
MOST_BLOCKS_IN_HEAD = 12

_COUNT = r"\d[\d,]{0,10}"
# The line that opens an article. Its group is the number of articles that the search found.
_OPENING = export.whole_line(
    rf"(?:FOCUS - )?{_COUNT} of ({_COUNT}) (?i:documents?)"
    rf"|Do[ck]ument {_COUNT} (?:of|von|de) ({_COUNT})"
)
_WORD_OF_OPENING = re.compile("DOCUMENT|Do[ck]ument")
_TELLING_FIELD = export.whole_line(
    r"(?:LENGTH|LÄNGE|LONGUEUR):\s*\d.*|(?:LOAD-DATE|DATE-CHARGEMENT):.*"
)
_COVER_PAGE = re.compile(r"^ *(?:Download Request|Ausgabeauftrag|Time Of Request):", re.MULTILINE)
_REQUESTED = re.compile(r"(?:Download Request|Ausgabeauftrag):[^\d\n]*(\d{1,9})-(\d{1,9}) *\n")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_FIELD = re.compile(r"([A-ZÄ][A-ZÄ-]+):(?:\s|$)")
_SCORED_TERM = re.compile(r"[A-Z]\s+\(\d+%\)\s*\Z")  # ends a list of index terms: ENERGY (90%)
_COPYRIGHT = re.compile(r"\s*(?:Copyright\b|©|All Rights Reserved)", re.IGNORECASE)

PART_OF_SEARCH = NoteKind(
    Importance.WARNING,
    "{files} holds {count} of the {detail} that the search found.",
    advice="If you downloaded more, the file is cut or there are other files.",
)


def is_export(text: str) -> bool:
    """Return whether a text is an export, and not prose that has one of its lines or quotes one."""
    # Every text file comes through here, and this test is far quicker than the pattern.
    if not _WORD_OF_OPENING.search(text):
        return False
    first = _OPENING.search(text)
    if not first or not _TELLING_FIELD.search(text, first.end()):
        return False
    above = text[: first.start()]
    return not above.strip() or bool(
        _COVER_PAGE.search(above) or _OPENING.search(text, first.end())
    )


def articles(reading: Reading, text: str) -> Iterator[dict[str, str]]:
    """Yield the columns of each article."""
    openings = list(_OPENING.finditer(text))
    ends = [*(opening.start() for opening in openings[1:]), len(text)]
    # A download may have no closing fields at all, and then their lack is no sign of a cut.
    may_be_cut = len(openings) == 1
    for number, (opening, end) in enumerate(zip(openings, ends, strict=True), 1):
        blocks = _blocks(text[opening.end() : end])
        body_start = _start_of_body(blocks)
        body_end = _end_of_body(blocks, body_start)
        body = "\n\n".join(blocks[body_start:body_end])
        if body_end < len(blocks):
            may_be_cut = True
        elif may_be_cut and number == len(openings):
            raise export.damaged(reading, f"article {number}", "it lacks its closing fields")
        if len(_TELLING_FIELD.findall(body)) > 1:
            raise export.damaged(reading, f"article {number}", "it runs into the next article")
        metadata = _metadata(blocks[:body_start], blocks[body_end:])
        yield {**metadata, "text": body.removeprefix("BODY:").strip()}
    _check_all_there(reading, text, openings)


def _blocks(article: str) -> list[str]:
    """Return an article's blocks. The fields that bound the body are blocks, however spaced."""
    spaced = _TELLING_FIELD.sub(lambda field: f"\n{field[0].strip()}\n", article)
    return _BLANK_LINES.split(spaced.strip())


def _field_name(block: str) -> str | None:
    field = _FIELD.match(block)
    return field[1] if field else None


def _start_of_body(blocks: Sequence[str]) -> int:
    """Return the index of the block that follows the fields above the body."""
    names = [_field_name(block) for block in blocks[:MOST_BLOCKS_IN_HEAD]]
    lengths = [index for index, name in enumerate(names) if name in LENGTH_FIELDS]
    others = [index for index, name in enumerate(names) if name in FIELDS_ABOVE_BODY]
    start = next(iter(lengths or others), min(BLOCKS_ABOVE_FIELDS, len(blocks)))
    while start < len(blocks) and _field_name(blocks[start]) in FIELDS_ABOVE_BODY:
        start += 1
    return start


def _end_of_body(blocks: Sequence[str], start: int) -> int:
    """Return the index of the first of the closing blocks, or the number of blocks if none closes.

    They are sought from the end, as a paragraph of the body may open with "LANGUAGE: " too.
    """
    indices = range(len(blocks) - 1, start - 1, -1)
    load_dates = [index for index in indices if _field_name(blocks[index]) in LOAD_DATE_FIELDS]
    end = load_dates[0] if load_dates else len(blocks)
    while not load_dates and end > start and _COPYRIGHT.match(blocks[end - 1]):
        end -= 1
    while end > start and _is_closing_field(blocks[end - 1]):
        end -= 1
    return end


def _is_closing_field(block: str) -> bool:
    name = _field_name(block)
    return name in FIELDS_BELOW_BODY or bool(name and _SCORED_TERM.search(block))


def _metadata(head: Sequence[str], tail: Sequence[str]) -> dict[str, str]:
    """Return the columns that the blocks above and below the body give."""
    unnamed = [block.strip() for block in head if _field_name(block) not in FIELDS_ABOVE_BODY]
    unnamed = [block for block in unnamed if not _COPYRIGHT.match(block)]
    columns = dict(zip(["source", "date", "headline"], unnamed, strict=False))
    # The lines below the date name the edition.
    columns["date"] = columns.get("date", "").partition("\n")[0]
    for block in [*head, *tail]:
        if column := COLUMN_BY_FIELD.get(_field_name(block) or ""):
            columns[column] = block.partition(":")[2]
    return {column: " ".join(value.split()) for column, value in columns.items()}


def _check_all_there(reading: Reading, text: str, openings: Sequence[re.Match[str]]) -> None:
    """Refuse a file with fewer articles than its cover page lists, or note that it may be so."""
    found = len(openings)
    if requested := _REQUESTED.search(text, 0, openings[0].start()):
        expected = int(requested[2]) - int(requested[1]) + 1
        if found < expected:
            raise export.fewer_than_listed(reading, found, expected)
        return
    [written] = filter(None, openings[-1].groups())
    total = int(written.replace(",", ""))
    if reading.is_whole_corpus and found < total:
        reading.note(PART_OF_SEARCH, count=found, noun="article", detail=f"{total:,}")
