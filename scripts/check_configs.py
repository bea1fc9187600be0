"""Compare the config reader with the tensors that transformers builds on PyTorch's meta device.

    python scripts/check_configs.py [--vary] [MODEL_TYPE or config.json ...]

Needs PyTorch, which llmplan itself does not (and timm, for Gemma 3n). With no names it checks the
default config of every family that the reader lists. `--vary` also flips each switch and doubles
each size in turn: every variant that transformers can build must be read right, or refused.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from transformers.models.auto import modeling_auto as auto

from llmplan.hardware.cache import kv_bytes
from llmplan.models.config import families
from llmplan.models.config.architecture import architecture_of
from llmplan.models.config.settings import Unmodelled, with_defaults

TOLERANCE = 0.02  # the share by which docs/memory.md says that parameters may be off
PROMPT_TOKENS = 23  # equal to no head count or other size, so the tokens' axis can be told by it
LONG_CONTEXT = 10**6  # tokens; past every sliding window
BYTES_PER_VALUE = 2
# A forward pass is slow, so a variant gets one only if it may change the cache.
CACHE_KEYS = re.compile("key_value|kv|slid|window|query|head_dim|decoder_arch|bidirectional")
# These are not varied.
FIXED_KEYS = re.compile("_id$|^output_|^return_|use_cache|is_encoder_d|vocab_size$|^max_pos|_tp$")
# transformers ignores these, and the reader follows the file.
IGNORED = {("mpt", "expansion_ratio"), ("nemotron_h", "tie_word_embeddings")}
# Each group of families, and the name of the model class to build for each family in it.
CLASSES = [
    (families.DECODERS, auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    (families.ENCODERS, auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES),
    (families.ENCODER_DECODERS, auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES),
    (families.WRAPPERS, auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES),
]
HYBRID = {"num_hidden_layers": 4, "layer_types": ["conv", "full_attention"] * 2}
EXPERTS = {"n_routed_experts": 64, "n_shared_experts": 2, "num_experts_per_tok": 6}
# What a family's defaults lack to be a model, or to use all its kinds of layer.
SETTINGS = {
    "bamba": {"attn_layer_indices": [9, 18, 27]},
    "dbrx": {"attn_config": {"kv_n_heads": 4, "rope_theta": 1e4, "clip_qkv": 8}},
    "deepseek_v2": EXPERTS,
    "dots1": EXPERTS,
    "gemma4_text": {"num_kv_shared_layers": 12, "use_double_wide_mlp": True},
    # transformers keeps a whole cache for GPT-Neo's local layers, which need only their window.
    "gpt_neo": {"attention_types": [[["global"], 24]]},
    "granitemoehybrid": HYBRID | {"layer_types": ["mamba", "attention"] * 2},
    "hunyuan_v1_dense": {"head_dim": 128},
    "hunyuan_v1_moe": {"head_dim": 128, "num_experts": 8},
    "lfm2": HYBRID,
    "lfm2_moe": HYBRID,
    "ministral": {"head_dim": 128},
    "mistral3": {"tie_word_embeddings": False},  # as its published weights are
    "nemotron": {"num_key_value_heads": 8},
    "aya_vision": {"vision_config": {"num_attention_heads": 16, "hidden_size": 1152}},
    "qwen3_vl_moe": {
        "vision_config": {"out_hidden_size": 2048},
        "text_config": {"tie_word_embeddings": False},
    },
}


class Comparison(NamedTuple):
    """How the reader did on one config."""

    error: float | None  # the share by which its parameters are off; None if it refused the config
    message: str = ""  # empty where everything was compared, and agrees
    is_wrong: bool = False


def default_config(family):
    """Return a family's default config.json, with the settings that it lacks."""
    model_class = next(classes.get(family) for group, classes in CLASSES if family in group)
    config = transformers.AutoConfig.for_model(family, **SETTINGS.get(family, {}))
    return json.loads(config.to_json_string(use_diff=False)) | {"architectures": [model_class]}


def variants(config_json):
    """Yield each change of one switch or size of the text model, and the config that results."""
    text_json = config_json.get("text_config") or config_json
    for key, value in text_json.items():
        if (config_json["model_type"], key) in IGNORED or FIXED_KEYS.search(key):
            continue
        if isinstance(value, bool):
            change = {key: not value}
        elif isinstance(value, int) and value >= 0:
            change = {key: max(2 * value, 1)}
        else:
            continue
        if text_json is config_json:
            yield change, config_json | change
        else:
            yield change, config_json | {"text_config": text_json | change}


