"""The differences that are no failure, because the running program confirms their reason."""

from dataclasses import dataclass

from llmplan.study.analyses import Comparison
from llmplan.study.lock import Lock, LockedRow, LockedTokenizer, Value
from llmplan.study.plan import dotted_keys
from llmplan.study.releases import REVISED_SINCE, RevisedSince
from llmplan.tokenizers.estimate import UNKNOWN

REDRAWN_TOLERANCE = 0.1  # how far another NumPy's draws may move the end of a range, as a share
FIT_UNCERTAINTY = ("se", "low", "high")

_BOOTSTRAPS = ("resampled", "simulated")  # those of a fit's intervals that rest on random draws
_VERDICTS = ("within_budget", "affordable_documents", "window_for_")  # read off a range's end


@dataclass(frozen=True)
class Excuses:
    """What is known to have changed since a lock was made, apart from the study itself."""

    revised: RevisedSince = RevisedSince()  # noqa: RUF009 (it is frozen)
    has_other_numpy: bool = False
    # The Hub's tokenizers that are here now, if the plan let an estimate stand in for them.
    fetched: frozenset[str] = frozenset()

    @staticmethod
    def between(locked: Lock, now: Lock) -> "Excuses":
        """Return what may excuse a difference between a lock and its study computed again."""
        settings = dotted_keys(now.plan)
        may_approximate = any(settings[key] for key in settings if key.endswith(".approximate"))
        return Excuses(
            revised=REVISED_SINCE.get(locked.versions["llmplan"], RevisedSince()),
            has_other_numpy=locked.versions["numpy"] != now.versions["numpy"],
            fetched=frozenset(now.revisions if may_approximate else ()),
        )

    def cover_tokenizer(self, old: LockedTokenizer, new: LockedTokenizer) -> bool:
        """Return whether an estimator has been refitted, or has given way to the real tokenizer."""
        if old.exact:
            return False
        if new.exact:
            return old.name == UNKNOWN and new.name in self.fetched
        return old.name == new.name and old.sha256 in self.revised.estimators

    def cover_figure(
        self, section: str, rules: Comparison, field: str, old: Value, row: LockedRow
    ) -> bool:
        """Return whether a release or NumPy accounts for a figure. `row` is as it is now."""
        new = row.get(field)
        has_other_rounding = section == "count" and self.revised.rounding_of_groups
        if has_other_rounding and _is_rounded_otherwise(field, old, row):
            return True
        if not _is_allowance(rules, field, row):
            return False
        if section in self.revised.allowances:
            return True
        if not self.has_other_numpy:
            return False
        if rules.is_a_fit:
            return row.get("interval") in _BOOTSTRAPS and field in FIT_UNCERTAINTY
        is_resampled = field in rules.resampled and len({row[end] for end in rules.resampled}) > 1
        return is_resampled and _is_near(old, new)


def _is_rounded_otherwise(field: str, old: Value, row: LockedRow) -> bool:
    """Return whether a group's tokens in a sample differ by no more than their rounding."""
    new = row.get(field)
    is_sampled_group = row["level"] == "group" and bool(row["documents"]) and row["max"] is None
    is_tokens = field in ("tokens", "tokens_low", "tokens_high")
    return is_sampled_group and is_tokens and isinstance(new, int) and old in (new - 1, new + 1)


def _is_allowance(rules: Comparison, field: str, row: LockedRow) -> bool:
    """Return whether a figure is llmplan's own judgement of doubt, and no count or price."""
    if rules.is_a_fit:
        return field in (*FIT_UNCERTAINTY, "interval")
    if row.get("accuracy") != "estimate" and not rules.exact_rows_have_ranges:
        return False
    return _comes_from_range(field) or field.startswith(rules.modelled)


def _comes_from_range(field: str) -> bool:
    return field.endswith(("_low", "_high")) or field.startswith(_VERDICTS)


def _is_near(old: Value, new: Value) -> bool:
    if isinstance(old, str | None) or isinstance(new, str | None):
        return False
    return new * (1 - REDRAWN_TOLERANCE) <= old <= new * (1 + REDRAWN_TOLERANCE)
