"""Time llmplan beside the usual ways to count tokens, as whole processes. Linux only.

python benchmarks/speed.py [PART...] [--megabytes 300] [--repeats 3] [--ttok PATH]
"""

import argparse
import compileall
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import llmplan
from llmplan.tokenizers import openai

Command = list[object]

HERE = Path(__file__).parent
LLMPLAN = Path(sys.executable).with_name("llmplan")
BASELINES = [sys.executable, HERE / "baselines.py"]
BARE_ENGINE = [sys.executable, HERE / "bare_engine.py"]
HUB_MODEL = "openai-community/gpt2"
DESIGN = ["--prompt", HERE.parent / "examples/codebook.txt", "--output-tokens", "50"]
ONE_MODEL = ["-m", "gpt-5.4-mini"]
PLAIN_TEXT_BYTES = 60_000_000
FORMS_PRICED = ("JSON Lines", "CSV", "Parquet")
# tiktoken looks for a vocabulary in its cache under the SHA-1 of this address.
VOCABULARY_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
RANK_FILE = hashlib.sha1(VOCABULARY_URL.encode()).hexdigest()
KIBIBYTES_PER_MEGABYTE = 976.6  # Linux gives a process's peak memory in kibibytes


class ProcessTiming(NamedTuple):
    """What one process took, and what it printed."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the process, or of its largest child
    printed: str


def time_process(command: Command) -> ProcessTiming:
    """Run a command and return what it took. If it fails, so does the benchmark."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status  # or Popen would wait for it again
        stdout.seek(0)
        stderr.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{stderr.read()}")
        return ProcessTiming(
            seconds=seconds,
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            peak_megabytes=usage.ru_maxrss / KIBIBYTES_PER_MEGABYTE,
            printed=stdout.read().strip(),
        )


def compare(commands: Mapping[str, Command], repeats: int) -> list[ProcessTiming]:
    """Print and return each command's median timing, with its ratio to the first command's.

    The commands take turns, so that all meet the same machine. Each round starts with no cache.
    """
    timings: dict[str, list[ProcessTiming]] = {name: [] for name in commands}
    for _ in range(repeats):
        shutil.rmtree(os.environ["LLMPLAN_CACHE"], ignore_errors=True)
        for name, command in commands.items():
            timings[name].append(time_process(command))
    medians = [median_timing(repeated) for repeated in timings.values()]
    for name, timing in zip(commands, medians, strict=True):
        print_timing(name, timing, baseline=medians[0])
    return medians


def median_timing(timings: Sequence[ProcessTiming]) -> ProcessTiming:
    """Return the median of each figure, with what the first process printed."""
    return ProcessTiming(
        seconds=median(timing.seconds for timing in timings),
        cpu_seconds=median(timing.cpu_seconds for timing in timings),
        peak_megabytes=median(timing.peak_megabytes for timing in timings),
        printed=timings[0].printed,
    )


def print_timing(name: str, timing: ProcessTiming, baseline: ProcessTiming) -> None:
    """Print one line of a comparison, which ends in the total if the command printed one."""
    ratio = timing.seconds / baseline.seconds
    direction = ""
    if ratio > 1:
        direction = "slower"
    elif ratio < 1:
        direction = "faster"
    total = f"{int(timing.printed):>14,}" if timing.printed.isdigit() else ""
    print(
        f"{name:<24}{timing.seconds:7.2f} s{timing.cpu_seconds:7.2f} s CPU"
        f"{timing.peak_megabytes:6.0f} MB{max(ratio, 1 / ratio):6.2f}x {direction:6}{total}",
        flush=True,
    )


def check_same_totals(timings: Sequence[ProcessTiming]) -> None:
    """Stop the benchmark unless all the commands printed the same total."""
    if len({timing.printed for timing in timings}) > 1:
        sys.exit("The totals differ.")


