"""Reading a batch folder's `index.csv`, which says what documents each request holds."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from llmplan.batchfiles.manifest import INDEX_COLUMNS, INDEX_NAME
from llmplan.corpus.csv_dialect import CsvDialect, CsvError
from llmplan.errors import InputError

PROMPT_COLUMN = "prompt"  # only where a task's prompts are crossed
LARGEST_NUMBER = 2**63 - 1  # so that any run, chunk or position fits a 64-bit array


class IndexLine(NamedTuple):
    """One document in one request."""

    custom_id: str
    id: str
    group: str
    run: int
    chunk: int
    position: int
    prompt: str | None = None


def read_index(folder: Path) -> Iterator[IndexLine]:
    """Yield each line of a folder's index, or raise an `InputError` that names a damaged one."""
    path = folder / INDEX_NAME
    damaged = "not as `llmplan requests` wrote it. Write the folder again, under another name"
    try:
        stream = path.open(encoding="utf-8-sig", newline="")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", about=str(path)) from error
    with stream:
        reader = CsvDialect(",", quotes=True).reader(stream)  # which takes an id of any length
        try:
            header: list[str] = next(reader, [])
            cells_of = itemgetter(*map(header.index, INDEX_COLUMNS))
            prompt_at = header.index(PROMPT_COLUMN) if PROMPT_COLUMN in header else None
            for cells in filter(None, reader):
                custom_id, id, group, run, chunk, position = cells_of(cells)
                prompt = None if prompt_at is None else cells[prompt_at]
                numbers = _number(run), _number(chunk), _number(position)
                yield IndexLine(custom_id, id, group, *numbers, prompt)
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8, so {damaged}.", about=str(path)) from None
        except (CsvError, IndexError, ValueError):
            message = f"{path}, line {max(1, reader.line_num)}: {damaged}."
            raise InputError(message, about=str(path)) from None


def _number(cell: str) -> int:
    number = int(cell)
    if not 0 < number <= LARGEST_NUMBER:
        raise ValueError(cell)
    return number
