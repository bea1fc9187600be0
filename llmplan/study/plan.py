"""A plan: its tasks, and the options of each analysis that takes no design."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.files import StrPath
from llmplan.options import Options
from llmplan.study.analyses import ANALYSES, ON_CORPUS, ON_DESIGN
from llmplan.study.keys import SECTIONS, CorpusSection, TopLevelKeys
from llmplan.study.layers import Layer
from llmplan.study.paths import PlanPaths
from llmplan.study.tasks import Condition, Task, at_its_line, section_settings
from llmplan.wording import Wording
from llmplan.yamlfile import YamlError, YamlFile


@dataclass(frozen=True)
class Plan:
    """A plan file, read and checked."""

    file: YamlFile
    paths: PlanPaths
    top: TopLevelKeys
    corpus: CorpusSection  # the plan's own, which a task may change
    analyses: Mapping[str, Options]  # by section, those that take no design
    layers: Mapping[str, Layer]  # the keys of `corpus` and of those analyses
    tasks: Sequence[Task]
    variations: Mapping[str, Sequence[Task]]  # the tasks again, for each variant under `cost.vary`
    # By section, the keys that also hold for the sum of all tasks, such as a budget.
    for_whole_study: Mapping[str, Mapping[str, object]]

    @property
    def root(self) -> Path:
        """The plan's folder, where its paths start."""
        return self.paths.root

    @property
    def has_tasks(self) -> bool:
        """Whether the plan lists tasks, as against being one."""
        return self.tasks[0].name is not None

    @property
    def sections(self) -> list[str]:
        """The plan's analyses, in the order of the lock and of the report."""
        return [
            name
            for name in ANALYSES
            if name in self.analyses or any(name in task.layers for task in self.tasks)
        ]

    @property
    def conditions(self) -> list[Condition]:
        """The designs of all the tasks, with those under `cost.vary`."""
        tasks = [task for tasks in (self.tasks, *self.variations.values()) for task in tasks]
        return [condition for task in tasks for condition in task.conditions]

    @property
    def corpora(self) -> list[str]:
        """The files, folders and patterns that are read as text, translations included."""
        corpora = [self.corpus, *(task.corpus for task in self.tasks)]
        names = [name for corpus in corpora for name in corpus.corpus]
        for section, options in self.analyses.items():
            if ANALYSES[section].borrows:
                names += vars(options)["corpus"]
        if languages := self.analyses.get("languages"):
            names += vars(languages)["parallel"]
        return list(dict.fromkeys(names))

    @property
    def declared(self) -> set[str]:
        """Each key that is set, such as `design.runs`."""
        owners = {"": self.layers}
        if self.has_tasks:
            owners |= {f"tasks.{task.name}.": task.layers for task in self.tasks}
        else:
            owners[""] = {**self.layers, **self.tasks[0].layers}
        declared = {
            f"{opening}{section}.{key}"
            for opening, layers in owners.items()
            for section, layer in layers.items()
            for key in layer
        }
        for section, whole_study in self.for_whole_study.items():
            declared |= {f"{section}.{key}" for key in whole_study}
        return declared

    def with_options(self, section: str, **values: object) -> "Plan":
        """Return the plan with some options of one analysis changed, in every task."""
        if section in ON_DESIGN:
            return replace(
                self, tasks=[task.with_options(section, **values) for task in self.tasks]
            )
        changed = self.analyses[section].model_copy(update=values)
        return replace(self, analyses={**self.analyses, section: changed})

    def settings(self) -> dict[str, Any]:
        """Return the plan as JSON data, with every default written out and no absolute path."""
        sections = {
            name: section_settings(name, options) for name, options in self.analyses.items()
        }
        sections["corpus"] = section_settings("corpus", self.corpus)
        if not self.has_tasks:
            sections |= self.tasks[0].settings()
        data = self.top.settings() | {name: sections[name] for name in SECTIONS if name in sections}
        for name, keys in self.for_whole_study.items():
            if keys:
                data[name] = {**data.get(name, {}), **keys}
        if self.has_tasks:
            data["tasks"] = [_task_settings(task, sections["corpus"]) for task in self.tasks]
        shortened: dict[str, Any] = self.paths.shortened(data)
        return shortened

    def load_catalogue(self, further: Sequence[StrPath] = ()) -> Catalogue:
        """Return the catalogue with the plan's own overlays, and any further ones over them."""
        for position, name in enumerate(self.top.catalogue):
            if not (self.root / name).is_file():
                raise self.file.error(("catalogue", position), f"there is no file {name}.")
        catalogue = load_catalogue([*(self.root / name for name in self.top.catalogue), *further])
        return self.rooted(catalogue, self.paths.register)

    def rooted(self, catalogue: Catalogue, locate: Callable[[str], str]) -> Catalogue:
        """Return the catalogue with its local tokenizers found from the plan's folder."""
        models = dict(catalogue.models)
        for id, entry in catalogue.models.items():
            if entry.tokenizer and (located := locate(entry.tokenizer)) != entry.tokenizer:
                models[id] = entry.model_copy(update={"tokenizer": located})
        return replace(catalogue, models=models, root=self.root)

    @contextmanager
    def errors_in(self, section: str, key: str = "") -> Iterator[None]:
        """Give any error of an analysis that takes no design the line that caused it."""
        layer = self.layers.get(section, {})
        if section in ON_CORPUS or (section in ANALYSES and ANALYSES[section].borrows):
            layer = self.layers["corpus"] | layer
        try:
            yield
        except InputError as error:
            raise at_its_line(self.file, error, section, layer, key) from error

    @contextmanager
    def errors_of(
        self, task: Task, condition: Condition, section: str | None = None, key: str = ""
    ) -> Iterator[None]:
        """Give any error of one design the line that caused it, and its task's name."""
        try:
            yield
        except InputError as error:
            section = section or condition.section or "design"
            located = at_its_line(self.file, error, section, condition.layer, key)
            if task.name is None or not isinstance(located, YamlError):
                raise located from error
            raise self._in_task(task, error, located) from error

    def _in_task(self, task: Task, error: InputError, located: YamlError) -> InputError:
        """Return an error with its task's name. One that no key caused gets the task's own line."""
        names = [each.name for each in self.tasks]
        place = located.place
        if error.about in names:
            place = ("tasks", names.index(error.about), "name")
        elif len(place) == 1:
            place = ("tasks", names.index(task.name))
        message = Wording("in the task {task}: {problem}", task=task.name, problem=located.problem)
        return self.file.error(place, message)


def lock_path(plan: StrPath) -> Path:
    """Return where a plan's lock goes: plan.lock.json for plan.yaml."""
    return Path(plan).with_suffix(".lock.json")


def dotted_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return a plan's settings under the names that `Plan.declared` gives them."""
    owners = {"": settings} | {f"tasks.{task['name']}.": task for task in settings.get("tasks", ())}
    return {
        f"{opening}{section}.{key}": value
        for opening, owner in owners.items()
        for section in SECTIONS
        for key, value in owner.get(section, {}).items()
    }


def _task_settings(task: Task, plans_corpus: Mapping[str, object]) -> dict[str, Any]:
    """Return a task in full, so that it inherits nothing from the plan when a lock is read."""
    settings = task.settings()
    settings["corpus"] = dict.fromkeys(plans_corpus) | settings["corpus"]
    if "cost" in settings:
        settings["cost"].setdefault("budget", None)
    return {"name": task.name, "share": task.share, **settings}
