"""The tokens that one model's lines use under one scenario, and what those cost."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from llmplan.counting.lengths import Floats
from llmplan.pricing.recorded import recorded_cost
from llmplan.pricing.tariff import ZERO, Charges, Tariff
from llmplan.requests.usage_objects import BilledTokens

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class ExpectedUsage:
    """Requests as a histogram. Each array has an entry for each kind of request."""

    input: Floats
    output: Floats  # over all its choices, with reasoning
    output_at_limit: Floats  # infinite where there is no limit
    marked: Floats  # these two are as in `PrefixTokens`
    repeated: Floats
    cached_for_an_hour: Mask
    weights: Floats  # how many such requests there are

    @property
    def count(self) -> int:
        """The number of requests."""
        return round(float(self.weights.sum()))

    def total(self, per_request: Floats | Mask) -> int:
        """Return the sum over all requests of a figure that is given for each kind."""
        return round(float((per_request * self.weights).sum()))

    def is_long(self, tariff: Tariff) -> Mask:
        """Return whether each kind of request pays the long-context price, for all of it."""
        long = tariff.price.long
        return self.input > (long.above if long else np.inf)

    def charge(self, tariff: Tariff) -> Charges:
        """Return what the requests cost. No part of their input is told apart as the prompt.

        A prefix that an earlier request had is read from the cache with probability `hit_rate`.
        All else up to a request's last mark is written to the cache.
        """
        read = _cached_lengths(self.repeated, tariff) * float(tariff.hit_rate)
        if tariff.cached_share is not None:
            read = self.input * float(tariff.cached_share)
        written = (_cached_lengths(self.marked, tariff) - read).clip(min=0)

        cached_tokens = 0
        for_input = for_output = ZERO
        for long in (False, True):
            in_tier = self.is_long(tariff) == long
            sent = BilledTokens(
                input=self.total(self.input * in_tier),
                cached=self.total(read * in_tier),
                written=self.total(written * in_tier),
                written_for_hour=self.total(written * in_tier * self.cached_for_an_hour),
            )
            answered = BilledTokens(output=self.total(self.output * in_tier))
            cached_tokens += sent.cached
            for_input += _dollars(sent, tariff, long)
            for_output += _dollars(answered, tariff, long)
        return Charges(cached_tokens, prompt=ZERO, documents=for_input, output=for_output)


def _cached_lengths(prefixes: Floats, tariff: Tariff) -> Floats:
    distinct, places = np.unique(prefixes, return_inverse=True)
    return np.array([tariff.cached_length(int(prefix)) for prefix in distinct], float)[places]


def _dollars(tokens: BilledTokens, tariff: Tariff, long: bool) -> Decimal:
    return recorded_cost(tokens, tariff.price, tariff.cache, batch=tariff.batch, long=long).total
