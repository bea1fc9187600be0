import json
import math

import numpy as np
import pytest

import llmplan

LABELS = ["economy", "health care", "foreign affairs and war"]
PROMPT = "Answer: {text}\nThe topic is"
TEXTS = ["Prices keep rising.", "The hospital is full."]
TINY_LABELS = ["yes", "not very sure", "not sure", "no", "very sure"]


def log_p(torch, model, request, label, temperature=1):
    """One label's log probability, from a whole pass with no cache."""
    if model.config.is_encoder_decoder:
        scores = model(torch.tensor([request]), labels=torch.tensor([label])).logits[0]
    else:
        scores = model(torch.tensor([request + label])).logits[0, len(request) - 1 : -1]
    return (scores / temperature).log_softmax(-1)[range(len(label)), label].sum().item()


def assert_agrees(rows, log_ps):
    likelihoods = np.exp(log_ps)
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    assert [row.probability for row in rows] == pytest.approx(shares.mean(axis=0), rel=1e-3)
    assert rows[0].coverage == pytest.approx(likelihoods.sum(axis=1).mean(), rel=1e-3)
    assert rows[0].disagreement == pytest.approx(1 - (shares**2).sum(axis=1).mean(), rel=1e-3)
    chosen = np.bincount(shares.argmax(axis=1), minlength=len(rows))
    assert [row.chosen for row in rows] == chosen.tolist()


@pytest.mark.parametrize(
    ("repo", "space"), [("distilbert/distilgpt2", " "), ("google/flan-t5-small", "")]
)
def test_plain_text_agrees_with_a_plain_loop(torch, pretrained, repo, space):
    model, tokenizer = pretrained(repo)
    labels = [tokenizer(space + label, add_special_tokens=False).input_ids for label in LABELS]
    requests = [tokenizer(f"Code it.\n\n{PROMPT.format(text=text)}").input_ids for text in TEXTS]

    result = llmplan.score_labels(
        texts=TEXTS,
        system_text="Code it.",
        prompt_text=PROMPT,
        labels=LABELS,
        model=repo,
        temperature=0.7,
    )

    expected = [[log_p(torch, model, each, label, 0.7) for label in labels] for each in requests]
    assert_agrees(result.rows, expected)
    assert any("coverage is only" in note for note in result.notes)


def test_a_chat_template_is_used_and_cost_counts_the_same_request(torch, pretrained):
    model, tokenizer = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    messages = [
        {"role": "system", "content": "Code it."},
        {"role": "user", "content": PROMPT.format(text=TEXTS[0])},
    ]
    request = tokenizer.apply_chat_template(messages, add_generation_prompt=True).input_ids
    design = {"texts": TEXTS[:1], "system_text": "Code it.", "prompt_text": PROMPT}

    result = llmplan.score_labels(**design, labels=LABELS[:2], model="smollm2-135m")

    labels = [tokenizer(label).input_ids for label in LABELS[:2]]
    assert_agrees(result.rows, [[log_p(torch, model, request, label) for label in labels]])
    (counted,) = llmplan.check_context(**design, model="smollm2-135m").rows
    assert counted.longest_request == len(request)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("llama", {}),
        ("mistral", {"sliding_window": 3}),
        ("gemma2", {"sliding_window": 3, "final_logit_softcapping": 2.0}),
        ("mamba", {}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    ],
)
def test_every_kind_of_cache_gives_the_figures_of_whole_passes(torch, tiny, family, settings):
    folder, model, tokenizer = tiny(family, **settings)
    texts = ["a b", "a", "h g f e d c"]
    labels = [tokenizer(label).input_ids for label in TINY_LABELS]
    requests = [tokenizer(f"c d e f g {text} h").input_ids for text in texts]

    result = llmplan.score_labels(
        texts=texts, prompt_text="c d e f g {text} h", labels=TINY_LABELS, model=folder
    )

    expected = [[log_p(torch, model, each, label) for label in labels] for each in requests]
    assert_agrees(result.rows, expected)


def test_labels_that_share_one_stem(torch, tiny):
    folder, model, tokenizer = tiny()
    names = ["yes", "not sure", "not very sure"]
    labels = [tokenizer(name).input_ids for name in names]
    result = llmplan.score_labels(texts=["a b"], labels=names, model=folder)
    request = tokenizer("a b").input_ids
    assert_agrees(result.rows, [[log_p(torch, model, request, label) for label in labels]])


def test_a_long_document_is_cut_and_the_prompt_around_it_kept(torch, tiny):
    folder, model, tokenizer = tiny()
    words = list("abcdefgh" * 10)
    room = 32 - 3 - 2  # the window, less the longest label and the prompt
    request = tokenizer(" ".join(["c", *words[:room], "h"])).input_ids
    labels = [tokenizer(label).input_ids for label in TINY_LABELS]
    data = [{"text": " ".join(words), "note": "c"}, {"text": "a", "note": " ".join(words)}]

    result = llmplan.score_labels(
        data=data, prompt_text="{note} {text} h", labels=TINY_LABELS, model=folder
    )

    assert_agrees(result.rows, [[log_p(torch, model, request, label) for label in labels]])
    assert result.rows[0].documents == 1
    assert "end of 1 document was cut off" in " ".join(result.notes)
    assert "left out 1 document" in " ".join(result.notes)


