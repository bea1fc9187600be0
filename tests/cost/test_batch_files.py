import gzip
import io
import json
import sys
import zipfile

import pytest

import llmplan
from llmplan.cost.batches import read
from llmplan.errors import InputError

DAY = {"date": "2026-12-25"}
GIVEN = {"output_tokens": 10, "reasoning_tokens": 0, **DAY}
FRAMING = 6  # of one message on GPT-5
CODEBOOK = " rule" * 8000


def chat(tokens=94, model="gpt-5.4", **body):
    messages = [{"role": "user", "content": " a" * tokens}]
    body = {"model": model, "messages": messages, **body}
    return {"method": "POST", "url": "/v1/chat/completions", "body": body}


def claude(text, system=CODEBOOK, control=None, **params):
    marked = {"type": "text", "text": system, "cache_control": control}
    messages = [{"role": "user", "content": text}]
    model = {"model": "claude-haiku-4-5", "max_tokens": 10}
    return {"params": {**model, "system": [marked], "messages": messages, **params}}


def as_lines(requests):
    return "".join(
        json.dumps({"custom_id": str(number), **request}) + "\n"
        for number, request in enumerate(requests)
    )


@pytest.fixture
def price(write):
    def call(requests, given=GIVEN, **options):
        result = llmplan.estimate_cost(write("a.jsonl", as_lines(requests)), **given | options)
        return result.rows[0], " ".join(result.notes)

    return call


def test_batch_prices_apply_unless_they_are_declined(price, cli, write):
    # gpt-5.4 costs $2.50 in and $15 out a million, and half of that in a batch.
    row, _ = price([chat()] * 10)
    assert (row.model, row.accuracy, row.input_tokens) == ("gpt-5.4", "exact", 1000)
    assert (row.input_usd, row.output_usd, row.total_usd_max) == (0.00125, 0.00075, None)
    path = write("b.jsonl", as_lines([chat()] * 10))
    [row] = cli("cost", path, "--no-batch", "--output-tokens", 10, "-f", "json").rows
    assert (row["total_usd"], row["batch_saving_usd"]) == (0.004, 0.002)


def test_a_long_line_alone_pays_the_long_price(price):
    row, notes = price([chat(), chat(300_000 - FRAMING)], batch=False)
    assert row.input_usd == pytest.approx((100 * 2.5 + 300_000 * 5) / 1e6)
    assert row.output_usd == pytest.approx((10 * 15 + 10 * 22.5) / 1e6)
    assert "long-context price applies to all of 1 request" in notes


def test_a_line_past_the_window_is_pointed_out(price):
    row, notes = price([chat(9000, "gpt-4"), chat(10, "gpt-4")])
    assert (row.over_context, row.requests) == (1, 2)
    assert "would be refused" in notes


def test_each_line_has_its_own_choices_and_limit(price):
    lines = [chat(model="gpt-4.1", n=3, max_tokens=100), chat(model="gpt-4.1", max_tokens=4)]
    row, notes = price(lines)
    assert (row.input_tokens, row.output_tokens) == (202, 3 * 10 + 4)
    assert row.total_usd_max == pytest.approx((202 * 1 + 304 * 4) / 1e6)
    assert "in 1 request the expected output is above the limit" in notes
    row, notes = price([*lines, chat(model="gpt-4.1")])
    assert row.total_usd_max is None
    assert "no ceiling" in notes
    row, _ = price([*lines, chat(model="gpt-4.1")], max_output_tokens=20)
    assert row.total_usd_max == pytest.approx((303 * 1 + 324 * 4) / 1e6)


def test_each_line_reasons_as_a_design_at_its_effort_would(price):
    efforts = ["none", "low", "high"]
    row, _ = price([chat(reasoning_effort=effort) for effort in efforts], DAY, answer="label")
    design = {"texts": [" a" * 94], "model": "gpt-5.4", "batch": True, "answer": "label", **DAY}
    designs = [llmplan.estimate_cost(**design, reasoning_effort=each).rows[0] for each in efforts]
    for field in ("output_tokens", "output_tokens_low", "output_tokens_high"):
        assert vars(row)[field] == pytest.approx(sum(vars(each)[field] for each in designs), abs=2)
    assert (row.accuracy, row.output_basis) == ("estimate", "assumed")


