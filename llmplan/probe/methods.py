"""What the methods text says alike of every section that runs a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from llmplan.corpus.methods import filter_sentence
from llmplan.output import prose
from llmplan.probe.options import ScoringOptions
from llmplan.provenance import SHORT_HASH
from llmplan.result import Result
from llmplan.units import listing, plural

ALL_DOCUMENTS = "All"  # a table's name for the whole corpus, beside its groups


def opening_sentences(result: Result[Any], options: ScoringOptions) -> Iterator[str]:
    """Yield which models were run, at which revisions, and on which documents."""
    revisions = {row.model: row.revision[:SHORT_HASH] for row in result.rows}
    models = listing([f"{model} (revision {revision})" for model, revision in revisions.items()])
    total = result.rows[0]
    documents = plural(total.documents, options.split or "document")
    source = f"{documents} from {prose.names(options.corpus)}"
    if total.accuracy == "estimate":
        source = f"a random sample of {total.documents_scored:,} (seed {options.seed}) of {source}"
    yield f"We ran {models} locally, in 32-bit floating point, on {source}."
    yield filter_sentence(options, result.findings)


def interval_remark(rows: Sequence[Any]) -> str:
    """Return what a table's caption must add if its figures come from a sample."""
    is_sampled = any(row.accuracy == "estimate" for row in rows)
    return (
        " Figures are estimates, with 95% confidence intervals in brackets." if is_sampled else ""
    )


def group_cells(rows: Sequence[Any]) -> list[str]:
    """Return each row's group, or blanks if there are no groups."""
    has_groups = any(row.group is not None for row in rows)
    return [row.group or ALL_DOCUMENTS if has_groups else "" for row in rows]


def figure_cells(rows: Iterable[Any], name: str, show: Callable[[float], str]) -> Iterator[str]:
    """Yield one figure of each row, with any interval, or a blank where the row has none."""
    for row in rows:
        point, low, high = (getattr(row, name + ending) for ending in ("", "_low", "_high"))
        yield "" if point is None else prose.range_cell(point, low, high, show)
