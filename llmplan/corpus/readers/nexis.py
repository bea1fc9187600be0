"""The classic export of Nexis, in which a line such as "1 of 3 DOCUMENTS" opens each article."""

import re
from collections.abc import Iterator, Sequence

from llmplan.corpus.readers import export
from llmplan.corpus.readers.nexis_article import TELLING_FIELD, has_date, read_article
from llmplan.corpus.reading import Reading
from llmplan.notes import Importance, NoteKind

CHARACTERS_IN_HEAD = 1000  # of an article, which are searched for its date

_COUNT = r"\d[\d,]{0,10}"
# The line that opens an article. Its group is the number of articles that the search found.
_OPENING = export.whole_line(
    rf"(?:FOCUS - )?{_COUNT} of ({_COUNT}) (?i:documents?)"
    rf"|Do[ck]ument {_COUNT} (?:of|von|de) ({_COUNT})"
)
_WORD_OF_OPENING = re.compile("DOCUMENT|Do[ck]ument")
_REQUEST = "Download Request|Ausgabeauftrag|Printopdracht"
_COVER_PAGE = re.compile(rf"^ *(?:{_REQUEST}|Time Of Request):", re.MULTILINE)
_REQUESTED = re.compile(rf"(?:{_REQUEST}):[^\d\n]*(\d{{1,9}})-(\d{{1,9}}) *\n")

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
    if not first:
        return False
    above = text[: first.start()]
    is_at_top = not above.strip() or bool(_COVER_PAGE.search(above))
    has_second = bool(_OPENING.search(text, first.end()))
    if TELLING_FIELD.search(text, first.end()):
        return is_at_top or has_second
    # A download may leave those fields out. Other databases write "Document 1 of 3" too.
    if not is_at_top or "DOCUMENT" not in first[0]:
        return False
    return has_second or has_date(text[first.end() : first.end() + CHARACTERS_IN_HEAD])


def articles(reading: Reading, text: str) -> Iterator[dict[str, str]]:
    """Yield the columns of each article."""
    openings = list(_OPENING.finditer(text))
    ends = [*(opening.start() for opening in openings[1:]), len(text)]
    # A download may have no closing fields at all, and then their lack is no sign of a cut.
    may_be_cut = len(openings) == 1
    for number, (opening, end) in enumerate(zip(openings, ends, strict=True), 1):
        article = read_article(text[opening.end() : end])
        if article.has_closing_fields:
            may_be_cut = True
        elif may_be_cut and number == len(openings):
            raise export.damaged(reading, f"article {number}", "it lacks its closing fields")
        if len(TELLING_FIELD.findall(article.columns["text"])) > 1:
            raise export.damaged(reading, f"article {number}", "it runs into the next article")
        yield article.columns
    _check_all_there(reading, text, openings)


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
