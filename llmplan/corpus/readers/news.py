"""Exports of the news databases Nexis and Factiva, which hold many articles in one file.

They are saved as text, Word, RTF, HTML or PDF. So the reader of each of those formats passes the
file's text through `documents`, which yields its articles if it has any.
"""

from collections.abc import Iterable

from llmplan.corpus.formats import FORMATS
from llmplan.corpus.readers import export, factiva, nexis, nexis_uni
from llmplan.corpus.readers.signs import NEWS_FORMATS
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

COLUMNS = ("text", "headline", "source", "date", "year", "byline", "section", "language")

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
    rows = ({**fields, "year": export.year_in(fields.get("date", ""))} for fields in articles)
    yield from export.records_of(reading, COLUMNS, enumerate(rows, 1))
