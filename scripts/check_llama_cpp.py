"""Compare `llmplan memory` with the sizes that llama.cpp logs as it loads a model.

    python scripts/check_llama_cpp.py [MODEL.gguf ...]

Needs llama-server and llama-quantize on the PATH, as from conda-forge's llama.cpp, and no GPU. It
checks a small model of each family in toy_gguf.py, and any 16-bit files that are named.

Each server is started by the very command that llmplan prints, on the loopback address. The cache
must agree to the log's last digit. The weights must agree to 3%, both as read from a file and as
estimated for another format, which llama-quantize then makes.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import toy_gguf

from llmplan import estimate_memory
from llmplan.models.gguf_formats import GGUF_FORMATS

MIB = 2**20
LOG_PRECISION_MIB = 0.005  # of each size in the log, which has two decimals
WEIGHT_TOLERANCE = 0.03
# The context, the number of sequences and the cache's format.
LOADS = [
    (1000, 1, "bf16"),
    (8192, 1, "bf16"),
    (3000, 3, "bf16"),
    (2048, 1, "fp32"),
    (8192, 2, "q8_0"),
    (5000, 1, "q4_0"),
]
USUAL_FORMATS = ["q8_0", "q4_k_m", "q4_0"]  # every format is tried only on Llamas, to save time
# Without repacking, the log has one buffer of weights, as it would on a GPU.
CHECKING_FLAGS = shlex.split(
    "--host 127.0.0.1 --port 0 --threads 1 --no-repack --no-warmup -fit off -v"
)


class Logged(NamedTuple):
    """The sizes that a server logged, in MiB."""

    weights: float
    caches: list[float]  # one each for full layers, sliding layers and recurrent state


def size(file, **options):
    """Return llmplan's result for a file, on a GPU that holds it."""
    return estimate_memory(file, gpu=80, engine="llama.cpp", **options)


def start(command):
    """Return what a server logs until it has loaded its model, and stop it."""
    arguments = [*shlex.split(command), *CHECKING_FLAGS]
    log = ""
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as server:
        try:
            for line in server.stdout:
                log += line
                if "model loaded" in line:
                    break
            else:
                sys.exit(f"{log[-2000:]}\nThis did not start: {command}")
        finally:
            server.kill()
    weights = re.findall(r"model buffer size = +([\d.]+) MiB", log)
    caches = re.findall(r"(?:KV|RS) buffer size = +([\d.]+) MiB", log)
    return Logged(sum(map(float, weights)), list(map(float, caches)))


def check_caches(file):
    """Yield whether the cache agrees under each load, and print those where it does not."""
    for context, sequences, kv in LOADS:
        result = size(file, context=context, concurrency=sequences, kv=kv)
        footprint = result.cases[0].footprint
        cache = (footprint.kv_cache + footprint.extra_cache + footprint.state) / MIB
        logged = start(result.start_commands[0]).caches
        agrees = abs(cache - sum(logged)) <= LOG_PRECISION_MIB * len(logged) + 1e-9
        if not agrees:
            print(f"  {sequences} × {context} in {kv}: {cache:.2f} MiB, but logged {logged}")
        yield agrees


def check_weights(file, formats, folder):
    """Yield each format, and the errors in its weights as read from a file and as estimated."""
    quantised = folder / "quantised.gguf"
    for format in formats:
        subprocess.run(
            ["llama-quantize", file, quantised, format, "1"], check=True, capture_output=True
        )
        result = size(quantised, context=256)
        logged = start(result.start_commands[0]).weights * MIB
        estimated = size(file, weights=format).rows[0].weight_bytes
        yield format, result.rows[0].weight_bytes / logged - 1, estimated / logged - 1


def check(file, formats, folder):
    """Print how llmplan does on one model, and return whether all is within the tolerances."""
    caches = list(check_caches(file))
    weights = list(check_weights(file, formats, folder))
    as_read = max(abs(error) for _, error, _ in weights)
    format, _, estimated = max(weights, key=lambda each: abs(each[2]))
    print(
        f"{file.stem:<16} cache exact in {sum(caches)} of {len(caches)}; in {len(weights)} formats "
        f"weights read within {as_read:.2%}, estimated within {abs(estimated):.1%} ({format})",
        flush=True,
    )
    return all(caches) and max(as_read, abs(estimated)) <= WEIGHT_TOLERANCE


def main():
    """Check every model, and exit with 1 if any figure is outside its tolerance."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    passed = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for family in toy_gguf.FAMILIES:
            file = toy_gguf.write_model(folder / f"{family}.gguf", family)
            passed.append(check(file, GGUF_FORMATS if family == "llama" else USUAL_FORMATS, folder))
        passed += [check(file, GGUF_FORMATS, folder) for file in files]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
