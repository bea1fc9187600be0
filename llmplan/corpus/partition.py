"""Pieces of a corpus that can be read apart, on this machine or another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from llmplan.corpus.column_request import ColumnChoiceError
from llmplan.corpus.columns import NO_SLOTS, SlotColumns
from llmplan.corpus.documents import Document, RecordObserver, column_request, read_documents
from llmplan.corpus.log import ReadLog, TooManyGroupsError
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.reading import FilePart, Reading, Records, reader_of
from llmplan.corpus.sources import CorpusFile
from llmplan.corpus.split import split_documents, unknown_language
from llmplan.errors import InputError
from llmplan.wording import Wording

# With --skip-unreadable, a file of up to this many characters is held; a longer one is read twice.
CHARACTERS_HELD = 20_000_000
DOCUMENT_OVERHEAD = 200  # roughly the memory that a document takes beside its text, in characters


@dataclass(frozen=True)
class Partition:
    """A file or a part of one, with all that a worker needs in order to read it."""

    source: CorpusFile
    options: CorpusOptions
    ids: bool  # whether its documents need ids
    is_only_file: bool  # of its corpus
    size: int  # roughly, in bytes as stored
    part: FilePart | None = None  # None for the whole file
    slots: SlotColumns = NO_SLOTS


def cut_file(whole: Partition, size: int) -> Iterator[Partition]:
    """Yield a file in parts of about `size` bytes, or whole if it cannot be cut."""
    parts: Iterator[FilePart] = iter(())
    first_part = None
    if whole.size > size and _can_be_cut(whole):
        # The log is a spare one, since the parts will note all this again when they are read.
        parts = reader_of(whole.source).file_parts(_reading_of(whole, ReadLog()), size)
        with suppress(InputError):  # reading it whole will say what is wrong, in its turn
            first_part = next(parts, None)
    if first_part is None:
        yield whole
        return
    for part in chain([first_part], parts):
        yield replace(whole, part=part, size=part.size)


def _can_be_cut(whole: Partition) -> bool:
    """Return whether a file can be read in parts."""
    if not whole.source.is_plain_file:
        return False
    if whole.options.skip_unreadable:  # a file is skipped whole or not at all
        return False
    if whole.source.format == "parquet":
        return True
    # In an encoding other than UTF-8, the byte of a line end may be half of a character.
    if whole.options.encoding:
        return False
    if whole.source.format in ("csv", "tsv"):
        # An id may be a row's number, which only reading tells, and escaped quotes do not pair up.
        return not whole.ids and not whole.options.escape
    return whole.source.format == "jsonl"


def read_partition(
    partition: Partition, log: ReadLog, observer: RecordObserver | None = None
) -> Iterator[Document]:
    """Yield a partition's documents. With an `observer`, a file need not have a text column."""
    bytes_before = log.bytes_read
    if partition.options.skip_unreadable and partition.source.size is not None:
        yield from _read_whole_or_skip(partition, log, observer)
    else:
        try:
            yield from _read(partition, log, observer)
        except InputError as error:
            if partition.is_only_file or isinstance(error, TooManyGroupsError):
                raise
            raise with_advice_to_skip(error) from error
    log.bytes_read = bytes_before + partition.size


def with_advice_to_skip(error: InputError) -> InputError:
    """Return the error of one file among several, with the way to carry on past it."""
    advice = Wording("{--skip-unreadable} carries on past such files.")
    return InputError(Wording.joined(error.wording, advice), about=error.about)


def _slots_to_read(partition: Partition) -> SlotColumns:
    """Return the slots, and any column of languages, which travels as far as `split_documents`."""
    slots = partition.slots
    if partition.options.language_column:
        return slots._replace(names=(*slots.names, partition.options.language_column))
    return slots


def _reading_of(partition: Partition, log: ReadLog, all_columns: bool = False) -> Reading:
    options = partition.options
    slots = _slots_to_read(partition)
    return Reading(
        source=partition.source,
        options=options,
        request=column_request(partition.source, options, partition.ids, slots, all_columns),
        log=log,
        part=partition.part,
        element=options.element,
        is_whole_corpus=partition.is_only_file and not options.split,
    )


def _read(
    partition: Partition, log: ReadLog, observer: RecordObserver | None
) -> Iterator[Document]:
    options = partition.options
    reading = _reading_of(partition, log, all_columns=observer is not None)
    slot_names = _slots_to_read(partition).names
    try:
        documents = read_documents(reading, options, partition.ids, slot_names, observer)
    except InputError as error:
        if options.language_column and error.about == options.language_column:
            raise unknown_language(options.language_column, partition.source.name) from error
        raise
    if options.split:
        return split_documents(documents, options, log, partition.source.name)
    return documents


def _read_whole_or_skip(
    partition: Partition, log: ReadLog, observer: RecordObserver | None
) -> Iterator[Document]:
    """Yield a file's documents only after a trial has read it to the end.

    A file that fails half way must not leave its first half in the count.
    """
    trial_log = ReadLog()
    # The trial must ask for the same columns, but the observer must not see a file that fails.
    trial_observer = _pass_on if observer else None
    held = []
    characters = 0
    try:
        for document in _read(partition, trial_log, trial_observer):
            characters += len(document.text) + DOCUMENT_OVERHEAD
            if partition.slots.names:
                characters += sum(map(len, document.cells))
            if characters <= CHARACTERS_HELD:
                held.append(document)
    except TooManyGroupsError:
        raise
    except InputError as error:
        reason = error.without_columns if isinstance(error, ColumnChoiceError) else error.wording
        log.unreadable[partition.source.name] = reason
        return
    if characters <= CHARACTERS_HELD and not observer:
        log.merge(trial_log)
        yield from held
    else:
        yield from _read(partition, log, observer)


def _pass_on(reading: Reading, records: Records) -> Records:
    return records
