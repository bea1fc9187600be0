"""Which of a file's columns a command reads, and the errors if it cannot tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llmplan.corpus.columns import (
    alternatives_in,
    column_names,
    columns_named,
    default_text_column,
    numbered_names,
    usual_text_columns,
)
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError, suggest
from llmplan.units import listing
from llmplan.wording import Wording

READERS_OF_HEADERS = ("delimited", "workbook")  # which take a file's first row for its header
COLUMNS_LISTED = 40  # in an error
LONGEST_NAME_LISTED = 40  # characters


class ColumnChoiceError(InputError):
    """An error that goes on to list the file's columns, so that the user can choose among them.

    In a bad file that list can be somebody's text, so notes quote only `without_columns`.
    """

    def __init__(
        self, problem: str | Wording, columns: str = "", *, about: str | None = None
    ) -> None:
        super().__init__(Wording.joined(problem, columns), about=about)
        self.without_columns = Wording.of(problem)


class _TextColumns(NamedTuple):
    """The columns of one text: just one, unless it was given as `a|b`."""

    names: list[str]
    found: list[str]  # those of the names that the file has
    indices: tuple[int, ...]  # of those in the header


@dataclass(frozen=True)
class PickedColumns:
    """The columns of one file that its records carry: first the texts, and then the others."""

    header: list[str]  # all of the file's columns
    indices: list[int]  # for each cell of a record, the index of its column in the header
    text_names: list[str]  # as the file spells them
    positions: dict[str, int]  # of the other cells in a record, by the name that was asked for
    # For the position of each text that was given as `a|b`, those of a and of b, by their names.
    # One that the file lacks has None. Their cells come after the texts, and before the others.
    alternatives: dict[int, dict[str, int | None]] = field(default_factory=dict)

    @property
    def text_positions(self) -> list[int]:
        """The positions in a record of all the cells that may be a text."""
        positions: list[int | None] = list(range(len(self.text_names)))
        for alternatives in self.alternatives.values():
            positions += alternatives.values()
        return [position for position in positions if position is not None]


@dataclass(frozen=True)
class ColumnRequest:
    """The columns that a command needs of every file, by the names that the user gave."""

    texts: Sequence[str] = ()  # with none, the default text column is read
    required: Sequence[str] = ()  # other columns, which a file must have
    optional: Sequence[str] = ()  # other columns, which are read if a file has them
    all_columns: bool = False  # end each record with every column, and do without a text
    for_documents: bool = True  # False for a table of figures, whose `texts` are the figures
    slots: Sequence[str] = ()  # the columns that fill slots, which a file must have too
    has_text: bool = True  # False where the slots alone make a document
    is_peek: bool = False  # a file may lack the default text column, and any of the `slots`

    @property
    def named(self) -> list[str]:
        """The names of the columns that a file must have."""
        slots = () if self.is_peek else self.slots
        return [*self.texts, *self.required, *slots]

    def finds_text_in(self, names: Sequence[str]) -> bool:
        """Return whether one of these names is that of a text column."""
        if self.texts:
            return any(self._found_for(text, names) for text in self.texts)
        return bool(usual_text_columns(names))

    def is_met_by(self, paths: Sequence[str]) -> bool:
        """Return whether these dotted paths include all that is needed, apart from the slots."""
        if not all(self._found_for(text, paths) for text in self.texts):
            return False
        if not all(columns_named(name, paths) for name in self.required):
            return False
        return bool(self.texts or not self.has_text or usual_text_columns(paths, nested=True))

    def pick(
        self, header: Sequence[str], source: CorpusFile, nested: bool = False
    ) -> PickedColumns:
        """Return the columns to read from a file that has this header."""
        names = column_names(header)
        texts = self._texts(header, source, nested)
        indices = [text.indices[0] for text in texts]
        alternatives: dict[int, dict[str, int | None]] = {}
        for text_position, text in enumerate(texts):
            if len(text.names) > 1:
                found = {name: position for position, name in enumerate(text.found, len(indices))}
                alternatives[text_position] = {name: found.get(name) for name in text.names}
                indices += text.indices
        present = [name for name in self.optional if len(columns_named(name, names)) == 1]
        slots = [name for name in self.slots if not self.is_peek or columns_named(name, names)]
        other_names = [*self.required, *slots, *present]
        others = {name: _index_of(name, names, source) for name in other_names}
        positions = {name: position for position, name in enumerate(others, len(indices))}
        indices += others.values()
        if self.all_columns:
            indices += range(len(names))
        if names and not indices:
            indices = [0]  # a reader needs some column to make its records of
        return PickedColumns(
            header=list(header),
            indices=indices,
            text_names=["|".join(names[index] for index in text.indices) for text in texts],
            positions=positions,
            alternatives=alternatives,
        )

    def _alternatives(self, text: str, names: Sequence[str]) -> list[str]:
        return alternatives_in(text, names) if self.for_documents else [text]

    def _found_for(self, text: str, names: Sequence[str]) -> list[str]:
        """Return those of a text's alternatives that are among these names."""
        return [name for name in self._alternatives(text, names) if columns_named(name, names)]

    def _texts(self, header: Sequence[str], source: CorpusFile, nested: bool) -> list[_TextColumns]:
        if not self.has_text:
            return []
        names = column_names(header)
        if self.texts:
            texts: dict[tuple[int, ...], _TextColumns] = {}  # so that none is read twice
            for text in self.texts:
                # If none is there, the error is about the whole of what was typed.
                found = self._found_for(text, names) or [text]
                indices = tuple(_index_of(name, names, source) for name in found)
                texts.setdefault(
                    indices, _TextColumns(self._alternatives(text, names), found, indices)
                )
            return list(texts.values())
        index = default_text_column(header, nested)
        if index is not None:
            _refuse_rows_in_one_cell(header, source)
            return [_TextColumns([names[index]], [names[index]], (index,))]
        if self.all_columns:
            return []
        _refuse_repeated_text_name(header, source)
        if self.is_peek:
            return []
        raise _no_default_text(header, source)


