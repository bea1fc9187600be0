"""The section of a methods report on a fitted learning curve or scaling law."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from llmplan.corpus.methods import filter_sentence
from llmplan.notes import Importance
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.scaling.fit import INTERVALS_ASSUME_FORM, FitResult
from llmplan.scaling.formatting import format_amount
from llmplan.scaling.options import HUBER_DELTA, FitOptions, Form, Loss
from llmplan.scaling.saved_fit import FitRow, IntervalMethod
from llmplan.units import listing, plural

MAX_ANSWERS_IN_TEXT = 4  # the table has the rest

_FORMS: Mapping[Form, str] = {
    "power": "a power law, {y} = a × {x[0]}^(−alpha)",
    "floor": "a power law with a floor, {y} = floor + a × {x[0]}^(−alpha)",
    "ceiling": "a power law with a ceiling, {y} = ceiling − a × {x[0]}^(−alpha)",
    "chinchilla": "a power law in two variables, {y} = E + A / {x[0]}^alpha + B / {x[1]}^beta",
    "tied": "a power law in two variables with one exponent (Gadre et al. 2024), {y} = E + A / "
    "{x[0]}^alpha + B / {x[1]}^alpha",
}
_LOSSES: Mapping[Loss, str] = {
    "log": "least squares on the logarithms",
    "raw": "least squares",
    "huber": f"minimising the Huber loss (delta {HUBER_DELTA}) on the logarithms",
}
_INTERVAL_METHODS: Mapping[IntervalMethod, str] = {
    "profile": "the profile likelihood",
    "t": "Student’s t distribution",
    "resampled": "a bootstrap of the points",
    "simulated": "a bootstrap with simulated noise",
}


def write_methods(manuscript: Manuscript, result: FitResult, options: FitOptions) -> None:
    """Add the section on a fit: what was fitted, its diagnostics, a table and a figure."""
    answers = [row for row in result.rows if row.is_answer]
    manuscript.heading("Scaling")
    manuscript.paragraph(
        _fit_sentence(result, options.file),
        filter_sentence(options, result.file_notes),
        f"{manuscript.next_table} gives the estimates.",
        manuscript.next_figure("{} shows the fit."),
        *(_answer_sentence(result, row) for row in answers[:MAX_ANSWERS_IN_TEXT]),
        _intervals_sentences(result.rows, options.seed),
    )
    diagnostics = list(_diagnostics(result))
    if diagnostics:
        manuscript.paragraph("The diagnostics of the fit are as follows.")
        manuscript.bullets(diagnostics)
    _write_table(manuscript, result)
    caption = f"The fitted curve of {result.y} against {listing(result.x)}."
    manuscript.figure(caption, "scaling", result.draw)


def _fit_sentence(result: FitResult, file: str) -> str:
    form = _FORMS[result.fit.form].format(x=result.x, y=result.y)
    points = plural(result.point_count, "point")
    method = _LOSSES[result.fit.loss]
    if result.is_grouped:
        method += f", separately for {prose.few(len(result.curves), 'group')}"
    return f"We fitted {form}, to {points} from {file} by {method}."


def _answer_sentence(result: FitResult, row: FitRow) -> str:
    estimate = row.estimate_text(unknown="not determined")
    if row.estimate is not None:
        estimate += f" (95% confidence interval {row.interval_text()})"
    if row.term == "prediction":
        sentence = f"the estimate of {result.y} at {_coordinates(result, row)} is {estimate}."
    elif row.interval is None:  # it rests on a parameter that is not identified
        sentence = f"the data do not determine where {result.y} reaches {row.y:g}."
    elif row.estimate is None:
        sentence = f"the fitted curve does not reach {result.y} = {row.y:g}."
    else:
        needed = f"{_quantity_needed(result)} = {estimate}"
        sentence = f"the curve is estimated to reach {result.y} = {row.y:g} at {needed}."
    if row.group is not None:
        sentence = f"for {prose.quoted(row.group)}, {sentence}"
    return prose.capital(sentence)


def _intervals_sentences(rows: Sequence[FitRow], seed: int) -> str:
    methods = [row.interval for row in rows if row.interval]
    if not methods:
        return ""
    source = prose.names(_INTERVAL_METHODS[method] for method in methods)
    if "resampled" in methods or "simulated" in methods:
        source += f" (seed {seed})"
    return (
        f"The 95% confidence intervals come from {source}. They assume that the form is right, and "
        "describe the curve, about which a single new result will scatter."
    )


def _diagnostics(result: FitResult) -> Iterator[str]:
    """Yield the fit's notes without their advice, since a reader needs them as the user does."""
    for note in result.findings:
        if note.kind is INTERVALS_ASSUME_FORM:  # the paragraph says so
            continue
        if note in result.file_notes:
            if note.kind.importance == Importance.DETAIL:
                continue
            # Its own sentence for a report ("We left out ...") suits a paragraph, not this list.
            note = replace(note, kind=replace(note.kind, methods=""))
        # An option means nothing to a reader, and the paragraph says which rows were selected.
        if not any(note.for_methods.flags()):
            yield str(note.for_methods)


def _write_table(manuscript: Manuscript, result: FitResult) -> None:
    estimates = [row for row in result.rows if row.term not in ("objective", "points")]
    rows, on_omitted_rows = prose.first_rows(estimates)
    manuscript.table(
        f"Estimates from the fit of {result.y}.{on_omitted_rows}",
        [
            prose.text_column("Group", (row.group or "" for row in rows)),
            prose.text_column("Term", (_term_cell(result, row) for row in rows)),
            prose.number_column("Estimate", (row.estimate_text("not determined") for row in rows)),
            prose.number_column("95% confidence interval", (row.interval_text() for row in rows)),
        ],
    )


def _term_cell(result: FitResult, row: FitRow) -> str:
    if row.term == "prediction":
        return f"{result.y} at {_coordinates(result, row)}"
    if row.term == "target":
        return f"{_quantity_needed(result)} for {result.y} = {row.y:g}"
    return row.term


def _coordinates(result: FitResult, row: FitRow) -> str:
    """Return where a prediction is made, such as "parameters = 7B and tokens = 140B"."""
    named = zip(result.x, row.coordinates, strict=True)
    return listing([f"{column} = {format_amount(value)}" for column, value in named])


def _quantity_needed(result: FitResult) -> str:
    return result.x[0] if len(result.x) == 1 else "compute (FLOP)"
