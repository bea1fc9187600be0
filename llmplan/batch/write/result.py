"""What `requests` returns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from llmplan.batchfiles.manifest import PlannedFigures
from llmplan.blocks import Block, Listing
from llmplan.ranges import Range
from llmplan.result import Column, Result, Row, tabulate
from llmplan.units import integer, plural, usd


class RequestFileRow(Row):
    """One file of requests, or under --show the first request."""

    model: Annotated[str, Column("Model")]
    file: Annotated[str | None, Column("File")]  # its name in the folder; None under --show
    requests: Annotated[int, Column("Requests")]
    input_tokens: Annotated[int, Column("Input tokens")]
    bytes: Annotated[int, Column("Bytes")]


class ShownMessage(NamedTuple):
    """A message of the first request."""

    role: str
    content: str
    tokens: int


class ShownRequest(NamedTuple):
    """The first request."""

    line: bytes  # as its file would have it
    messages: Sequence[ShownMessage]
    settings: dict[str, Any]  # the body's other keys
    input: Range[int]


@dataclass(frozen=True, kw_only=True)
class RequestsResult(Result[RequestFileRow]):
    """What `write_requests` returns."""

    folder: str | None = None  # None under --show, as `planned` is
    planned: PlannedFigures | None = None
    shown: ShownRequest | None = None

    def view(self) -> list[Block]:
        """Return the files and their sum, or else the first request."""
        if self.shown:
            return list(_request_blocks(self.shown))
        assert self.planned
        return [tabulate(self.rows), _summary(self.planned, str(self.folder))]

    def terminal_view(self, width: int) -> list[Any]:
        """Return the same, but with no line of a message wrapped."""
        return list(map(Listing, _request_blocks(self.shown))) if self.shown else self.view()

    def extras(self) -> dict[str, Any]:
        """Return the folder and its planned figures, or else the first request."""
        if self.shown:
            messages = [message._asdict() for message in self.shown.messages]
            return {"request": json.loads(self.shown.line), "messages": messages}
        assert self.planned
        return {"folder": self.folder, "planned": self.planned.model_dump()}


def _request_blocks(shown: ShownRequest) -> list[str]:
    blocks = [
        f"[{message.role}, {plural(message.tokens, 'token')}]\n{message.content}"
        for message in shown.messages
    ]
    if shown.settings:
        blocks.append(f"[settings]\n{json.dumps(shown.settings, ensure_ascii=False)}")
    return [*blocks, f"With its framing, the input is {_tokens(shown.input)}."]


def _summary(planned: PlannedFigures, folder: str) -> str:
    input = Range(planned.input_tokens, planned.input_tokens_low, planned.input_tokens_high)
    wrote = (
        f"Wrote {plural(planned.requests, 'request')} to {folder}, with {_tokens(input)} of input."
    )
    if planned.total_usd is None:
        return wrote
    cost = usd(planned.total_usd)
    if planned.total_usd_low != planned.total_usd_high:
        low, high = usd(planned.total_usd_low or 0), usd(planned.total_usd_high or 0)
        cost = f"about {cost} ({low} to {high})"
    return f"{wrote}\nThe planned cost is {cost}."


def _tokens(tokens: Range[int]) -> str:
    point = plural(tokens.point, "token")
    if tokens.is_exact:
        return point
    return f"about {point} ({integer(tokens.low)} to {integer(tokens.high)})"
