"""The options of every command that reads a table or a corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from llmplan.corpus.formats import ALIASES, FORMATS
from llmplan.corpus.sentence_rules import names_a_language
from llmplan.options import (
    LONGEST_QUOTED,
    Accepts,
    AnyCase,
    FilePath,
    Flag,
    HelpHeading,
    Many,
    Options,
    as_list,
)
from llmplan.wording import Wording


def _known_format(name: str) -> str:
    """Return a format's own name, given that or one of its aliases."""
    name = name.strip().lower().removeprefix(".")
    if name not in FORMATS and name not in ALIASES:
        raise ValueError(f"must be one of {', '.join(FORMATS)}, not {name[:LONGEST_QUOTED]!r}")
    return ALIASES.get(name, name)


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)  # unlike codecs.lookup, this refuses a codec such as base64
    except (LookupError, ValueError):
        shown = name[:LONGEST_QUOTED]
        raise ValueError(f"{shown!r} is not an encoding; try cp1252 or utf-16") from None
    return name


def _escape_character(typed: str) -> str:
    """Return the character that was typed. A shell may leave a backslash doubled."""
    character = "\\" if typed.lower() in ("backslash", "\\\\") else typed
    if len(character) != 1 or character.isalnum() or character.isspace() or character in ',;|"':
        shown = typed[:LONGEST_QUOTED]
        raise ValueError(f"must be one sign that is no separator or quote, not {shown!r}")
    return character


def _as_conditions(value: object) -> object:
    """Return `{"party": ["A", "B"]}` as `["party=A", "party=B"]`, and one condition as a list.

    The key "party!=" gives `party!=A` and `party!=B`.
    """
    if not isinstance(value, Mapping):
        return as_list(value)
    conditions = []
    for column, allowed in value.items():
        values = allowed if isinstance(allowed, list | tuple) else [allowed]
        opening = str(column).removesuffix("=")
        if not values and not opening.endswith("!"):  # with no condition, every row would be kept
            raise ValueError(f"give {opening} at least one value")
        conditions += [f"{opening}={one_value}" for one_value in values]
    return conditions


class _WhereClause(NamedTuple):
    """One value of --where, taken apart."""

    column: str
    value: str
    excludes: bool

    @classmethod
    def of(cls, condition: str) -> "_WhereClause":
        """Return the parts of `party=A` or `party!=A`."""
        column, _, value = condition.partition("=")
        return cls(column.removesuffix("!").strip(), value.strip(), column.endswith("!"))


def _check_condition(condition: str) -> str:
    column = _WhereClause.of(condition).column
    # <= and >= would otherwise pass for a column whose name ends in that sign.
    if "=" not in condition or not column or column.endswith(("<", ">")):
        shown = condition[:LONGEST_QUOTED]
        raise ValueError(f"write it as COLUMN=VALUE or COLUMN!=VALUE, not {shown!r}")
    return condition


def _each_once(columns: Sequence[str]) -> Sequence[str]:
    """Return the columns without any that has been named before, in whatever letter case."""
    by_folded_name: dict[str, str] = {}
    for column in columns:
        by_folded_name.setdefault(column.casefold(), column)
    return list(by_folded_name.values())


def is_data_frame(value: object) -> bool:
    """Return whether a value is a DataFrame of pandas or Polars, without importing either."""
    kind = type(value)
    return hasattr(kind, "itertuples") or hasattr(kind, "iter_rows")


