"""A design on one model: what is known of its requests before the corpus is read."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from llmplan.catalogue.model import Model
from llmplan.counting.batch import Measurements
from llmplan.counting.layout import Layout
from llmplan.counting.run import count_corpus
from llmplan.errors import InputError
from llmplan.files import StrPath, check_output
from llmplan.hub import HubError, is_hub_id
from llmplan.models.named import NamedModel
from llmplan.models.repository import inferred_model
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.requests.answer_lengths import NO_ANSWERS, Answers
from llmplan.requests.answers import answers_for
from llmplan.requests.design import Design
from llmplan.requests.framing import FramedTemplate, RequestTokens
from llmplan.requests.limits import Limits
from llmplan.requests.output_limit import output_limit, within_limit
from llmplan.units import plural
from llmplan.wording import Wording

FROM_OWN_FILES = NoteKind(
    Importance.DETAIL, "by its own files it is {kind} with a window of {window:,}."
)
CANNOT_WIDEN = NoteKind(
    Importance.WARNING, "{--window} cannot widen its window of {window:,.0f} tokens."
)
WINDOW_UNKNOWN = NoteKind(
    Importance.CAVEAT,
    "its window is not known, so every document is taken to fit.",
    advice="See {--window}.",
)


@dataclass(frozen=True)
class ModelDesign:
    """The tokens and the limits of one model's requests."""

    model: NamedModel
    entry: Model  # the catalogue's, or else what the model's own files say
    answers: Answers
    tokens: Range[RequestTokens]
    limits: Limits
    layout: Layout | None  # what to measure in each row; None where requests are sums of parts
    notes: Sequence[Note]

    @property
    def room(self) -> float:
        """The tokens of text that fit in a request, at the point estimate."""
        return self.limits.room(self.tokens.point)


def design_for_model(design: Design, model: NamedModel, window: int | None) -> ModelDesign:
    """Return the design on one model, whose window is narrowed to `window`.

    It raises if the design cannot work, so call it before counting a large corpus.
    """
    options = design.options
    # Of the commands that take a design, only `cost` and `requests` have a date or a batch.
    day = vars(options).get("date") or datetime.date.today()
    entry = (model.entry or _entry_from_own_files(model)).as_served_on(day)
    _check_choices(model, entry, options.choices)
    framed = FramedTemplate(
        model,
        entry,
        design.template,
        design.tokenizes,
        design.counts_whole_messages,
        in_batch=bool(vars(options).get("batch")),
    )
    prompt_tokens = framed.tokens(NO_ANSWERS).point.overhead
    answers = answers_for(
        model.id,
        entry,
        options,
        design.pilot,
        design.method,
        prompt_tokens=prompt_tokens,
        in_plan=design.in_plan,
    )
    limit = output_limit(entry, options)
    answers = within_limit(answers, limit, entry, options)
    tokens = framed.tokens(answers, options.choices, limit)
    limits = Limits.of(entry, window, answers)
    limits.check(model.name, tokens.point, options.overlap)

    notes = [*answers.notes, *framed.notes()]
    if not model.entry and entry.context_window:
        kind = "a decoder" if entry.kind == "chat" else f"an {entry.kind}"
        notes.append(FROM_OWN_FILES.note(kind=kind, window=entry.context_window))
    if window and window > limits.window:
        notes.append(CANNOT_WIDEN.note(window=limits.window))
    if math.isinf(limits.room(tokens.point)):
        notes.append(WINDOW_UNKNOWN.note())
    return ModelDesign(model, entry, answers, tokens, limits, framed.layout, notes)


def with_corpus(
    design: Design,
    model_designs: Sequence[ModelDesign],
    *,
    ids: bool = False,
    outputs: Sequence[StrPath | None] = (),
    others: Sequence[tuple[Design, Sequence[ModelDesign]]] = (),
) -> Design:
    """Return the design with its corpus counted for these models, if it has a corpus.

    `ids` keeps each document's id and length. Any of the `outputs` that would replace an input is
    refused first. The count also serves the `others`, which have the same rows.
    """
    options = design.options
    files = [*options.files, *(file for other, _ in others for file in other.options.files)]
    if design.corpus is None:
        for output in filter(None, outputs):
            check_output(output, [*files, *options.catalogue])
        return design
    every_design = [(design, model_designs), *others]
    wanted = measurements_for_all([measurements_for(*each) for each in every_design])
    if ids:
        wanted = replace(wanted, ids=True, ordered=True)
    counted = count_corpus(options, wanted, outputs=outputs, inputs=files, corpus=design.corpus)
    return replace(design, counted=counted)


def measurements_for(design: Design, model_designs: Sequence[ModelDesign]) -> Measurements:
    """Return what counting must find out about each row, for a design on these models."""
    layouts = [each.layout for each in model_designs if each.layout]
    return Measurements(
        tokenizers=tuple(dict.fromkeys(each.model.tokenizer for each in model_designs)),
        ordered=design.options.pack > 1,
        layouts=tuple(dict.fromkeys(layouts)),
        distinct=design.options.distinct,
        has_text=design.written.has_text,
    )


def measurements_for_all(wanted: Sequence[Measurements]) -> Measurements:
    """Return measurements that serve each of these. The first says which rows are documents."""
    return replace(
        wanted[0],
        tokenizers=tuple(dict.fromkeys(each for one in wanted for each in one.tokenizers)),
        layouts=tuple(dict.fromkeys(each for one in wanted for each in one.layouts)),
        ordered=any(one.ordered for one in wanted),
        describe=any(one.describe for one in wanted),
    )


def _check_choices(model: NamedModel, entry: Model, choices: int) -> None:
    most = entry.max_choices if entry.generates else 1
    if most is not None and choices > most:
        message = Wording(
            "{model} gives at most {most} to a request, so it refuses {--choices:{choices}}. "
            "{--runs:{choices}} asks that often, and pays for the input each time.",
            model=model.name,
            most=plural(most, "answer"),
            choices=choices,
        )
        raise InputError(message)


def _entry_from_own_files(model: NamedModel) -> Model:
    """Return the kind and the window of a model outside the catalogue, where it has files."""
    path = model.root / model.id
    try:
        if path.exists():
            return inferred_model(str(path if path.is_dir() else path.parent))
        if is_hub_id(model.id):
            return inferred_model(model.id)
    except HubError:  # reported, with its remedies, if the tokenizer is needed too
        pass
    return Model()
