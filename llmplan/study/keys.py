"""The sections of a plan and their keys, which are the commands' own options."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from llmplan.catalogue.options import CatalogueOptions
from llmplan.corpus.options import CorpusOptions
from llmplan.counting.options import ExecutionOptions, SampleOptions
from llmplan.options import Options
from llmplan.requests.options import DesignOptions, GenerationSettings, OneWindow
from llmplan.study.analyses import ANALYSES, ON_CORPUS, ON_DESIGN

LONGEST_ABOUT = 5000  # characters


def _as_sentence(text: str) -> str:
    words = " ".join(text.split())
    return words if not words or words.rstrip("\"'”’)").endswith((".", "!", "?")) else f"{words}."


Sentences = Annotated[str, Field(max_length=LONGEST_ABOUT), AfterValidator(_as_sentence)]


class About(Options):
    """What only the authors can say of their study. A report gives each as it is written."""

    task: Sentences | None = None  # what the models are asked to do
    source: Sentences | None = None  # where the corpus comes from
    validation: Sentences | None = None  # how the answers will be checked


class TopLevelKeys(CatalogueOptions):
    """The keys of a plan that belong to no section."""

    version: int
    title: str | None = None
    about: About = About()


class CorpusSection(CorpusOptions, SampleOptions):
    """The keys under `corpus`, which every analysis of the corpus shares."""


class DesignSection(GenerationSettings, OneWindow, DesignOptions):
    """The keys under `design`, which every analysis of the requests shares."""


SHARED_SECTIONS: Mapping[str, type[Options]] = {"corpus": CorpusSection, "design": DesignSection}
SECTIONS: Mapping[str, type[Options]] = {
    **SHARED_SECTIONS,
    **{name: analysis.options for name, analysis in ANALYSES.items()},
}

# Options that change no figure, and so are no part of a plan.
EXECUTION = frozenset(ExecutionOptions.model_fields)
OUTPUTS = frozenset({"plot", "per_document", "explain"})
# Keys whose values may be paths.
PATH_KEYS = frozenset(
    {"paths", "prompt", "system", "messages", "examples", "schema", "pilot"}
    | {"parallel", "udhr", "file", "models"}
)
PER_TASK = ("design", *ON_DESIGN)  # the sections that only a plan's tasks take
_FROM_PYTHON = ("texts", "data", "prompt_text", "system_text")

_KEY_OF_FIELD = {"corpus": "paths", "json_schema": "schema"}
_OTHER_SPELLINGS = {"model": "models", "batch_size": "concurrency", **_KEY_OF_FIELD}


def _keys_of(section: str) -> dict[str, str]:
    # A lock must verify on a machine that lacks the `device`.
    elsewhere = {"catalogue", "names", "device", "words", *_FROM_PYTHON, *EXECUTION, *OUTPUTS}
    if section in ON_CORPUS:
        elsewhere |= {*CorpusSection.model_fields, *DesignOptions.model_fields}
    fields = [name for name in SECTIONS[section].model_fields if name not in elsewhere]
    return {_KEY_OF_FIELD.get(name, name): name for name in fields}


# By section, each key and the field that it sets.
KEYS: Mapping[str, Mapping[str, str]] = {section: _keys_of(section) for section in SECTIONS}


def usual_spelling(key: str) -> str:
    """Return a key as a lock spells it. It may be typed as its flag is, with hyphens."""
    plain = key.strip().lstrip("-").replace("-", "_").lower()
    return _OTHER_SPELLINGS.get(plain, plain)


def key_for_flag(flag: str, section: str) -> str | None:
    """Return where a plan says what this flag of the section's command does: `design.pack`."""
    key = "models" if flag == "-m" else usual_spelling(flag)
    if key == "catalogue":
        return key
    homes = [section]
    if section in SHARED_SECTIONS or section in ON_CORPUS:
        homes += SHARED_SECTIONS
    # Any section on the design may narrow the window, but only `context` has windows of its own.
    if key == "window" and section in ON_CORPUS and section != "context":
        homes = ["design"]
    return next((f"{home}.{key}" for home in homes if key in KEYS[home]), None)
