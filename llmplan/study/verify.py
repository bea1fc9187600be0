"""`verify`: compute a locked study again, and say what differs."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from llmplan.counting.options import ExecutionOptions
from llmplan.files import sha256_file
from llmplan.options import FilePath, Flag
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.study.checks import Verification, difference_notes

DEFAULT_LOCK = "plan.lock.json"


class VerifyOptions(ExecutionOptions):
    """The options of `verify`."""

    lock: Annotated[FilePath, Flag("LOCK")] = Field(
        default=DEFAULT_LOCK,
        kw_only=False,
        description="The lock that `report` wrote, or its plan. Default: plan.lock.json.",
    )
    recount: Annotated[bool, Flag(hidden=True)] = Field(
        default=True,
        description="Has no effect, since a lock is always verified by counting again.",
    )


COMMAND_LINE = CommandLine(
    help="""Compute a locked study again, and name what has changed.

    It counts the corpus afresh and uses the prices in the lock. It exits with 3 if an input, the
    plan or a result differs, or the lock has been edited. Newer prices, removed models and newer
    packages are only notes.""",
    examples=["verify plan.lock.json", "verify plan.lock.json -f csv > checks.csv"],
    always_checks=True,
)


@command(VerifyOptions, COMMAND_LINE)
def verify_lock(options: VerifyOptions) -> Verification:
    """Compute a study again from its lock's own settings and prices, and return what differs."""
    # These import every analysis, which --help need not wait for.
    from llmplan.study.plan import lock_path
    from llmplan.study.recompute import check_lock

    path = Path(options.lock)
    if path.is_dir():
        path /= DEFAULT_LOCK
    elif path.suffix.lower() in (".yaml", ".yml"):
        path = lock_path(path)
    found = check_lock(path, options.model_copy(update={"recount": True}))
    return Verification(
        rows=found.checks,
        findings=[*found.reasons, *difference_notes(found.checks), *found.notes],
        provenance=Provenance.of("verify", options, inputs={path.name: sha256_file(path)}),
        passed=not found.has_changes,
        lock=str(path),
        digest=found.digest,
        reasons=found.reasons,
    )
