"""`report`: run a plan, and write its methods text and its lock."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from llmplan.catalogue.options import CatalogueOptions
from llmplan.counting.options import ExecutionOptions
from llmplan.errors import InputError
from llmplan.files import atomic_write, check_output, check_outside_corpus
from llmplan.notes import Importance, Note, NoteKind, merge_subjects
from llmplan.options import AnyCase, FilePath, Flag, Many, with_suffix
from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row
from llmplan.wording import Wording

if TYPE_CHECKING:
    from llmplan.study.lock import Lock
    from llmplan.study.study import Study

ReportPath = Annotated[FilePath, with_suffix(".md", ".tex", ".docx", ".html")]

Part = Literal["whole", "paragraph", "budget"]

# The sections of a plan, of which each part needs one.
_NEEDS = {"paragraph": ("cost", "hours", "context"), "budget": ("cost", "hours")}

OUTSIDE_FOLDER = NoteKind(
    Importance.DETAIL,
    "{file} is outside the plan's folder, so the lock calls it {short_name}. Without the plan, "
    "`llmplan verify` looks for it beside the lock.",
)
DESIGN_UNUSED = NoteKind(
    Importance.WARNING, "The design gives no figures until the plan has a cost, context or hours."
)
SETTING_REFUSED = NoteKind(
    Importance.WARNING, "would refuse a {settings}, so the report states none."
)
LOCK_REPLACED = NoteKind(
    Importance.CAVEAT, "{lock} held other settings or figures, and has been replaced."
)


class ReportOptions(CatalogueOptions, ExecutionOptions):
    """The options of `report`."""

    plan: Annotated[FilePath, Flag("PLAN")] = Field(
        default="plan.yaml", kw_only=False, description="The plan. Default: plan.yaml."
    )
    output: Annotated[Sequence[ReportPath], Many, Flag("FILE", ("--output", "-o"))] = Field(
        default=(),
        description="The report: .md, .tex, .docx or .html. Repeatable. Default: methods.md, "
        "or paragraph.md or budget.md, beside the plan.",
    )
    part: Annotated[Part, AnyCase] = Field(
        default="whole",
        description="The whole report, a paragraph for a paper, or a budget justification.",
    )
    results: Annotated[Sequence[FilePath], Many, Flag("FILE")] = Field(
        default=(),
        description="The results of the run. The report is then in the past tense, with the "
        "recorded versions, dates, tokens and cost. Repeatable.",
    )
    requests: Annotated[Sequence[FilePath], Many, Flag("FOLDER")] = Field(
        default=(), description="What was sent, so that missing results are reported. Repeatable."
    )
    figures: Annotated[bool, Flag(names=("--figures/--no-figures",))] = Field(
        default=True, description="Draw figures. For .md and .tex they are files beside the report."
    )


class Written(Row):
    """A file that was written."""

    file: Annotated[str, Column("Wrote")]
    content: Annotated[str, Column("Content")]


@dataclass(frozen=True, kw_only=True)
class Report(Result[Written]):
    """What `write_report` returns."""

    results: dict[str, Result[Row]]  # of each analysis, as its own command gives them


COMMAND_LINE = CommandLine(
    help="""Run a plan, and write its methods section and its lock.

    The lock goes beside the plan, as plan.lock.json for plan.yaml. It holds hashes, settings,
    prices and results, and none of the corpus's text.""",
    examples=[
        "report plan.yaml -o methods.md",
        "report plan.yaml -o methods.docx -o methods.tex",
        "report plan.yaml --part budget -o budget.docx",
        "report plan.yaml --results results.jsonl --requests batch",
    ],
    brief_notes=True,
)


