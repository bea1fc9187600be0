"""The messages of a request, from the strings and parts in which the providers take them."""

from collections.abc import Mapping
from typing import Any

from llmplan.batchfiles.read.values import (
    LONGEST_QUOTED,
    UncountableInputError,
    UnreadableRequestError,
    as_object,
    as_objects,
    as_text,
    either_case,
)
from llmplan.batchfiles.request import CacheMark
from llmplan.requests.schema import compact_json
from llmplan.requests.template import RenderedMessage, Role

# A tool's result is framed much as a user's message is.
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "tool": "user",
    "function": "user",
    "assistant": "assistant",
    "model": "assistant",
}
_PLAIN_MESSAGE_KEYS = {"role", "content"}
_TEXT_TYPES = ("text", "input_text", "output_text")
_REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")
# By a word in a part's type, or in the media type of its data.
_MEDIA = {
    "image": "an image",
    "audio": "audio",
    "video": "a video",
    "file": "a file",
    "document": "a file",
}


class ConversationReader:
    """Gathers a request's messages as plain text, and what else in them bears on the bill."""

    __slots__ = ("cache_marks", "joins", "messages", "names", "tool_turns", "uncounted")

    def __init__(self) -> None:
        self.messages: list[RenderedMessage] = []
        self.cache_marks: tuple[CacheMark, ...] = ()
        self.names: tuple[str, ...] = ()
        self.uncounted: tuple[str, ...] = ()
        self.tool_turns = 0
        self.joins = 0

    def add(self, role: Any, content: Any) -> None:
        """Add a message whose content is a string, or a list of OpenAI's or Anthropic's parts."""
        text = content if type(content) is str else self._text_of_parts(content)
        self.messages.append(RenderedMessage(_role(role), text))

    def add_message(self, message: Mapping[str, Any]) -> None:
        """Add a message of `role` and `content`, with any name and calls of tools."""
        role = message.get("role")
        self.add(role, message.get("content"))
        if message.keys() <= _PLAIN_MESSAGE_KEYS:
            return
        if message.get("audio"):
            raise UncountableInputError("audio")
        if message.get("reasoning_content") or message.get("reasoning"):
            self.uncounted += ("earlier reasoning",)
        if name := as_text(message.get("name"), "name"):
            self.names += (name,)
        if role in ("tool", "function"):
            self.tool_turns += 1
        calls = as_objects(message.get("function_call"), "function_call")
        for call in as_objects(message.get("tool_calls"), "tool_calls"):
            calls = [*calls, as_object(call.get("function") or call.get("custom"), "function")]
        speaker, text = self.messages.pop()
        text += as_text(message.get("refusal"), "refusal") + "".join(map(self._call, calls))
        self.messages.append(RenderedMessage(speaker, text))

    def add_item(self, item: Mapping[str, Any]) -> None:
        """Add an item of the input of OpenAI's Responses."""
        kind = item.get("type") or "message"
        if kind == "message":
            self.add_message(item)
        elif kind in ("function_call", "custom_tool_call"):
            self.add("assistant", self._call(item))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self.tool_turns += 1
            self.add("tool", item.get("output"))
        elif kind == "reasoning":
            self.uncounted += ("earlier reasoning",)
        else:
            raise _uncountable(kind)

    def add_content(self, role: Any, content: Any) -> None:
        """Add a message in Gemini's form, which is an object with `parts`, or else a string."""
        if type(content) is str:
            self.add(role, content)
            return
        parts = as_object(content, "contents").get("parts")
        if type(parts) is not list:
            parts = [parts]
        self.joins += max(0, len(parts) - 1)
        self.add(role, "".join(map(self._text_of_gemini_part, parts)))

    def mark(self, control: Any, message: int, characters: int) -> None:
        """Add a cache mark with these settings, after so many characters of a message."""
        for_an_hour = type(control) is dict and control.get("ttl") == "1h"
        self.cache_marks += (CacheMark(message, characters, for_an_hour),)

    def _text_of_parts(self, content: Any) -> str:
        parts = as_objects(content, "content")
        self.joins += max(0, len(parts) - 1)
        text = ""
        for part in parts:
            text += self._text_of_part(part)
            if control := part.get("cache_control") or part.get("prompt_cache_breakpoint"):
                self.mark(control, len(self.messages), len(text))
        return text

    def _text_of_part(self, part: Mapping[str, Any]) -> str:
        kind = part.get("type") or ("text" if "text" in part else next(iter(part), ""))
        if kind in _TEXT_TYPES:
            if "text" not in part:
                raise UnreadableRequestError("a part of the type `text` has no `text`")
            return as_text(part["text"], "text")
        if kind == "refusal":
            return as_text(part.get("refusal"), "refusal")
        if kind == "tool_use":
            return self._call(part)
        if kind == "tool_result":
            self.tool_turns += 1
            result = part.get("content")
            if type(result) is str:
                return result
            inner_parts = as_objects(result, "content")
            if any(inner.get("type") == "tool_result" for inner in inner_parts):
                raise UnreadableRequestError("a tool's result holds another")
            return "".join(map(self._text_of_part, inner_parts))
        if kind in _REASONING_TYPES:
            self.uncounted += ("earlier reasoning",)
            return ""
        raise _uncountable(kind)

    def _text_of_gemini_part(self, part: Any) -> str:
        if type(part) is str:
            return part
        part = as_object(part, "parts")
        if either_case(part, "thought_signature", "thoughtSignature"):
            self.uncounted += ("earlier reasoning",)
        data = either_case(part, "inline_data", "inlineData")
        if data := data or either_case(part, "file_data", "fileData"):
            media_type = either_case(as_object(data, "parts"), "mime_type", "mimeType")
            raise _uncountable(f"{media_type} file")
        if part.get("text") is not None:
            return as_text(part["text"], "text")
        if call := either_case(part, "function_call", "functionCall"):
            return self._call(as_object(call, "function_call"))
        if result := either_case(part, "function_response", "functionResponse"):
            result = as_object(result, "function_response")
            attachments = as_objects(result.get("parts"), "parts")
            attached = "".join(map(self._text_of_gemini_part, attachments))
            return self._call(result) + attached
        if not part:
            raise UnreadableRequestError("a message has no `parts`")
        raise _uncountable(next(iter(part)))

    def _call(self, call: Mapping[str, Any]) -> str:
        """Return the name and the arguments of a call of a tool, as text."""
        self.tool_turns += 1
        keys = ("arguments", "input", "args", "response")
        arguments = next((call[key] for key in keys if call.get(key) is not None), "")
        written = arguments if type(arguments) is str else compact_json(arguments)
        return f"{as_text(call.get('name'), 'name')} {written}"


def _role(name: Any) -> Role:
    if type(name) is not str:
        raise UnreadableRequestError("a message has no `role`")
    role = _ROLES.get(name) or _ROLES.get(name.lower())
    if not role:
        raise UnreadableRequestError(f"a message has the unknown role {name[:LONGEST_QUOTED]!r}")
    return role


def _uncountable(kind: object) -> UncountableInputError:
    """Return the error for a part of this type, in plain words if it is a known medium."""
    medium = next((medium for word, medium in _MEDIA.items() if word in str(kind)), None)
    return UncountableInputError(medium or f"a part of the type {str(kind)[:LONGEST_QUOTED]!r}")
