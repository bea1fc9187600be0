"""XML and TEI: the whole file as one document, or a document for each `--element`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lxml import etree

from llmplan.corpus import nested
from llmplan.corpus.columns import USUAL_TEXT_NAMES, folded_name
from llmplan.corpus.markup import (
    TagRole,
    local_name,
    refuse_entity,
    roles_by_tag,
    running_text,
)
from llmplan.corpus.readers.xml_events import MemoryGuard, parsing
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

TEI_ROLES = roles_by_tag(
    {
        TagRole.SKIP: "teiHeader note incident kinesic vocal gap del fw figDesc linkGrp standOff "
        "facsimile",
        TagRole.WORD: "s cell pb cb pause",
        TagRole.LINE: "l lb item row speaker",
        TagRole.BLOCK: "p ab u sp div head lg list table text body front back opener closer stage",
        TagRole.INLINE: "w pc c hi name persName placeName orgName date num choice corr expan reg "
        "phr",
    }
)
# Inside TEI's <choice>, these hold the reading that the editor replaced.
REPLACED_READINGS = {"sic", "abbr", "orig"}
# A child with one of these names holds an element's text. A <sentence> is only a piece of it.
TEXT_FIELD_NAMES = USUAL_TEXT_NAMES - {"sentence", "paragraph"}

TAGS_SUGGESTED = 6  # in a note
TAGS_LISTED = 20  # in an error
RECORD_OVERHEAD = 200  # roughly the bytes of a record's other fields

TEI_ANNOTATIONS = NoteKind(
    Importance.CAVEAT,
    "Left out the TEI header, notes, deletions and incidents of {files}.",
    methods="We left out the TEI header, notes, deletions and incidents of {files}.",
)
REPEATED_ELEMENTS = NoteKind(
    Importance.DETAIL, "{--element} makes a document of each part of {files}, such as {detail}."
)


def read(reading: Reading) -> Records:
    """Yield a record for each element that is asked for, or else the file as one record."""
    if reading.element:
        reading.section = f"each <{reading.element.strip('<>/')}>"
        yield from nested.read_trees(reading, _element_trees(reading, reading.element))
        return
    if reading.request.named:
        column = reading.request.named[0]
        problem = Wording(
            "to use {column!r}, name the element that has it with {--element}.", column=column
        )
        raise reading.error(problem, about=column)
    with parsing(reading, MemoryGuard(reading)) as events:
        _, root = next(events)
        for _ in events:
            pass
    if reading.is_whole_corpus:
        _suggest_elements(reading, root)
    yield from reading.one_document(_text_of(reading, root, _detect_tei(reading, root)))


def _suggest_elements(reading: Reading, root: Any) -> None:
    tags = Counter(local_name(node.tag) for node in root.iterdescendants(etree.Element))
    commonest = tags.most_common(TAGS_SUGGESTED)
    if repeated := [f"{tag} ({count:,})" for tag, count in commonest if count > 1]:
        reading.note(REPEATED_ELEMENTS, detail=listing(repeated))


def _element_trees(reading: Reading, element: str) -> nested.Trees:
    """Yield the fields of each element of this name, with its line and its rough size.

    The text is either all that the element holds, as in <u>Yes</u>, or one of its fields, as in
    <row><party>A</party><body>Yes</body></row>. The first element decides which for the whole file.
    """
    is_first = True
    all_is_text = False
    first_lacks_text = False
    for node, is_tei in _find_elements(reading, element):
        fields = _fields_of(reading, node, is_tei)
        if is_first:
            is_first = False
            is_prose = is_tei or _has_own_text(node)
            all_is_text = is_prose or TEXT_FIELD_NAMES.isdisjoint(map(folded_name, fields))
            first_lacks_text = not is_prose and "text" not in fields
        if all_is_text:
            if first_lacks_text and "text" in fields:
                problem = Wording(
                    "this <{tag}> has a text field and the first has none. Give the first an "
                    "empty one, or use {--element} text.",
                    tag=local_name(node.tag),
                )
                raise reading.error(problem, node.sourceline)
            fields["text"] = _text_of(reading, node, is_tei)
        yield node.sourceline, fields, len(str(fields.get("text", ""))) + RECORD_OVERHEAD


def _find_elements(reading: Reading, element: str) -> Iterator[tuple[Any, bool]]:
    """Yield each element of this name and whether the file is TEI, and free it afterwards.

    An element inside another of the same name is part of that one, so that no text counts twice.
    """
    name = element.strip("<>/").rpartition(":")[2].casefold()
    tags_seen: Counter[str] = Counter()
    is_tei = False
    open_element = None
    any_found = False
    guard = MemoryGuard(reading)
    with parsing(reading, guard) as events:
        for event, node in events:
            if open_element is not None and node is not open_element:
                continue
            if event == "start":
                if not tags_seen:  # this is the root
                    is_tei = _detect_tei(reading, node)
                tag = local_name(node.tag)
                tags_seen[tag] += 1
                if tag.casefold() == name and not (is_tei and _is_inside_skipped_tag(node)):
                    open_element = node
                continue
            if open_element is not None:
                yield node, is_tei
                any_found = True
                open_element = None
            _free(reading, node)
            guard.reset()
    if not any_found:
        problem = Wording(
            "has no <{element}> for {--element}. Its elements include {tags}.",
            element=element,
            tags=listing([tag for tag, _ in tags_seen.most_common(TAGS_LISTED)]),
        )
        raise reading.error(problem, about=element)


def _free(reading: Reading, node: Any) -> None:
    """Drop a finished element and those before it, so that a file may be larger than memory."""
    for child in node:
        refuse_entity(reading, child)
    node.clear()
    parent = node.getparent()
    if parent is None:
        return
    while (previous := node.getprevious()) is not None:
        refuse_entity(reading, previous)
        parent.remove(previous)


def _fields_of(reading: Reading, node: Any, is_tei: bool) -> dict[str, Any]:
    """Return an element's attributes, its children, and the attributes that it inherits."""
    fields: dict[str, Any] = {local_name(key): value for key, value in node.attrib.items()}
    # In TEI the children are pieces of the text, which are not worth reading twice unasked.
    request = reading.request
    if not is_tei or request.named or request.slots or request.all_columns:
        fields |= _child_fields(reading, node, is_tei)
    for ancestor in node.iterancestors():
        for key, value in ancestor.attrib.items():
            name = local_name(key)
            fields.setdefault(f"{local_name(ancestor.tag)}.{name}", value)
            # An ancestor's id or text must not pass for the element's own.
            if name != "id" and folded_name(name) not in USUAL_TEXT_NAMES:
                fields.setdefault(name, value)
    return fields


