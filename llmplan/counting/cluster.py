"""Counting on a Dask cluster: parts go out a few at a time, and come back in corpus order.

`parts.py` says what a part is, and `worker.py` has what the workers run.

Under --distinct each part is read twice. Its rows' hashes come back first, since only the client
knows what the earlier parts held, and then the rows that are new are counted.
"""

import asyncio
import logging
import re
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from llmplan import progress
from llmplan.corpus.read import Corpus
from llmplan.counting.batch import CountedDocuments, Measurements
from llmplan.counting.distinct import RepeatFilter
from llmplan.counting.engines import Engines
from llmplan.counting.parts import CHARACTERS_PER_BYTE, bundles, shared_files
from llmplan.counting.store import code_fingerprint
from llmplan.counting.worker import (
    ClusterJob,
    count_part,
    hash_files,
    hash_rows,
    pack_tokenizers,
)
from llmplan.errors import InputError
from llmplan.tokenizers.fast import EngineMismatch
from llmplan.wording import Wording

LARGEST_PART_BYTES = 32_000_000
SMALLEST_PART_BYTES = 1_000_000
FEWEST_PARTS = 64  # so that a modest corpus still reaches many workers
PARTS_PER_THREAD = 4  # in flight; results wait on the workers until it is their turn
PARTS_BETWEEN_THREAD_COUNTS = 16  # workers come and go, so their threads are counted again

CONNECT_SECONDS = 4
CLOSE_SECONDS = 2
PING_SECONDS = 2  # between checks that the scheduler is still there
FIRST_WORKER_SECONDS = 20
WORKER_POLL_SECONDS = 0.2

LARGEST_PORT = 65_535
LONGEST_QUOTED_ADDRESS = 80  # characters that an error repeats
LONGEST_QUOTED_FAILURE = 160
_ADDRESS = re.compile(
    r"((tcp|tls|ws|wss)://)?"
    r"([\w.-]+|\[[0-9a-fA-F:]+\])"  # a host's name, an IPv4 address, or an IPv6 one in brackets
    r":(?P<port>[0-9]{1,5})"
)


