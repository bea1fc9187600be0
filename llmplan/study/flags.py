"""A command's flags as keys to lay over those of a plan."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from llmplan.cost.vary import Variations
from llmplan.errors import InputError, suggest
from llmplan.options import as_list, describe, flag_name, shown_name
from llmplan.plain import plain
from llmplan.study.analyses import ANALYSES
from llmplan.study.keys import EXECUTION, KEYS, PATH_KEYS, usual_spelling
from llmplan.study.layers import Layer, WrittenValue
from llmplan.wording import Wording


def flags_as_keys(section: str, flags: Mapping[str, Any]) -> tuple[dict[str, Layer], str | None]:
    """Return the keywords of a section's command by the section of each, and any `plot`."""
    layers: dict[str, Layer] = {"corpus": {}, "design": {}, section: {}}
    fields = ANALYSES[section].options.model_fields
    plot = None
    for keyword, given in flags.items():
        value = plain(given)
        key = usual_spelling(keyword)
        if key in EXECUTION or key == "catalogue" or value is None:
            continue
        # In this order, so that `seed` is the sample's and `window` the section's.
        home = next((name for name in (section, "corpus", "design") if key in KEYS[name]), None)
        field_name = KEYS[home][key] if home else key
        if field_name not in fields:
            raise InputError(f"There is no option {keyword!r}.{suggest(keyword, fields)}")
        _check(section, field_name, value)
        if home:
            layers[home][key] = WrittenValue(_from_here(key, value), place=())
        elif key == "plot":
            plot = str(value)
        else:
            raise InputError(f"{flag_name(keyword)} works on a corpus, and not on a plan.")
    return layers, plot


def _check(section: str, name: str, value: object) -> None:
    """Refuse a bad value as the command would, so that no line of the plan is blamed for it."""
    options = ANALYSES[section].options
    field = options.model_fields[name]
    try:
        TypeAdapter(
            field.rebuild_annotation(), config={"coerce_numbers_to_str": True}
        ).validate_python(value)
    except ValidationError as error:
        problem = describe(error.errors()[0])
        message = Wording("{option}: {problem}.", option=shown_name(name, field), problem=problem)
        raise InputError(message) from None


def _from_here(key: str, value: Any) -> Any:
    """Return a value with its paths made absolute, since a plan's start at its own folder."""
    if key == "vary":
        variations = TypeAdapter(Variations).validate_python(value)
        return {
            name: [_from_here(name, each) for each in values] for name, values in variations.items()
        }
    if key not in PATH_KEYS:
        return value
    if key != "models":
        return str(Path(value).absolute()) if isinstance(value, str | PathLike) else value
    items: Any = as_list(value)
    names = [name.strip() for item in items for name in str(item).split(",")]
    return [str(Path(name).absolute()) if name and Path(name).exists() else name for name in names]
