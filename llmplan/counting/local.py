"""Counting in this process: one thread reads, and others tokenize, which releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from llmplan.corpus.read import Document
from llmplan.counting.batch import CountedDocuments, Measurements, batched
from llmplan.counting.engines import Engines
from llmplan.counting.long_document import count_batch_or_pieces
from llmplan.process import environment_default
from llmplan.tokenizers.load import load_vocabulary

# The reference takes longer over a batch of this many characters than the fast engine to load.
WORTH_WAITING_CHARACTERS = 10**7


def usable_cores() -> int:
    """Return the cores that this process may use, which on a shared node may be only some."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def count_locally(
    documents: Iterable[Document],
    measurements: Measurements,
    jobs: int | None,
    engines: Engines | None = None,
    share_read: Callable[[], float | None] = lambda: None,
    known_characters: int = 0,
) -> Generator[CountedDocuments, None, None]:
    """Yield the counted batches in order, reading the next ones while earlier ones are counted.

    Without `engines`, the reference counts everything. `share_read` gives the share of the corpus
    that has been read so far, if it is known, from which the size of the whole is guessed. With
    enough `known_characters`, the fast engine loads while the first document is still being read.
    """
    if engines is None:
        engines = Engines(reference_only=True)
    has_cells = bool(measurements.slot_columns.names)
    cores = usable_cores()
    threads = min(jobs or cores, cores)
    most_in_flight = threads + 1  # so that a thread which finishes has a batch waiting

    with ExitStack() as stack:
        if threads < cores:
            # Unless it is told not to, `tokenizers` spreads each batch over every core.
            stack.enter_context(environment_default("TOKENIZERS_PARALLELISM", "false"))
        pool = ThreadPoolExecutor(threads, thread_name_prefix="llmplan")
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)

        in_flight: deque[Future[CountedDocuments]] = deque()
        loading: list[Future[None]] = []

        def load_if_worthwhile(characters: float) -> None:
            # One thread loads the fast engine while the others carry on with the reference.
            for source in engines.claim_worth_loading(measurements, characters):
                loading.append(pool.submit(engines.load_fast, source))

        load_if_worthwhile(known_characters)
        characters_read = 0
        for batch in batched(documents):
            batch_characters = sum([len(document.text) for document in batch])
            if has_cells:
                batch_characters += sum([len(cell) for row in batch for cell in row.cells])
            characters_read += batch_characters
            load_if_worthwhile(characters_read / (share_read() or 1))
            if batch_characters > WORTH_WAITING_CHARACTERS:
                for source in measurements.vocabularies:
                    load_vocabulary(source)  # the reference is needed too, and a core is free
                wait(loading)
            counting = pool.submit(count_batch_or_pieces, batch, measurements, engines.engine_for)
            in_flight.append(counting)
            if len(in_flight) > most_in_flight:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
        for load in loading:
            load.result()  # raises whatever went wrong in loading
