"""What a cell of any type reads as: a text, or the label of a group."""

import datetime
import re
from collections.abc import Iterator
from typing import Any

MISSING = "(missing)"  # the group of a row whose --by cell is blank
# With several text columns, a nested record becomes a record for each text. This fills the cells of
# its other text columns, where an empty string would be counted as an empty text.
ABSENT: Any = object()
# A cell that holds a number, a date or a time, and nothing else.
NUMBER = re.compile(r"\s*[-+]?\d[\d.,/:-]*\s*")

LARGEST_IN_DIGITS = 1e21  # from here on, a whole number is written with an exponent


def as_text(cell: object) -> str:
    """Return a cell of any type as somebody would have typed it. A missing value gives ''."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:  # only NaN differs from itself
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < LARGEST_IN_DIGITS:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    if isinstance(cell, list):
        return ", ".join(filter(None, map(as_text, flattened(cell))))
    return "(object)" if isinstance(cell, dict) else str(cell)


def label_of(cell: object) -> str:
    """Return a cell of any type as the label that it shows."""
    return as_text(cell).strip() or MISSING


def flattened(values: list[Any]) -> Iterator[Any]:
    """Yield the items of a list and of the lists within it, however deep they lie."""
    open_lists = [iter(values)]  # recursion would fail on a deep list
    while open_lists:
        for item in open_lists[-1]:
            if isinstance(item, list):
                open_lists.append(iter(item))
                break
            yield item
        else:
            open_lists.pop()
