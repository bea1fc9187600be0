"""The input that a provider bills for each request: its texts, and the framing around them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import orjson

from llmplan.batchfiles.count.texts import RecurringTextCounter
from llmplan.batchfiles.count.tools import Tools, tools_as_json, tools_as_typescript
from llmplan.batchfiles.request import BatchRequest
from llmplan.catalogue.model import Model
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range, Scenario
from llmplan.requests.framing import NO_TOKENS, FramingRules
from llmplan.requests.layout import chat_surroundings
from llmplan.requests.schema import compact_json, schema_as_shown
from llmplan.requests.template import BLANK_LINE, Role
from llmplan.tokenizers.base import Ints
from llmplan.tokenizers.chat import Surroundings

# No recording settles these four, so each is an allowance.
# Beyond the name's own tokens. The point is that of OpenAI's recipe for counting them.
NAME_FRAMING = Range(point=1, low=-1, high=3)
# Beyond the text of an earlier call of a tool, or of its result.
TOOL_TURN_FRAMING = Range(point=8, low=0, high=50)
# Where two parts of a message meet, a provider may put a line end, or count each part alone.
JOIN_FRAMING = Range(point=0, low=0, high=2)
# Tools on a model with no rule for them are their JSON. At the low end they are rewritten to half
# of that, which is shorter than OpenAI's text, and at the high end they gain a prompt as Claude's.
UNKNOWN_TOOLS_SHARE = Range(point=1.0, low=0.5, high=1.0)
UNKNOWN_TOOLS_FRAMING = Range(point=0, low=0, high=600)

FRAMES_REMEMBERED = 256

TOOLS_REWRITTEN = NoteKind(
    Importance.DETAIL, "providers rewrite tools before counting them, so their tokens have a range."
)
TOOLS_UNKNOWN = NoteKind(
    Importance.CAVEAT,
    "how it bills tools is not known, so they are counted as their JSON, in a wide range.",
)
EXTRAS_ESTIMATED = NoteKind(
    Importance.DETAIL,
    "the framing of speakers' names, of earlier calls of tools and of messages in several parts "
    "is an allowance, with a range.",
)


class RequestFrame(NamedTuple):
    """What surrounds the texts of all requests with the same roles, schema and tools."""

    tokens: Range[int]
    after_system: str = ""  # the text that a schema and tools become
    surroundings: Sequence[Surroundings] = ()  # of each message, under a chat template


class InputCounter:
    """Counts the billed input of requests on one model."""

    def __init__(self, model: NamedModel, *, batch: bool = True, reference: bool = False) -> None:
        self.rules = FramingRules(model, model.entry or Model())
        self.texts = RecurringTextCounter(model.tokenizer, reference_only=reference)
        self._batch = batch
        self._frame = lru_cache(FRAMES_REMEMBERED)(self._work_out_frame)
        self._notes: dict[str, Note] = {}

    def count(self, requests: Sequence[BatchRequest]) -> Range[Ints]:
        """Return each request's billed input. Give some thousands at a time."""
        content = self.count_content(requests)
        reasons = np.zeros(len(requests), bool)
        if self.rules.framing.thinking:
            reasons[:] = [self._reasons(request) for request in requests]

        def under(scenario: Scenario) -> Ints:
            plain = self.rules.of_settings(scenario, in_batch=self._batch, reasons=False)
            reasoning = self.rules.of_settings(scenario, in_batch=self._batch, reasons=True)
            return np.maximum(0, content.at(scenario) + np.where(reasons, reasoning, plain))

        return Range.from_scenarios(under)

    def count_content(self, requests: Sequence[BatchRequest]) -> Range[Ints]:
        """Return each request's input, less what `FramingRules.of_settings` adds."""
        texts: list[str] = []
        ends = [0]  # of each request's texts
        framing = []
        for request in requests:
            roles = tuple([message.role for message in request.messages])
            contents = [message.content for message in request.messages]
            frame = self._frame(roles, preamble_of(request), request.is_embedding)
            if frame.after_system or frame.surroundings:
                contents = _as_sent(contents, roles, frame)
            texts += contents
            if request.names or request.tool_turns or request.joins or request.token_arrays:
                texts += request.names
                framing.append(self._with_extras(frame.tokens, request))
            else:
                framing.append(frame.tokens)
            ends.append(len(texts))
        of_texts = self.texts.count(texts)
        added = Range(*np.array(framing, np.int64).reshape(-1, len(Range._fields)).T)

        def under(scenario: Scenario) -> Ints:
            running_total = np.concatenate([[0], np.cumsum(of_texts.at(scenario))])
            tokens: Ints = np.diff(running_total[ends]) + added.at(scenario)
            return tokens.clip(min=0)

        return Range.from_scenarios(under)

    def notes(self) -> list[Note]:
        """Return what is not known exactly about the requests that have been counted."""
        return list(self._notes.values())

    def _reasons(self, request: BatchRequest) -> bool:
        entry = self.rules.entry
        effort = entry.effort(request.effort_on(entry))
        return effort != "none" if effort else entry.reasoning == "by_default"

    def _with_extras(self, framing: Range[int], request: BatchRequest) -> Range[int]:
        """Return the framing with that of names, calls of tools and parts, and any token ids."""
        if not request.token_arrays:
            self._note([EXTRAS_ESTIMATED.note()])
        allowances = zip(framing, NAME_FRAMING, TOOL_TURN_FRAMING, JOIN_FRAMING, strict=True)
        names, token_ids = len(request.names), sum(request.token_arrays)
        return Range(
            *[
                tokens + token_ids + names * name + request.tool_turns * turn + request.joins * join
                for tokens, name, turn, join in allowances
            ]
        )

    def _work_out_frame(
        self, roles: tuple[Role, ...], preamble: bytes, is_embedding: bool
    ) -> RequestFrame:
        rules, framing = self.rules, self.rules.framing
        if is_embedding:  # each input is framed by itself
            self._note(rules.notes(has_earlier_answer=False, has_schema=False))
            return RequestFrame(framing.request.map(lambda tokens: tokens * len(roles)))
        schema, tools, forces_tool, is_chat = orjson.loads(preamble or b"[null, [], false, true]")
        self._note(rules.notes(has_earlier_answer="assistant" in roles, has_schema=bool(schema)))
        added = [rules.of_schema(compact_json(schema["schema"]) if schema else "")]
        sections = []
        if tools:
            added.append(self._of_tools(tools, forces_tool, is_chat))
            self._note([(TOOLS_REWRITTEN if framing.tools else TOOLS_UNKNOWN).note()])
        if tools and framing.tools_in_system:
            sections.append(tools_as_typescript(tools))
        if schema and framing.schema_in_system:
            name, description = (str(schema.get(key) or "") for key in ("name", "description"))
            sections.append(schema_as_shown(schema["schema"], name, description))
        # The text makes a system message where there is none. Responses bills no framing for that.
        if sections and roles[0] != "system" and is_chat:
            roles = ("system", *roles)
        added.append(Range.from_scenarios(lambda scenario: rules.of_messages(roles, scenario)))
        surroundings: Sequence[Surroundings] = ()
        if chat := rules.chat_template:
            surroundings, tokens = chat_surroundings(roles, rules.model.tokenizer, chat)
            added.append(Range.exactly(tokens))
        total = Range.from_scenarios(lambda scenario: sum(each.at(scenario) for each in added))
        return RequestFrame(total, BLANK_LINE.join(sections), surroundings)

    def _of_tools(self, tools: Tools, forces_tool: bool, is_chat: bool) -> Range[int]:
        """Return the tools' tokens, beyond any text that they have become in the system message."""
        framing = self.rules.framing
        added = (framing.forced_tools if forces_tool else None) or framing.tools
        written = NO_TOKENS if framing.tools_in_system else self.rules.count([tools_as_json(tools)])

        def under(scenario: Scenario) -> int:
            if added is None:
                rewritten = round(written.at(scenario) * UNKNOWN_TOOLS_SHARE.at(scenario))
                return rewritten + UNKNOWN_TOOLS_FRAMING.at(scenario)
            on_chat = framing.tools_on_chat if is_chat else 0
            return written.at(scenario) + added.at(scenario) + on_chat

        return Range.from_scenarios(under)

    def _note(self, notes: Iterable[Note]) -> None:
        self._notes |= {note.kind.finding: note for note in notes}


def preamble_of(request: BatchRequest) -> bytes:
    """Return a request's schema and tools, and what else decides their tokens, as a key."""
    if not (request.schema or request.tools):
        return b""
    is_chat = request.api != "responses"
    return orjson.dumps([request.schema, request.tools, request.forces_tool, is_chat], default=dict)


def _as_sent(contents: list[str], roles: Sequence[Role], frame: RequestFrame) -> list[str]:
    """Return the texts that the model sees, given the content of each message."""
    if frame.after_system and roles[0] == "system":
        return [contents[0] + BLANK_LINE + frame.after_system, *contents[1:]]
    if frame.after_system:
        return [frame.after_system, *contents]
    texts = []
    for content, around in zip(contents, frame.surroundings, strict=True):
        content = content.lstrip() if around.strips_start else content
        content = content.rstrip() if around.strips_end else content
        texts.append(around.before + content + around.after)
    return texts
