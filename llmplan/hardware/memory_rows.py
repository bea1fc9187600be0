"""What `memory` returns, and how it reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from llmplan.blocks import Block, Listing, Table, TableColumn
from llmplan.hardware import charts
from llmplan.hardware.cache import TERAFLOP
from llmplan.hardware.deployment import MemoryCase, Verdict
from llmplan.hardware.explain import explain
from llmplan.hardware.start import start_command
from llmplan.hardware.support import gaps
from llmplan.result import Accuracy, Column, Result, Row, tabulate
from llmplan.units import GIB, gib, listing, parameter_count, percent, plural, significant
from llmplan.wording import Wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.text import Text

VERDICT_WORDS = {"fits": "fits", "tight": "tight", "no": "does not fit"}


def in_gib(size: float) -> str:
    """Return a number of bytes in GiB, without the unit."""
    return f"{size / GIB:,.2f}"


def _in_gib_or_blank(size: int) -> str:
    return in_gib(size) if size else ""


class MemoryRow(Row):
    """Bytes are for each GPU. A limit is null where there is none, and 0 where nothing fits."""

    model: Annotated[str, Column("Model")]
    accuracy: Accuracy
    gpu: str
    gpus: int
    context: Annotated[int | None, Column("Context")]
    concurrency: int
    parameters: int
    active_parameters: int
    weight_bytes: Annotated[int, Column("Weights GiB", in_gib, drop_order=2)]
    kv_bytes: Annotated[int, Column("Cache GiB", _in_gib_or_blank, drop_order=3)]
    state_bytes: int
    overhead_bytes: int
    total_bytes: Annotated[int, Column("Total GiB", in_gib)]
    budget_bytes: int
    fits: bool
    verdict: Annotated[Verdict, Column("Verdict")]
    max_context: Annotated[int | None, Column("Largest context", drop_order=1)]
    max_concurrency: Annotated[int | None, Column("Most sequences", drop_order=5)]
    min_gpus: Annotated[int | None, Column("Fewest GPUs", drop_order=4)]
    attention_flops: int | None
    total_bytes_low: int
    total_bytes_high: int
    kv_bytes_gqa: int
    kv_bytes_no_gqa: int
    gradient_bytes: int
    optimizer_bytes: int
    activation_bytes: int
    weights: str
    kv: str
    engine: str
    utilization: float
    train: str | None
    fits_with: str | None
    model_id: str
    max_gpu_layers: int | None  # only where the model does not fit under llama.cpp


@dataclass(frozen=True, kw_only=True)
class MemoryResult(Result[MemoryRow]):
    """The memory of each model at each context. A single row is shown part by part."""

    cases: Sequence[MemoryCase]  # what each row was worked out from
    suggestions: Sequence[Sequence[Wording]]  # for each row, the options that would make it fit
    explained: bool = False

    def view(self) -> list[Block]:
        """Return a headline, a table, and what follows from them."""
        return [self._headline(), self._table(), *self._paragraphs()]

    def terminal_view(self, width: int) -> "Iterable[Block | Text]":
        """Return the same as `view`, with a bar for each row."""
        headline = charts.plain_text(self._headline())
        if len(self.rows) > 1:
            bars = charts.labelled_bars(self.cases, width)
            return [headline, self._table(), bars, *self._paragraphs()]
        [case] = self.cases
        verdict_start = len(headline) - len(VERDICT_WORDS[case.verdict])
        headline.stylize(charts.VERDICT_STYLES[case.verdict], verdict_start)
        table = charts.with_marks(self._table())
        return [headline, charts.single_bar(case, width), table, *self._paragraphs()]

    def extras(self) -> dict[str, Any]:
        """Return each row's start command, and the lines of its formulas if they were asked for."""
        explanation = {"explanation": list(map(explain, self.cases))} if self.explained else {}
        return {"start_commands": self.start_commands, **explanation}

    @property
    def start_commands(self) -> list[str | None]:
        """For each row, the shell command that starts the model, or None if there is none."""
        commands = map(start_command, self.cases)
        return [command.line if command else None for command in commands]

    def draw(self, figure: "Figure") -> None:
        """Draw memory against context on an empty figure."""
        charts.plot_memory(figure, self.cases)

    def _headline(self) -> str:
        row = self.rows[0]
        gpus = self.cases[0].deployment.gpu.label
        if row.gpus > 1:
            gpus = f"{row.gpus} × {gpus}"
        if row.train:
            work = f"{row.train} fine-tuning in batches of {row.concurrency:,}"
        else:
            work = plural(row.concurrency, "sequence")
        if len(self.rows) > 1:
            each = " each" if row.gpus > 1 else ""
            return f"On {gpus}, with {gib(row.budget_bytes)}{each}, for {work}:"
        load = f" at {plural(row.context, 'token')}, {work}" if row.context else ""
        return f"{row.model} on {gpus}{load}: {VERDICT_WORDS[row.verdict]}"

    def _table(self) -> Table:
        if len(self.rows) > 1:
            return tabulate(self.rows)
        return _table_of_parts(self.rows[0], self.cases[0])

    def _paragraphs(self) -> list[Block]:
        is_single = len(self.rows) == 1
        paragraphs: list[Block] = []
        if is_single:
            paragraphs.append(_limits(self.rows[0]))
        else:
            paragraphs += _largest_margin(self.cases)
        for row, case, suggestions in zip(self.rows, self.cases, self.suggestions, strict=True):
            if not row.fits:
                subject = "It" if is_single else f"At {row.context or 0:,} tokens, {row.model}"
                paragraphs.append(_shortfall(subject, row, suggestions))
                paragraphs += _layers_on_gpu(row, case)
        if any(row.verdict == "tight" for row in self.rows):
            paragraphs.append("Tight means that it may not start: try it before you rely on it.")
        if self.explained:
            paragraphs += ["\n".join(explain(case)) for case in self.cases]
        for case in self.cases:
            subject = "it" if is_single else f"{case.model.name} at {case.context:,} tokens"
            paragraphs += _how_to_start(subject, case)
        return paragraphs


