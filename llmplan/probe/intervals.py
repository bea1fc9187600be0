"""95% intervals for a whole group's figures, from a random sample of its documents."""

import math

import numpy as np

from llmplan.counting.interval import Z, interval_factors
from llmplan.ranges import Range
from llmplan.tokenizers.base import Floats

# The coefficient of variation that a small sample's losses and tokens per byte are taken to have.
USUAL_SPREAD = 0.3


def ratio_interval(y: Floats, x: Floats, population: int, seed: int) -> Range[float]:
    """Return Σy / Σx, such as nats a token, with the interval that `count --sample` uses."""
    ratio = float(y.sum() / x.sum())
    if len(y) == population:
        return Range.exactly(ratio)
    # Documents of unequal lengths say only as much as (Σx)² / Σx² equal ones would (Kish 1965).
    effective_documents = x.sum() ** 2 / (x**2).sum()
    usual_spread = USUAL_SPREAD * math.sqrt(len(x) / effective_documents)
    low, high = interval_factors(y, x, usual_spread=usual_spread, seed=seed)
    return for_finite_population(Range(ratio, ratio * low, ratio * high), len(y), population)


def share_interval(shares: Floats, population: int) -> Range[float]:
    """Return the mean of values between 0 and 1, with its interval.

    A sample may happen to hold only alike values, and would then claim no doubt at all. So two
    documents with 0 and two with 1 are added before taking mean ± 1.96 standard errors. Where every
    value is 0 or 1, this is the interval of Agresti and Coull (1998, The American Statistician 52).
    """
    padded = np.concatenate([shares, [0, 0, 1, 1]])
    margin = Z * padded.std() / math.sqrt(len(padded))
    low = max(0.0, float(padded.mean() - margin))
    high = min(1.0, float(padded.mean() + margin))
    return for_finite_population(Range(float(shares.mean()), low, high), len(shares), population)


def for_finite_population(interval: Range[float], drawn: int, population: int) -> Range[float]:
    """Return an interval narrowed by √(1 − n / N), since the n documents drawn are known exactly.

    This is the finite population correction (Cochran 1977, Sampling Techniques, chapter 2).
    """
    correction = math.sqrt(1 - drawn / population)
    point = interval.point
    return interval.ordered().map(lambda end: point + (end - point) * correction)


def range_fields(name: str, figure: Range[float] | Range[int] | None) -> dict[str, float | None]:
    """Return a figure as a row's three fields, such as `loss`, `loss_low` and `loss_high`."""
    point, low, high = figure or (None, None, None)
    return {name: point, f"{name}_low": low, f"{name}_high": high}
