"""A file as bytes or as text."""

import codecs
import hashlib
import io
import sys
import tarfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, cast

from llmplan.corpus import archives, formats, limits
from llmplan.corpus.log import ReadLog
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError
from llmplan.wording import Wording

BLOCK_SIZE = 2**15  # bytes; larger blocks fall out of the processor's cache, and are slower
MEGABYTE = 10**6
GZIP_SIGNATURE = b"\x1f\x8b"
# In UTF-16, every other byte of a Latin text is zero. So many bytes are looked at, and of every
# other one, more than this share must be zero.
UTF16_BYTES_CHECKED = 64
UTF16_SHARE_OF_ZEROS = 0.8


class WatchedStream(io.RawIOBase):
    """A stream that shows each block to `watch` on its way to the reader."""

    closed = False  # it is asked for at every line, and the inherited property is slow

    def __init__(self, read: Callable[[int], bytes], watch: Callable[[bytes], None]) -> None:
        self._read = read
        self._watch = watch

    def readable(self) -> bool:
        """Return True, as a stream that can be read must."""
        return True

    def read(self, size: int | None = -1) -> bytes:
        """Return the next block. Without a size that is one block too, never the whole file."""
        block = self._read(size if size and size > 0 else BLOCK_SIZE)
        self._watch(block)
        return block

    def readinto(self, buffer: Any) -> int:
        """Put the next block in a buffer, and return its length."""
        block = self.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


class RewindablePipe(io.RawIOBase):
    """A pipe that keeps in memory what is read of it, until it is rewound to its start."""

    def __init__(self, source: CorpusFile) -> None:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        self._pipe = open_stored(source, stack)
        self._start = io.BytesIO()
        self._is_keeping = True
        self._has_ended = False  # a terminal would wait for more, if it were read again

    def rewind(self, *, keep: bool) -> None:
        """Go back to the start. It can be done again only if what follows is to be kept too."""
        self._start.seek(0)
        self._is_keeping = keep

    def read(self, size: int = BLOCK_SIZE) -> bytes:
        """Return the next block, from what was kept and then from the pipe itself."""
        block = self._start.read(size)
        if block or self._has_ended:
            return block
        block = self._pipe.read(size)
        self._has_ended = not block
        if self._is_keeping:
            self._start.write(block)
        return block


class LineCounter:
    """Counts lines as they pass, and stops a runaway one before it fills memory."""

    def __init__(
        self, source: CorpusFile, *, limit_lines: bool = True, first_line: int = 1
    ) -> None:
        self.line = first_line  # the number of the line that has been reached
        self._source = source
        self._limit_lines = limit_lines
        self._line_length = 0

    def __call__(self, block: bytes) -> None:
        """Take in the next block."""
        last_line_end = block.rfind(b"\n")
        if last_line_end < 0:
            last_line_end = block.rfind(b"\r")
        if last_line_end < 0:
            self._line_length += len(block)
        else:
            self._line_length = len(block) - last_line_end
        if self._limit_lines and self._line_length > limits.MAX_DOCUMENT:
            problem = Wording(
                "longer than the limit of {megabytes} MB for a line. Check {--input-format}.",
                megabytes=limits.MAX_DOCUMENT // MEGABYTE,
            )
            raise self._source.error(problem, f"line {self.line}")
        self.line += block.count(b"\n")


@contextmanager
def open_bytes(source: CorpusFile, log: ReadLog) -> Iterator[IO[bytes]]:
    """Open a file's unpacked bytes, to be read from front to back."""
    is_pipe = source.size is None  # a pipe can be read only once, so it is hashed on the way
    digest = hashlib.sha256()

    def watch(block: bytes) -> None:
        if is_pipe:
            digest.update(block)
        if not source.member:
            log.bytes_read += len(block)

    with ExitStack() as stack:
        read = _reporting_damage(open_stored(source, stack).read, source)
        stored = io.BufferedReader(WatchedStream(read, watch), BLOCK_SIZE)
        compression = formats.compression(source.name)
        if not compression and is_pipe and stored.peek(2).startswith(GZIP_SIGNATURE):
            compression = "gz"
        yield decompressed(stored, compression, source) if compression else stored
        if is_pipe:
            while stored.read(BLOCK_SIZE):  # the hash must cover what the reader did not need
                pass
            log.hashes[source.name] = digest.hexdigest()


@contextmanager
def open_text(
    source: CorpusFile, log: ReadLog, encoding: str | None, *, by_line: bool = True
) -> Iterator[IO[str]]:
    """Open a file's text."""
    with open_bytes(source, log) as stream, decoded(stream, source, encoding, by_line) as text:
        yield text


@contextmanager
def decoded(
    stream: IO[bytes], source: CorpusFile, encoding: str | None, by_line: bool, first_line: int = 1
) -> Iterator[IO[str]]:
    """Open bytes as text, with every line end as a newline. Nothing is guessed or dropped.

    A reader that goes `by_line` holds a whole line in memory, so its lines have a limit.
    """
    lines = LineCounter(source, limit_lines=by_line, first_line=first_line)
    codec = codecs.lookup(encoding or "utf-8").name
    if first_line == 1 and not codec.startswith(("utf-16", "utf-32")):
        refuse_utf16(source, first_block(stream))
    if first_line == 1 and codec == "utf-8":
        codec = "utf-8-sig"  # further down, a byte-order mark is a character like any other
    text = io.TextIOWrapper(cast("IO[bytes]", WatchedStream(stream.read, lines)), codec)
    text._CHUNK_SIZE = BLOCK_SIZE  # type: ignore[attr-defined]
    try:
        yield text
    except UnicodeError as error:
        # The counter has seen the whole block, so take off the lines after the bad byte.
        unread = error.object[error.start :] if isinstance(error, UnicodeDecodeError) else b""
        line = lines.line - unread.count(b"\n") if unread else 1
        raise undecodable(source, encoding, f"line {line}") from error


