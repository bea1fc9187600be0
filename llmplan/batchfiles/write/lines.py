"""The line of a batch file that holds one request."""

import hashlib
from collections.abc import Sequence

import orjson

from llmplan.batchfiles.read.lines import JsonLine
from llmplan.batchfiles.read.requests import read_request
from llmplan.batchfiles.request import BatchRequest
from llmplan.batchfiles.write.messages import Json, message_writer
from llmplan.batchfiles.write.settings import RequestSettings
from llmplan.requests.template import RenderedMessage

HASH_DIGITS = 12  # hexadecimal; two different requests agree in them once in 16¹²


class LineWriter:
    """Makes the lines of requests that share their settings, which `other_keys` has as JSON."""

    def __init__(self, settings: RequestSettings, other_keys: Json, model_id: str) -> None:
        self.settings = settings
        self.other_keys = other_keys
        self._messages_as_json = message_writer(settings.api, is_embedding=settings.is_embedding)
        # The model is hashed too, since on Gemini and Mistral no line names it.
        self._hash_of_model = hashlib.sha256(model_id.encode())
        self._id_key = "key" if settings.api == "gemini" else "custom_id"
        self._body_key = {"gemini": "request", "anthropic": "params"}.get(settings.api, "body")
        self._address = _address(settings)

    def body(self, messages: Sequence[RenderedMessage]) -> bytes:
        """Return what is sent to the model, as JSON."""
        with_messages = self._messages_as_json(messages, self.settings.cache_mark)
        return orjson.dumps(self.other_keys | with_messages)

    def short_hash(self, body: bytes) -> str:
        """Return the end of a request's id, which tells it from any other with the same number."""
        digest = self._hash_of_model.copy()
        digest.update(body)
        return digest.hexdigest()[:HASH_DIGITS]

    def line(self, custom_id: str, body: bytes) -> bytes:
        """Return a request's line, with its line end."""
        line = {self._id_key: custom_id, **self._address, self._body_key: orjson.Fragment(body)}
        return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)

    def read_back(self, messages: Sequence[RenderedMessage]) -> BatchRequest:
        """Return the request with these messages, as `cost` and `bill` would read its line."""
        raw = self.line("trial", self.body(messages))
        return read_request(JsonLine("the batch", 1, raw, orjson.loads(raw)))


def _address(settings: RequestSettings) -> dict[str, str]:
    """Return a line's `method` and `url`, for the APIs whose lines have them."""
    if settings.api in ("anthropic", "gemini", "mistral"):
        return {}
    endpoint = "responses" if settings.api == "responses" else "chat/completions"
    if settings.is_embedding:
        endpoint = "embeddings"
    version = "" if settings.api == "azure" else "/v1"
    return {"method": "POST", "url": f"{version}/{endpoint}"}
