"""The visible text of a web page, as one document."""

import codecs
import re
from functools import partial
from typing import Any

from lxml import etree

from llmplan.corpus import limits, streams
from llmplan.corpus.markup import TagRole, check_tag_count, roles_by_tag, running_text
from llmplan.corpus.readers import factiva, news
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

HTML_ROLES = roles_by_tag(
    {
        TagRole.SKIP: "head title script style template noscript svg iframe",
        TagRole.WORD: "td th button",
        TagRole.LINE: "br li tr dt dd option",
        TagRole.BLOCK: "address article aside blockquote caption center details div dl fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr main nav ol p section summary "
        "table ul",
        TagRole.VERBATIM: "pre textarea",
    }
)
BYTES_SEARCHED = 4096  # at the start of a page, for the encoding that it declares
# Menus and dialogs often hide half of a page. One that shows less than this share is suspect.
LEAST_SHARE_SHOWN = 1 / 3
_TELEGRAM_MESSAGE = '<div class="message default clearfix" id="message'
_STORED_TEXT = "body//text()[not(parent::script or parent::style)]"
_DECLARED_ENCODING = re.compile(
    rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?(?P<name>[\w-]+)""", re.IGNORECASE
)
_END_OF_PAGE = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
_START_OF_PAGE = re.compile(r"<(body|html)\b", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)", re.IGNORECASE)

HIDDEN_TEXT = NoteKind(
    Importance.CAVEAT,
    "Left out text that CSS hides in {files}.",
    methods="We left out text that CSS hides in {files}.",
    in_release_0_1="llmplan 0.1 counted it.",
)
MOSTLY_HIDDEN = NoteKind(
    Importance.WARNING,
    "Most of the text in {files} is hidden, and was not counted.",
    advice="If a script or a click shows it, copy it from a browser into a text file.",
)
TELEGRAM_PAGE = NoteKind(
    Importance.WARNING,
    "Counted Telegram's messages in {files} as one document a page, with their names and times.",
    advice="Export the chat as JSON to count each message.",
)


def read(reading: Reading) -> Records:
    """Yield the page as one record, unless it is an export of articles."""
    with reading.open_bytes() as stream:
        page = streams.copy_to_memory(stream, reading.source, limits.MAX_DOCUMENT, "a web page")
    html = decoded(reading, page.getvalue())
    root = _parse(reading, html)
    if root is None:
        yield from news.documents(reading, "")
        return
    stored = _printed_length("".join(root.xpath(_STORED_TEXT, smart_strings=False)))
    _remove_hidden_text(reading, root, html)
    nodes = factiva.article_nodes(root) if "articleParagraph" in html else []
    if nodes and news.wants_articles(reading, "factiva"):
        is_closed = bool(_END_OF_PAGE.search(html)) or not _START_OF_PAGE.search(html)
        articles = factiva.articles_on_page(reading, nodes, partial(_text_of, reading), is_closed)
        yield from news.records_of(reading, "factiva", articles)
        return
    text = _text_of(reading, root)
    if _printed_length(text) < LEAST_SHARE_SHOWN * stored:
        reading.note(MOSTLY_HIDDEN)
    if _TELEGRAM_MESSAGE in html:
        reading.note(TELEGRAM_PAGE)
    yield from news.documents(reading, text)


def visible_text(reading: Reading, html: str) -> str:
    """Return the text of a page that is part of another file, such as a message."""
    root = _parse(reading, html)
    if root is None:
        return ""
    _remove_hidden_text(reading, root, html)
    return _text_of(reading, root)


def _parse(reading: Reading, html: str) -> Any:
    """Return the root of a page, or None if it is blank."""
    check_tag_count(reading, html.count("<"))
    # A browser shows what follows the end of the page, where the parser would drop it.
    html = _END_OF_PAGE.sub("", html)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    with reading.library_errors():
        root = etree.fromstring(html.encode(), parser) if html.strip() else None
    # The parser mends what it can, and at a fatal error it stops without raising anything.
    for problem in parser.error_log.filter_from_fatals():
        reason = problem.message.split(",")[0].strip()
        raise reading.error(f"cannot be read past line {problem.line} ({reason}). Save it as text.")
    return root


def _remove_hidden_text(reading: Reading, root: Any, html: str) -> None:
    """Take the text that a page's styles hide out of its tree, with a note."""
    if _HIDING_STYLE.search(html):
        from llmplan.corpus.readers import css

        with reading.library_errors("Save it as text"):
            if css.remove_hidden_text(root):
                reading.note(HIDDEN_TEXT)


def _printed_length(text: str) -> int:
    """Return how many characters of a text are not spaces, tabs or line ends."""
    return len(text) - sum(map(text.count, " \t\n"))


def _text_of(reading: Reading, node: Any) -> str:
    return running_text(reading, node, _role_of)


def _role_of(node: Any) -> TagRole:
    return TagRole.SKIP if "hidden" in node.attrib else HTML_ROLES.get(node.tag, TagRole.INLINE)


def decoded(reading: Reading, content: bytes) -> str:
    """Return the page decoded as --encoding says, or else as UTF-8, or else as it declares."""
    named_encoding = reading.options.encoding
    if named_encoding:
        encodings = [named_encoding]
    else:
        streams.refuse_utf16(reading.source, content)
        encodings = ["utf-8", *_declared_encodings(content)]
    bad_line = 1
    for encoding in encodings:
        try:
            html = content.decode(encoding)
        except UnicodeDecodeError as error:
            bad_line = content.count(b"\n", 0, error.start) + 1
        except LookupError:  # the page declares a codec that is no text encoding
            continue
        else:
            return html.removeprefix("\ufeff").replace("\r\n", "\n")
    raise streams.undecodable(reading.source, named_encoding, f"line {bad_line}")


def _declared_encodings(content: bytes) -> list[str]:
    """Return the encoding that the page declares, or none if Python knows no such encoding."""
    declaration = _DECLARED_ENCODING.search(content[:BYTES_SEARCHED])
    if not declaration:
        return []
    try:
        codec = codecs.lookup(declaration["name"].decode()).name
    except LookupError:
        return []
    # Browsers read a page that declares Latin-1 as cp1252.
    return ["cp1252" if codec == "iso8859-1" else codec]
