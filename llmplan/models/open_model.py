"""The open model that the user named, with the architecture that `memory` and `hours` size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from llmplan.catalogue.architecture import Architecture, LayerGroup
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.model import Model
from llmplan.errors import InputError, errors_about
from llmplan.hub import is_hub_id
from llmplan.models.tags import Tag, find_tag, unknown_name
from llmplan.notes import Note
from llmplan.units import parameter_count

USUAL_HEAD_SIZE = 128


@dataclass(frozen=True)
class OpenModel:
    """A model whose architecture is known, from the catalogue or from its own config."""

    name: str  # as typed
    id: str
    entry: Model
    architecture: Architecture
    hashes: Mapping[str, str] = field(default_factory=dict)  # of its config, if one was read
    notes: Sequence[Note] = ()  # on how its config was read; they have no subject yet
    origin: str | None = None  # the Hub id, folder or GGUF file that an engine would load
    tag: Tag | None = None  # if it was named by one


def resolve_open_model(name: str, catalogue: Catalogue) -> OpenModel:
    """Return the open model for a catalogue name, a tag, a Hugging Face id, a folder or a file."""
    with errors_about(name):
        if tag := find_tag(name, catalogue):
            return replace(_untagged(tag.original, catalogue), name=name, tag=tag)
        return _untagged(name, catalogue)


def _untagged(name: str, catalogue: Catalogue) -> OpenModel:
    model_id = catalogue.find_model(name)
    if model_id:
        return _from_catalogue(name, model_id, catalogue)
    exists = bool(name) and (catalogue.root / name).exists()
    # A seller's name for a model may hold a slash too, as openrouter:openai/gpt-oss-20b does.
    if not (exists or is_hub_id(name)) and catalogue.look_up(name):
        raise _no_architecture(name)
    if exists or "/" in name or name.lower().endswith((".json", ".gguf")):
        return _from_files(name, name, catalogue.root)
    raise unknown_name(name, catalogue)


def model_of_size(
    parameters: int,
    layers: int | None = None,
    width: int | None = None,
    kv_heads: int | None = None,
) -> OpenModel:
    """Return a hypothetical model. Without `layers` and `width` it has weights, and no cache."""
    groups = []
    if layers and width:
        # The cache depends only on the heads' total width, so any size that divides it will do.
        head_size = math.gcd(width, USUAL_HEAD_SIZE)
        group = LayerGroup(
            kind="full",
            count=layers,
            heads=width // head_size,
            kv_heads=kv_heads or 0,
            head_size=head_size,
        )
        groups.append(group)
    architecture = Architecture.model_construct(
        parameters=parameters, hidden=width or 0, vocabulary=0, gated=False, layers=tuple(groups)
    )
    name = parameter_count(parameters)
    return OpenModel(name, name, Model(), architecture)


def _from_catalogue(name: str, model_id: str, catalogue: Catalogue) -> OpenModel:
    entry = catalogue.models[model_id]
    if not entry.architecture:  # a host's entry stands for the open model that it sells
        model_id = catalogue.find_model(entry.open_model or model_id) or model_id
        entry = catalogue.models[model_id]
    if entry.architecture:
        return OpenModel(name, model_id, entry, entry.architecture, origin=_origin(name, entry))
    if not entry.hub_id:
        raise _no_architecture(name)
    model = _from_files(name, entry.hub_id, catalogue.root)
    # What the catalogue says of the model outranks what its files say.
    written_keys = {key: getattr(entry, key) for key in entry.model_fields_set}
    return replace(model, id=model_id, entry=model.entry.model_copy(update=written_keys))


def _origin(name: str, entry: Model) -> str | None:
    """Return the repository to load: the one that was named, or else the one that chats."""
    repositories = [each for each in (entry.hub_id, *entry.aliases) if each and is_hub_id(each)]
    for wanted in (name, entry.tokenizer or ""):
        for repository in repositories:
            if repository.casefold() == wanted.casefold():
                return repository
    return entry.hub_id


def _no_architecture(name: str) -> InputError:
    return InputError(
        f"{name} has no public architecture in the catalogue, so it cannot be sized for "
        "your own GPU. `llmplan cost` prices a hosted model. For an open one, name its "
        "Hugging Face id or its config.json.",
        about=name,
    )


def _from_files(name: str, source: str, root: Path) -> OpenModel:
    # Imported here, so that sizing a model from the catalogue does not wait for the config reader.
    from llmplan.models.from_config import read_model

    model = read_model(source, root)
    assert model.entry.architecture
    architecture = model.entry.architecture
    return OpenModel(
        name, source, model.entry, architecture, model.hashes, model.notes, model.origin
    )
