"""The files that were sent: a folder from `llmplan requests`, or anyone's files of requests."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from llmplan.batchfiles.manifest import INDEX_NAME, MANIFEST_NAME, Manifest, read_manifest
from llmplan.batchfiles.read.lines import JsonLine, json_lines
from llmplan.batchfiles.read.requests import is_request
from llmplan.batchfiles.read.results import is_result
from llmplan.corpus.log import ReadLog
from llmplan.corpus.sources import CorpusFile, FileFinder
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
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

    def first_model_name(self) -> str | None:
        """Return the model that the first request names, or raise an error if there is none."""
        with closing(self.lines()) as lines:
            for line in lines:
                return model_name_in(line)
        raise self.files[0].error("there is no request in this file.")

    def changes(self, hashes: dict[str, str]) -> Iterator[Note]:
        """Yield a note for each file that is no longer as its manifest has it."""
        written = {file.sha256 for file in self.manifest.files} if self.manifest else set()
        for file in self.files:
            if written and hashes[file.file] not in written:
                yield CHANGED_SINCE.note(file=file.name)


def find_batches(names: Sequence[str], log: ReadLog) -> list[SentBatch]:
    """Return the batches behind the names after --requests. One folder's files are one batch."""
    finder = FileFinder("jsonl", log, Path())
    batches: dict[object, SentBatch] = {}
    for file in finder.find([file for name in names for file in _files_of(name)]):
        if file.size is None or file.path is None:
            message = Wording("{--requests} is read more than once, so it cannot be a pipe.")
            raise InputError(message, about=file.typed_name)
        folder = Path(file.file).parent
        manifest = _manifest_that_lists(file.path)
        if manifest:
            batch = batches.setdefault(folder.resolve(), SentBatch([], folder, manifest))
        else:
            batch = batches.setdefault(file.name, SentBatch())
        batch.files.append(file)
    # A request that is also in a file to retry must be found in its folder, which has its index.
    return sorted(batches.values(), key=lambda batch: batch.manifest is None)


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
    return [str(folder / Path(file.name).name) for file in read_manifest(folder).files]


def _manifest_that_lists(path: Path) -> Manifest | None:
    if not (path.with_name(MANIFEST_NAME).is_file() and path.with_name(INDEX_NAME).is_file()):
        return None
    manifest = read_manifest(path.parent)
    return manifest if path.name in [file.name for file in manifest.files] else None
