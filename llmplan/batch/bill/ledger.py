"""The ledger: a small row of numbers for each line of results, so that millions fit in memory.

A row holds no text. It has a 64-bit hash in place of its request's id. Among a million ids, the
chance that any two share a hash is about one in 40 million (n² / 2⁶⁵).
"""

import datetime
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan import progress
from llmplan.batchfiles.read.answers import RequestOutcome
from llmplan.batchfiles.read.lines import JsonLine, json_lines
from llmplan.batchfiles.read.requests import request_id
from llmplan.batchfiles.read.results import BatchResult, read_result
from llmplan.corpus.log import ReadLog
from llmplan.corpus.sources import CorpusFile
from llmplan.requests.usage_objects import BilledTokens
from llmplan.tokenizers.base import Ints

Mask = NDArray[np.bool_]

NO_ROW = -1
REASONS_KEPT = 1000  # an error may quote its request, and then no two are alike
LINES_BETWEEN_REPORTS = 2**14  # of progress

# Each column's type, in the letters that both `struct` and NumPy know.
_COLUMNS = {
    "key": "q",  # stands for the request
    "fingerprint": "q",  # stands for this very result, however its JSON is laid out
    "number": "I",  # among all the lines that were read, from 0
    "line": "I",  # in its file
    "origin": "I",  # its place in `Ledger.origins`
    "reason": "H",  # its place in `Ledger.reasons`
    "outcome": "B",
    "has_id": "?",
    "has_other_charges": "?",
    **dict.fromkeys(BilledTokens._fields, "I"),
}
_pack_row = struct.Struct("=" + "".join(_COLUMNS.values())).pack


class ResultOrigin(NamedTuple):
    """What many results have in common."""

    file: str
    model: str | None  # as the results name it
    day: datetime.date | None
    in_batch: bool


@dataclass
class Ledger:
    """Every result, in the order in which they were read."""

    rows: NDArray[np.void]
    origins: Sequence[ResultOrigin]
    reasons: Sequence[str]  # for failing, of which the first is blank

    @cached_property
    def is_billed(self) -> Mask:
        """Whether each result is an answer of some kind, and not a failure."""
        return self.rows["outcome"] > RequestOutcome.FAILED

    @cached_property
    def is_copy(self) -> Mask:
        """Whether each result repeats an earlier one, with its ids, time, usage and answer."""
        _, first_rows = np.unique(self.rows["fingerprint"], return_index=True)
        is_copy = np.ones(len(self.rows), bool)
        is_copy[first_rows] = False
        return is_copy

    @cached_property
    def best_rows(self) -> Ints:
        """The row that counts for each request, in the order of their keys.

        It is the one with the best outcome, and of several such the last.
        """
        order = np.lexsort((self.rows["outcome"], self.rows["key"]))  # this keeps ties in order
        keys = self.rows["key"][order]
        is_last_of_key = np.ones(len(keys), bool)
        is_last_of_key[:-1] = keys[:-1] != keys[1:]
        return order[is_last_of_key]

    @cached_property
    def is_best(self) -> Mask:
        """Whether each result is the one that counts for its request."""
        is_best = np.zeros(len(self.rows), bool)
        is_best[self.best_rows] = True
        return is_best

    def ended(self, outcome: RequestOutcome) -> Mask:
        """Return whether each result counts for its request, and has this outcome."""
        has_outcome: Mask = self.rows["outcome"] == outcome
        return self.is_best & has_outcome

    def find(self, keys: Ints) -> Ints:
        """Return the row that counts for each of these requests, or `NO_ROW`."""
        if not len(self.rows):
            return np.full(len(keys), NO_ROW)
        places = np.searchsorted(self._sorted_keys, keys).clip(max=len(self.best_rows) - 1)
        return np.where(self._sorted_keys[places] == keys, self.best_rows[places], NO_ROW)

    def outcomes(self, rows: Ints) -> Ints:
        """Return the outcome in each of these rows, which for `NO_ROW` is that it is missing."""
        outcomes = np.full(len(rows), RequestOutcome.MISSING)
        outcomes[rows != NO_ROW] = self.rows["outcome"][rows[rows != NO_ROW]]
        return outcomes

    def tokens(self, chosen: Mask | Ints) -> BilledTokens:
        """Return the sum of the tokens in some rows."""
        sums = [self.rows[name][chosen].sum(dtype=np.int64) for name in BilledTokens._fields]
        return BilledTokens(*map(int, sums))

    def first_place(self, chosen: Mask) -> str:
        """Return the file and the line of the first of some rows."""
        row = self.rows[chosen.argmax()]
        return f"{self.origins[row['origin']].file}, line {row['line']}"

    @cached_property
    def _sorted_keys(self) -> Ints:
        return self.rows["key"][self.best_rows]


