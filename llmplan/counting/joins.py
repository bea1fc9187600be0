"""How many tokens a whole message has beyond those of its parts, without tokenizing it whole.

Write T(x) for the tokens of a text x. "Title: " has three tokens and "Order" has one, but "Title:
Order" has three, because the space joins the word. For a message of the parts p1 to pn,

    joins = T(p1 + ... + pn) - T(p1) - ... - T(pn)

To work that out as it stands would tokenize a long prompt again for every row. But no token crosses
a boundary, such as that between a word and the space after it (see `boundaries.py`). So all that
lies between a part's first boundary and its last has the same tokens in the message as in the part
alone. It adds as much to T(message) as to T(part), and can be cut out of both:

    "Read this speech and say whether it is about tax. Title: "   becomes   "Read Title: "

The formula then gives the same figure from a few words a part, however long the prompt and the
document are. A part with fewer than two boundaries, such as a blank or one-word cell, stays whole.
So does a short cell, whose tokens are known already, and which is quicker to tokenize than to cut.

Each part keeps its own start and end. So white space is stripped from the shortened message just as
from the real one, and what a tokenizer does to the start of a text (SentencePiece adds a space)
is the same in both.

An estimate (see `tokenizers/estimate.py`) is not a sum of its parts' estimates, since each of those
is rounded and has an opening. But its tokens' weights add up just as their number does. So the
same formula gives the whole message's weights, and those give its estimate.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import TypeVar

import numpy as np

from llmplan.counting.boundaries import LETTER_OR_DIGIT, word_enders
from llmplan.counting.layout import FilledText, Slot
from llmplan.counting.token_sums import TokenAdder, TokenSums
from llmplan.tokenizers.base import Ints, Tokenizer, Vocabulary, VocabularyFile
from llmplan.tokenizers.estimate import composed_forms
from llmplan.tokenizers.fast import FastVocabulary
from llmplan.tokenizers.load import count_texts

T = TypeVar("T")

NOT_COUNTED = -1  # in place of a text's tokens
# The characters up to which a cell or a document is left whole, on each engine.
SHORT_ON_FAST_ENGINE = 200
SHORT_ON_REFERENCE = 40
# A literal that cannot be shortened is copied into every row's message. Messages are therefore
# tokenized in slices that hold about so many characters of literals.
COPIED_CHARACTERS = 2**20


class JoinCounter:
    """Counts the joins of a batch of rows in one vocabulary.

    `fillings` has what each row puts in each slot, and `known` the sums of each such text alone.
    """

    def __init__(
        self,
        source: VocabularyFile,
        engine: Vocabulary,
        adder: TokenAdder,
        fillings: Mapping[Slot, Sequence[str]],
        known: Mapping[Slot, TokenSums],
    ) -> None:
        self._engine = engine
        self._adder = adder
        self._fillings = fillings
        self._known = known
        self._rows = max(map(len, fillings.values()))
        self._shorten = _shortener(word_enders(source))
        self._shortened: dict[Slot, tuple[list[str], Ints]] = {}
        self._decomposed: dict[Slot, list[int]] = {}
        self._joins: dict[FilledText, TokenSums] = {}

    def joins(self, tokenizer: Tokenizer, texts: Iterable[FilledText]) -> Ints:
        """Return each row's joins, summed over these texts."""
        total = np.zeros(self._rows, np.int64)
        for text in texts:
            if text not in self._joins:
                self._joins[text] = self._joins_of(text)
            if tokenizer.estimator in self._adder.fitted:
                total += self._estimated_joins(tokenizer, text)
            else:
                total += self._joins[text].tokens
        return total

    def _joins_of(self, text: FilledText) -> TokenSums:
        """Return each row's whole text's sums less those of its parts, and its first token."""
        before = self._shorten(text.before)
        after = self._shorten(text.after)
        shortened = [part if isinstance(part, Slot) else self._shorten(part) for part in text.parts]
        literals = [before, after, *(part for part in shortened if isinstance(part, str))]
        sums_of_parts = self._sums(literals).sums.sum(axis=1, keepdims=True)
        parts: list[Iterable[str]] = [repeat("", self._rows)]  # each with a string for every row
        for part in shortened:
            if isinstance(part, Slot):
                fillings, sums = self._shortened_fillings(part)
                parts.append(fillings)
                sums_of_parts = sums_of_parts + sums
            else:
                parts.append(repeat(part, self._rows))

        messages: Iterator[str] = map("".join, zip(*parts, strict=True))
        if text.strip_start:
            messages = map(str.lstrip, messages)
        if text.strip_end:
            messages = map(str.rstrip, messages)
        if before or after:
            messages = (before + message + after for message in messages)
        slices = [self._sums([]), *map(self._sums, _in_slices(messages, literals))]
        sums_of_messages = np.hstack([each.sums for each in slices])
        first_ids = np.hstack([each.first_ids for each in slices])
        return TokenSums(sums_of_messages - sums_of_parts, first_ids)

    def _estimated_joins(self, tokenizer: Tokenizer, text: FilledText) -> Ints:
        """Return the estimate for each row's whole text, less the estimates for its parts."""
        assert tokenizer.estimator
        literals = [part for part in text.parts if isinstance(part, str)]
        slots = [part for part in text.parts if isinstance(part, Slot)]
        of_literals = self._sums(literals)
        sums = self._joins[text].sums + of_literals.sums.sum(axis=1, keepdims=True)
        sums += sum(self._known[slot].sums for slot in slots)
        whole = TokenSums(sums, self._joins[text].first_ids)
        joins = self._adder.estimate(tokenizer.estimator, whole)
        joins -= self._adder.estimate(tokenizer.estimator, of_literals).sum()
        for slot in slots:
            joins -= self._adder.estimate(tokenizer.estimator, self._known[slot])

        # The estimate for decomposed Unicode is no sum over its tokens, so it is made in full.
        decomposed = {row for slot in slots for row in self._decomposed_rows(slot)}
        rows = range(self._rows) if composed_forms(literals) else sorted(decomposed)
        for some in _in_slices(rows, literals):
            parts = [
                [part if isinstance(part, str) else self._fillings[part][row] for row in some]
                for part in text.parts
            ]
            messages = list(map("".join, zip(*parts, strict=True)))
            of_parts = sum(count_texts(tokenizer, part).point for part in parts)
            joins[some] = count_texts(tokenizer, messages).point - of_parts
        return joins

    def _decomposed_rows(self, slot: Slot) -> list[int]:
        if slot not in self._decomposed:
            self._decomposed[slot] = list(composed_forms(self._fillings[slot]))
        return self._decomposed[slot]

    def _shortened_fillings(self, slot: Slot) -> tuple[list[str], Ints]:
        """Return what each row puts in a slot, shortened if it is long, and the sums of that."""
        if slot in self._shortened:
            return self._shortened[slot]
        is_fast = isinstance(self._engine, FastVocabulary)
        short = SHORT_ON_FAST_ENGINE if is_fast else SHORT_ON_REFERENCE
        texts = list(self._fillings[slot])
        known = self._known[slot]
        is_long = np.fromiter(map(len, texts), np.int64, len(texts)) > short
        positions = np.flatnonzero(is_long | (known.tokens == NOT_COUNTED)).tolist()
        for position in positions:
            texts[position] = self._shorten(texts[position])
        sums = known.sums.copy()
        sums[:, positions] = self._sums([texts[position] for position in positions]).sums
        self._shortened[slot] = texts, sums
        return texts, sums

    def _sums(self, texts: Sequence[str]) -> TokenSums:
        return self._adder.add_up(self._engine.encode(texts))


def _in_slices(rows: Iterable[T], literals: Sequence[str]) -> Iterator[list[T]]:
    """Yield as many rows at a time as may each have a copy of these literals."""
    rows_at_a_time = 1 + COPIED_CHARACTERS // (1 + sum(map(len, literals)))
    rows = iter(rows)
    while some_rows := list(islice(rows, rows_at_a_time)):
        yield some_rows


def _shortener(enders: str) -> Callable[[str], str]:
    """Return a function that cuts out of a text all between its first boundary and its last."""
    if not enders:
        return lambda text: text
    # White space at the very end of a text makes no boundary, since it may yet be stripped.
    boundary = rf"{LETTER_OR_DIGIT}(?=[{enders}])(?=\s*+\S)"
    around_middle = re.compile(f"(.*?{boundary}).*{boundary}(.*)", re.DOTALL).match

    def shorten(text: str) -> str:
        ends = around_middle(text)
        return ends[1] + ends[2] if ends else text

    return shorten
