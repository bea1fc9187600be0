"""A command's answer as tables and paragraphs for a terminal or a pipe."""

import io
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.style import Style
from rich.text import Text

from llmplan.blocks import Listing, Table
from llmplan.output import escape
from llmplan.output.layout import TERMINAL_GAP, drop_spare_columns, table_width, terminal_widths

# Rich may ask the terminal for its size unless it is given a height as well as a width.
_ANY_HEIGHT = 25
# Rich wants a console in order to wrap text, but takes nothing from it that matters here.
_WRAPPING_CONSOLE = Console(file=io.StringIO(), width=1, height=_ANY_HEIGHT)
_BOLD = Style(bold=True)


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
    """Return a table's lines. Rich's own tables would take a millisecond for each row."""
    table = drop_spare_columns(table, width)
    if not table.columns:
        return ""
    widths = terminal_widths(table, width)
    rule = "─" * table_width(widths, TERMINAL_GAP)
    lines = []
    if table.title:
        title = Text(escape.terminal(table.title), style="bold")
        lines.append(_printed([title], max(width, len(rule)), colour))
    for line in _row_lines(table.headings, table, widths, from_bottom=True):
        lines.append(_BOLD.render(line) if colour else line)
    lines.append(rule)
    for row in table.rows:
        lines += _row_lines(row, table, widths)
    return "\n".join(lines)


def _row_lines(
    cells: Sequence[str], table: Table, widths: Sequence[int], from_bottom: bool = False
) -> list[str]:
    """Return the lines of one row, whose cells start at its top unless they are `from_bottom`."""
    wrapped = [_wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
    height = max(map(len, wrapped))
    aligned = []
    for cell_lines, column, width in zip(wrapped, table.columns, widths, strict=True):
        blanks = [""] * (height - len(cell_lines))
        filled_out = blanks + cell_lines if from_bottom else cell_lines + blanks
        aligned.append([_padded(line, width, column.numeric) for line in filled_out])
    gap = " " * TERMINAL_GAP
    return [gap.join(pieces).rstrip(" ") for pieces in zip(*aligned, strict=True)]


def _wrapped(cell: str, width: int) -> list[str]:
    """Return a cell's lines. Nothing is cropped, since a cropped number is a wrong number."""
    text = escape.terminal(cell)
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip(" ") for line in Text(text).wrap(_WRAPPING_CONSOLE, width)]


def _padded(line: str, width: int, to_the_right: bool) -> str:
    spaces = " " * (width - cell_len(line))
    return spaces + line if to_the_right else line + spaces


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
