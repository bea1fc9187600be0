"""From a design to the settings of its requests, none of which the model may refuse."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from llmplan.batch.write.api import OPENAI_AND_AZURE, name_in_lines
from llmplan.batchfiles.request import Api, CacheMark
from llmplan.batchfiles.write.settings import RequestSettings
from llmplan.catalogue.efforts import Effort, effort_named
from llmplan.catalogue.model import Model
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import flag_name
from llmplan.requests.design import Design
from llmplan.requests.model_design import ModelDesign
from llmplan.requests.options import GenerationSettings
from llmplan.requests.schema import DEFAULT_NAME
from llmplan.units import listing
from llmplan.wording import Wording

# For models that take a budget of tokens and no level. These are the budgets that Google gives the
# levels (ai.google.dev/gemini-api/docs/openai). Anthropic's least is 1,024 too.
THINKING_BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 8192}
HIGH_THINKING_BUDGET = 24_576
HIGHEST_TEMPERATURE = 2
CLAUDES_HIGHEST_TEMPERATURE = 1
LEAST_LIMIT_ON_RESPONSES = 16

OWN_LIMIT = NoteKind(
    Importance.CHOICE,
    "each request must have an output limit, so it has the model's own, of {limit:,} tokens.",
    advice="{--max-output-tokens} sets a lower one, and so bounds the bill.",
)
EFFORT_AS_BUDGET = NoteKind(
    Importance.CHOICE, "takes no level of effort, so {effort} is a budget of {budget:,} tokens."
)
REASONING_IS_OFF = NoteKind(
    Importance.WARNING,
    "the planned figures include reasoning, which these requests do not switch on.",
    advice="{--reasoning-effort} does.",
)
LOOSE_SCHEMA = NoteKind(
    Importance.WARNING,
    "a schema is enforced only if each of its objects requires all its properties and has "
    '"additionalProperties": false. This one may be refused, or not kept to.',
)
LIMIT_TOO_LOW = NoteKind(
    Importance.WARNING, "Responses may refuse a {--max-output-tokens} below {least}."
)
BOTH_WAYS_TO_SAMPLE = NoteKind(
    Importance.WARNING, "may refuse a request that has both {--temperature} and {--top-p}."
)
MAY_REFUSE_CHOICES = NoteKind(
    Importance.WARNING,
    "may refuse {--choices}, as some of OpenAI's newer models do.",
    advice="Send one request first, or use {--runs}.",
)
ONE_SEED = NoteKind(
    Importance.WARNING, "every run has the same seed, so the runs may well give the same answers."
)


@dataclass(frozen=True)
class SettingsChooser:
    """Works out the settings of one design's requests on one model."""

    design: Design
    model_design: ModelDesign
    api: Api
    generation: GenerationSettings

    def settings(self) -> RequestSettings:
        """Return the settings, or raise an `InputError` for one that would be refused."""
        name = name_in_lines(self.model_design.model, self._entry)
        if not self._entry.generates:
            self._check_embedding()
            return RequestSettings(self.api, name, is_embedding=True)
        self._check_effort()
        self._check_sampling()
        self._check_limit()
        choices = self.design.options.choices
        if choices > 1 and self.api in ("responses", "anthropic"):
            problem = Wording("{--choices}, as {--api:{api}} gives one answer", api=self.api)
            raise self._refusal(problem, Wording("{--runs} asks several times."))
        is_other_host = self._entry.provider not in (None, *OPENAI_AND_AZURE)
        return RequestSettings(
            self.api,
            name,
            temperature=self.generation.temperature,
            top_p=self.generation.top_p,
            seed=self.generation.seed,
            choices=choices if choices > 1 else None,  # newer models refuse even `n: 1`
            effort=self._effort,
            thinking_budget=self._thinking_budget,
            max_output_tokens=self._output_limit,
            schema=self._schema,
            cache_mark=self._cache_mark(),
            has_older_limit_key=is_other_host or self.api == "mistral",
        )

    def notes(self) -> Iterator[Note]:
        """Yield what was chosen for the user, and what the provider may object to."""
        options, generation, limit = self.design.options, self.generation, self._output_limit
        if limit and not options.max_output_tokens:
            yield OWN_LIMIT.note(limit=limit)
        if self._thinking_budget:
            yield EFFORT_AS_BUDGET.note(effort=self._effort, budget=self._thinking_budget)
        if self._entry.effort(self._effort) == "none" and self.model_design.answers.reasoning.point:
            yield REASONING_IS_OFF.note()
        if self._schema and not self._schema["strict"] and self.api not in ("gemini", "vllm"):
            yield LOOSE_SCHEMA.note()
        if self.api == "responses" and limit and limit < LEAST_LIMIT_ON_RESPONSES:
            yield LIMIT_TOO_LOW.note(least=LEAST_LIMIT_ON_RESPONSES)
        if self.api == "anthropic" and None not in (generation.temperature, generation.top_p):
            yield BOTH_WAYS_TO_SAMPLE.note()
        if options.choices > 1 and self._entry.provider in OPENAI_AND_AZURE and self._entry.efforts:
            yield MAY_REFUSE_CHOICES.note()
        if generation.seed is not None and options.runs > 1:
            yield ONE_SEED.note()

    def check_taken(self, setting: str, shown_as: str | Wording) -> None:
        """Refuse `temperature`, `top_p` or `seed`, if the model does at the effort in force."""
        if not self._entry.refuses(setting, self._effort):
            return
        if self._entry.refuses(setting, "none"):
            raise self._refusal(shown_as)
        raise self._refusal(
            Wording("{setting} while it reasons", setting=shown_as),
            Wording("Leave it out, or give {--reasoning-effort:none}."),
        )

    @property
    def _entry(self) -> Model:
        return self.model_design.entry

    @cached_property
    def _effort(self) -> Effort | None:
        """The effort to ask for, which is the one that was priced. None leaves the default."""
        requested = effort_named(self.design.options.reasoning_effort)
        return self._entry.effort(requested) if requested else None

    @cached_property
    def _thinking_budget(self) -> int | None:
        levels = self._entry.efforts
        # The Gemini models that take a level are those whose reasoning cannot be switched off.
        takes_budget = {"anthropic": not levels, "gemini": not self._entry.always_reasons}
        if self._effort is None or not takes_budget.get(self.api):
            return None
        return THINKING_BUDGETS.get(self._effort, HIGH_THINKING_BUDGET)

    @property
    def _output_limit(self) -> int | None:
        required = self._entry.max_output if self.api == "anthropic" else None
        return self.design.options.max_output_tokens or required

    @cached_property
    def _schema(self) -> dict[str, Any] | None:
        template = self.design.template
        if not template.schema:
            return None
        schema = _schema_object(template.schema)
        named: dict[str, Any] = {"name": template.schema_name or DEFAULT_NAME}
        if template.schema_description:
            named["description"] = template.schema_description
        stated = template.schema_is_strict
        return named | {
            "schema": schema,
            "strict": _is_closed(schema) if stated is None else stated,
        }

    def _cache_mark(self) -> CacheMark | None:
        """Return the end of all that comes before the first slot, if it is to have a mark."""
        rules = self._entry.cache
        is_openai = self.api in ("openai", "responses", "azure")
        is_marked = is_openai and self._entry.provider in OPENAI_AND_AZURE
        is_marked = is_marked and rules is not None and rules.mode == "marked"
        if not (
            vars(self.design.options)["prompt_cache"] and (is_marked or self.api == "anthropic")
        ):
            return None
        mark = None
        for number, message in enumerate(self.design.template.messages):
            opening = next(iter(message.parts), "")
            # On Responses an earlier answer is output, which takes no mark.
            takes_mark = self.api != "responses" or message.role != "assistant"
            if takes_mark and isinstance(opening, str) and opening.strip():
                mark = CacheMark(number, len(opening))
            if message.has_slots:
                break
        return mark

    def _check_embedding(self) -> None:
        options = self.design.options
        given = {
            **dict(self.generation),
            "schema": options.json_schema,
            "reasoning_effort": options.reasoning_effort,
            "max_output_tokens": options.max_output_tokens,
            "pack": options.pack if options.pack > 1 else None,
        }
        for name, value in given.items():
            if value is not None:
                option = _shown(name)
                raise self._refusal(Wording("{option}, as it embeds one text", option=option))

    def _check_effort(self) -> None:
        """Refuse `none` where reasoning cannot be off. In a plan, the lowest level is written."""
        requested = effort_named(self.design.options.reasoning_effort)
        if requested == "none" and self._entry.always_reasons and not self.design.in_plan:
            levels = listing(self._entry.efforts)
            raise self._refusal(Wording("{--reasoning-effort:none}"), f"Its levels are {levels}.")

    def _check_sampling(self) -> None:
        for setting, value in self.generation:
            if value is not None:
                self.check_taken(setting, _shown(setting))
        if self.generation.seed is not None and self.api in ("responses", "anthropic"):
            raise self._refusal(Wording("a seed under {--api:{api}}", api=self.api))
        highest = CLAUDES_HIGHEST_TEMPERATURE if self.api == "anthropic" else HIGHEST_TEMPERATURE
        if (self.generation.temperature or 0) > highest:
            problem = Wording("a {--temperature} above {highest}", highest=highest)
            raise self._refusal(problem, "Lower it.")

    def _check_limit(self) -> None:
        limit, most = self._output_limit, self._entry.max_output
        if limit and most and limit > most:
            problem = Wording("a {--max-output-tokens} above {most:,}", most=most)
            raise self._refusal(problem, "Lower it.")
        if self.api != "anthropic":
            return
        if limit is None:
            raise self._refusal("a request with no limit", Wording("Give {--max-output-tokens}."))
        if self._thinking_budget and limit <= self._thinking_budget:
            raise self._refusal(
                f"an output limit that is not above its {self._thinking_budget:,} tokens to reason",
                Wording("Raise {--max-output-tokens}, or lower {--reasoning-effort}."),
            )

    def _refusal(self, what: str | Wording, advice: str | Wording = "Leave it out.") -> InputError:
        model = self.model_design.model.name
        return InputError(
            Wording("{model} refuses {what}. {advice}", model=model, what=what, advice=advice)
        )


