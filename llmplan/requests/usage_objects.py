"""The billed tokens in a response's object of usage.

usage.py finds counts under any names, which is too slow for a million responses. So the four
layouts that batches come back in are read directly here, and only others are left to it.

Sources: the types of usage in the Python packages openai, anthropic and google-genai.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from llmplan.requests.usage import usage_of
from llmplan.requests.usage_fields import MOST_TOKENS, Role, UsageFields

UsageObject = Mapping[str, Any]

_NO_DETAILS: UsageObject = {}
_OPENAI_CHAT_KEYS = frozenset(
    {
        *("prompt_tokens", "completion_tokens", "total_tokens"),
        *("prompt_tokens_details", "completion_tokens_details"),
        # Mistral adds these, and Groq its timings.
        *("prompt_audio_seconds", "prompt_token_details", "request_count", "service_tier"),
        *("queue_time", "prompt_time", "completion_time", "total_time"),
    }
)
_RESPONSES_KEYS = frozenset(
    {
        *("input_tokens", "output_tokens", "total_tokens"),
        *("input_tokens_details", "output_tokens_details"),
    }
)
_ANTHROPIC_CACHE_KEYS = frozenset({"cache_read_input_tokens", "cache_creation_input_tokens"})
_GEMINI_KEYS_IN_PYTHON = {
    "prompt_token_count": "promptTokenCount",
    "prompt_tokens_details": "promptTokensDetails",
    "tool_use_prompt_token_count": "toolUsePromptTokenCount",
    "cached_content_token_count": "cachedContentTokenCount",
    "candidates_token_count": "candidatesTokenCount",
    "thoughts_token_count": "thoughtsTokenCount",
}


class BilledTokens(NamedTuple):
    """The tokens of one request or of many, by the rates at which they are billed."""

    input: int = 0  # with all that was read from the cache or written to it
    cached: int = 0
    written: int = 0  # to the cache, for however long
    written_for_hour: int = 0
    output: int = 0  # reasoning included
    reasoning: int = 0


def read_usage_object(usage: UsageObject) -> tuple[BilledTokens, bool]:
    """Return the tokens in an object of usage, and whether it tells of charges beyond their price.

    Raises ValueError for counts that no request can have.
    """
    if "prompt_tokens" in usage and _OPENAI_CHAT_KEYS.issuperset(usage):
        tokens, has_other_charges = _openai_chat(usage)
    elif "input_tokens" in usage and _RESPONSES_KEYS.issuperset(usage):
        tokens, has_other_charges = _openai_responses(usage)
    elif not _ANTHROPIC_CACHE_KEYS.isdisjoint(usage) and "prompt_tokens" not in usage:
        tokens, has_other_charges = _anthropic(usage)
    elif "promptTokenCount" in usage:
        tokens, has_other_charges = _gemini(usage)
    elif "prompt_token_count" in usage:
        renamed = {name: usage.get(key) for key, name in _GEMINI_KEYS_IN_PYTHON.items()}
        tokens, has_other_charges = _gemini(renamed)
    else:
        tokens, has_other_charges = _under_any_names(usage), False

    if type(sum(tokens)) is not int:  # pandas writes 12 as 12.0
        tokens = BilledTokens(*map(_whole_number, tokens))
    input, cached, written, written_for_hour, output, reasoning = tokens
    is_possible = (
        0 <= written_for_hour <= written <= cached + written <= input <= MOST_TOKENS
        and 0 <= reasoning <= output <= MOST_TOKENS
    )
    if not is_possible:
        raise ValueError("a count of tokens is negative, too large, or more than it is a part of")
    return tokens, has_other_charges


def _openai_chat(usage: UsageObject) -> tuple[BilledTokens, bool]:
    """Return the usage of a chat completion or an embedding. Each count holds its details."""
    of_input = usage.get("prompt_tokens_details") or _NO_DETAILS
    of_output = usage.get("completion_tokens_details") or _NO_DETAILS
    input = usage["prompt_tokens"] or 0
    cached = of_input.get("cached_tokens") or 0
    written = of_input.get("cache_write_tokens") or 0
    output = usage.get("completion_tokens") or 0
    reasoning = of_output.get("reasoning_tokens") or 0
    is_total_larger = (usage.get("total_tokens") or 0) > input + output
    if is_total_larger or usage.get("prompt_token_details"):  # as from xAI, or an older Mistral
        return _under_any_names(usage), False
    has_audio = bool(of_input.get("audio_tokens") or of_output.get("audio_tokens"))
    return BilledTokens(input, cached, written, 0, output, reasoning), has_audio


def _openai_responses(usage: UsageObject) -> tuple[BilledTokens, bool]:
    """Return the usage of OpenAI's Responses. Each count holds its details."""
    of_input = usage.get("input_tokens_details") or _NO_DETAILS
    of_output = usage.get("output_tokens_details") or _NO_DETAILS
    input = usage["input_tokens"] or 0
    cached = of_input.get("cached_tokens") or 0
    written = of_input.get("cache_write_tokens") or 0
    output = usage.get("output_tokens") or 0
    reasoning = of_output.get("reasoning_tokens") or 0
    lifetimes = of_input.get("cache_write_tokens_details") or _NO_DETAILS
    is_kept_longer = bool(lifetimes.get("ttl_12h_tokens"))  # the catalogue has no rate for that
    return BilledTokens(input, cached, written, 0, output, reasoning), is_kept_longer


def _anthropic(usage: UsageObject) -> tuple[BilledTokens, bool]:
    """Return Anthropic's usage, whose `input_tokens` leaves out what was read or written."""
    cached = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    for_hour = (usage.get("cache_creation") or _NO_DETAILS).get("ephemeral_1h_input_tokens") or 0
    input = usage["input_tokens"] + cached + written
    output = usage["output_tokens"]
    reasoning = (usage.get("output_tokens_details") or _NO_DETAILS).get("thinking_tokens") or 0
    searches = (usage.get("server_tool_use") or _NO_DETAILS).get("web_search_requests")
    has_premium = usage.get("inference_geo") == "us" or usage.get("speed") == "fast"
    tokens = BilledTokens(input, cached, written, for_hour, output, reasoning)
    return tokens, bool(searches or has_premium)


def _gemini(usage: UsageObject) -> tuple[BilledTokens, bool]:
    """Return Gemini's usage, which counts thoughts beside the answer, and leaves out zeros."""
    input = (usage["promptTokenCount"] or 0) + (usage.get("toolUsePromptTokenCount") or 0)
    cached = usage.get("cachedContentTokenCount") or 0
    reasoning = usage.get("thoughtsTokenCount") or 0
    output = (usage.get("candidatesTokenCount") or 0) + reasoning
    modalities = [part.get("modality") for part in usage.get("promptTokensDetails") or ()]
    return BilledTokens(input, cached, 0, 0, output, reasoning), "AUDIO" in modalities


def _under_any_names(usage: UsageObject) -> BilledTokens:
    """Return the tokens by the rules for a pilot's file."""
    fields = UsageFields([("usage", usage)])
    for role in (Role.INPUT, Role.CACHE_READ, Role.CACHE_WRITE):
        fields.tokens(role)  # this raises for a bad count, which a pilot would pass over
    found = usage_of(fields, reasoning_beside=fields.tokens(Role.OUTPUT) is None)
    if found is None:
        return BilledTokens()
    return BilledTokens(
        input=found.input or 0,
        cached=found.cached or 0,
        written=found.cache_written,
        output=found.output,
        reasoning=found.reasoning,
    )


def _whole_number(count: float) -> int:
    if count % 1:
        raise ValueError(f"{count} is not a number of tokens")
    return int(count)
