"""The tools that a request declares, as providers rewrite them before they count them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from llmplan.requests.schema import compact_json

Tools = Sequence[Mapping[str, Any]]

_GEMINI_KEYS = ("function_declarations", "functionDeclarations")
_PARAMETER_KEYS = ("parameters", "input_schema", "parameters_json_schema", "parametersJsonSchema")
_TYPESCRIPT = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
# Definitions that refer to one another can multiply, so only so many are written out in a tool.
MOST_REFERENCES = 200
DEEPEST_WRITTEN = 50  # levels of a type


def built_in_tool(tools: Tools) -> str | None:
    """Return the first tool that the provider itself defines, such as a web search, or None."""
    for tool in tools:
        if tool.get("type") not in (None, "function", "custom"):
            return str(tool["type"])
        if tool.get("type") is None and "name" not in tool and "function" not in tool:
            for key, value in tool.items():
                if key not in _GEMINI_KEYS and value is not None:
                    return key
    return None


def tools_as_json(tools: Tools) -> str:
    """Return the tools as spaced JSON, in the shape in which Anthropic takes them."""
    return json.dumps(list(_functions(tools)), ensure_ascii=False)


def tools_as_typescript(tools: Tools) -> str:
    """Return the text that OpenAI makes of tools: a TypeScript type for each function.

    This came within 8 tokens of 115 of 124 requests recorded by pydantic-ai, ruby_llm, chatlas and
    ellmer. The tools' JSON is a median 39% to 58% too long.
    """
    text = "# Tools\n\n## functions\n\nnamespace functions {\n\n"
    for function in _functions(tools):
        parameters = function["input_schema"]
        argument = ""
        if _inner(parameters, "properties"):
            argument = f"_: {_TypeWriter(parameters).type_of(parameters)}"
        text += f"{_comment(function)}type {function['name']} = ({argument}) => any;\n\n"
    return text + "} // namespace functions"


def _functions(tools: Tools) -> Iterator[dict[str, Any]]:
    """Yield each function's `name`, any `description`, and its `input_schema`."""
    for tool in tools:
        keys = (*_GEMINI_KEYS, "function", "custom")
        declared = next((tool[key] for key in keys if tool.get(key)), tool)
        for function in declared if isinstance(declared, list) else [declared]:
            if not isinstance(function, Mapping):
                continue
            schemas = (function[key] for key in (*_PARAMETER_KEYS, "format") if function.get(key))
            described = {"name": function.get("name")}
            if function.get("description"):
                described["description"] = function["description"]
            yield described | {"input_schema": next(schemas, {})}


class _TypeWriter:
    """Writes the types in one function's JSON schema as TypeScript."""

    def __init__(self, parameters: Any) -> None:
        self._definitions = _inner(parameters, "definitions") | _inner(parameters, "$defs")
        self._references_left = MOST_REFERENCES

    def type_of(self, schema: Any, within: tuple[str, ...] = ()) -> str:
        """Return a schema's type. `within` has the definition, or else '', of each outer level."""
        if not isinstance(schema, dict) or len(within) > DEEPEST_WRITTEN:
            return "any"
        if "$ref" in schema:
            name = str(schema["$ref"]).rpartition("/")[2]
            if name in within or not self._references_left:
                return "any"
            self._references_left -= 1
            return self.type_of(self._definitions.get(name), (*within, name))
        within = (*within, "")
        if isinstance(schema.get("enum"), list):
            return " | ".join(map(compact_json, schema["enum"]))
        if "const" in schema:
            return compact_json(schema["const"])
        alternatives = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(alternatives, list):
            return " | ".join(self.type_of(alternative, within) for alternative in alternatives)
        kinds = schema.get("type", "object" if "properties" in schema else "any")
        names = dict.fromkeys(map(str, kinds if isinstance(kinds, list) else [kinds]))
        return " | ".join(self._type_named(name.lower(), schema, within) for name in names)

    def _type_named(self, kind: str, schema: dict[str, Any], within: tuple[str, ...]) -> str:
        if kind == "array":
            return f"{self.type_of(schema.get('items'), within)}[]"
        if kind != "object" or not _inner(schema, "properties"):
            return _TYPESCRIPT.get(kind, kind)
        required = schema.get("required")
        text = "{\n"
        for name, field in schema["properties"].items():
            optional = "" if isinstance(required, list) and name in required else "?"
            text += f"{_comment(field)}{name}{optional}: {self.type_of(field, within)},\n"
        return text + "}"


def _inner(schema: Any, key: str) -> dict[str, Any]:
    """Return the object under a key of a schema, which is empty if there is none."""
    inner = schema.get(key) if isinstance(schema, dict) else None
    return inner if isinstance(inner, dict) else {}


def _comment(described: Any) -> str:
    description = described.get("description") if isinstance(described, dict) else None
    return "".join(f"// {line}\n" for line in str(description or "").splitlines())
