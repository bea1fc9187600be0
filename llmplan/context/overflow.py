"""`context`: which documents overflow a window, and what truncating or chunking them costs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.gpu_lookup import resolve_gpu
from llmplan.catalogue.load import load_catalogue
from llmplan.context.rows import ContextResult, all_fit, context_rows
from llmplan.counting.batch import CountedDocuments
from llmplan.counting.per_document import PerDocumentPath, write_per_document
from llmplan.errors import InputError
from llmplan.models.named import NamedModel, resolve_models
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.options import Accepts, AnyCase, Flag, Many, PositiveCount, Window
from llmplan.public import CommandLine, command
from llmplan.requests.design import Design
from llmplan.requests.group_rows import with_groups_adding_up
from llmplan.requests.model_design import ModelDesign, design_for_model, with_corpus
from llmplan.requests.ollama import OllamaRun
from llmplan.requests.options import RunOptions
from llmplan.requests.overflow import RowsInWindow
from llmplan.requests.workload import build_workload
from llmplan.tokenizers.find import STAND_IN
from llmplan.wording import Wording

INPUT_LIMITED = NoteKind(
    Importance.DETAIL, "input is limited to {tokens:,.0f} tokens, below its window."
)


class ContextOptions(RunOptions):
    """The options of `context`."""

    window: Annotated[Sequence[Window], Many] = Field(
        default=(), description="A narrower window to try, where 1k is 1,024. Repeatable."
    )
    per_document: Annotated[PerDocumentPath | None, Flag("FILE")] = Field(
        default=None, description="Write the documents that overflow to a .csv or .jsonl file."
    )
    engine: Annotated[Literal["ollama"] | None, AnyCase] = Field(
        default=None,
        description="ollama: also count what its default context would cut. Its tags imply this.",
    )
    gpu: Annotated[str | None, Accepts(str | float | None), Flag("NAME|SIZE")] = Field(
        default=None, description="The GPU under Ollama, whose default context follows its memory."
    )
    gpus: PositiveCount | None = Field(default=None, description="The number of such GPUs.")


COMMAND_LINE = CommandLine(
    help="""Find the documents that overflow a context window.

    It sets the tokens that truncating cuts off against the requests that chunking adds, and
    gives the smallest window that holds 95%, 99% and all of the documents.""",
    examples=[
        "context speeches.csv -m xlm-roberta-base",
        "context speeches.csv -m gpt-5.4 --window 2k --window 8k",
        "context speeches.csv -m roberta-base --per-document too-long.csv",
        "context speeches.csv -m qwen3:8b --gpu rtx-4080",
    ],
    check="Exit with 3 if any document may overflow.",
)


@command(ContextOptions, COMMAND_LINE)
def check_context(options: ContextOptions) -> ContextResult:
    """Count the documents that do not fit each model's window, beside the prompt and output."""
    if options.per_document and options.documents:
        raise InputError(Wording("{--per-document} needs a corpus, and {--documents} has none."))
    catalogue = load_catalogue(options.catalogue)
    models = checked_models(options, catalogue)
    design = Design.of(options)
    model_designs = _model_designs(options, design, models)
    _ollama_gpu_bytes(options, models, catalogue)  # a wrong GPU fails before a long count
    design = with_corpus(
        design, model_designs, ids=bool(options.per_document), outputs=[options.per_document]
    )
    result = measure_overflow(options, catalogue, design)
    if options.per_document and design.counted:
        write_per_document(
            options.per_document,
            design.counted,
            models,
            grouped=bool(options.by),
            keep=lambda documents: _overflows_any(documents, model_designs),
        )
    return result


def default_models(options: ContextOptions, catalogue: Catalogue) -> Sequence[str]:
    """Return the models to check where none is named. A bare window needs only a tokenizer."""
    return [STAND_IN] if options.window else catalogue.default_models


