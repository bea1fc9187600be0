"""Running a lock's own copy of its plan, and setting it beside today's plan and catalogue."""

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import catalogue_from, load_catalogue
from llmplan.counting.options import ExecutionOptions
from llmplan.errors import InputError
from llmplan.files import sha256_file, sha256_text
from llmplan.hub import withheld
from llmplan.notes import Importance, Note, NoteKind
from llmplan.requests.method import CountingMethod
from llmplan.requests.prompt_files import read_message_file
from llmplan.study.analyses import ON_DESIGN
from llmplan.study.checks import Check
from llmplan.study.compare import (
    compare_entries,
    compare_inputs,
    compare_results,
    compare_seeds,
    corrections,
)
from llmplan.study.compare_plans import compare_plans
from llmplan.study.lock import HASHED_AS_TEXT, Lock, LockedInput, make_lock
from llmplan.study.paths import PlanPaths
from llmplan.study.plan import Plan, lock_path
from llmplan.study.read_lock import read_lock
from llmplan.study.read_plan import parse_plan, read_plan
from llmplan.study.run import run_plan
from llmplan.study.since import catalogue_notes, changed_readings, fetched_since, version_notes
from llmplan.study.study import Study
from llmplan.units import listing
from llmplan.wording import Wording
from llmplan.yamlfile import YamlError, YamlFile

# The keys of an entry that say how many tokens a request takes, beside its text.
_OF_TOKENS = ("framing", "reasoning", "default_effort", "efforts", "lengths", "before_retiring")

PLAN_IS_GONE = NoteKind(
    Importance.CAVEAT, "{file} is not here, so only the lock's copy of the plan was used."
)
LOCK_EDITED = NoteKind(
    Importance.WARNING, "The lock has been edited or damaged since `llmplan report` wrote it."
)
PLAN_IS_BROKEN = NoteKind(Importance.WARNING, "The plan can no longer be read. {reason}")
CATALOGUE_NOT_COMPARED = NoteKind(
    Importance.WARNING, "Today's catalogue was not compared with the lock. {reason}"
)
TOKENIZER_OUT_OF_REACH = NoteKind(
    Importance.WARNING,
    "The tokenizer of {names} could not be fetched, so an estimate stood in for the lock's counts.",
    advice="Verify again once Hugging Face can be reached, after `hf auth login` if it is gated.",
)
NOT_COMPUTED = NoteKind(Importance.WARNING, "The results could not be computed again. {reason}")
NOT_CORRECTED = NoteKind(
    Importance.WARNING, "The lock cannot be computed by today's method. {reason}"
)


@dataclass
class LockFindings:
    """What has been found of one lock so far."""

    digest: str  # its start, as a report quotes it
    checks: list[Check] = field(default_factory=list)
    reasons: list[Note] = field(default_factory=list)  # for the differences
    notes: list[Note] = field(default_factory=list)

    @property
    def has_changes(self) -> bool:
        """Whether any check has failed."""
        return any(check.status == "changed" for check in self.checks)


def check_lock(path: Path, execution: ExecutionOptions) -> LockFindings:
    """Return every comparison of a lock with itself and with the study as it is now."""
    lock, digest = read_lock(path)
    found = LockFindings(lock.short_digest)
    if lock.format > 1 and lock.digest != digest:
        changed = Check(
            kind="lock", item="digest", status="changed", locked=lock.digest, now=digest
        )
        found.checks.append(changed)
        found.reasons.append(LOCK_EDITED.note())

    # A lock can be verified without today's plan, and without today's catalogue.
    todays_plan = _read_todays_plan(_plan_file(path, lock), found)
    todays_catalogue = _load_todays_catalogue(todays_plan, found)
    paths = todays_plan.paths if todays_plan else PlanPaths(path.parent)
    plan = parse_plan(YamlFile(str(path), copy.deepcopy(lock.plan)), paths, paths.locate)
    found.checks += compare_seeds(lock, plan)
    if todays_plan:
        found.checks += compare_plans(lock, plan, todays_plan)

    catalogue = catalogue_from(lock.catalogue, str(path))
    rooted = plan.rooted(catalogue, paths.locate)
    compute = partial(
        run_plan, plan, rooted, execution, method=lock.method, revisions=lock.revisions
    )
    try:
        study = compute()
    except InputError as error:
        found.checks += compare_inputs(lock.inputs, list(_inputs_today(lock, paths)))
        if not found.has_changes:
            raise _cannot_compute(path, lock, error) from error
        found.notes.append(NOT_COMPUTED.note(reason=_without_line(error)))
    else:
        _compare_with_study(lock, study, compute, found)

    if not found.has_changes:
        try:
            corrected = _with_todays_rules(rooted, todays_catalogue)
            found.checks += _corrections(lock, plan, corrected, execution)
        except InputError as error:
            found.notes.append(NOT_CORRECTED.note(reason=_without_line(error)))
    if todays_catalogue:
        found.notes += catalogue_notes(catalogue, todays_catalogue, paths)
    return found


