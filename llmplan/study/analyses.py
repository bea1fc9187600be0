"""The one table of the analyses that a plan can hold: how each is run, written up and verified."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from llmplan.catalogue.catalogue import Catalogue
from llmplan.context import overflow
from llmplan.context import rows as context_rows
from llmplan.cost import estimate as cost
from llmplan.cost import methods as cost_methods
from llmplan.cost import totals as cost_totals
from llmplan.cost.options import CostOptions
from llmplan.counting import count
from llmplan.counting.collect import CountedCorpus
from llmplan.hardware import hours, hours_methods, hours_rows, memory, memory_methods
from llmplan.languages import compare as languages
from llmplan.languages import methods as languages_methods
from llmplan.languages.options import LanguagesOptions
from llmplan.models.named import NamedModel
from llmplan.options import Options
from llmplan.output.manuscript import Manuscript
from llmplan.probe.labels import methods as labels_methods
from llmplan.probe.labels import score as labels
from llmplan.probe.labels.options import MESSAGE_OPTIONS, LabelsOptions
from llmplan.probe.options import DocumentOptions
from llmplan.probe.perplexity import measure as perplexity
from llmplan.probe.perplexity import methods as perplexity_methods
from llmplan.requests.design import Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.read_template import WrittenTemplate
from llmplan.requests.workload import Workload
from llmplan.result import Result
from llmplan.scaling import fit as scaling
from llmplan.scaling import methods as scaling_methods
from llmplan.scaling.options import FitOptions
from llmplan.tokenizers.find import STAND_IN

InputRole = Literal[
    "corpus",
    "prompt",
    "system",
    "messages",
    "examples",
    "schema",
    "pilot",
    "model",
    "translations",
    "table",
]


@dataclass(frozen=True)
class Materials:
    """What the analyses of one study share."""

    catalogue: Catalogue
    root: Path  # the plan's folder, where its paths start
    method: CountingMethod
    counted: CountedCorpus | None = None  # the plan's own corpus
    design: Design | None = None  # the one to run, for an analysis of the requests
    parts: Sequence[tuple[Design, Result[Any]]] = ()  # each that it has run, with the result


@dataclass(frozen=True)
class Totals:
    """How the results of an analysis's designs are put together."""

    # Adds rows up. The second argument says whether they are all about the same documents.
    add: Callable[[Sequence[Any], bool], Any]
    # Completes a result that has the rows of all these results, with what else they hold.
    # It also gets each one's task, and the options that the plan gives outside its tasks.
    finish: Callable[[Any, Sequence[tuple[str | None, Any]], Mapping[str, object]], Result[Any]]
    order: Callable[[Sequence[Any]], Sequence[Any]] = list
    over_tasks: bool = True  # whether a sum over tasks, and over models, means anything


@dataclass(frozen=True)
class Comparison:
    """How `verify` compares an analysis's rows with those in a lock."""

    row_keys: tuple[str, ...] = ("task", "model", "group")  # the fields that tell its rows apart
    # The beginnings of the fields that rest on llmplan's own allowances, which releases improve.
    modelled: tuple[str, ...] = ()
    exact_rows_have_ranges: bool = False
    # The ends of ranges that another NumPy may draw otherwise. Those of samples and trials come
    # from its `RandomState`, whose draws never change.
    resampled: tuple[str, ...] = ()
    is_a_fit: bool = False  # its figures come from an optimiser, and agree only so far
    tolerance: float = 0  # the share by which a figure may differ, if more than the usual one


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """One section of a plan. Each function takes that section's own options or result."""

    options: type[Options]
    run: Callable[[Any, Materials], Result[Any]]
    # Which of the plan's shared sections it takes: neither, `corpus`, or `corpus` and `design`.
    takes: Literal["nothing", "corpus", "design"] = "nothing"
    # If it takes neither but reads a corpus by itself: by shared section, the keys that it takes
    # from there unless its own section gives them.
    borrows: Mapping[str, Collection[str]] = field(default_factory=dict)
    template: Callable[[Any], WrittenTemplate] | None = None  # that of a result, if it read its own
    main_key: str = ""  # the key whose line an error is given, failing a better one
    input_role: InputRole = "model"  # what the lock calls the files that it reads
    comparison: Comparison = Comparison()

    # The models to use where the section names none, given those that the study has so far.
    default_models: Callable[[Any, Sequence[NamedModel], Catalogue], Sequence[str]] | None = None
    # The models whose tokenizers must count the corpus.
    models: Callable[[Any, Catalogue], Sequence[NamedModel]] | None = None
    # How the study will use those models. Sections that say so come first in choosing them.
    access: Literal["api", "local"] | None = None
    workloads: Callable[[Any], Sequence[Workload]] | None = None  # those in a result
    totals: Totals | None = None  # needed by every analysis of the requests
    # What the command chose by itself. The lock keeps it, as a later release may choose otherwise.
    chosen_defaults: Callable[[Any, Any], Mapping[str, object]] | None = None

    # Writes its section of the methods text, given its result and options.
    write: Callable[[Manuscript, Any, Any, Materials], None] | None = None
    resources: Callable[[Any], Iterable[str]] | None = None  # its sentences in the checklist


def _names(models: Iterable[NamedModel]) -> list[str]:
    return list(dict.fromkeys(model.name for model in models))


def _one_for_each_tokenizer(models: Iterable[NamedModel]) -> list[str]:
    first_users: dict[object, str] = {}
    for model in models:
        first_users.setdefault(model.tokenizer, model.name)
    return list(first_users.values())


