"""The running text of an XML or HTML tree, as a reader of the page would see it."""

import re
import zipfile
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any

from lxml import etree

from llmplan.corpus import limits, streams
from llmplan.corpus.reading import Reading
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

# No entity is expanded and nothing is fetched. `huge_tree` allows a text above 10 MB.
SAFE_PARSING = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}
LONGEST_ENTITY_SHOWN = 40  # characters of its name
_RESOLVING_COMMAND = "xmllint --noent --loaddtd"  # another program's options, not keys of a plan

WORD_MARGINS = NoteKind(
    Importance.CAVEAT,
    "Left out the notes, comments, headers and footers of {files}.",
    methods="We left out the notes, comments, headers and footers of {files}.",
)


class TagRole(Enum):
    """What a tag does to the text in and around it."""

    INLINE = auto()  # nothing, as <b>
    WORD = auto()  # puts a space around it, as a table's cell
    LINE = auto()  # puts it on a line of its own
    BLOCK = auto()  # makes it a paragraph
    VERBATIM = auto()  # makes it a paragraph whose white space is kept, as <pre>
    SKIP = auto()  # hides it


_GAP_AROUND = {
    TagRole.WORD: " ",
    TagRole.LINE: "\n",
    TagRole.BLOCK: "\n\n",
    TagRole.VERBATIM: "\n\n",
}
_GAP_WIDTHS = {"": 0, " ": 1, "\n": 2, "\n\n": 3}
_WHITE_SPACE = re.compile(r"[ \t\r\n\f]+")  # a no-break space is text, and stays


def roles_by_tag(tags_by_role: Mapping[TagRole, str]) -> dict[str, TagRole]:
    """Return each tag's role, given each role's tags with spaces between them."""
    return {tag: role for role, tags in tags_by_role.items() for tag in tags.split()}


def local_name(name: object) -> str:
    """Return a tag or an attribute without its namespace, or '' for a node that has no tag."""
    return name.rpartition("}")[2] if isinstance(name, str) else ""


def check_tag_count(reading: Reading, count: int, remedy: str | Wording = "Split it") -> None:
    """Refuse a document that has too many tags to hold in memory."""
    if count > limits.MAX_TAGS:
        problem = Wording(
            "one document is past the limit of {limit:,} tags. {remedy}.",
            limit=limits.MAX_TAGS,
            remedy=remedy,
        )
        raise reading.error(problem)


def parse_office_part(reading: Reading, archive: zipfile.ZipFile, name: str) -> Any:
    """Return the root of an XML file inside a Word or OpenDocument file."""
    with archive.open(name) as part:
        what = f"an unpacked {reading.source.read_as.label} document"
        xml = streams.copy_to_memory(part, reading.source, limits.MAX_DOCUMENT, what)
    check_tag_count(reading, xml.getvalue().count(b"<"))
    return etree.parse(xml, etree.XMLParser(**SAFE_PARSING)).getroot()


def refuse_entity(reading: Reading, node: Any) -> None:
    """Refuse a node that is an entity, since to pass over it would drop text unnoticed."""
    if node.tag is etree.Entity:
        raise unresolved_entity(reading, node.name, node.getparent().sourceline)


def unresolved_entity(reading: Reading, name: str, line: int) -> InputError:
    """Return the error for an entity whose text is not in the file itself."""
    problem = Wording(
        "uses the entity &{name};, whose text is not at the top of this file, and no other file is "
        "opened. Write the text in its place ({command} does, for a file that you trust).",
        name=name[:LONGEST_ENTITY_SHOWN],
        command=_RESOLVING_COMMAND,
    )
    return reading.error(problem, line)


def running_text(reading: Reading, root: Any, role_of: Callable[[Any], TagRole]) -> str:
    """Return a tree's text, with runs of white space as one space and blocks as paragraphs."""
    text = _RunningText()
    open_roles = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, node in walk:
        if event == "start":
            refuse_entity(reading, node)
            role = TagRole.BLOCK if node is root else role_of(node)
            open_roles.append(role)
            text.open_tag(node, role)
            if role is TagRole.SKIP:
                walk.skip_subtree()
            else:
                text.joined |= node.get("join") in ("left", "both")
                text.add(node.text)
        else:
            text.close_tag(open_roles.pop())
            if node is not root:
                text.joined |= node.get("join") in ("right", "both")
                text.add(node.tail)
    return "".join(text.pieces)


class _RunningText:
    """Gathers pieces of text. Between two goes the widest gap that any tag or space calls for."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        # In TEI that has a tag for each word, `join` says that no space comes before the next.
        self.joined = False
        self._gap = ""
        self._verbatim_depth = 0

    def open_tag(self, node: Any, role: TagRole) -> None:
        """Take in the start of an element."""
        if role is TagRole.VERBATIM:
            self._verbatim_depth += 1
        if role is TagRole.LINE and self._gap == "\n" and local_name(node.tag) == "br":
            self._widen_gap("\n\n")  # two line breaks in a row make a paragraph
        else:
            self._widen_gap(_GAP_AROUND.get(role, ""))

    def close_tag(self, role: TagRole) -> None:
        """Take in the end of an element."""
        if role is TagRole.VERBATIM:
            self._verbatim_depth -= 1
        self._widen_gap(_GAP_AROUND.get(role, ""))

    def add(self, text: str | None) -> None:
        """Take in the text between two tags."""
        if not text:
            return
        if self._verbatim_depth:
            self._append(text.strip("\n"))
            return
        spaced = _WHITE_SPACE.sub(" ", text)
        if spaced.startswith(" "):
            self._widen_gap(" ")
        self._append(spaced.strip(" "))
        if spaced.endswith(" "):
            self._widen_gap(" ")

    def _append(self, words: str) -> None:
        if not words:
            return
        if self.pieces and not (self.joined and self._gap == " "):
            self.pieces.append(self._gap)
        self.pieces.append(words)
        self.joined = False
        self._gap = ""

    def _widen_gap(self, gap: str) -> None:
        if _GAP_WIDTHS[gap] > _GAP_WIDTHS[self._gap]:
            self._gap = gap
