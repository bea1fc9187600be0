"""The planned figures of the requests that were written, priced as `cost` prices a design."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from llmplan.batchfiles.manifest import PlannedFigures
from llmplan.cost.options import CostOptions
from llmplan.cost.tariffs import tariffs_for
from llmplan.notes import Note
from llmplan.pricing.notes import price_notes, tariff_notes
from llmplan.pricing.tariff import Tariff
from llmplan.ranges import SCENARIOS, Range, Scenario
from llmplan.requests.design import Design
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.model_design import ModelDesign
from llmplan.requests.output_limit import cut_off_notes
from llmplan.tokenizers.base import Ints


class ScenarioFigures(NamedTuple):
    """What one design's requests come to under one scenario."""

    requests: int
    input: int
    cached: int
    output: int  # reasoning included
    reasoning: int
    dollars: Decimal | None  # None for a model that has no price


class RequestTally:
    """Counts the requests of each length as they are written, and prices them afterwards."""

    def __init__(self, design: Design, model_design: ModelDesign, day: datetime.date) -> None:
        assert isinstance(design.options, CostOptions)
        self._options = design.options
        self._model_design = model_design
        self._day = day
        self._tariffs: Range[Tariff] | None = None
        if model_design.entry.price:
            self._tariffs = tariffs_for(model_design, design.options, day, design.pilot)
        # By a request's input, the tokens of its text and its number of documents.
        self._kinds: Range[Counter[tuple[int, int, int]]] = Range(Counter(), Counter(), Counter())

    def add(self, input: Range[Ints], text: Range[Ints], documents: Sequence[int]) -> None:
        """Add the next requests of one run."""
        for scenario in SCENARIOS:
            inputs, texts = input.at(scenario).tolist(), text.at(scenario).tolist()
            self._kinds.at(scenario).update(zip(inputs, texts, documents, strict=True))

    def figures(self) -> Range[ScenarioFigures]:
        """Return the tokens and the cost of all the runs, under each scenario."""
        return Range.from_scenarios(self._figures)

    def notes(self) -> Iterator[Note]:
        """Yield what was assumed about the price."""
        requests = self._requests("point")
        yield from cut_off_notes(requests)
        if self._tariffs:
            is_assumed = self._options.cache_hit_rate is None
            yield from price_notes(self._model_design.entry, self._day)
            yield from tariff_notes(self._tariffs.point, requests, hit_rate_assumed=is_assumed)

    def _figures(self, scenario: Scenario) -> ScenarioFigures:
        requests = self._requests(scenario)
        without_reasoning = replace(requests, shared=replace(requests.shared, reasoning=0))
        charges = self._tariffs.at(scenario).charge(requests) if self._tariffs else None
        return ScenarioFigures(
            requests=round(requests.count),
            input=requests.total(requests.input),
            cached=charges.cached_tokens if charges else 0,
            output=requests.total(requests.output),
            reasoning=requests.total(requests.output - without_reasoning.output),
            dollars=charges.total if charges else None,
        )

    def _requests(self, scenario: Scenario) -> RequestHistogram:
        shared = self._model_design.tokens.at(scenario)
        kinds = [(*kind, requests) for kind, requests in self._kinds.at(scenario).items()]
        input, text, documents, weights = np.array(kinds, np.float64).reshape(-1, 4).T
        one_run = RequestHistogram(shared, input - shared.overhead, text, documents, weights)
        return one_run.repeated(self._options.runs)


def planned_figures(
    designs: Sequence[Range[ScenarioFigures]], day: datetime.date
) -> PlannedFigures:
    """Return the sum of the figures of a task's designs, as the manifest keeps it."""

    def total(field: str) -> Range[int]:
        def under(scenario: Scenario) -> int:
            return sum(getattr(design.at(scenario), field) or 0 for design in designs)

        return Range.from_scenarios(under).ordered()

    input, output = total("input"), total("output")
    dollars: Range[float | None] = Range.exactly(None)
    if designs[0].point.dollars is not None:
        dollars = total("dollars").map(float)
    is_exact = input.is_exact and output.is_exact and dollars.is_exact
    return PlannedFigures(
        date=day.isoformat(),
        accuracy="exact" if is_exact else "estimate",
        requests=total("requests").point,
        input_tokens=input.point,
        input_tokens_low=input.low,
        input_tokens_high=input.high,
        cached_tokens=total("cached").point,
        output_tokens=output.point,
        output_tokens_low=output.low,
        output_tokens_high=output.high,
        reasoning_tokens=total("reasoning").point,
        total_usd=dollars.point,
        total_usd_low=dollars.low,
        total_usd_high=dollars.high,
    )
