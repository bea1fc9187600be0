"""Show how well `llmplan memory` fits the vLLM start-up logs that it was calibrated on.

    python scripts/check_vllm_calibration.py LOGS.csv

The constants in llmplan/hardware/engines.py were fitted to these logs, so the errors are those of
a calibration. They do not say how well llmplan predicts other models, GPUs or versions of vLLM.

The file has a row for each start-up, with the columns model, quant, tp, pp, context, kv_dtype,
total_gib, util, weights_gib, cuda_graph_gib, kv_gib and max_concurrency; the logs of
llm-d-incubation/llm-d-planner give them. Models that the catalogue lacks, pipeline parallelism,
logs with no utilization and repeated rows are passed over.
"""

import csv
import statistics
import sys
from pathlib import Path

from llmplan import estimate_memory
from llmplan.catalogue.load import load_catalogue
from llmplan.units import GIB

# llmplan's format for each of vLLM's. In these logs, compressed-tensors is always 8 bits.
WEIGHT_FORMATS = {"gptq_marlin": "gptq", "compressed-tensors": "fp8", "fp8": "fp8"}


def catalogue_id(hub_id, catalogue):
    """Return a logged model's id, or None. A requantised copy's name starts with its original's."""
    ids = {name.split("/")[-1]: id for name, id in catalogue.model_names.items() if "/" in name}
    logged_name = hub_id.split("/")[-1].lower()
    originals = [name for name in ids if logged_name.startswith(name)]
    return ids[max(originals, key=len)] if originals else None


def distinct_logs(path):
    """Return the file's rows, each once."""
    logs = csv.DictReader(Path(path).read_text().splitlines())
    return {tuple(log.values()): log for log in logs}.values()


def estimate(model, log):
    """Return llmplan's row for the settings of one start-up."""
    [row] = estimate_memory(
        model,
        gpu=f"{log['total_gib']}GiB",
        gpus=log["tp"],
        context=log["context"],
        weights=WEIGHT_FORMATS.get(log["quant"], "native"),
        kv="fp8" if log["kv_dtype"] == "fp8" else "bf16",
        utilization=log["util"],
    ).rows
    return row


def most_sequences_today(log):
    """Return a log's most sequences once its CUDA graphs come out of the cache, as they now do."""
    share_left = 1 - float(log["cuda_graph_gib"]) / float(log["kv_gib"])
    return int(float(log["max_concurrency"]) * share_left)


def main(path):
    """Print the most sequences by llmplan and by each log, and then the errors over all logs."""
    catalogue = load_catalogue()
    weight_errors = []
    sequence_errors = []
    for log in distinct_logs(path):
        model = catalogue_id(log["model"], catalogue)
        if not model or log["pp"] != "1" or not log["util"]:
            continue
        row = estimate(model, log)
        logged = most_sequences_today(log)
        weight_errors.append(abs(row.weight_bytes / GIB / float(log["weights_gib"]) - 1))
        sequence_errors.append(abs(row.max_concurrency / logged - 1))
        print(f"{log['model']:<56} tp {row.gpus}  {row.max_concurrency:>4} against {logged:>4}")
    for name, errors in {"weights": weight_errors, "most sequences": sequence_errors}.items():
        print(
            f"{name}: {len(errors)} logs, median error {statistics.median(errors):.1%}, "
            f"largest {max(errors):.1%}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
