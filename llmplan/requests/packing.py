"""Several documents in one request, with a blank line between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from llmplan.counting.collect import CountedCorpus
from llmplan.counting.lengths import Group
from llmplan.ranges import Scenario
from llmplan.requests.framing import RequestTokens
from llmplan.requests.histogram import RequestHistogram
from llmplan.requests.limits import NO_ROOM, Limits
from llmplan.tokenizers.base import Tokenizer

# One request's tokens of text and its number of documents. A plain tuple, since there may be
# millions of them.
_Pack = tuple[float, int]


def lengths_in_order(
    counted: CountedCorpus, tokenizer: Tokenizer, scenario: Scenario
) -> Iterator[tuple[Group, int]]:
    """Yield the group and the length of each document that is not empty, in corpus order."""
    for batch in counted.batches():
        filled = batch.characters > 0
        groups = [batch.group_names[position] for position in batch.groups[filled].tolist()]
        lengths = batch.counts[tokenizer].at(scenario)[filled].tolist()
        yield from zip(groups, lengths, strict=True)


@dataclass(frozen=True)
class Packer:
    """Fills each request until it holds `most` documents, or the next would not fit."""

    shared: RequestTokens
    limits: Limits
    most: int

    def pack_in_order(
        self,
        documents: Iterable[tuple[Group, int]],
        *,
        skip_long: bool,
        stretch: Mapping[Group, float],
        scale: float,
    ) -> dict[Group, RequestHistogram]:
        """Return each group's requests, made of consecutive documents of that group.

        A document that is too long for any request is left to the caller. Unless it is skipped, it
        closes the request before it. Each group's lengths are multiplied by its `stretch`, and the
        number of documents by `scale`.
        """
        room_for_one = self.limits.room(self.shared)
        rooms = [0.0, room_for_one]  # by the number of documents in a request, as far as needed
        separator = self.shared.separator
        open_packs: dict[Group, _Pack] = {}
        closed_packs: dict[Group, Counter[_Pack]] = defaultdict(Counter)
        for group, tokens in documents:
            length = tokens * stretch[group]
            if length > room_for_one and skip_long:
                continue
            if group in open_packs:
                text, held = open_packs.pop(group)
                if held + 1 == len(rooms):
                    rooms.append(self.room_for(held + 1))
                longer = text + separator + length
                if longer <= rooms[held + 1]:
                    open_packs[group] = longer, held + 1
                    continue
                closed_packs[group][text, held] += 1
            if length <= room_for_one:
                open_packs[group] = length, 1
        return {
            group: self._histogram(closed_packs[group], open_packs.get(group), scale)
            for group in {*closed_packs, *open_packs}
        }

    def pack_alike(self, documents: float, length: float) -> RequestHistogram:
        """Return the requests for documents that all have one length, which must fit a request."""
        # Bisection: `fitting` documents are known to fit in one request, and `too_many` not to.
        fitting, too_many = 1, self.most + 1
        while too_many - fitting > 1:
            middle = (fitting + too_many) // 2
            text = middle * (length + self.shared.separator) - self.shared.separator
            if text <= self.limits.room(self.shared, middle):
                fitting = middle
            else:
                too_many = middle
        # Rounded, so that 99.9999999 documents after scaling are 100.
        full_requests, left_over = divmod(round(documents, 6), fitting)
        # Less than one document, which scaling can leave, makes that part of a request.
        held = np.array([fitting, max(left_over, 1)], np.float64)
        weights = np.array([full_requests, min(left_over, 1)], np.float64)
        texts = held * (length + self.shared.separator) - self.shared.separator
        return RequestHistogram.packed(self.shared, texts, held, weights)

    def room_for(self, documents: int) -> float:
        """Return the tokens that fit in a request of this many documents, blank lines included."""
        return self.limits.room(self.shared, documents) if documents <= self.most else NO_ROOM

    def _histogram(
        self, closed: Counter[_Pack], last: _Pack | None, scale: float
    ) -> RequestHistogram:
        """Return one group's requests: those that closed, and the last, perhaps part-filled."""
        texts = np.array([text for text, _ in closed], np.float64)
        documents = np.array([held for _, held in closed], np.float64)
        weights = np.array(list(closed.values()), np.float64)
        parts = [RequestHistogram.packed(self.shared, texts, documents, weights * scale)]
        if last:
            text, held = last
            if scale == 1:
                only = RequestHistogram.packed(
                    self.shared, np.array([text]), np.array([float(held)]), np.ones(1)
                )
                parts.append(only)
            else:
                # In a larger corpus the last request would fill up like the others.
                usual = max(held, int(documents.max())) if closed else self.most
                mean_length = (text - (held - 1) * self.shared.separator) / held
                filling_up = Packer(self.shared, self.limits, usual)
                parts.append(filling_up.pack_alike(held * scale, mean_length))
        return RequestHistogram.joined(self.shared, parts)
