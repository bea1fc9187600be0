"""One article of the classic Nexis export, in English, German, French or Dutch.

It is a run of blocks with blank lines between them, or of lines in a PDF:

    source | date | headline | BYLINE: | LENGTH: | body | LOAD-DATE: | LANGUAGE: | Copyright

Only fields with known names bound the body, since a transcript's lines also open with "NAME: ".
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from llmplan.corpus.readers import export

LOAD_DATE_FIELDS = {"LOAD-DATE", "UPDATE", "DATE-CHARGEMENT"}
LANGUAGE_FIELDS = {"LANGUAGE", "SPRACHE", "LANGUE", "TAAL"}
HEAD_COLUMN_BY_FIELD = {
    **dict.fromkeys(["HEADLINE", "TITRE", "KOP"], "headline"),
    **dict.fromkeys(["BYLINE", "AUTOR", "AUTEUR", "SIGNATURE"], "byline"),
    **dict.fromkeys(["SECTION", "RUBRIK", "RUBRIQUE"], "section"),
}
COLUMN_BY_FIELD = {**HEAD_COLUMN_BY_FIELD, **dict.fromkeys(LANGUAGE_FIELDS, "language")}
FIELDS_ABOVE_BODY = {
    *HEAD_COLUMN_BY_FIELD,
    *("DATELINE", "HIGHLIGHT", "SOURCE", "SERIES", "SHOW", "ANCHORS", "GUESTS"),
    *("ENCART", "CHAPEAU", "ORIGINE-DEPECHE", "ORTSZEILE"),
}
FIELDS_BELOW_BODY = {
    *LOAD_DATE_FIELDS,
    *LANGUAGE_FIELDS,
    *("URL", "GRAPHIC", "GRAFIK", "GRAPHIQUE", "NOTES", "CORRECTION", "CORRECTION-DATE", "TYPE"),
    *("PUBLICATION-TYPE", "DOCUMENT-TYPE", "JOURNAL-CODE", "SUBJECT", "COMPANY", "ORGANIZATION"),
    *("TICKER", "INDUSTRY", "PERSON", "CITY", "STATE", "COUNTRY", "GEOGRAPHIC", "SUJET"),
    *("SOCIETE", "PERSONNE", "ORGANISATION", "LOCALISATION-GEO", "TYPE-PUBLICATION"),
    *("PUB-TYPE", "PUB-SUBJECT", "ZEITUNGS-CODE", "CODE-REVUE"),
}
BLOCKS_ABOVE_FIELDS = 3  # the source, the date and the headline
MOST_BLOCKS_ABOVE_DATE = 6  # the lines of a copyright notice may each be a block
MOST_BLOCKS_IN_HEAD = 16
MOST_LINES_IN_FIELD = 5  # of a PDF, where nothing shows whether a line goes on with a field
LONGEST_DATE = 60  # characters, with the weekday, the time and the edition

_LENGTH = (
    r"(?:LENGTH|LÄNGE|LONGUEUR|LENGTE):\s*\d[\d,.]*"
    r"(?:[^\S\n]+(?i:words?|wörter|woerter|mots|woorden|palabras|parole|palavras))?"
)
# The fields that no prose has.
TELLING_FIELD = export.whole_line(rf"{_LENGTH}|(?:LOAD-DATE|DATE-CHARGEMENT):.*")
_LENGTH_FIELD = re.compile(_LENGTH)
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_UNSPACED_HEAD = re.compile(rf"(?:\n[^\S\n]*\S.*){{{BLOCKS_ABOVE_FIELDS}}}")
_FIELD = re.compile(r"\s*([A-ZÄ][A-ZÄ-]+):(?:\s|$)")
_NAME_ABOVE_VALUE = re.compile(r"^(HIGHLIGHT:|CHAPEAU:)\s+", re.MULTILINE)
_BODY_HEADING = re.compile(r"\s*(?:BODY|TEKST):\s*")
_OTHER_BODY_HEADING = re.compile(r"\s*(?:TEXT|ARTICLE):\s*")
_SCORED_TERM = re.compile(r"[A-Z)]\s+\(\d+%\)\s*\Z")  # ends a list of index terms: ENERGY (90%)
_COPYRIGHT = re.compile(
    r"\s*(?:Copyright\b|©|All Rights Reserved|Alle Rechte|Tous Droits)", re.IGNORECASE
)
_EDITION = re.compile(r"\b(?:Edition|Ausgabe)\b", re.IGNORECASE)
_RUNNING_HEAD = re.compile(r"^Page \d+(?:\n.+){0,3}(?:\n\n|\n?\Z)", re.MULTILINE)


class Article(NamedTuple):
    """The parts of an article."""

    columns: dict[str, str]  # its body is the text
    has_closing_fields: bool


def read_article(text: str) -> Article:
    """Return the parts of the text that follows an opening line."""
    text = _NAME_ABOVE_VALUE.sub(r"\1 ", text)
    is_by_line = bool(_UNSPACED_HEAD.match(text))
    blocks = _lines(text) if is_by_line else _blocks(text)
    end = _start_of_closing_fields(blocks)
    has_closing_fields = end < len(blocks)
    start = _start_of_body(blocks[:end])
    if has_closing_fields and not is_by_line and _has_fields_below_body(blocks[:end]):
        while _is_head_field(blocks[end - 1]):
            end -= 1
        start = _past_head_fields(blocks[:end], BLOCKS_ABOVE_FIELDS)
    body = ("\n" if is_by_line else "\n\n").join(blocks[start:end])
    if heading := _BODY_HEADING.match(body):
        body = body[heading.end() :]
    columns = {**_metadata(blocks[:start], blocks[end:]), "text": body.strip()}
    return Article(columns, has_closing_fields)


def has_date(text: str) -> bool:
    """Return whether the text that follows an opening line starts with a source and a date."""
    return _index_of_date(text.strip().replace("\n\n", "\n").split("\n")) is not None


def _blocks(text: str) -> list[str]:
    """Return an article's blocks. The fields that bound the body are blocks, however spaced."""
    spaced = TELLING_FIELD.sub(lambda field: f"\n{field[0].strip()}\n", text)
    return _BLANK_LINES.split(spaced.strip())


