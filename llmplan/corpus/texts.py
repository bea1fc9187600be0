"""`texts=`: documents that a Python caller already holds."""

import hashlib
from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

from llmplan.corpus import limits
from llmplan.corpus.cells import as_text
from llmplan.corpus.documents import Document
from llmplan.corpus.log import ReadLog
from llmplan.corpus.readers.data import PANDAS_MISSING_TYPES, with_whole_characters
from llmplan.corpus.readers.json import HALF_CHARACTERS
from llmplan.errors import InputError

TEXTS_NAME = "texts"  # stands where a file's name would, in notes and among the inputs' hashes


def documents_from_texts(texts: Iterable[Any], log: ReadLog, ids: bool) -> Iterator[Document]:
    """Yield a document for each text, and log the hash of them all once the last has passed."""
    digest = hashlib.sha256()
    for number, item in enumerate(texts, 1):
        text = item if type(item) is str else _item_as_text(item, number)
        if len(text) > limits.MAX_DOCUMENT:
            raise InputError(
                f"texts, item {number}: past the limit of {limits.MAX_DOCUMENT:,} characters."
            )
        try:
            encoded = text.encode()
        except UnicodeEncodeError:
            text = with_whole_characters(text)
            encoded = text.encode()
            log.add(HALF_CHARACTERS, TEXTS_NAME, count=1, noun="record", place=f"item {number}")
        # With each length in the hash, ["ab", "c"] differs from ["a", "bc"].
        digest.update(b"%d:%b" % (len(encoded), encoded))
        yield Document("" if text.isspace() else text, str(number) if ids else "", None)
    log.hashes[TEXTS_NAME] = digest.hexdigest()


def _item_as_text(item: Any, number: int) -> str:
    if hasattr(item, "as_py"):  # a pyarrow scalar
        item = item.as_py()
    if item is None or type(item).__name__ in PANDAS_MISSING_TYPES:
        return ""
    if isinstance(item, str | Number):
        return str(as_text(item))
    raise InputError(f"texts, item {number}: a {type(item).__name__}, where a string is needed.")
