"""One pass over batch files, which hands each line to the models that it is priced on."""

import datetime
from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from llmplan import progress
from llmplan.batchfiles.read.recognise import BatchFile, batch_files
from llmplan.batchfiles.read.requests import RequestLine, read_requests
from llmplan.catalogue.catalogue import Catalogue
from llmplan.corpus.log import FILES_NAMED
from llmplan.corpus.read import Corpus
from llmplan.cost.batches.tally import ModelTally
from llmplan.cost.models import models_with_prices
from llmplan.cost.options import CostOptions
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

# A block of lines is counted at once. It closes at whichever of these comes first.
LINES_IN_BLOCK = 1000
BYTES_IN_BLOCK = 4_000_000

REPEATED_IDS = NoteKind(
    Importance.WARNING,
    "An id comes again in {count} of {files}. Each is priced, but a provider may refuse the file.",
)
NOT_COUNTED = NoteKind(
    Importance.WARNING,
    "Whatever is billed for {detail} is left out, so the cost may be higher ({count}, first at "
    "{place}).",
)
PACKED = NoteKind(
    Importance.WARNING,
    "The requests in {files} hold several documents each, and one answer is priced for each "
    "request, not for each document.",
    advice="Give {--output-tokens} for a whole request.",
)
ON_OTHER_MODELS = NoteKind(
    Importance.CHOICE, "The lines are written for {models}, and are priced on {-m} instead."
)
MAY_BE_AZURE = NoteKind(
    Importance.CAVEAT,
    "The lines have Azure's form, and their deployment is taken to be the model of that name.",
    advice="For Azure's own prices, give {-m} azure:MODEL.",
)


class BatchReader:
    """Reads batch files into a tally for each model."""

    def __init__(
        self, corpus: Corpus, options: CostOptions, catalogue: Catalogue, *, finds_prefixes: bool
    ) -> None:
        self.corpus = corpus
        self.tallies: dict[str, ModelTally] = {}  # by the model's id
        self.lines = 0
        self.is_all_counted = True
        self._options = options
        self._catalogue = catalogue
        self._finds_prefixes = finds_prefixes
        self._named = self._tallies_for(options.models)
        self._by_name_in_lines: dict[str | None, list[ModelTally]] = {}
        self._has_deployments = False

    @property
    def names_in_lines(self) -> list[str]:
        """The models that the lines are written for."""
        return list(filter(None, self._by_name_in_lines))

    @property
    def has_parts(self) -> bool:
        """Whether each model gets only a part of the lines, so that their costs add up."""
        return any(tally.settings.total() < self.lines for tally in self.tallies.values())

    def read(self) -> None:
        """Count every line of every file."""
        for file in batch_files(self.corpus):
            if file.is_packed and not self._options.pilot:  # a trial records whole requests
                self.corpus.log.add(PACKED, file.source.name)
            id_hashes = array("q")
            for block in _in_blocks(read_requests([file.source], self.corpus.log)):
                self._add(file, block)
                ids = [line.request.id for line in block]
                id_hashes.extend([hash(id) for id in ids if id is not None])
                progress.report(self.lines, self.corpus.share_read())
            if repeats := len(id_hashes) - len(np.unique(id_hashes)):
                self.corpus.log.add(REPEATED_IDS, file.source.name, count=repeats, noun="request")
        if not self.tallies:  # there is no line to name a model
            self._tallies_for(self._catalogue.default_models)
        self._check_one_seller_each()

    def notes(self) -> Iterator[Note]:
        """Yield what was left out or doubtful in the files, and which models they name."""
        yield from self.corpus.log.notes()
        if self._has_deployments:
            yield MAY_BE_AZURE.note()
        ids = [self._catalogue.find_model(name) or name for name in self.names_in_lines]
        others = [id for id in dict.fromkeys(ids) if id not in self.tallies]
        if self._named and others:
            yield ON_OTHER_MODELS.note(models=listing(others, most=FILES_NAMED))

    def _add(self, file: BatchFile, block: Sequence[RequestLine]) -> None:
        by_model: dict[str | None, list[RequestLine]] = {}
        for line in block:
            by_model.setdefault(line.request.model, []).append(line)
            if line.request.uncounted:
                self._note_uncounted(line)
        for in_line, lines in by_model.items():
            name = file.model_of(in_line)
            if name not in self._by_name_in_lines:
                self._by_name_in_lines[name] = self._named or self._own_tallies(name, lines[0])
            for tally in self._by_name_in_lines[name]:
                tally.add(lines)
        if block[0].request.api == "azure" and not (self._named or file.is_as_written):
            self._has_deployments = True
        self.lines += len(block)

    def _note_uncounted(self, line: RequestLine) -> None:
        self.is_all_counted = False
        for what in dict.fromkeys(line.request.uncounted):
            file, place = line.line.file, f"line {line.line.number}"
            self.corpus.log.add(
                NOT_COUNTED, file, count=1, noun="request", detail=what, place=place
            )

    def _own_tallies(self, name: str | None, first: RequestLine) -> list[ModelTally]:
        """Return the tallies of the model that a line names, or raise an error with its place."""
        place = first.line.place
        if name is None:
            message = Wording(
                "{place} names no model, as with Gemini and Mistral, where the job does. Name it "
                "with {-m}.",
                place=place,
            )
            raise InputError(message)
        try:
            return self._tallies_for([name])
        except InputError as error:
            message = Wording(
                "{place}: {problem} To price the lines on another model, or on the one behind a "
                "deployment, give {-m}.",
                place=place,
                problem=error.wording,
            )
            raise InputError(message, about=name) from error

    def _tallies_for(self, names: Sequence[str]) -> list[ModelTally]:
        """Return the tally of each model. Two names of one model share a tally."""
        options = self._options
        models = models_with_prices(names, self._catalogue, approximate=options.approximate)
        for model in models:
            assert model.entry
            if model.id not in self.tallies:
                self.tallies[model.id] = ModelTally(
                    model,
                    model.entry.as_served_on(options.date or datetime.date.today()),
                    finds_prefixes=self._finds_prefixes,
                    reference=options.reference,
                )
        return list(dict.fromkeys(self.tallies[model.id] for model in models))

    def _check_one_seller_each(self) -> None:
        """Refuse parts that would be added up, where one of them is priced at several hosts."""
        for name, tallies in self._by_name_in_lines.items():
            if self.has_parts and len(tallies) > 1:
                raise InputError(
                    f"The lines name several models, and {name} has several hosts, so they have no "
                    "one total. Price each model's files alone."
                )


def _in_blocks(lines: Iterable[RequestLine]) -> Iterator[list[RequestLine]]:
    block: list[RequestLine] = []
    size = 0
    for line in lines:
        block.append(line)
        size += len(line.line.raw)
        if len(block) == LINES_IN_BLOCK or size >= BYTES_IN_BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block
