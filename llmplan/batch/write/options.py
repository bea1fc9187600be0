"""The flags of `requests`."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, Self

import orjson
from pydantic import BeforeValidator, Field, model_validator

from llmplan.batchfiles.request import Api
from llmplan.cost.options import Share
from llmplan.options import (
    LONGEST_QUOTED,
    Accepts,
    AnyCase,
    Day,
    FilePath,
    Flag,
    HelpHeading,
    Number,
    Options,
    PositiveCount,
    as_list,
)
from llmplan.requests.options import OneWindow, RunOptions
from llmplan.wording import Wording


def _as_settings(value: Any) -> dict[str, Any]:
    """Return each key's value, from a mapping or from items such as `seed=7`."""
    items: Any = as_list(value)
    if not isinstance(items, Mapping | list | tuple):
        raise ValueError("write it as KEY=VALUE")
    settings: dict[str, Any] = {}
    for key, given in items.items() if isinstance(items, Mapping) else map(_key_and_value, items):
        if not isinstance(key, str) or not all(key.split(".")):
            raise ValueError(f"{str(key)[:LONGEST_QUOTED]!r} is not a key")
        if key in settings:
            raise ValueError(f"{key} is given twice")
        try:
            settings[key] = orjson.loads(json.dumps(given))
            orjson.dumps(given)
        except (RecursionError, TypeError, ValueError):
            raise ValueError(f"the value of {key} cannot be written as JSON") from None
    return settings


def _key_and_value(item: object) -> tuple[str, Any]:
    """Return the two sides of `KEY=VALUE`. A value that is not JSON is text."""
    key, equals_sign, value = map(str.strip, str(item).partition("="))
    if not equals_sign:
        raise ValueError(f"write it as KEY=VALUE, not {key[:LONGEST_QUOTED]!r}")
    if value in ("True", "False", "TRUE", "FALSE"):  # as Python and R write them
        value = value.lower()
    try:
        return key, orjson.loads(value)
    except orjson.JSONDecodeError:
        if value.startswith(("{", "[")):
            problem = f"the value of {key} is not valid JSON. Put it all in single quotes"
            raise ValueError(problem) from None
        return key, value


def _as_named_files(value: object) -> object:
    """Return `{"summary": "a.csv"}` as `["summary=a.csv"]`, and one file as a list."""
    if isinstance(value, Mapping):
        return [f"{task}={file}" for task, file in value.items()]
    return as_list(value)


def _left_out(value: object) -> None:
    if value is not None:
        raise ValueError("is only for an estimate. Requests are written from the documents at hand")


FurtherSettings = Annotated[
    dict[str, Any],
    BeforeValidator(_as_settings),
    Accepts(str | Sequence[str] | Mapping[str, object]),
]
_File = str | PathLike[str]
NamedFiles = Annotated[
    Sequence[FilePath],
    BeforeValidator(_as_named_files),
    Accepts(_File | Sequence[_File] | Mapping[str, _File]),
]
# For an option that only says how a cost is estimated, and so has no flag here.
NotForWriting = Annotated[None, BeforeValidator(_left_out), Flag(hidden=True)]
_NOT_FOR_WRITING = "Not used, since requests are written from the documents themselves."


class WritingOptions(Options):
    """Where and how requests are written, whether flags or a plan give their design."""

    output: Annotated[FilePath | None, Flag("FOLDER", ("--output", "-o"))] = Field(
        default=None, description="The folder to write, which must be new or empty."
    )
    show: bool = Field(
        default=False,
        description="Print the first request, with each message's tokens, and write nothing.",
    )
    task: Annotated[str | None, Flag("NAME")] = Field(
        default=None, description="The task to write, where a plan has several."
    )
    api: Annotated[Api | None, AnyCase] = Field(
        default=None,
        description="The shape of a line: openai, responses, azure, anthropic, gemini, mistral or "
        "vllm. Default: that of the model's provider, or vllm for an open model.",
    )
    temperature: Annotated[Number, Field(ge=0, le=2)] | None = Field(
        default=None, description="The sampling temperature of each request."
    )
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = Field(
        default=None, description="The share of probability that each token is sampled from."
    )
    set: Annotated[FurtherSettings | None, Flag("KEY=VALUE", repeatable=True)] = Field(
        default=None,
        description="A further key of each request, such as seed=7. The value is JSON or text, and "
        "a dot goes inside an object. Repeatable.",
    )
    queue_limit: Annotated[PositiveCount | None, Flag("TOKENS")] = Field(
        default=None,
        description="The most input in one file, for your account's limit on enqueued tokens.",
    )
    sample: PositiveCount | None = Field(
        default=None, description="Write only N random documents, for a pilot."
    )
    earlier: Annotated[NamedFiles, Flag("FILE")] = Field(
        default=(),
        description="An earlier task's answers, from `bill --answers`, for its slot. For several, "
        "repeat it as TASK=FILE.",
    )
    batch: Annotated[bool, Flag(names=("--batch/--no-batch",))] = Field(
        default=True,
        description="Plan the cost at batch prices, unless you will send the lines one by one.",
    )

    @model_validator(mode="after")
    def _has_somewhere_to_go(self) -> Self:
        if not (self.output or self.show):
            raise ValueError(Wording("Name a folder to write with {-o}, or look with {--show}"))
        return self


class RequestsOptions(WritingOptions, OneWindow, RunOptions):
    """The options of `requests`."""

    help_heading = HelpHeading.DESIGN

    prompt_cache: bool = Field(
        default=False,
        description="Cache the part of the prompt before its first slot, with a mark where the "
        "provider needs one.",
    )
    cache_hit_rate: Annotated[Share | None, Flag("R")] = Field(
        default=None,
        description="Share of later requests planned to find the cache. Left out, 0.9.",
    )
    date: Annotated[Day | None, Flag("DAY")] = Field(
        default=None, description="Plan at the prices in force on YYYY-MM-DD. Default: today."
    )
    scale_to: NotForWriting = Field(default=None, description=_NOT_FOR_WRITING)
    documents: NotForWriting = Field(default=None, description=_NOT_FOR_WRITING)
    tokens_per_document: NotForWriting = Field(default=None, description=_NOT_FOR_WRITING)
    words_per_document: NotForWriting = Field(default=None, description=_NOT_FOR_WRITING)
    scheduler: NotForWriting = Field(default=None, description=_NOT_FOR_WRITING)

    @model_validator(mode="after")
    def _corpus_or_description(self) -> Self:
        """Take the place of the check in `RunOptions`, since no description will do here."""
        if not self.has_corpus:
            raise ValueError("Name a corpus or a plan")
        return self
