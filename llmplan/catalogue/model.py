"""A model's entry, and the rules that it takes from its provider.

docs/catalogue.md explains each key to those who write an entry.
"""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from llmplan.catalogue.architecture import Architecture
from llmplan.catalogue.efforts import Effort, Efforts, Refusals, effort_named, nearest_effort
from llmplan.catalogue.entry import Entry
from llmplan.catalogue.price import Price
from llmplan.catalogue.usual_lengths import UsualLengths
from llmplan.options import AnyCase, Count, Many, PositiveCount
from llmplan.ranges import Range

# A `base` model generates text as a `chat` model does, but has no chat template.
ModelKind = Literal["chat", "base", "embedding", "encoder", "encoder-decoder"]


class _TokensAsWritten(Entry):
    """A bare number of tokens, or `tokens`, `low` and `high` where it is not known exactly."""

    tokens: Count
    low: int  # below zero where it corrects another count
    high: Count

    @model_validator(mode="before")
    @classmethod
    def _fill_in_ends(cls, value: object) -> object:
        if isinstance(value, cls):
            return value
        keys = value if isinstance(value, dict) else {"tokens": value}
        return {"low": keys.get("tokens"), "high": keys.get("tokens")} | keys

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.low <= self.tokens <= self.high:
            raise ValueError("`tokens` must lie between `low` and `high`")
        return self


def _read_tokens(value: object) -> Range[int]:
    if isinstance(value, Range):
        return value
    written = _TokensAsWritten.model_validate(value)
    return Range(written.tokens, written.low, written.high)


def _write_tokens(tokens: Range[int]) -> dict[str, int]:
    return {"tokens": tokens.point, "low": tokens.low, "high": tokens.high}


TokenRange = Annotated[Range[int], PlainValidator(_read_tokens), PlainSerializer(_write_tokens)]


class Framing(Entry):
    """The input tokens that a request has beyond its content, such as the markers of roles."""

    request: TokenRange  # added once
    message: Count = 0  # added for each message
    in_batch: Annotated[int, Field(ge=-1000, le=1000)] = 0  # added once more in a batch
    assistant: TokenRange | None = None  # added for each earlier answer, beyond `message`
    thinking: TokenRange | None = None  # added when the model is asked to reason
    # Added to a JSON schema's own tokens; `free` where the schema is not billed at all.
    json_schema: TokenRange | Literal["free"] | None = None
    schema_in_system: bool = False  # it is rewritten into the system message, as OpenAI does
    tools: TokenRange | None = None  # added to the tools' own tokens, if a request has any
    forced_tools: TokenRange | None = None  # in place of that, if the model must call one
    tools_on_chat: Count = 0  # added once more on chat completions, and not on Responses
    tools_in_system: bool = False  # they are rewritten into the system message, as OpenAI does


class CacheRules(Entry):
    """When a provider bills the start of a prompt at its cheaper rate for cached tokens."""

    min_prefix: Count | None = None  # the fewest tokens that it caches
    round_to: PositiveCount = 1  # the cached length is rounded down to a multiple of this
    in_batch: bool | None = None  # left out: yes, if the batch price has a `cache_read`
    # `marked` needs each request to mark where the prefix ends; `implicit` promises no saving.
    mode: Literal["automatic", "marked", "implicit"] = "automatic"


class BatchLimits(Entry):
    """The most that one batch file may hold."""

    requests: PositiveCount | None = None
    megabytes: PositiveCount | None = None


class Rules(Entry):
    """The keys that a provider gives once for all its models, and that a model may override."""

    tokenizer: str | None = None
    framing: Framing | None = None
    cache: CacheRules | None = None
    batch_file: BatchLimits | None = None
    max_choices: PositiveCount | None = None  # answers to one request; left out, any number
    refused: Refusals = Field(default_factory=dict)  # the settings that a request may not have
    source: str | None = None  # where the price is from
    checked: date | None = None  # when the price was last checked there


