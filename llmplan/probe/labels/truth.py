"""The researcher's own codes, in the column that --truth names."""

from collections import Counter
from collections.abc import Sequence

from llmplan.corpus.groups import plain_label
from llmplan.corpus.read import Corpus, Document
from llmplan.errors import InputError, suggest
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import LONGEST_QUOTED
from llmplan.units import listing, plural
from llmplan.wording import Wording

MOST_NAMED = 5  # codes or columns in a message
MOST_OTHER_CODES = 100  # with more, the column holds something else, such as ids

UNCODED = NoteKind(
    Importance.CAVEAT,
    "Agreement leaves out {documents} with no code.",
    methods="Agreement leaves out {documents} with no code.",
)
OTHER_CODES = NoteKind(
    Importance.WARNING,
    "Counted against the model {documents} with a code that is no label: {codes}.",
    advice="Spell the codes as the labels, or leave them blank.",
    methods="We counted as disagreements {documents} with a code that is no label ({codes}).",
)
TRUTH_IN_PROMPT = NoteKind(
    Importance.WARNING, "The prompt holds {{{column}}}, so the model is shown the true code."
)


def find_truth_column(corpus: Corpus, name: str) -> str:
    """Return the column of codes as the corpus spells it."""
    found = corpus.find_columns([name])
    if name in found.columns:
        return found.columns[name]
    hint = suggest(name, found.header)
    if found.header and not hint:
        hint = f" The columns are {listing(found.header, most=MOST_NAMED)}."
    message = Wording("{--truth}: the corpus has no column {name!r}.{hint}", name=name, hint=hint)
    raise InputError(message, about=name)


def read_codes(
    documents: Sequence[Document], position: int, labels: Sequence[str]
) -> tuple[list[str], list[Note]]:
    """Return each document's code, from its cell at this position, and the notes on them.

    A blank code is "". One that is a label but for its letter case, or 1.0 for 1, is that label.
    """
    spellings = {_folded(label): label for label in labels}
    cells = [document.cells[position].strip() for document in documents]
    codes = [cell if cell in labels else spellings.get(_folded(cell), cell) for cell in cells]

    others = Counter(code for code in codes if code and code not in labels)
    quoted = [repr(code[:LONGEST_QUOTED]) for code, _ in others.most_common()]
    named = listing(quoted, most=MOST_NAMED)
    if set(codes).isdisjoint(labels) or len(others) > MOST_OTHER_CODES:
        message = Wording(
            "{--truth} must hold the labels as {--labels} spells them, and it holds {codes}.",
            codes=named or "only blanks",
        )
        raise InputError(message)

    notes = []
    if others:
        notes.append(OTHER_CODES.note(documents=plural(others.total(), "document"), codes=named))
    if uncoded := codes.count(""):
        notes.append(UNCODED.note(documents=plural(uncoded, "document")))
    return codes, notes


def _folded(code: str) -> str:
    return plain_label(code).casefold()