def test_claude_reasons_only_when_asked_and_within_its_budget(price):
    given = {"output_tokens": 5, **DAY}
    thinking = {"type": "enabled", "budget_tokens": 1024}
    plain, _ = price([claude("a", "b", max_tokens=9000, output_config={"effort": "low"})], given)
    reasons, _ = price([claude("a", "b", max_tokens=9000, thinking=thinking)], given)
    assert plain.output_tokens_high == 5
    assert 5 < reasons.output_tokens <= reasons.output_tokens_high <= 5 + 1024
    assert reasons.input_tokens == plain.input_tokens + 29


def test_the_lines_models_add_up_and_named_ones_are_alternatives(write):
    lines = [chat(), chat(model="gpt-4.1"), chat(model="gpt-4.1-2025-04-14")]
    path = write("a.jsonl", as_lines(lines))
    result = llmplan.estimate_cost(path, budget=0.0004, **GIVEN)
    *parts, whole = result.rows
    assert [(row.model, row.requests) for row in parts] == [("gpt-5.4", 1), ("gpt-4.1", 2)]
    assert all(row.total_usd < 0.0004 for row in parts)
    assert (whole.model, whole.total_usd, result.passed) == (None, 0.000482, False)
    result = llmplan.estimate_cost(path, models="gpt-5.4-mini,gpt-4o", **GIVEN)
    assert [row.requests for row in result.rows] == [3, 3]
    assert "written for gpt-5.4 and gpt-4.1" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (chat(model=None), {}, "line 2 names no model.* -m"),
        (chat(model="my-deployment"), {}, "(?s)line 2: Unknown model.* -m"),
        (chat(n=2), {"model": "claude-haiku-4-5"}, "line 2 asks for 2 answers"),
        ({"url": "/v1/embeddings", "body": {"input": "a"}}, {"model": "gpt-5.4"}, "line 2 asks"),
        ({"text": "Order."}, {}, "line 2 is not a batch request"),
        (chat(), {"pack": 2}, "--pack does not apply to batch files.* --text"),
        (chat(), {"prompt_text": "Code."}, "prompt_text= does not apply"),
        (chat(), {"vary": "pack=1,2"}, "--pack does not apply"),
        (chat(), {"where": "custom_id=1"}, "--where does not apply"),
    ],
)
def test_what_cannot_be_priced_is_an_error(price, second, options, message):
    with pytest.raises(InputError, match=message):
        price([chat(), second], **options)


def test_what_is_not_counted_makes_no_exact_figure_or_ceiling(price):
    row, notes = price([chat(max_tokens=20), chat(max_tokens=20, service_tier="priority")])
    assert (row.accuracy, row.total_usd_max) == ("estimate", None)
    assert "`service_tier`" in notes
    assert "line 2" in notes


def test_a_repeated_id_is_priced_and_pointed_out(price):
    row, notes = price([chat() | {"custom_id": "a"}] * 3)
    assert row.requests == 3
    assert "An id comes again in 2 requests" in notes


def test_a_marked_prefix_is_written_once_and_then_read(price, monkeypatch):
    monkeypatch.setattr(read, "LINES_IN_BLOCK", 4)
    texts = [f"Speech {number}" for number in range(10)]
    plain, _ = price([claude(text) for text in texts])
    marked = [claude(text, control={"type": "ephemeral"}) for text in texts]
    row, _ = price(marked, prompt_cache=True, cache_hit_rate=1)
    prefix = row.cached_tokens / 9
    assert prefix == pytest.approx(plain.input_tokens / 10, abs=20)
    # At $0.50 a million, a write costs a quarter more and a read a tenth.
    assert row.input_usd == pytest.approx(plain.input_usd + prefix * (0.25 - 9 * 0.9) * 0.5 / 1e6)
    assumed, _ = price(marked)
    assert assumed.cached_tokens == pytest.approx(0.9 * row.cached_tokens, abs=1)
    assert assumed.total_usd_max > 1.2 * plain.total_usd_max


def test_a_prefix_that_never_comes_again_only_costs_more(price):
    control = {"type": "ephemeral", "ttl": "1h"}
    row, notes = price([claude("a", f"{number}{CODEBOOK}", control) for number in range(3)])
    assert row.cached_tokens == 0
    assert row.input_usd == pytest.approx(row.input_tokens * 2 * 0.5 / 1e6, rel=0.01)
    assert "none is read from the cache" in notes


