"""The lines of a file of requests or results, one at a time, however large the file is."""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from llmplan.corpus import limits, streams
from llmplan.corpus.log import ReadLog
from llmplan.corpus.readers.json import TOO_DEEP
from llmplan.corpus.sources import STANDARD_INPUT, CorpusFile
from llmplan.errors import InputError
from llmplan.files import BYTES_PER_MB, StrPath

MAX_LINE_BYTES = limits.MAX_DOCUMENT
TOO_LONG = f"longer than the limit of {MAX_LINE_BYTES // BYTES_PER_MB} MB for a line."
# To remove such a line would hide that others are lost too, and they would be paid for again.
ENDS_EARLY = (
    "not a whole JSON object, and the file ends there. If it was cut short, fetch or copy it again."
)
NOT_UTF8 = "not UTF-8 text. Save the file as UTF-8."

# Anthropic takes its requests as one body, `{"requests": [...]}`. People also save the bare list.
_LIST_OPENING = r'\s*(\{\s*"requests"\s*:\s*\[|\[(?=\s*\{))'
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"\s*")
_decode_value = json.JSONDecoder().raw_decode


class JsonLine(NamedTuple):
    """One JSON object, and where it stands."""

    file: str
    number: int  # of the line, from 1
    # The line unchanged, with its own line end, or a newline if it has none. It has no byte order
    # mark. An item of a list is put on one line.
    raw: bytes
    data: dict[str, Any]
    item: int | None = None  # its place in a list, from 1, since one line may hold the whole list

    @property
    def place(self) -> str:
        """The file and the line, as a message names them."""
        item = f", item {self.item}" if self.item else ""
        return f"{self.file}, line {self.number}{item}"


def json_lines(
    path: StrPath | CorpusFile, log: ReadLog | None = None
) -> Generator[JsonLine, None, None]:
    """Yield each object of a JSON Lines file, which may be compressed, or of `-`.

    Blank lines are passed over, and a damaged one is an `InputError`. A file that is one list of
    objects, bare or under `requests`, yields its items. `log` gets the hash of a pipe.
    """
    source = path if isinstance(path, CorpusFile) else _as_source(path)
    with open_json(source, log or ReadLog()) as stream:
        yield from lines_in(source, stream)


@contextmanager
def open_json(source: CorpusFile, log: ReadLog) -> Iterator[io.BufferedReader]:
    """Open a file's unpacked bytes, of which `peek` gives the first block."""
    with streams.open_bytes(source, log) as unpacked:
        watched = streams.WatchedStream(unpacked.read, lambda block: None)
        yield io.BufferedReader(watched, streams.BLOCK_SIZE)


def lines_in(source: CorpusFile, stream: io.BufferedReader) -> Iterator[JsonLine]:
    """Yield each object of a file that `open_json` has just opened."""
    start = stream.peek()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error(NOT_UTF8, "line 1")
    if re.match(_LIST_OPENING.encode(), start.removeprefix(codecs.BOM_UTF8)):
        yield from _ListReader(source, stream).items()
    else:
        yield from _lines(source, stream)


def _as_source(path: StrPath) -> CorpusFile:
    if str(path) == "-":
        return CorpusFile(STANDARD_INPUT, "-", None, "jsonl")
    file = Path(path)
    size = file.stat().st_size if file.is_file() else None
    return CorpusFile(file.as_posix(), str(path), file, "jsonl", size)


def _lines(source: CorpusFile, stream: IO[bytes]) -> Iterator[JsonLine]:
    name = source.name
    for number, raw in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES), b""), 1):
        is_ended = raw.endswith(b"\n")
        if not is_ended:
            if len(raw) == MAX_LINE_BYTES:
                raise source.error(TOO_LONG, f"line {number}")
            raw += b"\n"
        try:
            data = orjson.loads(raw)
        except orjson.JSONDecodeError:
            raw = raw.removeprefix(codecs.BOM_UTF8)
            if raw.isspace():
                continue
            if not is_ended and _stops_short(raw):
                raise source.error(ENDS_EARLY, f"line {number}") from None
            data = _parse_leniently(source, raw, number)
        if type(data) is not dict:
            raise source.error("not a JSON object. Mend or remove the line.", f"line {number}")
        yield JsonLine(name, number, raw, data)


