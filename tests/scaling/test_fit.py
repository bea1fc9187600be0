import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

import llmplan

N = np.array([100, 250, 500, 1000, 2500, 5000])
F1 = 0.85 - 2 * N**-0.4
WOBBLE = np.array([1, -1, 1, -1, -1, 1])
TWO = ("--x", "parameters", "--x", "tokens", "--y", "loss", "--refits", 200)


@pytest.fixture
def fit(cli):
    def run(path, *flags):
        names = () if "--x" in flags else ("--x", "n", "--y", "y")
        return cli("scaling", "fit", path, *names, *flags, "-f", "json")

    return run


def terms(run):
    return {row["term"]: row for row in run.rows}


def test_how_many_more_to_label(fit, table):
    path = table(n=[0, "", *N], y=[0.1, 0.5, *F1])
    run = fit(path, "--form", "ceiling", "--target", "80%", "--predict", "50k")
    found = terms(run)
    assert list(run.rows[0])[:7] == ["group", "term", "x", "estimate", "se", "low", "high"]
    assert list(found) == ["ceiling", "a", "alpha", "objective", "points", "prediction", "target"]
    assert found["points"]["estimate"] == 6
    assert (found["target"]["y"], found["target"]["estimate"]) == approx((0.8, 40**2.5))
    assert found["prediction"]["x"] == 50_000
    assert found["prediction"]["estimate"] == approx(0.85 - 2 * 50_000**-0.4)
    assert "Left out 1 row where n is zero or less (line 2)" in run.err
    assert "n is blank or not a number (line 3)" in run.err
    assert "10.0 times the largest value of n" in run.err
    assert "5,120 more" in run.err
    assert "from 5,000 to 50,000, takes y from 0.784 to 0.824" in run.err


def test_a_typed_table_gives_the_clean_result(fit, table):
    clean = fit(table(n=[7e7, 4.1e8, 1.4e9, 1.2e10], y=[0.412, 0.35, 0.305, 0.26])).rows
    typed = "Error rates\n\nN;Y\n70M;41,2%\n410 M;35%\n\n1,4B;30,5 %\n12B;26%\nMade up;\n"
    assert fit(table(typed)).rows == clean


def test_a_y_of_zero_is_left_out_only_on_logs(fit, table):
    path = table(n=N, y=[0, *F1[1:]])
    assert terms(fit(path))["points"]["estimate"] == 5
    assert terms(fit(path, "--loss", "raw"))["points"]["estimate"] == 6


def test_groups_and_selection(fit, table):
    path = table(
        task=["a"] * 6 + ["b"] * 12 + ["c"],
        kept=[1] * 12 + [0] * 6 + [1],
        n=[*N, *N, *N, 10],
        y=[*N**-0.3, *N**-0.2, *N**-1.0, 1],
    )
    flags = ("--by", "task", "--where", "kept=1")
    assert "group 'c': 1 usable point" in fit(path, *flags).err
    run = fit(path, *flags, "--skip-small-groups")
    alphas = {row["group"]: row["estimate"] for row in run.rows if row["term"] == "alpha"}
    assert alphas == approx({"a": 0.3, "b": 0.2})
    assert "Left out the group 'c'" in run.err


@pytest.mark.parametrize(
    ("y", "flags", "says"),
    [
        (1.7 + 9 * N**-0.3, (), "a floor near 1.70"),
        (F1, (), "a ceiling near 0.850"),
        (2 * N**-0.3, (), "multiplies y by 0.501"),
        (2 + 0.1 * WOBBLE, (), "do not show that y changes"),
        (np.ones(6), ("--target", 2), "there is no trend"),
        (F1, ("--form", "floor"), "Use --form ceiling"),
        (F1, ("--form", "ceiling", "--target", 0.9), "never reached: the fitted curve stays below"),
        (F1 + 0.004 * WOBBLE, ("--form", "ceiling", "--target", 0.83), "may never be reached"),
        (1.2 - 2 * N**-0.2, ("--form", "ceiling"), "ceiling is above 1"),
        (0.2 + 0.01 * N**0.4, ("--form", "ceiling"), "identify no ceiling"),
        ([*(N[:5] ** -0.5), 5000**-0.5 / 1.25], (), "25% too high"),
    ],
)
def test_diagnostics(fit, table, y, flags, says):
    run = fit(table(n=N, y=y), *flags)
    assert run.status == 0
    assert says in run.err


def test_rounding_is_not_mistaken_for_a_floor(fit, table):
    assert "floor" not in fit(table(n=N, y=np.round(2 * N**-0.3 + 1e-4, 6))).err


def test_the_back_test_averages_as_the_loss_does(fit, table):
    run = fit(table(n=[*N, *N], y=[*(3 * N**-0.5), *(N**-0.5 / 3)]))
    assert "predict 0.01414 for it, against 0.01414 observed." in run.err
    assert "treat them as independent" in run.err


def test_an_unreached_target_is_null(fit, table):
    target = terms(fit(table(n=N, y=F1), "--form", "ceiling", "--target", 0.9))["target"]
    assert [target[name] for name in ("estimate", "se", "low", "high")] == [None] * 4


