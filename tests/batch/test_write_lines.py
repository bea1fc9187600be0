"""The lines that `requests` writes are those that the providers' own libraries take."""

import json
import re
from collections.abc import Iterator
from functools import cache

import pytest
from pydantic import TypeAdapter

from llmplan import InputError, write_requests

SCHEMA = {
    "type": "object",
    "properties": {"topic": {"type": "string"}},
    "required": ["topic"],
    "additionalProperties": False,
}
CONVERSATION = [
    {"role": "system", "content": "Name the topic."},
    {"role": "user", "content": "Buses are late."},
    {"role": "assistant", "content": "transport"},
    {"role": "user", "content": "Speech: {text}"},
]
TEXT = 'Tax "the" rich,\nनमस्ते 🙂'


@pytest.fixture
def written(tmp_path, write):
    """Returns the one line that a design makes of `TEXT`."""

    def line(model, schema=None, **options):
        if schema:
            options["schema"] = write("schema.json", json.dumps(schema))
        folder = tmp_path / f"batch-{len(list(tmp_path.iterdir()))}"
        write_requests(texts=[TEXT], model=model, output=folder, date="2026-12-25", **options)
        return json.loads((folder / "requests-001.jsonl").read_bytes())

    return line


@cache
def adapter(kind):
    return TypeAdapter(kind)


def is_valid(data, kind):
    """Pydantic drops the keys that a type lacks, and checks an iterable only as it is read."""

    def read_through(value):
        if isinstance(value, dict):
            return {key: read_through(item) for key, item in value.items()}
        return list(map(read_through, value)) if isinstance(value, list | Iterator) else value

    return read_through(adapter(kind).validate_python(data)) == data


@pytest.mark.parametrize(
    ("api", "url"),
    [(None, "/v1/chat/completions"), ("azure", "/chat/completions"), ("vllm", None)],
)
def test_chat(written, api, url):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    line = written(
        "gpt-4.1-mini",
        SCHEMA,
        api=api,
        messages=CONVERSATION,
        temperature=0,
        top_p=0.9,
        choices=2,
        max_output_tokens=50,
        set=["seed=7", "logprobs=true"],
    )
    body = line["body"]
    assert list(line) == ["custom_id", "method", "url", "body"]
    assert (line["method"], line["url"]) == ("POST", url or "/v1/chat/completions")
    assert is_valid(body, CompletionCreateParamsNonStreaming)
    assert not is_valid(body | {"max_output_tokens": 5}, CompletionCreateParamsNonStreaming)
    assert body.pop("messages") == [
        *CONVERSATION[:3],
        {"role": "user", "content": f"Speech: {TEXT}"},
    ]
    assert body == {
        "model": "gpt-4.1-mini",
        "max_completion_tokens": 50,
        "temperature": 0,
        "top_p": 0.9,
        "seed": 7,
        "logprobs": True,
        "n": 2,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": SCHEMA, "strict": True},
        },
    }


def test_nothing_is_asked_for_that_was_not_given(written):
    body = written("gpt-5.4-mini")["body"]
    assert body == {"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": TEXT}]}


def test_openai_gets_a_cache_mark_only_where_it_needs_one(written):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    design = {"messages": CONVERSATION, "prompt_cache": True, "reasoning_effort": "low"}
    assert "prompt_cache" not in json.dumps(written("gpt-5.4", **design))
    body = written("gpt-5.6-luna", **design)["body"]
    assert is_valid(body, CompletionCreateParamsNonStreaming)
    assert body["reasoning_effort"] == "low"
    prefix, rest = body["messages"][-1]["content"]
    assert (prefix["text"], rest["text"]) == ("Speech: ", TEXT)
    assert "prompt_cache_breakpoint" in prefix


def test_responses(written):
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    line = written(
        "gpt-5.6-luna",
        SCHEMA,
        api="responses",
        messages=CONVERSATION,
        reasoning_effort="low",
        max_output_tokens=500,
        prompt_cache=True,
        set={"text.verbosity": "low"},
    )
    body = line["body"]
    assert line["url"] == "/v1/responses"
    assert is_valid(body, ResponseCreateParamsNonStreaming)
    assert [message["role"] for message in body["input"]] == [m["role"] for m in CONVERSATION]
    assert (body["reasoning"], body["max_output_tokens"]) == ({"effort": "low"}, 500)
    assert (body["text"]["format"]["schema"], body["text"]["verbosity"]) == (SCHEMA, "low")


def test_embeddings(written):
    from google.genai.types import Content
    from openai.types.embedding_create_params import EmbeddingCreateParams

    line = written("text-embedding-3-small", set="dimensions=256")
    assert line["url"] == "/v1/embeddings"
    assert line["body"] == {"model": "text-embedding-3-small", "dimensions": 256, "input": TEXT}
    assert is_valid(line["body"], EmbeddingCreateParams)
    content = written("gemini-embedding-2")["request"]["content"]
    assert Content.model_validate(content).parts[0].text == TEXT


