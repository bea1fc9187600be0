"""What `similar`, `analogy` and `project` all do around their own formulas."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.probe.checkpoint import Checkpoint
from llmplan.probe.documents import ProbedCorpus, open_corpus, read_documents
from llmplan.probe.options import ProbeOptions
from llmplan.probe.outputs import check_outputs
from llmplan.probe.record import probe_provenance
from llmplan.probe.vectors.choose import VectorOptions, vector_model
from llmplan.probe.vectors.cosine import lengths
from llmplan.probe.vectors.model import Embeddings, VectorModel
from llmplan.provenance import Provenance
from llmplan.units import listing, plural

MOST_NAMED = 3  # documents or words in one message

WITHOUT_VECTOR = NoteKind(
    Importance.WARNING, "found no word with a vector in {documents} ({ids}), so no cosine either."
)
WITHOUT_FOCUS = NoteKind(
    Importance.WARNING, "did not find {word!r} in {documents} ({ids}), so no cosine either."
)
NO_COMMON_SCALE = NoteKind(
    Importance.CAVEAT,
    "Each model's cosines have a scale of their own, so compare only their ranks.",
)


class VectorRun:
    """One command's models and corpus. It gathers their notes and provenance along the way."""

    def __init__(
        self,
        options: ProbeOptions,
        corpus: ProbedCorpus | None = None,
        *,
        static: bool,
        focus: str | None = None,
    ) -> None:
        self.notes: list[Note] = []
        self._options = options
        self._corpus = corpus
        self._static = static
        self._focus = focus
        self._catalogue = load_catalogue(options.catalogue)
        self._checkpoints: list[Checkpoint] = []
        self._hashes: dict[str, str] = {}

    def models(self) -> Iterator[VectorModel]:
        """Yield each model in turn, so that they need not all be in memory together."""
        for name in self._options.models:
            model = vector_model(
                name, self._catalogue, self._options.device, static=self._static, focus=self._focus
            )
            self._checkpoints += model.checkpoints
            self._hashes |= model.hashes
            yield model

    def embed(self, model: VectorModel, phrases: Sequence[str]) -> Embeddings:
        """Return the vectors of the corpus and of these phrases, and note the documents without."""
        documents = self._corpus.documents if self._corpus else []
        embeddings = model.embed([document.text for document in documents], phrases)
        notes = list(embeddings.notes)
        is_empty = lengths(embeddings.documents) == 0
        if ids := [document.id for document in compress(documents, is_empty)]:
            kind = WITHOUT_FOCUS if self._focus else WITHOUT_VECTOR
            count = plural(len(ids), "document")
            named = listing(ids, most=MOST_NAMED)
            notes.append(kind.note(word=self._focus, documents=count, ids=named))
        self.notes += about(model.name, notes)
        return embeddings

    def findings(self) -> list[Note]:
        """Return the notes on the corpus, and then those on the models."""
        notes = [*(self._corpus.notes if self._corpus else ()), *merge_subjects(self.notes)]
        if len(self._options.models) > 1:
            notes.append(NO_COMMON_SCALE.note())
        return notes

    def provenance(self, subcommand: str) -> Provenance:
        """Return the settings, the inputs and the revisions of the models that have been used."""
        return probe_provenance(
            subcommand,
            self._options,
            self._catalogue,
            self._checkpoints,
            self._corpus,
            self._hashes,
        )


def read_corpus(options: VectorOptions) -> ProbedCorpus:
    """Return the documents, once it is clear that the plot can be written."""
    corpus = open_corpus(options)
    check_outputs([options.plot], options.models, corpus)
    return read_documents(options, corpus)


def require_vectors(model: VectorModel, phrases: Sequence[str], embeddings: Embeddings) -> None:
    """Raise an `InputError` unless every word of these phrases has a vector."""
    without_vector = list(compress(phrases, lengths(embeddings.phrases) == 0))
    if unknown := embeddings.unknown_words or without_vector:
        words = listing([repr(word) for word in dict.fromkeys(unknown)], most=MOST_NAMED)
        raise InputError(f"{model.name} has no vector for {words}. Check the spelling.")


def number_or_none(value: float) -> float | None:
    """Return a figure for a row, in which None stands for a cosine that does not exist."""
    return None if math.isnan(value) else float(value)


def three_decimals(value: float) -> str:
    """Return a cosine as tables show it."""
    return f"{value:z.3f}"
