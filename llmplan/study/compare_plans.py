"""What differs between a lock's own copy of its plan and the plan's file as it is now."""

import json
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

from llmplan.study.analyses import ANALYSES
from llmplan.study.checks import Check
from llmplan.study.lock import Lock
from llmplan.study.paths import PlanPaths
from llmplan.study.plan import Plan, dotted_keys


def compare_plans(lock: Lock, locked: Plan, current: Plan) -> Iterator[Check]:
    """Yield what differs in the keys that either file sets. A release may change a default."""
    old, new = locked.settings(), current.settings()
    for section in ANALYSES:
        if (section in locked.sections) != (section in current.sections):
            before = "a section" if section in locked.sections else None
            after = "a section" if section in current.sections else None
            yield Check(kind="plan", item=section, status="changed", locked=before, now=after)
    old_shares, new_shares = _shares(old), _shares(new)
    yield from _if_changed("tasks", list(old_shares), list(new_shares))
    for task in (task for task in old_shares if task in new_shares):
        yield from _if_changed(f"tasks.{task}.share", old_shares[task], new_shares[task])

    old_values, new_values = dotted_keys(old), dotted_keys(new)
    in_both = set(map(_section_of, old_values)) & set(map(_section_of, new_values))
    for key in sorted({*lock.declared, *current.declared}):
        old_value, new_value = old_values.get(key), new_values.get(key)
        if _section_of(key) in in_both and not _is_same(old_value, new_value, current.paths):
            yield from _if_changed(key, old_value, new_value)


def _is_same(old: object, new: object, paths: PlanPaths) -> bool:
    """Return whether a setting is as it was, allowing for how absolute paths are locked."""
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_is_same, old, new, repeat(paths)))
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_is_same(old[key], new[key], paths) for key in old)
    if isinstance(old, str) and isinstance(new, str):
        return paths.may_stand_for(new, old)
    return old == new


def _shares(settings: Mapping[str, Any]) -> dict[str, float]:
    return {task["name"]: task["share"] for task in settings.get("tasks", ())}


def _section_of(key: str) -> str:
    """Return `tasks.stance.design` for `tasks.stance.design.runs`."""
    return key.rpartition(".")[0]


def _if_changed(item: str, before: object, after: object) -> Iterator[Check]:
    if before != after:
        locked, now = _as_text(before), _as_text(after)
        yield Check(kind="plan", item=item, status="changed", locked=locked, now=now)


def _as_text(setting: object) -> str | None:
    if isinstance(setting, list):
        return ", ".join(str(_as_text(item)) for item in setting) or None
    return setting if isinstance(setting, str | None) else json.dumps(setting)
