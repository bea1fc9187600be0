import re
import shutil

import pytest

import llmplan
from llmplan.study import read_corpora
from llmplan.study.releases import REVISED_SINCE, RevisedSince
from llmplan.tokenizers import estimate

FIT = "scaling: {file: learning-curve.csv, x: examples, y: f1, by: classifier, predict: [1k, 2k]}"


def first_row(lock, analysis):
    return lock["results"][analysis]["rows"][0]


def test_a_moved_study_verifies_without_its_plan_or_overlay(study, tmp_path):
    study.report()
    study.move(tmp_path / "years" / "later")
    for name in ("plan.yaml", "overlay.yaml"):
        (study.path / name).unlink()
    done = study.verify()
    assert done.status == 0 and "verifies" in done.out
    assert "campus-gpt is no longer in the catalogue" in done.err


def test_it_always_recounts(study, monkeypatch):
    study.report()
    asked, count = [], read_corpora.count_corpus
    monkeypatch.setattr(
        read_corpora, "count_corpus", lambda o, *a, **k: asked.append(o) or count(o, *a, **k)
    )
    assert llmplan.verify_lock(study.path / "plan.lock.json", recount=False).passed
    assert [options.recount for options in asked] == [True]


def test_an_edit_fails_by_name_with_old_and_new_values(study):
    study.report()
    tokens = first_row(study.lock, "count")["tokens"]
    old = next(found["sha256"] for found in study.lock["inputs"] if found["role"] == "corpus")
    study.edit("speeches.csv", "I urge the House", "I urge the whole House")
    done = study.verify()
    assert done.status == 3
    assert f"speeches.csv was SHA-256 {old[:12]} and is now SHA-256" in done.err
    assert f"count (campus-gpt) tokens was {tokens:,} and is now {tokens + 1:,}" in done.err
    assert "speeches.csv" in done.out and "codebook.txt" not in done.out + done.err


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("speeches.csv", "001", "901", "No result moved"),
        ("speeches.csv", "party,text", "party,words", "could not be computed again"),
        ("speeches.csv", "Hindi", "Urdu", "group Hindi) was a row and is now absent"),
        ("codebook.txt", "ANSWER", "REPLY", "codebook.txt was SHA-256"),
        ("plan.yaml", "runs: 3", "runs: 5", "design.runs was 3 and is now 5"),
        ("plan.yaml", ", runs: 3", "", "design.runs was 3 and is now 1"),
        ("plan.yaml", "cost: {", "cost: {batch: true, ", "cost.batch was false and is now true"),
        ("plan.yaml", "cost:", "context:\ncost:", "context was absent"),
        ("plan.yaml", "runs: 3", "rusn: 30", "can no longer be read"),
        ("plan.yaml", "runs: 3}", "runs: 3", "not valid YAML"),
    ],
)
def test_changes_fail(study, name, old, new, says):
    study.report()
    study.edit(name, old, new)
    done = study.verify("-f", "csv")
    assert done.status == 3 and says in done.err
    assert ",changed," in done.out


def test_a_missing_or_added_file_fails_by_name(study):
    study.write("texts/a.txt", "One.")
    study.report("corpus: texts\ndesign: {prompt: codebook.txt}")
    study.write("texts/b.txt", "Two.")
    assert "texts/b.txt was absent" in study.verify().err
    (study.path / "codebook.txt").unlink()
    done = study.verify()
    assert done.status == 3
    assert "codebook.txt was SHA-256" in done.err and "is now absent" in done.err


def test_a_plan_that_was_copied_with_its_lock_is_the_one_compared(study):
    study.report()
    study.write("other.lock.json", study.read("plan.lock.json"))
    assert study.cli("verify", study.path / "other.lock.json").status == 0
    study.write("other.yaml", study.read("plan.yaml").replace("runs: 3", "runs: 5"))
    assert "design.runs was 3 and is now 5" in study.cli("verify", study.path / "other.yaml").err


