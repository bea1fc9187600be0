import json
import os
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

from llmplan import check_context, count_tokens, estimate_cost
from llmplan.counting import batch, cache, engines, local, store
from llmplan.counting.layout import DOCUMENT, Slot
from llmplan.tokenizers.find import find_tokenizer

WORDS = ["harbour", "budget", "Straße", "e\u0301te\u0301", "议会", "veto", "2026", "\n"]
MODELS = ["gpt-5.4-mini", "claude-haiku-4-5"]


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(cache, "MIN_BYTES", 1000)
    # Three sizes that never line up.
    monkeypatch.setattr(batch, "BATCH_DOCUMENTS", 70)
    monkeypatch.setattr(store, "BLOCK_ROWS", 200)
    monkeypatch.setattr(cache, "BLOCK_ROWS", 130)


@pytest.fixture
def corpus(tmp_path):
    draw = random.Random(0)
    folder = tmp_path / "speeches"
    folder.mkdir()
    with (folder / "a.jsonl").open("w") as stream:
        for number in range(600):
            text = " ".join(draw.choices(WORDS, k=draw.randint(0, 60)))
            record = {"id": f"person{number}", "text": text, "title": "A", "year": number // 90}
            print(json.dumps(record), file=stream)
    (folder / "photo.png").write_bytes(b"x")
    return folder


@pytest.fixture
def tokenized(monkeypatch):
    """The names of the tokenizers that counted since this was last called; None if none read."""
    calls = []

    def watched(documents, measurements, engine_for):
        calls.append(measurements.tokenizers)
        return batch.count_batch(documents, measurements, engine_for)

    def since():
        if not calls:
            return None
        names = {tokenizer.name for tokenizers in calls for tokenizer in tokenizers}
        calls.clear()
        return names

    monkeypatch.setattr(local, "count_batch_or_pieces", watched)
    return since


def entries():
    return sorted(Path(os.environ["LLMPLAN_CACHE"]).glob("lengths/*"))


def cached(result):
    return any("cached from" in note for note in result.notes)


def answer(result):
    notes = [note for note in result.notes if "cached from" not in note]
    return result.rows, notes, result.signature, result.provenance.inputs


@pytest.mark.parametrize(
    ("command", "design"),
    [
        (count_tokens, {}),
        (estimate_cost, {"output_tokens": 5}),
        (estimate_cost, {"pack": 7}),
        (check_context, {"window": 200}),
    ],
)
def test_a_second_run_reads_nothing_and_says_the_same(corpus, tokenized, command, design):
    first = command(corpus, models=MODELS, by="year", **design)
    assert tokenized() and not cached(first)
    second = command(corpus, models=MODELS, by="year", **design)
    assert tokenized() is None and cached(second)
    assert answer(second) == answer(first)
    assert "column 'text'" in second.notes[0] and "photo.png" in second.notes[1]


def test_other_designs_share_the_lengths(corpus, tokenized):
    count_tokens(corpus, models=MODELS)
    tokenized()
    packed = estimate_cost(corpus, models=MODELS[::-1], pack=4, runs=2)
    assert tokenized() is None
    fresh = estimate_cost(corpus, models=MODELS[::-1], pack=4, runs=2, recount=True)
    assert answer(packed) == answer(fresh)


def test_count_after_cost_still_has_words_and_warnings(corpus):
    estimate_cost(corpus, models=MODELS[0])
    fresh = count_tokens(corpus, recount=True)
    assert any("decomposed" in note for note in fresh.notes)
    assert answer(count_tokens(corpus)) == answer(count_tokens(corpus)) == answer(fresh)


def test_a_new_model_costs_only_its_own_tokenizer(corpus, tokenized):
    count_tokens(corpus, models=MODELS)
    tokenized()
    both = count_tokens(corpus, models=["r50k_base", *MODELS])
    assert tokenized() == {"r50k_base"}
    assert answer(both) == answer(count_tokens(corpus, models=["r50k_base", *MODELS], recount=True))


def test_ids_come_from_the_corpus_and_counts_from_the_cache(corpus, tokenized, tmp_path):
    count_tokens(corpus, by="year", per_document=tmp_path / "first.csv")
    tokenized()
    count_tokens(corpus, by="year", per_document=tmp_path / "second.csv")
    assert tokenized() == set()
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()


def test_it_holds_no_text_or_ids(corpus, tmp_path):
    count_tokens(corpus, per_document=tmp_path / "counts.csv")
    count_tokens(corpus, by="text")
    assert entries()
    for entry in entries():
        with zipfile.ZipFile(entry) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert b"harbour" not in content and b"person" not in content
        assert os.name != "posix" or entry.stat().st_mode & 0o077 == 0


def edit_in_secret(file):
    """The size and the time of modification stay."""
    before = file.stat()
    file.write_text(file.read_text().replace("harbour", "h a r b"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edited_file_is_counted_again(corpus):
    before = count_tokens(corpus)
    edit_in_secret(corpus / "a.jsonl")
    after = count_tokens(corpus)
    assert not cached(after) and after.rows[0].tokens > before.rows[0].tokens
    assert answer(count_tokens(corpus)) == answer(after)


@pytest.mark.parametrize("known", [[], ["o200k_base"]])
def test_an_edit_during_a_run_is_neither_stored_nor_mixed_in(corpus, monkeypatch, known):
    if known:
        count_tokens(corpus, models=known)
    before = entries()

    def editing(*arguments):
        edit_in_secret(corpus / "a.jsonl")
        monkeypatch.setattr("llmplan.counting.run.count_locally", local.count_locally)
        return local.count_locally(*arguments)

    monkeypatch.setattr("llmplan.counting.run.count_locally", editing)
    result = count_tokens(corpus, models=[*known, "r50k_base"])
    assert result.rows == count_tokens(corpus, models=[*known, "r50k_base"], recount=True).rows
    assert entries() == before


@pytest.mark.parametrize(
    "other", [{"text": "title"}, {"by": "year"}, {"where": "year=2"}, {"split": "paragraph"}]
)
def test_other_reader_options_are_another_corpus(corpus, other):
    count_tokens(corpus)
    assert not cached(count_tokens(corpus, **other))


def test_other_code_or_other_files_beside_it_are_another_corpus(corpus, monkeypatch):
    count_tokens(corpus)
    (corpus / "draft.doc").write_bytes(b"x")
    assert any("draft.doc" in note for note in count_tokens(corpus).notes)
    monkeypatch.setattr(cache, "code_fingerprint", lambda: "newer")
    assert not cached(count_tokens(corpus))


@pytest.mark.parametrize("folder", store.FINGERPRINTED_FOLDERS)
def test_every_fingerprinted_folder_is_where_it_is_looked_for(folder):
    assert store.PACKAGE_FOLDER / folder / "__init__.py" in store.fingerprinted_files()


def test_the_fingerprint_covers_all_that_reading_and_counting_import():
    imports = grimp.build_graph("llmplan", cache_dir=None)
    # The readers are imported by name, so no import statement leads to them.
    modules = imports.find_descendants("llmplan.corpus.readers")
    modules |= {cache.__name__, local.__name__, "llmplan.counting.cluster"}
    modules |= {name for module in modules for name in imports.find_upstream_modules(module)}
    files = {Path(find_spec(module).origin) for module in modules}
    assert files - set(store.fingerprinted_files()) == set()


def test_the_fingerprint_follows_edits_but_not_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "PACKAGE_FOLDER", tmp_path)

    def fingerprint(code):
        (tmp_path / "units.py").write_bytes(code)
        return store.code_fingerprint.__wrapped__()

    assert fingerprint(b"a = 1\n") == fingerprint(b"a = 1\r\n") != fingerprint(b"a = 2\n")


def test_the_note_says_how_to_count_again(corpus):
    count_tokens(corpus)
    findings = count_tokens(corpus).findings
    (note,) = (note for note in findings if note.kind is cache.FROM_CACHE)
    finding = "Lengths are cached from an earlier run on the same content"
    assert str(note) == f"{finding}; --recount counts again."


def test_damage_never_changes_an_answer(corpus):
    expected, draw = answer(count_tokens(corpus, by="year")), random.Random(0)
    one, other = entries()
    for entry in [one, other] * 20:
        data = bytearray(entry.read_bytes())
        at = draw.randrange(len(data))
        data[at] ^= 1 << draw.randrange(8)
        entry.write_bytes(draw.choice([data, data, data[:at]]))
        assert answer(count_tokens(corpus, by="year")) == expected
    one.write_bytes(other.read_bytes())
    assert answer(count_tokens(corpus, by="year")) == expected


def test_runs_at_once_are_safe(corpus):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: answer(count_tokens(corpus)), range(8)))
    assert results == [answer(count_tokens(corpus, recount=True))] * 8
    assert [entry.suffix for entry in entries()] == [".zip", ".zip"]


