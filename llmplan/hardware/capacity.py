"""Searches for what fits: the largest load, the fewest GPUs, and the nearest settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.gpu_lookup import NamedGpu
from llmplan.hardware.deployment import Deployment, MemoryCase
from llmplan.hardware.options import MAX_GPUS
from llmplan.hardware.training import Training, TrainingMethod
from llmplan.models.gguf_formats import Q6_K
from llmplan.models.weights import BITS_PER_BYTE
from llmplan.wording import Wording

UNLIMITED = 2**40  # tokens or sequences; if this many fit, memory sets no limit
SHORTEST_USEFUL_CONTEXT = 128
HIGH_UTILIZATION = 0.95  # at which vLLM started in the logs that its constants were fitted to
FOUR_BIT_LIMIT = 5  # a "4-bit" format takes fewer bits than this, scales included
# The formats to suggest for each engine, from the least loss of quality to the most.
WEIGHT_FORMATS = {
    "llama.cpp": ("bf16", "q8_0", "q6_k", "q5_k_m", "q4_k_m", "q3_k_m"),
    "transformers": ("bf16", "int8", "nf4"),
    "vllm": ("bf16", "fp8", "awq"),
    "none": ("bf16", "fp8", "awq"),
}
SMALLER_METHODS: dict[TrainingMethod, tuple[TrainingMethod, ...]] = {
    "full": ("lora", "qlora"),
    "lora": ("qlora",),
    "qlora": (),
}

# The option that shortens a sequence: --context in `memory`, and --window in `hours`.
LengthOption = Literal["context", "window"]


def max_context(deployment: Deployment, concurrency: int, window: int | None) -> int | None:
    """Return the longest context that fits, up to `window`, or None if nothing limits it."""
    return _largest(lambda context: deployment.fits(context, concurrency), window or UNLIMITED)


def max_concurrency(deployment: Deployment, context: int) -> int | None:
    """Return the most sequences that fit, or None if a sequence takes no memory of its own."""
    return _largest(lambda concurrency: deployment.fits(context, concurrency), UNLIMITED)


def min_gpus(deployment: Deployment, context: int, concurrency: int) -> int | None:
    """Return the fewest GPUs of this kind that hold the load, or None if no number of them will."""
    for gpus in filter(deployment.can_split_over, range(1, MAX_GPUS + 1)):
        if deployment.with_options(gpus=gpus).fits(context, concurrency):
            return gpus
    return None


def max_gpu_layers(case: MemoryCase) -> int | None:
    """Return the layers that llama.cpp can keep on the GPUs, or None unless that is the remedy.

    It runs the others on the CPU, with their cache. The output head and the buffers go on the GPUs
    first, and the embeddings never do. All layers are taken to be of one size.
    """
    deployment = case.deployment
    architecture = deployment.architecture
    if case.verdict != "no" or deployment.engine != "llama.cpp" or not architecture.layers:
        return None
    footprint = case.footprint
    weights = deployment.weights
    body = architecture.body_parameters * weights.packed_bits / BITS_PER_BYTE
    head_and_towers = architecture.head_parameters + architecture.towers
    outside_layers = head_and_towers * weights.unpacked_bits / BITS_PER_BYTE
    if architecture.gguf:  # its bits are the whole file's average, and a head has more
        outside_layers = max(outside_layers, head_and_towers * Q6_K.bits / BITS_PER_BYTE)

    cache = footprint.kv_cache + footprint.extra_cache + footprint.state
    layer_bytes = (body + cache * deployment.gpus) / architecture.depth
    room_on_each = deployment.gpu.bytes - footprint.buffers - footprint.held_back
    layers = int((room_on_each * deployment.gpus - outside_layers) // layer_bytes)
    return min(max(layers, 0), architecture.depth)


def _largest(fits: Callable[[int], bool], limit: int) -> int | None:
    """Return the largest number up to `limit` that fits, 0 if none does, or None for no limit.

    Bisection finds it, since memory never falls as context or concurrency grows.
    """
    if fits(limit):
        return None if limit == UNLIMITED else limit
    fitting = 0
    too_large = limit
    while too_large - fitting > 1:
        middle = (fitting + too_large) // 2
        if fits(middle):
            fitting = middle
        else:
            too_large = middle
    return fitting


class DeploymentChange(NamedTuple):
    """The options to type, and the deployment that they give."""

    options: Wording
    deployment: Deployment


# Changes of one kind, such as of the weights' format, from the mildest to the most drastic.
Ladder = Sequence[DeploymentChange]


def nearest_settings(
    case: MemoryCase, catalogue: Catalogue, length_option: LengthOption
) -> list[Wording]:
    """Return ways to make a load fit, each enough by itself and the mildest of its kind."""
    deployment = case.deployment
    if deployment.training:
        ladders = _training_ladders(deployment, deployment.training)
    else:
        ladders = _inference_ladders(deployment)
    gpus = min_gpus(deployment, case.context, case.concurrency)

    suggestions = _smaller_loads(deployment, case, length_option)
    for ladder in ladders:
        suggestions += _first_to_fit(ladder, case)
    # Two changes together are suggested only if no single one does it on these GPUs.
    if not suggestions:
        suggestions = _change_with_smaller_load(ladders, case, length_option)
    if not suggestions and ladders:
        suggestions = _change_with_more_gpus(ladders[-1], case, gpus)
    if gpus:
        suggestions.append(Wording("{--gpus:{gpus}}", gpus=gpus))
    return suggestions + _first_to_fit(_larger_gpus(deployment, catalogue), case)


def _first_to_fit(ladder: Ladder, case: MemoryCase) -> list[Wording]:
    for change in ladder:
        if change.deployment.fits(case.context, case.concurrency):
            return [change.options]
    return []


def _smaller_loads(
    deployment: Deployment, case: MemoryCase, length_option: LengthOption
) -> list[Wording]:
    """Return the options for fewer sequences and for shorter ones, where either is enough."""
    suggestions = []
    if case.concurrency > 1 and (sequences := max_concurrency(deployment, case.context)):
        suggestions.append(Wording("{--concurrency:{sequences}}", sequences=sequences))
    tokens = max_context(deployment, case.concurrency, case.context) or 0
    if tokens >= SHORTEST_USEFUL_CONTEXT:
        if length_option == "window":
            suggestions.append(Wording("{--window:{tokens}}", tokens=tokens))
        else:
            suggestions.append(Wording("{--context:{tokens}}", tokens=tokens))
    return suggestions


def _change_with_smaller_load(
    ladders: Sequence[Ladder], case: MemoryCase, length_option: LengthOption
) -> list[Wording]:
    """Return the first change that fits together with fewer or shorter sequences, if any does."""
    for change in chain.from_iterable(ladders):
        if loads := _smaller_loads(change.deployment, case, length_option):
            return [Wording.joined(change.options, loads[0])]
    return []


def _change_with_more_gpus(
    ladder: Ladder, case: MemoryCase, gpus_unchanged: int | None
) -> list[Wording]:
    """Return a large change and the GPUs that it needs, if it needs fewer than no change does."""
    if not ladder:
        return []
    change = ladder[-1]
    if not case.deployment.training:  # weights go no lower than 4 bits, where they have that step
        four_bit = (step for step in ladder if step.deployment.weights.packed_bits < FOUR_BIT_LIMIT)
        change = next(four_bit, change)
    gpus = min_gpus(change.deployment, case.context, case.concurrency)
    if gpus is None or gpus == gpus_unchanged:
        return []
    return [Wording("{change} {--gpus:{gpus}}", change=change.options, gpus=gpus)]


def _inference_ladders(deployment: Deployment) -> list[Ladder]:
    """Return the kinds of change that save memory in inference, with lighter weights last."""
    ladders: list[Ladder] = []
    if not deployment.options.gqa:
        ladders.append([DeploymentChange(Wording("{--gqa}"), deployment.with_options(gqa=True))])
    if deployment.engine == "vllm" and deployment.utilization < HIGH_UTILIZATION:
        option = Wording("{--utilization:{share}}", share=HIGH_UTILIZATION)
        fuller = deployment.with_options(utilization=HIGH_UTILIZATION)
        ladders.append([DeploymentChange(option, fuller)])
    if deployment.engine != "transformers" and deployment.cache_layout.bytes_per_value > 1:
        format = "q8_0" if deployment.engine == "llama.cpp" else "fp8"
        option = Wording("{--kv} {format}", format=format)
        ladders.append([DeploymentChange(option, deployment.with_options(kv=format))])
    return [*ladders, _lighter_weights(deployment)]


def _lighter_weights(deployment: Deployment) -> Ladder:
    formats = WEIGHT_FORMATS[deployment.engine]
    if deployment.options.engine is None and deployment.engine == "vllm":
        formats += ("q4_k_m", "q3_k_m")  # these bring in llama.cpp, which holds less back
    ladder = []
    for format in formats:
        changed = deployment.with_options(weights=format)
        if changed.weights.bytes < deployment.weights.bytes:
            ladder.append(DeploymentChange(Wording("{--weights} {format}", format=format), changed))
    return ladder


def _training_ladders(deployment: Deployment, training: Training) -> list[Ladder]:
    """Return the kinds of change that save memory in training, with smaller methods last."""

    def change(options: Wording, changed: Training) -> DeploymentChange:
        return DeploymentChange(options, replace(deployment, training=changed))

    checkpointing = Wording("{--checkpointing}")
    ladders: list[Ladder] = []
    if not training.checkpointing:
        ladders.append([change(checkpointing, replace(training, checkpointing=True))])
    # Another method needs the model's layers, and the freedom to choose the weights' format.
    if training.requested_format == "native" and deployment.architecture.layers:
        methods = []
        for method in SMALLER_METHODS[training.method]:
            option = Wording("{--train} {method}", method=method)
            methods.append(change(option, replace(training, method=method)))
            if not training.checkpointing:
                both = replace(training, method=method, checkpointing=True)
                methods.append(change(Wording.joined(option, checkpointing), both))
        ladders.append(methods)
    return ladders


def _larger_gpus(deployment: Deployment, catalogue: Catalogue) -> Ladder:
    """Return the same maker's larger GPUs, smallest first, but with those that lack bf16 last."""
    current = deployment.gpu.entry
    larger = [
        NamedGpu(id, entry, named=True)
        for id, entry in catalogue.gpus.items()
        if entry.maker == current.maker and entry.memory_gib > current.memory_gib
    ]
    larger.sort(key=lambda gpu: (gpu.entry.bf16 is False, gpu.bytes))
    return [
        DeploymentChange(Wording("{--gpu} {id}", id=gpu.id), replace(deployment, gpu=gpu))
        for gpu in larger
    ]