def _stops_short(raw: bytes) -> bool:
    """Return whether a line opens an object that is never properly closed."""
    line = raw.strip()
    try:
        json.loads(line.decode(errors="ignore"))
    except (RecursionError, ValueError) as error:
        is_syntax = isinstance(error, json.JSONDecodeError) and error.msg != "Extra data"
        return is_syntax and line.startswith(b"{")
    return False


def _parse_leniently(source: CorpusFile, raw: bytes, number: int) -> Any:
    """Return a line that orjson refuses but Python writes: one with NaN, or half of an emoji."""
    place = f"line {number}"
    try:
        return _with_whole_characters(json.loads(raw.decode()))
    except UnicodeDecodeError:
        raise source.error(NOT_UTF8, place) from None
    except RecursionError:
        raise source.error(TOO_DEEP, place) from None
    except ValueError as error:
        problem = f"not a whole JSON object ({_reason(error)}). Mend or remove the line."
        raise source.error(problem, place) from None


def _with_whole_characters(data: Any) -> Any:
    """Return the data with U+FFFD for each half of a character, which no tokenizer takes."""
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False)))


def _reason(error: ValueError) -> str:
    return error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else str(error)


class _ListReader:
    """Reads the items of a JSON list a block at a time. Several lists may follow one another."""

    def __init__(self, source: CorpusFile, stream: IO[bytes]) -> None:
        self._source = source
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")()
        self._text = ""
        self._position = 0  # in the text
        self._line = 1  # at that position

    def items(self) -> Iterator[JsonLine]:
        """Yield every item, and raise an `InputError` unless each list is closed."""
        count = 0
        while self._next_character():
            if len(self._text) - self._position < streams.BLOCK_SIZE:  # it may hold half an opening
                self._read_more()
            opening = re.compile(_LIST_OPENING).match(self._text, self._position)
            if not opening:
                raise self._damaged("something follows the list")
            self._move_to(opening.end())
            while self._next_character() != "]":
                count += 1
                yield self._item(count)
                if self._next_character() != "]":
                    self._expect(",")
            self._expect("]")
            if opening[1] != "[":
                self._expect("}")

    def _item(self, count: int) -> JsonLine:
        while True:
            try:
                data, end = _decode_value(self._text, self._position)
                break
            except RecursionError:
                raise self._source.error(TOO_DEEP, f"line {self._line}") from None
            except ValueError as error:
                # The item may only be cut short by the end of the block.
                is_too_long = len(self._text) - self._position > MAX_LINE_BYTES
                if is_too_long or not self._read_more():
                    raise self._damaged(f"item {count}: {_reason(error)}") from None
        if type(data) is not dict:
            raise self._damaged(f"item {count} is not an object")
        # JSON has line ends only between its values, so taking them out changes nothing.
        written = self._text[self._position : end].replace("\r", "").replace("\n", "")
        raw = f"{written}\n".encode()
        if "\\ud" in written or "\\uD" in written:
            data = _parse_leniently(self._source, raw, self._line)
        line = JsonLine(self._source.name, self._line, raw, data, count)
        self._move_to(end)
        return line

    def _next_character(self) -> str:
        """Move past white space, and return the next character, or '' at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._position)
            assert space
            self._move_to(space.end())
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _expect(self, character: str) -> None:
        following = self._next_character()
        if following != character:
            raise self._damaged(f"expecting {character}" if following else "the file ends early")
        self._move_to(self._position + 1)

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """Double what is unread, or add a block to it, and return whether the file had more."""
        unread = self._text[self._position :]
        block = self._stream.read(max(streams.BLOCK_SIZE, len(unread)))
        try:
            self._text = unread + self._decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line = self._line + unread.count("\n") + error.object.count(b"\n", 0, error.start)
            raise self._source.error(NOT_UTF8, f"line {line}") from None
        self._position = 0
        return bool(block)

    def _damaged(self, reason: str) -> InputError:
        return self._source.error(f"not valid JSON ({reason}). Mend it.", f"line {self._line}")
