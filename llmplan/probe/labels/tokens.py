"""The tokens of each label, and of each document's request."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

from llmplan.corpus.read import Document
from llmplan.counting.layout import DOCUMENT, Slot
from llmplan.errors import InputError
from llmplan.probe.chat import RequestEncoder
from llmplan.requests.template import AnswerSlot, Template


def encode_labels(encoder: RequestEncoder, labels: Sequence[str]) -> list[list[int]]:
    """Return each label's ids, or raise an `InputError` if the model cannot tell them apart."""
    network = encoder.network
    space = " " if encoder.continues_text else ""
    ids = {label: network.encode(space + label) for label in labels}
    for label in labels:
        if not ids[label] or network.tokenizer.unk_token_id in ids[label]:
            raise InputError(f"{network.name} cannot write the label {label!r}.", about=label)
    # No end token is scored, so the shorter label's probability would take in the longer one's.
    for shorter, longer in permutations(labels, 2):
        if ids[longer][: len(ids[shorter])] == ids[shorter]:
            raise InputError(
                f"The tokens of the label {shorter!r} begin those of {longer!r} in {network.name}, "
                "so their probabilities overlap. Reword one of them.",
                about=shorter,
            )
    return list(ids.values())


class FittedRequest(NamedTuple):
    """One document's request, as the model reads it."""

    ids: list[int]
    is_cut: bool


@dataclass(frozen=True)
class RequestFitter:
    """Fills a template for one model, and cuts off the end of a document that does not fit."""

    encoder: RequestEncoder
    template: Template
    longest_label: int  # tokens

    @property
    def room(self) -> float:
        """The most tokens that a request may have. A decoder's label shares its window."""
        network = self.encoder.network
        if not network.window:
            return math.inf
        return network.window - self.longest_label if network.kind == "decoder" else network.window

    def request(self, document: Document) -> FittedRequest | None:
        """Return a document's request, or None if the rest of it leaves no room for any text."""
        ids = self._encode(document.text, document.cells)
        if len(ids) <= self.room:
            return FittedRequest(ids, is_cut=False) if ids else None
        if not self.template.document_copies:
            return None

        tokenizer = self.encoder.network.tokenizer
        encoded = tokenizer(
            document.text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        token_ends = [end for _, end in encoded.offset_mapping]
        kept = len(token_ends)
        # Tokens can form anew where the text meets the prompt, so one cut may not be enough.
        while len(ids) > self.room:
            kept -= math.ceil((len(ids) - self.room) / self.template.document_copies)
            if kept < 1:
                return None
            ids = self._encode(document.text[: token_ends[kept - 1]], document.cells)
        return FittedRequest(ids, is_cut=True)

    def _encode(self, text: str, cells: Sequence[str]) -> list[int]:
        values: dict[Slot | AnswerSlot, str] = {DOCUMENT: text}
        # A cell of --truth may follow those of the slots.
        values.update(zip(map(Slot, self.template.columns), cells, strict=False))
        return self.encoder.encode(list(self.template.render(values)))


@dataclass
class RequestSurvey:
    """What a first look at all the requests finds. They are too large to keep."""

    positions: list[int] = field(default_factory=list)  # of the documents that have one
    lengths: list[int] = field(default_factory=list)
    cut: int = 0
    shared_start: list[int] = field(default_factory=list)


def survey_requests(fitter: RequestFitter, documents: Sequence[Document]) -> RequestSurvey:
    """Return which documents have a request, how long those are, and how they all start."""
    found = RequestSurvey()
    for position, document in enumerate(documents):
        if request := fitter.request(document):
            # The last token is never shared, since reading it gives the first of a label's logits.
            start = request.ids[:-1]
            if found.positions:
                start = _common_start(found.shared_start, start)
            found.shared_start = start
            found.positions.append(position)
            found.lengths.append(len(request.ids))
            found.cut += request.is_cut
    return found


def _common_start(first: list[int], second: list[int]) -> list[int]:
    for position, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return first[:position]
    return first[: len(second)]
