"""One part of a plain file, as bytes or as text. `cuts.py` finds where the parts start."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from llmplan.corpus import streams
from llmplan.corpus.reading import FilePart
from llmplan.corpus.sources import CorpusFile


@contextmanager
def open_bytes(source: CorpusFile, part: FilePart) -> Iterator[IO[bytes]]:
    """Open the bytes of a part, which end as if the file did."""
    with ExitStack() as stack:
        stored = streams.open_stored(source, stack)
        stored.seek(part.start)

        def read_within_part(size: int) -> bytes:
            return stored.read(min(size, part.stop - stored.tell()))

        within_part = streams.WatchedStream(read_within_part, lambda block: None)
        yield io.BufferedReader(within_part, streams.BLOCK_SIZE)


@contextmanager
def open_text(source: CorpusFile, part: FilePart) -> Iterator[IO[str]]:
    """Open the lines of a part of a UTF-8 file."""
    with (
        open_bytes(source, part) as stream,
        streams.decoded(stream, source, None, by_line=True, first_line=part.first_number) as text,
    ):
        yield text
