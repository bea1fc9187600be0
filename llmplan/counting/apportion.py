"""Rounding the groups' figures so that they add up to the whole corpus's.

Three equal groups of a corpus that is scaled to 1,000 documents have 333.3 each, and rounded one by
one they make 999. So each is rounded down, and what is left over goes to those that lost the most.
That is the method of largest remainders, or Hamilton's (Balinski and Young 2001, Fair
Representation, 2nd edition).
"""

from collections.abc import Sequence

import numpy as np

from llmplan.result import Row, RowT

# Remainders that agree to this many decimals are a tie, which the earlier group wins.
DECIMALS_COMPARED = 6


def apportion(total: int, shares: Sequence[float], most: Sequence[int] | None = None) -> list[int]:
    """Return whole numbers that add up to `total`, in proportion to the shares.

    A number that has reached its `most` is the last to be rounded up.

    >>> apportion(1000, [333.3, 333.3, 333.3])
    [334, 333, 333]
    """
    if not any(shares):
        return [0] * len(shares)
    quotas = np.array(shares, np.float64) * (total / sum(shares))
    whole = np.floor(quotas).astype(np.int64)
    remainders = (quotas - whole).round(DECIMALS_COMPARED)
    if most is not None:
        remainders[whole >= most] = 0
    largest_first = np.argsort(-remainders, kind="stable")
    left_over = total - whole.sum()
    whole[largest_first[:left_over]] += 1
    return [int(number) for number in whole]


def with_field_apportioned(
    rows: Sequence[RowT], field: str, unrounded: Sequence[float], most: Sequence[int] | None = None
) -> list[RowT]:
    """Return the rows, of which the first is the whole's, with one field of the groups apportioned.

    `unrounded` holds each group's figure before it was rounded.
    """
    whole, *groups = rows
    numbers = apportion(getattr(whole, field), unrounded, most)
    apportioned = [whole]
    for row, number in zip(groups, numbers, strict=True):
        apportioned.append(row.model_copy(update=_moved_to(number, row, field)))
    return apportioned


def _moved_to(number: int, row: Row, field: str) -> dict[str, int]:
    """Return a field's new value, and the ends of its range, which move along with it."""
    values = vars(row)
    change = number - values[field]
    names = [name for name in (field, f"{field}_low", f"{field}_high") if name in values]
    return {name: max(0, values[name] + change) for name in names}
