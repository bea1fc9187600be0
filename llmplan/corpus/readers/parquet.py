"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from llmplan.corpus.header import MOST_LABEL_ROWS
from llmplan.corpus.readers import arrow
from llmplan.corpus.reading import FilePart, Reading, Records

BUFFER_BYTES = 2**20


def read(reading: Reading) -> Records:
    """Yield the records of the file, or of the row groups that are asked for."""
    with reading.open_seekable() as stream, reading.library_errors("Write it again"):
        # The defaults would load a whole row group, however large.
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=BUFFER_BYTES)
        paths = arrow.pick_paths(reading, file.schema_arrow)
        top_names = list(dict.fromkeys(path[0] for path in paths))
        part = reading.part or FilePart(0, file.num_row_groups, first_number=1)
        first_row = part.first_number
        label_rows = _count_label_rows(file) if first_row <= MOST_LABEL_ROWS else 0
        for batch in _batches(file, part, top_names):
            yield from arrow.records_of(reading, batch, paths, first_row, label_rows)
            first_row += batch.num_rows
            # Only some columns are read, so progress goes by rows and not by bytes.
            share = batch.num_rows / max(file.metadata.num_rows, 1)
            reading.log.bytes_read += int(share * (reading.source.size or 0))


def file_parts(reading: Reading, size: int) -> Iterator[FilePart]:
    """Yield runs of row groups of about `size` bytes."""
    source = reading.source
    try:
        metadata = pq.read_metadata(source.path)
    except (pa.ArrowException, OSError):
        return  # reading it whole will say what is wrong
    first_group = 0
    first_row = 1
    rows_so_far = 0
    bytes_in_part = 0
    for index in range(metadata.num_row_groups):
        row_group = metadata.row_group(index)
        rows_so_far += row_group.num_rows
        bytes_in_part += row_group.total_byte_size
        if bytes_in_part >= size or index == metadata.num_row_groups - 1:
            share = (rows_so_far + 1 - first_row) / max(metadata.num_rows, 1)
            yield FilePart(first_group, index + 1, first_row, round(share * (source.size or 0)))
            first_group = index + 1
            first_row = rows_so_far + 1
            bytes_in_part = 0


def _count_label_rows(file: Any) -> int:
    names = [file.schema_arrow.names[index] for index in arrow.text_columns(file.schema_arrow)]
    rows = file.iter_batches(1, columns=names, use_threads=False)
    return arrow.count_label_rows(islice(rows, MOST_LABEL_ROWS))


def _batches(file: Any, part: FilePart, column_names: list[str]) -> Iterator[Any]:
    for index in range(part.start, part.stop):
        row_group = file.metadata.row_group(index)
        batch_rows = arrow.rows_at_a_time(row_group.num_rows, row_group.total_byte_size)
        yield from file.iter_batches(batch_rows, [index], column_names, use_threads=False)
