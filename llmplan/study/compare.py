"""What differs between a lock and the same study computed again."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from llmplan.study.analyses import ANALYSES, ON_DESIGN, Comparison
from llmplan.study.checks import Check, Status
from llmplan.study.excuses import FIT_UNCERTAINTY, Excuses
from llmplan.study.lock import Lock, LockedInput, LockedResult, LockedRow, LockedTokenizer, seeds_in
from llmplan.study.plan import Plan

# How far two figures may differ and still agree, as a share. Counts and money must be equal.
DERIVED_TOLERANCE = 1e-6  # means, ratios and times, whose last digits depend on the machine
FITTED_TOLERANCE = 1e-3  # a fit's estimates
INTERVAL_TOLERANCE = 0.05  # of a fit's interval's width, for its ends and its standard error
AS_GOOD_AS_ZERO = 1e-9  # a difference between two of a fit's figures

WHOLE_STUDY = "whole study"  # the label of the row that has neither a task nor a model

_WITHOUT_TOKENIZER = frozenset({"documents", "empty", "characters", "words", "level", "model_id"})
_HEADLINES = ("total_usd", "tokens")  # the fields to report first
_NO_RESULT = LockedResult(tokenizers={}, rows=[])


def compare_inputs(locked: Sequence[LockedInput], now: Sequence[LockedInput]) -> Iterator[Check]:
    """Yield a check for each file that the study read then or reads now."""
    old = {(file.name, file.role): file.sha256 for file in locked}
    new = {(file.name, file.role): file.sha256 for file in now}
    for name, role in old | new:
        before, after = old.get((name, role)), new.get((name, role))
        status: Status = "same" if before == after else "changed"
        yield Check(kind="input", item=name, status=status, locked=before, now=after)


def compare_seeds(lock: Lock, plan: Plan) -> Iterator[Check]:
    """Yield each of a lock's seeds that is not the one in its own copy of the plan."""
    planned = seeds_in(plan.settings())
    for section in lock.seeds | planned:
        before, after = lock.seeds.get(section), planned.get(section)
        if before != after:
            item = f"seeds.{section}"
            yield Check(kind="lock", item=item, status="changed", locked=before, now=after)


def compare_entries(locked: Lock, now: Lock) -> Iterator[Check]:
    """Yield each model that a lock has no copy of, so that today's facts had to stand in."""
    for id in now.catalogue.get("models", ()):
        if id not in locked.catalogue.get("models", ()):
            yield Check(kind="lock", item=f"catalogue.{id}", status="changed", now="an entry")


def compare_results(locked: Lock, now: Lock) -> Iterator[Check]:
    """Yield a check for each tokenizer and each row of every analysis."""
    excuses = Excuses.between(locked, now)
    # The fields that a later release adds are not in a lock, and so are not looked at.
    every_field = locked.versions["llmplan"] == now.versions["llmplan"]
    reported = set()
    for section in locked.results | now.results:
        old = locked.results.get(section, _NO_RESULT)
        new = now.results.get(section, _NO_RESULT)
        refitted = set()
        for model in old.tokenizers | new.tokenizers:
            tokenizers = old.tokenizers.get(model), new.tokenizers.get(model)
            check = _compare_tokenizer(*tokenizers, excuses)
            if check.status == "revised":
                refitted.add(model)
            if check not in reported:
                reported.add(check)
                yield check
        rules = ANALYSES[section].comparison if section in ANALYSES else Comparison()
        comparison = _RowComparison(section, rules, excuses, frozenset(refitted), every_field)
        yield from comparison.checks(old.rows, new.rows)


def corrections(locked: Lock, corrected: Lock) -> Iterator[Check]:
    """Yield each figure of the requests, or of memory, that today's method gives otherwise."""
    sections = [section for section in (*ON_DESIGN, "memory") if section in locked.results]
    # Costs and times come first, since only the first few differences are shown.
    for section in sorted(sections, key=lambda section: ANALYSES[section].access is None):
        status: Status = "corrected" if section in ON_DESIGN else "revised"
        comparison = _RowComparison(section, ANALYSES[section].comparison, Excuses())
        rows = locked.results[section].rows, corrected.results[section].rows
        for check in comparison.checks(*rows):
            if check.status != "same":
                yield check.model_copy(update={"status": status})


