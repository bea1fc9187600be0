"""Finding the fields that tell of a request's usage, under any provider's or script's names.

A response is flattened, so that it reads like a table's row. Names are then compared by their
letters alone, in lower case. So `usage.completion_tokens`, `usage_completion_tokens` and
`Usage Completion Tokens` are one name. A name is made of wrappers, such as `response.body.usage`,
and then of a field's own name.

Sources: the response types in the Python packages openai, anthropic, google-genai, mistralai,
cohere, ollama, botocore and langchain-core, and `tokens()` in the R package ellmer.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from llmplan.corpus.cells import NUMBER
from llmplan.units import parse_count

MOST_TOKENS = 10**9  # in one request; a larger figure is something else, such as a timestamp
DEEPEST_FIELD = 12  # keys and list positions; Bedrock's logs need 8
NAMES_REMEMBERED = 4096  # every record repeats the same few names

BLANK = ("", "na", "n/a", "nan", "<na>", "#n/a", "none", "null", "false", "{}", "[]")

_TOKENS = "tokens?(?:count|used)?"
_OUTPUT_DETAILS = "(?:output|completion)tokens?details"
_INPUT_DETAILS = "(?:input|prompt)tokens?details"


def _tokens_of(kinds: str) -> str:
    """Return a pattern for names such as output_tokens, n_output_tokens and tokens_output."""
    return f"(?:n|num|numberof|total)?(?:(?:{kinds}){_TOKENS}|{_TOKENS}(?:{kinds}))"


class Role(Enum):
    """What a field says. Each value is the pattern of the names that say it."""

    OUTPUT = _tokens_of("output|completion|response|generation|generated|out") + "|evalcount"
    ANSWER = _tokens_of("candidates?|answer|visible|visibleoutput")  # without the reasoning
    REASONING = (
        _tokens_of("(?:reasoning|thinking|think|thoughts?)(?:output)?")
        + f"|{_OUTPUT_DETAILS}(?:reasoning|thinking)(?:tokens)?"
    )
    INPUT = _tokens_of("input|prompt|request|in") + "|promptevalcount"
    TOOL_INPUT = _tokens_of("tooluse|tooluseprompt")  # Gemini has it only in the total
    CACHE_READ = (
        _tokens_of("cached(?:content|input|prompt)?|cacheread(?:input)?|promptcachehit")
        + f"|cachedinput|{_INPUT_DETAILS}(?:cached|cacheread)(?:tokens)?"
    )
    CACHE_WRITE = (
        _tokens_of("cache(?:creation|write)(?:input)?")
        + f"|{_INPUT_DETAILS}cache(?:creation|write)(?:tokens)?"
    )
    TOTAL = _tokens_of("total")
    ID = "customid|key|recordid"
    MODEL = "model(?:version|id|name)?"
    STATUS = "status(?:code)?"
    ERROR = "error(?:code|message)?"
    FINISH_REASON = "(?:finish|stop|done|completion|incomplete|incompletedetails)reason"
    REFUSAL = "refusal|(?:promptfeedback)?blockreason|amazonbedrockguardrailaction"


OUTPUT_ROLES = (Role.OUTPUT, Role.ANSWER, Role.REASONING)
TOKEN_ROLES = (
    *OUTPUT_ROLES,
    *(Role.INPUT, Role.TOOL_INPUT, Role.CACHE_READ, Role.CACHE_WRITE, Role.TOTAL),
)

# Batch results, logs and libraries wrap a response in objects with these names.
_AROUND_RESPONSE = (
    "(?:response|body|result|message|modeloutput|outputoutputbodyjson|raw|kwargs|data"
    "|meta|llmoutput|generationinfo|additional)*"
)
# Anything may come before "usage", but OpenAI's `tool_usage` is not the model's own.
_AROUND_TOKENS = (
    f"(?:(?!.*toolusage).*usage(?:metadata)?|{_AROUND_RESPONSE})"
    "(?:billedunits|tokens|input|output|amazonbedrockinvocationmetrics)??"
)
_AROUND_ANSWER = f"{_AROUND_RESPONSE}(?:choices|candidates|outputs?)?(?:message|content|delta)?"

# A request that is echoed beside its response, and parts of a response that are long or harmless.
_PASSED_OVER = re.compile(r"^(?:request|modelinput|inputinputbodyjson)$|logprobs|tokenids")
_LIKE_TOKENS = re.compile("tok(?:en|s?$)|think|thought|reasoning")
# Settings, rates and prices, and the parts into which providers break down a count.
_NOT_FURTHER_TOKENS = re.compile(
    "max|limit|budget|effort|persec|pertoken|cost|price|usd|duration|latency|time|seconds"
    "|tokens?details|bymodality|contextdetails|ephemeral|cachemiss|cachedetails"
)
# Columns in which pandas, R and BigQuery leave a whole object as text.
_PACKED_COLUMN = re.compile("(?:usage|metadata|details|choices|candidates|feedback)$")
_PACKED_USAGE = re.compile(
    r"""(?:["']usage(?:_?metadata)?|token_?count)["']: ?[{\d]|["']type["']: ?["']refusal""",
    re.IGNORECASE,
)


class FieldName(NamedTuple):
    """What the name of a field shows."""

    role: Role
    wrappers: str  # such as "responsebodyusage"
    own: str  # such as "completiontokens"


@dataclass(frozen=True)
class UsageField:
    """One field of a record, which is not blank."""

    label: str  # as the file spells it, with dots between the keys of nested objects
    name: FieldName
    value: object

    @property
    def text(self) -> str:
        """The value in lower case."""
        return str(self.value).strip().lower()

    @property
    def tokens(self) -> int:
        """The value as a number of tokens. Raises ValueError if it cannot be one."""
        count = parse_count(self.value)
        if not 0 <= count <= MOST_TOKENS:
            raise ValueError(f"{self.value} is not a number of tokens")
        return count


class UsageFields:
    """The fields of one response or row, by what they say."""

    def __init__(self, cells: Iterable[tuple[str, object]]) -> None:
        self.labels: list[str] = []  # of every field that is not blank
        self.unknown: list[str] = []  # of those that look like tokens, and are not understood
        self._by_role: dict[Role, list[UsageField]] = {}
        for label, value in _flattened(cells):
            self.labels.append(label)
            if name := field_name(label):
                self._by_role.setdefault(name.role, []).append(UsageField(label, name, value))
            elif _looks_like_tokens(label, value):
                self.unknown.append(label)
        # A record may hold its usage twice, by two conventions, which must not be mixed. What
        # Cohere says it billed comes first, and then whatever is outermost.
        wrappers = [field.name.wrappers for field in self.all(Role.OUTPUT, Role.ANSWER)]
        self._main_wrappers = min(
            wrappers, key=lambda name: ("billedunits" not in name, len(name)), default=""
        )

    def all(self, *roles: Role) -> list[UsageField]:
        """Return every field that has one of these roles."""
        return [field for role in roles for field in self._by_role.get(role, ())]

    def first(self, role: Role) -> UsageField | None:
        """Return the field with this role that lies beside the output, or else the outermost."""
        return min(self.all(role), key=self._distance, default=None)

    def tokens(self, role: Role) -> int | None:
        """Return the number of tokens in the `first` field with this role, if there is one."""
        field = self.first(role)
        return field.tokens if field else None

    def _distance(self, field: UsageField) -> tuple[bool, int]:
        return field.name.wrappers != self._main_wrappers, len(field.name.wrappers)


@lru_cache(NAMES_REMEMBERED)
def letters(label: str) -> str:
    """Return a name in the form in which names are compared."""
    return "".join(filter(str.isalpha, label.casefold()))


@lru_cache(NAMES_REMEMBERED)
def field_name(label: str) -> FieldName | None:
    """Return what a column or a path of keys says about usage, or None if it says nothing."""
    for role in Role:
        if role in TOKEN_ROLES:
            wrappers = _AROUND_TOKENS
        elif role in (Role.FINISH_REASON, Role.REFUSAL):
            wrappers = _AROUND_ANSWER
        else:
            wrappers = _AROUND_RESPONSE
        if match := re.fullmatch(f"({wrappers})({role.value})", letters(label)):
            return FieldName(role, wrappers=match[1], own=match[2])
    return None


def may_hold_usage(label: str) -> bool:
    """Return whether a column's name is that of output tokens, or of a whole object of usage."""
    name = field_name(label)
    is_output = name is not None and name.role in OUTPUT_ROLES
    return is_output or letters(label) in ("usage", "usagemetadata")


def _looks_like_tokens(label: str, value: object) -> bool:
    name = letters(label)
    if not _LIKE_TOKENS.search(name):
        return False
    is_reasoning = "reasoningtoken" in name or "thinkingtoken" in name
    if _NOT_FURTHER_TOKENS.search(name) and not (is_reasoning and "details" in name):
        return False
    text = str(value)
    return bool(NUMBER.fullmatch(text) and text.strip("0. "))


def _flattened(cells: Iterable[tuple[str, object]], depth: int = 0) -> Iterator[tuple[str, object]]:
    """Yield each value that is not blank, with the path that leads to it."""
    if depth > DEEPEST_FIELD:
        return
    for label, cell in cells:
        if _PASSED_OVER.search(letters(label)):
            continue
        value = _unpacked(label, cell)
        name = field_name(label)
        if isinstance(value, dict):
            if value and name and name.role is Role.ERROR:
                yield label, value
            yield from _flattened(((f"{label}.{key}", value[key]) for key in value), depth + 1)
        elif isinstance(value, list):
            if name or any(isinstance(item, dict) for item in value):
                items = ((f"{label}.{index}", item) for index, item in enumerate(value))
                yield from _flattened(items, depth + 1)
        elif str(value).strip().lower() not in BLANK:
            yield label, value


def _unpacked(label: str, cell: object) -> object:
    """Return the object that a cell holds as JSON or as Python prints it, or else the cell."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[")):
        return cell
    # An answer may be JSON too, and its keys say nothing about the request.
    if not _PACKED_COLUMN.search(letters(label)) and not _PACKED_USAGE.search(cell):
        return cell
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return cell
