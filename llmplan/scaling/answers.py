"""What one group's curve says: its parameters, predictions and targets, and notes on them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.scaling import diagnostics
from llmplan.scaling.curve import Curve
from llmplan.scaling.formatting import (
    describe_extrapolation,
    finite_or_none,
    format_amount,
    format_interval,
    format_number,
    format_point,
    three_digits,
)
from llmplan.scaling.intervals import FittedValue
from llmplan.scaling.law_formulas import (
    FLOP_PER_PARAMETER_TOKEN,
    chinchilla_constants,
    has_optimum,
    optimal_parameters,
)
from llmplan.scaling.options import FORMS, FitOptions
from llmplan.scaling.parametrisation import ignoring_float_errors
from llmplan.scaling.points import PointGroup
from llmplan.scaling.saved_fit import FitRow, SavedCurve
from llmplan.units import listing, percent

_MOST_TO_ADD = 1e7  # "so many more" helps with examples to label, and not with tokens or FLOP

TENFOLD_MULTIPLIES = NoteKind(
    Importance.DETAIL,
    "A tenfold increase in {x} multiplies {y} by {factor} (95% interval {interval}).",
)
TENFOLD_MOVES = NoteKind(
    Importance.DETAIL,
    "A tenfold increase in {x}, from {largest} to {tenfold}, takes {y} from {before} to {after} "
    "(95% interval {interval}).",
)
TENFOLD_COMPUTE = NoteKind(
    Importance.DETAIL,
    "A tenfold increase in compute is best spent on {x_factor:.1f} times the {x} and "
    "{x2_factor:.1f} times the {x2}, and cuts the part of {y} above E by {cut}.",
)
NO_PREDICTION = NoteKind(
    Importance.WARNING, "The prediction at {point} cannot be made from these data."
)
PREDICTION_EXTRAPOLATES = NoteKind(
    Importance.CAVEAT, "The prediction at {point} extrapolates beyond the data, to {distance}."
)
IMPOSSIBLE_PREDICTION = NoteKind(Importance.WARNING, "The prediction at {point} is {impossible}.")
TARGET_UNIDENTIFIED = NoteKind(
    Importance.WARNING, "The target of {target:g} cannot be placed from these data."
)
TARGET_OUT_OF_RANGE = NoteKind(
    Importance.WARNING,
    "The target of {target:g} is never reached at any {x} that can be written down.",
)
TARGET_PAST_LIMIT = NoteKind(
    Importance.WARNING,
    "The target of {target:g} is never reached: the fitted curve stays {side} {limit}.",
)
TARGET_JUST_PAST_LIMIT = NoteKind(
    Importance.WARNING,
    "The target of {target:g} is never reached: the fitted curve stays {side} {limit}. Some curves "
    "that fit do reach it, from {least} {x} on.",
)
TARGET_ALLOCATION = NoteKind(
    Importance.CAVEAT,
    "The target of {target:g} takes {compute} FLOP at the least: {parameters} {x} and {tokens} "
    "{x2}, with compute as 6 N D.",
)
TARGET_EXTRAPOLATES = NoteKind(
    Importance.CAVEAT, "The target of {target:g} lies beyond the data, at {distance}."
)
TARGET_IN_DOUBT = NoteKind(
    Importance.WARNING,
    "The target of {target:g} may never be reached: some curves that fit stop short of it.",
)


class GroupFit:
    """One group's fitted curve, with the rows and the notes of the result for that group."""

    def __init__(self, group: PointGroup, options: FitOptions) -> None:
        self.group = group
        self.x_columns = options.x
        self.y_column = options.y
        x, y = np.array(group.x), np.array(group.y)
        curve = Curve(options.chosen_form, options.chosen_loss, x, y, options.seed, options.refits)
        self.curve = curve
        self.rows = [
            *(self._row(name, value) for name, value in curve.parameters.items()),
            FitRow(group=group.name, term="objective", estimate=finite_or_none(curve.objective)),
            FitRow(group=group.name, term="points", estimate=len(y)),
        ]
        with ignoring_float_errors():
            self.notes = [
                *diagnostics.check_form(curve, self.x_columns, self.y_column),
                *self._tenfold_increase(),
                *diagnostics.back_test(curve),
                *diagnostics.check_for_outliers(curve, group),
            ]

    def add_prediction(self, x: Sequence[float]) -> None:
        """Add the row and the notes of the prediction at `x`, which has a value a variable."""
        [prediction] = self.curve.predict(np.array(x)[:, None])
        self.rows.append(self._row("prediction", prediction, x))
        y = prediction.range.point
        point = format_point(x)
        if not math.isfinite(y):
            self.notes.append(NO_PREDICTION.note(point=point))
            return
        if distance := self._distance_beyond_data(x):
            self.notes.append(PREDICTION_EXTRAPOLATES.note(point=point, distance=distance))
        if impossible := diagnostics.why_impossible(y, self.curve, self.y_column):
            self.notes.append(IMPOSSIBLE_PREDICTION.note(point=point, impossible=impossible))

    def add_target(self, target: float) -> None:
        """Add the row and the notes of the x, or the compute, at which y reaches `target`."""
        needed = self.curve.x_to_reach(target)
        allocation: list[float] = []
        if math.isnan(needed.range.point):
            self.notes.append(TARGET_UNIDENTIFIED.note(target=target))
        elif 0 < needed.range.point < math.inf:
            if len(self.x_columns) == 2:
                allocation = self._best_allocation(compute=needed.range.point)
            self.notes += self._notes_on_reached(target, needed.range, allocation)
        else:
            self.notes.append(self._note_on_unreached(target, needed.range))
        self.rows.append(self._row("target", needed, allocation, target))

    def saved(self) -> SavedCurve:
        """Return the curve as the JSON output stores it."""
        curve = self.curve
        with ignoring_float_errors():
            errors = curve.uncertainty.errors(curve.in_data_units)
            covariance = errors.T @ errors
        return SavedCurve(
            group=self.group.name,
            parameters={
                name: finite_or_none(value.range.point) for name, value in curve.parameters.items()
            },
            covariance=covariance.tolist() if np.isfinite(covariance).all() else None,
            t=curve.uncertainty.t,
            x_low=curve.x.min(axis=1).tolist(),
            x_high=curve.x.max(axis=1).tolist(),
        )

    def _row(
        self, term: str, value: FittedValue, x: Sequence[float] = (), y: float | None = None
    ) -> FitRow:
        stored = value.range.map(finite_or_none)
        was_always_past = term == "target" and stored.point == 0
        return FitRow(
            group=self.group.name,
            term=term,
            x=finite_or_none(x[0]) if x else None,
            estimate=None if was_always_past else stored.point,
            se=finite_or_none(value.se),
            low=stored.low,
            high=stored.high,
            x2=finite_or_none(x[1]) if len(x) == 2 else None,
            y=y,
            interval=None if math.isnan(value.range.point) else self.curve.uncertainty.method,
        )

    def _tenfold_increase(self) -> Iterator[Note]:
        """Yield a note on what ten times the x, or the compute, would buy."""
        if len(self.x_columns) == 2:
            yield from self._tenfold_compute()
        elif np.ptp(self.curve.y) == 0:
            return
        elif self.curve.form == "power":
            yield from self._tenfold_of_pure_power()
        else:
            yield from self._tenfold_from_largest_x()

    def _tenfold_of_pure_power(self) -> Iterator[Note]:
        # Since (10 x)^-alpha = 10^-alpha x^-alpha, the highest alpha gives the lowest factor.
        alpha = self.curve.parameters["alpha"].range
        reversed_alpha = Range(alpha.point, low=alpha.high, high=alpha.low)
        factor = reversed_alpha.map(lambda exponent: float(np.power(10.0, -exponent)))
        if 0 < factor.point < math.inf:
            yield TENFOLD_MULTIPLIES.note(
                x=self.x_columns[0],
                y=self.y_column,
                factor=three_digits(factor.point),
                interval=format_interval(factor, three_digits),
            )

    def _tenfold_from_largest_x(self) -> Iterator[Note]:
        largest = float(self.curve.x.max())
        before, after = self.curve.predict(np.array([[largest, 10 * largest]]))
        if math.isfinite(after.range.point):
            yield TENFOLD_MOVES.note(
                x=self.x_columns[0],
                y=self.y_column,
                largest=format_amount(largest),
                tenfold=format_amount(10 * largest),
                before=three_digits(before.range.point),
                after=three_digits(after.range.point),
                interval=format_interval(after.range, three_digits),
            )

    def _tenfold_compute(self) -> Iterator[Note]:
        constants = self.curve.constants
        if self.curve.unidentified or not has_optimum(constants)[0]:
            return
        # By `optimal_parameters`, N grows as C^growth and D as C^(1 - growth). By `optimal_loss`,
        # L - E then falls as N^-alpha.
        *_, alpha, beta = chinchilla_constants(constants)[:, 0]
        growth = beta / (alpha + beta)
        yield TENFOLD_COMPUTE.note(
            x=self.x_columns[0],
            x2=self.x_columns[1],
            y=self.y_column,
            x_factor=float(10**growth),
            x2_factor=float(10 ** (1 - growth)),
            cut=percent(1 - 10 ** (-alpha * growth)),
        )

    def _best_allocation(self, compute: float) -> list[float]:
        """Return the parameters and the tokens that make the most of this compute."""
        with ignoring_float_errors():
            [parameters] = optimal_parameters(self.curve.constants, compute)
            return [float(parameters), float(compute / FLOP_PER_PARAMETER_TOKEN / parameters)]

    def _notes_on_reached(
        self, target: float, needed: Range[float], allocation: Sequence[float]
    ) -> Iterator[Note]:
        if allocation:
            yield TARGET_ALLOCATION.note(
                target=target,
                compute=format_amount(needed.point),
                parameters=format_amount(allocation[0]),
                tokens=format_amount(allocation[1]),
                x=self.x_columns[0],
                x2=self.x_columns[1],
            )
        if distance := self._distance_beyond_data(allocation or [needed.point]):
            to_add = needed.point - self.curve.x.max()
            if not allocation and 0 < to_add < _MOST_TO_ADD:
                distance += f": {format_amount(to_add)} more"
            yield TARGET_EXTRAPOLATES.note(target=target, distance=distance)
        if not math.isfinite(needed.high):
            yield TARGET_IN_DOUBT.note(target=target)

    def _note_on_unreached(self, target: float, needed: Range[float]) -> Note:
        curve = self.curve
        x = self.x_columns[0] if len(self.x_columns) == 1 else "FLOP"
        limit = 0.0
        if curve.form != "power":
            floor_or_ceiling = FORMS[curve.form].parameters[0]
            limit = curve.parameters[floor_or_ceiling].range.point
        # A target on the data's side of the limit is reached, but at an x that overflows.
        is_on_side_of_data = (target - limit) * (curve.y.mean() - limit) > 0
        if is_on_side_of_data or np.ptp(curve.y) == 0:
            return TARGET_OUT_OF_RANGE.note(target=target, x=x)
        side = "above" if curve.y.mean() > limit else "below"
        past_limit = {"target": target, "side": side, "limit": format_number(limit)}
        if 0 < needed.low < math.inf:
            return TARGET_JUST_PAST_LIMIT.note(**past_limit, least=format_amount(needed.low), x=x)
        return TARGET_PAST_LIMIT.note(**past_limit)

    def _distance_beyond_data(self, x: Sequence[float]) -> str:
        """Return how far a point lies outside the data, or nothing if it lies within them."""
        distances = [
            describe_extrapolation(column, value, observed.min(), observed.max())
            for column, value, observed in zip(self.x_columns, x, self.curve.x, strict=True)
        ]
        return listing([distance for distance in distances if distance])
