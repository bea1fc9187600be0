"""One request of a batch, apart from the shape that its provider gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from llmplan.catalogue.model import Model
from llmplan.requests.template import RenderedMessage

Api = Literal["openai", "responses", "azure", "anthropic", "gemini", "mistral", "vllm"]

# A thinking budget that switches reasoning on, and leaves its length to the model.
OPEN_BUDGET = -1
# What that is taken to ask for, where the model's default is not to reason.
EFFORT_OF_OPEN_BUDGET = "medium"
# The largest budget that stands for each level below `high`, as Google maps the levels to budgets
# (ai.google.dev/gemini-api/docs/openai).
LARGEST_BUDGETS = {"none": 0, "low": 1024, "medium": 8192}


class CacheMark(NamedTuple):
    """A place in a request up to which the provider is asked to cache it."""

    message: int  # the message's position, from 0
    characters: int  # of that message, before the mark
    for_an_hour: bool = False  # and not for the usual five minutes


@dataclass(slots=True)  # a frozen one takes several times as long to make
class BatchRequest:
    """What a line of a batch file asks for, as far as that bears on its cost."""

    id: str | None  # None where a line has none, as on Vertex AI
    api: Api
    model: str | None  # None where the job names it, and not the line
    messages: Sequence[RenderedMessage]  # for an embedding, one from the user for each input
    is_embedding: bool = False
    schema: Mapping[str, Any] | None = None  # under `schema`, with any `name` and `description`
    tools: Sequence[Mapping[str, Any]] = ()  # as the line has them
    choices: int = 1
    effort: str | None = None
    max_output_tokens: int | None = None
    thinking_budget: int | None = None  # in tokens, or `OPEN_BUDGET`
    forces_tool: bool = False
    cache_marks: Sequence[CacheMark] = ()  # in order
    names: Sequence[str] = ()  # of the speakers, for each message that has one
    tool_turns: int = 0  # earlier calls of tools and their results, whose text is in `messages`
    joins: int = 0  # places where two parts of one message meet
    token_arrays: Sequence[int] = ()  # the length of each input that is given as token ids
    uncounted: Sequence[str] = ()  # what may be billed and is not counted, as "earlier reasoning"

    def effort_on(self, entry: Model) -> str | None:
        """Return the effort that the line asks of a model, or None if it leaves the default."""
        budget = self.thinking_budget
        if budget is not None and budget != OPEN_BUDGET:
            fitting = (level for level, largest in LARGEST_BUDGETS.items() if budget <= largest)
            return next(fitting, "high")
        if entry.default_effort != "none":
            return self.effort
        if budget == OPEN_BUDGET:
            return self.effort or EFFORT_OF_OPEN_BUDGET
        # On such a Claude only `thinking` switches reasoning on, and an effort alone does not.
        return "none" if self.effort and self.api == "anthropic" else self.effort
