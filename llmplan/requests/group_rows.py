"""The counts in the rows of `cost`, `context` and `hours`, made to add up over the groups."""

from collections.abc import Callable, Iterable, Mapping

from llmplan.counting.apportion import with_field_apportioned
from llmplan.counting.lengths import Floats
from llmplan.requests.design import Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.workload import GroupWorkload, Workload
from llmplan.result import RowT

# By a row's field, what a group has of it before rounding.
_UNROUNDED: Mapping[str, Callable[[GroupWorkload], float]] = {
    "documents": lambda group: group.rows.count,
    "over_context": lambda group: group.rows.too_long,
    "tokens_lost": lambda group: group.rows.tokens_past_room,
    "requests": lambda group: group.requests.count,
    "extra_requests": lambda group: _sum(group.rows.further_chunks, group.rows.rows.weights),
    "input_tokens": lambda group: _sum(group.requests.input, group.requests.weights),
    "output_tokens": lambda group: _sum(group.requests.output, group.requests.weights),
}


def with_groups_adding_up(rows: Iterable[RowT], workload: Workload, design: Design) -> list[RowT]:
    """Return a workload's rows, with each count of the groups adding up to the first row's."""
    rows = list(rows)
    groups = [ends.point for name, ends in workload.groups.items() if name is not None]
    # The first release rounded each group by itself, and its locks must still verify.
    if not groups or design.method == CountingMethod.SUMS_OF_PARTS:
        return rows
    fields = type(rows[0]).model_fields
    for field, unrounded in _UNROUNDED.items():
        if field not in fields:
            continue
        documents = _of_groups(rows, "documents") if field == "over_context" else None
        rows = with_field_apportioned(rows, field, list(map(unrounded, groups)), most=documents)
    if "cached_tokens" in fields:
        # These come from the tariff, which has rounded them already.
        rows = with_field_apportioned(rows, "cached_tokens", _of_groups(rows, "cached_tokens"))
    return rows


def _sum(figures: Floats, weights: Floats) -> float:
    return float((figures * weights).sum())


def _of_groups(rows: list[RowT], field: str) -> list[int]:
    return [getattr(row, field) for row in rows[1:]]
