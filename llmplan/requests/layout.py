"""A template on one tokenizer: the texts that rows fill, and what a chat template adds to them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from llmplan.counting.layout import DOCUMENT, FilledText, Layout, Slot
from llmplan.requests.template import AnswerSlot, Message, RenderedMessage, Role, Template
from llmplan.tokenizers.base import Tokenizer
from llmplan.tokenizers.chat import ChatTemplate, Surroundings
from llmplan.tokenizers.load import count_texts

_PLACEHOLDER = "Text"  # fills each slot in a trial request


def layout_of(template: Template, tokenizer: Tokenizer, chat: ChatTemplate | None) -> Layout:
    """Return what counting must measure in each row, to give the tokens of its whole messages."""
    trial = _trial_request(template)
    texts: list[FilledText] = []
    for position, message in enumerate(template.messages):
        if message.has_slots:
            around = chat.surroundings(trial, position) if chat else Surroundings()
            texts += _filled_texts(message, around)
    return Layout(tokenizer, tuple(texts))


def chat_framing(
    template: Template, tokenizer: Tokenizer, chat: ChatTemplate, layout: Layout | None
) -> int:
    """Return the tokens that a chat template adds to every request.

    That is the length of a trial request, less what its content comes to when it is counted as a
    row's is. Without a layout the content is a sum of parts, and a placeholder stands for it.
    """
    if layout is None:
        trial = [(role, _PLACEHOLDER) for role in template.roles]
        return chat.count(trial) - _tokens(tokenizer, [_PLACEHOLDER] * len(trial))
    parts = [part if isinstance(part, str) else _PLACEHOLDER for part in template.parts]
    joins = sum(_joins_in_trial(text, tokenizer) for text in layout.texts)
    return chat.count(_trial_request(template)) - _tokens(tokenizer, parts) - joins


def chat_surroundings(
    roles: Sequence[Role], tokenizer: Tokenizer, chat: ChatTemplate
) -> tuple[list[Surroundings], int]:
    """Return what a chat template puts beside messages with these roles, and its other tokens.

    A request's length is those tokens, plus each message's when it is counted in its surroundings.
    """
    trial = _trial_request(Template(tuple(Message(role, (DOCUMENT,)) for role in roles)))
    surroundings = [chat.surroundings(trial, position) for position in range(len(trial))]
    surrounded = [around.before + _PLACEHOLDER + around.after for around in surroundings]
    return surroundings, chat.count(trial) - _tokens(tokenizer, surrounded)


def _trial_request(template: Template) -> list[RenderedMessage]:
    return [message.render(lambda _: _PLACEHOLDER) for message in template.messages]


def _filled_texts(message: Message, around: Surroundings) -> Iterator[FilledText]:
    """Yield a message's content. An earlier answer, whose text is not known, cuts it in two."""
    runs = [
        list(parts)
        for _, parts in groupby(message.parts, key=lambda part: isinstance(part, AnswerSlot))
    ]
    for number, run in enumerate(runs):
        parts = tuple(part for part in run if not isinstance(part, AnswerSlot))
        is_first, is_last = number == 0, number == len(runs) - 1
        if any(isinstance(part, Slot) for part in parts):
            yield FilledText(
                parts,
                before=around.before if is_first else "",
                after=around.after if is_last else "",
                strip_start=is_first and around.strips_start,
                strip_end=is_last and around.strips_end,
            )


def _joins_in_trial(text: FilledText, tokenizer: Tokenizer) -> int:
    """Return a text's `joins`, as `counting.layout` defines them, with the placeholder in it."""
    parts = [part if isinstance(part, str) else _PLACEHOLDER for part in text.parts]
    content = "".join(parts)
    content = content.lstrip() if text.strip_start else content
    content = content.rstrip() if text.strip_end else content
    whole = _tokens(tokenizer, [text.before + content + text.after])
    return whole - _tokens(tokenizer, [text.before, *parts, text.after])


def _tokens(tokenizer: Tokenizer, texts: list[str]) -> int:
    return int(count_texts(tokenizer, texts).point.sum())
