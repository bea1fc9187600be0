import json
import os
import subprocess
import sys

import pytest

from llmplan import estimate_memory
from llmplan.errors import InputError
from llmplan.models.from_config import read_model

# A family's defaults with some changes; then its parameters, and its cache at a million tokens,
# from the tensors that transformers 5.27.1 builds (see scripts/check_configs.py).
BUILT = [
    (
        "llama",
        {"num_key_value_heads": 8, "intermediate_size": 14336, "vocab_size": 128256},
        8_030_261_248,
        131_072_000_000,
    ),
    (
        "qwen3",
        {"hidden_size": 2560, "num_key_value_heads": 8, "tie_word_embeddings": True},
        6_638_643_712,
        131_072_000_000,
    ),
    (
        "qwen2",
        {"sliding_window": 512, "use_sliding_window": False},
        12_049_846_272,
        524_288_000_000,
    ),
    ("qwen2", {"sliding_window": 512, "use_sliding_window": True}, 12_049_846_272, 458_785_554_432),
    ("falcon", {"num_kv_heads": 71}, 6_921_720_704, 8_192_000_000),
    (
        "falcon",
        {
            "hidden_size": 8192,
            "num_attention_heads": 128,
            "num_kv_heads": 8,
            "new_decoder_architecture": True,
        },
        22_277_013_504,
        65_536_000_000,
    ),
    ("mistral", {}, 7_241_732_096, 536_870_912),
    ("gemma2", {}, 2_614_341_888, 53_466_103_808),
    ("gemma3n_text", {}, 6_835_235_568, 8_208_777_216),
    ("cohere2", {}, 34_980_831_232, 331_706_531_840),
    ("gpt_oss", {}, 116_829_156_672, 36_868_718_592),
    ("llama4_text", {}, 107_769_861_120, 50_359_959_552),
    ("deepseek_v3", {}, 671_026_404_352, 70_272_000_000),
    ("deepseek_v32", {}, 671_877_929_216, 85_888_000_000),
    ("glm4_moe", {}, 103_481_200_640, 61_824_000_000),
    ("ernie4_5_moe", {}, 21_825_437_888, 57_344_000_000),
    ("qwen3_next", {}, 79_674_391_296, 24_576_000_000),
    ("jamba", {}, 51_570_323_328, 16_384_000_000),
    ("falcon_h1", {}, 8_514_961_408, 131_072_000_000),
    ("minimax", {}, 47_373_946_880, 65_536_000_000),
    ("kimi_linear", {}, 49_133_074_464, 6_912_000_000),
    ("mamba", {}, 159_308_544, 0),
    ("gpt_bigcode", {}, 111_446_784, 3_072_000_000),
    ("starcoder2", {}, 3_030_371_328, 30_720_000_000),
    ("phi", {}, 1_418_270_720, 196_608_000_000),
    ("bloom", {}, 16_156_544, 512_000_000),
    ("mpt", {}, 1_311_213_568, 196_608_000_000),
    ("t5", {}, 60_506_624, 24_576_000_000),
    ("t5", {"architectures": ["T5EncoderModel"]}, 35_330_816, 0),
    ("bart", {}, 406_291_456, 98_304_000_000),
    ("albert", {"architectures": ["AlbertForMaskedLM"]}, 206_368_944, 0),
    ("electra", {}, 13_546_682, 0),
    ("modernbert", {}, 149_655_232, 0),
    ("qwen2_5_vl", {}, 75_789_228_800, 327_680_000_000),
    (
        "gemma4_text",
        {
            "enable_moe_block": True,
            "num_experts": 16,
            "top_k_experts": 2,
            "moe_intermediate_size": 704,
            "attention_k_eq_v": True,
            "num_global_key_value_heads": 2,
            "num_kv_shared_layers": 6,
        },
        7_352_920_288,
        16_425_943_040,
    ),
    (
        "nemotron_h",
        {"hybrid_override_pattern": "M*E-ME", "moe_latent_size": 1024},
        1_905_869_568,
        4_096_000_000,
    ),
    ("lfm2", {"full_attn_idxs": [2, 5, 8]}, 2_990_797_280, 7_680_000_000),
    (
        "opt",
        {"hidden_size": 1024, "num_attention_heads": 16, "word_embed_proj_dim": 512},
        154_865_664,
        49_152_000_000,
    ),
]


