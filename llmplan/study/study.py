"""A plan that has been run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from llmplan.batch.bill.rows import BillResult
from llmplan.catalogue.catalogue import Catalogue
from llmplan.counting.collect import CountedCorpus
from llmplan.models.named import NamedModel
from llmplan.notes import Note
from llmplan.output.prose import Tense
from llmplan.requests.design import Design
from llmplan.requests.method import CountingMethod
from llmplan.requests.model_design import ModelDesign
from llmplan.requests.workload import Workload
from llmplan.result import Result
from llmplan.study.analyses import ANALYSES, ON_DESIGN, Materials
from llmplan.study.keys import key_for_flag
from llmplan.study.plan import Plan
from llmplan.study.tasks import Condition, Task

ResultT = TypeVar("ResultT", bound=Result[Any])


@dataclass(frozen=True)
class DesignRun:
    """One condition of one task: its files, its models, and in the end its figures."""

    task: Task
    condition: Condition
    design: Design
    model_designs: Sequence[ModelDesign]
    result: Result[Any] | None = None
    tense: Tense = Tense.FUTURE  # past once there are results
    variant: str | None = None  # the combination under `cost.vary` that it belongs to

    @property
    def models(self) -> list[NamedModel]:
        """The models that the design is sent to."""
        return [model_design.model for model_design in self.model_designs]

    @property
    def workloads(self) -> Sequence[Workload]:
        """The requests on each model, if the analysis is one that plans to send them."""
        workloads_of = (
            ANALYSES[self.condition.section].workloads if self.condition.section else None
        )
        return workloads_of(self.result) if workloads_of else ()


@dataclass(frozen=True)
class Study:
    """A plan with its results."""

    plan: Plan  # with every default that a command chose written in
    catalogue: Catalogue
    revisions: Mapping[str, str]  # the commit of each Hugging Face repository that it used
    method: CountingMethod
    runs: Sequence[DesignRun]
    varied_runs: Sequence[DesignRun]  # those under `cost.vary`, which are only priced
    counted: CountedCorpus | None  # the plan's own corpus, if it has one
    models: Mapping[str, Sequence[NamedModel]]  # by section, for those that count a corpus
    results: Mapping[str, Result[Any]]  # by section, with all its tasks
    bill: BillResult | None = None  # what the providers recorded, once the study has been run

    @property
    def tense(self) -> Tense:
        """The tense in which the study is written up."""
        return Tense.FUTURE if self.bill is None else Tense.PAST

    def planned_requests(self, model_id: str) -> int:
        """Return the requests that the plan makes on one model, over all its tasks."""
        workloads = [workload for run in self.runs for workload in run.workloads]
        own = [each for each in workloads if each.model_design.model.id == model_id]
        return sum(workload.request_count(None).point for workload in own)

    def result(self, section: str, kind: type[ResultT]) -> ResultT | None:
        """Return the result of one analysis, or None if the plan lacks it."""
        result = self.results.get(section)
        assert result is None or isinstance(result, kind)
        return result

    def runs_of(self, task: Task) -> list[DesignRun]:
        """Return the designs of one task, in all the analyses."""
        return [run for run in self.runs if run.task.name == task.name]

    def materials(self, section: str) -> Materials:
        """Return what one analysis needs to write its part of the methods text."""
        runs = [run for run in self.runs if run.condition.section == section]
        parts = [(run.design, run.result) for run in runs if run.result]
        return Materials(self.catalogue, self.plan.root, self.method, self.counted, parts=parts)

    @property
    def all_models(self) -> list[NamedModel]:
        """The models of every analysis that counts a corpus, with repeats."""
        return [model for models in self.models.values() for model in models]

    @property
    def has_requests(self) -> bool:
        """Whether any analysis turns the documents into requests."""
        return any(section in self.results for section in ON_DESIGN)

    @property
    def has_prompt(self) -> bool:
        """Whether any request has text beside what its row puts in."""
        return any(run.design.template.fixed_texts for run in self.runs)

    @property
    def tokenizes(self) -> bool:
        """Whether there was any text to count."""
        return self.counted is not None or any(run.design.tokenizes for run in self.runs)

    @property
    def notes(self) -> list[Note]:
        """The notes of all the analyses, each once, with keys in place of flags."""
        every_note = [note for result in self.results.values() for note in result.findings]
        for_all = {str(note) for note in every_note if not note.tasks}
        notes = {}
        for section, result in self.results.items():
            for note in result.findings:
                notes[str(note)] = note.with_plan_keys(partial(key_for_flag, section=section))
        return [
            note for note in notes.values() if not note.tasks or str(note.in_tasks()) not in for_all
        ]
