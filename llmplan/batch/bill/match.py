"""Matching the requests that were sent with their results, and predicting their input."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import orjson

from llmplan import progress
from llmplan.batch.bill.ledger import NO_ROW, Ledger, Mask, content_key
from llmplan.batch.bill.sent import SentBatch, model_name_in
from llmplan.batchfiles.count.requests import InputCounter
from llmplan.batchfiles.read.lines import JsonLine
from llmplan.batchfiles.read.requests import read_request, request_id
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints
from llmplan.wording import Wording

NOT_PREDICTED = -1
# Requests are tokenized in lots. A lot ends at either limit.
REQUESTS_IN_LOT = 2000
BYTES_IN_LOT = 2_000_000

NO_TOKENIZER = NoteKind(
    Importance.CAVEAT, "its tokenizer could not be fetched or used, so its input is not predicted."
)
NOT_COUNTABLE = NoteKind(
    Importance.CAVEAT,
    "its input is not predicted, since llmplan cannot count the request at {place}.",
)


@dataclass(frozen=True)
class SentRequests:
    """Every line of the files that were sent, in order, with its result."""

    keys: Ints
    rows: Ints  # the ledger's row that counts for it, or `NO_ROW`
    is_first: Mask  # False where the same request stood in an earlier file, as in a retry
    # The requests of one batch that name one model are a group.
    group: Ints
    groups: Sequence[tuple[SentBatch, str | None]]


class InputPredictor:
    """Counts the input of answered requests, on the model that answered each."""

    def __init__(
        self, ledger: Ledger, models: Sequence[NamedModel], model_of_row: Ints, in_batch: bool
    ) -> None:
        self.notes: dict[str, Note] = {}  # why a model has no prediction, by its id
        self.counters: dict[str, InputCounter] = {}  # by the model's id
        self._ledger = ledger
        self._models = models
        self._model_of_row = model_of_row
        self._in_batch = in_batch
        # Only the row that counts for a request is filled in.
        self._tokens = np.full((len(Range._fields), len(ledger.rows)), NOT_PREDICTED, np.int32)

    def add(self, lines: Sequence[JsonLine], keys: Sequence[int]) -> None:
        """Count those of these requests that were answered."""
        rows = self._ledger.find(np.array(keys, np.int64))
        places = np.flatnonzero(rows != NO_ROW)
        places = places[self._ledger.is_billed[rows[places]]]
        by_model = defaultdict(list)
        for place, model in zip(places.tolist(), self._model_of_row[rows[places]], strict=True):
            by_model[model].append(place)
        for model, own_places in by_model.items():
            self._count(
                self._models[model], [lines[place] for place in own_places], rows[own_places]
            )

    def by_row(self) -> Range[Ints]:
        """Return the predicted input for each row of the ledger, or `NOT_PREDICTED`."""
        best_rows = self._ledger.find(self._ledger.rows["key"])
        return Range(*self._tokens[:, best_rows])

    def _count(self, model: NamedModel, lines: Sequence[JsonLine], rows: Ints) -> None:
        if model.id in self.notes:
            return
        requests = []
        for line in lines:
            try:
                requests.append(read_request(line))
            except InputError:  # here and below, a bill is worth having without the prediction
                self.notes[model.id] = NOT_COUNTABLE.note(place=line.place).about(model.name)
                return
        try:
            self._tokens[:, rows] = self._counter(model).count(requests)
        except InputError:
            self.notes[model.id] = NO_TOKENIZER.note().about(model.name)

    def _counter(self, model: NamedModel) -> InputCounter:
        if model.id not in self.counters:
            # The fast engine would take more memory than a million results do.
            self.counters[model.id] = InputCounter(model, batch=self._in_batch, reference=True)
        return self.counters[model.id]


def match_requests(
    batches: Sequence[SentBatch], ledger: Ledger, predictor: InputPredictor
) -> SentRequests:
    """Return the requests with their results, and show each of them to the predictor."""
    keys, contents, group = array("q"), array("q"), array("q")
    groups: list[tuple[SentBatch, str | None]] = []
    for batch in batches:
        group_of_name: dict[str | None, int] = {}
        seen_without_id: Counter[int] = Counter()
        for lines in _in_lots(batch.lines()):
            for line in lines:
                key, content = _key_and_content(line, seen_without_id)
                keys.append(key)
                contents.append(content)
                name = model_name_in(line)
                if name not in group_of_name:
                    group_of_name[name] = len(groups)
                    groups.append((batch, name))
                group.append(group_of_name[name])
            predictor.add(lines, keys[-len(lines) :])
            progress.report(len(keys), None)

    all_keys = np.asarray(keys)
    _, firsts, first_alike = np.unique(all_keys, return_index=True, return_inverse=True)
    first_of = firsts[first_alike]
    differs = np.asarray(contents) != np.asarray(contents)[first_of]
    if differs.any():
        raise _shared_id(batches, int(first_of[differs.argmax()]), int(differs.argmax()))
    is_first = first_of == np.arange(len(keys))
    return SentRequests(all_keys, ledger.find(all_keys), is_first, np.asarray(group), groups)


def all_lines(batches: Sequence[SentBatch]) -> Iterator[JsonLine]:
    """Yield the requests again, in the order in which `SentRequests` has them."""
    for batch in batches:
        yield from batch.lines()


def _key_and_content(line: JsonLine, seen_without_id: Counter[int]) -> tuple[int, int]:
    """Return a request's key in the ledger, and a hash that shows whether two are the same."""
    id = request_id(line)
    if id is not None:
        return hash(id), hash(_in_one_layout(line))
    content = content_key(line.data.get("request", line.data))
    key = content + seen_without_id[content]  # as the ledger numbers their answers
    seen_without_id[content] += 1
    return key, content


def _in_one_layout(line: JsonLine) -> bytes:
    try:
        return orjson.dumps(line.data, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # it is nested more deeply than orjson writes
        return line.raw


def _in_lots(lines: Iterator[JsonLine]) -> Iterator[list[JsonLine]]:
    lot = []
    size = 0
    for line in lines:
        lot.append(line)
        size += len(line.raw)
        if len(lot) == REQUESTS_IN_LOT or size >= BYTES_IN_LOT:
            yield lot
            lot, size = [], 0
    if lot:
        yield lot


def _shared_id(batches: Sequence[SentBatch], earlier: int, later: int) -> InputError:
    first, second = islice(all_lines(batches), earlier, later + 1, later - earlier)
    message = Wording(
        "Two different requests have the id {id!r} ({first} and {second}), so their results cannot "
        "be told apart. Bill each batch by itself. For a second round, give {--requests} only what "
        "was sent first.",
        id=request_id(first),
        first=first.place,
        second=second.place,
    )
    return InputError(message, about=second.file)
