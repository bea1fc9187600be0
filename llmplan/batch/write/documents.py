"""The documents that a design's requests are made of, each with its place in the corpus."""

import heapq
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress, count

from llmplan import progress
from llmplan.batch.write.earlier import AnswerTable
from llmplan.corpus.columns import SlotColumns
from llmplan.corpus.documents import Document, with_cells
from llmplan.counting.batch import batched
from llmplan.counting.distinct import RepeatFilter, row_hashes
from llmplan.counting.layout import Slot
from llmplan.notes import Importance, Note, NoteKind
from llmplan.requests.design import Design
from llmplan.requests.template import AnswerSlot, Message, Part
from llmplan.units import plural

# A document's position, from 1, and the document. A plain tuple, since there may be millions.
Placed = tuple[int, Document]

EMPTY_DOCUMENTS = NoteKind(Importance.CAVEAT, "Left out {documents} with no text.")
NOT_ANSWERED = NoteKind(
    Importance.WARNING, "Left out {documents} with no whole answer in {files}, such as {id}."
)
DRAWN = NoteKind(
    Importance.CHOICE, "Drew {drawn:,} of {documents} at random, with the seed {seed}."
)


def with_answers_as_cells(design: Design) -> Design:
    """Return the design with a column for each earlier task, since its answers are known now."""
    template = design.template
    if not template.earlier_tasks:
        return design

    def as_column(part: Part) -> Part:
        return Slot(part.task) if isinstance(part, AnswerSlot) else part

    messages = [Message(each.role, tuple(map(as_column, each.parts))) for each in template.messages]
    written = replace(
        design.written,
        template=replace(template, messages=tuple(messages)),
        # Where the document is not sent, the longest cell is the text, and is what may be chunked.
        has_text=template.document_copies > 0,
    )
    return replace(design, written=written)


class DocumentSource:
    """One pass over a design's corpus, and a record of what it leaves out.

    A document's cells are those of the columns of `with_answers_as_cells(design).template`.
    """

    def __init__(self, design: Design, answers: Mapping[str, AnswerTable], sample: int | None):
        assert design.corpus
        self.corpus = design.corpus
        self._design = design
        self._answers = {task: answers[task] for task in design.template.earlier_tasks}
        self._sample = sample
        self._repeats = RepeatFilter()
        self._empty = 0
        self._unanswered = 0
        self._first_unanswered = ""
        self._drawn_from = 0

    def documents(self) -> Iterable[Placed]:
        """Return the documents that are to be sent, in corpus order."""
        documents = self._with_text()
        if self._answers:
            documents = self._with_answers(documents)
        return self._drawn(documents, self._sample) if self._sample else documents

    def notes(self) -> Iterator[Note]:
        """Yield what has been read, and what has been left out."""
        options = self._design.options
        unit = options.split or "document"
        yield from self.corpus.notes()
        yield from self._repeats.notes(options.split)
        for table in self._answers.values():
            yield from table.notes()
        if self._empty:
            yield EMPTY_DOCUMENTS.note(documents=plural(self._empty, unit))
        if self._unanswered:
            yield NOT_ANSWERED.note(
                documents=plural(self._unanswered, unit),
                files=" or ".join(table.file for table in self._answers.values()),
                id=self._first_unanswered,
            )
        if self._sample:
            drawn = min(self._sample, self._drawn_from)
            documents = plural(self._drawn_from, unit)
            yield DRAWN.note(drawn=drawn, documents=documents, seed=options.seed)

    def _with_text(self) -> Iterator[Placed]:
        """Yield the documents that are neither empty nor, under --distinct, repeats."""
        design = self._design
        columns = SlotColumns(tuple(design.template.columns), design.written.has_text)
        self.corpus.carry(ids=True, slots=columns)
        read = 0
        for batch in batched(self.corpus.documents()):
            placed: Iterable[Placed] = zip(count(read + 1), batch)
            read += len(batch)
            if design.options.distinct:
                placed = compress(placed, self._repeats.keeps(row_hashes(batch)).tolist())
            for position, document in placed:
                if document.text:
                    yield position, document
                else:
                    self._empty += 1
            progress.report(read, self.corpus.share_read())

    def _with_answers(self, documents: Iterable[Placed]) -> Iterator[Placed]:
        """Yield the documents that have all their earlier answers, with those among their cells."""
        template = self._design.template
        own_columns, sends_document = template.columns, template.document_copies > 0
        columns = with_answers_as_cells(self._design).template.columns
        for table in self._answers.values():
            table.start_again()
        for position, document in documents:
            values = dict(zip(own_columns, document.cells, strict=True))
            for task, table in self._answers.items():
                values[task] = table.take(document.id, position) or ""
            if not all(values[task] for task in self._answers):
                self._unanswered += 1
                self._first_unanswered = self._first_unanswered or document.id
                continue
            cells = tuple(values[column] for column in columns)
            text = document.text if sends_document else max(cells, key=len)
            yield position, with_cells(text, document.id, document.group, cells)

    def _drawn(self, documents: Iterable[Placed], size: int) -> list[Placed]:
        """Return the documents that get the highest random keys: those that `count` would draw."""
        generator = random.Random(f"llmplan sample {self._design.options.seed}")

        def key(_: Placed) -> float:
            self._drawn_from += 1
            return generator.random()

        return sorted(heapq.nlargest(size, documents, key=key))
