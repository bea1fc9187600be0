"""Time `requests` beside a bare loop that writes the same lines, as whole processes. Linux only.

    python benchmarks/write_requests.py [--requests 1000000] [--repeats 3]

The loop tokenizes each text with tiktoken, and the system message only once. It writes no index,
hashes nothing and keeps to no limit. The benchmark fails if `requests` takes over three times as
long as the loop with the `json` module, or over 500 MB. The loop with orjson is shown too.
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
# A long message would favour llmplan, since the loop's `json` is slow to write it.
SYSTEM = "Say whether this part of a speech is for the bill, against it, or neither."
MODEL = "gpt-5.4-mini"
WORDS_IN_TEXT = (10, 50)  # the fewest and the most
FRAMING_TOKENS = 10  # of a request with two messages
MOST_TIME = 3  # times that of the loop
MOST_MEGABYTES = 500


def write_corpus(path: Path, rows: int) -> None:
    """Write a table of short texts, each of which is random words from the example speeches."""
    with (EXAMPLES / "speeches.csv").open(encoding="utf-8") as stream:
        words = " ".join(row["text"] for row in csv.DictReader(stream)).split()
    generator = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text"])
        for number in range(rows):
            length = generator.randint(*WORDS_IN_TEXT)
            writer.writerow([f"t{number}", " ".join(generator.choices(words, k=length))])


def bare_loop(library: str, corpus: str, output: str) -> None:
    """Write a line for each text, and print the tokens of them all."""
    import orjson
    import tiktoken.load

    from llmplan.tokenizers.openai import rank_file

    def with_json(line: dict) -> bytes:
        return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode()

    dumps = orjson.dumps if library == "orjson" else with_json
    tiktoken.load.read_file = lambda url: rank_file(Path(url).stem)
    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    system = {"role": "system", "content": SYSTEM}
    overhead = len(encode(SYSTEM)) + FRAMING_TOKENS
    tokens = 0
    Path(output).parent.mkdir(exist_ok=True)
    with Path(corpus).open(encoding="utf-8", newline="") as rows, Path(output).open("wb") as lines:
        for row in csv.DictReader(rows):
            tokens += overhead + len(encode(row["text"]))
            body = {"model": MODEL, "messages": [system, {"role": "user", "content": row["text"]}]}
            line = {"custom_id": row["id"], "method": "POST", "url": "/v1/chat/completions"}
            lines.write(dumps(line | {"body": body}) + b"\n")
    print(tokens)


def main() -> None:
    """Print the times and the peak memory, and exit with an error if either is past its limit."""
    from speed import LLMPLAN, compare

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="Figures are medians.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "texts.csv")
        write_corpus(corpus, arguments.requests)
        # `compare` empties the cache before each round, and so the outputs too.
        outputs = Path(scratch, "outputs")
        os.environ |= {"LLMPLAN_CACHE": str(outputs), "TIKTOKEN_CACHE_DIR": ""}
        loop = [sys.executable, __file__, "loop"]
        system = Path(scratch, "system.txt")
        system.write_text(SYSTEM, "utf-8")
        design = [corpus, "--system", system, "-m", MODEL]
        commands = {
            "json and tiktoken loop": [*loop, "json", corpus, outputs / "json.jsonl"],
            "  with orjson": [*loop, "orjson", corpus, outputs / "orjson.jsonl"],
            "llmplan requests": [LLMPLAN, "requests", *design, "-o", outputs / "b", "-f", "json"],
        }
        bare, _, written = compare(commands, arguments.repeats)

    if json.loads(written.printed)["planned"]["input_tokens"] != int(bare.printed):
        sys.exit("The totals differ.")
    if written.seconds > MOST_TIME * bare.seconds:
        sys.exit(f"requests took over {MOST_TIME} times as long as the loop.")
    if written.peak_megabytes > MOST_MEGABYTES:
        sys.exit(f"requests took over {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["loop"]:
        bare_loop(*sys.argv[2:])
    else:
        main()