def first_block(stream: IO[bytes]) -> bytes:
    """Return the start of a file that `open_bytes` has opened, and leave it unread."""
    return cast("io.BufferedReader", stream).peek(BLOCK_SIZE)


@contextmanager
def open_seekable(source: CorpusFile, log: ReadLog) -> Iterator[IO[bytes]]:
    """Open a file that is not read from front to back. A packed one is copied into memory."""
    if source.is_plain_file:
        with ExitStack() as stack:
            yield open_stored(source, stack)
        return
    what = "a packed file of this format"
    if source.member and source.member.size > limits.MAX_IN_MEMORY:
        raise too_large(source, limits.MAX_IN_MEMORY, what, "Unpack it first")
    with open_bytes(source, log) as stream:
        copy = copy_to_memory(stream, source, limits.MAX_IN_MEMORY, what)
    yield copy


def open_office_file(stream: IO[bytes], source: CorpusFile) -> zipfile.ZipFile:
    """Return an Office file as the zip archive that it is, unless it unpacks to too much."""
    archive = zipfile.ZipFile(stream)
    # Pictures and recordings are never unpacked.
    members = [member for member in archive.infolist() if "/media/" not in member.filename]
    if sum(member.file_size for member in members) > limits.MAX_IN_MEMORY:
        raise too_large(source, limits.MAX_IN_MEMORY, "an unpacked Office file")
    return archive


def copy_to_memory(stream: IO[bytes], source: CorpusFile, limit: int, what: str) -> io.BytesIO:
    """Return the rest of a stream, unless it is past the limit of bytes for `what` it holds."""
    copy = io.BytesIO()
    while block := stream.read(BLOCK_SIZE):
        if copy.tell() + len(block) > limit:
            raise too_large(source, limit, what)
        copy.write(block)
    copy.seek(0)
    return copy


def decompressed(stored: IO[bytes], compression: str, source: CorpusFile) -> IO[bytes]:
    """Return the bytes of a stream that is compressed as gz, bz2, xz or zst."""
    read = _reporting_damage(archives.decompressor(stored, compression).read, source)
    return io.BufferedReader(WatchedStream(read, lambda block: None), BLOCK_SIZE)


def refuse_utf16(source: CorpusFile, start: bytes) -> None:
    """Refuse a file that starts like UTF-16, which could otherwise pass for UTF-8 or cp1252."""
    start = start[:UTF16_BYTES_CHECKED]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error(Wording("this is UTF-16 text. Add {--encoding} utf-16."), "line 1")
    if not start.strip(b"\0"):
        return
    for codec, high_bytes in ("utf-16-le", start[1::2]), ("utf-16-be", start[::2]):
        if len(high_bytes) > 1 and high_bytes.count(0) > len(high_bytes) * UTF16_SHARE_OF_ZEROS:
            problem = Wording("not UTF-8 text. Try {--encoding} {codec}.", codec=codec)
            raise source.error(problem, "line 1")


def undecodable(source: CorpusFile, encoding: str | None, place: str = "") -> InputError:
    """Return the error for a file that is not in the encoding that it was read in."""
    problem = Wording(
        "not {encoding} text. Name the file's encoding with {--encoding} (cp1252 for Western "
        "European Windows), or save it as UTF-8.",
        encoding=encoding or "UTF-8",
    )
    return source.error(problem, place)


def too_large(
    source: CorpusFile, limit: int, what: str, remedy: str | Wording = "Split it"
) -> InputError:
    """Return the error for a file that is past the limit of bytes for `what` it holds."""
    problem = f"{source.name} is past the limit of {limit // MEGABYTE:,} MB for {what}."
    message = Wording("{problem} {remedy}.", problem=problem, remedy=remedy)
    return InputError(message, about=source.typed_name)


def close_archive() -> None:
    """Let go of the archive that is kept open between one member and the next."""
    archives.close_shared()


def open_stored(source: CorpusFile, stack: ExitStack) -> IO[bytes]:
    """Return a file's bytes, still compressed if its name says so. `stack` closes it."""
    if source.open_pipe is not None:
        return source.open_pipe
    if source.path is None:
        if sys.stdin is None:
            raise InputError("Standard input is closed.", about=source.typed_name)
        return sys.stdin.buffer
    about = source.typed_name
    if source.member and source.member.size > limits.MAX_MEMBER:
        raise too_large(source, limits.MAX_MEMBER, "a member of an archive", "Unpack it first")
    if source.member and source.member.needs_password:
        raise InputError(f"{source.name} needs a password. Unpack the archive first.", about=about)
    try:
        if not source.member:
            return stack.enter_context(source.path.open("rb"))
        return stack.enter_context(archives.open_member(source.path, source.member))
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror}.", about=about) from error
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, NotImplementedError) as error:
        message = f"Cannot read {source.name}: {error}. Unpack it first."
        raise InputError(message, about=about) from error


def _reporting_damage(read: Callable[[int], bytes], source: CorpusFile) -> Callable[[int], bytes]:
    """Return a `read` that raises an `InputError` where the file is truncated or damaged."""

    def checked_read(size: int) -> bytes:
        try:
            return read(size)
        except EOFError as error:
            message = f"{source.name} ends early: it is truncated. Copy it again."
            raise InputError(message, about=source.typed_name) from error
        except Exception as error:
            if not archives.is_damage(error):
                raise
            raise InputError(
                f"Cannot read {source.name} ({error}). It is damaged or misnamed; copy it again.",
                about=source.typed_name,
            ) from error

    return checked_read
