"""Files of word vectors, and the formulas of `analogy` and `project`, against figures by hand."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import llmplan
from llmplan.probe.vectors import vector_file

VECTORS = {
    "man": [1, 0, 1],
    "woman": [-1, 0, 1],
    "king": [1, 4, 1],
    "queen": [-3, 4, 0],
    "he": [2, 1, 0],
    "she": [-2, 1, 0],
    "King": [0, 0, -1],
    "new york": [0, 3, 4],
}
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items())


def unit(vector):
    return np.array(vector) / np.linalg.norm(vector)


@pytest.fixture
def glove(write, monkeypatch):
    monkeypatch.setattr(vector_file, "WORDS_PER_BLOCK", 3)
    return write("glove.txt", GLOVE)


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "8 3\n" + GLOVE.replace("\n", " \n"),
        "\ufeff8 3\r\n" + GLOVE.replace("\n", "\r\n\r\n"),
        GLOVE.replace(" ", "\t"),
        GLOVE + "man 9 9 9\nno\u00a0break 1 1 1",
    ],
)
@pytest.mark.parametrize("name", ["vectors.vec", "vectors.vec.gz"])
def test_a_file_however_it_was_saved(tmp_path, content, name):
    path = tmp_path / name
    path.write_bytes(gzip.compress(content.encode()) if name.endswith("gz") else content.encode())
    [row] = llmplan.find_similar(words="man,new york", model=path).rows
    assert (row.id, row.other, row.dot) == ("man", "new york", 4)
    assert row.cosine == approx(4 / (5 * 2**0.5))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (GLOVE + "cut 1 2\n", "line 9: found 2 values where 3 belong"),
        (GLOVE + "long 1 2 3 4\n", "line 9: found 4 values where 3 belong"),
        (GLOVE + "bad 1 x 3\n", "line 9: a value is not a number"),
        (GLOVE + "bad 1 nan 3\n", "line 9: a value is not a finite number"),
        ("9 3\n" + GLOVE, "says 9 words, but 8 follow"),
        ("0 3\n", "says 0 words"),
        ("8 4\n" + GLOVE, "line 2: found 3 values where 4 belong"),
        ("id,text\n", "line 1: there are no numbers"),
        ("\n", "it is empty"),
        ("1 2\nman \udc80\udcff\n", "may be binary"),
    ],
)
def test_a_damaged_file(cli, tmp_path, content, says):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content.encode(errors="surrogateescape"))
    run = cli("probe", "similar", "--words", "man,woman", "-m", path)
    assert run.status == 2
    assert says in run.err


def test_a_text_is_its_entry_or_else_the_mean_of_its_known_words(glove):
    texts = ["King", "The KING, the king and a woman", "nothing here"]
    result = llmplan.project_texts(texts=texts, axis=[("man", "woman"), "he:she"], model=glove)
    man, woman, _, _, he, she, *_ = map(unit, VECTORS.values())
    axis = unit(man - woman + he - she)
    mean = np.mean([VECTORS["king"], VECTORS["king"], VECTORS["woman"]], axis=0)
    assert [row.score for row in result.rows] == [0, approx(unit(mean) @ axis), None]
    assert any("no vector for 6 of the 10 words" in note for note in result.notes)


def test_a_pair_the_wrong_way_round_is_pointed_out(glove):
    pairs = ["man:woman", "he:she", "queen:king"]
    [note] = llmplan.project_texts(words="king", axis=pairs, model=glove).notes
    assert "direction of queen:king runs against" in note


def test_every_word_of_an_axis_must_be_known(glove):
    with pytest.raises(llmplan.InputError, match="no vector for 'old'"):
        llmplan.project_texts(words="king", axis="old man:woman", model=glove)


@pytest.mark.parametrize("typed", ["man", "MAN"])
def test_an_analogy_leaves_out_its_own_words(glove, typed):
    result = llmplan.solve_analogy(typed, "king", "woman", model=glove)
    target = unit(unit(VECTORS["king"]) - unit(VECTORS["man"]) + unit(VECTORS["woman"]))
    others = ["she", "queen", "new york", "King", "he"]
    assert [row.word for row in result.rows] == others
    assert [row.cosine for row in result.rows] == approx(
        [unit(VECTORS[w]) @ target for w in others]
    )
    assert not result.notes


def test_an_analogy_says_when_one_of_its_words_is_nearest(glove):
    [note] = llmplan.solve_analogy("man", "man", "woman", model=glove).notes
    assert "'woman' (cosine 1.000)" in note


@pytest.mark.parametrize("documents", [5, 60])
@pytest.mark.parametrize("by", [[], ["--by", "party"]])
def test_tables_and_plots_of_few_and_many_documents(
    cli, write, glove, tmp_path, monkeypatch, documents, by
):
    monkeypatch.chdir(tmp_path)
    rows = [f"d{n},{'king ' * n}queen,{'$a$' if n % 2 else 'b'}\n" for n in range(documents)]
    corpus = write("corpus.csv", "id,text,party\n" + "".join(rows) + "last,unknown,b\n")
    plot = tmp_path / "scores.svg"
    run = cli(
        "probe", "project", corpus, *by, "--axis", "man:woman", "-m", glove.name, "--plot", plot
    )
    assert run.out.index("d4 ") < run.out.index("d0 ")
    assert ("Mean score" in run.out) == bool(by)
    assert ("d30" in run.out, "-f csv" in run.out) == (False, documents == 60)
    assert "woman (−) to man (+)" in plot.read_text(encoding="utf-8")


def test_each_model_has_its_own_rows_and_panel(cli, glove, tmp_path):
    plot = tmp_path / "pairs.svg"
    words = ["--words", "man,king man,woman"]
    run = cli("probe", "similar", *words, "-m", "bow", "-m", glove, "--plot", plot, "-f", "json")
    assert [row["rank"] for row in run.rows] == [1, 2, 3, 1, 2, 3]
    assert plot.read_text(encoding="utf-8").count("man – king man") == 2


def test_files_and_word_counts_load_no_pytorch(glove):
    script = (
        "import sys, llmplan; llmplan.find_similar(words='man,king', model=['tfidf', sys.argv[1]]);"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, glove]).returncode == 0
