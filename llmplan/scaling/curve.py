"""One fitted curve, and the figures that can be read from it, in the units of the data.

`parametrisation` defines theta, k and u, in which the fit itself is made.
"""

from functools import cached_property

import numpy as np

from llmplan.scaling.bootstrap import bootstrap_uncertainty, default_refits
from llmplan.scaling.intervals import UNIDENTIFIED, FittedValue, Uncertainty
from llmplan.scaling.law_formulas import least_compute
from llmplan.scaling.options import FORMS, Form, Loss
from llmplan.scaling.parametrisation import (
    MAX_EXPONENT,
    PARAMETRISATIONS,
    Array,
    PowerWithConstant,
    Rescaling,
    TwoPowers,
    away_from_zero,
    ignoring_float_errors,
)
from llmplan.scaling.profile_likelihood import least_squares_uncertainty
from llmplan.scaling.solver import FitProblem, best_fit

# Two variables are collinear if the second strays from a power of the first by no more, in logs.
_COLLINEAR_WITHIN = 0.05
_PROPORTIONAL_WITHIN = 1.2  # the largest ratio of tokens to parameters, over the smallest
_VALUES_FOR_A_BEND = 3  # a constant plus a power passes through any two points
_VANISHED = 1e-9  # a rescaled coefficient or exponent below this is at its bound of zero
_AT_EDGE_OF_SEARCH = MAX_EXPONENT * (1 - 1e-6)
_MULTIPLIERS = ("a", "A", "B")  # the errors of these are nearer to normal in their logarithms


