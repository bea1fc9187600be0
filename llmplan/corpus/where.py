"""`--where`: keeping only some rows. Values are compared as groups are, by their plain labels."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from llmplan.corpus.cells import as_text, label_of
from llmplan.corpus.groups import plain_label
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import TableOptions
from llmplan.corpus.reading import Reading, Records
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing

# If no row is kept, the error shows so many of the values that were seen, cut to this length.
VALUES_SHOWN = 12
LONGEST_VALUE_SHOWN = 30
CELLS_REMEMBERED = 256  # with how they compare, since most columns have few values

_NUMBER = re.compile(r"-?(0|[1-9]\d*)|-?\d*\.\d+|-?\d(\.\d+)?[eE][-+]\d{1,3}")

# It has no `methods` sentence, since `methods.filter_sentence` gives its count with the conditions.
FILTERED_ROWS = NoteKind(Importance.CAVEAT, "{--where} left out {count}.")
TRUTH_VALUE_MATCHED = NoteKind(
    Importance.DETAIL,
    "{--where} took {detail}.",
    in_release_0_1="llmplan 0.1 matched a truth value in a text file only as it was typed.",
)
NEAR_MISSES = NoteKind(
    Importance.WARNING,
    "{--where} left out {count} whose {detail} differs only in letter case or in how the number is "
    "written, first in {place}.",
    advice="Repeat {--where} with that spelling to keep them.",
)
NEAR_MISSES_NOT_EXCLUDED = NoteKind(
    Importance.WARNING,
    "{--where} did not exclude {count} whose {detail} differs only in letter case or in how the "
    "number is written, first in {place}.",
    advice="Repeat {--where} with that spelling to leave them out.",
)


class _RowCondition:
    """What one column must hold for a row to be kept, or with `excludes` what it must not."""

    def __init__(self, reading: Reading, column: str, values: Iterable[str], excludes: bool):
        self.column = column
        self.position = reading.picked.positions.get(column)  # None for a built-in column
        self._reading = reading
        self._excludes = excludes
        self._as_typed = {plain_label(label_of(value)): value for value in sorted(values)}
        self._loose_values = set(map(_loosely, self._as_typed))
        self._compare = lru_cache(CELLS_REMEMBERED)(self._compare_afresh)
        for value in self._as_typed.values() if excludes else ():
            reading.log.exclusions.setdefault(f"{column}!={value}", False)

    def keeps(self, cell: object, number: int) -> bool:
        """Return whether the record with this cell meets the condition, and log what is amiss."""
        value, is_near_miss = self._compare(cell if type(cell) is str else as_text(cell))
        if isinstance(cell, list) and value is None:
            # Any item of a list will do.
            values = (self._compare(as_text(item))[0] for item in cell)
            value = next((value for value in values if value is not None), None)
        if value is None and is_near_miss:
            kind = NEAR_MISSES_NOT_EXCLUDED if self._excludes else NEAR_MISSES
            self._reading.note(kind, count=1, at=number, detail=self.column)
        if not self._excludes:
            return value is not None
        if value is not None:
            self._reading.log.exclusions[f"{self.column}!={value}"] = True
        return value is None

    def _compare_afresh(self, text: str) -> tuple[str | None, bool]:
        """Return the user's value that a text is, if any, and whether it is at least near one."""
        label = plain_label(label_of(text))
        value = self._as_typed.get(label)
        if value is not None and label in ("true", "false") and value != text.strip():
            self._reading.note(TRUTH_VALUE_MATCHED, detail=f"{text.strip()} for {value}")
        return value, _loosely(label) in self._loose_values


def keep_matching(reading: Reading, records: Records, built_in: Mapping[str, str]) -> Records:
    """Yield the records that meet every condition, and note how many do not.

    `built_in` holds the values of the columns that the file itself lacks, such as `file`.
    """
    log = reading.log
    conditions = _conditions(reading)
    left_out = 0
    for number, cells in records:
        for condition in conditions:
            position = condition.position
            cell = built_in[condition.column] if position is None else cells[position]
            if not condition.keeps(cell, number):
                left_out += 1
                if not log.rows_kept and len(log.values_refused) < VALUES_SHOWN:
                    value = as_text(cell).strip()[:LONGEST_VALUE_SHOWN]
                    log.values_refused[f"{condition.column}={value}"] = None
                break
        else:
            log.rows_kept += 1
            yield number, cells
    if left_out:
        reading.note(FILTERED_ROWS, count=left_out)


def check_some_kept(options: TableOptions, log: ReadLog) -> None:
    """Raise an error if --where left out every row."""
    if log.values_refused and not log.rows_kept:
        seen = listing(list(log.values_refused)[:VALUES_SHOWN])
        raise InputError(
            f"No row has {listing(options.where)}. The rows left out include {seen}.",
            about=options.where[0] if len(options.where) == 1 else None,
        )


def _conditions(reading: Reading) -> list[_RowCondition]:
    conditions = []
    for column, values in reading.options.conditions().items():
        conditions.append(_RowCondition(reading, column, values, excludes=False))
    for column, values in reading.options.exclusions().items():
        conditions.append(_RowCondition(reading, column, values, excludes=True))
    return conditions


def _loosely(label: str) -> str | Decimal:
    """Return a label without its letter case, or as a number, to find rows that nearly match.

    Such rows get a warning and do not match, since section 1.10 is not section 1.1.
    """
    return Decimal(label) if _NUMBER.fullmatch(label) else label.casefold()
