"""Time `cost` on a batch file beside a bare loop that parses and tokenizes it. Linux only.

    python benchmarks/price_requests.py [--requests 1000000] [--repeats 3]

The loop uses `json` and tiktoken, and tokenizes the shared system message only once. It fails if
`cost` takes over three times as long, or over 500 MB, or if the two count different inputs.
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
MODEL = "gpt-5.4-mini"
SYSTEM = "Say whether this part of a speech is for the bill, against it, or neither."
FRAMING_TOKENS = 10  # 4 for each of the two messages, and 2 for the request
# The fewest and the most words. Short texts are the hard case, since parsing is then most of it.
WORDS_BY_KIND = {"posts": (5, 40), "paragraphs": (40, 200)}
MOST_TIME = 3  # times that of the loop
MOST_MEGABYTES = 500


def write_requests(path: Path, count: int, words_in_text: tuple[int, int]) -> None:
    """Write OpenAI's lines, each with a text of words drawn from the example speeches."""
    with (HERE.parent / "examples/speeches.csv").open(encoding="utf-8") as stream:
        words = " ".join(row["text"] for row in csv.DictReader(stream)).split()
    generator = random.Random(0)
    with path.open("w", encoding="utf-8") as stream:
        for number in range(count):
            text = " ".join(generator.choices(words, k=generator.randint(*words_in_text)))
            messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]
            line = {"custom_id": f"d{number}", "method": "POST", "url": "/v1/chat/completions"}
            line["body"] = {"model": MODEL, "messages": messages, "max_completion_tokens": 500}
            print(json.dumps(line, ensure_ascii=False), file=stream)


def bare_loop(path: str) -> None:
    """Print the input tokens of the requests in a file."""
    import tiktoken

    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    shared = len(encode(SYSTEM)) + FRAMING_TOKENS
    total = 0
    with Path(path).open(encoding="utf-8") as lines:
        for line in map(json.loads, lines):
            total += shared + len(encode(line["body"]["messages"][-1]["content"]))
    print(total)


def main() -> None:
    """Print the times and the peak memory, and exit with an error if either is past its limit."""
    import hashlib

    from speed import LLMPLAN, VOCABULARY_URL, compare

    from llmplan.tokenizers.openai import rank_file

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="Figures are medians.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cached_vocabulary = folder / hashlib.sha1(VOCABULARY_URL.encode()).hexdigest()
        cached_vocabulary.write_bytes(rank_file("o200k_base"))
        os.environ.update(TIKTOKEN_CACHE_DIR=scratch, LLMPLAN_CACHE=str(folder / "cache"))
        path = folder / "requests.jsonl"
        for kind, words_in_text in WORDS_BY_KIND.items():
            write_requests(path, arguments.requests, words_in_text)
            print(f"{arguments.requests:,} {kind}:")
            commands = {
                "json and tiktoken loop": [sys.executable, __file__, "loop", path],
                "llmplan cost": [LLMPLAN, "cost", path, "--format", "json"],
            }
            bare, costing = compare(commands, arguments.repeats)
            [row] = json.loads(costing.printed)["rows"]
            if row["input_tokens"] != int(bare.printed):
                sys.exit("The totals differ.")
            if costing.seconds > MOST_TIME * bare.seconds:
                sys.exit(f"cost took over {MOST_TIME} times as long as the loop.")
            if costing.peak_megabytes > MOST_MEGABYTES:
                sys.exit(f"cost took over {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["loop"]:
        bare_loop(sys.argv[2])
    else:
        main()
