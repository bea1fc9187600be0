"""A corpus: every document that the options name, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, cast

from llmplan.corpus import streams, where
from llmplan.corpus.columns import NO_SLOTS, SlotColumns
from llmplan.corpus.documents import Document, RecordObserver
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import CorpusOptions, reading_options
from llmplan.corpus.partition import Partition, cut_file, read_partition
from llmplan.corpus.peek import FoundColumns, peek_at_files, without_columns
from llmplan.corpus.readers.data import DATA_NAME
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.corpus.split import split_documents, unknown_language
from llmplan.corpus.texts import TEXTS_NAME, documents_from_texts
from llmplan.errors import InputError
from llmplan.files import StrPath, sha256_file
from llmplan.notes import Note
from llmplan.options import flag_name
from llmplan.wording import Wording

__all__ = ["Corpus", "Document", "FoundColumns", "Partition", "ReadLog", "read_partition"]

# Options that mean something only to some readers. To ignore one would hide a mistake.
_READERS_BY_OPTION = {
    "sheet": ("workbook", "r", "sqlite"),
    "element": ("xml",),
    "no_header": ("delimited", "workbook"),
    "escape": ("delimited",),
}
_OPTIONS_FOR_COLUMNS = ("text", "id", "by", "where")
_OPTIONS_FOR_FILES = ("input_format", "encoding", *_READERS_BY_OPTION)
_REDIRECTED_INPUT = Path("/dev/stdin")  # after `- < file`, this is that file


class Corpus:
    """The files, texts or data that the options name, which are found at once and read on demand.

    Relative names start from the folder `root`, and stay in messages as they were given. Documents
    have ids only if `ids` is set, since making them takes time.
    """

    def __init__(self, options: CorpusOptions, *, ids: bool = False, root: StrPath = ".") -> None:
        _check_one_corpus(options)
        self.options = options
        self.root = root
        self.ids = ids
        self.slots = NO_SLOTS
        self._finder_log = ReadLog()
        finder = FileFinder(
            options.input_format, self._finder_log, Path(root), options.skip_unreadable
        )
        self.sources: list[CorpusFile] = finder.find(options.corpus)
        # By name, so that an archive is here once, however many members it has.
        self._on_disk = {source.file: source for source in self.sources if source.size is not None}
        # The files that no output may replace.
        self.files: list[Path] = [source.path for source in self._on_disk.values() if source.path]
        if any(source.path is None for source in self.sources) and _REDIRECTED_INPUT.is_file():
            self.files.append(_REDIRECTED_INPUT)
        has_pipe = any(source.size is None for source in self.sources)
        self.rereadable = bool(options.corpus) and not has_pipe
        if options.data is not None:
            self.sources = [CorpusFile(DATA_NAME, DATA_NAME, None, None, data=options.data)]
        self._peeked_pipes: list[streams.RewindablePipe] = []
        self._total_bytes = sum(source.size or 0 for source in self.sources)
        self._check_options_apply()
        self._start_log()

    def find_columns(self, names: Sequence[str]) -> FoundColumns:
        """Return which of these names are columns of the first file that has rows.

        Nothing of a pipe is lost, so the documents can be read afterwards as usual.
        """
        if self.options.texts is not None:
            return without_columns(names, built_in={})
        try:
            return peek_at_files(self.sources_from_start(), self.options, names, len(self.sources))
        finally:
            streams.close_archive()

    def sources_from_start(self, *, again: bool = True) -> Iterator[CorpusFile]:
        """Yield each file from its start. A pipe is opened only when its turn comes.

        If the files will be read `again`, what is read of a pipe is kept in memory.
        """
        for pipe in self._peeked_pipes:
            pipe.rewind(keep=again)
        for index, source in enumerate(self.sources):
            is_pipe = source.size is None and source.data is None
            if again and is_pipe and source.open_pipe is None:
                pipe = streams.RewindablePipe(source)
                self._peeked_pipes.append(pipe)
                self.sources[index] = replace(source, open_pipe=cast("IO[bytes]", pipe))
            yield self.sources[index]

    def carry(self, *, ids: bool, slots: SlotColumns) -> None:
        """Set what each document carries beside its text: an id, and the cells for these slots."""
        if slots.names and self.options.texts is not None:
            raise InputError(
                f"texts= has no column {slots.names[0]!r}. Give a table as data=.",
                about=slots.names[0],
            )
        if self.options.split and not slots.has_text:
            raise InputError(
                Wording("{--split} needs a text column, and there is none. Name it with {--text}.")
            )
        self.ids = ids
        self.slots = slots
        self._start_log()

    def documents(self, observer: RecordObserver | None = None) -> Iterator[Document]:
        """Yield every document. Each call starts afresh, with a new `log`."""
        self._start_log()
        if self.options.texts is not None:
            documents = documents_from_texts(self.options.texts, self.log, self.ids)
            if self.options.split:
                documents = split_documents(documents, self.options, self.log, TEXTS_NAME)
            yield from documents
            return
        for pipe in self._peeked_pipes:
            pipe.rewind(keep=False)
        try:
            for source in self.sources:
                yield from read_partition(self._whole_file(source), self.log, observer)
        finally:
            streams.close_archive()
        self._check_something_read()

    def partitions(self, size: int) -> Iterator[Partition]:
        """Return the corpus in pieces of about `size` bytes, as far as its formats can be cut.

        A file is cut only as its pieces are taken. Whoever reads them must merge their logs into
        `log`, in order.
        """
        if not self.rereadable:
            raise InputError("A cluster needs files that its workers can open, not a stream.")
        self._start_log()
        whole_files = map(self._whole_file, self.sources)
        return chain.from_iterable(cut_file(whole, max(size, 1)) for whole in whole_files)

    def can_be_cut(self, size: int, largest: int) -> bool:
        """Return whether `partitions` of this size have at most `largest` bytes.

        Of a large file, only the first is looked at.
        """
        large_files = [source for source in self.sources if (source.size or 0) > largest]
        first_parts = (next(cut_file(self._whole_file(source), size)) for source in large_files)
        return all(partition.size <= largest for partition in first_parts)

    def share_read(self) -> float | None:
        """Return the share of the bytes that has been read, or None if their total is unknown."""
        if not self.rereadable or not self._total_bytes:
            return None
        return min(1, self.log.bytes_read / self._total_bytes)

    @property
    def plain_text_bytes(self) -> int:
        """The size of the plain text files, which hold nothing but the text to be counted."""
        return sum(source.size or 0 for source in self.sources if source.read_as.reader == "text")

    def hashes(self) -> dict[str, str]:
        """Return each file's SHA-256, by its name. A pipe's is known only once it has been read."""
        known = self._file_hashes | self.log.hashes
        names = [source.file for source in self.sources] or [TEXTS_NAME]
        return {name: known[name] for name in names if name in known}

    def packages(self) -> list[str]:
        """Return the libraries whose version could change the documents."""
        packages = {source.read_as.package for source in self.sources if source.read_as.package}
        if self.options.split == "sentence":
            packages.add("sentencex")
        return sorted(packages)

    def notes(self) -> list[Note]:
        """Return what was read and left out, or raise an error if everything was left out."""
        self._check_something_read()
        return self.log.notes()

    @cached_property
    def _file_hashes(self) -> dict[str, str]:
        hashes = {}
        for name, source in self._on_disk.items():
            assert source.path
            try:
                hashes[name] = sha256_file(source.path)
            except OSError as error:
                if not self.options.skip_unreadable:
                    message = f"Cannot read {name}: {error.strerror}."
                    raise InputError(message, about=source.typed_name) from error
        return hashes

    @cached_property
    def _worker_options(self) -> CorpusOptions:
        """The options less a command's own and the list of files, so that a partition is small."""
        return CorpusOptions.model_construct(**reading_options(self.options))

    def _whole_file(self, source: CorpusFile) -> Partition:
        return Partition(
            source=source,
            options=self._worker_options,
            ids=self.ids,
            is_only_file=len(self.sources) == 1,
            size=source.size or 0,
            slots=self.slots,
        )

    def _start_log(self) -> None:
        self.log = ReadLog()
        self.log.merge(self._finder_log)

    def _check_options_apply(self) -> None:
        """Refuse an option that would have no effect on this corpus."""
        values = reading_options(self.options)
        if self.options.texts is not None:
            for name in (*_OPTIONS_FOR_COLUMNS, *_OPTIONS_FOR_FILES):
                if values[name]:
                    raise InputError(f"{name}= is for files, and texts= has no columns.")
            if self.options.language_column:
                raise unknown_language(self.options.language_column)
            return
        if self.options.data is not None:
            for name in (*_OPTIONS_FOR_FILES, "no_quotes"):
                if values[name]:
                    raise InputError(f"{name}= is for files, and does not apply to data=.")
            return
        readers = {source.read_as.reader for source in self.sources}
        for name, its_readers in _READERS_BY_OPTION.items():
            if values[name] and readers.isdisjoint(its_readers):
                first = self.sources[0]
                message = Wording(
                    "{option} does not apply to {file}, which is read as {label}. "
                    "Leave it out, or check {--input-format}.",
                    option=Wording.option(flag_name(name)),
                    file=first.name,
                    label=first.read_as.label,
                )
                raise InputError(message, about=first.typed_name)

    def _check_something_read(self) -> None:
        unreadable = self.log.unreadable
        if unreadable and all(source.name in unreadable for source in self.sources):
            first_reason = next(iter(unreadable.values()))
            message = Wording.joined("No file could be read.", first_reason)
            raise InputError(message, about=self.sources[0].typed_name)
        where.check_some_kept(self.options, self.log)


def _check_one_corpus(options: CorpusOptions) -> None:
    if not options.has_corpus:
        raise InputError("Name a corpus: files, a folder, or - for standard input.")
    is_given = {
        "files": bool(options.corpus),
        "texts=": options.texts is not None,
        "data=": options.data is not None,
    }
    first, *others = [name for name in is_given if is_given[name]]
    if others:
        raise InputError(f"Give {first} or {others[0]}, not both.")
