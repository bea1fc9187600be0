"""The body of an OpenDocument text, tables and frames included, with tracked changes accepted."""

import re
from typing import Any

from lxml import etree

from llmplan.corpus import limits, streams
from llmplan.corpus.markup import WORD_MARGINS, local_name, parse_office_part, refuse_entity
from llmplan.corpus.readers import news
from llmplan.corpus.reading import Reading, Records

PARAGRAPH_TAGS = {"p", "h"}
MARGIN_TAGS = {"note", "annotation"}
SKIPPED_TAGS = {
    *MARGIN_TAGS,
    "tracked-changes",  # which holds what was deleted
    "ruby-text",  # a guide to pronunciation, set above the text
    "number",  # an automatic list number
    "title",  # this and the next describe a picture
    "desc",
    "binary-data",
}
CHARACTERS_BY_TAG = {"tab": "\t", "line-break": "\n", "s": " "}
_TEXT_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")  # a run is one space; more are written as <text:s>


def read(reading: Reading) -> Records:
    """Yield the file as one record, unless it is an export of articles."""
    with reading.open_seekable() as stream, reading.library_errors():
        archive = streams.open_office_file(stream, reading.source)
        text = _text_of(reading, parse_office_part(reading, archive, "content.xml"))
        if "styles.xml" in archive.namelist():
            styles = parse_office_part(reading, archive, "styles.xml")  # has headers and footers
            if _text_of(reading, styles):
                reading.note(WORD_MARGINS)
    yield from news.documents(reading, text)


def _text_of(reading: Reading, root: Any) -> str:
    """Return the paragraphs that are not blank, with a blank line between them."""
    paragraphs: list[list[str]] = [[]]
    open_paragraphs = 0  # a frame puts paragraphs inside paragraphs
    spaces_left = limits.MAX_DOCUMENT  # one tag may stand for any number of them
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, node in walk:
        refuse_entity(reading, node)
        tag = local_name(node.tag)
        text = node.text if event == "start" else node.tail
        if tag in PARAGRAPH_TAGS:
            paragraphs.append([])
            open_paragraphs += 1 if event == "start" else -1
        elif event == "start" and tag in SKIPPED_TAGS:
            if tag in MARGIN_TAGS:
                reading.note(WORD_MARGINS)
            walk.skip_subtree()
            continue
        elif event == "start" and tag in CHARACTERS_BY_TAG:
            count = max(int(node.get(f"{_TEXT_NAMESPACE}c", 1)), 0)
            spaces_left -= count
            if spaces_left < 0:
                raise reading.too_long()
            paragraphs[-1].append(CHARACTERS_BY_TAG[tag] * count)
        if text and open_paragraphs:
            paragraphs[-1].append(_WHITE_SPACE.sub(" ", text))
    return "\n\n".join(text for text in map("".join, paragraphs) if text.strip())
