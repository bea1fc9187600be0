"""What is amiss in a run: doubled, stray or incomplete results, and unanswered requests."""

from collections.abc import Iterator

import numpy as np

from llmplan.batch.bill.ledger import Ledger, Mask
from llmplan.batch.bill.match import NOT_PREDICTED
from llmplan.batch.bill.run import RecordedRun
from llmplan.batchfiles.read.answers import RequestOutcome
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import plural

REASONS_GIVEN = 3  # for failing
# A recorded input is far from its predicted range if it is beyond it by both of these.
FAR_SHARE = 0.1
FAR_TOKENS = 20

COPIES = NoteKind(
    Importance.WARNING,
    "{answers} an earlier line exactly (first at {place}), and each is billed again here.",
    advice="If a file was copied or fetched twice, you paid only once: leave the copy out.",
)
ANSWERED_TWICE = NoteKind(
    Importance.WARNING,
    "{requests} answered twice or more (first at {place}). Every answer is billed, and the last "
    "good one counts.",
    advice="If these are different batches with the same ids, bill each by itself.",
)
STRAY = NoteKind(
    Importance.WARNING,
    "{results} to other requests: the id is not among those sent (first at {place}). Any usage "
    "is in the bill.",
    advice="Check that {--requests} and the results are of the same run.",
)
FAR_FROM_PREDICTION = NoteKind(
    Importance.WARNING,
    "The input of {results} is far from that of the request with the same id. At {place} it is "
    "{recorded:,} tokens, and {predicted:,} were predicted.",
    advice="Check that the results do not belong to other requests.",
)
WITHOUT_USAGE = NoteKind(
    Importance.WARNING,
    "{answers} no count of input tokens (first at {place}), so the bill is too low.",
)
OTHER_CHARGES = NoteKind(
    Importance.WARNING,
    "{answers} charges that the bill leaves out, as for audio, searches or a premium service "
    "(first at {place}).",
)
FAILED_WITH = NoteKind(Importance.CAVEAT, "{requests} failed (first at {place}): {reason}")
MADE_GOOD = NoteKind(Importance.DETAIL, "{requests} that failed had an answer in another round.")
CUT_OFF = NoteKind(
    Importance.WARNING,
    "{answers} cut off at the output limit (first at {place}).",
    advice="Sending the same request again is unlikely to help; it needs a higher limit.",
)
REFUSED = NoteKind(
    Importance.WARNING,
    "{answers} refused, filtered or broken off (first at {place}). That is billed, though the "
    "status is `failed`.",
)
MISSING = NoteKind(
    Importance.WARNING,
    "{requests} no result.",
    advice="Check that every file of results and of errors is given.",
)
SENT_TWICE = NoteKind(
    Importance.CAVEAT, "Counted once {requests} that {--requests} has more than once."
)


def run_notes(run: RecordedRun) -> Iterator[Note]:
    """Yield everything that is amiss in the results, or between them and the requests."""
    yield from _on_doubles(run)
    yield from _on_strays(run)
    yield from _on_usage(run.ledger)
    yield from _on_outcomes(run)
    yield from _on_failures(run.ledger)


def _on_doubles(run: RecordedRun) -> Iterator[Note]:
    ledger = run.ledger
    is_copy = ledger.is_billed & ledger.is_copy
    if is_copy.any():
        answers = plural(_count(is_copy), "answer repeats", "answers repeat")
        yield COPIES.note(answers=answers, place=ledger.first_place(is_copy))
    is_extra = ledger.is_billed & ~ledger.is_best
    if requests := len(np.unique(ledger.rows["key"][is_extra])):
        yield ANSWERED_TWICE.note(
            requests=plural(requests, "id was", "ids were"), place=ledger.first_place(is_extra)
        )
    if run.sent and not run.sent.is_first.all():
        yield SENT_TWICE.note(requests=plural(_count(~run.sent.is_first), "request"))


def _on_strays(run: RecordedRun) -> Iterator[Note]:
    if run.sent is None:
        return
    ledger = run.ledger
    if strays := _count(run.is_stray):
        results = plural(strays, "result belongs", "results belong")
        yield STRAY.note(results=results, place=ledger.first_place(run.is_stray))
    recorded = ledger.rows["input"].astype(np.int64)
    point, low, high = run.predicted
    distance = np.maximum(low - recorded, recorded - high)
    is_far = (distance > FAR_TOKENS) & (distance > FAR_SHARE * point)
    is_far &= (point != NOT_PREDICTED) & (recorded > 0)
    if is_far.any():
        yield FAR_FROM_PREDICTION.note(
            results=plural(_count(is_far), "result"),
            place=ledger.first_place(is_far),
            recorded=int(recorded[is_far.argmax()]),
            predicted=int(point[is_far.argmax()]),
        )


def _on_usage(ledger: Ledger) -> Iterator[Note]:
    # Refusals are left aside, since a blocked prompt may have no usage.
    is_answer = ledger.rows["outcome"] > RequestOutcome.REFUSED
    for kind, chosen in (
        (WITHOUT_USAGE, is_answer & (ledger.rows["input"] == 0)),
        (OTHER_CHARGES, ledger.rows["has_other_charges"]),
    ):
        if chosen.any():
            answers = plural(_count(chosen), "answer has", "answers have")
            yield kind.note(answers=answers, place=ledger.first_place(chosen))


def _on_outcomes(run: RecordedRun) -> Iterator[Note]:
    for kind, outcome in ((CUT_OFF, RequestOutcome.CUT_OFF), (REFUSED, RequestOutcome.REFUSED)):
        chosen = run.ledger.ended(outcome)
        if chosen.any():
            answers = plural(_count(chosen), "answer was", "answers were")
            yield kind.note(answers=answers, place=run.ledger.first_place(chosen))
    if missing := _count(run.outcomes == RequestOutcome.MISSING):
        yield MISSING.note(requests=plural(missing, "request has", "requests have"))


def _on_failures(ledger: Ledger) -> Iterator[Note]:
    """Yield the commonest reasons for failing, and how many failures a later round made good."""
    has_failed = ledger.ended(RequestOutcome.FAILED)
    counts = np.bincount(ledger.rows["reason"][has_failed])
    commonest = np.argsort(-counts, kind="stable")[:REASONS_GIVEN]
    for reason in commonest[counts[commonest] > 0]:
        yield FAILED_WITH.note(
            requests=plural(int(counts[reason]), "request"),
            place=ledger.first_place(has_failed & (ledger.rows["reason"] == reason)),
            reason=ledger.reasons[reason] or "for various reasons",
        )
    ever_failed = len(np.unique(ledger.rows["key"][~ledger.is_billed]))
    if made_good := ever_failed - _count(has_failed):
        yield MADE_GOOD.note(requests=plural(made_good, "request"))


def _count(chosen: Mask) -> int:
    return int(chosen.sum())
