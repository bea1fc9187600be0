"""What a result says beside its figures, kept as data until somebody reads it.

A module declares the kinds of note that it can make, and makes a note by giving a kind its values:

>>> BLANK_ROWS = NoteKind(
...     Importance.CAVEAT,
...     "Left out {rows} blank rows.",
...     advice="Check {--input-format}.",
...     methods="We left out {rows} blank rows.",
... )
>>> note = BLANK_ROWS.note(rows=3)
>>> str(note)
'Left out 3 blank rows. Check --input-format.'
>>> str(note.for_methods)
'We left out 3 blank rows.'
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from typing import Any

from llmplan.units import listing
from llmplan.wording import KeyForFlag, Wording


class Importance(IntEnum):
    """How much a note matters to somebody who is about to rely on the figures."""

    DETAIL = 0  # says how the figures were made, and would change no decision
    CHOICE = 1  # says what llmplan took for the user, such as a column or a trial's mean
    CAVEAT = 2  # names an assumption or an exclusion that moves the figures
    WARNING = 3  # says that the figures may be wrong, or that the study may not run as planned


@dataclass(frozen=True)
class NoteKind:
    """One thing that llmplan may have to say. Each text is a template for `Wording`."""

    importance: Importance
    finding: str  # what was found or assumed
    advice: str = ""  # what the user can do about it, which has no place in a paper
    methods: str = ""  # how a methods section says it, where that differs from the finding
    opening: str = "{subjects}: "  # what comes first in a note that is about models or groups
    # What llmplan 0.1 did instead with the same input, if that gave other figures, as a sentence
    # without fields. `verify` gives it as the reason why a lock of that release differs.
    in_release_0_1: str = ""

    def note(self, **values: object) -> "Note":
        """Return a note of this kind, with the values for its templates."""
        return Note(self, values)


@dataclass(frozen=True)
class Note:
    """A kind of note, its values, and the models or groups that it is about."""

    kind: NoteKind
    values: Mapping[str, object] = field(default_factory=dict)
    subjects: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()  # those of a plan that it holds for, unless it holds for all
    key_for_flag: KeyForFlag | None = None  # set where a plan, not a command line, gave the options

    def about(self, *subjects: str) -> "Note":
        """Return the same note about these models or groups."""
        return replace(self, subjects=subjects)

    def in_tasks(self, *tasks: str) -> "Note":
        """Return the same note for only these tasks of a plan."""
        return replace(self, tasks=tasks)

    def with_plan_keys(self, key_for_flag: KeyForFlag) -> "Note":
        """Return the same note with each option named by its key in a plan."""
        return replace(self, key_for_flag=key_for_flag)

    @property
    def for_terminal(self) -> Wording:
        """The finding and then the advice, as a command's user reads them."""
        kind = self.kind
        return self._worded(f"{kind.finding} {kind.advice}" if kind.advice else kind.finding)

    @property
    def for_methods(self) -> Wording:
        """The note as a methods section says it, without the advice."""
        return self._worded(self.kind.methods or self.kind.finding)

    def __str__(self) -> str:
        return str(self.for_terminal)

    def as_json(self) -> dict[str, Any]:
        """Return the note as JSON data, from which `from_json` makes it again."""
        values = Wording("", **self.values).as_json()
        return {"kind": asdict(self.kind), "values": values, "subjects": self.subjects}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Note":
        """Return the note that `as_json` gave this data for."""
        kind = NoteKind(**data["kind"] | {"importance": Importance(data["kind"]["importance"])})
        return Note(kind, Wording.from_json(data["values"]).values, tuple(data["subjects"]))

    def _worded(self, template: str) -> Wording:
        opening = self.kind.opening if self.subjects else ""
        wording = Wording(opening + template, subjects=listing(self.subjects), **self.values)
        if self.tasks:
            noun = "Task" if len(self.tasks) == 1 else "Tasks"
            wording = Wording.joined(f"{noun} {listing(self.tasks)}:", wording)
        return wording.with_plan_keys(self.key_for_flag) if self.key_for_flag else wording


def about(subject: str, notes: Iterable[Note]) -> list[Note]:
    """Return the notes, each about this model or group."""
    return [note.about(subject) for note in notes]


def merge_subjects(notes: Iterable[Note]) -> list[Note]:
    """Return each distinct note once, about all the subjects that it holds for."""
    merged: dict[tuple[NoteKind, str], Note] = {}
    for note in notes:
        key = note.kind, str(note.about())
        earlier = merged.get(key, note)
        merged[key] = earlier.about(*dict.fromkeys([*earlier.subjects, *note.subjects]))
    return list(merged.values())
