"""Where in a text its tokens start."""

import numpy as np

from llmplan.tokenizers.base import Ints, VocabularyFile
from llmplan.tokenizers.huggingface import HuggingFaceVocabulary
from llmplan.tokenizers.load import load_vocabulary
from llmplan.tokenizers.openai import OpenAIVocabulary

# In UTF-8, every byte of a character but its first has the form 10xxxxxx.
_TOP_TWO_BITS = 0b1100_0000
_LATER_BYTE = 0b1000_0000


def token_boundaries(source: VocabularyFile, text: str) -> Ints:
    """Return the character at which each token of a text starts, and then the text's length.

    A token that starts inside a character is taken to start where that character does. So the
    slices between any of these places are whole characters, and together they are the whole text.
    """
    vocabulary = load_vocabulary(source)
    if isinstance(vocabulary, OpenAIVocabulary):
        later_starts = _starts_by_bytes(vocabulary, text)
    else:
        assert isinstance(vocabulary, HuggingFaceVocabulary)
        later_starts = _starts_by_offsets(vocabulary, text)
    return np.concatenate([[0], later_starts, [len(text)]])


def _starts_by_bytes(vocabulary: OpenAIVocabulary, text: str) -> Ints:
    """Return where each token after the first starts, from the bytes that the tokens spell."""
    tokens = vocabulary.encoding.decode_tokens_bytes(vocabulary.encode([text]).ids.tolist())
    token_starts = np.fromiter(map(len, tokens), np.int64).cumsum()[:-1]
    utf8 = np.frombuffer(text.encode(), np.uint8)
    character_starts = np.flatnonzero(utf8 & _TOP_TWO_BITS != _LATER_BYTE)
    return np.searchsorted(character_starts, token_starts, side="right") - 1


def _starts_by_offsets(vocabulary: HuggingFaceVocabulary, text: str) -> Ints:
    """Return where each token after the first starts, from the spans that the library gives."""
    spans = vocabulary.tokenizer.encode(text, add_special_tokens=False).offsets
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    # A span may leave out the space before its word, which must stay with that word.
    return np.maximum.accumulate(np.minimum(starts[1:], ends[:-1]))
