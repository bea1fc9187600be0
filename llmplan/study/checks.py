"""What `verify` returns, and how it reads."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from llmplan.blocks import Block, Table, TableColumn
from llmplan.notes import Importance, Note, NoteKind
from llmplan.provenance import SHORT_HASH
from llmplan.result import Result, Row
from llmplan.units import listing, plural

Kind = Literal["lock", "plan", "input", "tokenizer", "result"]
# Only `changed` fails. `revised` is an estimate that a later release makes differently, and
# `corrected` is a figure that an older method of counting gave, beside today's.
Status = Literal["same", "changed", "revised", "corrected"]

MOST_IN_TABLE = 12
MOST_CAUSES_IN_NOTES = 60
MOST_RESULTS_IN_NOTES = 3

DIFFERENCE = {
    "changed": NoteKind(Importance.WARNING, "Changed: {what} was {locked} and is now {now}."),
    "revised": NoteKind(
        Importance.CAVEAT, "Revised, which is no failure: {what} was {locked} and is now {now}."
    ),
    "corrected": NoteKind(
        Importance.CAVEAT, "Corrected, which is no failure: {what} was {locked} and is now {now}."
    ),
}
MORE_DIFFERENCES = NoteKind(
    Importance.DETAIL, "{count:,} more {status}.", advice="`-f csv` lists every comparison."
)
NO_RESULT_MOVED = NoteKind(
    Importance.DETAIL, "No result moved. Saving a file with other line ends changes it too."
)


class Check(Row):
    """One thing compared. A row of results that differs gives one for each figure that does."""

    kind: Kind
    item: str
    field: str | None = None
    status: Status
    locked: bool | int | float | str | None = None
    now: bool | int | float | str | None = None
    is_part_of_total: bool = Field(default=False, exclude=True, repr=False)  # as a group's row is

    @property
    def name(self) -> str:
        """The item, and the field of it that was compared."""
        return f"{self.item} {self.field}" if self.field else self.item


@dataclass(frozen=True, kw_only=True)
class Verification(Result[Check]):
    """What `verify_lock` returns."""

    lock: str
    digest: str = ""  # its start, as a report quotes it; a lock in format 1 has none
    reasons: Sequence[Note] = ()  # for the differences, where the running program knows any

    def view(self) -> list[Block]:
        """Return the verdict, and a table of the first differences."""
        changed = [check for check in self.rows if check.status == "changed"]
        revised = [check for check in self.rows if check.status == "revised"]
        if changed:
            verdict = f"{self.lock} does not verify: {plural(len(changed), 'difference')}."
        elif revised:
            verdict = f"{self.lock} verifies, but this llmplan revises some of its estimates."
        else:
            verdict = f"{self.lock} verifies."
        lines = [verdict, f"Unchanged: {self._unchanged()}."]
        if self.digest and not changed:
            lines.append(f"A report that belongs to it quotes the digest {self.digest}.")
        blocks: list[Block] = ["\n".join(lines), *map(str, self.reasons)]
        if shown := _most_telling(changed or revised)[:MOST_IN_TABLE]:
            blocks.append(_table(shown, "Changed" if changed else "Revised", "Now"))
        corrected = [check for check in self.rows if check.status == "corrected"]
        if shown := _most_telling(corrected)[:MOST_IN_TABLE]:
            blocks.append(
                "It was checked by the method of llmplan 0.1. Today's method counts whole "
                "messages, takes reasoning from recorded runs, and has newer figures for GPU "
                "engines. That gives:"
            )
            blocks.append(_table(shown, "Figure", "Corrected"))
        return blocks

    def _unchanged(self) -> str:
        same = Counter(check.kind for check in self.rows if check.status == "same")
        phrases: dict[Kind, str] = {
            "input": plural(same["input"], "input file"),
            "tokenizer": plural(same["tokenizer"], "tokenizer"),
            "result": plural(same["result"], "row of results", "rows of results"),
        }
        return listing([phrase for kind, phrase in phrases.items() if same[kind]]) or "nothing"


def difference_notes(checks: Sequence[Check]) -> Iterator[Note]:
    """Yield the differences again as notes, for a caller who reads only standard error."""
    openings = {"tokenizer": "the tokenizer ", "plan": "the plan's ", "lock": "the lock's "}
    for status, kind in DIFFERENCE.items():
        different = [check for check in checks if check.status == status]
        causes = [check for check in different if check.kind != "result"]
        results = [check for check in _most_telling(different) if check.kind == "result"]
        named = [*causes[:MOST_CAUSES_IN_NOTES], *results[:MOST_RESULTS_IN_NOTES]]
        for check in named:
            what = openings.get(check.kind, "") + check.name
            yield kind.note(what=what, locked=_shown(check.locked), now=_shown(check.now))
        if len(different) > len(named):
            yield MORE_DIFFERENCES.note(count=len(different) - len(named), status=status)
    changed_kinds = {check.kind for check in checks if check.status == "changed"}
    if changed_kinds == {"input"} and any(check.kind == "result" for check in checks):
        yield NO_RESULT_MOVED.note()


def _table(checks: Sequence[Check], first_heading: str, last_heading: str) -> Table:
    return Table(
        [
            TableColumn(first_heading, [check.name for check in checks]),
            TableColumn("In the lock", [_shown(check.locked) for check in checks], numeric=True),
            TableColumn(last_heading, [_shown(check.now) for check in checks], numeric=True),
        ]
    )


def _shown(value: bool | float | str | None) -> str:
    if value is None:
        return "absent"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f"SHA-256 {value[:SHORT_HASH]}" if re.fullmatch("[0-9a-f]{64}", value) else value
    return f"{value:,}"


def _most_telling(differences: Sequence[Check]) -> list[Check]:
    """Return every cause, and then the first figure of each row. Groups give way to totals."""
    firsts: dict[tuple[Kind, str], Check] = {}
    for check in differences:
        firsts.setdefault((check.kind, check.item), check)
    causes = [check for check in firsts.values() if check.kind != "result"]
    results = [check for check in firsts.values() if check.kind == "result"]
    totals = [check for check in results if not check.is_part_of_total]
    return [*causes, *(totals or results)]
