"""An XML file as a stream of start and end tags, within limits and with nothing fetched."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from llmplan.corpus import limits, streams
from llmplan.corpus.markup import SAFE_PARSING, check_tag_count, unresolved_entity
from llmplan.corpus.reading import LONGEST_REASON, Reading
from llmplan.errors import InputError
from llmplan.wording import Wording

Events = Iterator[tuple[str, Any]]  # "start" or "end", and the element

EVENT_NAMES = ("start", "end")
MOST_BYTES_PER_CHARACTER = 4  # in UTF-8
_INTERNAL_ENTITY = re.compile(rb"""<!ENTITY\s+[^\s%]+\s+["']""")
_UNDEFINED_ENTITY = re.compile(r"Entity '([^']*)' not defined")


class MemoryGuard:
    """Counts the bytes and tags that the parser holds, and refuses a document that has too many."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._remedy = Wording("Name a smaller part with {--element}")
        self.reset()

    def reset(self) -> None:
        """Start to count again, once what was parsed has been freed."""
        self._bytes = 0
        self._tags = 0

    def __call__(self, block: bytes) -> None:
        """Take in the next block."""
        self._bytes += len(block)
        self._tags += block.count(b"<")
        check_tag_count(self._reading, self._tags, self._remedy)
        if self._bytes > limits.MAX_DOCUMENT:
            source = self._reading.source
            raise streams.too_large(source, limits.MAX_DOCUMENT, "one text", self._remedy)


@contextmanager
def parsing(reading: Reading, guard: MemoryGuard) -> Iterator[Events]:
    """Open the file as the parser's events: a "start" and an "end" for each element."""
    with _open_for_parser(reading) as (read_block, encoding):
        stream = io.BufferedReader(streams.WatchedStream(read_block, guard), streams.BLOCK_SIZE)
        start = streams.first_block(stream).replace(b"\0", b"")  # UTF-16 has zeros in between
        has_entities = _INTERNAL_ENTITY.search(start)
        # "internal" opens no other file. libxml2 stops if entities make a file five times as long.
        settings = {**SAFE_PARSING, "resolve_entities": "internal" if has_entities else False}
        try:
            events = etree.iterparse(stream, EVENT_NAMES, encoding=encoding, **settings)
            yield _with_tags_in_entities(events) if has_entities else events
        except etree.XMLSyntaxError as error:
            raise _unreadable(reading, error) from error


def _with_tags_in_entities(events: Events) -> Events:
    """Yield every event. The parser reports the tags in an entity only where it is first used."""
    first_event, root = next(events)
    declarations = root.getroottree().docinfo.internalDTD
    entities = declarations.iterentities() if declarations else []
    if any("<" in (entity.content or "") for entity in entities):
        for _ in events:
            pass
        yield from etree.iterwalk(root, EVENT_NAMES)
    else:
        yield first_event, root
        yield from events


@contextmanager
def _open_for_parser(reading: Reading) -> Iterator[tuple[Callable[[int], bytes], str | None]]:
    """Open the file as a function that reads its bytes, with the encoding to force on the parser.

    With --encoding, Python decodes the file and the parser gets UTF-8, whatever the file declares.
    """
    if reading.options.encoding:
        with reading.open_text(by_line=False) as text:
            yield lambda size: text.read(size // MOST_BYTES_PER_CHARACTER).encode(), "utf-8"
    else:
        with reading.open_bytes() as stream:
            yield stream.read, None


def _unreadable(reading: Reading, error: Any) -> InputError:
    line = error.lineno or 1
    if undefined := _UNDEFINED_ENTITY.match(error.msg):
        return unresolved_entity(reading, undefined[1], line)
    if "entity amplification" in error.msg:
        problem = "its entities expand past the limit of five times the file's size. Mend them."
        return reading.error(problem, line)
    # The parser's message goes on to give the line, and advice that is meant for programmers.
    reason = re.split(", (?:line|use XML_|see xml)", error.msg)[0].strip()[:LONGEST_REASON]
    remedy = Wording("Try {--encoding}") if "encoding" in reason.lower() else "Mend it"
    return reading.error(
        Wording("not readable XML ({reason}). {remedy}.", reason=reason, remedy=remedy), line
    )
