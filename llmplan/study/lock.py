"""`plan.lock.json`: what a report was computed from, and what came out.

Every later release must read this format. Add keys if need be, but never change what one means.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from llmplan.files import sha256_text
from llmplan.provenance import installed_versions
from llmplan.requests.design import Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.read_template import WrittenTemplate
from llmplan.result import Result
from llmplan.study.analyses import ANALYSES, InputRole
from llmplan.study.paths import is_absolute
from llmplan.study.plan import dotted_keys
from llmplan.study.study import Study
from llmplan.tokenizers.load import fingerprint

# Format 2 adds `method`, `revisions`, `digest`, tasks, and the roles `messages` and `examples`. A
# reader of format 1 would pass over them, and then find other figures.
FORMAT = 2
DIGEST_SHOWN = 16  # hexadecimal digits, in a report and by `verify`

# The roles of the files whose hash is that of their text, whatever their line ends.
HASHED_AS_TEXT = ("prompt", "system", "messages", "schema")

Value = bool | int | float | str | None
LockedRow = dict[str, Value]
Commit = Annotated[str, Field(pattern="^[0-9a-f]+$")]

# Libraries that only make counting faster, and are used or not as the machine allows.
_ACCELERATORS = frozenset({"fastokens", "dask", "distributed"})
# The endings of the fields that hold advice. That is no result of the plan: it draws on the whole
# catalogue, and on each release's judgement.
_ADVICE = ("fits_with", "_saving_usd", "batch_files")
_SHIPPED_COUNTS = "shipped counts"  # llmplan's own table of languages, and no input of the study


class LockPart(BaseModel):
    """A part of a lock. Keys that a later release adds are passed over."""

    model_config = ConfigDict(frozen=True, extra="ignore", strict=True, defer_build=True)


class LockedInput(LockPart):
    """A file that the study read."""

    role: InputRole
    name: str
    sha256: str


class LockedTokenizer(LockPart):
    """What counted one model's tokens."""

    name: str
    sha256: str
    exact: bool  # if not, the hash covers llmplan's estimator, which a later release may refit


class LockedResult(LockPart):
    """The figures of one analysis."""

    tokenizers: dict[str, LockedTokenizer]  # by model, as the rows name it
    rows: list[LockedRow]


class Lock(LockPart):
    """A whole lock. The defaults are for the keys that format 1 lacks."""

    format: int
    digest: str = ""
    method: Annotated[CountingMethod, Field(strict=False)] = CountingMethod.SUMS_OF_PARTS
    plan_file: str
    plan: dict[str, Any]
    declared: list[str]  # the keys that the plan file set; the others are defaults
    inputs: list[LockedInput]
    catalogue: dict[str, dict[str, dict[str, Any]]]
    revisions: dict[str, Commit] = {}  # by Hugging Face repository
    seeds: dict[str, int]
    versions: dict[str, str]
    results: dict[str, LockedResult]

    @property
    def short_digest(self) -> str:
        """The start of the digest, by which a report names its lock."""
        return self.digest[:DIGEST_SHOWN]

    def as_bytes(self) -> bytes:
        """Return the content of the lock's file."""
        text = json.dumps(self.model_dump(), indent=2, ensure_ascii=False, allow_nan=False)
        return f"{text}\n".encode(errors="backslashreplace")


def make_lock(study: Study) -> Lock:
    """Return the lock of a study that has been run."""
    plan = study.plan
    settings = plan.settings()
    packages = {name for result in study.results.values() for name in result.provenance.packages}
    lock = Lock(
        format=FORMAT,
        method=study.method,
        plan_file=Path(plan.file.name).name,
        plan=settings,
        declared=sorted(plan.declared),
        inputs=list(dict.fromkeys(_inputs(study))),
        catalogue=_catalogue_entries(study),
        revisions=dict(sorted(study.revisions.items())),
        seeds=seeds_in(settings),
        versions=installed_versions(sorted((packages | {"numpy"}) - _ACCELERATORS)),
        results={
            section: LockedResult(tokenizers=_tokenizers(study, section), rows=_rows(result))
            for section, result in study.results.items()
        },
    )
    data = plan.paths.shortened(lock.model_dump())
    return Lock.model_validate(data | {"digest": digest_of(data)})


def digest_of(data: Mapping[str, Any]) -> str:
    """Return the SHA-256 of all that a lock holds but its digest, whatever the file's layout."""
    content = {key: value for key, value in data.items() if key != "digest"}
    return sha256_text(json.dumps(content, sort_keys=True, separators=(",", ":")))


