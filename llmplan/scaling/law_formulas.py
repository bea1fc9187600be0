"""The formulas of scaling laws: the loss of a training run, and the best use of its compute.

N is the number of parameters, D the number of training tokens, C the compute in FLOP, and L the
loss. The published constants are in `models.yaml`, and come from:

- Kaplan et al. 2020, Scaling Laws for Neural Language Models, arXiv:2001.08361.
- Hoffmann et al. 2022, Training Compute-Optimal Large Language Models, arXiv:2203.15556, whose
  Chinchilla law is L = E + A / N^alpha + B / D^beta.
- Besiroglu et al. 2024, Chinchilla Scaling: A replication attempt, arXiv:2404.10102, who refitted
  that law to the same runs.

An array of `constants` has one row a law, in the order of its form: for the Chinchilla law, E, A,
B, alpha and beta. They may be complex, since that is how `intervals` takes derivatives.
"""

from typing import NamedTuple

import numpy as np

from llmplan.catalogue.law import Kaplan
from llmplan.ranges import Range
from llmplan.scaling.intervals import Uncertainty
from llmplan.scaling.options import Form
from llmplan.scaling.parametrisation import Array, ignoring_float_errors

# C = 6 N D: for each token, a parameter takes 2 FLOP in the forward pass and 4 in the backward.
FLOP_PER_PARAMETER_TOKEN = 6
FLOP_PER_PETAFLOP_DAY = 8.64e19  # 10^15 FLOP a second, for 86,400 seconds

# What a law gives for a run, by the name of its column in the result.
LawFigures = dict[str, Range[float]]


class TrainingRun(NamedTuple):
    """What is known of a training run: N, D and C."""

    parameters: float | None = None
    tokens: float | None = None
    compute: float | None = None

    @property
    def known(self) -> dict[str, float]:
        """The quantities that are known, by name."""
        return {name: value for name, value in self._asdict().items() if value}

    def completed(self) -> "TrainingRun":
        """Return the run with its third quantity from C = 6 N D, if two are known."""
        parameters, tokens, compute = self
        if parameters and tokens and not compute:
            return self._replace(compute=FLOP_PER_PARAMETER_TOKEN * parameters * tokens)
        if compute and parameters and not tokens:
            return self._replace(tokens=compute / FLOP_PER_PARAMETER_TOKEN / parameters)
        if compute and tokens and not parameters:
            return self._replace(parameters=compute / FLOP_PER_PARAMETER_TOKEN / tokens)
        return self

    def figures(self) -> LawFigures:
        """Return the figures that follow from the run alone, whatever the law."""
        values = {
            "parameters": self.parameters,
            "tokens": self.tokens,
            "compute_flop": self.compute,
        }
        if self.parameters and self.tokens:
            values["tokens_per_parameter"] = self.tokens / self.parameters
        return {name: Range.exactly(value) for name, value in values.items() if value}


def chinchilla_constants(constants: Array) -> Array:
    """Return E, A, B, alpha and beta, one a row. A `tied` law ends at alpha, which is its beta."""
    columns: Array = constants.T[[0, 1, 2, 3, -1]]
    return columns


def has_optimum(constants: Array) -> Array:
    """Return whether each Chinchilla law has a best split: both N and D must lower the loss."""
    both_help: Array = constants.real[:, 1:].min(axis=1) > 0
    return both_help


def optimal_parameters(constants: Array, compute: float | Array) -> Array:
    """Return the N at which each Chinchilla law has its lowest loss for this compute.

    Put D = C / (6 N) into the law and set dL/dN to zero. Then alpha A / N^alpha = beta B / D^beta,
    and so N^(alpha + beta) = (alpha A) / (beta B) × (C / 6)^beta.
    """
    _, a, b, alpha, beta = chinchilla_constants(constants)
    log_product = np.log(compute / FLOP_PER_PARAMETER_TOKEN)  # ln(N D)
    log_parameters = (np.log(alpha * a / (beta * b)) + beta * log_product) / (alpha + beta)
    return np.where(has_optimum(constants), np.exp(log_parameters), np.nan)


def optimal_loss(constants: Array, compute: Array) -> Array:
    """Return the lowest loss of each Chinchilla law, with one column for each budget.

    At the optimum the term of D is alpha / beta times that of N (see `optimal_parameters`), so
    L = E + A / N^alpha × (1 + alpha / beta).
    """
    e, a, _, alpha, beta = chinchilla_constants(constants)
    parameters = optimal_parameters(constants, compute[:, None])
    loss: Array = e + a * np.exp(-alpha * np.log(parameters)) * (1 + alpha / beta)
    return loss.T


