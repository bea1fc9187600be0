import numpy as np
import pytest

import llmplan

TEXT = "I sat by the bank"


@pytest.mark.parametrize(
    ("repo", "layer", "head"),
    [("distilbert/distilgpt2", 0, 3), ("distilbert/distilbert-base-uncased", None, None)],
)
def test_weights_are_those_of_transformers(pretrained, tmp_path, repo, layer, head):
    model, tokenizer = pretrained(repo)
    layers = model(**tokenizer(TEXT, return_tensors="pt"), output_attentions=True).attentions
    expected = layers[-1][0].mean(dim=0) if layer is None else layers[layer][0, head]

    plot = tmp_path / "map.svg"
    result = llmplan.show_attention(TEXT, model=repo, layer=layer, head=head, plot=plot)

    weights = np.full(expected.shape, np.nan)
    for row in result.rows:
        weights[row.query, row.key] = row.weight
    assert weights == pytest.approx(expected.numpy(), abs=1e-5)
    assert "bank" in {row.key_piece.strip() for row in result.rows}
    assert "Attention weight" in plot.read_text()


def test_the_table_leaves_out_a_decoder_s_later_tokens(cli, tiny):
    done = cli("probe", "attention", "a b", "-m", tiny()[0])
    assert done.out.splitlines()[-2].split() == ["0", "a", "0", "a", "1.000"]


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("llama", {"layer": 2}, "no layer 2. Its layers are 0 to 1"),
        ("llama", {"head": 2}, "no head 2. Its heads are 0 to 1"),
        ("mamba", {}, "no attention weights"),
    ],
)
def test_what_does_not_exist(tiny, family, options, message):
    with pytest.raises(llmplan.InputError, match=message):
        llmplan.show_attention("a b", model=tiny(family)[0], **options)
