"""The section of a study's report on how surprising the corpus is to each model."""

from llmplan.corpus.methods import exclusion_sentences
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import number_column, text_column
from llmplan.probe.methods import figure_cells, group_cells, interval_remark, opening_sentences
from llmplan.probe.perplexity.measure import PerplexityOptions
from llmplan.probe.perplexity.rows import PerplexityResult
from llmplan.units import integer, significant


def write_methods(
    manuscript: Manuscript, result: PerplexityResult, options: PerplexityOptions
) -> None:
    """Add the section on perplexity: a paragraph, a table and, if there are groups, a figure."""
    rows, omission = prose.first_rows(result.rows)
    has_figure = any(row.group is not None for row in rows)
    manuscript.heading("Perplexity")
    manuscript.paragraph(
        *opening_sentences(result, options),
        "Perplexity is the exponential of the mean negative log probability of a token, over all "
        f"the tokens of the documents ({manuscript.next_table}).",
        *exclusion_sentences(result.findings),
        "Since it is per token, it compares neither languages nor models with different "
        "tokenizers.",
        manuscript.next_figure("{} compares the groups.") if has_figure else "",
    )
    manuscript.table(
        f"Perplexity of the corpus.{interval_remark(rows)}{omission}",
        [
            text_column("Model", (row.model for row in rows)),
            text_column("Group", group_cells(rows)),
            number_column("Documents", (row.documents for row in rows)),
            number_column("Perplexity", figure_cells(rows, "perplexity", significant)),
            number_column("Bits", figure_cells(rows, "bits", integer)),
            number_column("Bits per byte", figure_cells(rows, "bits_per_byte", significant)),
        ],
    )
    if has_figure:
        manuscript.figure("Perplexity of each group.", "perplexity", result.draw)