@pytest.fixture
def config(tmp_path):
    def write(model_type, **keys):
        path = tmp_path / "any name, really.json"
        path.write_text(json.dumps({"model_type": model_type, **keys}))
        return str(path)

    return write


def architecture(path):
    return read_model(path).entry.architecture


@pytest.mark.parametrize(("family", "keys", "parameters", "cache"), BUILT)
def test_agrees_with_pytorch(config, family, keys, parameters, cache):
    [row] = estimate_memory(config(family, **keys), context=10**6, engine="none").rows
    assert row.kv_bytes == cache
    assert row.parameters == pytest.approx(parameters, rel=0.01)
    assert row.accuracy == "estimate"
    assert row.total_bytes_low < row.total_bytes < row.total_bytes_high


def test_recurrent_state_is_fixed_and_32_bit(config):
    rows = estimate_memory(config("qwen3_next"), context=["1k", "32k"], engine="none").rows
    assert [row.state_bytes for row in rows] == [79_036_416] * 2


def test_an_unknown_type_is_read_through_its_class(config):
    renamed = architecture(config("kimi_k2", architectures=["DeepseekV3ForCausalLM"]))
    assert renamed == architecture(config("deepseek_v3"))


def test_a_class_of_the_models_own_is_pointed_out(config):
    def notes(name):
        return read_model(config("llama", hidden_size=4096, architectures=[name])).notes

    assert "HomemadeForCausalLM" in str(notes("HomemadeForCausalLM")[0])
    assert not notes("LlamaForCausalLM")


def test_the_file_decides_whether_embeddings_are_tied(config):
    flan = {"d_ff": 1024, "num_layers": 8, "num_heads": 6, "feed_forward_proj": "gated-gelu"}
    untied = architecture(config("t5", tie_word_embeddings=False, **flan))
    assert untied.parameters == pytest.approx(76_961_152, rel=0.002)  # Flan-T5 small
    # vLLM logs 44.76 GiB for Mistral Small 3.1, which the class would call tied.
    assert 2 * architecture(config("mistral3")).parameters / 2**30 == pytest.approx(
        44.76, rel=0.005
    )


def test_windows_leave_out_positions_that_hold_no_token(config):
    assert read_model(config("roberta", max_position_embeddings=514)).entry.context_window == 512
    assert read_model(config("bert")).entry.context_window == 512
    assert read_model(config("mamba")).entry.context_window is None


def test_a_decoder_made_bidirectional_is_an_encoder(config):
    entry = read_model(config("gemma3_text", use_bidirectional_attention=True)).entry
    assert (entry.kind, len(entry.architecture.layers)) == ("encoder", 2)


def test_a_sliding_window_outranks_a_chunk_size(config):
    path = config("mimo_v2_flash", sliding_window_size=128, attention_chunk_size=128)
    assert {group.window for group in architecture(path).layers} == {
        0,
        129,
    }  # as in transformers' cache


def test_infinity_as_transformers_saves_it(config):
    limit = [0.0, {"__float__": "Infinity"}]
    assert architecture(config("mamba2", time_step_limit=limit)) == architecture(config("mamba2"))


