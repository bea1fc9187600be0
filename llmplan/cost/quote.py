"""One model's cost: the rows of the whole corpus and of each group."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np

from llmplan.cost import delivery
from llmplan.cost.ceiling import ceiling_notes, ceilings
from llmplan.cost.currency import Conversion
from llmplan.cost.options import CostOptions
from llmplan.cost.rows import CostRow
from llmplan.cost.savings import find_savings
from llmplan.counting.lengths import Group
from llmplan.notes import Note
from llmplan.pricing.notes import price_notes, tariff_notes
from llmplan.pricing.tariff import ZERO, Charges, Tariff
from llmplan.ranges import Range, Scenario
from llmplan.requests.design import Design
from llmplan.requests.group_rows import with_groups_adding_up
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.workload import Workload, build_workload


@dataclass(frozen=True)
class Quote:
    """One model's workload under its tariffs."""

    options: CostOptions
    design: Design
    workload: Workload
    tariffs: Range[Tariff]
    day: datetime.date  # whose prices apply

    def rows(self) -> list[CostRow]:
        """Return the row of the whole corpus, and then one for each group."""
        rows = map(self._row, self.workload.groups)
        whole, *groups = with_groups_adding_up(rows, self.workload, self.design)
        return [whole.model_copy(update=self._savings() | self._delivery()), *groups]

    def notes(self) -> Iterator[Note]:
        """Yield all that was assumed about this model's requests and its price."""
        requests = self.workload.whole.point.requests
        hit_rate_assumed = self.options.cache_hit_rate is None
        yield from self.workload.notes
        yield from price_notes(self.workload.model_design.entry, self.day)
        yield from tariff_notes(self.tariffs.point, requests, hit_rate_assumed=hit_rate_assumed)
        yield from ceiling_notes(self.design, self.workload)
        yield from delivery.rate_limit_notes(requests, self.options)

    def charges(self, group: Group) -> Range[Charges]:
        """Return what one group's requests cost under each scenario."""

        def under(scenario: Scenario) -> Charges:
            requests = self.workload.groups[group].at(scenario).requests
            whole_run = self.workload.whole.at(scenario).requests.count
            return self.tariffs.at(scenario).charge(requests, whole_run)

        return Range.from_scenarios(under)

    def _row(self, group: Group) -> CostRow:
        workload = self.workload.groups[group]
        requests = workload.map(lambda scenario: scenario.requests)
        input_tokens = requests.map(lambda sent: sent.total(sent.input)).ordered()
        output_tokens = requests.map(lambda sent: sent.total(sent.output)).ordered()
        request_count = self.workload.request_count(group)
        charges = self.charges(group)
        totals = [scenario.total for scenario in charges]
        highest = max(totals)
        documents = round(workload.point.rows.count)
        model_design = self.workload.model_design
        retires = model_design.entry.retires
        ceiling = self._ceilings.get(group)
        row = CostRow(
            model=model_design.model.name,
            model_id=model_design.model.id,
            accuracy="exact" if self.workload.exact and min(totals) == highest else "estimate",
            level="total" if group is None else "group",
            group=group,
            documents=documents,
            requests=request_count.point,
            requests_low=request_count.low,
            requests_high=request_count.high,
            over_context=round(workload.point.rows.too_long),
            input_tokens=input_tokens.point,
            input_tokens_low=input_tokens.low,
            input_tokens_high=input_tokens.high,
            cached_tokens=charges.point.cached_tokens,
            output_tokens=output_tokens.point,
            output_tokens_low=output_tokens.low,
            output_tokens_high=output_tokens.high,
            output_basis=model_design.answers.basis,
            input_usd=float(charges.point.prompt + charges.point.documents),
            prompt_usd=float(charges.point.prompt),
            documents_usd=float(charges.point.documents),
            output_usd=float(charges.point.output),
            total_usd=float(charges.point.total),
            total_usd_low=float(min(totals)),
            total_usd_high=float(highest),
            total_usd_max=None if ceiling is None else float(ceiling),
            within_budget=None if self._budget_usd is None else highest <= self._budget_usd,
            affordable_documents=self._affordable_documents(group, documents, highest),
            retired=retires is not None and retires <= self.day,
        )
        if row.is_empty:
            row = row.model_copy(update={"within_budget": None})
        conversion = Conversion.of(self.options)
        return conversion.with_amounts(row) if conversion else row

    @cached_property
    def _budget_usd(self) -> Decimal | None:
        """What the budget leaves for the provider's own price."""
        budget, conversion = self.options.budget, Conversion.of(self.options)
        return budget / conversion.factor if budget and conversion else budget

    @cached_property
    def _ceilings(self) -> dict[Group, Decimal]:
        return ceilings(self.design, self.workload, self.tariffs.high)

    def _affordable_documents(self, group: Group, documents: int, highest: Decimal) -> int | None:
        """Return the budget divided by the cost of a document at the high end."""
        budget = self._budget_usd
        if budget is None or not highest:
            return None
        if budget < highest and (self.options.pack > 1 or self.options.prompt_cache):
            # A smaller run still pays for its first cache write, or its last, part-filled request.
            budget = max(ZERO, budget - self._cost_of_empty_request(group))
        if not self.options.scale_to and self.design.share == 1:
            return int(budget * documents / highest)
        # This counts documents like those at hand, but never promises all N if they may not fit.
        like_those_at_hand = max(scenario.total for scenario in self._at_hand.charges(group))
        affordable = int(budget * documents / (like_those_at_hand or highest))
        return affordable if highest <= budget else min(affordable, max(0, documents - 1))

    def _cost_of_empty_request(self, group: Group) -> Decimal:
        """Return the cost at the high end of one request without documents, in every run."""
        shared = self.workload.groups[group].high.requests.shared
        nothing = np.zeros(1)
        empty = RequestHistogram(shared, nothing, nothing, documents=nothing, weights=np.ones(1))
        return self.tariffs.high.charge(empty.repeated(self.options.runs)).total

    @cached_property
    def _at_hand(self) -> "Quote":
        """The quote if all the documents under --scale-to are as long as those at hand."""
        workload = build_workload(self.design, self.workload.model_design, extrapolate=False)
        return replace(self, workload=workload)

    def _savings(self) -> dict[str, float | None]:
        savings = find_savings(
            self.workload, self.tariffs.point, self.options, self.design.template
        )
        return {
            "batch_saving_usd": savings.batch,
            "cache_saving_usd": savings.cache,
            "reorder_saving_usd": savings.reorder,
            "pack_saving_usd": savings.pack,
        }

    def _delivery(self) -> dict[str, float | None]:
        fields: dict[str, float | None] = {}
        limits = self.workload.model_design.entry.batch_file
        if self.options.batch and self.tariffs.point.price.batch and limits:
            whole = self.workload.whole.point
            fields["batch_files"] = delivery.batch_files(self.design, whole, limits)
        requests = self.workload.whole.map(lambda scenario: scenario.requests)
        sent = requests.map(lambda each: (round(each.count), each.total(each.input + each.output)))
        return fields | delivery.run_minutes(sent, self.options)
