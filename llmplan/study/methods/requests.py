"""The methods text on what the requests of each task hold, and how often they are sent."""

from collections.abc import Iterator, Sequence

from llmplan.catalogue.efforts import effort_named
from llmplan.catalogue.model import Model
from llmplan.counting.layout import DOCUMENT
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import Tense, agree, few, quoted
from llmplan.requests.design import Design
from llmplan.requests.template import Template
from llmplan.study.keys import DesignSection
from llmplan.study.methods.answers import answer_sentences
from llmplan.study.methods.lengths import why_estimated
from llmplan.study.methods.prompts import file_sentences
from llmplan.study.study import DesignRun, Study
from llmplan.study.tasks import Task
from llmplan.units import listing, percent, plural


def write(manuscript: Manuscript, study: Study) -> None:
    """Write the section on the prompts and the requests."""
    says_how = any(has_settings(task.design) for task in study.plan.tasks)
    if not (study.has_requests or study.has_prompt or says_how):
        return
    manuscript.heading("Prompt and requests" if study.has_prompt else "Requests")
    # With a corpus, the section on it has said this.
    says_why = study.tokenizes and not study.counted
    estimates = list(why_estimated(study)) if says_why else []
    if not study.plan.has_tasks:
        files = file_sentences(study, study.runs)
        manuscript.paragraph(*layout(study.runs), separate_calls(study), *files, *estimates)
        manuscript.paragraph(*sending_by_model(study.runs))
        return
    names = [quoted(str(task.name)) for task in study.plan.tasks]
    manuscript.paragraph(
        f"The study {study.tense.of('has', 'had')} {few(len(names), 'task')}: {listing(names)}.",
        separate_calls(study),
        *estimates,
    )
    for task in study.plan.tasks:
        runs = study.runs_of(task)
        manuscript.paragraph(
            *prose.in_tasks([str(task.name)], layout(runs)),
            "" if study.bill else share_sentence(task),
            *file_sentences(study, runs),
            *sending_by_model(runs),
        )


def separate_calls(study: Study) -> str:
    """Return the sentence that says that no request remembers another."""
    return f"Requests {study.tense.of('are', 'were')} separate calls with no shared history."


def has_settings(design: DesignSection) -> bool:
    """Return whether a design says anything of how its requests are sent."""
    return design.runs > 1 or design.choices > 1 or any(_settings(design, Model()))


def settings_by_task(study: Study) -> Iterator[str]:
    """Yield the runs and the settings, naming tasks and models only where they differ."""
    by_owner = {}
    for task in study.plan.tasks:
        by_settings: dict[str, list[str]] = {}
        for runs in by_own_keys(study.runs_of(task)).values():
            design = runs[0].condition.design
            repeats = [few(design.runs, "run")]
            if design.choices > 1:
                repeats.append(f"{few(design.choices, 'answer')} to each request")
            for settings, models in _settings_by_model(runs).items():
                by_settings.setdefault(listing([*repeats, *settings]), []).extend(models)
        for phrases, models in by_settings.items():
            owner = [quoted(task.name)] if task.name else []
            if len(by_settings) > 1:
                owner.append(prose.names(models))
            by_owner[" on ".join(owner)] = phrases
    grouped = prose.grouped(by_owner.items())
    for phrases, owners in grouped.items():
        subject = "We" if len(grouped) == 1 else f"For {listing(owners)}, we"
        yield f"{subject} {study.tense.of('will use', 'used')} {phrases}."


def by_own_keys(runs: Sequence[DesignRun]) -> dict[str | None, list[DesignRun]]:
    """Return a task's designs by the model that has its own keys, after the rest under None."""
    groups: dict[str | None, list[DesignRun]] = {}
    for run in sorted(runs, key=lambda run: run.condition.has_own_keys):
        model = run.design.options.models[0] if run.condition.has_own_keys else None
        groups.setdefault(model, []).append(run)
    return groups


def _settings_by_model(runs: Sequence[DesignRun]) -> dict[tuple[str, ...], list[str]]:
    """Return the models of designs that share their keys, by the settings that they accept."""
    design = runs[0].condition.design
    entries = {each.model.name: each.entry for run in runs for each in run.model_designs}
    writers = {name: entry for name, entry in entries.items() if entry.generates}
    return prose.grouped(
        (name, tuple(_settings(design, entry)))
        for name, entry in (writers or {"": Model()}).items()
    )


def _settings(design: DesignSection, entry: Model) -> Iterator[str]:
    """Yield the settings that the plan gives and the model takes. Providers' defaults change."""
    names = {"temperature": "temperature", "top_p": "top-p", "seed": "seed"}
    for setting, name in names.items():
        value = vars(design)[setting]
        if value is not None and not entry.refuses(setting, design.reasoning_effort):
            yield f"a {name} of {value if setting == 'seed' else format(value, 'g')}"
    if design.reasoning_effort and entry.reasoning is not False:
        level = effort_named(design.reasoning_effort) and entry.effort(design.reasoning_effort)
        yield f"the reasoning effort set to {quoted(level or design.reasoning_effort)}"


def layout(runs: Sequence[DesignRun]) -> Iterator[str]:
    """Yield what a task's requests hold, and then what differs for a model with its own keys."""
    (_, first), *others = by_own_keys(runs).items()
    usual = list(_layout_of_crossed(first))
    yield from usual
    for model, its_runs in others:
        own = [sentence for sentence in _layout_of_crossed(its_runs) if sentence not in usual]
        yield from prose.opened_with(f"on {model}, however", own)


