"""A model on some GPUs, and the sum of the memory that it takes on each."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from llmplan.catalogue.architecture import Architecture, LayerGroup
from llmplan.catalogue.gpu_lookup import NamedGpu
from llmplan.errors import InputError
from llmplan.hardware import cache, engines
from llmplan.hardware.cache import CacheLayout
from llmplan.hardware.options import Engine, EngineName, HardwareOptions
from llmplan.hardware.training import Training
from llmplan.models.gguf_formats import GGUF_FORMATS
from llmplan.models.open_model import OpenModel
from llmplan.models.weights import Weights, size_weights
from llmplan.output.prose import either
from llmplan.wording import Wording

# The share by which each part may be off, either way.
BUFFER_ERROR = 0.5  # an engine's buffers change from version to version
ACTIVATION_ERROR = 0.2
TIGHT_SHARE = 0.95  # of a GPU's memory; a fit is tight if the top of its range is past this
MOST_GPUS_LISTED = 16  # in an error that names the numbers of GPUs that would work

Verdict = Literal["fits", "tight", "no"]


@dataclass(frozen=True)
class Footprint:
    """The bytes that each part takes on one GPU."""

    weights: int
    kv_cache: int = 0  # the least that the architecture needs
    state: int = 0  # of recurrent layers
    gradients: int = 0
    optimiser: int = 0
    activations: int = 0  # in training
    buffers: int = 0  # what the engine computes in, and its runtime
    extra_cache: int = 0  # what the engine reserves beyond the least
    held_back: int = 0  # what the engine is not allowed to fill
    margin: int = 0  # no part of the total, but how far it may be off, either way

    @property
    def overhead(self) -> int:
        """All that the engine adds or holds back."""
        return self.buffers + self.extra_cache + self.held_back

    @property
    def total(self) -> int:
        """The sum of all the parts."""
        training = self.gradients + self.optimiser + self.activations
        return self.weights + self.kv_cache + self.state + training + self.overhead


@dataclass(frozen=True)
class Deployment:
    """One copy of a model on one or more GPUs of a kind, for inference or for training."""

    model: OpenModel
    gpu: NamedGpu
    options: HardwareOptions
    training: Training | None = None

    def check(self) -> None:
        """Raise an `InputError` if the model cannot have these weights or this many GPUs."""
        try:
            self.weights  # noqa: B018 (sizing them refuses a format that cannot work)
        except InputError as error:
            message = Wording("{model}: {problem}", model=self.model.name, problem=error.wording)
            raise InputError(message, about=error.about or self.model.name) from None
        if self.is_tensor_parallel:
            _check_heads_divide(self.model, self.gpus)

    def with_options(self, **changes: object) -> "Deployment":
        """Return the same deployment with these options changed."""
        return replace(self, options=self.options.model_copy(update=changes))

    @property
    def architecture(self) -> Architecture:
        """The model's sizes and layers."""
        return self.model.architecture

    @property
    def layer_kinds(self) -> set[str]:
        """The kinds of layer that the model has, such as "sliding" and "full"."""
        return {group.kind for group in self.architecture.layers}

    @property
    def gpus(self) -> int:
        """The number of GPUs that the model is split over."""
        return self.options.gpus

    @cached_property
    def weights(self) -> Weights:
        """The whole model's weights, in the format in which they are stored."""
        if self.training:
            return size_weights(self.architecture, self.training.weight_format())
        if self.model.tag and self.options.weights == "native":
            return size_weights(self.architecture, self.model.tag.weights)
        return size_weights(self.architecture, self.options.weights)

    @cached_property
    def engine_name(self) -> EngineName:
        """The engine that was asked for, or else the usual one for this work."""
        if self.options.engine:
            return self.options.engine
        if self.training:
            return "transformers"
        if self.model.tag:
            return "ollama" if self.model.tag.on_ollama else "llama.cpp"
        if "image" in self.layer_kinds:  # vLLM has dropped Llama 3.2 Vision
            return "transformers"
        has_gguf_format = self.weights.format in GGUF_FORMATS or self.options.kv in GGUF_FORMATS
        if has_gguf_format or self.architecture.gguf or self.gpu.entry.maker == "apple":
            return "llama.cpp"
        return "vllm"

    @property
    def engine(self) -> Engine:
        """The engine whose overhead is added, which under Ollama is llama.cpp."""
        return "llama.cpp" if self.engine_name == "ollama" else self.engine_name

    @property
    def utilization(self) -> float:
        """The share of each GPU's memory that the engine may fill."""
        default = engines.VLLM_UTILIZATION if self.engine == "vllm" else 1
        return self.options.utilization or default

    @property
    def most_sequences(self) -> float:
        """The most sequences that the engine runs at once, however many would fit."""
        return engines.LLAMA_CPP_MOST_SEQUENCES if self.engine == "llama.cpp" else math.inf

    @property
    def is_tensor_parallel(self) -> bool:
        """Whether each GPU has some heads of every layer, as against whole layers or a shard."""
        return self.engine in ("vllm", "none") and not self.training

    @cached_property
    def cache_layout(self) -> CacheLayout:
        """How each layer's cache is stored."""
        gpus_per_layer = self.gpus if self.is_tensor_parallel else 1
        return CacheLayout(self.options.kv, self.options.gqa, gpus_per_layer)

    def footprint(self, context: int, concurrency: int) -> Footprint:
        """Return the memory on each GPU, for `concurrency` sequences of `context` tokens."""
        if self.training:
            return self._training_footprint(self.training, context, concurrency)
        weights = math.ceil(self.weights.bytes / self.gpus)
        least_cache = self._per_gpu(cache.kv_bytes(self.architecture, context, self.cache_layout))
        reserved_cache = self._per_gpu(self._reserved_cache_bytes(context))
        buffers = self._buffer_bytes(context, concurrency)
        return Footprint(
            weights=weights,
            kv_cache=least_cache * concurrency,
            state=cache.state_bytes(self.architecture, self.gpus) * concurrency,
            buffers=buffers,
            extra_cache=max(0, reserved_cache - least_cache) * concurrency,
            held_back=self._held_back_bytes(),
            margin=self._margin(weights, buffers),
        )

    def _training_footprint(self, training: Training, context: int, batch: int) -> Footprint:
        weights = math.ceil(self.weights.bytes / self.gpus)
        step = training.bytes_per_gpu(self.architecture, context, batch, self.gpus)
        buffers = 0 if self.engine == "none" else engines.runtime_bytes(self.gpu) + step.scratch
        return Footprint(
            weights=weights + step.extra_weights,
            gradients=step.gradients,
            optimiser=step.optimiser,
            activations=step.activations,
            buffers=buffers,
            held_back=self._held_back_bytes(),
            margin=self._margin(weights, buffers, step.activations),
        )

    def _per_gpu(self, cache_bytes: int) -> int:
        """Return one GPU's part of a cache. Tensor parallelism has split it already, by heads."""
        return cache_bytes if self.is_tensor_parallel else math.ceil(cache_bytes / self.gpus)

    def _reserved_cache_bytes(self, context: int) -> int:
        if self.engine == "vllm":
            step = engines.vllm_step(self.gpu)
            return engines.vllm_cache_bytes(self.architecture, context, self.cache_layout, step)
        if self.engine == "llama.cpp":
            return engines.llama_cpp_cache_bytes(self.architecture, context, self.cache_layout)
        if self.engine == "transformers":
            return engines.transformers_cache_bytes(self.architecture, context, self.cache_layout)
        return 0

    def _buffer_bytes(self, context: int, concurrency: int) -> int:
        architecture = self.architecture
        if self.engine == "vllm":  # its runtime lies in the share that is held back
            return engines.vllm_buffer_bytes(architecture, self.gpu, self.gpus)
        runtime = engines.runtime_bytes(self.gpu)
        if self.engine == "llama.cpp":
            return runtime + engines.llama_cpp_buffer_bytes(architecture, context)
        if self.engine == "transformers":
            each = engines.transformers_buffer_bytes(architecture, context, self.weights.format)
            return runtime + concurrency * each
        return 0

    def _held_back_bytes(self) -> int:
        held_back = round((1 - self.utilization) * self.gpu.bytes)
        if self.engine == "vllm":
            least = engines.vllm_least_held_back_bytes(self.architecture, self.gpu, self.gpus)
            return max(held_back, least)
        return held_back

    def _margin(self, weights: int, buffers: int, activations: int = 0) -> int:
        """Return the bytes by which a total would be off if every part erred the same way."""
        weight_margin = weights * self.weights.relative_error
        return round(weight_margin + buffers * BUFFER_ERROR + activations * ACTIVATION_ERROR)

    def fits(self, context: int, concurrency: int) -> bool:
        """Return whether the estimated total is within each GPU's memory."""
        return self.footprint(context, concurrency).total <= self.gpu.bytes

    def can_split_over(self, gpus: int) -> bool:
        """Return whether the engine could share the model out among this many GPUs."""
        if self.training or not self.architecture.layers:
            return True
        if self.is_tensor_parallel:
            return all(_heads_divide(group, gpus) for group in self.architecture.layers)
        return gpus <= self.architecture.depth


