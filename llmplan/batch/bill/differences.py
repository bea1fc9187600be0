"""Where a model's plan and its bill part, by cause. The amounts add up to the whole difference.

This is a flexible-budget variance analysis. The plan is first cut down to the requests that were
answered, and what that takes off is put down to failures. Each kind of token is then compared with
the smaller plan, at the rate that the bill paid for it. What is left is due to prices.
"""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from llmplan.batch.bill.account import Account
from llmplan.batch.bill.ledger import Mask
from llmplan.batch.bill.models import model_as_planned
from llmplan.batch.bill.rows import Cause, DifferenceRow, Unit, signed_usd
from llmplan.batchfiles.manifest import Manifest
from llmplan.notes import Importance, Note, NoteKind
from llmplan.pricing.recorded import recorded_cost
from llmplan.pricing.tariff import ZERO
from llmplan.requests.usage_objects import BilledTokens
from llmplan.units import usd

# A manifest's amounts are floats, so a remainder below this share of the plan is only rounding.
ROUNDING = Decimal("1e-9")
# These may bill reasoning as output, without a count of its own.
_REASONING_UNTOLD = ("anthropic", "mistral", "vllm")
# Every other cause is counted in tokens.
_UNITS: dict[Cause, Unit | None] = {
    "failures": "requests",
    "extra results": "requests",
    "prices": None,
}

LARGEST_CAUSE = NoteKind(
    Importance.CAVEAT,
    "the run cost {cost}, and the plan was {planned}. They part most over {cause} ({amount}).",
)
REASONING_IN_ANSWERS = NoteKind(
    Importance.DETAIL, "the results have no count of reasoning, so it is compared with the answers."
)


@dataclass(frozen=True)
class PlannedRun:
    """What the batch folders of one model were expected to use, together."""

    manifests: Sequence[Manifest]

    def total(self, figure: str) -> int:
        """Return the sum of one of the manifests' counts, such as `input_tokens`."""
        return sum(getattr(manifest.planned, figure) for manifest in self.manifests)

    @property
    def cost(self) -> Decimal | None:
        """The planned cost, or None for a model that had no price."""
        amounts = [manifest.planned.total_usd for manifest in self.manifests]
        return None if None in amounts else sum((Decimal(repr(each)) for each in amounts), ZERO)

    @property
    def cache_cost(self) -> Decimal:
        """What the cache was expected to add to the cost, which is below zero for a saving."""
        return sum(map(_planned_cache_cost, self.manifests), ZERO)


