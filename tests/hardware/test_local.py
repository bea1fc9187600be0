"""Engines' defaults and gaps, start commands, layers on the GPU, and hypothetical models."""

import shlex
import shutil
import subprocess

import pytest

from llmplan import check_context, estimate_hours, estimate_memory
from llmplan.errors import InputError
from llmplan.units import GIB

DESIGN = {"models": "gpt-oss:20b", "output_tokens": 50, "reasoning_tokens": 0}
TEXTS = ["word " * 100, "word " * 5000, "word " * 6000]


def command(model, **options):
    return estimate_memory(model, **{"gpu": "h100"} | options).start_commands[0]


def notes(result):
    return " ".join(result.notes)


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (
            "llama-3.1-8b",
            {"weights": "fp8", "kv": "fp8", "gpus": 2, "concurrency": 8},
            "vllm serve meta-llama/Llama-3.1-8B-Instruct --quantization fp8_per_tensor "
            "--max-model-len 8192 --gpu-memory-utilization 0.9 --max-num-seqs 8 "
            "--tensor-parallel-size 2 --kv-cache-dtype fp8",
        ),
        (
            "meta-llama/Llama-2-7b-hf",
            {"context": "8k", "utilization": 0.8},
            "vllm serve meta-llama/Llama-2-7b-hf --max-model-len 4096 --gpu-memory-utilization 0.8",
        ),
        (
            "qwen3-8b",
            {"weights": "awq"},
            'vllm serve "$MODEL" --max-model-len 8192 --gpu-memory-utilization 0.9',
        ),
        (
            "Qwen/Qwen3-8B-GGUF:Q8_0",
            {"kv": "q4_0", "concurrency": 2},
            "llama-server --hf-repo Qwen/Qwen3-8B-GGUF:Q8_0 --ctx-size 16384 --parallel 2 "
            "--n-gpu-layers 37 --cache-type-k q4_0 --cache-type-v q4_0 --flash-attn on",
        ),
        (
            "qwen3:8b",
            {"kv": "q8_0"},
            "OLLAMA_CONTEXT_LENGTH=8192 OLLAMA_NUM_PARALLEL=1 OLLAMA_FLASH_ATTENTION=1 "
            "OLLAMA_KV_CACHE_TYPE=q8_0 ollama serve",
        ),
        ("llama-3.3-70b", {}, None),
        ("qwen3-8b", {"train": "lora"}, None),
        ("qwen3-8b", {"gqa": False}, None),
    ],
)
def test_the_start_command_has_the_settings(model, options, expected):
    assert command(model, **options) == expected


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_the_printed_command_gives_a_shell_an_awkward_path_whole(cli, tmp_path):
    folder = tmp_path / f"it's my $HOME; `model` {'long ' * 20}"
    folder.mkdir()
    (folder / "config.json").write_text('{"model_type": "gpt2", "n_embd": 768}')
    printed = cli("memory", folder).out.partition("To start it:\n\n")[2]
    script = f"vllm() {{ printf '%s\\n' \"$@\"; }}\n{printed}"
    arguments = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert arguments[:2] == ["serve", str(folder)]
    assert arguments == shlex.split(command(folder))[1:]


def test_every_format_shows_the_command(cli):
    assert "```text\nvllm serve" in cli("memory", "gpt2", "-f", "markdown").out
    assert "-{}-max-model-len" in cli("memory", "gpt2", "-f", "latex").out
    assert "<pre>\nvllm serve" in estimate_memory("gpt2")._repr_html_()


def test_a_q_cache_picks_llama_cpp():
    assert estimate_memory("qwen3-8b", kv="q8_0").rows[0].engine == "llama.cpp"


@pytest.mark.parametrize(
    ("model", "options", "lacking"),
    [
        ("qwen3-8b", ["--engine", "vllm", "--kv", "q4_0"], "q4_0 cache"),
        ("qwen3:8b", ["--kv", "fp8"], "fp8 cache"),
        ("qwen3:8b", ["--engine", "vllm"], "q4_k_m weights"),
        ("qwen3-8b", ["--engine", "llama.cpp", "--weights", "awq"], "awq weights"),
    ],
)
def test_a_format_that_the_engine_lacks_is_said_beside_the_answer(cli, model, options, lacking):
    run = cli("memory", model, *options)
    assert run.out.rstrip().endswith(f"cannot run it: it has no {lacking}.")
    assert f"has no {lacking}" in run.err


def test_vllm_keeps_its_margin_at_full_utilization():
    result = estimate_memory("llama-3.1-8b", gpu=24, utilization=1)
    assert result.cases[0].footprint.held_back == 1.5 * GIB


