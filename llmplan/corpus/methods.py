"""How a methods section says what was left out of a corpus or a table."""

from collections.abc import Iterable, Iterator, Sequence

from llmplan.corpus.cells import label_of
from llmplan.corpus.options import TableOptions
from llmplan.corpus.where import FILTERED_ROWS
from llmplan.notes import Note
from llmplan.output import prose
from llmplan.units import listing


def filter_sentence(options: TableOptions, notes: Sequence[Note]) -> str:
    """Return the sentence that says which rows --where kept, or '' if it was not given."""
    rules = []
    for column, values in options.conditions().items():
        rules.append(f"{column} is {prose.either(_quoted(values))}")
    for column, values in options.exclusions().items():
        rules.append(f"{column} is {_none_of(_quoted(values))}")
    if not rules:
        return ""
    kept = f"We kept only rows in which {listing(rules)}"
    for note in notes:
        if note.kind == FILTERED_ROWS:
            return f"{kept}, which excluded {note.values['count']}."
    return f"{kept}."


def exclusion_sentences(notes: Sequence[Note]) -> Iterator[str]:
    """Yield the `methods` sentence of each note whose kind has one."""
    for note in notes:
        if note.kind.methods:
            yield str(note.for_methods)


def _quoted(values: Iterable[str]) -> list[str]:
    return [prose.quoted(label_of(value)) for value in sorted(values)]


def _none_of(values: Sequence[str]) -> str:
    """Return "not a", or "neither a nor b" for any number of further values."""
    if len(values) == 1:
        return f"not {values[0]}"
    return f"neither {' nor '.join(values)}"
