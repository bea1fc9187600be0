"""One model's requests in batch files, as histograms that stay small however many lines come."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from llmplan.batchfiles.count.prefixes import PrefixCounter, marks_at_shared_starts
from llmplan.batchfiles.count.requests import InputCounter
from llmplan.batchfiles.read.requests import RequestLine
from llmplan.batchfiles.request import BatchRequest
from llmplan.catalogue.model import Model
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.ranges import SCENARIOS, Range
from llmplan.wording import Wording


class LineSettings(NamedTuple):
    """What bears on a line's cost, apart from the length of its input."""

    effort: str | None
    thinking_budget: int | None
    choices: int
    output_limit: int | None
    embedded_texts: int  # 0 for a request for an answer
    has_marks: bool  # whether the line itself asks for caching
    cached_for_an_hour: bool


class TalliedLines(NamedTuple):
    """The lines of one model that have the same settings and lengths, under one scenario."""

    settings: LineSettings
    content: int  # the input, less what `FramingRules.of_settings` adds
    marked: int  # these two are as in `PrefixTokens`
    repeated: int
    lines: int


class ModelTally:
    """Takes in the lines that are priced on one model, a block at a time."""

    def __init__(
        self, model: NamedModel, entry: Model, *, finds_prefixes: bool, reference: bool
    ) -> None:
        """With `finds_prefixes`, a line without a mark gets one where its shared start ends."""
        self.model = model
        self.entry = entry
        self.counter = InputCounter(model, reference=reference)
        self.settings: Counter[LineSettings] = Counter()  # how many lines have each
        self._prefixes = PrefixCounter(self.counter)
        self._finds_prefixes = finds_prefixes
        # Each key has the fields of `TalliedLines` but the last.
        self._histograms: Range[Counter[tuple[LineSettings, int, int, int]]]
        self._histograms = Range.from_scenarios(lambda _: Counter())

    def add(self, lines: Sequence[RequestLine]) -> None:
        """Count these lines, or raise an `InputError` for one that the model would refuse."""
        requests = [line.request for line in lines]
        settings = list(map(self._settings_of, requests))
        for line, its_settings in zip(lines, settings, strict=True):
            if its_settings not in self.settings:
                self._check(line)
        self.settings.update(settings)

        marks = [request.cache_marks for request in requests]
        if self._finds_prefixes:
            marks = marks_at_shared_starts(requests)
        contents = self.counter.count_content(requests)
        prefixes = self._prefixes.count(requests, marks)
        for scenario in SCENARIOS:
            content = contents.at(scenario).tolist()
            marked, repeated = (tokens.tolist() for tokens in prefixes.at(scenario))
            kinds = zip(settings, content, marked, repeated, strict=True)
            self._histograms.at(scenario).update(kinds)

    def histograms(self) -> Range[list[TalliedLines]]:
        """Return each kind of line with its number, under each scenario."""
        return self._histograms.map(
            lambda histogram: [TalliedLines(*kind, lines) for kind, lines in histogram.items()]
        )

    def _settings_of(self, request: BatchRequest) -> LineSettings:
        marks = request.cache_marks
        embedded = len(request.messages) + len(request.token_arrays) if request.is_embedding else 0
        return LineSettings(
            request.effort_on(self.entry),
            request.thinking_budget,
            request.choices,
            request.max_output_tokens,
            embedded,
            bool(marks),
            bool(marks) and any(mark.for_an_hour for mark in marks),
        )

    def _check(self, line: RequestLine) -> None:
        request, entry, name = line.request, self.entry, self.model.name
        if request.is_embedding and entry.generates:
            problem = f"asks for an embedding, and {name} makes none"
        elif not (request.is_embedding or entry.generates):
            problem = f"asks for an answer, and {name} writes none"
        elif entry.max_choices is not None and request.choices > entry.max_choices:
            problem = (
                f"asks for {request.choices:,} answers, and {name} gives at most "
                f"{entry.max_choices:,} to a request"
            )
        else:
            return
        remedy = Wording("Name another model with {-m}.")
        raise InputError(Wording.joined(f"{line.line.place} {problem}.", remedy))
