"""Counting one very long document in pieces, so that memory never holds all its tokens at once.

The text is cut at boundaries, which no token crosses (see `boundaries.py`). A tokenizer may treat
the start of a text specially, as SentencePiece does by adding a space. So each later piece is given
a letter to follow, as it follows one in the document, and that letter is then taken off again:

    T("Order in the house") = T("Order in") + T("a the house") - T("a")

The same sum gives the document's characters, bytes and words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from llmplan.corpus.documents import Document
from llmplan.counting.batch import (
    LONG_DOCUMENT_CHARACTERS,
    CountedDocuments,
    Measurements,
    batched,
    count_batch,
)
from llmplan.counting.boundaries import CJK_STOPS, LETTER_OR_DIGIT, WHITE_SPACE, word_enders
from llmplan.counting.distortion import Distortion
from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints, Tokenizer, Vocabulary, VocabularyFile

PIECE_CHARACTERS = 2**14  # short, so that the share which the reference recounts is many pieces
LEADING_LETTER = "a"


def count_batch_or_pieces(
    documents: Sequence[Document],
    measurements: Measurements,
    engine_for: Callable[[VocabularyFile], Vocabulary],
) -> CountedDocuments:
    """Return what `count_batch` does, in little memory even if the batch is one long document."""
    is_long = len(documents) == 1 and len(documents[0].text) >= LONG_DOCUMENT_CHARACTERS
    # An estimate is no sum of its pieces' estimates, and nor are the joins with a prompt.
    adds_up = all(tokenizer.exact for tokenizer in measurements.tokenizers)
    if is_long and adds_up and not measurements.counted_layouts:
        return _count_in_pieces(documents[0], measurements, engine_for)
    return count_batch(documents, measurements, engine_for)


def _count_in_pieces(
    document: Document,
    measurements: Measurements,
    engine_for: Callable[[VocabularyFile], Vocabulary],
) -> CountedDocuments:
    texts = _pieces(document.text, _shared_word_enders(measurements))
    pieces = (Document(text, "", None) for text in texts)
    counted = [count_batch(batch, measurements, engine_for) for batch in batched(pieces)]
    letter = count_batch([document._replace(text=LEADING_LETTER)], measurements, engine_for)
    cuts = sum(len(batch.characters) for batch in counted) - 1

    def total(column_of: Callable[[CountedDocuments], Ints]) -> Ints:
        of_pieces = np.concatenate([column_of(batch) for batch in counted])
        return int(of_pieces.sum()) - cuts * column_of(letter)

    counts = {}
    distortions = {}
    for tokenizer in measurements.tokenizers:
        tokens = total(partial(_tokens, tokenizer))
        counts[tokenizer] = Range.exactly(tokens)
        if measurements.describe:
            of_pieces = sum((batch.distortions[tokenizer] for batch in counted), Distortion())
            unknown = of_pieces.unknown - cuts * letter.distortions[tokenizer].unknown
            distortions[tokenizer] = Distortion(tokens.item(), unknown, of_pieces.decomposed)
    return replace(
        letter,  # which has the document's id and group
        characters=total(attrgetter("characters")),
        utf8_bytes=total(attrgetter("utf8_bytes")),
        words=total(attrgetter("words")) if measurements.counts_words else None,
        counts=counts,
        distortions=distortions,
    )


def _tokens(tokenizer: Tokenizer, batch: CountedDocuments) -> Ints:
    return batch.counts[tokenizer].point


def _shared_word_enders(measurements: Measurements) -> str:
    """Return the characters that make a boundary in every one of the vocabularies."""
    enders = set(WHITE_SPACE + CJK_STOPS)
    for source in measurements.vocabularies:
        enders &= set(word_enders(source))
    return "".join(enders)


def _pieces(text: str, enders: str) -> Iterator[str]:
    """Yield a text's pieces, each after the first with its leading letter.

    A stretch that has no boundary stays whole, however long it is.
    """
    start = 0
    lead = ""
    if enders:
        boundary = re.compile(f"{LETTER_OR_DIGIT}(?=[{enders}])")
        while last_letter := boundary.search(text, start + PIECE_CHARACTERS):
            yield lead + text[start : last_letter.end()]
            start = last_letter.end()
            lead = LEADING_LETTER
    yield lead + text[start:]
