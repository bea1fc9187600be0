"""The `memory` command: whether an open model fits a GPU."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AliasChoices, Field, model_validator

from llmplan.catalogue.architecture import MAX_LAYERS
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.gpu_lookup import NamedGpu, resolve_gpu
from llmplan.catalogue.load import load_catalogue
from llmplan.catalogue.options import CatalogueOptions
from llmplan.hardware import cache, capacity
from llmplan.hardware.deployment import MemoryCase
from llmplan.hardware.deployment_0_1 import deployment_type
from llmplan.hardware.memory_rows import MemoryResult, MemoryRow
from llmplan.hardware.notes import concurrency_notes, memory_notes
from llmplan.hardware.options import HardwareOptions
from llmplan.hardware.training import Training, TrainingMethod
from llmplan.models.open_model import USUAL_HEAD_SIZE, OpenModel, model_of_size, resolve_open_model
from llmplan.notes import about, merge_subjects
from llmplan.options import AnyCase, FilePath, Flag, Many, Names, PlotPath, PositiveCount, Window
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.requests.method import CountingMethod
from llmplan.wording import Wording

DEFAULT_CONTEXT = 8192
DEFAULT_LORA_RANK = 16
MAX_LORA_RANK = 4096
MAX_LOAD = 10**9  # tokens or sequences


class MemoryOptions(HardwareOptions, CatalogueOptions):
    """The models to size, their load, and whether they are run or fine-tuned."""

    names: Annotated[Sequence[FilePath], Many, Flag("[MODEL]...")] = Field(
        default=(),
        kw_only=False,
        description="A catalogue id, an Ollama tag, a Hugging Face id, a GGUF file, a model's "
        "folder or its config.json.",
    )
    models: Annotated[Names, Flag("MODEL", ("--model", "-m"))] = Field(
        default=(),
        validation_alias=AliasChoices("models", "model"),
        description="The same as MODEL. Repeatable, or comma-separated.",
    )
    parameters: PositiveCount | None = Field(
        default=None, description="In place of a model: size this many weights, such as 1.3B."
    )
    layers: Annotated[PositiveCount, Field(le=MAX_LAYERS)] | None = Field(
        default=None, description="With --parameters and --width: the number of layers."
    )
    width: Annotated[PositiveCount | None, Flag(names=("--width", "--hidden-size"))] = Field(
        default=None, description="With --parameters and --layers: the hidden size, such as 4096."
    )
    kv_heads: PositiveCount | None = Field(
        default=None, description="With --width: KV heads of 128 values each. Default: no GQA."
    )
    context: Annotated[Sequence[Annotated[Window, Field(le=MAX_LOAD)]], Many] = Field(
        default=(),
        description="Tokens in a sequence, input and output together; 1k is 1,024. Repeatable. "
        "Default: 8k, or the model's window if smaller.",
    )
    concurrency: Annotated[
        PositiveCount, Field(le=MAX_LOAD), Flag(names=("--concurrency", "--batch-size"))
    ] = Field(default=1, description="Sequences at once. In training, the batch on each GPU.")
    train: Annotated[TrainingMethod | None, AnyCase] = Field(
        default=None, description="Fine-tuning in place of inference."
    )
    lora_rank: Annotated[PositiveCount, Field(le=MAX_LORA_RANK)] = Field(
        default=DEFAULT_LORA_RANK, description="The rank of the adapters, which go on every matrix."
    )
    checkpointing: bool = Field(
        default=False, description="Train with gradient checkpointing: slower, but smaller."
    )
    explain: bool = Field(default=False, description="Show each formula with its numbers.")
    plot: Annotated[PlotPath | None, Flag("FILE")] = Field(
        default=None, description="Draw memory against context (.png, .pdf or .svg)."
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        has_adapters = self.train in ("lora", "qlora")
        if bool(self.names or self.models) == bool(self.parameters):
            problem = Wording(
                "Name a model, as in `llmplan memory llama-3.1-8b`, or give {--parameters} alone"
            )
        elif self.parameters and has_adapters:
            problem = Wording(
                "{--train} {method} needs a model, not only {--parameters}",
                method=self.train,
            )
        elif self.parameters and self.plot and not self.layers:
            problem = Wording(
                "{--plot} draws the cache, which needs a model, not only {--parameters}"
            )
        elif self.train and self.engine in ("vllm", "llama.cpp", "ollama"):
            problem = Wording(
                "{engine} does not train. With {--train}, leave out {--engine}", engine=self.engine
            )
        elif self.checkpointing and not self.train:
            problem = Wording("{--checkpointing} is for training, so it needs {--train}")
        elif self.lora_rank != DEFAULT_LORA_RANK and not has_adapters:
            problem = Wording("{--lora-rank} needs {--train} lora or {--train} qlora")
        else:
            return self
        raise ValueError(problem)

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if not (self.layers or self.width or self.kv_heads):
            return self
        if not (self.parameters and self.layers and self.width):
            problem = Wording("A hypothetical shape needs {--parameters}, {--layers} and {--width}")
        elif (
            self.layers * self.width**2 > self.parameters
        ):  # a real layer has about 12 such squares
            problem = Wording(
                "{--parameters} is too few for {--layers:{layers}} and {--width:{width}}",
                layers=self.layers,
                width=self.width,
            )
        elif self.kv_heads and self.width % (self.kv_heads * USUAL_HEAD_SIZE):
            problem = Wording(
                "{--width} must be a multiple of {--kv-heads} × {size}", size=USUAL_HEAD_SIZE
            )
        else:
            return self
        raise ValueError(problem)


COMMAND_LINE = CommandLine(
    help="""See whether an open model fits a GPU.

    Adds weights, cache and the engine's overhead on each GPU. If they fit, it gives the
    command that starts the model, and if not, the nearest settings that do.""",
    examples=[
        "memory llama-3.1-8b --gpu rtx-4090 --context 32k",
        "memory gemma3:27b --gpu rtx-4080 --context 16k",
        "memory qwen3-32b --weights q4_k_m --gpu 24 --explain",
        "memory llama-3.3-70b --gpu h100 --gpus 4 --concurrency 32",
        "memory roberta-base --train full --batch-size 32 --gpu t4",
        "memory path/to/config.json --plot memory.png",
    ],
    check="Exit with 3 if it does not fit.",
)


@command(MemoryOptions, COMMAND_LINE)
def estimate_memory(options: MemoryOptions) -> MemoryResult:
    """Size a model's weights, cache and overhead on each GPU, and say whether they fit."""
    result = size_memory(options, load_catalogue(options.catalogue))
    if options.plot:
        from llmplan.output.figure import save_figure

        inputs = [*result.provenance.inputs, *options.catalogue]
        save_figure(result.draw, options.plot, inputs)
    return result


