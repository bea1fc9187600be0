"""From the names that were typed to the files that they stand for."""

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from llmplan.corpus import archives, formats, missing
from llmplan.corpus.archives import ArchiveMember
from llmplan.corpus.log import FILES_NAMED, ReadLog
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

STANDARD_INPUT = "standard input"
SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "$recycle.bin", "icon\r"}
FINISHED_MARKER = "_SUCCESS"  # the empty file that Spark leaves beside the parts of a table
SIGNATURE_BYTES = 512  # at the start of a file, which are compared with those of each format

HIDDEN_FILES = NoteKind(
    Importance.CAVEAT,
    "Left out {count} hidden or made by the system.",
    methods="We left out {count} hidden or made by the system.",
)
NAMED_TWICE = NoteKind(
    Importance.CAVEAT, "Read {files} once, though named or linked more than once."
)
LINKS = NoteKind(
    Importance.CAVEAT, "Left out {count} in {files}.", methods="We left out {count} in {files}."
)
NEW_FORMAT = NoteKind(
    Importance.DETAIL,
    "Took {files} for {detail}.",
    in_release_0_1="llmplan 0.1 did not know such a file's format.",
)
NOTHING_NEW = NoteKind(Importance.CAVEAT, "Found nothing new to read in {files}.")
UNKNOWN_FORMAT = NoteKind(
    Importance.CAVEAT,
    "Left out {files}: not a known format.",
    advice="{--input-format} reads every file.",
    methods="We left out {files}, which llmplan cannot read.",
)
NO_READER = NoteKind(
    Importance.CAVEAT,
    "Left out {files}: llmplan has no reader for that.",
    advice="{detail}.",
    methods="We left out {files}, which llmplan cannot read.",
)


@dataclass(frozen=True)
class CorpusFile:
    """A file, a member of an archive, a pipe, or the table that was given as data=."""

    file: str  # the name of the file or of its archive, with forward slashes
    typed_name: str  # the file, folder or glob that led to it, exactly as the user gave it
    path: Path | None  # None for standard input and for data=
    format: str | None  # None where nothing says: plain text, unless it looks otherwise
    size: int | None = None  # bytes as stored; None for what can be read only once
    member: ArchiveMember | None = None
    data: Any = field(default=None, compare=False, repr=False)  # a data frame or a list of dicts
    open_pipe: IO[bytes] | None = field(default=None, compare=False)  # once it has been peeked at
    taken_for: formats.FileFormat | None = None  # what its reader found it to hold

    @property
    def name(self) -> str:
        """What messages and ids call it: `a.csv`, or `all.zip/a.csv` inside an archive."""
        return f"{self.file}/{self.member.name}" if self.member else self.file

    @property
    def read_as(self) -> formats.FileFormat:
        """The format that it is read in."""
        if self.data is not None:
            return formats.DATA
        return self.taken_for or formats.FORMATS[self.format or "text"]

    @property
    def is_plain_file(self) -> bool:
        """Whether it can be read from any point, which a pipe or a packed file cannot."""
        return self.size is not None and not self.member and not formats.compression(self.name)

    def error(
        self, problem: str | Wording, place: str = "", *, about: str | None = None
    ) -> InputError:
        """Return an error that opens with the file's name and a place in it, such as "line 7".

        The error is about the file, unless `about` gives another value that caused it.
        """
        opening = f"{self.name}, {place}:" if place else f"{self.name}:"
        return InputError(Wording.joined(opening, problem), about=about or self.typed_name)


