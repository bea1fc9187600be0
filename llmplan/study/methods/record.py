"""Software, and the appendices that let a reader check the study: the prompt and the hashes."""

from pathlib import Path
from typing import NamedTuple

from llmplan.output import prose
from llmplan.output.manuscript import Manuscript
from llmplan.output.prose import text_column
from llmplan.provenance import SHORT_HASH
from llmplan.study.lock import HASHED_AS_TEXT, Lock
from llmplan.study.methods import prompts
from llmplan.study.study import Study
from llmplan.units import listing


class _Hashed(NamedTuple):
    name: str
    role: str
    sha256: str


def write(manuscript: Manuscript, study: Study, lock: Lock, lock_name: str) -> None:
    """Write the section on software, and the appendices."""
    versions = dict(lock.versions)
    llmplan, python = versions.pop("llmplan"), versions.pop("python")
    packages = listing([f"{package} {version}" for package, version in versions.items()])
    hashed = _hashed(lock)
    if study.bill:
        files = study.bill.provenance.inputs.items()
        hashed += [_Hashed(Path(name).name, "record of the run", sha256) for name, sha256 in files]
    appendix = "Appendix B" if study.has_prompt else "Appendix A"
    figures = study.tense.of("results", "planned figures")
    manuscript.heading("Software and reproducibility")
    manuscript.paragraph(
        f"We used llmplan {llmplan} on Python {python}, with {packages}. The lock file, "
        f"{lock_name}, records the settings, the catalogue entries used, the {figures}",
        f"and the hashes of the inputs ({appendix})." if hashed else "and these versions.",
        "It holds none of the corpus’s text." if study.counted else "",
        f"Given the same input files, the command “llmplan verify {lock_name}” calculates the "
        "results again and names any that differ. It also shows the lock’s digest, which for this "
        f"text is {lock.short_digest}.",
        _revisions(lock),
    )
    if study.has_prompt:
        prompts.write_appendix(manuscript, study)
    if hashed:
        _hashes_appendix(manuscript, hashed, appendix)


def _revisions(lock: Lock) -> str:
    """Return the sentence on the commits of the Hugging Face files that were used, if any were."""
    commits = [
        f"{repo} at revision {commit[:SHORT_HASH]}" for repo, commit in lock.revisions.items()
    ]
    return f"From Hugging Face we used the files of {listing(commits)}." if commits else ""


def _hashed(lock: Lock) -> list[_Hashed]:
    """Return the files and the tokenizers that a lock has a hash of."""
    hashed = [_Hashed(file.name, file.role, file.sha256) for file in lock.inputs]
    for section, result in lock.results.items():
        inexact = "premium estimates" if section == "languages" else "estimator"
        hashed += [
            _Hashed(tokenizer.name, "tokenizer" if tokenizer.exact else inexact, tokenizer.sha256)
            for tokenizer in result.tokenizers.values()
        ]
    # A corpus of many files goes last, so that it does not crowd the rest out of the table.
    if len(lock.inputs) > prose.MOST_ROWS // 2:
        hashed.sort(key=lambda item: item.role == "corpus")
    return list(dict.fromkeys(hashed))


def _hashes_appendix(manuscript: Manuscript, hashed: list[_Hashed], appendix: str) -> None:
    rows, if_cut = prose.first_rows(hashed)
    sentences = [
        f"{manuscript.next_table} identifies the inputs. A change to any of them changes its hash."
    ]
    if any(item.role in HASHED_AS_TEXT for item in hashed):
        conversation = ", conversation" if any(item.role == "messages" for item in hashed) else ""
        sentences.append(
            f"The hash of a prompt, system message{conversation} or schema is that of its text in "
            "UTF-8, with Unix line ends and none at the end."
        )
    manuscript.heading(f"{appendix}. Inputs")
    manuscript.paragraph(*sentences)
    manuscript.table(
        f"SHA-256 hashes of the inputs.{if_cut}",
        [
            text_column("Name", (row.name for row in rows)),
            text_column("Role", (row.role for row in rows)),
            text_column("SHA-256", (row.sha256 for row in rows)),
        ],
    )
