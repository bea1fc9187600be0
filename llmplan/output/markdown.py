"""Markdown with pipe tables, for a command's answer and for a report."""

import re
from collections.abc import Iterable, Mapping

from llmplan.blocks import Block, Bullets, Heading, Listing, Paragraph, Plot, ReportBlock, Table
from llmplan.output import escape
from llmplan.output.manuscript import Manuscript

LINE_BREAK = "  \n"  # without the two spaces, Markdown would run the lines together
SHORTEST_FENCE = 3  # backticks

# What comes before the sign that would open a list or a heading: the 1 of "1. ", or nothing.
_BEFORE_OPENING_SIGN = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+-]))")


def render(blocks: Iterable[Block]) -> str:
    """Return a command's answer, with every column of its tables."""
    rendered = map(_answer_block, blocks)
    return "\n\n".join(filter(None, rendered)) + "\n"


def render_report(manuscript: Manuscript, image_files: Mapping[int, str]) -> bytes:
    """Return the content of an `.md` file. `image_files` names each figure's file by its number."""
    title = f"# {_heading(manuscript.title)}"
    blocks = [_report_block(block, image_files) for block in manuscript.blocks]
    return ("\n\n".join([title, *blocks]) + "\n").encode()


def _answer_block(block: Block) -> str:
    if isinstance(block, str):
        return LINE_BREAK.join(map(escape.markdown, block.split("\n")))
    if isinstance(block, Listing):
        return _fenced(block.text)
    if not block.columns:
        return ""
    if not block.title:
        return _pipe_table(block)
    return f"**{escape.markdown(block.title)}**\n\n{_pipe_table(block)}"


def _report_block(block: ReportBlock, image_files: Mapping[int, str]) -> str:
    match block:
        case Heading():
            return f"## {_heading(block.text)}"
        case Paragraph():
            return _paragraph(block.text)
        case Bullets():
            return "\n".join(f"- {_paragraph(item)}" for item in block.items)
        case Listing():
            return _fenced(block.text)
        case Table():
            caption = f"**Table {block.number}.** {escape.markdown(block.title)}"
            return f"{caption}\n\n{_pipe_table(block)}"
        case Plot():
            image = f"![Figure {block.number}]({image_files[block.number]})"
            caption = f"**Figure {block.number}.** {escape.markdown(block.caption)}"
            return f"{image}\n\n{caption}"


def _pipe_table(table: Table) -> str:
    """Return the table's headings, its line of alignments, and its rows."""
    columns = []
    for column in table.columns:
        alignment = "--:" if column.numeric else ":--"
        # A numeric column may hold users' text too: `verify` shows any setting that changed there.
        escape_cell = escape.markdown_number if column.numeric else escape.markdown
        cells = map(escape_cell, column.cells)
        columns.append([escape.markdown(column.heading), alignment, *cells])
    rows = zip(*columns, strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _heading(text: str) -> str:
    return escape.markdown(text).replace("#", r"\#")


def _paragraph(text: str) -> str:
    """Return text that starts a line, escaped so that it opens no heading, list or code."""
    escaped = escape.markdown(text.lstrip())
    return _BEFORE_OPENING_SIGN.sub(r"\1\\", escaped)


def _fenced(text: str) -> str:
    """Return the text between fences that are longer than any run of backticks within it."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(SHORTEST_FENCE, longest_run + 1)
    return f"{fence}text\n{escape.visible_listing(text)}\n{fence}"
