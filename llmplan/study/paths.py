"""Absolute paths, which say where one person keeps their files, stay out of locks and reports."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any

from llmplan.errors import InputError


def expand_home(name: str) -> Path:
    """Return a path with `~` written out."""
    # Path.expanduser raises on a name such as '~$draft.docx', which Word makes.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def is_absolute(name: str) -> bool:
    """Return whether a path starts from the root or from a home folder."""
    return expand_home(name).is_absolute()


@dataclass
class PlanPaths:
    """The plan's folder, and short names for the files outside it that have an absolute path."""

    root: Path
    taken: set[str] = field(default_factory=set)  # names that already stand for a file
    short_names: dict[str, str] = field(default_factory=dict)  # by absolute path

    def register(self, name: str) -> str:
        """Return the name to open a file by, and give it a short name if it needs one."""
        if not is_absolute(name):
            return name
        path = Path(os.path.normpath(expand_home(name)))
        # Either of the two may be reached through a link.
        for folder in (self.root.absolute(), self.root.resolve()):
            for spelling in (path, path.parent.resolve() / path.name):
                if spelling.is_relative_to(folder):
                    return spelling.relative_to(folder).as_posix()
        parts = path.parts
        if not path.exists():  # of a pattern, only the part before the first wildcard is shortened
            parts = tuple(takewhile(lambda part: not glob.has_magic(part), parts))
        absolute = Path(*parts).as_posix()
        if absolute not in self.short_names:
            self.short_names[absolute] = self._take_shortest_ending(parts, name)
        return path.as_posix()

    def locate(self, name: str) -> str:
        """Return where a name from a lock is found: at its absolute path, or beside the lock."""
        for absolute, short in self.short_names.items():
            if (name == short or name.startswith(f"{short}/")) and Path(absolute).exists():
                return absolute + name.removeprefix(short)
        return name

    def may_stand_for(self, name: str, locked: str) -> bool:
        """Return whether one of the plan's paths, as shortened, may be a file that a lock names.

        How much of an absolute path is kept depends on where the plan lies, and one from another
        operating system is kept whole. So the two need only end alike, and then hashes decide.
        """
        path = PureWindowsPath(name)  # which reads both kinds of slash
        is_shortened = any(path.is_relative_to(short) for short in self.short_names.values())
        if not (is_shortened or path.anchor):
            return name == locked
        endings = zip(reversed(path.parts), reversed(PureWindowsPath(locked).parts), strict=False)
        return all(part == locked_part for part, locked_part in endings)

    def shortened(self, value: Any) -> Any:
        """Return text, or JSON data, with short names in place of absolute paths."""
        if not self.short_names:
            return value
        if isinstance(value, Mapping):
            return {self.shortened(key): self.shortened(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.shortened(item) for item in value]
        if isinstance(value, str):
            for absolute in sorted(self.short_names, key=len, reverse=True):
                # Not inside a longer name: /models is also in accounts/fireworks/models/glm-5p3.
                parts = re.split(rf"(?<!\w){re.escape(absolute)}", value)
                value = self.short_names[absolute].join(parts)
        return value

    def _take_shortest_ending(self, parts: tuple[str, ...], name: str) -> str:
        """Return the file's name, with as many of its folders as tell it from the others."""
        for size in range(1, len(parts)):
            ending = "/".join(parts[-size:])
            if ending not in self.taken:
                self.taken.add(ending)
                return ending
        raise InputError(f"Give {name} relative to the plan, or move it beside the plan.")
