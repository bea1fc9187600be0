"""`bow` and `tfidf` against scikit-learn, and the search for pairs against the whole matrix."""

import csv
import itertools
import unicodedata

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import llmplan
from llmplan.probe.vectors import cosine
from llmplan.probe.vectors.words import words_of


@pytest.fixture(scope="module")
def speeches(root):
    with (root / "examples" / "speeches.csv").open(encoding="utf-8", newline="") as stream:
        return [row["text"] for row in csv.DictReader(stream)]


def split_words(text):
    return "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in text).split()


def similar(texts, **keywords):
    data = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    return llmplan.find_similar(data=data, text="text", **keywords)


@pytest.mark.parametrize(("name", "peer"), [("bow", CountVectorizer), ("TF-IDF", TfidfVectorizer)])
def test_pairs_and_queries_are_those_of_scikit_learn(speeches, name, peer):
    vectorizer = peer(tokenizer=split_words, token_pattern=None)
    vectors = vectorizer.fit_transform(speeches)
    cosines = cosine_similarity(vectors)
    dots = (vectors @ vectors.T).toarray()
    rows = similar(speeches, model=name, top=1000).rows
    assert len(rows) == len(speeches) * (len(speeches) - 1) / 2
    for row in rows:
        pair = int(row.id), int(row.other)
        assert (row.cosine, row.dot) == approx((cosines[pair], dots[pair]))

    query = "The bus, the zzzz MINISTER"
    expected = cosine_similarity(vectors, vectorizer.transform([query]))[:, 0]
    result = similar(speeches, model=name, query=query, top=3)
    assert [row.cosine for row in result.rows] == approx(sorted(expected, reverse=True)[:3])
    assert any("'zzzz' in the query" in note for note in result.notes)


def test_words_keep_their_vowel_signs():
    assert words_of("सरकार को, It's COVID_19") == ["सरकार", "को", "it", "s", "covid", "19"]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("sparse", [False, True])
def test_the_search_by_blocks_finds_the_closest_pairs(monkeypatch, seed, sparse):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(cosine, "CELLS_PER_BLOCK", int(random.integers(1, 200)))
    # So few values make ties and empty rows.
    vectors = random.integers(-1, 2, (int(random.integers(2, 30)), 3)).astype(float)
    count = int(random.integers(1, 500))

    def closeness(pair):
        first, second = vectors[list(pair)]
        scale = np.linalg.norm(first) * np.linalg.norm(second)
        return np.clip(first @ second / scale, -1, 1) if scale else -9

    expected = sorted(itertools.combinations(range(len(vectors)), 2), key=closeness, reverse=True)
    found = cosine.closest_pairs(csr_array(vectors) if sparse else vectors, count)
    assert list(zip(found.first, found.second, strict=True)) == expected[:count]


@pytest.mark.parametrize("name", ["bow", "tfidf"])
def test_a_document_without_words_has_no_cosine(name):
    result = similar(["!?", "tax cut", "tax rise", "…"], model=name, query="tax")
    assert [(row.id, row.cosine is None) for row in result.rows] == [
        ("1", False),
        ("2", False),
        ("0", True),
        ("3", True),
    ]
    assert any("2 documents (0 and 3)" in note for note in result.notes)
    [row] = similar(["!?", "…"], model=name).rows
    assert (row.cosine, row.dot) == (None, None)


def test_a_script_without_spaces_gets_a_warning():
    assert (
        "without spaces" in similar(["人人生而自由在尊严和权利上", "人人"], model="bow").notes[-1]
    )
    assert "without spaces" not in similar(["人人 生而 自由", "人人"], model="bow").notes[-1]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("similar --words one -m bow", "One document makes no pair"),
        ("similar --words a,b --query c -m bow", "no vector for 'c'"),
        ("similar --words a,b --query ?! -m bow", "no vector for '?!'"),
        ("similar --words a,b --focus a -m bow", "--focus needs a network"),
        ("similar --words a,b --focus a --static -m gpt2", "--static ignores"),
        ("similar --words a,b -m glove/6B.txt", "There is no file glove/6B.txt"),
        ("similar --words a,b -m gpt-5.4", "no public weights"),
        ("analogy a b c -m tfidf", "no vectors for words apart from a corpus"),
        ("project --words a,b -m bow", "--axis"),
        ("project --words a,b --axis a -m bow", "rich:poor"),
        ("project --words a,b --axis a:a -m bow", "no direction"),
        ("project --words a,b --axis a:b --axis b:a -m bow", "no direction"),
    ],
)
def test_errors(cli, line, says):
    run = cli("probe", *line.split())
    assert run.status == 2
    assert says in run.err
