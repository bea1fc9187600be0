"""Telling batch files from an ordinary corpus, by the first line of each file."""

import codecs
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from pathlib import Path, PurePosixPath

from llmplan.batchfiles.manifest import (
    INDEX_NAME,
    MANIFEST_NAME,
    Manifest,
    name_as_written,
    read_manifest,
)
from llmplan.batchfiles.read.lines import JsonLine, lines_in, open_json
from llmplan.batchfiles.read.requests import is_request
from llmplan.corpus.log import ReadLog
from llmplan.corpus.read import Corpus
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError
from llmplan.notes import Importance, NoteKind
from llmplan.wording import Wording

# A corpus of many small files is not opened twice over, to learn that it is no batch.
MOST_FILES_TRIED = 100

# Only a file that starts like this is parsed, since one line of a corpus may be very long.
_MAY_BE_BATCH = re.compile(rb'\s*[\[{].*?"(custom_id|requests?|body|params|response)"\s*:', re.S)
# A file whose first line is damaged is a batch if it has both of these.
_ID = re.compile(rb'"(custom_id|key)"\s*:')
_BODY = re.compile(rb'"(body|params|request)"\s*:\s*\{')
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16
_RESPONSE_KEYS = frozenset({"status_code", "candidates", "usageMetadata", "usage_metadata"})
_RESULT_TYPES = ("succeeded", "errored", "canceled", "expired")

NOT_IN_MANIFEST = NoteKind(
    Importance.CAVEAT, "Left out {files}, which the folder's manifest does not list."
)


class FileContent(Enum):
    """What a file holds, as far as its start shows."""

    REQUESTS = auto()
    RESULTS = auto()
    NOTHING = auto()
    OTHER = auto()


@dataclass(frozen=True)
class BatchFile:
    """A file of requests, and what the manifest beside it says of it."""

    source: CorpusFile
    planned_model: str | None = None
    is_as_written: bool = False  # whether it has the hash that the manifest gives
    is_packed: bool = False  # whether it was written with several documents in a request

    def model_of(self, in_line: str | None) -> str | None:
        """Return the model of a line that names this one, or names none."""
        # The manifest comes first, since on Azure a line names a deployment and not a model.
        if self.is_as_written:
            return self.planned_model
        return in_line or self.planned_model


def holds_requests(corpus: Corpus) -> bool:
    """Return whether a corpus is of batch files. One that holds only their results is an error."""
    if corpus.options.text or not corpus.options.corpus:
        return False
    results = []
    for source in islice(corpus.sources_from_start(), MOST_FILES_TRIED):
        # Whatever is wrong with an ordinary file is for its own reader to say.
        with suppress(InputError):
            content = _content_of(source, corpus)
            if content == FileContent.REQUESTS:
                return True
            if content == FileContent.RESULTS:
                results.append(source)
        if source.size is None:  # whoever fills the next pipe may be waiting for this one to end
            break
    if results:
        raise _results_error(results[0])
    return False


def batch_files(corpus: Corpus) -> list[BatchFile]:
    """Return the files to price, of a corpus that `holds_requests`, to be read once from the start.

    Of a folder that has a manifest, these are the files that it lists, so that results or a file
    of retries may lie beside them.
    """
    sources = list(corpus.sources_from_start(again=False))
    named = [source.path for source in sources if _is_on_disk(source, MANIFEST_NAME)]
    whole_folders = {path.parent: read_manifest(path.parent) for path in named if path}
    for folder, manifest in whole_folders.items():
        _check_complete(folder, manifest, sources)
    manifests = _manifests_beside(sources) | whole_folders

    files = []
    for source in sources:
        if PurePosixPath(source.name).name in (MANIFEST_NAME, INDEX_NAME):
            continue
        if listed := _as_listed(source, manifests, corpus):
            files.append(listed)
        elif source.path and not whole_folders.keys().isdisjoint(source.path.parents):
            corpus.log.add(NOT_IN_MANIFEST, source.name)
        else:
            _check_holds_requests(source, corpus)
            files.append(BatchFile(source))
    return files


def _content_of(source: CorpusFile, corpus: Corpus) -> FileContent:
    # Requests are sometimes saved as .txt, which would otherwise be priced as one long document.
    is_text_by_name = source.format == "text" and not corpus.options.input_format
    if source.format not in (None, "json", "jsonl") and not is_text_by_name:
        return FileContent.OTHER
    with closing(_looking_at(source)) as look:
        return next(look)


