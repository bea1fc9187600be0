"""Exports of the news databases Nexis and Factiva, which hold many articles in one file.

They are saved as text, Word, RTF, HTML or PDF. So the reader of each of those formats passes the
file's text through `documents`, which yields its articles if it has any.
"""

import re
from collections.abc import Iterable, Iterator

from llmplan.corpus.formats import FORMATS
from llmplan.corpus.readers import export, factiva, nexis, nexis_uni
from llmplan.corpus.readers.signs import NEWS_FORMATS
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

COLUMNS = ("text", "headline", "source", "date", "year", "byline", "section", "language")
# A stated length takes in the headline and captions, so only a large shortfall means anything.
LEAST_SHARE_OF_LENGTH = 0.5
SHORTEST_LENGTH_CHECKED = 100  # words

_STATED_LENGTH = re.compile(r"\d{1,3}(?:[,. ]?\d{3}){0,2}(?!\d)")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # in Chinese or Japanese, a character

# Each layout's format, its test of a file's text, and its reader of the articles in that text.
_LAYOUTS = (
    ("nexis", nexis.is_export, nexis.articles),
    ("nexis", nexis_uni.is_export, nexis_uni.articles),
    ("factiva", factiva.is_export, factiva.articles),
)

ARTICLES_AS_ONE = NoteKind(
    Importance.CAVEAT,
    "Read {files} whole, with the fields of every article.",
    advice="{--input-format} {detail} makes a document of each article.",
)
SHORT_BODIES = NoteKind(
    Importance.WARNING,
    "The body of {count} has under half the words that the export states, first in {place}.",
    advice="Check that the full text was downloaded. {--input-format:text} counts a file whole.",
)
ARTICLES_IN_PDF = NoteKind(
    Importance.CAVEAT,
    "A PDF does not mark its running heads and captions, so some in {files} may count as body.",
    advice="A download in Word or RTF has no such doubt.",
)


def documents(reading: Reading, text: str) -> Records:
    """Return a record for each article of an export, or else the whole text as one record."""
    for format_name, is_export, articles in _LAYOUTS:
        if is_export(text) and wants_articles(reading, format_name):
            return records_of(reading, format_name, articles(reading, text))
    if reading.options.input_format in NEWS_FORMATS:
        label = FORMATS[reading.options.input_format].label
        problem = Wording("this is not laid out as {label}. Check {--input-format}.", label=label)
        raise reading.error(problem)
    return reading.one_document(text)


def wants_articles(reading: Reading, format_name: str) -> bool:
    """Return whether an export is to be read as articles, and not in a format that was named."""
    named_format = reading.options.input_format
    if named_format is None or named_format in NEWS_FORMATS:
        return True
    if named_format != "text":  # standard input needs a format, so this may not be a choice
        reading.note(ARTICLES_AS_ONE, detail=format_name)
    return False


def records_of(reading: Reading, format_name: str, articles: Iterable[dict[str, str]]) -> Records:
    """Yield a record for each article."""
    reading.take_for(FORMATS[format_name])
    export.note_export(reading, "one document an article's body")
    if reading.source.format == "pdf":
        reading.note(ARTICLES_IN_PDF)
    yield from export.records_of(reading, COLUMNS, _rows(reading, articles))


def _rows(
    reading: Reading, articles: Iterable[dict[str, str]]
) -> Iterator[tuple[int, export.Fields]]:
    for number, fields in enumerate(articles, 1):
        if _is_short_of_length(fields["text"], fields.get("length", "")):
            reading.note(SHORT_BODIES, count=1, noun="article", at=number)
        yield number, {**fields, "year": export.year_in(fields.get("date", ""))}


def _is_short_of_length(body: str, length: str) -> bool:
    """Return whether a body has far fewer words than a field such as "1,035 words" says."""
    stated = _STATED_LENGTH.search(length)
    stated_words = int(re.sub(r"\D", "", stated[0])) if stated else 0
    if stated_words < SHORTEST_LENGTH_CHECKED:
        return False
    return len(_WORD.findall(body)) < LEAST_SHARE_OF_LENGTH * stated_words
