"""The options and the function of `bill`."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from llmplan.batch.bill.answers import AnswerSheet, Spool
from llmplan.batch.bill.ledger import read_ledger
from llmplan.batch.bill.retry import write_retry
from llmplan.batch.bill.rows import BillResult
from llmplan.batch.bill.run import RecordedRun, reconcile
from llmplan.batch.bill.sent import SentBatch, find_batches
from llmplan.batch.bill.statement import draw_up
from llmplan.batchfiles.manifest import INDEX_NAME, name_as_written
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.catalogue.options import CatalogueOptions
from llmplan.corpus import formats
from llmplan.corpus.log import FILES_NAMED, ReadLog
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.errors import InputError
from llmplan.files import atomic_write, check_output, check_outside_corpus, sha256_file
from llmplan.models.named import resolve_models, tokenizer_fingerprints, tokenizer_packages
from llmplan.options import Day, FilePath, Flag, Many, with_suffix
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.units import listing
from llmplan.wording import Wording


class BillOptions(CatalogueOptions):
    """The options of `bill`."""

    results: Annotated[Sequence[FilePath], Many, Flag("RESULTS...")] = Field(
        kw_only=False,
        description="The provider's files of results and of errors, from every round, in order.",
    )
    requests: Annotated[Sequence[FilePath], Many, Flag("FOLDER|FILE")] = Field(
        default=(),
        description="What was sent. It shows what is missing, and where plan and bill part. "
        "Repeatable.",
    )
    retry: Annotated[FilePath | None, Flag("FILE")] = Field(
        default=None, description="Write the failed and missing requests, to send them again."
    )
    answers: Annotated[Annotated[FilePath, with_suffix(".csv")] | None, Flag("FILE")] = Field(
        default=None, description="Write each answer beside its document's id, to a .csv file."
    )
    model: Annotated[FilePath | None, Flag("MODEL", ("--model", "-m"))] = Field(
        default=None,
        description="The model whose prices apply, if the results name no known one or you bought "
        "it from another seller.",
    )
    date: Annotated[Day | None, Flag("DAY")] = Field(
        default=None,
        description="Use the prices in force on YYYY-MM-DD. Default: each result's own day.",
    )
    batch: Annotated[bool | None, Flag(names=("--batch/--no-batch",))] = Field(
        default=None,
        description="Use batch prices, or standard ones. Default: as the results' shape shows.",
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not self.results:
            raise ValueError("Name at least one file of results")
        if self.retry and not self.requests:
            raise ValueError(Wording("{--retry} copies lines from what was sent: add {--requests}"))
        if self.retry and formats.compression(self.retry):
            raise ValueError(Wording("{--retry} is not compressed, so end its name in .jsonl"))
        if (
            self.retry
            and self.answers
            and Path(self.retry).resolve() == Path(self.answers).resolve()
        ):
            raise ValueError(Wording("{--retry} and {--answers} need a file each"))
        return self


def _bare_total(result: BillResult) -> str:
    if result.total_usd is None:
        raise InputError(Wording("{--total} needs a price for every model. Name one with {-m}."))
    return format(Decimal(repr(result.total_usd)), "f")


COMMAND_LINE = CommandLine(
    help="""Read a batch's results: what the run cost, and what it answered.

    It prices the usage that the provider recorded. Given the requests too, it says where the run
    parted from the plan, and what to send again.""",
    examples=[
        "bill results.jsonl errors.jsonl",
        "bill results.jsonl --requests batch --retry again.jsonl",
        "bill results.jsonl results-2.jsonl --requests batch --answers answers.csv",
    ],
    total=_bare_total,
    check="Exit with 3 unless every request has a whole answer.",
)


@command(BillOptions, COMMAND_LINE)
def read_bill(options: BillOptions) -> BillResult:
    """Price the usage in a provider's results, and match them with the requests that were sent."""
    return bill_results(options, load_catalogue(options.catalogue))


