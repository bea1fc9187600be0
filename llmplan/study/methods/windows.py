"""The methods text on context windows, and on what happens to a document that does not fit."""

import math
from collections.abc import Iterator, Sequence

from llmplan.context.rows import ContextResult, ContextRow
from llmplan.output import estimates, prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import agree, number_column, text_column
from llmplan.requests.ollama import WOULD_CUT
from llmplan.study.keys import DesignSection
from llmplan.study.methods.window_checks import WindowCheck, context_checks, planned_checks
from llmplan.study.study import Study
from llmplan.units import listing, percent, plural


def write(manuscript: Manuscript, study: Study) -> None:
    """Write the section on windows, for the planned runs and for any others that were checked."""
    context = study.result("context", ContextResult)
    rows = [row for row in context.rows if row.level == "total"] if context else []
    checked = context_checks(study)
    # Where `context` made the same check, the text gives its figures.
    planned = {key: checked.get(key, check) for key, check in planned_checks(study).items()}
    planned = planned or checked
    if not planned:
        return
    known = [check for check in planned.values() if check.window < math.inf]
    unknown = [check.model for check in planned.values() if check.window == math.inf]
    in_table = [check for check in (planned | checked).values() if check.window < math.inf]
    adds_to_text = len(in_table) > len(known) or any(check.too_long.high for check in in_table)
    table = manuscript.next_table if len(in_table) > 1 and adds_to_text else ""

    sentences = [
        "A model’s context window limits the tokens of a request, and the room for text is what "
        "the rest of the input and the planned output leave of it, within any separate limit on "
        "input.",
        *_narrowed_windows(study),
    ]
    if any(check.too_long.high for check in known):
        sentences += _some_overflow(known, table)
        sentences += _without_room(study)
    elif known:
        sentences += _all_fit(known, table)
    if unknown:
        sentences.append(
            f"No window is recorded for {prose.names(unknown)}, and we assume that every document "
            "fits."
        )
    sentences.append(_window_needed(rows))
    if context:  # Ollama's own limit may be far below the model's window
        sentences += [str(note.for_methods) for note in context.findings if note.kind is WOULD_CUT]
    designs = [run.design for run in study.runs]
    if any(design.counted and (design.counted.sampled or design.scale > 1) for design in designs):
        sentences.append("These checks rest on a sample, which may miss the longest documents.")
    manuscript.heading("Context windows and long documents")
    manuscript.paragraph(*sentences)
    if table:
        _table(manuscript, in_table)


def in_brief(study: Study) -> str:
    """Return whether the documents fit, and what happens to those that do not."""
    checks = list((planned_checks(study) or context_checks(study)).values())
    if overflowing := [check for check in checks if check.too_long.high]:
        opening = study.tense.of(
            "A document that is too long for a model’s window will be",
            "A document that was too long for a model’s window was",
        )
        return " ".join(_fates(overflowing, opening))
    if any(check.window == math.inf for check in checks):
        return ""
    return f"Every document {study.tense.of('fits', 'fitted')} the context window."


def _narrowed_windows(study: Study) -> Iterator[str]:
    designs = [workload.model_design for run in study.runs for workload in run.workloads]
    by_window = prose.grouped(
        (design.model.name, design.limits.window)
        for design in designs
        if design.limits.window < (design.entry.context_window or math.inf)
    )
    for window, models in by_window.items():
        limit = study.tense.of("will limit", "limited")
        yield f"We {limit} the window to {window:,.0f} tokens for {prose.names(models)}."


def _fates(checks: Sequence[WindowCheck], opening: str) -> Iterator[str]:
    """Yield what happens to a document that does not fit, and where, if the runs differ in it."""
    fates_by_task: dict[str | None, set[str]] = {}
    for check in checks:
        fates_by_task.setdefault(check.task, set()).add(_fate(check.design))

    def place(check: WindowCheck) -> str:
        holds_for_task = check.task is not None and len(fates_by_task[check.task]) == 1
        return f"in {prose.quoted(str(check.task))}" if holds_for_task else f"on {check.where}"

    by_fate = prose.grouped((place(check), _fate(check.design)) for check in checks)
    for fate, places in by_fate.items():
        sentence = [f"{opening} {fate}."]
        yield from (sentence if len(by_fate) == 1 else prose.opened_with(listing(places), sentence))


