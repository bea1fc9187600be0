"""One model's cost for the lines of batch files."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np

from llmplan.cost import delivery
from llmplan.cost.batches.workload import BatchWorkload
from llmplan.cost.ceiling import INPUT_AT_HIGH_END
from llmplan.cost.currency import Conversion
from llmplan.cost.rows import CostRow
from llmplan.cost.tariffs import tariffs_for
from llmplan.cost.totals import least_sure_basis
from llmplan.notes import Importance, Note, NoteKind
from llmplan.pricing import notes as pricing
from llmplan.pricing.tariff import ZERO, Charges, Tariff
from llmplan.ranges import Range

NO_PREFIX_REPEATS = NoteKind(
    Importance.WARNING,
    "no cached prefix of {shortest:,} tokens or more comes twice, so none is read from the cache.",
)


@dataclass(frozen=True)
class BatchQuote:
    """One model's lines under its tariffs."""

    workload: BatchWorkload
    day: datetime.date  # whose prices apply
    is_all_counted: bool  # False if a line has something that may be billed and is not counted

    def row(self) -> CostRow:
        """Return the model's row, with no verdict on a budget yet."""
        workload, usage = self.workload, self.workload.usage
        model, retires = workload.tally.model, workload.tally.entry.retires
        input_tokens = self._input_tokens
        output_tokens = usage.map(lambda used: used.total(used.output)).ordered()
        charges = self._charges.point
        dollars = self._charges.map(lambda scenario: scenario.total).ordered()
        has_range = not (input_tokens.is_exact and output_tokens.is_exact and dollars.is_exact)
        is_counted = model.tokenizer.exact and self.is_all_counted and workload.scale == 1
        row = CostRow(
            model=model.name,
            model_id=model.id,
            accuracy="exact" if is_counted and not has_range else "estimate",
            level="total",
            group=None,
            documents=workload.documents,
            requests=usage.point.count,
            requests_low=usage.point.count,
            requests_high=usage.point.count,
            over_context=workload.too_long,
            input_tokens=input_tokens.point,
            input_tokens_low=input_tokens.low,
            input_tokens_high=input_tokens.high,
            cached_tokens=charges.cached_tokens,
            output_tokens=output_tokens.point,
            output_tokens_low=output_tokens.low,
            output_tokens_high=output_tokens.high,
            output_basis=least_sure_basis(each.basis for each in workload.answers.values()),
            input_usd=float(charges.prompt + charges.documents),
            prompt_usd=float(charges.prompt),
            documents_usd=float(charges.documents),
            output_usd=float(charges.output),
            total_usd=float(dollars.point),
            total_usd_low=float(dollars.low),
            total_usd_high=float(dollars.high),
            total_usd_max=None if self._ceiling is None else float(self._ceiling),
            within_budget=None,
            affordable_documents=None,
            retired=retires is not None and retires <= self.day,
            batch_saving_usd=self._batch_saving(),
        )
        tokens = usage.map(lambda used: (used.count, used.total(used.input + used.output)))
        row = row.model_copy(update=delivery.run_minutes(tokens, workload.options))
        conversion = Conversion.of(workload.options)
        return conversion.with_amounts(row) if conversion else row

    def notes(self) -> Iterator[Note]:
        """Yield all that was assumed about this model's requests and its price."""
        usage, tariff = self.workload.usage.point, self._tariffs.point
        yield from self.workload.notes()
        yield from pricing.price_notes(self.workload.tally.entry, self.day)
        yield from pricing.tier_notes(tariff, long_requests=usage.total(usage.is_long(tariff)))
        yield from self._cache_notes()
        if self._ceiling is not None and not self._input_tokens.is_exact:
            yield INPUT_AT_HIGH_END.note()

    @cached_property
    def _tariffs(self) -> Range[Tariff]:
        workload, tally = self.workload, self.workload.tally
        caches = workload.options.prompt_cache or self._has_marks
        options = workload.options.model_copy(update={"prompt_cache": caches})
        return tariffs_for(tally, options, self.day, workload.pilot)

    @cached_property
    def _charges(self) -> Range[Charges]:
        usage = self.workload.usage
        return Range.from_scenarios(lambda end: usage.at(end).charge(self._tariffs.at(end)))

    @cached_property
    def _input_tokens(self) -> Range[int]:
        return self.workload.usage.map(lambda used: used.total(used.input)).ordered()

    @property
    def _has_marks(self) -> bool:
        return any(settings.has_marks for settings in self.workload.tally.settings)

    @cached_property
    def _ceiling(self) -> Decimal | None:
        """The cost if every answer runs to its limit and no request finds the cache."""
        usage = self.workload.usage
        is_limited = usage.point.count and np.isfinite(usage.point.output_at_limit).all()
        if not (is_limited and self.is_all_counted):
            return None
        without_hits = replace(self._tariffs.high, hit_rate=ZERO, cached_share=None)
        at_limit = [replace(used, output=used.output_at_limit) for used in usage]
        return max(used.charge(without_hits).total for used in at_limit)

    def _batch_saving(self) -> float | None:
        in_batch = self.workload.usage.point.charge(replace(self._tariffs.point, batch=True))
        saving = self._charges.point.total - in_batch.total
        return float(saving) if saving > 0 else None

    def _cache_notes(self) -> Iterator[Note]:
        tariff = self._tariffs.point
        if tariff.cached_share:
            yield pricing.cached_as_in_trial(tariff.cached_share)
            return
        if not tariff.cache:
            return
        longest_repeated = int(self.workload.usage.point.repeated.max(initial=0))
        if obstacle := tariff.price_obstacle():
            yield pricing.CANNOT_CACHE.note(obstacle=obstacle)
        elif not tariff.cached_length(longest_repeated):
            yield NO_PREFIX_REPEATS.note(shortest=tariff.shortest_cached)
        else:
            is_assumed = self.workload.options.cache_hit_rate is None
            yield from pricing.cache_hit_notes(tariff, is_assumed, is_marked=self._has_marks)
