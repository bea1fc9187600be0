import json
import random

import pytest

import llmplan
from llmplan.tokenizers import load

GIVEN = {"output_tokens": 50, "reasoning_tokens": 0, "date": "2026-12-25"}


@pytest.fixture
def price(write):
    """A thousand documents of 200 tokens, after a prefix of the given length."""

    def call(model="gpt-5.4", prefix=1500, suffix=0, **options):
        prompt = write("prompt.txt", " a" * prefix + "{text}" + " a" * suffix)
        size = {} if "texts" in options else {"documents": 1000, "tokens_per_document": 200}
        result = llmplan.estimate_cost(model=model, prompt=prompt, **size | GIVEN | options)
        return result.rows[0], " ".join(result.notes)

    return call


def test_where_the_money_goes(price):
    row, notes = price()
    assert (row.prompt_usd, row.documents_usd, row.output_usd) == (3.765, 0.5, 0.75)
    assert (row.accuracy, row.total_usd_low, row.total_usd_high, notes) == (
        "exact",
        5.015,
        5.015,
        "",
    )


def test_models_come_cheapest_first():
    rows = llmplan.estimate_cost(documents=10, tokens_per_document=500).rows
    assert len(rows) in (5, 6)
    assert [row.total_usd for row in rows] == sorted(row.total_usd for row in rows)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"output_tokens": None}, "answers are assumed to be 100 tokens"),
        ({"reasoning_tokens": None, "reasoning_effort": "low"}, "its length is assumed"),
        ({"model": "claude-haiku-4-5"}, "are estimates"),
        ({"model": "gpt-6-luna"}, "are estimates"),
        ({"model": "deepseek-v4-pro"}, "framing"),
        ({"prompt_cache": True}, "90% of requests"),
        ({"tokens_per_document": None, "words_per_document": 150}, "75 words"),
    ],
)
def test_an_assumption_makes_an_estimate_with_a_range_and_a_note(price, options, says):
    row, notes = price(**options)
    assert row.accuracy == "estimate"
    assert row.total_usd_low <= row.total_usd < row.total_usd_high
    assert says in notes


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"model": "deepseek-v4-pro", "batch": True}, "no batch price"),
        ({"model": "gpt-4o"}, "retires on 2027-01-14"),
        ({"model": "gpt-5"}, "was retired on 2026-12-11"),
        ({"model": "gemini-3.8-flash"}, "on 2027-01-01 the price"),
        ({"model": "gemini-2.5-pro"}, "The API answers with gemini-3.8-flash"),
        ({"model": "gpt-4o", "reasoning_tokens": 9}, "does not reason"),
        ({"pack": 100, "window": "8k"}, "requests close early"),
        ({"tokens_per_minute": 1000}, "over --tokens-per-minute"),
    ],
)
def test_notes(price, options, says):
    assert says in price(**options)[1]


def test_a_schema_counts_in_compact_form(price, write, reference_encoding):
    schema = {"type": "object", "properties": {"stance": {"enum": ["für", "gegen"]}}}
    compact = json.dumps(schema, separators=(",", ":"), ensure_ascii=False)
    path = write("schema.json", json.dumps(schema, indent=4))

    def added(model):
        return (price(model, schema=path)[0].input_tokens - price(model)[0].input_tokens) / 1000

    # OpenAI makes a system message of it, which has 4 tokens of framing.
    message = f"# Response Formats\n\n## answer\n\n{compact}"
    assert added("gpt-5.4") == 4 + len(reference_encoding("o200k_base").encode_ordinary(message))
    assert added("gemini-3.8-flash") == 0
    assert 140 < added("claude-haiku-4-5") < 180


def test_caching_rounds_down_and_the_first_request_writes(price):
    row, _ = price(prompt_cache=True, cache_hit_rate="50%")
    assert row.cached_tokens == 1408 * 999 / 2
    assert row.input_usd == pytest.approx((1_706_000 * 2.5 - row.cached_tokens * 2.25) / 1e6)


def test_misses_pay_the_write_premium_and_batch_stacks(price):
    row, notes = price("gpt-5.6-sol", prompt_cache=True, cache_hit_rate=0.8, batch=True)
    read = 1500 * 999 * 0.8
    assert row.cached_tokens == read
    expected = read * 0.25 + (1_500_000 - read) * 3.125 + 206_000 * 2.5
    assert row.input_usd == pytest.approx(expected / 1e6)
    assert "mark where it ends" in notes


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"prefix": 1023}, "caches from 1,024 tokens, and only 1,023"),
        ({"prefix": 0, "suffix": 1500}, "1,500 tokens of the prompt come after its first slot"),
        ({"model": "gpt-4o", "batch": True}, "in a batch"),
        ({"model": "gpt-4"}, "no price for cached input"),
    ],
)
def test_when_caching_cannot_apply(price, options, says):
    row, notes = price(prompt_cache=True, **options)
    assert (row.cached_tokens, row.total_usd) == (0, price(**options)[0].total_usd)
    assert says in notes


def test_groups_share_the_one_cache_write(write):
    options = {"prompt": write("p.txt", " a" * 2000), "prompt_cache": True, "model": "gpt-5.4"}
    corpus = write("a.csv", "g,text\n" + "x,a\ny,a b\nz,c\n" * 5)
    total, *groups = llmplan.estimate_cost(corpus, by="g", **options).rows
    assert total.total_usd == llmplan.estimate_cost(corpus, **options).rows[0].total_usd
    assert sum(row.total_usd for row in groups) == pytest.approx(total.total_usd)


