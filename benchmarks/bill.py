"""Time `bill` beside bare loops over the same files, as whole processes. Linux only.

    python benchmarks/bill.py [--results 1000000] [--repeats 3]

It fails if `bill` takes over three times as long as the loop with the `json` module, or over
500 MB. The loop with orjson, which is llmplan's own parser, is shown too.
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
MODEL = "gpt-5.4-mini"
SYSTEM = "Say whether this part of a speech is for the bill, against it, or neither."
WORDS_IN_TEXT = (10, 80)  # the fewest and the most
REASONING_TOKENS = (0, 500)
FRAMING_TOKENS = 10
SHARE_FAILED = 0.01
FIRST_SECOND = 1_797_000_000
MOST_TIME = 3  # times that of the loop
MOST_MEGABYTES = 500


def write_inputs(folder: Path, count: int) -> None:
    """Write requests.jsonl, and results.jsonl in another order, with every key that OpenAI has."""
    with (HERE.parent / "examples/speeches.csv").open(encoding="utf-8") as stream:
        words = " ".join(row["text"] for row in csv.DictReader(stream)).split()
    generator = random.Random(0)
    with (folder / "requests.jsonl").open("w", encoding="utf-8") as requests:
        for number in range(count):
            text = " ".join(generator.choices(words, k=generator.randint(*WORDS_IN_TEXT)))
            messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]
            line = {"custom_id": f"d{number}", "method": "POST", "url": "/v1/chat/completions"}
            line["body"] = {"model": MODEL, "messages": messages}
            print(json.dumps(line, ensure_ascii=False), file=requests)
    with (folder / "results.jsonl").open("w", encoding="utf-8") as results:
        for number in reversed(range(count)):
            print(json.dumps(result_line(number, generator)), file=results)


def result_line(number: int, generator: random.Random) -> dict:
    """Return a made-up result for one request."""
    input, reasoning = generator.randint(40, 200), generator.randint(*REASONING_TOKENS)
    message = {"role": "assistant", "content": "against", "refusal": None, "annotations": []}
    body = {
        "id": f"chatcmpl-{generator.randbytes(14).hex()}",
        "object": "chat.completion",
        "created": FIRST_SECOND + number // 100,
        "model": "gpt-5.4-mini-2026-03-17",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": input,
            "completion_tokens": reasoning + 10,
            "total_tokens": input + reasoning + 10,
            "prompt_tokens_details": {"cached_tokens": 0, "audio_tokens": 0},
            "completion_tokens_details": {
                "reasoning_tokens": reasoning,
                "audio_tokens": 0,
                "accepted_prediction_tokens": 0,
                "rejected_prediction_tokens": 0,
            },
        },
        "service_tier": "default",
        "system_fingerprint": None,
    }
    response = {"status_code": 200, "request_id": generator.randbytes(16).hex(), "body": body}
    if generator.random() < SHARE_FAILED:
        response |= {"status_code": 500, "body": {"error": {"message": "The server had an error."}}}
    line_id = f"batch_req_{generator.randbytes(16).hex()}"
    return {"id": line_id, "custom_id": f"d{number}", "response": response, "error": None}


def bare_loop(parser: str, results: str, requests: str | None = None) -> None:
    """Print the recorded tokens. With requests, tokenize those that were answered too."""
    loads = import_module(parser).loads
    answered = set()
    recorded = predicted = 0
    with Path(results).open("rb") as lines:
        for line in map(loads, lines):
            if usage := line["response"]["body"].get("usage"):
                answered.add(line["custom_id"])
                recorded += usage["prompt_tokens"] + usage["completion_tokens"]
    if requests:
        import tiktoken.load

        from llmplan.tokenizers.openai import rank_file

        tiktoken.load.read_file = lambda url: rank_file(Path(url).stem)
        encode = tiktoken.get_encoding("o200k_base").encode_ordinary
        predicted = len(answered) * (len(encode(SYSTEM)) + FRAMING_TOKENS)
        with Path(requests).open("rb") as lines:
            for line in map(loads, lines):
                if line["custom_id"] in answered:
                    predicted += len(encode(line["body"]["messages"][-1]["content"]))
    print(json.dumps([recorded, predicted]))


def main() -> None:
    from speed import LLMPLAN, compare

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ |= {"LLMPLAN_CACHE": str(folder / "cache"), "TIKTOKEN_CACHE_DIR": ""}
        write_inputs(folder, arguments.results)
        results, requests = folder / "results.jsonl", folder / "requests.jsonl"
        loop = [sys.executable, __file__, "loop"]
        for files, flags in (([results], []), ([results, requests], ["--requests", requests])):
            bill = [LLMPLAN, "bill", results, *flags, "--format", "json"]
            commands = {
                "json loop": [*loop, "json", *files],
                "orjson loop": [*loop, "orjson", *files],
                "llmplan bill": bill,
            }
            if flags:
                outputs = ["--retry", folder / "again.jsonl", "--answers", folder / "answers.csv"]
                commands["  --retry --answers"] = [*bill, *outputs]
            print("With the requests, tokenized:" if flags else "The results alone:")
            bare, _, timing, *others = compare(commands, arguments.repeats)
            [row] = json.loads(timing.printed)["rows"]
            tokens = [
                row["input_tokens"] + row["output_tokens"],
                row["predicted_input_tokens"] or 0,
            ]
            if tokens != json.loads(bare.printed):
                sys.exit(f"The totals differ: {tokens} and {bare.printed}.")
            holds &= timing.seconds <= MOST_TIME * bare.seconds
            holds &= all(each.peak_megabytes < MOST_MEGABYTES for each in (timing, *others))
    sys.exit(0 if holds else "Too slow, or too large.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["loop"]:
        bare_loop(*sys.argv[2:])
    else:
        main()