@command(ReportOptions, COMMAND_LINE)
def write_report(options: ReportOptions) -> Report:
    """Run a plan, write it up as a methods section, and lock what the figures came from."""
    # These import every analysis, which --help need not wait for.
    from llmplan.output.report_formats import render
    from llmplan.study.as_run import study_as_run
    from llmplan.study.lock import make_lock
    from llmplan.study.plan import lock_path
    from llmplan.study.read_plan import read_plan
    from llmplan.study.run import run_plan

    plan = read_plan(options.plan)
    _check_request(options, plan.sections)
    catalogue = plan.load_catalogue(options.catalogue)
    usual_name = "methods.md" if options.part == "whole" else f"{options.part}.md"
    reports = list(dict.fromkeys(map(Path, options.output))) or [plan.root / usual_name]
    lock_file = lock_path(options.plan)
    inputs = [Path(options.plan), *map(Path, [*catalogue.files, *options.results])]
    inputs += [plan.root / name for condition in plan.conditions for name in condition.design.files]
    for path in (*reports, lock_file):
        check_output(path, inputs)
        check_outside_corpus(path, plan.root, plan.corpora)

    study = run_plan(plan, catalogue, options)
    lock = make_lock(study)
    notes = [*_plan_notes(study), *study.notes]
    if options.results:
        study, run_notes = study_as_run(study, options.results, options.requests, options)
        # What was assumed of the answers no longer matters.
        notes = [*run_notes, *_plan_notes(study), *(study.counted.notes if study.counted else ())]
    manuscript = _compose(options, study, lock, lock_file.name)
    contents: dict[Path, bytes] = {}
    for report in reports:
        contents |= render(manuscript, report)
    contents[lock_file] = lock.as_bytes()

    if lock_file.exists() and lock_file.read_bytes() != contents[lock_file]:
        notes.append(LOCK_REPLACED.note(lock=str(lock_file)))
    inputs += [plan.root / plan.paths.locate(file.name) for file in lock.inputs]
    _write_all(contents, inputs)
    kinds = dict.fromkeys(reports, "report") | {lock_file: "lock"}
    return Report(
        rows=[Written(file=str(path), content=kinds.get(path, "figure")) for path in contents],
        findings=notes,
        provenance=_provenance(options, lock),
        results=dict(study.results),
    )


def _check_request(options: ReportOptions, sections: Sequence[str]) -> None:
    """Refuse a part, or results, that the plan has nothing to say about."""
    if options.part != "whole" and set(_NEEDS[options.part]).isdisjoint(sections):
        message = Wording(
            "{--part} {part} is about requests, so the plan needs {sections}.",
            part=options.part,
            sections=prose.either(_NEEDS[options.part]),
        )
        raise InputError(message)
    if options.requests and not options.results:
        raise InputError(Wording("{--requests} needs {--results}."))
    if options.results and options.part == "budget":
        raise InputError(Wording("A budget is for a run still to come, so leave out {--results}."))
    if options.results and set(_NEEDS["budget"]).isdisjoint(sections):
        raise InputError(
            Wording("{--results} needs a plan with cost or hours, to name the models.")
        )


def _compose(options: ReportOptions, study: "Study", lock: "Lock", lock_name: str) -> Manuscript:
    from llmplan.study.methods.budget import compose_budget
    from llmplan.study.methods.compose import compose
    from llmplan.study.methods.paragraph import compose_paragraph

    if options.part == "paragraph":
        return compose_paragraph(study, f"{lock_name} (digest {lock.short_digest})")
    if options.part == "budget":
        return compose_budget(study)
    return compose(study, lock, lock_name, figures=options.figures)


def _plan_notes(study: "Study") -> Iterator[Note]:
    for file, short_name in study.plan.paths.short_names.items():
        yield OUTSIDE_FOLDER.note(file=file, short_name=short_name)
    has_design = any(task.design.model_fields_set for task in study.plan.tasks)
    if has_design and not study.has_requests:
        yield DESIGN_UNUSED.note()
    yield from merge_subjects(_refused_settings(study))


def _refused_settings(study: "Study") -> Iterator[Note]:
    for run in study.runs:
        design = run.condition.design
        given = [
            name for name in ("temperature", "top_p", "seed") if vars(design)[name] is not None
        ]
        for each in run.model_designs:
            if refused := [
                name for name in given if each.entry.refuses(name, design.reasoning_effort)
            ]:
                yield SETTING_REFUSED.note(settings=prose.either(refused)).about(each.model.name)


def _write_all(contents: Mapping[Path, bytes], inputs: Sequence[Path]) -> None:
    """Write the files so that none takes its place until all have been written."""
    with ExitStack() as stack:
        # The first to be opened is the last to be replaced, and that is to be the lock.
        for path, content in reversed(list(contents.items())):
            stream = stack.enter_context(atomic_write(path, inputs))
            stream.write(content)
            stream.flush()


def _provenance(options: ReportOptions, lock: "Lock") -> Provenance:
    tokenizers = [each for result in lock.results.values() for each in result.tokenizers.values()]
    return Provenance.of(
        "report",
        options,
        inputs={file.name: file.sha256 for file in lock.inputs},
        tokenizers={tokenizer.name: tokenizer.sha256 for tokenizer in tokenizers},
        catalogue=lock.catalogue,
    )
