"""Each interval holds the truth about 95 times in 100, or more, on made-up corpora."""

import numpy as np
import pytest

from llmplan.probe.intervals import ratio_interval, share_interval
from llmplan.probe.labels import agreement

POPULATION = 1000


def samples(size, count):
    generator = np.random.default_rng(1)
    return [generator.choice(POPULATION, size, replace=False) for _ in range(count)]


def share_holding(intervals, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


@pytest.mark.parametrize("size", [5, 30])
def test_loss(size):
    generator = np.random.default_rng(0)
    tokens = np.ceil(generator.lognormal(4, 1, POPULATION))
    nats = tokens * generator.gamma(16, 0.25, POPULATION)
    intervals = [ratio_interval(nats[at], tokens[at], POPULATION, 0) for at in samples(size, 200)]
    assert share_holding(intervals, nats.sum() / tokens.sum()) >= 0.92


@pytest.mark.parametrize("size", [10, 100, 800])
@pytest.mark.parametrize("shape", [(0.02, 0.5), (0.3, 0.3), (50, 10)])
def test_mean_probability(size, shape):
    shares = np.random.default_rng(0).beta(*shape, POPULATION)
    intervals = [share_interval(shares[at], POPULATION) for at in samples(size, 400)]
    assert share_holding(intervals, shares.mean()) >= 0.92


def test_kappa_and_macro_f1(monkeypatch):
    monkeypatch.setattr(agreement, "RESAMPLES", 300)
    generator = np.random.default_rng(0)
    codes = generator.choice(list("abc"), POPULATION, p=[0.6, 0.3, 0.1])
    guesses = generator.choice(list("abc"), POPULATION)
    chosen = np.where(generator.random(POPULATION) < 0.75, codes, guesses)
    truth = agreement.measure_agreement(codes, chosen, POPULATION, 0)
    drawn = [
        agreement.measure_agreement(codes[at], chosen[at], POPULATION, 0) for at in samples(50, 100)
    ]
    assert share_holding([each.kappa for each in drawn], truth.kappa.point) >= 0.9
    assert share_holding([each.macro_f1 for each in drawn], truth.macro_f1.point) >= 0.9


def test_a_sample_without_errors_leaves_room_for_some():
    one_class = agreement.measure_agreement(["a"] * 10, ["a"] * 10, POPULATION, 0)
    two_classes = agreement.measure_agreement(["a", "b"] * 5, ["a", "b"] * 5, POPULATION, 0)
    assert one_class.kappa is None
    assert one_class.macro_f1.low < one_class.macro_f1.high == 1
    assert two_classes.kappa.low < 0.7 < two_classes.kappa.high == 1
