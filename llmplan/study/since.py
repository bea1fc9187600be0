"""Notes on what has changed around a study since it was locked: software, prices and readers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.entry import Entry
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.provenance import SHORT_HASH
from llmplan.study.lock import Lock
from llmplan.study.paths import PlanPaths
from llmplan.study.study import Study
from llmplan.tokenizers.estimate import UNKNOWN
from llmplan.units import listing

OTHER_VERSIONS = NoteKind(Importance.DETAIL, "The lock was made with {versions}.")
REVISION_IS_GONE = NoteKind(
    Importance.CAVEAT, "{repo} no longer has the revision {locked}, so {now} was used."
)
ENTRY_REMOVED = NoteKind(
    Importance.CAVEAT, "{id} is no longer in the catalogue. The lock's own copy was used."
)
ENTRY_CHANGED = NoteKind(
    Importance.CAVEAT,
    "The catalogue has since changed {id}: {changes}. The lock's own copy was used.",
)
READING_CHANGED = NoteKind(
    Importance.WARNING, "The reading has changed since the lock was made. {now} {before}"
)
ONLY_READING_CHANGED = NoteKind(
    Importance.WARNING,
    "The files and the plan are unchanged, so that is the reason for the difference.",
    advice="`llmplan report` locks today's figures, and llmplan 0.1.0 can check the old ones.",
)
CAUSE_NOT_KNOWN = NoteKind(
    Importance.WARNING,
    "The files and the plan are unchanged. So either the lock has been edited, or a file is now "
    "read otherwise than llmplan 0.1 read it.",
    advice="Verifying it with llmplan 0.1.0 shows which.",
)


def version_notes(locked: Lock, now: Lock) -> Iterator[Note]:
    """Yield which packages and Hugging Face repositories are not at the lock's versions."""
    upgraded = [
        f"{package} {version} (now {now.versions[package]})"
        for package, version in locked.versions.items()
        if now.versions.get(package, version) != version
    ]
    if upgraded:
        yield OTHER_VERSIONS.note(versions=listing(upgraded))
    for repo, commit in locked.revisions.items():
        used = now.revisions.get(repo, commit)
        if used != commit:
            yield REVISION_IS_GONE.note(
                repo=repo, locked=commit[:SHORT_HASH], now=used[:SHORT_HASH]
            )


def fetched_since(earlier: Lock, later: Lock) -> list[str]:
    """Return the tokenizers that gave `later` its counts, where `earlier` had only a stand-in."""
    names = set()
    for section in earlier.results.keys() & later.results.keys():
        before, after = earlier.results[section].tokenizers, later.results[section].tokenizers
        for model in before.keys() & after.keys():
            if before[model].name == UNKNOWN and after[model].exact:
                names.add(after[model].name)
    return sorted(names)


def changed_readings(study: Study, *, is_only_change: bool) -> Iterator[Note]:
    """Yield each way in which the study's files were read otherwise than llmplan 0.1 read them."""
    changed = [note for note in study.notes if note.kind.in_release_0_1]
    for note in changed:
        finding = replace(note, kind=replace(note.kind, advice="")).for_terminal
        yield READING_CHANGED.note(now=finding, before=note.kind.in_release_0_1)
    if is_only_change:
        yield (ONLY_READING_CHANGED if changed else CAUSE_NOT_KNOWN).note()


def catalogue_notes(locked: Catalogue, today: Catalogue, paths: PlanPaths) -> Iterator[Note]:
    """Yield what has become of the models and GPUs that a lock copied from the catalogue."""
    for id in locked.models:
        with suppress(InputError):  # genai-prices has dropped it
            today = today.including(id)
    yield from _entry_notes(locked.models, today.models, paths)
    yield from _entry_notes(locked.gpus, today.gpus, paths)


def _entry_notes(
    locked: Mapping[str, Entry], today: Mapping[str, Entry], paths: PlanPaths
) -> Iterator[Note]:
    for id, entry in locked.items():
        if id not in today:
            yield ENTRY_REMOVED.note(id=id)
            continue
        before = _flattened(paths.shortened(entry.as_data()))
        after = _flattened(paths.shortened(today[id].as_data()))
        prices_first = sorted(before | after, key=lambda key: not key.startswith("price"))
        changes = [
            f"{key} from {before.get(key, 'none')} to {after.get(key, 'none')}"
            for key in prices_first
            if key in before or key.startswith("price")  # a release may add facts of other kinds
            if before.get(key) != after.get(key) and key not in ("checked", "aliases", "source")
        ]
        if changes:
            yield ENTRY_CHANGED.note(id=id, changes=listing(changes, most=4))


def _flattened(data: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """Return nested data under dotted keys, such as `price.batch.input`."""
    flat: dict[str, object] = {}
    for key, value in data.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
