"""The requests that are written are those that `cost` priced."""

import csv
import json
import random

import pytest

from llmplan import InputError, estimate_cost, write_requests

MODEL = "gpt-4.1-mini"
WORDS = ["bus", "tax", "the", "Minister", "unconstitutional", "2026", "said,", "no.", "\n"]


def rows(count=40, longest=60):
    generator = random.Random(0)

    def words(most):
        return "A " + " ".join(generator.choices(WORDS, k=generator.randint(1, most)))

    return [
        {"id": f"{number:03}", "party": "AB"[number % 2], "title": words(5), "text": words(longest)}
        for number in range(count)
    ]


def read_folder(folder):
    """Returns each request's messages by its id, and the lines of the index."""
    files = sorted(folder.glob("requests-*.jsonl"))
    lines = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    messages = {line["custom_id"]: line["body"]["messages"] for line in lines}
    assert len(messages) == len(lines)
    with (folder / "index.csv").open(encoding="utf-8", newline="") as stream:
        return messages, list(csv.DictReader(stream))


def last_contents(folder):
    return [messages[-1]["content"] for messages in read_folder(folder)[0].values()]


@pytest.mark.parametrize("model", [MODEL, "gpt-5.6-luna", "claude-sonnet-5", "gemini-3.8-flash"])
@pytest.mark.parametrize(
    "design",
    [
        {},
        {"system_text": "You speak for {party}.", "prompt_text": "{title}: {text} ({title})"},
        {"prompt_text": "Code it.", "runs": 3, "output_ratio": 0.5},
        {"prompt_text": "Code it. " * 400, "prompt_cache": True},
    ],
)
def test_the_design_the_manifest_and_the_files_agree(tmp_path, model, design):
    design = {"data": rows(), "model": model, "output_tokens": 3, **design}
    result = write_requests(output=tmp_path, **design)
    [priced] = estimate_cost(batch=True, **design).rows
    planned = json.loads((tmp_path / "manifest.json").read_bytes())["planned"]
    for name in planned.keys() - {"date", "reasoning_tokens"}:
        assert planned[name] == getattr(priced, name), name
    [of_files] = estimate_cost(tmp_path / "requests-001.jsonl", model=model).rows
    assert result.rows[0].input_tokens == of_files.input_tokens == priced.input_tokens


@pytest.mark.parametrize(
    "design",
    [
        {"window": 40},
        {"window": 40, "overlap": 7, "runs": 2},
        {"window": 40, "overflow": "truncate"},
        {"window": 40, "overflow": "skip"},
        {"window": 45, "prompt_text": "{title}\n{text}\n{text}"},
        {"pack": 7},
        {"pack": 4, "by": "party", "window": 90},
        {"pack": 4, "window": 60},
        {"pack": 4, "window": 60, "overflow": "skip"},
    ],
)
def test_chunks_and_packs_are_as_many_as_priced_and_fit(tmp_path, reference_encoding, design):
    design = {"data": rows(), "model": MODEL, "output_tokens": 3, **design}
    result = write_requests(output=tmp_path, **design)
    encode = reference_encoding("o200k_base").encode
    framing = 7  # of a request with one message
    inputs = [len(encode(content)) + framing for content in last_contents(tmp_path)]
    assert len(inputs) == estimate_cost(**design).rows[0].requests
    assert sum(inputs) == result.planned.input_tokens
    assert max(inputs) + 3 <= design.get("window", 10**6)


def test_the_index_leads_from_each_chunk_and_pack_back_to_its_text(tmp_path):
    documents = rows()
    design = {"pack": 3, "by": "party", "window": 70, "output_tokens": 1}
    write_requests(data=documents, model=MODEL, output=tmp_path, **design)
    messages, index = read_folder(tmp_path)
    by_request, by_document = {}, {}
    for line in index:
        document = documents[int(line["position"]) - 1]
        assert (line["id"], line["group"]) == (document["id"], document["party"])
        by_request.setdefault(line["custom_id"], []).append(document)
        by_document.setdefault(line["id"], []).append(messages[line["custom_id"]][0]["content"])
    packs = {id: held for id, held in by_request.items() if len(held) > 1}
    chunked = [row for row in documents if len(by_document[row["id"]]) > 1]
    assert packs and chunked
    for id, held in packs.items():
        assert messages[id][0]["content"] == "\n\n".join(row["text"] for row in held)
        assert len({row["party"] for row in held}) == 1
    for row in chunked:
        assert "".join(by_document[row["id"]]) == row["text"]


