"""One model's share of the ledger, and what it cost."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llmplan.batch.bill.ledger import Ledger, Mask, ResultOrigin
from llmplan.batch.bill.models import plain_name
from llmplan.catalogue.price import Price
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.pricing import notes as on_prices
from llmplan.pricing.recorded import RecordedCost, recorded_cost
from llmplan.units import plural

NO_PRICE = NoteKind(
    Importance.CAVEAT,
    "the catalogue has no price, so only its tokens are given.",
    advice="If you paid a host, name its model with {-m}.",
)
UNDATED = NoteKind(Importance.DETAIL, "the results have no date, so today's prices are used.")
UNDATED_AND_CHANGED = NoteKind(
    Importance.WARNING,
    "the results have no date, so today's prices are used, and prices changed on {day}.",
    advice="Give the day of the run with {--date}.",
)
NOT_A_BATCH = NoteKind(
    Importance.CAVEAT,
    "standard prices apply to {results} not in the shape of a batch's.",
    advice="See {--batch}.",
)
# These warn of what is to come, which cannot change a bill.
_ABOUT_THE_FUTURE = (on_prices.RETIRES, on_prices.RETIRED, on_prices.PRICE_CHANGES)


class PriceTerms(NamedTuple):
    """What settles which of a model's prices applies."""

    day: datetime.date
    batch: bool


@dataclass(frozen=True)
class Account:
    """The answers of one model."""

    model: NamedModel
    ledger: Ledger
    answers: Mask  # its rows of the ledger
    date: datetime.date | None = None  # in place of the results' own
    batch: bool | None = None  # in place of what their shape shows

    @property
    def has_price(self) -> bool:
        """Whether the catalogue says what the model costs."""
        return self.model.entry is not None and self.model.entry.price is not None

    @cached_property
    def origins(self) -> dict[int, ResultOrigin]:
        """The origins of the answers, by their place in the ledger's list."""
        numbers = np.unique(self.ledger.rows["origin"][self.answers]).tolist()
        return {number: self.ledger.origins[number] for number in numbers}

    @property
    def versions(self) -> list[str]:
        """The names under which the model answered."""
        return sorted(
            {plain_name(origin.model) for origin in self.origins.values() if origin.model}
        )

    @property
    def days(self) -> list[datetime.date]:
        """The days on which the results say that it answered, in order."""
        return sorted({origin.day for origin in self.origins.values() if origin.day})

    @cached_property
    def terms(self) -> dict[PriceTerms, Sequence[int]]:
        """Each set of terms that applies, in order, with the origins that it applies to."""
        origins = defaultdict(list)
        for number, origin in self.origins.items():
            day = self.date or origin.day or datetime.date.today()
            batch = origin.in_batch if self.batch is None else self.batch
            origins[PriceTerms(day, batch)].append(number)
        return dict(sorted(origins.items()))

    @property
    def last_prices(self) -> PriceTerms:
        """The last terms that applied. They are not a batch's if the model has no such price."""
        day, batch = max(self.terms)
        price = self.model.entry.price_on(day) if self.model.entry else None
        return PriceTerms(day, batch and price is not None and price.batch is not None)

    def cost(self, chosen: Mask) -> RecordedCost:
        """Return what the chosen answers cost, each by its own day and its own length."""
        rules = self.model.entry.cache if self.model.entry else None
        cost = RecordedCost()
        for terms, price, rows in self._by_price():
            is_long = self._is_long(price)
            for long, in_tier in ((False, ~is_long), (True, is_long)):
                tokens = self.ledger.tokens(chosen & rows & in_tier)
                cost = cost.plus(recorded_cost(tokens, price, rules, batch=terms.batch, long=long))
        return cost

    def notes(self) -> Iterator[Note]:
        """Yield what may make the model's invoice differ from this bill."""
        entry = self.model.entry
        if not self.terms:
            return
        if entry is None or not self.has_price:
            yield NO_PRICE.note()
            return
        if self.date is None and any(origin.day is None for origin in self.origins.values()):
            today = datetime.date.today()
            changes = [day for day in (*entry.price_before, *entry.price_from) if day <= today]
            yield UNDATED_AND_CHANGED.note(day=max(changes)) if changes else UNDATED.note()
        of_last_day = on_prices.price_notes(entry, max(self.terms).day)
        yield from (note for note in of_last_day if note.kind not in _ABOUT_THE_FUTURE)
        yield from self._tariff_notes()

    def _tariff_notes(self) -> Iterator[Note]:
        outside_batch = long_requests = above = 0
        for terms, price, rows in self._by_price():
            if terms.batch and not price.batch:
                yield on_prices.NO_BATCH_PRICE.note()
            if not terms.batch and price.batch:
                outside_batch += int(rows.sum())
            is_long = rows & self._is_long(price)
            if price.long and is_long.any():
                long_requests += int(is_long.sum())
                above = price.long.above
                if terms.batch and price.batch and not price.long.batch:
                    yield on_prices.NO_LONG_BATCH_PRICE.note()
        if outside_batch and self.batch is None:
            yield NOT_A_BATCH.note(results=plural(outside_batch, "result"))
        if long_requests:
            requests = plural(long_requests, "request")
            yield on_prices.LONG_CONTEXT_PRICE.note(requests=requests, above=above)

    def _by_price(self) -> Iterator[tuple[PriceTerms, Price, Mask]]:
        for terms, origins in self.terms.items():
            if price := self.model.entry and self.model.entry.price_on(terms.day):
                yield terms, price, self.answers & np.isin(self.ledger.rows["origin"], origins)

    def _is_long(self, price: Price) -> Mask:
        """Return which requests pay the long-context price, which is then for all their tokens."""
        return self.ledger.rows["input"] > (price.long.above if price.long else np.inf)