class Curve:
    """The best fit of a form to `y` against `x`, which has one row a variable.

    Intervals are worked out on first use. `seed` and `refits` serve only the Huber loss.
    """

    def __init__(
        self, form: Form, loss: Loss, x: Array, y: Array, seed: int = 0, refits: int | None = None
    ) -> None:
        self.form = form
        self.loss = loss
        self.seed = seed
        self.refits = refits
        # The points are sorted, so that the order of a file's rows cannot move a bootstrap.
        order = np.lexsort([y, *x[::-1]])
        self.x: Array = x[:, order]
        self.y: Array = y[order]
        self.parametrisation = PARAMETRISATIONS[form]
        self._rescaling = Rescaling.of(self.x, self.y, same_span=form == "tied")
        self._problem = self._fit_problem()
        with ignoring_float_errors():
            self.theta, self._rescaled_objective = best_fit(self._problem)
        self._is_flat = isinstance(self.parametrisation, PowerWithConstant) and not np.ptp(self.y)
        if self._is_flat:  # every exponent fits, and a steep one would blow up rounding errors
            level = self.y[0] / self._rescaling.y_unit
            self.theta = np.array([level, level, 1.0])

    def _fit_problem(self) -> FitProblem:
        u = self._rescaling.u(self.x)
        y = self.y / self._rescaling.y_unit
        observed = y if self.loss == "raw" else np.log(y)
        if self.loss == "huber":
            weights = np.ones((1, len(y)))
            return FitProblem(self.parametrisation, self.loss, u, observed[None], weights)
        # Under squares, points at one x act as their mean does, with their number as its weight.
        first_at_each_x = np.flatnonzero(np.append(True, np.diff(u).any(axis=0)))
        counts = np.diff(first_at_each_x, append=len(y))
        means = np.add.reduceat(observed, first_at_each_x) / counts
        return FitProblem(
            self.parametrisation,
            self.loss,
            u=u[:, first_at_each_x],
            observed=means[None],
            weights=counts[None].astype(float),
            pure_error=float(((observed - np.repeat(means, counts)) ** 2).sum()),
        )

    @property
    def objective(self) -> float:
        """The summed loss of the fit, in the units of the data."""
        if self.loss == "raw":
            return self._rescaled_objective * self._rescaling.y_unit**2
        return self._rescaled_objective

    @property
    def rises(self) -> bool:
        """Whether the curve is higher at the largest x than at the smallest."""
        return bool(self._direction(self.theta[None])[0] > 0)

    @property
    def diverges(self) -> bool:
        """Whether a curve of one variable has no limit as x grows: its alpha is not positive."""
        return bool(self.theta[-1] <= 0)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """How far the curve could be out, by the method that suits its loss."""
        if self._is_flat:
            return Uncertainty.without_errors(self.theta, t=1)
        with ignoring_float_errors():
            if self.loss == "huber":
                refits = self.refits or default_refits(len(self.y))
                return bootstrap_uncertainty(self._problem, self.theta, refits, self.seed)
            return least_squares_uncertainty(self._problem, self.theta, self._rescaled_objective)

    @cached_property
    def log_regression(self) -> tuple[float, float]:
        """The slope and the intercept of the second variable's logarithm on the first's."""
        logs = np.log(self.x)
        variance, covariance = np.cov(logs)[0]
        slope = float(covariance / variance)
        return slope, float(np.mean(logs[1] - slope * logs[0]))

    @cached_property
    def is_collinear(self) -> bool:
        """Whether two variables grow together, so that their effects can be swapped."""
        if len(self.x) == 1:
            return False
        slope, _ = self.log_regression
        return slope > 0 and not self._off_the_regression(self.x).any()

    @property
    def is_proportional(self) -> bool:
        """Whether the second of two variables is always about the same multiple of the first."""
        ratios = self.x[1] / self.x[0]
        return bool(ratios.max() < _PROPORTIONAL_WITHIN * ratios.min())

    def _off_the_regression(self, x: Array) -> Array:
        residuals = np.polyval(self.log_regression, np.log(x[0])) - np.log(x[1])
        is_off: Array = abs(residuals) > _COLLINEAR_WITHIN
        return is_off

    def has_too_few_values(self, variable: int) -> bool:
        """Return whether a variable takes too few values to show how its term bends."""
        value_counts = [len(np.unique(values)) for values in self.x]
        if self.form == "tied":  # either variable can show the exponent of both
            return max(value_counts) < _VALUES_FOR_A_BEND
        return value_counts[variable] < _VALUES_FOR_A_BEND

    @cached_property
    def unidentified(self) -> frozenset[str]:
        """The parameters of a form of two variables that other values would fit just as well."""
        if len(self.x) == 1:
            return frozenset()
        if self.is_collinear and self.is_proportional and self.form == "tied":
            # The two terms are then the same power, and only their sum can be seen.
            return frozenset({"A", "B"})
        if self.is_collinear:
            # On one line a single power does the work of two, and the spare one can pass for E.
            return frozenset(FORMS[self.form].parameters)
        names: set[str] = set()
        coefficients = self.theta[1:3]
        exponents = self.theta[[3, -1]]
        for variable, names_in_term in enumerate([("A", "alpha"), ("B", "beta")]):
            if self.has_too_few_values(variable):
                names |= {"E", *names_in_term}
            elif min(coefficients[variable], exponents[variable]) < _VANISHED:
                names |= set(names_in_term)
        if self.form == "tied" and not {"A", "B"} <= names:
            names.discard("alpha")  # the other term shows it
        return frozenset(names).intersection(FORMS[self.form].parameters)

    def in_data_units(self, theta: Array) -> Array:
        """Return the parameters of a batch of curves as the form names and orders them."""
        return self.parametrisation.in_data_units(theta, self._rescaling)

    @property
    def constants(self) -> Array:
        """The best curve's parameters in the order of the form, as a batch of one row."""
        return self.in_data_units(self.theta[None])

    @cached_property
    def parameters(self) -> dict[str, FittedValue]:
        """Each parameter with its interval, by its name in the form."""
        with ignoring_float_errors():
            plain = self.uncertainty.fitted_values(self._with_open_ends)
            on_logs = self.uncertainty.fitted_values(self._with_open_ends, positive=True)
        parameters = {}
        for index, name in enumerate(FORMS[self.form].parameters):
            if name in self.unidentified or (self._is_flat and name == "alpha"):
                parameters[name] = UNIDENTIFIED
            elif name in _MULTIPLIERS and plain[index].range.point > 0:
                parameters[name] = on_logs[index]
            else:
                parameters[name] = plain[index]
        return parameters

    def _with_open_ends(self, theta: Array) -> Array:
        """Return `in_data_units`, with infinity where a finite value would pass for a limit."""
        constants = self.in_data_units(theta)
        if len(theta) == 1 or np.iscomplexobj(theta):  # the best curve, or its derivatives
            return constants
        # The search stops at an edge that the data do not set. Every form ends with the multiplier
        # of each variable and then its exponents.
        k = self.parametrisation.exponents(theta)
        infinite_at_edge = np.where(abs(k) >= _AT_EDGE_OF_SEARCH, np.inf, 1)
        first_exponent = self.parametrisation.coefficient_count
        constants[:, first_exponent:] *= infinite_at_edge
        constants[:, first_exponent - len(self.x) : first_exponent] *= infinite_at_edge
        if isinstance(self.parametrisation, PowerWithConstant):
            # To bend the other way, a curve's constant and its a must first pass through infinity.
            best_bend = np.sign(away_from_zero(self.theta[-1:]))
            bends_other_way = np.sign(away_from_zero(k[:, 0])) != best_bend
            rise = theta[bends_other_way, 1] - theta[bends_other_way, 0]
            infinity = np.copysign(np.inf, rise * best_bend)
            constants[bends_other_way, 0] = infinity
            constants[bends_other_way, 1] = infinity if self.form == "ceiling" else -infinity
        return constants

    def average(self, y: Array) -> float:
        """Return the average that this loss would fit to repeats of one point."""
        if self.loss == "huber":
            return float(np.median(y))
        if self.loss == "log":
            return float(np.exp(np.log(y).mean()))
        return float(y.mean())

    def at(self, x: Array) -> Array:
        """Return the curve's y at each column of `x`, without the work of intervals."""
        with ignoring_float_errors():
            y: Array = self._y_at(self.theta[None], self._rescaling.u(x))[0]
        return y

    def _y_at(self, theta: Array, u: Array) -> Array:
        return self.parametrisation.value(theta, u) * self._rescaling.y_unit

    def predict(self, x: Array) -> list[FittedValue]:
        """Return the curve's y at each column of `x`, with its interval."""
        u = self._rescaling.u(x)
        with ignoring_float_errors():
            predictions = self.uncertainty.fitted_values(
                lambda theta: self._y_at(theta, u), positive=self.loss != "raw"
            )
        for index in np.flatnonzero(self._cannot_predict(x)):
            predictions[index] = UNIDENTIFIED
        return predictions

    def _cannot_predict(self, x: Array) -> Array:
        """Return which columns of `x` have a y that depends on an unidentified parameter."""
        unknown: Array = np.zeros(x.shape[1], bool)
        if self.is_collinear:
            unknown |= self._off_the_regression(x)
        for variable, observed_values in enumerate(self.x):
            if self.unidentified and self.has_too_few_values(variable):
                unknown |= ~np.isin(x[variable], observed_values)
        return unknown

    def x_to_reach(self, target: float) -> FittedValue:
        """Return the x at which y is `target`; for two variables, the least compute in FLOP.

        It is infinite where the curve never gets there, and zero where it always was past it.
        """
        with ignoring_float_errors():
            [needed] = self.uncertainty.fitted_values(
                lambda theta: self._x_for(theta, target)[:, None], positive=True
            )
        return UNIDENTIFIED if self.unidentified else needed

    def _x_for(self, theta: Array, target: float) -> Array:
        if isinstance(self.parametrisation, TwoPowers):
            return least_compute(self.in_data_units(theta), target)
        x = self.parametrisation.x_for(theta, target, self._rescaling)
        # A curve that runs the other way from the best one would answer a different question.
        runs_same_way = self._direction(theta.real) == self._direction(self.theta[None])
        return np.where(runs_same_way, x, np.nan)

    def _direction(self, theta: Array) -> Array:
        """Return 1 for each curve that rises over the data, and -1 for each that falls."""
        ends_of_data = np.tile([0.0, 1.0], (len(self.x), 1))
        at_start, at_end = self.parametrisation.value(theta, ends_of_data).T
        direction: Array = np.sign(at_end - at_start)
        return direction
