"""What one model's lines are expected to use: their input as counted, and their output."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmplan.batchfiles.request import OPEN_BUDGET
from llmplan.cost.batches.tally import LineSettings, ModelTally, TalliedLines
from llmplan.cost.batches.usage import ExpectedUsage
from llmplan.cost.options import CostOptions
from llmplan.counting.lengths import Histogram
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range, Scenario
from llmplan.requests.answer_lengths import Answers
from llmplan.requests.answers import answers_for
from llmplan.requests.method import CountingMethod
from llmplan.requests.pilot import Pilot
from llmplan.requests.trial import input_notes
from llmplan.requests.workload import mean_length_factors
from llmplan.units import plural
from llmplan.wording import Wording

TOO_LONG = NoteKind(
    Importance.WARNING,
    "the input of {requests} is over its limit of {most:,} tokens. They are priced, but would be "
    "refused.",
)
WOULD_BE_CUT_OFF = NoteKind(
    Importance.WARNING,
    "in {requests} the expected output is above the limit, so answers would be cut off.",
)
ASKED_TO_REASON = NoteKind(
    Importance.WARNING, "does not reason, and may refuse the lines that ask it to."
)
SOME_UNLIMITED = NoteKind(
    Importance.CAVEAT, "there is no ceiling, since the output of {requests} has no limit."
)
FILLED_IN = NoteKind(
    Importance.CAVEAT,
    "a line's own setting comes before {option}, which is priced as if you had added it to the "
    "{requests} without one.",
)


@dataclass(frozen=True)
class BatchWorkload:
    """One model's lines, with the lengths of answers that the options give or leave to assume."""

    tally: ModelTally
    options: CostOptions
    pilot: Pilot | None
    scale: float  # the lines that are planned under --scale-to, over those at hand

    @cached_property
    def usage(self) -> Range[ExpectedUsage]:
        """The requests of every run, under each scenario."""
        return Range.from_scenarios(self._usage_under)

    @cached_property
    def answers(self) -> dict[str | None, Answers]:
        """The lengths of answers and reasoning, by the effort that lines ask for."""
        efforts = dict.fromkeys(settings.effort for settings in self.tally.settings)
        return {effort: self._answers_at(effort) for effort in efforts}

    @property
    def documents(self) -> int:
        """The number of lines in one run, with each text of an embedding counted by itself."""
        counts = self.tally.settings.items()
        at_hand = sum(max(1, settings.embedded_texts) * lines for settings, lines in counts)
        return round(at_hand * self.scale)

    @cached_property
    def too_long(self) -> int:
        """The number of lines in one run whose input the model would refuse."""
        # Each text of an embedding has the window to itself, and only their sum is known.
        at_hand = sum(
            kind.lines
            for kind in self._histograms.point
            if kind.content > self._most_input * max(1, kind.settings.embedded_texts)
        )
        return round(at_hand * self.scale)

    def notes(self) -> Iterator[Note]:
        """Yield all that was assumed about the requests, and what would go wrong with them."""
        for answers in self.answers.values():
            yield from answers.notes
        if not self._takes_effort and self.answers.keys() - {None, "none"}:
            yield ASKED_TO_REASON.note()
        yield from self.tally.counter.notes()
        usage = self.usage.point
        if self.pilot and usage.count:
            yield from input_notes(self.pilot, usage.total(usage.input) / usage.count)
        if self.too_long:
            yield TOO_LONG.note(requests=plural(self.too_long, "request"), most=self._most_input)
        yield from self._notes_on_settings()

    def _notes_on_settings(self) -> Iterator[Note]:
        without_effort = without_limit = cut_off = 0
        for settings, lines in self.tally.settings.items():
            without_effort += lines if settings.effort is None else 0
            without_limit += lines if settings.output_limit is None else 0
            cut_off += lines if self._is_cut_off(settings) else 0
        if cut_off:
            yield WOULD_BE_CUT_OFF.note(requests=plural(cut_off, "request"))
        if self.options.reasoning_effort:
            option = Wording("{--reasoning-effort}")
            yield FILLED_IN.note(option=option, requests=plural(without_effort, "request"))
        if self.options.max_output_tokens:
            option = Wording("{--max-output-tokens}")
            yield FILLED_IN.note(option=option, requests=plural(without_limit, "request"))
        elif 0 < without_limit < self.tally.settings.total():
            yield SOME_UNLIMITED.note(requests=plural(without_limit, "request"))

    @cached_property
    def _histograms(self) -> Range[list[TalliedLines]]:
        return self.tally.histograms()

    @property
    def _takes_effort(self) -> bool:
        return self.tally.entry.reasoning is not False

    @property
    def _most_input(self) -> float:
        entry = self.tally.entry
        return min(entry.context_window or math.inf, entry.max_input or math.inf)

    @cached_property
    def _stretch(self) -> Range[float]:
        """The mean length of the planned lines, relative to that of the lines at hand."""
        kinds = self._histograms.point
        lengths = Histogram.of([kind.content for kind in kinds], [kind.lines for kind in kinds])
        return mean_length_factors(lengths, self.scale, self.options.seed)

    def _answers_at(self, effort: str | None) -> Answers:
        if not self._takes_effort:
            effort = None
        at_effort = {"reasoning_effort": effort or self.options.reasoning_effort}
        return answers_for(
            self.tally.model.id,
            self.tally.entry,
            self.options.model_copy(update=at_effort),
            self.pilot,
            CountingMethod.WHOLE_MESSAGES,
            in_plan=True,  # so that an effort which the model refuses gets a note, and no error
        )

    def _usage_under(self, scenario: Scenario) -> ExpectedUsage:
        kinds = self._histograms.at(scenario)
        settings = [kind.settings for kind in kinds]
        content = np.array([kind.content for kind in kinds], float) * self._stretch.at(scenario)
        added = np.array([self._added_to_input(each, scenario) for each in settings], float)
        input = (content + added).clip(min=0)
        choices = np.array([each.choices for each in settings], float)
        limits = np.array([self._limit(each) for each in settings], float)
        unlimited = np.array([self._output(each, scenario) for each in settings], float)
        # A shared start may have been found only for the sake of another variant.
        is_cached = np.array([each.has_marks or self.options.prompt_cache for each in settings])
        return ExpectedUsage(
            input=input,
            output=np.minimum(unlimited, limits) * choices,
            output_at_limit=limits * choices,
            marked=np.minimum([kind.marked for kind in kinds], input) * is_cached,
            repeated=np.minimum([kind.repeated for kind in kinds], input) * is_cached,
            cached_for_an_hour=np.array([each.cached_for_an_hour for each in settings], bool),
            weights=np.array([kind.lines for kind in kinds], float)
            * self.scale
            * self.options.runs,
        )

    def _added_to_input(self, settings: LineSettings, scenario: Scenario) -> int:
        reasons = bool(self.answers[settings.effort].reasoning.at(scenario))
        rules = self.tally.counter.rules
        return rules.of_settings(scenario, in_batch=self.options.batch, reasons=reasons)

    def _limit(self, settings: LineSettings) -> float:
        """Return the limit on one answer and its reasoning, which is infinite if there is none."""
        limit = settings.output_limit
        if limit is None:
            limit = self.options.max_output_tokens
        if limit is None or settings.embedded_texts:
            return math.inf
        return min(limit, self.tally.entry.max_output or math.inf)

    def _output(self, settings: LineSettings, scenario: Scenario) -> float:
        """Return the length of one answer and its reasoning, if no limit cuts them off."""
        answer = self.answers[settings.effort].output.at(scenario)
        return answer + self._reasoning(settings, scenario)

    def _reasoning(self, settings: LineSettings, scenario: Scenario) -> float:
        reasoning = self.answers[settings.effort].reasoning.at(scenario)
        is_assumed = self.options.reasoning_tokens is None and not self.pilot
        budget = settings.thinking_budget
        if is_assumed and budget and budget != OPEN_BUDGET:
            return min(reasoning, budget)
        return reasoning

    def _is_cut_off(self, settings: LineSettings) -> bool:
        # Whoever set a low limit knows more of the answer than an assumed length says.
        if self.options.output_tokens is None and not self.pilot:
            return self._reasoning(settings, "point") > self._limit(settings)
        return self._output(settings, "point") > self._limit(settings)
