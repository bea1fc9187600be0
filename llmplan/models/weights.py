"""The size of a model's weights in each format: parameters × bits a parameter ÷ 8.

A quantised format packs only some of the matrices, and stores scales beside them. So a "4-bit"
model is larger than half a byte a parameter, and the more so the smaller the model.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from llmplan.catalogue.architecture import Architecture
from llmplan.errors import InputError
from llmplan.models import gguf_formats
from llmplan.models.gguf_formats import GGUF_FORMATS
from llmplan.wording import Wording

WeightFormat = Literal[
    "native", "fp32", "fp16", "bf16", "fp8", "int8", "awq", "gptq", "nf4", "nvfp4", "mxfp4",
    "q8_0", "q6_k", "q5_1", "q5_k_m", "q5_k_s", "q5_0", "q4_1", "q4_k_m", "q4_k_s", "q4_0",
    "iq4_xs", "q3_k_l", "q3_k_m", "q3_k_s", "q2_k",
]  # fmt: skip

BITS_PER_BYTE = 8
UNQUANTISED_BITS = {"fp32": 32.0, "fp16": 16.0, "bf16": 16.0}
# Bits a weight, scales included, in the formats that pack the matrices of the text layers.
# `scripts/check_vllm_calibration.py` compares fp8 and gptq with the sizes that vLLM logged.
QUANTISED_BITS = {"fp8": 8.04, "int8": 8.04, "awq": 4.3, "gptq": 4.2, "nf4": 4.3, "nvfp4": 4.5}
MXFP4_BITS = 4 + 8 / 32  # an 8-bit scale for every 32 weights; only experts are packed
UNPACKED_BITS = 16  # of what those formats leave alone, such as embeddings and the output head

# The share by which a size may be off, either way.
CONFIG_ERROR = 0.02  # where the parameters were worked out from a config, not counted
QUANTISED_ERROR = 0.04
# With only a count of parameters, nothing says how many of them stay unpacked.
COUNT_ONLY_GGUF_ERROR = 0.1
COUNT_ONLY_ERROR = 0.4  # Llama-3.1-8B in gptq, with its 16-bit embeddings, is 37% above the rate


class WeightPart(NamedTuple):
    """Those of a model's parameters that are stored in the same number of bits each."""

    parameters: int
    bits: float


@dataclass(frozen=True)
class Weights:
    """A model's weights in one format."""

    format: str
    parts: tuple[WeightPart, ...]  # the packed matrices first, and then any rest
    relative_error: float

    @property
    def bytes(self) -> int:
        """The size of all the parts together."""
        return round(sum(part.parameters * part.bits for part in self.parts) / BITS_PER_BYTE)

    @property
    def packed_bits(self) -> float:
        """The bits a weight in the matrices that the format packs."""
        return self.parts[0].bits

    @property
    def unpacked_bits(self) -> float:
        """The bits a weight in what is packed less or not at all, such as the output head."""
        return self.parts[-1].bits


def size_weights(architecture: Architecture, format: str) -> Weights:
    """Return a model's weights in a format, where "native" is the format it was published in."""
    if architecture.gguf and format == architecture.quantisation:
        format = "native"
    if format == "native":
        format = architecture.quantisation or "bf16"
        if architecture.weight_bytes:
            average_bits = BITS_PER_BYTE * architecture.weight_bytes / architecture.parameters
            error = 0 if architecture.gguf else QUANTISED_ERROR
            return _at_one_rate(architecture, format, average_bits, error)
    if format in UNQUANTISED_BITS:
        error = CONFIG_ERROR if architecture.estimated else 0
        return _at_one_rate(architecture, format, UNQUANTISED_BITS[format], error)
    if not architecture.vocabulary:
        return _from_count_alone(architecture, format)
    if format in GGUF_FORMATS:
        return _in_gguf(architecture, format)
    packed = _packed_part(architecture, format)
    unpacked = WeightPart(architecture.parameters - packed.parameters, UNPACKED_BITS)
    return Weights(format, (packed, unpacked), QUANTISED_ERROR)


def _at_one_rate(architecture: Architecture, format: str, bits: float, error: float) -> Weights:
    return Weights(format, (WeightPart(architecture.parameters, bits),), error)


def _from_count_alone(architecture: Architecture, format: str) -> Weights:
    """Return the quantised weights of a model whose parts are unknown, taking all as packed."""
    if format in GGUF_FORMATS:
        bits = GGUF_FORMATS[format].average_bits
        return _at_one_rate(architecture, format, bits, COUNT_ONLY_GGUF_ERROR)
    bits = QUANTISED_BITS.get(format, MXFP4_BITS)
    return _at_one_rate(architecture, format, bits, COUNT_ONLY_ERROR)


def _packed_part(architecture: Architecture, format: str) -> WeightPart:
    """Return the parameters that a quantised format other than llama.cpp's packs."""
    if format in QUANTISED_BITS:
        return WeightPart(architecture.body_parameters, QUANTISED_BITS[format])
    if format != "mxfp4":
        raise InputError(
            Wording(
                "The model is published in {format!r}, whose size llmplan does not know. "
                "Name a format with {--weights}.",
                format=format,
            )
        )
    if not architecture.experts:
        raise InputError(
            Wording("mxfp4 packs only experts, and this model has none. Try {--weights} awq."),
            about=format,
        )
    return WeightPart(architecture.experts.parameters, MXFP4_BITS)


def _in_gguf(architecture: Architecture, format: str) -> Weights:
    """Return the weights in one of llama.cpp's formats, which pack the embeddings and head too."""
    recipe = GGUF_FORMATS[format]
    body = WeightPart(architecture.body_parameters, gguf_formats.body_bits(architecture, recipe))
    if architecture.quantisation == "mxfp4" and architecture.experts:
        # The files that are published of such a model keep its experts as they are.
        experts = WeightPart(architecture.experts.parameters, MXFP4_BITS)
        body = _together(experts, WeightPart(body.parameters - experts.parameters, body.bits))

    head = WeightPart(architecture.head_parameters, gguf_formats.head_bits(architecture, recipe))
    towers = WeightPart(architecture.towers, UNPACKED_BITS)
    # Embeddings that are tied to the head have been counted with it.
    embeddings = WeightPart(
        architecture.parameters - body.parameters - head.parameters - towers.parameters,
        recipe.usual.bits_in_rows_of(architecture.hidden),
    )
    return Weights(format, (body, _together(head, towers, embeddings)), QUANTISED_ERROR)


def _together(*parts: WeightPart) -> WeightPart:
    """Return the parts as one, with their average bits."""
    parameters = sum(part.parameters for part in parts)
    return WeightPart(parameters, sum(part.parameters * part.bits for part in parts) / parameters)
