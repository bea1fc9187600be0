"""The flags of `cost`."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from llmplan.cost.vary import Variations
from llmplan.errors import suggest
from llmplan.options import Day, Dollars, Flag, PlotPath, PositiveCount, flag_name
from llmplan.plain import plain
from llmplan.requests.options import DesignOptions, OneWindow, RunOptions
from llmplan.units import parse_quantity, parse_share
from llmplan.wording import Wording

US_DOLLARS = "USD"


def _share(value: object) -> Decimal:
    share = parse_share(value)
    if not 0 <= share <= 1:
        raise ValueError(f"must be from 0 to 1, or a percentage such as 19%, not {value!r}")
    return share


def _currency_code(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", code.strip()):
        raise ValueError(f"must be a code of three letters, such as EUR, not {code[:20]!r}")
    return code.strip().upper()


Share = Annotated[Decimal, BeforeValidator(_share)]
Currency = Annotated[str, AfterValidator(_currency_code)]
ExchangeRate = Annotated[Decimal, Field(gt=0, le=10**9), BeforeValidator(parse_quantity)]

# What --vary takes. The other options decide which documents are read, or how rows are compared.
VARIABLE = (
    *(name for name in DesignOptions.model_fields if not name.endswith(("_text", "distinct"))),
    *("window", "batch", "prompt_cache", "cache_hit_rate", "date"),
    *("exchange_rate", "tax", "contingency"),
)


def variable_options(variations: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Return the variations, or raise `ValueError` if one is of an option that cannot vary."""
    names = [name.removeprefix("json_") for name in VARIABLE]  # the flag is --schema
    for name in variations:
        if name in ("model", "models", "m"):
            raise ValueError(Wording("to compare models, list them under {-m}"))
        if name not in names:
            raise ValueError(f"{name!r} cannot be varied.{suggest(name, names)}")
    return dict(variations)


CheckedVariations = Annotated[Variations, AfterValidator(variable_options)]


class CostOptions(OneWindow, RunOptions):
    """The options of `cost`."""

    batch: Annotated[bool, Flag(names=("--batch/--no-batch",))] = Field(
        default=False,
        description="Use the provider's batch prices. Left out, only batch files get them.",
    )
    prompt_cache: bool = Field(
        default=False, description="Cache the part of the prompt that comes before its first slot."
    )
    cache_hit_rate: Annotated[Share | None, Flag("R")] = Field(
        default=None, description="Share of later requests that find the cache. Left out, 0.9."
    )
    date: Annotated[Day | None, Flag("DAY")] = Field(
        default=None, description="Use the prices in force on YYYY-MM-DD. Default: today."
    )
    budget: Annotated[Dollars | None, Flag("AMOUNT")] = Field(
        default=None,
        description="Say whether the run fits, and how many documents this buys. It is in dollars, "
        "or in --currency, and must cover any tax and contingency.",
    )
    currency: Annotated[Currency | None, Flag("CODE")] = Field(
        default=None, description="Also give amounts in this currency, such as EUR."
    )
    exchange_rate: Annotated[ExchangeRate | None, Flag("R")] = Field(
        default=None, description="What one US dollar costs in that currency."
    )
    tax: Annotated[Share | None, Flag("R")] = Field(
        default=None, description="Tax to add, such as 19%."
    )
    contingency: Annotated[Share | None, Flag("R")] = Field(
        default=None, description="A reserve to add on top, such as 20%."
    )
    vary: Annotated[CheckedVariations | None, Flag("FLAG=A,B", repeatable=True)] = Field(
        default=None,
        description="Price each combination of these values, such as runs=1,3. Repeatable.",
    )
    requests_per_minute: PositiveCount | None = Field(
        default=None, description="Your rate limit, to learn how long the run takes."
    )
    tokens_per_minute: PositiveCount | None = Field(
        default=None, description="Your rate limit on input plus output tokens."
    )
    plot: Annotated[PlotPath | None, Flag("FILE")] = Field(
        default=None, description="Draw where the money goes, as .png, .pdf or .svg."
    )

    @model_validator(mode="before")
    @classmethod
    def _start_from_first_combination(cls, values: Any) -> Any:
        """Give each varied option its first value, since another option may need it."""
        if not (isinstance(values, dict) and "vary" in values):
            return values
        # This runs before the fields are made plain, and an iterator can be read only once.
        values = values | {"vary": plain(values["vary"])}
        if not values["vary"]:
            return values
        try:
            variations = TypeAdapter(CheckedVariations).validate_python(values["vary"])
        except ValueError:  # the field itself reports it
            return values
        for name in variations:
            if values.get(name) is not None:
                flag = Wording.option(flag_name(name))
                raise ValueError(Wording("{flag} is given and varied. Leave one out", flag=flag))
        return values | {name: alternatives[0] for name, alternatives in variations.items()}

    @model_validator(mode="before")
    @classmethod
    def _budget_is_in_the_currency(cls, values: Any) -> Any:
        if isinstance(values, dict) and str(values.get("budget")).strip().startswith("$"):
            currency = str(values.get("currency") or US_DOLLARS).upper()
            if currency != US_DOLLARS:
                raise ValueError(Wording("{--budget} is in {--currency}, so leave out the $"))
        return values

    @model_validator(mode="after")
    def _rate_needs_cache(self) -> Self:
        may_cache = self.prompt_cache or "prompt_cache" in (self.vary or {})
        if self.cache_hit_rate is not None and not may_cache:
            raise ValueError(Wording("{--cache-hit-rate} needs {--prompt-cache}"))
        return self

    @model_validator(mode="after")
    def _currency_has_rate(self) -> Self:
        is_foreign = self.currency not in (None, US_DOLLARS)
        if is_foreign and self.exchange_rate is None:
            raise ValueError(Wording("{--currency} needs {--exchange-rate}, per US dollar"))
        if not is_foreign and self.exchange_rate not in (None, 1):
            raise ValueError(Wording("{--exchange-rate} needs a {--currency} other than USD"))
        return self

    def with_values(self, combination: Mapping[str, str]) -> dict[str, Any]:
        """Return the keywords of one combination of the varied options."""
        values = {name: getattr(self, name) for name in self.model_fields_set - {"vary"}}
        if "schema" in combination:
            del values["json_schema"]
        caches = combination.get("prompt_cache", "true").lower() not in ("false", "no", "off", "0")
        return values | dict(combination) | ({} if caches else {"cache_hit_rate": None})
