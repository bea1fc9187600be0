"""Zip and tar archives, whose members are read in place and never unpacked to disk."""

import io
import lzma
import os
import sys
import tarfile
import threading
import weakref
import zipfile
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from llmplan.corpus import formats, limits

ZIP_ENCRYPTED_FLAG = 0x1
ZIP_UTF8_FLAG = 0x800  # set on a member whose name is in UTF-8
# Reddit dumps are packed with a window of 2**31 bytes, which zstd refuses by default.
ZSTD_WINDOW_BITS = 31
# To step back in a compressed tar archive is to unpack it again from its start. So the last member
# is kept in memory, if it has at most so many bytes, in case it is read twice.
BYTES_KEPT = 20_000_000


class ArchiveMember(NamedTuple):
    """One file in an archive."""

    name: str  # with its folders, and forward slashes
    size: int  # bytes, unpacked
    stored_size: int  # roughly its share of the archive's bytes
    entry: zipfile.ZipInfo | tarfile.TarInfo

    @property
    def is_link(self) -> bool:
        """Whether it only points to another file or to a device, and holds nothing itself."""
        return isinstance(self.entry, tarfile.TarInfo) and not self.entry.isfile()

    @property
    def needs_password(self) -> bool:
        """Whether it is encrypted."""
        entry = self.entry
        return isinstance(entry, zipfile.ZipInfo) and bool(entry.flag_bits & ZIP_ENCRYPTED_FLAG)


class UnreadableArchiveError(Exception):
    """An archive cannot be listed to its end. The message says why, as the end of a sentence."""


def zip_members(path: Path) -> list[ArchiveMember]:
    """Return the files in a zip archive, in order of name."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise UnreadableArchiveError("the archive is damaged or truncated") from error
    entries.sort(key=lambda entry: entry.filename.split("/"))
    return [
        ArchiveMember(_zip_name(entry), entry.file_size, entry.compress_size, entry)
        for entry in entries
    ]


def tar_members(path: Path) -> list[ArchiveMember]:
    """Return the files in a tar archive as they are stored, so that one pass can read them all."""
    entries: dict[str, tarfile.TarInfo] = {}
    try:
        with _open_tar(path) as archive:
            for entry in archive:
                name = _tar_name(entry)
                if entry.size > limits.MAX_MEMBER:
                    raise UnreadableArchiveError(
                        f"{name} is past the limit of {limits.MAX_MEMBER:,} bytes for a member of "
                        "an archive. Unpack it first"
                    )
                # `tar --update` adds a new version of a file, which replaces the old one.
                entries.pop(name, None)
                entries[name] = entry
            _check_end_of_tar(archive)
            share_stored = path.stat().st_size / max(archive.offset, 1)
    except Exception as error:
        if not is_damage(error) or getattr(error, "strerror", None):
            raise
        place = f" at or after {list(entries)[-1]}" if entries else ""
        raise UnreadableArchiveError(f"the archive is damaged or truncated{place}") from error
    return [
        ArchiveMember(name, entry.size, round(entry.size * share_stored), entry)
        for name, entry in entries.items()
        if not entry.isdir()
    ]


def open_member(path: Path, member: ArchiveMember) -> IO[bytes]:
    """Return the bytes of a member of the archive at this path."""
    # A changed file, or a forked process, must open the archive afresh.
    version = path.stat().st_mtime_ns, os.getpid()
    if isinstance(member.entry, zipfile.ZipInfo):
        return _shared_zip(path, version).open(member.entry)
    archive = _shared_tar(path, version, threading.get_ident())
    if member.size <= BYTES_KEPT:
        return io.BytesIO(_kept_member(archive, member.entry))
    return cast("IO[bytes]", archive.extractfile(member.entry))


def close_shared() -> None:
    """Let go of the archives that are kept open between one member and the next."""
    _shared_zip.cache_clear()
    _shared_tar.cache_clear()
    _kept_member.cache_clear()


def decompressor(stored: IO[bytes] | Path, method: str) -> IO[bytes]:
    """Return the bytes of a file that is compressed as gz, bz2, xz or zst."""
    if method == "zst":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: ZSTD_WINDOW_BITS}
        return cast("IO[bytes]", zstd.open(stored, options=window))
    import bz2
    import gzip

    openers: dict[str, Any] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
    return cast("IO[bytes]", openers[method](stored))


def is_damage(error: Exception) -> bool:
    """Return whether an error is one that a packed file raises where it is damaged or cut."""
    damage = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
    # zstd's error is known by name, so that only a .zst file imports its library.
    return isinstance(error, damage) or type(error).__name__ == "ZstdError"


@lru_cache(maxsize=1)
def _shared_zip(path: Path, version: tuple[int, int]) -> zipfile.ZipFile:
    """Return an archive that stays open, or each member would cost a reading of its whole index."""
    return zipfile.ZipFile(path)


@lru_cache(maxsize=os.cpu_count() or 1)
def _shared_tar(path: Path, version: tuple[int, int], thread: int) -> tarfile.TarFile:
    """Return an archive that stays open where one thread left it, so that it is unpacked once."""
    return _open_tar(path)


@lru_cache(maxsize=1)
def _kept_member(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    return cast("IO[bytes]", archive.extractfile(entry)).read()


def _open_tar(path: Path) -> tarfile.TarFile:
    if formats.compression(path.name) == "zst":  # the one method that tarfile does not find itself
        archive = tarfile.TarFile(fileobj=decompressor(path, "zst"), encoding="utf-8")
    else:
        archive = tarfile.open(path, encoding="utf-8")  # noqa: SIM115
    # Unlike a zip archive, it would not close its file when the last reader lets go of it.
    weakref.finalize(archive, archive.fileobj.close)
    return archive


def _check_end_of_tar(archive: tarfile.TarFile) -> None:
    """Raise an error unless zeros, and only zeros, follow the last member, as the format requires.

    tarfile stops without a word at a header that is damaged or cut. To read to the very end also
    makes a compressed file check its checksum.
    """
    archive.fileobj.seek(archive.offset)
    block = archive.fileobj.read(tarfile.BLOCKSIZE)
    if len(block) < tarfile.BLOCKSIZE:
        raise tarfile.ReadError
    while block:
        if block.strip(b"\0"):
            raise tarfile.ReadError
        block = archive.fileobj.read(tarfile.RECORDSIZE)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    # macOS and Linux write names in UTF-8 without the flag that says so, and zipfile then takes
    # them for code page 437.
    if not entry.flag_bits & ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _tar_name(entry: tarfile.TarInfo) -> str:
    """Return a member's name without a leading './' or '/', in a form that can be written out."""
    name = str(PurePosixPath(entry.name)).lstrip("/")
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
