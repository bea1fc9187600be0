"""The tokens in one model's request apart from what rows put in: framing, prompt and answer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from llmplan.catalogue.model import Framing, Model
from llmplan.counting.layout import Layout
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range, Scenario
from llmplan.requests.answer_lengths import Answers
from llmplan.requests.layout import chat_framing, layout_of
from llmplan.requests.schema import with_schema_in_system_message
from llmplan.requests.template import BLANK_LINE, Role, Template
from llmplan.tokenizers.chat import ChatTemplate, load_chat_template
from llmplan.tokenizers.load import count_texts, load_vocabulary

NO_TOKENS = Range.exactly(0)
# Chat templates and hidden prompts seldom add more than this.
UNKNOWN_FRAMING = Range(point=0, low=0, high=100)
# For an earlier question and its answer. Recordings of Claude, Mistral and DeepSeek show 3 to 11.
UNKNOWN_EXCHANGE = Range(point=6, low=2, high=12)
# Most encoders put one token before the text and one after it.
UNKNOWN_SPECIAL_TOKENS = Range(point=2, low=0, high=3)
# What a provider adds to a schema. The high end is a little above what Claude usually adds.
UNKNOWN_SCHEMA_FRAMING = Range(point=0, low=0, high=180)
WIDE_FRAMING = 20  # tokens between the ends of a range, beyond which it gets a note

FRAMING_VAGUE = NoteKind(
    Importance.CAVEAT,
    "the framing around a request is known only to be {low:,} to {high:,} tokens.",
)
FRAMING_UNKNOWN = NoteKind(
    Importance.CAVEAT,
    "the chat framing around a request is not known. None is assumed, and the range allows "
    "{high} tokens.",
)
EXCHANGE_UNCERTAIN = NoteKind(
    Importance.DETAIL,
    "each earlier answer is taken to add {point} tokens of framing ({low} to {high} in the range).",
)
SPECIAL_TOKENS_UNKNOWN = NoteKind(
    Importance.DETAIL, "its special tokens are taken to be {point} ({low} to {high} in the range)."
)
SCHEMA_FREE = NoteKind(Importance.DETAIL, "a schema adds no input tokens.")
SCHEMA_REWRITTEN = NoteKind(
    Importance.DETAIL, "providers rewrite a schema before counting it, so its tokens have a range."
)


@dataclass(frozen=True)
class RequestTokens:
    """The tokens that every request of a design has, under one scenario."""

    framing: int  # what the provider or the chat template adds, less any that is in the prefix
    prefix: int  # all that comes before the first slot, which a provider can cache
    suffix: int  # the rest of the template
    separator: int  # between packed documents
    copies: int  # how many times a request holds its text
    output: float  # per document or chunk
    output_ratio: float  # further output, per token of text
    reasoning: float  # per request
    choices: int  # answers to each request, each with its own output and reasoning
    output_limit: float = math.inf  # at which one answer and its reasoning are cut off

    @property
    def overhead(self) -> int:
        """The input of a request whose slots are all empty."""
        return self.framing + self.prefix + self.suffix


@dataclass(frozen=True)
class FramingRules:
    """What one model's provider or chat template adds to any request."""

    model: NamedModel
    entry: Model
    tokenize: bool = True  # without it no tokenizer is loaded
    template_framing: Framing | None = None  # what the chat template was found to add to a design

    @property
    def stated(self) -> Framing | None:
        """The framing that the catalogue gives."""
        # An embedding model takes its provider's chat framing with its other rules, but has none.
        return None if self.entry.kind == "embedding" else self.entry.framing

    @cached_property
    def chat_template(self) -> ChatTemplate | None:
        """The model's own chat template, if that is what frames its requests."""
        if not (self._own_files_settle_framing and self.entry.kind == "chat"):
            return None
        source = self.model.tokenizer.source
        return load_chat_template(source, source.origin)

    @cached_property
    def framing(self) -> Framing:
        """The catalogue's framing, or else that of the model's own files, or an allowance."""
        if self.stated:
            return self.stated
        if self.chat_template:  # what it adds is measured, since it depends on the messages
            return self.template_framing or Framing(request=NO_TOKENS, assistant=NO_TOKENS)
        # A chat model in the catalogue has a template, even if the tokenizer that it borrows lacks
        # one. A bare tokenizer without a template belongs to a base model.
        lacks_its_template = self.entry.kind == "chat" and self.model.entry is not None
        if self._own_files_settle_framing and not lacks_its_template:
            special_tokens = load_vocabulary(self.model.tokenizer.source).special_tokens
            return Framing(request=Range.exactly(special_tokens), assistant=NO_TOKENS)
        if self.entry.kind == "embedding":
            return Framing(request=NO_TOKENS, assistant=NO_TOKENS)
        if self.entry.kind != "chat":
            return Framing(request=UNKNOWN_SPECIAL_TOKENS, assistant=NO_TOKENS)
        return Framing(request=UNKNOWN_FRAMING)

    def of_messages(self, roles: Sequence[Role], scenario: Scenario) -> int:
        """Return the framing of messages with these roles, and of the request that holds them."""
        return self.framing.request.at(scenario) + self.of_turns(roles, scenario)

    def of_turns(self, roles: Sequence[Role], scenario: Scenario) -> int:
        """Return the framing of messages with these roles."""
        for_answers = roles.count("assistant") * self._per_earlier_answer.at(scenario)
        return len(roles) * self.framing.message + for_answers

    def of_settings(self, scenario: Scenario, *, in_batch: bool, reasons: bool) -> int:
        """Return what a request gains from being in a batch, and from the model's reasoning."""
        added = self.framing.in_batch if in_batch else 0
        if reasons and self.framing.thinking:
            added += self.framing.thinking.at(scenario)
        return added

    def of_schema(self, schema: str) -> Range[int]:
        """Return a schema's tokens, beyond any text that it has become in the system message."""
        framing = self.framing
        if not schema or framing.json_schema == "free":
            return NO_TOKENS
        added = framing.json_schema or UNKNOWN_SCHEMA_FRAMING
        if framing.schema_in_system:
            return added
        written = self.count([schema])
        return Range.from_scenarios(lambda end: max(0, written.at(end) + added.at(end)))

    def count(self, texts: Sequence[str]) -> Range[int]:
        """Return the tokens of these texts together."""
        if not self.tokenize:
            return NO_TOKENS
        return count_texts(self.model.tokenizer, texts).map(lambda tokens: int(tokens.sum()))

    def notes(self, *, has_earlier_answer: bool, has_schema: bool) -> Iterator[Note]:
        """Yield what is not known exactly about the framing."""
        request = self.framing.request
        if request is UNKNOWN_FRAMING:
            yield FRAMING_UNKNOWN.note(high=request.high)
        elif request is UNKNOWN_SPECIAL_TOKENS:
            yield SPECIAL_TOKENS_UNKNOWN.note(**request._asdict())
        elif request.high - request.low > WIDE_FRAMING:
            yield FRAMING_VAGUE.note(low=request.low, high=request.high)
        if has_earlier_answer and not self._per_earlier_answer.is_exact:
            yield EXCHANGE_UNCERTAIN.note(**self._per_earlier_answer._asdict())
        if has_schema:
            yield (SCHEMA_FREE if self.framing.json_schema == "free" else SCHEMA_REWRITTEN).note()

    @property
    def _own_files_settle_framing(self) -> bool:
        if self.stated or not self.tokenize:
            return False
        tokenizer = self.model.tokenizer
        # A host adds its own prompt to an open model's template.
        is_hosted_chat = self.entry.kind == "chat" and self.entry.price is not None
        return tokenizer.exact and tokenizer.source.family == "huggingface" and not is_hosted_chat

    @property
    def _per_earlier_answer(self) -> Range[int]:
        """What an assistant's message adds, beyond the framing that every message has."""
        if self.framing.assistant is not None:
            return self.framing.assistant
        return NO_TOKENS if self.framing.message else UNKNOWN_EXCHANGE


