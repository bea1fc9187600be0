"""The least time that requests can take on a GPU, and the share of that speed that runs reach.

By the roofline model (Williams, Waterman and Patterson, 2009, doi:10.1145/1498765.1498785), a step
takes as long as its arithmetic or its reading of memory, whichever is slower:

    seconds = max(FLOP ÷ peak FLOP a second, bytes read ÷ peak bytes a second).

A request has one step for its whole prompt (prefill), which arithmetic usually limits. Then it has
a step for each further token of output (decoding), which reading usually limits. The requests in a
batch read the weights once between them, but each reads its own cache.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmplan.catalogue.architecture import Architecture, LayerGroup
from llmplan.counting.lengths import Floats
from llmplan.hardware import cache
from llmplan.hardware.deployment import Deployment
from llmplan.hardware.engines import VLLM_BLOCK_TOKENS
from llmplan.models.weights import BITS_PER_BYTE
from llmplan.ranges import Range

GIGABYTE = 1e9
FLOP_PER_PRODUCT = 2  # a multiplication and an addition, as for each weight that a token meets
CROSS_LAYERS_PER_LAYER = 3  # an ordinary layer has about three times its cross-attention's weights

# The share of the roofline's speed that a run reaches. The low scenario is the shortest time, and
# so has the highest share. The first range was chosen on the vLLM runs in Argonne's
# LLM-Inference-Bench (2024), as `scripts/check_hours.py` shows. The second is a judgement, for what
# those runs did not cover. The third rests on its MI300X runs, which reached 6% to 42%.
CALIBRATED_EFFICIENCY = Range(point=0.55, low=0.75, high=0.30)
UNCALIBRATED_EFFICIENCY = Range(point=0.55, low=0.75, high=0.10)
AMD_EFFICIENCY = Range(point=0.2, low=0.75, high=0.06)
SMALL_MODEL_PARAMETERS = 3 * 10**9  # below this, launching kernels takes much of the time


class Efficiency(NamedTuple):
    """The share of the roofline's speed that a deployment is taken to reach."""

    share: Range[float]
    why_wide: str | None  # a clause that explains a wider range than the calibrated one


def efficiency(deployment: Deployment) -> Efficiency:
    """Return the range of efficiency that suits a deployment."""
    if deployment.gpu.entry.maker == "amd":
        return Efficiency(AMD_EFFICIENCY, "timed runs on AMD GPUs vary that much")
    if feature := _uncalibrated_feature(deployment):
        why_wide = f"the timed runs behind it did not cover {feature}"
        return Efficiency(UNCALIBRATED_EFFICIENCY, why_wide)
    return Efficiency(CALIBRATED_EFFICIENCY, None)


def _uncalibrated_feature(deployment: Deployment) -> str | None:
    """Return the first way in which a deployment differs from the timed runs, if it does."""
    if "encoder" in deployment.layer_kinds:
        return "an encoder"
    if deployment.architecture.parameters < SMALL_MODEL_PARAMETERS:
        return "a small model"
    if deployment.architecture.experts:
        return "a mixture of experts"
    if deployment.layer_kinds & {"recurrent", "latent"}:
        return "recurrent or latent layers"
    if deployment.weights.format not in ("fp16", "bf16"):
        return f"{deployment.weights.format} weights"
    if deployment.gpus > 1:
        return "several GPUs"
    if deployment.engine not in ("vllm", "none"):
        return deployment.engine
    return None


def reusable_tokens(deployment: Deployment, prefix: int) -> int:
    """Return the tokens of a shared prefix that a later request takes from the cache.

    Only causal attention lets a request start from another's cache, and only in whole blocks.
    """
    if deployment.engine == "transformers" or deployment.layer_kinds & {"encoder", "recurrent"}:
        return 0
    return prefix // VLLM_BLOCK_TOKENS * VLLM_BLOCK_TOKENS