def test_recount_samples_and_small_corpora_leave_it_alone(corpus, monkeypatch):
    count_tokens(corpus, recount=True)
    sampled = count_tokens(corpus, sample=50)
    assert not entries()
    count_tokens(corpus)
    assert not cached(count_tokens(corpus, recount=True))
    assert answer(count_tokens(corpus, sample=50)) == answer(sampled)
    monkeypatch.setattr(cache, "MIN_BYTES", 10**9)
    assert not cached(count_tokens(corpus))


def test_reference_does_not_take_the_fast_engines_lengths(corpus, monkeypatch):
    monkeypatch.setitem(engines.BREAK_EVEN_CHARACTERS, "openai", 1)
    count_tokens(corpus, models="r50k_base")
    assert "fastokens" in count_tokens(corpus, models="r50k_base").provenance.packages
    assert not cached(count_tokens(corpus, models="r50k_base", reference=True))


def test_a_failed_run_leaves_nothing(corpus, cli):
    with (corpus / "a.jsonl").open("a") as stream:
        stream.write('{"text": "cut off')
    assert cli("count", corpus).status == 2
    assert not entries()


def test_a_cache_that_cannot_be_written_is_no_error(corpus, monkeypatch):
    monkeypatch.setenv("LLMPLAN_CACHE", str(corpus / "photo.png"))
    assert answer(count_tokens(corpus)) == answer(count_tokens(corpus, recount=True))