def read_ledger(
    files: Sequence[CorpusFile],
    log: ReadLog,
    watch: Callable[[str | None, BatchResult], None] | None = None,
) -> Ledger:
    """Return the ledger of these files. `watch` is shown each line's id and result."""
    packed = bytearray()
    origins: dict[tuple[Any, ...], int] = {}
    reasons = {"": 0}
    number = 0
    for file in files:
        for line in json_lines(file, log):
            result = read_result(line)
            id = request_id(line)
            if watch:
                watch(id, result)
            key = _key_without_id(line, result) if id is None else hash(id)
            origin = (line.file, result.model, result.day, result.in_batch)
            reason = reasons.get(result.reason)
            if reason is None:
                reason = _add_reason(reasons, result.reason)
            packed += _pack_row(
                key,
                hash((key, result.fingerprint)),
                number,
                line.number,
                origins.setdefault(origin, len(origins)),
                reason,
                result.outcome,
                id is not None,
                result.has_other_charges,
                *result.tokens,
            )
            number += 1
            if number % LINES_BETWEEN_REPORTS == 0:
                progress.report(number, None)

    rows = np.frombuffer(packed, list(_COLUMNS.items()))
    # Requests without ids may be alike, so each answer to them stands for one more request.
    is_by_content = ~rows["has_id"] & (rows["outcome"] > RequestOutcome.FAILED)
    rows["key"][is_by_content] = _numbered(rows["key"][is_by_content])
    named_origins = [ResultOrigin(*origin) for origin in origins]
    return Ledger(rows, named_origins, list(reasons))


def content_key(request: object) -> int:
    """Return the key of a request that has no id.

    Vertex AI echoes such a request with its keys reordered, and perhaps with nulls added. So only
    its texts and numbers are compared, in their order, which alone tells a pair from its reverse.
    """
    return hash(tuple(_values_in(request)))


def _numbered(keys: Ints) -> Ints:
    """Return the keys, each plus the number of earlier ones that are the same."""
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    earlier_alike = np.empty_like(keys)
    earlier_alike[order] = np.arange(len(keys)) - np.searchsorted(in_order, in_order)
    return keys + earlier_alike


def _key_without_id(line: JsonLine, result: BatchResult) -> int:
    if request := line.data.get("request"):
        return content_key(request)
    return hash(("response", result.response_id or line.place))


def _values_in(data: object) -> Iterator[object]:
    """Yield each value that is not blank or zero, in an order that no spelling of a key changes."""
    unread = [data]
    while unread:
        value = unread.pop()
        if isinstance(value, dict):
            keys = sorted(value, key=lambda key: key.replace("_", "").lower())
            unread += [value[key] for key in keys]
        elif isinstance(value, list):
            unread += value
        elif value:
            yield value


def _add_reason(reasons: dict[str, int], reason: str) -> int:
    """Return the place of a new reason for failing, or of the blank one if there is no room."""
    return reasons.setdefault(reason, len(reasons)) if len(reasons) < REASONS_KEPT else 0
