"""Drawing up the bill: a row for each model, with its notes and its differences from the plan."""

import datetime
from collections.abc import Iterator

import numpy as np

from llmplan.batch.bill.account import Account
from llmplan.batch.bill.differences import PlanComparison, PlannedRun
from llmplan.batch.bill.ledger import Mask
from llmplan.batch.bill.match import NOT_PREDICTED
from llmplan.batch.bill.notes import run_notes
from llmplan.batch.bill.rows import BillResult, BillRow, DifferenceRow
from llmplan.batch.bill.run import NO_MODEL, RecordedRun
from llmplan.batchfiles.read.answers import RequestOutcome
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.provenance import Provenance
from llmplan.ranges import Range
from llmplan.units import percent

WORTH_TELLING = 0.01  # the share by which the recorded input may pass its predicted range

INPUT_DIFFERS = NoteKind(
    Importance.CAVEAT,
    "the recorded input is {share} {side} the prediction: {recorded:,} tokens against "
    "{predicted:,}.",
)
NOT_THE_PLAN = NoteKind(
    Importance.CAVEAT,
    "the requests are only part of a folder, or in several at once, so no plan is for just these.",
)


def draw_up(
    run: RecordedRun, provenance: Provenance, *, date: datetime.date | None, batch: bool | None
) -> BillResult:
    """Return the bill of a run. `date` and `batch` overrule what the results show."""
    accounts = [
        Account(model, run.ledger, run.ledger.is_billed & (run.model_of_row == place), date, batch)
        for place, model in enumerate(run.models)
    ]
    rows = []
    differences: list[DifferenceRow] = []
    notes = [*run.notes, *run_notes(run), *run.predictor.notes.values()]
    for place, account in enumerate(accounts):
        comparison = _comparison(run, place, account)
        rows.append(_row(run, place, account, comparison))
        own_notes = [*account.notes(), *_input_notes(run, account)]
        if comparison:
            differences += comparison.rows()
            own_notes += comparison.notes()
        elif any(batch.manifest for batch in run.batches_of(place)):
            own_notes.append(NOT_THE_PLAN.note())
        notes += about(account.model.name, own_notes)
    unplaced = _row(run, NO_MODEL, account=None, comparison=None)
    if unplaced.failed or unplaced.missing:
        rows.append(unplaced)

    answering = {account.model.name: account for account in accounts if account.terms}
    return BillResult(
        rows=rows,
        findings=merge_subjects(notes),
        provenance=provenance,
        passed=bool((run.outcomes == RequestOutcome.OK).all()),
        differences=differences,
        versions={name: account.versions for name, account in answering.items()},
        days={name: (own.days[0], own.days[-1]) for name, own in answering.items() if own.days},
        prices={name: account.last_prices for name, account in answering.items()},
    )


def _row(
    run: RecordedRun, place: int, account: Account | None, comparison: PlanComparison | None
) -> BillRow:
    """Return a model's row. Without an account, it is that of requests whose model is unknown."""
    ledger = run.ledger
    is_own = run.model_of_row == place
    answers = is_own & ledger.is_billed
    tokens = ledger.tokens(answers)
    cost: float | None = 0.0
    predicted = None
    if account:
        is_unpriced = answers.any() and not account.has_price
        cost = None if is_unpriced else float(account.cost(answers).total)
        predicted = _predicted_input(run, account, answers)
    planned_cost = comparison.plan.cost if comparison else None

    def ended(outcome: RequestOutcome) -> int:
        return int((is_own & ledger.ended(outcome)).sum())

    return BillRow(
        model=account.model.name if account else None,
        model_id=account.model.id if account else None,
        requests=int(answers.sum()),
        failed=ended(RequestOutcome.FAILED),
        cut_off=ended(RequestOutcome.CUT_OFF),
        refused=ended(RequestOutcome.REFUSED),
        missing=run.missing(place),
        input_tokens=tokens.input,
        cached_tokens=tokens.cached,
        cache_write_tokens=tokens.written,
        output_tokens=tokens.output,
        reasoning_tokens=tokens.reasoning,
        total_usd=cost,
        predicted_input_tokens=predicted.point if predicted else None,
        predicted_input_tokens_low=predicted.low if predicted else None,
        predicted_input_tokens_high=predicted.high if predicted else None,
        planned_usd=None if planned_cost is None else float(planned_cost),
    )


def _comparison(run: RecordedRun, place: int, account: Account) -> PlanComparison | None:
    """Return a model's plan with the answers to it, if its requests are those of a plan."""
    batches = [batch for batch in run.batches_of(place) if batch.manifest]
    if not batches:
        return None
    plan = PlannedRun([batch.manifest for batch in batches if batch.manifest])
    rows = run.rows_for(batches)
    if len(rows) != plan.total("requests"):
        return None
    answers = account.answers & np.isin(np.arange(len(run.ledger.rows)), rows)
    predicted = _predicted_input(run, account, answers)
    return PlanComparison(plan, account, answers, predicted.point if predicted else None)


def _predicted_input(run: RecordedRun, account: Account, answers: Mask) -> Range[int] | None:
    """Return the predicted input of the requests that these answers are for, if it is known."""
    if run.sent is None or account.model.id in run.predictor.notes:
        return None
    is_predicted = answers & (run.predicted.point != NOT_PREDICTED)
    return run.predicted.map(lambda tokens: int(tokens[is_predicted].sum(dtype="int64")))


def _input_notes(run: RecordedRun, account: Account) -> Iterator[Note]:
    predicted = _predicted_input(run, account, account.answers)
    if not predicted or not predicted.point:
        return
    recorded = run.ledger.tokens(account.answers & (run.predicted.point != NOT_PREDICTED)).input
    if not predicted.low * (1 - WORTH_TELLING) <= recorded <= predicted.high * (1 + WORTH_TELLING):
        yield INPUT_DIFFERS.note(
            share=percent(abs(recorded / predicted.point - 1)),
            side="above" if recorded > predicted.point else "below",
            recorded=recorded,
            predicted=predicted.point,
        )
