"""The catalogue entry for an offer in genai-prices: the seller's price on the model behind it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from llmplan.catalogue.azure_batch import add_batch_rates, has_azure_batches
from llmplan.catalogue.inherit import PRICE_KEYS, KnownModels, names_of_same_model
from llmplan.catalogue.model import Model
from llmplan.catalogue.offer_prices import (
    dated_prices,
    has_price,
    installed_prices_date,
    price_cautions,
)
from llmplan.catalogue.offers import VERTEX, Offer, find_offer
from llmplan.catalogue.price import GENAI_PRICES
from llmplan.errors import InputError, errors_about
from llmplan.hub import is_hub_id


def look_up(name: str, known: KnownModels) -> tuple[str, Model] | None:
    """Return an id and an entry for a name that genai-prices knows, or None.

    The id is the name itself in the list's letter case. The name then finds the entry in a lock,
    without genai-prices.
    """
    from importlib.metadata import version

    offer = find_offer(name)
    if not offer:
        return None
    prefix = name[: -len(offer.name)].lower()
    model_id = prefix + offer.name
    sellers_entry = _sellers_entry(offer, known)
    if sellers_entry:  # the catalogue's price outranks the list's, under any of the model's names
        names = {"aliases": (), "api_id": offer.api_id, "open_model": None}
        return model_id, sellers_entry.model_copy(update=names)

    with errors_about(name):
        keys = offer_keys(offer, known)
    keys |= {"provider": offer.seller}
    keys |= {"source": f"{GENAI_PRICES} (version {version('genai-prices')})"}
    if not prefix and not offer.is_from_maker:
        only_seller = f"This is the price at {offer.price_list.name}, which alone lists this name."
        keys["caution"] = f"{only_seller} {keys.get('caution') or ''}".strip()
    return model_id, Model.model_validate(keys)


def offer_keys(offer: Offer, known: KnownModels) -> dict[str, Any]:
    """Return the keys of an offer's entry, as an overlay has them. It may lack a price."""
    sellers_entry = _sellers_entry(offer, known)
    if sellers_entry:
        not_copied = (*PRICE_KEYS, "aliases", "open_model")
        keys = {
            key: value for key, value in sellers_entry.as_data().items() if key not in not_copied
        }
    else:
        keys = known.inherited_keys(offer.names, offer.seller, from_maker=offer.is_from_maker)
        keys["context_window"] = _window(offer, keys)
        keys["caution"] = " ".join(_cautions(offer, known)) or None

    today = date.today()
    keys |= {"api_id": offer.api_id, "source": GENAI_PRICES}
    if has_price(offer.info):
        keys |= offer_prices(offer, known, today)
        keys["checked"] = installed_prices_date(today)
        if keys.get("kind") != "embedding" and "output" not in keys["price"]:
            raise InputError(f"genai-prices has no price for the output of {offer.info.id}.")
    return keys


def offer_prices(offer: Offer, known: KnownModels, today: date) -> dict[str, Any]:
    """Return an offer's `price`, and its `price_before` and `price_from` if it has any."""
    rerouted = _rerouted_elsewhere(offer, known)
    if rerouted:
        return dated_prices(offer.info, today, last_day=rerouted - timedelta(days=1))
    # genai-prices does not take a maker's batch discount to hold at a reseller.
    info = replace(offer.info, price_variants=None) if offer.resold else offer.info
    keys = dated_prices(info, today)
    if has_azure_batches(offer):
        on_other_days = keys.get("price_before", {}) | keys.get("price_from", {})
        for price in (keys["price"], *on_other_days.values()):
            add_batch_rates(price)

    # The catalogue has some batch rates from another source. They hold while the usual rates do.
    sellers_entry = _sellers_entry(offer, known)
    old = sellers_entry.price_on(today) if sellers_entry else None
    new = keys["price"]
    if old and old.batch and (old.input, old.output) == (new["input"], new.get("output")):
        new.setdefault("batch", old.batch.as_data())
    return keys


def with_inherited_keys(model_id: str, model: Model, known: KnownModels) -> Model:
    """Return an overlay's entry, completed if `models add` left out a tokenizer that is known.

    Some releases wrote only the price and window of a reseller's model.
    """
    is_bare = not (model.tokenizer or model.hub_id or model.provider)
    if not (is_bare and model.api_id and model.source == GENAI_PRICES):
        return model
    inherited = known.inherited_keys([model.api_id], seller=model_id.partition(":")[0])
    tokenizer = inherited.get("tokenizer")
    # An entry that counts without a download must not come to need one.
    if not tokenizer or is_hub_id(tokenizer):
        return model
    return Model.model_validate(inherited | model.as_data())


def _sellers_entry(offer: Offer, known: KnownModels) -> Model | None:
    """Return the catalogue's entry for the same model at the same seller, or None."""
    names = {name.casefold() for name in names_of_same_model(offer.names)}
    for model_id, model in known.models.items():
        its_names = {name.casefold() for name in (model.api_id or model_id, *model.aliases)}
        if model.provider == offer.seller and names & its_names:
            return model
    return None


def _window(offer: Offer, inherited: dict[str, Any]) -> int | None:
    """Return the model's window, or the seller's if that is the smaller or the only one known."""
    windows = (inherited.get("context_window"), offer.info.context_window)
    return min(filter(None, windows), default=None)


def _rerouted_elsewhere(offer: Offer, known: KnownModels) -> date | None:
    """Return the day from which the list has another model's price for a model on Vertex AI.

    The Gemini API answers some retired models with newer ones, at their prices. Vertex AI does not.
    """
    same = known.same_model(offer.names) if offer.seller == VERTEX else None
    return same.retires if same and same.answered_by else None


def _cautions(offer: Offer, known: KnownModels) -> Iterator[str]:
    """Yield a sentence for each reason why the bill may not follow the entry's price."""
    if offer.resold:
        yield f"This is {offer.price_list.name}'s price, as genai-prices has none for this seller."
    rerouted = _rerouted_elsewhere(offer, known)
    if rerouted:
        yield f"This is the Gemini API's price before {rerouted}; Vertex AI does not reroute it."
    if offer.info.deprecated:
        yield "genai-prices marks it as deprecated."
    yield from price_cautions(offer.info)