class ClusterCount:
    """One corpus being counted on a cluster.

    `stack` closes the connection, which also cancels whatever is still to do.
    """

    def __init__(
        self,
        address: str,
        corpus: Corpus,
        measurements: Measurements,
        engines: Engines,
        stack: ExitStack,
    ) -> None:
        if not corpus.rereadable:
            raise InputError(
                Wording(
                    "{--scheduler} needs files that its workers can open, not a stream or "
                    "{keyword}. Save the corpus to a shared folder, or leave out {--scheduler}.",
                    keyword="texts=" if corpus.options.data is None else "data=",
                )
            )
        self._address = address
        self._corpus = corpus
        self._measurements = measurements
        self._engines = engines
        self._client = _connect(address, stack)
        self._hash_futures: list[Any] = []

    def batches(self, repeats: RepeatFilter | None) -> Iterator[CountedDocuments]:
        """Yield the counted batches in corpus order, less any rows that `repeats` leaves out."""
        files = shared_files(self._corpus)
        total_bytes = sum(file.size for file in files.values())
        part_bytes = min(LARGEST_PART_BYTES, max(total_bytes // FEWEST_PARTS, SMALLEST_PART_BYTES))
        partitions = self._corpus.partitions(part_bytes)
        characters = CHARACTERS_PER_BYTE * total_bytes
        fast_vocabularies = self._engines.claim_worth_loading(self._measurements, characters)
        job = ClusterJob(self._measurements, code_fingerprint(), fast_vocabularies)

        with self._failures_as_input_errors():
            self._wait_for_a_worker()
            # Not pure: Dask must never answer from an earlier task with the same arguments.
            submit = partial(self._client.submit, pure=False)
            # A task, not scattered data: Dask can then make it again if its worker is lost.
            packed_tokenizers = submit(dict, pack_tokenizers(self._measurements))
            # Inside a partial, arguments are safe from Dask's rebuilding of containers.
            for bundle in bundles(files.values(), lambda file: file.size, part_bytes):
                self._hash_futures.append(submit(partial(hash_files, bundle)))

            parts = []
            for part in bundles(partitions, lambda partition: partition.size, part_bytes):
                names = {partition.source.file for partition in part}
                parts.append((part, [files[name] for name in names]))
            kept_rows: Iterable[Any] = [None] * len(parts)
            if repeats:
                hashing = (submit(partial(hash_rows, *part, job)) for part in parts)
                kept_rows = map(repeats.keeps, self._results_in_order(hashing))
            counting = (
                submit(partial(count_part, *part, job, is_kept=is_kept), packed_tokenizers)
                for part, is_kept in zip(parts, kept_rows, strict=True)
            )
            for counted_part in self._results_in_order(counting):
                yield from counted_part.received(self._corpus.log, self._engines)

    def hashes(self) -> dict[str, str]:
        """Return each file's SHA-256 by its name, as the workers saw the file."""
        hashes: dict[str, str] = {}
        with self._failures_as_input_errors():
            for future in self._hash_futures:
                hashes |= self._result(future)
        return hashes

    def _results_in_order(self, futures: Iterator[Any]) -> Iterator[Any]:
        """Yield the results of tasks that are submitted as they are taken, a few ahead of need."""
        in_flight: deque[Any] = deque()
        most_in_flight = 0
        for number, future in enumerate(futures):
            in_flight.append(future)
            if number % PARTS_BETWEEN_THREAD_COUNTS == 0:
                threads = sum(self._client.nthreads().values())
                most_in_flight = PARTS_PER_THREAD * max(1, threads)
            while len(in_flight) > most_in_flight:
                yield self._result(in_flight.popleft())
        while in_flight:
            yield self._result(in_flight.popleft())

    def _result(self, future: Any) -> Any:
        """Return a task's result, waiting only for as long as the scheduler is there."""
        while True:
            try:
                future.exception(timeout=PING_SECONDS)
            except TimeoutError:
                # A scheduler that has shut down leaves futures pending for ever, but fails this.
                self._client.nthreads()
            else:
                return future.result()

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + FIRST_WORKER_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise InputError(
                    f"The scheduler at {self._address} has had no workers for "
                    f"{FIRST_WORKER_SECONDS} seconds. Start some, or wait until their jobs leave "
                    "the queue, and run this again."
                )
            progress.report(0, None)
            time.sleep(WORKER_POLL_SECONDS)

    @contextmanager
    def _failures_as_input_errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except (InputError, EngineMismatch):
            raise
        except KilledWorker as error:
            raise InputError(
                "Several workers in turn died on the same part of the corpus, perhaps for lack of "
                "memory. Give each worker more, or split the largest files."
            ) from error
        except Exception as error:  # whatever went wrong on another machine arrives here
            raise InputError(
                f"The cluster at {self._address} failed ({_reason(error)}). Check that it is still "
                "running, and that the scheduler and workers have this version of llmplan."
            ) from error


def _connect(typed_address: str, stack: ExitStack) -> Any:
    """Return a Dask client of the scheduler at this address. `stack` closes it."""
    address = _parse_address(typed_address)
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            Wording("{--scheduler} needs Dask. Run: pip install 'llmplan[cluster]'")
        ) from error
    stack.enter_context(_dask_silenced())
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop already
            thread.submit(asyncio.run, _check_is_scheduler(address)).result()
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="llmplan")
    except Exception as error:  # each kind of connection fails in its own way
        raise InputError(
            f"No Dask scheduler answers at {typed_address} ({_reason(error)}). Check that it is "
            "running, and that this is its own port, not the dashboard's."
        ) from error
    stack.callback(_close, client)
    return client


def _parse_address(typed_address: str) -> str:
    """Return the address as Dask takes it, or raise an `InputError` if it has no host and port."""
    address = typed_address.strip().rstrip("/")
    match = _ADDRESS.fullmatch(address)
    if not match or not 1 <= int(match["port"]) <= LARGEST_PORT:
        raise InputError(
            Wording(
                "{--scheduler}: {address!r} is not an address. Write it as the scheduler prints "
                "it, such as tcp://node7:8786.",
                address=typed_address[:LONGEST_QUOTED_ADDRESS],
            )
        )
    return address


async def _check_is_scheduler(address: str) -> None:
    """Raise an error unless a scheduler answers in time.

    `Client` would wait for ever on a port that is open but silent, such as a dead tunnel.
    """
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
        identity = await asyncio.wait_for(server.identity(), CONNECT_SECONDS)
    if identity["type"] != "Scheduler":
        raise OSError(f"that is a {identity['type'].lower()}")


def _close(client: Any) -> None:
    with suppress(Exception):  # a scheduler that has gone cannot be told
        client.close(timeout=CLOSE_SECONDS)


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """Keep Dask from logging, with tracebacks, the failures that it then raises."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # that is, the tokenizer files
        for name in ("distributed", "distributed.client"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


def _reason(error: BaseException) -> str:
    """Return a short clause that says why Dask failed."""
    if isinstance(error, CancelledError):
        return "the connection was lost"
    first_line = str(error).strip().partition("\n")[0]
    clause = first_line[:LONGEST_QUOTED_FAILURE].rstrip(".")
    if clause:
        return clause
    return "timed out" if isinstance(error, TimeoutError) else type(error).__name__
