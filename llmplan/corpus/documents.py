"""From one file's records to documents: the path that every row takes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from llmplan.corpus import limits, where
from llmplan.corpus.cells import ABSENT, as_text, label_of
from llmplan.corpus.column_request import ColumnRequest
from llmplan.corpus.columns import NO_SLOTS, SlotColumns, built_in_columns, folded_name
from llmplan.corpus.first_filled import with_first_filled
from llmplan.corpus.groups import Labels, group_of
from llmplan.corpus.mojibake import checked_for_mojibake
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.reading import Reading, Records
from llmplan.corpus.sources import CorpusFile
from llmplan.corpus.text_notes import note_what_is_read
from llmplan.notes import Importance, NoteKind


class Document(NamedTuple):
    """One text of a corpus."""

    text: str  # "" if it is missing or only white space
    id: str  # may be "" unless ids were asked for
    group: str | None  # None without --by; see `groups.group_of`

    @property
    def cells(self) -> tuple[str, ...]:
        """Its row's cells in the `SlotColumns`, in their order. A blank one is ""."""
        return ()


class _DocumentWithCells(NamedTuple):
    """Serves as a `Document` where a prompt has slots. Other corpora do without the last field."""

    text: str
    id: str
    group: str | None
    cells: tuple[str, ...]


def with_cells(text: str, id: str, group: str | None, cells: tuple[str, ...]) -> Document:
    """Return a document that carries these cells."""
    return tuple.__new__(_DocumentWithCells, (text, id, group, cells))  # type: ignore[return-value]


# Sees the records that --where keeps, with every column, and passes them on to become documents.
RecordObserver = Callable[[Reading, Records], Records]
_GroupReader = Callable[[Sequence[Any]], str]  # from a record's cells
_SlotReader = Callable[[int, Sequence[Any]], tuple[str, ...]]  # from a record's number and cells

DEFAULT_ID_COLUMN = "id"
RECORDS_CHECKED = 20  # at the start of a file, to see whether the right column is read

NOT_BUILT_IN = NoteKind(Importance.CHOICE, "Took {detail} from the column of that name in {files}.")


def column_request(
    source: CorpusFile,
    options: CorpusOptions,
    ids: bool,
    slots: SlotColumns = NO_SLOTS,
    all_columns: bool = False,
) -> ColumnRequest:
    """Return the columns that the options and the slots need of a file."""
    built_in = built_in_columns(source)
    named = _named_by_options(options)
    optional = [name for name in [*named, *slots.names] if folded_name(name) in built_in]
    if ids and options.id is None:
        optional.append(DEFAULT_ID_COLUMN)
    return ColumnRequest(
        texts=options.text,
        required=[name for name in named if folded_name(name) not in built_in],
        optional=optional,
        all_columns=all_columns,
        slots=[name for name in slots.names if folded_name(name) not in built_in],
        has_text=slots.has_text,
    )


def _named_by_options(options: CorpusOptions) -> list[str]:
    names = (options.id, *options.by, *options.where_columns())
    return [name for name in names if name is not None]


def read_documents(
    reading: Reading,
    options: CorpusOptions,
    ids: bool,
    slot_names: Sequence[str] = (),
    observer: RecordObserver | None = None,
) -> Iterator[Document]:
    """Start to read a file, and return its documents, each with its cells in these columns."""
    records = reading.records()
    if reading.is_empty:
        return iter(())
    first_records = list(islice(records, RECORDS_CHECKED))
    records = chain(first_records, records)
    note_what_is_read(reading, first_records, slot_names)
    built_in = _built_in_values(reading, options)
    id_maker = _IdMaker(reading, options.id, built_in) if ids else None
    if id_maker:
        # Rows are counted before any is left out, so that an id does not depend on --where.
        records = id_maker.counting(records)
    if options.where:
        records = where.keep_matching(reading, records, built_in)
    if reading.picked.alternatives:
        records = with_first_filled(reading, records)
    records = checked_for_mojibake(reading, records)
    if observer:
        records = observer(reading, records)
    slot_cells_of = _slot_reader(reading, slot_names, built_in) if slot_names else None
    read_group = _group_reader(reading, options.by, built_in) if options.by else None
    return _documents_of(records, reading, read_group, id_maker, slot_cells_of)


def _built_in_values(reading: Reading, options: CorpusOptions) -> dict[str, str]:
    """Return the value of each built-in column that was asked for and that the file lacks."""
    built_in = built_in_columns(reading.source)
    values = {}
    for name in reading.request.optional:
        if folded_name(name) not in built_in:
            continue
        if name not in reading.picked.positions:
            values[name] = built_in[folded_name(name)]
        elif name in _named_by_options(options):
            reading.note(NOT_BUILT_IN, detail=repr(name))
    return values


