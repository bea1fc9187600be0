"""An open model, loaded to be run."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_args

from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError, errors_about
from llmplan.files import BYTES_PER_MB
from llmplan.hub import quiet_hub
from llmplan.output.prose import either
from llmplan.probe.checkpoint import Checkpoint, NetworkKind, find_checkpoint
from llmplan.probe.devices import choose_device, require_torch
from llmplan.probe.fit import MemoryFit
from llmplan.probe.options import ProbeOptions
from llmplan.tokenizers.huggingface import quiet_transformers
from llmplan.tokenizers.pieces import token_reader

ANY_KIND: tuple[NetworkKind, ...] = get_args(NetworkKind)

# A processor gains nothing from a larger batch, and a GPU does.
BATCH_TOKENS_ON_CPU = 512
BATCH_TOKENS_ON_GPU = 4096
LARGE_WEIGHTS = 10**9  # bytes on disk; anything smaller fits wherever PyTorch does
LONG_RUN = 3 * 10**12  # tokens × parameters, which is a minute or two of a laptop's processor

_KINDS_IN_WORDS = {
    "decoder": "a decoder such as gpt2",
    "encoder": "an encoder such as distilbert-base",
    "encoder-decoder": "an encoder-decoder such as google/flan-t5-small",
}
# transformers' classes for a model together with the layer that predicts tokens.
_CLASSES_WITH_HEAD = {
    "decoder": "AutoModelForCausalLM",
    "encoder": "AutoModelForMaskedLM",
    "encoder-decoder": "AutoModelForSeq2SeqLM",
}
# What a bare model's last layer does not depend on, so that its files may lack it.
_UNUSED_WHEN_BARE = ("pooler.", "decoder.")


@dataclass(frozen=True)
class Network:
    """A model in float32 on its device, with its tokenizer. Run it inside `running()`."""

    checkpoint: Checkpoint
    model: Any  # transformers' own
    tokenizer: Any  # likewise; it reads the letters of a special token as ordinary text
    window: int | None  # tokens, with the special ones; None if its files state no limit
    fit: MemoryFit

    @property
    def name(self) -> str:
        """The model's name as it was typed."""
        return self.checkpoint.name

    @property
    def kind(self) -> NetworkKind:
        """Whether it is a decoder, an encoder or an encoder-decoder."""
        return self.checkpoint.kind

    @property
    def batch_tokens(self) -> int:
        """The tokens to run at once, with their padding."""
        return BATCH_TOKENS_ON_CPU if self.fit.device == "cpu" else BATCH_TOKENS_ON_GPU

    def tensor(self, values: object) -> Any:
        """Return numbers, or lists of them, as a tensor on the model's device."""
        import torch

        return torch.tensor(values, device=self.model.device)

    def encode(self, text: str, *, special_tokens: bool = False, marks: bool = False) -> list[int]:
        """Return a text's token ids.

        `special_tokens` adds those that the tokenizer puts around a text. With `marks`, a string
        such as `[MASK]` is the special token that it spells, and not ordinary text.
        """
        encoded = self.tokenizer(
            text, add_special_tokens=special_tokens, split_special_tokens=not marks, verbose=False
        )
        return list(encoded.input_ids)

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """Return the text of each token, as `llmplan tokenize` gives it."""
        vocabulary = self.tokenizer.backend_tokenizer
        read = token_reader(vocabulary)
        # An output layer may be wider than the vocabulary, and its spare tokens have no text.
        return [read(vocabulary.id_to_token(token_id) or "") for token_id in ids]

    def announce_run(self, tokens: int, longest: int) -> None:
        """Say what a run over this many tokens needs, `longest` at a time, if it will be long."""
        if tokens * self.model.num_parameters() >= LONG_RUN:
            self.fit.announce(f"Running {self.name} over {tokens:,} tokens.", longest)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run a block without gradients or log messages, and explain a lack of memory."""
        import torch

        try:
            with quiet_transformers(), torch.inference_mode():
                yield
        except torch.OutOfMemoryError as error:
            raise InputError(
                f"{self.name} ran out of memory on {self.fit.device}. Try shorter texts, a smaller "
                "model or another device.",
                about=self.name,
            ) from error


def load_network(
    name: str,
    catalogue: Catalogue,
    device: str | None = None,
    *,
    kinds: Collection[NetworkKind] = ANY_KIND,
    bare: bool = False,
    attention_weights: bool = False,
) -> Network:
    """Return a model that is one of `kinds`, and download it first if need be.

    A `bare` model ends at its last layer and predicts no tokens; that of an encoder-decoder is its
    encoder. With `attention_weights` it runs more slowly, in the one way that reports them.
    """
    with errors_about(name):
        checkpoint = find_checkpoint(name, catalogue)
        _check_kind(checkpoint, kinds)
        require_torch()
        fit = MemoryFit(name, catalogue, choose_device(device))
        config = _read_config(checkpoint)
        _download(checkpoint, fit)
        with _loading(checkpoint) as transformers:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                checkpoint.folder, trust_remote_code=False, split_special_tokens=True
            )
        model = _load_model(checkpoint, config, bare, attention_weights)
        window = checkpoint.repository.window()
    network = Network(checkpoint, model, tokenizer, window.tokens if window else None, fit)
    with _loading(checkpoint):
        model.to(fit.device)
    return network


def load_networks(
    options: ProbeOptions,
    catalogue: Catalogue,
    kinds: Collection[NetworkKind],
    *,
    attention_weights: bool = False,
) -> Iterator[Network]:
    """Yield each model that the options name. A wrong name is refused before any model is run."""
    for name in options.models:
        with errors_about(name):
            _check_kind(find_checkpoint(name, catalogue), kinds)
    for name in options.models:
        yield load_network(name, catalogue, options.device, attention_weights=attention_weights)


def _check_kind(checkpoint: Checkpoint, kinds: Collection[NetworkKind]) -> None:
    if checkpoint.kind not in kinds:
        article = "a" if checkpoint.kind == "decoder" else "an"
        needed = either([_KINDS_IN_WORDS[kind] for kind in kinds])
        raise InputError(
            f"{checkpoint.name} is {article} {checkpoint.kind}, and this command needs {needed}."
        )


def _read_config(checkpoint: Checkpoint) -> Any:
    """Return the model's config, or refuse a model that cannot be run before it is downloaded."""
    config_json = checkpoint.repository.config_json
    if config_json.get("quantization_config"):
        raise InputError(
            f"{checkpoint.name} is quantised, and `probe` runs models in float32. Name the model "
            "that it was made from."
        )
    with _loading(checkpoint) as transformers:
        if config_json.get("model_type") not in transformers.CONFIG_MAPPING:
            raise InputError(
                f"transformers does not know the type of {checkpoint.name}, and llmplan never runs "
                "a repository's own code. Name another model, or upgrade transformers."
            )
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        if not hasattr(config.get_text_config(), "vocab_size"):
            raise InputError(f"{checkpoint.name} is not a model of text: it has no vocabulary.")
    return config


