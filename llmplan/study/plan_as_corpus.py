"""`cost plan.yaml`: a command that is given a plan works on that plan's tasks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, wraps
from os import PathLike
from pathlib import Path
from typing import Any

from llmplan.errors import InputError
from llmplan.plain import plain
from llmplan.result import Result
from llmplan.wording import Wording

PLAN_SUFFIXES = (".yaml", ".yml")


def taking_plans(function: Callable[..., Result[Any]], section: str) -> Callable[..., Result[Any]]:
    """Return a command's function, which now also takes a plan in place of its corpus."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result[Any]:
        # A corpus may be a generator, which can be gone through only once.
        arguments = tuple(map(plain, arguments))
        named = {key: plain(keywords[key]) for key in ("corpus", "paths") if key in keywords}
        corpus = [*arguments, *named.values()]
        may_be_plan = len(corpus) == 1 and not keywords.get("input_format")
        plan = _plan_named(corpus[0]) if may_be_plan else None
        if plan is None:
            return function(*arguments, **keywords | named)
        flags = {key: value for key, value in keywords.items() if key not in named}
        if section == "requests":
            from llmplan.study.write_task import write_task

            return write_task(plan, flags)
        return _run_section(plan, section, flags)

    return call


def _plan_named(corpus: object) -> str | None:
    """Return the plan that a corpus argument names, or None if it names only texts."""
    items = corpus if isinstance(corpus, list | tuple) else [corpus]
    names = [str(item) for item in items if isinstance(item, str | PathLike)]
    plans = [name for name in names if name.lower().endswith(PLAN_SUFFIXES)]
    if len(items) == 1:
        return next(iter(plans), None)
    if among_texts := [name for name in plans if _looks_like_a_plan(name)]:
        raise InputError(f"{among_texts[0]} is a plan, which names its own corpus. Give it alone.")
    return None


def _run_section(path: str, section: str, flags: Mapping[str, Any]) -> Result[Any]:
    """Return one analysis of a plan, with the command's flags laid over the plan's keys."""
    # These import every analysis, which a command on a corpus need not wait for.
    from llmplan.catalogue.options import CatalogueOptions
    from llmplan.counting.options import ExecutionOptions
    from llmplan.files import check_output, check_outside_corpus
    from llmplan.options import validate
    from llmplan.study.flags import flags_as_keys
    from llmplan.study.keys import EXECUTION, key_for_flag
    from llmplan.study.read_plan import read_plan
    from llmplan.study.run import run_plan

    execution = validate(ExecutionOptions, {key: flags[key] for key in EXECUTION & flags.keys()})
    overlays = validate(CatalogueOptions, {"catalogue": flags.get("catalogue", ())}).catalogue
    layers, plot = flags_as_keys(section, flags)
    try:
        plan = read_plan(path, layers)
    except InputError as error:
        if Path(path).is_file() and not _looks_like_a_plan(path):
            advice = Wording("To count it as a document, add {--input-format} text.")
            raise InputError(Wording.joined(error.wording, advice)) from error
        raise
    if plot:
        check_output(plot)
        check_outside_corpus(plot, plan.root, plan.corpora)
    study = run_plan(plan, plan.load_catalogue(overlays), execution, only=section)
    result = study.results[section]
    if plot:
        from llmplan.output.figure import save_figure

        save_figure(result.draw, plot)  # type: ignore[attr-defined]
    key_for = partial(key_for_flag, section=section)
    return replace(result, findings=[note.with_plan_keys(key_for) for note in result.findings])


def _looks_like_a_plan(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return any(line.startswith((b"version", b"corpus", b"tasks")) for line in file)
