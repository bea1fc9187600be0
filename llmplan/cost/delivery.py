"""Getting the requests to the provider: batch files and rate limits."""

import math
from collections.abc import Iterator

from llmplan.catalogue.model import BatchLimits
from llmplan.cost.options import CostOptions
from llmplan.notes import Importance, Note, NoteKind
from llmplan.ranges import Range
from llmplan.requests.design import Design
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.workload import GroupWorkload

ENVELOPE_BYTES = 300  # a line's id, address, model and settings
BYTES_PER_TOKEN = 4.5  # English, where there is no corpus to measure
ESCAPING = 1.03  # what quotes and newlines add in JSON
MEGABYTE = 10**6

OVER_RATE_LIMIT = NoteKind(
    Importance.WARNING,
    "a request of {tokens:,.0f} tokens is over {--tokens-per-minute} and would be refused.",
    advice="Narrow it with {--window}.",
)


def batch_files(design: Design, whole: GroupWorkload, limits: BatchLimits) -> int:
    """Return how many files keep a batch within the provider's limits on requests and size.

    The size is that of UTF-8. JSON that escapes other scripts as \\uXXXX can be twice as large.
    """
    requests = whole.requests
    text_bytes = requests.total(requests.filled) * _bytes_per_token(design, whole)
    template_bytes = sum(len(text.encode()) for text in design.template.fixed_texts)
    size = ESCAPING * (text_bytes + requests.count * template_bytes)
    size += requests.count * ENVELOPE_BYTES
    by_requests = round(requests.count) / (limits.requests or math.inf)
    by_size = size / MEGABYTE / (limits.megabytes or math.inf)
    return math.ceil(max(by_requests, by_size))


def run_minutes(sent: Range[tuple[int, int]], options: CostOptions) -> dict[str, float]:
    """Return a row's fields for the time of a run, given its requests and all their tokens."""
    if not (options.requests_per_minute or options.tokens_per_minute):
        return {}
    minutes = sent.map(lambda counts: _minutes(*counts, options)).ordered()
    return {
        "run_minutes": minutes.point,
        "run_minutes_low": minutes.low,
        "run_minutes_high": minutes.high,
    }


def _minutes(requests: int, tokens: int, options: CostOptions) -> float:
    """Return how long the requests take at the tighter of the user's two rate limits."""
    by_requests = requests / (options.requests_per_minute or math.inf)
    by_tokens = tokens / (options.tokens_per_minute or math.inf)
    return max(by_requests, by_tokens)


def rate_limit_notes(requests: RequestHistogram, options: CostOptions) -> Iterator[Note]:
    """Yield a warning if one request alone is more than a minute's tokens."""
    if options.tokens_per_minute and requests.count:
        largest = float((requests.input + requests.output).max())
        if largest > options.tokens_per_minute:
            yield OVER_RATE_LIMIT.note(tokens=largest)


def _bytes_per_token(design: Design, whole: GroupWorkload) -> float:
    rows = whole.rows.rows
    tokens = float((rows.text * rows.weights).sum())
    if not (design.counted and tokens) or design.template.earlier_tasks:
        return BYTES_PER_TOKEN
    at_hand = design.counted.totals[None]
    bytes_per_document = at_hand.utf8_bytes / at_hand.documents
    return bytes_per_document * whole.rows.count / tokens
