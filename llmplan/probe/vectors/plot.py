"""The figures of cosines, with a panel for each model since their scales differ."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from llmplan.output.figure import COLOURS, label

MOST_NAMED = 40  # more names than this would not fit on a page
LONGEST_AXIS_TITLE = 80  # characters
HISTOGRAM_BINS = 40

# Heights in inches.
LINE_HEIGHT = 0.2
MARGINS_HEIGHT = 0.9  # a panel's title, its axis and the axis's label
HISTOGRAM_LINES = 12  # a histogram is as high as this many lines


class LabelledCosine(NamedTuple):
    """The cosine of a word, a document or a pair under one model."""

    model: str
    name: str
    cosine: float | None
    group: str | None = None


def draw_ranking(figure: Figure, cosines: Sequence[LabelledCosine], title: str) -> None:
    """Draw a dot for each of the highest cosines, which must be in order."""
    lines = min(MOST_NAMED, len(cosines) // len({cosine.model for cosine in cosines}))
    for axes, shown in _panels(figure, cosines, lines, title):
        _draw_dots(axes, shown[:MOST_NAMED])


def draw_scores(figure: Figure, scores: Sequence[LabelledCosine], title: str) -> None:
    """Draw a dot for each of a few documents; for many, a box for each group or a histogram."""
    documents = len(scores) // len({score.model for score in scores})
    groups = sorted({score.group for score in scores if score.group is not None})
    has_boxes = documents > MOST_NAMED and 0 < len(groups) <= MOST_NAMED
    lines = documents if documents <= MOST_NAMED else HISTOGRAM_LINES
    for axes, shown in _panels(figure, scores, 2 * len(groups) if has_boxes else lines, title):
        axes.axvline(0, color="grey", linewidth=0.8)
        if documents <= MOST_NAMED:
            _draw_dots(axes, shown)
        elif has_boxes:
            _draw_boxes(axes, shown, groups)
        else:
            axes.hist(_values(shown), bins=HISTOGRAM_BINS)
            axes.set_ylabel("Documents")


def _panels(
    figure: Figure, cosines: Sequence[LabelledCosine], lines: int, title: str
) -> Iterator[tuple[Axes, list[LabelledCosine]]]:
    """Yield each model's panel, with those of its cosines that exist."""
    models = list(dict.fromkeys(cosine.model for cosine in cosines))
    figure.set_figheight(len(models) * (lines * LINE_HEIGHT + MARGINS_HEIGHT))
    for model, [axes] in zip(models, figure.subplots(len(models), squeeze=False), strict=True):
        axes.set_title(label(model))
        axes.set_xlabel(label(title, LONGEST_AXIS_TITLE))
        yield axes, [one for one in cosines if one.model == model and one.cosine is not None]


def _draw_dots(axes: Axes, cosines: Sequence[LabelledCosine]) -> None:
    places = range(len(cosines))
    axes.plot(_values(cosines), places, "o")
    names = [f"{one.name} ({one.group})" if one.group else one.name for one in cosines]
    axes.set_yticks(places, [label(name) for name in names])
    axes.set_ylim(len(cosines), -1)  # the first is at the top
    axes.grid(axis="y", linewidth=0.4)
    axes.set_axisbelow(True)


def _draw_boxes(axes: Axes, scores: Sequence[LabelledCosine], groups: Sequence[str]) -> None:
    by_group = [_values([score for score in scores if score.group == group]) for group in groups]
    axes.boxplot(
        by_group,
        orientation="horizontal",
        tick_labels=[label(group) for group in groups],
        medianprops={"color": COLOURS[0]},
        flierprops={"markersize": 2},
    )
    axes.invert_yaxis()


def _values(cosines: Sequence[LabelledCosine]) -> list[float]:
    return [one.cosine for one in cosines if one.cosine is not None]