@dataclass(frozen=True)
class MemoryCase:
    """A deployment under one load, which is what one row of `memory` describes."""

    deployment: Deployment
    context: int
    concurrency: int

    @property
    def model(self) -> OpenModel:
        """The model that is deployed."""
        return self.deployment.model

    @cached_property
    def footprint(self) -> Footprint:
        """The memory that the load takes on each GPU."""
        return self.deployment.footprint(self.context, self.concurrency)

    @property
    def verdict(self) -> Verdict:
        """Whether the load fits, fits so narrowly that it may not start, or does not fit."""
        available = self.deployment.gpu.bytes
        if self.footprint.total > available:
            return "no"
        if self.footprint.total + self.footprint.margin > TIGHT_SHARE * available:
            return "tight"
        return "fits"

    @property
    def parts(self) -> dict[str, int]:
        """The bytes of each part that is not empty, under the name that users see."""
        footprint = self.footprint
        sizes = {
            "Weights": footprint.weights,
            "Cache": footprint.kv_cache,
            "State": footprint.state,
            "Gradients": footprint.gradients,
            "Optimiser": footprint.optimiser,
            "Activations": footprint.activations,
            "Overhead": footprint.overhead,
        }
        return {part: size for part, size in sizes.items() if size}

    @property
    def free_bytes(self) -> int:
        """What is left of each GPU's memory, which is 0 if the load does not fit."""
        return max(0, self.deployment.gpu.bytes - self.footprint.total)


def _heads_divide(group: LayerGroup, gpus: int) -> bool:
    """Return whether each GPU can have equally many heads. KV heads may be copied to make it so."""
    kv_heads_divide = group.kv_heads % gpus == 0 or gpus % group.kv_heads == 0
    return group.heads % gpus == 0 and kv_heads_divide


def _check_heads_divide(model: OpenModel, gpus: int) -> None:
    layers = model.architecture.layers
    uneven = next((group for group in layers if not _heads_divide(group, gpus)), None)
    if uneven is None:
        return
    if uneven.heads % gpus:
        heads = f"{uneven.heads} attention heads"
    else:
        heads = f"{uneven.kv_heads} KV heads"
    workable = [
        str(count)
        for count in range(1, MOST_GPUS_LISTED + 1)
        if all(_heads_divide(group, count) for group in layers)
    ]
    raise InputError(
        Wording(
            "The {heads} of {model} do not divide over {gpus} GPUs. {--gpus} can be {workable}; "
            "{--engine} llama.cpp splits by layers instead.",
            heads=heads,
            model=model.name,
            gpus=gpus,
            workable=either(workable),
        )
    )
