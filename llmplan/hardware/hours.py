"""The `hours` command: how long a corpus takes on your own GPUs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.gpu_lookup import resolve_gpu
from llmplan.catalogue.load import load_catalogue
from llmplan.counting.lengths import Group
from llmplan.errors import InputError
from llmplan.hardware.deployment import Deployment
from llmplan.hardware.deployment_0_1 import deployment_type
from llmplan.hardware.hours_rows import HoursResult, HoursRow
from llmplan.hardware.options import GpuName, HardwareOptions
from llmplan.hardware.timing import Timing, check_a_request_fits
from llmplan.models.named import NamedModel
from llmplan.models.open_model import OpenModel, resolve_open_model
from llmplan.models.tags import Tag
from llmplan.notes import about, merge_subjects
from llmplan.options import Dollars, Flag, PositiveCount, PositiveNumber
from llmplan.public import CommandLine, command
from llmplan.ranges import Range
from llmplan.requests.design import Design
from llmplan.requests.group_rows import with_groups_adding_up
from llmplan.requests.method import CountingMethod
from llmplan.requests.model_design import design_for_model, with_corpus
from llmplan.requests.ollama import OllamaRun
from llmplan.requests.options import OneWindow, RunOptions
from llmplan.requests.workload import build_workload
from llmplan.wording import Wording

SLOWEST_TOKENS_PER_SECOND = 1e-3


class HoursOptions(HardwareOptions, OneWindow, RunOptions):
    """A corpus and a design, the GPUs to run them on, and the units to give the time in."""

    gpu: Annotated[GpuName, Flag("NAME")] = Field(
        default=None, description="A name from `llmplan gpus`."
    )
    concurrency: PositiveCount | None = Field(
        default=None, description="Requests at once. Default: the most that fit."
    )
    tokens_per_second: Annotated[PositiveNumber, Field(ge=SLOWEST_TOKENS_PER_SECOND)] | None = (
        Field(default=None, description="Input plus output, as measured in a trial on all --gpus.")
    )
    gpus_per_node: PositiveCount | None = Field(
        default=None, description="To give node-hours, for a cluster application."
    )
    usd_per_gpu_hour: Annotated[Dollars | None, Flag("USD")] = Field(
        default=None, description="To give the cost of renting."
    )

    @model_validator(mode="after")
    def _check_answerable(self) -> Self:
        if not self.models:
            raise ValueError(Wording("Name an open model with {-m}, as in {-m} llama-3.1-8b"))
        if not (self.gpu or self.tokens_per_second):
            raise ValueError(
                Wording(
                    "Name a GPU with {--gpu} (see `llmplan gpus`), or give a measured "
                    "{--tokens-per-second}"
                )
            )
        return self


COMMAND_LINE = CommandLine(
    help="""Estimate the GPU time of a run on an open model.

    Works from the corpus's own request lengths and the GPU's peak speeds, and gives a range.
    A speed that you measured in a trial is surer.""",
    examples=[
        "hours speeches.csv -m qwen3-8b --gpu h100 --prompt codebook.txt",
        "hours speeches.csv -m xlm-roberta-base --gpu t4",
        "hours --documents 1M --tokens-per-document 400 -m phi-4 --gpu h100",
        "hours speeches.csv -m qwen3-8b --tokens-per-second 4k",
    ],
)


@command(HoursOptions, COMMAND_LINE)
def estimate_hours(options: HoursOptions) -> HoursResult:
    """Estimate the GPU-hours, wall time and rental cost of a run on an open model, as a range."""
    catalogue = load_catalogue(options.catalogue)
    open_models = _open_models(options, catalogue)
    named_models = [_as_named_model(model, options, catalogue) for model in open_models]
    design = Design.of(options)
    # Whatever can fail without the corpus does so before a long count.
    model_designs = []
    for open_model, named_model in zip(open_models, named_models, strict=True):
        if deployment := _deployment(open_model, options, catalogue, design.method):
            check_a_request_fits(deployment, 1, catalogue)
        model_designs.append(design_for_model(design, named_model, options.window))
    return time_design(options, catalogue, with_corpus(design, model_designs), open_models)


def hours_models(options: HoursOptions, catalogue: Catalogue) -> Sequence[NamedModel]:
    """Return the models whose tokenizers must count the corpus before `time_design` is called."""
    open_models = _open_models(options, catalogue)
    return [_as_named_model(model, options, catalogue) for model in open_models]


def time_design(
    options: HoursOptions,
    catalogue: Catalogue,
    design: Design,
    open_models: Sequence[OpenModel] = (),
) -> HoursResult:
    """Return each model's time for a design whose corpus has been counted.

    A caller that has the options' models already may give them, to save reading their configs.
    """
    open_models = open_models or _open_models(options, catalogue)
    named_models = [_as_named_model(model, options, catalogue) for model in open_models]
    rows = []
    model_notes = []
    workloads = []
    for model, named_model in zip(open_models, named_models, strict=True):
        workload = build_workload(design, design_for_model(design, named_model, options.window))
        deployment = _deployment(model, options, catalogue, design.method)
        timing = Timing(model, workload, deployment, options.tokens_per_second, options.concurrency)
        if deployment:
            check_a_request_fits(deployment, max(1, timing.longest_context()), catalogue)
        its_rows = [_row(timing, group, options) for group in workload.groups]
        rows += with_groups_adding_up(its_rows, workload, design)
        model_notes += about(model.name, [*workload.notes, *timing.notes()])
        if is_on_ollama(model.tag, options):
            gpu_bytes = deployment.gpu.bytes * options.gpus if deployment else None
            model_notes += about(model.name, OllamaRun(workload, options.runs, gpu_bytes).notes())
        workloads.append(workload)

    provenance = design.provenance("hours", named_models, catalogue, gpus=[rows[0].gpu])
    config_hashes = {name: digest for model in open_models for name, digest in model.hashes.items()}
    return HoursResult(
        rows=rows,
        findings=[*design.notes(named_models), *merge_subjects(model_notes)],
        provenance=replace(provenance, inputs={**provenance.inputs, **config_hashes}),
        workloads=workloads,
        gpu=resolve_gpu(options.gpu, catalogue) if options.gpu else None,
    )


def is_on_ollama(tag: Tag | None, options: HoursOptions) -> bool:
    """Return whether a model is run by Ollama, because the options or the model's tag say so."""
    if options.engine:
        return options.engine == "ollama"
    return bool(tag and tag.on_ollama)


