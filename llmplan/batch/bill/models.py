"""Which model's prices apply to a result, given the name that it has."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from llmplan.batchfiles.manifest import MANIFEST_NAME, Manifest
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import catalogue_from
from llmplan.catalogue.offers import DATE_SUFFIX
from llmplan.errors import InputError
from llmplan.hub import is_hub_id
from llmplan.models.named import NamedModel, resolve_models
from llmplan.notes import Importance, Note, NoteKind
from llmplan.wording import Wording

PRICED_AS = NoteKind(Importance.CAVEAT, "Results from {name} are priced as {model}.")
OVERRULED = NoteKind(
    Importance.WARNING, "The results are from {name}, and are priced as {model}, as {-m} asks."
)
NOT_USED = NoteKind(
    Importance.WARNING, "{-m} is not used, since the results name several models, all known."
)


def known_model(name: str | None, catalogue: Catalogue) -> NamedModel | None:
    """Return the model that the catalogue or genai-prices has under a provider's name for it."""
    if not name:
        return None
    name = plain_name(name)
    with suppress(InputError):  # as for a name that several sellers have
        if catalogue.find_model(name):
            [model] = resolve_models([name], catalogue)
            return replace(model, name=model.id)
        if is_hub_id(name):  # some host may list it, but the run may have been the user's own
            return None
        if id_and_entry := catalogue.look_up(name):
            id, entry = id_and_entry
            return NamedModel(id, id, entry, entry.tokenizer, root=catalogue.root)
    return None


def planned_model(manifest: Manifest, catalogue: Catalogue) -> NamedModel:
    """Return the model of a batch folder. If it was the user's own, the manifest has its entry."""
    return known_model(manifest.model, catalogue) or model_as_planned(manifest)


def model_as_planned(manifest: Manifest) -> NamedModel:
    """Return the model of a batch folder, with the entry that it had when that was written."""
    id = manifest.model
    if not manifest.catalogue.get("models"):
        return NamedModel(id, id, entry=None, tokenizer_name=id)
    return resolve_models([id], catalogue_from(manifest.catalogue, MANIFEST_NAME))[0]


def plain_name(name: str) -> str:
    """Return a model's name without what Gemini and Vertex AI put around it."""
    if name.startswith(("models/", "publishers/", "projects/")):
        name = name.rpartition("models/")[2]
    return name.removesuffix("@default")


def models_for(
    names: Iterable[str | None],
    catalogue: Catalogue,
    given: NamedModel | None,
    planned: Sequence[NamedModel],
) -> tuple[dict[str | None, NamedModel], list[Note]]:
    """Return the model for each name that the answers have, and notes on any that is another.

    `given` is the model after -m, and `planned` are those that the requests were written for.
    """
    known = {name: known_model(name, catalogue) for name in names}
    expected = [given, *planned] if given else planned
    only_planned = planned[0] if len({model.id for model in planned}) == 1 else None
    known_ids = {model.id for model in known.values() if model}
    # Among several models, -m is only for those that are unknown, or it would reprice them all.
    is_one_known_model = len(known_ids) == 1 and all(known.values())

    models: dict[str | None, NamedModel] = {}
    notes = []
    for name, own in known.items():
        same = next((model for model in expected if _goes_by(model, name, own)), None)
        if given and is_one_known_model and same is not given:
            models[name] = given
            notes.append(OVERRULED.note(name=name, model=given.name))
        elif model := same or own:
            models[name] = model
        elif model := given or only_planned:
            models[name] = model
            notes += [PRICED_AS.note(name=name, model=model.name)] if name else []
        else:
            models[name] = _open_model(name)
    if given and models and given not in models.values():
        notes.append(NOT_USED.note())
    return models, notes


def _goes_by(model: NamedModel, name: str | None, own: NamedModel | None) -> bool:
    """Return whether results with this name may be from the model. `own` is what it means alone."""
    if not name:
        return False
    if own and own.id == model.id:
        return True
    entry = model.entry
    _, colon, at_seller = model.id.partition(":")
    names = {model.id, at_seller, entry and entry.api_id, entry and entry.hub_id}
    spellings = {plain_name(name)}
    # A seller such as Azure answers with the maker's name for a snapshot. Where the maker sells
    # it, a snapshot that is known has a price of its own.
    if colon or not own:
        spellings.add(DATE_SUFFIX.sub("", name))
    if colon and own:
        spellings.add(own.id)
    return any(known.casefold() in map(str.casefold, spellings) for known in names if known)


def _open_model(name: str | None) -> NamedModel:
    """Return a model on Hugging Face, which has no price, or say that the name is unknown."""
    if name and is_hub_id(name):
        return NamedModel(name, name, entry=None, tokenizer_name=name)
    if name:
        problem = Wording("The results are from {name!r}, which is no known model.", name=name)
    else:
        problem = Wording("Some results name no model.")
    advice = Wording("Say with {-m} whose prices apply, or add your own with {--catalogue:FILE}.")
    raise InputError(Wording.joined(problem, advice), about=name)