def _layout_of_crossed(runs: Sequence[DesignRun]) -> Iterator[str]:
    """Yield what the requests hold under each of the prompts that are tried."""
    designs = list({tuple(run.design.written.hashes): run.design for run in runs}.values())
    by_contents = prose.grouped((_crossed_files(design), _contents(design)) for design in designs)
    tense = runs[0].tense
    if len(designs) > 1:
        yield _crossing(designs, tense)
    for contents, files in by_contents.items():
        sentence = [f"Each request {tense.of('will hold', 'held')} {contents}."]
        yield from (
            sentence
            if len(by_contents) == 1
            else prose.opened_with(f"with {prose.either(files)}", sentence)
        )
    yield from _turns(designs[0], tense)


def _crossed_files(design: Design) -> str:
    """Return the file or files that decide which slots a design has."""
    has_system_slots = any(
        each.has_slots for each in design.template.messages if each.role == "system"
    )
    files = [design.options.prompt, design.options.system if has_system_slots else None]
    return " and ".join(filter(None, files)) or "the others"


def _contents(design: Design) -> str:
    """Return what fills a request's slots, and where that stands in the prompt."""
    template, options = design.template, design.options
    if options.pack > 1:
        alike = " of the same group" if options.by else ""
        documents = few(options.pack, "consecutive document")
        return f"up to {documents}{alike}, separated by blank lines{_place(template, ',')}"
    held = []
    if copies := template.document_copies:
        held.append("one document" if copies == 1 else f"one document ({prose.times(copies)})")
    if columns := template.columns:
        row = "its row" if copies else "one row"
        names = listing(list(map(quoted, columns)))
        held.append(f"the {agree(columns, 'column', 'columns')} {names} of {row}")
    if tasks := set(template.earlier_tasks):
        answers = agree(tasks, "the answer", "the answers")
        held.append(f"{answers} from {prose.tasks(template.earlier_tasks)}")
    return listing(held) + _place(template)


def _place(template: Template, comma: str = "") -> str:
    parts = template.messages[-1].parts
    if template.slots != [DOCUMENT] or DOCUMENT not in parts:
        return ", set within the prompt" if template.fixed_texts else " and no prompt"
    prompt_before, prompt_after = parts[0] != DOCUMENT, parts[-1] != DOCUMENT
    if prompt_before and prompt_after:
        return ", set within the prompt"
    if prompt_before:
        return ", placed after the prompt"
    if prompt_after:
        return ", placed before the prompt"
    return "" if len(template.messages) > 1 else f"{comma} and no prompt"


def _turns(design: Design, tense: Tense) -> Iterator[str]:
    if examples := design.written.examples:
        count = len(examples.turns) // 2
        come = tense.of("will come", "came")
        yield (
            f"{prose.capital(few(count, 'worked example'))} {come} first, "
            f"{agree(count, 'as', 'each as')} a turn of the user’s and the model’s answer."
        )
    elif design.options.messages:
        messages = few(len(design.template.messages), "message")
        yield f"The prompt {tense.of('is', 'was')} a conversation of {messages}."


def _crossing(designs: Sequence[Design], tense: Tense) -> str:
    prompts = {design.options.prompt for design in designs}
    systems = {design.options.system for design in designs}
    if len(prompts) > 1 and len(systems) > 1:
        tried = (
            f"all {len(designs):,} combinations of {few(len(prompts), 'prompt')} and "
            f"{few(len(systems), 'system message')}"
        )
    else:
        tried = f"each of {few(len(designs), 'prompt' if len(prompts) > 1 else 'system message')}"
    use = tense.of("will use", "used")
    return f"We {use} {tried} on every document, and the figures add them up."


def share_sentence(task: Task) -> str:
    """Return what part of the corpus reaches a task, or nothing if all of it does."""
    if task.share == 1:
        return ""
    return (
        f"We assume that {percent(task.share)} of the documents reach this task, as if drawn at "
        "random, so its figures are estimates."
    )


def sending_by_model(
    runs: Sequence[DesignRun], *, with_settings: bool = True, with_answers: bool = True
) -> Iterator[str]:
    """Yield how a task's requests are sent and answered, and then what differs for one model."""

    def sentences(its_runs: Sequence[DesignRun]) -> list[str]:
        # Once there are results, they say how long the answers were.
        is_planned = with_answers and its_runs[0].tense == Tense.FUTURE
        answers = answer_sentences(its_runs) if is_planned else ()
        return [*_sending(its_runs, with_settings), *answers]

    groups = by_own_keys(runs)
    usual = sentences(groups[None]) if None in groups else []
    yield from usual
    for model, its_runs in groups.items():
        if model is not None:
            own = [sentence for sentence in sentences(its_runs) if sentence not in usual]
            instead = ", however" if usual else ""
            yield from prose.opened_with(f"on {model}{instead}", own)


def _sending(runs: Sequence[DesignRun], with_settings: bool) -> Iterator[str]:
    design, tense = runs[0].condition.design, runs[0].tense
    by_settings = _settings_by_model(runs) if with_settings else {}
    sent = f"Every request {tense.of('will be', 'was')} sent {prose.times(design.runs)}"
    if len(by_settings) > 1:
        yield f"{sent}."
        for settings, models in by_settings.items():
            phrases = listing(settings) or "the provider’s own settings"
            yield f"On {prose.names(models)} we {tense.of('will use', 'used')} {phrases}."
    else:
        settings = next(iter(by_settings), ())
        yield f"{sent}, with {listing(settings)}." if settings else f"{sent}."
    if design.choices > 1:
        ask = tense.of("will ask", "asked")
        yield f"Each {ask} for {few(design.choices, 'answer')}, and its input is counted once."
    if design.max_output_tokens:
        limit = plural(design.max_output_tokens, "token")
        verb = tense.of("will limit", "limited")
        yield f"We {verb} each request’s output, with any reasoning, to {limit}."
