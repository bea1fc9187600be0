"""The `count` command, which says how many tokens a corpus has."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from llmplan.blocks import Block
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.counting.apportion import with_field_apportioned
from llmplan.counting.batch import Measurements
from llmplan.counting.collect import CountedCorpus
from llmplan.counting.lengths import Group, Histogram
from llmplan.counting.only_total import shows_only_total
from llmplan.counting.options import CountingOptions
from llmplan.counting.per_document import PerDocumentPath, write_per_document
from llmplan.counting.run import count_corpus
from llmplan.models.named import (
    NamedModel,
    estimate_notes,
    resolve_models,
    tokenizer_fingerprints,
    tokenizer_packages,
)
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.options import Flag, PlotPath
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.ranges import Range
from llmplan.result import (
    Accuracy,
    Column,
    Level,
    Result,
    Row,
    groups_together,
    only_total,
    tabulate,
)
from llmplan.tokenizers.find import STAND_IN
from llmplan.units import integer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOTHING_TO_COUNT = NoteKind(
    Importance.WARNING, "There are no documents.", advice="Check that the input is not empty."
)


class CountOptions(CountingOptions):
    """The options of `count`, which adds two files that it can write."""

    per_document: Annotated[PerDocumentPath | None, Flag("FILE")] = Field(
        default=None, description="Write each document's counts to a .csv or .jsonl file."
    )
    plot: Annotated[PlotPath | None, Flag("FILE")] = Field(
        default=None, description="Draw a histogram of lengths, as .png, .pdf or .svg."
    )


class CountRow(Row):
    """The size of the corpus, or of one of its groups, under one model's tokenizer."""

    model: Annotated[str, Column("Model")]  # as typed
    tokenizer: str
    accuracy: Annotated[Accuracy, Column("Accuracy", drop_order=2)]
    group: Annotated[str | None, Column("Group", blank="(all)")]
    documents: Annotated[int, Column("Documents", drop_order=1)]
    empty: int  # missing or blank texts, which are not among the documents
    characters: int
    words: int
    tokens: Annotated[int, Column("Tokens")]
    tokens_low: Annotated[int, Column("Estimated range", until="tokens_high")]
    tokens_high: int
    # The next four are tokens per document. A sample does not give the maximum.
    mean: Annotated[float | None, Column("Mean", integer, drop_order=3)]
    median: float | None
    p95: float | None
    max: Annotated[int | None, Column("Max", drop_order=4)]
    tokens_per_word: Annotated[float | None, Column("Per word", "{:,.2f}".format, drop_order=5)]
    level: Level
    model_id: str


@dataclass(frozen=True, kw_only=True)
class CountResult(Result[CountRow]):
    """For each model, a row for the whole corpus and then a row for each group."""

    histograms: Mapping[tuple[str, Group], Histogram]  # by model, as typed, and group

    def view(self) -> list[Block]:
        """Return the table, in which a group's rows under all the models stand together."""
        return [tabulate(groups_together(self.rows))]

    def draw(self, figure: "Figure") -> None:
        """Draw the histogram of document lengths on a Matplotlib figure."""
        from llmplan.counting.plot import draw_lengths

        accuracy_by_model = {row.model: row.accuracy for row in self.rows if row.level == "total"}
        groups = [row.group for row in self.rows if row.level == "group" and row.documents]
        draw_lengths(figure, self.histograms, accuracy_by_model, list(dict.fromkeys(groups)))


COMMAND_LINE = CommandLine(
    help="""Count a corpus's tokens.

    Text is counted as it stands, without BOS, EOS or chat framing. The default tokenizer is
    o200k_base.""",
    examples=[
        "count speeches.csv --by language",
        "count speeches.csv -m gpt-5.4,claude-sonnet-5 --plot tokens.png",
        "count interviews/ --per-document lengths.csv",
        "count - --total < codebook.txt",
    ],
    total=lambda result: str(only_total(result).tokens),
)


