"""The files that were sent: a folder from `llmplan requests`, or anyone's files of requests."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from llmplan.batchfiles.manifest import (
    INDEX_NAME,
    MANIFEST_NAME,
    Manifest,
    name_as_written,
    read_manifest,
)
from llmplan.batchfiles.read.lines import JsonLine, json_lines, open_json
from llmplan.batchfiles.read.requests import is_request
from llmplan.batchfiles.read.results import is_result
from llmplan.corpus.log import FILES_NAMED, ReadLog
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import listing
from llmplan.wording import Wording

CHANGED_SINCE = NoteKind(
    Importance.WARNING,
    "{file} has changed since `llmplan requests` wrote it, so the plan may be for other requests.",
)


@dataclass(eq=False)
class SentBatch:
    """Files of requests that belong together."""

    files: list[CorpusFile] = field(default_factory=list)
    # These are None unless `llmplan requests` wrote the files.
    folder: Path | None = None
    manifest: Manifest | None = None

    @property
    def paths(self) -> list[Path]:
        """Every file of the batch, none of which an output may replace."""
        paths = [file.path for file in self.files if file.path]
        if self.folder and self.manifest:
            names = [MANIFEST_NAME, INDEX_NAME, *(file.name for file in self.manifest.files)]
            paths += [self.folder / name for name in names]
        return paths

    def lines(self) -> Generator[JsonLine, None, None]:
        """Yield every request, or raise an `InputError` at a line that is not one."""
        for file in self.files:
            for line in json_lines(file):
                if not is_request(line) or is_result(line):
                    message = Wording(
                        "{place} is not a batch request. {--requests} takes what was sent.",
                        place=line.place,
                    )
                    raise InputError(message, about=file.typed_name)
                yield line

    def first_line(self) -> JsonLine | None:
        """Return the first request, or None if there is none."""
        with closing(self.lines()) as lines:
            return next(lines, None)

    def first_model_name(self) -> str | None:
        """Return the model that the first request names, if it names one."""
        first = self.first_line()
        return model_name_in(first) if first else None

    def changes(self, hashes: dict[str, str]) -> Iterator[Note]:
        """Yield a note for each file that is no longer as its manifest has it."""
        written = {file.sha256 for file in self.manifest.files} if self.manifest else set()
        for file in self.files:
            if written and hashes[file.file] not in written and _unpacked_hash(file) not in written:
                yield CHANGED_SINCE.note(file=file.name)


def find_batches(names: Sequence[str], log: ReadLog) -> list[SentBatch]:
    """Return the batches behind the names after --requests. One folder's files are one batch."""
    finder = FileFinder("jsonl", log, Path())
    batches: dict[object, SentBatch] = {}
    for file in finder.find([file for name in names for file in _files_of(name)]):
        if file.size is None or file.path is None:
            message = Wording("{--requests} is read more than once, so it cannot be a pipe.")
            raise InputError(message, about=file.typed_name)
        if PurePosixPath(file.name).name in (MANIFEST_NAME, INDEX_NAME):
            if file.member:
                problem = f"{file.file} holds a batch folder. Unpack it, and give the folder."
                raise InputError(problem, about=file.typed_name)
            continue
        folder = Path(file.file).parent
        manifest = _manifest_that_lists(file.path)
        if manifest:
            batch = batches.setdefault(folder.resolve(), SentBatch([], folder, manifest))
        else:
            batch = batches.setdefault(file.name, SentBatch())
        batch.files.append(file)
    # A file to retry is empty once everything has been answered.
    filled = [batch for batch in batches.values() if batch.first_line()]
    if names and not filled:
        message = Wording(
            "There is no request in {names}. Give {--requests} the folder or file that was sent.",
            names=listing(names, most=FILES_NAMED),
        )
        raise InputError(message)
    # A request that is also in a file to retry must be found in its folder, which has its index.
    return sorted(filled, key=lambda batch: batch.manifest is None)


def model_name_in(line: JsonLine) -> str | None:
    """Return the model that a request names, if it names one."""
    request = line.data.get("body") or line.data.get("params") or line.data.get("request")
    name = request.get("model") if isinstance(request, dict) else None
    return name if isinstance(name, str) else None


def _files_of(name: str) -> list[str]:
    """Return the files of requests in a batch folder, or any other name as it is."""
    folder = Path(name).expanduser()
    if not (folder / MANIFEST_NAME).is_file():
        return [name]
    # A manifest cannot lead outside its folder.
    listed = [Path(file.name).name for file in read_manifest(folder).files]
    # In reverse, so that a plain file takes the place of a compressed copy of it.
    stored = {name_as_written(path): path for path in sorted(folder.iterdir(), reverse=True)}
    return [str(stored.get(name, folder / name)) for name in listed]


def _unpacked_hash(file: CorpusFile) -> str:
    with open_json(file, ReadLog()) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _manifest_that_lists(path: Path) -> Manifest | None:
    if not (path.with_name(MANIFEST_NAME).is_file() and path.with_name(INDEX_NAME).is_file()):
        return None
    manifest = read_manifest(path.parent)
    return manifest if name_as_written(path) in [file.name for file in manifest.files] else None
