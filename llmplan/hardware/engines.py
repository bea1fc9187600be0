"""The memory that an inference engine takes beyond the weights and the least cache.

Each engine has buffers to compute in, and reserves more cache than the architecture needs. Only
vLLM's buffers and llama.cpp's cache have a measured error, and docs/memory.md gives it.
"""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from llmplan.catalogue.architecture import Architecture
from llmplan.catalogue.gpu_lookup import NamedGpu
from llmplan.hardware.cache import (
    FP16_BYTES,
    FP32_BYTES,
    STATE_BYTES,
    CacheLayout,
    attention_score_values,
)
from llmplan.units import GIB

CUDA_CONTEXT_BYTES = GIB // 2
HIDDEN_VECTORS = 4  # vectors of the hidden size that a token is taken to hold at once in a layer

VLLM_VERSION = "0.35"  # whose source the accounting and these defaults of `vllm serve` are from
VLLM_UTILIZATION = 0.9  # llmplan's default share of a GPU's memory; vLLM's own is all but a margin
VLLM_BLOCK_TOKENS = 16  # the unit in which it hands out cache
VLLM_STEPS_IN_FLIGHT = 2  # it prepares one step while another runs
VLLM_NEARLY_EQUAL_LAYERS = 1.5  # see `_vllm_group_size`
VLLM_MARGIN_BYTES = GIB  # the least that it leaves free, however high the utilization
VLLM_MARGIN_BYTES_ON_AMD = 3 * GIB
VLLM_MARGIN_SHARE = 0.75  # of the activation peak, if that comes to more
VLLM_LARGE_GPU_BYTES = 70 * GIB
VLLM_LARGEST_GPU_BYTES = 160 * GIB

# These were fitted to the start-up logs of vLLM 0.19 on H100s that are published in
# github.com/llm-d-incubation/llm-d-planner. See `scripts/check_vllm_calibration.py`.
VLLM_SAMPLER_BYTES = 15  # for each sequence and each entry of the vocabulary
VLLM_EXPERT_BYTES = round(0.3 * GIB)  # more, for a mixture of experts
VLLM_NON_TORCH_BYTES = GIB // 4
VLLM_NON_TORCH_BYTES_ON_SEVERAL_GPUS = round(2.1 * GIB)
VLLM_CUDA_GRAPH_BYTES = round(0.9 * GIB)

LLAMA_CPP_VERSION = "b9222"  # which `scripts/check_llama_cpp.py` was run against
LLAMA_CPP_MOST_SEQUENCES = 256
LLAMA_CPP_BATCH_TOKENS = 512  # its micro-batch
LLAMA_CPP_BLOCK_TOKENS = 256  # the unit to which it pads the cache
# Its buffer is known at this context. Past it, flash attention is assumed, which holds no scores.
LLAMA_CPP_MEASURED_CONTEXT = 8192


class VllmStep(NamedTuple):
    """The most that vLLM sends through the model at once."""

    tokens: int  # `max_num_batched_tokens`
    sequences: int  # `max_num_seqs`


VLLM_STEP = VllmStep(tokens=2048, sequences=256)
VLLM_STEP_ON_LARGE_GPU = VllmStep(tokens=8192, sequences=1024)
VLLM_STEP_ON_LARGEST_GPU = VllmStep(tokens=16_384, sequences=1024)


def runtime_bytes(gpu: NamedGpu) -> int:
    """Return the bytes that a process takes on a GPU before it holds any tensor."""
    return 0 if gpu.entry.maker == "apple" else CUDA_CONTEXT_BYTES


def vllm_buffer_bytes(architecture: Architecture, gpu: NamedGpu, gpus: int) -> int:
    """Return the bytes that vLLM sets aside on each GPU to compute in.

    At start-up vLLM sends a trial batch through the model and measures the peak. Then it takes

        cache = utilization × memory − weights − activation peak − memory outside PyTorch − graphs.

    This function gives the last three terms. CUDA graphs have been among them since vLLM 0.21.
    """
    peak = _vllm_activation_peak(architecture, gpu, gpus)
    return peak + vllm_non_torch_bytes(gpus) + VLLM_CUDA_GRAPH_BYTES


