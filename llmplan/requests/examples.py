"""Worked examples from a table, as earlier turns of the conversation (few-shot prompting)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmplan.corpus.cells import as_text
from llmplan.corpus.columns import columns_named, folded_name
from llmplan.corpus.options import CorpusOptions, TableOptions
from llmplan.corpus.read import Corpus
from llmplan.corpus.table import TableRow, read_table
from llmplan.counting.layout import DOCUMENT, Slot
from llmplan.errors import InputError, errors_about
from llmplan.requests.template import AnswerSlot, Message
from llmplan.units import listing

MOST_EXAMPLES = 10_000  # no window holds more, so a longer table is some other file
ANSWER_COLUMNS = ("answer", "label")


@dataclass(frozen=True)
class Examples:
    """The turns that a table of examples makes."""

    name: str
    sha256: str
    turns: Sequence[Message]  # the user's and the assistant's, for each row


def read_examples(path: str, root: Path, prompt: Message, text_columns: Sequence[str]) -> Examples:
    """Return a user's turn through the prompt, and the assistant's answer, for each row.

    `text_columns` are the corpus's, whose name the table may use for its own texts.
    """
    with errors_about(path):
        slots = list(dict.fromkeys(part for part in prompt.parts if not isinstance(part, str)))
        columns, answer_column = _columns(path, root, slots, text_columns)
        wanted = [*columns.values(), answer_column]
        table = read_table(path, TableOptions(), wanted, root=root, as_written=True)
        if not 0 < len(table.rows) <= MOST_EXAMPLES:
            raise InputError(
                f"{path} has {len(table.rows):,} examples, and must have 1 to {MOST_EXAMPLES:,}."
            )
        turns = []
        for row in table.rows:
            turns += _turns(row, prompt, columns, answer_column, path)
    return Examples(Path(path).as_posix(), table.sha256, turns)


def _columns(
    path: str, root: Path, slots: Sequence[Slot | AnswerSlot], text_columns: Sequence[str]
) -> tuple[dict[Slot | AnswerSlot, str], str]:
    """Return the table's column for each slot, and its column of answers."""
    names = {
        slot: slot.task if isinstance(slot, AnswerSlot) else slot.column or ""
        for slot in slots
        if slot != DOCUMENT
    }
    corpus = Corpus(CorpusOptions(corpus=[path]), root=root)
    found = corpus.find_columns([*names.values(), *text_columns, *ANSWER_COLUMNS])
    columns = dict(names)  # `read_table` says so if one is missing
    if DOCUMENT in slots:
        same_as_corpus = [found.columns[name] for name in text_columns if name in found.columns]
        columns[DOCUMENT] = [*same_as_corpus, *found.texts, "text"][0]
    # In a survey, `answer` may well be the text to code.
    taken = {folded_name(column) for column in columns.values()}
    free = [name for name in ANSWER_COLUMNS if name not in taken]
    answers = [name for name in free if columns_named(name, found.header)]
    if not answers:
        expected = " or ".join(map(repr, free or ANSWER_COLUMNS))
        raise InputError(
            f"{path}, line 1: examples need a column {expected}, with the answer to each. Its "
            f"columns are {listing(list(map(repr, found.header)), most=12) or 'none'}."
        )
    return columns, answers[0]


def _turns(
    row: TableRow,
    prompt: Message,
    columns: Mapping[Slot | AnswerSlot, str],
    answer_column: str,
    path: str,
) -> list[Message]:
    answer = as_text(row.cells[answer_column])
    if not answer.strip():
        raise InputError(f"{path}, {row.place}: this example has no {answer_column}.")
    cells = {slot: as_text(row.cells[column]) for slot, column in columns.items()}
    if cells and not cells.get(DOCUMENT, any(cells.values())):
        raise InputError(f"{path}, {row.place}: this example has an {answer_column}, but no text.")
    question = prompt.render(cells.__getitem__).content
    return [Message.of("user", [question]), Message.of("assistant", [answer])]