def _fate(design: DesignSection) -> str:
    """Return what happens to a document that does not fit, to follow 'will be' or 'was'."""
    if design.overflow == "truncate":
        return "cut off at the end of the room"
    if design.overflow == "skip":
        return "left out"
    overlap = (
        f"overlap by {plural(design.overlap, 'token')}" if design.overlap else "do not overlap"
    )
    return f"split into chunks that {overlap}, each with a request and answer of its own"


def _all_fit(checks: Sequence[WindowCheck], table: str) -> Iterator[str]:
    tightest = min(checks, key=lambda check: check.room)
    if len(checks) == 1:
        yield (
            f"With a window of {tightest.window:,.0f} tokens that room is "
            f"{tightest.room_in_words} tokens, and every document fits."
        )
    else:
        yield (
            f"Every document fits on {prose.names(check.model for check in checks)}. "
            f"The least room is {tightest.room_in_words} tokens, on {tightest.where}."
        )
    yield from _fates(
        checks,
        checks[0].tense.of("A longer document would be", "A longer document would have been"),
    )
    if table:
        yield f"{table} also shows the other windows that we checked."


def _some_overflow(checks: Sequence[WindowCheck], table: str) -> Iterator[str]:
    worst = max(checks, key=lambda check: (check.too_long.point, check.too_long.high))
    too_long, lost = worst.too_long, worst.tokens_past_room
    where = (
        f"On {worst.where}, with a window of {worst.window:,.0f} tokens and room for "
        f"{worst.room_in_words}"
    )
    corpus = plural(worst.documents, "document")
    if too_long.point:
        point, low, high = estimates.rounded(too_long)
        count = prose.with_range(f"{point:,} of {corpus}", low, high)
        share = percent(too_long.point / worst.documents)
        yield f"{where}, {count}, or {share}, {agree(too_long.point, 'is', 'are')} too long."
    else:
        yield f"{where}, we estimate that all fit, but up to {too_long.high:,} of {corpus} may not."
    if table:
        yield f"No planned run has more; {table} shows every model and window that we checked."
    opening = worst.tense.of(
        "A document that does not fit will be", "A document that did not fit was"
    )
    fates = list(_fates(checks, opening))
    yield from fates
    if worst.design.overflow == "truncate":
        tokens = estimates.count(lost, "token")
        yield (
            f"That loses {tokens}."
            if len(fates) == 1
            else f"On {worst.where}, cutting loses {tokens}."
        )


def _without_room(study: Study) -> Iterator[str]:
    counts = [
        round(workload.whole.point.rows.without_room)
        for run in study.runs
        for workload in run.workloads
    ]
    if any(counts):
        up_to = "up to " if len(set(counts)) > 1 else ""
        yield (
            f"In {up_to}{plural(max(counts), 'row')} the other cells leave no room for any text, "
            f"and we {study.tense.of('will leave', 'left')} such rows out."
        )


def _window_needed(rows: Sequence[ContextRow]) -> str:
    longest = max(rows, key=lambda row: row.window_for_all or 0, default=None)
    if not (longest and longest.window_for_all):
        return ""
    where = " on every model that we checked" if len({row.model for row in rows}) > 1 else ""
    end = ", at the high end of the estimates" if longest.accuracy == "estimate" else ""
    return (
        f"A window of {longest.window_for_all:,} tokens would hold the longest document with its "
        f"prompt and output{where}{end}."
    )


def _table(manuscript: Manuscript, checks: Sequence[WindowCheck]) -> None:
    places = list(dict.fromkeys(check.where for check in checks))
    widest_first = sorted(checks, key=lambda check: (places.index(check.where), -check.window))
    rows, if_cut = prose.first_rows(widest_first)
    is_one_corpus = len({row.documents for row in rows}) == 1
    of_all = f", of {rows[0].documents:,}" if is_one_corpus else ""
    caption = f"Documents that do not fit{of_all}. Windows and room are in tokens."
    if not all(row.too_long.is_exact and row.tokens_past_room.is_exact for row in rows):
        caption += " A figure with a range in brackets is an estimate."
    manuscript.table(
        caption + if_cut,
        [
            text_column("Task", (row.task or "" for row in rows)),
            text_column("Model", (row.model for row in rows)),
            number_column("Documents", (None if is_one_corpus else row.documents for row in rows)),
            number_column("Window", (row.window for row in rows)),
            number_column("Room for text", (row.rounded_room for row in rows)),
            number_column(
                "Documents too long", (estimates.count_cell(row.too_long) for row in rows)
            ),
            number_column(
                "Tokens past the room", (estimates.count_cell(row.tokens_past_room) for row in rows)
            ),
        ],
    )
