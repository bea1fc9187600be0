"""The values in a request's JSON, each checked to be of the type that its provider takes."""

from collections.abc import Mapping
from typing import Any

import orjson

LONGEST_QUOTED = 40  # characters of a value that an error repeats
MOST_TOKENS = 10**9  # in a limit or a budget, which is far above what any model writes


class UnreadableRequestError(Exception):
    """A request is not as its provider takes it. The message says how, and lacks the place."""


class UncountableInputError(Exception):
    """A request is billed for something other than text. The message names it: "an image"."""


def as_object(value: Any, name: str) -> dict[str, Any]:
    """Return a value that must be a JSON object. One that is left out is empty."""
    if type(value) is dict:
        return value
    if value is None:
        return {}
    raise UnreadableRequestError(f"`{name}` must be an object")


def as_objects(value: Any, name: str) -> list[dict[str, Any]]:
    """Return a value that must be a list of objects. One object stands for a list of one."""
    if value is None:
        return []
    items = value if type(value) is list else [value]
    for item in items:
        if type(item) is not dict:
            raise UnreadableRequestError(f"`{name}` must be a list of objects")
    return items


def as_text(value: Any, name: str) -> str:
    """Return a value that must be a string. One that is left out is empty."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    raise UnreadableRequestError(f"`{name}` must be a string")


def as_whole_number(value: Any, name: str, least: int = 1) -> int | None:
    """Return a value that must be a whole number. One that is left out is None."""
    if value is None:
        return None
    if type(value) in (int, float) and least <= value <= MOST_TOKENS and value == int(value):
        return int(value)
    raise UnreadableRequestError(f"`{name}` must be a whole number from {least} to {MOST_TOKENS:,}")


def either_case(settings: Mapping[str, Any], snake_case: str, camel_case: str) -> Any:
    """Return the value of a key that Google takes in two spellings."""
    value = settings.get(snake_case)
    return settings.get(camel_case) if value is None else value


def check_depth(data: object, what: str) -> None:
    """Refuse a schema or tools that cannot be written out again, as they must be to be counted."""
    try:
        orjson.dumps(data)
    except orjson.JSONEncodeError:
        problem = f"{what} must keep within 250 levels of nesting, and numbers of 64 bits"
        raise UnreadableRequestError(problem) from None
