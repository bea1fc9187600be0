"""The text layer of a PDF, as one document."""

import threading
import unicodedata
from collections import Counter
from contextlib import closing

import pypdfium2

from llmplan.corpus import limits
from llmplan.corpus.readers import news
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

PAGES_WITHOUT_TEXT = NoteKind(
    Importance.WARNING,
    "There is no text on {count} of {files}.",
    advice="If scanned, they need OCR to count.",
    methods="We found no text to count on {count} of {files}.",
)
GARBLED_PAGES = NoteKind(
    Importance.WARNING,
    "The text layer looks garbled on {count} of {files}, so its tokens may be far off.",
    advice="Copy some text out of the PDF to check, and run OCR on it if that is gibberish.",
)

# A font without a map to Unicode gives codes in place of letters. These shares of a page are rules
# of thumb, set above what bullets, formulas and tables of figures reach.
SHORTEST_PAGE_JUDGED = 40  # characters
SHARE_UNREADABLE = 0.15  # control, private-use, unassigned and replacement characters
SHARE_OF_SYMBOLS = 0.3
# Where a font's codes are shifted, its spaces vanish and its stops become control characters.
SHARE_OF_SPACES = 0.02
_UNREADABLE_CATEGORIES = ("Cc", "Co", "Cn")
_SIGNS_LIKE_SYMBOLS = '!"#&@\\'  # Unicode calls these punctuation

# pdfium marks a hyphen at a line's end, where it has already joined the word.
_DROP_HYPHEN_MARKS = str.maketrans("", "", "\ufffe\x02")
_ONE_AT_A_TIME = threading.Lock()  # pdfium is not thread-safe


def read(reading: Reading) -> Records:
    """Yield the file as one record, with a blank line between its pages."""
    pages = _page_texts(reading)
    if not any(pages):
        raise reading.error("has no text layer, so it is probably a scan. Run OCR on it first.")
    if blank_pages := pages.count(""):
        reading.note(PAGES_WITHOUT_TEXT, count=blank_pages, noun="page")
    if garbled_pages := sum(map(_is_garbled, pages)):
        reading.note(GARBLED_PAGES, count=garbled_pages, noun="page")
    yield from news.documents(reading, "\n\n".join(filter(None, pages)))


def _is_garbled(page: str) -> bool:
    """Return whether a page's text is more like a font's codes than like any language."""
    if len(page) < SHORTEST_PAGE_JUDGED:
        return False
    unreadable = 0
    symbols = 0
    for character, count in Counter(page).items():
        category = unicodedata.category(character)
        if character in "\n\t":
            continue
        if category in _UNREADABLE_CATEGORIES or character == "\ufffd":
            unreadable += count
        elif category.startswith("S") or character in _SIGNS_LIKE_SYMBOLS:
            symbols += count
    # Chinese and Thai have no spaces either, but they are not written in ASCII.
    lacks_spaces = page.isascii() and page.count(" ") < SHARE_OF_SPACES * len(page)
    if lacks_spaces and unreadable:
        return True
    if unreadable > SHARE_UNREADABLE * len(page):
        return True
    return unreadable + symbols > SHARE_OF_SYMBOLS * len(page)


def _page_texts(reading: Reading) -> list[str]:
    texts = []
    characters = 0
    with (
        reading.open_seekable() as stream,
        reading.library_errors(),
        _ONE_AT_A_TIME,
        closing(pypdfium2.PdfDocument(stream)) as pdf,
    ):
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as text_layer:
                text = text_layer.get_text_range(errors="replace")
            characters += len(text)
            if characters > limits.MAX_DOCUMENT:
                raise reading.too_long()
            texts.append(text.translate(_DROP_HYPHEN_MARKS).replace("\r\n", "\n").strip())
    return texts
