import importlib
import pkgutil

import pytest

import llmplan.corpus
from llmplan.corpus.log import ReadLog
from llmplan.corpus.methods import exclusion_sentences, filter_sentence
from llmplan.corpus.options import CorpusOptions
from llmplan.notes import Importance, NoteKind

FILE = "Dr. No --final `2`.x"
SENTENCES = {
    "BLANK_ROWS": f"We left out 2 rows in {FILE}.",
    "HIDDEN_FILES": "We left out 2 rows hidden or made by the system.",
    "NO_READER": f"We left out {FILE}, which llmplan cannot read.",
    "OTHER_SHEETS": f"We left out sheet 'B' of {FILE}.",
    "PAGES_WITHOUT_TEXT": f"We found no text to count on 2 rows of {FILE}.",
    "REPEATED_HEADERS": f"We left out 2 rows repeating the header, first in {FILE}.",
    "SURVEY_LABELS": f"We left out 2 rows of survey labels below the header of {FILE}.",
    "TEI_ANNOTATIONS": f"We left out the TEI header, notes, deletions and incidents of {FILE}.",
    "TITLE_ROWS": f"We left out 2 rows above the header of {FILE}.",
    "UNKNOWN_FORMAT": f"We left out {FILE}, which llmplan cannot read.",
    "UNREADABLE_FILES": f"We left out 2 rows: {FILE}.",
    "WORD_MARGINS": f"We left out the notes, comments, headers and footers of {FILE}.",
    # The sentence about the conditions gives this count.
    "FILTERED_ROWS": None,
    # These lose no text.
    "DUPLICATES_UNDERCOUNTED": None,
    "NAMED_TWICE": None,
    "NOTHING_NEW": None,
}


@pytest.fixture(scope="module")
def kinds():
    """Every kind of note that reading a corpus can give, by its name."""
    kinds = {}
    for module in pkgutil.walk_packages(llmplan.corpus.__path__, "llmplan.corpus."):
        for name, value in vars(importlib.import_module(module.name)).items():
            if isinstance(value, NoteKind):
                kinds[name] = value
    return kinds


def note_of(kind):
    return kind.note(files=FILE, place=FILE, count="2 rows", detail="sheet 'B'")


def test_a_new_kind_of_exclusion_needs_a_sentence(kinds):
    for name, kind in kinds.items():
        if kind.finding.startswith("Left out") and name != "FILTERED_ROWS":
            assert kind.methods, name


@pytest.mark.parametrize(("name", "sentence"), SENTENCES.items())
def test_each_kind_has_its_sentence(kinds, name, sentence):
    assert list(exclusion_sentences([note_of(kinds[name])])) == ([sentence] if sentence else [])


def test_the_rows_that_where_left_out_follow_its_conditions(kinds):
    log = ReadLog()
    log.add(kinds["FILTERED_ROWS"], FILE, count=2)
    options = CorpusOptions(where="a=b")
    kept = "We kept only rows in which a is “b”"
    assert filter_sentence(options, log.notes()) == f"{kept}, which excluded 2 rows."
    assert filter_sentence(options, []) == f"{kept}."
    assert filter_sentence(CorpusOptions(), []) == ""


def test_only_a_methods_template_makes_a_sentence():
    with_template = NoteKind(Importance.CAVEAT, "Dropped {n}.", methods="We dropped {n}.")
    without = NoteKind(Importance.CAVEAT, "Left out {n}.")
    notes = [without.note(n=2), with_template.note(n=3)]
    assert list(exclusion_sentences(notes)) == ["We dropped 3."]


def test_a_folder_with_files_that_cannot_be_read(study):
    study.write("texts/a.txt", "One text.")
    study.write("texts/b --final.xyz", "Another.")
    study.write("texts/c.pdf", "No PDF.")
    text = study.report("corpus: {paths: texts, skip_unreadable: true}")
    assert "We left out texts/b --final.xyz, which llmplan cannot read." in text
    assert "We left out 1 unreadable file: texts/c.pdf." in text


def test_a_fit_says_which_rows_it_kept(study):
    rows = study.read("learning-curve.csv").count("bag of words")
    text = study.report(
        "scaling: {file: learning-curve.csv, x: examples, y: f1, where: {classifier: fine-tuned}}"
    )
    assert f"classifier is “fine-tuned”, which excluded {rows} rows." in text


@pytest.mark.parametrize(
    ("align", "says"),
    [
        ("align: item", "rest on the 1 segment that every language has, and leave out 1."),
        ("seed: 0", "may be wrong: en has 2 texts and de has 1, so the content may differ."),
    ],
)
def test_premiums_say_what_they_leave_out(study, align, says):
    study.write("items.csv", "item,lang,text\n1,en,Yes\n1,de,Ja\n2,en,No\n3,,Si\n")
    text = study.report(f"languages: {{parallel: items.csv, by: lang, models: gpt2, {align}}}")
    assert says in text and "We left out 1 text with no language." in text


def test_advice_on_a_thin_sample_stays_out_of_the_report(study):
    text = study.report("corpus: {paths: speeches.csv, by: language, sample: 6}")
    assert "random sample of 6 documents" in text and "It is wide" not in text
