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
    # It rounded each group's estimated tokens alone, where they now add up to their total.
    rounding_of_groups: bool = False


REVISED_SINCE: Mapping[str, RevisedSince] = {
    # An engine's overhead decides how many requests fit at once, and so the hours too.
    "0.1.0": RevisedSince(allowances=frozenset({"memory", "hours"}), rounding_of_groups=True),
}