def seeds_in(settings: Mapping[str, Any]) -> dict[str, int]:
    """Return the seeds among a plan's settings, by section."""
    by_key = dotted_keys(settings)
    # A design's seed is the provider's, and draws nothing here.
    seeded = [key for key in by_key if key.endswith(".seed") and not key.endswith("design.seed")]
    return {key.removesuffix(".seed"): by_key[key] for key in seeded}


def _rows(result: Result[Any]) -> list[LockedRow]:
    rows = []
    for record in result.records():
        row = {key: value for key, value in record.items() if not key.endswith(_ADVICE)}
        if "tokenizer" in row:
            row["tokenizer"] = _without_folder(row["tokenizer"])
        rows.append(row)
    return rows


def _without_folder(tokenizer: str) -> str:
    return Path(tokenizer).name if is_absolute(tokenizer) else tokenizer


def _inputs(study: Study) -> Iterator[LockedInput]:
    """Yield each file that was read, in the role in which it was first read."""
    of_designs = [
        file for run in (*study.runs, *study.varied_runs) for file in _files_of(run.design)
    ]
    for section, result in study.results.items():
        if template_of := ANALYSES[section].template:
            of_designs += _files_of_template(template_of(result))
    yield from of_designs
    seen = {_SHIPPED_COUNTS, *(file.name for file in of_designs)}
    # A prompt among a corpus's files is listed twice, since it is hashed in two ways.
    for counted in filter(None, [study.counted, *(run.design.counted for run in study.runs)]):
        for name, sha256 in counted.hashes.items():
            seen.add(name)
            yield LockedInput(role="corpus", name=name, sha256=sha256)
    for section, result in study.results.items():
        for name, sha256 in result.provenance.inputs.items():
            if name not in seen:
                seen.add(name)
                yield LockedInput(role=ANALYSES[section].input_role, name=name, sha256=sha256)


def _files_of_template(written: WrittenTemplate) -> Iterator[LockedInput]:
    for role, text in written.files.texts.items():
        yield LockedInput(role=role, name=text.name, sha256=text.sha256)
    if examples := written.examples:
        yield LockedInput(role="examples", name=examples.name, sha256=examples.sha256)


def _files_of(design: Design) -> Iterator[LockedInput]:
    yield from _files_of_template(design.written)
    if design.pilot and design.options.pilot:
        name = Path(design.options.pilot).as_posix()
        yield LockedInput(role="pilot", name=name, sha256=design.pilot.sha256)


def _tokenizers(study: Study, section: str) -> dict[str, LockedTokenizer]:
    if section == "languages":
        return _tokenizers_of_languages(study.results[section])
    if not study.tokenizes:
        return {}
    return {
        model.name: LockedTokenizer(
            name=model.tokenizer.estimator or _without_folder(model.tokenizer.name),
            sha256=fingerprint(model.tokenizer),
            exact=model.tokenizer.exact,
        )
        for model in study.models.get(section, ())
    }


def _tokenizers_of_languages(result: Result[Any]) -> dict[str, LockedTokenizer]:
    """Return the tokenizers behind premiums, which may come from llmplan's table unloaded."""
    tokenizers = {}
    for row in result.rows:
        sha256 = result.provenance.tokenizers[row.tokenizer]
        exact = row.accuracy == "exact"
        if not exact:  # an estimate changes with the table too
            sha256 = sha256_text(sha256 + result.provenance.inputs.get(_SHIPPED_COUNTS, ""))
        name = _without_folder(row.tokenizer)
        tokenizers[row.model] = LockedTokenizer(name=name, sha256=sha256, exact=exact)
    return tokenizers


def _catalogue_entries(study: Study) -> dict[str, Any]:
    """Return the entries that gave figures, and those through which the plan's names reach them."""
    catalogue = study.catalogue
    used = [result.provenance.catalogue for result in study.results.values()]
    models = {id for entries in used for id in entries.get("models", ())}
    for options in (
        *study.plan.analyses.values(),
        *(each.options for each in study.plan.conditions),
    ):
        models |= {catalogue.find_model(name) for name in vars(options).get("models", ())}
    gpus = {id for entries in used for id in entries.get("gpus", ())}
    # In the catalogue's order, which settles who owns a shared alias.
    listed = [id for id in catalogue.models if id in models]
    models |= {model.id for section in study.models.values() for model in section if model.entry}
    from_genai_prices = sorted(id for id in models if id and id not in catalogue.models)
    return catalogue.extract(models=[*listed, *from_genai_prices], gpus=sorted(gpus))