def _on_design(
    run: Callable[[Any, Catalogue, Design], Result[Any]],
) -> Callable[[Any, Materials], Result[Any]]:
    """Return a function of a design in the form that the table takes."""

    def run_on_materials(options: Any, materials: Materials) -> Result[Any]:
        assert materials.design
        return run(options, materials.catalogue, materials.design)

    return run_on_materials


def _summarise_counts(options: count.CountOptions, materials: Materials) -> Result[Any]:
    assert materials.counted
    return count.count_result(options, materials.catalogue, materials.counted)


_KEYS_OF_DOCUMENTS = ("paths", *DocumentOptions.model_fields)
# A model's figures move in their last digits with the device and with PyTorch's version.
_FLOAT32_TOLERANCE = 1e-3

# In the order of the lock and of the report.
ANALYSES: Mapping[str, Analysis] = {
    "count": Analysis(
        options=count.CountOptions,
        run=_summarise_counts,
        takes="corpus",
        input_role="corpus",
        default_models=lambda _, models, __: _one_for_each_tokenizer(models) or [STAND_IN],
        models=count.models_to_count,
    ),
    "languages": Analysis(
        options=LanguagesOptions,
        run=lambda options, shared: languages.compare_from(options, shared.catalogue, shared.root),
        main_key="languages",
        input_role="translations",
        comparison=Comparison(
            row_keys=("model", "language"),
            exact_rows_have_ranges=True,
            resampled=("premium_low", "premium_high"),
        ),
        default_models=lambda _, models, catalogue: _names(models) or catalogue.default_models,
        chosen_defaults=languages.chosen_defaults,
        write=lambda text, result, options, _: languages_methods.write_methods(
            text, result, options
        ),
    ),
    "context": Analysis(
        options=overflow.ContextOptions,
        run=_on_design(overflow.measure_overflow),
        takes="design",
        comparison=Comparison(row_keys=("task", "model", "window", "group")),
        default_models=lambda options, models, catalogue: (
            _names(models) or overflow.default_models(options, catalogue)
        ),
        models=overflow.checked_models,
        totals=Totals(context_rows.add_rows, context_rows.finish_total, over_tasks=False),
    ),
    "cost": Analysis(
        options=CostOptions,
        run=_on_design(cost.price_design),
        takes="design",
        comparison=Comparison(row_keys=("variant", "task", "model", "group")),
        default_models=lambda _, __, catalogue: catalogue.default_models,
        models=cost.priced_models,
        access="api",
        workloads=lambda result: result.workloads,
        totals=Totals(cost_totals.add_rows, cost_totals.finish_total, cost_totals.cheapest_first),
        chosen_defaults=cost.chosen_defaults,
        write=lambda text, result, _, shared: cost_methods.write_methods(
            text, result, shared.parts, shared.catalogue
        ),
        resources=cost_methods.resources,
    ),
    "memory": Analysis(
        options=memory.MemoryOptions,
        run=lambda options, shared: memory.size_memory(options, shared.catalogue, shared.method),
        main_key="models",
        comparison=Comparison(
            row_keys=("model", "context"),
            modelled=(
                *("overhead", "activation", "weight_", "total"),
                *("fits", "verdict", "max_", "min_"),
            ),
        ),
        chosen_defaults=memory.chosen_defaults,
        write=lambda text, result, _, __: memory_methods.write_methods(text, result),
        resources=lambda _: ["GPU memory is under Hardware."],
    ),
    "hours": Analysis(
        options=hours.HoursOptions,
        run=_on_design(hours.time_design),
        takes="design",
        comparison=Comparison(
            modelled=("gpu_hours", "wall_hours", "node_hours", "total_usd", "concurrency")
        ),
        models=hours.hours_models,
        access="local",
        workloads=lambda result: result.workloads,
        totals=Totals(hours_rows.add_rows, hours_rows.finish_total),
        write=lambda text, result, _, shared: hours_methods.write_methods(
            text, result, shared.parts
        ),
        resources=hours_methods.resources,
    ),
    "perplexity": Analysis(
        options=perplexity.PerplexityOptions,
        run=lambda options, shared: perplexity.perplexity_from(
            options, shared.catalogue, shared.root
        ),
        borrows={"corpus": _KEYS_OF_DOCUMENTS},
        input_role="corpus",
        comparison=Comparison(row_keys=("model", "group"), tolerance=_FLOAT32_TOLERANCE),
        write=lambda text, result, options, _: perplexity_methods.write_methods(
            text, result, options
        ),
    ),
    "labels": Analysis(
        options=LabelsOptions,
        run=lambda options, shared: labels.labels_from(options, shared.catalogue, shared.root),
        borrows={"corpus": _KEYS_OF_DOCUMENTS, "design": (*MESSAGE_OPTIONS, "temperature")},
        template=lambda result: result.written,
        input_role="corpus",
        comparison=Comparison(row_keys=("model", "group", "label"), tolerance=_FLOAT32_TOLERANCE),
        write=lambda text, result, options, _: labels_methods.write_methods(text, result, options),
    ),
    "scaling": Analysis(
        options=FitOptions,
        run=lambda options, shared: scaling.fit_table(options, shared.root),
        main_key="file",
        input_role="table",
        comparison=Comparison(row_keys=("group", "term"), is_a_fit=True),
        chosen_defaults=lambda options, _: {
            "form": options.chosen_form,
            "loss": options.chosen_loss,
        },
        write=lambda text, result, options, _: scaling_methods.write_methods(text, result, options),
    ),
}
ON_CORPUS = [name for name, analysis in ANALYSES.items() if analysis.takes != "nothing"]
ON_DESIGN = [name for name, analysis in ANALYSES.items() if analysis.takes == "design"]
