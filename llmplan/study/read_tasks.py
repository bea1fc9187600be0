"""A plan's tasks, each spread out into the designs that its prompts and its models make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

from pydantic import Field, ValidationError

from llmplan.corpus.columns import folded_name
from llmplan.errors import InputError, suggest
from llmplan.options import Options, OptionsT, OrPercentage, choices_of, describe
from llmplan.requests.options import GenerationSettings, RunOptions
from llmplan.requests.slots import DOCUMENT_NAME
from llmplan.study import keys
from llmplan.study.analyses import ANALYSES, ON_DESIGN
from llmplan.study.keys import CorpusSection, DesignSection
from llmplan.study.layers import Layer, WrittenValue, laid_over, read_layer, values_of
from llmplan.study.tasks import CROSSED, Condition, Task, at_its_line
from llmplan.wording import Wording
from llmplan.yamlfile import KeyPath, YamlFile

MOST_TASKS = 100
MOST_DESIGNS = 1000  # in one task, which crossed prompts and models with keys of their own make
TASK_SECTIONS = ("corpus", "design", *ON_DESIGN)
_DESCRIBED_CORPUS = ("documents", "tokens_per_document", "words_per_document")
_TASK_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")  # what can stand between braces


class _TaskKeys(Options):
    name: str
    share: Annotated[float, Field(ge=1e-9, le=1), OrPercentage] = 1


@dataclass(frozen=True)
class WrittenTask:
    """A task as the plan has it. A plan without tasks is one task that has no name."""

    name: str | None
    share: float
    layers: Mapping[str, Layer]  # by section


def written_tasks(file: YamlFile) -> list[WrittenTask]:
    """Return the tasks under `tasks`, or the one task of a plan that has none."""
    items = file.data.get("tasks")
    if not items:
        return [WrittenTask(None, 1, {})]
    if not isinstance(items, list) or len(items) > MOST_TASKS:
        problem = f"tasks must be a list of up to {MOST_TASKS}, each starting with `- name:`."
        raise file.error(("tasks",), problem)
    tasks: list[WrittenTask] = []
    for position, item in enumerate(items):
        task = _written_task(file, item, ("tasks", position))
        _check_name(file, str(task.name), tasks, ("tasks", position, "name"))
        tasks.append(task)
    return tasks


def spread_out(
    file: YamlFile,
    written: WrittenTask,
    inherited: Mapping[str, Layer],
    sections: Sequence[str],
    flags: Mapping[str, Layer],
) -> Task:
    """Return a task with the options of each design that it makes in each of these `sections`.

    Its own keys lie over the plan's, a model's over those, and a command's `flags` over all.
    """
    layers = {name: _in_force(name, inherited, written, flags) for name in TASK_SECTIONS}
    layers["cost"].pop("vary", None)  # each variant is spread out by itself
    _inherit_models_with_own_keys(layers, sections)
    corpus = validate(file, CorpusSection, layers["corpus"], "corpus")
    _check_grouping(file, corpus, layers["corpus"])
    designs = list(_crossed(file, layers["design"]))
    design = validate(file, DesignSection, designs[0], "design")
    conditions = [
        condition for section in sections for condition in _conditions(file, section, layers, flags)
    ]
    if len(conditions) > MOST_DESIGNS:
        raise file.error(
            ("design",), f"this makes more than the limit of {MOST_DESIGNS:,} designs."
        )
    if not sections:  # a report still describes the requests
        conditions = [_only_described(file, corpus, layers["corpus"], layer) for layer in designs]
    in_use = {name: layers[name] for name in ("corpus", "design", *sections)}
    return Task(written.name, written.share, corpus, design, conditions, in_use)


def validate(file: YamlFile, kind: type[OptionsT], layer: Layer, section: str) -> OptionsT:
    """Return a layer's keys as options, or raise an error at the line of the first bad one."""
    for key in keys.PATH_KEYS & layer.keys():
        names = layer[key].value if isinstance(layer[key].value, list) else [layer[key].value]
        if "-" in names:
            raise file.error(layer[key].place, "standard input cannot be verified. Name a file.")
    try:
        return kind.model_validate(values_of(layer))
    except ValidationError as error:
        problem = error.errors()[0]
    if not problem["loc"]:  # several keys do not go together
        conflict = InputError(Wording("{problem}.", problem=describe(problem)))
        raise at_its_line(file, conflict, section, layer)
    key, within = str(problem["loc"][0]), problem["loc"][1:]
    hint = ""
    if problem["type"] == "literal_error":
        hint = suggest(str(problem["input"]), choices_of(kind.model_fields[key]))
    message = Wording(
        "{section}.{key}: {problem}.{hint}",
        section=section,
        key=key,
        problem=describe(problem),
        hint=hint,
    )
    place = layer[key].place if key in layer else (section,)
    raise file.error((*place, *within), message)


def _written_task(file: YamlFile, item: Any, place: KeyPath) -> WrittenTask:
    if not isinstance(item, dict):
        raise file.error(place, "a task must be a set of `key: value` entries, with a `name`.")
    known = ["name", "share", *TASK_SECTIONS]
    for typed in item:
        if typed not in known:
            homes = [
                name for name in TASK_SECTIONS if keys.usual_spelling(typed) in keys.KEYS[name]
            ]
            hint = f" It belongs under the task's {homes[0]}." if homes else suggest(typed, known)
            hint = hint or f" Its keys are {', '.join(known)}."
            raise file.error((*place, typed), f"unknown key {typed!r} in a task.{hint}")
    own = {key: item[key] for key in _TaskKeys.model_fields if item.get(key) is not None}
    if "name" not in own:
        raise file.error(place, "this task has no `name`.")
    layer = {key: WrittenValue(value, (*place, key)) for key, value in own.items()}
    task = validate(file, _TaskKeys, layer, "tasks")
    sections = [name for name in TASK_SECTIONS if name in item]
    layers = {name: read_layer(file, name, item[name], (*place, name)) for name in sections}
    if varied := layers.get("cost", {}).get("vary"):
        raise file.error(
            varied.place, "vary is for the whole study. Give it under the plan's cost."
        )
    return WrittenTask(task.name.strip(), task.share, layers)


