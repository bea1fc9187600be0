"""The cosine of two vectors, a · b / (|a| |b|), and the search for the highest ones.

A vector of zeros has no direction, and so its cosines are NaN.
"""

from typing import NamedTuple

import numpy as np

from llmplan import progress
from llmplan.probe.vectors.model import Floats, Matrix
from llmplan.tokenizers.base import Ints

CELLS_PER_BLOCK = 2_000_000  # of the matrix of all pairs, which at 50,000 texts would take 20 GB
_BELOW_EVERY_COSINE = -2.0  # ranks a pair that has none after all that have one


class Pairs(NamedTuple):
    """Pairs of texts by their rows, with the earlier of each in `first`."""

    first: Ints
    second: Ints
    cosine: Floats
    dot: Floats


def lengths(vectors: Matrix) -> Floats:
    """Return the Euclidean length of each row."""
    if isinstance(vectors, np.ndarray):  # this way makes no second matrix of the squares
        return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))
    return np.asarray(np.sqrt(vectors.power(2).sum(axis=1)))


def at_unit_length(vectors: Floats) -> Floats:
    """Return each row divided by its length."""
    return np.asarray(vectors / lengths(vectors)[:, None])


def cosines_to(vectors: Matrix, direction: Floats) -> Floats:
    """Return the cosine of each row to one vector."""
    return _cosines(vectors @ direction, lengths(vectors) * np.linalg.norm(direction))


def highest(cosines: Floats, count: int) -> Ints:
    """Return the positions of the highest cosines, in order. Of equal ones the earlier is first."""
    return np.argsort(-cosines, kind="stable")[:count]  # NumPy sorts NaN last


def closest_pairs(vectors: Matrix, count: int) -> Pairs:
    """Return the pairs of rows with the highest cosines, in order.

    Only a block of the matrix of all pairs exists at a time: a few rows against all later ones.
    Of each block, only the pairs that beat the last of those found so far are looked at again.
    """
    row_lengths = lengths(vectors)
    rows = len(row_lengths)
    rows_per_block = max(1, CELLS_PER_BLOCK // rows)
    best = Pairs(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
    for start in range(0, rows, rows_per_block):
        stop = min(start + rows_per_block, rows)
        dots = _dense(vectors[start:] @ vectors[start:stop].T).T
        cosines = _cosines(dots, np.outer(row_lengths[start:stop], row_lengths[start:]))
        if len(best.cosine) < count:
            is_candidate = np.ones(cosines.shape, bool)
        else:
            is_candidate = cosines > np.nan_to_num(best.cosine[-1], nan=_BELOW_EVERY_COSINE)
        is_candidate[np.tril_indices(stop - start)] = False  # a row with itself or an earlier one

        cells = np.flatnonzero(is_candidate)[highest(cosines[is_candidate], count)]
        first, second = np.unravel_index(cells, cosines.shape)
        found = Pairs(start + first, start + second, cosines[first, second], dots[first, second])
        joined = Pairs(*map(np.concatenate, zip(best, found, strict=True)))
        kept = highest(joined.cosine, count)
        best = Pairs(*(values[kept] for values in joined))
        progress.report(stop, 1 - (1 - stop / rows) ** 2)  # the share of the triangle
    return best


def _cosines(dots: Floats, products_of_lengths: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        # Rounding can take a text's cosine to its own copy a hair past one.
        return np.asarray(np.clip(dots / products_of_lengths, -1, 1))


def _dense(products: Matrix) -> Floats:
    return products if isinstance(products, np.ndarray) else np.asarray(products.toarray())