def _is_table(value: object) -> bool:
    """Return whether a value is a table of any library, or a list of dicts."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Mapping)
    return hasattr(type(value), "columns")


def _as_paths(value: object) -> object:
    if _is_table(value):
        raise ValueError("takes file names; give a data frame or a list of dicts as data=")
    if hasattr(value, "dtype"):
        raise ValueError("takes file names; give a column of a data frame as texts=")
    return as_list(value)


def _as_texts(value: Any) -> Any:
    """Return an iterable of texts, and refuse one whose items would be keys, bytes or headings."""
    if isinstance(value, str):
        return [value]
    if _is_table(value):
        raise ValueError(
            "must be a list or one column of strings, such as frame['text']; give a whole table "
            "as data="
        )
    if isinstance(value, bytes | PathLike | Mapping):
        raise ValueError("must be a list or one column of strings, such as frame['text']")
    is_array_of_one_value = getattr(value, "ndim", None) == 0  # which claims to be iterable
    if is_array_of_one_value or (value is not None and not isinstance(value, Iterable)):
        raise ValueError("must be an iterable of strings")
    return value


def _as_data(value: Any) -> Any:
    """Return a data frame, or rows that can be gone through more than once."""
    if value is None or is_data_frame(value):
        return value
    if hasattr(value, "dtype"):
        raise ValueError("must be a whole table; give one column as texts=")
    is_not_rows = isinstance(value, str | bytes | Mapping) or hasattr(type(value), "columns")
    if is_not_rows or not isinstance(value, Iterable):
        raise ValueError(
            f"must be a pandas or Polars DataFrame or a list of dicts, not a {type(value).__name__}"
        )
    return list(value) if isinstance(value, Iterator) else value


Paths = Annotated[Sequence[FilePath], BeforeValidator(_as_paths)]
# A sheet may be given by its number, and under --no-header a column's name is its number.
NameOrNumber = Annotated[str, Accepts(str | int)]
Columns = Annotated[Sequence[str], Many, Accepts(str | int | Sequence[str | int])]
GroupColumns = Annotated[
    Columns, AfterValidator(_each_once), Accepts(str | int | Sequence[str | int] | None)
]
Conditions = Annotated[
    Sequence[Annotated[str, AfterValidator(_check_condition)]],
    BeforeValidator(_as_conditions),
    Accepts(str | Sequence[str] | Mapping[str, object]),
]
FormatName = Annotated[str, AfterValidator(_known_format)]
EscapeCharacter = Annotated[str, AfterValidator(_escape_character)]
EncodingName = Annotated[str, AfterValidator(_check_encoding)]
# With the type Any, pydantic neither wraps nor copies a generator or a column.
Texts = Annotated[Any, AfterValidator(_as_texts), Accepts(Iterable[object] | None)]
Data = Annotated[Any, AfterValidator(_as_data), Accepts(Iterable[object] | None)]


class TableOptions(Options):
    """How to read a file of rows, whether they hold texts or figures."""

    help_heading = HelpHeading.READING

    where: Annotated[Conditions, Flag("COL=VALUE")] = Field(
        default=(),
        description="Keep only these rows, or with COL!=VALUE the others. "
        "Repeat it: any value of one column, all columns.",
    )
    input_format: Annotated[FormatName | None, Flag("FORMAT")] = Field(
        default=None,
        description="The format, where the file's name does not say: csv, tsv, jsonl, text, ...",
    )
    encoding: Annotated[EncodingName | None, Flag("NAME")] = Field(
        default=None, description="The encoding, if not UTF-8: cp1252, utf-16, ..."
    )
    sheet: Annotated[NameOrNumber | None, Flag("NAME")] = Field(
        default=None,
        description="The worksheet, by name or number, the object in an R file, "
        "or the table in a database.",
    )
    no_quotes: bool = Field(default=False, description="Read quotes as plain characters.")
    escape: Annotated[EscapeCharacter | None, Flag("CHAR")] = Field(
        default=None, description="The character before a quote within a cell, such as a backslash."
    )
    no_header: bool = Field(
        default=False, description="The first row is data, and columns are named 1, 2, ..."
    )

    def conditions(self) -> dict[str, set[str]]:
        """Return the values that --where allows in each column, by its name as first spelt."""
        return self._values_by_column(excludes=False)

    def exclusions(self) -> dict[str, set[str]]:
        """Return the values that --where rules out with != in each column."""
        return self._values_by_column(excludes=True)

    def where_columns(self) -> list[str]:
        """Return the columns that --where looks at."""
        return list(self.conditions() | self.exclusions())

    def _values_by_column(self, excludes: bool) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        first_spellings: dict[str, str] = {}
        for clause in map(_WhereClause.of, self.where):
            column = first_spellings.setdefault(clause.column.casefold(), clause.column)
            if clause.excludes == excludes:
                values.setdefault(column, set()).add(clause.value)
        return values


class CorpusOptions(TableOptions):
    """Where a corpus is, and what makes a document of it."""

    help_heading = HelpHeading.READING

    corpus: Annotated[Paths, Flag("CORPUS...")] = Field(
        default=(),
        kw_only=False,
        validation_alias=AliasChoices("corpus", "paths"),
        description="Files, folders, globs or zip archives, or - for standard input.",
    )
    texts: Annotated[Texts, Flag(hidden=True)] = Field(
        default=None,
        exclude=True,
        repr=False,
        description="The documents themselves, in place of files: any iterable of strings.",
    )
    data: Annotated[Data, Flag(hidden=True)] = Field(
        default=None,
        exclude=True,
        repr=False,
        description="A table in place of files: a pandas or Polars DataFrame, or a list of dicts.",
    )
    text: Annotated[Columns, Flag("COL")] = Field(
        default=(),
        description="The text column, or a dotted path in JSON. Repeat it for several. "
        "'a|b' is the first of them that is filled. "
        "Left out: the only column, or the one with a usual name.",
    )
    id: Annotated[NameOrNumber | None, Flag("COL")] = Field(
        default=None, description="The identifier. Left out: a column named id, else file and row."
    )
    by: Annotated[GroupColumns, Flag("COL")] = Field(
        default=(),
        description="Also give figures for each value of this column, or by file. "
        "Repeat it for each combination of several.",
    )
    split: Annotated[Literal["paragraph", "sentence"] | None, AnyCase] = Field(
        default=None, description="Make each paragraph or sentence a document."
    )
    language: Annotated[str | None, Flag("NAME"), Field(min_length=1)] = Field(
        default=None,
        description="Whose rules --split sentence follows: a language, such as de or German, or "
        "the column that names each row's.",
    )
    element: Annotated[str | None, Flag("NAME")] = Field(
        default=None, description="The XML element that is a document, such as u in TEI."
    )
    skip_unreadable: bool = Field(
        default=False, description="Carry on past files that cannot be read, and list them."
    )

    @model_validator(mode="after")
    def _check_language_applies(self) -> Self:
        if self.language and self.split != "sentence":
            raise ValueError(Wording("{--language} applies only with {--split:sentence}"))
        return self

    @property
    def language_column(self) -> str | None:
        """The column that --language names, if it does not name a language."""
        return None if self.language is None or names_a_language(self.language) else self.language

    @property
    def has_corpus(self) -> bool:
        """Whether there is anything to read: files, texts= or data=."""
        return bool(self.corpus) or self.texts is not None or self.data is not None

    def settings(self) -> dict[str, Any]:
        """Return the options as JSON data, in which `by` is a list only if it has several columns.

        Stored locks, and scripts that read the JSON output, have one column as a plain name.
        """
        settings = super().settings()
        if not self.by:
            del settings["by"]
        elif len(self.by) == 1:
            settings["by"] = self.by[0]
        return settings


def reading_options(options: CorpusOptions) -> dict[str, Any]:
    """Return the options that say how to read a corpus, without those that say where it is."""
    places = ("corpus", "texts", "data")
    names = [name for name in CorpusOptions.model_fields if name not in places]
    return {name: getattr(options, name) for name in names}
