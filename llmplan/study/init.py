"""`init`: a first plan for a corpus."""

import datetime
import json
import os
import re
import shlex
import string
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from llmplan.blocks import Block
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.catalogue.options import ModelOptions
from llmplan.corpus.columns import folded_name
from llmplan.corpus.inspect import Inspection, inspect_corpus
from llmplan.corpus.options import CorpusOptions, reading_options
from llmplan.errors import InputError
from llmplan.files import StrPath, atomic_write, check_output, check_outside_corpus
from llmplan.notes import Importance, NoteKind
from llmplan.options import Count, FilePath, Flag, with_suffix
from llmplan.output import escape
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.result import Result
from llmplan.study.paths import expand_home, is_absolute
from llmplan.study.report import Written
from llmplan.units import listing, plural
from llmplan.wording import Wording

# The first of these that is a column of the corpus is offered as the one to group by.
USUAL_GROUPINGS = ("language", "lang", "country", "party", "year", "source", "group", "condition")
EXAMPLE_OUTPUT_TOKENS = 50  # shown in a line that is commented out
COLUMNS_LISTED = 12  # in the comment that describes the corpus
LONGEST_NAME_LISTED = 30  # characters
COMMENT_COLUMN = 25  # where the comments of templates/plan.yaml start, less the indent

_PLAIN_YAML = re.compile(r"[\w./][\w./=-]*")  # text that needs no quotes
_NOT_IN_YAML = {0xFFFE: "?", 0xFFFF: "?"}  # two characters that even a comment may not hold

TEXT_COLUMN_GUESSED = NoteKind(
    Importance.WARNING, "Took {column!r} to be the text.", advice="Check corpus.text."
)

PlanPath = Annotated[FilePath, with_suffix(".yaml", ".yml")]


class InitOptions(ModelOptions, CorpusOptions):
    """The options of `init`. All but `output` are written into the plan."""

    output: Annotated[PlanPath, Flag("FILE", ("--output", "-o"))] = Field(
        default="plan.yaml", description="The plan to write."
    )
    prompt: Annotated[FilePath | None, Flag("FILE")] = Field(
        default=None, description="The user message, if you have written it."
    )
    output_tokens: Count | None = Field(default=None, description="Output per document.")


class NewPlan(Result[Written]):
    """One row, for the plan that was written."""

    def view(self) -> list[Block]:
        """Return the plan's name, and the command that runs it."""
        [row] = self.rows
        return [f"Wrote {row.file}. Edit it, then run:\n  llmplan report {shlex.quote(row.file)}"]


COMMAND_LINE = CommandLine(
    help="""Look at a corpus and write a commented plan.yaml for it.

    The plan runs as it is, with `llmplan report`. An existing plan is never replaced.""",
    examples=[
        "init speeches.csv",
        "init speeches.csv --by language --prompt codebook.txt",
    ],
)


@command(InitOptions, COMMAND_LINE)
def init_plan(options: InitOptions) -> NewPlan:
    """Look at a corpus, and write a commented plan that runs as it is."""
    plan_path = Path(options.output)
    _check_files(options, plan_path)
    catalogue = load_catalogue(options.catalogue)
    _check_models(options, catalogue)

    settings = reading_options(options)
    inspection = inspect_corpus(options.corpus, **settings)
    guesses = []
    slots = _columns_in_prompt(options)
    # If the likeliest text has a slot of its own, as in a pair, the slots alone make a request.
    if (column := inspection.suggested_text) is not None and column not in slots:
        settings["text"] = [column]
        inspection = inspect_corpus(options.corpus, **settings)
        guesses.append(TEXT_COLUMN_GUESSED.note(column=column))
    has_rows_for_slots = slots and inspection.summary.documents is None and inspection.summary.rows
    if not (inspection.summary.documents or has_rows_for_slots):
        raise InputError("The corpus has no documents. `llmplan inspect` shows what it holds.")

    corpus_paths = [_path_in_plan(name, plan_path) for name in options.corpus]
    template = files("llmplan.study").joinpath("templates/plan.yaml").read_text("utf-8")
    plan_text = string.Template(template).substitute(
        catalogue=_catalogue_line(options, plan_path),
        found=_describe_corpus(inspection),
        corpus=_indented(_corpus_lines(corpus_paths, settings, inspection)),
        design=_indented(_design_lines(options, plan_path)),
        models=_as_yaml(list(options.models or catalogue.default_models)),
        date=datetime.date.today(),
    )
    with atomic_write(plan_path) as stream:
        stream.write(plan_text.encode())
    return NewPlan(
        rows=[Written(file=str(plan_path), content="plan")],
        findings=[*inspection.findings, *guesses],
        provenance=Provenance.of("init", options, inputs=inspection.provenance.inputs),
    )


def _check_files(options: InitOptions, plan_path: Path) -> None:
    """Refuse a plan that would replace a file, or whose corpus could not be read again."""
    from llmplan.study.plan import lock_path

    if os.path.lexists(plan_path):
        message = Wording(
            "{plan} already exists, and stays as it is. Name another with {-o}.",
            plan=str(plan_path),
        )
        raise InputError(message, about=options.output)
    check_output(plan_path)
    if options.texts is not None or options.data is not None or "-" in options.corpus:
        raise InputError("A plan needs files that can be read again. Save the corpus, and name it.")
    check_outside_corpus(lock_path(plan_path), Path(), options.corpus)


