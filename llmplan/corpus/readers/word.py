"""The body of a Word file, tables and text boxes included, with tracked changes accepted."""

import codecs
import email
import io
import posixpath
import re
import zipfile
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from llmplan.corpus import limits, streams
from llmplan.corpus.markup import WORD_MARGINS, local_name, parse_office_part, refuse_entity
from llmplan.corpus.readers import news
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

SKIPPED_TAGS = {
    "del",  # a tracked deletion
    "moveFrom",  # the old place of text that was moved
    "Fallback",  # a text box over again, for old versions of Word
    "pPr",  # a paragraph's settings, whose <tab> is a tab stop and not a tab
    "rt",  # a guide to pronunciation, set above the text
}
CHARACTERS_BY_TAG = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
BYTES_SEARCHED = 2**20  # of a part in the margins, to see whether it holds any text
DEEPEST_EMBEDDING = 10  # of Word files inside one another
_BODY_PART = re.compile(r"word/document\d*\.xml")
# A Word file saved as one XML file would pass for a web page, with its pictures as text.
_WORD_AS_XML = re.compile(rb"<(pkg:package|w:wordDocument)\b")
_MARGIN_PART = re.compile(r"word/(foot|endnotes|header|comments)")

EMBEDDED_PARTS = NoteKind(
    Importance.DETAIL,
    "Counted the text of {count} in {files}.",
    in_release_0_1="llmplan 0.1 left such parts out.",
)


def read(reading: Reading) -> Records:
    """Yield the file as one record, unless it is an export of articles."""
    with reading.open_seekable() as stream, reading.library_errors("Save it again as .docx"):
        text = _WordText(reading).of_file(stream, depth=0)
    yield from news.documents(reading, text)


class _WordText:
    """Gets the text of a Word file and of the files embedded in it, which share one limit."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._embedded_bytes = 0

    def of_file(self, stream: IO[bytes], depth: int) -> str:
        """Return the paragraphs that are not blank, with a blank line between them."""
        archive = streams.open_office_file(stream, self._reading.source)
        name = next(filter(_BODY_PART.fullmatch, archive.namelist()), "word/document.xml")
        if depth:
            self._count_embedded(archive, name)
        body = parse_office_part(self._reading, archive, name)
        if _has_text_in_margins(archive):
            self._reading.note(WORD_MARGINS)
        has_embedded = next(body.iter("{*}altChunk"), None) is not None
        parts_by_id = _related_parts(self._reading, archive, name) if has_embedded else {}

        paragraphs: list[list[str]] = [[]]
        walk = etree.iterwalk(body, events=("start", "end"))
        for event, node in walk:
            refuse_entity(self._reading, node)
            tag = local_name(node.tag)
            if tag == "p":
                # A new one begins at the end tag too, as a text box puts paragraphs inside others.
                paragraphs.append([])
            elif event == "end":
                continue
            elif tag in SKIPPED_TAGS:
                walk.skip_subtree()
            elif tag == "t":
                paragraphs[-1].append(node.text or "")
            elif tag in CHARACTERS_BY_TAG:
                paragraphs[-1].append(CHARACTERS_BY_TAG[tag])
            elif tag == "altChunk":
                part = parts_by_id.get(_relationship_id(node))
                paragraphs += [[self._of_embedded(archive, part, depth)], []]
        return "\n\n".join(text for text in map("".join, paragraphs) if text.strip())

    def _of_embedded(self, archive: zipfile.ZipFile, part: str | None, depth: int) -> str:
        """Return the text of an altChunk: a file that Word merges in when it opens the document."""
        from llmplan.corpus.readers import html, mail, rtf

        reading = self._reading
        if part is None or part not in archive.namelist():
            raise reading.error(f"lacks its embedded part {part or ''!r}. Export it again.")
        if depth >= DEEPEST_EMBEDDING:
            raise reading.error(
                f"embeds files past the limit of {DEEPEST_EMBEDDING} levels. Save it again in Word."
            )
        self._count_embedded(archive, part)
        reading.note(EMBEDDED_PARTS, count=1, noun="embedded part")
        content = archive.read(part)
        if content.startswith(b"PK"):
            return self.of_file(io.BytesIO(content), depth + 1)
        if content.startswith(b"{\\rtf"):
            return rtf.text_of(reading, content)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = content.decode("utf-16").encode()
        if _WORD_AS_XML.search(content):
            raise reading.error(f"embeds {part!r} as Word XML. Save it again in Word.")
        # Anything above a web archive's headers would turn them into its text.
        message = content.removeprefix(codecs.BOM_UTF8).lstrip()
        if part.lower().endswith((".mht", ".mhtml")) or message.startswith(b"MIME-Version:"):
            return mail.text_of_message(reading, email.message_from_bytes(message), part)
        text = html.decoded(reading, content)
        if part.lower().endswith(".txt"):
            return text.strip("\n")
        return html.visible_text(reading, text)

    def _count_embedded(self, archive: zipfile.ZipFile, part: str) -> None:
        self._embedded_bytes += archive.getinfo(part).file_size
        if self._embedded_bytes > limits.MAX_DOCUMENT:
            what = "the embedded parts of a Word document"
            raise streams.too_large(self._reading.source, limits.MAX_DOCUMENT, what)


def _has_text_in_margins(archive: zipfile.ZipFile) -> bool:
    """Return whether any note, comment, header or footer holds text."""
    for name in filter(_MARGIN_PART.match, archive.namelist()):
        with archive.open(name) as part:
            if b"</w:t>" in part.read(BYTES_SEARCHED):
                return True
    return False


def _related_parts(reading: Reading, archive: zipfile.ZipFile, body_name: str) -> dict[str, str]:
    """Return the name of each part that the body refers to, by the id that it uses."""
    folder, name = posixpath.split(body_name)
    parts = {}
    for relationship in parse_office_part(reading, archive, f"{folder}/_rels/{name}.rels"):
        target = posixpath.join("/", folder, unquote(relationship.get("Target", "")))
        parts[relationship.get("Id")] = posixpath.normpath(target).lstrip("/")
    return parts


def _relationship_id(node: Any) -> str:
    return next((value for key, value in node.attrib.items() if local_name(key) == "id"), "")
