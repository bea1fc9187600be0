"""The wall time of one model's requests, from a measured speed or from the roofline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmplan.catalogue.catalogue import Catalogue
from llmplan.counting.lengths import Group
from llmplan.errors import InputError
from llmplan.hardware.capacity import max_concurrency, nearest_settings
from llmplan.hardware.deployment import Deployment, MemoryCase
from llmplan.hardware.notes import concurrency_notes, weight_notes
from llmplan.hardware.roofline import Roofline, efficiency, reusable_tokens
from llmplan.models.open_model import OpenModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range, Scenario
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.workload import Workload
from llmplan.units import gib, percent
from llmplan.wording import Wording

SECONDS_PER_HOUR = 3600
USUAL_REQUEST_TOKENS = 2048

CAPPED_CONCURRENCY = NoteKind(
    Importance.CAVEAT,
    "{--concurrency:{asked:,}} is capped at {most:,}, the most that can run at the longest "
    "request's {context:,} tokens.",
)
OLLAMA_PARALLEL = NoteKind(
    Importance.WARNING,
    "this time is for {requests:,} requests at once, and Ollama takes only one unless told.",
    advice="Set OLLAMA_NUM_PARALLEL={requests} and send that many at a time, with a context of no "
    "more than they need, or see {--concurrency:1}.",
)
TIGHT_MEMORY = NoteKind(
    Importance.WARNING, "memory is tight even for one request, so it may not start."
)
MEASURED_SPEED = NoteKind(
    Importance.CAVEAT, "the speed is taken to hold throughout. Loading and queueing come on top."
)
ASSUMED_EFFICIENCY = NoteKind(
    Importance.CAVEAT,
    "the GPU is taken to reach {least} to {most} of its peak, and loading is left out.",
    advice="A measured {--tokens-per-second} is surer.",
)
WIDE_RANGE = NoteKind(Importance.CAVEAT, "the range is wide, as {reason}.")
REUSED_PREFIX = NoteKind(
    Importance.DETAIL, "the engine reuses {tokens:,} tokens of the prompt from request to request."
)


def check_a_request_fits(deployment: Deployment, context: int, catalogue: Catalogue) -> None:
    """Raise an `InputError`, with the nearest settings that fit, if one such request does not."""
    if deployment.fits(context, 1):
        return
    if context == 1:  # no request of any length fits, so advise for a usual one
        window = deployment.model.entry.context_window or USUAL_REQUEST_TOKENS
        context = min(USUAL_REQUEST_TOKENS, window)
    case = MemoryCase(deployment, context, concurrency=1)
    problem = (
        f"{deployment.model.name} does not fit the {deployment.gpu.label}: with one request of "
        f"{context:,} tokens it needs {gib(case.footprint.total)} of {gib(deployment.gpu.bytes)}."
    )
    suggestions = nearest_settings(case, catalogue, length_option="window")
    if not suggestions:
        raise InputError(problem)
    ways = Wording.joined(*suggestions, separator="; ")
    raise InputError(
        Wording("{problem} Any one of these fits: {ways}.", problem=problem, ways=ways)
    )


@dataclass(frozen=True)
class Timing:
    """One model's requests, and what is known of how fast they can go."""

    model: OpenModel
    workload: Workload
    deployment: Deployment | None  # None where a measured speed is all that is known
    tokens_per_second: float | None  # measured, for input and output together
    requested_concurrency: int | None

    def requests(self, group: Group = None, scenario: Scenario = "point") -> RequestHistogram:
        """Return the requests of one group, or by default of the whole corpus."""
        return self.workload.groups[group].at(scenario).requests

    def longest_context(self, group: Group = None, scenario: Scenario = "point") -> int:
        """Return the tokens in the longest request with its output, or 0 if there is none."""
        requests = self.requests(group, scenario)
        if self.model.entry.kind == "encoder-decoder":  # it keeps input and output apart
            lengths = np.maximum(requests.input, requests.output_per_choice)
        else:
            lengths = requests.input + requests.output_per_choice
        return math.ceil(float(lengths.max(initial=0)))

    @cached_property
    def _most_that_fit(self) -> Range[float]:
        """The requests that memory holds at once, if all are as long as the longest."""

        def most_under(scenario: Scenario) -> float:
            if self.deployment is None:
                return math.inf
            context = max(1, self.longest_context(scenario=scenario))
            most = max_concurrency(self.deployment, context)
            # At the high end not even one may fit, and the range is then for one at a time.
            most_that_fit = math.inf if most is None else max(1, most)
            return min(most_that_fit, self.deployment.most_sequences)

        return Range.from_scenarios(most_under)

    def concurrency(self, scenario: Scenario = "point") -> int:
        """Return the requests in a batch: the most that fit, or fewer if fewer were asked for."""
        most = min(self._most_that_fit.at(scenario), self.requested_concurrency or math.inf)
        if math.isinf(most):
            most = self._sequences(scenario)
        return max(1, math.ceil(most))

    def _sequences(self, scenario: Scenario) -> float:
        """Return the number of answers. Each of a request's choices takes a place in a batch."""
        requests = self.requests(scenario=scenario)
        return requests.count * requests.shared.choices

    def wall_hours(self, group: Group) -> Range[float]:
        """Return the hours that one group's requests take. The groups add up to the whole."""
        return Range.from_scenarios(lambda scenario: self._wall_hours(group, scenario)).ordered()

    def _wall_hours(self, group: Group, scenario: Scenario) -> float:
        requests = self.requests(group, scenario)
        if self.tokens_per_second:
            tokens = requests.total(requests.input + requests.output)
            return tokens / self.tokens_per_second / SECONDS_PER_HOUR
        assert self.deployment
        # Groups run together, so each has the batches of the whole corpus.
        concurrency, shared = self.concurrency(scenario), requests.shared
        roofline = Roofline.of(
            self.deployment, concurrency, self._sequences(scenario), shared.prefix
        )
        seconds = roofline.seconds(requests.input, requests.output_per_choice, shared.choices)
        least_seconds = (seconds * requests.weights).sum()
        hours = least_seconds / efficiency(self.deployment).share.at(scenario) / SECONDS_PER_HOUR
        # Rounded, so that the last bits of another machine's arithmetic cannot move a result.
        return float(f"{hours:.10g}")

    def notes(self) -> Iterator[Note]:
        """Yield the notes on the model's memory and on its speed."""
        if self.deployment:
            yield from self._memory_notes(self.deployment)
        if self.tokens_per_second:
            yield MEASURED_SPEED.note()
        elif self.deployment:
            yield from self._roofline_notes(self.deployment)

    def _memory_notes(self, deployment: Deployment) -> Iterator[Note]:
        yield from weight_notes(deployment)
        context = self.longest_context()
        asked = self.requested_concurrency
        if asked and asked > self._most_that_fit.point:
            yield CAPPED_CONCURRENCY.note(asked=asked, most=self.concurrency(), context=context)
        yield from concurrency_notes(deployment, self.concurrency())
        at_once = min(self.concurrency(), math.ceil(self._sequences("point")))
        can_be_told = "recurrent" not in deployment.layer_kinds
        if deployment.engine_name == "ollama" and can_be_told and at_once > 1:
            yield OLLAMA_PARALLEL.note(requests=at_once)
        if MemoryCase(deployment, context, concurrency=1).verdict == "tight":
            yield TIGHT_MEMORY.note()

    def _roofline_notes(self, deployment: Deployment) -> Iterator[Note]:
        share, why_wide = efficiency(deployment)
        yield ASSUMED_EFFICIENCY.note(least=percent(min(share)), most=percent(max(share)))
        if why_wide:
            yield WIDE_RANGE.note(reason=why_wide)
        if tokens := reusable_tokens(deployment, self.requests().shared.prefix):
            yield REUSED_PREFIX.note(tokens=tokens)