def _shown(setting: str) -> Wording:
    """Return how a message names a setting. The flag --seed is the sample's, and not this one."""
    return Wording("a seed") if setting == "seed" else Wording.option(flag_name(setting))


def _schema_object(written: str) -> dict[str, Any]:
    """Return a schema as data, or refuse one that no line could hold unchanged."""
    schema = json.loads(written)
    try:
        survives = orjson.loads(orjson.dumps(schema)) == schema
    except orjson.JSONEncodeError:
        survives = False
    if not (survives and isinstance(schema, dict)):
        message = Wording(
            "{--schema} must hold a JSON object, with up to 250 levels and numbers of 64 bits."
        )
        raise InputError(message)
    return schema


def _is_closed(schema: Any) -> bool:
    """Return whether every object in a schema has all its properties required, and no others.

    OpenAI refuses any other schema in its strict mode.
    """
    if isinstance(schema, list):
        return all(map(_is_closed, schema))
    if not isinstance(schema, dict):
        return True
    properties = schema.get("properties")
    if not isinstance(properties, dict):
        return schema.get("type") != "object" and _is_closed(list(schema.values()))
    required = schema.get("required", [])
    requires_all = isinstance(required, list) and all(name in required for name in properties)
    inner = [*properties.values(), *(value for key, value in schema.items() if key != "properties")]
    return requires_all and schema.get("additionalProperties") is False and _is_closed(inner)
