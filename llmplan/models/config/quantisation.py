"""The format that a config says its weights were published in, and their size in it.

Quantised weights are stored in groups, each with a 16-bit scale, so the bits a weight are a little
more than the format's name says. `models/weights.py` has the rates of the usual formats.
"""

import re
from typing import Any

from llmplan.catalogue.architecture import Architecture
from llmplan.models.config.feedforward import mlp_matrices
from llmplan.models.config.settings import ConfigJson
from llmplan.models.weights import MXFP4_BITS, QUANTISED_BITS

QuantisationJson = dict[str, Any]  # a config's `quantization_config`

_USUAL_PACKED_BITS = 4
_USUAL_GROUP_SIZE = 128
_USUAL_OVERHEAD_BITS = 0.2  # of scales and zero points, for each weight in groups of that size
_SCALE_BITS = 16
_MLX_GROUP_SIZE = 64
_MLX_GROUP_BITS = 32  # a scale and a bias
_UNQUANTISED_BYTES = 2
_LONGEST_NAME = 40  # characters of a format's name, which comes from the file

# The formats that NVIDIA's Model Optimizer has other names for, by a part of its `quant_algo`.
_MODEL_OPTIMIZER_FORMATS = {"nvfp4": "nvfp4", "awq": "awq", "fp8": "fp8", "w8a8": "int8"}

# Each tool's name for its list of the modules that it left in 16 bits.
_SKIPPED_MODULES = ("ignore", "exclude_modules", "modules_to_not_convert", "llm_int8_skip_modules")
# A whole attention layer in such a list, or its query matrix, which is taken to stand for it.
_ATTENTION_MODULE = re.compile(r"(self_attn|linear_attn)[.*]*(q_proj|q_b_proj)?\$?$")
_LAYER_INDEX = re.compile(r"layers\.(\d+)")


def with_quantisation(model: Architecture, config_json: ConfigJson) -> Architecture:
    """Return the model with the format that its config names, if it names one."""
    settings = _quantisation_settings(config_json)
    if not settings:
        return model
    name, bits = _format_and_bits(settings)
    weight_bytes = _weight_bytes(model, settings, name, bits) if bits else None
    # DeepSeek-V4 says fp8, and gives its experts' format apart.
    expert_format = settings.get("expert_dtype") or config_json.get("expert_dtype")
    if bits and model.experts and expert_format == "fp4":
        saved = model.experts.parameters * (bits - MXFP4_BITS) / 8
        weight_bytes = _packed_bytes(model, model.body_parameters, bits) - round(saved)
    return model.model_copy(update={"quantisation": name, "weight_bytes": weight_bytes})


def with_separate_settings(config_json: ConfigJson, settings: QuantisationJson) -> ConfigJson:
    """Return a config with the settings from the hf_quant_config.json beside it.

    NVIDIA's Model Optimizer writes that file. As in vLLM, a config's own settings outrank it.
    """
    if config_json.get("quantization_config") or not settings.get("quant_algo"):
        return config_json
    return config_json | {"quantization_config": {"quant_method": "modelopt", **settings}}


def published_cache_format(config_json: ConfigJson) -> str | None:
    """Return the format that Model Optimizer prepared the cache for, or None if it did not."""
    algorithm = _quantisation_settings(config_json).get("kv_cache_quant_algo")
    return _model_optimizer_format(str(algorithm).lower())


def packed_bits(config_json: ConfigJson) -> int:
    """Return the bits of one weight where several are packed into an integer."""
    _, bits_with_scales = _format_and_bits(_quantisation_settings(config_json))
    return int(bits_with_scales or _USUAL_PACKED_BITS)


def _quantisation_settings(config_json: ConfigJson) -> QuantisationJson:
    text_json = config_json.get("text_config") or {}
    return config_json.get("quantization_config") or text_json.get("quantization_config") or {}


def _weight_bytes(
    model: Architecture, settings: QuantisationJson, name: str, bits: float
) -> int | None:
    """Return the size of the weights, or None where the format's usual rate gives it."""
    if name.startswith("mlx"):  # which quantises the embeddings too
        return round(model.parameters * bits / 8)
    skipped = _skipped_attention_parameters(model, settings)
    if not skipped and bits == QUANTISED_BITS.get(name):
        return None
    return _packed_bytes(model, model.body_parameters - skipped, bits)


