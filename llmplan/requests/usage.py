"""The tokens that one request used, read from any provider's response or from a table's row."""

import re
from collections import Counter
from dataclasses import dataclass

from llmplan.requests.usage_fields import OUTPUT_ROLES, Role, UsageFields, letters

# Reasons for finishing, by their letters. usage_fields.py names the sources.
_CUT_OFF = {
    *("length", "maxtokens", "maxoutputtokens"),
    "modellength",  # Mistral
    "modelcontextwindowexceeded",  # Anthropic and Bedrock
    "errorlimit",  # Cohere
    "reasoningdeadlineexceeded",  # OpenAI
}
_REFUSED = {
    "contentfilter",  # OpenAI and Azure, which also has it as the code of an error
    "refusal",  # Anthropic
    *("contentfiltered", "guardrailintervened"),  # Bedrock
    "errortoxic",  # Cohere
    *("safety", "recitation", "language", "blocklist", "prohibitedcontent", "spii"),  # Gemini
    *("imagesafety", "imageprohibitedcontent", "imagerecitation", "modelarmor"),  # Gemini too
}
_FAILED = {"failed", "error", "errored", "cancelled", "canceled", "expired", "timeout"}
_NO = ("0", "0.0", "no", "blocked_reason_unspecified")  # in a field for an error or a refusal

# Anthropic, Bedrock and ellmer leave out of the input what they count under these names.
_CACHE_BESIDE_INPUT = ("cacheread", "cachewrite", "cachecreation", "cachedinput")
_NUMBERED_CHOICE = re.compile(r"(?:choices|candidates)[\W_]*(\d+)", re.IGNORECASE)
# Cohere's count before billing, and the running counts of a stream in Bedrock's log.
_SUPERSEDED = re.compile("(?:usage|meta)tokens$|outputbodyjson")


@dataclass(frozen=True)
class Usage:
    """What a provider recorded for one request. Its billed output is `answer` + `reasoning`."""

    id: str | None  # the one that a batch file gave the request
    model: str | None
    input: int | None  # cached tokens included; None where it was not recorded
    cached: int | None  # the part of the input that was read from the cache, if that was recorded
    answer: int  # of all the choices together
    reasoning: int  # likewise
    cut_off: bool  # whether any choice stopped at the output limit or at the end of the window
    refused: bool = False  # whether the model refused, or a content filter stepped in
    choices: int = 1  # the number of answers
    cache_written: int = 0  # the part of the input that was written to the cache
    tells_reasoning: bool = True  # if False, `answer` may hold reasoning that is not told apart

    @property
    def output(self) -> int:
        """The tokens that are billed as output."""
        return self.answer + self.reasoning


@dataclass(frozen=True)
class RecordedInput:
    """A request's whole input, and the parts of it that concern the cache."""

    tokens: int | None = None
    cached: int | None = None
    written: int = 0


def usage_of(fields: UsageFields, *, reasoning_beside: bool = False) -> Usage | None:
    """Return a response's usage, or None for a request that failed.

    `reasoning_beside` says that the count of output leaves out the count of reasoning, where the
    record does not show which. Raises ValueError for output that cannot be a number of tokens.
    """
    if has_failed(fields):
        return None
    answer, reasoning = _answer_and_reasoning(fields, reasoning_beside)
    input = _recorded_input(fields)
    id = fields.first(Role.ID)
    return Usage(
        id=str(id.value) if id else None,
        model=model_of(fields),
        input=input.tokens,
        cached=input.cached,
        answer=answer,
        reasoning=reasoning,
        cut_off=was_cut_off(fields),
        refused=was_refused(fields),
        choices=_choices(fields),
        cache_written=input.written,
        tells_reasoning=bool(reasoning or fields.all(Role.REASONING, Role.ANSWER)),
    )


def model_of(fields: UsageFields) -> str | None:
    """Return the name of the model that answered, if the record has it."""
    model = fields.first(Role.MODEL)
    return str(model.value).removeprefix("models/") if model else None


def has_failed(fields: UsageFields) -> bool:
    """Return whether a record has an error, or a status that means one."""
    has_error = any(field.text not in _NO for field in fields.all(Role.ERROR))
    statuses = [field.text for field in fields.all(Role.STATUS)]
    is_http_error = any(status.startswith(("4", "5")) for status in statuses)
    endings = {*statuses, *_finish_reasons(fields)}
    return has_error or is_http_error or not _FAILED.isdisjoint(endings)


def was_refused(fields: UsageFields) -> bool:
    """Return whether the model refused, or a filter blocked the prompt or any of the answers."""
    errors = [letters(field.text) for field in fields.all(Role.ERROR)]
    if not _REFUSED.isdisjoint([*_finish_reasons(fields), *errors]):
        return True
    return any(field.text not in _NO for field in fields.all(Role.REFUSAL))


