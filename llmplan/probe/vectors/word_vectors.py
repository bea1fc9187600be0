"""A text's vector from a file of word vectors: its own entry, or else the mean of its words'."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.vectors.model import Embeddings, Floats, VectorModel, WordBlock
from llmplan.probe.vectors.vector_file import read_vector_file
from llmplan.probe.vectors.words import notes_on_scripts, words_of
from llmplan.units import percent

WORDS_LEFT_OUT = NoteKind(
    Importance.CAVEAT,
    "has no vector for {unknown:,} of the {words:,} words in the documents ({share}), which are "
    "left out of their means.",
    opening="{subjects} ",
)


@dataclass(kw_only=True)
class WordVectors(VectorModel):
    """The vectors in a file of GloVe or word2vec."""

    path: Path

    def vocabulary(self) -> Iterator[WordBlock]:
        """Yield the file's words."""
        return read_vector_file(self.path, self.name)

    def embed(self, documents: Sequence[str], phrases: Sequence[str]) -> Embeddings:
        """Return each text's vector, keeping only as much of the file as they need."""
        texts = [*documents, *phrases]
        wanted = {text.strip() for text in texts}
        for text in texts:
            wanted.update(words_of(text))
        entries: dict[str, Floats] = {}
        for words, block in self.vocabulary():
            # A copy lets the rest of the block go.
            entries |= {word: block[row].copy() for row, word in enumerate(words) if word in wanted}

        vectors = np.zeros((len(texts), block.shape[1]))
        for row, text in enumerate(texts):
            if known := [entries[key] for key in _keys(text, entries) if key in entries]:
                vectors[row] = np.mean(known, axis=0)
        unknown = [key for text in phrases for key in _keys(text, entries) if key not in entries]
        return Embeddings(
            documents=vectors[: len(documents)],
            phrases=vectors[len(documents) :],
            unknown_words=unknown,
            notes=[*notes_on_scripts(documents), *_notes_on_coverage(documents, entries)],
        )


def _keys(text: str, entries: Mapping[str, Floats]) -> list[str]:
    """Return what to look up for a text: itself if it has an entry, and else each of its words."""
    return [text.strip()] if text.strip() in entries else words_of(text)


def _notes_on_coverage(documents: Sequence[str], entries: Mapping[str, Floats]) -> Iterator[Note]:
    words = unknown = 0
    for text in documents:
        keys = _keys(text, entries)
        words += len(keys)
        unknown += sum(key not in entries for key in keys)
    if unknown:
        yield WORDS_LEFT_OUT.note(unknown=unknown, words=words, share=percent(unknown / words))
