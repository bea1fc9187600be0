"""A row of what `cost` returns."""

from typing import Annotated

from llmplan.ranges import Range
from llmplan.requests.answer_lengths import Basis
from llmplan.result import (
    MODEL_COLUMN,
    TASK_COLUMN,
    Accuracy,
    Column,
    Level,
    Row,
)
from llmplan.units import usd

VARIANT_COLUMN = Column("Variant", first=True, blank="as planned")


class CostRow(Row):
    """What one model costs, for the whole corpus or for one group."""

    model: Annotated[str | None, MODEL_COLUMN]
    accuracy: Annotated[Accuracy, Column("Accuracy", drop_order=3)]
    group: Annotated[str | None, Column("Group", blank="(all)")]
    documents: int
    requests: Annotated[int, Column("Requests", drop_order=2)]
    over_context: int
    input_tokens: Annotated[int, Column("Input tokens", drop_order=1)]  # cached ones included
    cached_tokens: int
    output_tokens: Annotated[int, Column("Output tokens", drop_order=4)]  # reasoning included
    output_basis: Basis
    input_usd: float
    output_usd: float
    total_usd: Annotated[float, Column("Cost", usd)]
    total_usd_low: Annotated[float, Column("Estimated range", usd, until="total_usd_high")]
    total_usd_high: float
    within_budget: bool | None
    affordable_documents: int | None
    level: Level
    model_id: str | None
    prompt_usd: float
    documents_usd: float
    input_tokens_low: int
    input_tokens_high: int
    output_tokens_low: int
    output_tokens_high: int
    # These, down to the minutes, are given for totals only.
    batch_saving_usd: float | None = None
    cache_saving_usd: float | None = None
    reorder_saving_usd: float | None = None
    pack_saving_usd: float | None = None
    batch_files: int | None = None
    run_minutes: float | None = None
    run_minutes_low: float | None = None
    run_minutes_high: float | None = None
    requests_low: int
    requests_high: int
    task: Annotated[str | None, TASK_COLUMN] = None
    variant: Annotated[str | None, VARIANT_COLUMN] = None
    retired: bool = False  # on the day whose prices apply
    total_usd_max: float | None = None
    # With a currency, a tax or a contingency.
    currency: str | None = None
    amount: float | None = None
    amount_low: float | None = None
    amount_high: float | None = None
    amount_max: float | None = None

    @property
    def is_empty(self) -> bool:
        """Whether nothing would be sent. Such a row gets no verdict on a budget."""
        return self.requests_high == 0 and self.total_usd_high == 0

    def range_of(self, field: str) -> Range[float]:
        """Return a field that has a range, such as `total_usd`, with its two ends."""
        values = vars(self)
        return Range(values[field], values[f"{field}_low"], values[f"{field}_high"])
