"""`probe project`: where texts fall on an axis between opposites, such as rich and poor.

The axis is the mean, over pairs of opposites, of the first word's unit vector less the second's.
A text's score is its cosine to that axis (Kozlowski, Taddy and Evans 2019).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from llmplan.blocks import Block
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind, about
from llmplan.options import LONGEST_QUOTED, Accepts, Flag, Many
from llmplan.probe.outputs import save_plot
from llmplan.probe.vectors.choose import VectorOptions
from llmplan.probe.vectors.cosine import at_unit_length, cosines_to, lengths
from llmplan.probe.vectors.model import Floats
from llmplan.probe.vectors.run import (
    VectorRun,
    number_or_none,
    read_corpus,
    require_vectors,
    three_decimals,
)
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row, tabulate
from llmplan.units import listing
from llmplan.wording import Wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.text import Text

SHOWN_AT_EACH_END = 20  # documents, in a terminal
_ROUNDING = 1e-6  # a shorter difference between unit vectors is none

OPPOSED_PAIRS = NoteKind(
    Importance.WARNING,
    "the direction of {pairs} runs against that of the other pairs.",
    advice="Check that every {--axis} has the same end first.",
)
ONE_PAIR = NoteKind(
    Importance.CAVEAT,
    "An axis from one pair of words also carries whatever else sets those two apart.",
    advice="Repeat {--axis} with more pairs.",
)


def _pair_as_text(value: object) -> object:
    return ":".join(map(str, value)) if isinstance(value, list | tuple) else value


def _check_pair(text: str) -> str:
    ends = [end.strip() for end in text.split(":")]
    if len(ends) != 2 or not all(ends):
        raise ValueError(f"write one pair as rich:poor, not {text[:LONGEST_QUOTED]!r}")
    return ":".join(ends)


_Pairs = Annotated[
    Sequence[Annotated[str, BeforeValidator(_pair_as_text), AfterValidator(_check_pair)]],
    Many,
    Accepts(str | Sequence[str | Sequence[str]]),
]


class ProjectOptions(VectorOptions):
    """The options of `probe project`."""

    axis: Annotated[_Pairs, Flag("A:B")] = Field(
        min_length=1,
        description="A pair of opposites, such as rich:poor. Scores are positive towards the "
        "first. Repeatable.",
    )


class ProjectionRow(Row):
    """One document's cosine to the axis, which is null if the document has no vector."""

    model: Annotated[str, Column("Model")]
    id: Annotated[str, Column("Document")]
    group: Annotated[str | None, Column("Group")]
    score: Annotated[float | None, Column("Score", three_decimals)]


class _GroupScore(Row):
    model: Annotated[str, Column("Model")]
    group: Annotated[str, Column("Group")]
    documents: Annotated[int, Column("Documents scored")]
    mean: Annotated[float, Column("Mean score", three_decimals)]


