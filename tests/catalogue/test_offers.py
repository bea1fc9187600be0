"""Models that the catalogue lacks, and that genai-prices knows."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime

import genai_prices
import pytest

import llmplan
from llmplan import InputError
from llmplan.catalogue.load import load_catalogue
from llmplan.catalogue.offers import price_lists
from llmplan.models.named import resolve_models

DAY = date(2026, 12, 25)
CLAUDE_AT_RESELLERS = [
    "openrouter:anthropic/claude-sonnet-5.5",
    "OpenRouter:Anthropic/Claude-Sonnet-5.5:batch",
    "aws:us.anthropic.claude-sonnet-5-5",
    "bedrock:us-gov.anthropic.claude-sonnet-5-5-v1:0",
    "aws:global.anthropic.claude-sonnet-5-5",
    "azure:claude-sonnet-5-5",
    "vertex:claude-sonnet-5-5",
]


def entry(name):
    return resolve_models([name], load_catalogue())[0].entry


def cost(name, tokens=500, **options):
    design = {"documents": 1, "output_tokens": 10, "reasoning_tokens": 0, "date": DAY} | options
    return llmplan.estimate_cost(model=name, tokens_per_document=tokens, **design)


@pytest.fixture(scope="module")
def every_entry():
    """Each listed model's entry, or its error, by seller and id."""
    catalogue, entries = load_catalogue(), {}
    for seller, price_list in price_lists().items():
        for info in price_list.models:
            try:
                (model,) = resolve_models([f"{seller}:{info.id}"], catalogue)
                entries[seller, info.id] = model.entry
            except InputError as error:
                entries[seller, info.id] = error
    return entries


def test_every_listed_model_has_an_entry_or_a_clear_error(every_entry):
    errors = {
        name: str(found) for name, found in every_entry.items() if isinstance(found, Exception)
    }
    assert len(errors) < len(every_entry) / 15
    for (_, id), error in errors.items():
        assert id in error
        assert "no price" in error or "llmplan" in error
    for (seller, id), found in every_entry.items():
        if (seller, id) in errors:
            continue
        if found.price and not id.endswith(":free"):
            assert found.price.input > 0
            assert found.price.output or not found.generates
        if "claude" in id and "claude-2" not in id and id != "claude-v1":
            assert found.tokenizer.startswith("claude"), id


def test_a_sample_costs_what_genai_prices_says(every_entry):
    lists = price_lists()
    comparable = [
        (seller, found)
        for (seller, _), found in every_entry.items()
        if not isinstance(found, Exception) and found.price and "(version" in (found.source or "")
        if seller not in ("vertex", "deepseek")  # not rerouted, and at the peak rate
    ]
    draw = random.Random(1)
    tiered = [(seller, found) for seller, found in comparable if found.price.long]
    dated = [(seller, found) for seller, found in comparable if found.price_before]
    sample = [pair for pairs in (comparable, tiered, dated) for pair in draw.sample(pairs, 40)]
    for seller, found in sample:
        if not lists[seller].find_model(found.api_id):  # an id that its own search cannot find
            continue
        batch = draw.random() < 0.5
        day = DAY if batch else draw.choice([date(2026, 3, 1), DAY, date(2027, 2, 1)])
        tokens = min(draw.choice([400, 300_000]), (found.context_window or 10**6) // 2)
        name = f"{seller}:{found.api_id}"
        (row,) = cost(name, tokens, date=day, batch=batch).rows
        expected = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=row.input_tokens, output_tokens=row.output_tokens),
            found.api_id,
            provider_id=lists[seller].id,
            genai_request_timestamp=datetime(day.year, day.month, day.day, tzinfo=UTC),
            price_context={"processing": "batch"} if batch else None,
        )
        assert row.total_usd == pytest.approx(float(expected.total_price)), name


@pytest.mark.parametrize("name", CLAUDE_AT_RESELLERS)
def test_claude_at_a_reseller_is_claude_with_uncertain_framing(name):
    resold, direct = entry(name), entry("claude-sonnet-5-5")
    sellers_keys = {"price", "price_before", "price_from", "source", "checked", "provider"}
    sellers_keys |= {"api_id", "aliases", "caution", "batch_file", "framing"}
    assert resold.model_dump(exclude=sellers_keys) == direct.model_dump(exclude=sellers_keys)
    assert resold.framing.request.point == direct.framing.request.point
    assert not resold.framing.request.is_exact
    assert resold.api_id == name.lower().partition(":")[2]


