"""Counting a batch of consecutive documents into columns, which have an entry per document.

One core, many cores, a cluster and a sample all call `count_batch`. `Measurements` says which
columns are wanted, and `CountedDocuments` holds them. `collect.py` adds them up, and `cache.py`
keeps them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from llmplan.corpus.columns import SlotColumns
from llmplan.corpus.documents import Document, with_cells
from llmplan.counting.cells import (
    BatchCells,
    SlotCounts,
    count_slots,
    each_distinct_once,
    utf8_sizes,
)
from llmplan.counting.distortion import Distortion, can_distort, measure_distortion
from llmplan.counting.layout import Layout, RowHistogram
from llmplan.counting.lengths import Group
from llmplan.ranges import SCENARIOS, Range, Scenario
from llmplan.tokenizers.base import Encoded, Ints, Tokenizer, Vocabulary, VocabularyFile
from llmplan.tokenizers.load import count_texts, counts_from, load_vocabulary

T = TypeVar("T")

# A batch ends at whichever it reaches first. A few batches are all the text that memory holds.
BATCH_CHARACTERS = 2**20
BATCH_DOCUMENTS = 20_000
LONG_DOCUMENT_CHARACTERS = 2**21  # from which a document is a batch of its own, to be cut in pieces
SLICE_CHARACTERS = 2**17  # words are counted in slices whose arrays stay in a core's cache

LAST_SPACE = 0x3000  # the ideographic space, which is the highest code point that is white space
# By code point. The last entry is False, and stands for every higher code point.
_IS_SPACE = np.array([chr(code_point).isspace() for code_point in range(LAST_SPACE + 2)])


@dataclass(frozen=True)
class Measurements:
    """What to find out about each document, beyond its group and its size."""

    tokenizers: tuple[Tokenizer, ...]  # count its tokens under each of these
    ids: bool = False  # keep its id
    describe: bool = False  # also count words and distortions, which only `count` reports
    skips_words: bool = False  # even so, where only the total of tokens will be shown
    ordered: bool = False  # keep the batches in corpus order, for packing or a per-document file
    layouts: tuple[Layout, ...] = ()  # count its row's whole messages under each of these
    distinct: bool = False  # leave it out if an earlier one has the same text and cells
    has_text: bool = True  # if False, the slots alone make it, and its text is their longest cell
    # Those of the layouts whose cells are read, but whose counts come from elsewhere.
    uncounted: tuple[Layout, ...] = ()

    @property
    def counts_words(self) -> bool:
        """Whether each document's words are wanted."""
        return self.describe and not self.skips_words

    @property
    def slot_columns(self) -> SlotColumns:
        """The columns that any layout has a slot for. With none, there must be a text column."""
        columns = (slot.column for layout in self.layouts for slot in layout.slots)
        names = tuple(dict.fromkeys(column for column in columns if column is not None))
        return SlotColumns(names, has_text=self.has_text or not names)

    @property
    def counted_layouts(self) -> list[Layout]:
        """The layouts whose slots have to be counted, each once."""
        layouts = dict.fromkeys(self.layouts)
        return [layout for layout in layouts if not layout.is_bare and layout not in self.uncounted]

    @property
    def vocabularies(self) -> list[VocabularyFile]:
        """The tokenizers' vocabularies, each once. Estimators share the one that they build on."""
        tokenizers = [*self.tokenizers, *(layout.tokenizer for layout in self.counted_layouts)]
        return list(dict.fromkeys(tokenizer.source for tokenizer in tokenizers))


@dataclass(frozen=True)
class CountedDocuments:
    """A batch as numbers. Each column has an entry per document, in corpus order."""

    group_names: Sequence[Group]  # those that occur in this batch
    groups: Ints  # positions in `group_names`
    ids: Sequence[str] | None  # None unless `Measurements.ids`
    characters: Ints
    utf8_bytes: Ints
    words: Ints | None  # None unless `Measurements.counts_words`
    counts: dict[Tokenizer, Range[Ints]]  # tokens
    distortions: dict[Tokenizer, Distortion]  # not a column, but a sum over the batch
    slots: dict[Layout, SlotCounts] = field(default_factory=dict)  # a bare layout needs none

    @property
    def has_text(self) -> NDArray[np.bool_]:
        """For each document, whether it has any text. An empty one has no characters."""
        return self.characters > 0

    def row_tokens(self, layout: Layout, scenario: Scenario) -> RowHistogram:
        """Return an entry for each document, in order. An empty one has no tokens of any kind."""
        text = self.counts[layout.tokenizer].at(scenario)
        if layout.is_bare:
            zeros = np.zeros_like(text)
            slots = SlotCounts(zeros + len(layout.texts), Range.exactly(zeros), zeros)
        else:
            slots = self.slots[layout]
        has_text = self.has_text
        cells = np.where(has_text, slots.cells.at(scenario), 0)
        return RowHistogram.each_once(text, slots.copies, cells, np.where(has_text, slots.joins, 0))


