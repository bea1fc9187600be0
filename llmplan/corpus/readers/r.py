"""R data frames, character vectors and quanteda corpora.

This walks the objects that `rdata` parses. That library's own conversion pads every string to the
longest, and passes over bytes that it cannot decode.
"""

import datetime
import threading
import warnings
from typing import IO, Any

from rdata.parser import CharFlags, RData, RObject, RObjectType, parse_data

from llmplan.corpus import label_rows, limits, streams
from llmplan.corpus.reading import Reading, Records

RTable = list[tuple[str, RObject]]  # each column's name and vector

# R compresses its files without a sign of it in their names, so their first bytes must tell.
COMPRESSION_BY_SIGNATURE = {
    streams.GZIP_SIGNATURE: "gz",
    b"BZh": "bz2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zst",
}
# A Date counts days from this moment, and a POSIXct counts seconds.
EPOCH = datetime.datetime(1970, 1, 1)
# STR is a character vector, LGL a logical one, and VEC what R's users call a list.
VECTOR_TYPES = (
    RObjectType.STR,
    RObjectType.INT,
    RObjectType.REAL,
    RObjectType.LGL,
    RObjectType.VEC,
)
# R calls the encoding of the C locale by these names, while the bytes are nearly always UTF-8.
ASCII_NAMES = ("ANSI_X3.4-1968", "US-ASCII", "ASCII")

# Warning filters belong to the whole process. If two threads changed and restored them at once,
# the later one would put back the other's change for good.
_WARNING_FILTERS = threading.Lock()


def read(reading: Reading) -> Records:
    """Yield a record for each row of the object that is chosen."""
    with reading.open_seekable() as stream, reading.library_errors("Save it again from R"):
        parsed = _parse(_unpacked(reading, stream))
        decoder = _RDecoder(reading, reading.options.encoding or parsed.extra.encoding)
        table = _choose_table(reading, decoder, parsed.object)
        indices = reading.pick([name for name, _ in table])
        vectors = [vector for _, vector in table]
        columns = [decoder.cells(vectors[index]) for index in indices]
        rows = list(zip(*columns, strict=True))
    labels_at_top = label_rows.leave_out_rows(reading, [table[index][0] for index in indices], rows)
    yield from enumerate(rows[labels_at_top:], labels_at_top + 1)


def _unpacked(reading: Reading, stream: IO[bytes]) -> bytes:
    start = stream.read(max(map(len, COMPRESSION_BY_SIGNATURE)))
    stream.seek(0)
    for signature, compression in COMPRESSION_BY_SIGNATURE.items():
        if start.startswith(signature):
            stream = streams.decompressed(stream, compression, reading.source)
    what = "an unpacked R file"
    return streams.copy_to_memory(stream, reading.source, limits.MAX_IN_MEMORY, what).getvalue()


def _parse(content: bytes) -> RData:
    """Return the parsed file, without the library's warnings, which a user could not act on."""
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        return parse_data(content)


def _choose_table(reading: Reading, decoder: "_RDecoder", contents: RObject) -> RTable:
    """Return the object that --sheet names, or else the likeliest to be the corpus."""
    is_workspace = contents.info.type is RObjectType.LIST
    objects = _named_items(contents) if is_workspace else {"": contents}
    tables = {name: table for name, item in objects.items() if (table := decoder.table(item))}
    if not tables:
        raise reading.error(
            "holds no data frame, character vector or quanteda corpus. Save one with saveRDS()."
        )

    def rank(name: str) -> tuple[bool, bool, int]:
        # A workspace is full of short strings, such as paths, so tables come first.
        header = [column for column, _ in tables[name]]
        _, first_vector = tables[name][0]
        rows = len(first_vector.value)
        is_table_of_texts = len(header) > 1 and reading.request.finds_text_in(header)
        return rows > 1, is_table_of_texts, rows

    chosen = reading.requested_sheet(list(tables), "object")
    if chosen is None:
        chosen = max(tables, key=rank)
    if len(tables) > 1:
        reading.note_chosen_sheet(chosen, list(tables), "object")
    return tables[chosen]


def _named_items(pairlist: RObject | None) -> dict[str, RObject]:
    """Return the items of a pairlist, in which R keeps attributes and workspaces, by name."""
    items = {}
    while pairlist is not None and pairlist.info.type is RObjectType.LIST:
        item, rest = pairlist.value
        if pairlist.tag:
            symbol = pairlist.tag.referenced_object or pairlist.tag
            name = symbol.value.value.decode(errors="replace")
            items[name] = item.referenced_object or item
        pairlist = rest
    return items


