"""From the name after -m to a way of making vectors."""

from typing import Annotated, Self

from pydantic import AliasChoices, Field, StringConstraints, model_validator

from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError
from llmplan.files import sha256_file
from llmplan.options import Flag, Names
from llmplan.probe.network import load_network
from llmplan.probe.options import DocumentOptions, PlotOption, ProbeOptions
from llmplan.probe.vectors.contextual import ContextualVectors
from llmplan.probe.vectors.model import VectorModel
from llmplan.probe.vectors.pooling import read_pooling
from llmplan.probe.vectors.static import StaticVectors
from llmplan.probe.vectors.word_counts import WordCounts
from llmplan.probe.vectors.word_vectors import WordVectors
from llmplan.wording import Wording

# A name with such an ending is meant as a file, though `glove/6B.txt` could be a Hugging Face id.
_VECTOR_FILE_ENDINGS = (".txt", ".vec", ".gz", ".bin")

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class VectorOptions(ProbeOptions, PlotOption, DocumentOptions):
    """The options of the commands that make a vector of each document."""

    models: Annotated[Names, Flag("MODEL", ("--model", "-m"))] = Field(
        default=(),
        validation_alias=AliasChoices("models", "model"),
        description="bow, tfidf, a GloVe or word2vec text file, or an open model. Repeatable, or "
        "comma-separated.",
    )
    focus: Annotated[Phrase | None, Flag("WORD")] = Field(
        default=None, description="Take a network's vector for this word's first use in each text."
    )
    static: bool = Field(
        default=False, description="Take a network's input embeddings, which ignore context."
    )

    @model_validator(mode="after")
    def _one_kind_of_vector(self) -> Self:
        if self.focus and self.static:
            raise ValueError(Wording("{--focus} needs a word's context, which {--static} ignores"))
        return self


def vector_model(
    name: str, catalogue: Catalogue, device: str | None, *, static: bool, focus: str | None
) -> VectorModel:
    """Return the model of this name. Only a network needs PyTorch."""
    model = _without_network(name, catalogue)
    if model and focus:
        message = Wording(
            "{--focus} needs a network, such as distilbert-base. In {name} a word has the same "
            "vector in every text.",
            name=name,
        )
        raise InputError(message, about=name)
    return model or _from_network(name, catalogue, device, static, focus)


def _without_network(name: str, catalogue: Catalogue) -> VectorModel | None:
    """Return the word counts or the file of vectors that a name stands for, if it does."""
    counts_name = name.casefold().replace("-", "")
    if counts_name in ("bow", "tfidf"):
        return WordCounts(name=name, weighs_by_idf=counts_name == "tfidf")
    path = catalogue.root / name
    if path.is_file():
        return WordVectors(name=name, path=path, hashes={name: sha256_file(path)})
    if name.casefold().endswith(_VECTOR_FILE_ENDINGS) and not path.is_dir():
        raise InputError(f"There is no file {name}.", about=name)
    return None


def _from_network(
    name: str, catalogue: Catalogue, device: str | None, static: bool, focus: str | None
) -> VectorModel:
    network = load_network(name, catalogue, device, bare=True)
    checkpoints = [network.checkpoint]
    if static:
        return StaticVectors(name=name, checkpoints=checkpoints, network=network)
    network.model.config.use_cache = False  # a decoder would keep every layer's keys and values
    pooling = read_pooling(network.checkpoint)
    return ContextualVectors(
        name=name, checkpoints=checkpoints, network=network, pooling=pooling, focus=focus
    )