def _index_of(name: str, names: Sequence[str], source: CorpusFile) -> int:
    """Return the index of the one column that has the name that the user gave."""
    indices = columns_named(name, names)
    if not indices:
        advice = suggest(name, names).lstrip() or _if_there_is_no_header(names, source)
        problem = Wording.joined(f"{source.name} has no column {name!r}.", advice)
        raise ColumnChoiceError(problem, _list_columns(names), about=name)
    if len(indices) > 1:
        raise repeated_name(name, source, about=name)
    return indices[0]


def _refuse_rows_in_one_cell(header: Sequence[str], source: CorpusFile) -> None:
    """Refuse a lone column whose name is a whole header, such as `id;text`."""
    if len(header) > 1 or usual_text_columns(header):
        return
    if usual_text_columns(re.split("[,;\t|]", header[0])):
        raise source.error(
            "each row seems to sit in one cell, as when a spreadsheet opens a CSV file with the "
            "wrong separator. Use the original file, or split the cells into columns."
        )


def _refuse_repeated_text_name(header: Sequence[str], source: CorpusFile) -> None:
    for index in usual_text_columns(header):
        if len(columns_named(header[index], header)) > 1:
            raise repeated_name(header[index], source, about=source.typed_name)


def _no_default_text(header: Sequence[str], source: CorpusFile) -> InputError:
    """Return the error for a file in which no column can be taken for the text."""
    problem = Wording(
        "{file}: cannot tell which column is the text. Name it with {--text}.", file=source.name
    )
    return ColumnChoiceError(
        Wording.joined(problem, _if_there_is_no_header(header, source)),
        f"{_list_columns(column_names(header))} `llmplan inspect` shows an example of each.",
        about=source.typed_name,
    )


def _if_there_is_no_header(header: Sequence[str], source: CorpusFile) -> Wording | str:
    """Return the advice for a table whose first row may be data, or '' for any other file."""
    is_numbered = list(header) == numbered_names(len(header))  # as under --no-header
    if source.read_as.reader not in READERS_OF_HEADERS or is_numbered:
        return ""
    return Wording("If the first row is data, add {--no-header} and give columns by number.")


def repeated_name(name: str, source: CorpusFile, about: str) -> InputError:
    """Return the error for a column that is needed, and whose name another column has too."""
    return InputError(
        f"{source.name} has more than one column named {name!r}. Rename all but one.", about=about
    )


def _list_columns(names: Sequence[str]) -> str:
    kept = LONGEST_NAME_LISTED - len("...")
    shown = [name if len(name) <= LONGEST_NAME_LISTED else f"{name[:kept]}..." for name in names]
    return f"Its columns: {listing(shown, most=COLUMNS_LISTED) or 'none'}."