def _layers_on_gpu(row: MemoryRow, case: MemoryCase) -> list[str]:
    """Return a sentence on the layers that llama.cpp can keep on the GPU, if that is the engine."""
    if row.max_gpu_layers is None:
        return []
    depth = case.model.architecture.depth
    if not row.max_gpu_layers:
        return [f"None of its {depth} layers can stay on the GPU."]
    # The engines count the output head as one more layer, and place it first.
    setting = row.max_gpu_layers + 1
    if case.deployment.engine_name == "ollama":
        how = f"Ollama splits it by itself, or set num_gpu to {setting}"
    else:
        how = f"--n-gpu-layers {setting}, which counts the output head too"
    if row.max_gpu_layers == depth:
        return [f"All {depth} layers can just stay on the GPU, as the embeddings need not ({how})."]
    return [
        f"About {row.max_gpu_layers} of its {depth} layers can stay on the GPU ({how}). The rest "
        "then run on the CPU from main memory, several times more slowly."
    ]


def _how_to_start(subject: str, case: MemoryCase) -> list[Block]:
    """Return the command that starts a model, or the reason why its engine cannot."""
    if lacking := [gap.what for gap in gaps(case.deployment)]:
        engine = case.deployment.engine_name
        return [f"But {engine} cannot run {subject}: it has no {' and no '.join(lacking)}."]
    command = start_command(case)
    if not command:
        return []
    return [f"To start {subject}{command.instructions}:", Listing(command.lines)]


