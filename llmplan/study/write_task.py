"""`requests plan.yaml`: write one task of a plan, for one of its models."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from llmplan.batch.write.design import DesignToWrite, as_batch_options
from llmplan.batch.write.folder import BatchWriter
from llmplan.batch.write.options import RequestsOptions, WritingOptions
from llmplan.batch.write.result import RequestsResult
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.options import ModelOptions
from llmplan.corpus.columns import folded_name
from llmplan.counting.options import ExecutionOptions
from llmplan.errors import InputError, suggest
from llmplan.models.named import NamedModel, resolve_models
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import validate
from llmplan.requests.design import Design
from llmplan.requests.options import OneWindow
from llmplan.requests.slots import OtherTasks
from llmplan.study.flags import flags_as_keys
from llmplan.study.keys import EXECUTION, key_for_flag, usual_spelling
from llmplan.study.plan import Plan
from llmplan.study.read_plan import read_plan
from llmplan.study.tasks import CROSSED, Condition, Task
from llmplan.units import listing, percent
from llmplan.wording import Wording

SECTIONS_THAT_RUN_MODELS = ("cost", "hours")

SHARE_NOT_APPLIED = NoteKind(
    Importance.WARNING,
    "The plan prices this task for {share} of the documents. That does not say which, so it "
    "leaves none out here.",
    advice="Choose them with {--where}, or, if the prompt holds an earlier answer, keep only their "
    "lines in {--earlier}.",
)
NOT_SCALED = NoteKind(
    Importance.WARNING,
    "The plan prices {planned:,} documents, and only those at hand are written.",
)


class _TaskOnModel(NamedTuple):
    """One task of a plan, and its designs on one model."""

    plan: Plan
    catalogue: Catalogue
    task: Task
    model: NamedModel
    conditions: Sequence[Condition]


def write_task(path: str, flags: Mapping[str, Any]) -> RequestsResult:
    """Write the task that the flags name, with their design's flags laid over the plan's keys."""
    known = [*RequestsOptions.model_fields, "model", "schema"]
    if unknown := [name for name in flags if name not in known]:
        raise InputError(f"There is no option {unknown[0]!r}.{suggest(unknown[0], known)}")
    flags = {name: value for name, value in flags.items() if value is not None}
    writing = validate(WritingOptions, _among(flags, *WritingOptions.model_fields))
    keys = {name: flags[name] for name in flags if name not in WritingOptions.model_fields}
    plan, catalogue, task, model, conditions = _find(path, keys, writing.task)

    changes = {"batch": writing.batch, "models": [model.name]}
    changes |= dict(validate(ExecutionOptions, _among(flags, *EXECUTION)))
    if "window" in flags:  # as a key it went under `cost`, and the model may be one of `hours`
        changes |= dict(validate(OneWindow, _among(flags, "window")))
    designs = _designs(plan, task, conditions, changes)
    with _errors_of_keys(plan, task, conditions[0], flags):
        writer = BatchWriter(designs, model, writing, catalogue)
    result = writer.run()
    key_for = partial(key_for_flag, section="cost")
    notes = [note.with_plan_keys(key_for) for note in result.findings]
    return replace(result, findings=[*notes, *_size_notes(task, writing)])


def _find(path: str, keys: Mapping[str, Any], task_name: str | None) -> _TaskOnModel:
    """Return a task on the model that -m names, or else on its only one."""
    named = validate(ModelOptions, _among(keys, "models", "catalogue"))

    def read(laid_over: Mapping[str, Any]) -> tuple[Plan, Catalogue, Task]:
        layers, _ = flags_as_keys("cost", laid_over)
        plan = read_plan(path, layers)
        return plan, plan.load_catalogue(named.catalogue), _task_named(plan, task_name)

    # First without -m, which would replace the plan's models and so lose their own keys.
    plan, catalogue, task = read({**keys, "models": None, "model": None})
    name = _only_model(named.models or _models_of(task))
    conditions = _conditions_on(name, task, catalogue)
    if not conditions:
        plan, catalogue, task = read(keys)
        conditions = task.conditions_of("cost")
        [name] = conditions[0].options.models  # a path now starts at the plan's folder
    [model] = resolve_models([name], catalogue, approximate=task.corpus.approximate)
    return _TaskOnModel(plan, catalogue, task, model, conditions)


@contextmanager
def _errors_of_keys(
    plan: Plan, task: Task, condition: Condition, flags: Collection[str]
) -> Iterator[None]:
    """Give an error its line in the plan, if it names a key there for which no flag stands."""
    layer = task.layers["design"] | condition.layer
    try:
        yield
    except InputError as error:
        named = [usual_spelling(flag) for flag in error.wording.flags()]
        if not named or named[0] not in layer or named[0] in flags:
            raise
        with plan.errors_of(task, replace(condition, layer=layer)):
            raise


def _among(flags: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if usual_spelling(name) in names}


def _task_named(plan: Plan, name: str | None) -> Task:
    """Return the task of this name, which may be left out if the plan has only one."""
    if name is None and len(plan.tasks) == 1:
        return plan.tasks[0]
    if not plan.has_tasks:
        raise InputError(Wording("The plan lists no tasks, so leave out {--task}."))
    for task in plan.tasks:
        if folded_name(str(task.name)) == folded_name(name or ""):
            return task
    message = Wording(
        "{problem} Choose one with {--task}: the plan has {names}.",
        problem=f"There is no task {name!r}." if name else "A batch is for one task.",
        names=listing([str(task.name) for task in plan.tasks]),
    )
    raise InputError(message)


def _models_of(task: Task) -> list[str]:
    running = [each for each in task.conditions if each.section in SECTIONS_THAT_RUN_MODELS]
    return list(dict.fromkeys(name for each in running for name in each.options.models))


def _only_model(names: Sequence[str]) -> str:
    if len(names) != 1:
        several = f", such as {' or '.join(names)}" if names else ""
        message = Wording("A batch is for one model. Name one with {-m}{several}.", several=several)
        raise InputError(message)
    return names[0]


def _conditions_on(name: str, task: Task, catalogue: Catalogue) -> list[Condition]:
    """Return a task's designs on a model that the plan lists, by any of that model's names."""

    def id_of(model: str) -> str:
        return catalogue.find_model(model) or model

    for section in SECTIONS_THAT_RUN_MODELS:
        conditions = task.conditions_of(section)
        if its_own := [
            each for each in conditions if id_of(name) in map(id_of, each.options.models)
        ]:
            return its_own
    return []


def _designs(
    plan: Plan, task: Task, conditions: Sequence[Condition], changes: Mapping[str, object]
) -> list[DesignToWrite]:
    """Return a design for each of a task's crossed prompts."""
    names = [each.name for each in plan.tasks if each.name is not None]
    position = names.index(task.name) if task.name is not None else 0
    others = OtherTasks(earlier=names[:position], not_yet_run=names[position:])
    crossed = [key for key in CROSSED if len({vars(each.design)[key] for each in conditions}) > 1]
    designs = []
    for number, condition in enumerate(conditions, 1):
        with plan.errors_of(task, condition, "design"):
            if not condition.options.has_corpus:
                raise InputError(Wording("Requests need a corpus, and {--documents} has no text."))
            options = as_batch_options(condition.options, **changes)
            design = Design.of(options, plan.root, tasks=others)
        design = replace(design, in_plan=True, task=task.name)
        prompt = " + ".join(plan.paths.shortened(vars(condition.design)[key]) for key in crossed)
        designs.append(DesignToWrite(design, condition.design, prompt, number))
    return designs


def _size_notes(task: Task, writing: WritingOptions) -> list[Note]:
    """Return why a whole run has other documents than the plan has priced."""
    notes = []
    if task.share != 1:
        notes.append(SHARE_NOT_APPLIED.note(share=percent(task.share)))
    if task.design.scale_to:
        notes.append(NOT_SCALED.note(planned=task.design.scale_to))
    return [] if writing.show or writing.sample else notes
