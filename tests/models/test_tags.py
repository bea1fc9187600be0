import pytest

from llmplan import estimate_memory
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.models import tags

CATALOGUE = load_catalogue()


@pytest.mark.parametrize(
    ("name", "original", "weights", "on_ollama"),
    [
        ("Gemma3:27B", "gemma-3-27b", "q4_k_m", True),
        ("llama3.2:latest", "llama-3.2-3b", "q4_k_m", True),
        ("qwen3:8b-q8_0", "qwen3-8b", "q8_0", True),
        ("qwen3:30b-a3b-fp16", "qwen3-30b-a3b", "fp16", True),
        ("mistral:7b-instruct-v0.3-q5_K_S", "mistral-7b-v0.3", "q5_k_s", True),
        ("hf.co/Qwen/Qwen3-8B-GGUF", "qwen3-8b", "q4_k_m", True),
        ("hf.co/bartowski/google_gemma-3-4b-it-GGUF:F16", "gemma-3-4b", "fp16", True),
        ("unsloth/Llama-3.1-8B-Instruct-GGUF:IQ4_XS", "llama-3.1-8b", "iq4_xs", False),
    ],
)
def test_a_tag_names_a_model_and_a_format(name, original, weights, on_ollama):
    tag = tags.find_tag(name, CATALOGUE)
    assert (tag.original, tag.weights, tag.on_ollama) == (original, weights, on_ollama)


@pytest.mark.parametrize(
    "name",
    [
        "qwen3-8b",
        "Qwen/Qwen3-8B",
        "groq:gpt-oss-120b",
        "openai/gpt-oss-20b:free",
        "gpt-oss:120b-cloud",
        "gemma3:27b-it-qat",
        "mistral:7b-instruct-v0.1",
    ],
)
def test_other_names_and_other_models_are_no_tags(name):
    assert tags.find_tag(name, CATALOGUE) is None


# The sizes in the table of models in Ollama's README, in several of its releases.
@pytest.mark.parametrize(
    ("name", "gigabytes"),
    [
        ("llama3.3:70b", 43),
        ("llama3.2:3b", 2.0),
        ("llama3.2:1b", 1.3),
        ("phi4:14b", 9.1),
        ("phi4-mini:3.8b", 2.5),
        ("gemma2:2b", 1.6),
        ("gemma2:9b", 5.5),
        ("gemma2:27b", 16),
        ("gemma3:1b", 0.815),
        ("gemma3:4b", 3.3),
        ("gemma3:12b", 8.1),
        ("gemma3:27b", 17),
    ],
)
def test_a_plain_tag_has_the_size_that_ollama_lists(name, gigabytes):
    [row] = estimate_memory(name).rows
    assert row.weight_bytes / 1e9 == pytest.approx(gigabytes, rel=0.03)


def test_weights_outrank_a_tag_and_a_tag_is_cited():
    assert estimate_memory("qwen3:8b", weights="q8_0").rows[0].weights == "q8_0"
    assert "qwen3:8b-q8_0" in estimate_memory("qwen3:8b-q8_0").signature


def test_an_unknown_repository_is_matched_by_its_card(write, monkeypatch):
    monkeypatch.setattr(tags, "hub_file", lambda repository, name: card)
    card = write("README.md", "---\nbase_model:\n- Qwen/Qwen3-4B\n---\n")
    assert tags.find_tag("hf.co/lab/coder-GGUF", CATALOGUE).original == "qwen3-4b"
    card = write("README.md", "---\nbase_model: [a/b, c/d]\n---\n")
    with pytest.raises(InputError, match="does not name one `base_model`"):
        tags.find_tag("hf.co/lab/coder-GGUF", CATALOGUE)


def test_an_unknown_tag_says_how_to_find_its_file():
    with pytest.raises(InputError, match="ollama show --modelfile"):
        estimate_memory("gemma3:99b")


@pytest.mark.parametrize("name", ["llama3.2", "mistral"])
def test_a_name_without_its_tag_is_shown_the_tag(name):
    with pytest.raises(InputError, match=f"write {name}:latest"):
        estimate_memory(name)
    assert estimate_memory(f"{name}:latest").rows[0].weights == "q4_k_m"