def surplus_of_total(fields: UsageFields) -> int | None:
    """Return what the total holds beyond the input and the count of output, if all are recorded."""
    input = _recorded_input(fields).tokens
    try:
        total = fields.tokens(Role.TOTAL)
        tool_input = fields.tokens(Role.TOOL_INPUT) or 0
    except ValueError:
        return None
    if not total or input is None:
        return None
    return total - input - tool_input - stated_output(fields)


def stated_output(fields: UsageFields) -> int:
    """Return the count of output as the record has it, which may leave out the reasoning."""
    output = fields.tokens(Role.OUTPUT)
    if output is None:
        return fields.tokens(Role.ANSWER) or 0
    return output


def unread_labels(fields: UsageFields, usage: Usage) -> list[str]:
    """Return the fields that look like tokens and that `usage` does not account for."""
    accounted_for = (0, usage.answer, usage.reasoning, usage.output)
    labels = list(fields.unknown)
    for field in fields.all(*OUTPUT_ROLES):
        if field is fields.first(field.name.role) or _SUPERSEDED.search(field.name.wrappers):
            continue
        if field.tokens not in accounted_for:
            labels.append(field.label)
    return labels


def _finish_reasons(fields: UsageFields) -> list[str]:
    # Python prints a member of an enumeration as FinishReason.MAX_TOKENS.
    return [letters(field.text.rpartition(".")[2]) for field in fields.all(Role.FINISH_REASON)]


def was_cut_off(fields: UsageFields) -> bool:
    """Return whether any answer stopped at the output limit or at the end of the window."""
    if not _CUT_OFF.isdisjoint(_finish_reasons(fields)):
        return True
    is_incomplete = any(field.text == "incomplete" for field in fields.all(Role.STATUS))
    return is_incomplete and not was_refused(fields)


def _choices(fields: UsageFields) -> int:
    """Return the number of answers, by their positions in a list or their reasons for finishing."""
    matches = map(_NUMBERED_CHOICE.search, fields.labels)
    positions = {match[1] for match in matches if match}
    reasons = Counter(
        field.name
        for field in fields.all(Role.FINISH_REASON)
        if field.name.wrappers.endswith(("choices", "candidates"))
    )
    return max(1, len(positions), *reasons.values())


def _answer_and_reasoning(fields: UsageFields, reasoning_beside: bool) -> tuple[int, int]:
    """Return the answer and the reasoning, which some providers add up and others do not."""
    output = stated_output(fields)
    answer = fields.tokens(Role.ANSWER)
    reasoning = fields.tokens(Role.REASONING) or 0
    if answer is not None and answer < output:
        return answer, max(reasoning, output - answer)

    # xAI and Gemini copy OpenAI's format but leave reasoning out of the output, as the total shows.
    # Beside `input_tokens` such a surplus may be cached input instead, so it must be confirmed.
    surplus = surplus_of_total(fields) or 0
    if surplus > 0 and (surplus == reasoning or _input_holds_cache(fields)):
        return output, surplus
    if reasoning_beside:
        return output, reasoning
    if reasoning > output:
        raise ValueError(
            f"{reasoning:,} reasoning tokens exceed the {output:,} output tokens, which seem to "
            "include them in the other records. If they never do, name the column thoughts_tokens"
        )
    return output - reasoning, reasoning


def _input_holds_cache(fields: UsageFields) -> bool:
    """Return whether the input has a name that providers give only to the whole prompt."""
    input = fields.first(Role.INPUT)
    return input is not None and input.name.own.startswith("prompttoken")


def _recorded_input(fields: UsageFields) -> RecordedInput:
    try:
        input = fields.tokens(Role.INPUT)
        read = fields.tokens(Role.CACHE_READ)
        written = fields.tokens(Role.CACHE_WRITE) or 0
        if input is None:
            return RecordedInput()
        cache = (read or 0) + written
        if cache and _cache_is_beside(fields, input, cache):
            input += cache
    except ValueError:  # the output is still worth having
        return RecordedInput()
    return RecordedInput(input, read, written)


def _cache_is_beside(fields: UsageFields, input: int, cache: int) -> bool:
    """Return whether the count of input leaves out the tokens that were read or written."""
    if cache > input:
        return True
    if total := fields.tokens(Role.TOTAL):
        surplus = total - input - stated_output(fields)
        reasoning = fields.tokens(Role.REASONING) or 0
        if surplus in (0, reasoning):
            return False
        if surplus in (cache, cache + reasoning):
            return True
    field = fields.first(Role.CACHE_READ) or fields.first(Role.CACHE_WRITE)
    is_named_beside = field is not None and field.name.own.startswith(_CACHE_BESIDE_INPUT)
    return is_named_beside and not _input_holds_cache(fields)
