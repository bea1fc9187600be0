"""`context`, `memory` and `models add` must read one kind and one window from a model's files."""

import json
import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models

import llmplan
from llmplan.errors import InputError
from llmplan.hub import HubError
from llmplan.models import from_config, repository
from llmplan.models.config import families
from llmplan.models.config.settings import with_defaults
from llmplan.models.from_config import read_model
from llmplan.models.repository import inferred_model

NO_LIMIT = int(1e30)  # as transformers writes it


def config(family, model_class=None, **keys):
    classes = {"architectures": [model_class]} if model_class else {}
    return {"model_type": family, **classes, **keys}


@pytest.fixture
def folder(tmp_path):
    """Makes a model's folder, with the limits of its tokenizer and of sentence-transformers."""

    def make(config_json, tokenizer=None, sentence=None):
        path = tmp_path / "model"
        path.mkdir()
        Tokenizer(models.WordLevel({"a": 0}, unk_token="a")).save(str(path / "tokenizer.json"))
        (path / "config.json").write_text(json.dumps(config_json))
        if tokenizer:
            (path / "tokenizer_config.json").write_text(json.dumps({"model_max_length": tokenizer}))
        if sentence:
            settings = json.dumps({"max_seq_length": sentence})
            (path / "sentence_bert_config.json").write_text(settings)
        return str(path)

    return make


def assert_commands_agree(model, kind, window, tmp_path):
    [in_context] = llmplan.check_context(texts=["a"], model=model, output_tokens=1).rows
    [in_memory] = llmplan.estimate_memory(model, gpu=999, engine="none").rows
    [added] = llmplan.add_model(model, id="mine", to=tmp_path / "mine.yaml").rows
    assert (in_context.window, in_memory.max_context, added.context_window) == (window,) * 3
    assert inferred_model(model).kind == kind
    assert added.kind == ("base" if kind == "chat" else kind)  # none has a chat template


@pytest.mark.parametrize(
    ("repo", "kind", "window"),
    [
        ("FacebookAI/roberta-base", "encoder", 512),
        ("sentence-transformers/all-MiniLM-L6-v2", "encoder", 256),
        ("sentence-transformers/all-mpnet-base-v2", "encoder", 384),
        ("distilbert/distilgpt2", "chat", 1024),
        ("google/flan-t5-small", "encoder-decoder", 512),
    ],
)
def test_published_models(hub, tmp_path, monkeypatch, repo, kind, window):
    monkeypatch.setattr(from_config.headers, "stored_tensors", lambda origin: None)  # for speed
    for name in ("tokenizer.json", "config.json", "tokenizer_config.json"):
        hub(repo, name)
    hub(repo, "sentence_bert_config.json")
    assert inferred_model(repo).context_window == window  # some are in the catalogue as well
    assert_commands_agree(repo, kind, window, tmp_path)


@pytest.mark.parametrize("tokenizer", [None, 512, NO_LIMIT])
@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "camembert", "mpnet"])
def test_two_of_robertas_positions_hold_no_token(folder, tmp_path, family, tokenizer):
    model = folder(config(family, max_position_embeddings=514), tokenizer)
    assert_commands_agree(model, "encoder", 512, tmp_path)


NESTED = {"text_config": {"max_position_embeddings": 4096}}
FOLDERS = {
    "sentence-transformers": (config("bert", "BertModel"), 512, 128, "encoder", 128),
    "an encoder's tokenizer": (config("bert", "BertForMaskedLM"), 200, None, "encoder", 200),
    "a stale tokenizer": (config("gpt2", "GPT2LMHeadModel"), 512, 128, "chat", 1024),
    "a nested text model": (config("gemma3", **NESTED), 512, None, "chat", 4096),
    "a nested default": (config("gemma3", text_config={}), None, None, "chat", 131072),
    "a family's default": (config("falcon", "FalconForCausalLM"), None, None, "chat", 2048),
    "MPT's key": (config("mpt", max_seq_len=8192), None, None, "chat", 8192),
    "a prompt read both ways": (config("paligemma"), None, None, "chat", 8192),
    "BART": (config("bart", max_position_embeddings=1024), NO_LIMIT, 9, "encoder-decoder", 1024),
    "mT5": (config("mt5"), 1024, None, "encoder-decoder", 1024),
    "half of T5": (config("t5", "T5EncoderModel", n_positions=512), 512, 256, "encoder", 256),
    "a decoder that embeds": (config("mistral", "MistralModel"), None, 4096, "encoder", 4096),
    "a decoder that labels": (
        config("gpt2", "GPT2ForSequenceClassification"),
        None,
        None,
        "encoder",
        1024,
    ),
    "a bidirectional decoder": (
        config("gemma3_text", use_bidirectional_attention=True),
        None,
        2048,
        "encoder",
        2048,
    ),
}


