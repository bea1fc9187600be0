"""Each form of curve in the coordinates in which it is fitted, and the way back to users' units.

A fit must not depend on the units of the data. So y is divided by its largest absolute value, and
each x enters as u, which runs from 0 to 1 over the data:

    u = (ln x - m) / s,  with m the least ln x and s the span of ln x.

A power x^-alpha is then proportional to exp(-k u), with k = alpha s.

A curve is a vector `theta`: first its coefficients c, in which it is linear, then its exponents k.
Everything here takes a batch of curves, one a row, and u with one row a variable. `theta` may be
complex, since that is how `intervals` takes derivatives.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmplan.scaling.options import Form

Array = NDArray[Any]

MAX_EXPONENT = 200.0  # the bound on |k|, at which exp(k), squared, is still a finite float
_NEAR_ZERO = 1e-6  # a smaller |k| is a straight line for every purpose


@dataclass(frozen=True)
class Rescaling:
    """What takes the data to the fitting coordinates. The arrays have one entry a variable."""

    log_x_min: Array  # m
    log_x_span: Array  # s
    y_unit: float

    @staticmethod
    def of(x: Array, y: Array, *, same_span: bool = False) -> "Rescaling":
        """Return the rescaling of these data, where `x` has one row a variable.

        With `same_span` every variable takes the widest s, so that one alpha means one k.
        """
        log_x_min = np.log(x.min(axis=1))
        log_x_span = np.log(x.max(axis=1)) - log_x_min
        if same_span:
            log_x_span = np.full_like(log_x_span, log_x_span.max())
        return Rescaling(log_x_min, log_x_span, y_unit=float(abs(y).max()) or 1.0)

    def u(self, x: Array) -> Array:
        """Return u for each value of `x`, which has one row a variable."""
        u: Array = (np.log(x) - self.log_x_min[:, None]) / self.log_x_span[:, None]
        return u

    def solve_for_x(self, k: Array, anchor: float, ratio: Array) -> Array:
        """Return the x at which exp(-k (u - anchor)) equals `ratio`, for one variable.

        A power never comes down to zero. For a ratio of zero or less, the answer is the end of the
        axis towards which the power vanishes: infinity if it falls, and zero if it rises.
        """
        u = anchor - np.log(ratio) / k
        x = np.exp(self.log_x_min + self.log_x_span * u)
        end_of_axis = np.where(k.real > 0, np.inf, 0)
        return np.where(ratio.real > 0, x, end_of_axis)


class Parametrisation(ABC):
    """A form as a sum of coefficients times basis functions, which depend on the exponents."""

    coefficient_count: int
    variable_count: int = 1
    exponent_count: int = 1  # one for each variable, unless they share it
    lower_bound: float = -np.inf  # of every entry of theta

    @property
    def parameter_count(self) -> int:
        """The length of `theta`."""
        return self.coefficient_count + self.exponent_count

    def exponents(self, theta: Array) -> Array:
        """Return k, with one row a curve."""
        return theta[:, self.coefficient_count :]

    @abstractmethod
    def basis(self, k: Array, u: Array) -> list[Array]:
        """Return what each coefficient multiplies."""

    @abstractmethod
    def exponent_derivatives(self, theta: Array, u: Array, basis: list[Array]) -> list[Array]:
        """Return the derivative of the curve with respect to each exponent."""

    def value(self, theta: Array, u: Array, basis: list[Array] | None = None) -> Array:
        """Return the rescaled y of each curve at each point. A `basis` at hand saves time."""
        if basis is None:
            basis = self.basis(self.exponents(theta), u)
        total: Array = theta[:, :1] * basis[0]
        for index in range(1, self.coefficient_count):
            total = total + theta[:, index, None] * basis[index]
        return total

    def in_data_units(self, theta: Array, rescaling: Rescaling) -> Array:
        """Return the parameters as the form names and orders them, with one row a curve.

        Putting in the definition of u, c exp(-k (u - 1/2)) = c exp(alpha (m + s/2)) x^-alpha.
        """
        alpha = self.exponents(theta) / rescaling.log_x_span
        log_x_middle = rescaling.log_x_min + rescaling.log_x_span / 2
        coefficients = theta[:, : self.coefficient_count] * rescaling.y_unit
        coefficients[:, -self.variable_count :] *= np.exp(alpha * log_x_middle)
        return np.hstack([coefficients, alpha[:, : self.exponent_count]])


class PurePower(Parametrisation):
    """The `power` form, as y = c exp(-k (u - 1/2)): c is its value in the middle of the data."""

    coefficient_count = 1

    def basis(self, k: Array, u: Array) -> list[Array]:
        """Return the one power."""
        return [np.exp(k * (0.5 - u[0]))]

    def exponent_derivatives(self, theta: Array, u: Array, basis: list[Array]) -> list[Array]:
        """Return dy/dk = (1/2 - u) y."""
        return [theta[:, :1] * (0.5 - u[0]) * basis[0]]

    def x_for(self, theta: Array, y: float, rescaling: Rescaling) -> Array:
        """Return the x at which each curve has this y, where exp(-k (u - 1/2)) = y / c."""
        c, k = theta.T
        return rescaling.solve_for_x(k, anchor=0.5, ratio=y / rescaling.y_unit / c)


@dataclass(frozen=True)
class PowerWithConstant(Parametrisation):
    """The `floor` and `ceiling` forms, held by their values c0 and c1 at the ends of the data.

        y = c0 b0 + c1 b1,  b0 = (e^(k (1 - u)) - 1) / (e^k - 1),  b1 = (e^(-k u) - 1) / (e^-k - 1)

    Here b0 + b1 = 1. As the curve straightens (k = 0), its floor or ceiling runs off to infinity
    and comes back from the other side. These coordinates pass smoothly through that point, and
    their errors are nearly independent.
    """

    subtracts_power: bool  # as `ceiling` does, which changes only the sign of a

    coefficient_count = 2

    def basis(self, k: Array, u: Array) -> list[Array]:
        """Return b0 and b1."""
        k = away_from_zero(k)
        b0 = np.expm1(k * (1 - u[0])) / np.expm1(k)
        b1 = np.expm1(-k * u[0]) / np.expm1(-k)
        return [b0, b1]

    def exponent_derivatives(self, theta: Array, u: Array, basis: list[Array]) -> list[Array]:
        """Return dy/dk, which is (c1 - c0) db1/dk because y = c0 + (c1 - c0) b1."""
        k = away_from_zero(self.exponents(theta))
        b1_derivative = (basis[1] * np.exp(-k) - u[0] * np.exp(-k * u[0])) / np.expm1(-k)
        return [(theta[:, 1:2] - theta[:, :1]) * b1_derivative]

    def in_data_units(self, theta: Array, rescaling: Rescaling) -> Array:
        """Return the floor or ceiling, a and alpha, with one row a curve.

        Collecting terms, y = [c1 + (c1 - c0) / (e^k - 1)] + [(c1 - c0) / (e^-k - 1)] e^(-k u),
        and e^(-k u) = e^(alpha m) x^-alpha.
        """
        k = away_from_zero(self.exponents(theta))
        alpha = k / rescaling.log_x_span
        rise = (theta[:, 1:2] - theta[:, :1]) * rescaling.y_unit
        constant = theta[:, 1:2] * rescaling.y_unit + rise / np.expm1(k)
        a = rise / np.expm1(-k) * np.exp(alpha * rescaling.log_x_min)
        return np.hstack([constant, -a if self.subtracts_power else a, alpha])

    def x_for(self, theta: Array, y: float, rescaling: Rescaling) -> Array:
        """Return the x at which each curve has this y.

        Since y = c1 - (c1 - c0) b0, there e^(k (1 - u)) = 1 - (y - c1) / (c1 - c0) × (e^k - 1).
        """
        c0, c1, k = theta.T
        k = away_from_zero(k)
        ratio = 1 - (y / rescaling.y_unit - c1) / (c1 - c0) * np.expm1(k)
        return rescaling.solve_for_x(k, anchor=1.0, ratio=ratio)


class TwoPowers(Parametrisation):
    """The `chinchilla` form, in which no c or k may be negative.

    It is y = c0 + c1 exp(-k1 (u1 - 1/2)) + c2 exp(-k2 (u2 - 1/2)).
    """

    coefficient_count = 3
    variable_count = 2
    exponent_count = 2
    lower_bound = 0.0

    def basis(self, k: Array, u: Array) -> list[Array]:
        """Return one, for the constant, and then the power of each variable."""
        first_power = np.exp(k[:, 0, None] * (0.5 - u[0]))
        second_power = np.exp(k[:, -1, None] * (0.5 - u[1]))
        return [np.ones((1, 1), u.dtype), first_power, second_power]

    def exponent_derivatives(self, theta: Array, u: Array, basis: list[Array]) -> list[Array]:
        """Return dy/dk for each variable, which is (1/2 - u) times that variable's term."""
        return [
            theta[:, 1, None] * (0.5 - u[0]) * basis[1],
            theta[:, 2, None] * (0.5 - u[1]) * basis[2],
        ]


class TiedPowers(TwoPowers):
    """The `tied` form, which is the `chinchilla` form with one k for both variables."""

    exponent_count = 1

    def exponent_derivatives(self, theta: Array, u: Array, basis: list[Array]) -> list[Array]:
        """Return dy/dk, to which both terms add."""
        of_first, of_second = super().exponent_derivatives(theta, u, basis)
        return [of_first + of_second]


PARAMETRISATIONS: Mapping[Form, PurePower | PowerWithConstant | TwoPowers] = {
    "power": PurePower(),
    "floor": PowerWithConstant(subtracts_power=False),
    "ceiling": PowerWithConstant(subtracts_power=True),
    "chinchilla": TwoPowers(),
    "tied": TiedPowers(),
}


def away_from_zero(k: Array) -> Array:
    """Return k, moved a little where it is so near zero that b0 and b1 would be 0 / 0."""
    return np.where(abs(k.real) < _NEAR_ZERO, k + 2 * _NEAR_ZERO, k)


def ignoring_float_errors() -> np.errstate:
    """Return a context without NumPy's warnings, since trial curves overflow as a rule."""
    return np.errstate(all="ignore")
