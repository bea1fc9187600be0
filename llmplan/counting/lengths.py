"""Exact histograms of document lengths, whose size does not grow with the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints

# Whole numbers are exact in these up to 9e15, and scaled or sampled corpora need fractions.
Floats = NDArray[np.float64]
Group = str | None  # a value of --by, or None for the whole corpus

# One 64-bit key holds a length in its low bits, up to 68 billion, and a group's number above them.
LENGTH_BITS = 36
LENGTH_MASK = 2**LENGTH_BITS - 1
FEWEST_TO_MERGE = 200_000  # documents; merging sorts every key, so it is done seldom


def in_smallest_type(column: Ints) -> NDArray[Any]:
    """Return whole numbers in the smallest of NumPy's types that holds them all."""
    lowest = int(column.min(initial=0))
    highest = int(column.max(initial=0))
    # A signed type that holds -n - 1 holds n too.
    furthest = min(lowest, -highest - 1) if lowest < 0 else highest
    return column.astype(np.min_scalar_type(furthest))


@dataclass(frozen=True, eq=False)
class Histogram:
    """How many documents have each length. Every distinct length has a bin to itself."""

    lengths: Floats  # ascending
    weights: Floats  # the number of documents that have each length

    @classmethod
    def of(
        cls, lengths: Sequence[float] | Floats, weights: Sequence[float] | Floats
    ) -> "Histogram":
        """Return the histogram of lengths that come in any order, and may repeat."""
        distinct, bins = np.unique(np.asarray(lengths, np.float64), return_inverse=True)
        summed = np.bincount(bins, weights, minlength=len(distinct)).astype(np.float64)
        occupied = summed > 0
        return cls(distinct[occupied], summed[occupied])

    @classmethod
    def merged(cls, parts: Sequence["Histogram"]) -> "Histogram":
        """Return one histogram of the documents of all the parts, of which there may be none."""
        lengths = np.concatenate([np.zeros(0), *(part.lengths for part in parts)])
        weights = np.concatenate([np.zeros(0), *(part.weights for part in parts)])
        return cls.of(lengths, weights)

    @property
    def documents(self) -> float:
        """The number of documents."""
        return float(self.weights.sum())

    @property
    def tokens(self) -> float:
        """The sum of all the documents' lengths."""
        return float((self.lengths * self.weights).sum())

    @property
    def longest(self) -> float:
        """The length of the longest document, or 0 if there is none."""
        return float(self.lengths[-1]) if len(self.lengths) else 0

    def stretched(self, factor: float) -> "Histogram":
        """Return the histogram with every length multiplied by `factor`."""
        return self if factor == 1 else Histogram(self.lengths * factor, self.weights)

    def without(self, lengths: Floats) -> "Histogram":
        """Return the histogram with one document taken out for each of these lengths."""
        taken_out = Histogram(lengths, weights=-np.ones(len(lengths)))
        return Histogram.merged([self, taken_out])

    def length_at_rank(self, rank: float) -> float:
        """Return the length of the document at this rank, where the shortest has rank 0."""
        position = int(np.searchsorted(np.cumsum(self.weights), rank, side="right"))
        last = len(self.lengths) - 1
        return float(self.lengths[min(position, last)])

    def quantile(self, share: float) -> float:
        """Return the length that this share of the documents do not exceed.

        Among n documents it lies at rank share × (n - 1), and is interpolated between the two
        documents around that rank, as R, NumPy and pandas do by default.
        """
        rank, fraction = divmod(share * (self.documents - 1), 1)
        below = self.length_at_rank(rank)
        above = self.length_at_rank(rank + 1)
        return below + fraction * (above - below)


# A corpus under one tokenizer. Where the counts are exact, a range is one histogram three times.
Lengths = dict[Group, Range[Histogram]]


class HistogramBuilder:
    """Builds every group's histogram in one sorted array, so many groups cost no more than few."""

    def __init__(self) -> None:
        self._keys: Ints = np.zeros(0, np.int64)  # each pair of a group and a length, ascending
        self._weights: Floats = np.zeros(0)  # the number of documents that have each key
        self._pending_keys: list[Ints] = []  # one for each document that is yet to be merged
        self._pending_documents = 0

    def add(self, group_numbers: Ints, lengths: Ints) -> None:
        """Add documents, each with the number of its group and its length."""
        self._pending_keys.append((group_numbers << LENGTH_BITS) | lengths)
        self._pending_documents += len(lengths)
        if self._pending_documents > max(FEWEST_TO_MERGE, len(self._keys)):
            self._merge_pending()

    def histograms(self, group_count: int) -> list[Histogram]:
        """Return the histogram of each group, in the order of their numbers."""
        self._merge_pending()
        lengths = (self._keys & LENGTH_MASK).astype(np.float64)
        group_numbers = self._keys >> LENGTH_BITS
        starts = np.searchsorted(group_numbers, np.arange(group_count + 1))
        return [
            Histogram(lengths[start:end], self._weights[start:end])
            for start, end in pairwise(starts)
        ]

    def _merge_pending(self) -> None:
        pending = np.concatenate([np.zeros(0, np.int64), *self._pending_keys])
        new_keys, counts = np.unique(pending, return_counts=True)
        keys = np.concatenate([self._keys, new_keys])
        weights = np.concatenate([self._weights, counts])
        self._keys, bins = np.unique(keys, return_inverse=True)
        self._weights = np.bincount(bins, weights).astype(np.float64)
        self._pending_keys = []
        self._pending_documents = 0
