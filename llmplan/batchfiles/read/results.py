"""Reading a line of results, whichever provider wrote it.

OpenAI, Azure, Mistral and vLLM put the response under `response.body`, Anthropic under
`result.message`, and Gemini under `response`, beside which Vertex AI echoes the request. A line may
also be a response by itself, as a script logs it outside a batch.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from llmplan.batchfiles.read.answers import Body, Choice, RequestOutcome, choices_in
from llmplan.batchfiles.read.lines import JsonLine
from llmplan.batchfiles.read.requests import is_request, request_id
from llmplan.errors import InputError
from llmplan.requests.usage_objects import BilledTokens, read_usage_object
from llmplan.wording import Wording

SECONDS_IN_DAY = 86_400
# A time outside these years is a placeholder such as 0, or is not in seconds.
PLAUSIBLE_YEARS = range(2020, 2100)
DAYS_REMEMBERED = 1024
FIRST_ERROR_STATUS = 400  # in HTTP
LONGEST_REASON = 200  # characters of a provider's error that a note repeats
NO_TOKENS = BilledTokens()

_EPOCH = datetime.date(1970, 1, 1)
_ANSWER_KEYS = frozenset(
    {
        *("choices", "candidates", "content", "output", "data", "embedding"),
        *("promptFeedback", "prompt_feedback"),
    }
)
_RESPONSE_KEYS = frozenset({"usage", "usageMetadata", "usage_metadata", "choices"})


@dataclass(slots=True)
class BatchResult:
    """What one line of results says."""

    outcome: RequestOutcome
    choices: Sequence[Choice] = ()
    tokens: BilledTokens = NO_TOKENS
    has_other_charges: bool = False  # such as for a search, beyond the price of the tokens
    model: str | None = None
    day: datetime.date | None = None  # in UTC
    response_id: object = None  # what the provider calls this response, and no other
    # A hash of its ids, time, usage and answers. A copy has the same, however it is laid out.
    fingerprint: int = 0
    in_batch: bool = True
    reason: str = ""  # why it failed


def read_result(line: JsonLine) -> BatchResult:
    """Return what a line of results says, or raise an `InputError` that names the line."""
    try:
        result = _result_in(line)
    except (AttributeError, KeyError, TypeError, RecursionError):
        problem = "a part of it is not as any provider writes it"
    except ValueError as error:
        problem = str(error)
    else:
        if result is None:
            raise _not_a_result(line)
        return result
    message = f"{line.place} is damaged: {problem}. Mend or remove the line."
    raise InputError(message, about=line.file)


def is_result(line: JsonLine) -> bool:
    """Return whether a line has a response or an error, as no request does."""
    return not line.data.keys().isdisjoint(("response", "result", "error", "status"))


def _result_in(line: JsonLine) -> BatchResult | None:
    record = line.data
    if record.get("object") == "batch":  # a job, whose `usage` is the sum of that in its results
        return None
    response = record.get("response")
    # On Vertex AI, `status` is blank or else the error.
    error = record.get("error") or (not response and "request" in record and record.get("status"))
    if type(response) is dict and ("body" in response or "status_code" in response):
        body = response.get("body")
        if type(body) is str:  # Mistral writes an error as JSON within JSON
            body = _parsed(body)
        status = int(response.get("status_code") or 0)
        if error or status >= FIRST_ERROR_STATUS:
            return _failure(error or body or f"status {status}")
        result = _from_body(body)
        line_ids = response.get("request_id"), record.get("id")
        result.fingerprint = hash((result.fingerprint, line_ids))
        return result
    if error:
        return _failure(error)
    if type(ended := record.get("result")) is dict:  # Anthropic
        if ended["type"] != "succeeded":
            return _failure(ended.get("error") or ended["type"])
        return _from_body(ended["message"])
    if not _RESPONSE_KEYS.isdisjoint(record):
        result = _from_body(record)
        result.in_batch = False
        return result
    if "response" in record and not isinstance(response, str):
        result = _from_body(response)
        result.in_batch = "request" in record or request_id(line) is not None
        return result
    if record.get("status") and request_id(line) is not None:
        return _failure(record["status"])
    return None


def _from_body(body: Body | None) -> BatchResult:
    """Return the result for the response itself, without what a batch wraps it in."""
    if not body or body.get("error") or body.get("object") == "error":
        return _failure(body or "no response")
    usage = body.get("usage") or body.get("usageMetadata") or body.get("usage_metadata")
    if not usage:
        if _ANSWER_KEYS.isdisjoint(body):
            return _failure(body.get("message") or "the response holds no answer")
        # A Gemini embedding has only this count.
        usage = {"promptTokenCount": int(body.get("tokenCount") or body.get("token_count") or 0)}
    tokens, has_other_charges = read_usage_object(usage)
    if "tool_usage" in body:
        has_other_charges = has_other_charges or _has_any_count(body["tool_usage"])

    choices = choices_in(body)
    outcome, _ = min(choices)  # a request has gone only as well as its worst answer
    if outcome is RequestOutcome.FAILED:
        best_outcome, _ = max(choices)
        if best_outcome is RequestOutcome.FAILED:
            return _failure("the answer ended in an error, or was not finished")
        outcome = RequestOutcome.REFUSED  # the other answers are paid for

    model = body.get("model") or body.get("modelVersion") or body.get("model_version")
    if model is not None and type(model) is not str:
        raise ValueError("the model's name is not text")
    response_id = body.get("id") or body.get("responseId") or body.get("response_id")
    time = (
        body.get("created")
        or body.get("created_at")
        or body.get("createTime")
        or body.get("create_time")
    )
    fingerprint = hash((response_id, time, model, tokens, *choices))
    return BatchResult(
        outcome, choices, tokens, has_other_charges, model, _day_of(time), response_id, fingerprint
    )


def _failure(error: Any) -> BatchResult:
    """Return a failure, with the innermost message of its error."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return BatchResult(RequestOutcome.FAILED, reason=str(error)[:LONGEST_REASON])


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return {"error": text}


def _has_any_count(counts: object) -> bool:
    if isinstance(counts, dict):
        return any(map(_has_any_count, counts.values()))
    return type(counts) is int and counts > 0


def _day_of(time: str | float | None) -> datetime.date | None:
    """Return the day of a time that is written out, or given in seconds since 1970."""
    if time is None:
        return None
    return _day(time[: len("YYYY-MM-DD")] if isinstance(time, str) else time // SECONDS_IN_DAY)


@lru_cache(DAYS_REMEMBERED)
def _day(written: float | str) -> datetime.date | None:
    """Return the day for YYYY-MM-DD or for a number of days since 1970, if it is plausible."""
    try:
        if isinstance(written, str):
            day = datetime.date.fromisoformat(written)
        else:
            day = _EPOCH + datetime.timedelta(days=written)
    except (ValueError, OverflowError):
        return None
    return day if day.year in PLAUSIBLE_YEARS else None


def _not_a_result(line: JsonLine) -> InputError:
    if is_request(line):
        message = Wording(
            "{place} is a request, not a result. Give the files that the provider returned, and "
            "this one after {--requests}. `llmplan cost` prices requests.",
            place=line.place,
        )
    elif line.data.get("object") == "batch":
        message = Wording(
            "{place} describes a job, and is not a result. Give only the job's files of results "
            "and of errors.",
            place=line.place,
        )
    else:
        message = Wording(
            "{place} is not a result, since it has no response, usage or error. Give the files "
            "that the provider returned.",
            place=line.place,
        )
    return InputError(message, about=line.file)
