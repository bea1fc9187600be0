"""The figures of `probe labels`. With P each label's probability after one document's request:

    coverage     = ΣP, the chance that the model's answer starts with any of the labels
    probability  = p = P / ΣP
    disagreement = 1 − Σp², the chance that two draws from p differ

A group's figures are their means over its documents.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from llmplan.blocks import Block
from llmplan.counting.lengths import Group
from llmplan.probe.checkpoint import Checkpoint
from llmplan.probe.documents import ProbedCorpus
from llmplan.probe.intervals import range_fields, share_interval
from llmplan.probe.labels.agreement import Agreement, measure_agreement
from llmplan.probe.outputs import document_columns
from llmplan.probe.sampling import log_probabilities
from llmplan.ranges import Range
from llmplan.requests.read_template import WrittenTemplate
from llmplan.result import Accuracy, Column, Level, Result, Row, retabulate, tabulate
from llmplan.tokenizers.base import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Model = Annotated[str, Column("Model")]
_Group = Annotated[str | None, Column("Group", blank="(all)")]
_INTERVAL = "95% interval"


def share(value: float) -> str:
    """Return a probability, or a measure of agreement, to three decimal places."""
    return f"{value:.3f}"


class LabelRow(Row):
    """One label in the whole corpus or in one group. A figure of all the labels is repeated."""

    model: _Model
    group: _Group
    label: Annotated[str, Column("Label")]
    documents: int
    chosen: Annotated[int | None, Column("Chosen")]  # the documents whose top label it is
    probability: Annotated[float | None, Column("Probability", share)]
    coverage: float | None
    disagreement: float | None
    truth_accuracy: float | None
    macro_f1: float | None
    kappa: float | None
    accuracy: Accuracy  # as in every command, whether the figures are exact
    documents_scored: int  # fewer than `documents` in a sample
    documents_coded: int | None  # those of them that have a code under --truth
    chosen_low: int | None
    chosen_high: int | None
    probability_low: float | None
    probability_high: Annotated[float | None, Column(_INTERVAL, share, since="probability_low")]
    coverage_low: float | None
    coverage_high: float | None
    disagreement_low: float | None
    disagreement_high: float | None
    truth_accuracy_low: float | None
    truth_accuracy_high: float | None
    macro_f1_low: float | None
    macro_f1_high: float | None
    kappa_low: float | None
    kappa_high: float | None
    level: Level
    model_id: str
    revision: str


class _AllLabels(Row):
    model: _Model
    group: _Group
    documents: Annotated[int, Column("Documents", drop_order=1)]
    coverage: Annotated[float | None, Column("Coverage")]
    disagreement: Annotated[float | None, Column("Disagreement", share)]
    disagreement_low: float | None
    disagreement_high: Annotated[float | None, Column(_INTERVAL, share, since="disagreement_low")]


class _AgainstCodes(Row):
    model: _Model
    group: _Group
    documents_coded: Annotated[int | None, Column("Coded", drop_order=1)]
    truth_accuracy: Annotated[float | None, Column("Accuracy", share)]
    macro_f1: Annotated[float | None, Column("Macro F1", share)]
    kappa: Annotated[float | None, Column("Kappa", share)]
    kappa_low: float | None
    kappa_high: Annotated[float | None, Column(_INTERVAL, share, since="kappa_low")]


@dataclass(frozen=True, kw_only=True)
class LabelsResult(Result[LabelRow]):
    """What `score_labels` returns."""

    written: WrittenTemplate  # the request that was scored

    def view(self) -> list[Block]:
        """Return each label's figures, then those of all the labels, and any agreement."""
        tables = [tabulate(self.rows), retabulate(self.rows, _AllLabels, "All the labels")]
        if any(row.documents_coded for row in self.rows):
            tables.append(retabulate(self.rows, _AgainstCodes, "Top labels against your codes"))
        return list(tables)

    def draw(self, figure: "Figure") -> None:
        """Draw a bar for each label's mean probability, in a panel for each model and group."""
        from llmplan.probe.plots import Bar, draw_bars

        panels: dict[str, list[Bar]] = {}
        for row in self.rows:
            if row.probability is not None:
                title = row.model if row.group is None else f"{row.model}: {row.group}"
                bar = Bar(row.label, row.probability, row.probability_low, row.probability_high)
                panels.setdefault(title, []).append(bar)
        draw_bars(figure, panels, "Mean probability among the labels")


