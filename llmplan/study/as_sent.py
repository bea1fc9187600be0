"""Whether the requests that were sent are those of the plan, which is what a report describes."""

from collections.abc import Iterator, Sequence

from llmplan.batch.bill.sent import find_batches
from llmplan.batchfiles.manifest import Manifest
from llmplan.corpus.log import ReadLog
from llmplan.notes import Importance, Note, NoteKind
from llmplan.study.study import DesignRun, Study
from llmplan.units import listing

# The settings that change a request, and that a report states.
STATED_SETTINGS = (
    "temperature", "top_p", "reasoning_effort", "max_output_tokens", "runs", "choices", "pack",
    "overflow", "overlap", "where", "split",
)  # fmt: skip

NOT_THE_PLAN = NoteKind(
    Importance.WARNING,
    "The requests in {folder} were not written from the plan as it stands: they differ in "
    "{differences}. The report describes the plan.",
)
TASK_NOT_SENT = NoteKind(
    Importance.WARNING,
    "No folder of requests is for the task {task}, but the report says that it was run.",
    advice="Add its {--requests} and {--results}, or take it out of the plan.",
)


def differences_from_plan(study: Study, requests: Sequence[str]) -> Iterator[Note]:
    """Yield a warning for each batch folder that differs from the plan, or that is lacking."""
    batches = list(find_batches(requests, ReadLog()))
    for batch in batches:
        manifest = batch.manifest
        if manifest is None:
            continue
        by_design = [
            _differences(run, manifest)
            for run in study.runs
            if run.workloads and manifest.model in [model.id for model in run.models]
        ]
        if nearest := min(by_design, key=len, default=None):
            yield NOT_THE_PLAN.note(folder=str(batch.folder), differences=listing(nearest, most=5))

    manifests = [batch.manifest for batch in batches if batch.manifest]
    if manifests and len(manifests) == len(batches):  # a bare file does not say what task it is
        sent = {manifest.task for manifest in manifests}
        for task in study.plan.tasks:
            if task.name and task.name not in sent:
                yield TASK_NOT_SENT.note(task=task.name)


def _differences(run: DesignRun, manifest: Manifest) -> list[str]:
    """Return the files and the settings of a design that the manifest does not share."""
    design = run.design
    hashes = {**design.written.hashes, **(design.counted.hashes if design.counted else {})}
    written_from = set(manifest.inputs.values())
    files = [name for name, sha256 in hashes.items() if sha256 not in written_from]
    planned = run.condition.design.settings() | run.condition.options.settings()
    # Crossed prompts have a design each, and those differ only in their files.
    written = manifest.settings.get("designs", [manifest.settings])[0]
    keys = [key for key in STATED_SETTINGS if planned.get(key) != written.get(key)]
    return [*files, *keys]
