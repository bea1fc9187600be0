"""`cost`: what a design costs on each API."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

from llmplan.batchfiles.read.recognise import holds_requests
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.corpus.read import Corpus
from llmplan.cost.batches.estimate import price_batch_files
from llmplan.cost.currency import Conversion
from llmplan.cost.models import catalogue_notes, models_with_prices
from llmplan.cost.options import CostOptions
from llmplan.cost.quote import Quote
from llmplan.cost.result import CostResult
from llmplan.cost.tariffs import tariffs_for
from llmplan.cost.totals import cheapest_first, join_variants, verdict_on
from llmplan.cost.vary import combinations
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, NoteKind, about, merge_subjects
from llmplan.options import validate
from llmplan.public import CommandLine, command
from llmplan.requests.design import Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.model_design import design_for_model, with_corpus
from llmplan.requests.workload import build_workload
from llmplan.result import only_total
from llmplan.wording import Wording

BUDGET_AT_MEAN_LENGTH = NoteKind(
    Importance.DETAIL, "The documents that the budget buys are as long on average as those at hand."
)
BATCH_FILES_IN_PLAN = NoteKind(
    Importance.WARNING,
    "The corpus holds a batch's requests, but a plan reads only one of their fields, as documents.",
    advice="To price the requests as they stand, give the files themselves to `llmplan cost`.",
)


def _bare_total(result: CostResult) -> str:
    """Return the cost, or else the amount, with all its digits and never in the form 1e-05."""
    if len({row.variant for row in result.rows}) > 1:
        raise InputError(Wording("{--total} prints one number, and {--vary} gives several."))
    row = only_total(result)
    return f"{Decimal(repr(row.amount if row.currency else row.total_usd)):f}"


COMMAND_LINE = CommandLine(
    help="""Price a run on each API, request by request.

    Models come cheapest first, with where the money goes and the savings open to the design.
    Without -m it compares the catalogue's default models. Given a plan in place of a corpus, it
    prices each task and the whole study, with any flags laid over the plan's keys. Given batch
    files, it prices each line as it stands, on the line's own model.""",
    examples=[
        "cost speeches.csv --prompt codebook.txt --output-tokens 50",
        "cost speeches.csv -m gpt-5.4-mini --batch --runs 3",
        "cost --documents 50k --words-per-document 400 --budget 200",
        "cost speeches.csv --pilot trial.jsonl --scale-to 1M",
        "cost speeches.csv --answer label --vary runs=1,3 --vary pack=1,10",
        "cost requests.jsonl --answer label --budget 50 --check",
        "cost plan.yaml --currency EUR --exchange-rate 0.9 --tax 19% --contingency 20%",
    ],
    total=_bare_total,
    brief_notes=True,
    check="With --budget, exit with 3 if the run may cost more, or has no documents.",
)


@command(CostOptions, COMMAND_LINE)
def estimate_cost(options: CostOptions) -> CostResult:
    """Price a run request by request, and return a row for each model, cheapest first.

    >>> result = estimate_cost("speeches.csv", prompt="codebook.txt", models="gpt-5.4", budget=200)
    >>> result.rows[0].within_budget
    True
    """
    catalogue = load_catalogue(options.catalogue)
    models = priced_models(options, catalogue)
    corpus = Corpus(options) if options.has_corpus else None
    variants = _variants(options)
    if corpus and holds_requests(corpus):
        result = price_batch_files(corpus, variants, catalogue)
    elif options.vary:
        result = _price_variants(options, variants, corpus, models, catalogue)
    else:
        design = Design.of(options, corpus=corpus)
        # A design that cannot work fails here, before a long count.
        model_designs = [design_for_model(design, model, options.window) for model in models]
        design = with_corpus(design, model_designs, outputs=[options.plot])
        result = price_design(options, catalogue, design)
    if options.plot:
        from llmplan.output.figure import save_figure

        save_figure(result.draw, options.plot)
    return result


