"""What the body of a request asks for, in the shape that each provider gives it."""

from collections.abc import Mapping, Sequence
from typing import Any

from llmplan.batchfiles.count.tools import built_in_tool
from llmplan.batchfiles.read.messages import ConversationReader
from llmplan.batchfiles.read.values import (
    LONGEST_QUOTED,
    UncountableInputError,
    UnreadableRequestError,
    as_object,
    as_objects,
    as_text,
    as_whole_number,
    check_depth,
    either_case,
)
from llmplan.batchfiles.request import OPEN_BUDGET, Api, BatchRequest

# Keys of a request that bring in input, or charges, of which its line says nothing.
_UNCOUNTABLE = {
    "previous_response_id": "a `previous_response_id`",
    "conversation": "a stored `conversation`",
    "prompt": "a stored `prompt`",
    "cached_content": "cached content",
    "cachedContent": "cached content",
    "web_search_options": "a web search",
    "data_sources": "a search of `data_sources`",
    "mcp_servers": "the tools of `mcp_servers`",
    "documents": "a list of `documents`",
    "audio": "a request for audio",
}
# Keys that may raise the bill above that of the text.
_UNCOUNTED_KEYS = frozenset({"prediction", "speed", "inference_geo", "service_tier"})
_AT_USUAL_PRICE = (None, "auto", "default", "standard", "standard_only", "global")


def openai_request(id: str | None, url: str, body: dict[str, Any]) -> BatchRequest:
    """Return a request of OpenAI's, or of Azure, Mistral or vLLM, which follow it."""
    endpoint = url.partition("?")[0].rstrip("/")
    api: Api = "openai" if endpoint.startswith(("/v1/", "v1/")) else "azure"
    if not url:  # on Mistral the job names the endpoint
        api = "mistral"
        endpoint = "chat/completions" if "messages" in body else "embeddings"
    if endpoint.endswith("chat/completions"):
        return _chat(id, api, body)
    if endpoint.endswith("responses"):
        return _responses(id, body)
    if endpoint.endswith("embeddings"):
        return _embedding(id, api, body)
    raise UncountableInputError(f"the endpoint {url[:LONGEST_QUOTED]!r}")


def _chat(id: str | None, api: Api, body: dict[str, Any]) -> BatchRequest:
    conversation = ConversationReader()
    for message in as_objects(body.get("messages"), "messages"):
        conversation.add_message(message)
    schema = None
    if "response_format" in body:
        response_format = as_object(body["response_format"], "response_format")
        schema = _schema(as_object(response_format.get("json_schema"), "json_schema"))
    effort = body.get("reasoning_effort")
    if "reasoning" in body:  # as OpenRouter has it
        effort = effort or as_object(body["reasoning"], "reasoning").get("effort")
    if "chat_template_kwargs" in body:  # as vLLM has it
        for_template = as_object(body["chat_template_kwargs"], "chat_template_kwargs")
        if for_template.get("enable_thinking") is False:
            effort = "none"
    limit_key = "max_completion_tokens" if body.get("max_completion_tokens") else "max_tokens"
    return _request(
        id,
        api,
        body,
        conversation,
        schema=schema,
        choices=as_whole_number(body.get("n"), "n") or 1,
        effort=effort,
        limit=as_whole_number(body.get(limit_key), limit_key),
    )


def _responses(id: str | None, body: dict[str, Any]) -> BatchRequest:
    conversation = ConversationReader()
    if instructions := as_text(body.get("instructions"), "instructions"):
        conversation.add("system", instructions)
    if type(body.get("input")) is str:
        conversation.add("user", body["input"])
    else:
        for item in as_objects(body.get("input"), "input"):
            conversation.add_item(item)
    reasoning = as_object(body.get("reasoning"), "reasoning")
    if reasoning.get("mode") == "pro":
        conversation.uncounted += ("the reasoning mode `pro`",)
    text_format = as_object(as_object(body.get("text"), "text").get("format"), "format")
    return _request(
        id,
        "responses",
        body,
        conversation,
        schema=_schema(text_format),
        effort=reasoning.get("effort"),
        limit=as_whole_number(body.get("max_output_tokens"), "max_output_tokens"),
    )


def _embedding(id: str | None, api: Api, body: dict[str, Any]) -> BatchRequest:
    inputs = body.get("input", body.get("inputs"))
    if inputs is None or inputs == []:
        raise UnreadableRequestError("it has no `messages` or `input`")
    if type(inputs) is not list or _is_token_array(inputs):
        inputs = [inputs]
    conversation = ConversationReader()
    token_arrays = []
    for text in inputs:
        if _is_token_array(text):
            token_arrays.append(len(text))
        else:
            conversation.add("user", as_text(text, "input"))
    model = as_text(body.get("model"), "model") or None
    return BatchRequest(
        id, api, model, conversation.messages, is_embedding=True, token_arrays=token_arrays
    )


