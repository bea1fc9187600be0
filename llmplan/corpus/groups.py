"""`--by`: the group that each row is in, and what that group is called.

Programs write one value in different ways. pandas writes the year 2001 as 2001.0 in any column that
has a gap, and a truth value is True in Python, TRUE in R and true in JSON. So a document's group is
made of `plain_label`s, which is the same in every file and on every worker. Once the corpus has
been read, `names_as_written` gives a label its own spelling back, unless it had several.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize

from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import listing

Labels = tuple[str, ...]  # a row's cells in the --by columns, as they are written

BETWEEN_LABELS = " / "
MERGES_LISTED = 3

# No other number is changed, since agent 007 is not agent 7, and section 1.10 is not section 1.1.
_WHOLE_NUMBER = re.compile(r"(?P<digits>-?(?:0|[1-9][0-9]*))\.0")
_TRUTH_VALUES = frozenset({"True", "TRUE", "False", "FALSE"})
_DAY_AND_TIME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)[T ](?P<time>\d\d:\d\d:\d\d)(?:\.0+)?")
_MIDNIGHT = "00:00:00"

SPELLINGS_MERGED = NoteKind(
    Importance.CHOICE,
    "{--by} took these spellings for one value: {detail}.",
    methods="We grouped these spellings as one value: {detail}.",
    in_release_0_1="llmplan 0.1 made a group of each.",
)


def plain_label(label: str) -> str:
    """Return a label as it would read from a format that stores numbers, dates and truth values.

    >>> [plain_label(label) for label in ("2001.0", "TRUE", "007", "1.10", "2001-05-04T00:00:00")]
    ['2001', 'true', '007', '1.10', '2001-05-04']
    """
    if label in _TRUTH_VALUES:
        return label.lower()
    if number := _WHOLE_NUMBER.fullmatch(label):
        return number["digits"]
    if moment := _DAY_AND_TIME.fullmatch(label):
        day, time = moment.groups()
        return day if time == _MIDNIGHT else f"{day} {time}"
    # macOS stores the accents in a file's name as characters of their own.
    return normalize("NFC", label)


def group_of(labels: Iterable[str]) -> str:
    """Return the group of the rows that have these labels, such as "Labour / 2001"."""
    return _joined([plain_label(label) for label in labels])


def names_as_written(all_labels: Collection[Labels]) -> dict[str, str]:
    """Return the name to show for each group, where it is not the group's plain one."""
    spellings = _spellings(all_labels)
    names = {}
    for labels in all_labels:
        shown = []
        for column, label in enumerate(labels):
            is_only_spelling = len(spellings[column, plain_label(label)]) == 1
            shown.append(label if is_only_spelling else plain_label(label))
        names[group_of(labels)] = _joined(shown)
    return {group: name for group, name in names.items() if name != group}


def merge_notes(all_labels: Collection[Labels]) -> list[Note]:
    """Return a note of the labels that were written in several ways, if any were."""
    merges = []
    for spellings in _spellings(all_labels).values():
        # Two ways to store an accent look the same, so there would be nothing to show.
        visible = sorted({normalize("NFC", spelling) for spelling in spellings})
        if len(visible) > 1:
            merges.append(" = ".join(visible))
    if not merges:
        return []
    return [SPELLINGS_MERGED.note(detail=listing(sorted(merges), most=MERGES_LISTED))]


def _spellings(all_labels: Iterable[Labels]) -> dict[tuple[int, str], set[str]]:
    """Return the ways in which each value is written, by its column and its plain label."""
    spellings = defaultdict(set)
    for labels in all_labels:
        for column, label in enumerate(labels):
            spellings[column, plain_label(label)].add(label)
    return spellings


def _joined(labels: Sequence[str]) -> str:
    """Return one name for the labels of several columns, which no other labels can have."""
    if len(labels) == 1:
        return labels[0]
    return BETWEEN_LABELS.join(map(_quoted_if_ambiguous, labels))


def _quoted_if_ambiguous(label: str) -> str:
    """Return a label in quotes, as in a CSV file, if it could be taken for several."""
    if BETWEEN_LABELS not in f" {label} " and not label.startswith('"'):
        return label
    return '"' + label.replace('"', '""') + '"'
