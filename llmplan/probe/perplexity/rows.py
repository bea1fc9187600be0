"""The figures of `probe perplexity`. They pool a group's tokens, so long documents weigh more.

loss          = Σ nats / Σ tokens
perplexity    = exp(loss)
bits          = Σ nats / ln 2
bits per byte = bits / Σ bytes of UTF-8
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from llmplan.counting.lengths import Group
from llmplan.probe.checkpoint import Checkpoint
from llmplan.probe.documents import ProbedCorpus
from llmplan.probe.intervals import range_fields, ratio_interval
from llmplan.probe.outputs import document_columns
from llmplan.probe.perplexity.passes import StridedWindows, Windows
from llmplan.ranges import Range
from llmplan.result import Accuracy, Column, Level, Result, Row
from llmplan.tokenizers.base import Floats
from llmplan.units import integer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NATS_PER_BIT = math.log(2)
LARGEST_LOSS = 700  # exp() of more is past a float, as the end of a very wide interval could be

_FIGURES = ("tokens", "loss", "perplexity", "bits", "bits_per_byte")
_RangesByName = dict[str, Range[float] | Range[int]]


class PerplexityRow(Row):
    """How surprising the whole corpus, or one group, is to one model."""

    model: Annotated[str, Column("Model")]
    group: Annotated[str | None, Column("Group", blank="(all)")]
    documents: Annotated[int, Column("Documents", drop_order=3)]
    tokens: Annotated[int | None, Column("Tokens", drop_order=2)]
    loss: Annotated[float | None, Column("Loss", drop_order=4)]  # nats a token
    perplexity: Annotated[float | None, Column("Perplexity")]
    bits: Annotated[float | None, Column("Bits", integer, drop_order=1)]
    bits_per_byte: Annotated[float | None, Column("Bits/byte")]
    accuracy: Accuracy
    documents_scored: int  # fewer than `documents` in a sample
    bytes: int
    tokens_low: int | None
    tokens_high: int | None
    loss_low: float | None
    loss_high: float | None
    perplexity_low: float | None
    perplexity_high: Annotated[float | None, Column("Perplexity, 95%", since="perplexity_low")]
    bits_low: float | None
    bits_high: float | None
    bits_per_byte_low: float | None
    bits_per_byte_high: float | None
    window: int
    stride: int | None  # None for an encoder
    level: Level
    model_id: str
    revision: str


@dataclass(frozen=True, kw_only=True)
class PerplexityResult(Result[PerplexityRow]):
    """What `measure_perplexity` returns."""

    def draw(self, figure: "Figure") -> None:
        """Draw a bar for each group's perplexity, in a panel for each model."""
        from llmplan.probe.plots import Bar, draw_bars

        panels: dict[str, list[Bar]] = {}
        for row in self.rows:
            if row.perplexity is not None:
                title = row.model if row.stride else f"{row.model} (pseudo-perplexity)"
                name = row.group or "All documents"
                bar = Bar(name, row.perplexity, row.perplexity_low, row.perplexity_high)
                panels.setdefault(title, []).append(bar)
        draw_bars(figure, panels, "Perplexity")


@dataclass(frozen=True)
class DocumentSurprisals:
    """The nats and the tokens of each document, under one model."""

    checkpoint: Checkpoint
    windows: Windows
    corpus: ProbedCorpus
    nats: Floats
    tokens: Floats

    def rows(self, seed: int) -> Iterator[PerplexityRow]:
        """Yield the row of the whole corpus, and then one for each group."""
        for group, positions in self.corpus.positions_by_group().items():
            yield self._row(group, positions, seed)

    def records(self) -> Iterator[dict[str, object]]:
        """Yield each document's line of --per-document."""
        for position, document in enumerate(self.corpus.documents):
            size = len(document.text.encode())
            figures = self._figures([position], population=1, all_bytes=size, seed=0)
            points = {name: figures[name].point if name in figures else None for name in _FIGURES}
            yield document_columns(document, self.checkpoint.name) | points

    def _row(self, group: Group, positions: Sequence[int], seed: int) -> PerplexityRow:
        population = self.corpus.sizes[group]
        figures = self._figures(positions, population, self.corpus.utf8_bytes[group], seed)
        fields: dict[str, Any] = {}
        for name in _FIGURES:
            fields |= range_fields(name, figures.get(name))
        return PerplexityRow(
            model=self.checkpoint.name,
            group=group,
            documents=population,
            accuracy="exact" if len(positions) == population else "estimate",
            documents_scored=len(positions),
            bytes=self.corpus.utf8_bytes[group],
            window=self.windows.window,
            stride=self.windows.stride if isinstance(self.windows, StridedWindows) else None,
            level="total" if group is None else "group",
            model_id=self.checkpoint.id,
            revision=self.checkpoint.revision,
            **fields,
        )

    def _figures(
        self, positions: Sequence[int], population: int, all_bytes: int, seed: int
    ) -> _RangesByName:
        """Return those figures of a group that its scored documents, at these positions, give.

        Every document's bytes are known. So a sample's rates per byte also give the group's totals.
        """
        if not positions:
            return {}
        nats = self.nats[list(positions)]
        tokens = self.tokens[list(positions)]
        texts = [self.corpus.documents[position].text for position in positions]
        sizes = np.array([len(text.encode()) for text in texts], dtype=np.float64)

        tokens_per_byte = ratio_interval(tokens, sizes, population, seed)
        figures: _RangesByName = {
            "tokens": tokens_per_byte.map(lambda rate: round(rate * all_bytes))
        }
        if not tokens.any():  # a tokenizer may drop all of a text, such as a lone control character
            return figures
        loss = ratio_interval(nats, tokens, population, seed)
        figures["loss"] = loss
        figures["perplexity"] = loss.map(lambda value: math.exp(min(value, LARGEST_LOSS)))
        # An encoder's probabilities do not multiply to that of the text, so they give no bits.
        if isinstance(self.windows, StridedWindows):
            bits_per_byte = ratio_interval(nats / NATS_PER_BIT, sizes, population, seed)
            figures["bits"] = bits_per_byte.map(lambda rate: rate * all_bytes)
            figures["bits_per_byte"] = bits_per_byte
        return figures
