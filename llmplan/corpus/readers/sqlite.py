"""One table of a SQLite database, a row at a time. The database is never written to."""

import io
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from llmplan.corpus import label_rows, streams
from llmplan.corpus.header import MOST_LABEL_ROWS
from llmplan.corpus.reading import Reading, Records

# Two bytes of the header are 2 in a database with a write-ahead log, and 1 in any other.
# See https://www.sqlite.org/fileformat2.html#the_database_header.
JOURNAL_BYTES = slice(18, 20)
WRITE_AHEAD = b"\x02\x02"
ROLLBACK = b"\x01\x01"


def read(reading: Reading) -> Records:
    """Yield a record for each row of the table that is chosen."""
    with reading.library_errors("Copy it again"), _connect(reading) as database:
        table = _choose_table(reading, database)
        if table is None:
            return
        header = _columns(database, table)
        names = [header[index] for index in reading.pick(header)]
        # `inspect` adds every column to each record, and one of those may hold pictures.
        used_count = len(names) - len(header) if reading.request.all_columns else len(names)
        # Through an index, the order of the rows would depend on which columns are read.
        source = f"FROM {_quoted(table)} NOT INDEXED"
        database.text_factory = partial(str, errors="replace")
        top_rows = database.execute(f"SELECT * {source} LIMIT {MOST_LABEL_ROWS}")
        labels_at_top = label_rows.leave_out_rows(reading, header, top_rows)
        database.text_factory = bytes  # so that a bad byte is reported with its row
        query = f"SELECT {', '.join(map(_quoted, names))} {source} LIMIT -1 OFFSET {labels_at_top}"
        for number, row in enumerate(database.execute(query), labels_at_top + 1):
            yield number, _decoded(reading, number, row, used_count)


@contextmanager
def _connect(reading: Reading) -> Iterator[sqlite3.Connection]:
    """Open the database to be read. One that is packed or piped is copied into memory."""
    with reading.open_seekable() as stream:
        content = bytearray(stream.read(JOURNAL_BYTES.stop))
        has_log = content[JOURNAL_BYTES] == WRITE_AHEAD
        is_on_disk = reading.source.is_plain_file
        address = _address(reading, has_log) if is_on_disk else ":memory:"
        # A reading may be carried on by another thread than the one that began it.
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            if content and not is_on_disk:
                content += stream.read()
                content[JOURNAL_BYTES] = ROLLBACK  # there can be no log in memory
                database.deserialize(content)
            _check_last_page_is_whole(reading, database, stream.seek(0, io.SEEK_END))
            yield database


def _check_last_page_is_whole(reading: Reading, database: sqlite3.Connection, size: int) -> None:
    """Refuse a file that is cut within its last page, which SQLite would fill up with zeros."""
    [page_size] = database.execute("PRAGMA page_size").fetchone()
    [pages] = database.execute("PRAGMA page_count").fetchone()
    if size < pages * page_size:
        raise reading.error(f"the file ends within page {pages}, so it is cut. Copy it again.")


def _address(reading: Reading, has_log: bool) -> str:
    """Return the URI that opens a database on disk without making or changing any file."""
    assert reading.source.path
    path = reading.source.path.resolve()
    log = Path(f"{path}-wal")
    if has_log and log.exists() and log.stat().st_size:
        # The file's hash, on which the cache and a plan's lock rely, would not cover those rows.
        raise reading.error(
            f"its latest changes are still in {log.name}. Close the program that writes to it, "
            "or run PRAGMA wal_checkpoint(TRUNCATE) on it."
        )
    # Even a reader would make a log beside the database, unless told that nothing changes.
    settings = "mode=ro&immutable=1" if has_log else "mode=ro"
    return f"{path.as_uri()}?{settings}"


def _choose_table(reading: Reading, database: sqlite3.Connection) -> str | None:
    """Return the table that --sheet names, or else the first with the text column, or the first."""
    listed = database.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*' ORDER BY type, rowid"
    )
    tables: list[str] = [name for (name,) in listed]
    chosen = reading.requested_sheet(tables, "table")
    if not tables:
        return None
    if chosen is None:
        with_text = (name for name in tables if _has_text(reading, database, name))
        chosen = next(with_text, tables[0])
    reading.note_chosen_sheet(chosen, tables, "table")
    return chosen


def _has_text(reading: Reading, database: sqlite3.Connection, table: str) -> bool:
    """Return whether a table has the text column, and any rows."""
    if not reading.request.finds_text_in(_columns(database, table)):
        return False
    return database.execute(f"SELECT 1 FROM {_quoted(table)} LIMIT 1").fetchone() is not None


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    cursor = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0")
    return [name for name, *_ in cursor.description]


def _decoded(reading: Reading, number: int, row: Sequence[object], used_count: int) -> list[object]:
    """Return a row with its bytes as text. Only the first `used_count` cells must be readable."""
    encoding = reading.options.encoding
    cells = []
    for position, cell in enumerate(row):
        if isinstance(cell, bytes):
            try:
                cell = cell.decode(encoding or "utf-8")
            except UnicodeError as error:
                if position < used_count:
                    raise streams.undecodable(reading.source, encoding, f"row {number}") from error
                cell = "(binary)"
        cells.append(cell)
    return cells


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
