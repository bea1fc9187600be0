"""vLLM's overhead stays fitted to the 28 logs that its constants were calibrated on.

This guards the fit, and is no test of how well llmplan predicts anything else. The figures are
from start-ups of vLLM 0.19 on H100s at a utilization of 0.95, which are published in
github.com/llm-d-incubation/llm-d-planner.
"""

import statistics

from llmplan import estimate_memory
from llmplan.units import GIB

# The model, its settings, and vLLM's own figures: the weights in GiB, and then the most sequences,
# the GiB of cache and the GiB of CUDA graphs.
LOGS = [
    ("gemma-2-2b", {}, 4.9, (81.73, 66.47, 0.71)),
    ("gemma-2-9b", {}, 17.22, (20.60, 54.12, 1.09)),
    ("gemma-3-27b", {}, 51.45, (4.46, 19.53, 1.14)),
    ("llama-3.1-8b", {}, 14.99, (58.11, 58.11, 0.91)),
    ("llama-3.1-8b", {"context": "2k"}, 14.99, (232.43, 58.11, 0.91)),
    ("llama-3.1-8b", {"context": "4k"}, 14.99, (116.21, 58.11, 0.91)),
    ("llama-3.1-8b", {"context": "16k"}, 14.99, (29.05, 58.11, 0.91)),
    ("llama-3.1-8b", {"context": "32k"}, 14.99, (14.53, 58.11, 0.91)),
    ("llama-3.1-8b", {"gpus": 2}, 7.51, (127.53, 63.76, 0.76)),
    ("llama-3.1-8b", {"gpus": 4}, 3.77, (269.75, 67.44, 0.67)),
    ("llama-3.1-8b", {"kv": "fp8"}, 14.99, (116.21, 58.11, 0.91)),
    ("llama-3.1-8b", {"weights": "fp16"}, 14.99, (58.11, 58.11, 0.91)),
    ("llama-3.1-8b", {"weights": "fp8"}, 8.49, (64.61, 64.61, 0.87)),
    ("llama-3.1-8b", {"weights": "int8"}, 8.49, (64.60, 64.6, 0.94)),
    ("llama-3.1-8b", {"weights": "gptq"}, 5.38, (67.71, 67.71, 0.96)),
    ("llama-3.3-70b", {"weights": "fp8", "gpus": 4}, 16.96, (86.55, 54.09, 1.66)),
    ("mixtral-8x7b", {"gpus": 2}, 43.51, (56.88, 28.44, 0.93)),
    ("qwen2.5-7b", {}, 14.25, (133.79, 58.53, 0.87)),
    ("qwen2.5-7b", {"context": "2k"}, 14.25, (535.16, 58.53, 0.87)),
    ("qwen2.5-7b", {"context": "4k"}, 14.25, (267.58, 58.53, 0.86)),
    ("qwen2.5-7b", {"context": "16k"}, 14.25, (66.89, 58.53, 0.87)),
    ("qwen2.5-7b", {"context": "32k"}, 14.25, (33.45, 58.53, 0.87)),
    ("qwen2.5-7b", {"gpus": 2}, 7.12, (291.82, 63.84, 0.71)),
    ("qwen2.5-7b", {"kv": "fp8"}, 14.25, (267.58, 58.53, 0.86)),
    ("qwen2.5-7b", {"weights": "fp8"}, 8.14, (147.74, 64.64, 0.81)),
    ("qwen2.5-72b", {"gpus": 2}, 67.8, (2.43, 3.04, 1.61)),
    ("deepseek-v2-lite", {}, 29.43, (183.78, 43.61, 1.57)),
    ("llama-4-scout", {"gpus": 4}, 53.12, (44.68, 16.75, 1.13)),
]


def row(model, options):
    return estimate_memory(model, gpu="h100", utilization=0.95, **options).rows[0]


def test_the_errors_in_the_number_of_sequences_are_as_documented():
    misses = []
    for model, options, _, (sequences, cache_gib, graphs_gib) in LOGS:
        # vLLM 0.19 kept its CUDA graphs outside the budget. They now come out of the cache.
        today = int(sequences * (1 - graphs_gib / cache_gib))
        estimated = row(model, options).max_concurrency
        if estimated != today:
            misses.append((estimated, today))
    assert sorted(misses) == [(48, 41), (85, 83), (125, 126), (181, 177), (266, 267), (287, 288)]


def test_the_errors_in_weights_are_as_documented():
    errors = [
        abs(row(model, options).weight_bytes / GIB / weights_gib - 1)
        for model, options, weights_gib, *_ in LOGS
    ]
    assert len(errors) == 28
    assert (f"{statistics.median(errors):.1%}", f"{max(errors):.1%}") == ("0.2%", "4.8%")
