import copy
import random

import pytest

from llmplan.batchfiles.count.requests import InputCounter
from llmplan.batchfiles.read.lines import JsonLine
from llmplan.batchfiles.read.requests import is_request, read_request
from llmplan.batchfiles.request import CacheMark
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.models.named import resolve_models

SCHEMA = {
    "type": "object",
    "properties": {"party": {"type": "string", "description": "Its name"}, "year": {"enum": [1]}},
    "required": ["party"],
    "additionalProperties": False,
}
FUNCTION = {"name": "code", "description": "Code a speech.", "parameters": SCHEMA}
SYSTEM, USER = {"role": "system", "content": "Be terse."}, {"role": "user", "content": "Who spoke?"}
CHAT = {
    "custom_id": "a",
    "method": "POST",
    "url": "/v1/chat/completions",
    "body": {
        "model": "m",
        "messages": [SYSTEM, {"role": "user", "content": [{"type": "text", "text": "Who spoke?"}]}],
        "max_completion_tokens": 50,
        "reasoning_effort": "low",
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
        "tools": [{"type": "function", "function": FUNCTION}],
    },
}
RESPONSES = {
    "custom_id": "a",
    "url": "/v1/responses",
    "body": {
        "instructions": "Be terse.",
        "input": [USER],
        "max_output_tokens": 50,
        "reasoning": {"effort": "low"},
        "text": {"format": {"type": "json_schema", "name": "n", "schema": SCHEMA}},
        "tools": [{"type": "function", **FUNCTION}],
    },
}
ANTHROPIC = {
    "custom_id": "a",
    "params": {
        "system": [{"type": "text", "text": "Be terse.", "cache_control": {"ttl": "1h"}}],
        "messages": [USER],
        "max_tokens": 50,
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
        "tools": [{"name": "code", "input_schema": SCHEMA}],
    },
}
GEMINI = {
    "key": "a",
    "request": {
        "systemInstruction": {"parts": [{"text": "Be terse."}]},
        "contents": [{"parts": [{"text": "Who spoke?"}]}],
        "generation_config": {
            "maxOutputTokens": 50,
            "response_schema": SCHEMA,
            "thinking_config": {"thinking_level": "LOW"},
        },
        "tools": [{"functionDeclarations": [FUNCTION]}],
    },
}
SHAPES = {"chat": CHAT, "responses": RESPONSES, "anthropic": ANTHROPIC, "gemini": GEMINI}


def line_of(data):
    return JsonLine("a.jsonl", 7, b"", data)


def chat(messages=(USER,), **body):
    return {"custom_id": "a", "url": CHAT["url"], "body": {"messages": list(messages), **body}}


def counter_for(name):
    return InputCounter(resolve_models([name], load_catalogue(()))[0])


def tokens(model, data):
    return counter_for(model).count([read_request(line_of(data))]).map(lambda each: int(each[0]))


@pytest.fixture(scope="module")
def length(reference_encoding):
    encoding = reference_encoding("o200k_base")
    return lambda *texts: sum(len(encoding.encode_ordinary(text)) for text in texts)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_providers_shape_says_the_same(shape):
    line = line_of(SHAPES[shape])
    request = read_request(line)
    assert is_request(line)
    assert request.messages == [("system", "Be terse."), ("user", "Who spoke?")]
    assert (request.id, request.effort, request.max_output_tokens) == ("a", "low", 50)
    assert (request.schema["schema"], len(request.tools)) == (SCHEMA, 1)


def test_a_cache_mark_is_where_its_part_ends():
    assert read_request(line_of(ANTHROPIC)).cache_marks == (CacheMark(0, 9, for_an_hour=True),)


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (chat([{"role": "user", "content": [{"type": "image_url"}]}]), "an image"),
        (chat([{"role": "user", "content": [{"type": "input_audio"}]}]), "audio"),
        (chat([{"role": "user", "content": [{"type": "document"}]}]), "a file"),
        ({"request": {"contents": [{"parts": [{"fileData": {"mimeType": "a/pdf"}}]}]}}, "a file"),
        (chat(tools=[{"type": "web_search"}]), "the built-in tool 'web_search'"),
        (chat(previous_response_id="r"), "a `previous_response_id`"),
        ({"url": "/v1/moderations", "body": {"input": "a"}}, "the endpoint"),
    ],
)
def test_what_is_no_text_is_refused_by_its_line(data, what):
    with pytest.raises(InputError, match=f"a.jsonl, line 7 has {what}"):
        read_request(line_of(data))


@pytest.mark.parametrize(
    ("model", "framing"), [("gpt-4.1", 4 * 4 + 3), ("o3", 4 * 4 + 2), ("gpt-5", 4 * 4 + 2 + 2)]
)
def test_openais_text_is_exact(model, framing, length):
    messages = [SYSTEM, USER, {"role": "assistant", "content": "<|endoftext|>"}, USER]
    expected = framing + length(*(message["content"] for message in messages))
    assert tokens(model, chat(messages)) == (expected,) * 3


def test_openai_writes_a_schema_and_tools_into_the_system_message(length):
    system = (
        "Be terse.\n\n# Tools\n\n## functions\n\nnamespace functions {\n\n// Code a speech.\n"
        "type code = (_: {\n// Its name\nparty: string,\nyear?: 1,\n}) => any;\n\n"
        '} // namespace functions\n\n# Response Formats\n\n## n\n\n{"type":"object","properties":'
        '{"party":{"type":"string","description":"Its name"},"year":{"enum":[1]}}}'
    )
    expected = length(system, "Who spoke?") + 2 * 4 + 2
    on_responses = tokens("gpt-5.4", RESPONSES)
    assert on_responses.low < on_responses.point == expected < on_responses.high
    assert tokens("gpt-5.4", CHAT).point == expected + 80
    assert tokens("gpt-4.1", CHAT).point == expected + 1


def test_forcing_a_tool_costs_more_on_claude():
    forced = copy.deepcopy(ANTHROPIC)
    forced["params"]["tool_choice"] = {"type": "any"}
    assert tokens("claude-haiku-4-5", forced).point - tokens("claude-haiku-4-5", ANTHROPIC)[0] == 95


def test_an_embedding_is_its_texts_and_token_ids(length):
    data = {"url": "/v1/embeddings", "body": {"input": ["one two", [5, 6, 7]]}}
    assert tokens("text-embedding-3-small", data) == (5, 5, 5)


def places_in(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places_in(data[key])


@pytest.mark.parametrize("shape", SHAPES)
def test_any_wrong_value_is_counted_or_refused_by_its_line(shape):
    wrong = [None, True, -1, 1.5, 10**30, "", "x", [], [None], [[]], [{}], {}, {"type": []}]
    counters = [counter_for("gpt-5.4"), counter_for("claude-haiku-4-5")]
    generator = random.Random(0)
    for _ in range(400):
        data = copy.deepcopy(SHAPES[shape])
        holder, key = generator.choice(list(places_in(data)))
        holder[key] = generator.choice(wrong)
        try:
            request = read_request(line_of(data))
        except InputError as error:
            assert "a.jsonl, line 7" in str(error)
            continue
        point, low, high = generator.choice(counters).count([request])
        assert 0 <= low[0] <= point[0] <= high[0]