def build_model(config_json):
    """Return the model on the meta device, where tensors have shapes but take no memory."""
    config = with_defaults(config_json).settings
    model_class = getattr(transformers, config_json["architectures"][0])
    with torch.device("meta"):
        return model_class._from_config(config, attn_implementation="eager", dtype=torch.bfloat16)


def cache_layers(model):
    """Return the layers of the model's cache after a prompt."""
    ids = torch.ones(1, PROMPT_TOKENS, dtype=torch.long, device="meta")
    if any("experts" in name for name, _ in model.named_modules()):
        model.set_experts_implementation("batched_mm")
    model.eval()
    if model.config.is_encoder_decoder:
        cache = model(input_ids=ids, decoder_input_ids=ids, use_cache=True).past_key_values
        return [*cache.self_attention_cache.layers, *cache.cross_attention_cache.layers]
    output = model(input_ids=ids, use_cache=True)
    cache = output.get("past_key_values") or output.get("cache_params")
    return cache.layers


def tensors_by_token(cache_layer):
    """Yield the tensors of a cache's layer that hold something for each token."""
    for attribute in vars(cache_layer).values():
        for value in attribute.values() if isinstance(attribute, dict) else [attribute]:
            if torch.is_tensor(value) and value.dim() > 2 and value.shape[-2] == PROMPT_TOKENS:
                yield value


def cache_bytes(model):
    """Return the bytes of the 16-bit cache after the prompt, and at the long context."""
    after_prompt = 0
    at_long_context = 0
    for layer in cache_layers(model):
        tokens_kept = getattr(layer, "sliding_window", LONG_CONTEXT)
        for tensor in tensors_by_token(layer):
            size = BYTES_PER_VALUE * tensor.numel()
            after_prompt += size
            at_long_context += size // PROMPT_TOKENS * tokens_kept
    return after_prompt, at_long_context


def count_parameters(model, architecture):
    """Return the parameters that the model's weight files would hold."""
    parameters = sum(parameter.numel() for parameter in model.parameters())
    if not architecture.tied and model.config.model_type in families.ENCODER_DECODERS:
        # The files hold two such matrices, the embeddings and the head, however many were built.
        shape = (architecture.vocabulary, architecture.hidden)
        built = sum(parameter.shape == shape for parameter in model.parameters())
        parameters += (2 - built) * architecture.head_parameters
    return parameters


def compare(config_json, change):
    """Return how the reader does on a config, or raise if transformers cannot build its model."""
    model = build_model(config_json)
    try:
        architecture = architecture_of(with_defaults(config_json), config_json)
    except (Unmodelled, ValueError):
        return Comparison(None, "refused")

    error = architecture.parameters / count_parameters(model, architecture) - 1
    if abs(error) > TOLERANCE:
        return Comparison(error, f"parameters {error:+.1%}", is_wrong=True)
    # A compressed cache has no axis of tokens to tell it by. A test has its shapes instead.
    if any(group.kind == "compressed" for group in architecture.layers):
        return Comparison(error, "no cache")
    if not architecture.generates or not all(CACHE_KEYS.search(key) for key in change):
        return Comparison(error)

    try:
        measured = cache_bytes(model)
    except Exception:  # the code branches on values, which meta tensors do not have
        return Comparison(error, "no cache")
    predicted = kv_bytes(architecture, PROMPT_TOKENS), kv_bytes(architecture, LONG_CONTEXT)
    if predicted != measured:
        return Comparison(error, f"cache {predicted}, not {measured}", is_wrong=True)
    return Comparison(error)


def compare_family(name, *, vary):
    """Yield the comparisons for one family or config file, and print those worth reading."""
    is_file = name.endswith(".json")
    config_json = json.loads(Path(name).read_text()) if is_file else default_config(name)
    cases = [({}, config_json)]
    if vary:
        cases += variants(config_json)
    for change, variant in cases:
        try:
            comparison = compare(variant, change)
        except Exception as failure:
            if not change:
                print(name, "cannot be built:", str(failure)[:100])
            continue
        if comparison.is_wrong or (comparison.message and not change):
            print(name, change or "", comparison.message, flush=True)
        yield comparison


def main():
    """Compare every config asked for, and exit with 1 if any is read wrongly."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--vary", action="store_true")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)

    every_family = []
    for group, classes in CLASSES:
        every_family += [family for family in sorted(group) if family in classes]
    comparisons = []
    for name in arguments.names or every_family:
        comparisons += compare_family(name, vary=arguments.vary)

    errors = [abs(each.error) for each in comparisons if each.error is not None]
    wrong = sum(each.is_wrong for each in comparisons)
    print(f"{len(errors)} read, {wrong} wrong; parameters within {max(errors):.1%}")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
