"""The cache of keys and values (KV cache) that a sequence needs, and the work of attending to it.

A decoder keeps a key and a value for every token so far, in every layer, so as not to work them out
again for each new token. The textbook size is

    2 × layers × hidden size × tokens × bytes a value.

Real models need less, because query heads share KV heads, sliding layers forget, latent layers keep
one short vector, and recurrent layers keep a fixed state. So the sum here goes over each group of
like layers. It is the least that the architecture needs; `engines` has what an engine adds.
`scripts/check_configs.py` compares it, to the byte, with the tensors that transformers builds.
"""

import math
from dataclasses import dataclass
from typing import Literal

from llmplan.catalogue.architecture import Architecture, LayerGroup

KvFormat = Literal["fp32", "fp16", "bf16", "fp8", "q8_0", "q4_0"]

TERAFLOP = 1e12
FP32_BYTES = 4
FP16_BYTES = 2  # and bf16's
# The bytes of one cached value. llama.cpp stores 32 values in a block, with a scale of 2 bytes.
KV_BYTES = {
    "fp32": FP32_BYTES,
    "fp16": FP16_BYTES,
    "bf16": FP16_BYTES,
    "fp8": 1,
    "q8_0": (32 + 2) / 32,
    "q4_0": (16 + 2) / 32,
}
STATE_BYTES = FP32_BYTES  # of one value in a recurrent layer's state, whatever the cache's format
RELATIVE_POSITIONS = 512  # the distances between tokens that DeBERTa's attention tells apart


@dataclass(frozen=True)
class CacheLayout:
    """How the cache is stored, which with the architecture settles its size on one GPU."""

    format: KvFormat = "bf16"
    gqa: bool = True  # grouped-query attention; False gives every query head a KV head of its own
    gpus: int = 1  # that share out the heads of each layer

    @property
    def bytes_per_value(self) -> float:
        """The bytes of one number in a key or a value."""
        return KV_BYTES[self.format]

    def kv_heads(self, group: LayerGroup) -> int:
        """Return the KV heads of one layer that one GPU holds."""
        heads = group.kv_heads if self.gqa and group.kv_heads else group.heads
        # Heads are split until each GPU has one, and copied from there on.
        return math.ceil(heads / self.gpus)

    def values_per_token(self, group: LayerGroup) -> int:
        """Return the numbers that one GPU keeps for one token in one layer."""
        if not group.cached:
            return 0
        if group.latent:
            return group.latent  # every head reads the whole of it, so it is never split
        return self.kv_heads(group) * group.key_value_size  # a key and a value for each head

    def bytes_per_token(self, group: LayerGroup) -> float:
        """Return the bytes that one GPU keeps for one token in one layer."""
        return self.bytes_per_value * self.values_per_token(group)


DEFAULT_LAYOUT = CacheLayout()


def tokens_in_window(group: LayerGroup, context: int) -> int:
    """Return the tokens of a sequence that a layer keeps.

    A sliding layer forgets those that have left its window. A compressed one pools several.
    """
    return min(context, group.window or context) // (group.stride or 1)


def kv_bytes(architecture: Architecture, context: int, layout: CacheLayout = DEFAULT_LAYOUT) -> int:
    """Return the bytes that one sequence keeps in one GPU's cache.

    Llama-3.1-8B at 8,192 tokens keeps 32 layers × (8 KV heads × 2 × 128) × 8,192 × 2 bytes = 1 GiB.
    """
    values = sum(
        group.count * layout.values_per_token(group) * tokens_in_window(group, context)
        for group in architecture.layers
    )
    return math.ceil(values * layout.bytes_per_value)


def state_bytes(architecture: Architecture, gpus: int) -> int:
    """Return the bytes of recurrent state that one sequence, of any length, keeps on each GPU."""
    values = sum(group.count * group.state for group in architecture.layers)
    return math.ceil(values * STATE_BYTES / gpus)


def attention_flops_factor(group: LayerGroup) -> int:
    """Return the FLOP that a layer's attention takes for each of context² × heads × head size.

    Each pair of tokens takes two products of vectors: one gives its score, and one weights the
    value. A product multiplies and adds once for each element, which makes 2 × 2 = 4 FLOP. A causal
    layer looks only backwards, and so works on half of the pairs.
    """
    sees_every_pair = group.kind in ("encoder", "cross")
    return 4 if sees_every_pair else 2


def attention_flops(architecture: Architecture, context: int) -> int:
    """Return the FLOP of attention over one sequence, with no credit for windows or sparsity."""
    return sum(
        attention_flops_factor(group) * context**2 * group.count * group.heads * group.head_size
        for group in architecture.layers
    )


def attention_score_values(architecture: Architecture, group: LayerGroup, context: int) -> int:
    """Return the attention scores that transformers holds for one token in one layer.

    A fused kernel holds none. Without one, each head holds its score for every token in sight three
    times over: before the softmax, after it, and after dropout.
    """
    if "attention" not in architecture.unfused:
        return 0
    tokens_seen = tokens_in_window(group, context) if group.kind == "encoder" else context
    scores_per_head = 3 * tokens_seen
    if "relative_attention" in architecture.unfused:
        # DeBERTa also scores content against position, and position against content.
        scores_per_head += 2 * RELATIVE_POSITIONS
    return group.heads * scores_per_head
