"""Hugging Face tokenizers, by Hub id or path. The `tokenizer.json` file is the reference."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from llmplan.errors import InputError
from llmplan.files import atomic_write, cache_folder, sha256_file, sha256_text
from llmplan.hub import hub_file, quiet_hub, repository_unavailable, revision_of
from llmplan.process import environment_default
from llmplan.tokenizers.base import Encoded, VocabularyFile

MAX_MB = 200  # the largest published tokenizer files are under 40 MB
# What repositories from before `tokenizer.json` hold instead.
_OLDER_FILES = (
    "vocab.txt",
    "vocab.json",
    "tokenizer.model",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
    "tekken.json",
)
_VERBOSITY = "TRANSFORMERS_VERBOSITY"
_NO_ADVICE = "TRANSFORMERS_NO_ADVISORY_WARNINGS"


class HuggingFaceVocabulary:
    """A `tokenizer.json`, loaded with the tokenizers library."""

    def __init__(self, file: str) -> None:
        from tokenizers import Tokenizer

        try:
            self.tokenizer = Tokenizer.from_file(file)
        except Exception as error:  # the library raises nothing narrower
            raise InputError(
                f"{file} is not a tokenizer ({error}). Name a tokenizer.json or its folder.",
                about=file,
            ) from error
        # A file may carry these settings, and then gives every text the same length.
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # A document that holds the letters `<s>` is to be counted as those letters.
        self.tokenizer.encode_special_tokens = True
        # Dropout skips merges at random, which would make the count vary.
        if getattr(self.tokenizer.model, "dropout", None):
            self.tokenizer.model.dropout = None
        self.special_tokens: int = self.tokenizer.num_special_tokens_to_add(is_pair=False)
        self.unknown_id: int | None = self._find_unknown_id(file)

    def _find_unknown_id(self, file: str) -> Any:
        model = self.tokenizer.model
        if not hasattr(model, "unk_token"):  # a Unigram model has it only in its file
            return json.loads(Path(file).read_bytes())["model"].get("unk_id")
        return self.tokenizer.token_to_id(model.unk_token) if model.unk_token else None

    def encode(self, texts: Sequence[str]) -> Encoded:
        """Return the ids of the texts as they stand, with no special token added or recognised."""
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return Encoded.of([encoding.ids for encoding in encodings])


def local_source(path: Path) -> VocabularyFile:
    """Return the vocabulary at a path, which is a `tokenizer.json` or a model's folder."""
    if path.is_dir():
        folder = path
        file = path / "tokenizer.json"
    else:
        folder = path.parent
        file = path
    if not file.exists():
        if not any((path / name).exists() for name in _OLDER_FILES):
            raise InputError(
                f"{path} holds no tokenizer: it has no tokenizer.json.", about=str(path)
            )
        file = _convert_older_files(str(path))
    return _vocabulary_file(file, str(folder))


def hub_source(repo: str) -> VocabularyFile:
    """Return the vocabulary of a repository on the Hub, which is downloaded on first use."""
    file = hub_file(repo, "tokenizer.json")
    if file is None:
        older_file = next((name for name in _OLDER_FILES if hub_file(repo, name)), None)
        if older_file is None:
            raise repository_unavailable(repo)
        file = _convert_older_files(repo, revision_of(repo, older_file))
    return _vocabulary_file(file, repo)


def _vocabulary_file(file: Path, origin: str) -> VocabularyFile:
    if file.stat().st_size > MAX_MB * 10**6:
        raise InputError(
            f"{file} is larger than the limit of {MAX_MB} MB for a tokenizer.", about=str(file)
        )
    return VocabularyFile("huggingface", sha256_file(file), str(file.absolute()), origin)


def _convert_older_files(origin: str, revision: str | None = None) -> Path:
    """Return a `tokenizer.json` in llmplan's cache, made from a folder or repository with none."""
    with quiet_transformers() as transformers, quiet_hub():
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                origin, revision=revision, trust_remote_code=False
            )
            definition = tokenizer.backend_tokenizer.to_str()
        except Exception as error:  # each tokenizer class fails in its own way
            first_line = str(error).strip().partition("\n")[0]
            raise InputError(
                f"Cannot load the tokenizer of {origin}: {first_line}", about=origin
            ) from error
    file = cache_folder("tokenizers") / f"{sha256_text(definition)}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(file) as stream:
        stream.write(definition.encode())
    return file


def import_transformers() -> Any:
    """Return the transformers module, imported without its notice that PyTorch is missing.

    Anything that is then done with it may log warnings. `quiet_transformers` prevents that.
    """
    lowers_verbosity = "transformers" not in sys.modules and _VERBOSITY not in os.environ
    with environment_default(_VERBOSITY, "error"), environment_default(_NO_ADVICE, "1"):
        import transformers
    if lowers_verbosity:  # transformers keeps the verbosity that it was first imported with
        transformers.logging.set_verbosity_warning()
    return transformers


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """Yield the transformers module, which logs only errors for the length of the block.

    A user who has set TRANSFORMERS_VERBOSITY gets that verbosity instead.
    """
    transformers = import_transformers()
    logger = logging.getLogger("transformers")
    earlier_level = logger.level
    try:
        if _VERBOSITY not in os.environ:
            logger.setLevel(logging.ERROR)
        with environment_default(_NO_ADVICE, "1"):
            yield transformers
    finally:
        logger.setLevel(earlier_level)
