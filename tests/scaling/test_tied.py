"""The form with one exponent for both variables, against SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize

import llmplan
from llmplan.output.manuscript import Manuscript
from llmplan.scaling.curve import Curve
from llmplan.scaling.fit import fit_table
from llmplan.scaling.methods import write_methods
from llmplan.scaling.options import FitOptions

TRUTH = [1.6, 130.0, 210.0, 0.26]


def law(x, e, a, b, alpha):
    return e + a / x[0] ** alpha + b / x[1] ** alpha


def training_runs(seed, points=20, noise=0.003):
    """The tokens span far more than the parameters do, as in studies of over-training."""
    random = np.random.default_rng(seed)
    x = np.array([1e7 * 40 ** random.random(points), 1e8 * 5000 ** random.random(points)])
    return x, law(x, *TRUTH) * np.exp(random.normal(0, noise, points))


def grid(parameters, tokens):
    return np.array(np.meshgrid(parameters, tokens), float).reshape(2, -1)


@pytest.mark.parametrize("seed", range(5))
def test_estimates_and_errors_are_those_of_scipy(seed):
    x, y = training_runs(seed)
    expected, covariance = optimize.curve_fit(law, x, y, p0=TRUTH)
    fitted = Curve("tied", "raw", x, y).parameters.values()
    assert [value.range.point for value in fitted] == approx(expected, rel=1e-4)
    assert [value.se for value in fitted] == approx(np.sqrt(np.diag(covariance)), rel=1e-3)


@pytest.mark.parametrize("loss", ["raw", "log", "huber"])
def test_two_sizes_of_model_are_enough(loss):
    x = grid([1e7, 1e9], [1e8, 1e9, 1e10, 1e11])
    curve = Curve("tied", loss, x, law(x, *TRUTH), refits=200)
    assert [value.range.point for value in curve.parameters.values()] == approx(TRUTH, rel=1e-5)
    elsewhere = np.array([[7e9], [1e12]])
    assert curve.predict(elsewhere)[0].range.point == approx(law(elsewhere, *TRUTH)[0])


def test_two_values_of_each_variable_identify_nothing():
    x = np.tile(grid([1e7, 1e9], [1e8, 1e10]), 2)
    assert Curve("tied", "raw", x, law(x, *TRUTH)).unidentified == {"E", "A", "B", "alpha"}


def test_one_ratio_of_tokens_to_parameters_hides_only_a_and_b(table):
    parameters = np.geomspace(1e7, 1e10, 7)
    loss = law([parameters, 20 * parameters], *TRUTH)
    path = table(n=parameters, d=20 * parameters, y=loss)
    options = FitOptions(file=path, x=["n", "d"], y="y", form="tied", loss="log", target=2)
    result = fit_table(options)
    estimates = {row.term: row.estimate for row in result.rows}
    assert (estimates["A"], estimates["B"], estimates["target"]) == (None, None, None)
    assert (estimates["E"], estimates["alpha"]) == approx((TRUTH[0], TRUTH[3]), rel=1e-4)
    assert any("cannot identify A and B" in note for note in result.notes)

    manuscript = Manuscript("Methods", figures=False)
    write_methods(manuscript, result, options)
    assert "do not determine where y reaches 2" in repr(manuscript.blocks)


def test_a_saved_fit_keeps_one_best_ratio_at_every_budget(cli, table, tmp_path):
    x, y = training_runs(seed=0, noise=0)
    path = table(n=x[0], d=x[1], y=y)
    flags = ["--x", "n", "--x", "d", "--y", "y", "--form", "tied", "-f", "json"]
    fit = cli("scaling", "fit", path, *flags)
    saved = tmp_path / "fit.json"
    saved.write_text(fit.out, encoding="utf-8")
    _, a, b, alpha = TRUTH
    # At the optimum A / N^alpha = B / D^alpha.
    for row in llmplan.allocate_compute(law=saved, compute=[1e19, 1e24]).rows:
        assert row.tokens_per_parameter == approx((b / a) ** (1 / alpha), rel=1e-4)