@dataclass(frozen=True, kw_only=True)
class ProjectionResult(Result[ProjectionRow]):
    """What `project_texts` returns. Its rows are in the corpus's order, and its tables by score."""

    poles: Sequence[str]  # the first pair, which names the axis

    @property
    def axis_name(self) -> str:
        """The axis from its negative end to its positive one, as a table or a figure names it."""
        return f"{self.poles[1]} (−) to {self.poles[0]} (+)"

    def view(self) -> list[Block]:
        """Return every document's score, and then each group's mean."""
        rows = [row for ranked in self._rankings() for row in ranked]
        return [tabulate(rows, f"From {self.axis_name}"), *self._group_means()]

    def terminal_view(self, width: int) -> "Sequence[Block | Text]":
        """Return the same, with only the two ends of a long ranking."""
        rankings = self._rankings()
        if len(rankings[0]) <= 2 * SHOWN_AT_EACH_END:
            return self.view()
        ends: list[ProjectionRow] = []
        for ranked in rankings:
            scored = [row for row in ranked if row.score is not None]
            ends += scored[:SHOWN_AT_EACH_END] + scored[SHOWN_AT_EACH_END:][-SHOWN_AT_EACH_END:]
        title = f"From {self.axis_name}: {SHOWN_AT_EACH_END} at each end; -f csv gives them all"
        return [tabulate(ends, title), *self._group_means()]

    def draw(self, figure: "Figure") -> None:
        """Draw the scores on an empty Matplotlib figure."""
        from llmplan.probe.vectors.plot import LabelledCosine, draw_scores

        scores = [
            LabelledCosine(row.model, row.id, row.score, row.group)
            for ranked in self._rankings()
            for row in ranked
        ]
        draw_scores(figure, scores, f"Cosine to the axis from {self.axis_name}")

    def _rankings(self) -> list[list[ProjectionRow]]:
        """Return each model's rows from the highest score down, and those without one last."""
        by_model: dict[str, list[ProjectionRow]] = {row.model: [] for row in self.rows}
        for row in sorted(self.rows, key=lambda row: (row.score is None, -(row.score or 0))):
            by_model[row.model].append(row)
        return list(by_model.values())

    def _group_means(self) -> list[Block]:
        scores: dict[tuple[str, str], list[float]] = {}
        for row in self.rows:
            if row.group is not None and row.score is not None:
                scores.setdefault((row.model, row.group), []).append(row.score)
        means = [
            _GroupScore(model=model, group=group, documents=len(values), mean=fmean(values))
            for (model, group), values in scores.items()
        ]
        return [tabulate(means)] if means else []


COMMAND_LINE = CommandLine(
    help="Place words or documents on an axis between opposites, such as rich and poor.",
    examples=[
        "probe project --words golf,boxing,opera --axis rich:poor -m glove.6B.100d.txt",
        "probe project speeches.csv --by party --axis war:peace --axis attack:treaty -m tfidf",
    ],
)


@command(ProjectOptions, COMMAND_LINE)
def project_texts(options: ProjectOptions) -> ProjectionResult:
    """Give each document's cosine to the mean difference between pairs of opposite words."""
    corpus = read_corpus(options)
    poles = [pole for pair in options.axis for pole in pair.split(":")]
    run = VectorRun(options, corpus, static=options.static, focus=options.focus)
    rows: list[ProjectionRow] = []
    for model in run.models():
        embeddings = run.embed(model, poles)
        require_vectors(model, poles, embeddings)
        unit_vectors = at_unit_length(embeddings.phrases)
        differences = unit_vectors[0::2] - unit_vectors[1::2]
        run.notes += about(model.name, _check_pairs(differences, options.axis))
        scores = cosines_to(embeddings.documents, differences.mean(axis=0))
        rows += [
            ProjectionRow(model=model.name, id=id, group=group, score=number_or_none(score))
            for (_, id, group), score in zip(corpus.documents, scores, strict=True)
        ]
    if len(options.axis) == 1:
        run.notes.append(ONE_PAIR.note())
    result = ProjectionResult(
        rows=rows, findings=run.findings(), provenance=run.provenance("project"), poles=poles[:2]
    )
    save_plot(result.draw, options.plot)
    return result


def _check_pairs(differences: Floats, pairs: Sequence[str]) -> Iterator[Note]:
    """Refuse pairs that make no axis, and yield a warning about any that oppose the rest."""
    total = differences.sum(axis=0)
    if lengths(differences).min() < _ROUNDING or np.linalg.norm(total) < _ROUNDING:
        raise InputError(
            Wording("{--axis} has no direction: a pair has one vector twice, or the pairs cancel.")
        )
    opposed = [
        pair
        for pair, difference in zip(pairs, differences, strict=True)
        if difference @ (total - difference) < -_ROUNDING
    ]
    if opposed:
        yield OPPOSED_PAIRS.note(pairs=listing(opposed))
