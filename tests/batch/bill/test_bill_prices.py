"""Each provider's results are read, and priced as the provider would."""

import csv
import datetime
import gzip

import genai_prices
import pytest

from llmplan import read_bill
from llmplan.errors import InputError
from llmplan.requests.usage import usage_of
from llmplan.requests.usage_fields import UsageFields
from llmplan.requests.usage_objects import read_usage_object

TEXT = [{"type": "output_text", "text": "yes", "annotations": []}]
CACHED_CHAT = {
    "prompt_tokens_details": {"cached_tokens": 600},
    "completion_tokens_details": {"reasoning_tokens": 64},
}
CACHED_CLAUDE = {
    "cache_read_input_tokens": 600,
    "cache_creation_input_tokens": 300,
    "output_tokens": 70,
    "output_tokens_details": {"thinking_tokens": 64},
}


@pytest.fixture
def bill(jsonl, tmp_path):
    """Returns the only row for some lines, the status and answer of each, and the notes."""

    def read(*records, **options):
        result = read_bill(jsonl("out.jsonl", *records), answers=tmp_path / "a.csv", **options)
        with (tmp_path / "a.csv").open(encoding="utf-8") as stream:
            answers = [(row["status"], row["answer"]) for row in csv.DictReader(stream)]
        [row] = result.rows
        return row, answers, " ".join(result.notes)

    return read


def test_every_shape_gives_the_same_tokens_and_answer(bill, lines):
    for line in (
        lines.chat("a", tokens=(1000, 70), usage=CACHED_CHAT),
        lines.responses("a", TEXT),
        lines.anthropic("a", **CACHED_CLAUDE),
        lines.gemini("a"),
        lines.gemini("a", as_sent=False),
    ):
        row, answers, _ = bill(line)
        tokens = row.input_tokens, row.cached_tokens, row.output_tokens, row.reasoning_tokens
        assert (row.requests, *tokens) == (1, 1000, 600, 70, 64)
        assert answers == [("ok", "yes")]


def test_a_bill_and_a_pilot_read_usage_alike(lines):
    for usage in (
        lines.chat("a", tokens=(1000, 70), usage=CACHED_CHAT)["response"]["body"]["usage"],
        lines.responses("a", TEXT)["response"]["body"]["usage"],
        lines.anthropic("a", **CACHED_CLAUDE)["result"]["message"]["usage"],
        lines.gemini("a")["response"]["usageMetadata"],
        {"prompt_tokens": 9.0, "completion_tokens": 2.0},
        {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 50},  # xAI's reasoning
        {"prompt_tokens": 9, "completion_tokens": 2, "prompt_cache_hit_tokens": 4},  # DeepSeek
        {"input_tokens": 9, "output_tokens": 2, "cache_creation_input_tokens": 4},
    ):
        billed, _ = read_usage_object(usage)
        pilot = usage_of(UsageFields([("usage", usage)]))
        assert (billed.input, billed.cached) == (pilot.input, pilot.cached or 0)
        assert (billed.written, billed.output) == (pilot.cache_written, pilot.output)
        assert billed.reasoning == pilot.reasoning


def test_standard_prices_agree_with_genai_prices(bill, lines):
    chat = lines.chat("a", tokens=(1000, 70), usage=CACHED_CHAT, model="gpt-5-mini-2025-08-07")
    for provider, flavor, body in (
        ("openai", "chat", chat["response"]["body"]),
        ("anthropic", "default", lines.anthropic("a", **CACHED_CLAUDE)["result"]["message"]),
        ("google", "default", lines.gemini("a")["response"]),
    ):
        usage = genai_prices.extract_usage(body, provider_id=provider, api_flavor=flavor)
        row, _, notes = bill(body)
        assert row.total_usd == pytest.approx(float(usage.calc_price().total_price))
        assert "standard prices apply to 1 result" in notes


def test_cache_reads_and_writes_have_their_own_rates(bill, lines):
    row, _, _ = bill(lines.responses("a", TEXT))
    assert row.total_usd == pytest.approx((200 * 1 + 600 * 0.1 + 200 * 1.25 + 70 * 10) / 1e6)
    lifetimes = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
    row, _, _ = bill(lines.anthropic("a", **CACHED_CLAUDE, cache_creation=lifetimes))
    standard = 100 * 1 + 600 * 0.1 + 100 * 1.25 + 200 * 2 + 70 * 5
    assert row.total_usd == pytest.approx(standard / 2 / 1e6)
    assert row.cache_write_tokens == 300


