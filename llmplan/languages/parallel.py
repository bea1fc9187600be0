"""The user's own translations, a parallel corpus, as the content that premiums are measured on."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from llmplan import progress
from llmplan.corpus.cells import MISSING
from llmplan.corpus.read import Corpus, Document
from llmplan.counting.batch import batched
from llmplan.counting.distortion import Distortion, can_distort, measure_distortion
from llmplan.errors import InputError, suggest
from llmplan.languages import names
from llmplan.languages.alignment import (
    NOT_COMPARED,
    Alignment,
    align,
    aligned_notes,
    unaligned_note,
)
from llmplan.languages.options import LanguagesOptions
from llmplan.languages.premium import (
    ComparedLanguage,
    CountedTranslations,
    SegmentCounts,
    count_unknown_tokens,
)
from llmplan.models.named import NamedModel, estimate_notes, tokenizer_packages
from llmplan.notes import Importance, Note, NoteKind, about, merge_subjects
from llmplan.options import LONGEST_QUOTED
from llmplan.ranges import Range
from llmplan.tokenizers.base import Ints, Tokenizer
from llmplan.tokenizers.load import counts_from, fingerprint, load_vocabulary
from llmplan.units import listing, plural
from llmplan.wording import Wording

TEXTS_WITHOUT_LANGUAGE = NoteKind(
    Importance.CAVEAT,
    "Left out {texts} with no language.",
    methods="We left out {texts} with no language.",
)


class _TranslationCounter:
    """Keeps a few numbers for each text, so that the corpus itself is never held in memory."""

    def __init__(self, tokenizers: Sequence[Tokenizer]) -> None:
        self.labels: list[str] = []  # each language, as the corpus first spells it
        self.texts_without_language = 0
        self.language_of_text = array("q")  # positions in `labels`
        self.segment_of_text = array("q")
        self.characters = array("q")
        self.distortions = dict.fromkeys(tokenizers, Distortion())
        # These two have an item for each batch.
        self._tokens: dict[Tokenizer, list[Range[Ints]]] = {key: [] for key in tokenizers}
        self._unknown_tokens: dict[Tokenizer, list[Ints]] = {key: [] for key in tokenizers}
        self._language_numbers: dict[str, int] = {}
        self._segment_numbers: dict[str, int] = {}

    def add(self, documents: Sequence[Document]) -> None:
        """Count a batch of documents, each with its language as group and its segment as id."""
        texts = []
        for text, segment, label in documents:
            if label is None or label == MISSING:
                if text:
                    self.texts_without_language += 1
                continue
            language = self._language_numbers.setdefault(label.casefold(), len(self.labels))
            if language == len(self.labels):
                self.labels.append(label)
            if text:
                texts.append(text)
                self.language_of_text.append(language)
                number = self._segment_numbers.setdefault(segment, len(self._segment_numbers))
                self.segment_of_text.append(number)
                self.characters.append(len(text))
        self._count(texts)

    def _count(self, texts: Sequence[str]) -> None:
        # Tokenizers that share a vocabulary need the texts encoded only once.
        for source in dict.fromkeys(tokenizer.source for tokenizer in self._tokens):
            encoder = load_vocabulary(source)
            encoded = encoder.encode(texts)
            for tokenizer in self._tokens:
                if tokenizer.source != source:
                    continue
                self._tokens[tokenizer].append(counts_from(tokenizer, encoded, texts))
                self._unknown_tokens[tokenizer].append(count_unknown_tokens(encoded, encoder))
                if can_distort(tokenizer):
                    self.distortions[tokenizer] += measure_distortion(texts, encoded, encoder)

    def segment_counts(self, tokenizer: Tokenizer, alignment: Alignment) -> SegmentCounts:
        """Return one tokenizer's counts, added up by language and segment."""
        batches = self._tokens[tokenizer]
        tokens_of_text = Range.from_scenarios(
            lambda scenario: np.concatenate([batch.at(scenario) for batch in batches])
        )
        return SegmentCounts(
            tokenizer=tokenizer.estimator or tokenizer.name,
            sha256=fingerprint(tokenizer),
            tokens=tokens_of_text.map(alignment.add_up),
            exact=tokenizer.exact,
            unknown_tokens=alignment.add_up(np.concatenate(self._unknown_tokens[tokenizer])),
        )


def open_corpus(options: LanguagesOptions, root: str | Path = ".") -> Corpus:
    """Return the parallel corpus that the options name, ready to be read."""
    return Corpus(options.corpus_options(), ids=options.is_aligned, root=root)


