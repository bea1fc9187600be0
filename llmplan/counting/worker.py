"""What workers run, on a cluster or here. They read the files themselves, and send back no text."""

import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan.corpus.read import Document, Partition, ReadLog, read_partition
from llmplan.counting.batch import Measurements, batched
from llmplan.counting.distinct import RowHashes, row_hashes
from llmplan.counting.engines import Engines
from llmplan.counting.long_document import count_batch_or_pieces
from llmplan.counting.parts import CountedPart, SharedFile
from llmplan.counting.store import code_fingerprint
from llmplan.errors import InputError
from llmplan.files import atomic_write, sha256_file
from llmplan.tokenizers.base import Tokenizer, VocabularyFile

QUICKEST_COMPRESSION = 1  # zlib's level

# Readers hold the GIL anyway, and the PDF library must never run in two threads at once.
_reading = threading.Lock()


class ClusterJob(NamedTuple):
    """What all the parts of one corpus have in common."""

    measurements: Measurements
    code_fingerprint: str  # the client's
    fast_vocabularies: Sequence[VocabularyFile]  # those whose fast engine is worth loading


def count_part(
    partitions: Sequence[Partition],
    files: Sequence[SharedFile],
    job: ClusterJob,
    packed_tokenizers: Mapping[str, bytes],
    is_kept: NDArray[np.bool_] | None = None,
) -> CountedPart:
    """Return the counts of consecutive partitions, which lie in these files.

    `is_kept` says which of their documents to count, where --distinct leaves some out.
    """
    _check_same_as_client(files, job)
    tokenizers = tuple(
        _unpack_tokenizer(tokenizer, packed_tokenizers) for tokenizer in job.measurements.tokenizers
    )
    layouts = tuple(
        layout._replace(tokenizer=_unpack_tokenizer(layout.tokenizer, packed_tokenizers))
        for layout in job.measurements.layouts
    )
    measurements = replace(job.measurements, tokenizers=tokenizers, layouts=layouts)
    return count_partitions(partitions, measurements, job.fast_vocabularies, is_kept)


def count_partitions(
    partitions: Sequence[Partition],
    measurements: Measurements,
    fast_vocabularies: Sequence[VocabularyFile],
    is_kept: NDArray[np.bool_] | None = None,
) -> CountedPart:
    """Return what `count_part` does, where the files and tokenizers are known to be in place."""
    engines = Engines()
    for source in measurements.vocabularies:
        if source in fast_vocabularies:
            engines.load_fast(source)

    log = ReadLog()
    documents = _documents(partitions, log)
    if is_kept is not None:
        documents = _only_kept(documents, is_kept)
    batches = [
        count_batch_or_pieces(batch, measurements, engines.engine_for)
        for batch in _read_batches(documents)
    ]
    return CountedPart(batches, log, engines.fast, engines.failed_probes)


def hash_rows(
    partitions: Sequence[Partition], files: Sequence[SharedFile], job: ClusterJob
) -> RowHashes:
    """Return the hash of each document of consecutive partitions, for --distinct."""
    _check_same_as_client(files, job)
    batches = _read_batches(_documents(partitions, ReadLog()))
    return row_hashes(chain.from_iterable(batches))


def hash_files(files: Sequence[SharedFile]) -> dict[str, str]:
    """Return each file's SHA-256 by its name. One that cannot be read is left to its reader."""
    hashes = {}
    for file in files:
        with suppress(OSError):
            hashes[file.name] = sha256_file(file.path)
    return hashes


def pack_tokenizers(measurements: Measurements) -> dict[str, bytes]:
    """Return the compressed tokenizer files by their hashes, for the client to send to workers.

    A worker may have no internet, or another home folder. OpenAI's vocabularies ship with llmplan.
    """
    packed = {}
    for source in measurements.vocabularies:
        if source.family == "huggingface":
            content = Path(source.location).read_bytes()
            packed[source.sha256] = zlib.compress(content, QUICKEST_COMPRESSION)
    return packed


def _unpack_tokenizer(tokenizer: Tokenizer, packed_tokenizers: Mapping[str, bytes]) -> Tokenizer:
    """Return the tokenizer with its file in this worker's own folder, if a file was sent."""
    from distributed import get_worker

    source = tokenizer.source
    if source.sha256 not in packed_tokenizers:
        return tokenizer
    file = Path(get_worker().local_directory, f"llmplan-{source.sha256}.json")
    if not file.exists():
        with atomic_write(file) as stream:
            stream.write(zlib.decompress(packed_tokenizers[source.sha256]))
    return replace(tokenizer, source=replace(source, location=str(file)))


def _documents(partitions: Sequence[Partition], log: ReadLog) -> Iterator[Document]:
    return chain.from_iterable(read_partition(partition, log) for partition in partitions)


def _only_kept(documents: Iterator[Document], is_kept: NDArray[np.bool_]) -> Iterator[Document]:
    """Yield the marked documents, which must be as many as when their hashes were made."""
    position = -1
    for position, document in enumerate(documents):
        if position < len(is_kept) and is_kept[position]:
            yield document
    if position + 1 != len(is_kept):
        raise InputError("The corpus changed during the run. Leave it unchanged, and run it again.")


def _read_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield batches of documents, holding the lock only while each is being read."""
    batches = batched(documents)
    while True:
        with _reading:
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _check_same_as_client(files: Sequence[SharedFile], job: ClusterJob) -> None:
    if job.code_fingerprint != code_fingerprint():
        raise InputError(
            "A worker has another version of llmplan than this machine. Install the same one on "
            "every node, and restart the workers."
        )
    for file in files:
        _check_same_file(file)


def _check_same_file(file: SharedFile) -> None:
    try:
        if file.path.stat().st_size == file.size:
            return
        problem = "has a different file at"
    except OSError:
        problem = "cannot find"
    raise InputError(
        f"A worker {problem} {file.path}. Keep the corpus in a folder that every node sees under "
        "the same path, and leave it unchanged during the run.",
        about=file.name,
    )
