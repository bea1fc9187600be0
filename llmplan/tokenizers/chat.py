"""An open model's chat template, which writes a conversation out as one text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from llmplan.errors import InputError
from llmplan.hub import file_beside
from llmplan.tokenizers.base import VocabularyFile
from llmplan.tokenizers.huggingface import quiet_transformers
from llmplan.wording import Wording

Conversation = Sequence[tuple[str, str]]  # each message's role and content

# Some templates print today's date, which must not move the count from one day to the next.
_FIXED_DAY = date(2026, 1, 1)
_MARKER = "llmplanmarker"  # content that no template holds or changes
NEAREST_CHARACTERS = 32  # of a template's own text; what lies further off cannot join the content


class Surroundings(NamedTuple):
    """What a chat template does right beside one message's content."""

    before: str = ""  # ordinary text, as far as the nearest special token
    after: str = ""
    strips_start: bool = False  # whether it removes white space from that end of the content
    strips_end: bool = False


@dataclass(frozen=True)
class ChatTemplate:
    """A tokenizer that has a chat template."""

    origin: str  # the folder or Hub id that it came from
    tokenizer: Any  # transformers' own

    def count(self, conversation: Conversation) -> int:
        """Return the tokens of a whole request, up to where the model starts its answer."""
        return len(self._apply(conversation, tokenize=True))

    def render(self, conversation: Conversation) -> str:
        """Return a whole request as the model reads it, up to where it starts its answer."""
        return str(self._apply(conversation, tokenize=False))

    def surroundings(self, conversation: Conversation, position: int) -> Surroundings:
        """Return what the template puts beside the message at this position, by trying it."""

        def sides(content: str) -> tuple[str, str]:
            trial = list(conversation)
            trial[position] = trial[position][0], content
            before, marker, after = self._apply(trial, tokenize=False).partition(_MARKER)
            return (before, after) if marker else ("", "")

        before, after = sides(_MARKER)
        before_padded, after_padded = sides(f" {_MARKER} ")
        return Surroundings(
            before=self._special_tokens.split(before)[-1][-NEAREST_CHARACTERS:],
            after=self._special_tokens.split(after)[0][:NEAREST_CHARACTERS],
            strips_start=before_padded == before,
            strips_end=after_padded == after,
        )

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        """A pattern for the tokens that are matched whole, and so never join their neighbours."""
        longest_first = sorted(self.tokenizer.get_added_vocab(), key=len, reverse=True)
        marks = [re.escape(token) for token in longest_first if not token.isspace()]
        return re.compile("|".join(marks) or "(?!)")

    def _apply(self, conversation: Conversation, *, tokenize: bool) -> Any:
        try:
            with quiet_transformers():
                return self.tokenizer.apply_chat_template(
                    [{"role": role, "content": content} for role, content in conversation],
                    add_generation_prompt=True,
                    tokenize=tokenize,
                    return_dict=False,
                    strftime_now=_FIXED_DAY.strftime,
                )
        except Exception as error:  # a template is a program, and may raise anything
            has_system = any(role == "system" for role, _ in conversation)
            advice = Wording("Put the system message in {--prompt} instead.") if has_system else ""
            raise _failure(self.origin, error, advice) from error


def load_chat_template(source: VocabularyFile, origin: str) -> ChatTemplate | None:
    """Return the chat template in the folder or Hub id `origin`, or None if it has none."""
    return _load(source.location, origin)


@cache
def _load(tokenizer_file: str, origin: str) -> ChatTemplate | None:
    """Return a template, kept by its tokenizer's path, which tells the Hub's revisions apart."""
    template_file = _template_file(origin)
    if template_file is None:
        return None
    try:
        with quiet_transformers() as transformers:
            tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(
                template_file.parent, tokenizer_file=tokenizer_file, local_files_only=True
            )
    except Exception as error:  # damaged settings fail in many ways
        raise _failure(origin, error) from error
    return ChatTemplate(origin, tokenizer) if tokenizer.chat_template else None


def _failure(origin: str, error: Exception, advice: str | Wording = "") -> InputError:
    failure = f"The chat template of {origin} fails: {error}."
    return InputError(Wording.joined(failure, advice), about=origin)


def _template_file(origin: str) -> Path | None:
    """Return the file with the chat template: the tokenizer's settings, or a file of its own."""
    settings = file_beside(origin, "tokenizer_config.json")
    if settings and b'"chat_template"' in settings.read_bytes():
        return settings
    return file_beside(origin, "chat_template.jinja")
