"""Every assumption about a price that moves the figure."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from llmplan.catalogue.model import Model
from llmplan.catalogue.price import STALE_DAYS, Price, age_notes
from llmplan.notes import Importance, Note, NoteKind
from llmplan.pricing.tariff import Tariff
from llmplan.requests.histogram import RequestHistogram
from llmplan.units import percent, plural

# Putting the document last is advised where that caches a tenth more of the prompt.
WORTH_REORDERING = 1.1

CHECKED_LATER = NoteKind(
    Importance.CAVEAT, "prices were checked on {checked}, and may have been others on {day}."
)
RETIRED = NoteKind(Importance.WARNING, "was retired on {day}.")
REROUTED = NoteKind(
    Importance.WARNING,
    "was retired on {day}. The API answers with {other}, whose prices these are.",
)
RETIRES = NoteKind(Importance.WARNING, "retires on {day}.")
PRICE_CHANGES = NoteKind(
    Importance.WARNING,
    "on {day} the price per million tokens goes from {before} to {after}.",
    advice="See {--date}.",
)
CATALOGUE_CAUTION = NoteKind(Importance.CAVEAT, "{caution}")
NO_BATCH_PRICE = NoteKind(
    Importance.WARNING, "the catalogue has no batch price, so the standard price is used."
)
LONG_CONTEXT_PRICE = NoteKind(
    Importance.CAVEAT,
    "the long-context price applies to all of {requests} with more than {above:,} input tokens.",
)
NO_LONG_BATCH_PRICE = NoteKind(
    Importance.CAVEAT,
    "the catalogue has no batch price for long requests, so they get no discount.",
)
CANNOT_CACHE = NoteKind(Importance.WARNING, "caching cannot apply: {obstacle}.")
PROMPT_AFTER_DOCUMENT = NoteKind(
    Importance.CAVEAT,
    "{tokens:,} tokens of the prompt come after its first slot, where they cannot be cached.",
    advice="Put the document and any other slots last.",
)
HIT_RATE_ASSUMED = NoteKind(
    Importance.CAVEAT,
    "{share} of requests after the first are assumed to find the cache, and the range allows for "
    "fewer.",
    advice="Give {--cache-hit-rate}.",
)
CACHED_AS_IN_TRIAL = NoteKind(
    Importance.CAVEAT, "{share} of the input is taken to be read from the cache, as in the trial."
)
MUST_MARK_PREFIX = NoteKind(
    Importance.CAVEAT, "the prefix is cached only if your requests mark where it ends."
)
IMPLICIT_CACHING = NoteKind(
    Importance.CAVEAT, "its caching is implicit, and no saving is guaranteed."
)
SHORTEST_PREFIX_UNKNOWN = NoteKind(
    Importance.CAVEAT,
    "its shortest cached prefix is not known, and this one is taken to be long enough.",
)


def price_notes(entry: Model, day: date) -> Iterator[Note]:
    """Yield what may make a model's price on this day other than the catalogue says."""
    yield from age_notes(entry.checked, day)
    if entry.checked and (entry.checked - day).days > STALE_DAYS:
        yield CHECKED_LATER.note(checked=entry.checked, day=day)
    if entry.retires and entry.retires <= day and entry.answered_by:
        yield REROUTED.note(day=entry.retires, other=entry.answered_by)
    elif entry.retires:
        yield (RETIRED if entry.retires <= day else RETIRES).note(day=entry.retires)
    price = entry.price_on(day)
    for change in price_changes_after(entry, day):
        later = entry.price_on(change)
        if price and later and _in_and_out(later) != _in_and_out(price):
            yield PRICE_CHANGES.note(
                day=change, before=_in_and_out(price), after=_in_and_out(later)
            )
            break
    if entry.caution:
        yield CATALOGUE_CAUTION.note(caution=entry.caution)


def price_changes_after(entry: Model, day: date) -> list[date]:
    """Return the later days on which a model's price changes, in order."""
    return sorted(change for change in (*entry.price_before, *entry.price_from) if change > day)


def tariff_notes(
    tariff: Tariff, requests: RequestHistogram, *, hit_rate_assumed: bool
) -> Iterator[Note]:
    """Yield which discounts and surcharges apply to these requests, and which cannot."""
    yield from tier_notes(tariff, tariff.long_requests(requests))
    yield from _cache_notes(tariff, requests, hit_rate_assumed)


def tier_notes(tariff: Tariff, long_requests: int) -> Iterator[Note]:
    """Yield where a batch price is lacking, and where the long-context price applies."""
    price = tariff.price
    if tariff.batch and not price.batch:
        yield NO_BATCH_PRICE.note()
    if price.long and long_requests:
        yield LONG_CONTEXT_PRICE.note(
            requests=plural(long_requests, "request"), above=price.long.above
        )
        if tariff.batch and price.batch and not price.long.batch:
            yield NO_LONG_BATCH_PRICE.note()


def cached_as_in_trial(share: Decimal) -> Note:
    """Return the note on the share of input that a trial read from the cache."""
    return CACHED_AS_IN_TRIAL.note(share=percent(float(share)))


def _cache_notes(
    tariff: Tariff, requests: RequestHistogram, hit_rate_assumed: bool
) -> Iterator[Note]:
    if tariff.cached_share:
        yield cached_as_in_trial(tariff.cached_share)
        return
    if not tariff.cache:
        return
    prefix, suffix = requests.shared.prefix, requests.shared.suffix
    cached = tariff.cached_length(prefix)
    if obstacle := tariff.cache_obstacle(prefix):
        yield CANNOT_CACHE.note(obstacle=obstacle)
    if tariff.cached_length(prefix + suffix) > cached * WORTH_REORDERING:
        yield PROMPT_AFTER_DOCUMENT.note(tokens=suffix)
    if cached:
        yield from cache_hit_notes(tariff, hit_rate_assumed, is_marked=False)


def cache_hit_notes(tariff: Tariff, hit_rate_assumed: bool, *, is_marked: bool) -> Iterator[Note]:
    """Yield what is assumed of a prefix that can be cached, and that requests may have marked."""
    assert tariff.cache
    if hit_rate_assumed:
        yield HIT_RATE_ASSUMED.note(share=percent(float(tariff.hit_rate)))
    if tariff.cache.mode == "marked" and not is_marked:
        yield MUST_MARK_PREFIX.note()
    if tariff.cache.mode == "implicit":
        yield IMPLICIT_CACHING.note()
    if tariff.cache.min_prefix is None:
        yield SHORTEST_PREFIX_UNKNOWN.note()


def _in_and_out(price: Price) -> str:
    """Return a price in brief, such as '$2.5 in, $15 out'."""
    rates = {"in": price.input, "out": price.output}
    return ", ".join(f"${float(rate):g} {side}" for side, rate in rates.items() if rate is not None)