@dataclass(frozen=True)
class Roofline:
    """A deployment that works through requests in batches, at its GPUs' peak speeds."""

    deployment: Deployment
    batch: float  # the requests that share a step, on average
    reused_tokens: float  # the tokens of a request that come from the cache, on average

    @classmethod
    def of(
        cls, deployment: Deployment, concurrency: int, requests: float, prefix: int
    ) -> "Roofline":
        """Return the roofline for this many requests, which all start with `prefix` tokens."""
        requests = max(requests, 1)
        batches = math.ceil(requests / concurrency)  # the last may be only part full
        share_reusing = 1 - 1 / requests  # the first request has to work out the prefix
        reused_tokens = reusable_tokens(deployment, prefix) * share_reusing
        return cls(deployment, requests / batches, reused_tokens)

    def seconds(self, inputs: Floats, outputs: Floats, choices: int = 1) -> Floats:
        """Return each request's share of the wall time, given its input and each answer's length.

        A request's choices share one prefill, and are then decoded as sequences of their own.
        """
        decoding_steps = choices * np.maximum(outputs - 1, 0)  # prefill gives the first token
        seconds: Floats = self._prefill(inputs) + decoding_steps * self._decoding(inputs, outputs)
        return seconds

    @property
    def _parallel_gpus(self) -> int:
        """The GPUs that work at the same time. Those that hold whole layers take turns."""
        return self.deployment.cache_layout.gpus

    def _step_seconds(self, flops: Floats, bytes_read: Floats) -> Floats:
        gpu = self.deployment.gpu.entry
        assert gpu.tflops and gpu.bandwidth_gb_s
        peak_flops = gpu.tflops * cache.TERAFLOP * self._parallel_gpus
        peak_bandwidth = gpu.bandwidth_gb_s * GIGABYTE * self._parallel_gpus
        seconds: Floats = np.maximum(flops / peak_flops, bytes_read / peak_bandwidth)
        return seconds

    def _prefill(self, inputs: Floats) -> Floats:
        """Return the seconds that each request's prompt takes."""
        new_tokens = inputs - self.reused_tokens
        parameters = _parameters_used(self.deployment.architecture).by_input_token
        flops = FLOP_PER_PRODUCT * parameters * new_tokens + self._prefill_attention_flops(inputs)
        bytes_read = self._weight_bytes_read(new_tokens * self.batch) / self.batch
        return self._step_seconds(flops, bytes_read)

    def _prefill_attention_flops(self, inputs: Floats) -> Floats:
        has_encoder = "encoder" in self.deployment.layer_kinds
        flops = np.zeros(len(inputs))
        for group in self.deployment.architecture.layers:
            if group.kind == "encoder":
                pairs = inputs * _in_window(group, inputs)
            elif has_encoder:
                continue  # the prompt goes through the encoder alone
            else:
                pairs = _causal_pairs(group, inputs) - _causal_pairs(group, self.reused_tokens)
            flops += _flops_per_pair(group) * pairs
        return flops

    def _decoding(self, inputs: Floats, outputs: Floats) -> Floats:
        """Return the seconds for the token halfway through each output, as the average one."""
        architecture = self.deployment.architecture
        layout = self.deployment.cache_layout
        # An encoder-decoder sees its input only through cross-attention.
        has_cross_attention = "cross" in self.deployment.layer_kinds
        earlier_tokens = outputs / 2 if has_cross_attention else outputs / 2 + inputs

        attention_flops = np.zeros(len(inputs))
        # A recurrent state is read and then written back.
        cache_bytes = np.full(len(inputs), 2.0 * cache.state_bytes(architecture, layout.gpus))
        for group in architecture.layers:
            if group.kind == "encoder":
                continue
            tokens_seen = inputs if group.kind == "cross" else _in_window(group, earlier_tokens)
            attention_flops += _flops_per_pair(group) * tokens_seen
            # A layer that shares another's cache reads as much as if the cache were its own.
            unshared = group.model_copy(update={"shared": False})
            cache_bytes += group.count * layout.bytes_per_token(unshared) * tokens_seen

        parameters = _parameters_used(architecture).by_output_token
        flops = FLOP_PER_PRODUCT * parameters + attention_flops
        weight_bytes = self._weight_bytes_read(np.array(self.batch)) / self.batch
        return self._step_seconds(flops, weight_bytes + cache_bytes * self._parallel_gpus)

    def _weight_bytes_read(self, tokens: Floats) -> Floats:
        """Return the bytes of weights that are read in a step with this many tokens."""
        architecture = self.deployment.architecture
        weights = self.deployment.weights
        bytes_read = np.full(np.shape(tokens), float(weights.bytes))
        # Embeddings are only looked up, and text never passes through a vision or audio tower.
        head = architecture.head_parameters if architecture.generates else 0
        unread = architecture.parameters - architecture.body_parameters - head
        bytes_read -= unread * weights.unpacked_bits / BITS_PER_BYTE
        if experts := architecture.experts:
            # If each token picks its experts at random, this is the chance that all pass one by.
            idle_share = (1 - experts.active / experts.count) ** tokens
            bytes_read -= idle_share * experts.parameters * weights.packed_bits / BITS_PER_BYTE
        # Weights that several layers share are read once for each.
        total: Floats = np.maximum(bytes_read, 0) * architecture.passes
        return total


def _in_window(group: LayerGroup, tokens: Floats | float) -> Floats:
    in_window: Floats = np.minimum(tokens, group.window or np.inf) / (group.stride or 1)
    return in_window


def _causal_pairs(group: LayerGroup, tokens: Floats | float) -> Floats:
    """Return the pairs of tokens that a causal layer scores in a sequence of this length.

    Each token sees a window of earlier ones, except that the first few have fewer before them,
    which takes off a triangle. Without a window this comes to tokens² ÷ 2.
    """
    window = _in_window(group, tokens)
    return tokens * window - window**2 / 2


def _flops_per_pair(group: LayerGroup) -> int:
    """Return the FLOP for one pair of tokens in these layers, to score it and weight the value."""
    return FLOP_PER_PRODUCT * group.count * group.heads * group.key_value_size


class ParametersUsed(NamedTuple):
    """The parameters that one token is multiplied by."""

    by_input_token: float
    by_output_token: float


def _parameters_used(architecture: Architecture) -> ParametersUsed:
    """Return the parameters in a token's path, which leaves out embeddings and idle experts.

    An encoder-decoder's are shared out between its two halves by their numbers of layers.
    """
    in_layers = (architecture.body_parameters - architecture.idle_parameters) * architecture.passes
    encoder_layers = 0.0
    decoder_layers = 0.0
    for group in architecture.layers:
        if group.kind == "encoder":
            encoder_layers += group.count
        elif group.kind == "cross":
            decoder_layers += group.count / CROSS_LAYERS_PER_LAYER
        else:
            decoder_layers += group.count
    in_encoder = in_layers * encoder_layers / (encoder_layers + decoder_layers)
    return ParametersUsed(
        by_input_token=in_encoder or in_layers,
        by_output_token=in_layers - in_encoder + architecture.head_parameters,
    )
