"""The parts of a web page that its own styles hide. Linked style sheets are never fetched."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cssselect2
import tinycss2

SCREEN_MEDIA = ("", "all", "screen", "only screen")
# Pages hide these until a script has run, which is not meant to hide their text.
ALWAYS_SHOWN = ("html", "body")
HIDING_VALUES = {("display", "none"), ("visibility", "hidden"), ("visibility", "collapse")}


class Declaration(NamedTuple):
    """One setting of `display` or `visibility`."""

    name: str
    value: str
    is_important: bool


def remove_hidden_text(root: Any) -> bool:
    """Take all text that is not displayed or not visible out of a page. Return whether any was."""
    rules = _rules_of_page(root)
    invisible = set()
    not_displayed = []
    for element in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
        node = element.etree_element
        if node.tag in ALWAYS_SHOWN:
            continue
        style = _style_of(element, rules)
        if style.get("display") == "none":
            not_displayed.append(node)
        # Unlike display, visibility is inherited, and an element can take it back.
        visibility = style.get("visibility")
        is_inherited = node.getparent() in invisible and visibility != "visible"
        if is_inherited or ("visibility", visibility) in HIDING_VALUES:
            invisible.add(node)

    removed = []
    for node in not_displayed:
        removed += node.itertext()
        node.clear(keep_tail=True)
        node.set("hidden", "")
    for node in invisible:
        removed += [node.text, *(child.tail for child in node)]
        node.text = " "  # it still takes up room, which parts the words around it
        for child in node:
            child.tail = " "
    return any(text and not text.isspace() for text in removed)


def _style_of(element: Any, rules: Any) -> dict[str, str]:
    """Return an element's display and visibility. See https://www.w3.org/TR/css-cascade-4/."""
    declarations = []
    for _, _, pseudo_element, matched in rules.match(element):  # the most specific comes last
        if not pseudo_element:
            declarations += matched
    declarations += _declarations(element.etree_element.get("style", ""))
    declarations.sort(key=lambda declaration: declaration.is_important)
    return {declaration.name: declaration.value for declaration in declarations}


def _rules_of_page(root: Any) -> Any:
    """Return a matcher of the rules in a page's <style> elements that show or hide anything."""
    matcher = cssselect2.Matcher()
    for sheet in root.iter("style"):
        if any(True for _ in sheet.iterancestors("noscript", "template")):
            continue
        rules = tinycss2.parse_stylesheet(sheet.text or "")
        for selectors, declarations in _screen_rules(rules, [sheet.get("media", "")]):
            try:
                for selector in cssselect2.compile_selector_list(selectors):
                    matcher.add_selector(selector, declarations)
            except cssselect2.SelectorError:
                continue  # a browser, too, passes over a rule that it does not know
    return matcher


def _screen_rules(
    rules: Iterable[Any], media: list[str]
) -> Iterator[tuple[Any, list[Declaration]]]:
    """Yield the selectors and declarations of the rules that hold on a screen.

    Text that only some screens show is counted, so a rule for those may show text but not hide it.
    """
    media = [query.strip().lower() for query in media]
    if "print" in media:
        return
    holds_on_every_screen = all(map(_is_every_screen, media))
    for rule in rules:
        if rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
            inner_rules = tinycss2.parse_rule_list(rule.content)
            yield from _screen_rules(inner_rules, [*media, tinycss2.serialize(rule.prelude)])
        elif rule.type == "qualified-rule":
            declarations = _declarations(rule.content)
            if not holds_on_every_screen:
                declarations = [each for each in declarations if not _hides(each)]
            if declarations:
                yield rule.prelude, declarations


def _is_every_screen(query: str) -> bool:
    return any(medium.strip() in SCREEN_MEDIA for medium in query.split(","))


def _hides(declaration: Declaration) -> bool:
    return (declaration.name, declaration.value) in HIDING_VALUES


def _declarations(block: Any) -> list[Declaration]:
    """Return the settings of display and visibility in a rule's block or a style attribute."""
    declarations = []
    for item in tinycss2.parse_blocks_contents(block) if block else []:
        if item.type == "declaration" and item.lower_name in ("display", "visibility"):
            value = " ".join(token.lower_value for token in item.value if token.type == "ident")
            declarations.append(Declaration(item.lower_name, value, item.important))
    return declarations
