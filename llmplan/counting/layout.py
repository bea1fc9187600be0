"""Where a row's cells go in a request, and what counting finds out about each row.

The tokens of a row's whole messages are

    the literal parts, each counted alone + copies × text + cells + joins

where `joins` corrects for tokens that form, or vanish, where two parts meet.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan.counting.lengths import FEWEST_TO_MERGE, Floats, Histogram, in_smallest_type
from llmplan.tokenizers.base import Ints, Tokenizer


@dataclass(frozen=True)
class Slot:
    """A place in a message that each row fills: with its document, or with its cell in a column."""

    column: str | None = None  # None for the document


DOCUMENT = Slot()


@dataclass(frozen=True)
class FilledText:
    """Literal text and slots that are tokenized as one string, such as a message's content."""

    parts: tuple[str | Slot, ...]
    # An open model's chat template may put ordinary text right beside the content, and may first
    # strip white space from the content's ends. Its own tokens are counted elsewhere.
    before: str = ""
    after: str = ""
    strip_start: bool = False
    strip_end: bool = False


class Layout(NamedTuple):
    """The texts of a request that have slots, and the tokenizer that counts them."""

    tokenizer: Tokenizer
    texts: tuple[FilledText, ...]

    @property
    def slots(self) -> Counter[Slot]:
        """How often each slot occurs, in the order in which they first do."""
        return Counter(part for text in self.texts for part in text.parts if isinstance(part, Slot))

    @property
    def is_bare(self) -> bool:
        """Whether each text is the document and nothing else, so that its length says it all."""
        return all(text == FilledText((DOCUMENT,)) for text in self.texts)


@dataclass(frozen=True, eq=False)
class RowHistogram:
    """The rows of a corpus under one layout. Each array has an entry for each kind of row."""

    text: Floats  # the tokens of its document, counted alone
    copies: Floats  # how many slots the document fills
    cells: Floats  # the tokens in all its other slots, each counted alone
    joins: Floats  # the whole texts less the sum of their parts, which is mostly negative
    weights: Floats  # how many such rows there are

    @classmethod
    def each_once(cls, text: Ints, copies: Ints, cells: Ints, joins: Ints) -> "RowHistogram":
        """Return these rows in their order, with an entry for each."""
        weights = np.ones_like(text)
        return cls(*np.array([text, copies, cells, joins, weights], np.float64))

    @classmethod
    def bare(cls, lengths: Histogram, copies: int) -> "RowHistogram":
        """Return the rows of documents that fill so many slots, with nothing beside them."""
        zeros = np.zeros(len(lengths.lengths))
        return cls(lengths.lengths, zeros + copies, zeros, zeros, lengths.weights)

    @classmethod
    def merged(cls, parts: Sequence["RowHistogram"]) -> "RowHistogram":
        """Return one histogram of the rows of all the parts, of which there may be none."""
        *figures, weights = cls.end_to_end(parts).columns
        (text, copies, cells, joins), weights = _each_kind_once(figures, weights)
        return cls(text, copies, cells, joins, weights)

    @classmethod
    def end_to_end(cls, parts: Sequence["RowHistogram"]) -> "RowHistogram":
        """Return the entries of all the parts, in order, whether or not some are of one kind."""
        no_entries = np.zeros((len(fields(cls)), 0))
        return cls(*np.hstack([no_entries, *(np.array(part.columns) for part in parts)]))

    @property
    def columns(self) -> list[Floats]:
        """The five arrays, in the order of the fields."""
        return [self.text, self.copies, self.cells, self.joins, self.weights]

    @property
    def tokens(self) -> float:
        """The tokens that all the rows add to the literal parts."""
        return float(((self.copies * self.text + self.cells + self.joins) * self.weights).sum())


class RowHistogramBuilder:
    """Builds every group's `RowHistogram`. Its size is that of the kinds of row, not the rows."""

    def __init__(self) -> None:
        # Each part has a column for the group's number, and one for each of the four figures.
        self._parts: list[list[NDArray[Any]]] = [[np.zeros(0, np.uint8)] * 5]
        self._weights: Floats = np.zeros(0)  # of the first part; each later row counts once
        self._pending_rows = 0

    def add(self, group_numbers: Ints, text: Ints, copies: Ints, cells: Ints, joins: Ints) -> None:
        """Add rows, each with the number of its group and its figures."""
        columns = [group_numbers, text, copies, cells, joins]
        if len(group_numbers):
            self._parts.append([in_smallest_type(column) for column in columns])  # to save memory
        self._pending_rows += len(group_numbers)
        if self._pending_rows > max(FEWEST_TO_MERGE, len(self._weights)):
            self._merge_pending()

    def histograms(self, group_count: int) -> list[RowHistogram]:
        """Return the histogram of each group, in the order of their numbers."""
        self._merge_pending()
        [[group_numbers, *figures]] = self._parts
        columns = [*(column.astype(np.float64) for column in figures), self._weights]
        starts = np.searchsorted(group_numbers, np.arange(group_count + 1))
        return [
            RowHistogram(*(column[start:end] for column in columns))
            for start, end in pairwise(starts)
        ]

    def _merge_pending(self) -> None:
        merged, *pending = self._parts
        if not pending:
            return
        by_column = zip(*pending, strict=True)
        kinds, counts = _tally([np.concatenate(pieces, dtype=np.int64) for pieces in by_column])
        columns = [in_smallest_type(np.hstack(pair)) for pair in zip(merged, kinds, strict=True)]
        columns, self._weights = _each_kind_once(columns, np.concatenate([self._weights, counts]))
        self._parts = [columns]
        self._pending_rows = 0


def _tally(columns: Sequence[Ints]) -> tuple[Sequence[Ints], Floats]:
    """Return the kinds of row in these columns, and how many rows each stands for.

    A row's figures become the digits of one number, since numbers sort far quicker than rows.
    """
    lowest = [int(column.min()) for column in columns]
    digits = [column - low for column, low in zip(columns, lowest, strict=True)]
    bases = [int(column.max()) + 1 for column in digits]
    if math.prod(bases) > np.iinfo(np.intp).max:  # each row is then left as a kind of its own
        return columns, np.ones(len(columns[0]))
    numbers, counts = np.unique(np.ravel_multi_index(digits, bases), return_counts=True)
    distinct_digits = np.unravel_index(numbers, bases)
    kinds = [column + low for column, low in zip(distinct_digits, lowest, strict=True)]
    return kinds, counts.astype(np.float64)


def _each_kind_once(
    columns: Sequence[NDArray[Any]], weights: Floats
) -> tuple[list[NDArray[Any]], Floats]:
    """Return the distinct rows of these columns in order, and each one's summed weight, if any."""
    order = np.lexsort(columns[::-1])  # it sorts by its last key first
    ordered = [column[order] for column in columns]
    is_new = np.arange(len(order)) == 0
    for column in ordered:
        is_new[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(is_new)
    summed = np.add.reduceat(weights[order], starts)
    occupied = summed > 0
    return [column[starts[occupied]] for column in ordered], summed[occupied]
