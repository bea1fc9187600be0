"""From a model's name to its files: what kind of model they hold, and which must be fetched."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError
from llmplan.files import sha256_file, sha256_text
from llmplan.hub import (
    TIMEOUT_SECONDS,
    file_beside,
    is_hub_id,
    pinned_revisions,
    quiet_hub,
    repository_unavailable,
)
from llmplan.models.repository import CONFIG_FILE, Repository, read_json

NetworkKind = Literal["decoder", "encoder", "encoder-decoder"]

# In order of preference. transformers reads the older format as tensors only, never as code.
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_SHARD_INDEX = ".index.json"  # after one of those names, it lists the files of a large model
_SETTINGS_FILES = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
)
# What repositories from before `tokenizer.json` hold instead.
_OLDER_TOKENIZER_FILES = (
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "tokenizer.model",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
)


@dataclass(frozen=True)
class Checkpoint:
    """An open model whose config is at hand. Its weights may still be on the Hub."""

    name: str  # as typed
    id: str
    origin: str  # a folder or a Hub id
    folder: Path  # where its files are, or will be once they are fetched
    repository: Repository

    @property
    def is_local(self) -> bool:
        """Whether the model is the user's own folder, as against a repository on the Hub."""
        return Path(self.origin).is_dir()

    @property
    def kind(self) -> NetworkKind:
        """Whether it continues a text, reads a text whole, or reads one and writes another."""
        kind = self.repository.kind
        return kind if kind in ("encoder", "encoder-decoder") else "decoder"

    @cached_property
    def weight_files(self) -> Sequence[str]:
        """The names of the files that hold the weights."""
        for name in _WEIGHT_FILES:
            if (self.folder / name).is_file():
                return [name]
            if index := self.file(name + _SHARD_INDEX):
                return _shards(index)
            if not self.is_local and self._size_on_hub(name):
                return [name]
        raise InputError(
            f"{self.name} has no weights that transformers can run: no {_WEIGHT_FILES[0]}.",
            about=self.name,
        )

    @cached_property
    def revision(self) -> str:
        """The Hub's commit of the files, or for a folder a hash of its weights and settings."""
        if not self.is_local:
            return self.folder.name  # the Hub's cache has a folder for each commit
        names = [CONFIG_FILE, "tokenizer.json", *_SETTINGS_FILES, *self.weight_files]
        files = [self.folder / name for name in names if (self.folder / name).is_file()]
        return sha256_text(" ".join(map(sha256_file, files)))

    def file(self, name: str) -> Path | None:
        """Return one of its files, from the same commit as its config, or None if there is none."""
        with pinned_revisions({self.origin: self.folder.name}):
            return file_beside(self.origin, name)

    def bytes_to_download(self) -> int:
        """Return the size of the weights that are not yet on this machine."""
        absent = [name for name in self.weight_files if not (self.folder / name).is_file()]
        if absent and self.is_local:
            raise InputError(f"{self.name} lacks its file {absent[0]}.", about=self.name)
        return sum(map(self._size_on_hub, absent))

    def download(self) -> None:
        """Fetch the weights and the tokenizer into `folder`. No file of code is ever fetched."""
        for name in (*self.weight_files, *_SETTINGS_FILES):
            self.file(name)
        if not self.file("tokenizer.json"):
            found = [self.file(name) for name in _OLDER_TOKENIZER_FILES]
            if not any(found):
                raise InputError(f"{self.name} has no tokenizer.json.", about=self.name)

    def _size_on_hub(self, name: str) -> int:
        """Return the bytes of one of its files without fetching it, or 0 if there is none."""
        import huggingface_hub as hub

        url = hub.hf_hub_url(self.origin, name, revision=self.revision)
        try:
            with quiet_hub():
                return hub.get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS).size or 0
        except Exception:  # `file` tells an absent file from a gated one or a dead connection
            file = self.file(name)
            return file.stat().st_size if file else 0


def find_checkpoint(name: str, catalogue: Catalogue) -> Checkpoint:
    """Return the open model for a catalogue name, a folder or a Hugging Face id."""
    model_id, origin = _id_and_origin(name, catalogue)
    config_file = file_beside(origin, CONFIG_FILE)
    if config_file is None and Path(origin).is_dir():
        raise InputError(f"{name} is not a model's folder: it has no {CONFIG_FILE}.", about=name)
    if config_file is None:
        raise repository_unavailable(origin)
    config_json = read_json(config_file, f"{name}/{CONFIG_FILE}")
    if not isinstance(config_json, dict):
        raise InputError(f"The {CONFIG_FILE} of {name} is not a JSON object.", about=name)
    return Checkpoint(name, model_id, origin, config_file.parent, Repository(config_json, origin))


def _id_and_origin(name: str, catalogue: Catalogue) -> tuple[str, str]:
    """Return what a name resolves to, and the folder or Hub id that has its files."""
    if model_id := catalogue.find_model(name):
        # A host's entry stands for the open model that it sells.
        model_id = catalogue.find_model(catalogue.models[model_id].open_model or "") or model_id
        hub_id = catalogue.models[model_id].hub_id
        if not hub_id:
            raise _no_weights(name)
        return model_id, hub_id
    path = catalogue.root / name
    if path.is_dir():
        return name, str(path)
    if path.exists():
        raise InputError(
            f"{name} is a file. Name the folder with a model's {CONFIG_FILE} and weights.",
            about=name,
        )
    if is_hub_id(name):
        return name, name
    raise _no_weights(name) if catalogue.look_up(name) else catalogue.unknown_model(name)


def _no_weights(name: str) -> InputError:
    return InputError(
        f"{name} has no public weights in the catalogue, so it cannot be run here. Name an open "
        "model, such as gpt2 or smollm2-135m, a Hugging Face id or a folder.",
        about=name,
    )


def _shards(index_file: Path) -> list[str]:
    """Return the names of the files among which an index spreads the weights."""
    index: Any = read_json(index_file, str(index_file))
    try:
        return sorted(set(map(str, index["weight_map"].values())))
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{index_file} has no `weight_map` of tensors and their files.") from None
