"""The figures of a text that are sums over its tokens, and so can be added up piece by piece.

For a public tokenizer that is just their number. A fitted estimator also needs their weights.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from llmplan.tokenizers import estimate
from llmplan.tokenizers.base import Encoded, Ints, Tokenizer


class TokenSums(NamedTuple):
    """Several texts' sums, and their first tokens, which an estimator weighs differently."""

    sums: Ints  # a column for each text; the first row has its tokens, and the others its weights
    first_ids: Ints

    @property
    def tokens(self) -> Ints:
        """The number of each text's tokens."""
        tokens: Ints = self.sums[0]
        return tokens

    def at(self, positions: Ints) -> "TokenSums":
        """Return those of the texts at these positions."""
        return TokenSums(self.sums[:, positions], self.first_ids[positions])


class TokenAdder:
    """Gives the sums that some tokenizers need, all of which share a vocabulary."""

    def __init__(self, tokenizers: Iterable[Tokenizer]) -> None:
        named = dict.fromkeys(tokenizer.estimator for tokenizer in tokenizers)
        # The estimator for an unknown vocabulary has the number of tokens as its point.
        self.fitted = [name for name in named if name and name != estimate.UNKNOWN]

    def add_up(self, encoded: Encoded) -> TokenSums:
        """Return the sums of these texts."""
        weights = [estimate.added_weights(estimator, encoded) for estimator in self.fitted]
        return TokenSums(np.vstack([encoded.lengths, *weights]), estimate.first_ids(encoded))

    def estimate(self, estimator: str, texts: TokenSums) -> Ints:
        """Return the point estimate for each of these texts, unless it is decomposed Unicode."""
        first_row = 1 + self.fitted.index(estimator) * len(estimate.ENDS)
        weights = texts.sums[first_row : first_row + len(estimate.ENDS)]
        return estimate.point_from_weights(estimator, weights, texts.first_ids)