class FileFinder:
    """Lists the files that names stand for, each once, in the same order on every machine."""

    def __init__(
        self, input_format: str | None, log: ReadLog, root: Path, skip_unreadable: bool = False
    ) -> None:
        self._input_format = input_format
        self._log = log
        self._root = root.absolute()
        self._skip_unreadable = skip_unreadable
        self._real_paths_seen: set[str] = set()
        self._has_several_names = False

    def find(self, typed_names: Sequence[str]) -> list[CorpusFile]:
        """Return the files behind these files, folders, globs and archives."""
        sources: list[CorpusFile] = []
        self._has_several_names = len(typed_names) > 1
        for typed_name in typed_names:
            path = self._root / typed_name
            was_seen = self._was_seen(path)
            new_sources = list(self._expand(typed_name))
            if not new_sources and not was_seen and self._has_several_names and path.is_dir():
                self._log.add(NOTHING_NEW, typed_name)
            sources += new_sources
        if typed_names and not sources:
            problem = f"There is nothing to read in {listing(typed_names, most=FILES_NAMED)}."
            reasons = [note.for_terminal for note in self._log.notes()]
            raise InputError(Wording.joined(problem, *reasons), about=typed_names[0])
        return sources

    def _expand(self, typed_name: str) -> Iterator[CorpusFile]:
        """Yield the files that one name stands for."""
        if typed_name == "-":
            if self._is_first_visit(STANDARD_INPUT, STANDARD_INPUT):
                yield CorpusFile(STANDARD_INPUT, typed_name, None, self._input_format)
            return
        if not typed_name.strip() or "\0" in typed_name or "://" in typed_name:
            raise missing.not_a_path(typed_name)
        # Path.expanduser would raise an error on '~$draft.docx'.
        expanded = os.path.expanduser(typed_name)  # noqa: PTH111
        if not os.path.lexists(self._root / expanded):
            yield from self._glob(expanded, typed_name)
            return
        path = Path(typed_name)
        # A shell's own globs bring system files along, but never a name that starts with a dot.
        if _is_hidden(path.name) and not path.name.startswith("."):
            self._leave_out_hidden(typed_name)
        else:
            yield from self._visit(path.as_posix(), self._root / expanded, typed_name, named=True)

    def _glob(self, pattern: str, typed_name: str) -> Iterator[CorpusFile]:
        matches = glob.glob(pattern, root_dir=self._root, recursive=True)  # noqa: PTH207
        if not matches:
            folder = (self._root / pattern).parent
            raise missing.no_such_file(typed_name, folder, self._has_several_names)
        for match in sorted(map(Path, matches), key=lambda match: match.parts):
            path = self._root / match
            if _is_hidden(match.name) or "__MACOSX" in match.parts:
                self._leave_out_hidden(match.name)
            elif "**" in typed_name and self._was_seen(path):
                continue  # ** matches a folder and then its files, which nobody named twice
            else:
                yield from self._visit(match.as_posix(), path, typed_name, named=False)

    def _visit(self, name: str, path: Path, typed_name: str, named: bool) -> Iterator[CorpusFile]:
        """Yield the files at or under a path. It is `named` if the user typed this very path."""
        # A name that is not UTF-8 could not be written out again.
        name = os.fsencode(name).decode(errors="backslashreplace")
        try:
            status = path.stat()
            if not self._is_first_visit(name, _real_path(path)):
                return
            if stat.S_ISDIR(status.st_mode):
                yield from self._folder(name, path, typed_name)
            elif not stat.S_ISREG(status.st_mode):
                # A pipe may never end, so it is read only if the user asked for it.
                if named:
                    yield CorpusFile(name, typed_name, path, self._format(name))
                else:
                    self._leave_out_hidden(name)
            else:
                yield from self._regular_file(name, path, status.st_size, typed_name, named)
        except (OSError, archives.UnreadableArchiveError) as error:
            reason = getattr(error, "strerror", None) or error
            problem = f"Cannot read {name}: {reason}."
            self._log.unreadable[name] = Wording.of(problem)
            if not self._skip_unreadable:
                raise InputError(problem, about=typed_name) from error

    def _folder(self, name: str, path: Path, typed_name: str) -> Iterator[CorpusFile]:
        for entry in sorted(entry.name for entry in path.iterdir()):
            inner_name = str(PurePosixPath(name, entry))
            if _is_hidden(entry) or entry == FINISHED_MARKER:
                self._leave_out_hidden(inner_name)
            else:
                yield from self._visit(inner_name, path / entry, typed_name, named=False)

    def _regular_file(
        self, name: str, path: Path, size: int, typed_name: str, named: bool
    ) -> Iterator[CorpusFile]:
        """Yield a file, or the members of an archive."""
        file_format = self._format(name)
        archive_format = formats.archive_format(name)
        if named and not file_format and not archive_format:
            file_format = _format_by_signature(path)
            self._note_if_new(name, file_format)
        elif not named or file_format == "lines":
            # Release 0.1 refused any other such file if it was named, so no count can differ.
            self._note_if_new(name, archive_format or file_format)
        if archive_format == "zip":
            yield from self._members(name, path, typed_name, archives.zip_members(path))
        elif "tar" in (archive_format, file_format):
            yield from self._members(name, path, typed_name, archives.tar_members(path))
        elif file_format or self._is_tried_as_text(name, typed_name, named):
            yield CorpusFile(name, typed_name, path, file_format, size)

    def _members(
        self, name: str, path: Path, typed_name: str, members: Sequence[ArchiveMember]
    ) -> Iterator[CorpusFile]:
        for member in members:
            inner_name = f"{name}/{member.name}"
            file_format = self._format(inner_name)
            if any(map(_is_hidden, member.name.split("/"))):
                self._leave_out_hidden(inner_name)
            elif member.is_link:
                self._log.add(LINKS, name, count=1, noun="link")
            elif file_format or self._is_tried_as_text(inner_name, typed_name, named=False):
                self._note_if_new(inner_name, file_format)
                yield CorpusFile(name, typed_name, path, file_format, member.stored_size, member)

    def _format(self, name: str) -> str | None:
        return self._input_format or formats.format_by_name(name)

    def _note_if_new(self, name: str, file_format: str | None) -> None:
        if file_format == "tar":
            self._log.add(NEW_FORMAT, name, detail="a tar archive")
        elif file_format in formats.NEW_IN_0_2 and not self._input_format:
            self._log.add(NEW_FORMAT, name, detail=formats.FORMATS[file_format].label)

    def _is_tried_as_text(self, name: str, typed_name: str, named: bool) -> bool:
        """Return whether a file of no known format is to be read, and say why if it is not."""
        if remedy := formats.REMEDY_BY_SUFFIX.get(formats.suffix(name)):
            if named and not self._skip_unreadable:
                raise InputError(
                    f"{name}: llmplan has no reader for this format. {remedy}.", about=typed_name
                )
            self._log.add(NO_READER, name, detail=remedy)
            return False
        # A file that was asked for by name is tried as plain text.
        if not named:
            self._log.add(UNKNOWN_FORMAT, name)
        return named

    def _leave_out_hidden(self, name: str) -> None:
        self._log.add(HIDDEN_FILES, name, count=1, noun="item")

    def _was_seen(self, path: Path) -> bool:
        return _real_path(path) in self._real_paths_seen

    def _is_first_visit(self, name: str, real_path: str) -> bool:
        """Remember a file, and return whether it is new. One that is not gets a note."""
        if real_path in self._real_paths_seen:
            self._log.add(NAMED_TWICE, name)
            return False
        self._real_paths_seen.add(real_path)
        return True


def _format_by_signature(path: Path) -> str | None:
    """Return the binary format that a file's first bytes are the mark of, if any."""
    with path.open("rb") as stream:
        start = stream.read(SIGNATURE_BYTES)
    return next((name for name, mark in formats.SIGNATURES.items() if re.match(mark, start)), None)


def _real_path(path: Path) -> str:
    """Return the path with its links followed, or '' for one that no file can have."""
    return "" if "\0" in str(path) else os.path.realpath(path)


def _is_hidden(name: str) -> bool:
    if name in (".", ".."):
        return False
    # Office keeps a lock file, '~$name', beside each document that is open.
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_FILES
