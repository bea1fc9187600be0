"""Runs a plan through the commands' own functions, reading each corpus once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from llmplan.catalogue.catalogue import Catalogue
from llmplan.counting.options import ExecutionOptions
from llmplan.hub import pinned_revisions
from llmplan.requests.design import AnswersByTask, Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.model_design import design_for_model
from llmplan.requests.options import OneWindow
from llmplan.requests.slots import OtherTasks
from llmplan.requests.workload import build_workload
from llmplan.result import Result
from llmplan.study.analyses import ANALYSES, ON_CORPUS, ON_DESIGN, Materials
from llmplan.study.choose_models import choose_models
from llmplan.study.plan import Plan
from llmplan.study.read_corpora import count_corpora, same_corpus
from llmplan.study.study import DesignRun, Study
from llmplan.study.tasks import Condition, Task
from llmplan.study.totals import add_up


def run_plan(
    plan: Plan,
    catalogue: Catalogue,
    execution: ExecutionOptions,
    *,
    only: str | None = None,
    method: CountingMethod = CountingMethod.WHOLE_MESSAGES,
    revisions: Mapping[str, str] | None = None,
) -> Study:
    """Return the results of a plan, or of `only` one of its analyses of the requests.

    `revisions` are the commits at which to fetch files from Hugging Face, by repository.
    """
    with pinned_revisions(revisions or {}) as used:
        study = _run_plan(plan, catalogue, execution, only, method)
        for model in study.all_models if study.tokenizes and only is None else ():
            model.tokenizer  # noqa: B018 (fetches it for the lock, while its revision is pinned)
    return replace(study, revisions=used)


def _run_plan(
    plan: Plan,
    catalogue: Catalogue,
    execution: ExecutionOptions,
    only: str | None,
    method: CountingMethod,
) -> Study:
    """Return a plan's results. Whatever can fail before a long count does so."""
    if only:
        plan = replace(plan, analyses={})
    plan, models = choose_models(plan, catalogue)
    # A command on a plan with variants gives only their rows.
    runs = [] if only == "cost" and plan.variations else _prepare_all(plan, catalogue, method, only)
    for name, tasks in plan.variations.items() if only in (None, "cost") else ():
        varied, _ = choose_models(replace(plan, tasks=tasks, analyses={}), catalogue)
        runs += [replace(run, variant=name) for run in _prepare_all(varied, catalogue, method)]
    with plan.errors_in("count", "models"):
        for model in models.get("count", ()):
            model.tokenizer  # noqa: B018 (fetches it, so that a failure has its line)

    materials = Materials(catalogue, plan.root, method)
    results = _run(plan, materials, [name for name in plan.analyses if name not in ON_CORPUS])
    runs, counted = count_corpora(plan, runs, models.get("count", ()), execution)
    materials = replace(materials, counted=counted)
    results |= _run(plan, materials, [name for name in plan.analyses if name in ON_CORPUS])
    runs = _run_designs(plan, materials, runs)
    for section in ON_DESIGN:
        if its_runs := [run for run in runs if run.condition.section == section]:
            results[section] = add_up(plan, section, its_runs, with_whole_study=only is not None)
    planned = [run for run in runs if run.variant is None]
    varied_runs = [run for run in runs if run.variant is not None]

    results = {section: results[section] for section in ANALYSES if section in results}
    plan = _with_chosen_defaults(plan, planned, results)
    return Study(plan, catalogue, {}, method, planned, varied_runs, counted, models, results)


def _prepare_all(
    plan: Plan, catalogue: Catalogue, method: CountingMethod, only: str | None = None
) -> list[DesignRun]:
    return [
        _prepare(plan, task, condition, catalogue, method)
        for task in plan.tasks
        for condition in task.conditions
        if only in (None, condition.section)
    ]


def _prepare(
    plan: Plan, task: Task, condition: Condition, catalogue: Catalogue, method: CountingMethod
) -> DesignRun:
    """Return a design with its files read, and refuse it if it cannot work on one of its models."""
    options = condition.options
    names = [each.name for each in plan.tasks if each.name is not None]
    position = names.index(task.name) if task.name is not None else 0
    others = OtherTasks(earlier=names[:position], not_yet_run=names[position:])
    with plan.errors_of(task, condition, "design"):
        design = Design.of(options, plan.root, tasks=others, method=method)
    design = replace(design, in_plan=True, task=task.name, share=task.share)

    models_of = ANALYSES[condition.section].models if condition.section else None
    models = models_of(options, catalogue) if models_of else []
    with plan.errors_of(task, condition, key="models"):
        for model in models if design.tokenizes else ():
            model.tokenizer  # noqa: B018 (fetches it, so that a failure has its line)
    window = options.window if isinstance(options, OneWindow) else None
    with plan.errors_of(task, condition):
        model_designs = [design_for_model(design, model, window) for model in models]
    return DesignRun(task, condition, design, model_designs)


def _run(plan: Plan, materials: Materials, sections: Iterable[str]) -> dict[str, Result[Any]]:
    results = {}
    for section in sections:
        with plan.errors_in(section, ANALYSES[section].main_key):
            results[section] = ANALYSES[section].run(plan.analyses[section], materials)
    return results


def _run_designs(plan: Plan, materials: Materials, runs: Sequence[DesignRun]) -> list[DesignRun]:
    """Return the runs with their results. Tasks come in order, so earlier answers are known."""
    done: list[DesignRun] = []
    for run in runs:
        design = replace(run.design, earlier_answers=_earlier_answers(run, done))
        result = None
        if section := run.condition.section:
            with plan.errors_of(run.task, run.condition):
                result = ANALYSES[section].run(design.options, replace(materials, design=design))
        done.append(replace(run, design=design, result=result))
    return done


def _earlier_answers(run: DesignRun, done: Sequence[DesignRun]) -> AnswersByTask:
    """Return the answers of each model in each earlier task that a design has a slot for."""
    answers: dict[str, dict[str, Any]] = {name: {} for name in run.design.template.earlier_tasks}
    for earlier in done:
        is_alike = (earlier.condition.section, earlier.variant) == (
            run.condition.section,
            run.variant,
        )
        if earlier.task.name in answers and is_alike:
            by_model = answers[str(earlier.task.name)]
            is_same_corpus = same_corpus(earlier.task.corpus, run.task.corpus)
            for model_design in earlier.model_designs:
                if model_design.model.id not in by_model:  # of crossed prompts, the first
                    workload = build_workload(earlier.design, model_design)
                    by_model[model_design.model.id] = workload.answers(same_corpus=is_same_corpus)
    return answers


def _with_chosen_defaults(
    plan: Plan, runs: Sequence[DesignRun], results: dict[str, Result[Any]]
) -> Plan:
    """Return the plan with what each command chose by itself written in."""
    for section, options in plan.analyses.items():
        if chosen_defaults := ANALYSES[section].chosen_defaults:
            plan = plan.with_options(section, **chosen_defaults(options, results[section]))
    tasks = {task.name: task for task in plan.tasks}
    for run in runs:
        section = run.condition.section or ""
        if run.result and (chosen_defaults := ANALYSES[section].chosen_defaults):
            chosen = chosen_defaults(run.design.options, run.result)
            tasks[run.task.name] = tasks[run.task.name].with_options(section, **chosen)
    return replace(plan, tasks=list(tasks.values()))
