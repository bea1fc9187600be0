"""Options are declared once, as fields, and serve as flags, Python keywords and keys of a plan.

Here are the base class, the types that fields use, and the wording of what fails to validate.
"""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from llmplan.errors import InputError, suggest
from llmplan.plain import plain
from llmplan.units import parse_count, parse_quantity, parse_share
from llmplan.wording import Wording

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo
    from pydantic_core import ErrorDetails

OptionsT = TypeVar("OptionsT", bound="Options")

# Far above any real corpus or model, and low enough for 64-bit arrays.
MAX_COUNT = 10**15
LONGEST_QUOTED = 60  # characters of a bad value that an error repeats


class HelpHeading(StrEnum):
    """The headings under which --help sorts a command's flags, in order."""

    OWN = "Options"
    DESIGN = "The design"
    READING = "Reading the files"
    COUNTING = "Counting"


class Options(BaseModel):
    """The options of one command.

    A field's description is its help, and `Field(kw_only=False)` makes it a positional argument.
    """

    help_heading: ClassVar[HelpHeading] = HelpHeading.OWN  # of the fields that a class declares

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        validate_by_name=True,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _in_plain_types(cls, value: object, about: ValidationInfo) -> object:
        # A field of any type holds a corpus, which must be neither copied nor used up.
        is_corpus = cls.model_fields[str(about.field_name)].annotation is Any
        return value if is_corpus else plain(value)

    def settings(self) -> dict[str, Any]:
        """Return the options as JSON data, for provenance."""
        return self.model_dump(mode="json", exclude_none=True, warnings=False)


@dataclass(frozen=True)
class Flag:
    """How a field appears on the command line, where the default `--field-name` will not do."""

    metavar: str | None = None
    names: tuple[str, ...] = ()
    hidden: bool = False  # True for a keyword that only Python callers can give
    repeatable: bool = False  # True where the field's type does not show that


@dataclass(frozen=True)
class Accepts:
    """What a Python caller may give for a field, where `public.accepted_type` cannot tell."""

    type: Any


def as_list(value: object) -> object:
    """Return one value as a list of one, for a field that allows several."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float | PathLike) else value


def comma_list(value: object) -> object:
    """Return each name once, whether it was given in `a,b` or in a repeated flag."""
    values = as_list(value)
    if not isinstance(values, list | tuple):
        return values
    names = [part.strip() for name in values for part in str(name).split(",")]
    if names and not any(names):  # as from an unset shell variable
        raise ValueError("the name is empty")
    return list(dict.fromkeys(filter(None, names)))


def lower(value: object) -> object:
    """Return text trimmed and in lower case, and any other value as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def with_suffix(*suffixes: str) -> AfterValidator:
    """Return a validator that refuses a file name with any other ending."""

    def check(path: str) -> str:
        if Path(path).suffix.lower() not in suffixes:
            raise ValueError(f"{path} must end in {' or '.join(suffixes)}")
        return path

    return AfterValidator(check)


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, PathLike) else value


def _dollars(value: object) -> Decimal:
    return parse_quantity(str(value).strip().removeprefix("$"))


def _day(value: object) -> object:
    # pydantic would read 2027 or 20270101 as seconds since 1970.
    if not isinstance(value, datetime.date) and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError(f"write the day as YYYY-MM-DD, not {value!r}")
    return value


_PathOrName = str | PathLike[str]

Many = BeforeValidator(as_list)
AnyCase = BeforeValidator(lower)
OrPercentage = BeforeValidator(parse_share)  # lets a share be written 0.9 or 90%
Count = Annotated[int, Field(ge=0, le=MAX_COUNT), BeforeValidator(parse_count)]
PositiveCount = Annotated[int, Field(gt=0, le=MAX_COUNT), BeforeValidator(parse_count)]
Window = Annotated[int, Field(gt=0, le=MAX_COUNT), BeforeValidator(partial(parse_count, base=1024))]
Number = Annotated[float, BeforeValidator(parse_quantity)]
PositiveNumber = Annotated[float, Field(gt=0), BeforeValidator(parse_quantity)]
Dollars = Annotated[Decimal, Field(ge=0), BeforeValidator(_dollars)]
Day = Annotated[datetime.date, BeforeValidator(_day)]
Names = Annotated[
    Sequence[str], BeforeValidator(comma_list), Accepts(_PathOrName | Sequence[_PathOrName])
]
FilePath = Annotated[str, BeforeValidator(_path_as_text), Accepts(_PathOrName)]
PlotPath = Annotated[FilePath, with_suffix(".png", ".pdf", ".svg")]


def flag_name(field: str) -> str:
    """Return the usual flag for a field: `--output-tokens` for `output_tokens`."""
    return "--" + field.replace("_", "-")


def flag_of(field: "FieldInfo") -> Flag:
    """Return how a field appears on the command line."""
    return next((mark for mark in field.metadata if isinstance(mark, Flag)), Flag())


def is_positional(field: "FieldInfo") -> bool:
    """Return whether a field is an argument, as against a flag."""
    return field.kw_only is False


def shown_name(name: str, field: "FieldInfo") -> str:
    """Return what the command line's help calls a field, such as `--model` or `CORPUS`."""
    flag = flag_of(field)
    if is_positional(field):
        return (flag.metavar or name.upper()).rstrip(".")
    if flag.names:
        return flag.names[0].partition("/")[0]  # a switch is declared as --on/--off
    return flag_name(name)


def types_within(annotation: Any) -> Iterator[Any]:
    """Yield a type and all that it is made of: `list[int]` gives itself and then `int`."""
    yield annotation
    if get_origin(annotation) is not Literal:
        for inner in get_args(annotation):
            yield from types_within(inner)


def choices_of(field: "FieldInfo") -> list[str]:
    """Return the words that a field must be one of, or none if it takes any value."""
    literals = [part for part in types_within(field.annotation) if get_origin(part) is Literal]
    return [str(choice) for literal in literals for choice in get_args(literal)]


def describe(problem: "ErrorDetails") -> str | Wording:
    """Return one of pydantic's findings as a plain clause, without a full stop."""
    if problem["type"] == "value_error":
        error = problem["ctx"]["error"]
        if error.args and isinstance(error.args[0], Wording):
            return error.args[0]
        return str(error).rstrip(".")
    if problem["type"] == "missing":
        return "is required"
    clause = problem["msg"].replace("Input should", "must").replace("a valid ", "a ")
    given = problem["input"]
    if isinstance(given, dict | list):
        return clause
    return f"{clause}, not {str(given)[:LONGEST_QUOTED]!r}"


def validate(kind: type[OptionsT], values: Mapping[str, Any]) -> OptionsT:
    """Return the values as options, or raise an `InputError` that names the first bad one."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    if not problem["loc"]:  # several options do not go together
        raise InputError(Wording("{problem}.", problem=describe(problem)))
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        raise InputError(f"There is no option {name!r}.{suggest(name, kind.model_fields)}")
    field = kind.model_fields.get(name)
    shown = shown_name(name, field) if field else flag_name(name)
    if problem["type"] == "missing":
        raise InputError(f"{shown} is required.")
    raise InputError(Wording("{option}: {problem}.", option=shown, problem=describe(problem)))