def size_memory(
    options: MemoryOptions,
    catalogue: Catalogue,
    method: CountingMethod = CountingMethod.WHOLE_MESSAGES,
) -> MemoryResult:
    """Return a row for each model at each context, taking names from this catalogue."""
    gpu = resolve_gpu(options.gpu, catalogue)
    models = _resolve_models(options, catalogue)
    training = None
    if options.train:
        training = Training(
            options.train, options.lora_rank, options.checkpointing, options.weights
        )

    cases = []
    notes = []
    for model in models:
        deployment = deployment_type(method)(model, gpu, options, training)
        deployment.check()
        default_context = min(DEFAULT_CONTEXT, model.entry.context_window or DEFAULT_CONTEXT)
        contexts = list(dict.fromkeys(options.context)) or [default_context]
        cases += [MemoryCase(deployment, context, options.concurrency) for context in contexts]
        notes += about(model.name, memory_notes(deployment, max(contexts)))
        notes += about(model.name, concurrency_notes(deployment, options.concurrency))

    suggestions = [_suggestions(case, catalogue) for case in cases]
    rows = list(map(_row, cases, suggestions))
    return MemoryResult(
        rows=rows,
        findings=merge_subjects(notes),
        provenance=_provenance(options, models, gpu, catalogue),
        passed=all(row.fits for row in rows),
        cases=cases,
        suggestions=suggestions,
        explained=options.explain,
    )


def _resolve_models(options: MemoryOptions, catalogue: Catalogue) -> list[OpenModel]:
    """Return each model that the options name, or one that stands for a count of parameters."""
    if options.parameters:
        return [model_of_size(options.parameters, options.layers, options.width, options.kv_heads)]
    names = []
    for argument in map(str, options.names):
        is_path = (catalogue.root / argument).exists()  # a path may have a comma in it
        names += [argument] if is_path else [part.strip() for part in argument.split(",")]
    distinct_names = dict.fromkeys([*names, *options.models])
    return [resolve_open_model(name, catalogue) for name in distinct_names]