def _columns_in_prompt(options: InitOptions) -> list[str]:
    """Return the columns that the prompt has slots for, or raise if it cannot be read."""
    from llmplan.corpus.read import Corpus
    from llmplan.requests.options import DesignOptions
    from llmplan.requests.read_template import read_template

    return read_template(DesignOptions(prompt=options.prompt), Corpus(options)).template.columns


def _check_models(options: InitOptions, catalogue: Catalogue) -> None:
    """Refuse any model that the plan's `cost` section would refuse."""
    from llmplan.cost.estimate import priced_models
    from llmplan.cost.options import CostOptions

    priced_models(CostOptions.model_construct(models=options.models), catalogue)


def _path_in_plan(name: StrPath, plan_path: Path) -> str:
    """Return a path from the plan's folder. An absolute one outside that folder stays as it is."""
    path = expand_home(str(name)).absolute()
    path = path.parent.resolve() / path.name  # a link to a file keeps its own name
    folder = plan_path.parent.resolve()
    if is_absolute(str(name)) and not path.is_relative_to(folder):
        return Path(name).as_posix()
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.as_posix()


def _describe_corpus(inspection: Inspection) -> str:
    """Return the comment that stands above the plan's `corpus` section."""
    summary = inspection.summary
    size = (
        plural(summary.documents, "document") if summary.documents else plural(summary.rows, "row")
    )
    description = f"{listing(summary.formats)}: {size}"
    if summary.empty:
        description += f", and {plural(summary.empty, 'empty text')}"
    if len(inspection.rows) > 1:
        columns = [row.column[:LONGEST_NAME_LISTED] for row in inspection.rows]
        description += f". Columns: {listing(columns, most=COLUMNS_LISTED)}"
    return escape.terminal(description).translate(_NOT_IN_YAML) + "."


def _catalogue_line(options: InitOptions, plan_path: Path) -> str:
    comment = "your own models and prices"
    if not options.catalogue:
        return _example_line("catalogue", "prices.yaml", comment)
    overlays = [_path_in_plan(name, plan_path) for name in options.catalogue]
    return _line("catalogue", overlays, comment)


def _corpus_lines(
    paths: list[str], settings: Mapping[str, Any], inspection: Inspection
) -> list[str]:
    """Return the lines of the `corpus` section, given the settings that it was read with."""
    text_columns = settings["text"] or _text_column_to_state(inspection)
    lines = [_line("paths", paths)]
    for key, value in {**settings, "text": text_columns}.items():
        if key in ("text", "by") and len(value) == 1:
            lines.append(_line(key, value[0]))
        elif value:
            lines.append(_line(key, value))
    if not settings["by"]:
        columns = {folded_name(row.column): row.column for row in inspection.rows}
        grouping = next((columns[name] for name in USUAL_GROUPINGS if name in columns), "file")
        lines.append(_example_line("by", grouping, "figures for each value of a column"))
    return lines


def _text_column_to_state(inspection: Inspection) -> list[str]:
    """Return the column that was read by default, if it is the same one of several in all files."""
    text_columns = [row.column for row in inspection.rows if row.role == "text"]
    # Files of several formats may each have their own text column, or none.
    has_one_format = len(inspection.summary.formats) == 1
    if len(text_columns) == 1 and len(inspection.rows) > 1 and has_one_format:
        return text_columns
    return []


def _design_lines(options: InitOptions, plan_path: Path) -> list[str]:
    prompt_comment = "{text} is the document, and {name} the column of that name"
    if options.prompt:
        prompt = _line("prompt", _path_in_plan(options.prompt, plan_path), prompt_comment)
    else:
        prompt = _example_line("prompt", "prompt.txt", prompt_comment)
    output_comment = "for each answer, if you know its length"
    if options.output_tokens is not None:
        output_tokens = _line("output_tokens", options.output_tokens, output_comment)
    else:
        output_tokens = _example_line("output_tokens", EXAMPLE_OUTPUT_TOKENS, output_comment)
    return [
        prompt,
        _example_line("system", "system.txt"),
        _example_line("examples", "examples.csv", "worked examples, with a column `answer`"),
        _example_line("answer", "label", "label, json, explanation or text"),
        output_tokens,
        _example_line("reasoning_effort", "low", "left out, each model's own default"),
        _example_line("pilot", "trial.jsonl", "or measure answers and reasoning in a trial"),
        _example_line("max_output_tokens", 2000, "for each request; it puts a ceiling on the cost"),
    ]


def _line(key: str, value: object, comment: str = "") -> str:
    line = f"{key}: {_as_yaml(value)}"
    return f"{line:{COMMENT_COLUMN}} # {comment}" if comment else line


def _example_line(key: str, value: object, comment: str = "") -> str:
    """Return a line that is commented out, for the user to switch on."""
    return _line(f"# {key}", value, comment)


def _indented(lines: list[str]) -> str:
    return "\n".join(f"  {line}" for line in lines)


def _as_yaml(value: object) -> str:
    """Return a value as YAML, in quotes unless it is plainly safe: a column may have any name."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN_YAML.fullmatch(value) and value.lower() != "null":
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(map(_escaped_unless_printable, quoted))


def _escaped_unless_printable(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08x}"
