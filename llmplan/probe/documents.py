"""The documents that a command probes. A model takes so long over each that they fit in memory."""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmplan.corpus.groups import names_as_written
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus, Document
from llmplan.counting.collect import natural_order
from llmplan.counting.lengths import Group
from llmplan.counting.sample import positions_by_group
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.options import DocumentOptions
from llmplan.units import listing, plural

MOST_GROUPS_NOTED = 5

EMPTY_LEFT_OUT = NoteKind(
    Importance.CAVEAT,
    "Left out {documents} with no text.",
    methods="We left out {documents} with no text.",
)
SAMPLED = NoteKind(
    Importance.CAVEAT,
    "The figures come from a random sample of {drawn:,} of the {documents:,} documents.",
)
GROUPS_MISSED = NoteKind(
    Importance.WARNING, "The sample has no document of {groups}.", advice="Raise {--sample}."
)


@dataclass(frozen=True)
class ProbedCorpus:
    """The documents that have text, or a sample of them, and what they were read from."""

    documents: Sequence[Document]  # in the corpus's order
    sizes: Mapping[Group, int]  # documents before any sampling; the key None is the whole corpus
    utf8_bytes: Mapping[Group, int]  # likewise
    notes: Sequence[Note]
    hashes: Mapping[str, str]  # each input's SHA-256, by its name
    files: Sequence[Path]  # which no output may replace
    packages: Sequence[str]  # the readers whose version could change the documents

    def positions_by_group(self) -> dict[Group, list[int]]:
        """Return where each group's documents are, with the whole corpus first.

        A group from which a sample drew nothing has an empty list.
        """
        positions = positions_by_group(document.group for document in self.documents)
        groups = sorted((group for group in self.sizes if group is not None), key=natural_order)
        return {group: positions.get(group, []) for group in (None, *groups)}


def open_corpus(options: DocumentOptions, root: Path = Path()) -> Corpus:
    """Return the corpus that the options name, not yet read. Relative paths start at `root`."""
    if options.words:
        return Corpus(CorpusOptions(texts=options.words), ids=True)
    return Corpus(options, ids=True, root=root)


def read_documents(
    options: DocumentOptions,
    corpus: Corpus | None = None,
    is_empty: Callable[[Document], bool] = lambda document: not document.text,
) -> ProbedCorpus:
    """Return the documents of a corpus or of --words. A caller that has opened it gives it here."""
    corpus = corpus or open_corpus(options)
    sizes: Counter[Group] = Counter()
    utf8_bytes: Counter[Group] = Counter()
    empty = 0

    def with_text() -> Iterator[Document]:
        nonlocal empty
        for document in corpus.documents():
            if is_empty(document):
                empty += 1
                continue
            for group in {None, document.group}:
                sizes[group] += 1
                utf8_bytes[group] += len(document.text.encode())
            yield document._replace(id=document.text) if options.words else document

    if options.sample:
        documents = _random_sample(with_text(), options.sample, options.seed)
    else:
        documents = list(with_text())

    notes = corpus.notes()
    if not documents:
        raise InputError("The corpus has no document with any text.")
    if empty:
        notes.append(EMPTY_LEFT_OUT.note(documents=plural(empty, "document")))

    # Only the whole corpus shows whether a group is always spelt in the same way.
    names: dict[Group, str] = dict(names_as_written(corpus.log.groups).items())
    documents = [each._replace(group=names.get(each.group, each.group)) for each in documents]
    named_sizes = {names.get(group, group): size for group, size in sizes.items()}
    return ProbedCorpus(
        documents=documents,
        sizes=named_sizes,
        utf8_bytes={names.get(group, group): size for group, size in utf8_bytes.items()},
        notes=[*notes, *_sample_notes(documents, named_sizes)],
        hashes=corpus.hashes(),
        files=corpus.files,
        packages=corpus.packages(),
    )


def _sample_notes(documents: Sequence[Document], sizes: Mapping[Group, int]) -> Iterator[Note]:
    if len(documents) < sizes[None]:
        yield SAMPLED.note(drawn=len(documents), documents=sizes[None])
    drawn_groups = {None, *(document.group for document in documents)}
    if missed := sorted(str(group) for group in sizes.keys() - drawn_groups):
        yield GROUPS_MISSED.note(groups=listing(missed, most=MOST_GROUPS_NOTED))


def _random_sample(documents: Iterable[Document], size: int, seed: int) -> list[Document]:
    """Return a uniform sample, in the corpus's order, without ever holding more than the sample.

    Each document gets a random number, and those with the smallest numbers are kept.
    """
    # Python keeps the stream of `random()` fixed, so a lock verifies years later.
    generator = random.Random(seed)
    drawn = heapq.nsmallest(size, enumerate(documents), key=lambda _: generator.random())
    return [document for _, document in sorted(drawn, key=lambda pair: pair[0])]
