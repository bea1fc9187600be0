"""What each request holds: a whole document, a chunk of one, or several that are packed.

The rules are those by which `requests/overflow.py` and `requests/packing.py` count requests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from llmplan.batch.write.documents import Placed
from llmplan.counting.layout import RowHistogram
from llmplan.counting.lengths import Group
from llmplan.notes import Importance, Note, NoteKind
from llmplan.requests.chunks import TextCutter
from llmplan.requests.design import Design
from llmplan.requests.model_design import ModelDesign
from llmplan.requests.overflow import RowsInWindow
from llmplan.requests.packing import Packer
from llmplan.requests.template import BLANK_LINE
from llmplan.requests.workload import DO_NOT_FIT, NO_ROOM_BESIDE_SLOTS
from llmplan.units import plural

OTHER_NUMBER_OF_CHUNKS = NoteKind(
    Importance.CAVEAT,
    "the long documents make {written:,} chunks where `cost` reckons with {priced:,}, since a "
    "chunk is whole characters and is counted by itself.",
)
BLANK_LINES_IN_PACKS = NoteKind(
    Importance.WARNING,
    "a blank line is all that parts packed documents, and there are blank lines within "
    "{documents} too, so the model may not see where each ends.",
)


class RequestContent(NamedTuple):
    """What fills the slots of one request."""

    documents: Sequence[Placed]
    text: str
    chunk: int = 1
    # For a whole document by itself, its number in the batch, whose count is then the request's.
    row: int | None = None


@dataclass
class _OpenPack:
    tokens: float  # of its documents and the blank lines between them
    documents: list[Placed] = field(default_factory=list)

    def closed(self) -> RequestContent:
        text = BLANK_LINE.join([document.text for _, document in self.documents])
        return RequestContent(self.documents, text)


class ContentMaker:
    """Makes requests of a design's documents, which must come in corpus order."""

    def __init__(self, design: Design, model_design: ModelDesign) -> None:
        self._options = design.options
        self._tokenizer = model_design.model.tokenizer
        tokens, limits = model_design.tokens.point, model_design.limits
        if self._options.overflow == "chunk":
            limits = limits.keeping_room_for(tokens)
        self._packer = Packer(tokens, limits, self._options.pack)
        self._rooms: dict[int, float] = {}  # by the number of documents in a request
        self._open_packs: dict[Group, _OpenPack] = {}
        self._too_long = self._without_room = self._tokens_lost = 0
        self._chunks_written = self._chunks_priced = 0
        self._packed_with_blank_lines = 0

    def fill(self, documents: Sequence[Placed], tokens: RowHistogram) -> Iterator[RequestContent]:
        """Yield the requests that these documents complete. `tokens` has an entry for each."""
        overlap, packs = self._options.overlap, self._options.pack > 1
        rows = RowsInWindow(tokens, self._packer.shared, self._packer.limits, overlap, overlap + 1)
        self._record(rows)
        for row, fits in enumerate(rows.fits.tolist()):
            placed = documents[row]
            if fits and packs:
                yield from self._pack(placed, tokens.text[row])
            elif fits:
                yield RequestContent([placed], placed[1].text, row=row)
            elif self._options.overflow != "skip" and rows.room[row] > overlap:
                yield from self._close_pack(placed[1].group)
                yield from self._cut(placed, int(rows.room[row]))

    def last_packs(self) -> list[RequestContent]:
        """Return the requests that were still being filled when the corpus ended."""
        return [pack.closed() for pack in self._open_packs.values()]

    def notes(self) -> Iterator[Note]:
        """Yield what has become of the documents that do not fit."""
        if self._too_long:
            fates = {
                "chunk": f"They are split into {plural(self._chunks_written, 'chunk')}",
                "truncate": f"Truncating loses {plural(self._tokens_lost, 'token')}",
                "skip": "Such documents are skipped",
            }
            yield DO_NOT_FIT.note(
                documents=plural(self._too_long, "document"),
                room="in a request",
                fate=fates[self._options.overflow],
            )
        if self._without_room:
            yield NO_ROOM_BESIDE_SLOTS.note(rows=plural(self._without_room, "row"))
        if self._options.overflow == "chunk" and self._chunks_written != self._chunks_priced:
            yield OTHER_NUMBER_OF_CHUNKS.note(
                written=self._chunks_written, priced=self._chunks_priced
            )
        if self._packed_with_blank_lines:
            documents = plural(self._packed_with_blank_lines, "document")
            yield BLANK_LINES_IN_PACKS.note(documents=documents)

    def _record(self, rows: RowsInWindow) -> None:
        cut = rows.where(~rows.fits & ~rows.has_no_room)
        self._too_long += round(cut.count)
        self._without_room += round(rows.without_room)
        self._tokens_lost += round(cut.tokens_past_room)
        self._chunks_priced += round(cut.count + cut.further_chunks.sum())

    def _cut(self, placed: Placed, room: int) -> Iterator[RequestContent]:
        chunks = TextCutter(placed[1].text, self._tokenizer).chunks(room, self._options.overlap)
        if self._options.overflow == "truncate":
            chunks = islice(chunks, 1)
        for number, chunk in enumerate(chunks, 1):
            self._chunks_written += 1
            yield RequestContent([placed], chunk, number)

    def _pack(self, placed: Placed, tokens: float) -> Iterator[RequestContent]:
        """Add a document to its group's request, and yield that request first if it is full."""
        _, document = placed
        self._packed_with_blank_lines += BLANK_LINE in document.text.strip()
        if pack := self._open_packs.get(document.group):
            held = len(pack.documents) + 1
            if held not in self._rooms:
                self._rooms[held] = self._packer.room_for(held)
            longer = pack.tokens + self._packer.shared.separator + tokens
            if longer <= self._rooms[held]:
                pack.tokens = longer
                pack.documents.append(placed)
                return
        yield from self._close_pack(document.group)
        self._open_packs[document.group] = _OpenPack(tokens, [placed])

    def _close_pack(self, group: Group) -> Iterator[RequestContent]:
        if pack := self._open_packs.pop(group, None):
            yield pack.closed()