def test_prompt_cache_finds_the_start_that_lines_share(price):
    texts = [f"{number} spoke." for number in range(10)]
    lines = [chat(messages=[{"role": "user", "content": f"{CODEBOOK}\n\n{x}"}]) for x in texts]
    options = {"model": "gpt-5.4", "prompt_cache": True, "batch": True}
    [design] = llmplan.estimate_cost(texts=texts, prompt_text=CODEBOOK, **options | GIVEN).rows
    row, _ = price(lines, **options)
    assert row.cached_tokens == design.cached_tokens > 0
    assert row.range_of("total_usd") == design.range_of("total_usd")
    assert price(lines)[0].cached_tokens == 0


def test_the_other_flags_of_cost_apply(price, write, tmp_path):
    trial = write("trial.csv", "input_tokens,output_tokens\n" + "100,30\n100,50\n" * 20)
    row, _ = price([chat()] * 10, DAY, pilot=trial, runs=3, requests_per_minute=10)
    assert (row.requests, row.output_tokens, row.output_basis) == (30, 1200, "pilot")
    assert row.run_minutes == 3
    row, _ = price([chat()] * 10, currency="EUR", exchange_rate=2, budget=0.003)
    assert (row.amount, row.within_budget, row.affordable_documents) == (0.004, False, 7)
    row, _ = price([chat(44), chat(144)] * 10, scale_to=2000, plot=tmp_path / "a.svg")
    assert row.input_tokens_low < row.input_tokens == 200_000 < row.input_tokens_high
    assert (row.accuracy, (tmp_path / "a.svg").exists()) == ("estimate", True)
    path = write("b.jsonl", as_lines([chat()] * 10))
    rows = llmplan.estimate_cost(path, vary={"batch": [True, False], "runs": [1, 2]}, **GIVEN).rows
    assert [row.total_usd for row in rows] == [0.002, 0.004, 0.004, 0.008]


def test_every_way_of_handing_over_a_batch_gives_one_result(tmp_path, write, monkeypatch):
    text = as_lines([chat()] * 400)
    listed = {"requests": [json.loads(line) for line in text.splitlines()]}
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", text)
        archive.writestr("empty.jsonl", "")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    saved = [write("a.txt", text), write("a.json", json.dumps(listed, indent=1))]
    for corpus in [*saved, tmp_path / "a.jsonl.gz", tmp_path / "a.zip", "-"]:
        result = llmplan.estimate_cost(corpus, **GIVEN)
        assert (result.rows[0].input_tokens, len(result.provenance.inputs)) == (40_000, 1)


def test_a_piped_corpus_loses_nothing_to_the_look_at_it(monkeypatch):
    text = '{"body": " a"}\n' * 10_000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = llmplan.estimate_cost("-", input_format="jsonl", model="gpt-5.4", **GIVEN)
    assert result.rows[0].documents == 10_000


def test_text_reads_the_lines_as_a_corpus(price):
    row, _ = price([chat()], text="custom_id", model="gpt-5.4")
    assert row.input_tokens == 1 + FRAMING


def test_other_files_are_not_taken_for_requests(write, root, tmp_path):
    text = as_lines([chat()] * 2)
    with pytest.raises(InputError, match=r"b\.csv: this holds no batch requests"):
        llmplan.estimate_cost([write("b.csv", "text\na\n"), write("a.jsonl", text)])
    with pytest.raises(InputError, match=r"results, and not its requests.*llmplan bill"):
        llmplan.estimate_cost(root / "examples/trial.jsonl")
    failed = {"request": {"contents": "a"}, "response": {}, "processed_time": "2026-04-08"}
    with pytest.raises(InputError, match="results, and not its requests"):
        llmplan.estimate_cost(write("vertex.jsonl", json.dumps(failed)))
    with pytest.raises(InputError, match="line 1: not a whole JSON object"):
        llmplan.estimate_cost(write("damaged", text[:120] + "\n" + text))
    (tmp_path / "wide.jsonl").write_text(text, "utf-16")
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        llmplan.estimate_cost(tmp_path / "wide.jsonl")


