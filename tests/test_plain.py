"""What a notebook has at hand gives the result of the plain number or list."""

import datetime

import numpy as np
import pandas as pd
import pytest

import llmplan
from llmplan.plain import plain

TEXTS = ["one speech", "and another"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (np.int64(3), 3),
        (np.float32(0.1), 0.1),
        (np.bool_(True), True),
        (np.array(5), 5),
        (np.datetime64("2001-05-04", "ns"), datetime.datetime(2001, 5, 4)),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (pd.Series(["b", "a"], index=[7, 3]), ["b", "a"]),
        (pd.Series(["b", "a", "b"], dtype="category").unique(), ["b", "a"]),
        ({1000, 20, 3}, [3, 20, 1000]),
        ({"b": 1, "a": 2}.keys(), ["b", "a"]),
        ({"wave": np.arange(2)}, {"wave": [0, 1]}),
    ],
)
def test_values_become_pythons_own(given, expected):
    assert repr(plain(given)) == repr(expected)


@pytest.mark.parametrize("kind", [np.array, pd.Series, set, iter])
def test_lists_of_windows_and_models(kind):
    def rows(kind):
        return llmplan.check_context(
            texts=TEXTS, models=kind(["gpt-4o", "gpt-5.4"]), window=kind([512, 2048])
        ).rows

    assert rows(kind) == rows(list)


@pytest.mark.parametrize("kind", [iter, set, pd.Series, np.array])
def test_paths_from_a_glob_are_a_corpus(kind, write, tmp_path):
    paths = [write(f"{name}.txt", name * 3) for name in "abcde"]
    found = tmp_path.glob("*.txt") if kind is iter else kind(paths)
    assert llmplan.count_tokens(found).signature == llmplan.count_tokens(paths).signature


def test_numpys_numbers_lie_over_a_plans(write):
    plan = write("plan.yaml", "version: 1\ndesign: {documents: 9, tokens_per_document: 99}\ncost:")
    flags = {"models": ["gpt-4o"], "runs": 3, "batch": True, "budget": 0.5}
    as_numpy = {key: np.array(value)[()] for key, value in flags.items()}
    assert llmplan.estimate_cost(plan, **as_numpy).rows == llmplan.estimate_cost(plan, **flags).rows


@pytest.mark.parametrize("kind", [np.array, pd.Series, set, iter])
def test_values_to_vary(kind):
    rows = llmplan.estimate_cost(texts=TEXTS, models="gpt-4o", vary={"runs": kind([1, 3])}).rows
    assert [row.requests for row in rows] == [2, 6]


def test_a_stream_of_texts_is_not_gathered_first():
    from llmplan.corpus.options import CorpusOptions

    texts = iter(TEXTS)
    assert CorpusOptions(texts=texts).texts is texts
    assert list(texts) == TEXTS
