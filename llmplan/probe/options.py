"""The options that several `probe` commands share."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, AliasChoices, Field, model_validator

from llmplan.catalogue.options import CatalogueOptions
from llmplan.corpus.options import CorpusOptions, reading_options
from llmplan.counting.options import SEED_LIMIT
from llmplan.counting.per_document import PerDocumentPath
from llmplan.options import (
    LONGEST_QUOTED,
    AnyCase,
    Count,
    Flag,
    Names,
    Number,
    Options,
    OrPercentage,
    PlotPath,
    PositiveCount,
    flag_name,
)
from llmplan.wording import Wording

DEFAULT_TOP = 10
HIGHEST_TEMPERATURE = 100
MAX_CHARACTERS = 1_000_000  # of a TEXT

_DEVICE = re.compile(r"cpu|mps|cuda(:\d{1,3})?")


def _known_device(name: str) -> str:
    if not _DEVICE.fullmatch(name):
        raise ValueError(f"must be cpu, mps, cuda or cuda:N, not {name[:LONGEST_QUOTED]!r}")
    return name


Device = Annotated[str, AnyCase, AfterValidator(_known_device)]
Seed = Annotated[Count, Field(lt=SEED_LIMIT)]
Temperature = Annotated[Number, Field(ge=0, le=HIGHEST_TEMPERATURE)]


class ProbeOptions(CatalogueOptions):
    """Which models to run, and where."""

    models: Annotated[Names, Flag("MODEL", ("--model", "-m"))] = Field(
        default=(),
        validation_alias=AliasChoices("models", "model"),
        description="An open model: a catalogue id, a Hugging Face id or a folder. Repeatable, or "
        "comma-separated.",
    )
    device: Annotated[Device | None, Flag("NAME")] = Field(
        default=None, description="cpu, cuda, cuda:N or mps. Default: a GPU if there is one."
    )

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if not self.models:
            raise ValueError(Wording("Name an open model, as in {--model:gpt2}"))
        return self


class PlotOption(Options):
    """The option of every command that can draw its result."""

    plot: Annotated[PlotPath | None, Flag("FILE")] = Field(
        default=None, description="Draw the result to a .png, .pdf or .svg file."
    )


class TextOption(Options):
    """The one text of a command that reads no corpus."""

    text: Annotated[str, Flag("TEXT")] = Field(
        kw_only=False, max_length=MAX_CHARACTERS, description="The text, in quotes."
    )


class TopPOption(Options):
    """The option that narrows the tokens from which a model draws."""

    top_p: Annotated[float, OrPercentage, Field(gt=0, le=1), Flag("R")] = Field(
        default=1, description="Keep the fewest tokens whose probabilities add up to this."
    )


class ChatOption(Options):
    """The option of the commands that put a request to a model."""

    no_chat: bool = Field(
        default=False, description="Give the model plain text, even if it has a chat template."
    )


class DocumentOptions(CorpusOptions):
    """The documents to probe, which are a corpus, a sample of one, or a few words."""

    words: Annotated[Names, Flag("A,B")] = Field(
        default=(), description="Words or phrases in place of a corpus, each its own id."
    )
    sample: PositiveCount | None = Field(default=None, description="Take only N random documents.")
    seed: Seed = Field(default=0, description="Seed of the sample and of its interval.")

    @model_validator(mode="after")
    def _corpus_or_words(self) -> Self:
        if self.has_corpus == bool(self.words):
            raise ValueError(Wording("Name either a corpus or {--words}"))
        for name, value in reading_options(self).items():
            if value and self.words:
                option = Wording.option(flag_name(name))
                raise ValueError(Wording("{option} is for a corpus, not {--words}", option=option))
        return self


class ScoringOptions(ProbeOptions, PlotOption, DocumentOptions):
    """The options of the commands that give each document a score, and each group its mean."""

    per_document: Annotated[PerDocumentPath | None, Flag("FILE")] = Field(
        default=None, description="Write each document's figures to a .csv or .jsonl file."
    )

    @model_validator(mode="after")
    def _every_document_is_written(self) -> Self:
        if self.per_document and self.sample:
            raise ValueError(Wording("{--per-document} needs every document, so drop {--sample}"))
        return self