def _lines(text: str) -> list[str]:
    """Return the lines of an article whose fields are not spaced, less a PDF's running heads."""
    first_line, *later_lines = _RUNNING_HEAD.sub("", text).strip().split("\n")
    lines = [first_line]
    for line in later_lines:
        # Index terms are in capitals, which shows where they run on.
        has_more_terms = _is_closing_field(lines[-1]) and line.isupper() and not _field_name(line)
        if has_more_terms or not line.strip():
            lines[-1] += f"\n{line}"
        else:
            lines.append(line)
    return lines


def _field_name(block: str) -> str | None:
    field = _FIELD.match(block)
    return field[1] if field else None


def _is_head_field(block: str) -> bool:
    return _field_name(block) in FIELDS_ABOVE_BODY or bool(_LENGTH_FIELD.fullmatch(block.strip()))


def _is_closing_field(block: str) -> bool:
    name = _field_name(block)
    return name in FIELDS_BELOW_BODY or bool(name and _SCORED_TERM.search(block))


def _start_of_closing_fields(blocks: Sequence[str]) -> int:
    """Return the index of the first of the closing blocks, or the number of blocks if none closes.

    They are sought from the end, as a paragraph of the body may open with "LANGUAGE: " too.
    """
    end = len(blocks)
    while end and _COPYRIGHT.match(blocks[end - 1]):
        end -= 1
    names = [_field_name(block) for block in blocks]
    load_dates = [index for index, name in enumerate(names) if _is_load_date(name, blocks[index])]
    if load_dates:
        end = load_dates[-1]
    # A correction or a caption may run over several blocks between the language and the end.
    languages = [index for index, name in enumerate(names) if name in LANGUAGE_FIELDS]
    if languages and languages[-1] + 1 < end and _is_closing_field(blocks[languages[-1] + 1]):
        end = languages[-1]
    while end and _is_closing_field(blocks[end - 1]):
        end -= 1
    return end


