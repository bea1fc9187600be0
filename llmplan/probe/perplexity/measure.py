"""`probe perplexity`: how surprising a corpus, and each of its groups, is to a model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.options import Window
from llmplan.probe.documents import ProbedCorpus, open_corpus, read_documents
from llmplan.probe.network import Network, load_networks
from llmplan.probe.options import ScoringOptions
from llmplan.probe.outputs import check_outputs, save_plot, write_records
from llmplan.probe.perplexity.rows import DocumentSurprisals, PerplexityResult
from llmplan.probe.perplexity.surprisal import surprisals
from llmplan.probe.perplexity.windows import choose_windows
from llmplan.probe.record import probe_provenance
from llmplan.public import CommandLine, command
from llmplan.units import plural

NOT_ACROSS_LANGUAGES = NoteKind(
    Importance.CAVEAT,
    "Perplexity is per token, so it ranks neither languages nor models with different tokenizers. "
    "Bits per byte compares tokenizers, but flatters scripts with several bytes a letter. For "
    "translations of one text, compare bits.",
)
UNKNOWN_TOKENS = NoteKind(
    Importance.WARNING,
    "the tokenizer cannot spell some of the text, and gives {tokens} as unknown. Those say "
    "nothing of the words that they replace.",
    methods="the tokenizer could not spell some of the text, and gave {tokens} as unknown.",
    opening="For {subjects}, ",
)


class PerplexityOptions(ScoringOptions):
    """The options of `probe perplexity`."""

    window: Window | None = Field(
        default=None, description="Tokens read at a time, where 1k is 1,024. Default: the model's."
    )
    stride: Window | None = Field(
        default=None,
        description="Tokens that each later pass over a long text scores. Default: half a window.",
    )


COMMAND_LINE = CommandLine(
    help="""Measure how surprising a corpus is to a model.

    It pools all tokens, in the whole corpus and in each group. An encoder gives
    pseudo-perplexity.""",
    examples=[
        "probe perplexity speeches.csv --by party -m gpt2",
        "probe perplexity speeches.csv -m gpt2,smollm2-135m --sample 200",
        "probe perplexity speeches.csv -m gpt2 --per-document surprise.csv",
    ],
)


@command(PerplexityOptions, COMMAND_LINE)
def measure_perplexity(options: PerplexityOptions) -> PerplexityResult:
    """Measure each model's perplexity on a corpus, and the bits that it needs for the text."""
    return perplexity_from(options, load_catalogue(options.catalogue), Path())


def perplexity_from(
    options: PerplexityOptions, catalogue: Catalogue, root: Path
) -> PerplexityResult:
    """Return the result, and write any files that were asked for. Paths start at `root`."""
    unread = open_corpus(options, root)
    check_outputs([options.plot, options.per_document], catalogue.files, unread)
    corpus = read_documents(options, unread)
    by_model = []
    notes = []
    for network in load_networks(options, catalogue, kinds=("decoder", "encoder")):
        scores, own_notes = _score(network, corpus, options)
        by_model.append(scores)
        notes += about(network.name, own_notes)

    rows = [row for scores in by_model for row in scores.rows(options.seed)]
    if any(row.bits is not None for row in rows):
        notes.append(NOT_ACROSS_LANGUAGES.note())
    checkpoints = [scores.checkpoint for scores in by_model]
    result = PerplexityResult(
        rows=rows,
        findings=[*corpus.notes, *merge_subjects(notes)],
        provenance=probe_provenance("perplexity", options, catalogue, checkpoints, corpus),
    )
    if options.per_document:
        records = [record for scores in by_model for record in scores.records()]
        write_records(options.per_document, records)
    save_plot(result.draw, options.plot)
    return result


def _score(
    network: Network, corpus: ProbedCorpus, options: PerplexityOptions
) -> tuple[DocumentSurprisals, list[Note]]:
    """Return each document's surprisal under one model, and the notes on it."""
    windows, notes = choose_windows(network, options.window, options.stride)
    documents = [network.encode(document.text) for document in corpus.documents]
    if not any(documents):
        raise InputError(f"The corpus makes no tokens for {network.name}.", about=network.name)
    notes += _unknown_token_notes(network, documents)
    nats = surprisals(network, windows, documents)
    tokens = np.array([len(ids) for ids in documents], dtype=np.float64)
    return DocumentSurprisals(network.checkpoint, windows, corpus, nats, tokens), notes


def _unknown_token_notes(network: Network, documents: Sequence[Sequence[int]]) -> list[Note]:
    unknown = sum(ids.count(network.tokenizer.unk_token_id) for ids in documents)
    return [UNKNOWN_TOKENS.note(tokens=plural(unknown, "token"))] if unknown else []
