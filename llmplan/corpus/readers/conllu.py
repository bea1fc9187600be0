"""CoNLL-U, a sentence a record. See https://universaldependencies.org/format.html."""

import re
from collections.abc import Iterator, Sequence

import conllu
from conllu.parser import parse_comment_line

from llmplan.corpus import limits, nested
from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

COLUMNS_IN_WORD_LINE = 10
_WORD_ID = re.compile(r"\d+(?:[-.]\d+)?\t")

MASKED_WORDS = NoteKind(
    Importance.WARNING,
    "Counted underscores in place of the words of {count}, first in {place}.",
    advice="Some treebanks leave out licensed text. Restore it first, as their README says.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each sentence, with its comments as columns."""
    export.note_export(reading, "one document a sentence")
    yield from nested.read_trees(reading, _sentences(reading))


def _sentences(reading: Reading) -> nested.Trees:
    """Yield each sentence's first line number, its fields and its size."""
    document = None  # "# newdoc id" holds until the next one
    for number, lines, is_closed in _blocks(reading):
        comments = [line for line in lines if line.startswith("#")]
        fields = {key: value for line in comments for key, value in parse_comment_line(line)}
        document = fields.pop("newdoc id", None if "newdoc" in fields else document)
        if len(comments) == len(lines):
            if "text" in fields or not is_closed:
                raise export.damaged(reading, f"line {number}", "this sentence has no words")
            continue
        text = fields.get("text") or _text_from_words(reading, number, lines)
        if not is_closed and _stops_short(_text_from_words(reading, number, lines), text):
            raise export.damaged(reading, f"line {number}", "this sentence lacks its last words")
        if " " in text and not text.strip("_ "):
            reading.note(MASKED_WORDS, count=1, noun="sentence", at=number)
        fields["text"] = text
        if document:
            fields["document"] = document
        yield number, fields, sum(map(len, comments)) + len(text)


def _blocks(reading: Reading) -> Iterator[tuple[int, list[str], bool]]:
    """Yield each sentence's first line number, its lines, and whether a blank line closes it."""
    lines: list[str] = []
    characters = 0
    number = 0
    with reading.open_text() as stream:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                if lines:
                    yield number - len(lines), lines, True
                lines = []
                characters = 0
                continue
            if not line.startswith("#") and not _is_word_line(line):
                problem = f"this is no comment, and no word with {COLUMNS_IN_WORD_LINE} columns"
                raise export.damaged(reading, f"line {number}", problem)
            characters += len(line)
            if characters > limits.MAX_DOCUMENT:
                raise reading.too_long(number - len(lines))
            lines.append(line)
    if lines:
        yield number + 1 - len(lines), lines, False


def _is_word_line(line: str) -> bool:
    return line.count("\t") == COLUMNS_IN_WORD_LINE - 1 and bool(_WORD_ID.match(line))


def _text_from_words(reading: Reading, number: int, lines: Sequence[str]) -> str:
    """Return a sentence as its words spell it, for files from before "# text" was required."""
    with reading.library_errors(f"Mend the sentence on line {number}"):
        words = conllu.parse_token_and_metadata("".join(lines))
    pieces = []
    last_contracted = 0
    for word in words:
        if isinstance(word["id"], tuple):
            _, sign, last = word["id"]
            if sign == ".":  # a word that is only implied
                continue
            last_contracted = last  # German "zum", whose parts "zu" and "dem" follow it
        elif word["id"] <= last_contracted:
            continue
        has_space_after = (word.get("misc") or {}).get("SpaceAfter") != "No"
        pieces.append(word["form"] + " " if has_space_after else word["form"])
    return "".join(pieces).rstrip()


def _stops_short(words: str, text: str) -> bool:
    """Return whether a sentence's words spell only the start of its text."""
    words = "".join(words.split())
    text = "".join(text.split())
    return text.startswith(words) and len(words) < len(text)
