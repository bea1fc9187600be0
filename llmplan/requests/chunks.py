"""Cutting a text into the chunks that `overflow.py` counts."""

from collections.abc import Iterator

import numpy as np

from llmplan.tokenizers.base import Tokenizer
from llmplan.tokenizers.load import count_texts
from llmplan.tokenizers.offsets import token_boundaries


class TextCutter:
    """Cuts one text between its tokens, and never inside a character.

    A place in the text is the number of tokens before it. Where the model's own tokenizer is not
    public, those are the tokens of its stand-in, but a chunk's length is the model's estimate.
    """

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        self._text = text
        self._tokenizer = tokenizer
        self._characters_before = token_boundaries(tokenizer.source, text)  # by place
        self._last_place = len(self._characters_before) - 1
        self._places_per_token = 1.0
        if not tokenizer.exact:
            self._places_per_token = self._last_place / self._tokens(text)

    def chunks(self, room: int, overlap: int = 0) -> Iterator[str]:
        """Yield chunks of up to `room` tokens, each of which repeats `overlap` of the one before.

        Without an overlap, the chunks end to end are the text.
        """
        start = end = 0
        while (covered := self._characters_before[end]) < len(self._text):
            # A chunk has at least one new character, even if that alone is more than the room.
            nearest_end = int(np.searchsorted(self._characters_before, covered, side="right"))
            end = self._furthest_end(start, nearest_end, room)
            yield self._between(start, end)
            start = max(start, end - round(overlap * self._places_per_token))

    def _furthest_end(self, start: int, nearest_end: int, room: int) -> int:
        """Return the place at which a chunk fills the room.

        A piece of text by itself may have other tokens than it has within the whole. So each guess
        is counted, and then moved by as much as it was too short or too long.
        """
        fitting, too_far = nearest_end, self._last_place + 1
        guess = start + round(room * self._places_per_token)
        while too_far - fitting > 1:
            end = min(max(guess, fitting + 1), too_far - 1)
            spare = room - self._tokens(self._between(start, end))
            if spare == 0:
                return end
            if spare > 0:
                fitting = end
            else:
                too_far = end
            guess = end + round(spare * self._places_per_token)
        return fitting

    def _between(self, start: int, end: int) -> str:
        return self._text[self._characters_before[start] : self._characters_before[end]]

    def _tokens(self, text: str) -> int:
        return int(count_texts(self._tokenizer, [text]).point[0])
