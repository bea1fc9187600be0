"""Records that are trees, as in JSON: which columns they have, and the rows that they make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from llmplan.corpus import label_rows
from llmplan.corpus.cells import flattened
from llmplan.corpus.column_request import ColumnRequest, PickedColumns
from llmplan.corpus.columns import alternatives_in, columns_named, default_text_column, folded_name
from llmplan.corpus.header import MOST_LABEL_ROWS
from llmplan.corpus.reading import ColumnSearch, Reading, Records
from llmplan.corpus.trees import (
    BARE_VALUE,
    PathIndex,
    SparseCells,
    first_filled_path,
    interleaved,
    rows_at,
    value_at,
    with_numbered_cells,
)
from llmplan.corpus.trees import ColumnPath as ColumnPath  # the readers know it by this module

NumberedTree = tuple[int, Any, int]  # a record's number, the record, and roughly its size in bytes
Trees = Iterator[NumberedTree]

# A key may be in only a few records, so the columns are those of many. The search always covers the
# least number of records or of bytes, and goes further only while a wanted column is missing.
LEAST_RECORDS_SEARCHED = 1_000
LEAST_BYTES_SEARCHED = 1_000_000
MOST_RECORDS_SEARCHED = 100_000
MOST_BYTES_SEARCHED = 50_000_000
LONGEST_PATH = 20  # keys; anything deeper is no column


def read_trees(reading: Reading, trees: Trees) -> Records:
    """Pick the columns from the first trees, and return the records of them all."""
    first_trees, paths = pick_paths(reading, trees)
    if not first_trees:
        return iter(())
    return records_of(reading, chain(without_labels(reading, iter(first_trees)), trees), paths)


def without_labels(reading: Reading, trees: Trees) -> Trees:
    """Return the trees of a file from its start, less any that are a survey's labels."""
    top = list(islice(trees, MOST_LABEL_ROWS))
    count = label_rows.leave_out_trees(reading, [tree for _, tree, _ in top])
    return chain(top[count:], trees)


def pick_paths(reading: Reading, trees: Trees) -> tuple[list[NumberedTree], list[ColumnPath]]:
    """Return the trees that were searched for columns, and the paths of the picked columns."""
    first_trees, search = search_first_trees(reading, trees)
    if search is None:
        return [], []
    return first_trees, pick_among(reading, search)


def search_first_trees(
    reading: Reading, trees: Trees
) -> tuple[list[NumberedTree], ColumnSearch | None]:
    """Return the trees that were searched for columns, and what they show, if there are any."""
    first_trees, words_by_path = _search_for_columns(reading, trees)
    if not first_trees:
        return [], None
    if reading.columns_from_start:
        _search_on_for_slots(reading.request.slots, trees, first_trees, words_by_path)
    last_number, _, _ = first_trees[-1]
    return first_trees, ColumnSearch(words_by_path, reading.columns_from_start, last_number)


def pick_among(reading: Reading, search: ColumnSearch) -> list[ColumnPath]:
    """Return the paths of the columns that are picked from those that a search has found."""
    words_by_path = search.words_by_path
    reading.columns_from_start = search.stopped_early
    # A key that is null in one record and an object in another is no column of its own.
    branches = {path[:end] for path in words_by_path for end in range(1, len(path))}
    paths_by_name = {
        ".".join(path): path
        for path, words in words_by_path.items()
        if words or path not in branches
    }
    if not paths_by_name:
        raise reading.error("its records hold no values.")
    if reading.columns_from_start:
        paths_by_name |= _unseen_alternatives(reading.request, list(paths_by_name))
    header = list(paths_by_name)
    paths = list(paths_by_name.values())
    text_index = None if reading.request.texts else default_text_column(header, nested=True)
    trust_inner_keys = text_index is None or not _outer_key_has_more_words(
        paths[text_index], {path: words_by_path[path] for path in paths}
    )
    return [paths[index] for index in reading.pick(header, nested=trust_inner_keys)]


def records_of(reading: Reading, trees: Iterable[NumberedTree], paths: list[ColumnPath]) -> Records:
    """Yield the cells at these paths, as one record for each text that a tree holds."""
    # In a table of figures only the first column makes rows, so that the others stay beside it.
    text_count = len(reading.picked.text_names) if reading.request.for_documents else 1
    text_paths = paths[:text_count]
    other_paths = paths[text_count:]
    # `inspect` wants every column after the others, and records with ever new keys make thousands.
    first_of_all = len(paths) - len(reading.picked.header)
    all_columns = PathIndex(paths[first_of_all:]) if reading.request.all_columns else None
    named_paths = paths[text_count:first_of_all]
    alternative_paths = _alternative_paths(reading.picked, paths)
    is_flat = text_count <= 1 and not alternative_paths and all(len(path) == 1 for path in paths)
    # The spare key at the end makes itemgetter return a tuple even for one column.
    cells_of = itemgetter(*(path[0] for path in paths), paths[0][0])
    for number, tree, _ in trees:
        # Nearly always the record is flat and has every key, and its text is a string.
        if is_flat:
            try:
                cells = cells_of(tree)
            except (KeyError, TypeError):
                pass
            else:
                if type(cells[0]) is str:
                    yield number, cells
                    continue
        tree = with_numbered_cells(tree)
        for position, candidates in alternative_paths.items():
            text_paths[position] = first_filled_path(tree, candidates)
        if all_columns is None:
            for row in _rows_of(reading, number, tree, text_paths, other_paths):
                yield number, row
            continue
        present = all_columns.present_in(tree)
        present_paths = [*named_paths, *(all_columns.paths[index] for index in present)]
        for row in _rows_of(reading, number, tree, text_paths, present_paths):
            sparse_cells = SparseCells(zip(present, row[first_of_all:], strict=True))
            yield number, [*row[:first_of_all], sparse_cells]


