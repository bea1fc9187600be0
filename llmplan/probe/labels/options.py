"""The options of `probe labels`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from llmplan.corpus.options import NameOrNumber
from llmplan.options import Flag, Names, validate
from llmplan.probe.options import ChatOption, ScoringOptions, Temperature
from llmplan.requests.options import Conversation, File, RunOptions, TextFromPython
from llmplan.wording import Wording

MOST_LABELS = 500
# The options that say what a request holds. They mean the same as in `cost`.
MESSAGE_OPTIONS = ("prompt", "prompt_text", "system", "system_text", "examples", "messages")


def _help_in_cost(name: str) -> str | None:
    return RunOptions.model_fields[name].description


class LabelsOptions(ScoringOptions, ChatOption):
    """A codebook's labels, the request that asks for one, and the documents to code."""

    labels: Annotated[Names, Flag("A,B")] = Field(
        default=(), description="The answers to score, each as the model should write it."
    )
    prompt: File = Field(default=None, description=_help_in_cost("prompt"))
    prompt_text: TextFromPython = Field(
        default=None, exclude=True, description=_help_in_cost("prompt_text")
    )
    system: File = Field(default=None, description=_help_in_cost("system"))
    system_text: TextFromPython = Field(
        default=None, exclude=True, description=_help_in_cost("system_text")
    )
    examples: File = Field(default=None, description=_help_in_cost("examples"))
    messages: Annotated[Conversation, Flag("FILE")] = Field(
        default=None, description=_help_in_cost("messages")
    )
    temperature: Annotated[Temperature, Flag("T")] = Field(
        default=1, description="Divides the logits of each of a label's tokens."
    )
    truth: Annotated[NameOrNumber | None, Flag("COL")] = Field(
        default=None, description="Your own codes, to measure the top labels against."
    )

    @model_validator(mode="after")
    def _has_labels_to_compare(self) -> Self:
        if not 2 <= len(self.labels) <= MOST_LABELS:
            problem = Wording(
                "Give from 2 to {most} different labels, as in {--labels:yes,no}", most=MOST_LABELS
            )
            raise ValueError(problem)
        if self.truth and self.words:
            raise ValueError(Wording("{--truth} is a column, and {--words} has none"))
        return self

    def design(self) -> RunOptions:
        """Return the options of `cost` that make the same messages. They hold no documents."""
        messages = {name: getattr(self, name) for name in MESSAGE_OPTIONS}
        return validate(RunOptions, {**messages, "texts": ()})
