"""Counting a large corpus in a process for each core, each of which reads its own parts.

Reading is done in Python, which runs one thread at a time, so threads could not share it. Parts go
out a few at a time and come back in corpus order, as they do on a cluster.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from llmplan.corpus.read import Corpus
from llmplan.counting.batch import CountedDocuments, Measurements
from llmplan.counting.engines import Engines
from llmplan.counting.local import usable_cores
from llmplan.counting.parts import CHARACTERS_PER_BYTE, CountedPart, bundles, shared_files
from llmplan.counting.subprocesses import Subprocesses
from llmplan.counting.worker import count_partitions, hash_files

BYTES_PER_WORKER = 50_000_000  # fewer are counted in less time than a worker takes to start
PART_BYTES = 4_000_000
PARTS_PER_WORKER = 4  # in flight, so that a slow part does not leave the other workers idle
# A piece that cannot be cut keeps one worker to itself, and its counts are all held at once.
LARGEST_PIECE_BYTES = 130_000_000
LARGEST_PIECE_SHARE = 1 / 3  # of the corpus
_OWN_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/")  # in a worker, these name other files


def workers_worth_starting(corpus: Corpus, jobs: int | None) -> int:
    """Return how many processes should share this corpus, or 0 if this one had better count it."""
    # Each worker would have to unpack a compressed archive from its start.
    if not corpus.rereadable or any(source.member for source in corpus.sources):
        return 0
    if any(file.as_posix().startswith(_OWN_DESCRIPTORS) for file in corpus.files):
        return 0
    total_bytes = sum(source.size or 0 for source in corpus.sources)
    cores = usable_cores()
    workers = min(jobs or cores, cores, total_bytes // BYTES_PER_WORKER)
    largest = min(LARGEST_PIECE_BYTES, int(LARGEST_PIECE_SHARE * total_bytes))
    return workers if workers > 1 and corpus.can_be_cut(PART_BYTES, largest) else 0


class PoolCount:
    """One corpus being counted by several processes of this machine. `stack` ends them."""

    def __init__(
        self,
        workers: int,
        corpus: Corpus,
        measurements: Measurements,
        engines: Engines,
        stack: ExitStack,
    ) -> None:
        self._corpus = corpus
        self._measurements = measurements
        self._engines = engines
        self._most_in_flight = PARTS_PER_WORKER * workers
        self._subprocesses = Subprocesses(workers, stack)
        self._hash_results: list[Callable[[], dict[str, str]]] = []

    def batches(self) -> Iterator[CountedDocuments]:
        """Yield the counted batches in corpus order."""
        submit = self._subprocesses.submit
        files = shared_files(self._corpus).values()
        for bundle in bundles(files, lambda file: file.size, PART_BYTES):
            self._hash_results.append(submit(partial(hash_files, bundle)))

        characters = CHARACTERS_PER_BYTE * sum(file.size for file in files)
        fast_vocabularies = self._engines.claim_worth_loading(self._measurements, characters)
        partitions = self._corpus.partitions(PART_BYTES)
        in_flight: deque[Callable[[], CountedPart]] = deque()
        for part in bundles(partitions, lambda partition: partition.size, PART_BYTES):
            task = partial(count_partitions, part, self._measurements, fast_vocabularies)
            in_flight.append(submit(task))
            if len(in_flight) > self._most_in_flight:
                yield from self._receive(in_flight.popleft())
        while in_flight:
            yield from self._receive(in_flight.popleft())

    def hashes(self) -> dict[str, str]:
        """Return each file's SHA-256 by its name, as the workers saw the file."""
        hashes: dict[str, str] = {}
        for wait_for_hashes in self._hash_results:
            hashes |= wait_for_hashes()
        return hashes

    def _receive(self, wait_for_part: Callable[[], CountedPart]) -> list[CountedDocuments]:
        return wait_for_part().received(self._corpus.log, self._engines)