def _check_name(file: YamlFile, name: str, earlier: Sequence[WrittenTask], place: KeyPath) -> None:
    if not _TASK_NAME.fullmatch(name):
        raise file.error(place, "a task's name is up to 60 letters, digits, spaces, `_` and `-`.")
    if folded_name(name) == DOCUMENT_NAME:
        raise file.error(place, "{text} is the document, so a task needs another name.")
    if folded_name(name) in [folded_name(str(task.name)) for task in earlier]:
        raise file.error(place, f"an earlier task is named {name!r} too.")


def _in_force(
    section: str, inherited: Mapping[str, Layer], task: WrittenTask, flags: Mapping[str, Layer]
) -> Layer:
    """Return a section's keys for one task: the plan's, then the task's, and then the flags."""
    layer = inherited.get(section, {})
    for own in (task.layers, flags):
        # A corpus and a description of one stand in for each other.
        if section == "corpus" and "documents" in laid_over({}, own.get("design", {})):
            layer = {}
        if section == "design" and "paths" in laid_over({}, own.get("corpus", {})):
            layer = {key: written for key, written in layer.items() if key not in _DESCRIBED_CORPUS}
        layer = laid_over(layer, own.get(section, {}))
    return layer


def _inherit_models_with_own_keys(layers: Mapping[str, Layer], sections: Sequence[str]) -> None:
    """Let a section that names no models take those that have keys of their own, with the keys."""
    lists = [layers[name].get("models") for name in sections if ANALYSES[name].access]
    named = [models for models in lists if models]
    if not any(models.own_keys for models in named):
        return
    names = [name for models in named for name in models.value]
    own_keys = {name: own for models in named for name, own in models.own_keys.items()}
    for section in sections:
        if not ANALYSES[section].access and "models" not in layers[section]:
            every_model = list(dict.fromkeys(names))
            layers[section]["models"] = replace(named[0], value=every_model, own_keys=own_keys)


def _check_grouping(file: YamlFile, corpus: CorpusSection, layer: Layer) -> None:
    alternatives = [name for text in corpus.text for name in text.split("|")]
    text_columns = set(map(folded_name, [*corpus.text, *alternatives]))
    if not text_columns.isdisjoint(map(folded_name, corpus.by)):
        raise file.error(
            layer["by"].place,
            "corpus.by names the text column. Groups' names go into the lock and the report, so "
            "group by another.",
        )


def _crossed(file: YamlFile, design: Layer) -> Iterator[Layer]:
    """Yield a design for each combination of the listed prompts and system messages."""
    if "messages" in design and not isinstance(design["messages"].value, str):
        problem = "messages names one file, so that the lock holds none of the prompt's text."
        raise file.error(design["messages"].place, problem)
    alternatives = []
    for key in (key for key in CROSSED if key in design and isinstance(design[key].value, list)):
        files, place = design[key].value, design[key].place
        if len(set(map(str, files))) < len(files):
            raise file.error(place, f"{key} lists a file twice. To repeat requests, give `runs`.")
        written = [WrittenValue(name, (*place, position)) for position, name in enumerate(files)]
        alternatives.append([{key: each} for each in written])
    for combination in product(*alternatives):
        yield design | {key: written for choice in combination for key, written in choice.items()}


def _conditions(
    file: YamlFile, section: str, layers: Mapping[str, Layer], flags: Mapping[str, Layer]
) -> Iterator[Condition]:
    """Yield a condition for each crossed prompt on each set of models that share their keys."""
    for models, own_keys in _models_by_keys(layers[section].get("models")):
        design = laid_over(laid_over(layers["design"], own_keys), flags.get("design", {}))
        analysis = layers[section] | ({"models": models} if models else {})
        if "window" in own_keys:  # a model's own window outranks the section's
            analysis.pop("window", None)
        for crossed in _crossed(file, design):
            stated = validate(file, DesignSection, crossed, "design")
            priced = {k: v for k, v in crossed.items() if k not in GenerationSettings.model_fields}
            layer = layers["corpus"] | priced | analysis
            options = validate(file, ANALYSES[section].options, layer, section)
            assert isinstance(options, RunOptions)
            yield Condition(section, options, stated, layer, has_own_keys=bool(own_keys))


def _models_by_keys(models: WrittenValue | None) -> Iterator[tuple[WrittenValue | None, Layer]]:
    """Yield the models that have no keys of their own together, and each of the others alone."""
    if models is None or not models.own_keys:
        yield models, {}
        return
    if plain := [name for name in models.value if not models.own_keys.get(name)]:
        yield replace(models, value=plain), {}
    for position, name in enumerate(models.value):
        if own_keys := models.own_keys.get(name):
            yield WrittenValue([name], (*models.place, position)), own_keys


def _only_described(
    file: YamlFile, corpus: CorpusSection, corpus_layer: Layer, layer: Layer
) -> Condition:
    """Return a design that no analysis takes, and that therefore needs no corpus and no models."""
    design = validate(file, DesignSection, layer, "design")
    values = {**dict(design), **dict(corpus)}
    return Condition(None, RunOptions.model_construct(**values), design, corpus_layer | layer)