def _packed_bytes(model: Architecture, quantised: int, bits: float) -> int:
    """Return the size of the weights if this many have these bits, and the rest have 16."""
    return round(quantised * bits / 8) + _UNQUANTISED_BYTES * (model.parameters - quantised)


def _format_and_bits(settings: QuantisationJson) -> tuple[str, float | None]:
    """Return a format's name, and its bits a weight with scales, if all layers have the same."""
    method = str(settings.get("quant_method", "mlx")).lower()  # MLX alone does not name itself
    name = str(settings.get("quant_algo", method)).lower()
    bits = settings.get("bits") or settings.get("w_bit")
    group_size = settings.get("group_size") or settings.get("q_group_size") or 0
    # compressed-tensors gives a scheme for each set of layers.
    layer_sets = (settings.get("config_groups") or {}).values()
    schemes = [layer_set.get("weights") or {} for layer_set in layer_sets]
    number_types = {(scheme.get("num_bits"), scheme.get("type")) for scheme in schemes}

    if method == "mlx" and bits:
        return f"mlx-{bits}bit", bits + _MLX_GROUP_BITS / (group_size or _MLX_GROUP_SIZE)
    if method == "bitsandbytes":
        name = "nf4" if settings.get("load_in_4bit") else "int8"
    elif settings.get("quant_algo") and (known := _model_optimizer_format(name)):
        name = known
        bits = None
    elif method == "fbgemm_fp8" or number_types == {(8, "float")}:
        name = "fp8"
    elif number_types == {(4, "float")}:
        name = "nvfp4"
    elif len(number_types) == 1 and schemes[0].get("num_bits"):
        bits = schemes[0]["num_bits"]
        group_size = schemes[0].get("group_size") or 0
        name = f"int{bits}"
    elif method in ("gptq", "awq") and bits not in (None, _USUAL_PACKED_BITS):
        name = f"{method}-{bits}bit"
    elif method not in ("gptq", "awq", "auto-round"):
        bits = None  # another method's `bits` may not hold for every layer
    return name[:_LONGEST_NAME], _bits_with_scales(name, bits, group_size)


def _model_optimizer_format(algorithm: str) -> str | None:
    formats = (name for part, name in _MODEL_OPTIMIZER_FORMATS.items() if part in algorithm)
    return next(formats, None)


def _bits_with_scales(name: str, bits: float | None, group_size: int) -> float | None:
    if not bits:
        return QUANTISED_BITS.get(name)
    rate = QUANTISED_BITS.get(name) or bits + _USUAL_OVERHEAD_BITS
    if 0 < group_size < _USUAL_GROUP_SIZE:  # smaller groups have more scales
        rate += _SCALE_BITS / group_size - _SCALE_BITS / _USUAL_GROUP_SIZE
    return rate


def _skipped_attention_parameters(model: Architecture, settings: QuantisationJson) -> int:
    """Return the parameters of the attention layers that the config lists as left in 16 bits."""
    skipped = [str(name) for key in _SKIPPED_MODULES for name in settings.get(key) or ()]
    # A vision tower, `visual` or `vision_model`, is counted in 16 bits in any case.
    attention = [name for name in skipped if _ATTENTION_MODULE.search(name) and "vis" not in name]
    if not attention:
        return 0

    layers = sum(group.count for group in model.layers)
    matches = [_LAYER_INDEX.search(name) for name in attention]
    share_skipped = 1.0  # a name with no index stands for every layer
    if all(matches):
        indexes = {match[1] for match in matches if match}
        share_skipped = min(len(indexes) / layers, 1)

    # Attention is what remains of the body without its MLPs.
    if model.experts:
        mlp_parameters = model.experts.parameters
    else:
        mlp_parameters = layers * mlp_matrices(gated=model.gated) * model.hidden * model.mlp_width
    return round(share_skipped * max(model.body_parameters - mlp_parameters, 0))
