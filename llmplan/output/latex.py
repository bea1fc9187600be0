"""LaTeX: a command's answer as tables for the booktabs package, and a report as an article.

The article needs only the packages of a basic installation.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from llmplan.blocks import Block, Bullets, Heading, Listing, Paragraph, Plot, ReportBlock, Table
from llmplan.output import TEMPLATES, escape
from llmplan.output.layout import PAGE_GAP, page_widths
from llmplan.output.manuscript import Manuscript

TEXT_WIDTH = 85  # characters in a table that is as wide as the article's text
# A table that is narrower than this share of the text is not stretched to fill it.
FULL_WIDTH_SHARE = 0.8
# A float cannot break, so a table with more rows or a longer cell than this may run over pages.
MOST_ROWS_IN_FLOAT = 20
LONGEST_CELL_IN_FLOAT = 60  # characters
LONGEST_SOURCE_LINE = 2000  # characters of a listing; TeX refuses a line that overflows its buffer
TAB_WIDTH = 4  # spaces

# A manuscript's text is plain strings, into which its authors write "Table 3" and "Appendix A".
# Only LaTeX treats these differently from other words, so it looks for them here, and no string
# has to carry markup. A name that opens a quotation is the user's own, such as a group's.
_TABLE_OR_FIGURE = re.compile(r"(?<!“)\b(?P<kind>Table|Figure) (?P<number>\d+)\b")
_FIRST_APPENDIX = "Appendix A"

# A protected space with no other beside it, and not at the end of a line of the source.
_LONE_PROTECTED_SPACE = re.compile(r"(?<!\\ )\\ (?!\\ |%|$)")


def render(blocks: Iterable[Block]) -> str:
    """Return a command's answer, with every column of its tables, to paste into a document."""
    rendered = map(_answer_block, blocks)
    return "\n\n".join(filter(None, rendered)) + "\n"


def render_report(manuscript: Manuscript, image_files: Mapping[int, str]) -> bytes:
    """Return the content of a `.tex` file. `image_files` names each figure's file by its number."""
    return _LatexArticle(manuscript, image_files).source().encode()


def _answer_block(block: Block) -> str:
    if isinstance(block, Listing):
        # Even typewriter type joins two hyphens into a dash, unless something stands between them.
        typed = _answer_block(block.text).replace("--", "-{}-")
        return rf"\begin{{flushleft}}\ttfamily {typed}\end{{flushleft}}"
    if isinstance(block, str):
        lines = [escape.latex(line) for line in block.split("\n") if line.strip()]
        return "\\\\\n".join(lines)
    if not block.columns:
        return ""
    alignments = "".join("r" if column.numeric else "l" for column in block.columns)
    headings, *rows = _table_rows(block, escape.latex)
    tabular = _tabular(alignments, [r"\toprule", headings, r"\midrule", *rows])
    if not block.title:
        return tabular
    return rf"\textbf{{{escape.latex(block.title)}}}" + f"\n\n{tabular}"


def _table_rows(table: Table, typeset: Callable[[str], str]) -> list[str]:
    """Return a line of LaTeX for the table's headings, and then one for each of its rows."""
    return [" & ".join(map(typeset, cells)) + r" \\" for cells in [table.headings, *table.rows]]


def _tabular(column_types: str, lines: Iterable[str]) -> str:
    opening = rf"\begin{{tabular}}{{{column_types}}}"
    return "\n".join([opening, *lines, r"\bottomrule", r"\end{tabular}"])


def _wrapping_column_types(table: Table) -> str:
    """Return column types that share the width of the text among cells that wrap."""
    widths = page_widths(table, TEXT_WIDTH)
    gaps = len(widths) - 1
    room = TEXT_WIDTH - PAGE_GAP * gaps
    # A narrow table still gets room for its headings, which are wider than its figures.
    whole_width = max(sum(widths), round(FULL_WIDTH_SHARE * room))
    # Each gap is two of LaTeX's \tabcolsep. One more is kept spare, as the shares are rounded.
    room_in_latex = rf"\dimexpr\linewidth-{2 * gaps + 1}\tabcolsep\relax"
    types = []
    for column, width in zip(table.columns, widths, strict=True):
        alignment = r"\raggedleft" if column.numeric else r"\raggedright"
        share = width / whole_width
        types.append(rf">{{{alignment}\arraybackslash}}p{{{share:.3f}{room_in_latex}}}")
    return "@{}" + "".join(types) + "@{}"  # with no space outside the first and last columns


def _fits_in_float(table: Table) -> bool:
    if len(table.rows) > MOST_ROWS_IN_FLOAT:
        return False
    return all(len(cell) <= LONGEST_CELL_IN_FLOAT for row in table.rows for cell in row)