def _rows_of(
    reading: Reading,
    number: int,
    tree: Any,
    text_paths: Sequence[ColumnPath],
    other_paths: Sequence[ColumnPath],
) -> Iterable[list[Any]]:
    """Return a row of cells for each text that one tree holds, or one row if none is wanted."""
    if not text_paths:
        return [[value_at(tree, path) for path in other_paths]]
    rows_by_column = [list(rows_at(tree, path, other_paths)) for path in text_paths]
    for path, rows in zip(text_paths, rows_by_column, strict=True):
        if any(isinstance(row[0], dict) for row in rows):
            raise reading.error(f"{'.'.join(path)} holds an object. Name a key in it.", number)
    return interleaved(rows_by_column)


def _alternative_paths(
    picked: PickedColumns, paths: Sequence[ColumnPath]
) -> dict[int, list[ColumnPath]]:
    """Return the paths of a and b for each text that was given as `a|b`, by its position."""
    return {
        text_position: [paths[position] for position in positions.values() if position is not None]
        for text_position, positions in picked.alternatives.items()
    }


def _unseen_alternatives(request: ColumnRequest, header: Sequence[str]) -> dict[str, ColumnPath]:
    """Return a path for each name in `a|b` that the first records lack, as a later one may not."""
    unseen: dict[str, ColumnPath] = {}
    for text in request.texts:
        names = alternatives_in(text, header)
        missing = [name for name in names if not columns_named(name, header)]
        if len(missing) < len(names):
            unseen |= {name: tuple(name.split(".")) for name in missing}
    return unseen


def _search_for_columns(
    reading: Reading, trees: Trees
) -> tuple[list[NumberedTree], dict[ColumnPath, int]]:
    """Return the first trees, and roughly how many words they hold at each path."""
    first_trees = []
    words_by_path: dict[ColumnPath, int] = {}
    total_bytes = 0
    paths_checked = 0
    for number, tree, size in trees:
        first_trees.append((number, tree, size))
        total_bytes += size
        _count_words(with_numbered_cells(tree), (), words_by_path)
        if len(first_trees) < LEAST_RECORDS_SEARCHED and total_bytes < LEAST_BYTES_SEARCHED:
            continue
        is_done = len(first_trees) >= MOST_RECORDS_SEARCHED or total_bytes >= MOST_BYTES_SEARCHED
        # To compare names is slow, so it is done only now and then, and only if there are new ones.
        check_is_due = not paths_checked or len(first_trees) % LEAST_RECORDS_SEARCHED == 0
        if check_is_due and len(words_by_path) > paths_checked:
            paths_checked = len(words_by_path)
            is_done |= reading.request.is_met_by([".".join(path) for path in words_by_path])
        if is_done:
            reading.columns_from_start = True
            break
    return first_trees, words_by_path


def _search_on_for_slots(
    slots: Sequence[str],
    trees: Trees,
    first_trees: list[NumberedTree],
    words_by_path: dict[ColumnPath, int],
) -> None:
    """Add further trees to `first_trees`, until `words_by_path` has a path for every slot.

    No other path is added, so that a prompt has no say in which column is taken for the text.
    """
    header = [".".join(path) for path in words_by_path]
    missing = {folded_name(name) for name in slots if not columns_named(name, header)}
    total_bytes = sum(size for _, _, size in first_trees)
    later_words: dict[ColumnPath, int] = {}
    while (
        missing and len(first_trees) < MOST_RECORDS_SEARCHED and total_bytes < MOST_BYTES_SEARCHED
    ):
        numbered_tree = next(trees, None)
        if numbered_tree is None:
            return
        first_trees.append(numbered_tree)
        _, tree, size = numbered_tree
        total_bytes += size
        paths_before = len(later_words)
        _count_words(with_numbered_cells(tree), (), later_words)
        for path in islice(reversed(later_words), len(later_words) - paths_before):
            name = folded_name(".".join(path))
            if name in missing:
                missing.remove(name)
                words_by_path[path] = later_words[path]


def _count_words(value: Any, path: ColumnPath, words_by_path: dict[ColumnPath, int]) -> None:
    """Add the words in a value to the count of each path. A null is none, and a number is one."""
    if isinstance(value, dict):
        if len(path) < LONGEST_PATH:
            for key, inner in value.items():
                _count_words(inner, (*path, key), words_by_path)
    elif isinstance(value, list):
        for item in flattened(value):
            _count_words(item, path, words_by_path)
    elif value is not None:
        words = value.count(" ") + 1 if isinstance(value, str) else 1
        column = path or BARE_VALUE
        words_by_path[column] = words_by_path.get(column, 0) + words
    elif path:
        words_by_path.setdefault(path, 0)


def _outer_key_has_more_words(inner: ColumnPath, words_by_path: Mapping[ColumnPath, int]) -> bool:
    """Return whether a shorter path holds more words than one that is named like a text.

    An inner key may be no more than a hashtag's `text`, or the `content` of a link's preview.
    """
    return any(
        len(path) < len(inner) and words > words_by_path[inner]
        for path, words in words_by_path.items()
    )
