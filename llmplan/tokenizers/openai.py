"""OpenAI's encodings, from the rank files that ship with llmplan.

An encoding is a pattern that splits text into words, and a rank file that lists its tokens in the
order in which they were learnt. A token's rank is also its id.
"""

import gzip
import hashlib
import zlib
from binascii import a2b_base64
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from llmplan.errors import InputError
from llmplan.tokenizers.base import Encoded, VocabularyFile

DATA = Path(__file__).parent / "data"

# A text of this many characters or more might overflow tiktoken's pattern matcher.
_LONG_TEXT = 100_000

# The patterns are tiktoken's, and a test compares them with those of the installed release.
_GPT2 = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CLITIC = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_O200K = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CLITIC}|{_LEAD}{_UPPER}+{_LOWER}*{_CLITIC}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class EncodingDefinition(NamedTuple):
    """The pattern and the rank file that make an encoding."""

    pattern: str
    sha256: str  # of the rank file, as tiktoken publishes it


DEFINITIONS = {
    "o200k_base": EncodingDefinition(
        _O200K, "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
    ),
    "cl100k_base": EncodingDefinition(
        _CL100K, "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
    ),
    "p50k_base": EncodingDefinition(
        _GPT2, "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"
    ),
    "r50k_base": EncodingDefinition(
        _GPT2, "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"
    ),
}
# Each name that a user may give, with its definition's name. The three further encodings differ
# from those above only in special tokens, which are never counted.
ENCODINGS = {name: name for name in DEFINITIONS} | {
    "o200k_harmony": "o200k_base",
    "p50k_edit": "p50k_base",
    "gpt2": "r50k_base",
}


def source(encoding: str) -> VocabularyFile:
    """Return the vocabulary of an encoding, by any of the names in `ENCODINGS`."""
    name = ENCODINGS[encoding]
    return VocabularyFile("openai", DEFINITIONS[name].sha256, name)


def rank_file(name: str) -> bytes:
    """Return a rank file, checked against its hash. Each line is a token in base64 and its rank."""
    try:
        data = gzip.decompress((DATA / f"{name}.tiktoken.gz").read_bytes())
    except (OSError, EOFError, zlib.error):
        data = b""
    if hashlib.sha256(data).hexdigest() != DEFINITIONS[name].sha256:
        raise InputError(f"The {name} vocabulary in {DATA} is damaged. Install llmplan again.")
    return data


def ranks(name: str) -> dict[bytes, int]:
    """Return the rank of each token of an encoding, by the token's bytes."""
    fields = rank_file(name).split()
    tokens = list(map(a2b_base64, fields[::2]))
    # The lines are in order of rank. Only p50k_base skips one, and so needs its ranks parsed.
    skips_a_rank = int(fields[-1]) != len(tokens) - 1
    token_ranks = map(int, fields[1::2]) if skips_a_rank else range(len(tokens))
    return dict(zip(tokens, token_ranks, strict=True))


class OpenAIVocabulary:
    """One of OpenAI's encodings, loaded with tiktoken."""

    unknown_id: int | None = None  # every byte is a token, so any text can be spelt
    special_tokens = 0

    def __init__(self, name: str) -> None:
        import tiktoken

        self.pattern = DEFINITIONS[name].pattern
        token_ranks = ranks(name)
        self.encoding = tiktoken.Encoding(
            name, pat_str=self.pattern, mergeable_ranks=token_ranks, special_tokens={}
        )
        token_ranks.clear()  # tiktoken works on its own copy, but would keep these 25 MB too

    def encode(self, texts: Sequence[str]) -> Encoded:
        """Return the ids of the texts as they stand, with no special token added or recognised."""
        encode_short = self.encoding.encode_ordinary
        ids_by_text = [
            encode_short(text) if len(text) < _LONG_TEXT else self._encode_long(text)
            for text in texts
        ]
        return Encoded.of(ids_by_text)

    def _encode_long(self, text: str) -> Sequence[int]:
        # A million spaces overflow tiktoken's pattern matcher. `encode_ordinary` then panics, but
        # this call raises, and the same pattern can be matched here instead.
        try:
            ids = self.encoding.encode_to_numpy(text, disallowed_special=())
        except ValueError:
            import regex

            words = regex.findall(self.pattern, text)
            return list(chain.from_iterable(map(self.encoding._encode_single_piece, words)))
        # A view of the array's memory reads as plain integers, and needs no list of them all.
        return np.ascontiguousarray(ids).data.cast("B").cast("I")
