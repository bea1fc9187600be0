"""The figures of `context` for one model at one window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from llmplan.blocks import Block
from llmplan.counting.lengths import Histogram
from llmplan.ranges import Range
from llmplan.requests.limits import Limits
from llmplan.requests.options import RunOptions
from llmplan.requests.overflow import RowsInWindow
from llmplan.requests.workload import GroupWorkload, Workload
from llmplan.result import (
    TASK_COLUMN,
    Accuracy,
    Column,
    Level,
    Result,
    Row,
    added_fields,
    greatest_fields,
    groups_together,
    least_accurate,
    retabulate,
    tabulate,
)


class ContextRow(Row):
    """What overflows one window, in the whole corpus or in one group."""

    model: Annotated[str, Column("Model")]
    accuracy: Annotated[Accuracy, Column("Accuracy", drop_order=3)]
    group: Annotated[str | None, Column("Group", blank="(all)")]
    window: Annotated[int, Column("Window")]
    documents: Annotated[int, Column("Documents", drop_order=2)]
    over_context: Annotated[int, Column("Too long")]
    over_context_high: Annotated[int, Column("Estimated range", since="over_context_low")]
    longest_request: int  # its input, before any chunking
    tokens_lost: Annotated[int, Column("Tokens to cut")]  # by truncating
    requests: int  # with chunking
    extra_requests: Annotated[int, Column("Extra chunks")]
    over_context_low: int
    tokens_lost_low: int
    tokens_lost_high: int
    requests_low: int
    requests_high: int
    room_tokens: int
    window_for_95_percent: int | None
    window_for_99_percent: int | None
    window_for_all: int | None
    level: Level
    model_id: str
    task: Annotated[str | None, TASK_COLUMN] = None


class _WindowsNeeded(Row):
    task: Annotated[str | None, TASK_COLUMN]
    model: Annotated[str, Column("Model")]
    group: Annotated[str | None, Column("Group", blank="(all)")]
    window_for_95_percent: Annotated[int | None, Column("95%")]
    window_for_99_percent: Annotated[int | None, Column("99%")]
    window_for_all: Annotated[int | None, Column("All documents")]


@dataclass(frozen=True, kw_only=True)
class ContextResult(Result[ContextRow]):
    """What `check_context` returns."""

    def view(self) -> list[Block]:
        """Return what overflows, and then the windows that would hold the documents."""
        title = "Smallest window that holds prompt, document and output"
        if any(row.accuracy == "estimate" for row in self.rows):
            title += ", at the high estimate"
        rows = groups_together(self.rows)
        if all(row.window_for_all is None for row in rows):  # there are no documents
            return [tabulate(rows)]
        return [tabulate(rows), retabulate(rows, _WindowsNeeded, title)]


def context_rows(workload: Workload, options: RunOptions) -> Iterator[ContextRow]:
    """Yield the row of the whole corpus, and then one for each group."""
    model_design = workload.model_design
    limits = model_design.limits
    for group, scenarios in workload.groups.items():
        rows = Range(
            scenarios.point.rows,
            _beside_all_output(scenarios.low.rows, limits),
            _beside_all_output(scenarios.high.rows, limits),
        )
        too_long = rows.map(lambda scenario: round(scenario.too_long)).ordered()
        lost = rows.map(lambda scenario: round(scenario.tokens_past_room)).ordered()
        windows_needed = _windows_needed(rows.high)
        requests = workload.request_count(group)
        yield ContextRow(
            model=model_design.model.name,
            model_id=model_design.model.id,
            level="total" if group is None else "group",
            group=group,
            accuracy="exact" if workload.exact else "estimate",
            window=int(limits.stated_window),
            documents=round(rows.point.count),
            over_context=too_long.point,
            over_context_low=too_long.low,
            over_context_high=too_long.high,
            longest_request=_longest_request(scenarios.point),
            tokens_lost=lost.point,
            tokens_lost_low=lost.low,
            tokens_lost_high=lost.high,
            requests=requests.point,
            requests_low=requests.low,
            requests_high=requests.high,
            extra_requests=_extra_requests(rows.point, options.runs),
            room_tokens=int(model_design.room),
            window_for_95_percent=_window_for(95, windows_needed),
            window_for_99_percent=_window_for(99, windows_needed),
            window_for_all=_window_for(100, windows_needed),
        )


def add_rows(rows: Sequence[ContextRow], same_documents: bool) -> ContextRow:
    """Return one row for a task's crossed prompts: all their requests, and their worst fit."""
    names = ContextRow.model_fields
    added = [name for name in names if "requests" in name or "tokens_lost" in name]
    worst = [name for name in names if name.startswith(("over_context", "window_for", "longest"))]
    figures = added_fields(rows, *added) | greatest_fields(rows, *worst, "documents")
    figures["room_tokens"] = min(row.room_tokens for row in rows)
    figures["accuracy"] = least_accurate(rows)
    return rows[0].model_copy(update=figures)


def finish_total(total: ContextResult, *_: object) -> ContextResult:
    """Return a result of several designs, which passes only if no document may overflow in any."""
    return replace(total, passed=all_fit(total.rows))


def all_fit(rows: Sequence[ContextRow]) -> bool:
    """Return whether there are documents to check, and none of them may overflow."""
    has_documents = all(row.documents for row in rows if row.level == "total")
    return has_documents and not any(row.over_context_high for row in rows)


def _beside_all_output(rows: RowsInWindow, limits: Limits) -> RowsInWindow:
    """Return the rows with the room that an end's shorter or longer answers leave, if any."""
    return replace(rows, limits=limits.keeping_all_room_for(rows.tokens), least_room=0)


def _longest_request(workload: GroupWorkload) -> int:
    """Return the input of the longest request, were no document cut into chunks."""
    if not workload.rows.count:
        return 0
    longest_row = workload.rows.whole_input.max()
    longest_pack = workload.requests.filled.max(initial=0)
    return math.ceil(float(max(longest_row, longest_pack))) + workload.requests.shared.overhead


def _extra_requests(rows: RowsInWindow, runs: int) -> int:
    """Return the requests that chunking adds, over all runs."""
    return round(float((rows.further_chunks * rows.rows.weights).sum()) * runs)


def _windows_needed(rows: RowsInWindow) -> Histogram:
    """Return the window that each row needs, for its whole messages and its output."""
    needed = rows.whole_input
    if rows.limits.output_in_window:
        needed = needed + rows.rows.text * rows.tokens.output_ratio
    fixed = rows.tokens.overhead + rows.limits.reserved()
    return Histogram.of(np.ceil(needed) + fixed, rows.rows.weights)


def _window_for(percent: int, windows_needed: Histogram) -> int | None:
    """Return the smallest window that holds at least this percentage of the documents."""
    count = round(windows_needed.documents)
    if not count:
        return None
    to_hold = (percent * count + 99) // 100  # rounded up
    # Ranks start at 0, so the last document to hold lies between `to_hold` - 1 and `to_hold`.
    return int(windows_needed.length_at_rank(to_hold - 0.5))