def vllm_non_torch_bytes(gpus: int) -> int:
    """Return the bytes that vLLM holds outside PyTorch on each GPU."""
    return VLLM_NON_TORCH_BYTES if gpus == 1 else VLLM_NON_TORCH_BYTES_ON_SEVERAL_GPUS


def vllm_least_held_back_bytes(architecture: Architecture, gpu: NamedGpu, gpus: int) -> int:
    """Return the bytes of each GPU that vLLM leaves alone even at a utilization of 1.

    They are its runtime and a margin. See `measure_kv_cache_bytes` in its extensible_kv_cache.py.
    """
    least_margin = VLLM_MARGIN_BYTES_ON_AMD if gpu.entry.maker == "amd" else VLLM_MARGIN_BYTES
    margin = VLLM_MARGIN_SHARE * _vllm_activation_peak(architecture, gpu, gpus)
    return runtime_bytes(gpu) + max(least_margin, round(margin))


def _vllm_activation_peak(architecture: Architecture, gpu: NamedGpu, gpus: int) -> int:
    """Return the most bytes that a step holds, in a layer or in the sampler that picks tokens.

    The peak is mostly the sampler's, and so follows the vocabulary, not the parameters.
    """
    step = vllm_step(gpu)
    layer_peak = FP16_BYTES * step.tokens * mlp_values(architecture, gpus)
    sampler_peak = FP16_BYTES * step.tokens * architecture.hidden  # the last layer's output
    if architecture.generates:
        sampler_peak += step.sequences * architecture.vocabulary * VLLM_SAMPLER_BYTES
    for_experts = VLLM_EXPERT_BYTES if architecture.experts else 0
    return max(layer_peak, sampler_peak) + for_experts


def vllm_step(gpu: NamedGpu) -> VllmStep:
    """Return the default size of vLLM's steps on a GPU, which it keeps small on any A100."""
    if gpu.bytes >= VLLM_LARGEST_GPU_BYTES:
        return VLLM_STEP_ON_LARGEST_GPU
    if gpu.bytes >= VLLM_LARGE_GPU_BYTES and "a100" not in gpu.id:
        return VLLM_STEP_ON_LARGE_GPU
    return VLLM_STEP


def llama_cpp_buffer_bytes(architecture: Architecture, context: int) -> int:
    """Return the bytes of llama.cpp's compute buffer.

    It holds one micro-batch in 32 bits, in attention or at the output, whichever needs more. For
    Llama-3-8B at 8,192 tokens that is 4 × 512 × (32 × 8,192 + 8,192 + 4 × 4,096) = 560 MiB, which
    is the size that llama.cpp took.
    """
    heads = max((group.heads for group in architecture.layers), default=0)
    scores = heads * min(context, LLAMA_CPP_MEASURED_CONTEXT)
    mask = context
    in_attention = scores + mask + HIDDEN_VECTORS * architecture.hidden
    at_output = architecture.vocabulary + architecture.hidden
    return FP32_BYTES * LLAMA_CPP_BATCH_TOKENS * max(in_attention, at_output)


def transformers_buffer_bytes(architecture: Architecture, context: int, weight_format: str) -> int:
    """Return the bytes that transformers computes in, for each sequence of a batch.

    The whole prompt goes through one layer at a time. Only its last token needs logits.
    """
    bytes_per_value = FP32_BYTES if weight_format == "fp32" else FP16_BYTES
    scores = max(
        (attention_score_values(architecture, group, context) for group in architecture.layers),
        default=0,
    )
    layer_bytes = context * (mlp_values(architecture) + scores) * bytes_per_value
    logit_bytes = FP32_BYTES * architecture.vocabulary if architecture.generates else 0
    return layer_bytes + logit_bytes


def mlp_values(architecture: Architecture, gpus: int = 1) -> int:
    """Return the numbers that one token holds at once on each GPU in a layer's MLP."""
    # The input and output of the activation function; or a gate, what it gates, and their product.
    wide_vectors = 3 if architecture.gated else 2
    return wide_vectors * architecture.mlp_width // gpus + HIDDEN_VECTORS * architecture.hidden


