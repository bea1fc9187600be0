"""The section of a study's report on how probable each model finds each label."""

from collections.abc import Sequence

from llmplan.corpus.methods import exclusion_sentences
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import number_column, text_column
from llmplan.probe.labels.options import LabelsOptions
from llmplan.probe.labels.rows import LabelRow, LabelsResult, share
from llmplan.probe.methods import figure_cells, group_cells, interval_remark, opening_sentences
from llmplan.requests.read_template import WrittenTemplate
from llmplan.requests.template import BLANK_LINE
from llmplan.units import integer, significant


def write_methods(manuscript: Manuscript, result: LabelsResult, options: LabelsOptions) -> None:
    """Add the section on labels: their probabilities, and any agreement with the authors' codes."""
    files = prose.names(result.written.hashes)
    labels = prose.names(map(prose.quoted, options.labels))
    manuscript.heading("Label probabilities")
    manuscript.paragraph(
        *opening_sentences(result, options),
        f"Each request was made from {files}." if files else "Each request was the document alone.",
        f"We scored the labels {labels}. A label’s probability is the product of those of its "
        f"tokens, at a temperature of {options.temperature:g}, rescaled so that the labels’ add up "
        f"to one. {manuscript.next_table} gives its mean over the documents, and the number of "
        "documents for which the label was the most probable.",
        *exclusion_sentences(result.findings),
        manuscript.next_figure("{} compares the labels."),
    )
    _write_labels_table(manuscript, result.rows)
    manuscript.figure("Mean probability of each label.", "labels", result.draw)

    one_for_each_group = [row for row in result.rows if row.label == options.labels[0]]
    _write_coverage(manuscript, one_for_each_group)
    if options.truth:
        _write_agreement(manuscript, one_for_each_group, options.truth)
    _write_request(manuscript, result.written)


def _write_request(manuscript: Manuscript, written: WrittenTemplate) -> None:
    """Add the messages that were scored, which need not be those of the study's design."""
    for message in written.files.messages:
        if message.text:
            manuscript.paragraph(f"The {message.role} message, from {message.source}, was:")
            manuscript.listing(message.text)
    if written.examples:
        manuscript.paragraph(f"The worked examples in {written.examples.name} came first:")
        turns = [f"[{turn.role}]\n{''.join(turn.literals)}" for turn in written.examples.turns]
        manuscript.listing(BLANK_LINE.join(turns))
    if written.appends_document and written.hashes:
        manuscript.paragraph("The document followed the user’s last message, after a blank line.")


def _write_labels_table(manuscript: Manuscript, all_rows: Sequence[LabelRow]) -> None:
    rows, omission = prose.first_rows(all_rows)
    manuscript.table(
        f"Probability of each label.{interval_remark(rows)}{omission}",
        [
            text_column("Model", (row.model for row in rows)),
            text_column("Group", group_cells(rows)),
            text_column("Label", (row.label for row in rows)),
            number_column("Mean probability", figure_cells(rows, "probability", share)),
            number_column("Most probable for", figure_cells(rows, "chosen", integer)),
        ],
    )


def _write_coverage(manuscript: Manuscript, all_rows: Sequence[LabelRow]) -> None:
    rows, omission = prose.first_rows(all_rows)
    manuscript.paragraph(
        "Coverage is the probability that the labels hold together before rescaling. Disagreement "
        "is the chance that two runs, each drawing one of the labels, give a document different "
        f"ones. {manuscript.next_table} gives their means."
    )
    manuscript.table(
        f"Coverage and disagreement.{interval_remark(rows)}{omission}",
        [
            text_column("Model", (row.model for row in rows)),
            text_column("Group", group_cells(rows)),
            number_column("Documents", (row.documents for row in rows)),
            number_column("Coverage", figure_cells(rows, "coverage", significant)),
            number_column("Disagreement", figure_cells(rows, "disagreement", share)),
        ],
    )


def _write_agreement(manuscript: Manuscript, all_rows: Sequence[LabelRow], column: str) -> None:
    rows, omission = prose.first_rows(all_rows)
    manuscript.paragraph(
        f"{manuscript.next_table} compares each document’s most probable label with our own code, "
        f"in the column {prose.quoted(column)}. Macro F1 is the mean over the classes that occur "
        "as a code or as a most probable label."
    )
    manuscript.table(
        f"Agreement with our codes.{interval_remark(rows)}{omission}",
        [
            text_column("Model", (row.model for row in rows)),
            text_column("Group", group_cells(rows)),
            number_column("Coded", (row.documents_coded for row in rows)),
            number_column("Accuracy", figure_cells(rows, "truth_accuracy", share)),
            number_column("Macro F1", figure_cells(rows, "macro_f1", share)),
            number_column("Cohen’s κ", figure_cells(rows, "kappa", share)),
        ],
    )
