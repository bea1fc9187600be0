"""A look at the start of a corpus, to learn which of a prompt's braces name its columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from llmplan.corpus.columns import SlotColumns, built_in_columns, column_names, folded_name
from llmplan.corpus.documents import column_request
from llmplan.corpus.log import ReadLog
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.partition import with_advice_to_skip
from llmplan.corpus.reading import Reading
from llmplan.corpus.sources import CorpusFile
from llmplan.errors import InputError

ONLY_COLUMN = "text"  # of texts=, and of a format that has no columns


@dataclass(frozen=True)
class FoundColumns:
    """The columns of a corpus, each as its first file with rows spells it."""

    columns: Mapping[str, str]  # by the name that was asked for; one that is no column is left out
    texts: Sequence[str]  # those of --text, or else the default one, if there is one
    header: Sequence[str]


def peek_at_files(
    sources: Iterable[CorpusFile], options: CorpusOptions, names: Sequence[str], file_count: int
) -> FoundColumns:
    """Return the columns of the first file that has rows, or else of the first with a header."""
    headers_without_rows = []
    for source in sources:
        try:
            columns, has_rows = _peek_at_file(source, options, names)
        except InputError as error:
            if options.skip_unreadable and source.size is not None:
                continue
            if file_count == 1:
                raise
            raise with_advice_to_skip(error) from error
        if has_rows:
            return columns
        if columns.header:
            headers_without_rows.append(columns)
    return next(iter(headers_without_rows), FoundColumns({}, list(options.text), []))


def without_columns(names: Sequence[str], built_in: Mapping[str, str]) -> FoundColumns:
    """Return what is found where there is only a text, and perhaps the built-in columns."""
    return FoundColumns(_among(names, [ONLY_COLUMN, *built_in]), [ONLY_COLUMN], [ONLY_COLUMN])


def _peek_at_file(
    source: CorpusFile, options: CorpusOptions, names: Sequence[str]
) -> tuple[FoundColumns, bool]:
    """Return a file's columns, and whether it has any rows."""
    built_in = built_in_columns(source)
    request = column_request(source, options, ids=False, slots=SlotColumns(tuple(names)))
    request = replace(request, is_peek=True)

    # Even a text file is read, since it may turn out to be an export with columns.
    # Whatever is noted here is noted again when the documents are read.
    reading = Reading(source, options, request, ReadLog(), element=options.element)
    has_rows = next(reading.records(), None) is not None
    if reading.is_empty:
        return FoundColumns({}, [], []), False
    picked = reading.picked
    header = column_names(picked.header)
    columns = _among(names, list(built_in))
    for name in names:
        if name in picked.positions:
            columns[name] = header[picked.indices[picked.positions[name]]]
    return FoundColumns(columns, picked.text_names, header), has_rows


def _among(names: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Return the column that each name stands for, among columns that are spelt in lower case."""
    return {name: folded_name(name) for name in names if folded_name(name) in columns}
