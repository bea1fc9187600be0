"""How the command line tells `count` that it will print only the total, and needs no words."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_only_total: ContextVar[bool] = ContextVar("only_total", default=False)


@contextmanager
def showing_only_total(only_total: bool) -> Iterator[None]:
    """Say, for the length of a block, whether --total was given."""
    token = _only_total.set(only_total)
    try:
        yield
    finally:
        _only_total.reset(token)


def shows_only_total() -> bool:
    """Return whether --total was given, which is never so for a caller in Python."""
    return _only_total.get()
