"""The answers in a response: how each ended, and its visible text.

Sources: the response types in the Python packages openai, anthropic, google-genai and mistralai.
"""

import json
import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

from llmplan.requests.usage import has_failed, was_cut_off, was_refused
from llmplan.requests.usage_fields import UsageFields

Body = Mapping[str, Any]

ENDINGS_REMEMBERED = 256
# A server without a parser for reasoning leaves it at the start of the text, perhaps unfinished.
_LEADING_THOUGHTS = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)


class RequestOutcome(IntEnum):
    """What became of a request. Of several results for one id, the highest counts."""

    MISSING = 0
    FAILED = 1  # and so not billed
    REFUSED = 2  # or broken off, by the model or by a filter, and billed all the same
    CUT_OFF = 3
    OK = 4


Choice = tuple[RequestOutcome, str]  # one answer to a request, with its text

# Endings that a pilot has no need to tell apart from a whole answer.
_OTHER_ENDINGS: Mapping[object, RequestOutcome] = {
    "queued": RequestOutcome.FAILED,  # Responses
    "in_progress": RequestOutcome.FAILED,
    "abort": RequestOutcome.FAILED,  # vLLM
    "pause_turn": RequestOutcome.CUT_OFF,  # Anthropic
    "schema_enforcement_failed": RequestOutcome.REFUSED,
}
# Gemini has some twenty other reasons, and none of them leaves an answer to use.
_GEMINI_ENDINGS = {
    None: RequestOutcome.OK,
    "STOP": RequestOutcome.OK,
    "MAX_TOKENS": RequestOutcome.CUT_OFF,
}


def choices_in(body: Body) -> list[Choice]:
    """Return each answer of a response, in order. There is always one, though it may be blank."""
    if choices := body.get("choices"):
        if len(choices) == 1:
            return [_chat_choice(choices[0])]
        return [_chat_choice(choice) for choice in _by_index(choices)]
    if candidates := body.get("candidates"):
        return [_gemini_choice(candidate) for candidate in _by_index(candidates)]
    if isinstance(blocks := body.get("content"), list):  # Anthropic
        return [(_ending("stop_reason", body.get("stop_reason")), _visible_text(blocks))]
    if "output" in body or "status" in body:
        return [_responses_choice(body)]
    if choices == [] or body.get("promptFeedback") or body.get("prompt_feedback"):
        return [(RequestOutcome.REFUSED, "")]  # the prompt was blocked
    # Gemini sometimes sends a whole response, with its version and usage, but no candidate.
    is_geminis = not body.keys().isdisjoint(("candidates", "modelVersion", "model_version"))
    if is_geminis and body.keys().isdisjoint(("embedding", "embeddings")):
        return [(RequestOutcome.REFUSED, "")]
    return [(RequestOutcome.OK, "")]  # an embedding, or usage that was kept without its answer


@lru_cache(ENDINGS_REMEMBERED)
def _ending(field: str, value: object) -> RequestOutcome:
    """Return what a field such as `finish_reason` says of an answer, as it would in a pilot."""
    fields = UsageFields([(field, value)])
    if has_failed(fields):
        return RequestOutcome.FAILED
    if was_refused(fields):
        return RequestOutcome.REFUSED
    if was_cut_off(fields):
        return RequestOutcome.CUT_OFF
    return _OTHER_ENDINGS.get(value, RequestOutcome.OK)


def _by_index(choices: Sequence[Body]) -> Sequence[Body]:
    return sorted(choices, key=lambda choice: choice.get("index") or 0)


def _chat_choice(choice: Body) -> Choice:
    outcome = _ending("finish_reason", choice.get("finish_reason"))
    message = choice.get("message") or {}
    if message.get("refusal"):
        outcome = RequestOutcome.REFUSED
    text = message.get("content") or choice.get("text") or ""
    if not isinstance(text, str):  # Mistral's reasoning models give a list of blocks
        text = _visible_text(text)
    if "<think>" in text and (thoughts := _LEADING_THOUGHTS.match(text)):
        text = text[thoughts.end() :]
    if not text and (calls := message.get("tool_calls")):
        text = "\n".join(_arguments(call.get("function") or {}) for call in calls)
    return outcome, text


def _gemini_choice(candidate: Body) -> Choice:
    reason = candidate.get("finishReason") or candidate.get("finish_reason")
    outcome = _GEMINI_ENDINGS.get(reason, RequestOutcome.REFUSED)
    parts = (candidate.get("content") or {}).get("parts") or ()
    text = "".join([part.get("text") or "" for part in parts if not part.get("thought")])
    if not text:
        calls = (part.get("functionCall") or part.get("function_call") for part in parts)
        text = "\n".join(_arguments(call) for call in calls if call)
    return outcome, text


def _responses_choice(body: Body) -> Choice:
    """Return the answer of OpenAI's Responses."""
    outcome = _ending("status", body.get("status"))
    if details := body.get("incomplete_details"):
        outcome = min(outcome, _ending("incomplete_reason", details.get("reason")))
    blocks = []
    for item in body.get("output") or ():
        if item.get("type") == "function_call":
            blocks.append(item)
        # Commentary is what the model says while it works, before its answer.
        elif item.get("type", "message") == "message" and item.get("phase") != "commentary":
            blocks += item.get("content") or ()
    if any(block.get("type") == "refusal" for block in blocks):
        outcome = RequestOutcome.REFUSED
    return outcome, _visible_text(blocks)


def _visible_text(blocks: Sequence[Body]) -> str:
    """Return the text of some blocks, or if they have none, the arguments of their tool calls."""
    texts = [block["text"] for block in blocks if block.get("type") in ("text", "output_text")]
    if any(texts):
        return "".join(texts)
    calls = [block for block in blocks if block.get("type") in ("tool_use", "function_call")]
    return "\n".join(map(_arguments, calls))


def _arguments(call: Body) -> str:
    """Return a tool call's arguments as JSON, which is the answer where a tool sets its form."""
    arguments = call.get("arguments") or call.get("input") or call.get("args") or {}
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
