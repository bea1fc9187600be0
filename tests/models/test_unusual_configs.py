"""Quantisation in a file of its own, sizes that cannot be, and the two least usual caches."""

import json

import pytest

from llmplan import estimate_memory
from llmplan.errors import InputError

QWEN = {
    "model_type": "qwen2",
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
}


@pytest.fixture
def folder(write):
    def make(config_json, quantisation=None):
        if quantisation is not None:
            write("hf_quant_config.json", json.dumps({"quantization": quantisation}))
        return write("config.json", json.dumps(config_json)).parent

    return make


@pytest.mark.parametrize(
    ("algorithm", "format"),
    [
        ("FP8", "fp8"),
        ("FP8_PB_WO", "fp8"),
        ("NVFP4", "nvfp4"),
        ("W4A16_AWQ", "awq"),
        (None, "bf16"),
    ],
)
def test_the_file_beside_a_config_sets_the_weights(folder, algorithm, format):
    [expected] = estimate_memory(folder(QWEN), weights=format).rows
    [row] = estimate_memory(folder(QWEN, {"quant_algo": algorithm}) / "config.json").rows
    assert (row.weights, row.weight_bytes) == (format, expected.weight_bytes)


def test_that_file_is_hashed_and_its_exclusions_and_cache_are_heeded(folder):
    packed = estimate_memory(folder(QWEN, {"quant_algo": "FP8"})).rows[0].weight_bytes
    settings = {"exclude_modules": ["model.layers.0.self_attn*"], "kv_cache_quant_algo": "FP8"}
    result = estimate_memory(folder(QWEN, {"quant_algo": "FP8", **settings}))
    one_attention_layer = 2 * 1024 * (1024 + 256)
    assert result.rows[0].weight_bytes - packed == pytest.approx(one_attention_layer, rel=0.01)
    assert any("a cache in fp8" in note for note in result.notes)
    assert any(name.endswith("hf_quant_config.json") for name in result.provenance.inputs)


@pytest.mark.parametrize(
    ("quantisation", "message"),
    [({"quant_algo": "MIXED_PRECISION"}, "mixed_precision"), ([], "hf_quant_config.json")],
)
def test_a_quantisation_that_is_not_understood_is_refused(folder, quantisation, message):
    with pytest.raises(InputError, match=message):
        estimate_memory(folder(QWEN, quantisation))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, 0) for key in [*list(QWEN)[1:], "vocab_size", "head_dim"]),
        ("intermediate_size", -1),
        ("intermediate_size", 10**12),
        ("max_position_embeddings", 0),
        ("hidden_size", 1023),
    ],
)
def test_an_impossible_size_is_refused_by_name(folder, key, value):
    with pytest.raises(InputError, match=key):
        estimate_memory(folder(QWEN | {key: value}))


# The expected figures below are from the tensors that transformers 5.27.1 builds.
def test_llama_vision_caches_text_in_its_ordinary_layers(folder):
    model = folder({"model_type": "mllama", "architectures": ["MllamaForConditionalGeneration"]})
    result = estimate_memory(model, gpu=80)
    [row] = result.rows
    assert row.parameters == pytest.approx(10_642_941_475, rel=0.001)
    assert (row.kv_bytes, row.engine) == (2**30, "transformers")
    assert any("text alone" in note for note in result.notes)


def test_deepseek_v4_caches_a_window_and_pooled_tokens(folder):
    small = {
        "model_type": "deepseek_v4",
        "num_hidden_layers": 4,
        "head_dim": 64,
        "index_head_dim": 32,
        "compress_ratios": [0, 4, 128, 4],
    }
    [row] = estimate_memory(folder(small), context=512, engine="none").rows
    assert row.kv_bytes == 2 * (4 * 128 * 64 + 2 * 128 * (64 + 32) + 4 * 64)
    assert row.state_bytes == 4 * (2 * 8 * (256 + 128) + 128 * 128)


@pytest.mark.parametrize("engine", ["vllm", "llama.cpp", "transformers"])
def test_deepseek_v4_has_experts_in_four_bits(folder, engine):
    flash = {
        "model_type": "deepseek_v4",
        "expert_dtype": "fp4",
        "quantization_config": {"quant_method": "fp8"},
    }
    [row] = estimate_memory(folder(flash), engine=engine, explain=True).rows
    assert row.parameters == pytest.approx(284_325_869_015, rel=0.001)
    assert 4.25 < 8 * row.weight_bytes / row.parameters < 4.5
