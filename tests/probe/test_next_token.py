import numpy as np
import pytest

import llmplan
from llmplan.probe.sampling import token_distribution

TEXT = "The capital of France is"


def test_temperature_then_top_p_agree_with_transformers(torch, pretrained, tmp_path):
    from transformers import TopPLogitsWarper

    model, tokenizer = pretrained("distilbert/distilgpt2")
    logits = model(**tokenizer(TEXT, return_tensors="pt")).logits[:, -1]
    expected = TopPLogitsWarper(0.5)(None, logits / 0.7)[0].softmax(-1)

    result = llmplan.predict_next_token(
        TEXT, model="distilgpt2", temperature=0.7, top_p="50%", top=500, plot=tmp_path / "next.png"
    )

    ids = [row.id for row in result.rows]
    assert ids == expected.argsort(descending=True)[: expected.count_nonzero()].tolist()
    assert [row.probability for row in result.rows] == pytest.approx(expected[ids].tolist(), 1e-3)
    first = result.rows[0]
    assert (first.rank, first.piece) == (1, tokenizer.decode(ids[0]))
    assert first.logit == pytest.approx(logits.max().item(), rel=1e-5)
    assert (tmp_path / "next.png").stat().st_size


def test_an_encoder_fills_its_mask_as_the_pipeline_does(pretrained):
    from transformers import pipeline

    model, tokenizer = pretrained("distilbert/distilbert-base-uncased")
    text = "The [MASK] passed the bill."
    expected = pipeline("fill-mask", model=model, tokenizer=tokenizer, device="cpu")(text)

    rows = llmplan.predict_next_token(text, model="distilbert-base", top=5).rows

    assert [row.id for row in rows] == [each["token"] for each in expected]
    assert [row.probability for row in rows] == pytest.approx([e["score"] for e in expected], 1e-3)


@pytest.mark.parametrize(("text", "found"), [("a b", "none"), ("[MASK] a [MASK]", "2")])
def test_an_encoder_needs_one_mask(tiny, text, found):
    with pytest.raises(llmplan.InputError, match=f"which has {found}"):
        llmplan.predict_next_token(text, model=tiny("bert", "AutoModelForMaskedLM")[0])


@pytest.mark.parametrize(("text", "message"), [("", "no tokens"), ("a " * 33, "window of 32")])
def test_a_text_must_fit(tiny, text, message):
    with pytest.raises(llmplan.InputError, match=message):
        llmplan.predict_next_token(text, model=tiny()[0])


def test_top_p_keeps_the_fewest_tokens_that_reach_it():
    logits = np.log([0.2, 0.5, 0.3])
    assert token_distribution(logits, 1, 0.49).ids.tolist() == [1]
    assert token_distribution(logits, 1, 0.51).probabilities == pytest.approx([5 / 8, 3 / 8])
    assert token_distribution(logits, 1, 1).ids.tolist() == [1, 2, 0]
    assert token_distribution(logits, 0, 1).ids.tolist() == [1]
