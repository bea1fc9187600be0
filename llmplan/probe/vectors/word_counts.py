"""`bow` and `tfidf`: a text as the counts of its words, with a column for each word of the corpus.

For n documents, of which df hold a word, `tfidf` multiplies that word's count by

    idf = ln((1 + n) / (1 + df)) + 1,

and then scales each row to a length of one. These are the defaults of scikit-learn's
TfidfVectorizer: the ones smooth the ratio, and keep a word that is in every document.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from llmplan.probe.vectors.cosine import lengths
from llmplan.probe.vectors.model import Embeddings, Matrix, VectorModel
from llmplan.probe.vectors.words import notes_on_scripts, words_of


@dataclass(kw_only=True)
class WordCounts(VectorModel):
    """A bag of words. Only the corpus sets the columns and their weights, and never a query."""

    weighs_by_idf: bool

    def embed(self, documents: Sequence[str], phrases: Sequence[str]) -> Embeddings:
        """Return the counts, or their weighted form, of the corpus and of the phrases."""
        columns: dict[str, int] = {}
        for text in documents:
            for word in words_of(text):
                columns.setdefault(word, len(columns))
        vectors = _count_words([*documents, *phrases], columns)
        if self.weighs_by_idf:
            _weigh_by_idf(vectors, len(documents))
        unknown = [word for text in phrases for word in words_of(text) if word not in columns]
        return Embeddings(
            documents=vectors[: len(documents)],
            phrases=vectors[len(documents) :].toarray(),
            unknown_words=unknown,
            notes=notes_on_scripts(documents),
        )


def _count_words(texts: Sequence[str], columns: dict[str, int]) -> Matrix:
    """Return how often each text has each word, in a sparse array that stores no zeros."""
    from scipy.sparse import csr_array

    counts = array("d")
    column_of_count = array("i")
    row_starts = array("i", [0])
    for text in texts:
        in_text = Counter(columns[word] for word in words_of(text) if word in columns)
        column_of_count.extend(in_text.keys())
        counts.extend(in_text.values())
        row_starts.append(len(counts))
    return csr_array((counts, column_of_count, row_starts), shape=(len(texts), len(columns)))


def _weigh_by_idf(vectors: Matrix, document_count: int) -> None:
    """Turn counts into tf-idf in place. The first `document_count` rows are the corpus."""
    document_frequency = np.bincount(vectors[:document_count].indices)
    idf = np.log((1 + document_count) / (1 + document_frequency)) + 1
    vectors.data *= idf[vectors.indices]
    words_in_row = np.diff(vectors.indptr)
    vectors.data /= np.repeat(lengths(vectors), words_in_row)
