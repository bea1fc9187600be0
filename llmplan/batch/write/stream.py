"""One design's requests in order, with the input of each, from a single pass over its corpus."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, tee
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from llmplan.batch.write.contents import ContentMaker, RequestContent
from llmplan.batch.write.documents import Placed
from llmplan.batchfiles.count.requests import InputCounter
from llmplan.batchfiles.request import BatchRequest
from llmplan.counting.batch import CountedDocuments
from llmplan.counting.engines import Engines
from llmplan.counting.layout import DOCUMENT, RowHistogram, Slot
from llmplan.counting.local import count_locally
from llmplan.errors import InputError
from llmplan.ranges import SCENARIOS, Range, Scenario
from llmplan.requests.design import Design
from llmplan.requests.model_design import ModelDesign, measurements_for
from llmplan.requests.template import AnswerSlot, RenderedMessage
from llmplan.tokenizers.base import Ints
from llmplan.tokenizers.fast import EngineMismatch
from llmplan.wording import Wording

# Each message that is counted by itself holds a copy of the prompt, so few are kept at a time.
COUNTED_AT_A_TIME = 200
COUNTING_THREADS = 2  # more would only hold texts in memory, since one thread writes them all


class CountedContents(NamedTuple):
    """Consecutive requests of one run. Each array has an entry for each of them."""

    contents: Sequence[RequestContent]
    input: Range[Ints]
    text: Range[Ints]  # the tokens of its text alone, or 0 unless the output is a ratio of them


class RequestStream:
    """Makes a design's requests and counts their input.

    A whole document's request is counted as `cost` counts the design, so that a long prompt is
    tokenized only once. Any other request is counted as `cost` counts a line of a batch file.
    """

    def __init__(self, design: Design, model_design: ModelDesign, trial: BatchRequest) -> None:
        options = design.options
        self.filler = ContentMaker(design, model_design)
        self.counter = InputCounter(
            model_design.model, batch=vars(options)["batch"], reference=options.reference
        )
        self._design = design
        self._model_design = model_design
        self._trial = trial  # any one of the requests, for all that they share
        # A design knows nothing of tools, nor that Responses frames no message for a schema.
        makes_system_message = bool(trial.schema) and trial.messages[0].role != "system"
        is_unframed = makes_system_message and trial.api == "responses"
        self._is_as_designed = not (trial.tools or is_unframed)
        self._column_slots = [Slot(column) for column in design.template.columns]
        self._fixed_messages = [
            None if message.has_slots else message.render(str)
            for message in design.template.messages
        ]

    def batches(self, documents: Iterable[Placed]) -> Iterator[CountedContents]:
        """Yield all the requests that these documents make in one run."""
        options = self._design.options
        to_count, to_fill = tee(documents)
        counted_batches = count_locally(
            map(itemgetter(1), to_count),
            measurements_for(self._design, [self._model_design]),
            options.jobs or COUNTING_THREADS,
            Engines(reference_only=options.reference),
        )
        try:
            with closing(counted_batches):
                for counted in counted_batches:
                    rows = self._rows(counted)
                    batch = list(islice(to_fill, len(counted.characters)))
                    yield self._counted(list(self.filler.fill(batch, rows.point)), rows)
        except EngineMismatch:
            message = Wording("The fast tokenizer disagreed with the reference. Add {--reference}.")
            raise InputError(message) from None
        yield self._counted(self.filler.last_packs(), Range.exactly(RowHistogram.merged([])))

    def messages(self, content: RequestContent) -> list[RenderedMessage]:
        """Return the messages of one request."""
        values: dict[Slot | AnswerSlot, str] = {DOCUMENT: content.text}
        if self._column_slots:
            _, document = content.documents[0]
            values.update(zip(self._column_slots, document.cells, strict=True))
            if not self._design.written.has_text:  # the text is then the first of the longest cells
                values[self._column_slots[document.cells.index(document.text)]] = content.text
        messages = zip(self._fixed_messages, self._design.template.messages, strict=True)
        return [fixed or message.render(values.__getitem__) for fixed, message in messages]

    def _rows(self, counted: CountedDocuments) -> Range[RowHistogram]:
        """Return the tokens of each document's row. Those that may be packed have only a text."""
        layout, tokenizer = self._model_design.layout, self._model_design.model.tokenizer
        if layout:
            return Range.from_scenarios(lambda scenario: counted.row_tokens(layout, scenario))
        nothing = np.zeros_like(counted.characters)
        copies = nothing + self._design.template.document_copies
        return counted.counts[tokenizer].map(
            lambda text: RowHistogram.each_once(text, copies, nothing, nothing)
        )

    def _counted(
        self, contents: Sequence[RequestContent], rows: Range[RowHistogram]
    ) -> CountedContents:
        input = Range.from_scenarios(lambda _: np.zeros(len(contents), np.int64))
        text = Range.from_scenarios(lambda _: np.zeros(len(contents), np.int64))
        has_ratio = bool(self._model_design.tokens.point.output_ratio)
        is_whole = [self._is_as_designed and content.row is not None for content in contents]

        whole = np.flatnonzero(is_whole)
        their_rows = [contents[number].row or 0 for number in whole.tolist()]
        for scenario in SCENARIOS:
            input.at(scenario)[whole] = self._whole_input(rows, scenario)[their_rows]
            if has_ratio:
                text.at(scenario)[whole] = rows.at(scenario).text[their_rows]

        others = (number for number in range(len(contents)) if not is_whole[number])
        while numbers := list(islice(others, COUNTED_AT_A_TIME)):
            some = [contents[number] for number in numbers]
            requests = [replace(self._trial, messages=self.messages(each)) for each in some]
            inputs = self.counter.count(requests)
            texts = self.counter.texts.count([each.text if has_ratio else "" for each in some])
            for scenario in SCENARIOS:
                input.at(scenario)[numbers] = inputs.at(scenario)
                text.at(scenario)[numbers] = texts.at(scenario)
        return CountedContents(contents, input, text)

    def _whole_input(self, rows: Range[RowHistogram], scenario: Scenario) -> Ints:
        """Return the input of each row's request, if nothing of it is cut."""
        row = rows.at(scenario)
        overhead = self._model_design.tokens.at(scenario).overhead
        return (overhead + row.copies * row.text + row.cells + row.joins).astype(np.int64)
