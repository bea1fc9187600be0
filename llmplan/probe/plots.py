"""The bar charts and the heat map that the `probe` commands draw."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from llmplan.output.figure import COLOURS, label
from llmplan.tokenizers.base import Floats

MOST_BARS = 40  # in a panel
MOST_PANELS = 12
MOST_NAMED_TOKENS = 60  # along a heat map's side; more than this are numbered instead
LONGEST_BAR_NAME = 32  # characters
LONGEST_PIECE = 14
# Heights in inches.
BAR_HEIGHT = 0.22
PANEL_MARGIN = 0.55
AXIS_MARGIN = 0.45
HEAT_MAP_HEIGHT = 5.4


class Bar(NamedTuple):
    """One bar, and the ends of its interval if it has one."""

    name: str
    length: float
    low: float | None = None
    high: float | None = None


def draw_bars(figure: Figure, panels: Mapping[str, Sequence[Bar]], measure: str) -> None:
    """Draw horizontal bars on one scale, in a panel for each title."""
    titles = list(panels)[:MOST_PANELS]
    heights = [PANEL_MARGIN + BAR_HEIGHT * min(len(panels[title]), MOST_BARS) for title in titles]
    figure.set_figheight(sum(heights) + AXIS_MARGIN)
    column = figure.subplots(len(titles), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, title in zip(column, titles, strict=True):
        bars = panels[title]
        axes.set_title(label(title) + _if_cut(len(bars), MOST_BARS))
        _draw_panel(axes, bars[:MOST_BARS])
    has_intervals = any(bar.low != bar.high for title in titles for bar in panels[title])
    column[-1].set_xlabel(f"{measure}, with 95% intervals" if has_intervals else measure)
    if len(panels) > MOST_PANELS:
        figure.suptitle(f"Panels{_if_cut(len(panels), MOST_PANELS)}")


def _if_cut(count: int, most: int) -> str:
    return f" (the first {most} of {count:,})" if count > most else ""


def _draw_panel(axes: Axes, bars: Sequence[Bar]) -> None:
    places = range(len(bars))
    axes.barh(places, [bar.length for bar in bars], color=COLOURS[0])
    for place, bar in enumerate(bars):
        if bar.low is not None and bar.high is not None:
            axes.hlines(place, bar.low, bar.high, color="black", linewidth=1)
    axes.set_yticks(places, [label(bar.name, LONGEST_BAR_NAME) for bar in bars])
    axes.tick_params(axis="y", length=0)
    axes.invert_yaxis()


def draw_heat_map(axes: Axes, weights: Floats, pieces: Sequence[str], title: str) -> None:
    """Draw attention weights, with a row for each query and a column for each key."""
    image = axes.imshow(weights, cmap="Blues", vmin=0, interpolation="nearest")
    if len(pieces) <= MOST_NAMED_TOKENS:
        names = [label(piece, LONGEST_PIECE) for piece in pieces]
        size = float(np.clip(300 / len(pieces), 5, 9))  # points, so that the names do not overlap
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
        axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(title=title, xlabel="Key: the token attended to", ylabel="Query")
    axes.figure.colorbar(image, ax=axes, label="Attention weight", shrink=0.8)
