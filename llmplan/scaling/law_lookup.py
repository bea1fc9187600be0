"""What `--law` names: a published law, or each curve of a saved fit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.law import Law
from llmplan.errors import InputError, suggest
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import flag_name
from llmplan.scaling.formatting import describe_extrapolation, format_amount
from llmplan.scaling.intervals import Uncertainty, root_of_covariance
from llmplan.scaling.law_formulas import (
    LawFigures,
    TrainingRun,
    chinchilla_figures,
    kaplan_figures,
    one_variable_figures,
)
from llmplan.scaling.options import FORMS
from llmplan.scaling.saved_fit import SavedCurve, SavedFit, read_fit
from llmplan.units import listing
from llmplan.wording import Wording

# For each quantity of a run, the names of columns that leave no doubt that they hold it.
_COLUMN_NAMES = {
    "parameters": re.compile(r"(n_?|num_?)?param(eter)?s?|model[ _]size", re.IGNORECASE),
    "tokens": re.compile(r"(n_?|num_?|train(ing)?[ _])?tokens|d", re.IGNORECASE),
    "compute": re.compile(r"(train(ing)?[ _])?(flops?|compute)", re.IGNORECASE),
}
_SMALLEST_PLAIN_COUNT = 10_000  # a table whose largest model is smaller is in millions or billions

CITATION = NoteKind(Importance.DETAIL, "{law}: {citation}.")
WITHOUT_EMBEDDINGS = NoteKind(Importance.CAVEAT, "{law} counts parameters without embeddings.")
ONE_VARIABLE_ASSUMED = NoteKind(
    Importance.CAVEAT,
    "{law} is a fit to one variable, {x}; {option} is taken as that, in the same units.",
)
TWO_VARIABLES_ASSUMED = NoteKind(
    Importance.CAVEAT, "{law}: {x} is taken as parameters and {x2} as tokens."
)
LAW_EXTRAPOLATES = NoteKind(Importance.CAVEAT, "{law} extrapolates beyond its data, to {distance}.")


@dataclass(frozen=True)
class NamedLaw:
    """A published law, which has a `catalogue_id`, or one `curve` of a saved `fit`."""

    name: str  # as it was typed
    figures_for: Callable[[TrainingRun], LawFigures]
    notes: Sequence[Note]
    catalogue_id: str | None = None
    fit: SavedFit | None = None
    curve: SavedCurve | None = None

    @property
    def has_one_variable(self) -> bool:
        """Whether the law is a fit to one variable."""
        return self.fit is not None and len(self.fit.x) == 1

    @property
    def gives_a_score(self) -> bool:
        """Whether the law's y rises to a ceiling, and so is no loss."""
        return self.fit is not None and self.fit.form == "ceiling"

    def extrapolation_notes(self, run: TrainingRun, figures: LawFigures) -> Iterator[Note]:
        """Yield a note if a run, for which the law gave these figures, lies beyond a fit's data."""
        if not self.fit or not self.curve:
            return
        if self.has_one_variable:
            x = list(run.known.values())
        else:
            x = [figures["parameters"].point, figures["tokens"].point]
        distances = map(describe_extrapolation, self.fit.x, x, self.curve.x_low, self.curve.x_high)
        if distance := listing([distance for distance in distances if distance]):
            yield LAW_EXTRAPOLATES.note(law=_label(self.name, self.curve), distance=distance)


def find_laws(
    name: str, catalogue: Catalogue, run: TrainingRun, *, allocating: bool
) -> list[NamedLaw]:
    """Return the published law of this name, or a law for each curve in the file of this name.

    `run` is any of those that will be asked about, since all of them give the same quantities.
    """
    for catalogue_id, law in catalogue.laws.items():
        if catalogue_id.casefold() == name.casefold():
            return [_published_law(name, catalogue_id, law)]
    if not Path(name).exists():
        message = Wording(
            "{--law}: {name!r} is neither a law nor a file.{suggestion} The laws are {laws}; the "
            "JSON of a `scaling fit` also serves.",
            name=name,
            suggestion=suggest(name, catalogue.laws),
            laws=listing(list(catalogue.laws)),
        )
        raise InputError(message, about=name)
    fit = read_fit(name)
    if len(fit.x) == 1:
        notes = _match_one_variable(name, fit, run, allocating)
    else:
        notes = _match_two_variables(name, fit, run)
    return [_fitted_law(name, fit, curve, notes) for curve in fit.curves]


