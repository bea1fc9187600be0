"""`report --results`: a study as it was run, with the usage that its providers recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llmplan.batch.bill.command import BillOptions, bill_results
from llmplan.batch.bill.rows import BillResult
from llmplan.counting.options import ExecutionOptions
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import validate
from llmplan.output.prose import Tense
from llmplan.study.analyses import ANALYSES
from llmplan.study.as_sent import differences_from_plan
from llmplan.study.plan import Plan
from llmplan.study.run import run_plan
from llmplan.study.study import Study
from llmplan.study.tasks import Task
from llmplan.units import listing, plural
from llmplan.wording import Wording

# Failures and retries move the count a little. A pilot, or a missing file, moves it further.
REQUESTS_TOLERANCE = 0.1

WITHOUT_RESULTS = NoteKind(
    Importance.WARNING, "has no results, so the report leaves it out.", advice="Add {--results}."
)
OTHER_NUMBER = NoteKind(
    Importance.WARNING,
    "the results have {recorded}, and the plan makes {planned:,}. The report describes the plan's "
    "design, so check that this is what was run.",
)


def study_as_run(
    study: Study, results: Sequence[str], requests: Sequence[str], execution: ExecutionOptions
) -> tuple[Study, list[Note]]:
    """Return the study with its bill, and with only the models that answered, and the notes."""
    planned = _models_that_are_sent_requests(study)
    bill = _read_bill(study, results, requests, planned)
    answered = {row.model_id for row in bill.rows if row.requests}
    if not answered:
        raise InputError("No request in the results was answered. `llmplan bill` says why.")
    if others := answered - {model.id for model in planned}:
        raise InputError(
            f"The results are from {listing(sorted(map(str, others)))}, which the plan's cost and "
            "hours do not list."
        )
    unused = list(dict.fromkeys(model.name for model in planned if model.id not in answered))
    notes = [WITHOUT_RESULTS.note().about(*unused)] if unused else []
    if unused:
        study = run_plan(_without_models(study, unused), study.catalogue, execution)
    runs = [replace(run, tense=Tense.PAST) for run in study.runs]
    study = replace(study, runs=runs, bill=bill)
    notes += differences_from_plan(study, requests)
    return study, [*notes, *_other_numbers(study, bill), *bill.findings]


def _models_that_are_sent_requests(study: Study) -> list[NamedModel]:
    sending = [section for section in study.models if ANALYSES[section].access]
    return [model for section in sending for model in study.models[section]]


def _read_bill(
    study: Study, results: Sequence[str], requests: Sequence[str], planned: Sequence[NamedModel]
) -> BillResult:
    """Return the bill. Results that name no known model are those of a plan's only model."""
    keywords = {"results": results, "requests": requests}
    try:
        return bill_results(validate(BillOptions, keywords), study.catalogue)
    except InputError as error:
        if "-m" not in error.wording.flags():
            raise
        if len({model.id for model in planned}) > 1:
            advice = Wording("Here, give the folder that was sent with {--requests}.")
            raise InputError(Wording.joined(error.wording, advice)) from error
    named = validate(BillOptions, keywords | {"model": planned[0].name})
    return bill_results(named, study.catalogue)


def _without_models(study: Study, unused: Sequence[str]) -> Plan:
    """Return the study's plan without these models, and without the tasks that only they ran."""
    tasks = [
        task for task in (_task_without(study, task, unused) for task in study.plan.tasks) if task
    ]
    return replace(study.plan, tasks=tasks, variations={})


def _task_without(study: Study, task: Task, unused: Sequence[str]) -> Task | None:
    conditions = []
    for run in study.runs_of(task):
        if models := [model.name for model in run.models if model.name not in unused]:
            options = run.condition.options.model_copy(update={"models": models})
            conditions.append(replace(run.condition, options=options))
    sections = {condition.section for condition in conditions}
    if not any(ANALYSES[str(section)].access for section in sections):
        if any(task.name in run.design.template.earlier_tasks for run in study.runs):
            raise InputError(
                f"The results lack the task {task.name}, whose answers a later one holds."
            )
        return None
    layers = {
        name: layer
        for name, layer in task.layers.items()
        if name in sections or name not in ANALYSES
    }
    return replace(task, conditions=conditions, layers=layers)


def _other_numbers(study: Study, bill: BillResult) -> Iterator[Note]:
    for row in bill.rows:
        if planned := study.planned_requests(str(row.model_id)):
            recorded = row.requests + row.failed + (row.missing or 0)
            if abs(recorded / planned - 1) > REQUESTS_TOLERANCE:
                note = OTHER_NUMBER.note(recorded=plural(recorded, "request"), planned=planned)
                yield note.about(str(row.model))
