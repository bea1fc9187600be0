"""The `languages` command: what each tokenizer charges for the same content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from llmplan.blocks import Block
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.corpus.read import Corpus
from llmplan.files import check_output, check_outside_corpus
from llmplan.languages.options import LanguagesOptions
from llmplan.languages.parallel import count_parallel_texts, open_corpus
from llmplan.languages.premium import LanguageRow, is_unreadable, premium_rows
from llmplan.languages.udhr import count_udhr
from llmplan.languages.view import premium_blocks
from llmplan.models.named import resolve_models
from llmplan.notes import Importance, Note, NoteKind, merge_subjects
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.result import Result
from llmplan.units import listing, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEXT_WIDTH = 76  # characters that a table may take outside a terminal

UNREADABLE_LANGUAGES = NoteKind(
    Importance.WARNING,
    "unknown tokens are {shares}. The model cannot read that text, so a low count is no bargain.",
)


@dataclass(frozen=True, kw_only=True)
class LanguagesResult(Result[LanguageRow]):
    """A row for each model and language, with its tokens and its premium over the baseline."""

    baseline: str  # the name of the language that premiums are relative to
    source: str  # what the content is, in words that can follow 'in'

    def view(self, width: int = TEXT_WIDTH, *, bars: bool = False) -> list[Block]:
        """Return tables of the premiums that fit this width, and what a premium means."""
        return premium_blocks(self.rows, self.baseline, self.source, width, bars=bars)

    def terminal_view(self, width: int) -> list[Block]:
        """Return the same as `view`, with a bar beside each premium."""
        return self.view(width, bars=True)

    def draw(self, figure: "Figure") -> None:
        """Draw the premiums on an empty Matplotlib figure."""
        from llmplan.languages.plot import draw_premiums

        draw_premiums(figure, self.rows, self.baseline, self.source)


COMMAND_LINE = CommandLine(
    help="""Compare what languages cost in tokens.

    A premium is a language's tokens over the baseline's for the same content: the Universal
    Declaration of Human Rights, from figures that ship with llmplan, or your own translations.
    Without -m it uses the catalogue's default models.""",
    examples=[
        "languages hi ar yo -m gpt-5.4,claude-sonnet-5,llama-3.1-8b",
        "languages Polish Czech --baseline de --plot premiums.pdf",
        "languages --all -m o200k_base -f csv",
        "languages --parallel survey.csv --by language --align item",
    ],
)


@command(LanguagesOptions, COMMAND_LINE)
def compare_languages(options: LanguagesOptions) -> LanguagesResult:
    """Return how many tokens the same content takes in each language, relative to a baseline.

    The content is the Universal Declaration of Human Rights (UDHR), unless `parallel` names your
    own translations.
    """
    catalogue = load_catalogue(options.catalogue)
    corpus = open_corpus(options) if options.parallel else None
    if options.plot:
        corpus_files = corpus.files if corpus else ()
        check_output(options.plot, [*catalogue.files, *corpus_files])
        check_outside_corpus(options.plot, ".", options.parallel)
    result = compare(options, catalogue, corpus)
    if options.plot:
        from llmplan.output.figure import save_figure

        save_figure(result.draw, options.plot)
    return result


def compare_from(options: LanguagesOptions, catalogue: Catalogue, root: Path) -> LanguagesResult:
    """Return the premiums for options whose relative paths start at `root`, as a plan's do."""
    corpus = open_corpus(options, root) if options.parallel else None
    if options.udhr:
        options = options.model_copy(update={"udhr": str(root / options.udhr)})
    return compare(options, catalogue, corpus)


def chosen_defaults(options: LanguagesOptions, result: LanguagesResult) -> dict[str, object]:
    """Return the languages that were compared, if the options left them to llmplan."""
    if options.languages or options.all or options.parallel:
        return {}
    return {"languages": list(dict.fromkeys(row.language for row in result.rows))}


def compare(
    options: LanguagesOptions, catalogue: Catalogue, corpus: Corpus | None = None
) -> LanguagesResult:
    """Return the premiums. `corpus` holds the parallel texts, if the caller has opened them."""
    names = options.models or catalogue.default_models
    models = resolve_models(names, catalogue, approximate=options.approximate)
    if options.parallel:
        translations = count_parallel_texts(options, models, corpus or open_corpus(options))
    else:
        translations = count_udhr(options, models)
    # The baseline may have no row of its own, yet unknown tokens in it distort every premium.
    baseline_alone = replace(translations, languages=[translations.baseline], resample=False)
    rows: list[LanguageRow] = []
    baseline_rows: list[LanguageRow] = []
    for model, counts in zip(models, translations.counts, strict=True):
        rows += premium_rows(translations, model, counts, options.seed)
        baseline_rows += premium_rows(baseline_alone, model, counts, options.seed)
    model_ids = [model.id for model in models]
    packages = list(translations.packages)
    if translations.resample:
        packages.append("numpy")  # another release may make other random draws
    return LanguagesResult(
        rows=rows,
        findings=[*_unreadable_notes([*rows, *baseline_rows]), *translations.notes],
        provenance=Provenance.of(
            "languages",
            options,
            resolved={"models": model_ids},
            inputs=translations.inputs,
            tokenizers={counts.tokenizer: counts.sha256 for counts in translations.counts},
            catalogue=catalogue.extract(models=model_ids),
            packages=packages,
        ),
        baseline=translations.baseline.name,
        source=translations.source,
    )


def _unreadable_notes(rows: Sequence[LanguageRow]) -> list[Note]:
    """Return a note for each model that cannot read some languages, with the worst ones first."""
    shares_by_model: dict[str, dict[str, float]] = {}
    for row in sorted(filter(is_unreadable, rows), key=lambda row: -row.unknown_share):
        shares = shares_by_model.setdefault(row.model, {})
        shares.setdefault(row.name, row.unknown_share)
    notes = []
    for model, shares in shares_by_model.items():
        phrases = [f"{percent(share)} in {language}" for language, share in shares.items()]
        notes.append(UNREADABLE_LANGUAGES.note(shares=listing(phrases, most=4)).about(model))
    return merge_subjects(notes)
