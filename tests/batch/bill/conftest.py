"""Lines of results, made with the providers' own types so that they have the real shapes."""

import json

import pytest
from anthropic.types.messages import MessageBatchIndividualResponse
from google.genai.types import GenerateContentResponse
from openai.types import CreateEmbeddingResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

CHRISTMAS = 1_798_200_000  # 25 December 2026, at noon in UTC

# Round prices, so that a reader can work out each bill by hand.
OVERLAY = """\
version: 1
models:
  round:
    provider: openai
    tokenizer: o200k_base
    context_window: 1000000
    reasoning: true
    default_effort: none
    price:
      input: 2
      output: 20
      cache_read: 0.2
      cache_write: 2.5
      batch: {input: 1, output: 10, cache_read: 0.1}
      long: {above: 200000, input: 4, output: 30, batch: {input: 2, output: 15}}
    price_before:
      2026-06-01: {input: 6, output: 60, batch: {input: 3, output: 30}}
"""


class Lines:
    @staticmethod
    def wrapped(id, body, round=1, status=200):
        response = {"status_code": status, "request_id": f"req_{id}_{round}", "body": body}
        return {
            "id": f"batch_req_{id}_{round}",
            "custom_id": id,
            "response": response,
            "error": None,
        }

    def chat(self, id, text="yes", *, tokens=(100, 10), finish="stop", round=1, usage=(), **keys):
        choices = [
            {
                "index": index,
                "finish_reason": finish,
                "message": {"role": "assistant", "content": each},
            }
            for index, each in enumerate([text] if isinstance(text, str) else text)
        ]
        counts = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        body = {
            "id": f"chatcmpl-{id}-{round}",
            "object": "chat.completion",
            "created": CHRISTMAS,
            "model": "round",
            "choices": choices,
            "usage": counts | {"total_tokens": sum(tokens)} | dict(usage),
        }
        return self.wrapped(id, ChatCompletion(**body | keys).model_dump(mode="json"), round)

    def failure(self, id, round=1):
        return self.wrapped(id, {"error": {"message": "Overloaded."}}, round, status=500)

    def responses(self, id, content, **keys):
        message = {"id": "m", "type": "message", "role": "assistant", "status": "completed"}
        body = {
            "id": f"resp_{id}",
            "object": "response",
            "created_at": CHRISTMAS,
            "model": "round",
            "status": "completed",
            "output": [
                {"id": "r", "type": "reasoning", "summary": []},
                message | {"content": content},
            ],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 1000,
                "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 200},
                "output_tokens": 70,
                "output_tokens_details": {"reasoning_tokens": 64},
                "total_tokens": 1070,
            },
        }
        return self.wrapped(id, Response(**body | keys).model_dump(mode="json"))

    def embedding(self, id):
        body = CreateEmbeddingResponse(
            object="list",
            model="text-embedding-3-small",
            data=[{"object": "embedding", "index": 0, "embedding": [0.5]}],
            usage={"prompt_tokens": 1000, "total_tokens": 1000},
        )
        return self.wrapped(id, body.model_dump(mode="json"))

    @staticmethod
    def anthropic(id, result=None, *, stop="end_turn", **usage):
        message = {
            "id": f"msg_{id}",
            "type": "message",
            "role": "assistant",
            "model": "claude-haiku-4-5-20251001",
            "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": ""},
                {"type": "text", "text": "yes"},
            ],
            "stop_reason": stop,
            "usage": {"input_tokens": 100, "output_tokens": 10} | usage,
        }
        result = result or {"type": "succeeded", "message": message}
        return MessageBatchIndividualResponse(custom_id=id, result=result).model_dump(mode="json")

    @staticmethod
    def gemini(id, *, finish="STOP", as_sent=True, **keys):
        parts = [{"text": "Hm.", "thought": True}, {"text": "yes"}]
        body = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finish_reason": finish}],
            "model_version": "gemini-2.5-flash-lite",
            "usage_metadata": {
                "prompt_token_count": 1000,
                "cached_content_token_count": 600,
                "candidates_token_count": 6,
                "thoughts_token_count": 64,
                "total_token_count": 1070,
            },
        }
        response = GenerateContentResponse(**body | keys)
        dumped = response.model_dump(mode="json", by_alias=as_sent, exclude_none=as_sent)
        return {"key": id, "response": dumped}

    @staticmethod
    def request(id, text="Order, order.", model="round"):
        body = {"model": model, "messages": [{"role": "user", "content": text}]}
        return {"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": body}


@pytest.fixture(scope="session")
def lines():
    return Lines()


@pytest.fixture
def jsonl(write):
    """Writes records to a file, one a line."""
    return lambda name, *records: write(name, "".join(json.dumps(each) + "\n" for each in records))


@pytest.fixture(autouse=True)
def round_prices(own_environment, write, monkeypatch):
    monkeypatch.setenv("LLMPLAN_CATALOGUE", str(write("round.yaml", OVERLAY)))
