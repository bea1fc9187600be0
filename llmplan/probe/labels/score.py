"""`probe labels`: how sure a model is of each label, and how often two runs would disagree."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from llmplan import progress
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.corpus.columns import SlotColumns
from llmplan.corpus.read import Corpus, Document
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.probe.chat import RequestEncoder
from llmplan.probe.documents import ProbedCorpus, open_corpus, read_documents
from llmplan.probe.labels.likelihood import LabelScorer
from llmplan.probe.labels.options import LabelsOptions
from llmplan.probe.labels.rows import CorpusScores, DocumentScore, LabelRow, LabelsResult
from llmplan.probe.labels.tokens import RequestFitter, encode_labels, survey_requests
from llmplan.probe.labels.truth import TRUTH_IN_PROMPT, find_truth_column, read_codes
from llmplan.probe.network import load_networks
from llmplan.probe.outputs import check_outputs, save_plot, write_records
from llmplan.probe.record import probe_provenance
from llmplan.public import CommandLine, command
from llmplan.requests.read_template import WrittenTemplate, read_template
from llmplan.requests.template import Template
from llmplan.units import listing, plural, significant

LEAST_COVERAGE = 0.5
MOST_GROUPS_NOTED = 5

LOW_COVERAGE = NoteKind(
    Importance.WARNING,
    "coverage is only {coverage}{where}, so the model would mostly write something other than a "
    "label, and rescaling to the labels hides that.",
    advice="`llmplan probe generate` shows what it writes.",
    methods="the labels held only {coverage} of the probability{where}, so the model would mostly "
    "write something else.",
    opening="For {subjects}, ",
)
DOCUMENTS_CUT = NoteKind(
    Importance.CAVEAT,
    "the end of {documents} was cut off to fit its window of {window:,} tokens.",
    methods="we cut off the end of {documents} to fit its window of {window:,} tokens.",
    opening="For {subjects}, ",
)
NO_ROOM = NoteKind(
    Importance.WARNING,
    "left out {documents} whose other slots leave no room in its window.",
    methods="we left out {documents} whose other slots leave no room in its window.",
    opening="For {subjects}, ",
)
PROMPT_ENDS_IN_SPACE = NoteKind(
    Importance.WARNING,
    "The prompt ends in a space, and each label brings its own, so the model reads two.",
    advice="Remove it.",
)

COMMAND_LINE = CommandLine(
    help="""Measure how sure a model is of each label.

    It gives each label's probability after the request that `cost` would count, how much of
    the model's probability the labels cover, and how often two runs would disagree.""",
    examples=[
        "probe labels answers.csv --prompt codebook.txt --labels yes,no -m smollm2-135m",
        "probe labels coded.csv --prompt codebook.txt --labels yes,no --truth code "
        "-m google/flan-t5-base",
    ],
)


@command(LabelsOptions, COMMAND_LINE)
def score_labels(options: LabelsOptions) -> LabelsResult:
    """Give the probability of each label after each document's request, as means by group."""
    return labels_from(options, load_catalogue(options.catalogue), Path())


def labels_from(options: LabelsOptions, catalogue: Catalogue, root: Path) -> LabelsResult:
    """Return the result, and write any files that were asked for. Paths start at `root`."""
    design = options.design()
    unread = open_corpus(options, root)
    check_outputs([options.plot, options.per_document], [*catalogue.files, *design.files], unread)
    written = read_template(design, unread, root)
    corpus, codes, notes = _read_with_codes(options, unread, written)

    rows: list[LabelRow] = []
    by_model = []
    for network in load_networks(options, catalogue, kinds=("decoder", "encoder-decoder")):
        encoder = RequestEncoder(network, options.no_chat)
        scores, own_notes = _score(encoder, written.template, corpus.documents, options)
        by_model.append(CorpusScores(network.checkpoint, corpus, options.labels, scores, codes))
        own_rows = list(by_model[-1].rows(options.seed))
        rows += own_rows
        notes += encoder.notes()
        notes += about(network.name, [*own_notes, *_coverage_notes(own_rows)])
        if encoder.continues_text and str(written.template.parts[-1]).endswith(" "):
            notes.append(PROMPT_ENDS_IN_SPACE.note())

    checkpoints = [each.checkpoint for each in by_model]
    provenance = probe_provenance("labels", options, catalogue, checkpoints, corpus, written.hashes)
    findings = [*corpus.notes, *written.notes, *merge_subjects(notes)]
    result = LabelsResult(rows=rows, findings=findings, provenance=provenance, written=written)
    if options.per_document:
        records = [record for each in by_model for record in each.records()]
        write_records(options.per_document, records)
    save_plot(result.draw, options.plot)
    return result


