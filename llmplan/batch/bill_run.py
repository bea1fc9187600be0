"""A run: its results, the requests that they answer, and the model that each belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmplan.batch.bill_ledger import NO_ROW, Ledger, Mask
from llmplan.batch.bill_match import InputPredictor, SentRequests, match_requests
from llmplan.batch.bill_models import known_model, models_for, planned_model
from llmplan.batch.bill_sent import SentBatch
from llmplan.batchfiles.read_results_answers import RequestOutcome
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
        own = [groups[group][0] for group in np.flatnonzero(self.model_of_group == model)]
        return list(dict.fromkeys(own))

    def answers_to(self, batches: Sequence[SentBatch]) -> Mask:
        """Return whether each row is the answer that counts for a request in these batches."""
        is_answer = np.zeros(len(self.ledger.rows), bool)
        if self.sent:
            groups = [
                place for place, (batch, _) in enumerate(self.sent.groups) if batch in batches
            ]
            rows = self.sent.rows[np.isin(self.sent.group, groups)]
            is_answer[rows[rows != NO_ROW]] = True
        return is_answer & self.ledger.is_billed


def reconcile(
    ledger: Ledger, batches: Sequence[SentBatch], catalogue: Catalogue, given: NamedModel | None
) -> RecordedRun:
    """Return the run, with each result and each request put down to a model."""
    planned = [_asked_for(batch, batch.first_model_name(), catalogue) for batch in batches]
    answering = np.unique(ledger.rows["origin"][ledger.is_billed]).tolist()
    names = dict.fromkeys(ledger.origins[origin].model for origin in answering)
    by_name, notes = models_for(names, catalogue, given, list(filter(None, planned)))

    models: list[NamedModel] = []
    model_of_origin = np.full(len(ledger.origins), NO_MODEL)
    for origin in answering:
        model_of_origin[origin] = _place_in(models, by_name[ledger.origins[origin].model])
    model_of_row = np.where(ledger.is_billed, model_of_origin[ledger.rows["origin"]], NO_MODEL)

    in_batch = any(ledger.origins[origin].in_batch for origin in answering)
    predictor = InputPredictor(ledger, models, model_of_row, in_batch)
    sent = match_requests(batches, ledger, predictor) if batches else None

    # A failure names no model. It goes with the answers to the other requests of its group.
    model_of_group = []
    for group, (batch, name) in enumerate(sent.groups if sent else ()):
        assert sent
        rows = sent.rows[(sent.group == group) & (sent.rows != NO_ROW)]
        asked = _asked_for(batch, name, catalogue)
        model = _most_common(model_of_row[rows])
        if model == NO_MODEL:
            model = _place_in(models, asked or given)
        elif asked and asked.id != models[model].id and not given:
            notes.append(OTHER_MODEL.note(asked=asked.name, answered=models[model].name))
        model_of_group.append(model)
        model_of_row[rows[~ledger.is_billed[rows]]] = model
    _place_other_failures(ledger, model_of_row, models, given)
    return RecordedRun(
        ledger, sent, models, model_of_row, np.array(model_of_group, np.int64), predictor, notes
    )


def _asked_for(batch: SentBatch, name: str | None, catalogue: Catalogue) -> NamedModel | None:
    """Return the model that requests with this name were written for, if it is known."""
    if batch.manifest:
        return planned_model(batch.manifest, catalogue)
    return known_model(name, catalogue)


def _place_other_failures(
    ledger: Ledger, model_of_row: Ints, models: list[NamedModel], given: NamedModel | None
) -> None:
    """Put each failure that has no model down to the only one in its file, or in the whole run."""
    is_unplaced = ledger.ended(RequestOutcome.FAILED) & (model_of_row == NO_MODEL)
    if not is_unplaced.any():
        return
    if len(models) <= 1:
        model_of_row[is_unplaced] = 0 if models else _place_in(models, given)
        return
    files = np.array([hash(origin.file) for origin in ledger.origins])[ledger.rows["origin"]]
    for file in np.unique(files[is_unplaced]):
        answering = np.unique(model_of_row[(files == file) & ledger.is_billed])
        if len(answering) == 1:
            model_of_row[is_unplaced & (files == file)] = answering[0]


def _place_in(models: list[NamedModel], model: NamedModel | None) -> int:
    """Return a model's place in the list, to which it is added if it is new."""
    if model is None:
        return NO_MODEL
    if model.id not in [each.id for each in models]:
        models.append(model)
    return [each.id for each in models].index(model.id)


def _most_common(places: Ints) -> int:
    known = places[places != NO_MODEL]
    return int(np.bincount(known).argmax()) if len(known) else NO_MODEL