def _group_reader(
    reading: Reading, names: Sequence[str], built_in: Mapping[str, str]
) -> _GroupReader:
    """Return a function that gives a record's group by these columns, and logs each new one."""
    columns = [(reading.picked.positions.get(name), built_in.get(name)) for name in names]
    known: dict[Labels, str] = {}

    def by_all_columns(cells: Sequence[Any]) -> str:
        labels = tuple(
            label_of(built_in_value if position is None else cells[position])
            for position, built_in_value in columns
        )
        if labels not in known:
            reading.log.add_group(labels)
            known[labels] = group_of(labels)
        return known[labels]

    if len(columns) > 1:
        return by_all_columns
    [(only_position, _)] = columns
    known_cells: dict[str, str] = {}

    def by_one_column(cells: Sequence[Any]) -> str:
        """Return the same group, several times as quickly."""
        cell = "" if only_position is None else cells[only_position]
        if type(cell) is not str:
            cell = as_text(cell)
        return known_cells.get(cell) or known_cells.setdefault(cell, by_all_columns(cells))

    return by_one_column


def _slot_reader(
    reading: Reading, names: Sequence[str], built_in: Mapping[str, str]
) -> _SlotReader:
    """Return a function that gives a record's cells in these columns, as text."""
    columns = [(reading.picked.positions.get(name), built_in.get(name)) for name in names]
    longest = limits.MAX_DOCUMENT

    def slot_cells_of(number: int, cells: Sequence[Any]) -> tuple[str, ...]:
        slot_cells = []
        for position, built_in_value in columns:
            cell = built_in_value if position is None else cells[position]
            if type(cell) is not str:
                cell = as_text(cell)
            if cell.isspace():
                cell = ""
            elif len(cell) > longest:
                raise reading.too_long(number)
            slot_cells.append(cell)
        return tuple(slot_cells)

    return slot_cells_of


class _IdMaker:
    """Gives each record of a file its id: its cell in the id column, or else its file and row."""

    def __init__(self, reading: Reading, column: str | None, built_in: Mapping[str, str]) -> None:
        file_format = reading.source.read_as
        is_whole_xml = file_format.reader == "xml" and not reading.element
        self._file = reading.source.name
        self._is_one_document = file_format.unit == "file" or is_whole_xml
        self._counts_rows = file_format.has_header
        self._position = reading.picked.positions.get(column or DEFAULT_ID_COLUMN)
        self._built_in_id = built_in.get(column or "")
        self._row = 0
        # For each text column, the number of its last record and how many texts that has had.
        self._last_record: dict[int, tuple[int, int]] = {}

    def counting(self, records: Records) -> Records:
        """Return the same records, counted as they pass if their numbers include a header."""
        return self._counted(records) if self._counts_rows else records

    def id_of(self, number: int, cells: Sequence[Any], text_position: int) -> str:
        """Return the id of a text in the record that passed last."""
        position = self._position
        stated_id = self._built_in_id if position is None else as_text(cells[position]).strip()
        if stated_id:
            return stated_id
        if self._is_one_document:
            return self._file
        if self._counts_rows:
            return f"{self._file}:{self._row}"
        # A record with a list of texts gives file:7, file:7.2, file:7.3 and so on.
        last_number, earlier_texts = self._last_record.get(text_position, (0, 0))
        texts = earlier_texts + 1 if last_number == number else 1
        self._last_record[text_position] = number, texts
        return f"{self._file}:{number}" if texts == 1 else f"{self._file}:{number}.{texts}"

    def _counted(self, records: Records) -> Records:
        for record in records:
            self._row += 1
            yield record


def _documents_of(
    records: Records,
    reading: Reading,
    read_group: _GroupReader | None,
    id_maker: _IdMaker | None,
    slot_cells_of: _SlotReader | None,
) -> Iterator[Document]:
    """Yield a document for each text of each record. Every row of a corpus passes through here."""
    # Where a record has several texts, each id ends with the name of its column.
    text_names = reading.picked.text_names
    id_endings = [f":{name}" if len(text_names) > 1 else "" for name in text_names]
    text_columns = list(enumerate(id_endings))
    has_text = reading.request.has_text
    if not has_text:
        text_columns = [(-1, "")]  # the longest cell is put at the end of each record

    longest = limits.MAX_DOCUMENT
    new_tuple = tuple.__new__  # makes a Document twice as fast as Document(...) does
    document_id = ""
    group = None
    for number, cells in records:
        if read_group is not None:
            group = read_group(cells)
        if slot_cells_of is not None:
            slot_cells = slot_cells_of(number, cells)
            if not has_text:
                cells = (*cells, max(slot_cells, key=len))
        for position, id_ending in text_columns:
            text = cells[position]
            if type(text) is not str:
                if text is ABSENT:
                    continue
                text = as_text(text)
            if text.isspace():
                text = ""
            elif len(text) > longest:
                raise reading.too_long(number)
            if id_maker is not None:
                document_id = id_maker.id_of(number, cells, position) + id_ending
            if slot_cells_of is None:
                yield new_tuple(Document, (text, document_id, group))
            else:
                yield with_cells(text, document_id, group, slot_cells)
