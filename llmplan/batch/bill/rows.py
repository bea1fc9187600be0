"""What `bill` returns."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from llmplan.blocks import Block
from llmplan.result import Column, Result, Row, added_fields, tabulate
from llmplan.units import integer, usd

Cause = Literal["input", "cache", "answers", "reasoning", "failures", "extra results", "prices"]
Unit = Literal["tokens", "requests"]


def _unless_zero(number: int) -> str:
    return integer(number) if number else ""


def signed_usd(amount: float) -> str:
    """Return an amount of dollars with its sign, such as "+$1.20"."""
    if not amount:
        return usd(0)
    return ("+" if amount > 0 else "-") + usd(abs(amount))


class BillRow(Row):
    """What one model was recorded to have used, and what that cost."""

    model: Annotated[str | None, Column("Model", blank="(unknown)")]  # None for failures alone
    requests: Annotated[int, Column("Answered")]  # and so billed, each time that it was answered
    # These count each request once, by the result that counts for it.
    failed: Annotated[int, Column("Failed", _unless_zero, blank="0")]
    cut_off: Annotated[int, Column("Cut off", _unless_zero, drop_order=6, blank="0")]
    missing: Annotated[int | None, Column("Missing", _unless_zero, blank="0")]
    input_tokens: Annotated[int, Column("Input tokens", drop_order=2)]  # cached ones included
    cached_tokens: Annotated[int, Column("Cached", _unless_zero, drop_order=5, blank="0")]
    output_tokens: Annotated[int, Column("Output tokens", drop_order=3)]  # reasoning included
    reasoning_tokens: Annotated[int, Column("Reasoning", _unless_zero, drop_order=4, blank="0")]
    total_usd: Annotated[float | None, Column("Cost", usd)]  # None for a model without a price
    predicted_input_tokens: int | None  # of the answered requests
    planned_usd: Annotated[float | None, Column("Planned", usd, drop_order=1)]
    model_id: str | None
    refused: int  # of the answered requests, by the model or by a filter
    cache_write_tokens: int
    predicted_input_tokens_low: int | None
    predicted_input_tokens_high: int | None


class DifferenceRow(Row):
    """How much one cause moved a model's bill from its plan.

    `planned` and `recorded` are requests for failures and extra results. Otherwise they are the
    tokens of the answered requests.
    """

    model: str
    cause: Annotated[Cause, Column("Cause", str.capitalize)]
    planned: Annotated[int | None, Column("Planned")]
    recorded: Annotated[int | None, Column("Recorded")]
    unit: Annotated[Unit | None, Column("Unit")]
    difference_usd: Annotated[float | None, Column("Difference", signed_usd)]


@dataclass(frozen=True, kw_only=True)
class BillResult(Result[BillRow]):
    """The bill of a run. Its mappings are by each row's `model`."""

    differences: Sequence[DifferenceRow]
    versions: Mapping[str, Sequence[str]]  # the names that the provider answered under
    days: Mapping[str, tuple[datetime.date, datetime.date]]  # the first and the last, if recorded
    # The last day whose prices were used, and whether they were batch prices.
    prices: Mapping[str, tuple[datetime.date, bool]]

    @property
    def total_usd(self) -> float | None:
        """The cost of all the models together, or None if any that answered has no price."""
        if any(row.total_usd is None for row in self.rows):
            return None
        total: float = added_fields(self.rows, "total_usd")["total_usd"]
        return total

    def view(self) -> list[Block]:
        """Return the bill, and for each model where it parted from the plan."""
        blocks: list[Block] = [tabulate(self.rows)]
        if len(self.rows) > 1 and self.total_usd is not None:
            blocks.append(f"In all: {usd(self.total_usd)}")
        for model in dict.fromkeys(row.model for row in self.differences):
            rows = [row for row in self.differences if row.model == model]
            blocks.append(tabulate(rows, f"Plan and bill: {model}"))
        return blocks

    def extras(self) -> dict[str, Any]:
        """Return the differences from the plan, and the versions and days of each model."""
        return {
            "differences": [row.model_dump(mode="json") for row in self.differences],
            "versions": self.versions,
            "days": {model: list(map(str, days)) for model, days in self.days.items()},
        }
