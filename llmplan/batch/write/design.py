"""One design, made ready to be written for one model and API."""

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from llmplan.batch.write.api import OPENAI_AND_AZURE, api_notes, check_messages, choose_api
from llmplan.batch.write.contents import RequestContent
from llmplan.batch.write.documents import DocumentSource, with_answers_as_cells
from llmplan.batch.write.earlier import AnswerTable
from llmplan.batch.write.further_keys import (
    check_still_as_priced,
    split_off_generation,
    with_further_keys,
)
from llmplan.batch.write.options import WritingOptions
from llmplan.batch.write.planned import RequestTally
from llmplan.batch.write.result import ShownMessage, ShownRequest
from llmplan.batch.write.settings import SettingsChooser
from llmplan.batch.write.stream import RequestStream
from llmplan.batchfiles.request import BatchRequest
from llmplan.batchfiles.write.files import IndexWriter, RequestFileWriter
from llmplan.batchfiles.write.lines import LineWriter
from llmplan.batchfiles.write.settings import RequestSettings, settings_as_json
from llmplan.catalogue.catalogue import Catalogue
from llmplan.cost.options import CostOptions
from llmplan.counting.options import ExecutionOptions
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind, about
from llmplan.options import validate
from llmplan.pricing.notes import MUST_MARK_PREFIX
from llmplan.provenance import Provenance
from llmplan.requests.design import Design
from llmplan.requests.model_design import design_for_model
from llmplan.requests.options import GenerationSettings, RunOptions
from llmplan.wording import Wording

SEED_NOT_SENT = NoteKind(
    Importance.WARNING,
    "these requests have no seed, since {--seed} only draws a {--sample}.",
    advice="For the model's own, give {--set:seed=N}.",
)


class DesignToWrite(NamedTuple):
    """A design whose options are `as_batch_options`, and what else a plan may say of it."""

    design: Design
    generation: GenerationSettings = GenerationSettings()  # flags take the place of these
    prompt: str = ""  # which of a task's crossed prompts it has
    number: int = 1  # among those


def as_batch_options(options: RunOptions, **changes: Any) -> CostOptions:
    """Return a design's options as `cost` would take them for every document at hand."""
    values = {name: value for name, value in options if name in CostOptions.model_fields}
    whole_corpus = {"sample": None, "scale_to": None}
    return CostOptions.model_construct(**values | whole_corpus | changes)


