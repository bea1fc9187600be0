"""A network's vectors, against transformers run on one text at a time."""

import json
import shutil

import numpy as np
import pytest
from pytest import approx

import llmplan
from llmplan.hub import hub_file

torch = pytest.importorskip("torch")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GPT = "distilbert/distilgpt2"
TEXTS = ["Embankments hide the riverbank. A Bank lends.", "Cut taxes", "the bank " * 200]


@pytest.fixture(scope="module")
def load(hub):
    from transformers import AutoModel, AutoTokenizer

    def model_and_tokenizer(repo):
        hub(repo, "model.safetensors")
        return AutoModel.from_pretrained(repo), AutoTokenizer.from_pretrained(repo)

    return model_and_tokenizer


def last_layer(model, tokenizer, text, window=256):
    with torch.no_grad():
        inputs = tokenizer(text, truncation=True, max_length=window, return_tensors="pt")
        return model(**inputs).last_hidden_state[0].numpy()


def dots(**keywords):
    data = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]
    result = llmplan.find_similar(data=data, text="text", **keywords)
    return [row.dot for row in sorted(result.rows, key=lambda row: (row.id, row.other))], result


def expected_dots(vectors):
    first, second, third = vectors
    return approx([first @ second, first @ third, second @ third], rel=1e-4, abs=1e-5)


def test_a_sentence_model_pools_cuts_and_scales_as_its_files_say(load):
    model, tokenizer = load(MINILM)
    means = [last_layer(model, tokenizer, text).mean(axis=0) for text in TEXTS]
    found, result = dots(model=MINILM)
    assert found == expected_dots([mean / np.linalg.norm(mean) for mean in means])
    assert "only the first 256 tokens of 1 text" in result.notes[1]


def test_a_decoder_without_a_padding_token_takes_the_mean(load):
    model, tokenizer = load(GPT)
    means = [last_layer(model, tokenizer, text, 1024).mean(axis=0) for text in TEXTS]
    found, result = dots(model=GPT)
    assert found == expected_dots(means)
    assert "state no pooling" in result.notes[1]


@pytest.fixture
def own_model(hub, tmp_path):
    """Returns MiniLM's weights in a folder, with these settings for each step after them."""

    def make(**steps):
        hub(MINILM, "model.safetensors")
        for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            shutil.copy(hub_file(MINILM, name), tmp_path)
        modules = [{"path": "", "type": "models.Transformer"}]
        for kind, settings in steps.items():
            modules.append({"path": kind, "type": f"models.{kind}"})
            (tmp_path / kind).mkdir()
            (tmp_path / kind / "config.json").write_text(json.dumps(settings))
        (tmp_path / "modules.json").write_text(json.dumps(modules))
        return tmp_path

    return make


def test_joined_modes_and_a_dense_layer(load, own_model):
    from safetensors.torch import save_file

    folder = own_model(
        Pooling={"pooling_mode_lasttoken": True, "pooling_mode_cls_token": True},
        Dense={"activation_function": "torch.nn.modules.activation.Tanh"},
    )
    torch.manual_seed(0)
    layer = torch.nn.Linear(768, 16).requires_grad_(False)
    tensors = {"linear.weight": layer.weight, "linear.bias": layer.bias}
    save_file(tensors, folder / "Dense" / "model.safetensors")
    model, tokenizer = load(MINILM)
    ends = [last_layer(model, tokenizer, text, 512)[[0, -1]].ravel() for text in TEXTS]
    vectors = torch.tanh(layer(torch.tensor(np.array(ends)))).numpy()
    assert dots(model=folder)[0] == expected_dots(vectors)


def test_a_step_that_cannot_be_followed_is_refused(own_model):
    with pytest.raises(llmplan.InputError, match=r"cannot follow \(LSTM\)"):
        dots(model=own_model(LSTM={}, Pooling={"pooling_mode": "mean"}))


def test_focus_takes_the_first_use_of_the_whole_word(load):
    model, tokenizer = load(MINILM)
    pieces = tokenizer.tokenize(TEXTS[0], add_special_tokens=True)
    in_first = last_layer(model, tokenizer, TEXTS[0])[pieces.index("bank")]
    in_third = last_layer(model, tokenizer, TEXTS[2])[2]
    found, result = dots(model=MINILM, focus="bank")
    assert found == [None, approx(in_first @ in_third, rel=1e-4), None]
    assert any("did not find 'bank' in 1 document (1)" in note for note in result.notes)


def test_static_vectors_and_an_analogy_over_whole_words(load):
    model, tokenizer = load(GPT)
    table = model.wte.weight.detach().numpy()
    means = [table[tokenizer.encode(f" {text}")].mean(axis=0) for text in TEXTS]
    assert dots(model=GPT, static=True)[0] == expected_dots(means)

    units = table / np.linalg.norm(table, axis=1, keepdims=True)
    man, king, woman = units[tokenizer.encode(" man king woman")]
    target = king - man + woman
    cosines = units @ target / np.linalg.norm(target)
    words = {
        piece[1:]: float(cosines[token])
        for piece, token in tokenizer.get_vocab().items()
        if piece.startswith("Ġ") and piece[1:].isalpha() and piece[1:] not in ("king", "woman")
    }
    expected = sorted(words, key=words.get, reverse=True)[:10]
    result = llmplan.solve_analogy("man", "king", "woman", model=GPT)
    assert {row.word: row.cosine for row in result.rows} == approx({w: words[w] for w in expected})
    assert "nearest word of all is 'king'" in result.notes[0]
