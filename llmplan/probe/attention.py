"""`probe attention`: how much each token of a text attends to each other one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field

from llmplan.blocks import Block, Table, TableColumn
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.options import Count
from llmplan.probe.logits import padded
from llmplan.probe.network import Network, load_networks
from llmplan.probe.options import PlotOption, ProbeOptions, TextOption
from llmplan.probe.outputs import check_outputs, save_plot
from llmplan.probe.record import probe_provenance
from llmplan.probe.sampling import as_array
from llmplan.probe.typed_text import encode_typed_text
from llmplan.public import CommandLine, command
from llmplan.result import Result, Row
from llmplan.tokenizers.base import Floats
from llmplan.tokenizers.pieces import visible
from llmplan.wording import Wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TOKENS = 512  # the result has a row for each pair of them
KEYS_SHOWN = 3  # for each query, in a table

NOT_AN_EXPLANATION = NoteKind(
    Importance.CAVEAT,
    "A weight shows where one layer looks, and not why the model answers as it does. Many heads "
    "rest on the first token, whatever it is.",
)


class AttentionOptions(ProbeOptions, TextOption, PlotOption):
    """The options of `probe attention`."""

    layer: Count | None = Field(default=None, description="Counted from 0. Default: the last.")
    head: Count | None = Field(default=None, description="Counted from 0. Default: their mean.")


class AttentionRow(Row):
    """The weight that the token at `query` gives to the token at `key`."""

    model: str
    query: int
    key: int
    query_piece: str
    key_piece: str
    weight: float
    layer: int
    head: int | None  # None for the mean of all heads
    model_id: str


class AttentionMap(NamedTuple):
    """The weights of one layer of one model."""

    weights: Floats  # a row for each query, which adds up to 1
    pieces: Sequence[str]
    layer: int
    head: int | None

    @property
    def place(self) -> str:
        """Where in the model the weights are from."""
        head = "mean of its heads" if self.head is None else f"head {self.head}"
        return f"layer {self.layer}, {head}"


@dataclass(frozen=True, kw_only=True)
class AttentionResult(Result[AttentionRow]):
    """What `show_attention` returns."""

    maps: Mapping[str, AttentionMap]  # by model

    def view(self) -> list[Block]:
        """Return, for each model, the keys to which each query attends most."""
        return [_strongest_keys(model, attention) for model, attention in self.maps.items()]

    def draw(self, figure: "Figure") -> None:
        """Draw a heat map for each model."""
        from llmplan.output.figure import label
        from llmplan.probe.plots import HEAT_MAP_HEIGHT, draw_heat_map

        figure.set_figheight(HEAT_MAP_HEIGHT * len(self.maps))
        column = figure.subplots(len(self.maps), squeeze=False)[:, 0]
        for axes, (model, attention) in zip(column, self.maps.items(), strict=True):
            pieces = [visible(piece) for piece in attention.pieces]
            draw_heat_map(axes, attention.weights, pieces, f"{label(model)}: {attention.place}")


COMMAND_LINE = CommandLine(
    help="""Show what each token of a text attends to.

    The table has each token's three largest weights. JSON, CSV and the plot have them all.""",
    examples=[
        'probe attention "I sat by the river bank" -m distilbert-base',
        'probe attention "I sat by the river bank" -m gpt2 --layer 0 --head 0 --plot heads.png',
    ],
)


@command(AttentionOptions, COMMAND_LINE)
def show_attention(options: AttentionOptions) -> AttentionResult:
    """Give the attention weight between each pair of a text's tokens, in one layer."""
    catalogue = load_catalogue(options.catalogue)
    check_outputs([options.plot], catalogue.files)
    rows: list[AttentionRow] = []
    maps = {}
    checkpoints = []
    networks = load_networks(options, catalogue, ("decoder", "encoder"), attention_weights=True)
    for network in networks:
        maps[network.name] = _attention_map(network, options)
        rows += _rows(network, maps[network.name])
        checkpoints.append(network.checkpoint)
    result = AttentionResult(
        rows=rows,
        maps=maps,
        findings=[NOT_AN_EXPLANATION.note()],
        provenance=probe_provenance("attention", options, catalogue, checkpoints),
    )
    save_plot(result.draw, options.plot)
    return result


def _attention_map(network: Network, options: AttentionOptions) -> AttentionMap:
    ids = encode_typed_text(network, options.text)
    if len(ids) > MOST_TOKENS:
        raise InputError(f"TEXT is {len(ids):,} tokens, past the limit of {MOST_TOKENS} here.")
    with network.running():
        output = network.model(**padded(network, [ids]), output_attentions=True)
    layers = getattr(output, "attentions", None)
    if not layers:
        raise InputError(f"{network.name} has no attention weights to show.", about=network.name)

    layer = len(layers) - 1 if options.layer is None else options.layer
    _check_exists(network, "layer", layer, len(layers))
    heads = as_array(layers[layer][0])
    if options.head is None:
        weights = heads.mean(axis=0)
    else:
        _check_exists(network, "head", options.head, len(heads))
        weights = heads[options.head]
    if weights.shape != (len(ids), len(ids)):  # as in Longformer, which keeps only a band
        raise InputError(f"{network.name} does not give a weight for each pair of tokens.")
    return AttentionMap(weights, network.pieces(ids), layer, options.head)


def _check_exists(network: Network, part: str, number: int, count: int) -> None:
    if number >= count:
        message = Wording(
            "{option}: {model} has no {part} {number}. Its {part}s are 0 to {last}.",
            option=Wording.option(f"--{part}"),
            model=network.name,
            part=part,
            number=number,
            last=count - 1,
        )
        raise InputError(message)


def _rows(network: Network, attention: AttentionMap) -> Iterator[AttentionRow]:
    for (query, key), weight in np.ndenumerate(attention.weights):
        yield AttentionRow(
            model=network.name,
            query=query,
            key=key,
            query_piece=attention.pieces[query],
            key_piece=attention.pieces[key],
            weight=weight,
            layer=attention.layer,
            head=attention.head,
            model_id=network.checkpoint.id,
        )


def _strongest_keys(model: str, attention: AttentionMap) -> Table:
    """Return a table with a line for each query, and its largest weights from left to right."""
    tokens = [f"{position} {visible(piece)}" for position, piece in enumerate(attention.pieces)]
    ranked_keys = np.argsort(-attention.weights, axis=1, kind="stable")
    columns = [TableColumn("Query", tokens)]
    for rank in range(min(KEYS_SHOWN, len(tokens))):
        names, weights = [], []
        for query, key in enumerate(ranked_keys[:, rank]):
            weight = attention.weights[query, key]  # 0 for a decoder's later tokens
            names.append(tokens[key] if weight else "")
            weights.append(f"{weight:.3f}" if weight else "")
        columns.append(TableColumn("Next key" if rank else "Top key", names))
        columns.append(TableColumn("Weight", weights, numeric=True))
    return Table(columns, f"{model}: {attention.place}")
