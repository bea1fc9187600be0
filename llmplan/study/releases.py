"""What has been revised since each earlier release, which alone excuses a figure in its locks.

A lock's word that it is from another release excuses nothing by itself. So a change that moves an
estimate must be entered here, under each release whose locks it affects.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class RevisedSince:
    """How this llmplan's estimates differ from those of an earlier release."""

    # The hashes, as locks give them, of that release's estimators that have since been refitted.
    estimators: frozenset[str] = frozenset()
    # The analyses whose ranges, and whose `Comparison.modelled` fields, are worked out otherwise.
    allowances: frozenset[str] = frozenset()
    # It rounded each group's tokens in a sample alone, where they now add up to their total.
    rounding_of_groups: bool = False


REVISED_SINCE: Mapping[str, RevisedSince] = {
    # Its requests, memory and hours are computed again as it did, by `CountingMethod`.
    "0.1.0": RevisedSince(rounding_of_groups=True),
}
