"""A request's messages, under the keys and in the form that each API takes them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llmplan.batchfiles.request import Api, CacheMark
from llmplan.requests.template import RenderedMessage

Json = dict[str, Any]
MessageWriter = Callable[[Sequence[RenderedMessage], CacheMark | None], Json]

_OPENAI_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_ANTHROPIC_MARK = {"cache_control": {"type": "ephemeral"}}
_GEMINI_ROLES = {"user": "user", "assistant": "model"}


def message_writer(api: Api, *, is_embedding: bool) -> MessageWriter:
    """Return the function that gives the part of a request's body that holds its messages."""
    if is_embedding:
        return _gemini_embedding if api == "gemini" else _embedding
    return {"responses": _responses, "anthropic": _anthropic, "gemini": _gemini}.get(api, _chat)


def _chat(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    return {"messages": _turns(messages, mark, "text", _OPENAI_MARK)}


def _responses(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    return {"input": _turns(messages, mark, "input_text", _OPENAI_MARK)}


def _anthropic(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    turns = _turns(messages, mark, "text", _ANTHROPIC_MARK)
    if messages[0].role == "system":
        return {"system": turns[0]["content"], "messages": turns[1:]}
    return {"messages": turns}


def _gemini(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    body: Json = {}
    if messages[0].role == "system":
        system, *messages = messages
        body["system_instruction"] = {"parts": [{"text": system.content}]}
    body["contents"] = [
        {"role": _GEMINI_ROLES[role], "parts": [{"text": content}]} for role, content in messages
    ]
    return body


def _embedding(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    return {"input": messages[0].content}


def _gemini_embedding(messages: Sequence[RenderedMessage], mark: CacheMark | None) -> Json:
    return {"content": {"parts": [{"text": messages[0].content}]}}


def _turns(
    messages: Sequence[RenderedMessage],
    mark: CacheMark | None,
    part_type: str,
    marking: Mapping[str, Any],
) -> list[Json]:
    """Return each message as `role` and `content`. One with a cache mark is cut in two there."""
    turns: list[Json] = [{"role": role, "content": content} for role, content in messages]
    if mark is None:
        return turns
    content = messages[mark.message].content
    prefix, rest = content[: mark.characters], content[mark.characters :]
    if rest.strip():
        parts = [{"type": part_type, "text": prefix, **marking}, {"type": part_type, "text": rest}]
    else:  # Anthropic refuses a part that is blank
        parts = [{"type": part_type, "text": content, **marking}]
    turns[mark.message]["content"] = parts
    return turns
