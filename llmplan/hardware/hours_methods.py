"""The methods text on GPU time."""

from collections.abc import Iterator, Sequence
from typing import Any

from llmplan.hardware.hours import HoursOptions, is_on_ollama
from llmplan.hardware.hours_rows import HoursResult, HoursRow, add_rows, duration
from llmplan.hardware.memory_methods import HEADING, gpus_phrase
from llmplan.output import estimates, prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import agree, few
from llmplan.ranges import Range
from llmplan.requests.design import Design
from llmplan.requests.ollama import OllamaRun
from llmplan.result import Result
from llmplan.units import significant


def write_methods(
    manuscript: Manuscript, result: HoursResult, parts: Sequence[tuple[Design, Result[Any]]]
) -> None:
    """Write a paragraph on the time of each task, under the same heading as that on memory."""
    if not manuscript.has_section(HEADING):
        manuscript.heading(HEADING)
    # Crossed prompts, and models with keys of their own, all run on their task's hardware.
    by_task = {design.task: (design.options, part) for design, part in parts}
    paragraphs: list[list[str]] = []
    basis: list[str] = []
    for task, (options, part) in by_task.items():
        assert isinstance(options, HoursOptions) and isinstance(part, HoursResult)
        plan = "We also plan" if manuscript.has_section("Cost") and not paragraphs else "We plan"
        what = "the design" if task is None else prose.tasks([task])
        sentences = [f"{plan} to run {what} on {_hardware(options, part)}."]
        for row in result.rows:
            if row.level == "total" and row.task == task and row.model is not None:
                sentences += [_time_taken(row), *_node_hours_and_rent(row, options)]
        sentences += _tags_and_ollama(
            [each for design, each in parts if design.task == task], options
        )
        paragraphs.append(sentences)
        basis += _basis_of_time(options, result)
    if len(by_task) > 1:
        paragraphs.append(
            [
                f"With {row.model}, the tasks take {_gpu_hours_phrase(row)} in all."
                for row in result.totals
            ]
        )
    paragraphs[-1] += [
        *dict.fromkeys(basis),
        "Loading the model and waiting in a queue are not included.",
    ]
    for sentences in paragraphs:
        manuscript.paragraph(*sentences)


def _hardware(options: HoursOptions, result: HoursResult) -> str:
    gpus = gpus_phrase(result.gpu, options.gpus) if result.gpu else few(options.gpus, "GPU")
    return gpus if options.weights == "native" else f"{gpus}, with weights in {options.weights}"


def _tags_and_ollama(results: Sequence[Result[Any]], options: HoursOptions) -> Iterator[str]:
    """Yield the format that each tag stands for, and the context that Ollama must be given."""
    formats = {}
    contexts: dict[str, int] = {}
    for result in results:
        assert isinstance(result, HoursResult)
        for workload in result.workloads:
            model = workload.model_design.model
            if model.tag and options.weights == "native":
                formats[model.name] = model.tag.weights
            if is_on_ollama(model.tag, options):
                needed = OllamaRun(workload, options.runs, gpu_bytes=None).needed_context
                contexts[model.name] = max(needed, contexts.get(model.name, 0))
    for name, format in formats.items():
        yield f"We take the weights of {name} to be in {format}."
    for name, tokens in contexts.items():
        yield (
            f"Ollama cuts a request that is longer than its context setting, so this assumes a "
            f"setting of at least {tokens:,} tokens for {name}."
        )


def resources(result: HoursResult) -> Iterator[str]:
    """Yield each model's GPU time in brief, for a checklist."""
    for row in result.totals:
        yield f"With {row.model}, {_gpu_hours_phrase(row)}."


def in_brief(result: HoursResult) -> Iterator[str]:
    """Yield one sentence with the GPU time of all the models."""
    total = add_rows(result.totals, same_documents=True)
    gpu = f" on {gpus_phrase(result.gpu, total.gpus)}" if result.gpu and total.gpu else ""
    models = agree(result.totals, "model", "models")
    yield f"Running the open {models}{gpu} will take {_gpu_hours_phrase(total)}."


def _gpu_hours_phrase(row: HoursRow) -> str:
    """Return a phrase such as "an estimated 10.7 GPU-hours (range 7.84 to 24.5)"."""
    hours = f"{significant(row.gpu_hours)} GPU-hours"
    return prose.with_range(hours, row.gpu_hours_low, row.gpu_hours_high, significant)


def _time_taken(row: HoursRow) -> str:
    point, low, high = estimates.rounded(Range(row.requests, row.requests_low, row.requests_high))
    requests = prose.with_range(few(point, "request"), low, high)
    if row.requests_low == row.requests_high:
        requests = f"the {requests}"
    if row.largest_batch > 1:
        requests += f", up to {row.largest_batch:,} at a time,"
    take = agree(row.requests, "takes", "take")
    return (
        f"With {row.model}, {requests} {take} {_gpu_hours_phrase(row)}, or about "
        f"{duration(row.wall_hours)} of elapsed time."
    )


def _node_hours_and_rent(row: HoursRow, options: HoursOptions) -> Iterator[str]:
    """Yield a sentence that gives the time in node-hours and in dollars, if either was asked."""
    phrases = []
    if row.node_hours is not None and options.gpus_per_node:
        node_hours = prose.with_range(
            f"{significant(row.node_hours)} node-hours",
            row.node_hours_low or 0,
            row.node_hours_high or 0,
            significant,
        )
        phrases.append(f"{node_hours} at {few(options.gpus_per_node, 'GPU')} a node")
    if row.total_usd is not None and options.usd_per_gpu_hour is not None:
        rent = estimates.cost(Range(row.total_usd, row.total_usd_low or 0, row.total_usd_high or 0))
        phrases.append(f"{rent} at USD\u00a0{prose.rate(options.usd_per_gpu_hour)} a GPU-hour")
    if phrases:
        yield f"That is {', or '.join(phrases)}."


def _basis_of_time(options: HoursOptions, result: HoursResult) -> Iterator[str]:
    """Yield the sentences that say where the time and its range come from."""
    if options.tokens_per_second:
        yield (
            f"The time rests on a speed of {options.tokens_per_second:,g} tokens a second, input "
            "and output together, which we take to hold throughout."
        )
    else:
        yield (
            "The time comes from the GPU’s peak arithmetic speed and memory bandwidth, and the "
            "range allows for the share of those that a real run reaches."
        )
    if not all(workload.exact for workload in result.workloads):
        allows = "allows" if options.tokens_per_second else "also allows"
        yield f"The range {allows} for doubt about the numbers of input and output tokens."
