"""Memory as llmplan 0.1 estimated it, where that differs. It serves only to verify its locks.

These are facts about a past release, so they stay as they are whatever becomes of the engines.
"""

import math
from collections import Counter
from functools import cached_property

from llmplan.hardware import engines
from llmplan.hardware.cache import FP16_BYTES, STATE_BYTES
from llmplan.hardware.deployment import Deployment
from llmplan.hardware.engines import reserved_tokens, round_up
from llmplan.hardware.options import EngineName
from llmplan.models.gguf_formats import GGUF_FORMATS, SUPER_BLOCK
from llmplan.models.weights import QUANTISED_ERROR, WeightPart, Weights
from llmplan.requests.method import CountingMethod
from llmplan.units import GIB

_VLLM_STEP_TOKENS = 8192  # on every GPU
_VLLM_NEARLY_EQUAL_LAYERS = 1.25
_VLLM_LEAST_HELD_BACK_BYTES = round(0.9 * GIB)  # its CUDA graphs were taken to lie in that share
# A format's bits a weight were those of all of Llama-3.1-8B, of which the head is this share.
_HEAD_SHARE = 525_336_576 / 8_030_261_248


def deployment_type(method: CountingMethod) -> type[Deployment]:
    """Return the kind of deployment of the release that counted requests by this method."""
    return DeploymentAsIn01 if method == CountingMethod.SUMS_OF_PARTS else Deployment


class DeploymentAsIn01(Deployment):
    """A deployment with that release's overheads, and its sizes of llama.cpp's formats."""

    @cached_property
    def weights(self) -> Weights:
        """The weights, of which llama.cpp's formats gave all but the head the same bits."""
        weights = super().weights
        architecture = self.architecture
        if self.options.weights not in GGUF_FORMATS or not architecture.layers:
            return weights
        recipe = GGUF_FORMATS[weights.format]
        head_bits = max(recipe.average_bits, GGUF_FORMATS["q6_k"].average_bits)
        other_bits = (recipe.average_bits - _HEAD_SHARE * head_bits) / (1 - _HEAD_SHARE)
        if architecture.hidden % SUPER_BLOCK:
            head_bits, other_bits = GGUF_FORMATS["q8_0"].average_bits, recipe.usual.fallback_bits
        head = WeightPart(architecture.head_parameters, head_bits)
        others = WeightPart(architecture.parameters - head.parameters, other_bits)
        return Weights(weights.format, (others, head), QUANTISED_ERROR)

    @cached_property
    def engine_name(self) -> EngineName:
        """The engine, whose default went only by the weights' format and the GPU's maker."""
        if self.options.engine or self.training:
            return super().engine_name
        is_local = self.weights.format in GGUF_FORMATS or self.gpu.entry.maker == "apple"
        return "llama.cpp" if is_local else "vllm"

    @property
    def most_sequences(self) -> float:
        """No engine had a limit of its own."""
        return math.inf

    def _held_back_bytes(self) -> int:
        held_back = round((1 - self.utilization) * self.gpu.bytes)
        return max(held_back, _VLLM_LEAST_HELD_BACK_BYTES if self.engine == "vllm" else 0)

    def _buffer_bytes(self, context: int, concurrency: int) -> int:
        if self.engine != "vllm":
            return super()._buffer_bytes(context, concurrency)
        architecture = self.architecture
        layer_peak = FP16_BYTES * _VLLM_STEP_TOKENS * engines.mlp_values(architecture, self.gpus)
        sampler_peak = FP16_BYTES * _VLLM_STEP_TOKENS * architecture.hidden
        if architecture.generates:
            sequences = engines.vllm_step(self.gpu).sequences
            sampler_peak += sequences * architecture.vocabulary * engines.VLLM_SAMPLER_BYTES
        for_experts = engines.VLLM_EXPERT_BYTES if architecture.experts else 0
        return max(layer_peak, sampler_peak) + for_experts + engines.vllm_non_torch_bytes(self.gpus)

    def _reserved_cache_bytes(self, context: int) -> int:
        if self.engine == "vllm":
            return self._vllm_cache_bytes(context)
        if self.engine == "llama.cpp":
            return self._llama_cpp_cache_bytes(context)
        return super()._reserved_cache_bytes(context)

    def _vllm_cache_bytes(self, context: int) -> int:
        """Return what `engines.vllm_cache_bytes` does, for one step in flight."""
        layers, layout = self.architecture.layers, self.cache_layout
        cached = [group for group in layers if group.cached]
        if not cached:
            return 0
        layers_by_type: Counter[tuple[float, int]] = Counter()
        for group in cached:
            layers_by_type[layout.bytes_per_token(group), group.window] += group.count
        fewest, most = min(layers_by_type.values()), max(layers_by_type.values())
        group_size = most if most < _VLLM_NEARLY_EQUAL_LAYERS * fewest else fewest
        if "latent" in self.layer_kinds:
            group_size = 1

        state = max(group.state for group in layers) * STATE_BYTES / layout.gpus
        state_in_tokens = state / layout.bytes_per_token(cached[0])
        block = round_up(max(state_in_tokens, 1), engines.VLLM_BLOCK_TOKENS)
        sizes = []
        for (bytes_per_token, window), count in layers_by_type.items():
            tokens = round_up(reserved_tokens(context, window, _VLLM_STEP_TOKENS), block)
            sizes.append(round_up(count, group_size) * bytes_per_token * tokens)
        return math.ceil(sum(sizes))

    def _llama_cpp_cache_bytes(self, context: int) -> int:
        """Return what `engines.llama_cpp_cache_bytes` does, with credit for every window."""
        sizes = []
        for group in self.architecture.layers:
            tokens = reserved_tokens(context, group.window, engines.LLAMA_CPP_BATCH_TOKENS)
            padded_tokens = round_up(tokens, engines.LLAMA_CPP_BLOCK_TOKENS)
            sizes.append(group.count * self.cache_layout.bytes_per_token(group) * padded_tokens)
        return math.ceil(sum(sizes))
