"""The models that some names stand for, each of which must have a price."""

from collections.abc import Iterator, Sequence

from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError
from llmplan.models.named import NamedModel, resolve_models
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

PRICED_AT_HOSTS = NoteKind(
    Importance.CHOICE, "{model} is an open model, priced here at its hosts: {hosts}."
)


def models_with_prices(
    names: Sequence[str], catalogue: Catalogue, *, approximate: bool
) -> list[NamedModel]:
    """Return the models to price. An open model with no price of its own stands for its hosts."""
    sellers = []
    for name in names:
        sellers += _hosts(name, catalogue) or [name]
    models = resolve_models(list(dict.fromkeys(sellers)), catalogue, approximate=approximate)
    for model in models:
        if not (model.entry and model.entry.price):
            message = Wording(
                "The catalogue has no price for {model}. `llmplan models list` shows the priced "
                "models, and {--catalogue:FILE} adds your own. For an open model on your own GPU, "
                "see `llmplan hours`.",
                model=model.name,
            )
            raise InputError(message, about=model.name)
    return models


def catalogue_notes(
    names: Sequence[str], models: Sequence[NamedModel], catalogue: Catalogue
) -> Iterator[Note]:
    """Yield what overlays did to these models, and which of the names stood for its hosts."""
    yield from (catalogue.notes[model.id] for model in models if model.id in catalogue.notes)
    for name in names:
        if hosts := _hosts(name, catalogue):
            yield PRICED_AT_HOSTS.note(model=name, hosts=listing(hosts))


def _hosts(name: str, catalogue: Catalogue) -> list[str]:
    """Return the entries that sell an open model, or none for a model with a price of its own."""
    id = catalogue.find_model(name)
    return [] if id and catalogue.models[id].price else catalogue.hosts(name)
