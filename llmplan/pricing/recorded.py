"""What recorded usage cost, in exact decimal arithmetic."""

from decimal import Decimal
from typing import NamedTuple

from llmplan.catalogue.model import CacheRules
from llmplan.catalogue.price import Price, Tier
from llmplan.pricing.tariff import MILLION, ZERO
from llmplan.requests.usage_objects import BilledTokens

# A prefix that is cached for an hour costs twice the input rate, in a batch too. Source:
# platform.claude.com, the page on prompt caching.
HOUR_PREMIUM = Decimal(2)


class RecordedCost(NamedTuple):
    """What some requests cost, in US dollars."""

    input: Decimal = ZERO  # as if none of it were cached
    cache: Decimal = ZERO  # what the cache added to that, which is below zero where it saved money
    answers: Decimal = ZERO
    reasoning: Decimal = ZERO

    @property
    def total(self) -> Decimal:
        """The cost of all the parts together."""
        return self.input + self.cache + self.answers + self.reasoning

    def plus(self, other: "RecordedCost") -> "RecordedCost":
        """Return the sum of two costs, part by part."""
        return RecordedCost(*(own + added for own, added in zip(self, other, strict=True)))


def recorded_cost(
    tokens: BilledTokens, price: Price, rules: CacheRules | None, *, batch: bool, long: bool = False
) -> RecordedCost:
    """Return the cost of one request's tokens, or of the sum of several that are in one tier."""
    tier: Tier = price.long if long and price.long else price
    rates = tier.batch if batch and tier.batch else tier
    output_rate = rates.output or ZERO

    read_rate = rates.cache_read
    # Some models report cached tokens in a batch, and give no discount on them.
    is_undiscounted = rates is tier.batch and rules is not None and rules.in_batch is False
    if read_rate is None or is_undiscounted:
        read_rate = rates.input
    write_rate = rates.cache_write
    if write_rate is None:
        write_rate = rates.input * _premium(price.cache_write, price.input, usual=Decimal(1))
    hour_rate = rates.cache_write_1h
    if hour_rate is None:
        hour_rate = rates.input * _premium(price.cache_write_1h, price.input, usual=HOUR_PREMIUM)

    cache = tokens.cached * (read_rate - rates.input)
    cache += (tokens.written - tokens.written_for_hour) * (write_rate - rates.input)
    cache += tokens.written_for_hour * (hour_rate - rates.input)
    return RecordedCost(
        input=tokens.input * rates.input / MILLION,
        cache=cache / MILLION,
        answers=(tokens.output - tokens.reasoning) * output_rate / MILLION,
        reasoning=tokens.reasoning * output_rate / MILLION,
    )


def _premium(rate: Decimal | None, input_rate: Decimal, usual: Decimal) -> Decimal:
    """Return a standard rate as a multiple of that for input, for a tier that lacks its own."""
    return rate / input_rate if rate is not None and input_rate else usual
