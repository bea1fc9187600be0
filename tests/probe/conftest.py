"""Real small models, as transformers alone loads them, and tiny ones of other families."""

from functools import cache

import pytest

AUTO_CLASSES = {
    "distilbert/distilgpt2": "AutoModelForCausalLM",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "AutoModelForCausalLM",
    "distilbert/distilbert-base-uncased": "AutoModelForMaskedLM",
    "google/flan-t5-small": "AutoModelForSeq2SeqLM",
}
WORDS = "<|endoftext|> [UNK] [MASK] a b c d e f g h yes no not very sure"
SIZES = {
    "vocab_size": len(WORDS.split()),
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 8,
    "max_position_embeddings": 32,
    "initializer_range": 0.5,  # so that the tokens' probabilities are far from equal
    "bos_token_id": 0,
    "eos_token_id": 0,
    "pad_token_id": 0,
}


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="needs the probe extra")


@pytest.fixture(scope="session")
def pretrained(torch, hub):
    """Returns a model of the Hub and its tokenizer, or skips the test."""
    import transformers

    @cache
    def load(repo):
        hub(repo, "model.safetensors")
        auto_class = getattr(transformers, AUTO_CLASSES[repo])
        model = auto_class.from_pretrained(repo, dtype=torch.float32, attn_implementation="eager")
        return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(repo)

    return load


@pytest.fixture
def tiny(torch, tmp_path):
    """Saves a model with random weights, and returns its folder, the model and its tokenizer."""
    import tokenizers
    import transformers

    def make(family="llama", auto_class="AutoModelForCausalLM", chat_template=None, **settings):
        vocabulary = {word: number for number, word in enumerate(WORDS.split())}
        backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
        backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend,
            eos_token="<|endoftext|>",
            unk_token="[UNK]",
            mask_token="[MASK]",
            chat_template=chat_template,
        )
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(family, **SIZES | settings)
        model = getattr(transformers, auto_class).from_config(config, attn_implementation="eager")
        folder = tmp_path / family
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder, model.eval().requires_grad_(False), tokenizer

    return make
