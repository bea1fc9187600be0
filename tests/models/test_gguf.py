"""GGUF files, against the `gguf` library's own reader and the logs of llama.cpp b9222."""

import runpy
import struct

import gguf
import pytest

from llmplan import check_context, estimate_memory
from llmplan.errors import InputError

MIB = 2**20


@pytest.fixture(scope="module")
def toy(root, tmp_path_factory):
    write_model = runpy.run_path(root / "scripts" / "toy_gguf.py")["write_model"]

    def make(family, name="model.gguf", **settings):
        path = tmp_path_factory.mktemp("gguf") / name
        return write_model(path, family, **{"hidden": 64, "vocabulary": 2100} | settings)

    return make


def test_weights_are_those_of_the_tensors(toy):
    file = toy("qwen3moe", name="sha256-0a1b")  # as Ollama names its files
    tensors = gguf.GGUFReader(file).tensors
    [row] = estimate_memory(file, engine="none").rows
    assert row.weight_bytes == sum(tensor.n_bytes for tensor in tensors)
    assert row.parameters == sum(tensor.n_elements for tensor in tensors)
    assert row.active_parameters == row.parameters - 12 * 2 * 3 * 64 * 128  # two experts are idle
    assert (row.accuracy, row.weights) == ("exact", "fp16")


@pytest.mark.parametrize(
    ("family", "logged_mib"),
    [("llama", 48), ("phi3", 48), ("gemma2", 28.5), ("gemma3", 15.5), ("deepseek2", 54)],
)
def test_the_cache_is_what_llama_cpp_reserves(toy, family, logged_mib):
    result = estimate_memory(toy(family), context=8192)
    footprint = result.cases[0].footprint
    assert footprint.kv_cache + footprint.extra_cache == logged_mib * MIB
    assert result.rows[0].engine == "llama.cpp"


def test_a_file_may_list_its_sliding_layers_and_share_caches(toy):
    settings = {
        "attention.sliding_window": 512,
        "attention.sliding_window_pattern": [True, False, True, False],
        "attention.key_length_swa": 32,
        "attention.value_length_swa": 32,
        "attention.shared_kv_layers": 2,
    }
    [row] = estimate_memory(toy("gemma4", layers=4, **settings), context=4096).rows
    assert row.kv_bytes == 2 * 2 * 2 * (32 * 512 + 64 * 4096)  # bytes × (key, value) × KV heads


def test_the_parts_of_a_split_file_are_added(toy, tmp_path):
    whole = toy("llama", layers=2)
    reader = gguf.GGUFReader(whole)
    writer = gguf.GGUFWriter(tmp_path / "split.gguf", "llama", split_max_tensors=8)
    for key, field in reader.fields.items():
        if key.startswith("llama."):
            writer.add_key_value(key, field.contents(), field.types[0])
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    first, second, last = sorted(tmp_path.glob("split-*.gguf"))
    result = estimate_memory(second)
    assert result.rows[0].weight_bytes == estimate_memory(whole).rows[0].weight_bytes
    assert first.name in result.start_commands[0]  # llama.cpp loads only from the first
    last.unlink()
    with pytest.raises(InputError, match=f"{last.name} is not beside it"):
        estimate_memory(first)


def test_context_takes_its_window_and_estimates_its_tokens(toy):
    [row] = check_context(texts=["Order, order."], models=str(toy("llama", layers=1))).rows
    assert (row.window, row.accuracy) == (32_768, "estimate")


@pytest.mark.parametrize(
    ("family", "settings", "message"),
    [
        ("rwkv7", {}, "'rwkv7', which llmplan does not model"),
        ("clip", {}, "vision tower"),
        ("llama", {"attention.head_count": 0}, "llama.attention.head_count"),
        ("llama", {"attention.head_count_kv": 3}, "8 heads cannot share 3"),
        ("llama", {"block_count": 10**9}, "past the limit"),
    ],
)
def test_refuses_what_it_cannot_size(toy, family, settings, message):
    with pytest.raises(InputError, match=message):
        estimate_memory(toy(family, layers=1, **settings))


def test_refuses_a_file_that_is_cut_short_or_no_gguf(toy):
    file = toy("llama", layers=1)
    whole = file.read_bytes()
    endless_list = b"GGUF" + struct.pack("<IQQQ1sIIQ", 3, 0, 1, 1, b"a", 9, 4, 2**60)
    for content in [b"", b"<html>", endless_list, whole[:30], whole[:5000], whole[:-100]]:
        file.write_bytes(content)
        with pytest.raises(InputError, match="not a whole GGUF file"):
            estimate_memory(file)
