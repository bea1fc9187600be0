"""How the cells of a delimited file are written, and the parser that reads them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any, NamedTuple

from llmplan.corpus import limits

CHARACTERS_SAMPLED = 1_000_000  # of a file, to find its delimiter and header


def _own_csv_parser() -> ModuleType:
    """Return a second instance of the parser behind `csv`, which allows cells of any usual length.

    `csv` refuses a cell of over 131,072 characters, and to raise that limit would raise it for all
    other code in the process. But each instance of the parser has its own limit (see PEP 630), so
    this one leaves nothing to restore, however readings overlap or end.
    """
    spec = find_spec("_csv")
    assert spec and spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(limits.MAX_DOCUMENT)
    return parser


_csv_parser = _own_csv_parser()
CsvError: type[Exception] = _csv_parser.Error


class _SampledRows(NamedTuple):
    rows: list[list[str]]
    lines_above: list[int]  # how many lines come before each row


@dataclass(frozen=True)
class CsvDialect:
    """How the cells of a file are written."""

    delimiter: str
    quotes: bool  # False if a quote is a plain character
    escape: str | None = None  # the character that makes a quote or a delimiter part of a cell
    padded: bool = False  # a space follows each delimiter

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        """Return a `csv.reader` of these lines. A `strict` one refuses misplaced quotes."""
        return _csv_parser.reader(
            self._with_plain_escapes_doubled(lines) if self.escape else lines,
            escapechar=self.escape,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def sample(self, lines: Sequence[str]) -> _SampledRows:
        """Return the rows that these lines make, whether or not they are well formed."""
        reader = self.reader((line[:CHARACTERS_SAMPLED] for line in lines), strict=False)
        sample = _SampledRows(rows=[], lines_above=[0])
        for row in reader:
            sample.rows.append(row)
            sample.lines_above.append(reader.line_num)
        return sample

    def _with_plain_escapes_doubled(self, lines: Iterable[str]) -> Iterator[str]:
        r"""Yield the lines, with each escape character that escapes nothing itself escaped.

        R and PHP escape quotes but not backslashes, and `csv` would make C:temp of C:\temp.
        MySQL's \N, which is a missing value if it fills a cell, becomes a blank.
        """
        assert self.escape
        escapable = {self.escape, self.delimiter, '"', "\n"}
        escape = re.escape(self.escape)
        delimiter = re.escape(self.delimiter)
        null = rf"(?<![^{delimiter}]{escape})N(?![^{delimiter}\n])"
        escape_and_next = re.compile(rf"{escape}(?:(?P<null>{null})|(?P<next>.?))", re.DOTALL)

        def doubled_if_plain(pair: re.Match[str]) -> str:
            if pair["null"]:
                return " "  # in a file of one column, an empty line would be no row
            return pair[0] if pair["next"] in escapable else f"{self.escape}{pair[0]}"

        for line in lines:
            yield escape_and_next.sub(doubled_if_plain, line)


class CsvHeader(NamedTuple):
    """What the top of a file says about the rows below it."""

    dialect: CsvDialect
    names: list[str]  # of the columns
    as_written: list[str] | None  # the header's cells; None under --no-header
    last_line: int  # of all that comes before the first row
