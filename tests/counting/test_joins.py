"""Whole messages, counted from their parts, against the same messages tokenized whole."""

import random
from dataclasses import replace

import pytest
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, trainers

from llmplan.corpus.documents import with_cells
from llmplan.counting import joins
from llmplan.counting.batch import Measurements, count_batch, count_row
from llmplan.counting.boundaries import CJK_STOPS, WHITE_SPACE, word_enders
from llmplan.counting.layout import DOCUMENT, FilledText, Layout, Slot
from llmplan.tokenizers.fast import fast_vocabulary
from llmplan.tokenizers.find import find_tokenizer
from llmplan.tokenizers.load import count_texts, load_vocabulary

PIECES = [
    *" \n\t.,:\"'/(_-，。、\xa0\u3000\u0301😀½",
    *[" ", " ", " ", "  ", "\n\n", "\r\n", " \n", "'s", "'LL", "n't", "...", "?!", "1", "2026"],
    *["the", " the", "Vote", "ing", "s", "a", "HTTP", "Größe", "мир", "议会", "的", "です", "한국"],
    *["भारत", "में", "है।", "ไทย", "👩🏽\u200d🔬", "<s>", "<|endoftext|>", "two words", "ab"],
]
SLOTS = [DOCUMENT, Slot("a"), Slot("b"), Slot("c")]


@pytest.fixture(autouse=True)
def short_is_long(monkeypatch):
    """Most cells are shortened, and messages are tokenized in several slices."""
    monkeypatch.setattr(joins, "SHORT_ON_FAST_ENGINE", 8)
    monkeypatch.setattr(joins, "SHORT_ON_REFERENCE", 4)
    monkeypatch.setattr(joins, "COPIED_CHARACTERS", 200)


def random_text(draw):
    return "".join(draw.choices(PIECES, k=draw.choice([0, 1, 1, 2, 3, 10, 30])))


def random_layout(draw, tokenizer):
    texts = []
    for _ in range(draw.choice([1, 1, 2])):
        parts = [
            draw.choice(SLOTS) if draw.random() < 0.55 else random_text(draw)
            for _ in range(draw.randint(1, 6))
        ]
        glue = [random_text(draw) if draw.random() < 0.4 else "" for _ in range(2)]
        texts.append(FilledText(tuple(parts), *glue, draw.random() < 0.4, draw.random() < 0.4))
    return Layout(tokenizer, tuple(texts))


def added_by_row(layout, text, cells, count):
    """The tokens of the whole texts, less those of the literals."""
    tokens = 0
    for filled in layout.texts:
        content = "".join(
            part if isinstance(part, str) else cells.get(part.column, text) for part in filled.parts
        )
        content = content.lstrip() if filled.strip_start else content
        content = content.rstrip() if filled.strip_end else content
        literals = [part for part in filled.parts if isinstance(part, str)]
        tokens += count(filled.before + content + filled.after)
        tokens -= sum(map(count, [filled.before, *literals, filled.after]))
    return tokens


def check_random_layouts(tokenizer, count, engine_for=load_vocabulary, rounds=30, seed=0):
    draw = random.Random(seed)
    for _ in range(rounds):
        layouts = tuple(random_layout(draw, tokenizer) for _ in range(3))
        measurements = Measurements((tokenizer,), layouts=layouts, has_text=draw.random() < 0.7)
        columns = measurements.slot_columns
        documents = []
        for _ in range(20):
            cells = tuple(random_text(draw) for _ in columns.names)
            text = random_text(draw) if columns.has_text else max(cells, key=len)
            if text:
                documents.append(with_cells(text, "", None, cells))
        batch = count_batch(documents, measurements, engine_for)
        for layout in layouts:
            rows = batch.row_tokens(layout, "point")
            expected = [
                added_by_row(
                    layout, row.text, dict(zip(columns.names, row.cells, strict=True)), count
                )
                for row in documents
            ]
            assert (rows.copies * rows.text + rows.cells + rows.joins).tolist() == expected, layout
            assert rows.text.tolist() == [count(row.text) for row in documents]


def hugging_face_count(tokenizer):
    reference = Tokenizer.from_file(tokenizer.source.location)
    reference.no_padding()
    reference.no_truncation()
    reference.encode_special_tokens = True
    return lambda text: len(reference.encode(text, add_special_tokens=False))


@pytest.mark.parametrize("engine_for", [load_vocabulary, fast_vocabulary])
@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base", "gpt2"])
def test_the_figure_is_tiktokens_for_the_whole_messages(reference_encoding, name, engine_for):
    encoding = reference_encoding("r50k_base" if name == "gpt2" else name)  # the same ranks
    count = lambda text: len(encoding.encode_ordinary(text))  # noqa: E731
    check_random_layouts(find_tokenizer(name), count, engine_for)


@pytest.mark.parametrize(
    ("repo", "enders"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", WHITE_SPACE + CJK_STOPS),
        ("FacebookAI/roberta-base", WHITE_SPACE + CJK_STOPS),
        ("google-bert/bert-base-uncased", WHITE_SPACE + CJK_STOPS),
        ("FacebookAI/xlm-roberta-base", WHITE_SPACE),
        ("google/flan-t5-small", WHITE_SPACE),
    ],
)
def test_the_figure_is_hugging_faces_for_the_whole_messages(hub, repo, enders):
    tokenizer = find_tokenizer(hub(repo))
    assert word_enders(tokenizer.source) == enders
    check_random_layouts(tokenizer, hugging_face_count(tokenizer), rounds=15)


