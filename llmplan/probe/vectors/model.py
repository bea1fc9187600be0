"""What every way of turning texts into vectors has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from llmplan.errors import InputError
from llmplan.notes import Note
from llmplan.probe.checkpoint import Checkpoint

Floats = NDArray[Any]
Matrix = Any  # a row for each text: a NumPy array, or for word counts one of SciPy's sparse arrays


class Embeddings(NamedTuple):
    """The vectors of a corpus and of some phrases. A text that has none has a row of zeros."""

    documents: Matrix
    phrases: Floats
    unknown_words: Sequence[str] = ()  # those of the phrases that add nothing to their vectors
    notes: Sequence[Note] = ()


class WordBlock(NamedTuple):
    """Some of a model's words, with a row of `vectors` for each."""

    words: Sequence[str]
    vectors: Floats


@dataclass(kw_only=True)
class VectorModel(ABC):
    """A way of turning texts into vectors, and what it was read from."""

    name: str  # as typed
    checkpoints: Sequence[Checkpoint] = ()
    hashes: Mapping[str, str] = field(default_factory=dict)  # each file's SHA-256, by its name

    @abstractmethod
    def embed(self, documents: Sequence[str], phrases: Sequence[str]) -> Embeddings:
        """Return the vectors of a corpus, and of phrases such as a query or an axis's ends."""

    def vocabulary(self) -> Iterator[WordBlock]:
        """Yield every word that has a vector of its own, a block at a time."""
        raise InputError(
            f"{self.name} has no vectors for words apart from a corpus. Name a GloVe or word2vec "
            "file, or a model such as gpt2.",
            about=self.name,
        )
