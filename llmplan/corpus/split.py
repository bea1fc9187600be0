"""`--split`: each paragraph or sentence as a document."""

import re
from collections.abc import Iterable, Iterator

from llmplan.corpus import sentence_rules
from llmplan.corpus.documents import Document, with_cells
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import CorpusOptions
from llmplan.errors import InputError, suggest
from llmplan.notes import Importance, NoteKind
from llmplan.options import LONGEST_QUOTED
from llmplan.wording import Wording

SPLIT_TEXTS = NoteKind(Importance.DETAIL, "Split {count} by {detail}.")
NO_BLANK_LINE = NoteKind(
    Importance.WARNING,
    "A paragraph ends at a blank line, so {count} with only single line ends stayed whole.",
)
OWN_RULES = NoteKind(
    Importance.DETAIL,
    "Found the sentences of {count} by the rules for {detail}.",
    methods="We found the sentences of {count} with sentencex's rules for {detail}.",
)
RULES_ASSUMED = NoteKind(
    Importance.CHOICE,
    "Found the sentences of {count} by the rules for {detail}.",
    advice="{--language} names another language.",
    methods="We found the sentences of {count} with sentencex's rules for {detail}.",
)
RULES_BORROWED = NoteKind(
    Importance.CAVEAT,
    "Found the sentences of {count} by the rules for {detail}, since there are none for the "
    "language that {--language} gives. An abbreviation may be taken for a sentence's end.",
    methods="We found the sentences of {count} with sentencex's rules for {detail}, since it has "
    "none for their language.",
)

# A line that holds at most white space, or Unicode's own paragraph separator.
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")


def split_documents(
    documents: Iterable[Document], options: CorpusOptions, log: ReadLog, file: str
) -> Iterator[Document]:
    """Yield each paragraph or sentence as a document. An empty document stays as it is.

    If --language names a column, each document must have that as its last cell, which is taken off.
    """
    assert options.split
    language = options.language
    has_language_cell = options.language_column is not None
    texts_split = 0
    for document in documents:
        cells = document.cells
        if has_language_cell:
            cells, language = cells[:-1], cells[-1]
        pieces = _paragraphs(document.text)
        if not pieces:
            yield _document(document.text, document.id, document.group, cells)
            continue
        texts_split += 1
        if options.split == "sentence":
            pieces = _sentences(pieces, language, log, file)
        elif len(pieces) == 1 and "\n" in pieces[0]:
            log.add(NO_BLANK_LINE, file, count=1, noun="text")
        for number, piece in enumerate(pieces, 1):
            piece_id = f"{document.id}#{number}" if document.id else ""
            yield _document(piece, piece_id, document.group, cells)
    log.add(SPLIT_TEXTS, file, count=texts_split, noun="text", detail=options.split)


def unknown_language(name: str, file: str = "texts=") -> InputError:
    """Return the error for a value of --language that is neither a language nor a column."""
    message = Wording(
        "{--language}: {name!r} is neither a column of {file} nor a language with rules for "
        "sentences.{hint} Give any other language by its code, such as hu.",
        name=name[:LONGEST_QUOTED],
        file=file,
        hint=suggest(name, sentence_rules.CODES),
    )
    return InputError(message, about=name)


def _document(text: str, id: str, group: str | None, cells: tuple[str, ...]) -> Document:
    return with_cells(text, id, group, cells) if cells else Document(text, id, group)


def _paragraphs(text: str) -> list[str]:
    return [piece for piece in map(str.strip, _PARAGRAPH_BREAK.split(text)) if piece]


def _sentences(paragraphs: list[str], language: str | None, log: ReadLog, file: str) -> list[str]:
    """Return the sentences of one text's paragraphs, and log by whose rules they were found."""
    own_rules = sentence_rules.language_with_rules(language or "")
    kind = OWN_RULES
    if own_rules is None:
        kind = RULES_ASSUMED if language is None else RULES_BORROWED
    sentences = []
    for paragraph in paragraphs:
        rules = own_rules or sentence_rules.language_by_script(paragraph)
        sentences += sentence_rules.sentences_in(paragraph, rules)
        log.add(kind, file, count=1, noun="paragraph", detail=rules)
    return sentences