def _looking_at(source: CorpusFile) -> Generator[FileContent, None, None]:
    """Yield what a file holds. Closing the generator leaves the rest of a pipe unread."""
    with open_json(source, ReadLog()) as stream:
        # This leaves the keys legible in UTF-16 too, so that such a batch is refused as one.
        start = stream.peek().lstrip(_BYTE_ORDER_MARKS).replace(b"\0", b"")
        yield _content_from(start, lines_in(source, stream))


def _content_from(start: bytes, lines: Iterator[JsonLine]) -> FileContent:
    if not start.strip():
        return FileContent.NOTHING
    if not _MAY_BE_BATCH.match(start):
        return FileContent.OTHER
    try:
        first = next(lines, None)
    except InputError:
        is_batch = _ID.search(start) and _BODY.search(start)
        return FileContent.REQUESTS if is_batch else FileContent.OTHER
    if first is None:  # Anthropic's body, with an empty list
        return FileContent.REQUESTS
    if _is_result(first):  # before requests, since a result on Vertex AI repeats its request
        return FileContent.RESULTS
    return FileContent.REQUESTS if is_request(first) else FileContent.OTHER


def _is_result(line: JsonLine) -> bool:
    data = line.data
    response, result = data.get("response"), data.get("result")
    if data.keys().isdisjoint(("custom_id", "key", "request")):
        return False
    if "processed_time" in data:  # Vertex AI's, whether or not the request failed
        return True
    if isinstance(response, dict) and not _RESPONSE_KEYS.isdisjoint(response):
        return True
    if isinstance(result, dict):
        return result.get("type") in _RESULT_TYPES
    return "response" in data and not response and isinstance(data.get("error"), dict)


def _check_holds_requests(source: CorpusFile, corpus: Corpus) -> None:
    if source.size is None:  # a pipe cannot be looked at now, and each of its lines is checked
        return
    content = _content_of(source, corpus)
    if content == FileContent.RESULTS:
        raise _results_error(source)
    if content == FileContent.OTHER:
        raise source.error(
            "this holds no batch requests, and other files here do. Price the two kinds apart."
        )


def _results_error(source: CorpusFile) -> InputError:
    problem = Wording(
        "this holds a batch's results, and not its requests. `llmplan bill` gives what they cost, "
        "and {--pilot} takes the lengths of answers from them. To read them as a corpus, name a "
        "field with {--text}."
    )
    return source.error(problem)


def _is_on_disk(source: CorpusFile, name: str) -> bool:
    return source.path is not None and source.is_plain_file and source.path.name == name


def _manifests_beside(sources: Sequence[CorpusFile]) -> dict[Path, Manifest]:
    manifests = {}
    for folder in {source.path.parent for source in sources if source.path and source.size}:
        with suppress(InputError):  # there is none, or it is some other program's
            manifests[folder] = read_manifest(folder)
    return manifests


def _check_complete(folder: Path, manifest: Manifest, sources: Sequence[CorpusFile]) -> None:
    paths = [source.path for source in sources if source.path]
    names = [name_as_written(path) for path in paths if path.parent == folder]
    for listed in manifest.files:
        if listed.name not in names:
            problem = "which is missing"
        elif names.count(listed.name) > 1:
            problem = "which is there both plain and compressed"
        else:
            continue
        raise InputError(
            f"The manifest in {folder} lists {listed.name}, {problem}. To price only some files, "
            "name them in place of the folder."
        )


def _as_listed(
    source: CorpusFile, manifests: Mapping[Path, Manifest], corpus: Corpus
) -> BatchFile | None:
    """Return a file with what the manifest beside it says, or None if none lists it."""
    if source.path is None or source.path.parent not in manifests:
        return None
    manifest = manifests[source.path.parent]
    hashes = {listed.name: listed.sha256 for listed in manifest.files}
    sha256 = hashes.get(name_as_written(source.path))
    if sha256 is None:
        return None
    return BatchFile(
        source,
        manifest.model,
        is_as_written=sha256 == corpus.hashes().get(source.file),
        is_packed=manifest.setting("pack") not in (None, 1),
    )
