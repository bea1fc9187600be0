"""Reads word vectors as text: a line for each word, with the word and then its numbers.

GloVe's files are only that. Those of word2vec and fastText open with a line of two whole numbers,
which are how many words follow and how many numbers each has.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from llmplan.corpus.log import ReadLog
from llmplan.corpus.sources import CorpusFile
from llmplan.corpus.streams import open_text
from llmplan.errors import InputError
from llmplan.probe.vectors.model import Floats, WordBlock
from llmplan.units import plural

WORDS_PER_BLOCK = 5000  # so that a file of two million words is never in memory whole
_HEADER = re.compile(r"(?P<words>\d{1,12})[ \t]+(?P<width>\d{1,6})\s*")
_EXPECTED = "A vector file is GloVe's or word2vec's text: on each line a word, then its numbers."


def read_vector_file(path: Path, name: str) -> Iterator[WordBlock]:
    """Yield a file's words and vectors. A damaged line is an error, whichever word it is for."""
    source = CorpusFile(name, name, path, format="lines", size=path.stat().st_size)
    block: dict[str, Floats] = {}
    seen: set[str] = set()
    for word, vector in _entries(source):
        if word not in seen:  # of a repeated word the first holds, as in gensim
            seen.add(word)
            block[word] = vector
        if len(block) == WORDS_PER_BLOCK:
            yield WordBlock(list(block), np.array(list(block.values())))
            block = {}
    if block:
        yield WordBlock(list(block), np.array(list(block.values())))


def _entries(source: CorpusFile) -> Iterator[tuple[str, Floats]]:
    """Yield each line's word and vector, and check their number against any header."""
    lines = _numbered_lines(source)
    first = next(lines, None)
    if first is None:
        raise source.error(f"it is empty. {_EXPECTED}")
    header = _HEADER.fullmatch(first[1])
    width = int(header["width"]) if header else len(_fields(first[1])) - 1
    if not width:
        raise source.error(f"there are no numbers. {_EXPECTED}", f"line {first[0]}")

    count = 0
    for number, line in lines if header else chain([first], lines):
        try:
            yield _parse(line, width)
        except ValueError as problem:
            raise source.error(f"{problem}. {_EXPECTED}", f"line {number}") from None
        count += 1
    if header and not 0 < count == int(header["words"]):
        stated = plural(int(header["words"]), "word")
        raise source.error(f"its first line says {stated}, but {count:,} follow. Is it cut short?")


def _numbered_lines(source: CorpusFile) -> Iterator[tuple[int, str]]:
    try:
        with open_text(source, ReadLog(), encoding=None) as text:
            yield from ((number, line) for number, line in enumerate(text, 1) if line.strip())
    except InputError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        # The reader's own advice is --encoding, which is for the corpus.
        raise source.error(f"it is not UTF-8 text, and may be binary. {_EXPECTED}") from error


def _fields(line: str) -> list[str]:
    # `split()` would also cut at a no-break space, which some published words hold.
    return list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))


def _parse(line: str, width: int) -> tuple[str, Floats]:
    """Return a line's word and its vector, or raise a `ValueError` that says what is wrong."""
    fields = _fields(line)
    # A few of GloVe's words hold spaces, but a further number is no part of a word.
    word_parts = fields[:-width]
    if not word_parts or _any_number(word_parts[1:]):
        raise ValueError(f"found {plural(len(fields) - 1, 'value')} where {width:,} belong")
    try:
        vector = np.array(fields[-width:], dtype=float)
    except ValueError:
        raise ValueError("a value is not a number") from None
    if not np.isfinite(vector).all():
        raise ValueError("a value is not a finite number")
    return " ".join(word_parts), vector


def _any_number(fields: Iterable[str]) -> bool:
    return any(re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", field) for field in fields)
