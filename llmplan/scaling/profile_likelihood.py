"""The uncertainty of a fit by least squares: a profile likelihood where that is practical.

Let S(theta) be the sum of squares, S0 its minimum, and s² = S0 / (n - p) the residual variance of n
points about a curve with p parameters. An F test of one constraint does not reject a curve if

    S(theta) <= S0 + t² s²,  since F(1, n - p) is the square of Student's t(n - p).

The least and the most that a figure can be over that region are its profile interval (Bates and
Watts 1988, Nonlinear Regression Analysis and Its Applications, chapter 6). Unlike a t interval,
it is lopsided where the evidence is, and open where the data set no limit.

The boundary of the region is traced once, as a set of curves, and then serves every figure.
`parametrisation` defines theta and k.
"""

import numpy as np

from llmplan.ranges import Range
from llmplan.scaling.intervals import Uncertainty, t_95
from llmplan.scaling.parametrisation import Array
from llmplan.scaling.solver import EXPONENT_GRID, FitProblem, fit_at_exponents

MAX_PROFILED_POINTS = 500  # distinct values of x; with more, a t interval is as good and quicker
# Points that lie exactly on a curve still carry the rounding of arithmetic.
_MIN_ALLOWANCE = 1e-24
_MIN_MARGIN = 1e-13
# The boundary is traced in slices of fixed k. A slice is two points where the curve has one
# coefficient, and an ellipse where it has two, of which fewer can be afforded.
_SLICES_FOR_ONE_COEFFICIENT = 201
_SLICES_FOR_TWO_COEFFICIENTS = 61
_POINTS_ON_ELLIPSE = 48
_ELLIPSE_CORRECTIONS = 2


def least_squares_uncertainty(problem: FitProblem, theta: Array, objective: float) -> Uncertainty:
    """Return a profile for one variable, and t intervals for two or for a long table."""
    degrees = int(problem.weights.sum()) - problem.parametrisation.parameter_count
    t = t_95(degrees)
    variance = objective / degrees
    # The covariance of theta is s² (J W J')^-1, for the Jacobian J and the weights W.
    _, jacobian = problem.linearise(theta[None])
    covariance_root = _inverse_root(jacobian[0] * np.sqrt(problem.weights)) * np.sqrt(variance)
    if problem.parametrisation.variable_count > 1 or problem.point_count > MAX_PROFILED_POINTS:
        return Uncertainty("t", theta, covariance_root, t)

    allowance = max(t**2 * variance, _MIN_ALLOWANCE)
    t_margin = t * float(np.linalg.norm(covariance_root[:, -1]))
    exponent = _exponent_interval(problem, theta[-1], objective, allowance, t_margin)
    boundary = _boundary(problem, _slices(problem, exponent), limit=objective + allowance)
    return Uncertainty("profile", theta, covariance_root, t, np.vstack([theta, boundary]))


def _exponent_interval(
    problem: FitProblem, best_k: float, objective: float, allowance: float, t_margin: float
) -> Range[float]:
    """Return the values of k at which some curve is within `allowance` of the best objective.

    `t_margin` is half the width of the t interval of k, which says roughly where to look.
    """

    def distance(k: Array) -> Array:
        """Return a measure that is 0 at the best k, 1 on the boundary, and nearly linear in k."""
        _, objectives = fit_at_exponents(problem, k)
        excess: Array = (objectives - objective).clip(0, 1e100)
        return np.sqrt(excess / allowance)

    offsets = max(t_margin, _MIN_MARGIN) * np.geomspace(1 / 8, 8, 12)
    coarse = np.concatenate([EXPONENT_GRID, best_k - offsets, best_k + offsets, [best_k]])
    coarse = np.unique(coarse.clip(EXPONENT_GRID[0], EXPONENT_GRID[-1]))
    inside = np.flatnonzero((distance(coarse) <= 1) | (coarse == best_k))

    # Each end lies between the outermost k that is inside and the next one out.
    outermost = coarse[[inside[0], inside[-1]]]
    next_out = coarse[[max(inside[0] - 1, 0), min(inside[-1] + 1, len(coarse) - 1)]]
    fine = np.linspace(outermost, next_out, 24, axis=1)
    distances = np.maximum.accumulate(distance(fine.ravel()).reshape(fine.shape), axis=1)
    low = float(np.interp(1, distances[0], fine[0]))
    high = float(np.interp(1, distances[1], fine[1]))
    return Range(best_k, low, high)


