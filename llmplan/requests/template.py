"""What a request is: messages made of literal text and slots, and perhaps a schema."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from llmplan.counting.layout import DOCUMENT, Slot

BLANK_LINE = "\n\n"

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class AnswerSlot:
    """A place for an earlier task's answer, of which only the length is known."""

    task: str


Part = str | Slot | AnswerSlot


class RenderedMessage(NamedTuple):
    """A message as it is sent."""

    role: Role
    content: str


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. Pieces of literal text are never empty, and never neighbours."""

    role: Role
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, role: Role, parts: Sequence[Part]) -> "Message":
        """Return a message of these parts, with neighbouring pieces of literal text made one."""
        merged: list[Part] = []
        for part in parts:
            if isinstance(part, str) and merged and isinstance(merged[-1], str):
                merged[-1] += part
            elif part != "":
                merged.append(part)
        return cls(role, tuple(merged))

    @property
    def literals(self) -> list[str]:
        """The pieces of text that are the same for every row."""
        return [part for part in self.parts if isinstance(part, str)]

    @property
    def has_slots(self) -> bool:
        """Whether the message differs from row to row."""
        return len(self.literals) < len(self.parts)

    def render(self, fill: Callable[[Slot | AnswerSlot], str]) -> RenderedMessage:
        """Return the message with each slot filled."""
        content = "".join(part if isinstance(part, str) else fill(part) for part in self.parts)
        return RenderedMessage(self.role, content)


@dataclass(frozen=True)
class Template:
    """The messages of every request. At least one of them has a slot."""

    messages: tuple[Message, ...]
    schema: str = ""  # as compact JSON
    schema_name: str = ""
    schema_description: str = ""
    schema_is_strict: bool | None = None  # None unless the schema's file says

    @property
    def roles(self) -> tuple[Role, ...]:
        """Who speaks in each message."""
        return tuple(message.role for message in self.messages)

    @property
    def parts(self) -> list[Part]:
        """The literal text and the slots of all the messages, in order."""
        return [part for message in self.messages for part in message.parts]

    @property
    def slots(self) -> list[Slot | AnswerSlot]:
        """The slots of all the messages, in order and with any repeats."""
        return [part for part in self.parts if not isinstance(part, str)]

    @property
    def prefix(self) -> list[str]:
        """The pieces of text before the first slot, which a provider can cache."""
        return list(map(str, takewhile(lambda part: isinstance(part, str), self.parts)))

    @property
    def suffix(self) -> list[str]:
        """The pieces of literal text after the first slot."""
        literals = [part for part in self.parts if isinstance(part, str)]
        return literals[len(self.prefix) :]

    @property
    def earlier_turns(self) -> list[Role]:
        """Who speaks in the turns that are over before the first slot, as in worked examples."""
        fixed = takewhile(lambda message: not message.has_slots, self.messages)
        return [message.role for message in fixed if message.role != "system"]

    @property
    def fixed_texts(self) -> list[str]:
        """All the text that every request carries, the schema included. None of it is empty."""
        return [text for text in (*self.prefix, *self.suffix, self.schema) if text]

    @property
    def document_copies(self) -> int:
        """The number of slots that the document fills."""
        return self.parts.count(DOCUMENT)

    @property
    def columns(self) -> list[str]:
        """The columns that fill slots, each once."""
        slots = [part for part in self.parts if isinstance(part, Slot)]
        return list(dict.fromkeys(slot.column for slot in slots if slot.column is not None))

    @property
    def earlier_tasks(self) -> list[str]:
        """The task whose answer fills each of the slots for answers, with any repeats."""
        return [part.task for part in self.parts if isinstance(part, AnswerSlot)]

    def literals_of(self, role: Role) -> list[str]:
        """Return the literal text of all the messages with this role."""
        messages = [message for message in self.messages if message.role == role]
        return [text for message in messages for text in message.literals]

    def render(self, values: Mapping[Slot | AnswerSlot, str]) -> Iterator[RenderedMessage]:
        """Yield the messages of one request, given the text of each slot."""
        for message in self.messages:
            yield message.render(values.__getitem__)

    def with_text_in_system_message(self, text: str) -> "Template":
        """Return the template with text after its system message, or as one if it has none."""
        first, *others = self.messages
        if first.role != "system":
            return replace(self, messages=(Message("system", (text,)), *self.messages))
        system = Message.of("system", [*first.parts, BLANK_LINE, text])
        return replace(self, messages=(system, *others))