def _compare_tokenizer(
    old: LockedTokenizer | None, new: LockedTokenizer | None, excuses: Excuses
) -> Check:
    either = old or new
    assert either
    check = Check(
        kind="tokenizer",
        item=either.name,
        status="same" if old == new else "changed",
        locked=old.sha256 if old else None,
        now=new.sha256 if new else None,
    )
    if old is None or new is None or old == new:
        return check
    if old.sha256 == new.sha256:
        field = "name" if old.name != new.name else "exact"
        values = {"field": field, "locked": getattr(old, field), "now": getattr(new, field)}
        return check.model_copy(update=values)
    if excuses.cover_tokenizer(old, new):
        return check.model_copy(update={"status": "revised"})
    return check


@dataclass(frozen=True)
class _RowComparison:
    """Compares the rows of one analysis."""

    section: str
    rules: Comparison
    excuses: Excuses
    refitted: frozenset[str] = frozenset()  # the models whose estimator has been revised
    every_field: bool = False  # whether the lock must have each of today's fields

    def checks(self, locked: Sequence[LockedRow], now: Sequence[LockedRow]) -> Iterator[Check]:
        """Yield a check for each row that agrees, and one for each figure that does not."""
        old_rows, new_rows = self._by_label(locked), self._by_label(now)
        for label, row in (old_rows | new_rows).items():
            old, new = old_rows.get(label), new_rows.get(label)
            is_group = row.get("model") is not None and row.get("group") is not None
            same = Check(
                kind="result",
                item=f"{self.section} ({label})",
                status="same",
                is_part_of_total=is_group,
            )
            if old is None or new is None:
                side = "now" if old is None else "locked"
                yield same.model_copy(update={"status": "changed", side: "a row"})
                continue
            fields = old | new if self.every_field else old
            different = [field for field in fields if not self._agrees(field, old, new)]
            if not different:
                yield same
            for field in sorted(different, key=lambda field: field not in _HEADLINES):
                status = "revised" if self._is_excused(field, old, new) else "changed"
                figures = {"field": field, "locked": old.get(field), "now": new.get(field)}
                yield same.model_copy(update={"status": status, **figures})

    def _by_label(self, rows: Sequence[LockedRow]) -> dict[str, LockedRow]:
        """Return rows by labels such as `gpt-5.4, group Greek`. Repeated labels are numbered."""
        labelled: dict[str, LockedRow] = {}
        repeats: Counter[str] = Counter()
        for row in rows:
            keys = [key for key in self.rules.row_keys if row.get(key) is not None]
            label = ", ".join(
                str(row[key]) if key in ("model", "term") else f"{key} {row[key]}" for key in keys
            )
            label = label or WHOLE_STUDY
            repeats[label] += 1
            labelled[label if repeats[label] == 1 else f"{label} {repeats[label]}"] = row
        return labelled

    def _agrees(self, field: str, locked: LockedRow, now: LockedRow) -> bool:
        if field not in locked or field not in now:
            return False
        old, new = locked[field], now[field]
        if old == new:
            return isinstance(old, bool) == isinstance(new, bool)  # to Python, true is 1
        if isinstance(old, bool | str | None) or not isinstance(new, float) or "usd" in field:
            return False
        try:
            if self.rules.is_a_fit:
                slack = _slack_in_fit(field, now, new)
                return math.isclose(old, new, rel_tol=FITTED_TOLERANCE, abs_tol=slack)
            return math.isclose(old, new, rel_tol=self.rules.tolerance or DERIVED_TOLERANCE)
        except OverflowError:  # the lock holds a whole number that is too large for a float
            return False

    def _is_excused(self, field: str, locked: LockedRow, now: LockedRow) -> bool:
        """Return whether a later release or library accounts for a figure's difference."""
        if field not in locked:
            return False
        sums_all_models = "model" in now and now["model"] is None
        is_refitted = now.get("model") in self.refitted or (sums_all_models and self.refitted)
        if is_refitted and field not in _WITHOUT_TOKENIZER:
            return True
        return self.excuses.cover_figure(self.section, self.rules, field, locked[field], now)


def _slack_in_fit(field: str, row: LockedRow, figure: float) -> float:
    """Return the absolute difference that one of a fit's figures may have."""
    low, high = row.get("low"), row.get("high")
    if field not in FIT_UNCERTAINTY or not (isinstance(low, float) and isinstance(high, float)):
        return AS_GOOD_AS_ZERO
    # An end near zero, of a wide interval, must still be near its own value.
    return max(AS_GOOD_AS_ZERO, INTERVAL_TOLERANCE * min(high - low, abs(figure)))
