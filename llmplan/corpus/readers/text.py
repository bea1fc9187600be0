"""A whole text file as one document, with checks that it is not a table or a list in disguise."""

import io
import re
from typing import IO

from llmplan.corpus import limits, streams
from llmplan.corpus.columns import usual_text_columns
from llmplan.corpus.readers import news, signs
from llmplan.corpus.readers.json import TWITTER_ARCHIVE
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

# A file looks like a list of texts if it has at least so many lines, their mean length is below so
# many characters, and there are more than so many of them for each blank line.
LEAST_LINES_IN_LIST = 10
SHORT_LINE = 500
LINES_PER_BLANK_LINE = 10
STRAY_NULS = 10  # allowed in a file whose name says that it is text; more make it a binary file
OTHER_SIGNATURES = ("%PDF-", "{\\rtf")
LONGEST_HEADER = 10_000  # characters
MOST_WORDS_IN_NAME = 3  # of a column

_JSON_OBJECT = re.compile(r'\{\s*"[^"\n]*"\s*:')
_JSON_OBJECT_OR_ARRAY = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# ParlaMint's text files and the Leipzig corpora open each line with an id and a tab.
_LINES_WITH_IDS = re.compile(r"(?:[\w.-]*\d\t[^\t\n]*\n){2}[\w.-]*\d\t")

LINES_WITH_IDS = NoteKind(
    Importance.WARNING,
    "Read {files} as plain text, with the ids that seem to open the lines.",
    advice="For a text a line, add {--input-format:tsv} {--no-header} {--no-quotes} {--text:2}.",
)
MANY_SHORT_LINES = NoteKind(
    Importance.WARNING,
    "{files} was read as one document, but has {count}.",
    advice="If each is a text of its own, add {--input-format} lines.",
)
LOOKS_LIKE_TABLE = NoteKind(
    Importance.WARNING,
    "Read {files} as plain text, but the first line looks like {detail}.",
    advice="If so, add {--input-format} {detail}.",
)


def read(reading: Reading) -> Records:
    """Yield the file as one record, unless it turns out to be an export."""
    with reading.open_bytes() as stream:
        if format_name := signs.format_of(reading, streams.first_block(stream)):
            yield from reading.hand_over(format_name, stream)
            return
        text = _whole_text(reading, stream)
    yield from news.documents(reading, text)
    is_one_document = reading.source.read_as.unit == "file"
    if is_one_document and reading.is_whole_corpus and not reading.options.input_format:
        _warn_of_many_short_lines(reading, text)


def _whole_text(reading: Reading, stored: IO[bytes]) -> str:
    # One emoji makes Python keep a text at four bytes a character, so it is gathered as UTF-8.
    gathered = io.BytesIO()
    characters = 0
    with streams.decoded(stored, reading.source, reading.options.encoding, by_line=False) as stream:
        while block := stream.read(streams.BLOCK_SIZE):
            if not characters and not reading.options.input_format:
                _check_is_plain_text(reading, block)
            characters += len(block)
            if characters > limits.MAX_DOCUMENT:
                remedy = Wording("If each line is a text, add {--input-format} lines")
                raise reading.too_long(remedy=remedy)
            gathered.write(block.encode())
    return gathered.getvalue().decode()


def _warn_of_many_short_lines(reading: Reading, text: str) -> None:
    lines = text.count("\n")
    if not text.endswith("\n"):
        lines += 1
    are_short = len(text) < SHORT_LINE * lines
    few_are_blank = text.count("\n\n") * LINES_PER_BLANK_LINE < lines
    if lines >= LEAST_LINES_IN_LIST and are_short and few_are_blank:
        reading.note(MANY_SHORT_LINES, count=lines, noun="short line")


def _check_is_plain_text(reading: Reading, start: str) -> None:
    """Refuse a file that starts like another format, or only warn if its name says it is text."""
    is_named_as_text = reading.source.format is not None
    nuls_allowed = STRAY_NULS if is_named_as_text else 0
    if start.count("\0") > nuls_allowed or start.startswith(OTHER_SIGNATURES):
        raise reading.error(
            Wording("this is not plain text. Name its format with {--input-format}.")
        )
    table_format = _table_format(start)
    if table_format is None:
        if _LINES_WITH_IDS.match(start):
            reading.note(LINES_WITH_IDS)
        return
    if not is_named_as_text:
        problem = Wording(
            "this looks like {label}, not one document. Add {--input-format} {name}, "
            "or {--input-format} text to count it as it stands.",
            label=table_format.upper(),
            name=table_format,
        )
        raise reading.error(problem)
    reading.note(LOOKS_LIKE_TABLE, detail=table_format)


def _table_format(start: str) -> str | None:
    """Return the format of the table that a file starts like, or None if it starts like prose."""
    first_line, _, rest = start.lstrip().partition("\n")
    if _JSON_OBJECT.match(first_line) and (first_line.rstrip().endswith("}") or not rest):
        return "jsonl"
    if _JSON_OBJECT_OR_ARRAY.match(start) or TWITTER_ARCHIVE.match(start):
        return "json"
    if re.fullmatch("sep=.", first_line):
        return "csv"
    if not rest.strip():
        return None
    for delimiter in "\t,;|":
        names = [cell.strip(' "') for cell in first_line[:LONGEST_HEADER].split(delimiter)]
        if names == ["text"]:
            return "csv"
        if len(names) > 1 and delimiter in rest and _is_header(names):
            return "tsv" if delimiter == "\t" else "csv"
    return None


def _is_header(cells: list[str]) -> bool:
    # Prose can hold ", text," too, but not between names of a word or two.
    for cell in cells:
        if len(cell.split()) > MOST_WORDS_IN_NAME or cell.endswith((".", "!", "?")):
            return False
    return bool(usual_text_columns(cells))