def test_the_least_recently_used_make_room(corpus, monkeypatch):
    count_tokens(corpus)
    monkeypatch.setattr(store, "MAX_BYTES", 2.2 * sum(entry.stat().st_size for entry in entries()))
    count_tokens(corpus, by="year")
    for entry in entries():
        os.utime(entry, (1, 1))
    assert cached(count_tokens(corpus))
    count_tokens(corpus, by="title")
    assert sum(entry.stat().st_size for entry in entries()) <= store.MAX_BYTES
    assert cached(count_tokens(corpus))


def test_only_long_abandoned_drafts_are_removed(corpus):
    count_tokens(corpus)
    folder = entries()[0].parent
    abandoned, in_progress = folder / "abandoned.tmp", folder / "in_progress.tmp"
    abandoned.touch()
    in_progress.touch()
    os.utime(abandoned, (1, 1))
    store.trim_cache()
    assert in_progress.exists() and not abandoned.exists()


def test_a_corpus_past_the_limit_is_not_kept(corpus, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 100)
    count_tokens(corpus)
    assert not entries()


TITLED = ("Confidential title: ", Slot("title"), "\n", DOCUMENT)
SIGNED = (DOCUMENT, " by ", Slot("who"))


@pytest.fixture
def tokenizers():
    exact = find_tokenizer("o200k_base")
    return [exact, replace(exact, estimator="claude-v4.7")]


def test_a_new_prompt_costs_only_its_own(posts, tokenizers, tokenized, count_layouts, figures):
    def counted(*messages, **options):
        return figures(
            count_layouts(posts, tokenizers, *messages, options={"by": "party"} | options)
        )

    first = counted(TITLED)
    assert tokenized()
    assert counted(TITLED) == first and tokenized() is None
    counted((DOCUMENT,))
    assert tokenized() is None
    both = counted(TITLED, SIGNED)
    assert tokenized() == set()  # read again, but no text counted
    assert len(entries()) == 1 + 2 + 2 * 2
    assert counted(SIGNED, TITLED) == both and tokenized() is None
    assert counted(TITLED, SIGNED, recount=True) == both
    for entry in entries():
        assert b"onfidential" not in entry.read_bytes() and b"harbour" not in entry.read_bytes()


def test_slots_that_change_the_documents_share_nothing(posts, tokenizers, count_layouts, figures):
    (posts / "c.csv").write_text("text,title\nOrder,Tax\n")
    pair = (Slot("title"), " or ", Slot("text"))
    designs = [
        ("[ab].*", TITLED, {}),
        ("[ab].*", TITLED, {"distinct": True}),
        ("[ab].*", SIGNED, {"distinct": True}),
        ("[ab].*", pair, {"has_text": False}),
        ("[ab].*", pair[::-1], {"has_text": False}),
        ("[ab].*", pair, {}),
        ("*", TITLED, {}),
        ("*", SIGNED, {}),
    ]

    def counted(files, parts, wanted, recount):
        options = {"recount": recount, "skip_unreadable": files == "*"}
        return figures(count_layouts(posts / files, tokenizers, parts, options=options, **wanted))

    expected = [counted(*design, recount=True) for design in designs]
    for _ in range(2):
        assert [counted(*design, recount=False) for design in designs] == expected


def test_a_bare_total_counts_no_words_and_hides_none_from_a_later_run(corpus, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr("llmplan.counting.batch._count_words")
        total = int(cli("count", corpus, "--total").out)
    [later] = cli("count", corpus, "-f", "json").rows
    assert [later] == cli("count", corpus, "--recount", "-f", "json").rows
    assert later["tokens"] == total and later["words"] > 0