def test_an_hour_long_write_has_its_rate_where_no_reads_are_recorded(bill, lines):
    lifetimes = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 5000}
    line = lines.anthropic("a", cache_creation_input_tokens=5000, cache_creation=lifetimes)
    del line["result"]["message"]["usage"]["cache_read_input_tokens"]
    row, _, _ = bill(line)
    assert row.total_usd == pytest.approx((100 * 1 + 5000 * 2 + 10 * 5) / 2 / 1e6)


def test_some_models_do_not_discount_the_cache_in_a_batch(bill, lines):
    cached, _, _ = bill(lines.chat("a", tokens=(1000, 70), usage=CACHED_CHAT, model="gpt-4o"))
    assert cached.total_usd == pytest.approx((1000 * 1.25 + 70 * 5) / 1e6)


def test_each_request_is_priced_by_its_own_length(bill, lines):
    row, _, notes = bill(
        lines.chat("a", tokens=(200_000, 10)), lines.chat("b", tokens=(200_001, 10))
    )
    assert row.total_usd == pytest.approx((200_000 + 100 + 200_001 * 2 + 150) / 1e6)
    assert "all of 1 request with more than 200,000" in notes


def test_each_result_is_priced_on_its_own_day(jsonl, lines):
    in_may = int(datetime.datetime(2026, 5, 31, 23, 59, tzinfo=datetime.UTC).timestamp())
    path = jsonl("out.jsonl", lines.chat("a", created=in_may), lines.chat("b", created=in_may + 60))
    result = read_bill(path)
    assert result.total_usd == pytest.approx(600e-6 + 200e-6)
    assert result.days == {"round": (datetime.date(2026, 5, 31), datetime.date(2026, 6, 1))}
    assert read_bill(path, date="2026-01-01").total_usd == pytest.approx(1200e-6)
    assert read_bill(path, date="2026-12-25", batch=False).total_usd == pytest.approx(800e-6)


def test_undated_results_warn_of_a_change_in_price(bill, lines):
    assert "prices changed on 2026-06-01" in bill(lines.chat("a", created=0))[2]
    assert "no date" not in bill(lines.chat("a", created=0), date="2026-12-25")[2]


def test_embeddings_bill_only_input(bill, lines):
    row, answers, _ = bill(lines.embedding("a"))
    assert (row.total_usd, answers) == (pytest.approx(1000 * 0.01 / 1e6), [("ok", "")])
    gemini = {"key": "a", "response": {"embedding": {"values": [0.5]}, "tokenCount": "7"}}
    assert bill(gemini, model="gemini-embedding-2")[0].input_tokens == 7


def test_failures_cost_nothing_and_need_no_model(bill, lines):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": "Bad role."}}
    row, answers, notes = bill(
        lines.failure("openai"),
        {"custom_id": "expired", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "vllm", "response": {"status_code": 400, "body": None}, "error": "Too long."},
        lines.wrapped("mistral", '{"object": "error", "message": "Bad role."}', status=422),
        lines.anthropic("errored", {"type": "errored", "error": error}),
        lines.anthropic("canceled", {"type": "canceled"}),
        lines.anthropic("too late", {"type": "expired"}),
        lines.responses("responses", TEXT, status="failed"),
        {"key": "gemini", "error": {"code": 3, "message": "Bad role."}},
        {"key": "vertex", "request": {"contents": []}, "status": "Bad Request", "response": {}},
    )
    assert (row.model, row.requests, row.failed, row.total_usd) == (None, 0, 10, 0)
    assert answers == [("failed", "")] * 10
    assert "3 requests failed" in notes and "Bad role." in notes


