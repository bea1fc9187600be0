"""A corpus in parts, for the workers of a cluster or of this machine.

A part is one task for a worker: a run of consecutive partitions, which may be pieces of a large
file or many small files.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from llmplan.corpus.read import Corpus, ReadLog
from llmplan.counting.batch import CountedDocuments
from llmplan.counting.engines import Engines
from llmplan.tokenizers.base import VocabularyFile

T = TypeVar("T")

MOST_FILES_IN_PART = 1000
CHARACTERS_PER_BYTE = 2  # a guess, since compressed files hold several times their size in text


class SharedFile(NamedTuple):
    """A file of the corpus as the client sees it, which is how every worker must see it."""

    name: str  # as typed or found
    path: Path
    size: int  # bytes


class CountedPart(NamedTuple):
    """What a worker sends back for one part of the corpus."""

    batches: list[CountedDocuments]
    log: ReadLog
    fast: set[VocabularyFile]  # this and the next are as in `Engines`
    failed_probes: set[VocabularyFile]

    def received(self, log: ReadLog, engines: Engines) -> list[CountedDocuments]:
        """Return the batches, and pass on what the worker says of the reading and the engines."""
        log.merge(self.log)
        engines.fast |= self.fast
        engines.failed_probes |= self.failed_probes
        return self.batches


def shared_files(corpus: Corpus) -> dict[str, SharedFile]:
    """Return the corpus's files by name. The members of an archive are one file between them."""
    paths = {source.file: source.path for source in corpus.sources if source.path}
    return {name: SharedFile(name, path, path.stat().st_size) for name, path in paths.items()}


def bundles(items: Iterable[T], size_of: Callable[[T], int], part_bytes: int) -> Iterator[list[T]]:
    """Yield consecutive items together, so that a small file is not a task of its own."""
    bundle: list[T] = []
    bundle_bytes = 0
    for item in items:
        bundle.append(item)
        bundle_bytes += size_of(item)
        # Half is enough, or two partitions of just under the full size would share a task.
        if bundle_bytes >= part_bytes / 2 or len(bundle) >= MOST_FILES_IN_PART:
            yield bundle
            bundle = []
            bundle_bytes = 0
    if bundle:
        yield bundle
