"""Counts for tokenizers that are not public, estimated from `o200k_base`.

The text is encoded with `o200k_base`, and each of its tokens has a fitted weight: what that token
costs in the closed tokenizer on average. So a text needs no language label. For a text with the
token ids t[1] ... t[n],

    estimate = weight(t[1]) + ... + weight(t[n]) + opening(t[1])

where `opening` is what a token costs on top when it starts a text. For the range, each weight is
lowered or raised by its own `spread`, a percentage, and the two sums are moved apart by a further
`noise * sqrt(estimate)`.

scripts/languages/build_estimates.py fits the weights, and docs/estimates.md has the measured error.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan.files import sha256_file
from llmplan.ranges import Range, Scenario
from llmplan.tokenizers import openai
from llmplan.tokenizers.base import Encoded, Floats, Ints, Vocabulary

UNKNOWN = "unknown"  # the estimator for a model whose vocabulary nobody outside knows
METHOD_VERSION = 3  # part of the fingerprint: raise it with any change to the arithmetic below

# Weights are stored as whole 64ths of a token, so that sums are exact whatever the batch.
WEIGHT_UNITS_PER_TOKEN = 64
OPENING_UNITS_PER_TOKEN = 8
_PERCENT = 100
ENDS: tuple[Scenario, ...] = ("low", "high")  # each has its own weights
NO_TOKEN = -1  # in place of an id

# The errors of single tokens partly cancel in a sum, so a short text strays further from the
# average. These multiply the square root of its length. They were chosen with the held-out
# samples of docs/estimates.md in view.
_NOISE = {"claude-v3": 0.3, "claude-v4.7": 0.3, "gemini": 0.45, UNKNOWN: 0.0}

# A text counts as decomposed Unicode if its NFC form has under this share of its characters.
_DECOMPOSED_BELOW = 0.99
# The high end of such a text rises by twice the share of characters that NFC would remove, up to
# a half, which is the largest error that docs/estimates.md reports for decomposed text.
_RISE_PER_SHARE_REMOVED = 2
_LARGEST_RISE = 0.5

_FITTED = "the tokenizer is not public, and the range allows for the error."
_EXPLANATIONS = {
    "claude-v3": _FITTED,
    "claude-v4.7": _FITTED,
    "gemini": _FITTED,
    UNKNOWN: "the tokenizer is not known, so o200k_base stands in for it, and the range is that of "
    "ten public tokenizers on such text.",
}
ESTIMATORS = frozenset(_EXPLANATIONS)


class _TokenWeights(NamedTuple):
    """What each `o200k_base` token costs at one end of the range, by id."""

    anywhere: NDArray[np.int32]  # in hundredths of a stored unit, with the spread applied
    opening: NDArray[np.integer]  # in its stored units


def estimate(
    estimator: str, encoded: Encoded, texts: Sequence[str], o200k_base: Vocabulary
) -> Range[Ints]:
    """Return the estimated tokens of each text. `encoded` is `texts` under `o200k_base`."""
    sums = _weighted_sums(estimator, encoded)
    _allow_for_decomposed_text(estimator, sums, texts, o200k_base)
    one_unless_empty = np.minimum(encoded.lengths, 1)
    if estimator == UNKNOWN:  # only its range is fitted
        point = encoded.lengths
    else:
        point = np.maximum(_rounded(sums.point), one_unless_empty)
    noise = _NOISE[estimator] * np.sqrt(sums.point)
    low = np.clip(_rounded(sums.low - noise), one_unless_empty, point)
    high = np.maximum(_rounded(sums.high + noise), point + one_unless_empty)
    return Range(point, low, high)


def _rounded(tokens: Floats) -> Ints:
    # Rounding outwards, and not to the nearest, would swamp the range of a corpus of short texts.
    return np.rint(tokens).astype(np.int64)


def added_weights(estimator: str, encoded: Encoded) -> Ints:
    """Return a row with each text's sum of low weights, and a row with its sum of high ones.

    They are whole numbers, with no opening, so those of a text's pieces can be added up exactly.
    """
    if estimator not in encoded.weights:
        encoded.weights[estimator] = _add_weights(estimator, encoded)
    return encoded.weights[estimator]


def _add_weights(estimator: str, encoded: Encoded) -> Ints:
    has_tokens = encoded.lengths > 0
    starts = (np.cumsum(encoded.lengths) - encoded.lengths)[has_tokens]
    ids = encoded.ids.astype(np.intp)
    added = np.zeros((len(ENDS), len(encoded.lengths)), np.int64)
    for row, end in zip(added, ENDS, strict=True):
        if has_tokens.any():
            weights = _load_weights(estimator)[end].anywhere.take(ids)
            row[has_tokens] = np.add.reduceat(weights, starts, dtype=np.int64)
    return added


def first_ids(encoded: Encoded) -> Ints:
    """Return the id of each text's first token, or `NO_TOKEN` for a text that has none."""
    has_tokens = encoded.lengths > 0
    starts = np.cumsum(encoded.lengths) - encoded.lengths
    ids = np.full(len(starts), NO_TOKEN)
    ids[has_tokens] = encoded.ids[starts[has_tokens]]
    return ids


