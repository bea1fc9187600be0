"""`--text 'a|b'`: a row's text is the first of several columns that is filled."""

from collections import Counter

from llmplan.corpus.cells import ABSENT, as_text
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

# A column that gives no text gets its note too, which is how a misspelt name shows.
TEXTS_TAKEN = NoteKind(
    Importance.CHOICE,
    "Took {count} from column {detail}.",
    methods="We took {count} from the column {detail}.",
)


def with_first_filled(reading: Reading, records: Records) -> Records:
    """Yield the records, each with the first filled of its alternatives as its text."""
    alternatives = reading.picked.alternatives
    texts_taken: Counter[str] = Counter()
    for number, cells in records:
        cells = list(cells)
        for text_position, positions in alternatives.items():
            if cells[text_position] is ABSENT:
                continue
            for name, position in positions.items():
                if position is not None and _is_filled(cells[position], reading.nested):
                    cells[text_position] = cells[position]
                    texts_taken[name] += 1
                    break
        yield number, cells
    for name in dict.fromkeys(name for positions in alternatives.values() for name in positions):
        reading.note(TEXTS_TAKEN, count=texts_taken[name], noun="text", detail=repr(name))


def _is_filled(cell: object, is_nested: bool) -> bool:
    # In a nested record, a list holds the texts of other rows than this one.
    if is_nested and isinstance(cell, list | dict):
        return False
    return bool(as_text(cell).strip())
