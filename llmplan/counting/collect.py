"""The one pass over the batches in corpus order, which adds them up to a `CountedCorpus`."""

import io
import pickle
import re
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from llmplan.corpus.cells import MISSING
from llmplan.counting.batch import (
    CountedDocuments,
    Measurements,
    as_range,
    distinct_scenarios,
    number_groups,
)
from llmplan.counting.distortion import Distortion
from llmplan.counting.layout import Layout, RowHistogram, RowHistogramBuilder
from llmplan.counting.lengths import Group, Histogram, HistogramBuilder, Lengths
from llmplan.files import write_errors
from llmplan.notes import Note
from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints, Tokenizer

T = TypeVar("T")

SPOOL_MEMORY_BYTES = 2**23  # beyond this the kept batches go to a temporary file
AFTER_EVERY_NUMBER = 10**9  # more digits than any number in a group's name has


class GroupTotals(NamedTuple):
    """The size of a group, or of the whole corpus, in the units that need no tokenizer."""

    documents: int = 0  # those that have text
    empty: int = 0
    characters: int = 0
    utf8_bytes: int = 0
    words: int = 0  # 0 unless `Measurements.counts_words`


class BatchSpool:
    """Batches kept in order in a temporary file, for flat memory. They hold no row's text."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self._offsets: list[int] = []
        weakref.finalize(self, self._file.close)

    def append(self, batch: CountedDocuments) -> None:
        """Keep the next batch."""
        with write_errors(f"scratch data in {tempfile.gettempdir()} (TMPDIR moves it)"):
            self._offsets.append(self._file.seek(0, io.SEEK_END))
            pickle.dump(batch, self._file)

    def __iter__(self) -> Iterator[CountedDocuments]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)


@dataclass(frozen=True)
class CountedCorpus:
    """A corpus as numbers. Groups come in the order of rows: the whole first, then by name."""

    totals: Mapping[Group, GroupTotals]
    lengths: Mapping[Tokenizer, Lengths]
    distortions: Mapping[Tokenizer, Distortion] = field(default_factory=dict)
    spool: BatchSpool | None = None  # None unless `Measurements.ordered`
    sampled: int | None = None  # how many documents were tokenized, if not all
    notes: Sequence[Note] = ()
    hashes: Mapping[str, str] = field(default_factory=dict)  # each file's SHA-256, by its name
    files: Sequence[Path] = ()
    packages: Sequence[str] = ()  # the readers and engines used, beside the reference tokenizers
    rows: Mapping[Layout, Mapping[Group, Range[RowHistogram]]] = field(default_factory=dict)
    # The groups that have been renamed, by the names that they have in the spool.
    renamed: Mapping[Group, Group] = field(default_factory=dict)

    def batches(self) -> Iterator[CountedDocuments]:
        """Yield the counted documents in corpus order, without reading the corpus again."""
        assert self.spool, "the measurements must ask for order"
        for batch in self.spool:
            names = [self.renamed.get(group, group) for group in batch.group_names]
            yield replace(batch, group_names=names)

    def with_group_names(self, names: Mapping[str, str]) -> "CountedCorpus":
        """Return the same corpus, in which each group that is among these keys has another name."""
        if not names:
            return self
        renamed: dict[Group, Group] = dict(names.items())

        def under_new_names(by_group: Mapping[Group, T]) -> dict[Group, T]:
            return {renamed.get(group, group): value for group, value in by_group.items()}

        return replace(
            self,
            totals=under_new_names(self.totals),
            lengths={key: under_new_names(by_group) for key, by_group in self.lengths.items()},
            rows={key: under_new_names(by_group) for key, by_group in self.rows.items()},
            renamed=renamed,
        )


class Collector:
    """Adds up batches, which must come in corpus order, to totals and histograms by group."""

    def __init__(self, measurements: Measurements) -> None:
        self.documents = 0  # those with text so far
        self._group_numbers: dict[Group, int] = {}
        # A row for each group's number, and a column for each field of `GroupTotals`.
        self._totals = np.zeros((0, len(GroupTotals._fields)), np.int64)
        self._builders = {
            tokenizer: {scenario: HistogramBuilder() for scenario in distinct_scenarios(tokenizer)}
            for tokenizer in measurements.tokenizers
        }
        self._bare_layouts = [layout for layout in measurements.layouts if layout.is_bare]
        self._row_builders = {
            layout: {
                scenario: RowHistogramBuilder() for scenario in distinct_scenarios(layout.tokenizer)
            }
            for layout in measurements.counted_layouts
        }
        self._distortions: dict[Tokenizer, Distortion] = defaultdict(Distortion)
        self._spool = BatchSpool() if measurements.ordered else None

    def add(self, batch: CountedDocuments) -> Ints:
        """Add the next batch, and return the number of each document's group in the corpus."""
        groups = number_groups(batch.group_names, self._group_numbers)[batch.groups]
        has_text = batch.has_text
        self.documents += int(has_text.sum())
        self._add_to_totals(batch, groups)
        for tokenizer, builders in self._builders.items():
            for scenario, builder in builders.items():
                tokens = batch.counts[tokenizer].at(scenario)
                builder.add(groups[has_text], tokens[has_text])
        for layout, row_builders in self._row_builders.items():
            slots = batch.slots[layout]
            for scenario, row_builder in row_builders.items():
                text = batch.counts[layout.tokenizer].at(scenario)
                columns = [groups, text, slots.copies, slots.cells.at(scenario), slots.joins]
                row_builder.add(*(column[has_text] for column in columns))
        for tokenizer, distortion in batch.distortions.items():
            self._distortions[tokenizer] += distortion
        if self._spool:
            self._spool.append(batch)
        return groups

    def by_group(self, builder: HistogramBuilder) -> dict[Group, Histogram]:
        """Return the histograms of a builder that was given the group numbers from `add`."""
        histograms = builder.histograms(len(self._group_numbers))
        by_name = {name: histograms[number] for name, number in self._named_groups().items()}
        return {None: Histogram.merged(histograms), **by_name}

    def rows_by_group(self, builder: RowHistogramBuilder) -> dict[Group, RowHistogram]:
        """Return what `by_group` does, for a builder of rows."""
        histograms = builder.histograms(len(self._group_numbers))
        by_name = {name: histograms[number] for name, number in self._named_groups().items()}
        whole = histograms[0] if len(histograms) == 1 else RowHistogram.merged(histograms)
        return {None: whole, **by_name}

    def finish(self) -> CountedCorpus:
        """Return the sum of all the batches."""
        totals: dict[Group, GroupTotals] = {None: GroupTotals(*self._totals.sum(axis=0).tolist())}
        for name, number in self._named_groups().items():
            totals[name] = GroupTotals(*self._totals[number].tolist())
        lengths: dict[Tokenizer, Lengths] = {}
        for tokenizer, builders in self._builders.items():
            by_scenario = [self.by_group(builder) for builder in builders.values()]
            lengths[tokenizer] = {
                group: as_range([histograms[group] for histograms in by_scenario])
                for group in totals
            }
        rows = {layout: bare_rows(layout, lengths) for layout in self._bare_layouts}
        for layout, row_builders in self._row_builders.items():
            rows_by_scenario = [self.rows_by_group(builder) for builder in row_builders.values()]
            rows[layout] = {
                group: as_range([histograms[group] for histograms in rows_by_scenario])
                for group in totals
            }
        return CountedCorpus(totals, lengths, dict(self._distortions), self._spool, rows=rows)

    def _add_to_totals(self, batch: CountedDocuments, groups: Ints) -> None:
        group_count = len(self._group_numbers)
        new_groups = group_count - len(self._totals)
        self._totals = np.pad(self._totals, ((0, new_groups), (0, 0)))
        columns = {
            "documents": batch.has_text,
            "empty": ~batch.has_text,
            "characters": batch.characters,
            "utf8_bytes": batch.utf8_bytes,
            "words": batch.words,
        }
        for position, name in enumerate(GroupTotals._fields):
            column = columns[name]
            if column is not None:
                sums = np.bincount(groups, weights=column, minlength=group_count)
                self._totals[:, position] += sums.astype(np.int64)

    def _named_groups(self) -> dict[Group, int]:
        """Return each group's number by its name, in the order of a result's rows."""
        names = [name for name in self._group_numbers if name is not None]
        return {name: self._group_numbers[name] for name in sorted(names, key=natural_order)}


def bare_rows(
    layout: Layout, lengths: Mapping[Tokenizer, Lengths]
) -> dict[Group, Range[RowHistogram]]:
    """Return each group's rows under a bare layout, which follow from the documents' lengths."""
    as_rows = partial(RowHistogram.bare, copies=len(layout.texts))
    return {group: ends.map(as_rows) for group, ends in lengths[layout.tokenizer].items()}


def natural_order(name: str) -> tuple[bool, list[tuple[int, str]], str]:
    """Return a sort key that ignores case, puts 2 before 10, and puts the missing group last."""
    pieces = []
    for number, character in re.findall(r"([0-9]+)|(.)", name.casefold(), re.DOTALL):
        if number:
            pieces.append((len(number), number))  # a number with more digits is larger
        else:
            pieces.append((AFTER_EVERY_NUMBER, character))
    return name == MISSING, pieces, name