@pytest.mark.parametrize(
    ("name", "tokenizer", "kind", "provider"),
    [
        ("GPT-4-Turbo", "cl100k_base", "chat", "openai"),
        ("gpt-4-0125-preview", "cl100k_base", "chat", "openai"),
        ("o3-mini", "o200k_base", "chat", "openai"),
        ("gpt-6-astra", None, "chat", "openai"),
        ("text-davinci-003", "p50k_base", "base", "openai"),
        ("text-embedding-ada-002", "cl100k_base", "embedding", "openai"),
        ("azure:ada", "cl100k_base", "embedding", "azure"),
        ("azure:gpt-4.1", "o200k_base", "chat", "azure"),
        ("claude-opus-4-6", "claude-v3", "chat", "anthropic"),
        ("claude-opus-4.7", "claude-v4.7", "chat", "anthropic"),
        ("claude-3-haiku-20240307", "claude-v3", "chat", "anthropic"),
        ("vertex:claude-haiku-4-5@20251001", "claude-v3", "chat", "vertex"),
        ("aws:eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-v3", "chat", "aws"),
        ("aws:us.anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-v3", "chat", "aws"),
        ("aws:us-gov.anthropic.claude-opus-4-6-v1", "claude-v3", "chat", "aws"),
        ("gemini-2.0-flash", "gemini", "chat", "google"),
        ("vertex:mistral-small-2503", None, "chat", "vertex"),
        (
            "aws:us.meta.llama3-3-70b-instruct-v1:0",
            "meta-llama/Llama-3.3-70B-Instruct",
            "chat",
            "aws",
        ),
        ("cerebras:gpt-oss-120b", "o200k_harmony", "chat", "cerebras"),
        ("openrouter:qwen/qwen3.5-9b", "Qwen/Qwen3.5-9B", "chat", "openrouter"),
        ("mistral-embed", None, "embedding", "mistral"),
    ],
)
def test_a_name_has_the_tokenizer_of_the_model_behind_it(name, tokenizer, kind, provider):
    found = entry(name)
    assert (found.tokenizer, found.kind, found.provider) == (tokenizer, kind, provider)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("gpt-4-turbo-55", "Did you mean gpt-4-turbo"),
        ("anthropic:claude-haiku-4-55", "Did you mean claude-haiku-4-5"),
        ("claude-sonnet-5-5-20990101", "Unknown model"),
        ("vertex:claude-haiku-4-5@20990101", "Unknown model"),
        ("aws:us.anthropic.claude-sonnet-4-66", "Unknown model"),
        ("aws:us.anthropic.claude-sonnet-4-6-v7:0", "Unknown model"),
        ("aws:xus.anthropic.claude-sonnet-4-6", "Unknown model"),
        ("aws:", "Unknown model"),
        ("opnrouter:anthropic/claude-sonnet-5.5", "Did you mean openrouter:anthropic"),
        ("glm-5.3", "zai:GLM-5.3"),
        ("whisper-1", "no price per token"),
        ("perplexity:sonar", "a fee for each request"),
        ("github-copilot:gpt-4o", "no price"),
    ],
)
def test_a_name_that_cannot_be_priced_is_an_error(name, says):
    with pytest.raises(InputError, match=says) as error:
        cost(name)
    assert error.value.about == name


def test_an_unknown_vocabulary_is_a_labelled_estimate():
    result = llmplan.count_tokens(texts=["Order, order."], model="cohere:command-a")
    assert result.rows[0].accuracy == "estimate"
    assert "the tokenizer is not known" in " ".join(result.notes)


def test_a_makers_batch_discount_is_not_assumed_at_a_reseller():
    result = cost("azure:gpt-5.4-nano", batch=True)
    assert result.rows[0].total_usd == cost("gpt-5.4-nano").rows[0].total_usd
    assert "no batch price" in " ".join(result.notes)


