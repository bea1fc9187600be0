"""Reading `plan.yaml`, so that each mistake is given its line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from llmplan.cost.options import CheckedVariations
from llmplan.errors import InputError
from llmplan.files import StrPath
from llmplan.options import Dollars, Options
from llmplan.study import keys
from llmplan.study.analyses import ANALYSES, ON_DESIGN
from llmplan.study.keys import SECTIONS, CorpusSection, TopLevelKeys
from llmplan.study.layers import (
    TOP,
    Layer,
    WrittenValue,
    laid_over,
    read_layer,
    values_of,
    where_it_belongs,
)
from llmplan.study.paths import PlanPaths, is_absolute
from llmplan.study.plan import Plan
from llmplan.study.read_tasks import spread_out, validate, written_tasks
from llmplan.study.variations import check_one_currency, varied_keys
from llmplan.yamlfile import YamlFile, read_yaml

VERSION = 1


class _WholeStudyKeys(Options):
    """The keys under `cost` that are about the sum of all the tasks."""

    budget: Dollars | None = None
    vary: CheckedVariations | None = None


def read_plan(path: StrPath, flags: Mapping[str, Layer] | None = None) -> Plan:
    """Return the plan in a file. `flags` are keys from a command line, by section."""
    if not Path(path).exists():
        raise InputError(f"There is no file {path}. `llmplan init CORPUS` writes a plan.")
    if Path(path).name.lower().endswith(".lock.json"):
        raise InputError(f"{path} is a lock, for `llmplan verify`. Name the plan instead.")
    paths = PlanPaths(Path(path).parent)
    return parse_plan(read_yaml(path), paths, paths.register, flags)


def parse_plan(
    file: YamlFile,
    paths: PlanPaths,
    locate: Callable[[str], str],
    flags: Mapping[str, Layer] | None = None,
) -> Plan:
    """Return the plan that a file's data give. `locate` turns a written path into one to open.

    A section among the `flags` lies over the plan's, and is added if the plan lacks it.
    """
    flags = flags or {}
    _check_version(file)
    known = [*TopLevelKeys.model_fields, *SECTIONS, "tasks"]
    for key in file.data:
        if key not in known:
            raise file.error((key,), f"unknown key {key!r}.{where_it_belongs(key, known, TOP)}")
    top = {
        key: WrittenValue(file.data[key], (key,))
        for key in TopLevelKeys.model_fields
        if key in file.data
    }
    layers = {
        name: read_layer(file, name, file.data[name], (name,))
        for name in SECTIONS
        if name in file.data
    }
    written = written_tasks(file)
    cost = laid_over(layers.get("cost", {}), flags.get("cost", {}))
    of_whole = {key: cost[key] for key in _WholeStudyKeys.model_fields if key in cost}
    whole_study = validate(file, _WholeStudyKeys, of_whole, "cost")
    varied = varied_keys(whole_study.vary, cost["vary"].place) if whole_study.vary else {}
    by_owner = [layers, *(task.layers for task in written), flags, *varied.values()]
    every_layer = [top, *(layer for owner in by_owner for layer in owner.values())]
    _locate_paths(file, every_layer, paths, locate)
    top_keys = file.validate(TopLevelKeys, values_of(top))

    # An analysis that one task has is run on them all, or the study's total would leave some out.
    on_design = [name for name in ON_DESIGN if any(name in owner for owner in by_owner)]
    tasks = [spread_out(file, task, layers, on_design, flags) for task in written]
    variations = {
        name: [spread_out(file, task, layers, ["cost"], _over(flags, its_keys)) for task in written]
        for name, its_keys in varied.items()
    }
    check_one_currency(file, tasks)
    own_layers = {name: laid_over({}, layers[name]) for name in layers if name not in keys.PER_TASK}
    own_layers.setdefault("corpus", {})
    corpus = validate(file, CorpusSection, own_layers["corpus"], "corpus")
    if corpus.corpus:
        own_layers.setdefault("count", {})
    elif "count" in own_layers:
        raise file.error(("count",), "count needs a corpus. Name its files under corpus.paths.")
    analyses = {
        name: _analysis(file, name, layers | own_layers, corpus)
        for name in ANALYSES
        if name in own_layers
    }
    if not (analyses or on_design):
        raise file.error((), f"nothing to do. Name a corpus, or add {', '.join(ANALYSES)}.")
    for_whole_study = {"cost": whole_study.settings()}
    return Plan(
        file, paths, top_keys, corpus, analyses, own_layers, tasks, variations, for_whole_study
    )


def _over(flags: Mapping[str, Layer], varied: Mapping[str, Layer]) -> dict[str, Layer]:
    """Return a command's flags with the keys of one variant laid over them."""
    return {
        name: laid_over(flags.get(name, {}), varied.get(name, {})) for name in {*flags, *varied}
    }


def _check_version(file: YamlFile) -> None:
    if not isinstance(file.data, dict) or "version" not in file.data:
        raise file.error((), f"a plan starts with `version: {VERSION}`. `llmplan init` writes one.")
    if str(file.data["version"]) != str(VERSION):
        raise file.error(
            ("version",),
            f"this llmplan reads plans of version {VERSION}, not {file.data['version']}. If the "
            "plan is for a newer llmplan, upgrade.",
        )


def _analysis(
    file: YamlFile, name: str, layers: Mapping[str, Layer], corpus: CorpusSection
) -> Options:
    """Return the options of an analysis that takes no design."""
    analysis = ANALYSES[name]
    shared: Layer = {}
    if analysis.takes == "corpus":
        shared = layers["corpus"]
    elif corpus.approximate and "approximate" in analysis.options.model_fields:
        shared = {"approximate": layers["corpus"]["approximate"]}
    for section, borrowed in analysis.borrows.items():
        written = layers.get(section, {})
        shared = shared | {key: written[key] for key in written if key in borrowed}
    return validate(file, analysis.options, laid_over(shared, layers[name]), name)


def _locate_paths(
    file: YamlFile, layers: Sequence[Layer], paths: PlanPaths, locate: Callable[[str], str]
) -> None:
    """Replace each path in these layers with the one to open."""
    found = [
        (key, written, names)
        for layer in layers
        for key, written in _with_own_keys(layer)
        if (names := _paths_in(file, key, written))
    ]
    # All the relative names come first, so that no file outside the folder is given one of them.
    paths.taken |= {name for _, _, names in found for name in names if not is_absolute(name)}
    for key, written, names in found:
        located = [locate(name) for name in names]
        written.value = (
            located[0] if isinstance(written.value, str) and key != "models" else located
        )
        written.own_keys = {locate(name): own for name, own in written.own_keys.items()}


def _with_own_keys(layer: Layer) -> Iterator[tuple[str, WrittenValue]]:
    """Yield a layer's keys, and those that it gives to single models."""
    for key, written in layer.items():
        yield key, written
        for own in written.own_keys.values():
            yield from own.items()


def _paths_in(file: YamlFile, key: str, written: WrittenValue) -> list[str]:
    """Return what may be paths in a key's value. One of another type is left to validation."""
    names = written.value if isinstance(written.value, list) else [written.value]
    may_hold_paths = key in keys.PATH_KEYS or key == "catalogue"
    if not (may_hold_paths and all(isinstance(name, str) for name in names)):
        return []
    if any("\0" in name for name in names):
        raise file.error(written.place, f"{key} is not a name.")
    if key == "models":
        return [part.strip() for name in names for part in name.split(",")]
    return names
