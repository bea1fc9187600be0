"""The groups of a scaled corpus add up to its total, in every command."""

import pytest

from llmplan import check_context, estimate_cost, estimate_hours

COUNTS = (
    *("documents", "over_context", "requests", "extra_requests"),
    *("input_tokens", "cached_tokens", "output_tokens", "tokens_lost"),
)
ROWS = [
    {"party": party, "text": "Order in the house. " * (1 + number * number % 37)}
    for number, party in enumerate("ABCDEFG" * 3 + "AAH")
]
DESIGNS = [
    {"scale_to": 1000},
    {"scale_to": 5},
    {"scale_to": 1001, "runs": 3, "window": 120},
    {"scale_to": 997, "pack": 4},
]


def assert_adding_up(rows):
    whole, *groups = [row.model_dump() for row in rows]
    assert len(groups) == 8
    for field in (field for field in COUNTS if field in whole):
        assert sum(group[field] for group in groups) == whole[field], field
    for group in groups:
        assert group["requests_low"] <= group["requests"] <= group["requests_high"]
        assert group.get("over_context", 0) <= group.get("documents", 0)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("command", [estimate_cost, check_context])
def test_counts_add_up(command, design):
    assert_adding_up(
        command(data=ROWS, by="party", models="gpt-4.1", output_tokens=7, **design).rows
    )


def test_hours_add_up():
    speed = {"models": "gpt-oss-20b", "tokens_per_second": 100, "output_tokens": 7}
    assert_adding_up(estimate_hours(data=ROWS, by="party", scale_to=1000, **speed).rows)


def test_cached_tokens_add_up():
    prompt = "Follow the codebook. " * 400 + "{text}"
    design = {"prompt_text": prompt, "prompt_cache": True, "scale_to": 1000}
    rows = estimate_cost(data=ROWS, by="party", models="gpt-4.1", **design).rows
    assert rows[0].cached_tokens
    assert_adding_up(rows)


def test_a_group_has_a_request_for_each_of_its_documents():
    rows = estimate_cost(data=ROWS, by="party", models="gpt-4.1", scale_to=1001).rows
    assert [row.requests for row in rows] == [row.documents for row in rows]