@dataclass(frozen=True)
class PlanComparison:
    """A plan, and the answers to its requests."""

    plan: PlannedRun
    account: Account
    answers: Mask  # one for each planned request that was answered
    predicted_input: int | None  # of those requests

    def rows(self) -> list[DifferenceRow]:
        """Return a row for each cause. Extra results and prices get one only if they matter."""
        planned_input, planned_cache, planned_answers, planned_reasoning = self._planned_tokens()
        tokens = self.account.ledger.tokens(self.answers)
        requests = self.plan.total("requests")
        counts: dict[Cause, tuple[int | None, int | None]] = {
            "input": (round(planned_input), tokens.input),
            "cache": (round(planned_cache), tokens.cached),
            "answers": (round(planned_answers), tokens.output - tokens.reasoning),
            "reasoning": (round(planned_reasoning), tokens.reasoning),
            "failures": (0, requests - int(self.answers.sum())),
        }
        if self._extra.any():
            counts["extra results"] = 0, int(self._extra.sum())
        amounts = self._amounts()
        if "prices" in amounts:
            counts["prices"] = None, None
        return [
            DifferenceRow(
                model=self.account.model.name,
                cause=cause,
                planned=planned,
                recorded=recorded,
                unit=_UNITS.get(cause, "tokens"),
                difference_usd=float(amounts[cause]) if amounts else None,
            )
            for cause, (planned, recorded) in counts.items()
        ]

    def notes(self) -> Iterator[Note]:
        """Yield the largest cause, if there is any difference."""
        amounts = self._amounts()
        if any(amounts.values()):
            cause = max(amounts, key=lambda cause: abs(amounts[cause]))
            yield LARGEST_CAUSE.note(
                cost=usd(self.account.cost(self.account.answers).total),
                planned=usd(self.plan.cost or ZERO),
                cause=cause,
                amount=signed_usd(float(amounts[cause])),
            )
        if self._is_reasoning_untold:
            yield REASONING_IN_ANSWERS.note()

    @property
    def _extra(self) -> Mask:
        """The second answers to a request, and the answers to requests outside the plan."""
        return self.account.answers & ~self.answers

    @property
    def _share_answered(self) -> Decimal:
        return Decimal(int(self.answers.sum())) / max(1, self.plan.total("requests"))

    @property
    def _is_reasoning_untold(self) -> bool:
        may_be_untold = all(manifest.api in _REASONING_UNTOLD for manifest in self.plan.manifests)
        is_recorded = self.account.ledger.tokens(self.answers).reasoning > 0
        return may_be_untold and self.plan.total("reasoning_tokens") > 0 and not is_recorded

    def _planned_tokens(self) -> tuple[Decimal, Decimal, Decimal, Decimal]:
        """Return the input, cached input, answers and reasoning planned for what was answered."""
        share = self._share_answered
        input = share * self.plan.total("input_tokens")
        if share < 1 and self.predicted_input is not None:  # long requests may fail more often
            input = Decimal(self.predicted_input)
        reasoning = ZERO if self._is_reasoning_untold else self.plan.total("reasoning_tokens")
        answers = self.plan.total("output_tokens") - reasoning
        return input, share * self.plan.total("cached_tokens"), share * answers, share * reasoning

    def _amounts(self) -> dict[Cause, Decimal]:
        """Return what each cause added to the planned cost, or nothing if there is no price."""
        planned_cost = self.plan.cost
        if planned_cost is None or not self.account.has_price:
            return {}
        tokens = self.account.ledger.tokens(self.answers)
        cost = self.account.cost(self.answers)
        input_rate = cost.input / max(1, tokens.input)
        output_rate = (cost.answers + cost.reasoning) / max(1, tokens.output)
        input, _, answers, reasoning = self._planned_tokens()
        share = self._share_answered

        unspent = (self.plan.total("input_tokens") - input) * input_rate
        unspent += (1 - share) * self.plan.total("output_tokens") * output_rate
        unspent += (1 - share) * self.plan.cache_cost
        amounts: dict[Cause, Decimal] = {
            "input": (tokens.input - input) * input_rate,
            "cache": cost.cache - share * self.plan.cache_cost,
            "answers": (tokens.output - tokens.reasoning - answers) * output_rate,
            "reasoning": (tokens.reasoning - reasoning) * output_rate,
            "failures": -unspent if share else -planned_cost,  # with no answer there is no rate
            "extra results": self.account.cost(self._extra).total,
        }
        difference = cost.total + amounts["extra results"] - planned_cost
        remainder = difference - sum(amounts.values())
        if abs(remainder) > planned_cost * ROUNDING:
            amounts["prices"] = remainder
        return amounts


def _planned_cache_cost(manifest: Manifest) -> Decimal:
    """Return a folder's planned cost, less what it would have been with nothing cached."""
    planned = manifest.planned
    if not planned.cached_tokens or planned.total_usd is None:
        return ZERO
    entry = model_as_planned(manifest).entry
    price = entry.price_on(datetime.date.fromisoformat(planned.date)) if entry else None
    if price is None:
        return ZERO
    uncached = BilledTokens(input=planned.input_tokens, output=planned.output_tokens)
    without_cache = recorded_cost(uncached, price, None, batch=bool(manifest.setting("batch")))
    return Decimal(repr(planned.total_usd)) - without_cache.total
