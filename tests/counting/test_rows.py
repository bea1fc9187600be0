"""A corpus's rows under a layout: in groups, without repeats, and from a sample."""

import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from llmplan.corpus.read import Corpus
from llmplan.counting import batch, layout
from llmplan.counting.batch import Measurements, count_row
from llmplan.counting.distinct import RepeatFilter
from llmplan.counting.layout import DOCUMENT, RowHistogram, Slot
from llmplan.counting.lengths import in_smallest_type
from llmplan.counting.options import CountingOptions
from llmplan.counting.run import count_corpus
from llmplan.tokenizers.find import find_tokenizer

EXACT = find_tokenizer("o200k_base")
ESTIMATED = replace(EXACT, estimator="claude-v4.7")
TITLED = ("Title: ", Slot("title"), "\n", DOCUMENT, " by ", Slot("who"), ".")
PAIR = ("Is ", Slot("text"), " like ", Slot("title"), "? ", Slot("title"))
BY_PARTY = {"by": "party"}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batch, "BATCH_DOCUMENTS", 70)
    monkeypatch.setattr(layout, "FEWEST_TO_MERGE", 100)


def records_of(folder):
    lines = (line for file in sorted(folder.iterdir()) for line in file.read_text().splitlines())
    return [
        {name: cell if cell.strip() else "" for name, cell in json.loads(line).items()}
        for line in lines
    ]


def as_lists(histogram):
    return [column.tolist() for column in histogram.columns]


@pytest.mark.parametrize(
    ("parts", "has_text"),
    [(TITLED, True), ((DOCUMENT,), True), (("Who: ", Slot("who")), True), (PAIR, False)],
)
def test_the_histograms_are_those_of_the_rows_one_by_one(count_layouts, posts, parts, has_text):
    counted = count_layouts(
        posts, [EXACT, ESTIMATED], parts, options=BY_PARTY, has_text=has_text, ordered=True
    )
    records = records_of(posts)
    filled = [row for row in records if row["text"] or (row["title"] and not has_text)]
    assert counted.totals[None][:2] == (len(filled), len(records) - len(filled))
    for one_layout, by_group in counted.rows.items():
        assert list(by_group) == [None, "x", "y", "z"]
        assert by_group[None].is_exact == one_layout.tokenizer.exact
        rows = [
            count_row(one_layout, row["text"] if has_text else None, row)
            for row in filled
            if row["party"] == "y"
        ]
        for scenario in "point", "high":
            expected = RowHistogram.merged([row.at(scenario) for row in rows])
            assert as_lists(by_group["y"].at(scenario)) == as_lists(expected)
        each = RowHistogram.end_to_end([b.row_tokens(one_layout, "low") for b in counted.batches()])
        assert len(each.weights) == len(records) and each.tokens == by_group[None].low.tokens


def test_a_corpus_without_rows(count_layouts, write):
    path = write("a.csv", "title,who,text\n")
    for options in {}, {"sample": 5}:
        [rows] = count_layouts(path, [EXACT], TITLED, options=options, distinct=True).rows.values()
        assert rows[None].point.tokens == 0


def test_a_corpus_that_was_opened_is_used_and_gives_ids(write, tmp_path):
    write("a.csv", "id,text\nx,Order\n")
    options = CountingOptions(corpus="a.csv")
    corpus = Corpus(options, root=tmp_path)
    corpus.find_columns(["id"])
    counted = count_corpus(options, Measurements((EXACT,), ids=True, ordered=True), corpus=corpus)
    assert [each.ids for each in counted.batches()] == [["x"]]


@pytest.mark.parametrize("values", [[], [0, 255], [-1, 127], [-1, 128], [-129, 5], [-1, 2**40]])
def test_the_smallest_type_holds_every_value(values):
    assert in_smallest_type(np.array(values, np.int64)).tolist() == values


@pytest.mark.parametrize("sample", [None, 50, 5000])
def test_distinct_is_the_corpus_without_its_repeats(count_layouts, figures, posts, write, sample):
    seen, kept = set(), []
    for row in records_of(posts):
        request = row["text"], row["title"], row["who"]
        if not row["text"] or request not in seen:
            kept.append(json.dumps(row))
        seen.add(request)
    by_hand = write("kept.jsonl", "\n".join(kept))
    options = BY_PARTY | {"sample": sample}
    counted = count_layouts(posts, [EXACT], TITLED, options=options, distinct=True)
    expected = count_layouts(by_hand, [EXACT], TITLED, options=options)
    assert figures(counted)[:2] == figures(expected)[:2]
    rest = f"left out {1000 - len(kept)} rows that would repeat an earlier request."
    assert str(counted.notes[1]) == f"--distinct {rest}"
    assert str(counted.notes[1].for_methods) == f"We {rest}"


