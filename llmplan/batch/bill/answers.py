"""--answers: each answer beside its document's id, in the order of the corpus.

Results come back in any order, so their texts wait in a temporary file until they are wanted.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import IO, Any, BinaryIO, TypeVar

import numpy as np
import orjson

from llmplan.batch.bill.ledger import NO_ROW, Ledger
from llmplan.batch.bill.match import SentRequests
from llmplan.batch.bill.sent import SentBatch
from llmplan.batchfiles.manifest import INDEX_NAME
from llmplan.batchfiles.read.answers import Choice, RequestOutcome
from llmplan.batchfiles.read.index import PROMPT_COLUMN, IndexLine, read_index
from llmplan.batchfiles.read.requests import request_id
from llmplan.batchfiles.read.results import BatchResult
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.output import delimited
from llmplan.tokenizers.base import Ints

T = TypeVar("T")

COLUMNS = ("id", "group", "run", "chunk", "status", "answer", "position", "choice", "custom_id")
STATUSES = {
    RequestOutcome.OK: "ok",
    RequestOutcome.CUT_OFF: "cut_off",
    RequestOutcome.REFUSED: "failed",
    RequestOutcome.FAILED: "failed",
    RequestOutcome.MISSING: "missing",
}
LINES_AT_ONCE = 1000

WROTE_ANSWERS = NoteKind(Importance.CHOICE, "Wrote the answers to {file}.")
PACKED = NoteKind(
    Importance.CAVEAT,
    "Some requests hold several documents, and {file} gives each of those the whole answer.",
)
IN_RESULTS_ORDER = NoteKind(
    Importance.CAVEAT,
    "{file} is in the order of the results, and lacks any request that has none.",
    advice="Add {--requests}.",
)


class Spool:
    """A list of JSON values that is kept in a file. All are added before any is read."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._ends = array("q", [0])

    def append(self, value: object) -> None:
        """Add a value at the end."""
        self._ends.append(self._ends[-1] + self._stream.write(orjson.dumps(value)))

    def __getitem__(self, place: int) -> Any:
        self._stream.seek(self._ends[place])
        return orjson.loads(self._stream.read(self._ends[place + 1] - self._ends[place]))


