"""A run: its results, the requests that they answer, and the model that each belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmplan.batch.bill.ledger import NO_ROW, Ledger, Mask
from llmplan.batch.bill.match import InputPredictor, SentRequests, match_requests
from llmplan.batch.bill.models import known_model, models_for, planned_model
from llmplan.batch.bill.sent import SentBatch
from llmplan.batchfiles.read.answers import RequestOutcome
from llmplan.catalogue.catalogue import Catalogue
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints

NO_MODEL = -1

OTHER_MODEL = NoteKind(
    Importance.WARNING,
    "Requests for {asked} were answered by {answered}.",
    advice="Check that these are their results.",
)


@dataclass(frozen=True)
class RecordedRun:
    """The results of a run, and its requests if they were given."""

    ledger: Ledger
    sent: SentRequests | None
    models: Sequence[NamedModel]
    # These give places in `models`, or `NO_MODEL`.
    model_of_row: Ints
    model_of_group: Ints  # for each group of `sent`
    predictor: InputPredictor
    notes: Sequence[Note]

    @cached_property
    def is_stray(self) -> Mask:
        """Whether each result is for a request that is not among those that were sent."""
        if self.sent is None:
            return np.zeros(len(self.ledger.rows), bool)
        return ~np.isin(self.ledger.rows["key"], self.sent.keys)

    @cached_property
    def predicted(self) -> Range[Ints]:
        """The input that each result's request was predicted to have, or `NOT_PREDICTED`."""
        return self.predictor.by_row()

    @cached_property
    def outcomes(self) -> Ints:
        """What became of each request that was sent or, if those are not known, has a result."""
        rows = self.sent.rows[self.sent.is_first] if self.sent else self.ledger.best_rows
        return self.ledger.outcomes(rows)

    def missing(self, model: int) -> int | None:
        """Return how many of a model's requests have no result, if the requests are known."""
        if self.sent is None:
            return None
        is_missing = self.sent.is_first & (self.sent.rows == NO_ROW)
        return int((self.model_of_group[self.sent.group[is_missing]] == model).sum())

    def batches_of(self, model: int) -> list[SentBatch]:
        """Return the batches whose requests went to a model."""
        groups = self.sent.groups if self.sent else []
        own = [groups[group][0] for group in np.flatnonzero(self.model_of_group == model).tolist()]
        return list(dict.fromkeys(own))

    def rows_for(self, batches: Sequence[SentBatch]) -> Ints:
        """Return the row that counts for each distinct request in these batches, or `NO_ROW`."""
        assert self.sent
        groups = [place for place, (batch, _) in enumerate(self.sent.groups) if batch in batches]
        return self.sent.rows[self.sent.is_first & np.isin(self.sent.group, groups)]


def reconcile(
    ledger: Ledger, batches: Sequence[SentBatch], catalogue: Catalogue, given: NamedModel | None
) -> RecordedRun:
    """Return the run, with each result and each request put down to a model."""
    planned = [_asked_for(batch, batch.first_model_name(), catalogue) for batch in batches]
    answering = np.unique(ledger.rows["origin"][ledger.is_billed]).tolist()
    names = dict.fromkeys(ledger.origins[origin].model for origin in answering)
    by_name, notes = models_for(names, catalogue, given, list(filter(None, planned)))

    attribution = _Attribution(ledger, given)
    for origin in answering:
        attribution.place_answers(origin, by_name[ledger.origins[origin].model])
    models, model_of_row = attribution.models, attribution.model_of_row

    in_batch = any(ledger.origins[origin].in_batch for origin in answering)
    predictor = InputPredictor(ledger, models, model_of_row, in_batch)
    sent = None
    model_of_group = []
    if batches:
        sent = match_requests(batches, ledger, predictor)
        for group, (batch, name) in enumerate(sent.groups):
            asked = _asked_for(batch, name, catalogue)
            model_of_group.append(attribution.place_group(sent.rows[sent.group == group], asked))
    attribution.place_other_failures()
    return RecordedRun(
        ledger=ledger,
        sent=sent,
        models=models,
        model_of_row=model_of_row,
        model_of_group=np.array(model_of_group, np.int64),
        predictor=predictor,
        notes=[*notes, *attribution.notes],
    )


class _Attribution:
    """Puts each result down to a model. An answer names its own, but a failure does not."""

    def __init__(self, ledger: Ledger, given: NamedModel | None) -> None:
        self.models: list[NamedModel] = []
        self.model_of_row = np.full(len(ledger.rows), NO_MODEL)
        self.notes: list[Note] = []
        self._ledger = ledger
        self._given = given

    def place_answers(self, origin: int, model: NamedModel) -> None:
        """Put the answers that have this origin down to a model."""
        has_origin = self._ledger.rows["origin"] == origin
        self.model_of_row[has_origin & self._ledger.is_billed] = self._place_of(model)

    def place_group(self, rows: Ints, asked: NamedModel | None) -> int:
        """Return the model that answered most of a group of requests, and give it their failures.

        If none was answered, that is the model that they were written for.
        """
        rows = rows[rows != NO_ROW]
        is_answer = self._ledger.is_billed[rows]
        if is_answer.any():
            place = int(np.bincount(self.model_of_row[rows[is_answer]]).argmax())
            answering = self.models[place]
            if asked and asked.id != answering.id and not self._given:
                self.notes.append(OTHER_MODEL.note(asked=asked.name, answered=answering.name))
        else:
            place = self._place_of(asked or self._given)
        self.model_of_row[rows[~is_answer]] = place
        return place

    def place_other_failures(self) -> None:
        """Put each failure that is left down to the only model of the run, or of its file."""
        ledger = self._ledger
        is_left = ledger.ended(RequestOutcome.FAILED) & (self.model_of_row == NO_MODEL)
        if not is_left.any():
            return
        if len(self.models) <= 1:
            only_model = self.models[0] if self.models else self._given
            self.model_of_row[is_left] = self._place_of(only_model)
            return
        file_of_row = np.array([hash(each.file) for each in ledger.origins])[ledger.rows["origin"]]
        for file in np.unique(file_of_row[is_left]):
            is_in_file = file_of_row == file
            answering = np.unique(self.model_of_row[is_in_file & ledger.is_billed])
            if len(answering) == 1:
                self.model_of_row[is_in_file & is_left] = answering[0]

    def _place_of(self, model: NamedModel | None) -> int:
        """Return a model's place in `models`, to which it is added if it is new."""
        if model is None:
            return NO_MODEL
        ids = [each.id for each in self.models]
        if model.id in ids:
            return ids.index(model.id)
        self.models.append(model)
        return len(ids)


def _asked_for(batch: SentBatch, name: str | None, catalogue: Catalogue) -> NamedModel | None:
    """Return the model that requests with this name were written for, if it is known."""
    if batch.manifest:
        return planned_model(batch.manifest, catalogue)
    return known_model(name, catalogue)
