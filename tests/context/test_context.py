import pytest

import llmplan

TEXTS = [" a" * length for length in range(1, 101)]
DESIGN = {"model": "gpt-4o", "output_tokens": 10}


def test_the_smallest_windows_hold_their_share_and_one_less_does_not():
    (row,) = llmplan.check_context(texts=TEXTS, **DESIGN).rows
    smallest = [row.window_for_95_percent, row.window_for_99_percent, row.window_for_all]
    rows = llmplan.check_context(texts=TEXTS, window=smallest, **DESIGN).rows
    assert [row.over_context for row in rows] == [5, 1, 0]
    rows = llmplan.check_context(texts=TEXTS, window=[n - 1 for n in smallest], **DESIGN).rows
    assert [row.over_context for row in rows] == [6, 2, 1]


def test_an_input_limit_below_the_window_binds():
    result = llmplan.check_context(documents=2, tokens_per_document=271_995, model="gpt-5.4-mini")
    assert (result.rows[0].window, result.rows[0].tokens_lost) == (400_000, 2)
    assert any("limited to 272,000" in note for note in result.notes)


def test_a_window_only_narrows():
    result = llmplan.check_context(texts=TEXTS, window="1M", **DESIGN)
    assert result.rows[0].window == 128_000
    assert any("cannot widen" in note for note in result.notes)


def test_the_check_uses_the_high_end(cli, write):
    corpus = write("a.txt", "hello world")
    assert cli("context", corpus, "-m", "gpt-4o", "--window", 200).status == 0
    assert cli("context", corpus, "-m", "gpt-4o", "--window", 200, "--check").status == 3
    given = ["--output-tokens", 100, "--check"]
    assert cli("context", corpus, "-m", "gpt-4o", "--window", 200, *given).status == 0


def test_which_documents_overflow(write, tmp_path):
    corpus = write("a.csv", f"id,text\nshort,a\nlong,a{' a' * 99}\nnone,\n")
    llmplan.check_context(corpus, window=[50, "8k"], per_document=tmp_path / "o.csv", **DESIGN)
    assert (tmp_path / "o.csv").read_text() == "id,gpt-4o\nlong,100\n"


def test_an_encoders_special_tokens_are_input(hub):
    hub("FacebookAI/roberta-base")
    (row,) = llmplan.check_context(texts=[" a" * 510, " a" * 511], model="roberta-base").rows
    assert (row.accuracy, row.window, row.over_context) == ("exact", 512, 1)
    assert row.longest_request == 513


def test_an_encoder_outside_the_catalogue_is_known_by_its_files(hub):
    repo = hub("sentence-transformers/all-mpnet-base-v2")
    (row,) = llmplan.check_context(texts=["a " * 382, "a " * 383], model=repo).rows
    assert (row.accuracy, row.window, row.over_context) == ("exact", 384, 1)


@pytest.mark.parametrize("system", [None, "Be brief."])
def test_an_open_models_request_equals_its_chat_template(hub, write, system):
    from llmplan.tokenizers.huggingface import import_transformers

    repo = hub("HuggingFaceTB/SmolLM2-135M-Instruct")
    messages = [{"role": "system", "content": system}] * bool(system)
    messages.append({"role": "user", "content": "Who spoke first?"})
    tokenizer = import_transformers().AutoTokenizer.from_pretrained(repo)
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
    (row,) = llmplan.check_context(
        texts=["Who spoke first?"], model="smollm2-135m", system=system and write("s.txt", system)
    ).rows
    assert row.longest_request == len(ids)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--window", 50], "Shorten the prompt"),
        (["--window", 200, "--overlap", 93], "Lower --overlap"),
        (["--output-tokens", "20k"], "writes at most 16,384"),
        (["--overflow", "skip", "--overlap", 5], "--overlap is for chunks"),
        (["--documents", 5], "use --scale-to"),
        (["--pilot-pack", 5], "needs --pilot"),
        (["--runs", 0], "--runs: must be greater than 0"),
        (["-m", "gpt2,cl100k_base"], "window of cl100k_base is not known"),
    ],
)
def test_a_design_that_cannot_work_says_what_to_change(cli, write, flags, says):
    run = cli("context", write("a.txt", "hello"), "-m", "gpt-4o", *flags)
    assert run.status == 2
    assert says in run.err


@pytest.mark.parametrize(
    ("flag", "text", "says"),
    [
        ("--prompt", "PK\x03\x04\x00", "not plain text"),
        ("--schema", '{\n"type": object}', "line 2, column 9"),
        ("--schema", "[" * 100_000, "nested too deeply"),
    ],
    ids=["binary", "broken", "deep"],
)
def test_bad_prompt_files(cli, write, flag, text, says):
    run = cli("context", write("a.txt", "hello"), "-m", "gpt-4o", flag, write("p.txt", text))
    assert run.status == 2
    assert says in run.err


def test_an_open_embedding_model_has_its_special_tokens(hub, write):
    entry = f"{{kind: embedding, tokenizer: {hub('FacebookAI/roberta-base')}, context_window: 12}}"
    overlay = write("m.yaml", f"version: 1\nmodels:\n  m: {entry}\n")
    (row,) = llmplan.check_context(texts=[" a" * 10, " a" * 11], model="m", catalogue=overlay).rows
    assert (row.accuracy, row.over_context) == ("exact", 1)


def test_no_documents_need_no_window(cli, write):
    title = "Smallest window"
    assert title in cli("context", write("one.csv", "text\nAye\n"), "-m", "gpt-4o").out
    assert title not in cli("context", write("none.csv", "text\n"), "-m", "gpt-4o").out
