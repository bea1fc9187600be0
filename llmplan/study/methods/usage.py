"""The methods text on a run that has been made: its versions, dates, tokens and cost."""

from collections.abc import Iterator

from llmplan.batch.bill.rows import BillResult, BillRow
from llmplan.cost.result import CostResult
from llmplan.cost.totals import grand_total
from llmplan.output import estimates, prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import agree, number_column, text_column
from llmplan.study.study import Study
from llmplan.units import listing, plural


def write(manuscript: Manuscript, study: Study, bill: BillResult) -> None:
    """Write the section on what was used, in place of the one on the planned cost."""
    rows = _answered(bill)
    manuscript.heading("Use and cost")
    manuscript.paragraph(
        *access_sentences(bill),
        *totals(bill),
        f"{manuscript.next_table} gives these figures for each model." if len(rows) > 1 else "",
        _planned(study),
        "The cost comes from the recorded usage and the list prices, and not from an invoice, so "
        "it leaves out taxes."
        if _cost(bill) is not None
        else "",
    )
    if len(rows) > 1:
        _table(manuscript, rows)


def access_sentences(bill: BillResult, *, with_versions: bool = True) -> Iterator[str]:
    """Yield the version that answered for each model, and when, as far as the results say."""
    for row in _answered(bill):
        name = str(row.model)
        versions = [version for version in bill.versions.get(name, ()) if version != name]
        facts = []
        if versions and with_versions:
            facts.append(f"from {agree(versions, 'version', 'versions')} {prose.names(versions)}")
        if name in bill.days:
            first, last = map(prose.day, bill.days[name])
            facts.append(f"on {first}" if first == last else f"between {first} and {last}")
        if facts:
            yield f"The answers of {name} came {' '.join(facts)}."


def totals(bill: BillResult) -> Iterator[str]:
    """Yield the requests, the tokens and the cost of all the models together."""

    def total(field: str) -> int:
        return sum(vars(row)[field] or 0 for row in bill.rows)

    def with_part(field: str, noun: str, part_field: str, part: str) -> str:
        of_which = f" ({total(part_field):,} of them {part})" if total(part_field) else ""
        return plural(total(field), noun) + of_which

    tokens = [with_part("input_tokens", "input token", "cached_tokens", "read from the cache")]
    if total("output_tokens"):
        tokens.append(with_part("output_tokens", "output token", "reasoning_tokens", "reasoning"))
    requests = total("requests")
    were = agree(requests, "was", "were")
    yield f"In all, {plural(requests, 'request')} {were} answered, with {listing(tokens)}."
    if cut_off := total("cut_off"):
        yield f"Of these, {cut_off:,} {agree(cut_off, 'was', 'were')} cut off at the output limit."
    unanswered = [f"{total('failed'):,} failed"] if total("failed") else []
    if total("missing"):
        unanswered.append(f"{total('missing'):,} had no result")
    if unanswered:
        yield f"Of the other requests, {listing(unanswered)}."
    if (cost := _cost(bill)) is not None:
        unpriced = [str(row.model) for row in _answered(bill) if row.total_usd is None]
        without = f", not counting {prose.names(unpriced)}" if unpriced else ""
        yield f"At {_prices(bill)}, that cost {prose.money(cost)}{without}."


def _answered(bill: BillResult) -> list[BillRow]:
    return [row for row in bill.rows if row.requests]


def _cost(bill: BillResult) -> float | None:
    costs = [row.total_usd for row in _answered(bill) if row.total_usd is not None]
    return sum(costs) if costs else None


def _prices(bill: BillResult) -> str:
    terms = [bill.prices[str(row.model)] for row in _answered(bill) if row.total_usd is not None]
    tariffs = dict.fromkeys("batch" if is_batch else "standard" for _, is_batch in terms)
    days = [prose.day(day) for day in sorted({day for day, _ in terms})]
    return f"the {listing(list(tariffs))} prices of {listing(days)}"


def _planned(study: Study) -> str:
    result = study.result("cost", CostResult)
    if result is None:
        return ""
    total = grand_total(result)
    requests = estimates.count(total.range_of("requests"), "request")
    return f"We had planned for {requests}, at {estimates.cost(total.range_of('total_usd'))}."


def _table(manuscript: Manuscript, rows: list[BillRow]) -> None:
    costs = ["" if row.total_usd is None else prose.amount(row.total_usd) for row in rows]
    manuscript.table(
        "Recorded requests, tokens and cost on each model. Output includes reasoning.",
        [
            text_column("Model", (str(row.model) for row in rows)),
            number_column("Answered", (row.requests for row in rows)),
            number_column("Failed", (row.failed or None for row in rows)),
            number_column("Input tokens", (row.input_tokens for row in rows)),
            number_column("Of which cached", (row.cached_tokens or None for row in rows)),
            number_column("Output tokens", (row.output_tokens for row in rows)),
            number_column("Cost (USD)", costs),
        ],
    )
