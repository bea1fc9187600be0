"""Plain Python processes that take tasks on standard input, and answer on standard output.

`multiprocessing` would not do. It either forks, which is unsafe where threads are running, or
imports the user's script again, which would start the whole count again in each process.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

# -P keeps a user's own `random.py` or the like, in the current folder, from being imported.
_ARGUMENTS = ["-P", "-c", f"from {__name__} import serve; serve()"]
# There is a process for each core already, so the libraries must start no threads of their own.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_LESS_MEMORY = {"ARROW_DEFAULT_MEMORY_POOL": "system"}  # Parquet's own pool keeps 35 MB more
OBJECTS_BETWEEN_COLLECTIONS = 100_000  # counting makes no cycles for the garbage collector to find


class Subprocesses:
    """Several processes, each of which does one task at a time. `stack` ends them all."""

    def __init__(self, number: int, stack: ExitStack) -> None:
        # A process that is killed cannot remove its temporary files, so they all go in here.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="llmplan-"))
        self._waiting_threads = ThreadPoolExecutor(number, thread_name_prefix="llmplan")
        stack.callback(self._waiting_threads.shutdown, cancel_futures=True)
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for _ in range(number):
            process = _start(scratch)
            stack.callback(_end, process)
            self._idle.put(process)

    def submit(self, task: Callable[[], T]) -> Callable[[], T]:
        """Start a task, and return a function that waits for what it returns or raises.

        If its process is lost, as when memory runs short, that function does the task here.
        """
        answer = self._waiting_threads.submit(self._ask_idle_process, task)

        def wait_for_result() -> T:
            try:
                result: T | Exception = answer.result()
            except (OSError, EOFError, pickle.UnpicklingError):
                return task()
            if isinstance(result, Exception):
                raise result
            return result

        return wait_for_result

    def _ask_idle_process(self, task: Callable[[], object]) -> Any:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except Exception:
            process.kill()  # or the rest of this answer might be taken for the next
            process.stdout.read()
            raise
        finally:
            self._idle.put(process)


def serve() -> None:
    """Do the tasks that come on standard input, until the process that sends them has gone."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no answer
    while True:
        task = pickle.load(sys.stdin.buffer)  # at the end of the input, its error ends the process
        try:
            result = task()
        except Exception as error:
            result = error
        pickle.dump(result, answers)
        answers.flush()


def _start(scratch: str) -> "subprocess.Popen[bytes]":
    """Return a new process, which finds its modules where this one does."""
    settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "TMPDIR": scratch}
    return subprocess.Popen(
        [sys.executable, *_ARGUMENTS],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # Ctrl-C reaches every process, and each would report it
        env=_LESS_MEMORY | os.environ | _ONE_THREAD | settings,
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    # Leaving the block closes the pipes, in which a task may be unsent, and waits for the process.
    with suppress(OSError), process:
        process.kill()
