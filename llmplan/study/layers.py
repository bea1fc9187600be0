"""The keys of a plan as they are written, and how a task's or a model's lie over the plan's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from llmplan.errors import suggest
from llmplan.study import keys
from llmplan.study.analyses import ON_DESIGN
from llmplan.study.keys import KEYS, SECTIONS, TopLevelKeys
from llmplan.yamlfile import KeyPath, YamlFile

TOP = ""  # stands for the top level, where a section's name is needed

_OUTPUT_GIVEN = ("output_tokens", "output_ratio", "reasoning_tokens")
_MESSAGES_APART = ("prompt", "system", "examples")
# A key displaces the inherited keys that cannot go with it.
_DISPLACES: Mapping[str, Iterable[str]] = {
    "pilot": _OUTPUT_GIVEN,
    **dict.fromkeys(_OUTPUT_GIVEN, ("pilot", "pilot_pack")),
    "messages": _MESSAGES_APART,
    **dict.fromkeys(_MESSAGES_APART, ("messages",)),
    "documents": ("scale_to", "distinct"),
    "tokens_per_document": ("words_per_document",),
    "words_per_document": ("tokens_per_document",),
}


@dataclass
class WrittenValue:
    """One key's value, and where the plan has it."""

    value: Any  # None, or an empty list, takes back an inherited value
    place: KeyPath
    # For `models`: by a model's name, the design keys that the plan gives to it alone.
    own_keys: dict[str, "Layer"] = field(default_factory=dict)


Layer = dict[str, WrittenValue]  # by the usual spelling of each key


def read_layer(file: YamlFile, section: str, written: object, place: KeyPath) -> Layer:
    """Return the keys of a section, which is written at this place."""
    if section == "corpus" and isinstance(written, str | list):
        return {"paths": WrittenValue(written, place)}
    if not isinstance(written, dict | None):
        raise file.error(place, f"{section} must be a set of `key: value` entries.")
    layer: Layer = {}
    for typed, value in (written or {}).items():
        key, key_place = keys.usual_spelling(typed), (*place, typed)
        if key not in KEYS[section]:
            hint = where_it_belongs(key, list(KEYS[section]), section)
            raise file.error(key_place, f"unknown key {typed!r} under {section}.{hint}")
        if key in layer:
            raise file.error(key_place, f"{section}.{key} is given twice.")
        layer[key] = WrittenValue(value, key_place)
    if "models" in layer and section in ON_DESIGN:
        _separate_own_keys(file, layer["models"])
    return layer


def laid_over(inherited: Layer, own: Layer) -> Layer:
    """Return the keys in force where `own` lies over `inherited`, less any without a value."""
    given = [key for key, written in own.items() if _has_value(written)]
    displaced = {other for key in given for other in _DISPLACES.get(key, ())}
    merged = {key: written for key, written in inherited.items() if key not in displaced} | own
    return {key: written for key, written in merged.items() if _has_value(written)}


def values_of(layer: Layer) -> dict[str, Any]:
    """Return the values of a layer's keys."""
    return {key: written.value for key, written in layer.items()}


def where_it_belongs(key: str, known: list[str], section: str) -> str:
    """Return a hint on a key that is not among those known in this section."""
    if key in keys.EXECUTION:
        return f" It changes no figure, so give it as a flag: `llmplan report --{key}`."
    if key in keys.OUTPUTS and section != TOP:
        return " A report draws its own figures; the command itself takes this flag."
    if (key in TopLevelKeys.model_fields or key == "tasks") and section != TOP:
        return " It belongs at the top of the plan, unindented."
    if key in keys.About.model_fields:
        return " It belongs under about, at the top of the plan."
    if key in SECTIONS:
        return " It is a section of its own, so do not indent it."
    if key in ("name", "share"):
        return " It belongs to a task, beside that task's `design`."
    if homes := [name for name in SECTIONS if key in KEYS[name]]:
        shared = [name for name in homes if name in keys.SHARED_SECTIONS]
        return f" It belongs under {' or '.join(shared or homes)}."
    return suggest(key, known) or f" The keys here are {', '.join(known)}."


def _has_value(written: WrittenValue) -> bool:
    return written.value is not None and written.value != []


def _separate_own_keys(file: YamlFile, models: WrittenValue) -> None:
    """Replace each `{model: NAME, runs: 1}` in a list of models with its name, keeping the keys."""
    items = [models.value] if isinstance(models.value, dict) else models.value
    if not isinstance(items, list) or not any(isinstance(item, dict) for item in items):
        return
    names: list[object] = []
    for position, item in enumerate(items):
        place = (*models.place, position) if items is models.value else models.place
        name = item
        if isinstance(item, dict):
            name_keys = [typed for typed in item if keys.usual_spelling(typed) == "models"]
            name = item[name_keys[0]] if len(name_keys) == 1 else None
            if not isinstance(name, str) or "," in name:
                raise file.error(place, "name one model here, as in {model: gpt-5.4, runs: 1}.")
            own = {typed: value for typed, value in item.items() if typed not in name_keys}
            models.own_keys[name.strip()] = read_layer(file, "design", own, place)
        if str(name).strip() in map(str.strip, map(str, names)):
            raise file.error(place, f"{name} is listed twice. For a second design, add a task.")
        names.append(name)
    models.value = names
