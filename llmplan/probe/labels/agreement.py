"""How well a model's top labels agree with the researcher's own codes.

Each measure comes from the confusion table, which has a row for each true code and a column for
each chosen label. With the table as shares of all the documents:

    accuracy = the sum of the diagonal
    macro F1 = the mean, over the classes, of 2 × diagonal / (row's sum + column's sum)
    kappa    = (accuracy − chance) / (1 − chance), where chance = Σ row's sum × column's sum

The classes are those that occur as a code or as a choice, as in scikit-learn. Kappa is from Cohen
(1960), "A coefficient of agreement for nominal scales".
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from llmplan.counting.interval import RESAMPLES, TAILS
from llmplan.probe.intervals import for_finite_population, share_interval
from llmplan.ranges import Range
from llmplan.tokenizers.base import Floats

PRIOR_DOCUMENTS = 2  # half of them agree, and half do not


class Agreement(NamedTuple):
    """The three measures, each with its interval."""

    truth_accuracy: Range[float]
    macro_f1: Range[float]
    kappa: Range[float] | None  # None if all are of one class, where chance alone would agree


def measure_agreement(
    codes: Sequence[str], chosen: Sequence[str], population: int, seed: int
) -> Agreement:
    """Return the agreement of these documents, drawn from `population` that have a code."""
    table = _confusion_table(codes, chosen)
    hits = np.array([code == label for code, label in zip(codes, chosen, strict=True)], np.float64)

    def with_interval(measure: Callable[[Floats], float]) -> Range[float]:
        point = measure(table / table.sum())
        if len(codes) == population:
            return Range.exactly(point)
        low, high = np.quantile([measure(each) for each in _plausible_tables(table, seed)], TAILS)
        return for_finite_population(Range(point, float(low), float(high)), len(codes), population)

    return Agreement(
        truth_accuracy=share_interval(hits, population),
        macro_f1=with_interval(macro_f1),
        kappa=with_interval(kappa) if len(table) > 1 else None,
    )


def macro_f1(shares: Floats) -> float:
    """Return the mean over the classes of F1, the harmonic mean of precision and recall."""
    coded_or_chosen = shares.sum(axis=1) + shares.sum(axis=0)
    return float(np.mean(2 * shares.diagonal() / coded_or_chosen))


def kappa(shares: Floats) -> float:
    """Return the share of the way from chance to full agreement that the labels go."""
    chance = shares.sum(axis=1) @ shares.sum(axis=0)
    return float((shares.trace() - chance) / (1 - chance))


def _confusion_table(codes: Sequence[str], chosen: Sequence[str]) -> Floats:
    classes = {name: number for number, name in enumerate(sorted({*codes, *chosen}))}
    table = np.zeros((len(classes), len(classes)))
    for code, label in zip(codes, chosen, strict=True):
        table[classes[code], classes[label]] += 1
    return table


def _plausible_tables(table: Floats, seed: int) -> Iterator[Floats]:
    """Yield tables of shares that the sample could have come from.

    This is the Bayesian bootstrap (Rubin 1981). A few documents are first spread over all the
    cells, so that a sample without any error does not claim that there are none.
    """
    if len(table) == 1:  # the errors need a class to fall in
        table = np.pad(table, (0, 1))
    classes = len(table)
    agreeing = np.eye(classes) / classes
    disagreeing = (1 - np.eye(classes)) / (classes * (classes - 1))
    counts = table + PRIOR_DOCUMENTS * (agreeing + disagreeing) / 2
    # NumPy keeps this older generator's stream fixed, so a lock verifies years later.
    generator = np.random.RandomState(seed)
    for _ in range(RESAMPLES):
        yield generator.dirichlet(counts.ravel()).reshape(table.shape)
