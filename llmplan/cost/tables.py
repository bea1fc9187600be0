"""The tables that people read of a cost: the costs themselves, and then what follows from them."""

from collections.abc import Sequence
from typing import Annotated

from llmplan.blocks import Block
from llmplan.cost.currency import Conversion
from llmplan.cost.rows import VARIANT_COLUMN, CostRow
from llmplan.cost.savings import SUGGESTED_PACK
from llmplan.result import (
    MODEL_COLUMN,
    TASK_COLUMN,
    Column,
    Row,
    groups_together,
    retabulate,
    tabulate,
)
from llmplan.units import dollar_digits, significant, usd


class _NamedRow(Row):
    task: Annotated[str | None, TASK_COLUMN]
    model: Annotated[str | None, MODEL_COLUMN]
    variant: Annotated[str | None, VARIANT_COLUMN]


class _SpendingRow(_NamedRow):
    prompt_usd: Annotated[float, Column("Prompt", usd)]
    documents_usd: Annotated[float, Column("Documents", usd)]
    output_usd: Annotated[float, Column("Output", usd)]


class _InputAndOutputRow(_NamedRow):
    input_usd: Annotated[float, Column("Input", usd)]
    output_usd: Annotated[float, Column("Output", usd)]


class _SavingsRow(_NamedRow):
    batch_saving_usd: Annotated[float | None, Column("--batch", usd, blank="-")]
    cache_saving_usd: Annotated[float | None, Column("--prompt-cache", usd, blank="-")]
    reorder_saving_usd: Annotated[float | None, Column("Document last, and cached", usd, blank="-")]
    pack_saving_usd: Annotated[float | None, Column(f"--pack {SUGGESTED_PACK}", usd, blank="-")]


class _AmountRow(_NamedRow):
    amount: Annotated[float | None, Column("Amount", dollar_digits)]
    amount_low: Annotated[
        float | None, Column("Estimated range", dollar_digits, until="amount_high")
    ]
    amount_high: float | None
    amount_max: Annotated[float | None, Column("At most", dollar_digits)]


class _CeilingRow(_NamedRow):
    total_usd_max: Annotated[float | None, Column("At most", usd, blank="no limit")]


class _BudgetRow(_NamedRow):
    within_budget: Annotated[bool | None, Column("Within budget")]
    affordable_documents: Annotated[int | None, Column("Documents that it buys")]


def _duration(minutes: float) -> str:
    """Return a time in the largest unit of which it has at least two."""
    for unit, minutes_in_unit in (("days", 24 * 60), ("hours", 60)):
        if minutes >= 2 * minutes_in_unit:
            return f"{significant(minutes / minutes_in_unit, 2)} {unit}"
    return f"{significant(minutes, 2)} min"


class _DeliveryRow(_NamedRow):
    batch_files: Annotated[int | None, Column("Estimated batch files", blank="not known")]
    run_minutes: Annotated[float | None, Column("Time at your limits", _duration)]
    run_minutes_low: Annotated[
        float | None, Column("Estimated range", _duration, until="run_minutes_high")
    ]
    run_minutes_high: float | None


def cost_tables(
    rows: Sequence[CostRow], budget: float | None, conversion: Conversion | None, knows_prompt: bool
) -> list[Block]:
    """Return the costs, and then each further table that has more than the rows' names."""
    whole_corpus = [row for row in rows if row.level == "total"]
    sums = [row for row in whole_corpus if row.task is None]
    parts = [row for row in whole_corpus if row.task] or [row for row in sums if row.model]
    of_one_design = [row for row in parts if not row.variant]
    judged = [row for row in whole_corpus if row.task is None or row.within_budget is False]
    judged = [row for row in judged if row.within_budget is not None]
    currency = rows[0].currency
    terms = conversion.in_words if conversion else f"{currency}, with any tax and contingency"
    size = f"{currency} {dollar_digits(budget or 0)}" if currency else usd(budget or 0)
    spending = _SpendingRow if knows_prompt else _InputAndOutputRow
    further = [
        retabulate(sums, _AmountRow, f"In {terms}"),
        retabulate([] if currency else sums, _CeilingRow, "If every answer runs to the limit"),
        retabulate(judged, _BudgetRow, f"A budget of {size}, against the high end of any range"),
        retabulate(of_one_design, spending, "Where the money goes"),
        retabulate(
            of_one_design,
            _SavingsRow,
            "What each change alone would save",
        ),
        retabulate(parts, _DeliveryRow, "Sending the requests"),
    ]
    with_figures = [
        table for table in further if set(table.headings) - {"Variant", "Task", "Model"}
    ]
    return [tabulate(groups_together(rows)), *with_figures]
