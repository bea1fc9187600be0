"""The types that every family of tokenizers shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class VocabularyFile:
    """Where a vocabulary is. Two files with the same content are equal, wherever they are."""

    family: Literal["openai", "huggingface"]
    sha256: str
    location: str = field(compare=False)  # an encoding's name, or the path of a tokenizer.json
    origin: str = field(default="", compare=False)  # the Hub id or folder that has its other files


@dataclass(frozen=True)
class Tokenizer:
    """How a model's tokens are counted. It holds no vocabulary, so it is cheap to send a worker."""

    name: str = field(compare=False)
    source: VocabularyFile
    estimator: str | None = None  # set where `source` only stands in for the real vocabulary

    @property
    def exact(self) -> bool:
        """Whether the counts come from the model's real vocabulary, and so are no estimates."""
        return self.estimator is None


@dataclass(frozen=True)
class Encoded:
    """The token ids of several texts, end to end, and how many of them belong to each text."""

    ids: NDArray[np.uint32]
    lengths: Ints
    # What `estimate.added_weights` has worked out so far, by estimator, since it is asked again.
    weights: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, ids_by_text: Sequence[Sequence[int]]) -> "Encoded":
        """Return each text's list of ids, joined into the two arrays."""
        lengths = np.fromiter(map(len, ids_by_text), np.int64, len(ids_by_text))
        ids = np.fromiter(chain.from_iterable(ids_by_text), np.uint32, int(lengths.sum()))
        return cls(ids, lengths)


class Vocabulary(Protocol):
    """A loaded vocabulary, which turns texts into token ids."""

    unknown_id: int | None  # the id that it gives to text that it cannot spell, if it has one
    special_tokens: int  # how many the tokenizer would add around one text, such as BOS and EOS

    def encode(self, texts: Sequence[str]) -> Encoded:
        """Return the ids of the texts as they stand, with no special token added or recognised."""
