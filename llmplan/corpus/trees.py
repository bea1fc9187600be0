"""Finding the cells of one nested record. A column is a dotted path, which steps through lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from llmplan.corpus.cells import ABSENT, as_text, flattened
from llmplan.corpus.columns import folded_name

ColumnPath = tuple[str, ...]  # ("data", "text") is the column data.text

BARE_VALUE = ("text",)  # the column of a record that is only a string
KEYS_REMEMBERED = 4096

# Most keys come again in every record, and to fold one takes longer than to look it up.
_folded_key = lru_cache(KEYS_REMEMBERED)(folded_name)


class SparseCells(dict[int, Any]):
    """Stands at the end of a record for all the file's columns: the cells that it has, by index."""


class PathIndex:
    """Finds which of many paths a tree has, in a time that depends on the tree alone."""

    def __init__(self, paths: Sequence[ColumnPath]) -> None:
        self.paths = paths
        self._branches: set[ColumnPath] = set()
        self._indices: dict[ColumnPath, list[int]] = defaultdict(list)  # by the folded path
        for index, path in enumerate(paths):
            folded_path = tuple(map(_folded_key, path))
            self._indices[folded_path].append(index)
            self._branches.update(folded_path[:end] for end in range(len(path)))

    def present_in(self, tree: Any) -> list[int]:
        """Return the indices of the paths at which the tree may have a value."""
        found = {BARE_VALUE, *self._paths_below(tree, ())}
        return sorted(index for path in found for index in self._indices.get(path, ()))

    def _paths_below(self, value: Any, path: ColumnPath) -> Iterator[ColumnPath]:
        for item in flattened(value) if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                continue
            for key, inner in item.items():
                inner_path = (*path, _folded_key(key))
                yield inner_path
                if inner_path in self._branches:
                    yield from self._paths_below(inner, inner_path)


def with_numbered_cells(tree: Any) -> Any:
    """Return a record that is a list of cells as one with the keys 1, 2, ..."""
    if isinstance(tree, list) and not any(isinstance(cell, dict) for cell in tree):
        return {str(number): cell for number, cell in enumerate(tree, 1)}
    return tree


def interleaved(rows_by_column: Sequence[list[list[Any]]]) -> Iterator[list[Any]]:
    """Yield the first row of each text column, then the second of each, and so on.

    Each row gets a cell for every text column, which is `ABSENT` in all but its own.
    """
    for depth in range(max(map(len, rows_by_column))):
        for column, rows in enumerate(rows_by_column):
            if depth < len(rows):
                text, *others = rows[depth]
                texts = [ABSENT] * len(rows_by_column)
                texts[column] = text
                yield texts + others


def rows_at(
    value: Any, text_path: ColumnPath, other_paths: Sequence[ColumnPath]
) -> Iterator[list[Any]]:
    """Yield a row for each value at `text_path`: that value, and the other columns beside it.

    Only lists on the way to the text make rows, so a list of tags never counts a text twice.
    """
    if isinstance(value, list):
        for item in flattened(value):
            yield from rows_at(item, text_path, other_paths)
        return
    if not text_path or (text_path == BARE_VALUE and not isinstance(value, dict)):
        others = [value if path == text_path else value_at(value, path) for path in other_paths]
        yield [value, *others]
        return
    # A column under the text's own key may differ from text to text. Any other is read here.
    key = text_path[0]
    inner_indices = [index for index, path in enumerate(other_paths) if path[:1] == (key,)]
    inner_paths = [other_paths[index][1:] for index in inner_indices]
    others = [
        None if index in inner_indices else value_at(value, path)
        for index, path in enumerate(other_paths)
    ]
    for text, *inner_cells in rows_at(_child(value, key), text_path[1:], inner_paths):
        for index, cell in zip(inner_indices, inner_cells, strict=True):
            others[index] = cell
        yield [text, *others]


def first_filled_path(tree: Any, paths: Sequence[ColumnPath]) -> ColumnPath:
    """Return the first of the paths at which a tree holds anything, or else the last of them."""
    *earlier, last = paths
    for path in earlier:
        if any(as_text(value).strip() for value in flattened([value_at(tree, path)])):
            return path
    return last


def value_at(value: Any, path: ColumnPath) -> Any:
    """Return the value at a path, which is a flat list if the path steps through any list."""
    if isinstance(value, list):
        return list(flattened([value_at(item, path) for item in flattened(value)]))
    if not path or value is None:
        return value
    return value_at(_child(value, path[0]), path[1:])


def _child(value: Any, key: str) -> Any:
    """Return an object's value for a key in any letter case, or None if it has none."""
    if not isinstance(value, dict):
        return None
    if key in value:
        return value[key]
    folded_key = _folded_key(key)
    return next((inner for name, inner in value.items() if _folded_key(name) == folded_key), None)