def test_runs_in_proportion_identify_only_their_own_line(fit, table):
    n = np.geomspace(1e7, 1e10, 9)
    loss = np.round(1.8 + 480 / n**0.35 + 2100 / (20 * n) ** 0.37, 3)
    path = table(parameters=n, tokens=20 * n, loss=loss)
    run = fit(path, *TWO, "--predict", "1B:20B", "--predict", "1B:1T")
    assert "about 20 × parameters), so the data cannot identify E, A, B, alpha" in run.err
    assert terms(run)["alpha"]["estimate"] is None
    on, off = (row["estimate"] for row in run.rows if row["term"] == "prediction")
    assert on == approx(1.8 + 480 / 1e9**0.35 + 2100 / 2e10**0.37, rel=1e-3)
    assert off is None


def test_outliers_are_named_and_kept(fit, table, runs):
    run = fit(table(runs.read_text() + "70M,1B,6.5\n"), *TWO)
    assert "1 point lies far from the curve (line 38)" in run.err
    assert terms(run)["points"]["estimate"] == 37


def test_a_target_of_two_variables_lies_on_the_curve(fit, runs):
    target = terms(fit(runs, *TWO, "--target", 2.3))["target"]
    assert target["estimate"] == approx(6 * target["x"] * target["x2"])
    again = fit(runs, *TWO, "--predict", f"{target['x']}:{target['x2']}")
    assert terms(again)["prediction"]["estimate"] == approx(2.3)


@pytest.mark.parametrize(
    ("text", "flags", "says"),
    [
        ("n,y\n1,2\n2,1\n0,1\n", (), "needs at least 3. Left out 1 row"),
        ("n,y\n", (), "Too few points"),
        ("n,y\n5,1\n5,2\n5,3\n", (), "only one value of n"),
        ("n,y\n5,1\n5,2\n6,3\n6,4\n", ("--form", "floor"), "2 distinct values"),
        ("n;y\n1,500;3\n7;2\n9;1\n", (), "line 2, column 'n': '1,500' is ambiguous"),
        ("n,y\n1,5%\n2,6%\n3,7%\n", ("--target", 8), "write 8%"),
        ("n,y\n1,50\n2,60\n3,70\n", ("--target", "80%"), "has no % signs"),
        ("n,y\n", ("--target", "0,8"), "two ways"),
        ("n,y\n", ("--predict", "1:2"), "takes one number"),
        ("n,y\n", ("--predict", 0), "above zero"),
        ("n,y\n", ("--form", "chinchilla"), "--x twice"),
        ("n,y\n", ("--x", "n", "--y", "N"), "different column"),
    ],
)
def test_errors(fit, table, text, flags, says):
    run = fit(table(text), *flags)
    assert run.status == 2
    assert says in run.err


def test_python_gives_the_same_rows(fit, runs):
    result = llmplan.fit_scaling(
        runs, x=["parameters", "tokens"], y="loss", refits=200, predict=[(7e9, 1.4e11)], target=2.3
    )
    assert result.records() == fit(runs, *TWO, "--predict", "7B:140B", "--target", 2.3).rows


def test_the_table_shows_the_formula_with_its_signs(cli, table):
    out = cli("scaling", "fit", table(**{"n {k}": N}, y=3 * N**0.5), "--x", "n {k}", "--y", "y").out
    assert out.startswith("y = 3.000 × n {k}^0.5000\n")


def test_plots(fit, table, runs, tmp_path):
    path = table(g=["$a_"] * 6 + ["_b"] * 6, n=[*N, *N], y=[*F1, *(F1 - 0.6)])
    fit(path, "--by", "g", "--form", "ceiling", "--target", 0.8, "--plot", tmp_path / "a.svg")
    fit(runs, *TWO, "--predict", "7B:140B", "--plot", tmp_path / "b.svg")
    for name, labels in (("a", ["$a_", "_b", "Extrapolation"]), ("b", ["Optimal frontier"])):
        drawn = (tmp_path / f"{name}.svg").read_text().replace("\\", "")
        assert all(label in drawn for label in labels)


def test_a_runaway_extrapolation_does_not_set_the_scale(table):
    path = table(n=N, y=[0.5, 0.5, 0.5, 0.5, 0.501, 0.7])
    figure = Figure()
    llmplan.fit_scaling(path, x="n", y="y", form="ceiling").draw(figure)
    low, high = figure.axes[0].get_ylim()
    assert 0.4 < low < 0.5 < 0.7 < high < 0.9


def test_a_fit_imports_neither_scipy_nor_matplotlib(table):
    code = (
        "import sys, json, llmplan; llmplan.fit_scaling(sys.argv[1], x='n', y='y');"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code, table(n=N, y=F1)]))
    assert not {"scipy", "matplotlib"} & set(loaded)


def test_two_spellings_of_a_year_are_one_group(table):
    years = ["2001", "2001.0", "2001", "2001.0"]
    path = table(year=years, n=[1, 10, 100, 1000], y=[8, 4, 2, 1])
    result = llmplan.fit_scaling(path, x="n", y="y", by="year")
    assert [(row.group, row.estimate) for row in result.rows if row.term == "points"] == [
        ("2001", 4)
    ]
    assert any("2001 = 2001.0" in note for note in result.notes)
