"""The export of Nexis Uni and Nexis Advance, which is most often a Word file.

A cover page may list the articles. Then each is a run of lines:

    headline | source | date | Copyright | Length: | Body | ... | Classification | End of Document
"""

import re
from collections.abc import Iterator, Sequence

from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading

COLUMN_BY_FIELD = {name: name.lower() for name in ("Byline", "Section", "Language", "Length")}
CHARACTERS_IN_HEAD = 2000  # above an article's body, which are searched for its length

_BODY = export.whole_line("Body")
_END = export.whole_line("End of Document")
_LENGTH = export.whole_line(r"Length:\s\d[\d,.]* words")
_LOAD_DATE = export.whole_line(r"Load-Date:\s.*")
_LISTED = export.whole_line(r"Documents? \((\d{1,9})\)")
# An article may have a heading "Classification" of its own, but no field then follows it.
_CLASSIFICATION = export.whole_line(r"Classification(?=\s*\n[\w -]+:\s|\s*\Z)")
_GRAPHIC = export.whole_line("Graphic")  # heads the captions
_FIELD = re.compile(r"([A-Z][\w-]+):\s+(.*)")
_FIELD_ABOVE_BODY = re.compile(r"(?:Section|Length|Byline|Dateline|Highlight):\s|Copyright\b|©")


def is_export(text: str) -> bool:
    """Return whether a text has the heading "Body" amid the fields that Nexis puts around it."""
    # Every text file comes through here, and this test is far quicker than the patterns.
    if "Body" not in text or ("Length:" not in text and "End of Document" not in text):
        return False
    body = _BODY.search(text)
    if not body:
        return False
    if _LENGTH.search(text, max(body.start() - CHARACTERS_IN_HEAD, 0), body.start()):
        return bool(
            _END.search(text) or _LISTED.search(text) or "Copyright" in text[: body.start()]
        )
    end = _END.search(text, body.end())
    if not end:
        return False
    next_body = _BODY.search(text, end.end())
    closing_field = _LOAD_DATE.search(text, body.end()) or _CLASSIFICATION.search(text, body.end())
    return bool(next_body or closing_field)


def articles(reading: Reading, text: str) -> Iterator[dict[str, str]]:
    """Yield the columns of each article."""
    *whole_articles, rest = _END.split(text)
    for number, article in enumerate(whole_articles, 1):
        head, *bodies = _BODY.split(article, maxsplit=1)
        body, tail = _split_off_tail("".join(bodies))
        if _LENGTH.search(body) and _BODY.search(body):
            raise export.damaged(reading, f"article {number}", "it runs into the next article")
        yield {**_metadata(head, tail), "text": body.strip()}
    found = len(whole_articles)
    if rest.strip():
        raise export.damaged(reading, f"article {found + 1}", 'it has no "End of Document"')
    listed = _LISTED.search(text, 0, CHARACTERS_IN_HEAD)
    if listed and found < int(listed[1]):
        raise export.fewer_than_listed(reading, found, int(listed[1]))


def _split_off_tail(below_heading: str) -> tuple[str, str]:
    """Return an article's body, and the captions and fields that follow it."""
    end = len(below_heading)
    for heading in _LOAD_DATE, _CLASSIFICATION, _GRAPHIC:  # from the last to the first
        if matches := list(heading.finditer(below_heading, 0, end)):
            end = matches[-1].start()
    return below_heading[:end], below_heading[end:]


def _metadata(head: str, tail: str) -> dict[str, str]:
    """Return the columns that the lines above and below the body give."""
    head_lines = _filled_lines(head)
    columns = _headline_source_and_date(head_lines)
    for line in [*head_lines, *_filled_lines(tail)]:
        field = _FIELD.match(line)
        if field and field[1] in COLUMN_BY_FIELD:
            columns[COLUMN_BY_FIELD[field[1]]] = field[2]
    return columns


def _headline_source_and_date(lines: Sequence[str]) -> dict[str, str]:
    """Return the three lines that end with the date. They are sought upward, past a cover page."""
    for index in reversed(range(len(lines))):
        if export.year_in(lines[index]) and not _FIELD_ABOVE_BODY.match(lines[index]):
            upward = reversed(lines[: index + 1])
            return dict(zip(["date", "source", "headline"], upward, strict=False))
    return {}


def _filled_lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]
