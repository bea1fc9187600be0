"""The methods text on the models: which, from whom, and in which version."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from llmplan.catalogue.model import Model
from llmplan.hardware.memory_rows import MemoryResult
from llmplan.hub import is_hub_id
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import Tense, agree, number_column, text_column
from llmplan.study.analyses import ANALYSES
from llmplan.study.study import Study

# The providers whose names are not their ids with a capital.
_PROVIDERS = {
    "openai": "OpenAI",
    "xai": "xAI",
    "deepseek": "DeepSeek",
    "together": "Together AI",
    "aws": "Amazon Bedrock",
    "azure": "Microsoft Azure",
    "vertex": "Vertex AI",
    "openrouter": "OpenRouter",
}
_DATED = re.compile(r".*-\d{4}-?\d\d-?\d\d")
NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class UsedModel:
    """A model that the study plans to use, through an API or on its own hardware."""

    name: str  # as the plan gives it
    id: str
    entry: Model
    hosted: bool
    recorded_versions: Sequence[str] = ()  # those that answered, where there are results

    @property
    def provider(self) -> str:
        """Who serves the model."""
        if not self.hosted:
            return "open weights"
        id = self.entry.provider or ""
        return _PROVIDERS.get(id.lower(), prose.capital(id)) or NOT_RECORDED

    @property
    def may_be_base_or_chat(self) -> bool:
        """Whether one entry serves a base model and its chat model, and the plan names neither."""
        serves_both = self.entry.tokenizer in self.entry.aliases
        return serves_both and not self.hosted and not is_hub_id(self.name)

    @property
    def version(self) -> str:
        """The most exact name that the results, the plan or the catalogue has."""
        if self.recorded_versions and self.hosted:
            return ", ".join(self.recorded_versions)
        if _DATED.fullmatch(self.name):
            return self.name
        if not self.hosted:
            return self.name if is_hub_id(self.name) else self.entry.hub_id or self.id
        dated = [alias for alias in self.entry.aliases if _DATED.fullmatch(alias)]
        return self.entry.api_id or (dated[0] if len(dated) == 1 else self.id)


def used_models(study: Study) -> list[UsedModel]:
    """Return the models that are priced, timed or sized, or else those of `context`."""
    used = [
        UsedModel(model.name, model.id, model.entry, hosted=ANALYSES[section].access == "api")
        for section, models in study.models.items()
        for model in models
        if ANALYSES[section].access and model.entry
    ]
    memory = study.result("memory", MemoryResult)
    if memory and not study.bill:  # that a model was sized does not show that it was run
        sized = [case.model for case in memory.cases if case.model.architecture.layers]
        used += [UsedModel(model.name, model.id, model.entry, hosted=False) for model in sized]
    if not used:
        used = [
            UsedModel(model.name, model.id, model.entry, hosted=not model.entry.architecture)
            for model in study.models.get("context", ())
            if model.entry
        ]
    if bill := study.bill:
        versions = {row.model_id: bill.versions.get(str(row.model), ()) for row in bill.rows}
        used = [replace(model, recorded_versions=versions.get(model.id, ())) for model in used]
    return list({(model.id, model.hosted): model for model in used}.values())


def write(manuscript: Manuscript, study: Study) -> None:
    """Write the section on the models."""
    models = used_models(study)
    if not models:
        return
    source = study.catalogue.name_in_methods
    manuscript.heading(agree(models, "Model", "Models"))
    if len(models) == 1:
        manuscript.paragraph(
            _coverage(models, study.tense), *_facts(models[0], source), *retirements(models)
        )
        return
    manuscript.paragraph(
        _coverage(models, study.tense),
        study.tense.of(
            f"{manuscript.next_table} gives their versions, knowledge cutoffs and context windows, "
            f"as {source} records them.",
            f"{manuscript.next_table} gives their versions, and from {source} their knowledge "
            "cutoffs and context windows.",
        ),
        *retirements(models),
    )
    _table(manuscript, models)


def _coverage(models: Sequence[UsedModel], tense: Tense) -> str:
    kinds = []
    if hosted := [model.name for model in models if model.hosted]:
        access = agree(hosted, "its provider’s API", "their providers’ APIs")
        kinds.append(f"{prose.names(hosted)}, accessed through {access}")
    if local := [model.name for model in models if not model.hosted]:
        kinds.append(f"{prose.names(local)}, whose weights are open and can be run locally")
    count = f"{prose.few(len(models), 'model')}: " if len(models) > 1 else ""
    return f"{tense.of('The plan covers', 'We used')} {count}{'; and '.join(kinds)}."


def _facts(model: UsedModel, source: str) -> Iterator[str]:
    entry = model.entry
    facts = []
    if model.hosted and entry.provider:
        facts.append(f"its provider ({model.provider})")
    if model.version != model.name and not model.recorded_versions:
        facts.append(f"its version ({model.version})")
    if entry.knowledge_cutoff:
        facts.append(f"its knowledge cutoff ({prose.day(entry.knowledge_cutoff)})")
    if entry.context_window:
        facts.append(f"its context window ({entry.context_window:,} tokens)")
    if facts:
        yield f"We take {prose.names(facts)} from {source}."
    if not entry.knowledge_cutoff:
        yield "No knowledge cutoff is recorded."


def retirements(models: Sequence[UsedModel]) -> Iterator[str]:
    """Yield the day on which each model retires, where that is known."""
    retiring = [(model.name, model.entry.retires) for model in models if model.entry.retires]
    for day, names in prose.grouped(retiring).items():
        yield f"The retirement date of {prose.names(names)} is {prose.day(day)}."


def _table(manuscript: Manuscript, models: Sequence[UsedModel]) -> None:
    cutoffs = [prose.day(model.entry.knowledge_cutoff or NOT_RECORDED) for model in models]
    windows = [model.entry.context_window or NOT_RECORDED for model in models]
    manuscript.table(
        "Models. The knowledge cutoff is the stated end of a model’s training data.",
        [
            text_column("Model", (model.name for model in models)),
            text_column("Provider", (model.provider for model in models)),
            text_column("Version", (model.version for model in models)),
            text_column("Knowledge cutoff", cutoffs),
            number_column("Window (tokens)", windows),
        ],
    )
