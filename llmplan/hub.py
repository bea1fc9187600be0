"""Public files from the Hugging Face Hub. Only a model's id is ever sent."""

import errno
import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from http import HTTPStatus
from pathlib import Path

from llmplan.errors import InputError

TIMEOUT_SECONDS = 8
_CANNOT_STORE = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)

# Within `pinned_revisions`: the commits that were asked for, and those that were used.
_asked_for: ContextVar[Mapping[str, str]] = ContextVar("revisions asked for")
_used: ContextVar[dict[str, str]] = ContextVar("revisions used")
_withheld: ContextVar[Collection[str]] = ContextVar("repositories withheld", default=())


class HubError(InputError):
    """A repository is gated, absent or out of reach."""


def is_hub_id(name: str) -> bool:
    """Return whether a name has the form `owner/model`."""
    return re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) is not None


def repository_unavailable(repo: str) -> HubError:
    """Return the error for a repository that may be misspelt, gated or private."""
    return HubError(
        f"The Hugging Face Hub did not give out {repo}. Check the spelling; if it is gated or "
        "private, accept its licence and run `hf auth login` (or set HF_TOKEN).",
        about=repo,
    )


@contextmanager
def quiet_hub() -> Iterator[None]:
    """Turn off the Hub library's progress bars and logged warnings for the length of a block."""
    from huggingface_hub.utils.tqdm import disable_progress_bars, progress_bar_states

    logger = logging.getLogger("huggingface_hub")
    earlier_level = logger.level
    # `enable_progress_bars` would also turn on the groups of bars that the user had turned off.
    earlier_bars = dict(progress_bar_states)
    try:
        logger.setLevel(logging.ERROR)
        disable_progress_bars()
        yield
    finally:
        logger.setLevel(earlier_level)
        progress_bar_states.clear()
        progress_bar_states.update(earlier_bars)


@contextmanager
def hub_errors(repo: str) -> Iterator[None]:
    """Turn whatever a block's download from a repository raises into a `HubError`."""
    try:
        yield
    except Exception as error:  # The Hub's HTTP client, and so its errors, vary by release.
        raise _explained(repo, error) from error


@contextmanager
def pinned_revisions(revisions: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Fetch these repositories at these commits in a block, and yield the commit of each one used.

    Any other repository stays at the commit of its first file. So does one that no longer has the
    commit that was asked for, since an owner may rewrite a repository's history.
    """
    used: dict[str, str] = {}
    earlier_asked_for, earlier_used = _asked_for.set(revisions), _used.set(used)
    try:
        yield used
    finally:
        _asked_for.reset(earlier_asked_for)
        _used.reset(earlier_used)


@contextmanager
def withheld(repos: Collection[str]) -> Iterator[None]:
    """Treat these repositories as out of reach in a block, even if they are in the cache."""
    earlier = _withheld.set(repos)
    try:
        yield
    finally:
        _withheld.reset(earlier)


def revision_of(repo: str, filename: str = "config.json") -> str | None:
    """Return the commit that one of a repository's files comes from, or None if it has none such.

    Give it as `revision=` to a library that fetches further files by itself.
    """
    file = hub_file(repo, filename)
    return _commit_of(file, filename) if file else None


def hub_file(repo: str, filename: str) -> Path | None:
    """Return the local copy of a repository's file, or None if the repository has no such file."""
    from huggingface_hub.errors import RevisionNotFoundError

    if repo in _withheld.get():
        raise repository_unavailable(repo)
    used = _used.get({})
    revision = used.get(repo) or _asked_for.get({}).get(repo)
    with hub_errors(repo):
        try:
            file = _cached_or_downloaded(repo, filename, revision)
        except RevisionNotFoundError:
            file = _cached_or_downloaded(repo, filename, None)
    if file:
        used[repo] = _commit_of(file, filename)
    return file


def file_beside(origin: str, name: str) -> Path | None:
    """Return a file of `origin`, which is a folder or a Hub id, or None if it has no such file."""
    if not Path(origin).is_dir():
        return hub_file(origin, name)
    file = Path(origin, name)
    return file if file.is_file() else None


def _commit_of(file: Path, filename: str) -> str:
    """Return the commit of a file in the Hub's cache, which keeps it as snapshots/COMMIT/NAME."""
    return file.parents[filename.count("/")].name


def _cached_or_downloaded(repo: str, filename: str, revision: str | None) -> Path | None:
    import huggingface_hub as hub

    # The cached copy comes first: counts then stay the same from run to run, and need no network.
    cached = hub.try_to_load_from_cache(repo, filename, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    if cached is not None:  # the cache remembers that the repository has no such file
        return None
    try:
        with quiet_hub():
            _check_within_reach(hub.hf_hub_url(repo, filename, revision=revision))
            return Path(hub.hf_hub_download(repo, filename, revision=revision))
    except (hub.errors.RepositoryNotFoundError, hub.errors.RevisionNotFoundError):
        raise
    except Exception as error:
        # The status decides, since a mirror need not send the header that marks a missing file.
        if _status_of(error) == HTTPStatus.NOT_FOUND:
            return None
        raise


def _check_within_reach(url: str) -> None:
    """Ask for a file once, since the download would retry for a long time on a dead connection."""
    import huggingface_hub as hub

    try:
        hub.get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS)
    except hub.errors.RemoteEntryNotFoundError:
        return  # the download then notes the file's absence, for offline use
    except hub.errors.HfHubHTTPError as error:
        if not _is_temporary(error.response.status_code):  # which the download waits out
            raise


def _is_temporary(status: int) -> bool:
    """Return whether an HTTP status says that the Hub is busy or down."""
    is_busy = status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT)
    return is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _status_of(error: BaseException | None) -> int | None:
    """Return the HTTP status behind an error, or None if the Hub gave no answer."""
    from huggingface_hub.errors import HfHubHTTPError

    while error is not None and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return error.response.status_code if error else None


def _explained(repo: str, error: Exception) -> HubError:
    """Return the error that tells a user why a download failed, and what to do."""
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    status = _status_of(error)
    if isinstance(error, GatedRepoError):
        message = (
            f"{repo} is gated. Accept its licence at https://huggingface.co/{repo} and run "
            "`hf auth login` (or set HF_TOKEN)."
        )
    elif status == HTTPStatus.TOO_MANY_REQUESTS:
        message = (
            f"The Hugging Face Hub has had too many requests from here (HTTP 429), and did not "
            f"send {repo}. Try again in a few minutes; `hf auth login` raises the limit."
        )
    elif status and _is_temporary(status):
        message = (
            f"The Hugging Face Hub is down or busy (HTTP {status}), and did not send {repo}. "
            "Try again later."
        )
    elif status or isinstance(error, HFValidationError):
        return repository_unavailable(repo)
    elif isinstance(error, OSError) and error.errno in _CANNOT_STORE:
        message = (
            f"Cannot save {repo} in the Hugging Face cache: {error.strerror}. Set HF_HOME to a "
            "folder with room that you may write to."
        )
    else:
        message = (
            f"Cannot reach the Hugging Face Hub for {repo} ({type(error).__name__}). Connect once "
            "to download it, after `hf auth login` if it is gated."
        )
    return HubError(message, about=repo)