@pytest.mark.parametrize("part", ["whole", "paragraph"])
def test_a_report_quotes_the_digest_that_verify_shows(study, part):
    texts, digests = [], []
    for runs in ("runs: 3", "runs: 4"):
        study.edit("plan.yaml", "runs: 3", runs)
        assert study.run("--part", part, "-o", study.path / "text.md").status == 0
        texts.append(study.read("text.md"))
        digests.append(re.search("digest ([0-9a-f]{16})", study.verify().out)[1])
    assert [[digest in text for digest in digests] for text in texts] == [
        [True, False],
        [False, True],
    ]


def test_a_study_by_two_columns_with_rows_left_out_verifies(study):
    study.edit("plan.yaml", "by: language", "by: [language, party], where: [language!=Hindi]")
    text = study.report()
    assert "by language and party" in text and "Language / party" in text
    assert "Hindi /" not in text
    assert study.verify().status == 0


def test_rewording_the_plan_changes_nothing(study):
    study.report()
    study.edit("plan.yaml", "output_tokens: 50", "output-tokens: 0.05k, pack: 1")
    study.edit("plan.yaml", "cost:", "# A comment.\ntitle: New\ncost:")
    assert study.verify().status == 0


def test_newer_prices_and_packages_are_notes(study):
    study.report()
    study.edit("overlay.yaml", "input: 0.5", "input: 0.9")
    study.relock(lambda lock: lock["versions"].update(tiktoken="0.1", llmplan="0.0.1"))
    done = study.verify()
    assert done.status == 0
    assert "campus-gpt: price.input from 0.5 to 0.9" in done.err
    assert "tiktoken 0.1 (now" in done.err


@pytest.mark.parametrize("release", [llmplan.__version__, "0.0.1"])
@pytest.mark.parametrize(("field", "step"), [("total_usd", 1e-12), ("requests", 1)])
def test_counts_and_money_match_exactly_in_any_release(study, release, field, step):
    study.report()

    def tamper(lock):
        first_row(lock, "cost")[field] += step
        lock["versions"]["llmplan"] = release

    study.relock(tamper)
    done = study.verify()
    assert done.status == 3 and f"cost (campus-gpt) {field} was" in done.err


def test_the_locked_price_is_the_one_used(study):
    study.report()
    study.relock(lambda lock: lock["catalogue"]["models"]["campus-gpt"]["price"].update(input=1))
    assert "total_usd was" in study.verify().err


@pytest.mark.parametrize(("factor", "status"), [(1.0005, 0), (1.002, 3)])
def test_fits_match_within_their_tolerance(study, factor, status):
    study.report(FIT)

    def nudge(lock):
        for row in lock["results"]["scaling"]["rows"]:
            if row["term"] == "prediction" and row["x"] == 2000:
                row["estimate"] *= factor

    study.relock(nudge)
    assert study.verify().status == status


@pytest.mark.parametrize(("release", "status"), [("0.0.1", 0), (llmplan.__version__, 3)])
def test_fields_and_keys_may_differ_only_in_another_release(study, release, status):
    study.report()

    def age(lock):
        lock["versions"]["llmplan"] = release
        lock["added_later"] = True
        for row in lock["results"]["cost"]["rows"]:
            del row["prompt_usd"]

    study.relock(age)
    assert study.verify().status == status


def test_a_refitted_estimator_revises_only_its_own_models(study, monkeypatch):
    study.edit("plan.yaml", "[campus-gpt]", "[campus-gpt, claude-haiku-4-5]")
    study.report()
    old = estimate.estimate
    monkeypatch.setattr(estimate, "estimate", lambda *a: type(c := old(*a))(*(n + 9 for n in c)))
    assert study.verify().status == 3

    monkeypatch.setattr(estimate, "fingerprint", lambda estimator: "refitted")
    study.relock(lambda lock: lock["versions"].update(llmplan="0.0.1"))
    assert study.verify().status == 3

    retired = study.lock["results"]["count"]["tokenizers"]["claude-haiku-4-5"]["sha256"]
    monkeypatch.setitem(REVISED_SINCE, "0.0.1", RevisedSince(estimators=frozenset({retired})))
    done = study.verify()
    assert done.status == 0 and "revises some of its estimates" in done.out
    assert "count (claude-haiku-4-5) tokens was" in done.err

    study.relock(lambda lock: first_row(lock, "count").update(tokens=1))
    assert study.verify().status == 3


