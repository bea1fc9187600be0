"""Count a JSON Lines corpus with fastokens and nothing else, and print the total. Linux only.

python benchmarks/bare_engine.py RANK_FILE CORPUS

This is the least time that llmplan could take. It has a process for each core, as llmplan does. But
it has no flags, checks no count against the reference, hashes no file and keeps no length.
"""

import os
import sys
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import fastokens
import orjson

RANGE_BYTES = 1_000_000
BYTES_PER_ID = 4


@cache
def engine(rank_file: str) -> Any:
    """Return this process's engine for o200k_base."""
    return fastokens.Tokenizer.from_tiktoken(rank_file, special_tokens={}, encoding="o200k_base")


def count_range(rank_file: str, corpus: Path, start: int) -> int:
    """Return the tokens of the lines that start within a range of bytes."""
    with corpus.open("rb") as stream:
        if start:
            stream.seek(start - 1)
            stream.readline()  # the rest of a line that belongs to the range before
        block = stream.read(max(start + RANGE_BYTES - stream.tell(), 0))
        if block and not block.endswith(b"\n"):
            block += stream.readline()
    texts = [orjson.loads(line)["text"] for line in block.splitlines()]
    ids, _ = engine(rank_file).encode_batch_flat(texts, split_special_tokens=True)
    return len(ids) // BYTES_PER_ID


def main() -> None:
    """Print the total for the rank file and corpus on the command line."""
    rank_file, corpus = sys.argv[1], Path(sys.argv[2])
    os.environ["FASTOKENS_BPE_THREADS"] = "1"
    starts = range(0, corpus.stat().st_size, RANGE_BYTES)
    with Pool(len(os.sched_getaffinity(0))) as pool:
        print(sum(pool.imap_unordered(partial(count_range, rank_file, corpus), starts)))


if __name__ == "__main__":
    main()
