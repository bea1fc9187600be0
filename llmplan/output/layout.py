"""Fitting a table to a terminal or a page, without cropping anything.

Each column starts as wide as its content. If the table is then too wide, the widest text wraps
first; if room is left, it goes to headings that would wrap. A terminal and a page differ only in
what happens when wrapped text is not enough. A terminal drops columns and then runs over, whereas
a page keeps every column and narrows its numbers too.
"""

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from llmplan.blocks import Table, TableColumn
from llmplan.output import escape

# All of these are in characters.
TERMINAL_GAP = 2  # between two columns
PAGE_GAP = 3
NARROWEST_TEXT = 12  # text that is wrapped more narrowly than this cannot be read
LONG_TEXT = 24  # text that is longer than this wraps before any column is dropped


def natural_width(column: TableColumn) -> int:
    """Return the width in a terminal at which no cell wraps. The heading may wrap at its spaces."""
    texts = {*column.heading.split(), *column.cells}
    # A Chinese character takes two places in a terminal, and an accent takes none.
    return max((cell_len(escape.terminal(text)) for text in texts), default=0)


def table_width(widths: Sequence[int], gap: int) -> int:
    """Return the width of columns side by side, with a gap between each pair."""
    return sum(widths) + gap * (len(widths) - 1)


def drop_spare_columns(table: Table, width: int) -> Table:
    """Return the table without as many of its spare columns as must go to fit a terminal."""
    columns = list(table.columns)
    widths = [_width_worth_keeping(column) for column in columns]
    while table_width(widths, TERMINAL_GAP) > width:
        # Of columns that are equally spare, the one furthest to the right goes first.
        spare, position = max(
            (column.drop_order, position) for position, column in enumerate(columns)
        )
        if not spare:
            break
        del columns[position]
        del widths[position]
    return replace(table, columns=columns)


def terminal_widths(table: Table, width: int) -> list[int]:
    """Return each column's width in a terminal. Numbers never wrap, even if the line runs over."""
    widths = []
    for column in table.columns:
        natural = natural_width(column)
        widths.append(natural if column.numeric else min(natural, width))
    widths = _wrap_text(table, widths, width, TERMINAL_GAP)

    # From left to right, each heading gets a line to itself if there is room for all of it.
    for position, column in enumerate(table.columns):
        lacking = cell_len(column.heading) - widths[position]
        if 0 < lacking <= width - table_width(widths, TERMINAL_GAP):
            widths[position] += lacking
    return widths


def page_widths(table: Table, width: int) -> list[int]:
    """Return each column's width in characters, so that the table is no wider than a page."""
    widths = [min(_natural_width_on_page(column), width) for column in table.columns]
    widths = _wrap_text(table, widths, width, PAGE_GAP)

    while table_width(widths, PAGE_GAP) > width:
        widest = widths.index(max(widths))
        widths[widest] -= 1

    # Any room that is left goes to the narrowest of the columns whose headings wrap.
    while table_width(widths, PAGE_GAP) < width:
        wrapped = [
            position
            for position, column in enumerate(table.columns)
            if widths[position] <= len(column.heading)
        ]
        if not wrapped:
            break
        narrowest = min(wrapped, key=lambda position: widths[position])
        widths[narrowest] += 1
    return widths


def _wrap_text(table: Table, widths: Sequence[int], width: int, gap: int) -> list[int]:
    """Return the widths with the widest text narrowed, until the table fits or no text can be."""
    narrowed = list(widths)
    text_positions = [
        position for position, column in enumerate(table.columns) if not column.numeric
    ]
    while text_positions and table_width(narrowed, gap) > width:
        widest = max(text_positions, key=lambda position: narrowed[position])
        if narrowed[widest] <= NARROWEST_TEXT:
            break
        narrowed[widest] -= 1
    return narrowed


def _width_worth_keeping(column: TableColumn) -> int:
    """Return the width below which it is better to drop a spare column than to wrap this one."""
    natural = natural_width(column)
    return natural if column.numeric else min(natural, LONG_TEXT)


def _natural_width_on_page(column: TableColumn) -> int:
    longest_word = max(map(len, column.heading.split()), default=0)
    # A heading is bold or capitalised, and so wider than as many figures.
    return max([longest_word + 1, *map(len, column.cells)])
