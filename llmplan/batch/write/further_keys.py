"""`--set`: further keys of each request, which may not undo what was priced."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from llmplan.batchfiles.request import BatchRequest
from llmplan.batchfiles.write.messages import Json
from llmplan.batchfiles.write.settings import RequestSettings
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.wording import Wording

# The keys that llmplan has a setting for, and checks against the model, by all their spellings.
_GENERATION_SETTINGS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "topP": "top_p",
    "seed": "seed",
    "random_seed": "seed",
}
_KEYS_OF_MESSAGES = ("messages", "input", "contents", "content", "system", "system_instruction")
# In a request to Gemini, any other key belongs under `generation_config`.
_GEMINI_TOP_LEVEL = (
    *("model", "generation_config", "labels", "tools", "tool_config", "toolConfig"),
    *("safety_settings", "safetySettings", "cached_content", "cachedContent"),
)
# The parts of a request that the planned figures rest on, and the flag that gives each.
_FLAG_OF_FIELD = {
    "messages": "--messages",
    "schema": "--schema",
    "choices": "--choices",
    "effort": "--reasoning-effort",
    "max_output_tokens": "--max-output-tokens",
}

BEYOND_THE_PLAN = NoteKind(
    Importance.WARNING, "{--set} asks for {what}, whose cost the planned figures may lack."
)


def split_off_generation(further: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return any temperature, top-p and seed among these keys, and then all the other keys."""
    generation, others = {}, {}
    for key, value in further.items():
        if setting := _GENERATION_SETTINGS.get(key.removeprefix("generation_config.")):
            generation[setting] = value
        else:
            others[key] = value
    return generation, others


def with_further_keys(body: Json, settings: RequestSettings, further: Mapping[str, Any]) -> Json:
    """Return a request's body with these keys too. An object is merged with one that is there."""
    body = deepcopy(body)
    for key, value in further.items():
        path = key.split(".")
        if path[0] in _KEYS_OF_MESSAGES:
            raise _belongs_to("--messages")
        if path[0] == "stream" and value:
            raise InputError(Wording("A batch cannot stream. Leave out {--set:stream}."))
        if settings.api == "gemini" and not (settings.is_embedding or path[0] in _GEMINI_TOP_LEVEL):
            path.insert(0, "generation_config")
        for name in reversed(path):
            value = {name: value}
        _merge(value, into=body)
    return body


def check_still_as_priced(plain: BatchRequest, with_keys: BatchRequest) -> list[Note]:
    """Refuse keys that do a flag's work, and return a note on any others that may cost money."""
    for field, flag in _FLAG_OF_FIELD.items():
        if getattr(with_keys, field) != getattr(plain, field):
            raise _belongs_to(flag)
    unplanned = list(with_keys.uncounted)
    if with_keys.thinking_budget != plain.thinking_budget:
        unplanned.append("a length of reasoning")
    if with_keys.cache_marks != plain.cache_marks:
        unplanned.append("a cache mark")
    return [BEYOND_THE_PLAN.note(what=what) for what in unplanned]


def _merge(keys: Json, into: Json) -> None:
    for key, value in keys.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(value, into[key])
        else:
            into[key] = value


def _belongs_to(flag: str) -> InputError:
    message = Wording(
        "{--set} would change what {flag} gives. Use that instead, so that it is priced too.",
        flag=Wording.option(flag),
    )
    return InputError(message)