def _slices(problem: FitProblem, exponent: Range[float]) -> Array:
    """Return the values of k at which to trace the boundary."""
    has_one_coefficient = problem.parametrisation.coefficient_count == 1
    count = _SLICES_FOR_ONE_COEFFICIENT if has_one_coefficient else _SLICES_FOR_TWO_COEFFICIENTS
    middle = (exponent.low + exponent.high) / 2
    half_width = (exponent.high - exponent.low) / 2
    # Cosines crowd the slices towards the ends, where the boundary turns fastest.
    k = middle - half_width * np.cos(np.linspace(0, np.pi, count))
    # In a very wide interval those would step over the small exponents, which the grid covers.
    within = (exponent.low < EXPONENT_GRID) & (exponent.high > EXPONENT_GRID)
    return np.append(k, EXPONENT_GRID[within])


def _boundary(problem: FitProblem, k: Array, limit: float) -> Array:
    """Return curves whose objective is `limit`, one a row, around the best curve at each k.

    At a fixed k, moving the coefficients from their best values by d adds d' J W J' d to the sum of
    squares. So each slice is an ellipse, exactly for raw y and nearly for its logarithm.
    """
    coefficient_count = problem.parametrisation.coefficient_count
    centres, objectives = fit_at_exponents(problem, k)
    slack = limit - objectives
    # The two ends of k were found by interpolation, and may lie a hair outside.
    inside = slack > -1e-3 * slack.max()
    centres = centres[inside]
    objectives = objectives[inside, None]
    slack = slack[inside, None].clip(0)

    direction_count = 2 if coefficient_count == 1 else _POINTS_ON_ELLIPSE
    angles = np.linspace(0, 2 * np.pi, direction_count, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])[:, :coefficient_count]
    _, jacobian = problem.linearise(centres)
    weighted_jacobian = jacobian[:, :coefficient_count] * np.sqrt(problem.weights)
    offsets = directions @ _inverse_root(weighted_jacobian) * np.sqrt(slack)[:, :, None]

    def curves_at(offsets: Array) -> Array:
        curves = np.repeat(centres[:, None], direction_count, axis=1)
        coefficients = centres[:, None, :coefficient_count]
        if problem.loss == "raw":
            curves[:, :, :coefficient_count] = coefficients + offsets
        else:  # the ellipse lies in the logarithms of the coefficients
            curves[:, :, :coefficient_count] = coefficients * np.exp(offsets / coefficients)
        return curves.reshape(-1, centres.shape[1])

    if problem.loss != "raw" and coefficient_count > 1:
        # The objective rises as the square of the offset, which says how far each point is out.
        for _ in range(_ELLIPSE_CORRECTIONS):
            rise = problem.objective(curves_at(offsets)).reshape(offsets.shape[:2]) - objectives
            stretch = np.sqrt(np.where(rise > 0, slack / rise, 1)).clip(0.5, 2)
            offsets *= stretch[:, :, None]
    return curves_at(offsets)


def _inverse_root(jacobian: Array) -> Array:
    """Return an R with R'R = (J J')^-1 for each J, which is vast along what J does not fix."""
    scale = np.linalg.norm(jacobian, axis=-1).clip(1e-100)[..., None]
    axes, singular_values, _ = np.linalg.svd(jacobian / scale, full_matrices=False)
    root: Array = np.swapaxes(axes / scale, -1, -2) / singular_values.clip(1e-14)[..., None]
    return root