def test_distinct_comes_after_where_and_split(count_layouts, write):
    path = write("a.csv", 'keep,a,b,text\nn,x,y,t\ny,x,y,"t\n\nu\n\nt"\ny,xy,,t\ny,x,y,u\n')
    options = {"where": "keep=y", "split": "paragraph"}
    parts = (Slot("a"), "|", Slot("b"), DOCUMENT)
    counted = count_layouts(
        path, [EXACT], parts, options=options, distinct=True, ids=True, ordered=True
    )
    ids = [name.rpartition(":")[2] for each in counted.batches() for name in each.ids]
    assert ids == ["2#1", "2#2", "3#1"]
    assert "left out 2 paragraphs" in str(counted.notes[-1])


def test_hashes_that_end_in_zeros_stay_apart():
    hashes = np.array([b"a", b"a\0b", b"\0a", b"a", b"", b""], "S16")
    repeats = RepeatFilter()
    assert repeats.keeps(hashes).tolist() == [True, True, True, False, True, True]
    assert repeats.keeps(hashes).tolist() == [False] * 4 + [True] * 2


def test_a_sample_of_everything_is_exact(count_layouts, figures, posts):
    (posts / "c.jsonl").write_text('{"text": "", "title": "a", "who": "b", "party": "empty"}')
    design = [posts, [EXACT, ESTIMATED], TITLED, (DOCUMENT,)]
    sampled = count_layouts(*design, options=BY_PARTY | {"sample": 1000})
    assert figures(sampled)[:2] == figures(count_layouts(*design, options=BY_PARTY))[:2]
    assert next(iter(sampled.rows.values()))[None].is_exact


def test_layouts_leave_a_samples_lengths_as_they_are(count_layouts, posts):
    options = BY_PARTY | {"sample": 40}
    plain = count_layouts(posts, [ESTIMATED], options=options).lengths[ESTIMATED]
    counted = count_layouts(posts, [ESTIMATED], TITLED, (DOCUMENT,), options=options)
    for group, ends in counted.lengths[ESTIMATED].items():
        assert [end.tokens for end in ends] == [end.tokens for end in plain[group]]
        for by_group in counted.rows.values():
            for rows, lengths in zip(by_group[group], ends, strict=True):
                assert rows.weights.sum() == counted.totals[group].documents
                assert (rows.text * rows.weights).sum() == pytest.approx(lengths.tokens)


@pytest.mark.parametrize(("parts", "has_text"), [(TITLED, True), (PAIR, False)])
def test_a_samples_intervals_hold_the_truth(count_layouts, write, parts, has_text):
    draw = random.Random(0)

    def record(number):
        return {
            "text": "the vote was taken " * draw.randint(1, 4),
            "title": "मतदान हुआ " * draw.randint(0, 7),
            "who": "1,204.5 " * 400 if number % 200 == 0 else "",  # blank in most samples
            "party": "rare" if number == 1 else "xy"[number % 2],
        }

    path = write("a.jsonl", "\n".join(json.dumps(record(number)) for number in range(600)))

    def tokens(**options):
        counted = count_layouts(path, [EXACT], parts, options=BY_PARTY | options, has_text=has_text)
        [by_group] = counted.rows.values()
        return [ends.map(lambda rows: rows.tokens) for ends in by_group.values()]

    truth = tokens()
    held = []
    for seed in range(10):
        whole, *groups = estimates = tokens(sample=40, seed=seed)
        assert whole.low < whole.point < whole.high < 1.5 * whole.point
        assert whole.point == pytest.approx(sum(group.point for group in groups))
        pairs = zip(estimates, truth, strict=True)
        held += [ends.low <= true.point <= ends.high for ends, true in pairs]
    assert np.mean(held) >= 0.95


@pytest.mark.parametrize("largest", [3, 300, 2**40])  # the last makes rows too wide for one number
def test_a_builder_tallies_rows_as_a_counter_does(largest):
    draw = random.Random(largest)
    figures = [0, 1, largest]
    rows = [
        (draw.randrange(3), *draw.choices(figures, k=3), -draw.choice(figures)) for _ in range(1000)
    ]
    builder = layout.RowHistogramBuilder()
    for start in range(0, len(rows) + 70, 70):  # the last batch is empty
        builder.add(*np.array(rows[start : start + 70], np.int64).reshape(-1, 5).T)
    tallied = [
        ((group, *kind), weight)
        for group, histogram in enumerate(builder.histograms(3))
        for *kind, weight in zip(*histogram.columns, strict=True)
    ]
    assert tallied == sorted(Counter(rows).items())