@pytest.mark.parametrize(
    ("release", "field", "status"),
    [
        ("0.0.1", "overhead_bytes", 0),
        ("0.0.1", "kv_bytes", 3),
        ("0.0.2", "overhead_bytes", 3),
        (None, "overhead_bytes", 3),
    ],
)
def test_only_a_known_revision_excuses_an_overhead(study, monkeypatch, release, field, status):
    monkeypatch.setitem(REVISED_SINCE, "0.0.1", RevisedSince(allowances=frozenset({"memory"})))
    study.report("memory: {models: llama-3.1-70b, gpu: rtx-4090}")

    def age(lock):
        first_row(lock, "memory")[field] += 1
        lock["versions"]["llmplan"] = release or llmplan.__version__

    study.relock(age)
    assert study.verify().status == status


@pytest.mark.parametrize("model", ["campus-gpt", "claude-haiku-4-5"])
def test_another_hash_excuses_no_cost_within_a_release(study, model):
    study.edit("plan.yaml", "[campus-gpt]", f"[{model}]")
    study.report()

    def tamper(lock):
        lock["results"]["cost"]["tokenizers"][model].update(sha256="0" * 64, exact=False)
        first_row(lock, "cost")["total_usd"] *= 2

    study.relock(tamper)
    done = study.verify()
    assert done.status == 3 and f"Changed: cost ({model}) total_usd was" in done.err


def test_a_tokenizer_that_ships_with_llmplan_never_had_a_stand_in(study):
    study.report()

    def approximate(lock):
        stand_in = {"name": "unknown", "sha256": "0" * 64, "exact": False}
        lock["results"]["count"]["tokenizers"]["campus-gpt"] = stand_in
        first_row(lock, "count")["tokens"] += 9

    study.relock(approximate)
    assert study.verify().status == 3


@pytest.mark.parametrize(
    ("analysis", "field", "factor", "status"),
    [
        ("languages", "premium_high", 1.05, 0),
        ("languages", "premium_high", 2, 3),
        ("languages", "premium", 1.05, 3),
        ("cost", "total_usd_high", 1.05, 3),
        ("memory", "total_bytes_high", 1.05, 3),
        ("count", "tokens", 1 + 1e-9, 3),
    ],
)
def test_another_numpy_may_only_nudge_a_range_that_it_drew(
    study, root, analysis, field, factor, status
):
    shutil.copy(root / "examples" / "survey-items.csv", study.path)
    study.edit("plan.yaml", "runs: 3}", "scale_to: 1k}\nmemory: {models: llama-3.1-8b}")
    translations = "languages: {parallel: survey-items.csv, by: language, align: item}"
    study.edit("plan.yaml", "cost:", f"{translations}\ncost:")
    study.report()

    def age(lock):
        lock["results"][analysis]["rows"][-1][field] *= factor
        lock["versions"]["numpy"] = "1.0"

    study.relock(age)
    assert study.verify().status == status


def test_a_declared_key_outside_any_section_is_passed_over(study):
    study.report()
    study.relock(lambda lock: lock["declared"].append("catalogue"))
    assert study.verify().status == 0


def test_the_rent_of_a_gpu_is_money_too(study):
    study.report(
        "design: {documents: 9, tokens_per_document: 99}\n"
        "hours: {models: llama-3.1-8b, gpu: h100, usd_per_gpu_hour: 2}"
    )
    rent = first_row(study.lock, "hours")["total_usd"]
    study.relock(lambda lock: first_row(lock, "hours").update(total_usd=rent * (1 + 1e-9)))
    assert study.verify().status == 3