def trained(kind, folder):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    draw = random.Random(1)
    texts = [random_text(draw) for _ in range(500)]
    if kind == "added token":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    elif kind == "llama 2":  # it learns from words, but is given the whole text after a space
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tokenizer.normalizer = normalizers.Sequence(steps)
        texts = [*" ".join(PIECES).split(), "   "] * 2
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=["<unk>"]))
    if kind == "added token":
        tokenizer.add_tokens([AddedToken("Vote", rstrip=True)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return find_tokenizer(str(folder / "tokenizer.json"))


@pytest.mark.parametrize(
    ("kind", "enders"),
    [("llama 2", WHITE_SPACE + CJK_STOPS), ("tokens of several words", ""), ("added token", "")],
)
def test_a_tokenizer_with_unusual_rules_is_exact_too(tmp_path, kind, enders):
    tokenizer = trained(kind, tmp_path)
    assert word_enders(tokenizer.source) == enders
    check_random_layouts(tokenizer, hugging_face_count(tokenizer), rounds=15)


class Watched:
    def __init__(self):
        self.characters = 0

    def __call__(self, source):
        self.vocabulary = load_vocabulary(source)
        return self

    def encode(self, texts):
        self.characters += sum(map(len, texts))
        return self.vocabulary.encode(texts)


@pytest.mark.parametrize(
    "sentence", ["The vote was taken. ", "议会通过了预算，", "भारत में मतदान हुआ। "]
)
def test_long_prompts_and_documents_are_not_tokenized_again(sentence):
    tokenizer = find_tokenizer("gpt2")
    documents = [with_cells(f"{n} {sentence * 200}{n}", "", None, ("Left",)) for n in range(50)]
    in_documents = sum(len(document.text) for document in documents)

    def beyond_documents(*parts):
        watched = Watched()
        layout = Layout(tokenizer, (FilledText(parts),))
        count_batch(documents, Measurements((tokenizer,), layouts=(layout,)), watched)
        return watched.characters - in_documents

    assert beyond_documents(DOCUMENT) == 0
    assert (
        beyond_documents(sentence * 500, Slot("a"), ": ", DOCUMENT, sentence * 500)
        < in_documents / 10
    )


def test_an_estimator_has_its_own_cells():
    exact = find_tokenizer("o200k_base")
    estimated = replace(exact, estimator="claude-v4.7")
    texts = (FilledText(("Title: ", Slot("a"), Slot("b"), " ", DOCUMENT, Slot("a"), DOCUMENT)),)
    cells = {"a": "Budget of the realm", "b": " \n"}
    row = count_row(Layout(exact, texts), "Order, order", cells)
    assert row.is_exact and row.point.copies == [2] and row.point.joins < 0
    ends = count_row(Layout(estimated, texts), "Order, order", cells)
    alone = count_texts(estimated, ["Order, order", cells["a"]])
    for histogram, (text, cell) in zip(ends, alone, strict=True):
        assert (histogram.text, histogram.cells) == (text, 2 * cell)


@pytest.mark.parametrize("text_is_counted", [True, False])
@pytest.mark.parametrize("has_text", [True, False])
def test_an_estimate_from_parts_is_that_of_the_whole_message(text_is_counted, has_text):
    draw = random.Random(0)
    # An accent may be stored apart from its letter, but not in another part of the message.
    pieces = [piece.replace("\u0301", "e\u0301") for piece in PIECES]

    def text():
        return "".join(draw.choices(pieces, k=draw.choice([0, 1, 2, 10, 30])))

    names = ("claude-v3", "gemini", "unknown", None)
    tokenizers = [replace(find_tokenizer("o200k_base"), estimator=name) for name in names]
    for _ in range(10):
        parts = (text(), Slot("a"), text(), DOCUMENT if has_text else Slot("a"), Slot("b"), text())
        layouts = [Layout(tokenizer, (FilledText(parts),)) for tokenizer in tokenizers]
        rows = [(text() + ".", text()) for _ in range(30)]
        texts = [text() + "." if has_text else max(row, key=len) for row in rows]
        documents = [with_cells(one, "", None, row) for one, row in zip(texts, rows, strict=True)]
        counting = tuple(tokenizers) if text_is_counted else ()
        batch = count_batch(documents, Measurements(counting, layouts=layouts, has_text=has_text))
        messages = [
            parts[0] + a + parts[2] + (one if has_text else a) + b + parts[5]
            for one, (a, b) in zip(texts, rows, strict=True)
        ]
        for layout in layouts:
            slots = batch.slots[layout]
            added = slots.copies * count_texts(layout.tokenizer, texts).point
            added += slots.cells.point + slots.joins
            literals = count_texts(layout.tokenizer, [parts[0], parts[2], parts[5]]).point.sum()
            assert (literals + added == count_texts(layout.tokenizer, messages).point).all()


def test_one_row_without_a_text_takes_its_first_longest_cell():
    layout = Layout(find_tokenizer("gpt2"), (FilledText((Slot("a"), Slot("b"), Slot("b"))),))
    assert count_row(layout, None, {"a": "one", "b": "two"}).point.copies == [1]
    row = count_row(layout, None, {"a": "one", "b": "two more"}).point
    assert (row.text, row.copies, row.cells) == (2, 2, 1)
    assert count_row(layout, "", {}).point.tokens == 0
