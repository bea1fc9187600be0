"""Azure's batch prices, which genai-prices lacks.

Azure's guide says that a global batch costs half as much as a global standard deployment, and lists
the models that have one: https://learn.microsoft.com/azure/foundry/openai/how-to/batch
"""

from decimal import Decimal
from typing import Any

from llmplan.catalogue.offers import DATE_SUFFIX, Offer

SHARE_OF_STANDARD_PRICE = Decimal("0.5")
_MODELS_WITH_BATCHES = (
    *("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini", "gpt-4.1-nano"),
    *("o3", "o3-mini", "o4-mini", "gpt-5", "gpt-5.1", "gpt-5.4", "gpt-5.4-mini"),
)


def has_azure_batches(offer: Offer) -> bool:
    """Return whether an offer is Azure's, for a model that it runs in batches."""
    return offer.seller == "azure" and DATE_SUFFIX.sub("", offer.name) in _MODELS_WITH_BATCHES


def add_batch_rates(price: dict[str, Any]) -> None:
    """Give each tier of a price its batch rates, unless it has some.

    The guide promises no further saving on cached input, so none is assumed.
    """
    for tier in filter(None, (price, price.get("long"))):
        rates = {name: tier[name] * SHARE_OF_STANDARD_PRICE for name in ("input", "output")}
        tier.setdefault("batch", rates)
