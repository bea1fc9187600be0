"""The body of an RTF file, with tracked changes accepted."""

import re

from striprtf.striprtf import rtf_to_text

from llmplan.corpus import limits, streams
from llmplan.corpus.markup import WORD_MARGINS
from llmplan.corpus.readers import news
from llmplan.corpus.reading import Reading, Records

# Control words that are replaced before striprtf sees them, so that the text is that of the same
# document saved as .docx. striprtf leaves out a group that has \*, and puts a blank line at \sect.
REPLACEMENTS = {
    r"\deleted": r"\*\deleted",  # a tracked deletion, which it would keep
    r"\fldinst": r"\*\instruction",  # it would add each link's address to the text
    r"\par": r"\sect",
    "\\\n": r"\sect ",
    "\\\r": r"\sect ",
    r"\cell": r"\sect",  # it would put a bar between cells
    r"\nestcell": r"\sect",
    r"\listtext": r"\*\listtext",  # an automatic number or bullet
    r"\-": "{}",  # a place where a word may be hyphenated
}
_CONTROL = re.compile(r"\\deleted0|\\[a-z]+|\\.", re.DOTALL)
_BINARY_DATA = re.compile(r"\\\\|\\bin(?P<size>\d+) ?")  # the first is a plain backslash
_RAW_BYTE = re.compile(r"[\x80-\xff]")
_ESCAPED_CHARACTER = re.compile(r"\\[\\{}]")
_MARGIN = re.compile(r"\\(?:footnote|annotation|header[lrf]?|footer[lrf]?|shptxt)\b")
_BLANK_LINES = re.compile(r"\n\s*\n")


def read(reading: Reading) -> Records:
    """Yield the file as one record, unless it is an export of articles."""
    with reading.open_bytes() as stream:
        copy = streams.copy_to_memory(stream, reading.source, limits.MAX_DOCUMENT, "an RTF file")
    yield from news.documents(reading, text_of(reading, copy.getvalue()))


def text_of(reading: Reading, content: bytes) -> str:
    """Return the paragraphs that are not blank, with a blank line between them."""
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not content:
        return ""
    with reading.library_errors():
        if not content.startswith(b"{\\rtf"):
            raise ValueError(r"it does not start with {\rtf")
        # Latin-1 keeps each byte as it is. The file itself says which code page they are in.
        rtf = _without_binary_data(content.decode("latin-1"))
        _check_is_whole(reading, rtf, content)
        rtf = _CONTROL.sub(lambda word: REPLACEMENTS.get(word[0], word[0]), _without_raw_bytes(rtf))
        text = rtf_to_text(rtf, encoding=reading.options.encoding or "cp1252")
    if _MARGIN.search(rtf):
        reading.note(WORD_MARGINS)
    # RTF writes an emoji as the two halves of its UTF-16 code.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")
    return _BLANK_LINES.sub("\n\n", text).strip("\n")


def _without_binary_data(rtf: str) -> str:
    r"""Return RTF less the bytes that follow each \bin, which may look like braces.

    striprtf's own way to skip them leaves the groups around a picture unbalanced.
    """
    pieces = []
    kept_from = searched_to = 0
    while mark := _BINARY_DATA.search(rtf, searched_to):
        searched_to = mark.end()
        if mark["size"]:
            pieces.append(rtf[kept_from : mark.start()])
            kept_from = searched_to = min(mark.end() + int(mark["size"]), len(rtf))
    return "".join([*pieces, rtf[kept_from:]])


def _check_is_whole(reading: Reading, rtf: str, content: bytes) -> None:
    """Refuse a file whose groups are not all closed, of which striprtf would return the start."""
    braces = _ESCAPED_CHARACTER.sub("", rtf)
    if braces.count("{") > braces.count("}"):
        place = f"line {len(content.splitlines())}"
        problem = "the file ends within its text, so it is cut or damaged. Copy it again."
        raise reading.source.error(problem, place)


def _without_raw_bytes(rtf: str) -> str:
    """Return RTF with its bytes outside ASCII read as UTF-8, or else left to its own code page."""
    try:
        return rtf.encode("latin-1").decode()
    except UnicodeDecodeError:
        # striprtf decodes only the bytes that are written in this way.
        return _RAW_BYTE.sub(lambda byte: rf"\'{ord(byte[0]):02x}", rtf)