def least_compute(constants: Array, loss: float) -> Array:
    """Return the least C with which each Chinchilla law reaches a loss, or infinity if none does.

    At the optimum the terms of N and D share L - E as beta to alpha. With q = (L - E) /
    (alpha + beta), that gives N = (A / (q beta))^(1/alpha) and D = (B / (q alpha))^(1/beta).
    """
    e, a, b, alpha, beta = chinchilla_constants(constants)
    q = (loss - e) / (alpha + beta)
    log_parameters = np.log(a / (q * beta)) / alpha
    log_tokens = np.log(b / (q * alpha)) / beta
    compute = FLOP_PER_PARAMETER_TOKEN * np.exp(log_parameters + log_tokens)
    compute = np.where(q.real > 0, compute, np.inf)
    return np.where(has_optimum(constants), compute, np.nan)


def chinchilla_figures(law: Uncertainty, run: TrainingRun) -> LawFigures:
    """Return what a Chinchilla law gives for a run, with compute alone spent in the best way."""
    run = run.completed()
    with ignoring_float_errors():
        parameters, tokens, tokens_per_parameter, loss = law.fitted_values(
            lambda constants: _chinchilla(constants, run), positive=True
        )
    from_law = {
        "parameters": parameters.range,
        "tokens": tokens.range,
        "tokens_per_parameter": tokens_per_parameter.range,
        "loss": loss.range,
    }
    return from_law | run.figures()


def _chinchilla(constants: Array, run: TrainingRun) -> Array:
    """Return N, D, D / N and L for each law. An unknown N or D is unlimited, and adds no loss."""
    parameters = np.full(len(constants), run.parameters or np.nan)
    tokens = np.full(len(constants), run.tokens or np.nan)
    if run.compute and not run.parameters:
        parameters = optimal_parameters(constants, run.compute)
        tokens = run.compute / FLOP_PER_PARAMETER_TOKEN / parameters
    e, a, b, alpha, beta = chinchilla_constants(constants)
    loss = e
    if run.parameters or run.compute:
        loss = loss + a * np.exp(-alpha * np.log(parameters))
    if run.tokens or run.compute:
        loss = loss + b * np.exp(-beta * np.log(tokens))
    return np.column_stack([parameters, tokens, tokens / parameters, loss])


def kaplan_figures(law: Kaplan, run: TrainingRun) -> LawFigures:
    """Return what Kaplan's laws give for a run.

    With one quantity X known, L = (X_c / X)^alpha_X, where C is in petaFLOP-days and is spent in
    the best way. With N and D known, L = [(N_c / N)^(alpha_N / alpha_D) + D_c / D]^alpha_D, which
    has constants of its own.
    """
    run = run.completed()
    if run.parameters and run.tokens:
        of_parameters, of_tokens = law.joint.parameters, law.joint.tokens
        size_term = (of_parameters.scale / run.parameters) ** of_parameters.exponent
        data_term = of_tokens.scale / run.tokens
        loss = (size_term ** (1 / of_tokens.exponent) + data_term) ** of_tokens.exponent
    elif run.compute:
        petaflop_days = run.compute / FLOP_PER_PETAFLOP_DAY
        loss = (law.petaflop_days.scale / petaflop_days) ** law.petaflop_days.exponent
        # The paper's formula for D would overspend the budget 1.8 times, so C = 6 N D sets it.
        parameters = law.allocation.coefficient * petaflop_days**law.allocation.exponent
        run = TrainingRun(parameters=parameters, compute=run.compute).completed()
    elif run.parameters:
        loss = (law.parameters.scale / run.parameters) ** law.parameters.exponent
    else:
        assert run.tokens
        loss = (law.tokens.scale / run.tokens) ** law.tokens.exponent
    return run.figures() | {"loss": Range.exactly(loss)}


def one_variable_figures(form: Form, law: Uncertainty, run: TrainingRun) -> LawFigures:
    """Return what a saved fit of one variable gives at the run's one known quantity."""
    [x] = run.known.values()
    with ignoring_float_errors():
        [loss] = law.fitted_values(lambda constants: _one_variable(form, constants, x)[:, None])
    return run.figures() | {"loss": loss.range}


def _one_variable(form: Form, constants: Array, x: float) -> Array:
    a, alpha = constants[:, -2:].T
    power: Array = a * np.exp(-alpha * np.log(x))
    if form == "power":
        return power
    limit: Array = constants[:, 0]
    return limit + power if form == "floor" else limit - power
