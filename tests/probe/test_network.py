import json
import logging
import subprocess
import sys

import pytest

import llmplan
from llmplan import progress
from llmplan.probe import checkpoint, fit, network


@pytest.fixture
def announced():
    messages = []
    earlier = progress.announcer.set(messages.append)
    yield messages
    progress.announcer.reset(earlier)


def change_config(folder, **settings):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def test_without_torch_the_error_says_how_to_install_it(cli, write, monkeypatch):
    config = write("config.json", '{"model_type": "gpt2"}')
    monkeypatch.setitem(sys.modules, "torch", None)
    done = cli("probe", "next", "a", "-m", config.parent)
    assert done.status == 2
    assert 'pip install ".[probe]"' in done.err
    assert "CPU build" in done.err


def test_help_does_not_import_torch():
    script = (
        "import sys; from llmplan.cli.app import run; run(['--help']); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("name", "message"), [("gpt-5.4", "no public weights"), ("gtp2", "Did you mean gpt2")]
)
def test_a_name_that_is_no_open_model(name, message):
    with pytest.raises(llmplan.InputError, match=message):
        llmplan.predict_next_token("a", model=name)


def test_a_model_of_the_wrong_kind_is_refused_before_any_is_run(tiny, monkeypatch):
    models = [tiny()[0], tiny("bert", "AutoModelForMaskedLM")[0]]
    monkeypatch.delattr(network, "load_network")
    with pytest.raises(llmplan.InputError, match="is an encoder, and this command needs a decoder"):
        llmplan.generate_text("a", models=models)


def test_a_missing_head_is_never_filled_with_random_numbers(tiny):
    with pytest.raises(llmplan.InputError, match="cannot predict tokens"):
        llmplan.measure_perplexity(words="a", model=tiny("bert", "AutoModel")[0])


def test_a_repository_s_own_code_is_never_run(tiny, tmp_path):
    folder = tiny()[0]
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    change_config(folder, auto_map=classes, attn_implementation="own_kernel")
    assert llmplan.predict_next_token("a", model=folder).rows

    change_config(folder, model_type="own")
    with pytest.raises(llmplan.InputError, match="never runs a repository's own code"):
        llmplan.predict_next_token("a", model=folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", "damaged", "Cannot load"),
        ("model.safetensors", None, "has no weights"),
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("config.json", "[]", "not a JSON object"),
        ("config.json", '{"model_type": "llama", "quantization_config": {"bits": 4}}', "quantised"),
    ],
)
def test_a_damaged_folder(tiny, file, content, message):
    folder = tiny()[0]
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(llmplan.InputError, match=message):
        llmplan.predict_next_token("a", model=folder)


def test_weights_in_several_files(tiny):
    folder, model, _ = tiny()
    whole = llmplan.predict_next_token("a", model=folder)
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="5KB")

    sharded = llmplan.predict_next_token("a", model=folder)

    assert [row.logit for row in sharded.rows] == pytest.approx(
        [row.logit for row in whole.rows], abs=1e-5
    )
    assert sharded.signature != whole.signature


def test_a_download_is_announced_first_and_refused_if_it_cannot_fit(tiny, announced, monkeypatch):
    folder = tiny()[0]
    monkeypatch.setattr(checkpoint.Checkpoint, "bytes_to_download", lambda _: 548_000_000)
    monkeypatch.setattr(checkpoint.Checkpoint, "download", lambda _: announced.append("fetched"))
    llmplan.predict_next_token("a", model=folder)
    assert "548 MB" in announced[0]
    assert "which fits in" in announced[0]

    monkeypatch.setattr(fit, "memory_bytes", lambda _: 1000)
    with pytest.raises(llmplan.InputError, match="does not fit"):
        llmplan.predict_next_token("a", model=folder)
    assert announced[1:] == ["fetched"]


def test_only_a_long_run_is_announced(tiny, announced, monkeypatch):
    options = {"texts": ["a b c", "d"], "model": tiny()[0]}
    llmplan.measure_perplexity(**options)
    assert announced == []

    monkeypatch.setattr(network, "LONG_RUN", 1)
    llmplan.measure_perplexity(**options)
    assert "over 4 tokens" in announced[0]


def test_the_library_prints_nothing_and_leaves_settings_alone(torch, tiny, capfd):
    def settings():
        level = logging.getLogger("transformers").level
        return level, torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_num_threads()

    folder = tiny()[0]
    capfd.readouterr()
    before = settings()
    llmplan.generate_text("a", model=folder, output_tokens=2)
    assert settings() == before
    assert capfd.readouterr() == ("", "")