class AnswerSheet:
    """Keeps the answers while the results are read, and then writes them."""

    def __init__(self, answers: Spool, documents: Spool) -> None:
        self._answers = answers  # the id and the choices of each line of results
        self._documents = documents
        self._has_prompts = False
        self._is_packed = False

    def keep(self, id: str | None, result: BatchResult) -> None:
        """Keep the answers in the next line of results."""
        self._answers.append((id, result.choices))

    def write(
        self, stream: BinaryIO, name: str, ledger: Ledger, sent: SentRequests | None
    ) -> list[Note]:
        """Write a line for each document and choice, and return the notes."""
        # This reads the index, and so shows whether there is a column of prompts.
        documents = self._in_corpus_order(ledger, sent) if sent else self._as_answered(ledger)
        columns = [*COLUMNS, PROMPT_COLUMN] if self._has_prompts else COLUMNS
        stream.write(delimited.lines([columns]).encode())
        for lot in _lots(documents):
            lines: list[list[object]] = []
            for document, row in lot:
                lines += self._lines(document, self._choices(ledger, row))
            stream.write(delimited.lines(lines).encode())
        notes = [WROTE_ANSWERS.note(file=name)]
        if self._is_packed:
            notes.append(PACKED.note(file=name))
        if sent is None:
            notes.append(IN_RESULTS_ORDER.note(file=name))
        return notes

    def _choices(self, ledger: Ledger, row: int) -> Sequence[Choice]:
        """Return the answers in a row of the ledger, or a blank one that says why it has none."""
        if row == NO_ROW:
            return [(RequestOutcome.MISSING, "")]
        _, choices = self._answers[ledger.rows["number"][row]]
        return choices or [(RequestOutcome.FAILED, "")]

    def _lines(self, document: IndexLine, choices: Sequence[Choice]) -> Iterator[list[object]]:
        custom_id, id, group, run, chunk, position, prompt = document
        for choice, (outcome, answer) in enumerate(choices, 1):
            cells = [id, group, run, chunk, STATUSES[outcome], answer, position, choice, custom_id]
            yield [*cells, prompt] if self._has_prompts else cells

    def _as_answered(self, ledger: Ledger) -> Iterator[tuple[IndexLine, int]]:
        for position, row in enumerate(np.flatnonzero(ledger.is_best), 1):
            id, _ = self._answers[ledger.rows["number"][row]]
            yield _own_document(id, position), int(row)

    def _in_corpus_order(
        self, ledger: Ledger, sent: SentRequests
    ) -> Iterator[tuple[IndexLine, int]]:
        """Return each batch's documents by position, run and chunk, with the ledger's rows."""
        batches = list(dict.fromkeys(batch for batch, _ in sent.groups))
        batch_of_line = np.array([batches.index(batch) for batch, _ in sent.groups])[sent.group]
        document_keys = array("q")
        order: list[Ints] = []
        is_shared = np.isin(sent.keys, sent.keys[~sent.is_first])
        seen: set[int] = set()  # the hashes of the documents in those requests
        for place, batch in enumerate(batches):
            is_own = batch_of_line == place
            keys, is_first, shared = sent.keys[is_own], sent.is_first[is_own], is_shared[is_own]
            positions, runs, chunks = array("q"), array("q"), array("q")
            start = len(document_keys)
            for document, request in self._documents_in(batch, keys):
                is_new = is_first[request]
                # Two corpora with one text at one position make one request of two documents.
                if batch.folder and shared[request]:
                    is_new = hash(document) not in seen
                    seen.add(hash(document))
                if is_new:
                    self._documents.append(tuple(document))
                    document_keys.append(keys[request])
                    positions.append(document.position)
                    runs.append(document.run)
                    chunks.append(document.chunk)
            order.append(start + np.lexsort((chunks, runs, positions)))
        rows = ledger.find(np.asarray(document_keys))
        return ((IndexLine(*self._documents[at]), rows[at]) for at in np.concatenate(order))

    def _documents_in(self, batch: SentBatch, keys: Ints) -> Iterator[tuple[IndexLine, int]]:
        """Yield a batch's documents, each with the place of its request among `keys`."""
        if batch.folder is None:
            for place, line in enumerate(batch.lines()):
                yield _own_document(request_id(line), position=place + 1), place
            return
        distinct_keys, first_places = np.unique(keys, return_index=True)
        documents_in = np.zeros(len(distinct_keys), np.int64)
        for lot in _lots(read_index(batch.folder)):
            wanted = np.array([hash(document.custom_id) for document in lot])
            nearest = np.searchsorted(distinct_keys, wanted).clip(max=len(distinct_keys) - 1)
            was_sent = distinct_keys[nearest] == wanted  # the others are in files not given
            np.add.at(documents_in, nearest[was_sent], 1)
            self._has_prompts |= lot[0].prompt is not None
            yield from compress(zip(lot, first_places[nearest].tolist(), strict=True), was_sent)
        if not documents_in.all():
            index = batch.folder / INDEX_NAME
            message = f"{index} lacks some of the requests, so their answers would be lost."
            raise InputError(f"{message} Write the folder again, under another name.")
        self._is_packed |= bool(documents_in.max() > 1)


def _own_document(id: str | None, position: int) -> IndexLine:
    """Return the document for a request that has no index, and so stands for itself."""
    return IndexLine(id or "", id or "", group="", run=1, chunk=1, position=position)


def _lots(items: Iterable[T]) -> Iterator[Sequence[T]]:
    unread = iter(items)
    while lot := list(islice(unread, LINES_AT_ONCE)):
        yield lot
