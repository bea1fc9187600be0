"""The one interface between the readers and everything above them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import chain, islice
from types import ModuleType
from typing import IO, Any, NamedTuple

from llmplan.corpus import limits, streams
from llmplan.corpus.column_request import ColumnRequest, PickedColumns
from llmplan.corpus.columns import columns_named, numbered_names
from llmplan.corpus.csv_dialect import CsvHeader
from llmplan.corpus.formats import FileFormat
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import TableOptions
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

Record = tuple[int, Sequence[Any]]  # a line or row number, and the cells of the picked columns
Records = Iterator[Record]

LONGEST_REASON = 120  # characters of a library's own message that an error repeats
SHEETS_LISTED = 20

WHAT_WAS_READ = NoteKind(Importance.CHOICE, "Read {detail} of {files}.")
OTHER_SHEETS = NoteKind(
    Importance.CAVEAT,
    "Left out {detail} of {files}.",
    advice="{--sheet} chooses.",
    methods="We left out {detail} of {files}.",
)


class ColumnSearch(NamedTuple):
    """What the first records of a file of trees, such as JSON Lines, show of its columns."""

    words_by_path: dict[tuple[str, ...], int]  # roughly how many words each path of keys holds
    stopped_early: bool  # before the end of the file
    last_number: int  # of the records that were searched


class FilePart(NamedTuple):
    """A range of a file's bytes, or of a Parquet file's row groups, that can be read on its own."""

    start: int
    stop: int
    first_number: int  # the line or row number of its first record
    size: int = 0  # roughly, in bytes as stored
    search: ColumnSearch | None = None  # made once, so that all parts agree with one pass
    header: CsvHeader | None = None  # likewise, for the parts of a CSV file that lie below it


def reader_of(source: CorpusFile) -> ModuleType:
    """Return the module that reads a file. It is imported only here, as its library may be slow."""
    return import_module(f"llmplan.corpus.readers.{source.read_as.reader}")


@dataclass
class Reading:
    """One pass over one file: what its reader is asked for, and all that the reader may call."""

    source: CorpusFile
    options: TableOptions
    request: ColumnRequest
    log: ReadLog
    part: FilePart | None = None  # None for the whole file
    element: str | None = None  # the XML element that is a document
    is_whole_corpus: bool = False  # its documents are the corpus, so a hint about them is of use

    # What the reader finds out.
    nested: bool = False  # the columns are dotted paths
    columns_from_start: bool = False  # the columns are those of the first records only
    delimiter: str | None = None
    section: str = ""  # the sheet, R object or XML element that was read, such as "sheet 'B'"
    _picked: PickedColumns | None = field(default=None, init=False)
    _open_stream: IO[bytes] | None = field(default=None, init=False)  # from `hand_over`

    def records(self) -> Records:
        """Start the reader, so that `is_empty` and `picked` are known, and return its records."""
        records: Records = reader_of(self.source).read(self)
        first_record = list(islice(records, 1))
        return chain(first_record, records)

    @property
    def is_empty(self) -> bool:
        """Whether the file holds nothing, not even a header."""
        return self._picked is None

    @property
    def picked(self) -> PickedColumns:
        """The columns that the records carry."""
        assert self._picked, "the reader has not called pick()"
        return self._picked

    def pick(self, header: Sequence[str], nested: bool = False) -> list[int]:
        """Return the indices of the columns whose cells each record must carry, in order."""
        file_format = self.source.read_as
        if self.request.named and not file_format.has_columns:
            column = self.request.named[0]
            problem = Wording(
                "{label} has no columns, so none is named {column!r}. "
                "If it is a table, add {--input-format} csv, tsv or jsonl.",
                label=file_format.label,
                column=column,
            )
            raise self.error(problem, about=column)
        self.nested = nested
        self._picked = self.request.pick(header, self.source, nested)
        return self._picked.indices

    def one_document(self, text: str) -> Records:
        """Yield the only record of a file that is one document."""
        indices = self.pick(["text"])
        yield 1, [text for _ in indices]

    def take_for(self, file_format: FileFormat) -> None:
        """Record that the file holds something other than its name says, as a Nexis export does."""
        self.source = replace(self.source, taken_for=file_format)

    def hand_over(self, format_name: str, stream: IO[bytes]) -> Records:
        """Return the records that another format's reader makes of a stream that is still unread.

        That reader gets this stream when it opens the file, since a pipe can be opened only once.
        """
        self.source = replace(self.source, format=format_name)
        self._open_stream = stream
        records: Records = reader_of(self.source).read(self)
        return records

    def open_text(self, *, by_line: bool = True) -> AbstractContextManager[IO[str]]:
        """Open the file's text. Unless it is read `by_line`, a line may have any length."""
        if self._open_stream:
            return streams.decoded(self._open_stream, self.source, self.options.encoding, by_line)
        return streams.open_text(self.source, self.log, self.options.encoding, by_line=by_line)

    def open_bytes(self) -> AbstractContextManager[IO[bytes]]:
        """Open the file's unpacked bytes, to be read from front to back."""
        if self._open_stream:
            return nullcontext(self._open_stream)
        return streams.open_bytes(self.source, self.log)

    def open_seekable(self) -> AbstractContextManager[IO[bytes]]:
        """Open the file's unpacked bytes, to be read in any order."""
        if self._open_stream:
            limit = limits.MAX_IN_MEMORY
            return streams.copy_to_memory(self._open_stream, self.source, limit, "this format")
        return streams.open_seekable(self.source, self.log)

    def requested_sheet(self, names: Sequence[str], noun: str) -> str | None:
        """Return the sheet, table or R object that --sheet asks for by name or number, if any."""
        sheet = self.options.sheet
        if sheet is None:
            return None
        indices = columns_named(sheet, names) or columns_named(sheet, numbered_names(len(names)))
        if not indices:
            raise self.error(f"has no {noun} {sheet!r}. It has {_quoted(names)}.", about=sheet)
        return names[indices[0]]

    def note_chosen_sheet(self, chosen: str, names: Sequence[str], noun: str) -> None:
        """Record which sheet or table is read. If the user did not choose, note the others."""
        self.section = f"{noun} {chosen!r}"
        others = [name for name in names if name != chosen]
        if others and self.options.sheet is None:
            nouns = noun if len(others) == 1 else f"{noun}s"
            self.note(OTHER_SHEETS, detail=f"{nouns} {_quoted(others)}")

    def place(self, number: int | None) -> str:
        """Return a record's place, such as "line 7", or '' where the file is one document."""
        unit = self.source.read_as.unit
        return "" if number is None or unit == "file" else f"{unit} {number}"

    def note(
        self,
        kind: NoteKind,
        *,
        count: int = 0,
        noun: str = "row",
        at: int | None = None,
        detail: str = "",
    ) -> None:
        """Log a note about the file, or about `count` things in it. `at` is a record's number."""
        place = self.place(at)
        self.log.add(kind, self.source.name, count=count, noun=noun, detail=detail, place=place)

    def error(
        self, problem: str | Wording, at: int | None = None, *, about: str | None = None
    ) -> InputError:
        """Return an error that names the file, and the place of the record numbered `at`."""
        return self.source.error(problem, self.place(at), about=about)

    def too_long(self, at: int | None = None, remedy: str | Wording = "Split it") -> InputError:
        """Return the error for a document that is past the limit of characters."""
        problem = Wording(
            "a document is past the limit of {limit:,} characters. {remedy}.",
            limit=limits.MAX_DOCUMENT,
            remedy=remedy,
        )
        return self.error(problem, at)

    @contextmanager
    def library_errors(self, remedy: str | Wording = "Open it and save it again") -> Iterator[None]:
        """Turn whatever a format's library raises at a damaged file into an `InputError`."""
        try:
            yield
        except InputError:
            raise
        except BaseException as error:
            # A panic in a library written in Rust is no Exception.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            reason = " ".join(str(error).split())[:LONGEST_REASON].rstrip(".")
            problem = Wording(
                "cannot be read as {label} ({reason}). It may be truncated, locked or misnamed. "
                "{remedy}, or check {--input-format}.",
                label=self.source.read_as.label,
                reason=reason or type(error).__name__,
                remedy=remedy,
            )
            raise self.error(problem) from error


def _quoted(names: Sequence[str]) -> str:
    return listing([repr(name) for name in names], most=SHEETS_LISTED)
