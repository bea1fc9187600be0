"""A run's design: all about it that does not depend on the model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llmplan.catalogue.catalogue import Catalogue
from llmplan.corpus.read import Corpus
from llmplan.counting.collect import CountedCorpus
from llmplan.counting.lengths import Group, Histogram, Lengths
from llmplan.errors import errors_about
from llmplan.models.named import (
    NamedModel,
    estimate_notes,
    tokenizer_fingerprints,
    tokenizer_packages,
)
from llmplan.notes import Importance, Note, NoteKind
from llmplan.provenance import Provenance
from llmplan.ranges import Range
from llmplan.requests.chains import EarlierAnswers
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.method import CountingMethod
from llmplan.requests.options import RunOptions
from llmplan.requests.pilot import Pilot, read_pilot
from llmplan.requests.read_template import WrittenTemplate, read_template
from llmplan.requests.slots import OtherTasks
from llmplan.requests.template import Template
from llmplan.units import percent, plural

# Tokens per English word. The point is the rule of thumb of 100 tokens to 75 words. The ends are
# plain prose on OpenAI's vocabularies, and technical prose on Claude's newer one.
TOKENS_PER_WORD = Range(point=100 / 75, low=1.1, high=2.1)

NO_DOCUMENTS = NoteKind(
    Importance.WARNING,
    "There are no documents, so these figures say nothing about a real run.",
    advice="Check that the input is not empty.",
)
WORDS_AS_TOKENS = NoteKind(
    Importance.CAVEAT,
    "75 words are taken as 100 tokens ({low} to {high} a word in the range).",
    advice="That is for English; `llmplan languages` shows how much more others take.",
)
SCALED = NoteKind(
    Importance.CAVEAT,
    "Figures are scaled from {at_hand} to {planned:,}. The range allows for their mean length, "
    "if those at hand are a random sample.",
)
ONLY_A_SHARE = NoteKind(
    Importance.CAVEAT,
    "{share} of the documents are taken to reach this task, as if drawn at random. The range "
    "allows for their mean length, and not for another share.",
)

# By an earlier task's name, and then by model id with that task's first model first.
AnswersByTask = Mapping[str, Mapping[str, Range[EarlierAnswers]]]


@dataclass(frozen=True)
class Design:
    """The options of a run, with its template, its pilot and the lengths of its documents."""

    options: RunOptions
    written: WrittenTemplate
    pilot: Pilot | None
    corpus: Corpus | None  # None under --documents
    method: CountingMethod = CountingMethod.WHOLE_MESSAGES
    counted: CountedCorpus | None = None  # None until the corpus is read
    # These four are for a task of a plan.
    in_plan: bool = False
    task: str | None = None
    share: float = 1  # of the documents, which reach it
    earlier_answers: AnswersByTask = field(default_factory=dict)
    # Packing takes a pass over every length, so models that would pack alike share its result.
    packings: dict[Hashable, dict[Group, RequestHistogram]] = field(
        default_factory=dict, init=False
    )

    @classmethod
    def of(
        cls,
        options: RunOptions,
        root: Path = Path(),
        *,
        tasks: OtherTasks | None = None,
        method: CountingMethod = CountingMethod.WHOLE_MESSAGES,
        corpus: Corpus | None = None,
    ) -> "Design":
        """Return the design with its small files read, and its corpus still to count.

        Relative paths start at `root`. Designs on one pipe must share their `corpus`.
        """
        pilot = None
        if options.pilot:
            with errors_about(options.pilot):
                pilot = read_pilot(root / options.pilot, method)
        if corpus is None and options.has_corpus:
            corpus = Corpus(options, root=root)
        written = read_template(options, corpus, root, tasks=tasks, method=method)
        return cls(options, written, pilot, corpus, method)

    @property
    def template(self) -> Template:
        """What each request holds."""
        return self.written.template

    @property
    def tokenizes(self) -> bool:
        """Whether there is any text to count, and so any need to load a tokenizer."""
        return self.corpus is not None or bool(self.template.fixed_texts)

    @property
    def counts_whole_messages(self) -> bool:
        """Whether each row's messages are counted whole. Packed requests are sums of parts."""
        has_rows = self.corpus is not None and self.options.pack == 1
        return has_rows and self.method == CountingMethod.WHOLE_MESSAGES

    @property
    def rule_for_rows(self) -> Hashable:
        """What the design does to its corpus's rows. Designs that agree in it can share a count."""
        # Here the slots decide which rows are empty or repeated, and which cell is a row's text.
        slots_matter = self.options.distinct or not self.written.has_text
        columns = frozenset(self.template.columns) if slots_matter else None
        return self.options.distinct, self.written.has_text, columns

    @property
    def scale(self) -> float:
        """The planned number of documents in the corpus over the number at hand."""
        if self.options.scale_to and self.counted:
            return self.options.scale_to / self.counted.totals[None].documents
        return 1

    def lengths(self, model: NamedModel) -> Lengths:
        """Return the lengths of each group's documents, in this model's tokens."""
        if self.counted:
            return self.counted.lengths[model.tokenizer]
        if words := self.options.words_per_document:
            length = TOKENS_PER_WORD.map(lambda ratio: max(1, round(words * ratio)))
        else:
            length = Range.exactly(self.options.tokens_per_document or 0)
        documents = self.options.documents or 0
        return {None: length.map(lambda tokens: Histogram.of([tokens], [documents]))}

    def answers_in_slots(self, model: NamedModel) -> list[Range[EarlierAnswers]]:
        """Return what fills each slot for an answer: this model's own, or else the first one's."""
        by_task = [self.earlier_answers[task] for task in self.template.earlier_tasks]
        return [by_model.get(model.id) or next(iter(by_model.values())) for by_model in by_task]

    def notes(self, models: Sequence[NamedModel]) -> list[Note]:
        """Return the notes on the corpus, the template and the tokenizers."""
        notes = [*self.counted.notes] if self.counted else []
        if self.counted and not self.counted.totals[None].documents:
            notes.append(NO_DOCUMENTS.note())
        notes += self.written.notes
        if self.tokenizes:
            notes += estimate_notes(models)
        if self.options.words_per_document:
            notes.append(WORDS_AS_TOKENS.note(low=TOKENS_PER_WORD.low, high=TOKENS_PER_WORD.high))
        if self.options.scale_to and self.counted:
            at_hand = plural(self.counted.totals[None].documents, self.options.split or "document")
            notes.append(SCALED.note(at_hand=at_hand, planned=self.options.scale_to))
        if self.share != 1:
            notes.append(ONLY_A_SHARE.note(share=percent(self.share)))
        return notes

    def provenance(
        self,
        command: str,
        models: Sequence[NamedModel],
        catalogue: Catalogue,
        *,
        gpus: Iterable[str | None] = (),
        **resolved: Any,
    ) -> Provenance:
        """Return the provenance of a command's figures for this design on these models."""
        inputs = dict(self.counted.hashes) if self.counted else {}
        inputs |= self.written.hashes
        if self.pilot and self.options.pilot:
            inputs[Path(self.options.pilot).as_posix()] = self.pilot.sha256
        ids = [model.id for model in models]
        tokenized = models if self.tokenizes else []
        readers = self.counted.packages if self.counted else ()
        return Provenance.of(
            command,
            self.options,
            resolved={"models": ids, **resolved},
            inputs=inputs,
            tokenizers=tokenizer_fingerprints(tokenized),
            catalogue=catalogue.extract(models=ids, gpus=gpus),
            packages=[*tokenizer_packages(tokenized), *readers],
        )