def bill_results(options: BillOptions, catalogue: Catalogue) -> BillResult:
    """Return the bill at a catalogue's prices, and write the files that the options ask for."""
    given = resolve_models([options.model], catalogue)[0] if options.model else None
    log = ReadLog()
    batches = find_batches(options.requests, log)
    sent_paths = [path for batch in batches for path in batch.paths]
    files = _find_results(options.results, batches, log)
    inputs = [*(file.path for file in files), *sent_paths, *catalogue.files]
    for output in filter(None, [options.retry, options.answers]):
        check_output(output, inputs)
        check_outside_corpus(output, ".", options.results)
        _check_not_a_source(output, batches)

    # The outputs are opened before the slow work, and take their names only if all of it succeeds.
    with ExitStack() as stack:
        if options.retry:
            retry_stream = stack.enter_context(atomic_write(options.retry))
        sheet = None
        if options.answers:
            answers_stream = stack.enter_context(atomic_write(options.answers))
            folder = Path(options.answers).parent
            sheet = AnswerSheet(_spool(stack, folder), _spool(stack, folder))

        ledger = read_ledger(files, log, sheet.keep if sheet else None)
        if not len(ledger.rows) and not batches:
            names = listing([file.name for file in files], most=FILES_NAMED)
            raise InputError(f"There is no result in {names}.", about=files[0].typed_name)
        run = reconcile(ledger, batches, catalogue, given)

        hashes = _hashes(files, batches, log)
        notes = [*log.notes(), *(note for batch in batches for note in batch.changes(hashes))]
        provenance = _provenance(options, run, catalogue, hashes)
        result = draw_up(run, provenance, date=options.date, batch=options.batch)
        notes += result.findings
        if options.retry and run.sent:
            notes += write_retry(retry_stream, options.retry, batches, run.sent, ledger)
        if options.answers and sheet:
            notes += sheet.write(answers_stream, options.answers, ledger, run.sent)
    return replace(result, findings=notes)


def _find_results(
    names: Sequence[str], batches: Sequence[SentBatch], log: ReadLog
) -> list[CorpusFile]:
    """Return the files of results. In a folder, they may lie beside what was sent."""
    files = FileFinder("jsonl", log, Path()).find(names)
    for batch in batches:
        _check_none_left_out(batch, names)
    real_paths = {path.resolve() for batch in batches for path in batch.paths}
    others = [file for file in files if not (file.path and file.path.resolve() in real_paths)]
    for file in others:
        if file.path and file.path.name == INDEX_NAME:
            message = Wording(
                "{folder} holds the requests. Name the files that the provider returned, and give "
                "the folder after {--requests}.",
                folder=str(Path(file.file).parent),
            )
            raise InputError(message, about=file.typed_name)
    if not others:
        raise InputError(Wording("There is no file of results here, only those of {--requests}."))
    return others


def _check_none_left_out(batch: SentBatch, results: Sequence[str]) -> None:
    """Refuse a folder's requests among the results, where a shell's pattern may have put them."""
    if not (batch.folder and batch.manifest):
        return
    given = {name_as_written(Path(file.file)) for file in batch.files}
    left_out = {file.name for file in batch.manifest.files} - given
    for path in map(Path, results):
        if name_as_written(path) in left_out and path.parent.resolve() == batch.folder.resolve():
            message = Wording(
                "{file} holds requests, and {--requests} takes one name at a time. Give it the "
                "folder, {folder}, or repeat it for each file.",
                file=str(path),
                folder=str(batch.folder),
            )
            raise InputError(message, about=str(path))


def _check_not_a_source(output: str, batches: Sequence[SentBatch]) -> None:
    """Refuse to replace a file that a folder was written from, such as its corpus."""
    if not Path(output).exists():
        return
    sha256 = sha256_file(output)
    for batch in batches:
        sources = batch.manifest.inputs if batch.manifest else {}
        # The hash finds one that has been moved, and the name one that has been edited.
        if sha256 in sources.values() or Path(output).as_posix() in sources:
            raise InputError(
                f"Will not write over {output}: the requests in {batch.folder} were made from it. "
                "Choose another name."
            )


def _spool(stack: ExitStack, folder: Path) -> Spool:
    return Spool(stack.enter_context(tempfile.TemporaryFile(dir=folder)))


def _hashes(
    results: Sequence[CorpusFile], batches: Sequence[SentBatch], log: ReadLog
) -> dict[str, str]:
    """Return the SHA-256 of each file that was read, by its name."""
    files = [*results, *(file for batch in batches for file in batch.files)]
    paths = {file.file: file.path for file in files}  # an archive is hashed once
    return {name: log.hashes.get(name) or sha256_file(path or "") for name, path in paths.items()}


def _provenance(
    options: BillOptions, run: RecordedRun, catalogue: Catalogue, hashes: dict[str, str]
) -> Provenance:
    counting = [model for model in run.models if model.id in run.predictor.counters]
    return Provenance.of(
        "bill",
        # The inputs are known by their hashes, and the outputs change no figure.
        options.model_copy(update={"results": (), "requests": (), "retry": None, "answers": None}),
        inputs=hashes,
        tokenizers=tokenizer_fingerprints(counting),
        catalogue=catalogue.extract(models=[model.id for model in run.models]),
        packages=tokenizer_packages(counting),
    )
