"""What a name after -m stands for: an entry, an encoding, a path, a Hub id or a seller's model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.model import Model
from llmplan.errors import errors_about
from llmplan.hub import HubError, is_hub_id
from llmplan.models.gguf_file import is_gguf, read_gguf
from llmplan.models.tags import Tag, find_tag, unknown_name
from llmplan.notes import Importance, Note, NoteKind, merge_subjects
from llmplan.tokenizers import estimate, openai
from llmplan.tokenizers.base import Tokenizer
from llmplan.tokenizers.find import STAND_IN, find_tokenizer
from llmplan.tokenizers.load import fingerprint
from llmplan.wording import Wording

ESTIMATED_COUNTS = NoteKind(
    Importance.CHOICE, "{reason}", opening="Counts for {subjects} are estimates: "
)


@dataclass(frozen=True)
class NamedModel:
    """One model that the user named. Its tokenizer is fetched only if asked for."""

    name: str  # as typed
    id: str
    entry: Model | None  # None for a bare tokenizer, or a model that is not in the catalogue
    tokenizer_name: str | None  # None where the vocabulary is not known
    approximate: bool = False  # whether to estimate if the tokenizer cannot be fetched
    root: Path = Path()  # where the path of a local tokenizer starts
    tag: Tag | None = None  # if it was named by one

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that counts for this model, or the estimator that stands in for it."""
        try:
            with errors_about(self.name):
                return find_tokenizer(self.tokenizer_name, self.root)
        except HubError as error:
            if self.approximate:
                return find_tokenizer(None)
            message = Wording(
                "Cannot get the tokenizer of {name}. {reason}\n"
                "Or add {--approximate}, to estimate from {stand_in} instead.",
                name=self.name,
                reason=error.wording,
                stand_in=STAND_IN,
            )
            raise HubError(message, about=self.name) from error


def resolve_models(
    names: Sequence[str], catalogue: Catalogue, *, approximate: bool = False
) -> list[NamedModel]:
    """Return the model for each name, or raise an `InputError` for the first that is unknown."""
    return [_resolve_model(name, catalogue, approximate) for name in names]


def _resolve_model(name: str, catalogue: Catalogue, approximate: bool) -> NamedModel:
    with errors_about(name):
        if tag := find_tag(name, catalogue):
            return replace(_untagged(tag.original, catalogue, approximate), name=name, tag=tag)
        return _untagged(name, catalogue, approximate)


def _untagged(name: str, catalogue: Catalogue, approximate: bool) -> NamedModel:
    model_id = catalogue.find_model(name)
    if model_id:
        entry = catalogue.models[model_id]
        tokenizer_name = entry.tokenizer or entry.hub_id
        return NamedModel(name, model_id, entry, tokenizer_name, approximate, catalogue.root)

    lower_case = name.lower()
    is_estimator = lower_case in estimate.ESTIMATORS and lower_case != estimate.UNKNOWN
    if is_estimator or lower_case in openai.ENCODINGS:
        return NamedModel(name, id=lower_case, entry=None, tokenizer_name=lower_case)

    if is_gguf(catalogue.root / name):  # its vocabulary is not read, so its counts are estimates
        entry, _ = read_gguf(catalogue.root / name, name)
        return NamedModel(name, id=name, entry=entry, tokenizer_name=None)

    if (catalogue.root / name).exists() or is_hub_id(name):
        return NamedModel(
            name,
            id=name,
            entry=None,
            tokenizer_name=name,
            approximate=approximate,
            root=catalogue.root,
        )

    id_and_entry = catalogue.look_up(name)
    if not id_and_entry:
        raise unknown_name(name, catalogue, openai.ENCODINGS)
    model_id, entry = id_and_entry
    return NamedModel(name, model_id, entry, entry.tokenizer, approximate, catalogue.root)


def estimate_notes(models: Sequence[NamedModel]) -> list[Note]:
    """Return why counts are estimates, once for all the models that share a reason."""
    notes = []
    for model in models:
        estimator = model.tokenizer.estimator
        if not estimator:
            continue
        reason = estimate.explanation(estimator)
        if estimator == estimate.UNKNOWN and model.tokenizer_name not in (None, estimator):
            reason = f"the tokenizer could not be fetched, so {STAND_IN} stands in for it."
        notes.append(ESTIMATED_COUNTS.note(reason=reason).about(model.name))
    return merge_subjects(notes)


def tokenizer_fingerprints(models: Sequence[NamedModel]) -> dict[str, str]:
    """Return the hash of each model's tokenizer or estimator, by its name, for provenance."""
    fingerprints = {}
    for model in models:
        tokenizer = model.tokenizer
        fingerprints[tokenizer.estimator or tokenizer.name] = fingerprint(tokenizer)
    return fingerprints


def tokenizer_packages(models: Sequence[NamedModel]) -> set[str]:
    """Return the names of the packages that count for these models, for provenance."""
    families = {model.tokenizer.source.family for model in models}
    return {"tiktoken" if family == "openai" else "tokenizers" for family in families}
