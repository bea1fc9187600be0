"""The methods text on GPU memory."""

from collections.abc import Iterator, Sequence

from llmplan.catalogue.architecture import Architecture
from llmplan.catalogue.gpu_lookup import NamedGpu
from llmplan.hardware.deployment import Deployment, MemoryCase
from llmplan.hardware.engines import LLAMA_CPP_VERSION, VLLM_VERSION
from llmplan.hardware.memory_rows import MemoryResult, MemoryRow, in_gib
from llmplan.hardware.support import gaps
from llmplan.models import ollama
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import few, number_column, text_column
from llmplan.units import gib, listing, percent, plural

HEADING = "Hardware"

# A paper's words for what the command prints more briefly.
_ENGINES = {
    "vllm": f"vLLM {VLLM_VERSION}",
    "llama.cpp": f"llama.cpp {LLAMA_CPP_VERSION}",
    "ollama": f"Ollama {ollama.VERSION}",
    "transformers": "Hugging Face Transformers",
}
_TRAINING = {"full": "full fine-tuning", "lora": "LoRA fine-tuning", "qlora": "QLoRA fine-tuning"}
_PARTS = {
    "Weights": "weights",
    "Cache": "the attention cache",
    "State": "recurrent state",
    "Gradients": "gradients",
    "Optimiser": "the optimiser",
    "Activations": "activations",
    "Overhead": "overhead and reserve",
}
_VERDICTS = {"fits": "fits", "tight": "fits narrowly", "no": "does not fit"}


def gpus_phrase(gpu: NamedGpu, count: int) -> str:
    """Return a phrase such as "two T4 GPUs (14.56 GiB usable on each)"."""
    if not gpu.named:
        return few(count, gpu.label)
    on_each = " on each" if count > 1 else ""
    return f"{few(count, f'{gpu.label} GPU')} ({gib(gpu.bytes)} usable{on_each})"


def write_methods(manuscript: Manuscript, result: MemoryResult) -> None:
    """Write the paragraph on memory, with its table and its figure."""
    rows = result.rows
    first_case = result.cases[0]
    has_layers = bool(first_case.model.architecture.layers)  # a bare count of parameters has none
    manuscript.heading(HEADING)

    sentences = [_what_was_sized(rows, first_case), _assumptions(rows, result.cases)]
    if len(rows) == 1:
        sentences += [_total(rows[0], first_case), _verdict(rows[0])]
        sentences += _layers_that_stay(rows[0], first_case)
    else:
        sentences.append(_how_many_fit(rows, manuscript.next_table))
    sentences += dict.fromkeys(_engine_caveats(result.cases))
    if has_layers:
        sentences += _past_the_window(result.cases)
        sentences.append(
            manuscript.next_figure("{} shows how memory grows with the length of a sequence.")
        )
    else:
        sentences.append("This leaves out the attention cache, which depends on the model’s shape.")
    manuscript.paragraph(*sentences)

    if len(rows) > 1:
        _write_memory_table(manuscript, rows)
    if has_layers:
        caption = "Planned memory against the length of a sequence, with a dot at the planned one."
        if any(row.kv_bytes_gqa != row.kv_bytes_no_gqa for row in rows):
            caption += " A dashed line is the same model without grouped-query attention (GQA)."
        manuscript.figure(caption, "memory", result.draw)


def _what_was_sized(rows: Sequence[MemoryRow], case: MemoryCase) -> str:
    first = rows[0]
    architecture = case.model.architecture
    models = prose.names(row.model for row in rows) if architecture.vocabulary else "a model"
    if len({row.model for row in rows}) == 1:
        models += f" ({first.parameters:,} parameters{_hypothetical_shape(architecture)})"
    task = f"{_TRAINING[first.train]} of" if first.train else "inference with"
    gpus = gpus_phrase(case.deployment.gpu, first.gpus)
    return f"We calculated the memory needed for {task} {models} on {gpus}."


def _hypothetical_shape(architecture: Architecture) -> str:
    """Return the layers that were given for a count of parameters, to follow that count."""
    if architecture.vocabulary or not architecture.layers:
        return ""
    [group] = architecture.layers
    kv_heads = plural(group.kv_heads, "key-value head") if group.kv_heads else "no grouped queries"
    return f" in {plural(group.count, 'layer')} of width {architecture.hidden:,}, with {kv_heads}"


def _assumptions(rows: Sequence[MemoryRow], cases: Sequence[MemoryCase]) -> str:
    assumed = listing(list(_assumed_settings(rows, cases[0].deployment)))
    if rows[0].engine == "none":
        return f"We assume {assumed}, and add no overhead for an inference engine."
    by_engine = prose.grouped((case.model.name, _engine_phrase(case.deployment)) for case in cases)
    if len(by_engine) == 1:
        return f"We assume {assumed}, under {next(iter(by_engine))}."
    sentences = [f"We assume {assumed}."]
    for engine, models in by_engine.items():
        sentences.append(f"For {prose.names(models)} the engine is {engine}.")
    return " ".join(sentences)


def _engine_phrase(deployment: Deployment) -> str:
    engine = _ENGINES[deployment.engine_name]
    if deployment.utilization < 1:
        return f"{engine}, which may use {percent(deployment.utilization)} of the memory"
    return engine