def _is_load_date(name: str | None, block: str) -> bool:
    # UPDATE is the German name, but it also opens paragraphs in English.
    is_date = len(block) <= LONGEST_DATE and bool(export.year_in(block))
    return name in LOAD_DATE_FIELDS and (name != "UPDATE" or is_date)


def _start_of_body(blocks: Sequence[str]) -> int:
    """Return the index of the block that follows the fields above the body."""
    head = blocks[:MOST_BLOCKS_IN_HEAD]
    lengths = [index for index, block in enumerate(head) if _LENGTH_FIELD.fullmatch(block.strip())]
    others = [i for i, block in enumerate(head) if _field_name(block) in HEAD_COLUMN_BY_FIELD]
    date = _index_of_date(head)
    # Without any field, the headline is the block below the date.
    below_headline = 0 if date is None else date + 2
    others = [index for index in others if index <= below_headline + BLOCKS_ABOVE_FIELDS]
    start = _past_head_fields(blocks, next(iter(lengths or others), below_headline))
    if start < len(blocks) and _OTHER_BODY_HEADING.fullmatch(blocks[start]):
        return start + 1
    nearby = enumerate(blocks[start : start + MOST_LINES_IN_FIELD], start)
    return next((index for index, block in nearby if _BODY_HEADING.fullmatch(block)), start)


def _past_head_fields(blocks: Sequence[str], start: int) -> int:
    while start < len(blocks) and _is_head_field(blocks[start]):
        start += 1
    return min(start, len(blocks))


def _has_fields_below_body(blocks: Sequence[str]) -> bool:
    """Return whether the length follows the body, as it does in some sources up to 2003."""
    if not blocks or not _LENGTH_FIELD.fullmatch(blocks[-1].strip()):
        return False
    unnamed = [block for block in blocks if not _is_head_field(block)]
    has_other_length = any(_LENGTH_FIELD.fullmatch(block.strip()) for block in blocks[:-1])
    return len(unnamed) > BLOCKS_ABOVE_FIELDS and not has_other_length


def _index_of_date(blocks: Sequence[str]) -> int | None:
    """Return the index of the first block below the source that opens with a date, if any."""
    for index, block in enumerate(blocks[1 : MOST_BLOCKS_ABOVE_DATE + 1], 1):
        line = _first_line(block)
        if len(line) <= LONGEST_DATE and export.year_in(line) and not _COPYRIGHT.match(line):
            return index
    return None


def _first_line(block: str) -> str:
    return block.strip().partition("\n")[0].strip()


def _source_date_and_headline(blocks: Sequence[str]) -> dict[str, str]:
    """Return the columns that are known only by their places around the date."""
    date = _index_of_date(blocks)
    if date is None:
        return dict(zip(["source", "date", "headline"], blocks, strict=False))
    # The source may follow a copyright notice in the same block.
    above = [block.split("All Rights Reserved")[-1] for block in blocks[:date]]
    above = [block for block in above if block.strip() and not _COPYRIGHT.match(block)]
    source, *others_above = above or [blocks[date - 1].strip().rpartition("\n")[2]]
    below = [block for block in blocks[date + 1 :] if not _COPYRIGHT.match(block)]
    if len(below) > 1 and _EDITION.search(below[0]):
        del below[0]
    headline = " ".join(below or others_above)
    # Any lines below the date name the edition.
    return {"source": source, "date": _first_line(blocks[date]), "headline": headline}


def _metadata(head: Sequence[str], tail: Sequence[str]) -> dict[str, str]:
    """Return the columns that the blocks above and below the body give."""
    columns = _source_date_and_headline([block for block in head if not _is_head_field(block)])
    for block in [*head, *tail]:
        if column := COLUMN_BY_FIELD.get(_field_name(block) or ""):
            columns[column] = block.partition(":")[2]
        elif _LENGTH_FIELD.fullmatch(block.strip()):
            columns["length"] = block
    return {column: " ".join(value.split()) for column, value in columns.items()}