@pytest.fixture
def written(tmp_path, root):
    """Writes the example speeches as requests, and returns the folder and the design's row."""

    def call(model, api=None, **design):
        corpus = root / "examples/speeches.csv"
        llmplan.write_requests(corpus, model=model, api=api, output=tmp_path / "batch", **design)
        [row] = llmplan.estimate_cost(corpus, model=model, batch=True, **design).rows
        return tmp_path / "batch", row

    return call


@pytest.mark.parametrize(
    ("model", "api", "effort", "tolerance"),
    [
        ("gpt-5.4-mini", None, "high", 0),
        ("gpt-5.5", "responses", "low", 0),
        ("azure:gpt-4.1", None, None, 0),
        # An estimate of a whole message is rounded once, and one of a design once for each part.
        ("claude-haiku-4-5", None, "high", 0.005),
        ("claude-sonnet-4-6", None, "low", 0.005),
        ("gemini-2.5-flash-lite", None, "high", 0.005),
    ],
)
def test_a_design_and_its_files_cost_the_same(written, write, root, model, api, effort, tolerance):
    folder, design = written(
        model,
        api,
        system_text="You code speeches.",
        prompt=root / "examples/codebook.txt",
        schema=write("schema.json", '{"type": "object", "properties": {"a": {"type": "string"}}}'),
        reasoning_effort=effort,
        runs=2,
    )
    [row] = llmplan.estimate_cost(folder).rows
    assert (row.model_id, row.requests) == (design.model_id, 40)
    assert row.input_tokens == pytest.approx(design.input_tokens, rel=tolerance)
    assert row.total_usd == pytest.approx(design.total_usd, rel=tolerance)


def test_a_folders_manifest_says_which_files_are_the_batch(written):
    folder, _ = written("gemini-3.8-flash")
    first = folder / "requests-001.jsonl"
    (folder / "retry.jsonl").write_bytes(first.read_bytes())
    result = llmplan.estimate_cost(folder)
    assert result.rows[0].requests == 20
    assert "retry.jsonl, which the folder's manifest does not list" in " ".join(result.notes)
    assert llmplan.estimate_cost(first).rows[0].model == "gemini-3.8-flash"
    first.unlink()
    with pytest.raises(InputError, match=r"requests-001\.jsonl, which is missing"):
        llmplan.estimate_cost(folder)


def test_a_file_that_was_edited_is_priced_as_it_stands(written):
    folder, _ = written("gpt-4.1-mini")
    first = folder / "requests-001.jsonl"
    first.write_bytes(first.read_bytes().replace(b"gpt-4.1-mini", b"gpt-4.1-nano"))
    assert llmplan.estimate_cost(folder).rows[0].model == "gpt-4.1-nano"


def test_a_plan_says_that_it_does_not_price_batch_files(write):
    write("a.jsonl", as_lines([chat()]))
    plan = write("plan.yaml", "version: 1\ncorpus: {paths: [a.jsonl]}\ncost: {models: [gpt-5.4]}")
    assert "holds a batch's requests" in " ".join(llmplan.estimate_cost(plan).notes)


@pytest.mark.parametrize("pack", [1, 5])
def test_packed_files_warn_that_an_answer_is_a_whole_requests(written, pack):
    folder, design = written("gpt-5.4-mini", pack=pack, output_tokens=2)
    result = llmplan.estimate_cost(folder, output_tokens=2 * pack)
    assert result.rows[0].output_tokens == design.output_tokens
    assert ("hold several documents each" in " ".join(result.notes)) == (pack > 1)


def test_packed_files_of_crossed_prompts_warn_too(write, tmp_path):
    write("a.csv", "text\nAye.\nNo.\n"), write("short.txt", "For?"), write("long.txt", "Against?")
    plan = write(
        "plan.yaml",
        "version: 1\ncorpus: {paths: [a.csv]}\ncost: {models: [gpt-5.4]}\n"
        "tasks: [{name: vote, design: {prompt: [short.txt, long.txt], pack: 2}}]\n",
    )
    llmplan.write_requests(plan, output=tmp_path / "batch")
    assert "hold several documents" in " ".join(llmplan.estimate_cost(tmp_path / "batch").notes)
