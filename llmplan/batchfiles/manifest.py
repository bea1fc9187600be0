"""A batch folder's `manifest.json` and `index.csv`.

Every later release must read these. Add keys and columns if need be, but never change what one
means. The manifest's `format` is the version of both.
"""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from llmplan.batchfiles.request import Api
from llmplan.corpus import formats
from llmplan.errors import InputError
from llmplan.files import read_small_text
from llmplan.options import describe

FORMAT = 1
MANIFEST_NAME = "manifest.json"
INDEX_NAME = "index.csv"
MAX_MB = 50

# The index has a line for each document in each request, in the order of the requests. Runs and
# chunks count from 1, and `position` is the document's place in the corpus, from 1 too.
INDEX_COLUMNS = ("custom_id", "id", "group", "run", "chunk", "position")
PROMPT_COLUMN = "prompt"  # follows those where a task has crossed prompts, and names their files


class ManifestPart(BaseModel):
    """A part of a manifest. Keys that a later release adds are passed over."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True, allow_inf_nan=False)


class RequestFile(ManifestPart):
    """One file of requests."""

    name: str
    requests: int
    input_tokens: int
    bytes: int
    sha256: str


class PlannedFigures(ManifestPart):
    """What the requests in a folder were expected to use, over all its files."""

    date: str  # the day whose prices apply, as YYYY-MM-DD
    accuracy: str  # `exact` or `estimate`
    requests: int
    input_tokens: int  # cached ones included
    input_tokens_low: int
    input_tokens_high: int
    cached_tokens: int
    output_tokens: int  # reasoning included
    output_tokens_low: int
    output_tokens_high: int
    reasoning_tokens: int
    # These are None for a model that has no price.
    total_usd: float | None
    total_usd_low: float | None
    total_usd_high: float | None


class Manifest(ManifestPart):
    """What a batch folder holds, and what it was written from."""

    format: int
    llmplan: str  # the version that wrote it
    api: Api
    model: str  # its id in `catalogue`, which may not be the name in the lines
    task: str | None
    files: list[RequestFile]
    planned: PlannedFigures
    settings: dict[str, Any]
    inputs: dict[str, str]  # each file's SHA-256, by its name
    catalogue: dict[str, Any]  # the model's entry, laid out as in an overlay

    def setting(self, name: str) -> Any:
        """Return one of the design's options. Crossed prompts have a design each, and share it."""
        return self.settings.get("designs", [self.settings])[0].get(name)

    def as_bytes(self) -> bytes:
        """Return the content of the manifest's file."""
        text = json.dumps(self.model_dump(), indent=2, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")


def name_as_written(path: Path) -> str:
    """Return the name that a manifest has for a file, which may have been compressed since."""
    return path.stem if formats.compression(path.name) else path.name


def read_manifest(folder: Path) -> Manifest:
    """Return a batch folder's manifest, or say how it is damaged."""
    path = folder / MANIFEST_NAME
    damaged = f"{path} is not a manifest as `llmplan requests` writes it"
    try:
        data = json.loads(read_small_text(path, limit_mb=MAX_MB))
    except (RecursionError, ValueError):
        raise InputError(f"{damaged}: it is not valid JSON.") from None
    format = data.get("format") if isinstance(data, dict) else None
    if type(format) is not int or format < 1:
        raise InputError(f"{damaged}: it names no format.")
    if format > FORMAT:
        raise InputError(
            f"{path} is in format {format}, from a newer llmplan, and this one reads up to format "
            f"{FORMAT}. Upgrade llmplan to read it."
        )
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"{damaged} ({where}: {describe(problem)}).") from None
