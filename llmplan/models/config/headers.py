"""Exact sizes from the headers of safetensors files. No weights are downloaded.

A header lists each tensor's name, type and shape. Not every tensor holds parameters of the model:
GPT-2's sum to 137 million values for its 124 million parameters.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llmplan.catalogue.architecture import Architecture
from llmplan.hub import TIMEOUT_SECONDS, quiet_hub, revision_of

Tensors = Mapping[str, Any]  # huggingface_hub's `TensorInfo` for each tensor, by its name

# Masks, positions and the like, which are saved with the weights but never trained.
_BUFFER = re.compile(
    r"(\b(attn|attention)\.(masked_)?bias|causal_mask|position_ids|token_type_ids|inv_freq"
    r"|final_logits_bias|e_score_correction_bias|_float_tensor|layer_scalar)$"
)
# What a quantised layer keeps beside its weights.
_SCALES = re.compile(
    r"[._](scales?(_inv|_2)?|qzeros|zero_point|g_idx|weight_shape|absmax|quant_map|biases|SCB"
    r"|weight_format|quant_state\..*)$"
)
_EMBEDDINGS_OR_HEAD = re.compile(
    r"(embed_tokens|shared|wte|word_embeddings|lm_head(\.decoder)?|predictions\.decoder"
    r"|vocab_projector)\.weight$"
)
_MULTI_TOKEN_PREDICTION = re.compile(r"(^|\.)mtp[._]")
_LAYER = re.compile(r"^model\.(?:language_model\.)?layers\.(?P<index>\d+)\.")

# The bits of each type of integer into which several quantised weights are packed.
_CONTAINER_BITS = {"I32": 32, "U32": 32, "U8": 8}
_QUANTISATION_OF_TYPE = {
    "F8_E4M3": "fp8",
    "F8_E5M2": "fp8",
    "I8": "int8",
    **dict.fromkeys(_CONTAINER_BITS, "packed integers"),
}


@dataclass(frozen=True)
class StoredWeights:
    """What a model's weight files hold."""

    parameters: int
    bytes: int  # with the scales of quantised layers


def stored_tensors(origin: Path | str) -> Tensors | None:
    """Return the tensors of a folder or a Hub id, or None if their headers cannot be had."""
    import huggingface_hub as hub

    try:
        if isinstance(origin, Path):
            metadata = hub.get_local_safetensors_metadata(origin)
        else:
            with quiet_hub():
                metadata = hub.get_safetensors_metadata(
                    origin, revision=revision_of(origin), timeout=TIMEOUT_SECONDS
                )
    except Exception:  # the count from the config then stands, labelled as an estimate
        return None
    tensors = {}
    for file in metadata.files_metadata.values():
        tensors.update(file.tensors)
    return tensors


def stored_quantisation(tensors: Tensors) -> str | None:
    """Return the quantised format that the weights are stored in, or None if there is none.

    NVIDIA's configs, for one, do not say that their weights are quantised.
    """
    types = {tensor.dtype for name, tensor in tensors.items() if name.endswith("weight")}
    formats = [_QUANTISATION_OF_TYPE[dtype] for dtype in types if dtype in _QUANTISATION_OF_TYPE]
    # Of several, the last in the alphabet is taken, so packed integers outrank the 8-bit formats.
    return max(formats, default=None)


def count_weights(
    tensors: Tensors, model: Architecture, layers: int, packed_bits: int
) -> StoredWeights:
    """Return the parameters and bytes of the tensors that are the model's own.

    `layers` is the number in its config, and `packed_bits` the width of one packed weight.
    """
    parameters = 0
    size = 0
    vocabulary_matrices_left = 1 if model.tied else 2
    for name, tensor in tensors.items():
        if _BUFFER.search(name) or _predicts_further_tokens(name, layers):
            continue
        if _EMBEDDINGS_OR_HEAD.search(name) and tensor.shape[:1] == [model.vocabulary]:
            if not vocabulary_matrices_left:  # a tied matrix, saved under a further name
                continue
            vocabulary_matrices_left -= 1

        start, end = tensor.data_offsets
        size += end - start
        if not model.quantisation:
            parameters += tensor.parameter_count
        elif not _SCALES.search(name):
            container_bits = _CONTAINER_BITS.get(tensor.dtype, packed_bits)
            parameters += tensor.parameter_count * container_bits // packed_bits
    return StoredWeights(parameters, size)


def _predicts_further_tokens(name: str, layers: int) -> bool:
    """Return whether a tensor is for multi-token prediction, which ordinary generation skips."""
    if _MULTI_TOKEN_PREDICTION.search(name):
        return True
    # Such layers may also be numbered on from the model's last.
    layer = _LAYER.match(name)
    return layer is not None and int(layer["index"]) >= layers