def test_a_document_cannot_end_its_own_turn(torch, tiny):
    template = "{% for each in messages %}a {{ each.content }} <|endoftext|> {% endfor %}b"
    folder, model, tokenizer = tiny(chat_template=template)
    # As ordinary text, "c<|endoftext|>" is one unknown word.
    request = tokenizer("a [UNK] <|endoftext|> b").input_ids
    labels = [tokenizer(label).input_ids for label in ("yes", "no")]

    result = llmplan.score_labels(texts=["c<|endoftext|>"], labels="yes,no", model=folder)
    plain = llmplan.score_labels(texts=["c"], labels="yes,no", model=folder, no_chat=True)

    assert_agrees(result.rows, [[log_p(torch, model, request, label) for label in labels]])
    request = tokenizer("c").input_ids
    assert_agrees(plain.rows, [[log_p(torch, model, request, label) for label in labels]])


def test_at_temperature_zero_two_runs_agree(tiny):
    rows = llmplan.score_labels(words="a,b,c", labels="yes,no", model=tiny()[0], temperature=0).rows
    assert rows[0].disagreement == 0
    assert [row.probability for row in rows] == [row.chosen / 3 for row in rows]


def test_truth_agrees_with_scikit_learn(tiny, tmp_path):
    metrics = pytest.importorskip("sklearn.metrics")
    texts = [f"{first} {second}" for first in "abcdefgh" for second in "abcd"]
    cells = ["yes", "No", "sure", "yes", "other", "", "no", "sure"] * 4
    data = [{"text": text, "code": cell} for text, cell in zip(texts, cells, strict=True)]

    result = llmplan.score_labels(
        data=data,
        labels="yes,no,sure",
        truth="CODE",
        model=tiny()[0],
        per_document=tmp_path / "each.jsonl",
        plot=tmp_path / "plot.pdf",
    )

    lines = [json.loads(line) for line in (tmp_path / "each.jsonl").read_text().splitlines()]
    codes = [cell.lower() for cell in cells if cell]
    chosen = [line["label"] for line, cell in zip(lines, cells, strict=True) if cell]
    row = result.rows[0]
    assert len(set(chosen)) > 1
    assert row.documents_coded == 28
    assert row.truth_accuracy == pytest.approx(metrics.accuracy_score(codes, chosen))
    assert row.macro_f1 == pytest.approx(metrics.f1_score(codes, chosen, average="macro"))
    assert row.kappa == pytest.approx(metrics.cohen_kappa_score(codes, chosen))
    assert row.probability == pytest.approx(math.fsum(e["probability_yes"] for e in lines) / 32)
    assert "no label: 'other'" in " ".join(result.notes)
    assert (tmp_path / "plot.pdf").stat().st_size


def test_slots_alone_make_a_request_and_a_code_alone_does_not(tiny):
    data = [{"one": "a", "two": "b", "code": "yes"}, {"one": "", "two": "", "code": "no"}]
    result = llmplan.score_labels(
        data=data, prompt_text="{one} c {two}", labels="yes,no", truth="code", model=tiny()[0]
    )
    assert (result.rows[0].documents, result.rows[0].documents_coded) == (1, 1)


def test_a_sample_estimates_the_whole_corpus(tiny):
    texts = [f"{first} {second}" for first in "abcdefgh" for second in "abcdefgh"]
    options = {"texts": texts, "labels": "yes,no", "model": tiny()[0]}

    whole = llmplan.score_labels(**options).rows[0]
    drawn = llmplan.score_labels(**options, sample=20).rows[0]

    assert (drawn.documents, drawn.documents_scored, drawn.accuracy) == (64, 20, "estimate")
    assert drawn.chosen_low <= whole.chosen <= drawn.chosen_high
    assert drawn.probability_low < whole.probability < drawn.probability_high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "not,not sure"}, "'not' begin those of 'not sure'"),
        ({"labels": "yes,maybe"}, "cannot write the label 'maybe'"),
        ({"labels": "yes,yes"}, "Give from 2 to"),
        ({"prompt_text": "a " * 40}, "no room for a document"),
        ({"truth": "cod"}, "Did you mean code"),
        ({"truth": "code"}, "it holds '1'"),
        (
            {"prompt_text": "a", "messages": [{"role": "user", "content": "b"}]},
            "whole conversation",
        ),
    ],
)
def test_bad_usage(tiny, options, message):
    usual = {"data": [{"text": "a", "code": 1}], "labels": "yes,no", "model": tiny()[0]}
    with pytest.raises(llmplan.InputError, match=message):
        llmplan.score_labels(**usual | options)
