"""From a table to the points of each curve, with an account of every row that is left out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from llmplan.corpus.cells import label_of
from llmplan.corpus.groups import group_of, merge_notes, names_as_written
from llmplan.corpus.table import TableFile, TableRow, read_table
from llmplan.errors import InputError
from llmplan.files import StrPath
from llmplan.notes import Importance, Note, NoteKind
from llmplan.scaling.cells import NumericColumn, TypedColumn, read_columns
from llmplan.scaling.options import FORMS, FitOptions
from llmplan.units import listing, plural
from llmplan.wording import Wording

MAX_POINTS = 200_000
MAX_CURVES = 200
MAX_PLACES_NAMED = 5  # lines of the table, in one note
_DECIMAL_MARKS = {"point": ".", "comma": ","}
_SAME_WITHIN = 1e-9  # values that differ by a smaller share differ only by rounding
_MANY_REPEATS = 1.5  # points for each distinct x

NOT_A_NUMBER = NoteKind(
    Importance.CAVEAT, "Left out {rows} where {column} is blank or not a number ({places})."
)
X_NOT_POSITIVE = NoteKind(
    Importance.CAVEAT, "Left out {rows} where {column} is zero or less ({places})."
)
Y_NOT_POSITIVE = NoteKind(
    Importance.CAVEAT,
    "Left out {rows} where {column} is zero or less, which only {--loss} raw can fit ({places}).",
)
SMALL_GROUP = NoteKind(Importance.CAVEAT, "Left out the group {group!r}: {shortage}.")
REPEATED_X = NoteKind(
    Importance.CAVEAT,
    "{points:,} points share {distinct:,} values of {x}, and intervals treat them as independent.",
    advice="If they are of different kinds, use {--by} or {--where}; if they come from the same "
    "run or model, fit their means.",
)
PERCENTAGES = NoteKind(Importance.DETAIL, "Percentages in {y} are read as shares: 80% is 0.8.")


@dataclass
class PointGroup:
    """The points of one curve, in the order of the table."""

    name: str | None  # None where the table is not split into groups
    x: list[list[float]]  # one list a variable
    y: list[float] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # such as "line 7"

    @staticmethod
    def empty(name: str | None, variable_count: int) -> "PointGroup":
        """Return a group that has no points yet."""
        return PointGroup(name, x=[[] for _ in range(variable_count)])

    def add(self, x: Sequence[float], y: float, place: str) -> None:
        """Add one point."""
        for values, value in zip(self.x, x, strict=True):
            values.append(value)
        self.y.append(y)
        self.places.append(place)

    @property
    def distinct_x_count(self) -> int:
        """The number of different values of x, or of different pairs for two variables."""
        return len(set(zip(*self.x, strict=True)))


@dataclass(frozen=True)
class TablePoints:
    """The groups of a table that have enough points to fit."""

    file: str
    sha256: str
    groups: list[PointGroup]
    y_has_percentages: bool  # such cells have become shares
    file_notes: Sequence[Note]  # on how the file was read
    notes: list[Note]  # on how its rows became points


def read_points(options: FitOptions, root: StrPath) -> TablePoints:
    """Return the points of each curve. A relative file name is looked for under `root`."""
    table = read_table(options.file, options, [*options.x, options.y, *options.by], root=root)
    if len(table.rows) > MAX_POINTS:
        message = Wording(
            "{file} has {rows:,} rows, and the limit for a fit is {limit:,}. Select some with "
            "{--where}, or average repeats first.",
            file=table.name,
            rows=len(table.rows),
            limit=MAX_POINTS,
        )
        raise InputError(message, about=options.file)
    columns = _numeric_columns(table, options)
    groups, omissions = _sort_into_groups(table.rows, columns, options)
    usable, skipped = _groups_with_enough_points(groups, options, table.name, omissions)

    notes = [column.note for column in columns.values() if column.note]
    notes += [*omissions, *skipped]
    point_count = sum(len(group.y) for group in usable)
    distinct_count = sum(group.distinct_x_count for group in usable)
    if point_count >= _MANY_REPEATS * distinct_count:
        x = listing(options.x)
        notes.append(REPEATED_X.note(points=point_count, distinct=distinct_count, x=x))
    y_has_percentages = columns[options.y].has_percentages
    if y_has_percentages:
        notes.append(PERCENTAGES.note(y=options.y))
    return TablePoints(table.name, table.sha256, usable, y_has_percentages, table.notes, notes)


def _numeric_columns(table: TableFile, options: FitOptions) -> Mapping[str, NumericColumn]:
    places = [row.place for row in table.rows]
    typed = []
    for name in [*options.x, options.y]:
        cells = [row.cells[name] for row in table.rows]
        typed.append(TypedColumn(name, ["" if cell is None else cell for cell in cells], places))
    decimal_mark = _DECIMAL_MARKS[options.decimal] if options.decimal else None
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    return read_columns(typed, table.name, decimal_mark, comma_likely=table.delimiter == ";")


def _sort_into_groups(
    rows: Sequence[TableRow], columns: Mapping[str, NumericColumn], options: FitOptions
) -> tuple[list[PointGroup], list[Note]]:
    """Return at least one group, and a note for each reason for which rows were left out."""
    groups: dict[str | None, PointGroup] = {}
    places_by_fault: dict[tuple[NoteKind, str], list[str]] = defaultdict(list)
    x_by_row = zip(*(columns[name].values for name in options.x), strict=True)
    names, on_spellings = _group_names(rows, options.by)
    for row, name, x, y in zip(rows, names, x_by_row, columns[options.y].values, strict=True):
        fault = _fault(x, y, options)
        if fault:
            places_by_fault[fault].append(row.place)
        if math.isnan(x[0]):  # a heading or a footnote, which starts no group of its own
            continue
        if name not in groups:
            groups[name] = PointGroup.empty(name, len(x))
        if not fault:
            groups[name].add(x, y, row.place)
    if not groups:
        groups[None] = PointGroup.empty(None, len(options.x))
    omissions = [
        kind.note(
            rows=plural(len(places), "row"),
            column=column,
            places=listing(places, most=MAX_PLACES_NAMED),
        )
        for (kind, column), places in places_by_fault.items()
    ]
    return list(groups.values()), [*omissions, *on_spellings]


def _group_names(
    rows: Sequence[TableRow], by: Sequence[str]
) -> tuple[Sequence[str | None], list[Note]]:
    """Return the name of each row's group, and a note of any spellings that were taken for one."""
    if not by:
        return [None] * len(rows), []
    labels = [tuple(label_of(row.cells[column]) for column in by) for row in rows]
    as_written = names_as_written(set(labels))
    names = [as_written.get(group, group) for group in map(group_of, labels)]
    return names, merge_notes(set(labels))


