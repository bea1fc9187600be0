from collections import Counter

import pytest

import llmplan


@pytest.mark.parametrize(
    ("repo", "text", "cut_off"),
    [
        ("distilbert/distilgpt2", "Hello, I am", True),
        ("google/flan-t5-small", "Translate to German: Good morning", False),
    ],
)
def test_greedy_text_is_that_of_transformers(pretrained, repo, text, cut_off):
    model, tokenizer = pretrained(repo)
    inputs = tokenizer(text, return_tensors="pt")
    start = 1 if model.config.is_encoder_decoder else inputs.input_ids.shape[1]
    answer = model.generate(**inputs, max_new_tokens=8, do_sample=False)[0, start:]

    (row,) = llmplan.generate_text(text, model=repo, output_tokens=8).rows

    assert row.text == tokenizer.decode(answer, skip_special_tokens=True)
    assert (row.run, row.output_tokens, row.cut_off) == (0, len(answer), cut_off)


def test_a_model_s_own_settings_shape_nothing(torch, tiny):
    folder, model, tokenizer = tiny()
    ids = tokenizer("a b").input_ids
    for _ in range(3):
        ids.append(model(torch.tensor([ids])).logits[0, -1].argmax().item())
    assert tokenizer.eos_token_id not in ids
    model.generation_config.update(suppress_tokens=[ids[2]], repetition_penalty=9.0)
    model.generation_config.save_pretrained(folder)

    (row,) = llmplan.generate_text("a b", model=folder, output_tokens=3).rows

    assert row.text == " " + tokenizer.decode(ids[2:], skip_special_tokens=True)


def test_draws_follow_the_distribution_that_next_shows(tiny):
    options = {"model": tiny()[0], "temperature": 2, "top_p": 0.8}
    tokens = llmplan.predict_next_token("a", top=99, **options).rows

    rows = llmplan.generate_text("a", runs=1000, output_tokens=1, **options).rows

    drawn = Counter(row.text.strip() for row in rows)
    expected = Counter()
    for token in tokens:
        expected[token.piece if token.piece.isalpha() else ""] += token.probability
    assert drawn.keys() == expected.keys()
    for word, probability in expected.items():
        assert drawn[word] / 1000 == pytest.approx(probability, abs=0.05)


def test_a_run_depends_only_on_the_seed_and_its_number(torch, tiny):
    options = {"model": tiny()[0], "temperature": 5, "output_tokens": 20}
    state = torch.get_rng_state()

    few = llmplan.generate_text("a", runs=3, **options).rows
    many = llmplan.generate_text("a", runs=12, **options).rows
    reseeded = llmplan.generate_text("a", runs=3, seed=1, **options).rows

    assert few == many[:3] != reseeded
    assert {row.cut_off for row in many} == {True, False}
    assert all(row.output_tokens == 20 for row in many if row.cut_off)
    assert torch.equal(state, torch.get_rng_state())


def test_the_answer_must_fit_the_window(tiny):
    with pytest.raises(llmplan.InputError, match="room for 30 tokens"):
        llmplan.generate_text("a b", model=tiny()[0])
