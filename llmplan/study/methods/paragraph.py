"""`report --part paragraph`: the methods in one paragraph of a journal's length."""

from collections.abc import Iterator
from enum import IntEnum

from llmplan.corpus.methods import exclusion_sentences, filter_sentence
from llmplan.cost.result import CostResult
from llmplan.cost.totals import grand_total
from llmplan.hardware import hours_methods
from llmplan.hardware.hours_rows import HoursResult
from llmplan.output import estimates, prose
from llmplan.output.manuscript import Manuscript
from llmplan.study.methods import models, requests, usage, windows
from llmplan.study.methods.answers import answer_sentences
from llmplan.study.study import Study
from llmplan.units import listing, plural
from llmplan.version import __version__

TITLE = "Use of language models"
MOST_WORDS = 240  # so that it stays under 250 with its title


class _Need(IntEnum):
    """How much a passage is needed. The least needed go first if the paragraph is too long."""

    BACKGROUND = 0
    DETAIL = 1
    SETTINGS = 2
    ESSENTIAL = 3


def compose_paragraph(study: Study, lock_name: str) -> Manuscript:
    """Return the paragraph of a study that makes requests."""
    passages = [(need, text) for need, text in _passages(study, lock_name) if text]
    for passage in sorted(passages, key=lambda passage: passage[0]):
        is_too_long = sum(len(text.split()) for _, text in passages) > MOST_WORDS
        if is_too_long and passage[0] != _Need.ESSENTIAL:
            passages.remove(passage)
    manuscript = Manuscript(TITLE, figures=False, tidy=study.plan.paths.shortened)
    manuscript.paragraph(*(text for _, text in passages))
    return manuscript


def documents_sentence(study: Study) -> str:
    """Return how many documents the first task is planned for."""
    design, plan = study.runs[0].design, study.tense.of("plan", "planned")
    if design.counted is None:
        sentence = f"We {plan} for {plural(design.options.documents or 0, 'document')}."
    else:
        at_hand = plural(design.counted.totals[None].documents, design.options.split or "document")
        sentence = f"The corpus comprises {at_hand}."
        if design.scale != 1:
            planned = plural(design.options.scale_to or 0, design.options.split or "document")
            sentence = f"We {plan} for {planned}, taken to be like the {at_hand} that we counted."
    sizes = {
        (id(run.design.counted), run.design.options.documents, run.design.scale)
        for run in study.runs
    }
    if len(sizes) > 1 and design.task:
        [sentence] = prose.in_tasks([design.task], [sentence])
    return sentence


def _passages(study: Study, lock_name: str) -> Iterator[tuple[_Need, str | None]]:
    about, plan = study.plan.top.about, study.plan
    yield _Need.ESSENTIAL, about.task
    yield _Need.ESSENTIAL, _models(study)
    if study.bill:
        yield _Need.SETTINGS, " ".join(usage.access_sentences(study.bill, with_versions=False))
    yield _Need.ESSENTIAL, documents_sentence(study)
    yield _Need.ESSENTIAL, about.source
    if study.counted:
        notes = study.counted.notes
        yield (
            _Need.DETAIL,
            " ".join([filter_sentence(plan.corpus, notes), *exclusion_sentences(notes)]).strip(),
        )
    if plan.has_tasks:
        names = prose.names(prose.quoted(str(task.name)) for task in plan.tasks)
        has = study.tense.of("has", "had")
        yield _Need.ESSENTIAL, f"The study {has} {prose.few(len(plan.tasks), 'task')}: {names}."
        yield _Need.SETTINGS, " ".join(requests.settings_by_task(study))
    else:
        yield _Need.DETAIL, " ".join(requests.layout(study.runs))
        yield _Need.SETTINGS, " ".join(requests.sending_by_model(study.runs, with_answers=False))
    yield _Need.SETTINGS, _default_reasoning(study)
    yield _Need.BACKGROUND, requests.separate_calls(study)
    yield _Need.DETAIL, windows.in_brief(study)
    if len(requests.by_own_keys(study.runs)) == 1 and not (plan.has_tasks or study.bill):
        yield _Need.BACKGROUND, " ".join(answer_sentences(study.runs))
    yield _Need.ESSENTIAL, " ".join(usage.totals(study.bill) if study.bill else _resources(study))
    yield _Need.ESSENTIAL, about.validation
    yield (
        _Need.ESSENTIAL,
        study.tense.of(
            f"These are planned figures, which we calculated with llmplan {__version__}.",
            f"We took these figures from the run’s recorded usage, with llmplan {__version__}.",
        ),
    )
    yield (
        _Need.BACKGROUND,
        (
            f"The lock file, {lock_name}, records the settings and identifies each input, so that "
            f"a reader can {study.tense.of('calculate them again', 'check the design')}."
        ),
    )


def _models(study: Study) -> str:
    used = models.used_models(study)
    phrases = []
    if hosted := [model for model in used if model.hosted]:
        names = prose.names(_with_provider(model) for model in hosted)
        phrases.append(
            f"{names} through {prose.agree(hosted, 'its provider’s API', 'their providers’ APIs')}"
        )
    if local := [model.version for model in used if not model.hosted]:
        phrases.append(f"{prose.names(local)}, with open weights")
    use = study.tense.of("will use", "used")
    return f"We {use} {', and '.join(phrases)}." if phrases else ""


def _with_provider(model: models.UsedModel) -> str:
    facts = [model.provider] if model.entry.provider else []
    if model.version != model.name:
        facts.append(f"version {model.version}")
    return f"{model.name} ({', '.join(facts)})" if facts else model.name


def _default_reasoning(study: Study) -> str:
    """Return each model's own effort, where the plan leaves every model at its default."""
    designs = [run.condition.design for run in study.runs]
    if any(
        each.reasoning_effort or each.pilot or each.reasoning_tokens is not None for each in designs
    ):
        return ""
    model_designs = [each for run in study.runs for each in run.model_designs]
    by_effort = prose.grouped(
        (each.model.name, each.answers.effort) for each in model_designs if each.answers.effort
    )
    phrases = [
        f"{'off' if effort == 'none' else f'at {effort} effort'} on {prose.names(names)}"
        for effort, names in by_effort.items()
    ]
    be = study.tense.of("will be", "was")
    return f"Reasoning {be} left at its default: {'; '.join(phrases)}." if phrases else ""


def _resources(study: Study) -> Iterator[str]:
    if cost := study.result("cost", CostResult):
        total = grand_total(cost)
        tokens = [estimates.count(total.range_of("input_tokens"), "input token")]
        if total.output_tokens_high:
            tokens.append(estimates.count(total.range_of("output_tokens"), "output token"))
        days = {
            run.result.provenance.settings["date"]
            for run in study.runs
            if run.condition.section == "cost" and run.result
        }
        opening = "Over all the models, we" if len(cost.totals) > 1 else "We"
        volume = estimates.count(total.range_of("requests"), "request")
        yield f"{opening} expect {volume}, with {listing(tokens)}."
        yield (
            f"At the prices of {listing([prose.day(day) for day in sorted(days)])}, they will cost "
            f"{estimates.cost(total.range_of('total_usd'))}."
        )
    if hours := study.result("hours", HoursResult):
        yield from hours_methods.in_brief(hours)