def _table_of_parts(row: MemoryRow, case: MemoryCase) -> Table:
    """Return a table with a line for each part of the memory, for the total and for the rest."""
    sizes = case.parts | {"Total": row.total_bytes}
    if case.free_bytes:
        sizes["Free"] = case.free_bytes
    details = _details(row, case)
    return Table(
        [
            TableColumn("Each GPU" if row.gpus > 1 else "Memory", list(sizes)),
            TableColumn("GiB", [in_gib(size) for size in sizes.values()], numeric=True),
            TableColumn("", [details.get(part, "") for part in sizes]),
        ]
    )


def _details(row: MemoryRow, case: MemoryCase) -> dict[str, str]:
    """Return the words that go beside each line's size."""
    architecture = case.deployment.architecture
    details = {
        "Weights": f"{parameter_count(row.parameters)} parameters in {row.weights}",
        "Cache": row.kv + _gqa_saving(row, case),
        "State": "of the recurrent layers",
        "Overhead": case.deployment.engine_name,
        "Total": f"of {in_gib(row.budget_bytes)}",
    }
    if architecture.experts:
        details["Weights"] += f", {parameter_count(row.active_parameters)} of them active"
    if case.footprint.held_back:
        held_back = in_gib(case.footprint.held_back)
        details["Overhead"] += f", with {held_back} held back at utilization {row.utilization:g}"
    if row.accuracy == "estimate":
        ends = f"{in_gib(row.total_bytes_low)} to {in_gib(row.total_bytes_high)}"
        details["Total"] += f"; an estimate, from {ends}"
    if training := case.deployment.training:
        trained = parameter_count(training.trained_parameters(architecture))
        details["Gradients"] = f"{trained} parameters are trained"
        details["Optimiser"] = "AdamW"
        details["Activations"] = "with checkpointing" if training.checkpointing else ""
    return details


def _gqa_saving(row: MemoryRow, case: MemoryCase) -> str:
    """Return a clause on what grouped-query attention saves, or nothing if it saves nothing."""
    if row.kv_bytes_no_gqa <= row.kv_bytes_gqa:
        return ""
    saving = percent(1 - row.kv_bytes_gqa / row.kv_bytes_no_gqa)
    if case.deployment.options.gqa:
        return f"; {in_gib(row.kv_bytes_no_gqa)} without GQA, which saves {saving}"
    return f"; {in_gib(row.kv_bytes_gqa)} with GQA, which saves {saving}"


def _limits(row: MemoryRow) -> str:
    """Return the sentences that give the largest load and the fewest GPUs."""
    fewest_gpus = f"Fewest GPUs: {row.min_gpus or 'no number of these will do'}."
    if row.context is None:  # a bare count of parameters
        return fewest_gpus
    concurrency_label = "Largest batch" if row.train else "Most sequences"
    text = (
        f"Largest context: {_limit(row.max_context)}. "
        f"{concurrency_label}: {_limit(row.max_concurrency)}. {fewest_gpus}"
    )
    if row.attention_flops and not row.train:
        teraflops = significant(row.attention_flops / TERAFLOP)
        text += f"\nAttention over one sequence takes {teraflops} TFLOP."
    return text


def _limit(limit: int | None) -> str:
    if limit is None:
        return "no limit"
    return f"{limit:,}" if limit else "none fits"


def _largest_margin(cases: Sequence[MemoryCase]) -> list[str]:
    """Return a sentence on how far the totals may be off, or none if all are exact."""
    margin = max(case.footprint.margin for case in cases)
    if not margin:
        return []
    names = [case.deployment.engine_name for case in cases]
    engines = dict.fromkeys(name for name in names if name != "none")
    included = f" include the overhead of {listing(list(engines))}, and" if engines else ""
    return [f"Totals{included} are estimates that may be off by up to {gib(margin)}."]


def _shortfall(subject: str, row: MemoryRow, suggestions: Sequence[Wording]) -> str:
    """Return a paragraph on how far a row is from fitting, and on what would make it fit."""
    text = f"{subject} is {gib(row.total_bytes - row.budget_bytes)} over."
    if suggestions:
        text += " Any one of these fits:"
        text += "".join(f"\n  {suggestion}" for suggestion in suggestions)
    return text
