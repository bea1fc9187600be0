"""HTML that needs no other file and loads nothing: a report's page, or a result in a notebook."""

import base64
import html
import string
from collections.abc import Mapping, Sequence

from llmplan.blocks import (
    Block,
    Bullets,
    Heading,
    Listing,
    Paragraph,
    Plot,
    ReportBlock,
    Table,
    TableColumn,
)
from llmplan.output import TEMPLATES, escape
from llmplan.output.manuscript import Manuscript

LONG_CELL = 30  # characters, past which a browser may break a cell inside a word, such as a hash


def render_report(manuscript: Manuscript, images: Mapping[int, bytes]) -> bytes:
    """Return the content of an `.html` file. `images` has each figure as PNG, by its number."""
    page = string.Template((TEMPLATES / "page.html").read_text("utf-8"))
    body = "\n".join(_block(block, images) for block in manuscript.blocks)
    return page.substitute(title=_text(manuscript.title), body=body).encode()


def render_for_notebook(blocks: Sequence[Block], notes: Sequence[str]) -> str:
    """Return a result's blocks and then its notes, in the notebook's own style."""
    parts = [_answer_block(block) for block in blocks]
    if notes:
        parts.append(_block(Bullets(notes), images={}))
    # Jupyter would set the text between two dollar signs as a formula.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def _answer_block(block: Block) -> str:
    return _lines(block) if isinstance(block, str) else _block(block, images={})


def _lines(text: str) -> str:
    lines = "\n".join(map(_text, text.split("\n")))
    return f'<p style="white-space: pre-wrap">{lines}</p>'


def _text(text: str) -> str:
    return html.escape(escape.visible(text))


def _block(block: ReportBlock, images: Mapping[int, bytes]) -> str:
    match block:
        case Heading():
            return f"<h2>{_text(block.text)}</h2>"
        case Paragraph():
            return f"<p>{_text(block.text)}</p>"
        case Bullets():
            items = [f"<li>{_text(item)}</li>" for item in block.items]
            return "\n".join(["<ul>", *items, "</ul>"])
        case Listing():
            # A browser drops a newline that follows <pre>, so this one protects the listing's own.
            return f"<pre>\n{html.escape(escape.visible_listing(block.text))}</pre>"
        case Table():
            return _table(block)
        case Plot():
            return _figure(block, images[block.number])


def _figure(plot: Plot, png: bytes) -> str:
    caption = _text(plot.caption)
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<figure><img alt="{caption}" src="{source}">\n'
        f"<figcaption><b>Figure {plot.number}.</b> {caption}</figcaption></figure>"
    )


def _table(table: Table) -> str:
    label = "" if table.number is None else f"<b>Table {table.number}.</b> "
    lines = [
        '<div class="table"><table>',
        f"<caption>{label}{_text(table.title)}</caption>",
        f"<thead>{_row('th', table.columns, table.headings)}</thead>",
        "<tbody>",
        *(_row("td", table.columns, cells) for cells in table.rows),
        "</tbody></table></div>",
    ]
    return "\n".join(lines)


def _row(tag: str, columns: Sequence[TableColumn], cells: Sequence[str]) -> str:
    elements = [
        f'<{tag} class="{_style_class(column, cell)}">{_text(cell)}</{tag}>'
        for column, cell in zip(columns, cells, strict=True)
    ]
    return f"<tr>{''.join(elements)}</tr>"


def _style_class(column: TableColumn, cell: str) -> str:
    if column.numeric:
        return "number"
    return "long" if len(cell) > LONG_CELL else "short"