@dataclass(frozen=True)
class Benchmark:
    """The parts of the benchmark, each of which is a public method."""

    corpus: Path
    scratch: Path
    repeats: int
    ttok: str | None

    def tiktoken(self) -> None:
        """Compare `count` and `cost`, on each form of the corpus, with a loop over tiktoken."""
        forms = self._forms
        count = [LLMPLAN, "count", "--recount", "--total"]
        counts = {
            "json and tiktoken loop": [*BASELINES, "tiktoken", "o200k_base", self.corpus],
            "fastokens alone": [*BARE_ENGINE, self.scratch / RANK_FILE, self.corpus],
            **{f"count, {name}": [*count, path] for name, path in forms.items()},
            "count, --jobs 1": [*count, self.corpus, "--jobs", 1],
        }
        cost = [LLMPLAN, "cost", *DESIGN, "--recount"]
        costs = {f"cost, {name}": [*cost, forms[name], *ONE_MODEL] for name in FORMS_PRICED}
        costs["cost, default models"] = [*cost, self.corpus]
        timings = compare(counts | costs, self.repeats)
        check_same_totals(timings[: len(counts)])

    def serial(self) -> None:
        """Print how much of the work on each form of the corpus cannot be shared among cores."""
        for name, path in self._forms.items():
            timing = time_process([sys.executable, HERE / "serial_share.py", path])
            print(f"{name:<24}{timing.printed}", flush=True)

    def plain(self) -> None:
        """Compare `count` with ttok, on 60 MB of the text as one plain file.

        ttok reads no JSON, and holds all its input in memory.
        """
        if not self.ttok:
            print("Skipped: install ttok, or give its path with --ttok.")
            return
        text = self.scratch / "text.txt"
        with self.corpus.open("rb") as lines, text.open("wb") as stream:
            for line in lines:
                stream.write(json.loads(line)["text"].encode() + b"\n")
                if stream.tell() >= PLAIN_TEXT_BYTES:
                    break
        count = [LLMPLAN, "count", text, "--recount", "--total"]
        commands = {
            "ttok": [self.ttok, "-m", "gpt-4o", "--allow-special", "-i", text],
            "llmplan count": count,
            "  by line": [*count, "--input-format", "lines"],
        }
        check_same_totals(compare(commands, self.repeats)[:2])  # lines lose their line ends

    def transformers(self) -> None:
        """Compare `count` with `AutoTokenizer`, once only, since that takes minutes."""
        # Tokenizing any word fetches the tokenizer, which is then no part of the times.
        time_process([LLMPLAN, "tokenize", "download", "-m", HUB_MODEL])
        count = [LLMPLAN, "count", self.corpus, "-m", HUB_MODEL, "--recount", "--total"]
        commands = {
            "AutoTokenizer": [*BASELINES, "transformers", HUB_MODEL, self.corpus],
            "llmplan count": count,
        }
        check_same_totals(compare(commands, repeats=1))

    def memory(self) -> None:
        """Compare peak memory at three sizes. The ten copies bring no new words."""
        copies = [shutil.copy(self.corpus, self.scratch / f"{copy}.jsonl") for copy in range(10)]
        count = [LLMPLAN, "count", "--recount", "--total"]
        commands = {
            "a tenth": [*count, self._first_share(0.1)],
            "the corpus": [*count, self.corpus],
            "ten times": [*count, *copies],
        }
        compare(commands, repeats=1)

    def models(self) -> None:
        """Compare `cost` for one model with `cost` for twenty that share its tokenizer."""
        models = {
            f"m{number}": {
                "tokenizer": "o200k_base",
                "context_window": 128_000,
                "price": {"input": 1 + number, "output": 4},
            }
            for number in range(20)
        }
        overlay = self.scratch / "m.yaml"
        overlay.write_text(json.dumps({"version": 1, "models": models}))
        cost = [LLMPLAN, "cost", self.corpus, *DESIGN, "--recount", "--catalogue", overlay]
        commands = {"one model": [*cost, "-m", "m0"], "twenty": [*cost, "-m", ",".join(models)]}
        compare(commands, self.repeats)

    def cache(self) -> None:
        """Compare a first `cost` with a second, which finds the lengths in the cache."""
        model_flags = {"One model": ONE_MODEL, "The default models": []}
        for title, flags in model_flags.items():
            print(title)
            cost = [LLMPLAN, "cost", self.corpus, *DESIGN, *flags]
            small = [LLMPLAN, "cost", self._first_documents(), *DESIGN, *flags]
            commands = {"200 documents": small, "first cost": cost, "second cost": cost}
            compare(commands, self.repeats)

    def startup(self) -> None:
        """Compare small jobs with the imports that no such program could do without."""
        cost = [LLMPLAN, "cost", self._first_documents(), *DESIGN]
        commands = {
            "imports alone": [sys.executable, "-c", "import typer, pydantic, rich.table, yaml"],
            "memory llama-3.1-8b": [LLMPLAN, "memory", "llama-3.1-8b"],
            "cost, one model": [*cost, *ONE_MODEL],
            "cost, default models": cost,
        }
        compare(commands, repeats=3 * self.repeats)  # short times vary more

    @cached_property
    def _forms(self) -> dict[str, Path]:
        """The corpus in each of its forms, by a name for that form."""
        time_process([sys.executable, HERE / "other_forms.py", self.corpus, self.scratch])
        return {
            "JSON Lines": self.corpus,
            "CSV": self.scratch / "corpus.csv",
            "Parquet": self.scratch / "corpus.parquet",
            "one row group": self.scratch / "one-group.parquet",
            "folder": self.scratch / "files",
        }

    def _first_documents(self) -> Path:
        """Return a file of the corpus's first 200 documents."""
        path = self.scratch / "200.jsonl"
        with self.corpus.open("rb") as lines:
            path.write_bytes(b"".join(islice(lines, 200)))
        return path

    def _first_share(self, share: float) -> Path:
        """Return a file of the corpus's first lines, up to this share of its bytes."""
        path = self.scratch / f"{share}.jsonl"
        wanted_bytes = share * self.corpus.stat().st_size
        with self.corpus.open("rb") as lines, path.open("wb") as stream:
            while stream.tell() < wanted_bytes:
                stream.write(next(lines))
        return path


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


def parse_arguments() -> argparse.Namespace:
    """Return the command line's arguments."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--megabytes", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=3, help="Figures are medians.")
    parser.add_argument("--ttok", default=shutil.which("ttok"))
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in PARTS:
            parser.error(f"no part named {part}")
    return arguments


def build_corpus(megabytes: int) -> Path:
    """Return the corpus, built in another process: a child's peak memory starts at its parent's."""
    command = [sys.executable, HERE / "corpus.py", str(megabytes)]
    finished = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return Path(finished.stdout.removesuffix("\n"))


def main() -> None:
    """Run the parts that the command line names, or all of them."""
    arguments = parse_arguments()
    corpus = build_corpus(arguments.megabytes)
    print(corpus.name, corpus.with_suffix(".json").read_text())
    print(len(os.sched_getaffinity(0)), "cores, Python", sys.version.split()[0])
    compileall.compile_dir(Path(llmplan.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory(dir=corpus.parent) as folder:
        scratch = Path(folder)
        (scratch / RANK_FILE).write_bytes(openai.rank_file("o200k_base"))
        os.environ.update(TIKTOKEN_CACHE_DIR=folder, LLMPLAN_CACHE=str(scratch / "cache"))
        benchmark = Benchmark(corpus, scratch, arguments.repeats, arguments.ttok)
        for part in arguments.parts or PARTS:
            print(f"\n{part}")
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
