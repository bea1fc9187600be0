"""What requests cost. Each is priced by its own length, in exact decimal arithmetic."""

from dataclasses import dataclass
from decimal import Decimal

from llmplan.catalogue.model import CacheRules
from llmplan.catalogue.price import Price, Rates, Tier
from llmplan.requests.histogram import RequestHistogram

MILLION = Decimal(10**6)  # rates are in US dollars per million tokens
ZERO = Decimal(0)


@dataclass(frozen=True)
class Charges:
    """What a set of requests costs, in US dollars."""

    cached_tokens: int  # the input that is read from the cache
    prompt: Decimal  # all the input that is the same in every request
    documents: Decimal
    output: Decimal

    @property
    def total(self) -> Decimal:
        """The cost of input and output together."""
        return self.prompt + self.documents + self.output


@dataclass(frozen=True)
class Tariff:
    """A model's price, and the discounts that a run asks for."""

    price: Price
    batch: bool = False
    cache: CacheRules | None = None  # None when caching is not used
    hit_rate: Decimal = ZERO  # the share of requests after the first that find the cache
    # The share of all input that a trial read from the cache. It takes the place of `hit_rate`.
    cached_share: Decimal | None = None

    def charge(self, requests: RequestHistogram, whole_run: float | None = None) -> Charges:
        """Return what these requests cost.

        Of a run's N requests the first writes the prefix to the cache, and each of the others reads
        it with probability `hit_rate` or else writes it again. So the share of prefixes that are
        read is hit_rate × (N − 1) / N. For one group's requests, give N as `whole_run`.
        """
        run_size = Decimal(max(1, round(whole_run or requests.count)))
        prefix = self.cached_length(requests.shared.prefix)
        cached_tokens = 0
        prompt = documents = output = ZERO
        for tier, part in self._by_tier(requests):
            rates = self.rates(tier)
            template = round(part.count * requests.shared.overhead)
            filled = part.total(part.filled)
            read = written = 0
            if rates.cache_read is not None:
                cacheable = round(part.count * prefix)
                if self.cached_share is None:
                    read = round(cacheable * self.hit_rate * (run_size - 1) / run_size)
                else:
                    read = round((template + filled) * self.cached_share)
                written = max(0, cacheable - read)
            # Only a trial's share can reach past the template, into the documents.
            read_of_documents = max(0, read - template)
            read_of_template = read - read_of_documents
            read_rate = rates.cache_read or ZERO
            cached_tokens += read
            prompt += read_of_template * read_rate + written * self._write_rate(rates)
            prompt += (template - read_of_template - written) * rates.input
            documents += read_of_documents * read_rate + (filled - read_of_documents) * rates.input
            output += part.total(part.output) * (rates.output or ZERO)
        return Charges(cached_tokens, prompt / MILLION, documents / MILLION, output / MILLION)

    def rates(self, tier: Tier) -> Rates:
        """Return a tier's batch rates if they are asked for and exist, or else its usual ones."""
        return tier.batch if self.batch and tier.batch else tier

    def cached_length(self, prefix: int) -> int:
        """Return how many tokens of a prefix are cached. Some providers round that down."""
        if self.cache is None or self.cache_obstacle(prefix):
            return 0
        return prefix - prefix % self.cache.round_to

    @property
    def shortest_cached(self) -> int:
        """The fewest tokens that are cached."""
        rules = self.cache or CacheRules()
        return max(rules.min_prefix or 0, rules.round_to)

    def price_obstacle(self) -> str | None:
        """Return why no prefix of any length is discounted, or None if one can be."""
        rules = self.cache or CacheRules()
        if self.price.cache_read is None:
            return "the catalogue has no price for cached input"
        batch_rates = self.price.batch if self.batch else None
        if batch_rates and (rules.in_batch is False or batch_rates.cache_read is None):
            return "it does not discount cached input in a batch"
        return None

    def cache_obstacle(self, prefix: int) -> str | None:
        """Return why a prefix of this many tokens cannot be cached, or None if it can."""
        if obstacle := self.price_obstacle():
            return obstacle
        if prefix == 0:
            return "nothing comes before the first slot"
        shortest = self.shortest_cached
        if prefix < shortest:
            return (
                f"it caches from {shortest:,} tokens, and only {prefix:,} come before the first "
                "slot"
            )
        return None

    def long_requests(self, requests: RequestHistogram) -> int:
        """Return how many of the requests pay the long-context price."""
        if not self.price.long:
            return 0
        return round(requests.where(requests.input > self.price.long.above).count)

    def _by_tier(self, requests: RequestHistogram) -> list[tuple[Tier, RequestHistogram]]:
        """Return the requests at each price. A long input reprices all of its request."""
        if not self.price.long:
            return [(self.price, requests)]
        is_long = requests.input > self.price.long.above
        return [(self.price, requests.where(~is_long)), (self.price.long, requests.where(is_long))]

    def _write_rate(self, rates: Rates) -> Decimal:
        """Return the rate for writing to the cache."""
        if rates.cache_write is not None:
            return rates.cache_write
        # A tier that lists no such rate has the same premium over input as the standard price.
        if self.price.cache_write is not None and self.price.input:
            return rates.input * self.price.cache_write / self.price.input
        return rates.input
