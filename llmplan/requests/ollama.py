"""The requests that Ollama would cut at its default context, for `context` and `hours`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from llmplan.counting.lengths import Floats
from llmplan.models import ollama
from llmplan.notes import Importance, Note, NoteKind
from llmplan.output import estimates
from llmplan.ranges import Range
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.workload import Workload
from llmplan.units import GIB, plural

WOULD_CUT = NoteKind(
    Importance.WARNING,
    "Ollama's own context (num_ctx) is {default:,} tokens {where}. That is too short for {cut} of "
    "{total}, with prompt and output, and Ollama would cut them without telling you.",
    advice="Set OLLAMA_CONTEXT_LENGTH={needed}, or num_ctx in each request.",
    methods="Ollama’s default context of {default:,} tokens {where} would cut {cut} of {total}, so "
    "it must be set to at least {needed:,} tokens.",
)
CUTS_NOTHING = NoteKind(
    Importance.DETAIL,
    "Ollama's own context (num_ctx) is {default:,} tokens {where}, which holds every request.",
)


@dataclass(frozen=True)
class OllamaRun:
    """One model's requests under Ollama."""

    workload: Workload
    runs: int
    gpu_bytes: int | None  # of all the GPUs; None if no GPU was named

    @property
    def needed_context(self) -> int:
        """The context that holds the longest request with its output, at the high estimate."""
        longest = max(_lengths(each.requests).max(initial=1) for each in self.workload.whole)
        return math.ceil(min(longest, self.workload.model_design.limits.window))

    def notes(self) -> Iterator[Note]:
        """Yield what the default context cuts, on the named GPUs or else on each size of GPU."""
        for default, where in self._defaults().items():
            if default >= self.needed_context:
                yield CUTS_NOTHING.note(default=default, where=where)
                return  # and so does any larger one
            yield self._would_cut(default, where)

    def _defaults(self) -> dict[int, str]:
        """Return each default context that may apply, and a phrase for where it does."""
        window = self.workload.model_design.entry.context_window
        if self.gpu_bytes:
            return {ollama.default_context(self.gpu_bytes, window): "on this much GPU memory"}
        _, *larger_sizes = ollama.DEFAULT_CONTEXTS
        smallest = ollama.default_context(0, window)
        defaults = {smallest: f"with less than {larger_sizes[0]} GiB of GPU memory"}
        for gib in larger_sizes:
            default = ollama.default_context(gib * GIB, window)
            defaults.setdefault(default, f"from {gib} GiB of GPU memory")
        return defaults

    def _would_cut(self, default: int, where: str) -> Note:
        whole = self.workload.whole
        requests = whole.point.requests
        is_one_a_document = math.isclose(requests.count / self.runs, whole.point.rows.count)
        noun, repeats = ("document", self.runs) if is_one_a_document else ("request", 1)

        def too_long(histogram: RequestHistogram) -> int:
            return round(histogram.where(_lengths(histogram) > default).count / repeats)

        cut: Range[int] = whole.map(lambda scenario: too_long(scenario.requests)).ordered()
        return WOULD_CUT.note(
            default=default,
            where=where,
            cut=f"{cut.point:,}" if cut.is_exact else f"an estimated {estimates.count_cell(cut)}",
            total=plural(round(requests.count / repeats), noun),
            needed=self.needed_context,
        )


def _lengths(requests: RequestHistogram) -> Floats:
    """Return the context that each kind of request takes, for its input and one answer."""
    return requests.input + requests.output_per_choice