def _published_law(name: str, catalogue_id: str, law: Law) -> NamedLaw:
    notes = []
    if law.citation:
        notes.append(CITATION.note(law=catalogue_id, citation=law.citation))
    if law.kaplan:
        notes.append(WITHOUT_EMBEDDINGS.note(law=catalogue_id))
        return NamedLaw(name, partial(kaplan_figures, law.kaplan), notes, catalogue_id)
    entry = law.chinchilla
    assert entry
    constants = np.array([entry.E, entry.A, entry.B, entry.alpha, entry.beta])
    taken_as_exact = Uncertainty.without_errors(constants, t=0)
    return NamedLaw(name, partial(chinchilla_figures, taken_as_exact), notes, catalogue_id)


def _fitted_law(name: str, fit: SavedFit, curve: SavedCurve, notes: Sequence[Note]) -> NamedLaw:
    unidentified = [term for term, value in curve.parameters.items() if value is None]
    if unidentified:
        raise InputError(
            f"{_label(name, curve)} cannot serve as a law: its data did not identify "
            f"{listing(unidentified)}. The notes in that file say why.",
            about=name,
        )
    constants = np.array([curve.parameters[term] for term in FORMS[fit.form].parameters], float)
    if curve.covariance is None:  # then no interval can be given
        uncertainty = Uncertainty.without_errors(constants, t=np.nan)
    else:
        covariance_root = root_of_covariance(np.array(curve.covariance))
        uncertainty = Uncertainty("t", constants, covariance_root, curve.t)
    if len(fit.x) == 2:
        figures_for = partial(chinchilla_figures, uncertainty)
    else:
        figures_for = partial(one_variable_figures, fit.form, uncertainty)
    return NamedLaw(name, figures_for, notes, fit=fit, curve=curve)


def _match_one_variable(name: str, fit: SavedFit, run: TrainingRun, allocating: bool) -> list[Note]:
    """Return a note on what the fit's variable is taken for, or refuse a run that it cannot be."""
    [column] = fit.x

    def refusal(reason: Wording) -> InputError:
        opening = f"{name} is a fit to one variable, {column}"
        return InputError(Wording.joined(opening, reason, separator=""), about=name)

    if allocating:
        raise refusal(
            Wording(
                ", so it cannot divide compute between two. Fit with {--x} twice: parameters, "
                "then tokens."
            )
        )
    if len(run.known) > 1:
        raise refusal(Wording(". Give only one of {--parameters}, {--tokens} and {--compute}."))
    [quantity] = run.known
    option = Wording.option(flag_name(quantity))
    in_column = _quantity_in(column)
    if in_column and in_column != quantity:
        right_option = Wording.option(flag_name(in_column))
        raise refusal(Wording(". Give {right}, not {wrong}.", right=right_option, wrong=option))
    return [ONE_VARIABLE_ASSUMED.note(law=name, x=column, option=option)]


def _match_two_variables(name: str, fit: SavedFit, run: TrainingRun) -> list[Note]:
    """Refuse a fit that is not to counts of parameters and then of tokens; note it if unsure."""
    first, second = fit.x
    in_first, in_second = _quantity_in(first), _quantity_in(second)
    if in_first not in (None, "parameters") or in_second not in (None, "tokens"):
        message = Wording(
            "{name} is a fit to {first} and then {second}, but a law needs parameters and then "
            "tokens. Fit again with {--x} in that order.",
            name=name,
            first=first,
            second=second,
        )
        raise InputError(message, about=name)
    for variable, asked in enumerate([run.parameters, run.tokens]):
        largest = max(curve.x_high[variable] for curve in fit.curves)
        # C = 6 N D holds only for plain counts.
        needs_plain_count = run.compute or (asked and asked >= _SMALLEST_PLAIN_COUNT)
        if needs_plain_count and largest < _SMALLEST_PLAIN_COUNT:
            raise InputError(
                f"{name}: the largest {fit.x[variable]} is {format_amount(largest)}, so that "
                "column is not a plain count. Write its cells like 70M or 1.4B, and fit again.",
                about=name,
            )
    if in_first and in_second:
        return []
    return [TWO_VARIABLES_ASSUMED.note(law=name, x=first, x2=second)]


def _quantity_in(column: str) -> str | None:
    """Return the quantity of a run that a column holds, if its name leaves no doubt."""
    for quantity, names in _COLUMN_NAMES.items():
        if names.fullmatch(column):
            return quantity
    return None


def _label(name: str, curve: SavedCurve) -> str:
    return name if curve.group is None else f"{name} ({curve.group})"