@pytest.mark.parametrize(
    ("family", "keys", "named"),
    [
        ("qwen3", {"layer_types": ["warp_attention"] * 32}, "warp_attention"),
        ("gemma3", {"text_config": {"layer_types": ["folded"]}}, "folded"),
        ("rwkv", {}, "rwkv"),
        ("homemade", {"hidden_size": 64}, "homemade"),
        ("llava", {"text_config": {"model_type": "zamba2"}}, "zamba2"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("bart", {"architectures": ["BartForCausalLM"]}, "BartForCausalLM"),
        ("phi-msft", {"architectures": ["PhiForCausalLM"], "n_embd": 2560}, "n_embd"),
        ("llava", {"hidden_size": 5120}, "hidden_size"),
        ("hunyuan_v1_dense", {"use_cla": True}, "use_cla"),
        ("mpt", {"attn_config": {"attn_type": "multiquery_attention"}}, "multiquery_attention"),
    ],
)
def test_refuses_by_name_what_it_does_not_model(config, family, keys, named):
    with pytest.raises(InputError, match=f"{named}.*does not model"):
        read_model(config(family, **keys))


@pytest.mark.parametrize(
    "keys",
    [
        {"num_hidden_layers": 0},
        {"num_hidden_layers": 10**9},
        {"num_attention_heads": 0},
        {"num_key_value_heads": 5},
        {"hidden_size": "wide"},
        {"vocab_size": -1},
        {"quantization_config": ["awq"]},
    ],
)
def test_impossible_sizes_are_bad_input(config, keys):
    with pytest.raises(InputError, match="does not describe a model"):
        read_model(config("llama", **keys))


def test_a_file_with_no_sizes_of_its_own_says_so(config):
    assert any("defaults" in str(note) for note in read_model(config("llama")).notes)
    assert not read_model(config("llama", hidden_size=4096)).notes


@pytest.mark.parametrize("text", ["id,text\n1,a", "[1]", '{"version": 1}', "[" * 100_000, ""])
def test_a_file_that_is_no_config(cli, tmp_path, text):
    (tmp_path / "config.json").write_text(text)
    run = cli("memory", tmp_path)
    assert run.status == 2
    assert "config.json" in run.err


def test_code_that_a_config_names_is_not_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    keys = {"model_type": "llama", "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(keys))
    assert architecture(str(tmp_path)).hidden == 4096
    assert not (tmp_path / "ran").exists()


def test_transformers_prints_no_warnings_of_its_own(config):
    path = config("llama", vocab_size=100, bos_token_id=500)
    code = f"import llmplan; llmplan.estimate_memory({path!r})"
    environment = {key: value for key, value in os.environ.items() if "TRANSFORMERS" not in key}
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    assert (run.returncode, run.stderr) == (0, b"")


LLAMA_8B = {"num_key_value_heads": 8, "intermediate_size": 14336, "vocab_size": 128256}


def tensors(bits, kind):
    groups = {"0": {"weights": {"num_bits": bits, "type": kind}}}
    return {"quant_method": "compressed-tensors", "config_groups": groups}


@pytest.mark.parametrize(
    ("settings", "gib"),
    [  # what vLLM logged for such copies of Llama-3.1-8B
        ({"quant_method": "gptq", "bits": 4}, 5.38),
        (tensors(4, "int"), 5.38),
        (tensors(8, "int"), 8.49),
        ({"quant_method": "fp8"}, 8.49),
        ({"quant_algo": "FP8"}, 8.49),
        ({"quant_method": "gptq", "bits": 8}, 8.49),
    ],
)
def test_native_weights_are_as_published(config, settings, gib):
    path = config("llama", quantization_config=settings, **LLAMA_8B)
    assert estimate_memory(path).rows[0].weight_bytes / 2**30 == pytest.approx(gib, rel=0.03)


def test_smaller_groups_take_more_scales(config):
    def size(group):
        settings = {"quant_method": "awq", "bits": 4, "group_size": group}
        return estimate_memory(config("llama", quantization_config=settings, **LLAMA_8B)).rows[0]

    matrices = 32 * 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336)
    scales = matrices // 32 - matrices // 128
    assert size(32).weight_bytes - size(128).weight_bytes == pytest.approx(2 * scales)


def test_layers_left_unquantised_stay_at_16_bits(config):
    def size(**more):
        path = config("llama", quantization_config=tensors(8, "float") | more, **LLAMA_8B)
        return estimate_memory(path).rows[0].weight_bytes

    attention = 32 * 4096 * (2 * 4096 + 2 * 1024)
    spared = size(ignore=["lm_head", "model.layers.*.self_attn*"])
    assert spared - size() == pytest.approx(attention, rel=0.01)


def test_an_unknown_quantisation_is_refused_unless_overridden(config):
    path = config("llama", quantization_config={"quant_method": "aqlm"})
    with pytest.raises(InputError, match="aqlm"):
        estimate_memory(path)
    assert estimate_memory(path, weights="bf16").rows[0].weights == "bf16"
