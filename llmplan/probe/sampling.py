"""From a model's logits to the distribution from which its next token is drawn.

With logits z and a temperature T, token i has the probability exp(z_i / T) / Σ exp(z_j / T).
Top-p, or nucleus, sampling then keeps the most probable tokens (Holtzman et al. 2020, "The curious
case of neural text degeneration").
"""

from typing import Any, NamedTuple

import numpy as np

from llmplan.tokenizers.base import Floats, Ints

# Dividing by this stands for the limit as the temperature falls to 0, in which the top token has
# all the probability. It is far below any gap between two logits in float32.
NEARLY_ZERO = 1e-12


class TokenDistribution(NamedTuple):
    """The tokens that can be drawn, from the most probable to the least."""

    ids: Ints
    probabilities: Floats  # they add up to 1

    def token_at(self, quantile: float) -> int:
        """Return the token that a uniform random number between 0 and 1 draws."""
        position = np.searchsorted(self.probabilities.cumsum(), quantile, side="right")
        # Rounding may leave the last sum a little short of 1.
        return int(self.ids[min(int(position), len(self.ids) - 1)])


def as_array(tensor: Any) -> Floats:
    """Return a tensor from any device as an array of 64-bit numbers."""
    return np.asarray(tensor.cpu().numpy(), dtype=np.float64)


def log_probabilities(logits: Floats, temperature: float) -> Floats:
    """Return the natural logarithm of each token's probability, along the last axis."""
    # Taking off the largest logit changes no probability, and keeps exp() from overflowing.
    scaled: Floats = (logits - logits.max(axis=-1, keepdims=True)) / max(temperature, NEARLY_ZERO)
    log_total: Floats = np.log(np.exp(scaled).sum(axis=-1, keepdims=True))
    return scaled - log_total


def token_distribution(logits: Floats, temperature: float, top_p: float) -> TokenDistribution:
    """Return what is left to draw from after the temperature, and then top-p."""
    if temperature == 0:
        return TokenDistribution(np.array([logits.argmax()]), np.ones(1))
    ids = np.argsort(-logits, kind="stable")
    probabilities = np.exp(log_probabilities(logits, temperature))[ids]
    if top_p == 1:
        return TokenDistribution(ids, probabilities)
    # The token that takes the running sum to top-p is the last one kept.
    kept = int(np.searchsorted(probabilities.cumsum(), top_p)) + 1
    return TokenDistribution(ids[:kept], probabilities[:kept] / probabilities[:kept].sum())
