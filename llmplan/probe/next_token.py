"""`probe next`: the tokens that a model finds most probable after a text, or in place of a mask."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind, merge_subjects
from llmplan.options import Flag, PositiveCount
from llmplan.probe.logits import logits_at
from llmplan.probe.network import Network, load_networks
from llmplan.probe.options import (
    DEFAULT_TOP,
    PlotOption,
    ProbeOptions,
    Temperature,
    TextOption,
    TopPOption,
)
from llmplan.probe.outputs import check_outputs, save_plot
from llmplan.probe.record import probe_provenance
from llmplan.probe.sampling import TokenDistribution, as_array, token_distribution
from llmplan.probe.typed_text import MASK, encode_typed_text, notes_on_continuing
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row
from llmplan.tokenizers.base import Floats
from llmplan.tokenizers.pieces import visible
from llmplan.units import plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUCLEUS = NoteKind(
    Importance.DETAIL, "{--top-p} keeps {tokens}, whose probabilities are rescaled to add up to 1."
)


class NextOptions(ProbeOptions, TextOption, TopPOption, PlotOption):
    """The options of `probe next`."""

    temperature: Annotated[Temperature, Flag("T")] = Field(
        default=1, description="Divides the logits. At 0 the top token has all the probability."
    )
    top: PositiveCount = Field(default=DEFAULT_TOP, description="How many tokens to show.")


class NextTokenRow(Row):
    """One token that the model might put next."""

    model: Annotated[str, Column("Model")]
    rank: Annotated[int, Column("Rank")]
    id: Annotated[int, Column("Id", str, drop_order=1)]
    piece: Annotated[str, Column("Piece", visible)]
    logit: Annotated[float, Column("Logit", "{:.2f}".format)]  # before the temperature
    probability: Annotated[float, Column("Probability")]  # after it, and after top-p
    model_id: str


@dataclass(frozen=True, kw_only=True)
class NextTokenResult(Result[NextTokenRow]):
    """What `predict_next_token` returns."""

    def draw(self, figure: "Figure") -> None:
        """Draw a bar for each token's probability, in a panel for each model."""
        from llmplan.probe.plots import Bar, draw_bars

        panels: dict[str, list[Bar]] = {}
        for row in self.rows:
            panels.setdefault(row.model, []).append(Bar(visible(row.piece), row.probability))
        draw_bars(figure, panels, "Probability")


COMMAND_LINE = CommandLine(
    help="""Show the tokens that a model would put next.

    The model reads the text as it stands, with no chat template. An encoder fills the one
    [MASK] in it.""",
    examples=[
        'probe next "The capital of France is" -m gpt2',
        'probe next "The capital of France is" -m gpt2 --temperature 0.7 --top-p 0.5',
        'probe next "The nurse said that [MASK] was tired." -m distilbert-base',
    ],
)


@command(NextOptions, COMMAND_LINE)
def predict_next_token(options: NextOptions) -> NextTokenResult:
    """Rank the tokens that each model might put after a text, or in place of its [MASK]."""
    catalogue = load_catalogue(options.catalogue)
    check_outputs([options.plot], catalogue.files)
    rows: list[NextTokenRow] = []
    notes = []
    checkpoints = []
    for network in load_networks(options, catalogue, kinds=("decoder", "encoder")):
        logits = _logits(network, options.text)
        distribution = token_distribution(logits, options.temperature, options.top_p)
        rows += _rows(network, logits, distribution, options.top)
        checkpoints.append(network.checkpoint)
        if network.kind == "decoder":
            notes += notes_on_continuing(options.text)
        if options.top_p < 1:
            kept = plural(len(distribution.ids), "token")
            notes.append(NUCLEUS.note(tokens=kept).about(network.name))
    result = NextTokenResult(
        rows=rows,
        findings=merge_subjects(notes),
        provenance=probe_provenance("next", options, catalogue, checkpoints),
    )
    save_plot(result.draw, options.plot)
    return result


def _logits(network: Network, text: str) -> Floats:
    """Return the logit of every token, after the text's last token or at its mask."""
    ids = encode_typed_text(network, text)
    position = _mask_position(network, ids) if network.kind == "encoder" else len(ids) - 1
    with network.running():
        (logits,) = logits_at(network, [ids], [[position]])
        return as_array(logits[0])


def _mask_position(network: Network, ids: Sequence[int]) -> int:
    masks = ids.count(network.tokenizer.mask_token_id)
    if masks != 1:
        raise InputError(
            f"{network.name} is an encoder, which fills a gap. Put one {MASK} in TEXT, which has "
            f"{masks or 'none'}."
        )
    return ids.index(network.tokenizer.mask_token_id)


def _rows(
    network: Network, logits: Floats, distribution: TokenDistribution, top: int
) -> Iterator[NextTokenRow]:
    ids = distribution.ids[:top].tolist()
    for position, piece in enumerate(network.pieces(ids)):
        yield NextTokenRow(
            model=network.name,
            rank=position + 1,
            id=ids[position],
            piece=piece,
            logit=logits[ids[position]],
            probability=distribution.probabilities[position],
            model_id=network.checkpoint.id,
        )