@command(CountOptions, COMMAND_LINE)
def count_tokens(options: CountOptions) -> CountResult:
    """Count a corpus's tokens under each model's tokenizer, without BOS, EOS or chat framing."""
    catalogue = load_catalogue(options.catalogue)
    models = models_to_count(options, catalogue)
    per_document = options.per_document is not None
    tokenizers = tuple(dict.fromkeys(model.tokenizer for model in models))
    measurements = Measurements(
        tokenizers,
        ids=per_document,
        describe=True,
        skips_words=shows_only_total() and not per_document and not options.sample,
        ordered=per_document,
    )
    counted = count_corpus(options, measurements, outputs=[options.per_document, options.plot])
    result = count_result(options, catalogue, counted)
    if options.per_document:
        write_per_document(options.per_document, counted, models, grouped=bool(options.by))
    if options.plot:
        from llmplan.output.figure import save_figure

        save_figure(result.draw, options.plot)
    return result


def models_to_count(options: CountOptions, catalogue: Catalogue) -> Sequence[NamedModel]:
    """Return the models that the options name, or else the default tokenizer."""
    return resolve_models(options.models or [STAND_IN], catalogue, approximate=options.approximate)


def count_result(
    options: CountOptions, catalogue: Catalogue, counted: CountedCorpus
) -> CountResult:
    """Return the result of `count` for a corpus that has been counted for the options' models."""
    models = models_to_count(options, catalogue)
    model_ids = [model.id for model in models]
    notes = [*counted.notes, *estimate_notes(models), *_distortion_notes(models, counted)]
    if not counted.totals[None].documents:
        notes.append(NOTHING_TO_COUNT.note())
    return CountResult(
        rows=[row for model in models for row in _rows(model, counted)],
        findings=notes,
        provenance=Provenance.of(
            "count",
            options,
            resolved={"models": model_ids},
            inputs=counted.hashes,
            tokenizers=tokenizer_fingerprints(models),
            catalogue=catalogue.extract(models=model_ids),
            packages=[*tokenizer_packages(models), *counted.packages],
        ),
        histograms={
            (model.name, group): lengths.point
            for model in models
            for group, lengths in counted.lengths[model.tokenizer].items()
        },
    )


def _distortion_notes(models: Sequence[NamedModel], counted: CountedCorpus) -> list[Note]:
    notes = []
    for model in models:
        if model.tokenizer in counted.distortions:
            notes += about(model.name, counted.distortions[model.tokenizer].warnings())
    return merge_subjects(notes)


def _rows(model: NamedModel, counted: CountedCorpus) -> list[CountRow]:
    """Return a model's row for the whole corpus, and then one for each group."""
    rows = [_row(model, group, counted) for group in counted.totals]
    if not counted.sampled:
        return rows
    lengths = counted.lengths[model.tokenizer]
    unrounded = [lengths[row.group].point.tokens for row in rows if row.level == "group"]
    return with_field_apportioned(rows, "tokens", unrounded)


def _row(model: NamedModel, group: Group, counted: CountedCorpus) -> CountRow:
    totals = counted.totals[group]
    lengths = counted.lengths[model.tokenizer][group]
    has_documents = totals.documents > 0
    is_exact = model.tokenizer.exact and not counted.sampled
    knows_longest = has_documents and not counted.sampled
    # An estimate never poses as a single number, so its range is at least a token on each side.
    least_margin = 1 if has_documents and not is_exact else 0
    tokens = _whole_tokens(lengths, least_margin)
    return CountRow(
        model=model.name,
        model_id=model.id,
        tokenizer=model.tokenizer.name,
        accuracy="exact" if is_exact else "estimate",
        level="total" if group is None else "group",
        group=group,
        documents=totals.documents,
        empty=totals.empty,
        characters=totals.characters,
        words=totals.words,
        tokens=tokens.point,
        tokens_low=tokens.low,
        tokens_high=tokens.high,
        mean=tokens.point / totals.documents if has_documents else None,
        median=lengths.point.quantile(0.5) if has_documents else None,
        p95=lengths.point.quantile(0.95) if has_documents else None,
        max=round(lengths.point.longest) if knows_longest else None,
        tokens_per_word=tokens.point / totals.words if totals.words else None,
    )


def _whole_tokens(lengths: Range[Histogram], least_margin: int) -> Range[int]:
    """Return the total in whole tokens, with the ends of its range rounded outwards."""
    point = round(lengths.point.tokens)
    low = min(math.floor(lengths.low.tokens), point - least_margin)
    high = max(math.ceil(lengths.high.tokens), point + least_margin)
    return Range(point, max(0, low), high)
