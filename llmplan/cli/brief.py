"""Which of a result's notes a terminal shows, where there could be a wall of them."""

from collections.abc import Sequence

from llmplan.cli.streams import NOTE_LABEL, wrapped
from llmplan.notes import Importance, Note, merge_subjects
from llmplan.units import plural

MOST_LINES = 12


def most_important(notes: Sequence[Note]) -> list[str]:
    """Return the notes that could change a decision, the weightiest first, and how many are left.

    They keep within `MOST_LINES`, except that no warning is ever held back.
    """
    ranked = sorted(merge_subjects(notes), key=lambda note: -note.kind.importance)
    wanted = [note for note in ranked if note.kind.importance > Importance.DETAIL]
    if wanted == ranked and sum(map(_lines, ranked)) <= MOST_LINES:
        return list(map(str, ranked))
    lines_left = MOST_LINES - 1  # the last says that there are more
    shown = []
    for note in wanted:
        if note.kind.importance == Importance.WARNING or _lines(note) <= lines_left:
            shown.append(str(note))
            lines_left -= _lines(note)
    if left_out := len(ranked) - len(shown):
        shown.append(f"--explain shows {plural(left_out, 'more note')}.")
    return shown


def _lines(note: Note) -> int:
    return len(wrapped(f"{NOTE_LABEL} {note}").splitlines())