def _child_fields(reading: Reading, node: Any, is_tei: bool) -> dict[str, Any]:
    """Return the text and attributes of each child, as a list where several share a tag."""
    values_by_name: dict[str, list[str]] = {}
    for child in node.iterchildren(etree.Element):
        tag = local_name(child.tag)
        values_by_name.setdefault(tag, []).append(_text_of(reading, child, is_tei))
        for key, value in child.attrib.items():
            values_by_name.setdefault(f"{tag}.{local_name(key)}", []).append(value)
    return {
        name: values[0] if len(values) == 1 else values for name, values in values_by_name.items()
    }


def _detect_tei(reading: Reading, root: Any) -> bool:
    """Return whether the file is TEI, and if it is, note what will be left out of it."""
    is_tei = "tei-c.org" in root.tag or local_name(root.tag).lower().startswith("tei")
    if is_tei:
        reading.note(TEI_ANNOTATIONS)
    return is_tei


def _is_inside_skipped_tag(node: Any) -> bool:
    tags = (local_name(ancestor.tag) for ancestor in node.iterancestors())
    return any(TEI_ROLES.get(tag) is TagRole.SKIP for tag in tags)


def _has_own_text(node: Any) -> bool:
    """Return whether an element has any text outside its children."""
    texts = [node.text, *(child.tail for child in node)]
    return any(text and not text.isspace() for text in texts)


def _text_of(reading: Reading, root: Any, is_tei: bool) -> str:
    """Return an element's running text. Outside TEI, one without children stays as it stands."""
    if not is_tei and len(root) == 0:
        return root.text or ""
    has_own_text: dict[Any, bool] = {}  # by parent, so that each is looked at once

    def role_of(node: Any) -> TagRole:
        tag = local_name(node.tag)
        parent = node.getparent()
        if is_tei and tag in REPLACED_READINGS and local_name(parent.tag) == "choice":
            return TagRole.SKIP
        if is_tei and tag in TEI_ROLES:
            return TagRole.INLINE if node.get("break") == "no" else TEI_ROLES[tag]
        if tag == "p":
            return TagRole.BLOCK
        if tag == "br":
            return TagRole.LINE
        # A tag amid text marks up a phrase, and one among other tags is a block.
        if parent not in has_own_text:
            has_own_text[parent] = _has_own_text(parent)
        return TagRole.INLINE if has_own_text[parent] else TagRole.BLOCK

    return running_text(reading, root, role_of)
