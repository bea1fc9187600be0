"""Dates, numbers, names and table columns, written as a paper writes them."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence, Sized
from decimal import Decimal
from enum import Enum, auto
from typing import TypeVar

from llmplan.blocks import TableColumn
from llmplan.units import dollar_digits, integer, listing, noun_for, plural

T = TypeVar("T")
Show = Callable[[float], str]  # writes a number, with its digits and any unit

MOST_ROWS = 40  # in one table; the lock has the rest
MOST_NAMES = 6  # in one sentence

_ISO_DATE = re.compile(r"(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>\d\d))?")
# Python's own names of the months follow the computer's language, and a report is in English.
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Tense(Enum):
    """Whether a report is of a run that is planned, or of one that has been made."""

    FUTURE = auto()
    PAST = auto()

    def of(self, future: str, past: str) -> str:
        """Return the wording that suits this tense."""
        return future if self == Tense.FUTURE else past


def day(date: datetime.date | str) -> str:
    """Return "25 December 2026" for 2026-12-25, "December 2026" for 2026-12, or else the text."""
    parts = _ISO_DATE.fullmatch(str(date))
    if not parts:
        return str(date)
    month = _MONTHS[int(parts["month"]) - 1]
    day_of_month = int(parts["day"] or 0)
    if not day_of_month:
        return f"{month} {parts['year']}"
    return f"{day_of_month} {month} {parts['year']}"


def amount(dollars: float | Decimal) -> str:
    """Return a cost without its currency, for a table whose caption gives that."""
    return dollar_digits(dollars)


def money(dollars: float | Decimal) -> str:
    """Return a cost as "USD 12.50", with a space at which no line breaks."""
    return f"USD\u00a0{amount(dollars)}"


def rate(dollars: Decimal) -> str:
    """Return a price or a budget to the cent, or with all its digits if it has more."""
    cents = dollars * 100
    if cents == int(cents):
        return f"{dollars:,.2f}"
    return f"{dollars.normalize():,f}"


def few(number: int, noun: str, many: str | None = None) -> str:
    """Return a count with its noun, in words if it is below ten: "three runs", but "12 runs"."""
    if 0 <= number < len(_NUMBER_WORDS):
        return f"{_NUMBER_WORDS[number]} {noun_for(number, noun, many)}"
    return plural(number, noun, many)


def times(number: int) -> str:
    """Return "once", "twice", "three times" and so on."""
    if number == 1:
        return "once"
    if number == 2:
        return "twice"
    return few(number, "time")


def agree(subject: int | Sized, one: str, many: str) -> str:
    """Return the singular or the plural wording, to agree with a count or a collection."""
    count = subject if isinstance(subject, int) else len(subject)
    return one if count == 1 else many


def capital(text: str) -> str:
    """Return the text with its first letter a capital, and the rest as it is."""
    return text[:1].upper() + text[1:]


def quoted(text: str) -> str:
    """Return the text in typographic quotation marks."""
    return f"“{text}”"


def names(items: Iterable[str]) -> str:
    """Return each name once, as "a, b and c". A long list ends in "and 3 more"."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) == MOST_NAMES + 1:  # "and 1 more" would be no shorter than the name
        return listing(distinct)
    return listing(distinct, most=MOST_NAMES)


def tasks(task_names: Iterable[str]) -> str:
    """Return 'the task “a”', or 'the tasks “a” and “b”'."""
    distinct = list(dict.fromkeys(task_names))
    return f"the {agree(distinct, 'task', 'tasks')} {listing(list(map(quoted, distinct)))}"


def in_tasks(task_names: Iterable[str], sentences: Iterable[str]) -> list[str]:
    """Return sentences, of which the first now says which tasks they are about."""
    return opened_with(f"in {tasks(task_names)}", sentences)


def opened_with(phrase: str, sentences: Iterable[str]) -> list[str]:
    """Return sentences with a phrase before the first, which must not itself start with a name."""
    first, *others = list(filter(None, sentences)) or [""]
    return [f"{capital(phrase)}, {first[0].lower()}{first[1:]}", *others] if first else []


def either(options: Sequence[str]) -> str:
    """Return the options as "a, b or c"."""
    all_but_last = ", ".join(options[:-1])
    return " or ".join(filter(None, [all_but_last, options[-1]]))


def span(low: float, high: float, show: Show = integer) -> str:
    """Return a range as "90 to 110", or nothing if the figure is exact."""
    if low == high:
        return ""
    if show(low) == show(high):
        return f"{show(low)} at both ends"
    return f"{show(low)} to {show(high)}"


def with_range(text: str, low: float, high: float, show: Show = integer) -> str:
    """Return "100 tokens" as it is if exact, or as "an estimated 100 tokens (range 90 to 110)"."""
    if low == high:
        return text
    return f"an estimated {text} (range {span(low, high, show)})"


def range_cell(point: float, low: float, high: float, show: Show = integer) -> str:
    """Return a table's cell as "100 (90 to 110)", or as "100" if both ends would read alike."""
    if show(low) == show(high):
        return show(point)
    return f"{show(point)} ({span(low, high, show)})"


def text_column(heading: str, cells: Iterable[str]) -> TableColumn:
    """Return a column that is aligned to the left."""
    return TableColumn(heading, list(cells))


def number_column(heading: str, cells: Iterable[str | float | None]) -> TableColumn:
    """Return a column that is aligned to the right. A number is rounded, and None is blank."""
    return TableColumn(heading, list(map(_number_cell, cells)), numeric=True)


def _number_cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else integer(value)


def first_rows(rows: Sequence[T]) -> tuple[Sequence[T], str]:
    """Return as many rows as a table holds, and what its caption must add if some are left out."""
    if len(rows) <= MOST_ROWS:
        return rows, ""
    return rows[:MOST_ROWS], f" The first {MOST_ROWS} of {len(rows):,} rows; the lock file has all."


def grouped(pairs: Iterable[tuple[str, T]]) -> dict[T, list[str]]:
    """Return the models that each fact holds for, given pairs of a model and a fact about it."""
    models_by_fact: dict[T, list[str]] = {}
    for model, fact in dict.fromkeys(pairs):
        models_by_fact.setdefault(fact, []).append(model)
    return models_by_fact