def _engine_caveats(cases: Sequence[MemoryCase]) -> Iterator[str]:
    """Yield what an engine lacks, and what it must be told, for the figures to hold."""
    for case in cases:
        deployment = case.deployment
        for gap in gaps(deployment):
            engine = _ENGINES[deployment.engine_name]
            yield f"{engine} has no {gap.what}, so it cannot run {case.model.name} in this way."
        if deployment.engine_name == "ollama" and deployment.architecture.layers:
            yield (
                "This assumes that Ollama’s context is set to the length of a sequence, since it "
                "otherwise chooses its own and cuts longer prompts."
            )
        if "image" in deployment.layer_kinds:
            yield f"The figures for {case.model.name} are for text without images."


def _layers_that_stay(row: MemoryRow, case: MemoryCase) -> Iterator[str]:
    depth = case.model.architecture.depth
    if row.max_gpu_layers and row.max_gpu_layers < depth:
        yield (
            f"About {row.max_gpu_layers} of its {depth} layers could stay on the GPU, with the "
            "rest on the CPU."
        )


def _assumed_settings(rows: Sequence[MemoryRow], deployment: Deployment) -> Iterator[str]:
    """Yield a phrase for each setting that moves the total."""
    first = rows[0]
    models_by_format = prose.grouped((row.model, row.weights) for row in rows)
    for format, models in models_by_format.items():
        for_models = f" for {prose.names(models)}" if len(models_by_format) > 1 else ""
        yield f"weights in {format}{for_models}"
    if training := deployment.training:
        if training.method != "full":
            yield f"adapters of rank {training.lora_rank}"
        yield "the AdamW optimiser"
        if training.checkpointing:
            yield "gradient checkpointing"
    elif any(row.kv_bytes for row in rows):
        without_gqa = "" if deployment.options.gqa else " without grouped-query attention"
        yield f"an attention cache in {first.kv}{without_gqa}"
    if first.context:
        sequences = few(first.concurrency, "sequence")
        if len({row.context for row in rows}) == 1:
            sequences += f" of {plural(first.context, 'token')}"
        yield f"{sequences} at a time"


def _total(row: MemoryRow, case: MemoryCase) -> str:
    total = prose.with_range(
        gib(row.total_bytes), row.total_bytes_low, row.total_bytes_high, in_gib
    )
    parts = [f"{in_gib(size)} for {_PARTS[part]}" for part, size in case.parts.items()]
    breakdown = f": {listing(parts)}" if len(parts) > 1 else ""
    on_each = " on each GPU" if row.gpus > 1 else ""
    return f"The total{on_each} is {total}{breakdown}."


def _verdict(row: MemoryRow) -> str:
    if not row.fits:
        needs = f", and needs {few(row.min_gpus, 'such GPU')}" if row.min_gpus else ""
        return f"The model therefore does not fit{needs}."
    if row.verdict == "tight":
        return "The model fits, but so narrowly that it may not start."
    if not row.max_context:
        return "The model therefore fits."
    if row.accuracy == "estimate":
        longest = f"about {_down_to_two_digits(row.max_context):,}"
    else:
        longest = f"{row.max_context:,}"
    return f"The model therefore fits, with room for sequences of up to {longest} tokens."


def _down_to_two_digits(number: int) -> int:
    """Return a number rounded down to two significant digits: 20,000 for 20,656."""
    unit: int = 10 ** max(0, len(str(number)) - 2)
    return number // unit * unit


def _how_many_fit(rows: Sequence[MemoryRow], table: str) -> str:
    fitting = sum(row.fits for row in rows)
    if fitting == 0:
        outcome = "none fits"
    elif fitting == len(rows):
        outcome = "all fit"
    else:
        outcome = few(fitting, "fits", "fit")
    combinations = few(len(rows), "combination")
    return f"Of the {combinations} of model and sequence length in {table}, {outcome}."


def _past_the_window(cases: Sequence[MemoryCase]) -> Iterator[str]:
    for case in cases:
        window = case.model.entry.context_window
        if window and case.context > window:
            yield (
                f"A sequence of {case.context:,} tokens is longer than the window of "
                f"{case.model.name}."
            )


def _write_memory_table(manuscript: Manuscript, all_rows: Sequence[MemoryRow]) -> None:
    rows, rows_left_out = prose.first_rows(all_rows)
    caption = f"Planned memory on each GPU, in GiB, of {in_gib(rows[0].budget_bytes)} available."
    if any(row.accuracy == "estimate" for row in rows):
        caption += " Totals with a range in brackets are estimates."
    caches = [in_gib(row.kv_bytes) if row.kv_bytes else "" for row in rows]
    totals = [
        prose.range_cell(row.total_bytes, row.total_bytes_low, row.total_bytes_high, in_gib)
        for row in rows
    ]
    manuscript.table(
        caption + rows_left_out,
        [
            text_column("Model", (row.model for row in rows)),
            number_column("Sequence (tokens)", (row.context for row in rows)),
            number_column("Weights", (in_gib(row.weight_bytes) for row in rows)),
            number_column("Cache", caches),
            number_column("Total", totals),
            text_column("Verdict", (_VERDICTS[row.verdict] for row in rows)),
        ],
    )
