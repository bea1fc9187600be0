"""The options that describe hardware and how a model is run on it, for `memory` and `hours`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_serializer

from llmplan.hardware.cache import KvFormat
from llmplan.hardware.engines import VLLM_VERSION
from llmplan.models.weights import WeightFormat
from llmplan.options import Accepts, AnyCase, Flag, Options, OrPercentage, PositiveCount, lower

MAX_GPUS = 128

# Whose overhead is added. Ollama runs llama.cpp, and differs only in its defaults and its command.
Engine = Literal["vllm", "llama.cpp", "transformers", "none"]
EngineName = Literal["vllm", "llama.cpp", "ollama", "transformers", "none"]
GpuName = Annotated[str | None, Accepts(str | float | None)]  # a number is a size in GiB
Utilization = Annotated[float, OrPercentage, Field(gt=0, le=1)]

_ENGINE_ALIASES = {"llamacpp": "llama.cpp", "llama-cpp": "llama.cpp"}


def _usual_engine_name(value: object) -> object:
    name = lower(value)
    return _ENGINE_ALIASES.get(str(name), name)


class HardwareOptions(Options):
    """The GPUs, the formats of weights and cache, and the engine that runs the model."""

    gpu: Annotated[GpuName, Flag("NAME|SIZE")] = Field(
        default=None, description="A name from `llmplan gpus`, or a size in GiB. Default: 24."
    )
    gpus: Annotated[PositiveCount, Field(le=MAX_GPUS)] = Field(
        default=1, description="GPUs that one copy of the model is split over."
    )
    weights: Annotated[WeightFormat, AnyCase, Flag("FORMAT")] = Field(
        default="native",
        description="native (as published, else 16 bits), fp32, fp16, bf16, fp8, int8, awq, gptq, "
        "nf4, nvfp4, mxfp4, or one of llama.cpp's, such as q8_0, q6_k, q5_k_m, q4_k_m, q4_0 or "
        "q3_k_m.",
    )
    kv: Annotated[KvFormat, AnyCase, Flag("FORMAT")] = Field(
        default="bf16", description="The cache's format: fp32, fp16, bf16, fp8, q8_0 or q4_0."
    )
    gqa: Annotated[bool, Flag(names=("--gqa/--no-gqa",))] = Field(
        default=True, description="--no-gqa gives every query head its own keys and values."
    )
    engine: Annotated[EngineName | None, BeforeValidator(_usual_engine_name)] = Field(
        default=None,
        description="Whose overhead to add: vllm, llama.cpp, ollama, transformers or none. "
        "Default: vllm; ollama for its tags; llama.cpp on Apple, for GGUF and for q* formats.",
    )
    utilization: Annotated[Utilization | None, Flag("R")] = Field(
        default=None,
        description="The share of the GPU that the engine may use. Default: 0.9 under vLLM, "
        f"though version {VLLM_VERSION}, which is modelled, would take all but a small margin.",
    )

    @field_serializer("engine")
    def _engine_behind_the_figures(self, name: EngineName | None) -> Engine | None:
        """Return the name to record. Ollama gives llama.cpp's figures, and stored locks say so."""
        return "llama.cpp" if name == "ollama" else name