def test_without_a_text_column_the_longest_cell_is_chunked(tmp_path):
    pair = {"first": "short", "second": "word " * 50}
    design = {"prompt_text": "{first}|{second}", "window": 40, "output_tokens": 1}
    write_requests(data=[pair], model=MODEL, output=tmp_path, **design)
    firsts, seconds = zip(*(each.split("|") for each in last_contents(tmp_path)), strict=True)
    assert firsts == ("short", "short") and "".join(seconds) == pair["second"]


def test_empty_and_repeated_documents_are_left_out_and_keep_their_places(tmp_path):
    result = write_requests(texts=["a", " ", "a", "b"], model=MODEL, output=tmp_path, distinct=True)
    assert [line["position"] for line in read_folder(tmp_path)[1]] == ["1", "4"]
    assert "Left out 1 document with no text." in result.notes


def test_tools_are_counted(tmp_path):
    tools = [{"type": "function", "function": {"name": "code", "description": "Code a speech."}}]
    design = {"data": rows(3), "model": MODEL}
    with_tools = write_requests(output=tmp_path, set={"tools": tools}, **design).rows[0]
    of_files = estimate_cost(tmp_path / "requests-001.jsonl").rows[0]
    assert with_tools.input_tokens == of_files.input_tokens
    assert with_tools.input_tokens > estimate_cost(**design).rows[0].input_tokens


def test_a_schema_on_responses_is_counted_as_its_lines_are(tmp_path, write):
    design = {"data": rows(3), "model": MODEL, "schema": write("schema.json", '{"enum": [1]}')}
    [written] = write_requests(output=tmp_path / "batch", api="responses", **design).rows
    [of_files] = estimate_cost(tmp_path / "batch/requests-001.jsonl").rows
    assert written.input_tokens == of_files.input_tokens


def test_a_sample_follows_its_seed_and_has_the_ids_of_the_whole_run(tmp_path):
    def ids(name, **options):
        write_requests(data=rows(), model=MODEL, output=tmp_path / name, **options)
        return list(read_folder(tmp_path / name)[0])

    whole, drawn = ids("whole"), ids("drawn", sample=8)
    assert drawn == [id for id in whole if id in drawn] != whole[:8]
    assert len(drawn) == 8
    assert drawn == ids("again", sample=8) != ids("other", sample=8, seed=1)
    assert ids("all", sample=100) == whole


def test_show_prints_the_first_request_and_writes_nothing(cli, write, tmp_path):
    corpus = write("a.csv", "text\nOrder \x1b[31m in the house.\nSecond.\n")
    system = write("system.txt", "Name the topic.")
    arguments = ["requests", corpus, "--system", system, "-m", MODEL, "-o", tmp_path / "batch"]
    shown = cli(*arguments, "--show")
    assert "[system, 4 tokens]\nName the topic." in shown.out
    assert "Order \\x1b[31m in" in shown.out and "Second" not in shown.out
    request = json.loads(cli(*arguments, "--show", "-f", "json").out)["request"]
    assert not (tmp_path / "batch").exists()
    assert cli(*arguments).status == 0
    assert request == json.loads((tmp_path / "batch/requests-001.jsonl").read_text().split("\n")[0])


PLAN = """\
version: 1
corpus: {paths: [speeches.csv], sample: 2}
design: {output_tokens: 5, temperature: 0}
cost: {models: [gpt-4.1-mini, {model: gpt-4.1, runs: 2}]}
tasks:
  - {name: summary, design: {prompt: [short.txt, long.txt], system: [a.txt, b.txt]}}
  - {name: stance, share: 0.5, design: {prompt: stance.txt}}
"""


@pytest.fixture
def plan(write):
    write("speeches.csv", "id,text\n007,Buses.\n=1+1,Trains.\nc,Trams.\n")
    for name in ("short", "long", "a", "b"):
        write(f"{name}.txt", name)
    write("stance.txt", "For or against? {summary}")
    return write("plan.yaml", PLAN)