def test_each_saving_is_what_making_the_change_saves(price):
    draw = random.Random(0)
    design = {"texts": [" a" * draw.randint(1, 300) for _ in range(95)], "suffix": 600, "runs": 2}
    row, _ = price(**design)
    changes = {
        "batch": {"batch": True},
        "cache": {"prompt_cache": True},
        "reorder": {"prompt_cache": True, "prefix": 2100, "suffix": 0},
        "pack": {"pack": 10},
    }
    for name, change in changes.items():
        changed, _ = price(**design | change)
        assert getattr(row, f"{name}_saving_usd") == pytest.approx(
            row.total_usd - changed.total_usd
        )
        assert getattr(changed, f"{name}_saving_usd") is None


def test_a_budget_is_judged_at_the_high_end(price):
    exact, _ = price(budget="$5.015")
    assert (exact.within_budget, exact.affordable_documents) == (True, 1000)
    row, _ = price(budget=6, output_tokens=None)
    assert row.total_usd < 6
    assert (row.within_budget, row.affordable_documents) == (False, int(6000 / row.total_usd_high))


def test_scaling_gives_an_interval_and_promises_no_more_than_fits(price):
    texts = [" a" * length for length in range(10, 510, 10)]
    own, _ = price(texts=texts)
    row, _ = price(texts=texts, scale_to=5000, budget=own.total_usd * 100.1)
    assert row.total_usd == pytest.approx(own.total_usd * 100)
    assert row.total_usd_low < row.total_usd < row.total_usd_high
    assert (row.accuracy, row.within_budget, row.affordable_documents) == ("estimate", False, 4999)


@pytest.mark.parametrize(
    ("model", "documents", "prefix", "files"),
    [
        ("gpt-5.4", 50_000, 0, 1),
        ("gpt-5.4", 50_001, 0, 2),
        ("gpt-5.4", 50_000, 5000, 3),  # 11 kB a line against 200 MB a file
        ("claude-haiku-4-5", 100_001, 0, 2),
    ],
)
def test_batch_files(price, model, documents, prefix, files):
    assert price(model, prefix, batch=True, documents=documents)[0].batch_files == files


def test_the_tighter_rate_limit_sets_the_time(price):
    assert price(requests_per_minute=100, tokens_per_minute="1M")[0].run_minutes == 10
    assert price(requests_per_minute=1000, tokens_per_minute="100k")[0].run_minutes == 17.56


def test_an_open_model_is_priced_at_its_hosts():
    rows = llmplan.estimate_cost(documents=1, tokens_per_document=9, model="gpt-oss:120b").rows
    assert {row.model_id.split(":")[0] for row in rows} == {"groq", "together", "fireworks"}


def test_no_tokenizer_is_loaded_without_text(monkeypatch):
    monkeypatch.delattr(load, "_loaded")
    (row,) = llmplan.estimate_cost(
        documents=10, tokens_per_document=500, model="together:llama-3.3-70b"
    ).rows
    assert row.input_tokens == 5000


def test_embeddings_have_no_framing_or_output():
    (row,) = llmplan.estimate_cost(texts=[" a" * 10_000], model="text-embedding-3-small").rows
    assert (row.accuracy, row.requests, row.input_tokens, row.output_tokens) == (
        "exact",
        2,
        10**4,
        0,
    )


def test_an_empty_corpus_costs_nothing(tmp_path):
    options = {"batch": True, "budget": 1, "pack": 2, "plot": tmp_path / "a.svg"}
    (row,) = llmplan.estimate_cost(texts=[" "], model="gpt-5.4", **options).rows
    assert (row.documents, row.total_usd, row.within_budget) == (0, 0, None)
    assert "Documents" in (tmp_path / "a.svg").read_text()


def test_the_high_end_makes_room_for_the_longest_answers(price):
    design = {"model": "gpt-4o", "prefix": 1000, "window": "2k", "tokens_per_document": 300}
    assumed, longest = (price(output_tokens=n, **design)[0] for n in (None, 840))
    assert longest.requests > assumed.requests
    assert assumed.total_usd_high == longest.total_usd


def test_grouping_does_not_widen_the_interval_of_a_packed_total(write):
    draw = random.Random(0)
    corpus = write(
        "a.csv",
        "g,text\n" + "".join(f"{n % 6},a{' a' * draw.randint(0, 99)}\n" for n in range(120)),
    )
    design = GIVEN | {"model": "gpt-5.4", "pack": 10, "scale_to": "12k"}
    plain, grouped = (llmplan.estimate_cost(corpus, by=by, **design).rows[0] for by in (None, "g"))
    assert grouped.total_usd_high == pytest.approx(plain.total_usd_high)


@pytest.mark.parametrize("design", [{"pack": 25}, {"prompt_cache": True, "cache_hit_rate": 1}])
@pytest.mark.parametrize("budget", [0.01, 0.1, 0.5])
def test_the_budget_really_buys_the_documents_that_it_promises(price, design, budget):
    documents = price(budget=budget, **design)[0].affordable_documents
    assert 0.7 * budget < price(documents=documents, **design)[0].total_usd <= budget
