"""The items of the GUIDE-LLM checklist that a plan answers, and those that it cannot.

Item numbers follow version 1.1, from github.com/sfeuerriegel/llm-checklist.
"""

from collections.abc import Iterator
from typing import NamedTuple

from llmplan.hardware.memory_rows import MemoryResult
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import text_column
from llmplan.study.analyses import ANALYSES, ON_DESIGN
from llmplan.study.methods import usage
from llmplan.study.methods.models import used_models
from llmplan.study.methods.requests import has_settings, settings_by_task
from llmplan.study.study import Study
from llmplan.units import listing

CITATION = (
    "Feuerriegel, S., Barrie, C., Crockett, M. J., et al. (2026). A reporting checklist for large "
    "language models in behavioural science. Nature Human Behaviour. "
    "https://doi.org/10.1038/s41562-026-02492-7"
)


class ChecklistItem(NamedTuple):
    """An item of the checklist, and the plan's answer to it."""

    number: str
    topic: str
    answer: str


def write(manuscript: Manuscript, study: Study, lock_name: str) -> None:
    """Write the items that the plan answers, and then those that are left to the authors."""
    items = list(_answered(study))
    manuscript.heading("GUIDE-LLM checklist")
    purpose = (
        "GUIDE-LLM (Feuerriegel et al., 2026; version 1.1) lists what a study that uses language "
        "models should report."
    )
    if items:
        manuscript.paragraph(
            purpose,
            f"{manuscript.next_table} gives the items that this plan answers, in whole or in part.",
        )
        manuscript.table(
            "GUIDE-LLM items that the plan answers.",
            [
                text_column("Item", (item.number for item in items)),
                text_column("Topic", (item.topic for item in items)),
                text_column(
                    study.tense.of("As planned", "As run"), (item.answer for item in items)
                ),
            ],
        )
    else:
        manuscript.paragraph(purpose, "This plan answers none of its items.")
    manuscript.paragraph(f"Reference: {CITATION}")
    manuscript.heading("Still to do")
    manuscript.paragraph(
        "No plan can supply the following. The authors must add them before submission."
    )
    manuscript.bullets(list(_still_to_do(study, lock_name)))


def _answered(study: Study) -> Iterator[ChecklistItem]:
    models = used_models(study)
    templates = [run.design.template for run in study.runs]
    about = study.plan.top.about
    if about.task:
        yield ChecklistItem("A.1", "Purpose", about.task)
    if models:
        versions = prose.names(f"{model.version} ({model.provider})" for model in models)
        access = usage.access_sentences(study.bill) if study.bill else ()
        yield ChecklistItem("B.1", "Models", " ".join([f"{versions}.", *access]))
    if models and study.has_requests:
        ways = prose.names("API" if model.hosted else "local" for model in models)
        yield ChecklistItem("B.2", "Access", f"{prose.capital(ways)} access, in separate calls.")
    if study.has_requests or any(has_settings(run.condition.design) for run in study.runs):
        yield ChecklistItem("B.3", "Settings", " ".join(settings_by_task(study)))
    memory = study.result("memory", MemoryResult)
    if memory and memory.rows[0].train:
        yield ChecklistItem("B.4", "Customisation", "Fine-tuning, as described under Hardware.")
    if study.has_requests:
        yield ChecklistItem("B.5", "Memory between calls", _memory_between_calls(study))
    if any(template.literals_of("user") for template in templates):
        yield ChecklistItem("C.1", "Exact prompt", "In Appendix A.")
    if study.has_prompt:
        has_system = any("system" in template.roles for template in templates)
        answer = "In Appendix A." if has_system else "None."
        yield ChecklistItem("C.2", "System message", answer)
    if about.validation:
        yield ChecklistItem("E.1", "Validation", about.validation)
    if resources := list(_resources(study)):
        yield ChecklistItem("Optional", "Computing resources", " ".join(resources))


def _memory_between_calls(study: Study) -> str:
    chained = [str(run.task.name) for run in study.runs if run.design.template.earlier_tasks]
    if not chained:
        return "None: no request carries an earlier one."
    return f"None, but that the requests of {prose.tasks(chained)} hold an earlier task’s answer."


def _resources(study: Study) -> Iterator[str]:
    """Yield what each analysis says of the resources needed, starting with the requests'."""
    if study.bill:
        yield from usage.totals(study.bill)
    for section in sorted(study.results, key=lambda section: section not in ON_DESIGN):
        resources = ANALYSES[section].resources
        if resources and not (study.bill and ANALYSES[section].access):
            yield from resources(study.results[section])


def _still_to_do(study: Study, lock_name: str) -> Iterator[str]:
    models = used_models(study)
    about = study.plan.top.about
    if about.task:
        yield "Oversight (A.2): who checked the models’ output."
    else:
        yield "Purpose and oversight (A.1, A.2): what the models were for, and who checked them."
    if study.bill:
        answered = [str(row.model) for row in study.bill.rows if row.requests]
        if undated := [name for name in answered if name not in study.bill.days]:
            yield f"Access dates (B.1): when {prose.names(undated)} answered."
    elif models:
        yield "Access dates (B.1): when each model was used, and the exact version that answered."
    else:
        yield "Models and access dates (B.1, B.2): which models were used, how and when."
    if unclear := [model.name for model in models if model.may_be_base_or_chat]:
        yield f"Variant (B.1): whether base or instruction-tuned {prose.names(unclear)} was used."
    designs = [run.condition.design for run in study.runs]
    unstated = []
    if any(design.temperature is None for design in designs):
        unstated.append("how answers were sampled")
    if any(design.max_output_tokens is None for design in designs):
        unstated.append("the limit on output")
    unstated.append("any other setting that differs from the default")
    yield f"Settings (B.3): {listing(unstated)}."
    yield "Customisation (B.4): whether fine-tuning, retrieval, web search or tools were used."
    unprompted = [
        run.task.name for run in study.runs if not run.design.template.literals_of("user")
    ]
    if len(unprompted) == len(study.runs):
        yield "Prompt (C.1): its exact text. No figure above includes a user prompt."
    elif unprompted:
        where = f" for {prose.tasks(map(str, unprompted))}" if study.plan.has_tasks else ""
        yield f"Prompt (C.1): its exact text{where}. Some figures above include no user prompt."
    personal_data = "Personal data (D.1): whether the texts hold any, and how they were protected."
    if any(model.hosted for model in models):
        personal_data += " An API sends the documents to its provider."
    yield personal_data
    if about.validation:
        yield "Validation (E.1): its result."
    else:
        yield "Validation (E.1): how the output was compared with human judgement, and the result."
    yield "Post-processing (E.2): how answers were parsed, and what became of unusable ones."
    yield f"Materials (F.1): where the code that calls the models, and {lock_name}, can be found."
    yield "Interests (G.1): funding from, or ties to, any company with a stake in language models."
    priced = study.models.get("cost", ())
    if unsourced := [model.name for model in priced if model.entry and not model.entry.source]:
        yield f"Prices: the source of the price of {prose.names(unsourced)}."
