"""A request's settings, under the keys that each API has for them.

The keys are those of the providers' Python libraries: openai, anthropic, google-genai, mistralai.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from llmplan.batchfiles.request import Api, CacheMark
from llmplan.batchfiles.write.messages import Json

# Without this OpenAI adds a mark of its own, and bills a write of all that comes before it.
_ONLY_MARKED_PREFIXES = {"mode": "explicit"}


@dataclass(frozen=True)
class RequestSettings:
    """What all the requests of one design ask for, beside their messages. None is left unsaid."""

    api: Api
    model: str  # as the API knows it
    is_embedding: bool = False
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    choices: int | None = None
    effort: str | None = None
    thinking_budget: int | None = None  # in tokens, for a model that has no levels of effort
    max_output_tokens: int | None = None
    schema: Mapping[str, Any] | None = None  # under `schema`, with OpenAI's `name` and `strict`
    cache_mark: CacheMark | None = None
    has_older_limit_key: bool = False  # it is `max_tokens` for most who follow OpenAI's shape


def settings_as_json(settings: RequestSettings) -> Json:
    """Return the keys of a request's body, but for its messages."""
    writers = {"responses": _responses, "anthropic": _anthropic, "gemini": _gemini}
    body = writers.get(settings.api, _chat)(settings)
    if settings.api in ("gemini", "mistral"):  # here the job names the model
        return body
    return {"model": settings.model, **body}


def _chat(settings: RequestSettings) -> Json:
    limit_key = "max_tokens" if settings.has_older_limit_key else "max_completion_tokens"
    seed_key = "random_seed" if settings.api == "mistral" else "seed"
    body: Json = {
        limit_key: settings.max_output_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        seed_key: settings.seed,
        "n": settings.choices,
    }
    if settings.api == "vllm" and settings.effort == "none":
        body["chat_template_kwargs"] = {"enable_thinking": False}
    else:
        body["reasoning_effort"] = settings.effort
    if settings.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": dict(settings.schema)}
    if settings.cache_mark:
        body["prompt_cache_options"] = dict(_ONLY_MARKED_PREFIXES)
    return _stated(body)


def _responses(settings: RequestSettings) -> Json:
    body: Json = {
        "max_output_tokens": settings.max_output_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
    }
    if settings.effort:
        body["reasoning"] = {"effort": settings.effort}
    if settings.schema:
        body["text"] = {"format": {"type": "json_schema", **settings.schema}}
    if settings.cache_mark:
        body["prompt_cache_options"] = dict(_ONLY_MARKED_PREFIXES)
    return _stated(body)


def _anthropic(settings: RequestSettings) -> Json:
    body: Json = {
        "max_tokens": settings.max_output_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
    }
    output: Json = {}
    if settings.effort == "none":
        body["thinking"] = {"type": "disabled"}
    elif settings.thinking_budget:
        body["thinking"] = {"type": "enabled", "budget_tokens": settings.thinking_budget}
    elif settings.effort:
        body["thinking"] = {"type": "adaptive"}
        output["effort"] = settings.effort
    if settings.schema:
        output["format"] = {"type": "json_schema", "schema": settings.schema["schema"]}
    return _stated(body | {"output_config": output})


def _gemini(settings: RequestSettings) -> Json:
    config: Json = {
        "max_output_tokens": settings.max_output_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "seed": settings.seed,
        "candidate_count": settings.choices,
    }
    if settings.thinking_budget is not None:
        config["thinking_config"] = {"thinking_budget": settings.thinking_budget}
    elif settings.effort:
        config["thinking_config"] = {"thinking_level": settings.effort.upper()}
    if settings.schema:
        config["response_mime_type"] = "application/json"
        config["response_json_schema"] = settings.schema["schema"]
    return _stated({"generation_config": _stated(config)})


def _stated(keys: Json) -> Json:
    """Return those of the keys that have a value."""
    return {key: value for key, value in keys.items() if value not in (None, {})}
