"""Checks of a fit: whether the data identify it, whether its form suits them, and stray points.

They only warn. In simulations, choosing the form by how well it predicts the largest point did no
better than keeping one form, so the choice stays with the user. No point is dropped either: without
five of the 245 Chinchilla runs, the optimum moves from 6.8 to 17.9 tokens a parameter.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.scaling.curve import Curve
from llmplan.scaling.formatting import format_number, format_point, three_digits
from llmplan.scaling.intervals import t_95
from llmplan.scaling.options import FORMS, Form
from llmplan.scaling.points import MAX_PLACES_NAMED, PointGroup
from llmplan.units import listing, percent, plural

_NEARLY_COLLINEAR = 0.99  # the correlation of the logarithms of parameters and tokens
_LEAST_NOTABLE_LIMIT = 0.02  # of the median y: rounding can make a limit significant, but not large
_ROUNDING = 1e-6
_LEAST_SHOWN_ERROR = 5e-4  # a smaller share would be shown as 0.0%
# A shorter table has no reliable median residual. In a longer one a few points cannot steer the
# fit, and many are just noise.
_MIN_POINTS_FOR_OUTLIERS, _MAX_POINTS_FOR_OUTLIERS = 20, 1000
_OUTLIER_MEDIANS = 12  # an outlier's residual is more than this many times the median one,
_OUTLIER_SHARE = 0.05  # and it misses the curve by more than this share

COLLINEAR = NoteKind(
    Importance.WARNING,
    "{x} {relation}, so the data cannot identify {parameters}.",
    advice="Add runs at other ratios, or fit one {--x} with {--form} floor.",
)
ONLY_TWO_VALUES = NoteKind(
    Importance.WARNING,
    "The data cannot identify {parameters}: {x} takes only two values, and a curve needs three.",
)
DOES_NOT_FALL = NoteKind(
    Importance.WARNING,
    "The data cannot identify {parameters}: {y} does not fall with both {x}, as this form needs.",
)
NEARLY_COLLINEAR = NoteKind(
    Importance.WARNING,
    "{x} move almost in step, so the data barely identify which of them helps, and the intervals "
    "may be too narrow. Add runs at other ratios.",
)
VAGUE_EXPONENTS = NoteKind(
    Importance.WARNING, "The data barely identify {parameters}. Add runs over a wider range of {x}."
)
E_IS_ZERO = NoteKind(
    Importance.CAVEAT, "E is at its lower limit of zero: the data show no sign of levelling off."
)
CONSTANT_Y = NoteKind(Importance.WARNING, "{y} is the same at every {x}, so there is no trend.")
NO_CLEAR_TREND = NoteKind(
    Importance.WARNING, "The data do not show that {y} changes with {x} at all."
)
MISSED_LIMIT = NoteKind(
    Importance.WARNING,
    "The points level off, which a pure power misses: a {form} near {limit} fits clearly better, "
    "with alpha {alpha}.",
    advice="Try {--form} {form} before extrapolating.",
)
NOT_LEVELLING_OFF = NoteKind(
    Importance.WARNING,
    "{y} is not levelling off (alpha is negative), so the data identify no {form}: that term is "
    "only the curve's constant, and extrapolating is unsafe.",
)
WRONG_LIMIT = NoteKind(
    Importance.WARNING, "{y} {moves}, so its limit is a {form}.", advice="Use {--form} {form}."
)
OPEN_LIMIT = NoteKind(
    Importance.WARNING,
    "The data do not identify the {form}: a curve that never levels off fits them too. Add points, "
    "above all at larger {x}.",
)
OPEN_EXPONENT = NoteKind(
    Importance.WARNING, "The data do not identify alpha: {y} is nearly flat after the first point."
)
IMPOSSIBLE_LIMIT = NoteKind(
    Importance.WARNING,
    "The fitted {form} is {impossible}, so the curve cannot hold far beyond the data.",
)
BACK_TEST_MATCHES = NoteKind(
    Importance.DETAIL,
    "With the largest point ({point}) held out, the rest predict {predicted} for it, against "
    "{observed} observed.",
)
BACK_TEST_MISSES = NoteKind(
    Importance.CAVEAT,
    "With the largest point ({point}) held out, the rest predict {predicted} for it, against "
    "{observed} observed: {error} too {direction}.",
)
OUTLIERS = NoteKind(
    Importance.WARNING,
    "{points_lie} far from the curve ({places}). All points are in the fit; see whether your "
    "conclusions hold without these.",
)


def check_form(curve: Curve, x_columns: Sequence[str], y_column: str) -> Iterator[Note]:
    """Yield notes on where the form does not suit the data, or the data do not identify it."""
    if len(x_columns) == 2:
        yield from _check_identification(curve, x_columns, y_column)
        if curve.parameters["E"].range.point == 0:
            yield E_IS_ZERO.note()
    elif np.ptp(curve.y) == 0:
        yield CONSTANT_Y.note(y=y_column, x=x_columns[0])
    elif curve.form == "power":
        yield from _check_for_missed_limit(curve)
        alpha = curve.parameters["alpha"].range
        if alpha.low <= 0 <= alpha.high:
            yield NO_CLEAR_TREND.note(y=y_column, x=x_columns[0])
    else:
        yield from _check_limit(curve, x_columns[0], y_column)


def _check_identification(curve: Curve, x_columns: Sequence[str], y_column: str) -> Iterator[Note]:
    """Yield the gravest reason why the data do not tell the effects of two variables apart."""
    both = listing(x_columns)
    unidentified = listing([name for name in curve.parameters if name in curve.unidentified])
    two_valued = [name for index, name in enumerate(x_columns) if curve.has_too_few_values(index)]
    exponents = [name for name in ("alpha", "beta") if name in curve.parameters]
    vague = [name for name in exponents if _is_vague(curve.parameters[name].range)]
    if curve.is_collinear:
        ratios = curve.x[1] / curve.x[0]
        relation = "move in step"
        if curve.is_proportional:
            first, second = x_columns
            relation = f"are proportional ({second} is about {ratios.mean():.3g} × {first})"
        yield COLLINEAR.note(x=both, relation=relation, parameters=unidentified)
    elif two_valued:
        yield ONLY_TWO_VALUES.note(parameters=unidentified, x=two_valued[0])
    elif unidentified:
        yield DOES_NOT_FALL.note(parameters=unidentified, y=y_column, x=both)
    elif np.corrcoef(np.log(curve.x))[0, 1] > _NEARLY_COLLINEAR:
        yield NEARLY_COLLINEAR.note(x=both)
    elif vague:
        yield VAGUE_EXPONENTS.note(parameters=listing(vague), x=both)


def _is_vague(exponent: Range[float]) -> bool:
    """Return whether the interval is open, or at least twice as wide as the estimate."""
    return not exponent.high - exponent.low < 2 * exponent.point


def _check_for_missed_limit(curve: Curve) -> Iterator[Note]:
    """Yield a note if an F test prefers a floor or a ceiling to the pure power.

    With S each fit's sum of squares over n points, F = (S_power - S_limit) / (S_limit / (n - 3)).
    Its critical value is the square of Student's t(n - 3). The check matters: in a simulation,
    leaving out a floor turned a true alpha of 0.34 into 0.084.
    """
    form: Form = "ceiling" if curve.rises else "floor"
    degrees = len(curve.y) - len(FORMS[form].parameters)
    if degrees < 1 or curve.has_too_few_values(0):
        return
    pure_power = curve
    if curve.loss == "huber":  # the test needs sums of squares
        pure_power = Curve("power", "log", curve.x, curve.y)
    with_limit = Curve(form, pure_power.loss, curve.x, curve.y)
    limit, a, alpha = with_limit.constants[0]
    improvement = pure_power.objective - with_limit.objective
    is_significant = improvement > t_95(degrees) ** 2 * with_limit.objective / degrees
    is_notable = limit > _LEAST_NOTABLE_LIMIT * np.median(abs(curve.y))
    if is_significant and is_notable and alpha > 0 and a > 0:
        yield MISSED_LIMIT.note(form=form, limit=three_digits(limit), alpha=three_digits(alpha))


def _check_limit(curve: Curve, x_column: str, y_column: str) -> Iterator[Note]:
    """Yield notes on a fitted floor or ceiling that the data do not bear out."""
    alpha = curve.parameters["alpha"].range
    limit = curve.parameters[curve.form].range
    suitable_form = "ceiling" if curve.rises else "floor"
    if alpha.point <= 0:
        yield NOT_LEVELLING_OFF.note(y=y_column, form=curve.form)
    elif curve.form != suitable_form:
        moves = "rises" if curve.rises else "falls"
        yield WRONG_LIMIT.note(y=y_column, moves=moves, form=suitable_form)
    elif not (math.isfinite(limit.low) and math.isfinite(limit.high)):
        yield OPEN_LIMIT.note(form=curve.form, x=x_column)
    elif not math.isfinite(alpha.high):
        yield OPEN_EXPONENT.note(y=y_column)
    impossible = why_impossible(limit.point, curve, y_column)
    if impossible and alpha.point > 0:
        yield IMPOSSIBLE_LIMIT.note(form=curve.form, impossible=impossible)


def why_impossible(y: float, curve: Curve, y_column: str) -> str | None:
    """Return why the measure that was fitted can hardly take this value, or None if it can."""
    if curve.y.min() < 0:
        return None
    if y < -_ROUNDING * curve.y.max():
        return f"below zero, which no {y_column} in the data is"
    if y > 1 + _ROUNDING and curve.y.max() <= 1 and curve.rises:
        return "above 1, which a score such as F1 cannot be"
    return None


def back_test(curve: Curve) -> Iterator[Note]:
    """Yield a note on how well a fit to the other points predicts the largest, if they suffice.

    Of two variables, the largest point is the one with the most compute.
    """
    largest = curve.x[:, np.log(curve.x).sum(axis=0).argmax(), None]
    held_out = (curve.x == largest).all(axis=0)
    other_x = curve.x[:, ~held_out]
    distinct_count = np.unique(other_x, axis=1).shape[1]
    every_variable_varies = np.ptp(other_x, axis=1).all()
    if distinct_count < curve.parametrisation.parameter_count or not every_variable_varies:
        return
    refitted = Curve(curve.form, curve.loss, other_x, curve.y[~held_out])
    predicted = float(refitted.at(largest)[0])
    if not math.isfinite(predicted):
        return
    observed = curve.average(curve.y[held_out])
    comparison = {
        "point": format_point(largest[:, 0].tolist()),
        "predicted": format_number(predicted),
        "observed": format_number(observed),
    }
    error = (predicted - observed) / abs(observed) if observed else math.nan
    if abs(error) >= _LEAST_SHOWN_ERROR:
        direction = "high" if error > 0 else "low"
        yield BACK_TEST_MISSES.note(**comparison, error=percent(abs(error)), direction=direction)
    else:
        yield BACK_TEST_MATCHES.note(**comparison)


def check_for_outliers(curve: Curve, group: PointGroup) -> Iterator[Note]:
    """Yield a note that names the points so far from the curve that they could steer the fit."""
    if not _MIN_POINTS_FOR_OUTLIERS <= len(group.y) <= _MAX_POINTS_FOR_OUTLIERS:
        return
    y = np.array(group.y)
    fitted = curve.at(np.array(group.x))
    residuals = abs(y - fitted if curve.loss == "raw" else np.log(y / fitted))
    is_unusual = residuals > _OUTLIER_MEDIANS * np.median(residuals)
    is_large = abs(y - fitted) > _OUTLIER_SHARE * abs(fitted)
    places = [group.places[index] for index in np.flatnonzero(is_unusual & is_large)]
    if places:
        yield OUTLIERS.note(
            points_lie=plural(len(places), "point lies", "points lie"),
            places=listing(places, most=MAX_PLACES_NAMED),
        )