def _variants(options: CostOptions) -> dict[str | None, CostOptions]:
    """Return the options of each combination by its name, or those given under None."""
    variants: dict[str | None, CostOptions] = {}
    for name, combination in combinations(options.vary or {}).items():
        with _errors_in_variant(name):
            variants[name] = validate(CostOptions, options.with_values(combination))
    return variants or {None: options}


@contextmanager
def _errors_in_variant(name: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(Wording.joined(f"With {name}:", error.wording)) from error


def _price_variants(
    options: CostOptions,
    variants: Mapping[str | None, CostOptions],
    corpus: Corpus | None,
    models: Sequence[NamedModel],
    catalogue: Catalogue,
) -> CostResult:
    """Return the rows of each combination of the varied options, from one count of the corpus."""
    designs = []
    for name, variant in variants.items():
        with _errors_in_variant(name):
            design = Design.of(variant, corpus=corpus)
            model_designs = [design_for_model(design, model, variant.window) for model in models]
        designs.append((design, model_designs))
    if len({design.rule_for_rows for design, _ in designs}) > 1:
        raise InputError(
            Wording(
                "The prompts under {--vary} make documents of different rows. Price each alone."
            )
        )
    first, *others = designs
    counted = with_corpus(*first, outputs=[options.plot], others=others).counted
    return join_variants(
        {
            name: price_design(variant, catalogue, replace(design, counted=counted))
            for (name, variant), (design, _) in zip(variants.items(), designs, strict=True)
        }
    )


def priced_models(options: CostOptions, catalogue: Catalogue) -> list[NamedModel]:
    """Return the models that the options name, or else the catalogue's default ones."""
    names = options.models or catalogue.default_models
    return models_with_prices(names, catalogue, approximate=options.approximate)


def price_design(options: CostOptions, catalogue: Catalogue, design: Design) -> CostResult:
    """Return the cost on each model of a design whose corpus has been counted."""
    day = options.date or datetime.date.today()
    models = priced_models(options, catalogue)
    quotes = {}
    for model in models:
        model_design = design_for_model(design, model, options.window)
        tariffs = tariffs_for(model_design, options, day, design.pilot)
        quotes[model.name] = Quote(
            options, design, build_workload(design, model_design), tariffs, day
        )

    rows = cheapest_first([row for quote in quotes.values() for row in quote.rows()])
    model_notes = [note for name, quote in quotes.items() for note in about(name, quote.notes())]
    general_notes = list(catalogue_notes(options.models, models, catalogue))
    if options.scale_to and options.budget is not None:
        general_notes.append(BUDGET_AT_MEAN_LENGTH.note())
    if _is_plan_of_batch_files(design):
        general_notes.append(BATCH_FILES_IN_PLAN.note())
    return CostResult(
        rows=rows,
        findings=[*design.notes(models), *merge_subjects(model_notes), *general_notes],
        provenance=design.provenance("cost", models, catalogue, date=day.isoformat()),
        passed=None if options.budget is None else verdict_on(rows),
        budget=None if options.budget is None else float(options.budget),
        conversion=Conversion.of(options),
        cached_as_in_trial=[
            name for name, quote in quotes.items() if quote.tariffs.point.cached_share
        ],
        workloads=[quote.workload for quote in quotes.values()],
    )


def _is_plan_of_batch_files(design: Design) -> bool:
    corpus = design.corpus
    # A lock of llmplan 0.1, which knew no batch files, is verified as it was made.
    if not (design.in_plan and design.method == CountingMethod.WHOLE_MESSAGES):
        return False
    return corpus is not None and corpus.rereadable and holds_requests(corpus)


def chosen_defaults(options: CostOptions, result: CostResult) -> dict[str, object]:
    """Return the day whose prices were used, which is today unless the options say."""
    return {"date": datetime.date.fromisoformat(result.provenance.settings["date"])}
