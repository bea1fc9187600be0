"""The memory of fine-tuning with AdamW, as transformers and PEFT do it.

In mixed precision each trained parameter takes 18 bytes: 4 for itself, 2 for a 16-bit copy, 4 for
its gradient and 8 for AdamW's two moments (huggingface.co/docs/transformers/model_memory_anatomy).
On top come the activations, which the forward pass keeps for the backward pass.

The counts of vectors in the activations were fitted to the tensors that PyTorch keeps in small
models. `scripts/check_training.py` compares the total with those of four models of real size.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from llmplan.catalogue.architecture import Architecture
from llmplan.errors import InputError
from llmplan.hardware.cache import (
    FP16_BYTES,
    FP32_BYTES,
    RELATIVE_POSITIONS,
    attention_score_values,
)
from llmplan.models.gguf_formats import GGUF_FORMATS
from llmplan.models.weights import UNQUANTISED_BITS
from llmplan.wording import Wording

TrainingMethod = Literal["full", "lora", "qlora"]

USUAL_WEIGHT_FORMATS = {"full": "fp32", "lora": "bf16", "qlora": "nf4"}
ADAMW_MOMENTS = 2  # running means of the gradient and of its square, each as large as the gradient
LOGIT_GRADIENTS = 2  # tensors as large as the logits that the loss's backward pass makes

# What one token keeps in one layer, in vectors of the hidden size.
ATTENTION_HIDDEN_VECTORS = 6
MLP_HIDDEN_VECTORS = 4
# And in vectors of the MLP's width.
PLAIN_MLP_WIDE_VECTORS = 2  # the input and output of the activation function
GATED_MLP_WIDE_VECTORS = 4  # those two, what they gate, and the product
UNFUSED_GELU_WIDE_VECTORS = 3  # more, where GELU is worked out step by step
# Norms work in 32 bits, and in mixed precision each matrix also gets its own cast of its input.
# These are the further bytes in a layer, for one token and each element of the hidden size.
CAST_BYTES_IN_16_BITS = 4
CAST_BYTES_IN_MIXED_PRECISION = 8
BYTES_OUTSIDE_LAYERS = 8  # for one token and each element of the hidden size, once in the model


class TrainingBytes(NamedTuple):
    """The bytes that training takes on each GPU, beyond the stored weights."""

    extra_weights: int  # LoRA's adapters, or the 16-bit copies of mixed precision
    gradients: int
    optimiser: int
    activations: int
    scratch: int  # held only for a moment, at the peak of a step


@dataclass(frozen=True)
class Training:
    """How a model is fine-tuned."""

    method: TrainingMethod
    lora_rank: int
    checkpointing: bool
    requested_format: str  # of the weights, where "native" leaves it to the method

    def weight_format(self) -> str:
        """Return the format in which the weights are stored, or refuse one that cannot work."""
        format = self.requested_format
        if format == "native":
            return USUAL_WEIGHT_FORMATS[self.method]
        problem: Wording | str
        if self.method == "full" and format not in UNQUANTISED_BITS:
            problem = Wording(
                "weights in {format} cannot be trained. Use {--train} qlora.", format=format
            )
        elif self.method == "qlora" and format in UNQUANTISED_BITS:
            problem = Wording(
                "QLoRA needs quantised weights. For {format}, use {--train} lora.", format=format
            )
        elif format in GGUF_FORMATS:
            problem = f"{format} is a format of llama.cpp, which PEFT cannot train on."
        else:
            return format
        raise InputError(problem, about=format)

    @property
    def is_all_32_bit(self) -> bool:
        """Whether everything is stored and computed in 32 bits."""
        return self.requested_format == "fp32"

    @property
    def is_all_16_bit(self) -> bool:
        """Whether even the gradients are in 16 bits. LoRA's adapters never are."""
        return self.method == "full" and self.requested_format in ("bf16", "fp16")

    @property
    def gradient_bytes(self) -> int:
        """The bytes of one trained parameter's gradient."""
        return FP16_BYTES if self.is_all_16_bit else FP32_BYTES

    def trained_parameters(self, architecture: Architecture) -> int:
        """Return the number of parameters that training changes.

        LoRA (Hu et al., 2021, arXiv:2106.09685) freezes each matrix and trains two thin ones beside
        it, with rank × (rows + columns) parameters between them. Every matrix in a layer gets them.
        """
        if self.method == "full":
            return architecture.parameters
        hidden = architecture.hidden
        rows_and_columns = 0
        for group in architecture.layers:
            # The matrices of queries, keys, values and output each have the hidden size on one
            # side. On the other, queries and output have all heads, and keys and values KV heads.
            kv_heads = group.kv_heads or group.heads
            in_attention = 4 * hidden + (group.heads + kv_heads) * group.key_value_size
            rows_and_columns += group.count * in_attention
        mlp_matrices = _mlp_count(architecture) * (3 if architecture.gated else 2)
        rows_and_columns += mlp_matrices * (hidden + architecture.mlp_width)
        # Layers that share their weights share their adapters too.
        return self.lora_rank * rows_and_columns // architecture.passes

    def bytes_per_gpu(
        self, architecture: Architecture, context: int, batch: int, gpus: int
    ) -> TrainingBytes:
        """Return what a step takes on each GPU, where `batch` is the sequences on each.

        Weights, gradients and the optimiser's state are shared out among the GPUs, as by FSDP.
        """
        gradients = math.ceil(self.trained_parameters(architecture) * self.gradient_bytes / gpus)
        # A decoder scores its whole vocabulary at every token. An encoder only classifies.
        logits = batch * context * architecture.vocabulary if architecture.generates else 0
        activations = batch * self._activation_bytes(architecture, context) + FP32_BYTES * logits

        if self.method != "full":
            extra_weights = gradients  # the adapters are as large as their gradients
        elif self.requested_format == "native":
            # Mixed precision makes a 16-bit copy of each matrix that it multiplies by.
            head = architecture.head_parameters if architecture.generates else 0
            extra_weights = FP16_BYTES * (architecture.body_parameters + head) // gpus
        else:
            extra_weights = 0

        # A step has two peaks. The loss's backward pass comes while the activations are held.
        # AdamW's scratch copy of the gradients comes later, and can use the activations' room.
        scratch = max(LOGIT_GRADIENTS * FP32_BYTES * logits, gradients - activations)
        return TrainingBytes(
            extra_weights=extra_weights,
            gradients=gradients,
            optimiser=ADAMW_MOMENTS * gradients,
            activations=activations,
            scratch=scratch,
        )

    def _activation_bytes(self, architecture: Architecture, context: int) -> int:
        """Return the bytes that one sequence's forward pass keeps, apart from its logits."""
        if not architecture.layers:
            return 0
        hidden = architecture.hidden
        in_layers = self._layer_activation_bytes(architecture, context)
        if self.checkpointing:
            # Only each layer's input is kept, and one layer at a time is worked out again.
            layers = _mlp_count(architecture)
            input_bytes = FP32_BYTES if self.weight_format() == "fp32" else FP16_BYTES
            in_layers = in_layers // layers + context * layers * hidden * input_bytes
        return in_layers + context * hidden * BYTES_OUTSIDE_LAYERS

    def _layer_activation_bytes(self, architecture: Architecture, context: int) -> int:
        """Return the bytes that one sequence keeps in all the layers, without checkpointing."""
        hidden = architecture.hidden
        layers = _mlp_count(architecture)

        wide_vectors = GATED_MLP_WIDE_VECTORS if architecture.gated else PLAIN_MLP_WIDE_VECTORS
        if "gelu" in architecture.unfused:
            wide_vectors += UNFUSED_GELU_WIDE_VECTORS
        in_mlp = wide_vectors * architecture.mlp_width + MLP_HIDDEN_VECTORS * hidden
        values = context * layers * in_mlp

        for group in architecture.layers:
            scores = attention_score_values(architecture, group, context)
            values += context * group.count * (ATTENTION_HIDDEN_VECTORS * hidden + scores)
        if "relative_attention" in architecture.unfused:
            # Each sequence has its own copy of the positions' keys and queries.
            values += layers * 2 * RELATIVE_POSITIONS * hidden

        if self.is_all_32_bit:
            return values * FP32_BYTES
        cast_bytes = CAST_BYTES_IN_16_BITS if self.is_all_16_bit else CAST_BYTES_IN_MIXED_PRECISION
        return values * FP16_BYTES + context * layers * hidden * cast_bytes


def _mlp_count(architecture: Architecture) -> int:
    """Return the layers that have an MLP. Cross and compressed attention share another's."""
    shared = ("cross", "compressed")
    return sum(group.count for group in architecture.layers if group.kind not in shared)