@pytest.mark.parametrize(
    ("model", "effort", "thinking", "level"),
    [
        ("claude-sonnet-5", None, None, None),
        ("claude-sonnet-5", "none", {"type": "disabled"}, None),
        ("claude-opus-4-8", "low", {"type": "adaptive"}, "low"),
        ("claude-haiku-4-5", "low", {"type": "enabled", "budget_tokens": 1024}, None),
    ],
)
def test_anthropic(written, model, effort, thinking, level):
    from anthropic.types.messages.batch_create_params import Request

    line = written(model, SCHEMA, messages=CONVERSATION, reasoning_effort=effort, prompt_cache=True)
    params = line["params"]
    assert is_valid(line, Request)
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", line["custom_id"])
    assert params["system"] == "Name the topic."
    assert [message["role"] for message in params["messages"]] == ["user", "assistant", "user"]
    assert params["messages"][-1]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert params["max_tokens"] >= 64_000
    assert (params.get("thinking"), params["output_config"].get("effort")) == (thinking, level)
    assert params["output_config"]["format"]["schema"] == SCHEMA


def test_a_cache_mark_leaves_no_blank_part(tmp_path):
    rows = [{"text": "Order.", "persona": "a nurse"}, {"text": "Order!", "persona": ""}]
    design = {"system_text": "You are {persona}", "prompt_cache": True}
    write_requests(data=rows, model="claude-haiku-4-5", output=tmp_path, **design)
    lines = (tmp_path / "requests-001.jsonl").read_bytes().splitlines()
    systems = [[part["text"] for part in json.loads(line)["params"]["system"]] for line in lines]
    assert systems == [["You are ", "a nurse"], ["You are "]]


@pytest.mark.parametrize(
    ("model", "effort", "thinking"),
    [
        ("gemini-3.1-pro-preview", "low", {"thinking_level": "LOW"}),
        ("gemini-2.5-flash-lite", "none", {"thinking_budget": 0}),
        ("gemini-2.5-flash-lite", "medium", {"thinking_budget": 8192}),
    ],
)
def test_gemini(written, model, effort, thinking):
    from google.genai.types import Content, GenerationConfig

    settings = {"temperature": 0, "choices": 2, "max_output_tokens": 9000, "set": "top_k=5"}
    line = written(model, SCHEMA, messages=CONVERSATION, reasoning_effort=effort, **settings)
    request = line["request"]
    assert list(line) == ["key", "request"]
    assert set(request) == {"generation_config", "system_instruction", "contents"}
    assert Content.model_validate(request["system_instruction"]).parts[0].text == "Name the topic."
    contents = [Content.model_validate(content) for content in request["contents"]]
    assert [content.role for content in contents] == ["user", "model", "user"]
    config = GenerationConfig.model_validate(request["generation_config"])
    assert config.model_dump(mode="json", exclude_none=True) == {
        "temperature": 0,
        "top_k": 5,
        "candidate_count": 2,
        "max_output_tokens": 9000,
        "thinking_config": thinking,
        "response_mime_type": "application/json",
        "response_json_schema": SCHEMA,
    }


def test_mistral(written):
    line = written("mistral-large-4", max_output_tokens=5, set="seed=1", approximate=True)
    assert list(line) == ["custom_id", "body"]
    messages = [{"role": "user", "content": TEXT}]
    assert line["body"] == {"max_tokens": 5, "random_seed": 1, "messages": messages}


def test_an_open_model_is_named_by_its_repository(written):
    line = written("qwen3-8b", reasoning_effort="none", approximate=True)
    assert line["body"]["model"] == "Qwen/Qwen3-8B"
    assert line["body"]["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize(
    ("typed", "options", "name"),
    [
        ("claude-haiku-4.5", {}, "claude-haiku-4-5"),
        ("claude-haiku-4-5-20251001", {}, "claude-haiku-4-5-20251001"),
        ("azure:gpt-4.1-mini", {}, "gpt-4.1-mini"),
        ("azure:gpt-4.1-mini", {"set": "model=my-batch"}, "my-batch"),
    ],
)
def test_the_models_name(written, typed, options, name):
    line = written(typed, **options)
    assert (line.get("body") or line["params"])["model"] == name


def test_an_id_changes_with_the_request_and_with_the_model(written):
    designs = [{}, {"prompt_text": "Code it."}, {"max_output_tokens": 900}]
    models = ["gemini-3.8-flash", "gemini-3.5-flash-lite"]
    keys = [written(model, **design)["key"] for model in models for design in designs]
    assert len(set(keys)) == len(keys)
    assert written(models[0])["key"] == keys[0]


