"""Counting the texts of many requests, of which those that recur are tokenized only once."""

from collections.abc import Sequence

import numpy as np

from llmplan.counting.engines import BREAK_EVEN_CHARACTERS, Engines
from llmplan.errors import InputError
from llmplan.ranges import Range
from llmplan.tokenizers.base import Encoded, Ints, Tokenizer
from llmplan.tokenizers.fast import EngineMismatch
from llmplan.tokenizers.load import counts_from
from llmplan.wording import Wording

SHORTEST_REMEMBERED = 200  # characters; a shorter text is quicker to count again
# Two generations of texts are remembered, each of this many characters. A text that is still in
# use moves to the newer one, and so is never forgotten.
CHARACTERS_A_GENERATION = 4_000_000


class RecurringTextCounter:
    """Counts texts with one tokenizer, and remembers the latest long ones."""

    def __init__(self, tokenizer: Tokenizer, *, reference_only: bool = False) -> None:
        self.engines = Engines(reference_only=reference_only)
        self._tokenizer = tokenizer
        self._newer: dict[str, Sequence[int]] = {}
        self._older: dict[str, Sequence[int]] = {}
        self._characters_remembered = 0
        self._characters_encoded = 0

    def count(self, texts: Sequence[str]) -> Range[Ints]:
        """Return the tokens of each text."""
        tokens: dict[str, Sequence[int]] = dict.fromkeys(texts, ())  # point, low and high
        long_texts = [text for text in tokens if len(text) >= SHORTEST_REMEMBERED]
        for text in long_texts:
            tokens[text] = self._newer.get(text) or self._older.get(text, ())
        if unknown := [text for text, counts in tokens.items() if not counts]:
            counts = counts_from(self._tokenizer, self._encode(unknown), unknown)
            by_text = zip(*(scenario.tolist() for scenario in counts), strict=True)
            tokens.update(zip(unknown, by_text, strict=True))
        for text in long_texts:
            self._remember(text, tokens[text])
        table = np.array([tokens[text] for text in texts], np.int64).reshape(-1, len(Range._fields))
        return Range(*table.T)

    def _remember(self, text: str, tokens: Sequence[int]) -> None:
        if text in self._newer:
            return
        if self._characters_remembered > CHARACTERS_A_GENERATION:
            self._older = self._newer
            self._newer = {}
            self._characters_remembered = 0
        self._newer[text] = tokens
        self._characters_remembered += len(text)

    def _encode(self, texts: Sequence[str]) -> Encoded:
        """Return the texts' ids, from the fast engine once there has been enough to repay it."""
        source = self._tokenizer.source
        break_even = BREAK_EVEN_CHARACTERS[source.family]
        was_below = self._characters_encoded < break_even
        self._characters_encoded += sum(map(len, texts))
        if was_below and self._characters_encoded >= break_even and not self.engines.reference_only:
            self.engines.load_fast(source)
        try:
            return self.engines.engine_for(source).encode(texts)
        except EngineMismatch:
            raise InputError(
                Wording("The fast tokenizer disagreed with the reference. Add {--reference}.")
            ) from None