@pytest.mark.parametrize(
    ("gpu", "gpus", "default"),
    [("l4", 1, "4,096"), ("rtx-4090", 1, "32,768"), ("t4", 2, "32,768"), ("h100", 1, "131,072")],
)
def test_ollamas_context_follows_all_the_gpus_within_the_window(gpu, gpus, default):
    result = estimate_memory("llama3.2:3b", gpu=gpu, gpus=gpus, context=40_000)
    assert f"(num_ctx) is {default} tokens" in notes(result)
    assert "OLLAMA_CONTEXT_LENGTH=40000" in notes(result)


@pytest.mark.parametrize("run", [check_context, estimate_hours])
def test_the_documents_that_ollama_would_cut_are_counted(run):
    [narrowed] = check_context(texts=TEXTS, window=4096, **DESIGN).rows
    result = run(texts=TEXTS, gpu="rtx-4080", runs=3, **DESIGN)
    assert narrowed.over_context == 2
    assert "too short for 2 of 3 documents" in notes(result)
    assert f"OLLAMA_CONTEXT_LENGTH={narrowed.window_for_all}," in notes(result)


def test_packs_are_counted_and_a_narrow_window_or_another_engine_cuts_nothing():
    packed = check_context(texts=["word " * 3000] * 4, pack=2, **DESIGN)
    assert "less than 23 GiB of GPU memory. That is too short for 2 of 2 requests" in notes(packed)
    assert "too short" not in notes(check_context(texts=TEXTS, window=4096, **DESIGN))
    other_engine = estimate_hours(texts=TEXTS, gpu="h100", engine="llama.cpp", **DESIGN)
    assert "Ollama" not in notes(other_engine)


def test_a_gpu_means_nothing_to_context_without_ollama():
    with pytest.raises(InputError, match="Only Ollama's context"):
        check_context(texts=TEXTS, models="gpt-5.4", gpu="t4")


def test_layers_stay_on_the_gpu_in_step_with_its_memory():
    def layers(gpu, engine="llama.cpp"):
        return estimate_memory("llama3.3:70b", gpu=gpu, engine=engine).rows[0].max_gpu_layers

    # A layer has 856 million weights of 4.8 bits and 32 MiB of cache, which is 0.51 GiB.
    assert layers(24) - layers(16) in (15, 16)
    assert (layers(1), layers(80), layers(24, "vllm")) == (0, None, None)


def test_a_hypothetical_shape_has_the_textbook_cache():
    shape = {"parameters": "70B", "layers": 80, "width": 8192, "gpu": 192, "engine": "none"}
    [row] = estimate_memory(**shape).rows
    assert row.kv_bytes == 20 * GIB
    assert row.max_context == (192 * GIB - 140 * 10**9) // (2 * 80 * 8192 * 2)
    assert estimate_memory(kv_heads=8, **shape).rows[0].kv_bytes == 2.5 * GIB


@pytest.mark.parametrize(
    "options",
    [
        {"parameters": "7B", "layers": 32},
        {"models": "gpt2", "layers": 32, "width": 4096},
        {"parameters": "7M", "layers": 32, "width": 4096},
        {"parameters": "7B", "layers": 32, "width": 4096, "kv_heads": 7},
    ],
)
def test_a_shape_that_is_partial_or_impossible_is_refused(options):
    with pytest.raises(InputError, match="width"):
        estimate_memory(**options)


def test_the_methods_text_names_ollama_and_what_it_must_be_told(cli, write):
    plan = write(
        "plan.yaml",
        "version: 1\n"
        "design: {documents: 9, tokens_per_document: 6000, output_tokens: 50}\n"
        "memory: {models: ['qwen3:32b'], gpu: rtx-4080, kv: fp8}\n"
        "hours: {models: ['gpt-oss:20b'], gpu: h100}\n",
    )
    report = plan.with_name("methods.md")
    assert cli("report", plan, "-o", report, "--no-figures").status == 0
    text = report.read_text("utf-8")
    for phrase in [
        "weights in q4_k_m",
        "Ollama 0.33 has no fp8 cache",
        "of its 64 layers could stay on the GPU",
        "weights of gpt-oss:20b to be in mxfp4",
        "assumes a setting of at least ",
    ]:
        assert phrase in text
    assert cli("verify", plan.with_name("plan.lock.json")).status == 0


def test_a_plan_with_only_context_names_ollamas_cut(cli, write):
    plan = write(
        "plan.yaml",
        "version: 1\ndesign: {documents: 500, tokens_per_document: 6000, output_tokens: 50}\n"
        'context: {models: ["llama3.1:8b"], gpu: rtx-4080}\n',
    )
    assert cli("report", plan, "--no-figures").status == 0
    assert "4,096 tokens" in plan.with_name("methods.md").read_text(encoding="utf-8")
