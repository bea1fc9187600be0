"""Hand-edited YAML, read so that every mistake can be given its file and line.

Scalars stay text until pydantic gives them a type: PyYAML's own guesses read Norwegian `no` as
false and `3.10` as 3.1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from llmplan.errors import InputError, suggest
from llmplan.files import StrPath, read_small_text
from llmplan.options import describe, types_within
from llmplan.wording import Wording

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

# These are far above any real plan or catalogue. The size of a file is no limit by itself, since
# a few lines of aliases that refer to one another can stand for billions of values.
MAX_MB = 5
MAX_DEPTH = 20
MAX_VALUES = 500_000

KeyPath = tuple[str | int, ...]  # the keys and list positions that lead from the top to a value
SchemaT = TypeVar("SchemaT", bound=BaseModel)

_NULL_SPELLINGS = ("", "~", "null")
_MERGE_KEY = "<<"  # `<<: *defaults` brings in the keys of another mapping
# PyYAML has its faster parser only where it was built with the C library.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlError(InputError):
    """A mistake at one line of a file. `problem` is the message without the file and the line."""

    # Both arguments have defaults because `pickle` makes an error again from its message alone.
    def __init__(self, message: str | Wording = "", *, problem: str | Wording = "") -> None:
        super().__init__(message)
        self.problem = Wording.of(problem)
        self.place: KeyPath = ()  # the keys that lead to the mistake, where they are known


@dataclass
class YamlFile:
    """A file's content, and the line on which each of its keys and list items starts."""

    name: str
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def error(self, at: Sequence[str | int], message: str | Wording) -> YamlError:
        """Return an error at the line of a key, or of its nearest parent that the file has."""
        path = tuple(at)
        while path and path not in self.lines:
            path = path[:-1]
        line = self.lines[path] if path else 1
        error = _error_at_line(self.name, line, message)
        error.place = tuple(at)
        return error

    def validate(self, model: type[SchemaT], value: object, at: KeyPath = ()) -> SchemaT:
        """Return the value at the keys `at` as a pydantic model, or raise its first mistake."""
        try:
            return model.model_validate(value)
        except ValidationError as error:
            problem = _first_cause(error.errors())
        path = (*at, *problem["loc"])
        if problem["type"] == "extra_forbidden":
            keys = _keys_allowed(model, problem["loc"][:-1])
            hint = suggest(str(path[-1]), keys) or f" The keys here are {', '.join(keys)}."
            raise self.error(path, f"unknown key {path[-1]!r}.{hint}")
        where = ".".join(map(str, path)) or "the file"
        if problem["type"] in ("model_type", "dict_type"):
            raise self.error(path, f"{where} must be a set of `key: value` entries.")
        message = Wording("{where}: {problem}.", where=where, problem=describe(problem))
        raise self.error(path, message)


def read_yaml(path: StrPath) -> YamlFile:
    """Return the content of a YAML file, or raise an `InputError` that says where it is wrong."""
    return parse_yaml(read_small_text(path, limit_mb=MAX_MB), str(path))


def parse_yaml(text: str, name: str) -> YamlFile:
    """Return the content of a YAML text, which errors call by `name`."""
    try:
        return _YamlReader(text, name).read()
    except yaml.YAMLError as error:
        raise _syntax_error(name, error) from None


def _error_at_line(name: str, line: int, problem: str | Wording) -> YamlError:
    message = Wording("{file}, line {line}: {problem}", file=name, line=line, problem=problem)
    return YamlError(message, problem=problem)


def _syntax_error(name: str, error: yaml.YAMLError) -> InputError:
    where = name
    problem = str(error).splitlines()[0]
    if isinstance(error, yaml.MarkedYAMLError):
        problem = error.problem or problem
        if mark := error.problem_mark:
            where = f"{name}, line {mark.line + 1}, column {mark.column + 1}"
    return InputError(
        f"{where}: not valid YAML ({problem}). Indent with spaces and close every bracket and "
        "quote."
    )


def _first_cause(problems: Sequence["ErrorDetails"]) -> "ErrorDetails":
    """Return the problem to report. A misspelt key explains why its right spelling is missing."""
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            return problem
    return problems[0]