def test_a_task_has_its_crossed_prompts_its_models_keys_and_every_document(plan, tmp_path):
    folder = tmp_path / "batch"
    result = write_requests(plan, task="summary", model="GPT-4.1", output=folder)
    _, index = read_folder(folder)
    assert len(index) == result.planned.requests == 3 * 4 * 2
    assert [line["prompt"] for line in index[::6]] == [
        f"{prompt}.txt + {system}.txt" for prompt in ("short", "long") for system in "ab"
    ]
    assert b'"temperature":0' in (folder / "requests-001.jsonl").read_bytes()
    plan.write_text(PLAN.replace(", sample: 2", ""))
    priced = estimate_cost(plan, batch=True).rows
    [row] = [row for row in priced if (row.task, row.model) == ("summary", "gpt-4.1")]
    assert result.planned.input_tokens == row.input_tokens
    assert result.planned.total_usd == pytest.approx(row.total_usd)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"model": MODEL}, "summary and stance"),
        ({"task": "summery", "model": MODEL}, "no task 'summery'"),
        ({"task": "summary"}, "gpt-4.1-mini or gpt-4.1"),
        ({"task": "stance", "model": MODEL}, "^The prompt holds the answers of summary"),
        ({"task": "summary", "model": "gpt-5-nano"}, "line 3.*refuses design.temperature"),
        ({"task": "summary", "model": "gpt-5-nano", "temperature": 1}, "^gpt-5-nano refuses --"),
        ({"task": "summary", "model": MODEL, "earlier": "a.csv"}, "no slot"),
    ],
)
def test_a_plan_must_say_what_to_write(plan, options, problem):
    with pytest.raises(InputError, match=problem):
        write_requests(plan, show=True, **options)


ANSWERS_HEADER = "id,group,run,chunk,status,answer,position,choice,custom_id\n"


def test_earlier_answers_fill_their_slot(plan, write, tmp_path):
    answers = write(
        "answers.csv",
        ANSWERS_HEADER + "c,,1,1,cut_off,Tra,3,1,x\n"
        "'=1+1,,1,1,failed,,2,1,y\n"
        "'=1+1,,2,1,ok,'- trains,2,1,z\n"
        "007,,1,2,ok,Second half.,1,1,v\n"
        "007,,1,1,ok,First half.,1,1,w\n",
    )
    folder = tmp_path / "batch"
    result = write_requests(plan, task="stance", model=MODEL, earlier=answers, output=folder)
    assert last_contents(folder) == [
        "For or against? First half.\n\nSecond half.",
        "For or against? - trains",
    ]
    assert any("1 document with no whole answer" in note for note in result.notes)
    assert any("50% of the documents" in note for note in result.notes)
    [of_files] = estimate_cost(folder / "requests-001.jsonl").rows
    assert result.planned.input_tokens == of_files.input_tokens


def test_earlier_answers_need_no_plan(write, tmp_path):
    earlier = {"topic": write("a.csv", "id,answer\n1,buses\n")}
    design = {"prompt_text": "On {topic}, by {party}: {text}", "earlier": earlier}
    data = [{"id": 1, "party": "A", "text": "Order."}]
    write_requests(data=data, model=MODEL, output=tmp_path / "batch", **design)
    assert last_contents(tmp_path / "batch") == ["On buses, by A: Order."]


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        (ANSWERS_HEADER + "a,,1,1,ok,two,2,1,y\na,,1,1,ok,one,1,1,x\n", ["one", "two"]),
        (ANSWERS_HEADER + "a,,1,1,ok,two,2,1,y\n", "unique"),
        ("id,answer\na,one\na,two\n", "unique"),
        (ANSWERS_HEADER + "a,,1,1,ok,both,1,1,x\nb,,1,1,ok,both,2,1,x\n", "packed"),
        ("id,label\na,one\n", "no column 'answer'"),
        ("id,answer\nb,one\n", "no requests to write.*no whole answer"),
    ],
)
def test_no_document_gets_anothers_answer(write, tmp_path, answers, outcome):
    data = [{"id": "a", "text": "First."}, {"id": "a", "text": "Second."}]
    design = {"data": data, "prompt_text": "{topic}", "earlier": write("topic.csv", answers)}
    if isinstance(outcome, list):
        write_requests(model=MODEL, output=tmp_path / "batch", **design)
        assert last_contents(tmp_path / "batch") == outcome
    else:
        with pytest.raises(InputError, match=outcome):
            write_requests(model=MODEL, output=tmp_path / "batch", **design)
