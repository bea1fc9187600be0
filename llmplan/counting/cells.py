"""Counting what fills a layout's slots: the document, and its row's other cells."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from llmplan.corpus.columns import SlotColumns
from llmplan.corpus.read import Document
from llmplan.counting.joins import NOT_COUNTED, JoinCounter
from llmplan.counting.layout import DOCUMENT, Layout, Slot
from llmplan.counting.token_sums import TokenAdder, TokenSums
from llmplan.ranges import Range, Scenario
from llmplan.tokenizers.base import Encoded, Ints, Tokenizer, Vocabulary, VocabularyFile
from llmplan.tokenizers.load import counts_from

T = TypeVar("T")


class SlotCounts(NamedTuple):
    """The figures of a `RowHistogram` beside the text's own, with an entry for each document."""

    copies: Ints
    cells: Range[Ints]
    joins: Ints


class BatchCells:
    """What each document of a batch puts in each slot."""

    def __init__(self, documents: Sequence[Document], columns: SlotColumns) -> None:
        self.rows = len(documents)
        self.fillings: dict[Slot, Sequence[str]] = {
            DOCUMENT: [document.text for document in documents]
        }
        slots = [Slot(name) for name in columns.names]
        for position, slot in enumerate(slots):
            self.fillings[slot] = [document.cells[position] for document in documents]

        # Without a text column, each row's longest cell is its text, and is not counted twice.
        self.beside_text = {slot: self.fillings[slot] for slot in slots}
        self.holds_text = {slot: np.full(self.rows, slot == DOCUMENT) for slot in self.fillings}
        if not columns.has_text:
            characters = [np.fromiter(map(len, self.fillings[slot]), np.int64) for slot in slots]
            longest = np.argmax(characters, axis=0)  # the first of equals, as the reader takes it
            for position, slot in enumerate(slots):
                self.holds_text[slot] = longest == position
                cells = np.fromiter(self.fillings[slot], object)
                self.beside_text[slot] = np.where(self.holds_text[slot], "", cells).tolist()

    @cached_property
    def text_bytes(self) -> Ints:
        """The size of each row's text."""
        return utf8_sizes(self.fillings[DOCUMENT])

    @cached_property
    def cell_bytes(self) -> dict[Slot, Ints]:
        """The size of each cell that is not its row's text, and 0 for one that is."""
        return {slot: utf8_sizes(cells) for slot, cells in self.beside_text.items()}

    def copies(self, layout: Layout) -> Ints:
        """Return how many of the layout's slots each row's text fills."""
        return self.sum_over_slots(layout, self.holds_text)

    def sum_over_slots(self, layout: Layout, figures: Mapping[Slot, np.ndarray]) -> Ints:
        """Return each row's sum of a figure over the slots that have one, with repeats."""
        total = np.zeros(self.rows, np.int64)
        for slot, times in layout.slots.items():
            if slot in figures:
                total += times * figures[slot]
        return total


def utf8_sizes(texts: Iterable[str]) -> Ints:
    """Return the size of each text in bytes."""
    # An ASCII text has a byte for each character, and so need not be encoded.
    return np.fromiter((len(text if text.isascii() else text.encode()) for text in texts), np.int64)


def count_slots(
    cells: BatchCells,
    layouts: Sequence[Layout],
    engine_for: Callable[[VocabularyFile], Vocabulary],
    encoded_texts: Mapping[VocabularyFile, Encoded],
) -> dict[Layout, SlotCounts]:
    """Return the counts of a batch's slots under each layout.

    `encoded_texts` has the documents' ids in those vocabularies that have just counted them.
    """
    counts: dict[Layout, SlotCounts] = {}
    for source in dict.fromkeys(layout.tokenizer.source for layout in layouts):
        sharing = [layout for layout in layouts if layout.tokenizer.source == source]
        counts |= _count_in_vocabulary(
            cells, sharing, engine_for(source), encoded_texts.get(source)
        )
    return counts


def _count_in_vocabulary(
    cells: BatchCells, layouts: Sequence[Layout], engine: Vocabulary, texts: Encoded | None
) -> dict[Layout, SlotCounts]:
    """Return the counts under layouts that share a vocabulary, which encodes each cell once."""
    adder = TokenAdder(layout.tokenizer for layout in layouts)
    if texts is None and adder.fitted:  # an estimate needs the weights of the whole text
        texts = engine.encode(cells.fillings[DOCUMENT])
    not_counted = np.full(cells.rows, NOT_COUNTED)
    of_texts = adder.add_up(texts) if texts else TokenSums(not_counted[np.newaxis], not_counted)
    in_vocabulary = {DOCUMENT: of_texts}
    in_tokenizer: dict[Tokenizer, dict[Slot, Range[Ints]]] = defaultdict(dict)
    for slot, column in cells.beside_text.items():
        tokenizers = {layout.tokenizer for layout in layouts if slot in layout.slots}
        if not tokenizers:
            continue
        # Cells repeat where a column holds labels, and where --split shares one among many pieces.
        distinct, positions = each_distinct_once(column)
        encoded = engine.encode(distinct)
        of_cells = adder.add_up(encoded).at(positions)
        in_vocabulary[slot] = TokenSums(
            np.where(cells.holds_text[slot], of_texts.sums, of_cells.sums),
            np.where(cells.holds_text[slot], of_texts.first_ids, of_cells.first_ids),
        )
        for tokenizer in tokenizers:
            counts = counts_from(tokenizer, encoded, distinct)
            in_tokenizer[tokenizer][slot] = counts.map(itemgetter(positions))

    joins = JoinCounter(layouts[0].tokenizer.source, engine, adder, cells.fillings, in_vocabulary)
    return {
        layout: SlotCounts(
            copies=cells.copies(layout),
            cells=_tokens_in_slots(cells, layout, in_tokenizer[layout.tokenizer]),
            joins=joins.joins(layout.tokenizer, layout.texts),
        )
        for layout in layouts
    }


def each_distinct_once(values: Sequence[T]) -> tuple[list[T], Ints]:
    """Return the distinct values, as they first come, and where each value is among them."""
    numbers: dict[T, int] = defaultdict(count().__next__)  # a new value gets the next number
    positions = np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
    return list(numbers), positions


def _tokens_in_slots(
    cells: BatchCells, layout: Layout, tokens: Mapping[Slot, Range[Ints]]
) -> Range[Ints]:
    def total(scenario: Scenario) -> Ints:
        by_slot = {slot: counts.at(scenario) for slot, counts in tokens.items()}
        return cells.sum_over_slots(layout, by_slot)

    return Range.exactly(total("point")) if layout.tokenizer.exact else Range.from_scenarios(total)