class EarlierReasoning(Entry):
    """The facts of a model's own that held until another model began to answer for it."""

    reasoning: bool | Literal["by_default"] | None = None
    default_effort: Annotated[Effort | None, AnyCase] = None
    efforts: Efforts = ()
    refused: Refusals = Field(default_factory=dict)


class Model(Rules):
    """What is known of a hosted or an open model. A key that is None is unknown."""

    provider: str | None = None
    aliases: Annotated[tuple[str, ...], Many] = ()
    api_id: str | None = None  # the provider's name for it, where that is not its id
    hub_id: str | None = None  # its repository on Hugging Face
    ollama_weights: Annotated[str | None, AnyCase] = None  # the format of its aliases on Ollama
    open_model: str | None = None  # the id of the open model that this entry hosts
    kind: Annotated[ModelKind, AnyCase] = "chat"
    context_window: PositiveCount | None = None
    max_input: PositiveCount | None = None
    max_output: PositiveCount | None = None
    reasoning: bool | Literal["by_default"] | None = None
    default_effort: Annotated[Effort | None, AnyCase] = None
    efforts: Efforts = ()  # all that it accepts, so with `none` if reasoning can be off
    lengths: UsualLengths | None = None  # an entry may name a family, which is filled in on loading
    knowledge_cutoff: str | None = None
    retires: date | None = None
    answered_by: str | None = None  # the model that its provider puts in its place once it retires
    before_retiring: EarlierReasoning | None = None
    price: Price | None = None
    price_before: dict[date, Price] = Field(default_factory=dict)  # in force before each day
    price_from: dict[date, Price] = Field(default_factory=dict)  # in force from each day
    caution: str | None = None  # shown as a note wherever the price is used
    architecture: Architecture | None = None

    @model_validator(mode="after")
    def _check_prices(self) -> Self:
        dated = [*self.price_before.values(), *self.price_from.values()]
        if not self.price:
            if dated:
                raise ValueError("`price_before` and `price_from` need a `price` beside them")
            return self
        if self.generates and any(price.output is None for price in [self.price, *dated]):
            raise ValueError("a price needs an `output` rate, unless `kind` is `embedding`")
        return self

    @model_validator(mode="after")
    def _check_efforts(self) -> Self:
        if self.default_effort and self.efforts and self.default_effort not in self.efforts:
            raise ValueError(f"`efforts` must hold the `default_effort`, {self.default_effort}")
        return self

    @property
    def generates(self) -> bool:
        """Whether the model writes text."""
        return self.kind not in ("embedding", "encoder")

    @property
    def always_reasons(self) -> bool:
        """Whether it is known that the model's reasoning cannot be switched off."""
        return self.reasoning is not False and bool(self.efforts) and "none" not in self.efforts

    def effort(self, requested: str | None) -> Effort | None:
        """Return the effort in force: the accepted level nearest the one requested, or the default.

        It is None if the model does not reason, or if it is left at a default that is not known.
        A word that is no level of effort leaves the default.
        """
        level = effort_named(requested)
        if self.reasoning is False or not self.generates:
            return None
        if level is None:
            return self.default_effort
        return nearest_effort(level, self.efforts) if self.efforts else level

    def refuses(self, setting: str, requested_effort: str | None) -> bool:
        """Return whether the model is known to refuse `temperature`, `top_p` or `seed`."""
        when = next((when for name, when in self.refused.items() if name == setting), "never")
        if when == "while_reasoning":
            return self.reasoning is not False and self.effort(requested_effort) != "none"
        return when == "always"

    def as_served_on(self, day: date) -> Self:
        """Return the entry with the facts on reasoning and settings that held on a day."""
        if self.before_retiring and self.retires and day < self.retires:
            return self.model_copy(update=dict(self.before_retiring))
        return self

    def price_on(self, day: date) -> Price | None:
        """Return the price in force on a day, or None if the model has no price."""
        past_starts = [start for start in self.price_from if start <= day]
        if past_starts:
            return self.price_from[max(past_starts)]
        coming_ends = [end for end in self.price_before if day < end]
        if coming_ends:
            return self.price_before[min(coming_ends)]
        return self.price
