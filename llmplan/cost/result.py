"""What `cost` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from llmplan.blocks import Block
from llmplan.cost.currency import Conversion
from llmplan.cost.rows import CostRow
from llmplan.cost.tables import cost_tables
from llmplan.ranges import Range
from llmplan.requests.workload import Workload
from llmplan.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class CostResult(Result[CostRow]):
    """What `estimate_cost` returns."""

    budget: float | None  # in the conversion's currency, if there is one
    conversion: Conversion | None  # None too where variants differ in it
    cached_as_in_trial: Sequence[str] = ()  # the models whose share of cached input a pilot gave
    knows_prompt: bool = True  # False for batch files, whose input is not told apart
    workloads: Sequence[Workload] = field(repr=False, compare=False)

    @property
    def totals(self) -> list[CostRow]:
        """Each model's row for the whole corpus, over all its tasks."""
        return [row for row in self._whole_corpus if row.task is None and row.model is not None]

    @property
    def by_task(self) -> list[CostRow]:
        """Each task's row for its whole corpus on each model. Only a plan has tasks."""
        return [row for row in self._whole_corpus if row.task is not None]

    @property
    def whole_study(self) -> CostRow | None:
        """The sum over all the tasks and models, if there are tasks."""
        return next((row for row in self._whole_corpus if self.by_task and not row.model), None)

    @property
    def _whole_corpus(self) -> list[CostRow]:
        """The rows of the whole corpus, less those of any variants beside the planned design."""
        rows = [row for row in self.rows if row.level == "total"]
        return [row for row in rows if row.variant is None] or rows

    @property
    def variants(self) -> list[CostRow]:
        """Each model's row for the whole corpus and all its tasks, in each variant."""
        rows = [row for row in self.rows if row.level == "total" and row.variant]
        return [row for row in rows if row.task is None and row.model is not None]

    def view(self) -> list[Block]:
        """Return the costs, and then each further table that has anything to say."""
        return cost_tables(self._as_shown, self.budget, self.conversion, self.knows_prompt)

    @property
    def _as_shown(self) -> list[CostRow]:
        """The rows with each retired model marked by its name."""
        return [
            row.model_copy(update={"model": f"{row.model} (retired)"}) if row.retired else row
            for row in self.rows
        ]

    def draw(self, figure: "Figure") -> None:
        """Draw where the money goes on a matplotlib figure."""
        from llmplan.cost.plot import SpendingBar, draw_spending

        bars = [
            SpendingBar(
                _bar_name(row),
                self._spending(row),
                Range(row.total_usd, row.total_usd_low, row.total_usd_high),
                is_estimate=row.accuracy == "estimate",
            )
            for row in self.totals
        ]
        budget_usd = self.budget
        if self.budget is not None and self.totals[0].currency:
            budget_usd = self.budget / float(self.conversion.factor) if self.conversion else None
        draw_spending(figure, bars, budget_usd)

    def _spending(self, row: CostRow) -> dict[str, float]:
        if not self.knows_prompt:
            return {"Input": row.input_usd, "Output": row.output_usd}
        return {"Prompt": row.prompt_usd, "Documents": row.documents_usd, "Output": row.output_usd}


def _bar_name(row: CostRow) -> str:
    return ", ".join(filter(None, [row.model, row.variant, "retired" if row.retired else ""]))