def _download(checkpoint: Checkpoint, fit: MemoryFit) -> None:
    """Fetch what is missing of a model that fits, after saying how much that is."""
    if size := checkpoint.bytes_to_download():
        fit.check_weights()
        fit.announce(f"Downloading {checkpoint.name}, {size / BYTES_PER_MB:,.0f} MB.")
    checkpoint.download()
    files = [checkpoint.folder / name for name in checkpoint.weight_files]
    if sum(file.stat().st_size for file in files) >= LARGE_WEIGHTS:
        fit.check_weights()


def _load_model(checkpoint: Checkpoint, config: Any, bare: bool, attention_weights: bool) -> Any:
    import torch

    # PyTorch's faster attention also leaves out the cap that Gemma 2 puts on its scores.
    caps_scores = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    with _loading(checkpoint) as transformers:
        class_name = "AutoModel" if bare else _CLASSES_WITH_HEAD[checkpoint.kind]
        model, report = getattr(transformers, class_name).from_pretrained(
            checkpoint.folder,
            config=config,
            dtype=torch.float32,  # many models load in 16 bits unless told, which moves figures
            # None overrides the config, which could name a kernel to fetch from the Hub and run.
            attn_implementation="eager" if attention_weights or caps_scores else None,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )

    # transformers fills a missing layer with random numbers, and its figures would look real.
    unused = _UNUSED_WHEN_BARE if bare else ()
    missing = sorted(key for key in report["missing_keys"] if not key.startswith(unused))
    if missing:
        raise InputError(
            f"{checkpoint.name} has no weights for {missing[0]}, which this command needs. A model "
            "that was published to embed or to classify texts cannot predict tokens."
        )
    if bare and hasattr(model, "encoder") and hasattr(model, "decoder"):
        return model.get_encoder()
    return model


@contextmanager
def _loading(checkpoint: Checkpoint) -> Iterator[Any]:
    """Yield transformers without messages or bars, and turn its failures into plain errors."""
    with quiet_transformers() as transformers, quiet_hub():
        earlier_hook = transformers.logging.set_tqdm_hook(_without_bar)
        try:
            yield transformers
        except InputError:
            raise
        except Exception as error:  # damaged files fail in many ways
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"Cannot load {checkpoint.name}: {reason}", about=checkpoint.name
            ) from error
        finally:
            transformers.logging.set_tqdm_hook(earlier_hook)


def _without_bar(make_bar: Any, arguments: Any, keywords: Any) -> Any:
    return make_bar(*arguments, **{**keywords, "disable": True})
