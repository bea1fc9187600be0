"""How each task's documents fit each model, from a planned run or from the `context` section."""

from collections.abc import Iterable
from dataclasses import dataclass

from llmplan.context.rows import ContextRow
from llmplan.output import estimates, prose
from llmplan.output.prose import Tense
from llmplan.ranges import Range
from llmplan.requests.workload import Workload
from llmplan.study.keys import DesignSection
from llmplan.study.study import DesignRun, Study

Checks = dict[tuple[str | None, str, float], "WindowCheck"]  # by task, model and window


@dataclass(frozen=True)
class WindowCheck:
    """How one task's documents fit one model at one window."""

    task: str | None
    design: DesignSection  # which says what happens to a document that does not fit
    tense: Tense
    model: str
    window: float  # infinite where it is not known
    room: float
    room_is_exact: bool
    documents: int
    too_long: Range[int]
    tokens_past_room: Range[int]

    @classmethod
    def of_workload(cls, run: DesignRun, workload: Workload) -> "WindowCheck":
        """Return the check that a planned run implies."""
        whole = workload.whole
        rows = whole.map(lambda scenario: scenario.rows)
        return cls(
            task=run.task.name,
            design=run.condition.design,
            tense=run.tense,
            model=workload.model_design.model.name,
            window=workload.model_design.limits.stated_window,
            room=whole.point.room,
            room_is_exact=whole.map(lambda scenario: scenario.room).is_exact,
            documents=round(rows.point.count),
            too_long=rows.map(lambda scenario: round(scenario.too_long)).ordered(),
            tokens_past_room=rows.map(lambda scenario: round(scenario.tokens_past_room)).ordered(),
        )

    @classmethod
    def of_row(cls, run: DesignRun, row: ContextRow) -> "WindowCheck":
        """Return the check that the plan's `context` section made."""
        return cls(
            task=run.task.name,
            design=run.condition.design,
            tense=run.tense,
            model=row.model,
            window=row.window,
            room=row.room_tokens,
            room_is_exact=row.accuracy == "exact",
            documents=row.documents,
            too_long=Range(row.over_context, row.over_context_low, row.over_context_high),
            tokens_past_room=Range(row.tokens_lost, row.tokens_lost_low, row.tokens_lost_high),
        )

    @property
    def rounded_room(self) -> int:
        """The room for text, to three digits where it is an estimate."""
        return round(self.room) if self.room_is_exact else estimates.roughly(self.room)

    @property
    def room_in_words(self) -> str:
        """The room for text, with 'about' where it is an estimate."""
        return f"{'' if self.room_is_exact else 'about '}{self.rounded_room:,}"

    @property
    def where(self) -> str:
        """The model, and the task if the plan has tasks."""
        return self.model if self.task is None else f"{self.model} in {prose.tasks([self.task])}"


def planned_checks(study: Study) -> Checks:
    """Return the checks that the study's planned runs imply."""
    return _tightest(
        WindowCheck.of_workload(run, workload) for run in study.runs for workload in run.workloads
    )


def context_checks(study: Study) -> Checks:
    """Return the checks that the study's `context` section made."""
    runs = [run for run in study.runs if run.condition.section == "context"]
    rows = [(run, row) for run in runs if run.result for row in run.result.rows]
    return _tightest(WindowCheck.of_row(run, row) for run, row in rows if row.level == "total")


def _tightest(checks: Iterable[WindowCheck]) -> Checks:
    """Return one check for each task, model and window: of crossed prompts, the longest one's."""
    tightest: Checks = {}
    for check in checks:
        key = check.task, check.model, float(check.window)
        if key not in tightest or check.room <= tightest[key].room:
            tightest[key] = check
    return tightest