def point_from_weights(estimator: str, added: Ints, first: Ints) -> Ints:
    """Return what a fitted estimator gives for texts that are not decomposed, without the texts."""
    point = _rounded(_with_openings(estimator, added, first).point)
    at_least_one: Ints = np.maximum(point, first != NO_TOKEN)  # unless the text is empty
    return at_least_one


def _weighted_sums(estimator: str, encoded: Encoded) -> Range[Floats]:
    return _with_openings(estimator, added_weights(estimator, encoded), first_ids(encoded))


def _with_openings(estimator: str, added: Ints, first: Ints) -> Range[Floats]:
    """Return each text's tokens under the low weights and under the high, and their midpoint."""

    def tokens(end: Scenario, hundredths: Ints) -> Floats:
        opening = _load_weights(estimator)[end].opening[first] / OPENING_UNITS_PER_TOKEN
        opening[first == NO_TOKEN] = 0
        return (hundredths / (_PERCENT * WEIGHT_UNITS_PER_TOKEN) + opening).clip(min=0)

    low, high = map(tokens, ENDS, added)
    return Range((low + high) / 2, low, high)


@cache
def _load_weights(estimator: str) -> dict[Scenario, _TokenWeights]:
    """Return the weights for the low and for the high end of the range."""
    with np.load(weights_file(estimator)) as file:
        weights = file["weights"].astype(np.int32)
        opening = file["opening"]
        spread_percent = file["spread_percent"].astype(np.int32)

    def shifted(row: int, percent: NDArray[np.int32]) -> _TokenWeights:
        # A weight may be negative, where one byte of a character makes the others cheap.
        anywhere = _PERCENT * weights[row] + percent * abs(weights[row])
        return _TokenWeights(anywhere, opening[row])

    # The file of `unknown` has two rows, fitted to the cheapest and to the dearest of ten public
    # tokenizers. The other files have one row, which serves both ends.
    return {"low": shifted(0, -spread_percent), "high": shifted(-1, spread_percent)}


def _allow_for_decomposed_text(
    estimator: str, sums: Range[Floats], texts: Sequence[str], o200k_base: Vocabulary
) -> None:
    """Correct the sums, in place, for texts that store letters and their marks apart."""
    composed_texts = composed_forms(texts)
    if not composed_texts:
        return
    positions = list(composed_texts)
    composed = _weighted_sums(estimator, o200k_base.encode(list(composed_texts.values())))
    if normalises_to_nfc(estimator):  # Claude never sees the tenfold tokens of decomposed Korean
        sums.point[positions] = composed.point
        sums.low[positions] = composed.low
        sums.high[positions] = composed.high
        return
    # The weights were fitted on composed text, so here they are less sure.
    share_removed = np.array(
        [1 - len(text) / len(texts[position]) for position, text in composed_texts.items()]
    )
    sums.low[positions] = np.minimum(sums.low[positions], composed.low)
    sums.high[positions] *= 1 + np.minimum(_RISE_PER_SHARE_REMOVED * share_removed, _LARGEST_RISE)


def composed_forms(texts: Sequence[str]) -> dict[int, str]:
    """Return the NFC form of each decomposed text, by the text's position."""
    forms = {}
    for position, text in enumerate(texts):
        if not text.isascii():
            composed = unicodedata.normalize("NFC", text)
            if len(composed) < _DECOMPOSED_BELOW * len(text):
                forms[position] = composed
    return forms


def normalises_to_nfc(estimator: str | None) -> bool:
    """Return whether the real tokenizer normalises its input to NFC, as Claude's does."""
    return estimator is not None and estimator.startswith("claude")


def weights_file(estimator: str) -> Path:
    """Return the path of an estimator's fitted weights, which ship with llmplan."""
    return openai.DATA / f"{estimator}.npz"


@cache
def fingerprint(estimator: str) -> str:
    """Return text that changes whenever the estimator's answers could, for caches and locks."""
    return f"{METHOD_VERSION} {_NOISE[estimator]} {sha256_file(weights_file(estimator))}"


def explanation(estimator: str) -> str:
    """Return how far to trust an estimator, in words that follow 'Counts for X are estimates:'."""
    return _EXPLANATIONS[estimator]