@pytest.mark.parametrize("name", FOLDERS)
def test_folders(folder, tmp_path, name):
    config_json, tokenizer, sentence, kind, window = FOLDERS[name]
    assert_commands_agree(folder(config_json, tokenizer, sentence), kind, window, tmp_path)


def test_a_model_that_writes_after_reading_both_ways_has_a_cache(folder):
    [row] = llmplan.estimate_memory(folder(config("paligemma")), context=1, engine="none").rows
    assert row.kv_bytes == 18 * 2 * 256 * 2  # layers × (key, value) × head size × bytes


@pytest.mark.parametrize(
    ("config_json", "kind", "window"),
    [
        (config("luke", "LukeModel", max_position_embeddings=514), "encoder", 512),
        (config("emu3", "Emu3ForConditionalGeneration", **NESTED), "chat", 4096),
        (config("xlnet", "XLNetLMHeadModel", max_position_embeddings=-1), "chat", None),
        (config("llama", layer_types=["warp"]), "chat", None),
        (config("bert", "BertLMHeadModel", is_decoder=True), "chat", 512),
        (
            config("led", is_encoder_decoder=True, max_encoder_position_embeddings=16384),
            "encoder-decoder",
            16384,
        ),
        ({}, "chat", None),
    ],
)
def test_models_that_cannot_be_sized_still_have_a_kind_and_window(
    folder, config_json, kind, window
):
    model = folder(config_json)
    entry = inferred_model(model)
    assert (entry.kind, entry.context_window) == (kind, window)
    with pytest.raises(InputError):
        read_model(model)


def test_the_families_without_positions_are_those_that_transformers_gives_none():
    without = {
        family
        for family in families.READABLE
        if with_defaults({"model_type": family}).positions is None
    }
    assert without == families.WITHOUT_POSITIONS


def test_context_does_not_wait_for_transformers(folder):
    model = folder(config("roberta", max_position_embeddings=514))
    code = (
        f"import sys, llmplan; llmplan.check_context(texts=['a'], model={model!r}); "
        "assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_config_under_another_name_ignores_the_files_beside_it(folder, tmp_path):
    folder(config("bert"), sentence=128)
    other = tmp_path / "model" / "other.json"
    other.write_text(json.dumps(config("bert")))
    assert read_model(str(other)).entry.context_window == 512


def test_adding_a_model_says_which_file_gave_its_window(folder, tmp_path):
    result = llmplan.add_model(folder(config("bert"), sentence=128), to=tmp_path / "mine.yaml")
    assert "model: the window is the one in its sentence_bert_config.json." in result.notes


def test_a_cached_config_is_enough_offline(folder, tmp_path, monkeypatch):
    def offline(origin, name):
        raise HubError("Offline.")

    folder(config("bert", hidden_size=768))
    monkeypatch.setattr(from_config, "hub_file", lambda repo, name: tmp_path / "model" / name)
    monkeypatch.setattr(from_config.headers, "stored_tensors", lambda origin: None)
    monkeypatch.setattr(repository, "file_beside", offline)
    monkeypatch.setattr(from_config, "file_beside", offline)
    model = read_model("somebody/encoder")
    assert model.entry.context_window == 512
    assert "may set a smaller window" in str(model.notes[0])


@pytest.mark.parametrize("read", [inferred_model, read_model])
@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json"])
def test_a_broken_file_is_given_its_line(folder, tmp_path, read, name):
    model = folder(config("bert"))
    (tmp_path / "model" / name).write_text("{\n,")
    with pytest.raises(InputError, match="line 2: not JSON") as caught:
        read(model)
    assert caught.value.about == model
