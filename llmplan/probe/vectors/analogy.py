"""`probe analogy`: A is to B as C is to what?

The answer is the word with the highest cosine to B − A + C, each at unit length (Mikolov, Yih and
Zweig 2013). The three words themselves are left out, since one of them is usually the nearest
(Nissim, van Noord and van der Goot 2020). A note says when that was so.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import AliasChoices, Field

from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.options import Flag, Names, PositiveCount
from llmplan.probe.options import DEFAULT_TOP, PlotOption, ProbeOptions
from llmplan.probe.outputs import check_outputs, save_plot
from llmplan.probe.vectors.choose import Phrase
from llmplan.probe.vectors.cosine import at_unit_length, cosines_to, highest
from llmplan.probe.vectors.model import Floats, VectorModel
from llmplan.probe.vectors.run import VectorRun, require_vectors, three_decimals
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INPUT_IS_NEAREST = NoteKind(
    Importance.CAVEAT,
    "the nearest word of all is {word!r} (cosine {cosine}), which is left out as one of the three.",
)


class AnalogyOptions(ProbeOptions, PlotOption):
    """The options of `probe analogy`."""

    a: Annotated[Phrase, Flag("A")] = Field(kw_only=False, description="A word, such as man.")
    b: Annotated[Phrase, Flag("B")] = Field(kw_only=False, description="Its match, such as king.")
    c: Annotated[Phrase, Flag("C")] = Field(
        kw_only=False, description="The word whose match is wanted, such as woman."
    )
    models: Annotated[Names, Flag("MODEL", ("--model", "-m"))] = Field(
        default=(),
        validation_alias=AliasChoices("models", "model"),
        description="A GloVe or word2vec text file, or an open model for its input embeddings. "
        "Repeatable, or comma-separated.",
    )
    top: PositiveCount = Field(default=DEFAULT_TOP, description="How many words to give.")
    static: bool = Field(
        default=False, description="Has no effect, since an analogy always takes static vectors."
    )


class AnalogyRow(Row):
    """One word that could complete the analogy."""

    model: Annotated[str, Column("Model")]
    rank: Annotated[int, Column("Rank")]
    word: Annotated[str, Column("Word")]
    cosine: Annotated[float, Column("Cosine", three_decimals)]


@dataclass(frozen=True, kw_only=True)
class AnalogyResult(Result[AnalogyRow]):
    """What `solve_analogy` returns."""

    formula: str  # such as "king − man + woman"

    def draw(self, figure: "Figure") -> None:
        """Draw the cosines on an empty Matplotlib figure."""
        from llmplan.probe.vectors.plot import LabelledCosine, draw_ranking

        cosines = [LabelledCosine(row.model, row.word, row.cosine) for row in self.rows]
        draw_ranking(figure, cosines, f"Cosine to {self.formula}")


COMMAND_LINE = CommandLine(
    help="Complete an analogy: A is to B as C is to what?",
    examples=[
        "probe analogy man king woman -m glove.6B.100d.txt",
        "probe analogy France Paris Japan -m gpt2 --top 3",
    ],
)


@command(AnalogyOptions, COMMAND_LINE)
def solve_analogy(options: AnalogyOptions) -> AnalogyResult:
    """Rank a model's words by their cosine to B − A + C, leaving out those three."""
    check_outputs([options.plot], options.models)
    run = VectorRun(options, static=True)
    rows: list[AnalogyRow] = []
    for model in run.models():
        rows += _nearest_words(run, model, [options.a, options.b, options.c], options.top)
    result = AnalogyResult(
        rows=rows,
        findings=run.findings(),
        provenance=run.provenance("analogy"),
        formula=f"{options.b} − {options.a} + {options.c}",
    )
    save_plot(result.draw, options.plot)
    return result


def _nearest_words(
    run: VectorRun, model: VectorModel, typed: Sequence[str], count: int
) -> Iterator[AnalogyRow]:
    vocabulary = model.vocabulary()
    embeddings = run.embed(model, typed)
    require_vectors(model, typed, embeddings)
    a, b, c = at_unit_length(embeddings.phrases)
    target = b - a + c

    candidates: dict[str, float] = {}
    inputs: dict[str, float] = {}
    for words, vectors in vocabulary:
        for word, vector, cosine in zip(words, vectors, cosines_to(vectors, target), strict=True):
            if _is_an_input(word, vector, typed, embeddings.phrases):
                inputs[word] = float(cosine)
            elif not np.isnan(cosine):
                candidates[word] = float(cosine)
    if not candidates:
        raise InputError(f"{model.name} has no other word to offer.", about=model.name)

    nearest_input = max(inputs, key=inputs.__getitem__, default=None)
    if nearest_input and inputs[nearest_input] > max(candidates.values()):
        cosine = three_decimals(inputs[nearest_input])
        run.notes.append(INPUT_IS_NEAREST.note(word=nearest_input, cosine=cosine).about(model.name))
    words = list(candidates)
    for rank, row in enumerate(highest(np.array(list(candidates.values())), count), 1):
        word = words[row]
        yield AnalogyRow(model=model.name, rank=rank, word=word, cosine=candidates[word])


def _is_an_input(word: str, vector: Floats, typed: Sequence[str], typed_vectors: Floats) -> bool:
    """Return whether a word was typed, or stood for one that was, as `king` may for `King`."""
    return any(
        word == one or (word == one.lower() and np.allclose(vector, its_vector))
        for one, its_vector in zip(typed, typed_vectors, strict=True)
    )
