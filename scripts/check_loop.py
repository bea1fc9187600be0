"""Send the files that `requests` writes to a local server, and compare its usage with the plan.

    llama-server --jinja --model SmolLM2-135M-Instruct.gguf --port 8080 --ctx-size 8192
    python scripts/check_loop.py --port 8080

Any OpenAI-compatible server will do. Only this machine's own address is used. For each design the
script prices it, writes its requests, sends them, and reads the results as `bill` does. It fails if
a request goes unanswered, or if the recorded input is more than 1% from the prediction.
"""

import argparse
import json
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import llmplan

EXAMPLES = Path(__file__).parents[1] / "examples"
DESIGNS = EXAMPLES / "designs"
SPEECHES = EXAMPLES / "speeches.csv"
TOLERANCE = 0.01
OUTPUT = {"output_tokens": 4, "max_output_tokens": 4}
SECONDS_TO_WAIT = 600

TRIALS = {
    "a codebook": {"corpus": SPEECHES, "prompt": EXAMPLES / "codebook.txt"},
    "slots": {"corpus": SPEECHES, "prompt": DESIGNS / "speaker.txt"},
    "worked examples": {
        "corpus": SPEECHES,
        "prompt": DESIGNS / "relevance.txt",
        "examples": DESIGNS / "worked.csv",
    },
    "a conversation": {"corpus": SPEECHES, "messages": DESIGNS / "second-thoughts.yaml"},
    "personas, twice": {
        "corpus": DESIGNS / "personas.csv",
        "system": DESIGNS / "persona.txt",
        "prompt": DESIGNS / "question.txt",
        "runs": 2,
    },
    "packs of four": {"corpus": SPEECHES, "prompt": DESIGNS / "relevance.txt", "pack": 4},
    "chunks": {"corpus": SPEECHES, "prompt": DESIGNS / "relevance.txt", "window": 160},
}


def send(request, port):
    """Return a request's result as a line of OpenAI's batch output."""
    call = urllib.request.Request(
        f"http://127.0.0.1:{port}{request['url']}",
        json.dumps(request["body"]).encode(),
        {"Content-Type": "application/json"},
    )
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(call, timeout=SECONDS_TO_WAIT) as reply:
            response = {"status_code": reply.status, "body": json.load(reply)}
    except urllib.error.HTTPError as error:
        response = {"status_code": error.code, "body": {"error": {"message": error.reason}}}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def run_trial(design, model, port, folder):
    """Return the input that `hours` plans for a design, and the bill of really running it."""
    options = design | OUTPUT | {"models": model}
    [planned] = llmplan.estimate_hours(**options, tokens_per_second=1).rows
    llmplan.write_requests(**options, output=folder / "batch")
    with (folder / "results.jsonl").open("w", encoding="utf-8") as results:
        for file in sorted((folder / "batch").glob("requests-*.jsonl")):
            for line in file.read_bytes().splitlines():
                print(json.dumps(send(json.loads(line), port)), file=results)
    [bill] = llmplan.read_bill(
        folder / "results.jsonl", requests=folder / "batch", model=model
    ).rows
    return planned.input_tokens, bill


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    print(f"{'Design':18}{'Requests':>9}{'Planned':>9}{'Written':>9}{'Recorded':>9}")
    holds = True
    for name, design in TRIALS.items():
        with tempfile.TemporaryDirectory() as folder:
            planned, bill = run_trial(design, arguments.model, arguments.port, Path(folder))
        figures = bill.requests, planned, bill.predicted_input_tokens, bill.input_tokens
        print(f"{name:18}" + "".join(f"{figure:9,}" for figure in figures), flush=True)
        is_close = abs(bill.input_tokens / bill.predicted_input_tokens - 1) <= TOLERANCE
        holds = holds and is_close and not (bill.failed or bill.missing)
    sys.exit(0 if holds else "The recorded usage is not what was predicted.")


if __name__ == "__main__":
    main()