class _RDecoder:
    """Turns the parsed objects of one file into tables and cells."""

    def __init__(self, reading: Reading, encoding: str | None) -> None:
        self._source = reading.source
        self._encoding = None if encoding in ASCII_NAMES else encoding

    def table(self, item: RObject) -> RTable | None:
        """Return an object's columns, or None if it is nothing that could hold a corpus."""
        attributes = _named_items(item.attributes)
        if item.info.type is RObjectType.STR:
            return self._character_table(item, attributes)
        if item.info.type is not RObjectType.VEC or not item.value:
            return None
        names = self._attribute(attributes, "names")
        classes = self._attribute(attributes, "class")
        parts = [(name or "", part) for name, part in zip(names, item.value, strict=False)]
        if "data.frame" in classes:
            return self._data_frame_columns(parts)
        if "corpus" in classes and "documents" in names:  # quanteda before version 2
            return self.table(dict(parts)["documents"])
        # A list of single strings is as good as a character vector.
        if all(part.info.type is RObjectType.STR and len(part.value) == 1 for part in item.value):
            return [("text", item), ("id", attributes["names"])] if names else [("text", item)]
        return None

    def cells(self, vector: RObject) -> list[Any]:
        """Return a vector's values, with a label in place of a code and None in place of NA."""
        if vector.info.type is RObjectType.STR:
            return [self._string(item, row) for row, item in enumerate(vector.value, 1)]
        if vector.info.type is RObjectType.VEC:
            return [self.cells(item) for item in vector.value]
        if vector.info.type not in VECTOR_TYPES:
            return []
        # Only NaN differs from itself.
        numbers = [None if number != number else number for number in vector.value.tolist()]
        attributes = _named_items(vector.attributes)
        classes = self._attribute(attributes, "class")
        if "levels" in attributes:  # a factor, whose codes start at 1
            levels = self.cells(attributes["levels"])
            return [levels[int(number) - 1] if number else None for number in numbers]
        if "labels" in attributes:  # as haven imports them from Stata and SPSS
            codes = attributes["labels"]
            names = self.cells(_named_items(codes.attributes)["names"])
            labels = dict(zip(self.cells(codes), names, strict=True))
            return [labels.get(number, number) for number in numbers]
        if "Date" in classes:
            return _moments(numbers, unit=datetime.timedelta(days=1))
        if "POSIXct" in classes:
            return _moments(numbers, unit=datetime.timedelta(seconds=1))
        return numbers

    def _character_table(self, vector: RObject, attributes: dict[str, RObject]) -> RTable:
        """Return a character vector, with its names as ids and any variables of a corpus."""
        columns = {"text": vector}
        if "names" in attributes:
            columns["id"] = attributes["names"]
        if "docvars" in attributes:  # a quanteda corpus
            variables = self.table(attributes["docvars"]) or []
            columns |= {name: variable for name, variable in variables if name != "text"}
        return list(columns.items())

    def _data_frame_columns(self, parts: RTable) -> RTable:
        """Return a data frame's columns, less any matrix."""
        columns = []
        for name, part in parts:
            attributes = _named_items(part.attributes)
            if "row.names" in attributes:  # jsonlite and rtweet put data frames inside data frames
                for inner_name, vector in self.table(part) or []:
                    columns.append((f"{name}.{inner_name}", vector))
            elif part.info.type in VECTOR_TYPES and "dim" not in attributes:
                columns.append((name, part))
        return columns

    def _attribute(self, attributes: dict[str, RObject], name: str) -> list[Any]:
        return self.cells(attributes[name]) if name in attributes else []

    def _string(self, item: RObject, row: int) -> str | None:
        """Return a string in the encoding that it is marked with, or else in that of the file."""
        if item.value is None:
            return None
        encoding = self._encoding
        if item.info.gp & CharFlags.UTF8:
            encoding = "utf-8"
        elif item.info.gp & CharFlags.LATIN1:
            encoding = "cp1252"  # as R itself reads latin1
        try:
            return str(item.value, encoding or "utf-8")
        except UnicodeError as error:
            raise streams.undecodable(self._source, encoding, f"row {row}") from error


def _moments(numbers: list[Any], unit: datetime.timedelta) -> list[datetime.datetime | None]:
    return [None if number is None else EPOCH + unit * number for number in numbers]