def _keys_allowed(schema: type[BaseModel], path: KeyPath) -> list[str]:
    """Return the keys that a pydantic model allows in the mapping at `path` within it."""
    for key in path:
        # Any other key is a position in a list, or a name that the user chose.
        if key in schema.model_fields:
            annotation = schema.model_fields[str(key)].annotation
            schema = next(filter(_is_schema, types_within(annotation)), schema)
    return [str(info.alias or name) for name, info in schema.model_fields.items()]


def _is_schema(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1  # PyYAML counts lines from 0


class _Anchored(NamedTuple):
    """What an anchor stands for, and how much each alias of it adds to a file."""

    content: Any
    values: int
    levels: int  # of nesting within it, which is 0 for a scalar


class _YamlReader:
    """Builds values from the parser's events, as PyYAML's loader sets no limit on depth or aliases.

    An event is a scalar, an alias, or the start or end of a list, a mapping or a document.
    """

    def __init__(self, text: str, name: str) -> None:
        self.file = YamlFile(name)
        self.events = yaml.parse(text, Loader=_LOADER)
        self.values_read = 0  # an alias counts for all the values that it repeats
        self.deepest = 0  # the lowest level reached within the value that is being read
        self.anchors: dict[str, _Anchored] = {}

    def read(self) -> YamlFile:
        """Return the file with the content of its one document."""
        has_document = False
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            if has_document:
                raise self._error(event, "a second document starts here. Remove the `---`.")
            self.file.data = self._value(event, ())
            has_document = True
        return self.file

    def _value(self, event: Any, path: KeyPath) -> Any:
        """Return the value that starts with this event, reading as many more as it has."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        values_before, deepest_before = self.values_read, self.deepest
        self.deepest = 0
        self._count(event, values=1, level=len(path))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(path)
        else:
            value = self._mapping(path)
        if event.anchor:
            values = self.values_read - values_before
            self.anchors[event.anchor] = _Anchored(value, values, self.deepest - len(path))
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _count(self, event: Any, *, values: int, level: int) -> None:
        """Add values that reach down to this level, and refuse too many or too deep."""
        self.values_read += values
        self.deepest = max(self.deepest, level)
        if level > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels.")
        if self.values_read > MAX_VALUES:
            raise self._error(event, f"more than the limit of {MAX_VALUES:,} values.")

    def _scalar(self, event: yaml.ScalarEvent) -> str | None:
        is_quoted = bool(event.style)
        if not is_quoted and event.value.lower() in _NULL_SPELLINGS:
            return None
        return event.value

    def _alias(self, event: yaml.AliasEvent, path: KeyPath) -> Any:
        if event.anchor not in self.anchors:
            raise self._error(event, f"*{event.anchor} refers to no earlier &{event.anchor}.")
        anchored = self.anchors[event.anchor]
        # The keys that `<<` brings in go beside it, and not under it.
        level = len(path) - 1 if path[-1:] == (_MERGE_KEY,) else len(path)
        self._count(event, values=anchored.values, level=level + anchored.levels)
        return anchored.content

    def _list(self, path: KeyPath) -> list[Any]:
        items = []
        for position, event in enumerate(self._events_until(yaml.SequenceEndEvent)):
            item_path = (*path, position)
            self.file.lines[item_path] = _line_of(event)
            items.append(self._value(event, item_path))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for event in self._events_until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be plain text.")
            key = event.value
            key_path = (*path, key)
            if key in entries:
                line = self.file.lines[key_path]
                raise self._error(event, f"duplicate key {key!r}, first given on line {line}.")
            self.file.lines[key_path] = _line_of(event)
            entries[key] = self._value(next(self.events), key_path)
            if key == _MERGE_KEY and not isinstance(entries[key], dict):
                raise self._error(event, "`<<` must refer to one set of keys.")
        merged: dict[str, Any] = entries.pop(_MERGE_KEY, {})
        return merged | entries

    def _events_until(self, end: type[yaml.Event]) -> Iterator[Any]:
        for event in self.events:
            if isinstance(event, end):
                return
            yield event

    def _error(self, event: Any, problem: str) -> YamlError:
        return _error_at_line(self.file.name, _line_of(event), problem)
