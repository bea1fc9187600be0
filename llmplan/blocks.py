"""What people read, apart from its format: the blocks of a command's answer or of a report.

Every string in a block is plain text, never markup. The modules of `output` render them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure"], None]  # draws a plot on an empty Matplotlib figure


@dataclass(frozen=True)
class TableColumn:
    """One column of a table, with its cells as text."""

    heading: str
    cells: Sequence[str]
    numeric: bool = False  # aligned to the right, and never wrapped in a terminal
    # A terminal that is too narrow drops the column with the highest number first, and never a 0.
    # No other format drops a column.
    drop_order: int = 0


@dataclass(frozen=True)
class Table:
    """Columns of equal length. In a report a table has a number, and its title is its caption."""

    columns: Sequence[TableColumn]
    title: str = ""
    number: int | None = None

    @property
    def headings(self) -> list[str]:
        """The columns' headings, from left to right."""
        return [column.heading for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells, row by row."""
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Heading:
    """The heading of a report's section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """Running prose, which each format wraps in its own way."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list of items in no particular order."""

    items: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Text to show as it is, line for line, such as a prompt."""

    text: str


@dataclass(frozen=True)
class Plot:
    """A numbered figure, which is drawn only when a format asks for it."""

    number: int
    caption: str
    name: str  # goes into the name of its file, in the formats that keep figures apart
    draw: Draw
    images: dict[str, bytes] = field(default_factory=dict)  # those drawn so far, by their format


# A command's answer is tables, lines of text, which keep their line ends, and commands to paste.
Block = Table | Listing | str
ReportBlock = Table | Heading | Paragraph | Bullets | Listing | Plot
