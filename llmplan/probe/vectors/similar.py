"""`probe similar`: which documents are most alike, or nearest to a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.options import Flag, PositiveCount
from llmplan.probe.options import DEFAULT_TOP
from llmplan.probe.outputs import save_plot
from llmplan.probe.vectors.choose import Phrase, VectorOptions
from llmplan.probe.vectors.cosine import closest_pairs, cosines_to, highest
from llmplan.probe.vectors.model import Embeddings, Matrix, VectorModel
from llmplan.probe.vectors.run import (
    MOST_NAMED,
    VectorRun,
    number_or_none,
    read_corpus,
    require_vectors,
    three_decimals,
)
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row
from llmplan.units import listing
from llmplan.wording import Wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TOP = 1_000_000

QUERY_WORDS_LEFT_OUT = NoteKind(
    Importance.CAVEAT, "has no vector for {words} in the query.", opening="{subjects} "
)


class SimilarOptions(VectorOptions):
    """The options of `probe similar`."""

    query: Annotated[Phrase | None, Flag("TEXT")] = Field(
        default=None, description="Rank the documents by this text. Left out: rank all pairs."
    )
    top: Annotated[PositiveCount, Field(le=MAX_TOP)] = Field(
        default=DEFAULT_TOP, description="How many documents or pairs to give."
    )


class SimilarRow(Row):
    """Two documents, or one and the query. The figures are null if either has no vector."""

    model: Annotated[str, Column("Model")]
    rank: Annotated[int, Column("Rank")]
    id: Annotated[str, Column("Document")]
    other: Annotated[str | None, Column("Other")]  # the later one in the corpus; null for a query
    cosine: Annotated[float | None, Column("Cosine", three_decimals)]
    dot: Annotated[float | None, Column("Dot product", drop_order=1)]


@dataclass(frozen=True, kw_only=True)
class SimilarResult(Result[SimilarRow]):
    """What `find_similar` returns."""

    query: str | None

    def draw(self, figure: "Figure") -> None:
        """Draw the cosines on an empty Matplotlib figure."""
        from llmplan.probe.vectors.plot import LabelledCosine, draw_ranking

        cosines = [
            LabelledCosine(
                row.model, f"{row.id} – {row.other}" if row.other else row.id, row.cosine
            )
            for row in self.rows
        ]
        draw_ranking(figure, cosines, f"Cosine to “{self.query}”" if self.query else "Cosine")


COMMAND_LINE = CommandLine(
    help="""Find the documents that are most alike, or nearest to a query.

    Word counts (-m bow or tfidf) and files of word vectors need no PyTorch.""",
    examples=[
        "probe similar speeches.csv -m tfidf",
        'probe similar speeches.csv --query "public health" -m tfidf --top 5',
        "probe similar answers.csv -m sentence-transformers/all-MiniLM-L6-v2",
        "probe similar sentences.csv --focus bank -m distilbert-base",
        "probe similar --words cat,dog,car -m glove.6B.100d.txt",
    ],
)


@command(SimilarOptions, COMMAND_LINE)
def find_similar(options: SimilarOptions) -> SimilarResult:
    """Rank all pairs of documents, or the documents against a query, by their vectors' cosine."""
    corpus = read_corpus(options)
    ids = [document.id for document in corpus.documents]
    if len(ids) < 2 and not options.query:
        raise InputError(Wording("One document makes no pair. Give {--query}, or {--split} it."))
    run = VectorRun(options, corpus, static=options.static, focus=options.focus)
    rows: list[SimilarRow] = []
    for model in run.models():
        if options.query:
            embeddings = _embed_with_query(run, model, options.query)
            rows += _nearest_to_query(model.name, embeddings, ids, options.top)
        else:
            rows += _closest_pairs(model.name, run.embed(model, []).documents, ids, options.top)
    result = SimilarResult(
        rows=rows,
        findings=run.findings(),
        provenance=run.provenance("similar"),
        query=options.query,
    )
    save_plot(result.draw, options.plot)
    return result


def _embed_with_query(run: VectorRun, model: VectorModel, query: str) -> Embeddings:
    """Return the vectors of the corpus and the query, of which at least one word must be known."""
    embeddings = run.embed(model, [query])
    if not embeddings.phrases.any():
        require_vectors(model, [query], embeddings)
    if unknown := [repr(word) for word in dict.fromkeys(embeddings.unknown_words)]:
        note = QUERY_WORDS_LEFT_OUT.note(words=listing(unknown, most=MOST_NAMED))
        run.notes.append(note.about(model.name))
    return embeddings


def _nearest_to_query(
    model: str, embeddings: Embeddings, ids: Sequence[str], count: int
) -> Iterator[SimilarRow]:
    [query] = embeddings.phrases
    cosines = cosines_to(embeddings.documents, query)
    dots = embeddings.documents @ query
    for rank, row in enumerate(highest(cosines, count), 1):
        yield _row(model, rank, ids[row], None, cosines[row], dots[row])


def _closest_pairs(
    model: str, vectors: Matrix, ids: Sequence[str], count: int
) -> Iterator[SimilarRow]:
    pairs = zip(*closest_pairs(vectors, count), strict=True)
    for rank, (first, second, cosine, dot) in enumerate(pairs, 1):
        yield _row(model, rank, ids[first], ids[second], cosine, dot)


def _row(
    model: str, rank: int, id: str, other: str | None, cosine: float, dot: float
) -> SimilarRow:
    known_cosine = number_or_none(cosine)
    known_dot = None if known_cosine is None else float(dot)
    return SimilarRow(
        model=model, rank=rank, id=id, other=other, cosine=known_cosine, dot=known_dot
    )