def batched(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield the documents in batches, in order."""
    batch: list[Document] = []
    characters = 0
    for document in documents:
        length = len(document.text)
        if length >= LONG_DOCUMENT_CHARACTERS and batch:
            yield batch
            batch = []
            characters = 0
        batch.append(document)
        characters += length
        if type(document) is not Document:  # a quicker test than whether it has cells
            characters += sum(map(len, document.cells))
        if characters >= BATCH_CHARACTERS or len(batch) >= BATCH_DOCUMENTS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def count_batch(
    documents: Sequence[Document],
    measurements: Measurements,
    engine_for: Callable[[VocabularyFile], Vocabulary] = load_vocabulary,
) -> CountedDocuments:
    """Return the columns for these documents. By default the reference engines count them."""
    texts = [document.text for document in documents]
    characters = _column(map(len, texts))
    group_names, groups = each_distinct_once([document.group for document in documents])

    counts: dict[Tokenizer, Range[Ints]] = {}
    distortions: dict[Tokenizer, Distortion] = {}
    encoded_texts: dict[VocabularyFile, Encoded] = {}
    for source in dict.fromkeys(tokenizer.source for tokenizer in measurements.tokenizers):
        # The texts are encoded once for all the tokenizers that share a vocabulary.
        engine = engine_for(source)
        encoded = engine.encode(texts)
        encoded_texts[source] = encoded
        sharing = [tokenizer for tokenizer in measurements.tokenizers if tokenizer.source == source]
        for tokenizer in sharing:
            counts[tokenizer] = counts_from(tokenizer, encoded, texts)
        distortable = [tokenizer for tokenizer in sharing if can_distort(tokenizer)]
        if measurements.describe and distortable:
            distortions |= dict.fromkeys(distortable, measure_distortion(texts, encoded, engine))

    slots = {}
    if layouts := measurements.counted_layouts:
        cells = BatchCells(documents, measurements.slot_columns)
        slots = count_slots(cells, layouts, engine_for, encoded_texts)

    return CountedDocuments(
        group_names=group_names,
        groups=groups,
        ids=[document.id for document in documents] if measurements.ids else None,
        characters=characters,
        utf8_bytes=utf8_sizes(texts),
        words=_count_words(texts, characters) if measurements.counts_words else None,
        counts=counts,
        distortions=distortions,
        slots=slots,
    )


def count_row(layout: Layout, text: str | None, cells: Mapping[str, str]) -> Range[RowHistogram]:
    """Return the tokens of one row, whose `cells` go by the names in the layout's slots.

    A cell that is missing or only white space is blank, as in a corpus. With a `text` of None, the
    slots alone make the row, and its text is their longest cell.
    """
    columns = Measurements((), layouts=(layout,), has_text=text is not None).slot_columns
    row = tuple(_unless_blank(cells.get(name, "")) for name in columns.names)
    text = max(row, key=len, default="") if text is None else _unless_blank(text)
    batch_cells = BatchCells([with_cells(text, "", None, row)], columns)
    slots = count_slots(batch_cells, [layout], load_vocabulary, encoded_texts={})[layout]
    tokens = count_texts(layout.tokenizer, [text])
    histograms = [
        RowHistogram.each_once(
            tokens.at(scenario), slots.copies, slots.cells.at(scenario), slots.joins
        )
        for scenario in distinct_scenarios(layout.tokenizer)
    ]
    return as_range(histograms)


def number_groups(names: Iterable[Group], numbers: dict[Group, int]) -> Ints:
    """Return each name's entry in `numbers`, to which a new name is added with the next number."""
    return _column(numbers.setdefault(name, len(numbers)) for name in names)


def distinct_scenarios(tokenizer: Tokenizer) -> Sequence[Scenario]:
    """Return the scenarios whose counts must be kept. An exact tokenizer's are all the same."""
    return ("point",) if tokenizer.exact else SCENARIOS


def as_range(by_scenario: Sequence[T]) -> Range[T]:
    """Return the range that has these values, one for each of the `distinct_scenarios`."""
    if len(by_scenario) == 1:
        return Range.exactly(by_scenario[0])
    return Range(*by_scenario)


def _count_words(texts: Sequence[str], characters: Ints) -> Ints:
    """Return `len(text.split())` for each text, without making a string of every word.

    With a space put before each text, a word starts wherever a space is followed by anything else.
    """
    joined = " ".join(["", *texts])
    text_ends = np.cumsum(characters + 1)
    words_up_to_end = np.zeros(len(texts), np.int64)
    for start in range(0, len(joined), SLICE_CHARACTERS):
        # Slices overlap by a character, so that no pair of neighbours is missed.
        piece = joined[start : start + SLICE_CHARACTERS + 1]
        code_points = np.frombuffer(piece.encode("utf-32-le"), "<i4")
        is_space = _IS_SPACE.take(code_points, mode="clip")
        spaces_before_words = np.flatnonzero(is_space[:-1] > is_space[1:])
        words_up_to_end += np.searchsorted(spaces_before_words, text_ends - start)
    return np.diff(words_up_to_end, prepend=0)


def _unless_blank(cell: str) -> str:
    return "" if cell.isspace() else cell


def _column(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)
