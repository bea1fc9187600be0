"""The streams and signals of llmplan's own process, as shells and schedulers leave them."""

import io
import os
import signal
import sys
from pathlib import Path

STDERR_DESCRIPTOR = 2  # the last of the three standard ones
STATUS_BEFORE_SIGNAL = 128  # shells report a job that a signal ended as this plus its number

# Slurm, Docker and `kill` end a job with the first. A terminal that closes sends the second,
# which Windows lacks.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def prepare_streams() -> None:
    """Make stdout and stderr write UTF-8, or write to nowhere if they were closed."""
    # A closed stream's number would go to the next file opened, and a library's warnings with it.
    while os.open(os.devnull, os.O_WRONLY) < STDERR_DESCRIPTOR:
        pass
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def unwind_on_stop_signals() -> None:
    """Make a request to stop unwind the program as Ctrl-C does, so that no scratch file stays."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as `nohup` leaves SIGHUP
            signal.signal(number, _stop)


def ignore_stop_signals() -> None:
    """Let the program finish cleaning up, now that it is about to end in any case."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _stop(number: int, _frame: object) -> None:
    # `timeout` sends its signal twice, and the second must not cut the cleaning up short.
    if not isinstance(sys.exception(), SystemExit):
        raise SystemExit(STATUS_BEFORE_SIGNAL + number)
