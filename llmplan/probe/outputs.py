"""The files that a `probe` command writes: its plot, and a line for each document."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from llmplan.blocks import Draw
from llmplan.corpus.read import Corpus, Document
from llmplan.files import StrPath, atomic_write, check_output, check_outside_corpus
from llmplan.output import delimited


def check_outputs(
    outputs: Iterable[str | None], inputs: Sequence[StrPath] = (), corpus: Corpus | None = None
) -> None:
    """Refuse, before any slow work, an output that cannot be written or would replace an input."""
    for output in filter(None, outputs):
        check_output(output, inputs)
        if corpus:
            check_output(output, corpus.files)
            check_outside_corpus(output, corpus.root, corpus.options.corpus)


def save_plot(draw: Draw, path: str | None) -> None:
    """Write a plot, if one was asked for."""
    if path:
        from llmplan.output.figure import save_figure

        save_figure(draw, path)


def document_columns(document: Document, model: str) -> dict[str, object]:
    """Return the columns with which each line of --per-document opens."""
    group = {} if document.group is None else {"group": document.group}
    return {"id": document.id, **group, "model": model}


def write_records(path: str, records: Sequence[Mapping[str, object]]) -> None:
    """Write records as CSV or as JSON Lines, whichever the path ends in."""
    if Path(path).suffix.lower() == ".csv":
        text = delimited.render(records)
    else:
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    with atomic_write(path) as stream:
        stream.write(text.encode(errors="replace"))
