import random
from fractions import Fraction

import pytest

from llmplan import count_tokens
from llmplan.counting.apportion import apportion


def test_hamiltons_method_shows_the_alabama_paradox():
    """The usual textbook example: with one more seat, the smallest state loses one."""
    assert apportion(10, [6, 6, 2]) == [4, 4, 2]
    assert apportion(11, [6, 6, 2]) == [5, 5, 1]


def test_the_numbers_add_up_and_each_is_next_to_its_quota():
    draw = random.Random(0)
    for _ in range(300):
        shares = [draw.choice([0, 1, draw.randint(1, 10**6)]) for _ in range(draw.randint(0, 9))]
        shares.append(1)
        total = draw.choice([0, 1, 7, 1000, 10**12])
        numbers = apportion(total, shares)
        assert sum(numbers) == total
        for number, share in zip(numbers, shares, strict=True):
            assert abs(number - Fraction(share * total, sum(shares))) < 1


def test_a_number_at_its_most_is_rounded_up_last():
    assert apportion(5, [2.6, 2.4], most=[2, 9]) == [2, 3]


@pytest.mark.parametrize("seed", range(4))
def test_the_groups_of_a_sample_add_up(root, seed):
    corpus = root / "examples" / "speeches.csv"
    whole, *groups = count_tokens(corpus, by="language", sample=7, seed=seed).rows
    assert sum(row.tokens for row in groups) == whole.tokens
    assert all(row.tokens_low < row.tokens < row.tokens_high for row in groups)
