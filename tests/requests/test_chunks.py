"""A chunk is whole characters and fits its room, and no text is lost between chunks."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmplan.requests.chunks import TextCutter
from llmplan.tokenizers.find import find_tokenizer
from llmplan.tokenizers.load import count_texts

PIECES = [
    "the",
    " ",
    "  ",
    "\n",
    "unconstitutional",
    "नमस्ते",
    "𠜎",
    "👩‍👩‍👧",
    "é",
    "12345",
    "<s>",
    ".",
]
LONGEST_CHARACTER = 6  # tokens: one for each of its four bytes, and what an estimate adds


@pytest.mark.parametrize(
    "name", ["o200k_base", "claude-v4.7", "FacebookAI/roberta-base", "google-t5/t5-small"]
)
def test_chunks_fit_and_are_the_text_end_to_end(hub, name):
    tokenizer = find_tokenizer(hub(name) if "/" in name else name)

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=60), st.integers(1, 30))
    def check(pieces, room):
        text = "A" + "".join(pieces)
        chunks = list(TextCutter(text, tokenizer).chunks(room))
        assert "".join(chunks) == text and all(chunks)
        assert count_texts(tokenizer, chunks).point.max() <= max(room, LONGEST_CHARACTER)

    check()


def test_chunks_share_their_overlap(reference_encoding):
    encoding = reference_encoding("o200k_base")
    text = " ".join(f"word{number}" for number in range(100))
    chunks = TextCutter(text, find_tokenizer("o200k_base")).chunks(room=20, overlap=6)
    tokens = [encoding.encode(chunk) for chunk in chunks]
    assert all(len(one) == 20 and one[-6:] == two[:6] for one, two in pairwise(tokens))
    assert encoding.decode(tokens[0] + [id for later in tokens[1:] for id in later[6:]]) == text
