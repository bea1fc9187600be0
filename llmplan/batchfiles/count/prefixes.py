"""The start of each request that a provider can cache, and whether an earlier one had it too."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from llmplan.batchfiles.count.requests import InputCounter, preamble_of
from llmplan.batchfiles.request import BatchRequest, CacheMark
from llmplan.ranges import Range, Scenario
from llmplan.requests.template import RenderedMessage
from llmplan.tokenizers.base import Ints

# Past this many, the prefixes that were met are forgotten, as a provider's cache would forget them.
MOST_REMEMBERED = 100_000
# Requests are taken to have one prompt if they agree in so many characters. No provider caches
# fewer than 512 tokens, and those are longer than this.
OPENING_CHARACTERS = 500

Marks = Sequence[CacheMark]


class PrefixTokens(NamedTuple):
    """The tokens at the start of each of some requests."""

    marked: Ints  # up to its last mark, which are written to the cache unless they are read from it
    repeated: Ints  # up to the last mark that an earlier request had too, which can be read


class PrefixCounter:
    """Counts the prefixes of a run's requests on one model, in the order in which they are sent."""

    def __init__(self, counter: InputCounter) -> None:
        self._counter = counter
        self._known: dict[int, Sequence[int]] = {}  # point, low and high, by the prefix's hash

    def count(
        self, requests: Sequence[BatchRequest], marks: Sequence[Marks]
    ) -> Range[PrefixTokens]:
        """Return the prefixes of the next requests, given the marks of each."""
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        new: dict[int, BatchRequest] = {}
        marked, repeated = {}, {}  # a prefix's hash, by the position of its request
        for position, request in enumerate(requests):
            for mark in marks[position]:
                *earlier, last = request.messages[: mark.message + 1]
                cut = last._replace(content=last.content[: mark.characters])
                key = marked[position] = hash((preamble_of(request), *earlier, cut))
                if key in self._known or key in new:
                    repeated[position] = key
                else:
                    new[key] = _with_only(request, [*earlier, cut])
        counts = self._counter.count_content(list(new.values()))
        self._known.update(zip(new, np.transpose(counts).tolist(), strict=True))
        of_marked = self._tokens(marked, len(requests))
        of_repeated = self._tokens(repeated, len(requests))

        def under(scenario: Scenario) -> PrefixTokens:
            # The framing that ends a request is no part of its start.
            closing = self._counter.rules.framing.request.at(scenario)
            tokens = (of_marked.at(scenario), of_repeated.at(scenario))
            return PrefixTokens(*(np.maximum(0, each - closing) for each in tokens))

        return Range.from_scenarios(under)

    def _tokens(self, keys: dict[int, int], requests: int) -> Range[Ints]:
        table = np.zeros((requests, len(Range._fields)), np.int64)
        if keys:
            table[list(keys)] = [self._known[key] for key in keys.values()]
        return Range(*table.T)


def marks_at_shared_starts(requests: Sequence[BatchRequest]) -> list[Marks]:
    """Return each request's own marks, or else one where it parts from others with its prompt."""
    marks: list[Marks] = [request.cache_marks for request in requests]
    by_prompt: dict[tuple[bytes, str], list[int]] = {}
    for position, request in enumerate(requests):
        if not (request.cache_marks or request.is_embedding):
            opening = "".join(text[:OPENING_CHARACTERS] for _, text in request.messages)
            prompt = preamble_of(request), opening[:OPENING_CHARACTERS]
            by_prompt.setdefault(prompt, []).append(position)
    for positions in by_prompt.values():
        if len(positions) > 1:
            mark = _end_of_shared_start([requests[position] for position in positions])
            for position in positions:
                marks[position] = [mark]
    return marks


def _end_of_shared_start(requests: Sequence[BatchRequest]) -> CacheMark:
    shared = CacheMark(message=0, characters=0)
    for number, messages in enumerate(zip(*(each.messages for each in requests), strict=False)):
        contents = [message.content for message in messages]
        shared = CacheMark(number, len(os.path.commonprefix(contents)))  # noqa: RUF071 (no paths)
        if len(set(messages)) > 1:
            break
    return shared


def _with_only(request: BatchRequest, messages: Sequence[RenderedMessage]) -> BatchRequest:
    """Return a request with only these messages, and none of the allowances for its others."""
    return replace(request, messages=messages, names=(), tool_turns=0, joins=0)
