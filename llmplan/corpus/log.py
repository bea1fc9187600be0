"""What was read and what was left out, in a form that workers can send back and merge.

A note about reading is made once, however many files it holds for. The log fills in these fields of
its templates:

    {files}   the files that it holds for
    {place}   the file, and the line or row, where it first held
    {count}   how many things it holds for, with their noun: "3 rows"
    {detail}  anything else, such as a column's name; each different detail gets its own note

A kind of note that says that something was left out needs a `methods` sentence, or reports will
not mention it.
"""

from dataclasses import dataclass, field

from llmplan.corpus import limits
from llmplan.corpus.groups import Labels, merge_notes
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import listing, plural
from llmplan.wording import Wording

FILES_NAMED = 3  # in a note; of more than these, only the number and the first are given
UNREADABLE_FILES_NAMED = 100
REASONS_GIVEN = 3  # for files that could not be read

UNREADABLE_FILES = NoteKind(
    Importance.WARNING, "Left out {count}: {files}.", methods="We left out {count}: {files}."
)
WHY_UNREADABLE = NoteKind(Importance.WARNING, "{reason}")
NONE_EXCLUDED = NoteKind(
    Importance.CAVEAT, "{--where} {detail} left out no row.", advice="Check its spelling."
)


class TooManyGroupsError(InputError):
    """The --by column has too many values. No one file is at fault, so skipping one is no help."""


@dataclass
class NoteTally:
    """Where one note has held so far, and how often."""

    first_place: str
    noun: str  # of what is counted
    count: int = 0
    files: dict[str, None] = field(default_factory=dict)  # a set that keeps its order


@dataclass
class ReadLog:
    """All that reading has found out, apart from the documents themselves."""

    tallies: dict[tuple[NoteKind, str], NoteTally] = field(default_factory=dict)  # by kind, detail
    unreadable: dict[str, Wording] = field(default_factory=dict)  # the reason, by file
    hashes: dict[str, str] = field(default_factory=dict)  # of what can be read only once
    groups: set[Labels] = field(default_factory=set)  # one that is spelt in two ways is here twice
    rows_kept: int = 0  # by --where
    values_refused: dict[str, None] = field(default_factory=dict)  # the first few, by --where
    # For each condition of --where with !=, whether it has left out a row.
    exclusions: dict[str, bool] = field(default_factory=dict)
    bytes_read: int = 0

    def add(
        self,
        kind: NoteKind,
        file: str,
        *,
        count: int = 0,
        noun: str = "row",
        detail: str = "",
        place: str = "",
    ) -> None:
        """Record that a kind of note holds for a file, or for `count` things in it."""
        first_place = f"{file}, {place}" if place else file
        tally = self.tallies.setdefault((kind, detail), NoteTally(first_place, noun))
        tally.count += count
        tally.files[file] = None

    def add_group(self, labels: Labels) -> None:
        """Record a row's values in the --by columns, and refuse one group too many."""
        self.groups.add(labels)
        if len(self.groups) > limits.MAX_GROUPS:
            raise TooManyGroupsError(
                Wording(
                    "{--by} makes more than the limit of {limit:,} groups. Group by a column with "
                    "fewer values; {--per-document} gives a figure for each document.",
                    limit=limits.MAX_GROUPS,
                )
            )

    def merge(self, later: "ReadLog") -> None:
        """Take in the log of the next partition."""
        for key, later_tally in later.tallies.items():
            empty_tally = NoteTally(later_tally.first_place, later_tally.noun)
            tally = self.tallies.setdefault(key, empty_tally)
            tally.count += later_tally.count
            tally.files |= later_tally.files
        for labels in later.groups:
            self.add_group(labels)
        for condition, was_met in later.exclusions.items():
            self.exclusions[condition] = self.exclusions.get(condition, False) or was_met
        self.unreadable |= later.unreadable
        self.hashes |= later.hashes
        self.values_refused |= later.values_refused
        self.rows_kept += later.rows_kept
        self.bytes_read += later.bytes_read

    def notes(self) -> list[Note]:
        """Return the notes: first what was read, then what was left out, and then the warnings."""
        notes = [_note(kind, detail, tally) for (kind, detail), tally in self.tallies.items()]
        notes += merge_notes(self.groups)
        for condition, was_met in self.exclusions.items():
            if not was_met:
                notes.append(NONE_EXCLUDED.note(detail=condition))
        return [*sorted(notes, key=_order), *self._unreadable_notes()]

    def _unreadable_notes(self) -> list[Note]:
        if not self.unreadable:
            return []
        summary = UNREADABLE_FILES.note(
            count=plural(len(self.unreadable), "unreadable file"),
            files=listing(list(self.unreadable), most=UNREADABLE_FILES_NAMED),
        )
        reasons = list(self.unreadable.values())[:REASONS_GIVEN]
        return [summary, *(WHY_UNREADABLE.note(reason=reason) for reason in reasons)]


def _note(kind: NoteKind, detail: str, tally: NoteTally) -> Note:
    names = list(tally.files)
    most_named = 1 if kind.importance == Importance.DETAIL else FILES_NAMED
    files = (
        listing(names) if len(names) <= most_named else f"{len(names):,} files ({names[0]}, ...)"
    )
    count = plural(tally.count, tally.noun)
    return kind.note(files=files, place=tally.first_place, count=count, detail=detail)


def _order(note: Note) -> tuple[Importance, bool, str, str]:
    """Return a key that orders notes alike whether a corpus was read in one pass or in parts.

    Among notes of equal importance, those that say what an option did come first.
    """
    is_about_an_option = any(note.for_methods.flags())  # an option in the advice does not count
    detail = str(note.values["detail"])
    return note.kind.importance, not is_about_an_option, note.kind.finding, detail