def checked_models(options: ContextOptions, catalogue: Catalogue) -> list[NamedModel]:
    """Return the models whose windows are checked."""
    names = options.models or default_models(options, catalogue)
    return resolve_models(names, catalogue, approximate=options.approximate)


def measure_overflow(
    options: ContextOptions, catalogue: Catalogue, design: Design
) -> ContextResult:
    """Return what overflows each window, for a design whose corpus has been counted."""
    models = checked_models(options, catalogue)
    # The rows give the requests that chunking needs, whatever --overflow says.
    chunking = replace(design, options=options.model_copy(update={"overflow": "chunk"}))
    rows = {}
    notes = []
    ollama_runs: dict[str, OllamaRun] = {}
    gpu_bytes = _ollama_gpu_bytes(options, models, catalogue)
    for model_design in _model_designs(options, design, models):
        # Two windows that are both wider than the model's own give the same rows.
        workload = build_workload(chunking, model_design)
        for row in with_groups_adding_up(context_rows(workload, options), workload, design):
            rows[row.model, row.window, row.group] = row
        notes += about(model_design.model.name, _notes(model_design))
        if _is_on_ollama(model_design.model, options):
            run = OllamaRun(workload, options.runs, gpu_bytes)
            earlier = ollama_runs.setdefault(model_design.model.name, run)
            if run.needed_context > earlier.needed_context:  # of several windows, the widest
                ollama_runs[model_design.model.name] = run
    for name, run in ollama_runs.items():
        notes += about(name, run.notes())
    return ContextResult(
        rows=list(rows.values()),
        findings=[*design.notes(models), *merge_subjects(notes)],
        provenance=design.provenance("context", models, catalogue),
        passed=all_fit(list(rows.values())),
    )


def _is_on_ollama(model: NamedModel, options: ContextOptions) -> bool:
    return options.engine == "ollama" or bool(model.tag and model.tag.on_ollama)


def _ollama_gpu_bytes(
    options: ContextOptions, models: Sequence[NamedModel], catalogue: Catalogue
) -> int | None:
    """Return the memory of all the GPUs that Ollama would see, or None if none was named."""
    if not (options.gpu or options.gpus):
        return None
    if not (options.gpu and any(_is_on_ollama(model, options) for model in models)):
        message = Wording(
            "Only Ollama's context follows the GPUs. Give {--gpu} with an Ollama tag or with "
            "{--engine} ollama."
        )
        raise InputError(message)
    return resolve_gpu(options.gpu, catalogue).bytes * (options.gpus or 1)


def _model_designs(
    options: ContextOptions, design: Design, models: Sequence[NamedModel]
) -> list[ModelDesign]:
    """Return the design on each model at each window."""
    if options.sample:
        raise InputError(
            Wording("A sample misses the longest documents, so `context` refuses {--sample}.")
        )
    windows: Sequence[int | None] = options.window or [None]
    designs = [design_for_model(design, model, window) for model in models for window in windows]
    for model_design in designs:
        if math.isinf(model_design.room):
            name = model_design.model.name
            raise InputError(
                Wording("The window of {name} is not known. Give {--window}.", name=name)
            )
    return designs


def _notes(model_design: ModelDesign) -> Iterator[Note]:
    yield from model_design.notes
    limits = model_design.limits
    if limits.max_input < limits.window - limits.reserved() < math.inf:
        yield INPUT_LIMITED.note(tokens=limits.max_input)


def _overflows_any(
    documents: CountedDocuments, model_designs: Sequence[ModelDesign]
) -> NDArray[np.bool_]:
    """Return, for each document, whether it overflows any of the windows."""
    overflows = np.zeros(len(documents.groups), bool)
    for model_design in model_designs:
        if model_design.layout:
            rows = documents.row_tokens(model_design.layout, "point")
            overflows |= ~RowsInWindow(rows, model_design.tokens.point, model_design.limits).fits
        else:
            overflows |= documents.counts[model_design.model.tokenizer].point > model_design.room
    return overflows & documents.has_text
