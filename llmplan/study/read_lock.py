"""Reading a lock, and refusing one that departs from its format or contradicts itself."""

import json
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from llmplan.errors import InputError
from llmplan.files import StrPath, read_small_text
from llmplan.options import describe
from llmplan.requests.method import CountingMethod
from llmplan.study import format_1
from llmplan.study.lock import FORMAT, Lock, digest_of

ItemT = TypeVar("ItemT", bound=Hashable)

MAX_MB = 500


class LockFile(NamedTuple):
    """A lock, and the digest of what its file holds now."""

    lock: Lock
    digest: str


def read_lock(path: StrPath) -> LockFile:
    """Return the lock in a file, or say how the file is damaged."""
    if not Path(path).exists():
        raise InputError(f"There is no file {path}. `llmplan report` writes it beside the plan.")
    data = _read_json(path)
    format = data.get("format") if isinstance(data, dict) else None
    if type(format) is not int or format < 1:
        raise _damaged(path, "it names no format")
    if format > FORMAT:
        raise InputError(
            f"{path} is in lock format {format}, from a newer llmplan, and this one reads up to "
            f"format {FORMAT}. Upgrade llmplan to verify it."
        )
    try:
        lock = Lock.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise _damaged(path, f"{where}: {describe(problem)}") from None
    if departure := next(_departures(lock), None):
        raise _damaged(path, departure)
    return LockFile(lock, digest_of(data))


def _damaged(path: StrPath, how: str) -> InputError:
    return InputError(f"{path} is not a lock as `llmplan report` writes it ({how}).")


def _read_json(path: StrPath) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # A person would read the first of two values, and Python the last.
        for key in _repeated(key for key, _ in pairs):
            raise _damaged(path, f"it has the key {key} twice")
        return dict(pairs)

    text = read_small_text(path, limit_mb=MAX_MB)
    try:
        return json.loads(
            text, object_pairs_hook=without_repeats, parse_float=_finite, parse_constant=_finite
        )
    except json.JSONDecodeError as error:
        raise _damaged(path, f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise _damaged(path, "it is nested too deeply, or has a bad number") from None


def _finite(written: str) -> float:
    number = float(written)
    if not math.isfinite(number):
        raise ValueError(written)
    return number


def _departures(lock: Lock) -> Iterator[str]:
    """Yield each way in which a lock is not as its format has it, as a clause."""
    for package in ("llmplan", "python", "numpy"):
        if not lock.versions.get(package):
            yield f"versions.{package}: is required"
    for name, _ in _repeated((file.name, file.role) for file in lock.inputs):
        yield f"`inputs` has {name} twice"
    for key in _repeated(lock.declared):
        yield f"`declared` has {key} twice"
    if lock.format == 1:
        yield from format_1.departures(lock)
        return
    for key in sorted(Lock.model_fields.keys() - lock.model_fields_set):
        yield f"{key}: is required"
    if lock.versions.get("llmplan") == format_1.RELEASE:
        yield f"versions.llmplan: {format_1.RELEASE} wrote only format 1"
    if lock.method == CountingMethod.SUMS_OF_PARTS:
        yield f"method: only format 1 has {lock.method}"


def _repeated(items: Iterable[ItemT]) -> list[ItemT]:
    return [item for item, times in Counter(items).items() if times > 1]