def _read_with_codes(
    options: LabelsOptions, unread: Corpus, written: WrittenTemplate
) -> tuple[ProbedCorpus, list[str] | None, list[Note]]:
    """Return the documents with their slots' cells, any codes of --truth, and their notes."""
    slots = written.template.columns
    if not options.truth:
        unread.carry(ids=True, slots=SlotColumns(tuple(slots), written.has_text))
        return read_documents(options, unread), None, []

    truth = find_truth_column(unread, options.truth)
    columns = tuple(dict.fromkeys([*slots, truth]))
    unread.carry(ids=True, slots=SlotColumns(columns, written.has_text))

    def is_empty(document: Document) -> bool:
        # Where slots alone make the request, a row that has only its code has nothing to score.
        return not (document.text if written.has_text else any(document.cells[: len(slots)]))

    corpus = read_documents(options, unread, is_empty)
    codes, notes = read_codes(corpus.documents, columns.index(truth), options.labels)
    if truth in slots:
        notes.append(TRUTH_IN_PROMPT.note(column=truth))
    return corpus, codes, notes


def _score(
    encoder: RequestEncoder,
    template: Template,
    documents: Sequence[Document],
    options: LabelsOptions,
) -> tuple[dict[int, DocumentScore], list[Note]]:
    """Return each document's score under one model, by its position, and the notes on them."""
    network = encoder.network
    labels = encode_labels(encoder, options.labels)
    fitter = RequestFitter(encoder, template, longest_label=max(map(len, labels)))
    requests = survey_requests(fitter, documents)
    if not requests.positions:
        raise InputError(
            f"The prompt leaves no room for a document in the window of {network.name}. Shorten "
            "it, or name a model with a larger window.",
            about=network.name,
        )
    network.announce_run(sum(requests.lengths), max(requests.lengths))

    scores = {}
    with network.running():
        scorer = LabelScorer(network, labels, requests.shared_start)
        for position in requests.positions:
            request = fitter.request(documents[position])
            assert request
            scores[position] = DocumentScore(
                scorer.log_likelihoods(request.ids, options.temperature)
            )
            progress.report(len(scores), len(scores) / len(requests.positions))

    notes = []
    if requests.cut:
        cut = plural(requests.cut, "document")
        notes.append(DOCUMENTS_CUT.note(documents=cut, window=network.window))
    if left_out := len(documents) - len(scores):
        notes.append(NO_ROOM.note(documents=plural(left_out, "document")))
    return scores, notes


def _coverage_notes(rows: Sequence[LabelRow]) -> Iterator[Note]:
    """Yield a warning if the labels cover too little, in the whole corpus or in some groups."""
    coverages = {row.group: row.coverage for row in rows if row.coverage is not None}
    low = {group: value for group, value in coverages.items() if value < LEAST_COVERAGE}
    if None in low:
        yield LOW_COVERAGE.note(coverage=significant(low[None]), where="")
    elif low:
        groups = listing([str(group) for group in low], most=MOST_GROUPS_NOTED)
        highest = significant(max(low.values()))
        coverage = highest if len(low) == 1 else f"{highest} or less"
        yield LOW_COVERAGE.note(coverage=coverage, where=f" in {groups}")
