"""Finds the curve with the least loss, and needs no starting values to do so.

With its exponents fixed a curve is linear in its coefficients, so a grid over the exponents alone
maps the whole objective. `best_fit` follows the valleys of that map down with `minimise`, a form of
the damped Gauss-Newton method (Levenberg 1944; Marquardt 1963). On the runs of Besiroglu et al.
2024 (arXiv:2404.10102) it reaches the same optimum as their grid of 4,500 starts.

One batch holds all the starts of a search, or all the refits of a bootstrap, so the work is a few
large array operations. Importing SciPy would take longer than the whole fit.
`parametrisation` defines theta, k and u.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from llmplan.scaling.options import HUBER_DELTA, Loss
from llmplan.scaling.parametrisation import MAX_EXPONENT, Array, Parametrisation

# The values of k to try for one exponent: evenly spaced near zero, and geometrically far from it.
EXPONENT_GRID = np.sinh(np.linspace(-1, 1, 80) * np.arcsinh(MAX_EXPONENT))
EXPONENT_GRID = EXPONENT_GRID.clip(-MAX_EXPONENT, MAX_EXPONENT)
_GRID_FOR_EACH_OF_TWO = np.geomspace(0.05, 40, 24)
_MAX_SEARCHED_POINTS = 1000  # enough to find the valleys, however many points there are
# Small samples of two variables have local minima, and are the cheapest to search. With eight
# points, five starts missed the best curve in 4 tables of 80, and fifty starts in none of 40.
_SMALL_SAMPLE = 100
_STARTS_FOR_SMALL_SAMPLE = 50
_STARTS = 4

_DAMPING_AFTER_FAILURE = 6  # multiplies the damping
_DAMPING_AFTER_SUCCESS = 3  # divides it
_MIN_DAMPING = 1e-12
_MAX_DAMPING = 1e8  # steps are by then too short to matter
_RIDGE_SHARE = 1e-3  # how much of the damping turns a step downhill; the rest only shortens it
_NEGLIGIBLE_GAIN = 1e-30  # ends the descent where the objective is itself zero
_NEGLIGIBLE_CURVATURE = 1e-280  # scaling by less could overflow


@dataclass(frozen=True)
class FitProblem:
    """The data and the loss, in the fitting coordinates."""

    parametrisation: Parametrisation
    loss: Loss
    u: Array  # (variable, point), or (variable, curve, point) where each curve has its own
    # These two have one row for all curves, or one row for each.
    observed: Array  # y, or its logarithm under a loss on logs
    weights: Array
    pure_error: float = 0.0  # the sum of squares within repeated x, which no curve can lessen

    @property
    def point_count(self) -> int:
        """The number of points, not counting their weights."""
        return int(self.u.shape[-1])

    def for_curves(self, keep: Array) -> Self:
        """Return the problem of only those curves of the batch that `keep` marks."""
        return replace(
            self,
            u=self.u[:, keep] if self.u.ndim == 3 else self.u,
            observed=self.observed[keep] if len(self.observed) > 1 else self.observed,
            weights=self.weights[keep] if len(self.weights) > 1 else self.weights,
        )

    def objective(self, theta: Array) -> Array:
        """Return the summed loss of each curve."""
        return self.summed_loss(self._residuals(self.parametrisation.value(theta, self.u)))

    def summed_loss(self, residuals: Array) -> Array:
        """Return each curve's loss over all points, which is infinite for an impossible curve.

        The Huber loss of a residual r is r²/2 up to |r| = delta, and delta (|r| - delta/2) beyond.
        It is summed, since the mean is so small that optimisers stop early, as Besiroglu et al.
        found of the original Chinchilla fit.
        """
        if self.loss == "huber":
            clipped = residuals.clip(-HUBER_DELTA, HUBER_DELTA)
            losses = clipped * (residuals - clipped / 2)
        else:
            losses = residuals * residuals
        total = np.einsum("...n,...n->...", losses, self.weights) + self.pure_error
        return np.where(np.isnan(total), np.inf, total)

    def linearise(self, theta: Array) -> tuple[Array, Array]:
        """Return the residuals, and their derivatives as (curve, parameter, point)."""
        basis = self.parametrisation.basis(self.parametrisation.exponents(theta), self.u)
        fitted = self.parametrisation.value(theta, self.u, basis)
        derivatives = [*basis, *self.parametrisation.exponent_derivatives(theta, self.u, basis)]
        chain_factor = 1.0 if self.loss == "raw" else 1 / fitted  # d ln y = dy / y
        jacobian = np.empty((len(theta), len(derivatives), fitted.shape[1]), theta.dtype)
        for index, derivative in enumerate(derivatives):
            np.multiply(derivative, chain_factor, out=jacobian[:, index])
        return self._residuals(fitted), jacobian

    def _residuals(self, fitted: Array) -> Array:
        residuals: Array = (fitted if self.loss == "raw" else np.log(fitted)) - self.observed
        return residuals


def best_fit(problem: FitProblem) -> tuple[Array, float]:
    """Return the theta with the least objective, and that objective."""
    sample = _thinned(problem)
    start_count = _STARTS
    if problem.parametrisation.exponent_count == 1:
        allowed = EXPONENT_GRID[problem.parametrisation.lower_bound <= EXPONENT_GRID]
        starts, objectives = fit_at_exponents(sample, allowed, tolerance=1e-6)
        on_grid = objectives[None]
    else:
        axis = _GRID_FOR_EACH_OF_TWO
        exponent_pairs = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        starts = _linear_fits(sample, exponent_pairs)
        objectives = sample.objective(starts)
        on_grid = objectives.reshape(len(axis), -1)
        if problem.point_count < _SMALL_SAMPLE:
            start_count = _STARTS_FOR_SMALL_SAMPLE

    # The lowest cells may all lie in one valley, so the lowest of the other valleys go too.
    ranked = np.argsort(objectives, kind="stable")
    ranked_valleys = ranked[_is_valley(on_grid)[ranked]]
    chosen = np.union1d(ranked[:start_count], ranked_valleys[:start_count])
    rough_fits, objectives = minimise(sample, starts[chosen], max_steps=60, tolerance=1e-9)

    finalist_count = 4 if sample is problem else 2  # on a long table each takes longer
    finalists = np.argsort(objectives, kind="stable")[:finalist_count]
    fits, objectives = minimise(problem, rough_fits[finalists])
    return fits[objectives.argmin()], float(objectives.min())


def fit_at_exponents(
    problem: FitProblem, k: Array, tolerance: float = 1e-11
) -> tuple[Array, Array]:
    """Return the best curve of one exponent for each fixed k, and its objective."""
    starts = _linear_fits(problem, k[:, None])
    return minimise(problem, starts, hold_exponents=True, max_steps=25, tolerance=tolerance)


def minimise(
    problem: FitProblem,
    starts: Array,
    *,
    hold_exponents: bool = False,
    max_steps: int = 300,
    tolerance: float = 1e-14,
) -> tuple[Array, Array]:
    """Return the local minimum below each start, and its objective.

    A step that lowers the objective is taken, and the damping falls; otherwise the damping rises.
    A curve leaves the batch once its next step promises less than `tolerance` of its objective.
    """
    parametrisation = problem.parametrisation
    is_exponent = np.arange(parametrisation.parameter_count) >= parametrisation.coefficient_count
    upper = np.where(is_exponent, MAX_EXPONENT, np.inf)
    lower = (-upper).clip(parametrisation.lower_bound)

    theta = starts
    residuals, jacobian = problem.linearise(theta)
    objective = problem.summed_loss(residuals)
    damping = np.full(len(starts), 0.1 if problem.loss == "huber" else 1e-4)
    best_theta = theta.copy()
    best_objective = objective.copy()
    active = np.arange(len(starts))  # which of the starts are still in the batch
    for _ in range(max_steps):
        gradient, hessian = _gradient_and_hessian(problem, residuals, jacobian, damping)
        at_bound = ((theta <= lower) & (gradient > 0)) | ((theta >= upper) & (gradient < 0))
        step = _step(gradient, hessian, damping, held=at_bound | (is_exponent & hold_exponents))
        promised_gain = -np.einsum("bp,bp->b", gradient, step) * (1 + damping)
        improving = promised_gain > tolerance * objective + _NEGLIGIBLE_GAIN
        improving &= damping < _MAX_DAMPING
        if not improving.any():
            break
        if not improving.all():
            problem = problem.for_curves(improving)
            per_curve = (theta, objective, active, damping, step, residuals, jacobian)
            still_active = [values[improving] for values in per_curve]
            theta, objective, active, damping, step, residuals, jacobian = still_active

        trial = (theta + step).clip(lower, upper)
        trial_residuals, trial_jacobian = problem.linearise(trial)
        trial_objective = problem.summed_loss(trial_residuals)
        # Few steps fail, so it is quicker to undo those than to copy the ones that succeed.
        failed = ~(trial_objective < objective)
        trial[failed] = theta[failed]
        trial_objective[failed] = objective[failed]
        trial_residuals[failed] = residuals[failed]
        trial_jacobian[failed] = jacobian[failed]
        theta, objective = trial, trial_objective
        residuals, jacobian = trial_residuals, trial_jacobian

        eased = np.maximum(damping / _DAMPING_AFTER_SUCCESS, _MIN_DAMPING)
        damping = np.where(failed, damping * _DAMPING_AFTER_FAILURE, eased)
        best_theta[active] = theta
        best_objective[active] = objective
    return best_theta, best_objective


def _gradient_and_hessian(
    problem: FitProblem, residuals: Array, jacobian: Array, damping: Array
) -> tuple[Array, Array]:
    """Return the gradient and the damped Gauss-Newton Hessian of each curve.

    They are J W l' and J W l'' J', for the Jacobian J, the weights W, and the slope l' and the
    curvature l'' of the loss at each residual. For squares both are halved, which moves no step.
    """
    if problem.loss == "huber":
        # Past delta the loss has no curvature. Damping lends it that of reweighted least squares,
        # whose steps are safe but short, and takes it away as Newton's steps begin to succeed.
        slope = residuals.clip(-HUBER_DELTA, HUBER_DELTA)
        curvature = (HUBER_DELTA * damping[:, None]) / np.maximum(abs(residuals), HUBER_DELTA)
        curvature += slope == residuals  # within delta it has a curvature of one
    else:
        slope = residuals
        curvature = 1 + damping[:, None]
    gradient = (jacobian @ (slope * problem.weights)[:, :, None])[:, :, 0]
    return gradient, _weighted_gram(jacobian, curvature * problem.weights)


def _step(gradient: Array, hessian: Array, damping: Array, held: Array) -> Array:
    """Return the step that solves (H + ridge × diag H) step = -gradient, and zero where `held`."""
    diagonal = np.einsum("bpp->bp", hessian)
    is_finite = np.isfinite(hessian.sum(axis=(1, 2)))
    free = is_finite[:, None] & (diagonal > _NEGLIGIBLE_CURVATURE) & ~held
    # Scaled to a diagonal of ones, the system does not depend on the sizes of the parameters.
    scale = np.where(free, 1 / np.sqrt(diagonal), 0)
    system = np.where(free[:, :, None] & free[:, None], hessian, 0)
    system = system * scale[:, :, None] * scale[:, None]
    ridge = _RIDGE_SHARE * damping + 10 * np.finfo(hessian.dtype).eps
    system += ridge[:, None, None] * np.eye(gradient.shape[1])
    step: Array = -np.linalg.solve(system, (gradient * scale)[:, :, None])[:, :, 0] * scale
    return step


def _linear_fits(problem: FitProblem, k: Array) -> Array:
    """Return a curve for each row of exponents, with its coefficients from linear least squares."""
    parametrisation = problem.parametrisation
    on_logs = problem.loss != "raw"
    y = np.exp(problem.observed) if on_logs else problem.observed
    # An error in ln y is close to the relative error in y.
    weights = problem.weights / y**2 if on_logs else problem.weights
    basis = np.stack(np.broadcast_arrays(*parametrisation.basis(k, problem.u)), axis=1)
    system = _weighted_gram(basis, weights)
    # A trace of ridge keeps the normal equations solvable where two basis functions coincide.
    system += np.eye(parametrisation.coefficient_count) * (1e-13 * system + 1e-300)
    coefficients = np.linalg.solve(system, basis @ (weights * y)[:, :, None])[:, :, 0]
    if on_logs or parametrisation.lower_bound == 0:
        small_positive = 1e-3 * abs(y).min()
        coefficients = np.where(coefficients > 0, coefficients, small_positive)
    return np.hstack([coefficients, k])


def _weighted_gram(matrices: Array, weights: Array) -> Array:
    """Return M W M' for each matrix M of a batch, with the weights on the diagonal of W."""
    product: Array = (matrices * weights[:, None]) @ matrices.transpose(0, 2, 1)
    return product


def _is_valley(on_grid: Array) -> Array:
    """Return, in one row, whether each cell is no higher than the four beside it."""
    padded = np.pad(on_grid, 1, constant_values=np.inf)
    neighbours = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    is_valley: Array = (on_grid <= np.minimum.reduce(neighbours)).ravel()
    return is_valley


def _thinned(problem: FitProblem) -> FitProblem:
    """Return a long table's problem on evenly spaced points only, and a short one's as it is."""
    if problem.point_count <= _MAX_SEARCHED_POINTS:
        return problem
    keep = np.linspace(0, problem.point_count - 1, _MAX_SEARCHED_POINTS).astype(int)
    return replace(
        problem,
        u=problem.u[:, keep],
        observed=problem.observed[:, keep],
        weights=problem.weights[:, keep],
    )
