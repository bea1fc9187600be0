"""--split sentence by the rules of --language."""

import pytest

from llmplan import count_tokens, estimate_cost
from llmplan.errors import InputError

GERMAN = ["Am 3. Oktober kam Herr Maier bzw. Frau Huber.", "Das war gut."]
ENGLISH = ["The score was 3.", "October was better."]
ROWS = [
    {"tongue": "German", "party": "A", "text": " ".join(GERMAN)},
    {"tongue": "en-GB", "party": "B", "text": " ".join(ENGLISH)},
    {"tongue": "de", "party": "B", "text": ""},
]


@pytest.mark.parametrize("language", ["de", "DE", "deu", "German", "de-AT", "deu_Latn"])
def test_a_language_by_any_usual_name(read, language):
    found = read(texts=[" ".join(GERMAN)], split="sentence", language=language)
    assert found.texts == GERMAN and "rules for German" in found.notes


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("fr", ["M. Dupont cite J. Martin.", "Merci, Mme. Roux.", "Vive l'OTAN.", "Oui."]),
        ("es", ["Habla D. Pedro.", "Muchas gracias."]),
        ("it", ["Parla l'on. Rossi.", "Grazie mille."]),
        ("nl", ["Mevr. De Vries spreekt.", "Dank u wel."]),
    ],
)
def test_a_title_stays_with_its_name(read, language, sentences):
    assert read(texts=[" ".join(sentences)], split="sentence", language=language).texts == sentences


def test_the_rules_that_were_assumed_or_borrowed_are_named(read):
    corpus = {"texts": [" ".join(GERMAN)], "split": "sentence"}
    assumed = read(**corpus)
    assert len(assumed.texts) > len(GERMAN)
    assert "rules for English. --language names another" in assumed.notes
    assert "since there are none for the language" in read(**corpus, language="hu").notes


def test_a_column_gives_each_rows_language(read, save):
    found = read(data=ROWS, split="sentence", language="tongue")
    assert found.texts == [*GERMAN, *ENGLISH, ""]
    assert not any(document.cells for document in found.documents)
    save("de.txt", " ".join(GERMAN))
    assert read("de.txt", split="sentence", language="file").texts == GERMAN


def test_the_languages_column_fills_no_slot():
    design = {"prompt_text": "{party}: {text}", "models": "gpt-4.1", "output_tokens": 1}
    rows = [{"party": "A", "text": text} for text in GERMAN]
    split = estimate_cost(data=ROWS[:1], split="sentence", language="tongue", **design)
    assert split.rows == estimate_cost(data=rows, **design).rows


@pytest.mark.parametrize("corpus", [{"data": ROWS}, {"texts": ["a"]}])
def test_a_mistake_is_refused(corpus):
    with pytest.raises(InputError, match=r"neither a column.*Did you mean German"):
        count_tokens(**corpus, split="sentence", language="Germn")
    with pytest.raises(InputError, match="only with --split sentence"):
        count_tokens(**corpus, language="de")