class DesignWriter:
    """Gives one design's requests and their lines, and afterwards all that is known of them.

    Whatever the model would refuse is refused on making it, before the corpus is read.
    """

    def __init__(
        self,
        given: DesignToWrite,
        model: NamedModel,
        writing: WritingOptions,
        answers: Mapping[str, AnswerTable],
        day: datetime.date,
    ) -> None:
        self.prompt = given.prompt
        self._id_opening = f"p{given.number}-" if given.prompt else ""
        self._design = with_answers_as_cells(given.design)
        window = vars(self._design.options)["window"]
        self._model_design = design_for_model(self._design, model, window)
        self.entry = self._model_design.entry
        self.api = choose_api(self._model_design, writing.api)
        check_messages(self._design.template, self.entry, self.api)
        self._generation, further = _generation_settings(given.generation, writing)
        chooser = SettingsChooser(self._design, self._model_design, self.api, self._generation)
        settings = chooser.settings()
        # OpenAI's models take log probabilities just when they take a temperature.
        wants_logprobs = further.get("logprobs") or further.get("top_logprobs")
        if wants_logprobs and self.entry.provider in OPENAI_AND_AZURE:
            chooser.check_taken("temperature", "logprobs")
        self._setting_notes = [
            *chooser.notes(),
            *api_notes(self.entry, self.api, settings.model, further.get("model")),
        ]
        # A plan's `corpus.seed` also serves its estimates, and so may rightly be idle here.
        is_seed_idle = self._design.options.seed and not (writing.sample or self._design.in_plan)
        if is_seed_idle and self._generation.seed is None:
            self._setting_notes.append(SEED_NOT_SENT.note())
        body = with_further_keys(settings_as_json(settings), settings, further)
        self._lines = LineWriter(settings, body, model.id)
        trial = self._trial_request(settings)
        self._stream = RequestStream(self._design, self._model_design, trial)
        self.tally = RequestTally(self._design, self._model_design, day)
        self._source = DocumentSource(given.design, answers, writing.sample)

    def write(self, files: RequestFileWriter, index: IndexWriter) -> None:
        """Write every request and its lines in the index, and add it to the `tally`."""
        for contents, input, text in self._stream.batches(self._source.documents()):
            self.tally.add(input, text, [len(content.documents) for content in contents])
            inputs = zip(input.point.tolist(), input.high.tolist(), strict=True)
            for content, (tokens, most_tokens) in zip(contents, inputs, strict=True):
                _, first_document = content.documents[0]
                for run, custom_id, line in self._runs(content):
                    files.add(line, tokens, most_tokens, first_document.id)
                    index.add(custom_id, content.documents, run, content.chunk, self.prompt)

    def first_request(self) -> ShownRequest | None:
        """Return the first request, or None if there is none. It reads only as far as it must."""
        batches = self._stream.batches(self._source.documents())
        batch = next((batch for batch in batches if batch.contents), None)
        if batch is None:
            return None
        messages = self._stream.messages(batch.contents[0])
        lengths = self._stream.counter.texts.count([message.content for message in messages]).point
        shown = [
            ShownMessage(role, content, tokens)
            for (role, content), tokens in zip(messages, lengths.tolist(), strict=True)
        ]
        _, _, line = next(self._runs(batch.contents[0]))
        input = batch.input.map(lambda inputs: int(inputs[0]))
        return ShownRequest(line, shown, self._lines.other_keys, input)

    def exclusions(self) -> list[Note]:
        """Return the notes on the documents that were read, and on those that did not fit."""
        return [
            *self._source.notes(),
            *about(self._model_design.model.name, self._stream.filler.notes()),
        ]

    def notes(self, *, whole_run: bool) -> list[Note]:
        """Return the notes on the requests, and for a `whole_run` also on its size and cost."""
        model = self._model_design.model
        of_model = list(self._setting_notes)
        if whole_run:
            of_model += [
                *self._model_design.notes,
                *self._stream.counter.notes(),
                *self.tally.notes(),
            ]
        if self._lines.settings.cache_mark:
            of_model = [note for note in of_model if note.kind != MUST_MARK_PREFIX]
        of_corpus = self.exclusions() if whole_run else self._source.corpus.notes()
        return [*of_corpus, *self._design.notes([model]), *about(model.name, of_model)]

    def provenance(self, catalogue: Catalogue, **resolved: Any) -> Provenance:
        """Return the settings and the inputs that the requests were made from."""
        generation = self._generation.settings()
        if "seed" in generation:  # the design's own `seed` is that of its sample
            generation["request_seed"] = generation.pop("seed")
        models, corpus = [self._model_design.model], self._source.corpus
        provenance = self._design.provenance(
            "requests", models, catalogue, api=self.api, **generation, **resolved
        )
        # How the counting was done must not change a byte of the manifest.
        settings = {
            name: value
            for name, value in provenance.settings.items()
            if name not in ExecutionOptions.model_fields
        }
        return replace(
            provenance,
            settings=settings,
            inputs={**corpus.hashes(), **provenance.inputs},
            packages=sorted({*provenance.packages, *corpus.packages()}),
        )

    def _runs(self, content: RequestContent) -> Iterator[tuple[int, str, bytes]]:
        """Yield the number, the id and the line of each run of one request.

        An id such as d17-c1-r2-3fa9c2d1e0b4 has the first document's position, the chunk, the run
        and a hash. That keeps within Anthropic's rule, the strictest: 64 letters, digits, - or _.
        """
        body = self._lines.body(self._stream.messages(content))
        short_hash = self._lines.short_hash(body)
        position, _ = content.documents[0]
        for run in range(1, self._design.options.runs + 1):
            custom_id = f"{self._id_opening}d{position}-c{content.chunk}-r{run}-{short_hash}"
            yield run, custom_id, self._lines.line(custom_id, body)

    def _trial_request(self, settings: RequestSettings) -> BatchRequest:
        """Return a request as `cost` would read it, and check what --set has done to it."""
        messages = [message.render(lambda _: "Text") for message in self._design.template.messages]
        plain = LineWriter(settings, settings_as_json(settings), "").read_back(messages)
        try:
            trial = self._lines.read_back(messages)
        except InputError as error:
            raise InputError(Wording("With {--set}: {problem}", problem=error.wording)) from error
        self._setting_notes += check_still_as_priced(plain, trial)
        return trial


def _generation_settings(
    planned: GenerationSettings, writing: WritingOptions
) -> tuple[GenerationSettings, dict[str, Any]]:
    """Return the temperature, top-p and seed in force, and the other keys under --set."""
    from_set, further = split_off_generation(writing.set or {})
    from_flags = writing.model_dump(include={"temperature", "top_p"}, exclude_none=True)
    if twice := sorted(from_flags.keys() & from_set.keys()):
        raise InputError(Wording("{name} has a flag and a {--set}. Leave one out.", name=twice[0]))
    if not isinstance(from_set.get("seed", 0), int | None):
        raise InputError(Wording("{--set:seed} must be a whole number."))
    in_plan = {name: getattr(planned, name) for name in GenerationSettings.model_fields}
    return validate(GenerationSettings, in_plan | from_flags | from_set), further