@dataclass(frozen=True)
class DocumentScore:
    """The labels' probabilities after one document's request."""

    log_likelihoods: Floats  # ln P

    @property
    def probabilities(self) -> Floats:
        """P / ΣP, worked out in logarithms, since every P may be too small for a float."""
        return np.exp(log_probabilities(self.log_likelihoods, temperature=1))

    @property
    def coverage(self) -> float:
        """ΣP."""
        return float(np.exp(self.log_likelihoods).sum())

    @property
    def disagreement(self) -> float:
        """1 − Σp², since two draws are both label i with the chance p_i²."""
        return float(1 - (self.probabilities**2).sum())

    @property
    def top(self) -> int:
        """The position of the most probable label."""
        return int(self.log_likelihoods.argmax())


@dataclass(frozen=True)
class CorpusScores:
    """Each document's score under one model."""

    checkpoint: Checkpoint
    corpus: ProbedCorpus
    labels: Sequence[str]
    scores: Mapping[int, DocumentScore]  # by the document's position, unless it had no room
    codes: Sequence[str] | None  # each document's under --truth

    def rows(self, seed: int) -> Iterator[LabelRow]:
        """Yield a row for each label, in the whole corpus and then in each group."""
        for group, drawn in self.corpus.positions_by_group().items():
            scored = [position for position in drawn if position in self.scores]
            population = self.corpus.sizes[group] - (len(drawn) - len(scored))
            shared = self._of_all_labels(group, scored, population)
            shared |= self._agreement(scored, population, seed)
            for number, label in enumerate(self.labels):
                yield LabelRow(label=label, **shared, **self._of_label(number, scored, population))

    def records(self) -> Iterator[dict[str, object]]:
        """Yield the line of --per-document for each document that was scored."""
        for position, score in self.scores.items():
            record = document_columns(self.corpus.documents[position], self.checkpoint.name)
            record["label"] = self.labels[score.top]
            if self.codes:
                record["truth"] = self.codes[position] or None
            record["coverage"] = score.coverage
            record["disagreement"] = score.disagreement
            for label, probability in zip(self.labels, score.probabilities.tolist(), strict=True):
                record[f"probability_{label}"] = probability
            yield record

    def _of_all_labels(self, group: Group, scored: list[int], population: int) -> dict[str, Any]:
        scores = [self.scores[position] for position in scored]
        coverage = _mean([score.coverage for score in scores], population)
        disagreement = _mean([score.disagreement for score in scores], population)
        return {
            "model": self.checkpoint.name,
            "model_id": self.checkpoint.id,
            "revision": self.checkpoint.revision,
            "group": group,
            "level": "total" if group is None else "group",
            "documents": population,
            "documents_scored": len(scored),
            "accuracy": "exact" if len(scored) == population else "estimate",
            **range_fields("coverage", coverage),
            **range_fields("disagreement", disagreement),
        }

    def _of_label(self, number: int, scored: list[int], population: int) -> dict[str, Any]:
        scores = [self.scores[position] for position in scored]
        probability = _mean([score.probabilities[number] for score in scores], population)
        share_chosen = _mean([score.top == number for score in scores], population)
        chosen = share_chosen.map(lambda part: round(part * population)) if share_chosen else None
        return range_fields("probability", probability) | range_fields("chosen", chosen)

    def _agreement(self, scored: list[int], population: int, seed: int) -> dict[str, Any]:
        codes = self.codes or ()
        coded = [position for position in scored if codes and codes[position]]
        fields: dict[str, Any] = {"documents_coded": len(coded) if codes else None}
        agreement = None
        if coded:
            agreement = measure_agreement(
                codes=[codes[position] for position in coded],
                chosen=[self.labels[self.scores[position].top] for position in coded],
                # The documents outside a sample are taken to have a code as often as those in it.
                population=math.ceil(population * len(coded) / len(scored)),
                seed=seed,
            )
        for name in Agreement._fields:
            fields |= range_fields(name, getattr(agreement, name, None))
        return fields


def _mean(shares: Sequence[float], population: int) -> Range[float] | None:
    return share_interval(np.array(shares, np.float64), population) if shares else None
