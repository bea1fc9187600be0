"""Write small GGUF files with random weights, in families whose caches differ.

llama.cpp loads them as it would real models. `check_llama_cpp.py` and the tests use them.
"""

import gguf
import numpy as np

HEADS = 8
KV_HEADS = 2
HEAD_SIZE = 64
WINDOW = 1024
EXPERTS = 4
ACTIVE_EXPERTS = 2
LATENT = 256
ROTARY = 32
STATE = 16  # of Mamba-2
KERNEL = 4
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]

SLIDING = {"attention.sliding_window": WINDOW}
WITH_EXPERTS = {"expert_count": EXPERTS, "expert_used_count": ACTIVE_EXPERTS}
# The settings that each family has beyond those of a Llama.
FAMILIES = {
    "llama": {},
    "phi3": SLIDING,
    "gemma2": SLIDING,
    "gemma3": SLIDING,
    "gpt-oss": SLIDING | WITH_EXPERTS,
    "qwen3moe": WITH_EXPERTS,
    "deepseek2": {
        "attention.head_count_kv": 1,
        "attention.key_length": LATENT + ROTARY,
        "attention.value_length": LATENT,
        "attention.key_length_mla": HEAD_SIZE + ROTARY,
        "attention.value_length_mla": HEAD_SIZE,
        "attention.q_lora_rank": LATENT,
        "attention.kv_lora_rank": LATENT,
        "rope.dimension_count": ROTARY,
        "expert_shared_count": 0,
    },
    "granitehybrid": {"ssm.conv_kernel": KERNEL, "ssm.state_size": STATE, "ssm.group_count": 1},
}


def write_model(path, family, *, layers=12, hidden=512, vocabulary=4096, **further_settings):
    """Write a model of this family in 16 bits, and return its path."""
    mlp = 2 * hidden
    settings = {
        "context_length": 32_768,
        "block_count": layers,
        "embedding_length": hidden,
        "feed_forward_length": mlp,
        "expert_feed_forward_length": mlp,
        "attention.head_count": HEADS,
        "attention.head_count_kv": KV_HEADS,
        "attention.key_length": HEAD_SIZE,
        "attention.value_length": HEAD_SIZE,
        "rope.dimension_count": HEAD_SIZE,
        **FAMILIES.get(family, {}),
    }
    if family == "deepseek2":
        settings["leading_dense_block_count"] = layers
    if family == "granitehybrid":
        settings["attention.head_count_kv"] = [KV_HEADS * (index % 2) for index in range(layers)]
        settings |= {"ssm.inner_size": mlp, "ssm.time_step_rank": HEADS}

    writer = gguf.GGUFWriter(path, family)
    for key, value in (settings | further_settings).items():
        add = writer.add_array if isinstance(value, list) else writer.add_uint32
        add(f"{family}.{key}", value)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([*TOKENS, *(f"word{index}" for index in range(len(TOKENS), vocabulary))])

    shapes = {"token_embd.weight": (vocabulary, hidden), "output_norm.weight": (hidden,)}
    if not family.startswith("gemma"):
        shapes["output.weight"] = (vocabulary, hidden)
    for index in range(layers):
        in_layer = attention(family, hidden, index) | feedforward(family, hidden, mlp)
        for name, shape in in_layer.items():
            is_whole_name = "." in name or name in ("ssm_a", "ssm_d")
            shapes[f"blk.{index}.{name}{'' if is_whole_name else '.weight'}"] = shape

    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        is_matrix = min(shape[-2:]) >= ROTARY and len(shape) > 1
        values = random.standard_normal(shape, np.float32) / hidden
        writer.add_tensor(name, values.astype(np.float16 if is_matrix else np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def attention(family, hidden, index):
    """Return the shapes of a layer's tensors for attention, or for what takes its place."""
    width = HEADS * HEAD_SIZE
    kv_width = KV_HEADS * HEAD_SIZE
    shapes = {"attn_norm": (hidden,)}
    if family == "granitehybrid" and index % 2 == 0:
        return shapes | mamba(hidden)
    shapes["attn_output"] = (hidden, width)
    if family == "deepseek2":
        return shapes | {
            "attn_q_a": (LATENT, hidden),
            "attn_q_a_norm": (LATENT,),
            "attn_q_b": (HEADS * (HEAD_SIZE + ROTARY), LATENT),
            "attn_kv_a_mqa": (LATENT + ROTARY, hidden),
            "attn_kv_a_norm": (LATENT,),
            "attn_k_b": (HEADS, LATENT, HEAD_SIZE),
            "attn_v_b": (HEADS, HEAD_SIZE, LATENT),
        }
    for name, rows in {"attn_q": width, "attn_k": kv_width, "attn_v": kv_width}.items():
        shapes[name] = (rows, hidden)
        if family == "gpt-oss":
            shapes[f"{name}.bias"] = (rows,)
    if family in ("gemma3", "qwen3moe"):
        shapes |= {"attn_q_norm": (HEAD_SIZE,), "attn_k_norm": (HEAD_SIZE,)}
    if family == "gpt-oss":
        shapes |= {"attn_sinks": (HEADS,), "attn_output.bias": (hidden,)}
    return shapes


def mamba(hidden):
    """Return the shapes of a Mamba-2 layer's tensors."""
    width = 2 * hidden
    channels = width + 2 * STATE
    return {
        "ssm_in": (width + channels + HEADS, hidden),
        "ssm_conv1d": (channels, KERNEL),
        "ssm_conv1d.bias": (channels,),
        "ssm_dt.bias": (HEADS,),
        "ssm_a": (HEADS, 1),
        "ssm_d": (HEADS, 1),
        "ssm_norm": (1, width),
        "ssm_out": (hidden, width),
    }


def feedforward(family, hidden, mlp):
    """Return the shapes of a layer's tensors for its MLP or its experts, with their norms."""
    shapes = {"post_attention_norm" if family == "gpt-oss" else "ffn_norm": (hidden,)}
    if family.startswith("gemma"):
        shapes |= {"post_attention_norm": (hidden,), "post_ffw_norm": (hidden,)}
    matrices = {"ffn_gate": (mlp, hidden), "ffn_up": (mlp, hidden), "ffn_down": (hidden, mlp)}
    if family == "phi3":  # it has one matrix for the gate and what is gated
        return shapes | {"ffn_up": (2 * mlp, hidden), "ffn_down": (hidden, mlp)}
    if "expert_count" not in FAMILIES.get(family, {}):
        return shapes | matrices

    shapes["ffn_gate_inp"] = (EXPERTS, hidden)
    for name, (rows, columns) in matrices.items():
        shapes[f"{name}_exps"] = (EXPERTS, rows, columns)
        if family == "gpt-oss":
            shapes |= {f"{name}_exps.bias": (EXPERTS, rows), "ffn_gate_inp.bias": (EXPERTS,)}
    return shapes