def test_cut_off_and_refused_answers_are_billed(bill, lines):
    def incomplete(reason):
        return lines.responses(
            "a", TEXT, status="incomplete", incomplete_details={"reason": reason}
        )

    for line in (
        lines.chat("a", finish="length"),
        incomplete("max_output_tokens"),
        lines.anthropic("a", stop="max_tokens"),
        lines.gemini("a", finish="MAX_TOKENS"),
    ):
        row, answers, _ = bill(line)
        assert (row.requests, row.cut_off, answers) == (1, 1, [("cut_off", "yes")])
    for line in (
        lines.chat("a", finish="content_filter"),
        incomplete("content_filter"),
        lines.responses("a", [{"type": "refusal", "refusal": "No."}]),
        lines.anthropic("a", stop="refusal"),
        lines.gemini("a", finish="RECITATION"),
        lines.gemini("a", candidates=None, prompt_feedback={"block_reason": "SAFETY"}),
        lines.gemini("a", candidates=None),
        lines.gemini("a", candidates=[], as_sent=False),
    ):
        row, [(status, _)], _ = bill(line)
        assert (row.requests, row.refused, row.failed, status) == (1, 1, 0, "failed")
        assert row.total_usd > 0


def test_what_the_bill_lacks_is_pointed_out(bill, lines):
    searches = {"web_search_requests": 1, "web_fetch_requests": 0}
    assert "charges that the bill leaves" in bill(lines.anthropic("a", server_tool_use=searches))[2]
    without_usage = lines.chat("a")
    without_usage["response"]["body"]["usage"] = None
    assert "the bill is too low" in bill(without_usage)[2]


def test_an_unknown_model_needs_naming(bill, lines):
    line = lines.chat("a", model="my-deployment")
    with pytest.raises(InputError, match="my-deployment") as raised:
        bill(line)
    assert "-m" in raised.value.wording.flags()
    row, _, _ = bill(line, model="round")
    assert (row.model, row.total_usd) == ("round", pytest.approx(200e-6))


def test_a_named_model_does_not_reprice_known_ones_among_others(jsonl, lines):
    path = jsonl("out.jsonl", lines.chat("a", model="gpt-4o"), lines.chat("b", model="mine"))
    assert [row.model for row in read_bill(path, model="round").rows] == ["gpt-4o", "round"]


def test_a_seller_answers_under_the_makers_name(bill, lines):
    line = lines.chat("a", model="gpt-4o-2024-08-06")
    row, _, notes = bill(line, model="azure:gpt-4o")
    assert row.model == "azure:gpt-4o" and "as -m asks" not in notes
    row, _, notes = bill(line, model="round")
    assert row.model == "round" and "as -m asks" in notes


def test_an_open_model_has_tokens_and_no_price(bill, lines):
    row, answers, _ = bill(lines.chat("a", "<think>Hm.</think>\n\nyes", model="our-lab/tuned-8b"))
    assert (row.input_tokens, row.total_usd, answers) == (100, None, [("ok", "yes")])


@pytest.mark.parametrize("count", [-1, 1.5, "many", 10**12, [3]])
def test_an_impossible_count_names_its_line(bill, lines, count):
    damaged = lines.chat("b")
    damaged["response"]["body"]["usage"]["prompt_tokens"] = count
    with pytest.raises(InputError, match=r"out\.jsonl, line 2 is damaged"):
        bill(lines.chat("a"), damaged)


def test_a_line_that_is_no_result_names_its_line(cli, jsonl, lines, write):
    whole = jsonl("whole.jsonl", lines.chat("a")).read_text()
    for path, message in (
        (write("cut.jsonl", whole + whole[:50]), "cut.jsonl, line 2"),
        (jsonl("sent.jsonl", lines.request("a")), "line 1 is a request, not a result"),
        (jsonl("corpus.jsonl", {"text": "Order."}), "line 1 is not a result"),
        (jsonl("job.json", {"object": "batch", "usage": {"input_tokens": 9}}), "describes a job"),
        (write("empty.jsonl", ""), "There is no result"),
    ):
        run = cli("bill", path)
        assert run.status == 2 and message in run.err


def test_results_may_be_compressed(cli, jsonl, lines, tmp_path):
    packed = tmp_path / "out.jsonl.gz"
    packed.write_bytes(gzip.compress(jsonl("out.jsonl", lines.chat("a")).read_bytes()))
    assert cli("bill", packed, "--total").out == "0.0002\n"
