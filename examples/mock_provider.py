"""Print made-up results for files of OpenAI chat requests, to try `llmplan bill` without paying.

    python examples/mock_provider.py batch/requests-001.jsonl > results.jsonl

No model is asked. The results come in reverse order, and every eighth request fails.
"""

import fileinput
import json

import llmplan

FAILS_EVERY = 8
ANSWERS = ("support", "oppose", "undecided")
ANSWER_TOKENS = 12
REASONING_TOKENS = 192
TOKENS_A_MESSAGE = 4  # OpenAI's framing
TOKENS_A_REQUEST = 2
CREATED = 1_798_200_000  # 25 December 2026


def respond(request, number):
    """Return the response to the request at this place in the files."""
    if number % FAILS_EVERY == 0:
        return {"status_code": 500, "body": {"error": {"message": "The server had an error."}}}
    texts = [message["content"] for message in request["messages"]]
    [counted] = llmplan.count_tokens(texts=texts, models="o200k_base").rows
    reasoning = 0 if request.get("reasoning_effort", "none") == "none" else REASONING_TOKENS
    usage = {
        "prompt_tokens": counted.tokens + len(texts) * TOKENS_A_MESSAGE + TOKENS_A_REQUEST,
        "completion_tokens": ANSWER_TOKENS + reasoning,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    message = {"role": "assistant", "content": ANSWERS[number % len(ANSWERS)]}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    body = {"model": request["model"], "created": CREATED, "choices": choices, "usage": usage}
    return {"status_code": 200, "body": body}


with fileinput.input(encoding="utf-8") as stream:
    lines = [json.loads(line) for line in stream]
for number, line in reversed(list(enumerate(lines, 1))):
    response = respond(line["body"], number)
    print(json.dumps({"custom_id": line["custom_id"], "response": response, "error": None}))