def _plan_file(path: Path, lock: Lock) -> Path:
    """Return the plan that `report` would lock in this file, or else the one that the lock names.

    The two differ where a plan and its lock have been copied or renamed together.
    """
    named = path.parent / Path(lock.plan_file).name
    stem = path.name.removesuffix(".lock.json")
    for plan in (named, path.parent / f"{stem}.yaml", path.parent / f"{stem}.yml"):
        if os.path.isfile(plan) and lock_path(plan) == path:  # noqa: PTH113 (takes any name)
            return plan
    return named


def _read_todays_plan(path: Path, found: LockFindings) -> Plan | None:
    """Return the plan in a file, if it is there. One that cannot be read fails the check."""
    if not os.path.isfile(path):  # noqa: PTH113 (takes any name)
        found.notes.append(PLAN_IS_GONE.note(file=str(path)))
        return None
    try:
        return read_plan(path)
    except InputError as error:
        item = f"file {path.name}"
        found.checks.append(
            Check(kind="plan", item=item, status="changed", locked="valid", now="invalid")
        )
        found.reasons.append(PLAN_IS_BROKEN.note(reason=error.wording))
        return None


def _load_todays_catalogue(plan: Plan | None, found: LockFindings) -> Catalogue | None:
    try:
        return plan.load_catalogue() if plan else load_catalogue()
    except InputError as error:
        found.notes.append(CATALOGUE_NOT_COMPARED.note(reason=error.wording))
        return None


def _compare_with_study(
    lock: Lock, study: Study, compute: Callable[[], Study], found: LockFindings
) -> None:
    again = make_lock(study)
    found.checks += compare_inputs(lock.inputs, again.inputs)
    found.checks += compare_entries(lock, again)
    is_same_study = not found.has_changes
    found.checks += compare_results(lock, again)
    found.notes += version_notes(lock, again)
    fetched = fetched_since(lock, again)
    if fetched and not found.has_changes:
        # A real tokenizer moves every figure, so only its stand-in can show that one was edited.
        with withheld(fetched):
            checks = compare_results(lock, make_lock(compute()))
        found.checks += [check for check in checks if check.status == "changed"]
    if unavailable := fetched_since(again, lock):
        found.reasons.append(TOKENIZER_OUT_OF_REACH.note(names=listing(unavailable)))
    elif found.has_changes and lock.format == 1:
        found.reasons += changed_readings(study, is_only_change=is_same_study)


def _cannot_compute(path: Path, lock: Lock, error: InputError) -> InputError:
    """Return the error for a study that no longer runs, though none of its files has changed."""
    sentences: list[str | Wording] = [f"Cannot compute {path} again.", _without_line(error)]
    is_about_corpus = isinstance(error, YamlError) and error.place[:1] == ("corpus",)
    if is_about_corpus and lock.format == 1:
        sentences.append("The reading of some files has changed since llmplan 0.1.0 made the lock.")
    return InputError(Wording.joined(*sentences))


def _without_line(error: InputError) -> Wording:
    """Return an error's message. The lock's copy of the plan has no lines to point to."""
    return error.problem if isinstance(error, YamlError) else error.wording


def _corrections(
    lock: Lock, plan: Plan, catalogue: Catalogue, execution: ExecutionOptions
) -> list[Check]:
    """Return the figures that today's method gives otherwise, in a lock made by an older one."""
    if lock.method == CountingMethod.WHOLE_MESSAGES:
        return []
    if lock.results.keys().isdisjoint([*ON_DESIGN, "memory"]):
        return []
    # Of the analyses that take no requests, only that of memory has changed.
    analyses = {name: options for name, options in plan.analyses.items() if name == "memory"}
    study = run_plan(replace(plan, analyses=analyses), catalogue, execution)
    return list(corrections(lock, make_lock(study)))


def _with_todays_rules(locked: Catalogue, today: Catalogue | None) -> Catalogue:
    """Return a lock's catalogue, at its own prices, with today's framing and reasoning."""
    models = dict(locked.models)
    for id, entry in today.models.items() if today else ():
        if id in models:
            models[id] = models[id].model_copy(update={key: vars(entry)[key] for key in _OF_TOKENS})
    return replace(locked, models=models)


def _inputs_today(lock: Lock, paths: PlanPaths) -> Iterator[LockedInput]:
    """Yield those of a lock's inputs that are still there, hashed without running the study."""
    for locked in lock.inputs:
        path = paths.root / paths.locate(locked.name)
        if path.is_file():
            yield locked.model_copy(update={"sha256": _hash_as_locked(path, locked)})
        elif locked.role == "model":  # a folder, or on the Hub
            yield locked


def _hash_as_locked(path: Path, locked: LockedInput) -> str:
    if locked.role in HASHED_AS_TEXT:
        with suppress(InputError):  # a file that is no longer text differs in any case
            return sha256_text(read_message_file(path, Path()))
    return sha256_file(path)