def _label(kind: str, number: int | str | None) -> str:
    """Return a label that will not clash with those of a paper that the text is pasted into."""
    return f"{kind.lower()}:llmplan-{number}"


class _LatexArticle:
    """Writes one manuscript as an article."""

    def __init__(self, manuscript: Manuscript, image_files: Mapping[int, str]) -> None:
        # Its patterns are slow to compile, and a command's answer does without them.
        from llmplan.output.latex_scripts import Typesetter

        self.manuscript = manuscript
        self.image_files = image_files
        self.typesetter = Typesetter()
        self.labels: set[str] = set()
        for block in manuscript.blocks:
            if isinstance(block, Table):
                self.labels.add(_label("Table", block.number))
            elif isinstance(block, Plot):
                self.labels.add(_label("Figure", block.number))

    def source(self) -> str:
        """Return the whole article."""
        title = rf"\section*{{{self.typesetter.text(self.manuscript.title)}}}"
        body = "\n\n".join([title, *map(self._block, self.manuscript.blocks)])
        # The typesetter knows which fonts are needed only once it has seen the body.
        preamble = (TEMPLATES / "preamble.tex").read_text("utf-8") + self.typesetter.preamble()
        return f"{preamble}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"

    def _block(self, block: ReportBlock) -> str:
        match block:
            case Heading():
                return self._heading(block.text)
            case Paragraph():
                return self._prose(block.text)
            case Bullets():
                items = [rf"\item {self._prose(item)}" for item in block.items]
                return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
            case Listing():
                return self._listing(block.text)
            case Table():
                return self._table(block)
            case Plot():
                return self._figure(block)

    def _heading(self, text: str) -> str:
        heading = rf"\subsection*{{{self.typesetter.text(text)}}}"
        if text.startswith(_FIRST_APPENDIX):
            # A new page keeps earlier tables and figures from floating into the appendices.
            return f"\\clearpage\n{heading}"
        return heading

    def _prose(self, text: str) -> str:
        """Return the text with real references, which renumber when it is pasted into a paper."""
        return _TABLE_OR_FIGURE.sub(self._reference, self.typesetter.text(text))

    def _reference(self, mention: re.Match[str]) -> str:
        label = _label(mention["kind"], mention["number"])
        if label not in self.labels:
            return mention[0]
        return rf"{mention['kind']}~\ref{{{label}}}"

    def _listing(self, text: str) -> str:
        # LaTeX's own `verbatim` neither wraps long lines nor changes font for other scripts.
        opening = r"\begin{flushleft}\ttfamily\footnotesize\frenchspacing\parskip=0pt"
        lines = map(self._listing_line, text.expandtabs(TAB_WIDTH).split("\n"))
        return "\n".join([opening, *lines, r"\end{flushleft}"])

    def _listing_line(self, line: str) -> str:
        pieces = [
            self.typesetter.text(line[start : start + LONGEST_SOURCE_LINE], in_listing=True)
            for start in range(0, len(line), LONGEST_SOURCE_LINE)
        ]
        source = "%\n".join(pieces)  # the % keeps the source's line end from printing a space
        # A single space needs no protection, and the source reads better without.
        source = _LONE_PROTECTED_SPACE.sub(" ", source)
        return rf"\mbox{{}}{source}\par"  # the empty box keeps a blank line and an indent

    def _table(self, table: Table) -> str:
        column_types = _wrapping_column_types(table)
        headings, *rows = _table_rows(table, self.typesetter.text)
        ruled_headings = rf"\toprule {headings} \midrule"
        caption = self._caption(table.title, _label("Table", table.number))
        if _fits_in_float(table):
            lines = [
                r"\begin{table}[!htbp]\centering\small",
                rf"{caption}\smallskip",
                _tabular(column_types, [ruled_headings, *rows]),
                r"\end{table}",
            ]
        else:
            lines = [
                rf"{{\small\begin{{longtable}}{{{column_types}}}",
                rf"{caption}\\",
                rf"{ruled_headings} \endfirsthead",
                rf"{ruled_headings} \endhead",
                *rows,
                r"\bottomrule",
                r"\end{longtable}}",
            ]
        return "\n".join(lines)

    def _figure(self, plot: Plot) -> str:
        size = r"width=\linewidth,height=0.7\textheight,keepaspectratio"
        lines = [
            r"\begin{figure}[!htbp]\centering",
            rf"\includegraphics[{size}]{{{self.image_files[plot.number]}}}",
            self._caption(plot.caption, _label("Figure", plot.number)),
            r"\end{figure}",
        ]
        return "\n".join(lines)

    def _caption(self, text: str, label: str) -> str:
        return rf"\caption{{{self.typesetter.text(text)}}}\label{{{label}}}"