def _open_models(options: HoursOptions, catalogue: Catalogue) -> list[OpenModel]:
    return [resolve_open_model(name, catalogue) for name in options.models]


def _as_named_model(model: OpenModel, options: HoursOptions, catalogue: Catalogue) -> NamedModel:
    """Return the same model in the form that counting takes, which knows its tokenizer."""
    tokenizer = model.entry.tokenizer or model.entry.hub_id
    return NamedModel(
        model.name, model.id, model.entry, tokenizer, options.approximate, catalogue.root, model.tag
    )


def _deployment(
    model: OpenModel, options: HoursOptions, catalogue: Catalogue, method: CountingMethod
) -> Deployment | None:
    """Return the model on the GPUs that were named, or None if only a speed was given."""
    if options.gpu is None:
        return None
    gpu = resolve_gpu(options.gpu, catalogue)
    has_peak_speeds = gpu.entry.tflops and gpu.entry.bandwidth_gb_s
    if not (options.tokens_per_second or has_peak_speeds):
        if gpu.named:
            problem = f"The catalogue has no speed for the {gpu.label}."
        else:
            problem = f"A size gives no speed for a {gpu.label}."
        message = Wording(
            "{problem} Give {--tokens-per-second}, measured in a trial, or name a GPU that has "
            "TFLOP/s in `llmplan gpus`.",
            problem=problem,
        )
        raise InputError(message, about=options.gpu)
    deployment = deployment_type(method)(model, gpu, options)
    deployment.check()
    return deployment


def _row(timing: Timing, group: Group, options: HoursOptions) -> HoursRow:
    wall_hours = timing.wall_hours(group)
    gpu_hours = wall_hours.map(lambda hours: hours * options.gpus)
    node_hours: Range[float | None] = Range.exactly(None)
    if options.gpus_per_node:
        nodes = options.gpus / options.gpus_per_node
        node_hours = wall_hours.map(lambda hours: hours * nodes)
    total_usd: Range[float | None] = Range.exactly(None)
    if options.usd_per_gpu_hour is not None:
        usd_per_hour = options.gpus * float(options.usd_per_gpu_hour)
        total_usd = wall_hours.map(lambda hours: hours * usd_per_hour)

    requests = timing.requests(group)
    request_count = timing.workload.request_count(group)
    is_exact = options.tokens_per_second and timing.workload.exact and wall_hours.is_exact
    return HoursRow(
        model=timing.model.name,
        model_id=timing.model.id,
        accuracy="exact" if is_exact else "estimate",
        level="total" if group is None else "group",
        group=group,
        gpu=timing.deployment.gpu.id if timing.deployment else None,
        gpus=options.gpus,
        concurrency=timing.concurrency() if timing.deployment else options.concurrency,
        requests=request_count.point,
        requests_low=request_count.low,
        requests_high=request_count.high,
        input_tokens=requests.total(requests.input),
        output_tokens=requests.total(requests.output),
        context=timing.longest_context(group),
        wall_hours=wall_hours.point,
        wall_hours_low=wall_hours.low,
        wall_hours_high=wall_hours.high,
        gpu_hours=gpu_hours.point,
        gpu_hours_low=gpu_hours.low,
        gpu_hours_high=gpu_hours.high,
        node_hours=node_hours.point,
        node_hours_low=node_hours.low,
        node_hours_high=node_hours.high,
        total_usd=total_usd.point,
        total_usd_low=total_usd.low,
        total_usd_high=total_usd.high,
    )
