"""BibTeX and BibLaTeX, with LaTeX's accents and braces read as the letters that they stand for."""

import logging
import re
from collections.abc import Iterator
from typing import Any

import bibtexparser
from bibtexparser import model
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from llmplan.corpus import limits, streams
from llmplan.corpus.readers import export
from llmplan.corpus.readers.bibtex_values import Values
from llmplan.corpus.reading import Reading, Records

# The columns that every file has. Any other field of an entry is a column too.
COLUMNS = (
    *("title", "abstract", "author", "date", "year"),
    *("source", "keywords", "language", "type", "doi"),
)
SOURCE_FIELDS = ("journal", "journaltitle", "booktitle")
VERBATIM_FIELDS = ("key", "doi", "url", "file")
# pylatexenc would drop these signs, and the words inside these commands.
SIGNS_BY_COMMAND = {
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textunderscore": "_",
    "textquotedbl": '"',
    "textbraceleft": "{",
    "textbraceright": "}",
}
COMMANDS_AROUND_WORDS = ("texttt", "textsf", "textup", "textmd", "mbox")

_WHITE_SPACE = re.compile(r"\s+", re.ASCII)
_LATEX = re.compile(r"[\\{]")
# Databases leave these unescaped, and LaTeX would then drop all that follows "50%".
_BARE_SIGN = re.compile(r"(?<!\\)[%&#$]")
_ADDRESS_OF_LINK = re.compile(r"\\href\{[^{}]*\}")  # is not printed, and stops pylatexenc
_START_OF_ENTRY = re.compile(r"^@\w*\s*\Z", re.MULTILINE)
_FIELD_OUTSIDE_ENTRY = re.compile(
    r'^\s*(?:title|abstract)\s*=\s*[{"]', re.MULTILINE | re.IGNORECASE
)

# Without a handler, the libraries' warnings would be printed.
for _library in "bibtexparser", "pylatexenc":
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read(reading: Reading) -> Records:
    """Yield a record for each entry."""
    with reading.open_text() as stream:
        text = stream.read(limits.MAX_DOCUMENT + 1)
    if len(text) > limits.MAX_DOCUMENT:
        raise streams.too_large(reading.source, limits.MAX_DOCUMENT, "a BibTeX file")
    with reading.library_errors("Export it again"):
        rows = list(_entries(reading, text))
    if not rows and text.strip():
        raise export.damaged(reading, "line 1", "no entry opens with @")
    other_columns = dict.fromkeys(name for _, fields in rows for name in fields)
    header = list(dict.fromkeys([*COLUMNS, *other_columns]))
    decoder = _latex_decoder()
    for number, cells in export.references_of(reading, header, rows):
        # This is slow, so it is done only to the cells that are used.
        names = [header[index] for index in reading.picked.indices]
        with reading.library_errors(f"Mend the LaTeX of the entry on line {number}"):
            plain_cells = [_plain(decoder, *cell) for cell in zip(names, cells, strict=True)]
        yield number, plain_cells


def _entries(reading: Reading, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each entry's line and fields, even if another has its key, as is common in exports."""
    values = Values(reading)
    for block in bibtexparser.parse_string(text, parse_stack=[]).blocks:
        line = block.start_line + 1
        if isinstance(block, model.DuplicateBlockKeyBlock | model.DuplicateFieldKeyBlock):
            block = block.ignore_error_block
        elif isinstance(block, model.ParsingFailedBlock):
            problem = "this entry lacks a brace, a quote or a comma"
            raise export.damaged(reading, f"line {line}", problem)
        if isinstance(block, model.Entry):
            yield line, _fields(block, values, line)
        elif isinstance(block, model.String):
            values.define(block.key, block.value, line)
        elif isinstance(block, model.ImplicitComment) and _FIELD_OUTSIDE_ENTRY.search(block.raw):
            raise export.damaged(reading, f"line {line}", "these fields stand outside any entry")
    if cut := _START_OF_ENTRY.search(text):
        line = text.count("\n", 0, cut.start()) + 1
        raise export.damaged(reading, f"line {line}", "this entry has no fields")


def _fields(entry: Any, values: Values, line: int) -> dict[str, str]:
    fields: dict[str, str] = {}
    for field in entry.fields:
        value = values.text_of(field.value, line)
        fields.setdefault(field.key.lower(), _WHITE_SPACE.sub(" ", value).strip())
    fields.setdefault("key", entry.key)
    sources = [fields[name] for name in SOURCE_FIELDS if name in fields]
    if sources:
        fields["source"] = sources[0]
    fields["type"] = entry.entry_type
    fields["year"] = export.year_in(fields.get("year") or fields.get("date", ""))
    return fields


def _latex_decoder() -> Any:
    signs = [MacroTextSpec(command, sign) for command, sign in SIGNS_BY_COMMAND.items()]
    around_words = [MacroTextSpec(command, discard=False) for command in COMMANDS_AROUND_WORDS]
    context = get_default_latex_context_db()
    context.add_context_category("abstracts", macros=[*signs, *around_words], prepend=True)
    return LatexNodes2Text(latex_context=context)


def _plain(decoder: Any, name: str, cell: str | None) -> str | None:
    """Return a cell as it would be printed. One without commands or braces stays as it is."""
    if not cell or name in VERBATIM_FIELDS or not _LATEX.search(cell):
        return cell
    latex = _BARE_SIGN.sub(r"\\\g<0>", _ADDRESS_OF_LINK.sub("", cell))
    return str(decoder.latex_to_text(latex))
