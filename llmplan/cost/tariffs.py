"""A model's tariff under each scenario: its price, and how much of the input finds the cache."""

import datetime
from decimal import Decimal
from typing import Protocol

from llmplan.catalogue.model import CacheRules, Model
from llmplan.cost.options import CostOptions
from llmplan.models.named import NamedModel
from llmplan.pricing.tariff import ZERO, Tariff
from llmplan.ranges import Range
from llmplan.requests.pilot import Pilot
from llmplan.requests.trial import other_models

# The ends are those of the cost. It is lowest if every later request finds the cache, and highest
# at the lowest hit rate that Anthropic documents.
ASSUMED_HIT_RATE = Range(point=Decimal("0.9"), low=Decimal(1), high=Decimal("0.3"))


class ServedModel(Protocol):
    """A model with its entry, as a design on a model and a tally of its lines both have them."""

    @property
    def model(self) -> NamedModel:
        """The model, by the name that it was given."""

    @property
    def entry(self) -> Model:
        """Its entry, as it is served on the day whose prices apply."""


def tariffs_for(
    served: ServedModel, options: CostOptions, day: datetime.date, pilot: Pilot | None
) -> Range[Tariff]:
    """Return a model's tariff on this day under each scenario."""
    price = served.entry.price_on(day)
    assert price
    rules = served.entry.cache or CacheRules()
    cache = rules if options.prompt_cache else None
    if options.cache_hit_rate is not None:
        return Range.exactly(Tariff(price, options.batch, cache, options.cache_hit_rate))

    plain = Tariff(price, options.batch, cache)
    measured = _cached_in_trial(served, options, pilot)
    is_discounted = plain.rates(price).cache_read is not None
    if (
        measured
        and is_discounted
        and not (options.batch and price.batch and rules.in_batch is False)
    ):
        return measured.map(lambda share: Tariff(price, options.batch, cache, cached_share=share))
    hit_rate = ASSUMED_HIT_RATE
    if rules.mode == "implicit" or rules.min_prefix is None:  # nothing may be cached at all
        hit_rate = ASSUMED_HIT_RATE._replace(high=ZERO)
    return hit_rate.map(lambda rate: Tariff(price, options.batch, cache, rate))


def _cached_in_trial(
    served: ServedModel, options: CostOptions, pilot: Pilot | None
) -> Range[Decimal] | None:
    """Return the share of input that a trial of this design on this model read from the cache.

    A share of nothing is passed over, since such a trial may not have asked for caching.
    """
    if not (pilot and pilot.cached_share and pilot.cached_share_range):
        return None
    if options.pack != options.pilot_pack or other_models(served.model.id, served.entry, pilot):
        return None
    point, least, most = (Decimal(repr(float(share))) for share in pilot.cached_share_range)
    return Range(point, low=most, high=least)