def test_a_schema_that_strict_mode_would_refuse_is_not_strict(written):
    inner = {"type": "object", "properties": {"why": {"type": "string"}}}
    schema = SCHEMA | {"properties": {"topic": inner}}
    assert written("gpt-4.1", schema)["body"]["response_format"]["json_schema"]["strict"] is False


@pytest.mark.parametrize("schema", [[1], {"maximum": 10**30}, {"maximum": float("inf")}])
def test_a_schema_that_no_line_can_hold_is_refused(written, schema):
    with pytest.raises(InputError, match="--schema must hold"):
        written("gpt-4.1", schema)


def test_a_schemas_file_may_give_its_name_and_say_that_it_is_not_strict(written):
    named = {"name": "topics", "schema": SCHEMA, "strict": False}
    assert written("gpt-4.1", named)["body"]["response_format"]["json_schema"] == named


@pytest.mark.parametrize(
    ("model", "options", "warning"),
    [
        ("gpt-4.1-mini", {"set": "model=gpt-4.1"}, "--set names gpt-4.1"),
        ("gpt-4.1-mini", {"set": "service_tier=priority"}, "planned figures may lack"),
        ("gpt-4.1-mini", {"set": "seed=1", "runs": 2}, "the same seed"),
        ("gpt-4.1-mini", {"seed": 7}, "have no seed"),
        ("gpt-4.1-mini", {"api": "gemini"}, "takes the lines of --api openai"),
        ("gpt-5.4", {"reasoning_tokens": 300}, "do not switch on"),
    ],
)
def test_requests_that_may_not_run_as_planned_get_a_note(model, options, warning):
    notes = write_requests(texts=[TEXT], model=model, show=True, **options).notes
    assert any(warning in note for note in notes)


@pytest.mark.parametrize(
    ("model", "options", "problem"),
    [
        ("gpt-5-nano", {"temperature": 0}, "refuses --temperature"),
        ("gpt-5-nano", {"set": "top_p=0.5"}, "refuses --top-p"),
        ("gpt-5-nano", {"set": "logprobs=true"}, "refuses logprobs"),
        ("gpt-5-nano", {"reasoning_effort": "none"}, "levels are minimal"),
        ("gpt-5.4", {"temperature": 0, "reasoning_effort": "low"}, "while it reasons"),
        ("gpt-4.1", {"reasoning_effort": "low"}, "does not reason"),
        ("gpt-4.1", {"max_output_tokens": "40k"}, "above 32,768"),
        ("gpt-4.1", {"api": "responses", "choices": 2}, "one answer"),
        ("gpt-4.1", {"set": "temperature=7"}, "above 2"),
        ("gpt-4.1", {"set": "n=3"}, "--choices"),
        ("gpt-4.1", {"set": "max_tokens=3"}, "--max-output-tokens"),
        ("gpt-4.1", {"set": "messages=[]"}, "--messages"),
        ("gpt-4.1", {"set": "stream=true"}, "cannot stream"),
        ("gpt-4.1", {"set": "seed"}, "KEY=VALUE"),
        ("gpt-4.1", {"set": "stop=[END]"}, "not valid JSON"),
        ("gpt-4.1", {"set": {"stop": float("nan")}}, "cannot be written"),
        ("gpt-4.1", {"set": "temperature=1", "temperature": 0}, "Leave one out"),
        ("gpt-4.1", {"set": 'web_search_options={"a": 1}'}, "a web search"),
        ("claude-sonnet-5", {"temperature": 0}, "refuses --temperature"),
        ("claude-haiku-4-5", {"temperature": 1.5}, "above 1"),
        ("claude-haiku-4-5", {"set": "seed=1"}, "refuses a seed"),
        ("claude-haiku-4-5", {"choices": 2}, "at most 1 answer"),
        ("claude-haiku-4-5", {"reasoning_effort": "low", "max_output_tokens": 99}, "1,024"),
        ("claude-haiku-4-5", {"messages": CONVERSATION[::-1]}, "one system message"),
        ("text-embedding-3-small", {"temperature": 0}, "embeds one text"),
        ("text-embedding-3-small", {"pack": 2}, "embeds one text"),
        ("text-embedding-3-small", {"system_text": "Embed."}, "of one text"),
        ("o200k_base", {}, "only a tokenizer"),
        ("gpt-4.1,gpt-4o", {}, "one model"),
    ],
)
def test_what_would_be_refused_is_not_written(tmp_path, model, options, problem):
    with pytest.raises(InputError, match=problem):
        write_requests(texts=[TEXT], model=model, output=tmp_path / "batch", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("model", "warns"), [("gpt-5.6-terra", True), ("gpt-4.1-mini", False)])
def test_several_choices_get_a_warning_on_openais_newer_models(tmp_path, model, warns):
    result = write_requests(texts=["a"], model=model, choices=2, output=tmp_path / "batch")
    assert ("may refuse" in " ".join(result.notes)) == warns