def _suggestions(case: MemoryCase, catalogue: Catalogue) -> list[Wording]:
    """Return the ways to make a load fit, or none if it fits already."""
    if case.verdict != "no":
        return []
    return capacity.nearest_settings(case, catalogue, length_option="context")


def _provenance(
    options: MemoryOptions, models: Sequence[OpenModel], gpu: NamedGpu, catalogue: Catalogue
) -> Provenance:
    config_hashes = {name: digest for model in models for name, digest in model.hashes.items()}
    from_files = [model for model in models if model.hashes]
    ids = [] if options.parameters else [model.id for model in models]
    # Models are recorded by id, but a tag also says a format. Explaining changes no figure.
    names = [model.name if model.tag else model.id for model in models] if ids else []
    recorded = options.model_copy(update={"names": (), "explain": False})
    return Provenance.of(
        "memory",
        recorded,
        resolved={"models": names, "gpu": gpu.id},
        inputs=config_hashes,
        catalogue=catalogue.extract(models=ids, gpus=[gpu.id]),
        packages=["gguf" if model.architecture.gguf else "transformers" for model in from_files],
    )


def _row(case: MemoryCase, suggestions: Sequence[Wording]) -> MemoryRow:
    deployment = case.deployment
    architecture = deployment.architecture
    footprint = case.footprint
    context = case.context
    concurrency = case.concurrency
    window = case.model.entry.context_window
    has_layers = bool(architecture.layers)  # a bare count of parameters has none
    with_gqa = deployment.with_options(gqa=True).footprint(context, concurrency)
    without_gqa = deployment.with_options(gqa=False).footprint(context, concurrency)
    return MemoryRow(
        model=case.model.name,
        accuracy="estimate" if footprint.margin else "exact",
        gpu=deployment.gpu.id,
        gpus=deployment.gpus,
        context=context if has_layers else None,
        concurrency=concurrency,
        parameters=architecture.parameters,
        active_parameters=architecture.active_parameters,
        weight_bytes=footprint.weights,
        kv_bytes=footprint.kv_cache,
        state_bytes=footprint.state,
        overhead_bytes=footprint.overhead,
        total_bytes=footprint.total,
        budget_bytes=deployment.gpu.bytes,
        fits=case.verdict != "no",
        verdict=case.verdict,
        max_context=capacity.max_context(deployment, concurrency, window) if has_layers else None,
        max_concurrency=capacity.max_concurrency(deployment, context) if has_layers else None,
        min_gpus=capacity.min_gpus(deployment, context, concurrency),
        attention_flops=cache.attention_flops(architecture, context) if has_layers else None,
        total_bytes_low=footprint.total - footprint.margin,
        total_bytes_high=footprint.total + footprint.margin,
        kv_bytes_gqa=with_gqa.kv_cache,
        kv_bytes_no_gqa=without_gqa.kv_cache,
        gradient_bytes=footprint.gradients,
        optimizer_bytes=footprint.optimiser,
        activation_bytes=footprint.activations,
        weights=deployment.weights.format,
        kv=deployment.options.kv,
        engine=deployment.engine,
        utilization=deployment.utilization,
        train=deployment.training.method if deployment.training else None,
        fits_with="; ".join(map(str, suggestions)) or None,
        model_id=case.model.id,
        max_gpu_layers=capacity.max_gpu_layers(case),
    )


def chosen_defaults(options: MemoryOptions, result: MemoryResult) -> dict[str, object]:
    """Return the GPU, engine and context that were left out, where all the rows took the same."""
    gpus = {row.gpu for row in result.rows}
    engines = {row.engine for row in result.rows}
    contexts = {row.context for row in result.rows}
    chosen: dict[str, object] = {}
    if not options.gpu and len(gpus) == 1:
        chosen["gpu"] = gpus.pop()
    if not options.engine and len(engines) == 1:
        chosen["engine"] = engines.pop()
    if not options.context and len(contexts) == 1 and None not in contexts:
        chosen["context"] = list(contexts)
    return chosen
