"""A command's answer as tables and paragraphs for a terminal or a pipe."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from llmplan.blocks import Listing, Table
from llmplan.output import escape
from llmplan.output.layout import TERMINAL_GAP, drop_spare_columns, table_width, terminal_widths

# Rich describes a table's borders in eight lines. The third is the rule under the headings.
_RULE_UNDER_HEADINGS = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
# Above, right, below and left of a cell. Rich's blank border makes up the rest of the gap.
_CELL_PADDING = (0, TERMINAL_GAP - 1, 0, 0)
# Rich may ask the terminal for its size unless it is given a height as well as a width.
_ANY_HEIGHT = 25


def render(blocks: Iterable[Table | Listing | RenderableType], *, width: int, colour: bool) -> str:
    """Return the blocks with a blank line between them. A string is plain text, never markup."""
    rendered = (_block(block, width, colour) for block in blocks)
    return "\n\n".join(filter(None, rendered)) + "\n"


def _block(block: Table | Listing | RenderableType, width: int, colour: bool) -> str:
    if isinstance(block, Listing):
        return escape.terminal_lines(block.text)  # never wrapped, so that a command can be pasted
    if isinstance(block, Table):
        return _table(block, width, colour)
    if isinstance(block, str):
        return _printed([Text(escape.terminal_lines(block))], width, colour)
    return _printed([block], width, colour)


def _table(table: Table, width: int, colour: bool) -> str:
    if not table.columns:
        return ""
    table = drop_spare_columns(table, width)
    widths = terminal_widths(table, width)
    parts: list[RenderableType] = []
    if table.title:
        parts.append(Text(escape.terminal(table.title), style="bold"))
    parts.append(_rich_table(table, widths))
    # Rich would crop a table that is too wide, and a cropped number is a wrong number.
    line_width = max(width, table_width(widths, TERMINAL_GAP))
    return _printed(parts, line_width, colour)


def _rich_table(table: Table, widths: Sequence[int]) -> RichTable:
    rich_table = RichTable(
        box=_RULE_UNDER_HEADINGS, show_edge=False, pad_edge=False, padding=_CELL_PADDING
    )
    for column, width in zip(table.columns, widths, strict=True):
        rich_table.add_column(
            Text(escape.terminal(column.heading)),
            justify="right" if column.numeric else "left",
            width=width,
            overflow="fold",
        )
    for row in table.rows:
        rich_table.add_row(*(Text(escape.terminal(cell)) for cell in row))
    return rich_table


def _printed(parts: Iterable[RenderableType], width: int, colour: bool) -> str:
    """Return what Rich prints for the parts, without the spaces that pad its lines."""
    printed = io.StringIO()
    console = Console(
        file=printed, width=width, height=_ANY_HEIGHT, force_terminal=colour, highlight=False
    )
    for part in parts:
        console.print(part)
    lines = printed.getvalue().rstrip("\n").split("\n")
    return "\n".join(line.rstrip(" ") for line in lines)
