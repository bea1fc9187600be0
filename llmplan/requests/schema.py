"""A JSON schema for structured output, as providers rewrite it before they count it."""

import json
from dataclasses import replace
from typing import Any

from llmplan.requests.template import Template

# A schema must have a name. This one is counted where the file gives none.
DEFAULT_NAME = "answer"

_UNSHOWN_KEYWORDS = ("required", "additionalProperties")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions", "patternProperties")
_VALUES = ("enum", "const", "default", "examples")  # these hold data, and no schema


def with_schema(template: Template, written: str) -> Template:
    """Return the template with a schema, which may have been copied with a request's keys."""
    settings = _settings(written)
    return replace(
        template,
        schema=compact_json(settings["schema"]),
        schema_name=str(settings.get("name") or ""),
        schema_description=str(settings.get("description") or ""),
        schema_is_strict=settings.get("strict"),
    )


def with_schema_in_system_message(template: Template) -> Template:
    """Return the template as OpenAI's models see it, with the schema after the system message."""
    schema = json.loads(template.schema)
    text = schema_as_shown(schema, template.schema_name, template.schema_description)
    return Template(template.messages).with_text_in_system_message(text)


def schema_as_shown(schema: Any, name: str, description: str) -> str:
    """Return the text that OpenAI makes of a schema.

    It is a heading, the schema's name, any description, and the compact schema without `required`
    and `additionalProperties`. That matched 39 of 42 requests recorded by pydantic-ai, ruby_llm,
    chatlas and ellmer.
    """
    text = f"# Response Formats\n\n## {name or DEFAULT_NAME}\n\n"
    if description:
        text += f"// {description}\n"
    return text + compact_json(_as_shown(schema))


def compact_json(data: Any) -> str:
    """Return JSON without spaces, and with every script as it is."""
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def _settings(schema: str) -> dict[str, Any]:
    """Return the `schema`, with any `name` and `description` of a file copied from a request."""
    data = json.loads(schema)
    settings = data
    for wrapper in ("response_format", "format", "json_schema"):
        if isinstance(settings, dict) and isinstance(settings.get(wrapper), dict):
            settings = settings[wrapper]
    if isinstance(settings, dict) and isinstance(settings.get("schema"), dict):
        return settings
    return {"schema": data}


def _as_shown(schema: Any) -> Any:
    """Return a schema without the keywords that OpenAI enforces and does not show the model."""
    if isinstance(schema, list):
        return [_as_shown(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    shown = {}
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):  # a field may be named `required`
            shown[keyword] = {name: _as_shown(inner) for name, inner in value.items()}
        elif keyword in _VALUES:
            shown[keyword] = value
        elif keyword not in _UNSHOWN_KEYWORDS:
            shown[keyword] = _as_shown(value)
    return shown
