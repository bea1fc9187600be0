"""The passes through a model that score each of a document's tokens exactly once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Pass(NamedTuple):
    """What the model reads, and the tokens that it is to predict at some of those positions."""

    ids: Sequence[int]
    positions: Sequence[int]
    targets: Sequence[int]


@dataclass(frozen=True)
class StridedWindows:
    """How a decoder scores a text: each token from those before it, as far as a window holds.

    With a window of 4, a stride of 2, the start token s and the text a b c d e f g:

        reads s a b c    and scores a b c d
        reads b c d e    and scores e f
        reads c d e f    and scores g
    """

    window: int
    stride: int
    start_token: int  # lets the text's first token be predicted too

    def passes(self, tokens: Sequence[int]) -> Iterator[Pass]:
        """Yield the passes over one document."""
        # The model predicts tokens[i] at position i of this sequence.
        sequence = [self.start_token, *tokens]
        scored = 0
        while scored < len(tokens):
            step = self.stride if scored else self.window
            end = min(scored + step, len(tokens))
            start = max(0, end - self.window)
            yield Pass(sequence[start:end], range(scored - start, end - start), tokens[scored:end])
            scored = end


@dataclass(frozen=True)
class MaskedWindows:
    """How an encoder scores a text: each token in turn, masked, from the rest of its window.

    The result is pseudo-perplexity (Salazar et al. 2020, "Masked language model scoring").
    """

    window: int
    mask_token: int
    opening: Sequence[int]  # the special tokens around a text, such as [CLS] and [SEP]
    closing: Sequence[int]

    @property
    def room(self) -> int:
        """The tokens of text in each window."""
        return self.window - len(self.opening) - len(self.closing)

    def passes(self, tokens: Sequence[int]) -> Iterator[Pass]:
        """Yield the passes over one document, which are as many as its tokens."""
        for start in range(0, len(tokens), self.room):
            text = tokens[start : start + self.room]
            for position, token in enumerate(text, len(self.opening)):
                ids = [*self.opening, *text, *self.closing]
                ids[position] = self.mask_token
                yield Pass(ids, [position], [token])


Windows = StridedWindows | MaskedWindows
