"""The requests in batch files, whoever wrote them, and in whichever provider's shape."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from llmplan.batchfiles.read.bodies import (
    anthropic_request,
    gemini_request,
    openai_request,
)
from llmplan.batchfiles.read.lines import JsonLine, json_lines
from llmplan.batchfiles.read.values import (
    UncountableInputError,
    UnreadableRequestError,
    as_text,
)
from llmplan.batchfiles.request import BatchRequest
from llmplan.corpus.log import ReadLog
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError
from llmplan.files import StrPath

_BODY_KEYS = frozenset({"model", "messages", "input", "inputs", "prompt"})


class RequestLine(NamedTuple):
    """A request, and the line that it was read from."""

    request: BatchRequest
    line: JsonLine


class UncountableLineError(InputError):
    """A line is sound, but is billed for an image or something else that cannot be counted."""


def read_requests(
    paths: Iterable[StrPath | CorpusFile], log: ReadLog | None = None
) -> Iterator[RequestLine]:
    """Yield every request in these files, in order. `log` gets the hash of a pipe."""
    for path in paths:
        for line in json_lines(path, log):
            yield RequestLine(read_request(line), line)


def request_id(line: JsonLine) -> str | None:
    """Return the id of a request or of its result, or None if the line has none."""
    id = line.data.get("custom_id")
    if id is None:
        id = line.data.get("key")
    return None if id is None else str(id)


def is_request(line: JsonLine) -> bool:
    """Return whether a line has the shape of some provider's request."""
    data = line.data
    body, params, request = data.get("body"), data.get("params"), data.get("request")
    if type(body) is dict and ("custom_id" in data or "method" in data):
        return not _BODY_KEYS.isdisjoint(body) or str(data.get("url")).startswith("/v1/")
    if type(params) is dict:
        return "custom_id" in data and "messages" in params
    if type(request) is not dict:
        return False
    is_embedding = type(request.get("content")) is dict and "parts" in request["content"]
    return is_embedding or "contents" in request or "anthropic_version" in request


def read_request(line: JsonLine) -> BatchRequest:
    """Return what a line asks for, or raise an `InputError` that names the line."""
    data, id = line.data, request_id(line)
    try:
        if type(body := data.get("body")) is dict:
            return openai_request(id, as_text(data.get("url"), "url"), body)
        if type(params := data.get("params")) is dict:
            return anthropic_request(id, params)
        if type(request := data.get("request")) is dict:
            # Vertex AI sells Claude too, and takes Anthropic's body for it.
            read_body = anthropic_request if "messages" in request else gemini_request
            return read_body(id, request)
        raise UnreadableRequestError("it has no `body`, `params` or `request`")
    except UncountableInputError as error:
        message = (
            f"{line.place} has {error}, whose cost llmplan cannot count. Price the other lines "
            "alone, or send a few of these and read their usage with `llmplan bill`."
        )
        raise UncountableLineError(message, about=line.file) from None
    except (UnreadableRequestError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        message = f"{line.place} is not a batch request: {reason}. Mend or remove the line."
        raise InputError(message, about=line.file) from None
