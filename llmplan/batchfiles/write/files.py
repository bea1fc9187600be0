"""The files of a batch folder: requests within a provider's limits, and their index."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from llmplan.batchfiles.manifest import INDEX_COLUMNS, INDEX_NAME, PROMPT_COLUMN, RequestFile
from llmplan.catalogue.model import BatchLimits
from llmplan.corpus.documents import Document
from llmplan.errors import InputError
from llmplan.files import BYTES_PER_MB, sha256_file
from llmplan.output import delimited
from llmplan.wording import Wording

WRAPPING_BYTES = 100  # kept free, since Anthropic's lines are sent inside `{"requests": [...]}`
BUFFER_BYTES = 2**20
INDEX_LINES_AT_A_TIME = 10_000


class FileLimits(NamedTuple):
    """The most that one file may hold. A limit is infinite where there is none."""

    requests: float
    bytes: float
    tokens: float

    @classmethod
    def of(cls, provider: BatchLimits, queue_limit: int | None) -> "FileLimits":
        """Return a provider's limits, with an account's limit on enqueued tokens."""
        size = (provider.megabytes or math.inf) * BYTES_PER_MB - WRAPPING_BYTES
        return cls(provider.requests or math.inf, size, queue_limit or math.inf)


class RequestFileWriter:
    """Writes requests in order, and starts the next file where one would pass a limit."""

    def __init__(self, folder: Path, limits: FileLimits) -> None:
        self.files: list[RequestFile] = []  # those that are closed
        self._folder = folder
        self._limits = limits
        self._open_next_file()

    def add(self, line: bytes, tokens: int, most_tokens: int, document_id: str) -> None:
        """Write a request. Its input is kept within the limit even at `most_tokens`."""
        if not self._has_room(len(line), most_tokens):
            self.finish()
            self._open_next_file()
            if not self._has_room(len(line), most_tokens):
                raise self._too_large(len(line), most_tokens, document_id)
        self._stream.write(line)
        self._requests += 1
        self._bytes += len(line)
        self._tokens += tokens
        self._most_tokens += most_tokens

    def finish(self) -> None:
        """Close the file that is being written, and add it to `files`."""
        self.close()
        file = RequestFile(
            name=self._path.name,
            requests=self._requests,
            input_tokens=self._tokens,
            bytes=self._bytes,
            sha256=sha256_file(self._path),
        )
        self.files.append(file)

    def close(self) -> None:
        """Close the file that is being written."""
        self._stream.close()

    def _open_next_file(self) -> None:
        self._path = self._folder / f"requests-{len(self.files) + 1:03}.jsonl"
        self._stream = self._path.open("xb", buffering=BUFFER_BYTES)
        self._requests = self._bytes = self._tokens = self._most_tokens = 0

    def _has_room(self, size: int, tokens: int) -> bool:
        return (
            self._requests < self._limits.requests
            and self._bytes + size <= self._limits.bytes
            and self._most_tokens + tokens <= self._limits.tokens
        )

    def _too_large(self, size: int, tokens: int, document_id: str) -> InputError:
        excess = Wording("{size:,} bytes, which is more than a file may hold", size=size)
        if tokens > self._limits.tokens:
            excess = Wording(
                "up to {tokens:,} tokens, which is more than {--queue-limit}", tokens=tokens
            )
        message = Wording(
            "The request for {id} alone has {excess}. A narrower {--window} makes smaller ones.",
            id=document_id,
            excess=excess,
        )
        return InputError(message)


class IndexWriter:
    """Writes `index.csv`, in which no id can be taken for a spreadsheet's formula."""

    def __init__(self, folder: Path, *, has_prompts: bool) -> None:
        # A file's name, which is a document's id by default, need not be valid Unicode.
        self._stream = (folder / INDEX_NAME).open(
            "x", encoding="utf-8", errors="backslashreplace", newline=""
        )
        columns = (*INDEX_COLUMNS, PROMPT_COLUMN) if has_prompts else INDEX_COLUMNS
        self._lines: list[Sequence[object]] = [columns]

    def add(
        self,
        custom_id: str,
        documents: Sequence[tuple[int, Document]],
        run: int,
        chunk: int,
        prompt: str,
    ) -> None:
        """Add a line for each document of one request, given with its position in the corpus."""
        for position, document in documents:
            cells = custom_id, document.id, document.group, run, chunk, position
            self._lines.append((*cells, prompt) if prompt else cells)
        if len(self._lines) >= INDEX_LINES_AT_A_TIME:
            self._flush()

    def close(self) -> None:
        """Write the last lines, and close the file."""
        with self._stream:
            self._flush()

    def _flush(self) -> None:
        self._stream.write(delimited.lines(self._lines))
        self._lines.clear()
