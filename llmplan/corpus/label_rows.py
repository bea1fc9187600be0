"""A survey's rows of labels, in a table that was loaded from CSV and saved in another format."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from llmplan.corpus.header import LABELS_IN_TYPED_TABLE, MOST_LABEL_ROWS, survey_label_rows
from llmplan.corpus.reading import Reading


def leave_out_rows(reading: Reading, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    """Return how many of the first rows are labels, and note that they are left out."""
    top_rows = [
        [cell if isinstance(cell, str) else "" for cell in row]
        for row in islice(rows, MOST_LABEL_ROWS)
    ]
    count = survey_label_rows(names, top_rows)
    # In a table of questions, "Open-Ended Response" is a value, which the next row has too.
    if count == 1 and top_rows[1:] and survey_label_rows(names, top_rows[1:]):
        return 0
    if count:
        reading.note(LABELS_IN_TYPED_TABLE, count=count)
    return count


def leave_out_trees(reading: Reading, trees: Sequence[Any]) -> int:
    """Return how many of the first records of JSON are labels, and note that they are left out."""
    if not trees or not all(isinstance(tree, dict) for tree in trees):
        return 0
    names = list(trees[0])
    return leave_out_rows(reading, names, ([tree.get(name) for name in names] for tree in trees))
