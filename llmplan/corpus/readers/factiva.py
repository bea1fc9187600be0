"""Factiva's exports: a web page, or the text of an RTF, Word or PDF file.

Each article is a run of lines:

    headline | byline | 350 words | date | source | Copyright | body | Document ABC...

With "Full Article plus Indexing", each field follows a code, such as HD for the headline.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading

COLUMN_BY_CODE = {
    "HD": "headline",
    "BY": "byline",
    "PD": "date",
    "SN": "source",
    "SE": "section",
    "LA": "language",
    "WC": "length",
}
BODY_CODES = ("LP", "TD")  # the lead paragraphs, and the rest
OTHER_CODES = "CLM CR ET SC NGC GC ED PG VOL CY CT RF ART CO IN NS RE IPC IPD PUB AN"
MOST_LINES_IN_HEAD = 12  # from the count of words to the copyright

# An article ends with its accession number: a source's code, a date and a serial number.
_NUMBER = re.compile(r"Do[ck]umento? [A-Za-z\d]{8}[12]\d{7}[a-z\d]{9}")
_ACCESSION = export.whole_line(rf"(?:AN\s+)?{_NUMBER.pattern}")
_WORD_COUNT = export.whole_line(
    r"(?:WC\s+)?\d[\d,. ]* (?:words|mots|Wörter|palabras|parole|palavras)"
)
_ANY_CODE = "|".join([*COLUMN_BY_CODE, *BODY_CODES, *OTHER_CODES.split()])
_CODE = re.compile(rf"^[^\S\n]*({_ANY_CODE})(?:\t|[^\S\n]*$)", re.MULTILINE)
# In a PDF only a space follows a code. A line of the body may open with "IN " or "LA " too.
_SPACED_WORD_COUNT = re.compile(r"^ *WC +\d", re.MULTILINE)
_SPACED_LEAD = re.compile(r"^ *LP\s", re.MULTILINE)
_SPACED_CODE_IN_HEAD = re.compile(rf"^ *({_ANY_CODE}) +", re.MULTILINE)
_SPACED_CODE_BELOW = re.compile(r"^ *(TD|IPC|IPD|(?:CO|IN|NS|RE)(?= +\w+ :)) +", re.MULTILINE)
_FOOTER = re.compile(r"^Page \d+ of \d+ © \d{4} Factiva, Inc\..*\n*", re.MULTILINE)
_COPYRIGHT = re.compile(r"copyright|©|\(c\)|rights reserved", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d\b")
_LANGUAGE_CLASS = re.compile(r"[a-z]{2,4}[Aa]rticle")  # enArticle, or enarticleParagraph


def is_export(text: str) -> bool:
    """Return whether a text has an article's count of words, and then its accession number."""
    # Every text file comes through here, and this test is far quicker than those of whole lines.
    if not _NUMBER.search(text):
        return False
    accession = _ACCESSION.search(text)
    return bool(accession and _WORD_COUNT.search(text, 0, accession.start()))


def articles(reading: Reading, text: str) -> Iterator[dict[str, str]]:
    """Yield the columns of each article in an export's text."""
    *whole_articles, rest = _ACCESSION.split(_FOOTER.sub("", text))
    for article in whole_articles:
        _, *codes_and_values = _CODE.split(_with_tabs_after_codes(article))
        fields = list(zip(codes_and_values[::2], codes_and_values[1::2], strict=True))
        if any(code == "WC" for code, _ in fields):
            body = [value.strip() for code, value in fields if code in BODY_CODES]
            yield {**_coded_columns(fields), "text": "\n\n".join(filter(None, body))}
        else:
            yield _uncoded_columns(article)
    # A summary of the search may follow the last article, but it has no such fields.
    if _WORD_COUNT.search(rest) or "HD" in _CODE.findall(rest):
        place = f"article {len(whole_articles) + 1}"
        raise export.damaged(reading, place, "no accession number ends it")


def _with_tabs_after_codes(article: str) -> str:
    """Return an article with a tab after each code, if it has only spaces there."""
    lead = _SPACED_LEAD.search(article)
    if not lead or not _SPACED_WORD_COUNT.search(article, 0, lead.start()):
        return article
    head = _SPACED_CODE_IN_HEAD.sub(r"\1\t", article[: lead.start()])
    body_and_index = _SPACED_CODE_BELOW.sub(r"\1\t", article[lead.end() :])
    return f"{head}LP\t{body_and_index}"


def article_nodes(page: Any) -> list[Any]:
    """Return the element of each article on a web page, or none if the page is not Factiva's."""
    nodes = [node for node in _of_class(page, "article") if node.tag == "div"]
    # In some layouts each article is wrapped in another element of the same class.
    nodes = [node for node in nodes if len(_of_class(node, "article")) == 1]
    paragraphs = [paragraph for node in nodes for paragraph in _of_class(node, "articleParagraph")]
    if not paragraphs:
        return []
    # Other sites use the same two classes for a page's one article.
    is_factiva = len(nodes) > 1 or _has_own_marks(nodes[0]) or _has_own_marks(paragraphs[0])
    return nodes if is_factiva else []


def _has_own_marks(node: Any) -> bool:
    """Return whether an element has a class for its language, or holds an accession number."""
    if any(map(_LANGUAGE_CLASS.match, node.get("class").split())):
        return True
    return any(map(_ACCESSION.match, node.itertext()))


def articles_on_page(
    reading: Reading, nodes: Sequence[Any], text_of: Callable[[Any], str], is_closed: bool
) -> Iterator[dict[str, str]]:
    """Yield the columns of each article's element. The page `is_closed` if it has its last tag."""
    if not is_closed:
        raise export.damaged(reading, f"article {len(nodes)}", "the page ends here, unclosed")
    for node in nodes:
        # The codes are cells of a table, each with its field in the next cell.
        cells = [cell for cell in _of_class(node, "index") if cell.getnext() is not None]
        codes = [(text_of(cell).strip(), cell.getnext()) for cell in cells]
        fields = [(code, text_of(value)) for code, value in codes if code in COLUMN_BY_CODE]
        columns = _coded_columns(fields) if fields else _uncoded_columns(text_of(node))
        paragraphs = [text_of(paragraph) for paragraph in _of_class(node, "articleParagraph")]
        yield {**columns, "text": "\n\n".join(filter(str.strip, paragraphs))}


def _of_class(root: Any, name: str) -> list[Any]:
    """Return the elements of a class, from the root itself down."""
    return [node for node in root.iter() if name in node.get("class", "").split()]


def _coded_columns(fields: Sequence[tuple[str, str]]) -> dict[str, str]:
    known = [(code, value) for code, value in fields if code in COLUMN_BY_CODE]
    return {COLUMN_BY_CODE[code]: " ".join(value.split()) for code, value in known}


def _uncoded_columns(article: str) -> dict[str, str]:
    """Return the columns of an article whose fields are known only by their places."""
    word_count = _WORD_COUNT.search(article)
    if not word_count:
        return {"text": article.strip()}
    below = article[word_count.end() :]
    head = list(islice(re.finditer(r"\S.*", below), MOST_LINES_IN_HEAD))
    values = [line[0].strip() for line in head if not _TIME_OF_DAY.match(line[0])]
    columns = dict(zip(["date", "source"], values, strict=False))
    columns["length"] = word_count[0]
    # A section may stand above the headline and a byline below it, but both tend to be shorter.
    above = article[: word_count.start()].strip().split("\n")
    columns["headline"] = max(above, key=len).strip()
    body_start = next((line.end() for line in head if _COPYRIGHT.search(line[0])), 0)
    return {**columns, "text": below[body_start:].strip()}
