"""Arrow and Feather, a batch of rows at a time. Parquet's batches become records here too."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa

from llmplan.corpus import header, nested
from llmplan.corpus.cells import as_text
from llmplan.corpus.header import MOST_LABEL_ROWS
from llmplan.corpus.reading import Reading, Records
from llmplan.corpus.streams import undecodable

# A batch becomes Python objects all at once, so it is kept to about so many bytes and rows.
BATCH_BYTES = 8_000_000
BATCH_ROWS = 1024
FILE_SIGNATURE = b"ARROW1"  # a stream of batches has none
OLD_FEATHER_SIGNATURE = b"FEA1"


def read(reading: Reading) -> Records:
    """Yield a record for each row."""
    with reading.open_seekable() as stream, reading.library_errors("Write it again"):
        schema, batches = _open(stream)
        paths = pick_paths(reading, schema)
        batches = (piece for batch in batches for piece in _pieces(batch))
        first_batches = list(islice(batches, MOST_LABEL_ROWS))
        label_rows = count_label_rows(first_batches)
        first_row = 1
        bytes_before = reading.log.bytes_read
        for batch in chain(first_batches, batches):
            yield from records_of(reading, batch, paths, first_row, label_rows)
            first_row += batch.num_rows
            reading.log.bytes_read = bytes_before + min(stream.tell(), reading.source.size or 0)


def pick_paths(reading: Reading, schema: Any) -> list[nested.ColumnPath]:
    """Return the paths of the columns that are picked from a table with this schema."""
    all_paths = [path for field in schema for path in _paths_in(field, ())]
    names = [".".join(path) for path in all_paths]
    return [all_paths[index] for index in reading.pick(names, nested=True)]


def count_label_rows(first_batches: Iterable[Any]) -> int:
    """Return how many rows at the top of a table are a survey's labels, as in a CSV file."""
    names: list[str] = []
    rows: list[Sequence[str]] = []
    for batch in first_batches:
        top = batch.slice(0, MOST_LABEL_ROWS).select(text_columns(batch.schema))
        names = top.schema.names
        columns = [map(as_text, column.to_pylist()) for column in top.columns]
        rows += zip(*columns, strict=True)
    return header.survey_label_rows(names, rows)


def text_columns(schema: Any) -> list[int]:
    """Return the indices of the columns that hold strings, which alone can hold labels."""
    types = [each.value_type if pa.types.is_dictionary(each) else each for each in schema.types]
    string_types = (pa.string(), pa.large_string(), pa.string_view())
    return [index for index, each in enumerate(types) if each in string_types]


def records_of(
    reading: Reading,
    batch: Any,
    paths: Sequence[nested.ColumnPath],
    first_row: int,
    label_rows: int,
) -> Records:
    """Yield the records of a batch that starts at this row, less any of the table's labels."""
    labels_in_batch = min(label_rows + 1 - first_row, batch.num_rows)
    if labels_in_batch > 0:
        reading.note(header.LABELS_IN_TYPED_TABLE, count=labels_in_batch)
        batch = batch.slice(labels_in_batch)
        first_row += labels_in_batch
    batch = batch.select(list(dict.fromkeys(path[0] for path in paths)))
    if any(map(pa.types.is_nested, batch.schema.types)):
        rows = enumerate(batch.to_pylist(), first_row)
        trees = ((number, tree, 0) for number, tree in rows)
        yield from nested.records_of(reading, trees, list(paths))
    else:
        columns = [_cells(reading, batch.column(path[0])) for path in paths]
        yield from enumerate(zip(*columns, strict=True), first_row)


def _open(stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
    """Return the schema and the batches of a file, or of a stream such as Hugging Face saves."""
    start = stream.read(len(FILE_SIGNATURE))
    stream.seek(0)
    if start.startswith(OLD_FEATHER_SIGNATURE):
        from pyarrow import feather

        table = feather.read_table(stream)
        return table.schema, iter(table.to_batches())
    if start.startswith(FILE_SIGNATURE):
        file = pa.ipc.open_file(stream)
        return file.schema, map(file.get_batch, range(file.num_record_batches))
    reader = pa.ipc.open_stream(stream)
    return reader.schema, iter(reader)


def _pieces(batch: Any) -> Iterator[Any]:
    """Yield a batch, which may hold a whole table, in pieces of a size that Python can take."""
    batch.validate(full=True)  # in a damaged batch, a text may point anywhere in memory
    rows = rows_at_a_time(batch.num_rows, batch.nbytes)
    for start in range(0, batch.num_rows, rows):
        yield batch.slice(start, rows)


def rows_at_a_time(rows: int, size: int) -> int:
    """Return how many rows make a batch, where so many `rows` take `size` bytes."""
    rows_that_fit = BATCH_BYTES * rows // max(size, 1)
    return max(1, min(rows_that_fit, BATCH_ROWS))


def _paths_in(field: Any, parents: nested.ColumnPath) -> Iterator[nested.ColumnPath]:
    """Yield the path of each value in a field, through any lists and structs."""
    path = (*parents, field.name)
    item_type = field.type
    while hasattr(item_type, "value_field"):  # a list of any sort
        item_type = item_type.value_type
    if pa.types.is_struct(item_type):
        for inner_field in item_type:
            yield from _paths_in(inner_field, path)
    else:
        yield path


def _cells(reading: Reading, column: Any) -> list[Any]:
    """Return a column as Python values, decoding any text that is stored as bare bytes."""
    cells: list[Any] = column.to_pylist()
    first_value = next((cell for cell in cells if cell is not None), None)
    if not isinstance(first_value, bytes):
        return cells
    encoding = reading.options.encoding
    try:
        return [cell if cell is None else cell.decode(encoding or "utf-8") for cell in cells]
    except UnicodeError as error:
        raise undecodable(reading.source, encoding) from error
