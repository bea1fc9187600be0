"""The formats that each engine can run, in the versions that `engines` names.

llmplan sizes any format under any engine, and says so where the engine lacks it.
"""

from typing import NamedTuple

from llmplan.hardware.deployment import Deployment
from llmplan.models.gguf_formats import GGUF_FORMATS
from llmplan.output.prose import either
from llmplan.wording import Wording

# vLLM has left GGUF and bitsandbytes to plugins, and transformers unpacks GGUF on loading.
MISSING_WEIGHTS = {
    "vllm": {*GGUF_FORMATS, "nf4"},
    "llama.cpp": {"fp8", "int8", "awq", "gptq", "nf4"},
    "transformers": set(GGUF_FORMATS),
}
CACHE_FORMATS = {
    "vllm": ("bf16", "fp16", "fp8"),
    "llama.cpp": ("bf16", "fp16", "fp32", "q8_0", "q4_0"),
    "ollama": ("bf16", "fp16", "q8_0", "q4_0"),
    "transformers": ("bf16", "fp16", "fp32"),
}
CACHE_BLOCK = 32  # the values in a block of a q* cache, which must not straddle two heads


class Gap(NamedTuple):
    """Something that a deployment needs and its engine lacks."""

    what: str  # to follow "it has no"
    remedy: Wording


def gaps(deployment: Deployment) -> list[Gap]:
    """Return what keeps the engine from running a deployment, which is usually nothing."""
    if deployment.engine == "none" or deployment.training:
        return []
    found = [_weights_gap(deployment), _cache_gap(deployment)]
    if "image" in deployment.layer_kinds and deployment.engine_name in ("vllm", "llama.cpp"):
        found.append(Gap("layers for Llama 3.2 Vision", Wording("Try {--engine} transformers.")))
    return [gap for gap in found if gap]


def _weights_gap(deployment: Deployment) -> Gap | None:
    format = deployment.weights.format
    if deployment.engine == "llama.cpp":
        if format in MISSING_WEIGHTS["llama.cpp"]:
            return Gap(f"{format} weights", Wording("Try {--weights} q8_0 or q4_k_m."))
        return None
    remedy = Wording("Try {--engine} llama.cpp, or {--weights} awq.")
    if format in MISSING_WEIGHTS[deployment.engine]:
        return Gap(f"{format} weights", remedy)
    if deployment.architecture.gguf and format == deployment.architecture.quantisation:
        return Gap("weights in GGUF files", remedy)
    return None


def _cache_gap(deployment: Deployment) -> Gap | None:
    format = deployment.options.kv
    cached = [group for group in deployment.architecture.layers if group.cached]
    if not cached or format == deployment.weights.format == "fp32":
        return None
    formats = CACHE_FORMATS[deployment.engine_name]
    if format not in formats:
        return Gap(f"{format} cache", Wording("Its {--kv} can be {kv}.", kv=either(formats)))
    if format in GGUF_FORMATS:
        for group in cached:
            if group.head_size % CACHE_BLOCK or group.value_size % CACHE_BLOCK:
                what = f"{format} cache for heads of {group.head_size} values"
                return Gap(what, Wording("Leave out {--kv}."))
    return None