@pytest.mark.parametrize("name", ["gpt-4o-2024-08-06", "GPT-4.1", "o3", "gpt-5.4"])
def test_azure_halves_the_price_of_the_models_that_it_runs_in_batches(name):
    [standard] = cost(f"azure:{name}").rows
    [in_batch] = cost(f"azure:{name}", batch=True).rows
    assert in_batch.total_usd == pytest.approx(standard.total_usd / 2)


def test_azures_batch_rates_follow_long_requests_and_earlier_prices():
    long = entry("azure:gpt-5.4").price.long
    assert (long.batch.input, long.batch.output) == (long.input / 2, long.output / 2)
    before_the_cut = entry("azure:o3").price_on(date(2025, 5, 1))
    assert before_the_cut.batch.input == before_the_cut.input / 2


def test_a_free_model_says_so():
    result = cost("openrouter:openai/gpt-oss-20b:free")
    assert result.rows[0].total_usd == 0
    assert "listed as free" in " ".join(result.notes)


def test_vertex_keeps_the_price_of_a_model_that_the_gemini_api_reroutes():
    vertex = entry("vertex:gemini-2.5-pro")
    for day in (DAY, date(2027, 6, 1)):
        price = vertex.price_on(day)
        assert (price.input, price.long.output, price.batch.output) == (1.25, 15, 5)
    assert (vertex.retires, vertex.answered_by) == (None, None)
    assert entry("google:gemini-2.5-pro").answered_by


def test_the_catalogue_and_local_paths_come_first(write, tmp_path, monkeypatch):
    prices = "  gpt-4-turbo: {price: {input: 1, output: 1}}\n  gpt-5.4: {price: {input: 7}}\n"
    catalogue = load_catalogue([write("mine.yaml", f"version: 1\nmodels:\n{prices}")])
    (tmp_path / "o3-mini").mkdir()
    monkeypatch.chdir(tmp_path)
    names = ["gpt-4-turbo", "openai:gpt-5.4", "o3-mini", "moonshotai/Kimi-K3"]
    overlaid, repriced, folder, repository = resolve_models(names, catalogue)
    assert (overlaid.entry.price.input, repriced.entry.price.input) == (1, 7)
    assert (folder.entry, repository.entry) == (None, None)


def test_the_package_is_not_imported_for_a_model_in_the_catalogue():
    script = (
        "import llmplan, sys; llmplan.count_tokens(texts=['a'], models=['gpt-5.4', 'cl100k_base']);"
        "llmplan.estimate_cost(documents=1, tokens_per_document=9);"
        "sys.exit('genai_prices' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_entry_is_in_the_provenance_and_not_in_the_catalogue():
    (recorded,) = cost("gpt-4-turbo").provenance.catalogue["models"].values()
    assert f"genai-prices (version {genai_prices.__version__})" in recorded["source"]
    assert recorded["price"]["input"] == 10
    assert not load_catalogue().find_model("gpt-4-turbo")
    assert load_catalogue().including("gpt-4-turbo").find_model("gpt-4-turbo")


def test_a_sellers_model_cannot_be_sized():
    with pytest.raises(InputError, match="no public architecture"):
        llmplan.estimate_memory("openrouter:anthropic/claude-sonnet-5.5", gpu=24)


@pytest.mark.parametrize("name", [*CLAUDE_AT_RESELLERS[::2], "vertex:gemini-2.5-pro"])
def test_an_added_model_has_the_same_facts_and_keeps_them_when_refreshed(name, tmp_path):
    path = tmp_path / "mine.yaml"
    llmplan.add_model(name, to=path)
    assert name not in [row.model for row in llmplan.refresh_prices(to=path).rows]
    catalogue, apart = load_catalogue([path]), {"provider", "source"}
    added = catalogue.models[catalogue.model_id(name)]
    assert added.model_dump(exclude=apart) == entry(name).model_dump(exclude=apart)


def test_an_overlay_without_the_tokenizer_is_completed(write):
    text = """\
version: 1
models:
  mine:
    source: https://github.com/pydantic/genai-prices
    api_id: regional.anthropic.claude-sonnet-5-5
    context_window: 9000
    price: {input: 2.2, output: 11}
"""
    mine = load_catalogue([write("mine.yaml", text)]).models["mine"]
    assert (mine.tokenizer, mine.context_window, mine.max_choices) == ("claude-v4.7", 9000, 1)
