"""The values of a notebook, such as NumPy's numbers and pandas's columns, as Python's own."""

from collections.abc import Iterator, Mapping, MappingView, Set
from io import IOBase
from numbers import Real
from os import PathLike
from typing import Any

DEEPEST = 3  # no option nests further than a mapping of lists of pairs


def plain(value: Any, depth: int = DEEPEST) -> Any:
    """Return a value with Python's numbers and lists in place of whatever stands for them.

    An array, a column, a range and a generator become lists in their own order. A set and the paths
    of `Path.glob` have no order, so they are sorted, and give the same result on every machine.
    Neither NumPy nor pandas is imported to tell.

    >>> plain({"wave": range(1, 3), "party": {"SPD", "CDU"}})
    {'wave': [1, 2], 'party': ['CDU', 'SPD']}
    """
    if getattr(value, "ndim", None) == 0:
        return _scalar(value)
    if depth == 0:
        return value
    if isinstance(value, Mapping):
        return {plain(key, 0): plain(item, depth - 1) for key, item in value.items()}
    if not _is_list_like(value):
        return value
    items = [plain(item, depth - 1) for item in value]
    are_paths = all(isinstance(item, PathLike) for item in items)
    is_set = isinstance(value, Set) and not isinstance(value, MappingView)
    if is_set or (isinstance(value, Iterator) and are_paths):
        items.sort(key=_numbers_first)
    return items


def _scalar(value: Any) -> Any:
    """Return one of NumPy's numbers, truth values or strings as Python's."""
    if str(value.dtype) == "datetime64[ns]":  # which would become a count of nanoseconds
        value = value.astype("datetime64[us]")
    item = value.item()
    # By its digits, so that 0.1 in 32 bits does not become 0.10000000149.
    return float(str(value)) if isinstance(item, float) else item


def _is_list_like(value: object) -> bool:
    kind = type(value)
    # To go through a table gives its headings, and an open file its lines.
    if hasattr(kind, "columns") or isinstance(value, IOBase):
        return False
    is_array = hasattr(kind, "__array__")
    return is_array or isinstance(value, list | tuple | range | Set | MappingView | Iterator)


def _numbers_first(item: object) -> tuple[int, Any]:
    """Return a key that sorts numbers by their size, and then all else by its text."""
    return (0, item) if isinstance(item, Real) else (1, str(item))