def vllm_cache_bytes(
    architecture: Architecture,
    context: int,
    layout: CacheLayout,
    step: VllmStep = VLLM_STEP_ON_LARGE_GPU,
) -> int:
    """Return the bytes of cache that vLLM reserves for one sequence on each GPU.

    vLLM hands out cache in pages of one size, each a block of tokens in a group of layers. So it
    pads each type of layer to whole groups, and each sequence to whole blocks. At 8,192 tokens on
    an H100, Gemma-3-27B, with 52 sliding and 10 full layers, thus reserves 70 layers at full
    length. See docs.vllm.ai/en/latest/design/hybrid_kv_cache_manager.
    """
    cached = [group for group in architecture.layers if group.cached]
    if not cached:
        return 0
    # To vLLM, layers are of one type if they have the same bytes a token and the same window.
    layers_by_type: Counter[tuple[float, int]] = Counter()
    for group in cached:
        bytes_per_token = layout.bytes_per_token(group) / (group.stride or 1)
        layers_by_type[bytes_per_token, group.window] += group.count

    if any(group.kind == "latent" for group in cached):
        group_size = 1  # latent layers are all of one type, with or without an indexer
    else:
        group_size = _vllm_group_size(layers_by_type.values())

    # A block grows until it is as large as a recurrent layer's state, which must fit in one.
    states = [group.state for group in architecture.layers if group.kind == "recurrent"]
    state = max(states, default=0) * STATE_BYTES / layout.gpus
    state_in_tokens = state / layout.bytes_per_token(cached[0])
    block = max(VLLM_BLOCK_TOKENS, round_up(state_in_tokens, VLLM_BLOCK_TOKENS))

    sizes = []
    for (bytes_per_token, window), layers in layers_by_type.items():
        tokens = reserved_tokens(context, window, VLLM_STEPS_IN_FLIGHT * step.tokens)
        sizes.append(round_up(layers, group_size) * bytes_per_token * round_up(tokens, block))
    return math.ceil(sum(sizes))


def _vllm_group_size(layer_counts: Collection[int]) -> int:
    """Return the layers in one of vLLM's groups, given how many there are of each type.

    A group is as large as the rarest type. Where the types are nearly equal it is as large as the
    commonest, since 12 and 13 layers are better padded to 13 and 13 than to 12 and 24.
    """
    fewest = min(layer_counts)
    most = max(layer_counts)
    return most if most < VLLM_NEARLY_EQUAL_LAYERS * fewest else fewest


def llama_cpp_cache_bytes(architecture: Architecture, context: int, layout: CacheLayout) -> int:
    """Return the bytes of cache that llama.cpp reserves for one sequence.

    Where all layers slide, as in Mistral 7B and Phi-3, it takes no notice of the window.
    """
    all_slide = all(group.kind == "sliding" for group in architecture.layers)
    sizes = []
    for group in architecture.layers:
        window = 0 if all_slide else group.window
        tokens = reserved_tokens(context // (group.stride or 1), window, LLAMA_CPP_BATCH_TOKENS)
        padded_tokens = round_up(tokens, LLAMA_CPP_BLOCK_TOKENS)
        sizes.append(group.count * layout.bytes_per_token(group) * padded_tokens)
    return math.ceil(sum(sizes))


def transformers_cache_bytes(architecture: Architecture, context: int, layout: CacheLayout) -> int:
    """Return the bytes of cache that transformers holds for one sequence at its peak.

    It trims a sliding layer only after the prompt has gone through, so a window saves nothing.
    """
    sizes = []
    for group in architecture.layers:
        tokens = context // (group.stride or 1)
        sizes.append(group.count * layout.bytes_per_token(group) * tokens)
    return math.ceil(sum(sizes))


def reserved_tokens(context: int, window: int, batch_tokens: int) -> int:
    """Return the tokens to reserve in a layer. A sliding one holds a batch beyond its window."""
    return min(context, window + batch_tokens) if window else context


def round_up(number: float, unit: int) -> int:
    """Return the least multiple of `unit` that is at least `number`."""
    return math.ceil(number / unit) * unit
