"""A request as the tokens that a model reads: through its chat template, or as plain text."""

import re
from dataclasses import dataclass
from functools import cached_property

from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.network import Network
from llmplan.requests.template import BLANK_LINE
from llmplan.tokenizers.chat import ChatTemplate, Conversation

# Put inside the letters of a special token, this keeps the tokenizer from recognising them. It is
# a noncharacter, which Unicode sets aside for such use within a program.
_SEPARATOR = "\ufdd0"

USED_CHAT_TEMPLATE = NoteKind(
    Importance.CHOICE,
    "the chat template was used.",
    advice="{--no-chat} gives plain text.",
    methods="each request went through the model’s own chat template.",
    opening="For {subjects}, ",
)


@dataclass(frozen=True)
class RequestEncoder:
    """How one model is given a conversation."""

    network: Network
    no_chat: bool

    @property
    def uses_chat(self) -> bool:
        """Whether requests go through a chat template."""
        return bool(self.network.tokenizer.chat_template) and not self.no_chat

    @property
    def continues_text(self) -> bool:
        """Whether the answer runs on from the request's last word, as against starting afresh."""
        return self.network.kind == "decoder" and not self.uses_chat

    def notes(self) -> list[Note]:
        """Return what was chosen for the user."""
        return [USED_CHAT_TEMPLATE.note().about(self.network.name)] if self.uses_chat else []

    def encode(self, conversation: Conversation) -> list[int]:
        """Return a request's ids, up to where the model starts its answer."""
        network = self.network
        if not self.uses_chat:
            text = BLANK_LINE.join(content for _, content in conversation)
            return network.encode(text, special_tokens=True)

        template = ChatTemplate(network.name, network.tokenizer)
        request = template.render([(role, self._hidden(text)) for role, text in conversation])
        if _SEPARATOR not in request:
            return network.encode(request, marks=True)

        # Only the template's own special tokens are recognised. Splitting puts them at odd places.
        ids = []
        for position, part in enumerate(self._special_tokens.split(request)):
            ids += network.encode(part.replace(_SEPARATOR, ""), marks=position % 2 == 1)
        return ids

    def _hidden(self, text: str) -> str:
        """Return a message in which a string such as `<|im_end|>` cannot end the user's turn."""
        return self._special_tokens.sub(lambda token: _SEPARATOR.join(token[0]), text)

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        added = self.network.tokenizer.added_tokens_decoder.values()
        special = sorted((token.content for token in added if token.special), key=len, reverse=True)
        alternatives = "|".join(map(re.escape, special)) or "(?!)"  # which matches nothing
        return re.compile(f"({alternatives})")
