"""Save a JSON Lines corpus in other forms, with the same documents in the same order.

python benchmarks/other_forms.py CORPUS FOLDER
"""

import csv
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROWS_IN_GROUP = 20_000  # of a Parquet file; pyarrow's default is about a million
FILES_IN_FOLDER = 300


def write_csv(path: Path, rows: Sequence[dict[str, str]]) -> None:
    """Write the rows under a header."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    """Write a CSV file, two Parquet files and a folder of CSV files."""
    corpus, folder = map(Path, sys.argv[1:])
    with corpus.open("rb") as lines:
        rows = [json.loads(line) for line in lines]
    write_csv(folder / "corpus.csv", rows)
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, folder / "corpus.parquet", row_group_size=ROWS_IN_GROUP)
    pq.write_table(table, folder / "one-group.parquet", row_group_size=len(rows))
    (folder / "files").mkdir()
    rows_in_file = math.ceil(len(rows) / FILES_IN_FOLDER)
    for start in range(0, len(rows), rows_in_file):
        write_csv(folder / "files" / f"{start:09}.csv", rows[start : start + rows_in_file])


if __name__ == "__main__":
    main()
