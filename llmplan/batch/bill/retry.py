"""--retry: the requests that are still without an answer, to be sent again."""

from collections.abc import Sequence
from itertools import compress
from typing import BinaryIO

import numpy as np

from llmplan.batch.bill.ledger import Ledger
from llmplan.batch.bill.match import SentRequests, all_lines
from llmplan.batch.bill.sent import SentBatch
from llmplan.batchfiles.read.answers import RequestOutcome
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import plural

WROTE_RETRY = NoteKind(Importance.CHOICE, "Wrote {requests} to {file}, to be sent again.")
NOTHING_TO_RETRY = NoteKind(Importance.CHOICE, "Nothing has to be sent again, so {file} is empty.")
SEVERAL_MODELS = NoteKind(
    Importance.WARNING,
    "{file} has requests for several models, which most providers refuse in one file.",
    advice="Bill each model's batch by itself.",
)
LARGER_THAN_SENT = NoteKind(
    Importance.WARNING,
    "{file} is larger than any file that was sent, and may be past the provider's limits.",
    advice="If it is, split it between lines.",
)


def write_retry(
    stream: BinaryIO, name: str, batches: Sequence[SentBatch], sent: SentRequests, ledger: Ledger
) -> list[Note]:
    """Write the failed and missing requests, unchanged and in order, and return the notes."""
    is_wanted = sent.is_first & (ledger.outcomes(sent.rows) <= RequestOutcome.REFUSED)
    if not is_wanted.any():
        return [NOTHING_TO_RETRY.note(file=name)]
    for line in compress(all_lines(batches), is_wanted):
        stream.write(line.raw)

    notes = [WROTE_RETRY.note(requests=plural(int(is_wanted.sum()), "request"), file=name)]
    groups = [sent.groups[group] for group in np.unique(sent.group[is_wanted])]
    if len({batch.manifest.model if batch.manifest else model for batch, model in groups}) > 1:
        notes.append(SEVERAL_MODELS.note(file=name))
    sizes = [file.size or 0 for batch in batches for file in batch.files]
    if len(sizes) > 1 and stream.tell() > max(sizes):
        notes.append(LARGER_THAN_SENT.note(file=name))
    return notes
