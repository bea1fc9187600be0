"""The rows and notes of `cost` on batch files."""

import datetime
from collections.abc import Iterator, Mapping
from pathlib import Path

from llmplan.catalogue.catalogue import Catalogue
from llmplan.corpus import streams
from llmplan.corpus.read import Corpus
from llmplan.cost.batches.flags import for_batch_files
from llmplan.cost.batches.quote import BatchQuote
from llmplan.cost.batches.read import BatchReader
from llmplan.cost.batches.workload import BatchWorkload
from llmplan.cost.currency import Conversion
from llmplan.cost.models import catalogue_notes
from llmplan.cost.options import CostOptions
from llmplan.cost.result import CostResult
from llmplan.cost.totals import add_rows, against_budget, cheapest_first, join_variants, verdict_on
from llmplan.errors import errors_about
from llmplan.files import check_output
from llmplan.models.named import estimate_notes, tokenizer_fingerprints, tokenizer_packages
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.provenance import Provenance
from llmplan.requests.design import NO_DOCUMENTS, SCALED
from llmplan.requests.pilot import Pilot, read_pilot
from llmplan.tokenizers.fast import PACKAGE as FAST_PACKAGE
from llmplan.units import plural

AT_BATCH_PRICES = NoteKind(
    Importance.CHOICE,
    "Read {requests} of a batch, so batch prices apply.",
    advice="{--no-batch} gives the standard ones.",
)
AT_STANDARD_PRICES = NoteKind(Importance.CHOICE, "Read {requests} of a batch, at standard prices.")


def price_batch_files(
    corpus: Corpus, variants: Mapping[str | None, CostOptions], catalogue: Catalogue
) -> CostResult:
    """Return the cost of batch files, from one pass over them.

    The options are given by the name of each variant, or under None if nothing is varied.
    """
    variants = {name: for_batch_files(options) for name, options in variants.items()}
    pilots = {name: _pilot_of(options) for name, options in variants.items()}
    first = next(iter(variants.values()))
    if first.plot:
        check_output(first.plot, [*corpus.files, *first.files, *first.catalogue])
    finds_prefixes = any(options.prompt_cache for options in variants.values())
    reader = BatchReader(corpus, first, catalogue, finds_prefixes=finds_prefixes)
    try:
        reader.read()
    finally:
        streams.close_archive()
    results = {
        name: _price(reader, options, pilots[name], catalogue) for name, options in variants.items()
    }
    return results.get(None) or join_variants(results)


def _pilot_of(options: CostOptions) -> Pilot | None:
    if not options.pilot:
        return None
    with errors_about(options.pilot):
        return read_pilot(options.pilot)


def _price(
    reader: BatchReader, options: CostOptions, pilot: Pilot | None, catalogue: Catalogue
) -> CostResult:
    day = options.date or datetime.date.today()
    scale = options.scale_to / reader.lines if options.scale_to and reader.lines else 1
    quotes = {
        tally.model.name: BatchQuote(
            BatchWorkload(tally, options, pilot, scale), day, reader.is_all_counted
        )
        for tally in reader.tallies.values()
    }
    rows = cheapest_first([quote.row() for quote in quotes.values()])
    budget = None if options.budget is None else float(options.budget)
    if reader.has_parts:  # all the models are run, so the budget must cover their sum
        whole = add_rows(rows, same_documents=False)
        whole = whole.model_copy(update={"model": None, "model_id": None})
        rows.append(against_budget(whole, budget))
    else:
        rows = [against_budget(row, budget) for row in rows]
    model_notes = [note for name, quote in quotes.items() for note in about(name, quote.notes())]
    return CostResult(
        rows=rows,
        findings=[*_general_notes(reader, options, catalogue), *merge_subjects(model_notes)],
        provenance=_provenance(reader, options, pilot, catalogue, day),
        passed=None if budget is None else verdict_on(rows),
        budget=budget,
        conversion=Conversion.of(options),
        workloads=[],
        knows_prompt=False,
    )


def _general_notes(
    reader: BatchReader, options: CostOptions, catalogue: Catalogue
) -> Iterator[Note]:
    if not reader.lines:
        yield NO_DOCUMENTS.note()
        return
    requests = plural(reader.lines, "request")
    models = [tally.model for tally in reader.tallies.values()]
    yield (AT_BATCH_PRICES if options.batch else AT_STANDARD_PRICES).note(requests=requests)
    yield from reader.notes()
    yield from estimate_notes(models)
    yield from catalogue_notes(options.models or reader.names_in_lines, models, catalogue)
    if options.scale_to:
        yield SCALED.note(at_hand=requests, planned=options.scale_to)


def _provenance(
    reader: BatchReader,
    options: CostOptions,
    pilot: Pilot | None,
    catalogue: Catalogue,
    day: datetime.date,
) -> Provenance:
    tallies = reader.tallies.values()
    models = [tally.model for tally in tallies]
    inputs = reader.corpus.hashes()
    if pilot and options.pilot:
        inputs[Path(options.pilot).as_posix()] = pilot.sha256
    packages = tokenizer_packages(models)
    if any(tally.counter.texts.engines.fast for tally in tallies):
        packages.add(FAST_PACKAGE)
    return Provenance.of(
        "cost",
        options,
        resolved={"models": list(reader.tallies), "date": day.isoformat()},
        inputs=inputs,
        tokenizers=tokenizer_fingerprints(models),
        catalogue=catalogue.extract(models=list(reader.tallies)),
        packages=packages,
    )
