"""A text's vector from a network's last layer, where each token has seen those around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmplan import progress
from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.network import Network
from llmplan.probe.vectors.model import Embeddings, Floats, VectorModel
from llmplan.probe.vectors.pooling import Pooling
from llmplan.probe.vectors.words import first_use
from llmplan.units import listing, plural

STATED_POOLING = NoteKind(
    Importance.DETAIL, "a text's vector is the {pooling} of the last layer, as its files say."
)
ASSUMED_POOLING = NoteKind(
    Importance.CAVEAT,
    "its files state no pooling, so a text's vector is the mean of the last layer.",
    advice="A model trained to compare texts, such as sentence-transformers/all-MiniLM-L6-v2, "
    "ranks them better.",
)
PREFIX_NOT_ADDED = NoteKind(
    Importance.CAVEAT,
    "it was trained on texts that start with {prefixes}, and llmplan adds no prefix.",
    advice="Put it in the texts yourself.",
)
CUT_TO_WINDOW = NoteKind(
    Importance.WARNING,
    "read only the first {window:,} tokens of {texts}.",
    advice="{--split} makes shorter documents.",
)


class EncodedText(NamedTuple):
    """A text's tokens, as far as they fit the window."""

    ids: NDArray[np.int32]
    is_cut: bool
    focus: Sequence[int] = ()  # the positions of the word to look at, if there is one


@dataclass(kw_only=True)
class ContextualVectors(VectorModel):
    """The pooled last layer of a network, or with a `focus` its mean over that one word."""

    network: Network
    pooling: Pooling
    focus: str | None = None

    def embed(self, documents: Sequence[str], phrases: Sequence[str]) -> Embeddings:
        """Return each text's vector. A phrase without the focus is itself the word to look at."""
        texts = [self._encode(text) for text in documents]
        texts += [self._encode(text, is_phrase=True) for text in phrases]
        token_counts = [len(text.ids) for text in texts]
        self.network.announce_run(sum(token_counts), max(token_counts))

        readable = [row for row, text in enumerate(texts) if self._has_vector(text)]
        vectors = np.zeros((len(texts), 1), np.float32)
        for done, (row, tokens) in enumerate(self._last_layer(texts, readable)):
            vector = tokens[texts[row].focus].mean(axis=0) if self.focus else self.pooling(tokens)
            if not done:  # only now is the width known
                vectors = np.zeros((len(texts), len(vector)), np.float32)
            vectors[row] = vector
            progress.report(done + 1, (done + 1) / len(readable))
        notes = list(self._notes(texts))
        return Embeddings(vectors[: len(documents)], vectors[len(documents) :], notes=notes)

    def _has_vector(self, text: EncodedText) -> bool:
        return bool(len(text.focus if self.focus else text.ids))

    def _encode(self, text: str, *, is_phrase: bool = False) -> EncodedText:
        if self.pooling.lower_case:
            text = text.lower()
        window = self.network.window
        encoding = self.network.tokenizer(
            text, truncation=bool(window), max_length=window, return_offsets_mapping=True
        )
        ids = np.array(encoding.input_ids, np.int32)
        is_full = len(ids) == window
        is_cut = is_full and len(self.network.encode(text, special_tokens=True)) > len(ids)
        span = first_use(self.focus, text) if self.focus else None
        if self.focus and is_phrase and not span:
            span = (0, len(text.rstrip()))
        return EncodedText(ids, is_cut, _tokens_over(span, encoding.offset_mapping) if span else ())

    def _last_layer(
        self, texts: Sequence[EncodedText], rows: Sequence[int]
    ) -> Iterator[tuple[int, Floats]]:
        """Yield each of these rows with the vectors of its tokens, the longest text first."""
        # Texts of like length share a batch, so that little work goes into padding.
        by_length = sorted(rows, key=lambda row: -len(texts[row].ids))
        start = 0
        while start < len(by_length):
            longest = len(texts[by_length[start]].ids)
            batch = by_length[start : start + max(1, self.network.batch_tokens // longest)]
            start += len(batch)
            # The padding follows the text and is masked, so it moves no token's position.
            ids = np.zeros((len(batch), longest), np.int64)
            mask = np.zeros_like(ids)
            for place, row in enumerate(batch):
                ids[place, : len(texts[row].ids)] = texts[row].ids
                mask[place, : len(texts[row].ids)] = 1
            with self.network.running():
                output = self.network.model(
                    input_ids=self.network.tensor(ids), attention_mask=self.network.tensor(mask)
                )
                last_layer = output.last_hidden_state.cpu().numpy()
            for row, tokens in zip(batch, last_layer, strict=True):
                yield row, tokens[: len(texts[row].ids)]

    def _notes(self, texts: Sequence[EncodedText]) -> Iterator[Note]:
        if cut := sum(text.is_cut for text in texts):
            yield CUT_TO_WINDOW.note(window=self.network.window, texts=plural(cut, "text"))
        if self.focus:
            return
        if self.pooling.is_stated:
            yield STATED_POOLING.note(pooling=self.pooling.description)
        else:
            yield ASSUMED_POOLING.note()
        if self.pooling.prefixes:
            prefixes = listing([repr(prefix) for prefix in self.pooling.prefixes], most=2)
            yield PREFIX_NOT_ADDED.note(prefixes=prefixes)


def _tokens_over(span: tuple[int, int], offsets: Sequence[tuple[int, int]]) -> list[int]:
    """Return the positions of the tokens over a span of characters, or none if it was cut off."""
    start, end = span
    positions = [
        position
        for position, (token_start, token_end) in enumerate(offsets)
        if token_start < end and token_end > start  # a special token has the empty span (0, 0)
    ]
    is_whole = bool(positions) and offsets[positions[-1]][1] >= end
    return positions if is_whole else []
