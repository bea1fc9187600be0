"""How slow work tells the command line that it is moving. The library itself never prints."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[int, float | None], None]  # takes what `report` is given

# Whoever wants to show progress sets this for as long as the work lasts.
listener: ContextVar[Listener | None] = ContextVar("progress", default=None)
# Likewise, whoever wants to pass on what is about to happen.
announcer: ContextVar[Callable[[str], None] | None] = ContextVar("announcer", default=None)


def report(documents: int, share: float | None) -> None:
    """Tell any listener how many documents are done, and what share of the input, if known."""
    listen = listener.get()
    if listen:
        listen(documents, share)


def announce(message: str) -> None:
    """Tell any announcer of a download or a long run, while there is still time to stop it."""
    say = announcer.get()
    if say:
        say(message)