def anthropic_request(id: str | None, params: dict[str, Any]) -> BatchRequest:
    """Return a request of Anthropic's."""
    conversation = ConversationReader()
    for tool in as_objects(params.get("tools"), "tools"):
        if tool.get("cache_control"):  # the tools come before all the messages
            conversation.mark(tool["cache_control"], message=0, characters=0)
    if params.get("system"):
        conversation.add("system", params["system"])
    for message in as_objects(params.get("messages"), "messages"):
        conversation.add_message(message)
    if params.get("cache_control") and conversation.messages:  # this marks the end of the request
        last = len(conversation.messages) - 1
        conversation.mark(params["cache_control"], last, len(conversation.messages[last].content))
    output = as_object(params.get("output_config"), "output_config")
    if output.get("task_budget"):
        conversation.uncounted += ("a `task_budget`",)
    thinking = as_object(params.get("thinking"), "thinking")
    budget = as_whole_number(thinking.get("budget_tokens"), "budget_tokens", least=0)
    if thinking.get("type") == "disabled":
        budget = 0
    elif thinking and budget is None:
        budget = OPEN_BUDGET
    return _request(
        id,
        "anthropic",
        params,
        conversation,
        schema=_schema(as_object(output.get("format") or params.get("output_format"), "format")),
        effort=output.get("effort"),
        limit=as_whole_number(params.get("max_tokens"), "max_tokens", least=0),
        budget=budget,
    )


def gemini_request(id: str | None, request: dict[str, Any]) -> BatchRequest:
    """Return a request of Google's, for the Gemini API or Vertex AI."""
    conversation = ConversationReader()
    model = as_text(request.get("model"), "model").rpartition("models/")[2] or None
    if "content" in request:
        conversation.add_content("user", request["content"])
        return BatchRequest(id, "gemini", model, conversation.messages, is_embedding=True)
    # The SDK's own requests have every setting under `config`.
    config = either_case(request, "generation_config", "generationConfig")
    settings = request | as_object(request.get("config"), "config") | {"model": model}
    settings |= as_object(config, "generation_config")
    if system := either_case(settings, "system_instruction", "systemInstruction"):
        conversation.add_content("system", system)
    contents = request.get("contents") or []
    for content in contents if type(contents) is list else [contents]:
        role = content.get("role") if type(content) is dict else None
        conversation.add_content(role or "user", content)
    modalities = str(either_case(settings, "response_modalities", "responseModalities")).lower()
    if "image" in modalities or "audio" in modalities:
        raise UncountableInputError("a request for an image or audio")
    schema = either_case(settings, "response_schema", "responseSchema")
    schema = schema or either_case(settings, "response_json_schema", "responseJsonSchema")
    thinking = as_object(either_case(settings, "thinking_config", "thinkingConfig"), "thinking")
    budget = either_case(thinking, "thinking_budget", "thinkingBudget")
    choices = either_case(settings, "candidate_count", "candidateCount")
    limit = either_case(settings, "max_output_tokens", "maxOutputTokens")
    return _request(
        id,
        "gemini",
        settings,
        conversation,
        schema=_schema({"schema": schema}),
        choices=as_whole_number(choices, "candidate_count") or 1,
        effort=either_case(thinking, "thinking_level", "thinkingLevel"),
        limit=as_whole_number(limit, "max_output_tokens"),
        budget=as_whole_number(budget, "thinking_budget", least=OPEN_BUDGET),
    )


def _request(
    id: str | None,
    api: Api,
    body: dict[str, Any],
    conversation: ConversationReader,
    *,
    schema: Mapping[str, Any] | None,
    effort: Any,
    limit: int | None,
    choices: int = 1,
    budget: int | None = None,
) -> BatchRequest:
    """Return a request for an answer, with the keys of its body that all the providers share."""
    for key in body:
        if key in _UNCOUNTABLE and body[key] not in (None, "", []):
            raise UncountableInputError(_UNCOUNTABLE[key])
        if key in _UNCOUNTED_KEYS and body[key] not in _AT_USUAL_PRICE:
            conversation.uncounted += (f"a setting of `{key}`",)
    if not conversation.messages:
        raise UnreadableRequestError("it has no messages")
    tools = _tools(body)
    return BatchRequest(
        id,
        api,
        as_text(body.get("model"), "model") or None,
        conversation.messages,
        schema=schema,
        tools=tools,
        choices=choices,
        effort=as_text(effort, "effort").lower() or None,
        max_output_tokens=limit,
        thinking_budget=budget,
        forces_tool=bool(tools) and _forces_tool(body.get("tool_choice")),
        cache_marks=conversation.cache_marks,
        names=conversation.names,
        tool_turns=conversation.tool_turns,
        joins=conversation.joins,
        uncounted=conversation.uncounted,
    )


def _tools(body: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
    written = body.get("tools") or body.get("functions")
    if not written:
        return ()
    tools = as_objects(written, "tools")
    check_depth(tools, "its tools")
    if name := built_in_tool(tools):
        raise UncountableInputError(f"the built-in tool {name[:LONGEST_QUOTED]!r}")
    return tools


def _forces_tool(choice: Any) -> bool:
    kind = choice.get("type") if type(choice) is dict else choice
    return kind in ("any", "required", "tool", "function")


def _schema(settings: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the `schema` among these settings, with any name and description."""
    if settings.get("schema") is None:
        return None
    schema = {key: settings[key] for key in ("name", "description", "schema") if key in settings}
    check_depth(schema, "its schema")
    return schema


def _is_token_array(value: Any) -> bool:
    return type(value) is list and all(type(token) is int for token in value)
