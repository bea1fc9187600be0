"""Adding costs up: over crossed prompts, over a model's tasks, and over a whole study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from llmplan.cost.result import CostResult
from llmplan.cost.rows import CostRow
from llmplan.notes import merge_subjects
from llmplan.provenance import Provenance
from llmplan.requests.answer_lengths import Basis
from llmplan.result import added_fields, greatest_fields, least_accurate

_OF_DOCUMENTS = ("documents", "over_context")
_ADDED = tuple(
    name
    for name in CostRow.model_fields
    if any(
        unit in name for unit in ("requests", "tokens", "usd", "amount", "minutes", "batch_files")
    )
)
_LEAST_SURE_FIRST: tuple[Basis, ...] = ("assumed", "pilot", "given")


def add_rows(rows: Sequence[CostRow], same_documents: bool) -> CostRow:
    """Return the sum of rows, with no verdict on a budget yet. A document counts only once."""
    combine = greatest_fields if same_documents else added_fields
    figures = added_fields(rows, *_ADDED) | combine(rows, *_OF_DOCUMENTS)
    if any(row.total_usd_max is None for row in rows):  # then the sum has no ceiling either
        figures["total_usd_max"] = figures["amount_max"] = None
    figures["retired"] = len({row.model for row in rows}) == 1 and rows[0].retired
    figures["accuracy"] = least_accurate(rows)
    figures["output_basis"] = least_sure_basis(row.output_basis for row in rows)
    figures["within_budget"] = figures["affordable_documents"] = None
    return rows[0].model_copy(update=figures)


def least_sure_basis(bases: Iterable[Basis]) -> Basis:
    """Return what the output of a sum rests on, given what that of each part rests on."""
    return min(bases, key=_LEAST_SURE_FIRST.index, default="given")


def verdict_on(rows: Sequence[CostRow]) -> bool:
    """Return whether a run passes a check of its budget, which one that sends nothing does not."""
    totals = [row for row in rows if row.level == "total"]
    return not any(row.is_empty or row.within_budget is False for row in totals)


def grand_total(result: CostResult) -> CostRow:
    """Return the cost of the planned design with every model run."""
    return result.whole_study or add_rows(result.totals, same_documents=True)


def cheapest_first(rows: Sequence[CostRow]) -> list[CostRow]:
    """Return the rows by the cost of their model, with each model's groups after its total.

    A retired model is no choice, so it comes last whatever it costs.
    """
    costs = {row.model: row.total_usd for row in rows if row.level == "total"}
    return sorted(rows, key=lambda row: (row.retired, costs[row.model]))


def finish_total(
    total: CostResult,
    parts: Sequence[tuple[str | None, CostResult]],
    plans_options: Mapping[str, object],
) -> CostResult:
    """Return a result of several designs with its sums set against their budgets.

    A task's row has that task's budget, and a sum over tasks has the plan's own.
    """
    budgets = {task: result.budget for task, result in parts}
    if None not in budgets:
        budget = plans_options.get("budget")
        budgets[None] = None if budget is None else float(str(budget))
    lacks_a_task = any(row.is_empty for row in total.rows if row.level == "total")
    rows = []
    for row in total.rows:
        judged = against_budget(row, budgets[row.task])
        # A sum that lacks a task's documents can be over the budget, but cannot be within it.
        is_unsettled = lacks_a_task and row.task is None and judged.within_budget
        rows.append(row if is_unsettled else judged)
    has_budget = any(budget is not None for budget in budgets.values())
    return replace(
        total,
        rows=rows,
        passed=verdict_on(rows) if has_budget else None,
        budget=budgets[None],
        workloads=[workload for _, result in parts for workload in result.workloads],
    )


def join_variants(results: Mapping[str | None, CostResult]) -> CostResult:
    """Return one result with the rows of each variant, by its name. None is the plan's own."""
    first = next(iter(results.values()))
    judged = [results[None]] if None in results else results.values()
    verdicts = [result.passed for result in judged if result.passed is not None]
    conversions = {result.conversion for result in judged}
    return replace(
        first,
        rows=[
            row.model_copy(update={"variant": name})
            for name, result in results.items()
            for row in result.rows
        ],
        findings=merge_subjects(note for result in results.values() for note in result.findings),
        provenance=Provenance.of_several(
            [({"variant": name}, result.provenance) for name, result in results.items()]
        ),
        passed=all(verdicts) if verdicts else None,
        conversion=conversions.pop() if len(conversions) == 1 else None,
    )


def against_budget(row: CostRow, budget: float | None) -> CostRow:
    """Return a sum with its verdict, and the documents that the budget buys at the same rate."""
    if budget is None or row.is_empty or row.within_budget is not None:
        return row
    available = Decimal(repr(budget))
    highest = Decimal(repr(row.amount_high if row.currency else row.total_usd_high))
    affordable = int(available * row.documents / highest) if highest else None
    verdict = {"within_budget": highest <= available, "affordable_documents": affordable}
    return row.model_copy(update=verdict)