@dataclass(frozen=True)
class FramedTemplate:
    """A template on one model, with what that model's provider or chat template adds to it."""

    model: NamedModel
    entry: Model
    template: Template
    tokenize: bool  # without it the template has no text, and no tokenizer is loaded
    whole_messages: bool  # whether each row's messages are counted whole, or as sums of parts
    in_batch: bool = False

    @cached_property
    def layout(self) -> Layout | None:
        """What counting must measure in each row, or None if the documents' lengths will do."""
        if not self.whole_messages:
            return None
        return layout_of(self._as_sent, self.model.tokenizer, self._model_rules.chat_template)

    def tokens(
        self, answers: Answers, choices: int = 1, output_limit: float = math.inf
    ) -> Range[RequestTokens]:
        """Return the tokens that every request has, under each scenario."""
        template, rules = self._as_sent, self._rules
        prefix = rules.count(template.prefix)
        suffix = rules.count(template.suffix)
        schema = rules.of_schema(self.template.schema)
        # A blank line is one token in nearly every vocabulary.
        separator = rules.count([BLANK_LINE]) if self.tokenize else Range.exactly(1)

        def under(scenario: Scenario) -> RequestTokens:
            reasons = bool(answers.reasoning.at(scenario))
            added = rules.of_messages(template.roles, scenario)
            added += rules.of_settings(scenario, in_batch=self.in_batch, reasons=reasons)
            # The framing of worked examples is cached with them.
            in_prefix = rules.of_turns(template.earlier_turns, scenario)
            return RequestTokens(
                framing=max(0, added - in_prefix),
                prefix=max(0, prefix.at(scenario) + schema.at(scenario) + in_prefix),
                suffix=suffix.at(scenario),
                separator=separator.at(scenario),
                copies=max(1, template.document_copies),
                output=answers.output.at(scenario),
                output_ratio=answers.output_ratio,
                reasoning=answers.reasoning.at(scenario),
                choices=choices,
                output_limit=output_limit,
            )

        return Range.from_scenarios(under)

    def notes(self) -> Iterator[Note]:
        """Yield what is not known exactly about the framing."""
        return self._rules.notes(
            has_earlier_answer="assistant" in self.template.roles,
            has_schema=bool(self.template.schema),
        )

    @cached_property
    def _as_sent(self) -> Template:
        """The template as the model sees it, with any schema that the provider writes into it."""
        framing = self._model_rules.stated
        if not (self.template.schema and framing and framing.schema_in_system):
            return self.template
        return with_schema_in_system_message(self.template)

    @cached_property
    def _model_rules(self) -> FramingRules:
        return FramingRules(self.model, self.entry, self.tokenize)

    @cached_property
    def _rules(self) -> FramingRules:
        """The model's rules, with what any chat template adds to this template's messages."""
        chat = self._model_rules.chat_template
        if not chat:
            return self._model_rules
        total = chat_framing(self.template, self.model.tokenizer, chat, self.layout)
        # Only the total is known. An even share of it is near enough to say what is cached.
        each = max(0, total) // len(self.template.messages)
        rest = total - each * len(self.template.messages)
        framing = Framing(request=Range.exactly(rest), message=each, assistant=NO_TOKENS)
        return replace(self._model_rules, template_framing=framing)
