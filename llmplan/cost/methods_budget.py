"""The methods text on the ceiling, the amount in another currency, and the budget."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from llmplan.cost.options import US_DOLLARS
from llmplan.cost.result import CostResult
from llmplan.cost.rows import CostRow
from llmplan.cost.totals import grand_total
from llmplan.output import estimates, prose
from llmplan.units import listing, plural


def ceiling_sentence(result: CostResult) -> str:
    """Return what the limit on output holds the cost to, or nothing if there is no limit."""
    total = grand_total(result)
    if total.total_usd_max is None:
        return ""
    subject = "the cost" if len(result.totals) == 1 else "the cost of all the models together"
    input_is_exact = total.range_of("input_tokens").is_exact
    proviso = "" if input_is_exact else ", if the input stays within its range"
    return (
        f"With the limit on each request’s output, {subject} cannot exceed "
        f"USD\u00a0{estimates.ceiling(total.total_usd_max)} at these prices{proviso}."
    )


def amount_sentences(result: CostResult) -> Iterator[str]:
    """Yield what the cost comes to in the plan's currency, with any tax and contingency."""
    if result.conversion is None:
        return
    amount = estimates.cost(grand_total(result).range_of("amount"), result.conversion.currency)
    subject = "that" if len(result.totals) == 1 else "the cost of all the models"
    yield f"In {result.conversion.in_words}, {subject} comes to {amount}."


def budget_sentences(result: CostResult) -> Iterator[str]:
    """Yield what the plan's budget covers, at the high end of any range."""
    if result.budget is None:
        return
    if any(row.is_empty for row in [*result.totals, *result.by_task]):
        yield "Some or all of the design sends no requests, so it is not set against the budget."
        return
    currency = result.conversion.currency if result.conversion else US_DOLLARS
    budget = f"budget of {currency}\u00a0{prose.rate(Decimal(repr(result.budget)))}"
    has_range = any(row.total_usd_low != row.total_usd_high for row in result.totals)
    even_then = ", even at the high end of the range" if has_range else ""
    opening = "at the high end of the range, " if has_range else ""
    whole = result.whole_study
    if whole is None:
        yield from _for_each_model(result.totals, budget, opening, even_then)
    elif whole.within_budget:
        yield f"The {budget} covers the whole study{even_then}."
    else:
        yield prose.capital(f"{opening}the whole study costs more than the {budget}.")


def _for_each_model(
    rows: Sequence[CostRow], budget: str, opening: str, even_then: str
) -> Iterator[str]:
    within = [str(row.model) for row in rows if row.within_budget]
    if len(within) == len(rows):
        where = " on any one model" if len(rows) > 1 else ""
        yield f"The {budget} covers the design{where}{even_then}."
        return
    if within:
        yield f"The {budget} covers the design on {prose.either(within)}{even_then}."
    subject = "it" if within else f"the {budget}"
    bought = [_what_budget_buys(row) for row in rows if not row.within_budget]
    yield prose.capital(f"{opening}{subject} pays for {listing(bought)}.")


def _what_budget_buys(row: CostRow) -> str:
    if not row.affordable_documents:
        return f"no document on {row.model}"
    documents = row.affordable_documents
    if row.accuracy == "estimate":  # rounded down, so that the budget still covers them
        documents = estimates.rounded_down(documents)
    return f"only {plural(documents, 'document')} on {row.model}"