def _fault(x: Sequence[float], y: float, options: FitOptions) -> tuple[NoteKind, str] | None:
    """Return why a row cannot be fitted and the column at fault, or None for a usable row."""
    for column, value in zip(options.x, x, strict=True):
        if math.isnan(value):
            return NOT_A_NUMBER, column
        if value <= 0:
            return X_NOT_POSITIVE, column
    if math.isnan(y):
        return NOT_A_NUMBER, options.y
    if y <= 0 and options.chosen_loss != "raw":  # the other losses take its logarithm
        return Y_NOT_POSITIVE, options.y
    return None


def _groups_with_enough_points(
    groups: Sequence[PointGroup], options: FitOptions, file: str, omissions: Sequence[Note]
) -> tuple[list[PointGroup], list[Note]]:
    """Return the groups that can be fitted, and a note on each that the user chose to skip."""
    if len(groups) > MAX_CURVES:
        raise InputError(
            Wording(
                "{--by} makes {groups:,} groups, and the limit is {limit} curves. Select some "
                "with {--where}.",
                groups=len(groups),
                limit=MAX_CURVES,
            )
        )
    usable = []
    skipped = []
    for group in groups:
        if shortage := _shortage(group, options):
            skipped.append((group.name, shortage))
        else:
            usable.append(group)
    if skipped and not (usable and options.skip_small_groups):
        name, shortage = skipped[0]
        where = file if name is None else f"{file}, group {name!r}"
        lines: list[str | Wording] = [f"Too few points in {where}: {shortage}."]
        lines += [note.for_terminal for note in omissions]
        if usable:
            lines.append(Wording("{--skip-small-groups} fits the other groups."))
        raise InputError(Wording.joined(*lines, separator="\n"), about=options.file)
    return usable, [SMALL_GROUP.note(group=name, shortage=why) for name, why in skipped]


def _shortage(group: PointGroup, options: FitOptions) -> str | None:
    """Return what a group lacks for a fit, or None if it has enough."""
    form = options.chosen_form
    parameter_count = len(FORMS[form].parameters)
    # It takes one more point than there are parameters to measure the noise.
    if len(group.y) <= parameter_count:
        points = plural(len(group.y), "usable point")
        return f"{points}, and the {form} form needs at least {parameter_count + 1}"
    for column, values in zip(options.x, group.x, strict=True):
        if max(values) <= min(values) * (1 + _SAME_WITHIN):
            return f"only one value of {column}, and a curve needs at least two"
    distinct = group.distinct_x_count
    if distinct < parameter_count:
        return (
            f"{distinct} distinct values of x, and the {form} form needs at least {parameter_count}"
        )
    return None
