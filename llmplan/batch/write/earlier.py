"""`--earlier`: the answers of earlier tasks, for the slots that name them."""

import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from llmplan.corpus.columns import SlotColumns, folded_name
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.output import escape
from llmplan.requests.template import BLANK_LINE
from llmplan.units import listing
from llmplan.wording import Wording

# Of these, a table that somebody has made by hand needs only `id`, beside its `answer`.
_COLUMNS = ("id", "position", "prompt", "run", "choice", "chunk", "status", "custom_id")

FIRST_OF_SEVERAL = NoteKind(
    Importance.CHOICE,
    "{file} has several answers to a document, from its prompts, runs or choices. The first whole "
    "one is used.",
)


class _AnswerLine(NamedTuple):
    """A line of a table of answers, in the order in which a document's lines are sorted."""

    position: float  # 0 where the table has none
    prompt: int  # in the order in which the table first has them
    run: float
    choice: float
    chunk: float
    answer: str  # empty unless its status is `ok`


def files_by_task(given: Sequence[str], tasks: Sequence[str] = ()) -> dict[str, str]:
    """Return the file for each task, given as `TASK=FILE` or `FILE`.

    A bare file is for the one task that has a slot, or else for the task that it is named after.
    """
    spellings = {folded_name(task): task for task in tasks}
    files: dict[str, str] = {}
    for item in given:
        task, equals_sign, file = item.partition("=")
        if Path(item).exists() or not equals_sign:
            task, file = tasks[0] if len(tasks) == 1 else Path(item).stem, item
        task = spellings.get(folded_name(task), task)
        if task in files:
            raise InputError(Wording("{--earlier} is given twice for {task}.", task=task))
        files[task] = file
    return files


def files_for_slots(given: Sequence[str], tasks: Sequence[str]) -> dict[str, str]:
    """Return the file for each of these tasks, whose slots the prompts have, and for no other."""
    files = files_by_task(given, tasks)
    if spare := [task for task in files if task not in tasks]:
        message = Wording(
            "The prompt has no slot {{{task}}} for {file}. Name the slot that it is for, as in "
            "{--earlier:TASK=FILE}.",
            task=spare[0],
            file=files[spare[0]],
        )
        raise InputError(message)
    if missing := [task for task in tasks if task not in files]:
        message = Wording(
            "The prompt holds the answers of {task}. Run that task first, save them with `llmplan "
            "bill --answers FILE`, and give {--earlier:{task}=FILE}.",
            task=missing[0],
        )
        raise InputError(message)
    return files


class AnswerTable:
    """One task's answers, in a temporary database, since there may be millions in any order."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._has_several = False
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        table = Corpus(CorpusOptions(corpus=[file]))
        found = table.find_columns(["id", "answer"]).columns
        if missing := [repr(name) for name in ("id", "answer") if name not in found]:
            raise InputError(
                f"{file} has no column {listing(missing)}. `llmplan bill --answers` writes such a "
                "table.",
                about=file,
            )
        self._database.executescript(
            "CREATE TABLE answers (id, custom_id, position, prompt, run, choice, chunk, answer);"
            "CREATE TABLE taken (id, position, PRIMARY KEY (id, position));"
        )
        self._database.executemany(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._read(table)
        )
        self._database.execute("CREATE INDEX by_id ON answers (id, position)")
        self.hashes = table.hashes()
        self._check_not_packed()

    def start_again(self) -> None:
        """Let each answer be taken once more, for another pass over the corpus."""
        self._database.execute("DELETE FROM taken")

    def take(self, id: str, position: int) -> str | None:
        """Return a document's first whole answer, with its chunks joined, or None if it has none.

        A document is found by its id. Its position only tells apart those that share an id.
        """
        id = escape.spreadsheet(id)
        lines = self._lines("id = ? AND position = ?", id, position) or self._lines("id = ?", id)
        if not lines:
            return None
        taking = "INSERT OR IGNORE INTO taken VALUES (?, ?)"
        is_new = self._database.execute(taking, (id, lines[0].position)).rowcount
        places = {line._replace(answer="") for line in lines}
        if not is_new or lines[0].position != lines[-1].position or len(places) < len(lines):
            message = Wording(
                "The id {id!r} stands for several documents or answers, and {file} does not tell "
                "them apart. Give both tasks an {--id} that is unique.",
                id=id,
                file=self.file,
            )
            raise InputError(message, about=self.file)
        by_answer = groupby(lines, key=lambda line: (line.prompt, line.run, line.choice))
        answers = [[line.answer for line in chunks] for _, chunks in by_answer]
        self._has_several |= len(answers) > 1
        return next((BLANK_LINE.join(chunks) for chunks in answers if all(chunks)), None)

    def notes(self) -> list[Note]:
        """Return a note if any document that was asked for had several answers."""
        return [FIRST_OF_SEVERAL.note(file=self.file)] if self._has_several else []

    def _lines(self, condition: str, *values: object) -> list[_AnswerLine]:
        query = f"SELECT {', '.join(_AnswerLine._fields)} FROM answers WHERE {condition}"
        return sorted(map(_AnswerLine._make, self._database.execute(query, values)))

    def _read(self, table: Corpus) -> Iterator[tuple[object, ...]]:
        names = tuple(table.find_columns(["answer", *_COLUMNS]).columns)
        table.carry(ids=False, slots=SlotColumns(names, has_text=False))
        prompts: dict[str, int] = {}
        for document in table.documents():
            cells = dict.fromkeys(_COLUMNS, "") | dict(zip(names, document.cells, strict=True))
            is_whole = cells["status"] in ("ok", "")
            yield (
                escape.spreadsheet(cells["id"].strip()),
                cells["custom_id"],
                self._number(cells["position"]),
                prompts.setdefault(cells["prompt"], len(prompts)),
                *(self._number(cells[name]) for name in ("run", "choice", "chunk")),
                _as_answered(cells["answer"]) if is_whole else "",
            )

    def _number(self, cell: str) -> float:
        try:
            return float(cell or 0)
        except ValueError:
            problem = f"{self.file} has {cell[:20]!r} for a position, run, choice or chunk."
            raise InputError(problem, about=self.file) from None

    def _check_not_packed(self) -> None:
        """Refuse the answers of packed requests, unless they have been divided up since."""
        [(most_answers,)] = self._database.execute(
            "SELECT MAX(answers) FROM (SELECT COUNT(DISTINCT answer) AS answers FROM answers "
            "WHERE custom_id != '' GROUP BY custom_id, choice HAVING COUNT(DISTINCT id) > 1)"
        )
        if most_answers == 1:
            raise InputError(
                f"In {self.file} each answer is to several packed documents. Divide the answers "
                "up, so that each line has its own document's.",
                about=self.file,
            )


def _as_answered(cell: str) -> str:
    """Return an answer without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell and escape.spreadsheet(cell[1:]) == cell else cell
