"""A text's vector from a network's input embeddings, which are the same in every context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from llmplan.probe.network import Network
from llmplan.probe.vectors.model import Embeddings, Floats, VectorModel, WordBlock
from llmplan.probe.vectors.vector_file import WORDS_PER_BLOCK
from llmplan.probe.vectors.words import is_made_of_letters


@dataclass(kw_only=True)
class StaticVectors(VectorModel):
    """The mean input embedding of a text's tokens."""

    network: Network

    def embed(self, documents: Sequence[str], phrases: Sequence[str]) -> Embeddings:
        """Return each text's vector. No layer runs, so no text is cut to a window."""
        table = self._table()
        vectors = np.zeros((len(documents) + len(phrases), table.shape[1]), table.dtype)
        for row, text in enumerate([*documents, *phrases]):
            ids, counts = np.unique(self._ids(text), return_counts=True)
            if len(ids):
                vectors[row] = np.average(table[ids], axis=0, weights=counts)
        unknown = [text for text in phrases if self._has_unknown_token(text)]
        return Embeddings(vectors[: len(documents)], vectors[len(documents) :], unknown)

    def vocabulary(self) -> Iterator[WordBlock]:
        """Yield the words of letters that are one token. The rest are pieces of words."""
        tokenizer = self.network.tokenizer
        table = self._table()
        every_id = range(min(len(tokenizer), len(table)))
        for start in every_id[::WORDS_PER_BLOCK]:
            ids = every_id[start : start + WORDS_PER_BLOCK]
            pieces = {token: tokenizer.decode([token]).strip() for token in ids}
            words = {
                piece: token
                for token, piece in pieces.items()
                if is_made_of_letters(piece) and self._ids(piece) == [token]
            }
            yield WordBlock(list(words), table[list(words.values())])

    def _table(self) -> Floats:
        """Return the input embeddings, with a row for each token."""
        return np.asarray(self.network.model.get_input_embeddings().weight.detach().cpu())

    def _ids(self, text: str) -> list[int]:
        # Inside a sentence a word follows a space, and many tokenizers give " cat" its own token.
        return self.network.encode(f" {text}")

    def _has_unknown_token(self, text: str) -> bool:
        return self.network.tokenizer.unk_token_id in self._ids(text)
