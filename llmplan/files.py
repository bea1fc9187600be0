"""Reading small inputs, hashing files, and writing outputs whole or not at all."""

import fnmatch
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from llmplan.errors import InputError

StrPath = str | Path

BYTES_PER_MB = 10**6
# A temporary file's name repeats only this many characters of the output's, to stay short enough.
LONGEST_TEMPORARY_STEM = 80


def read_small_text(path: StrPath, *, limit_mb: int) -> str:
    """Return the whole text of a UTF-8 file, such as a prompt or a plan.

    Every kind of line end is read as a newline, and a byte order mark is dropped.
    """
    limit_bytes = limit_mb * BYTES_PER_MB
    try:
        with Path(path).open("rb") as stream:
            # One byte more shows that a file is too large, even a pipe, whose size is unknown.
            content = stream.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", about=str(path)) from error
    if len(content) > limit_bytes:
        raise InputError(
            f"{path} is larger than the limit of {limit_mb} MB for such a file.", about=str(path)
        )
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.", about=str(path)
        ) from error


def sha256_file(path: StrPath) -> str:
    """Return the SHA-256 hash of a file's bytes, in hexadecimal."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sha256_text(text: str) -> str:
    """Return the SHA-256 hash of a text as UTF-8, in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()


def check_output(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse an output that cannot be written or would replace an input, before any slow work."""
    target = Path(path)
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Choose another name.")
    for source in filter(None, inputs):
        if Path(source).exists() and target.samefile(source):
            raise InputError(f"Will not write over {path}: it is an input. Choose another name.")
    with write_errors(path):
        # This changes nothing, but Windows refuses it while another program has the file open.
        target.resolve().rename(target.resolve())


def check_outside_corpus(output: StrPath, root: StrPath, corpus: Iterable[str]) -> None:
    """Refuse to write among the corpus's files, where the output would be counted the next time.

    `corpus` holds the files, folders and patterns as they were typed, which start at `root`.
    """
    path = Path(output)
    # An output that is a link is read under its own name, and under that of its target.
    targets = {path.resolve(), path.parent.resolve() / path.name}
    for name in corpus:
        expanded = os.path.expanduser(name)  # noqa: PTH111 (Path's raises on '~$draft.docx')
        if any(_is_read_with(target, Path(root, expanded)) for target in targets):
            raise InputError(
                f"Will not write {output}: it would be read as part of the corpus {name!r}. Write "
                "it elsewhere, or name the corpus's files by a pattern such as *.txt."
            )


def _is_read_with(file: Path, source: Path) -> bool:
    """Return whether a file is among those that a file, folder or pattern stands for."""
    # The part that exists is taken as it is written, since a folder's name may hold brackets.
    existing = next(path for path in (source, *source.parents) if os.path.lexists(path))
    start = Path(os.path.realpath(existing))
    if not file.is_relative_to(start):
        return False
    inner, pattern = file.relative_to(start), source.relative_to(existing)
    if "**" in pattern.parts:
        return fnmatch.fnmatch(inner.as_posix(), pattern.as_posix().replace("**/", "*"))
    # A pattern that matches a folder brings all that is in it.
    is_deep_enough = len(inner.parts) >= len(pattern.parts)
    return is_deep_enough and all(map(fnmatch.fnmatch, inner.parts, pattern.parts))


@contextmanager
def write_errors(path: StrPath) -> Iterator[None]:
    """Turn a block's `OSError`, as of a full disk, into an error that names the user's own file."""
    try:
        yield
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror or error}."
        if isinstance(error, PermissionError) and Path(path).is_file():
            message += " If it is open in Word, Excel or another program, close it."
        raise InputError(message) from error


@contextmanager
def atomic_write(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> Iterator[BinaryIO]:
    """Yield a stream whose content becomes `path` only if the block ends without an error.

    The stream is a temporary file in the same folder, since a file there can take the place of
    the old one in a single step.
    """
    check_output(path, inputs)
    target = Path(path).resolve()  # so that a link is written through, and not replaced
    random_part = os.urandom(6).hex()
    temporary = target.with_name(f".{target.name[:LONGEST_TEMPORARY_STEM]}.{random_part}.tmp")
    with write_errors(path):
        try:
            with temporary.open("xb") as stream:
                yield stream
            if target.exists():
                temporary.chmod(target.stat().st_mode)  # a private file stays private
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def cache_folder(name: str) -> Path:
    """Return a folder in llmplan's cache, which LLMPLAN_CACHE moves. It may not exist yet."""
    if llmplan_cache := os.environ.get("LLMPLAN_CACHE"):
        return Path(llmplan_cache) / name
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(user_cache or Path.home() / ".cache") / "llmplan" / name
