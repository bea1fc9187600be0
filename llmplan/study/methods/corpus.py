"""The methods text on the corpus: its documents, groups and exclusions."""

from collections.abc import Iterator, Sequence

from llmplan.corpus.methods import exclusion_sentences, filter_sentence
from llmplan.counting.collect import CountedCorpus
from llmplan.counting.count import CountResult, CountRow
from llmplan.output import estimates, prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import Tense, agree, few, number_column, quoted, text_column
from llmplan.requests.design import TOKENS_PER_WORD, Design
from llmplan.study.keys import CorpusSection, DesignSection
from llmplan.study.methods import lengths
from llmplan.study.study import DesignRun, Study
from llmplan.units import listing, plural

MOST_FILES_NAMED = 3
ROWS_WITHOUT_TEXT = (
    "A document here is a row, whose cells fill the prompt. Its length is that of the longest."
)


def write(manuscript: Manuscript, study: Study) -> None:
    """Write the section on the plan's own corpus, and on any other documents that a task has."""
    result = study.result("count", CountResult)
    others = prose.grouped(
        (str(run.task.name), sentences)
        for run in study.runs
        if (sentences := tuple(_other_documents(study, run)))
    )
    if result or others:
        manuscript.heading("Corpus")
    if others and not result:
        manuscript.paragraph(study.plan.top.about.source)
    if result:
        _write_own_corpus(manuscript, study, result)
    for sentences, tasks in others.items():
        manuscript.paragraph(
            *prose.in_tasks(tasks, sentences) if study.plan.has_tasks else sentences
        )


def _write_own_corpus(manuscript: Manuscript, study: Study, result: CountResult) -> None:
    assert study.counted
    options = study.plan.corpus
    designs = [run.design for run in study.runs if run.design.counted is study.counted]
    # The corpus is described in the tokens of the first model that counts it exactly.
    totals = [row for row in result.rows if row.level == "total"]
    whole = next((row for row in totals if row.accuracy == "exact"), totals[0])
    groups = [row for row in result.rows if row.model == whole.model and row.level == "group"]
    manuscript.paragraph(
        *_contents(options, study.counted, whole),
        study.plan.top.about.source,
        ROWS_WITHOUT_TEXT if designs and not designs[0].written.has_text else "",
        _grouping(options, groups, manuscript.next_table),
        filter_sentence(options, study.counted.notes),
        f"We excluded {plural(whole.empty, 'empty text')}."
        if whole.empty
        else "No text was empty.",
        *exclusion_sentences(study.counted.notes),
        *(_planned_size(study, designs[0]) if designs and _share_one_size(study) else ()),
    )
    if len(groups) > 1:
        _group_table(manuscript, study, groups, whole)
    lengths.write(manuscript, study, result, whole)


def _other_documents(study: Study, run: DesignRun) -> Iterator[str]:
    """Yield what a design's documents are, as far as the plan's own corpus does not say."""
    design, counted = run.condition.design, run.design.counted
    if design.documents and (design.tokens_per_document or design.words_per_document):
        yield _expected_corpus(design, design.documents, study.tense)
    if counted is None:
        return
    is_another = counted is not study.counted
    if is_another:
        documents = plural(counted.totals[None].documents, "document")
        yield f"The corpus comprises {documents}, read from {_source(run.task.corpus, counted)}."
        yield from _unit(run.task.corpus)
        yield filter_sentence(run.task.corpus, counted.notes)
        if empty := counted.totals[None].empty:
            yield f"We excluded {plural(empty, 'empty text')}."
        yield from exclusion_sentences(counted.notes)
    if is_another or not _share_one_size(study):
        yield from _planned_size(study, run.design)


def _share_one_size(study: Study) -> bool:
    """Return whether all the designs on the plan's own corpus scale it alike."""
    return len({run.design.scale for run in study.runs if run.design.counted is study.counted}) == 1


def _expected_corpus(design: DesignSection, documents: int, tense: Tense) -> str:
    plan = tense.of("plan", "planned")
    opening = f"No corpus was counted. We {plan} for {plural(documents, 'document')} of"
    each = agree(documents, "", " each")
    if design.tokens_per_document:
        size = plural(design.tokens_per_document, "token")
        return f"{opening} {size}{each}, in the tokens of the model concerned."
    words = "word" if design.words_per_document == 1 else "words"
    return (
        f"{opening} {design.words_per_document:,g} {words}{each}. The length in tokens is an "
        f"estimate for English, at 100 tokens to 75 words (range {TOKENS_PER_WORD.low} to "
        f"{TOKENS_PER_WORD.high} tokens a word)."
    )


def _contents(options: CorpusSection, counted: CountedCorpus, whole: CountRow) -> Iterator[str]:
    yield (
        f"The corpus comprises {plural(whole.documents, 'document')}, read from "
        f"{_source(options, counted)}, with {plural(whole.words, 'word')} (as separated by white "
        f"space) and {plural(whole.characters, 'character')}."
    )
    yield from _unit(options)


def _source(options: CorpusSection, counted: CountedCorpus) -> str:
    files = list(counted.hashes)
    source = listing(files) if len(files) <= MOST_FILES_NAMED else f"{len(files):,} files"
    if options.text:
        columns = prose.names(map(quoted, options.text))
        source = f"the {agree(options.text, 'column', 'columns')} {columns} of {source}"
    return source


def _unit(options: CorpusSection) -> Iterator[str]:
    if options.split:
        yield f"A document is one {options.split} of a source text."
    elif options.element:
        yield f"A document is one {quoted(options.element)} element."


def _grouping(options: CorpusSection, groups: Sequence[CountRow], table: str) -> str:
    if not groups:
        return ""
    if len(groups) == 1:
        return f"By {listing(options.by)}, it has a single group, {quoted(str(groups[0].group))}."
    return f"It falls into {few(len(groups), 'group')} by {listing(options.by)} ({table})."


def _planned_size(study: Study, design: Design) -> Iterator[str]:
    size = plural(design.options.scale_to or 0, "document")
    if design.scale > 1:
        yield (
            f"The corpus stands for a planned one of {size}, of which we take it to be a random "
            "sample."
        )
    elif design.scale < 1:
        plan = study.tense.of("plan", "planned")
        yield f"We {plan} to use only a random sample of {size} from it."
    if design.scale != 1 and study.has_requests and study.bill is None:
        yield "Requests, costs and times are scaled to that size."


def _group_table(
    manuscript: Manuscript, study: Study, groups: Sequence[CountRow], whole: CountRow
) -> None:
    shown, if_cut = prose.first_rows(groups)
    rows = [*shown, whole]
    by = study.plan.corpus.by
    unit = lengths.unit_name(lengths.model_named(study, whole.model))
    caption = f"The corpus by {listing(by)}. Lengths are in tokens of {unit}."
    if whole.accuracy == "estimate":
        caption += " Tokens are estimates, with their ranges."
    tokens = [estimates.count_cell(lengths.tokens(row)) for row in rows]
    per_word = [row.tokens_per_word and f"{row.tokens_per_word:.2f}" for row in rows]
    manuscript.table(
        caption + if_cut,
        [
            text_column(prose.capital(" / ".join(by)), (row.group or "All" for row in rows)),
            number_column("Documents", (row.documents for row in rows)),
            number_column("Words", (row.words for row in rows)),
            number_column("Tokens", tokens),
            number_column("Median length", map(lengths.median, rows)),
            number_column("Longest", map(lengths.longest, rows)),
            number_column("Tokens per word", per_word),
        ],
    )