def count_parallel_texts(
    options: LanguagesOptions, models: Sequence[NamedModel], corpus: Corpus
) -> CountedTranslations:
    """Return the counts of the user's translations under each model's tokenizer."""
    counter = _TranslationCounter([model.tokenizer for model in models])
    for batch in batched(_labelled_documents(corpus, options)):
        counter.add(batch)
        progress.report(len(counter.characters), corpus.share_read())
    notes = list(corpus.notes())
    if not counter.characters:
        raise InputError(
            Wording("{--parallel} holds no text with a language. Check {--text} and {--by}.")
        )
    if counter.texts_without_language:
        texts = plural(counter.texts_without_language, "text")
        notes.append(TEXTS_WITHOUT_LANGUAGE.note(texts=texts))

    # Each language as it was typed, and then as the corpus labels it.
    requested = options.languages or counter.labels
    labelled = [(typed, _find_label(typed, counter.labels)) for typed in requested]
    baseline_label = _find_label(options.baseline, counter.labels, is_baseline=True)
    labelled.append((options.baseline, baseline_label))
    compared_labels = list(dict.fromkeys(label for _, label in labelled))
    languages = [
        ComparedLanguage(typed, _display_name(label), compared_labels.index(label))
        for typed, label in labelled
    ]
    alignment, alignment_notes = _align_languages(counter, compared_labels, options)
    notes += alignment_notes
    notes += _distortion_notes(counter, models)
    return CountedTranslations(
        languages=languages[:-1],
        baseline=languages[-1],
        characters=alignment.add_up(np.array(counter.characters)),
        counts=[counter.segment_counts(model.tokenizer, alignment) for model in models],
        source=listing([Path(name).name for name in options.parallel], most=2),
        notes=[*notes, *estimate_notes(models)],
        resample=alignment.can_resample,
        inputs=corpus.hashes(),
        packages=[*tokenizer_packages(models), *corpus.packages()],
    )


def _labelled_documents(corpus: Corpus, options: LanguagesOptions) -> Iterator[Document]:
    """Yield each document with its language as the group and its segment as the id."""
    for document in corpus.documents():
        if options.by is None:
            yield _labelled_by_column(document, options.text)
        elif options.align:
            yield document
        else:
            yield document._replace(id="")


def _labelled_by_column(document: Document, columns: Sequence[str]) -> Document:
    """Return a document from a table with a column for each language, whose id is `ROW:COLUMN`."""
    folded_id = document.id.casefold()
    matching = [column for column in columns if folded_id.endswith(f":{column}".casefold())]
    # A column's name may itself hold a colon, so the longest match is the right one.
    column = max(matching, key=len, default=document.id.rpartition(":")[2])
    row_id = document.id[: -len(f":{column}")]
    return Document(document.text, row_id, column)


def _find_label(language: str, labels: Sequence[str], *, is_baseline: bool = False) -> str:
    """Return the corpus's label for a language, given that label or any code or name for it."""
    matches = [label for label in labels if label.casefold() == language.casefold()]
    if not matches and (translation := names.find(language)):
        matches = [label for label in labels if names.find(label) == translation]
    if len(matches) == 1:
        return matches[0]
    if is_baseline:
        subject = f"The baseline {language[:LONGEST_QUOTED]!r}"
        advice = Wording("Choose one with {--baseline}.")
    else:
        subject = f"The language {language[:LONGEST_QUOTED]!r}"
        advice = Wording("Name it as the corpus does.")
    if matches:
        problem = Wording("{subject} could be {labels}.", subject=subject, labels=listing(matches))
    else:
        problem = Wording(
            "{subject} is not in {--parallel}, which has {labels}.{hint}",
            subject=subject,
            labels=listing(labels, most=12),
            hint=suggest(language, labels),
        )
    raise InputError(Wording.joined(problem, advice), about=language)


def _display_name(label: str) -> str:
    """Return the corpus's label, or 'Hindi (hi)' where the label is a code."""
    translation = names.find(label)
    if translation is None or not names.is_code(label):
        return label
    return f"{names.without_brackets(names.name_of(translation))} ({label})"


def _align_languages(
    counter: _TranslationCounter, labels: Sequence[str], options: LanguagesOptions
) -> tuple[Alignment, list[Note]]:
    """Return the alignment of the texts in these languages, and notes on how well they match."""
    row_of_label = {label: row for row, label in enumerate(labels)}
    row_of_language = np.array([row_of_label.get(label, NOT_COMPARED) for label in counter.labels])
    row_of_text = row_of_language[np.array(counter.language_of_text)]
    compared_rows = row_of_text[row_of_text != NOT_COMPARED]
    texts_per_language = np.bincount(compared_rows, minlength=len(labels))
    if not texts_per_language.all():
        empty = labels[int(texts_per_language.argmin())]
        message = Wording(
            "{--parallel} has no text in {language}. Name the other languages.", language=empty
        )
        raise InputError(message, about=empty)
    alignment = align(row_of_text, np.array(counter.segment_of_text), len(labels))
    if not alignment.segments:
        message = Wording(
            "Nothing is aligned: no {segment} has a text in all of {languages}. Translations of "
            "one segment must share a value of {--align}; or name fewer languages.",
            segment=f"value of {options.align!r}" if options.align else "row",
            languages=listing(labels, most=8),
        )
        raise InputError(message, about=options.align)
    if options.is_aligned:
        return alignment, aligned_notes(alignment)
    return alignment, [unaligned_note(texts_per_language, labels)]


def _distortion_notes(counter: _TranslationCounter, models: Sequence[NamedModel]) -> list[Note]:
    notes = []
    for model in models:
        # Unknown tokens are reported by language instead.
        distortion = replace(counter.distortions[model.tokenizer], unknown=0)
        notes += about(model.name, distortion.warnings())
    return merge_subjects(notes)
