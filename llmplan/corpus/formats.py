"""The formats that can be read, and how a file's name says which it is."""

import posixpath
import re
from functools import lru_cache
from typing import Literal, NamedTuple


class FileFormat(NamedTuple):
    """What the rest of llmplan needs to know about one format."""

    reader: str  # a module of `llmplan.corpus.readers`
    label: str  # what messages call it
    suffixes: str  # the endings of its files' names, with spaces between them
    # What the numbers of its records count. It is "file" where the whole file is one document.
    unit: Literal["row", "line", "record", "article", "file"] = "row"
    has_columns: bool = True
    # The numbers of its records count a header, or lines, so default ids count the records instead.
    has_header: bool = False
    package: str | None = None  # a library whose version could change the text


# The keys are the values of --input-format.
FORMATS = {
    "csv": FileFormat("delimited", "CSV", ".csv .psv", "line", has_header=True),
    "tsv": FileFormat("delimited", "TSV", ".tsv .tab", "line", has_header=True),
    "jsonl": FileFormat("jsonl", "JSON Lines", ".jsonl .ndjson", "line"),
    "json": FileFormat("json", "JSON", ".json", "record"),
    "lines": FileFormat("lines", "lines of text", "", "line", has_columns=False),
    "text": FileFormat("text", "plain text", ".txt .text .md .markdown", "file", has_columns=False),
    "parquet": FileFormat("parquet", "Parquet", ".parquet .pq"),
    "arrow": FileFormat("arrow", "Arrow", ".arrow .arrows .feather .ipc"),
    "sqlite": FileFormat("sqlite", "SQLite", ".sqlite .sqlite3 .db .db3"),
    "xlsx": FileFormat("workbook", "Excel", ".xlsx .xlsm .xlsb", has_header=True),
    "xls": FileFormat("workbook", "Excel", ".xls", has_header=True),
    "ods": FileFormat("workbook", "OpenDocument", ".ods", has_header=True),
    "dta": FileFormat("statistics", "Stata", ".dta"),
    "sav": FileFormat("statistics", "SPSS", ".sav .zsav"),
    "por": FileFormat("statistics", "SPSS portable", ".por"),
    "sas7bdat": FileFormat("statistics", "SAS", ".sas7bdat"),
    "xpt": FileFormat("statistics", "SAS transport", ".xpt"),
    "rds": FileFormat("r", "R data", ".rds"),
    "rdata": FileFormat("r", "R data", ".rdata .rda"),
    "docx": FileFormat("word", "Word", ".docx", "file", has_columns=False),
    "odt": FileFormat("odt", "OpenDocument text", ".odt", "file", has_columns=False),
    "rtf": FileFormat("rtf", "RTF", ".rtf", "file", has_columns=False, package="striprtf"),
    "pdf": FileFormat("pdf", "PDF", ".pdf", "file", has_columns=False, package="pypdfium2"),
    "html": FileFormat(
        "html", "HTML", ".html .htm .xhtml", "file", has_columns=False, package="lxml"
    ),
    "xml": FileFormat("xml", "XML", ".xml .tei", "line", has_header=True, package="lxml"),
    # These two come as text, Word, RTF or HTML, which the reader of text tells apart.
    "nexis": FileFormat("text", "a Nexis export", "", "article"),
    "factiva": FileFormat("text", "a Factiva export", "", "article"),
    "vtt": FileFormat("subtitles", "WebVTT subtitles", ".vtt", "file"),
    "srt": FileFormat("subtitles", "SubRip subtitles", ".srt", "file"),
    "ris": FileFormat("ris", "RIS", ".ris", "line", has_header=True, package="rispy"),
    "wos": FileFormat("ris", "Web of Science", ".ciw", "line", has_header=True, package="rispy"),
    "bibtex": FileFormat("bibtex", "BibTeX", ".bib", "line", has_header=True, package="pylatexenc"),
    "mbox": FileFormat("mail", "a mailbox", ".mbox .mbx", "line", has_header=True),
    "eml": FileFormat("mail", "mail", ".eml", "file"),
    "conllu": FileFormat("conllu", "CoNLL-U", ".conllu", "line", has_header=True),
}
# Release 0.1 took no file for one of these by its name. `verify` needs a note that says so, and
# the exports, from "nexis" on, have their own.
NEW_IN_0_2 = frozenset({"lines", "arrow", "sqlite", "por", "sas7bdat", "xpt", "odt", "rtf"})
# What a Python caller gives as data= is read like a file, though no --input-format names it.
DATA = FileFormat("data", "data from Python", "")
BY_SUFFIX = {
    suffix: name for name, file_format in FORMATS.items() for suffix in file_format.suffixes.split()
}
# --input-format also takes the name of a program, or any of a format's suffixes.
ALIASES = {"stata": "dta", "spss": "sav", "excel": "xlsx", "word": "docx", "sas": "sas7bdat"}
ALIASES |= {suffix.removeprefix("."): name for suffix, name in BY_SUFFIX.items()}

_COMPRESSION_BY_SUFFIX = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_TAR_SUFFIXES = (".tar", ".tgz", ".tbz2", ".txz")
# FLORES has a file for each language and script, such as deu_Latn.dev, with a sentence a line.
# FLORES-101 calls it deu.dev, and FLORES+ dev.deu_Latn.
_FLORES_NAME = re.compile(
    r"[a-z]{3}(_[A-Z][a-z]{3}\w*|_simpl|_trad)?\.dev(test)?"
    r"|dev(test)?\.(?P<language>[a-z]{3}_[A-Z][a-z]{3}\w*)"
)

# How binary files start, as regular expressions, for those whose names say nothing.
SIGNATURES = {
    "sqlite": rb"SQLite format 3\x00",
    "arrow": rb"ARROW1\x00|\xff{4}",
    "xpt": rb"HEADER RECORD\*{7}LIB",
    "tar": rb"(?s).{257}ustar(\x00|  \x00)",
}

# Files that hold text but have no reader (as an archive inside an archive has none),
# and what to do about them.
_REMEDIES = {
    ".doc .pages .epub .pptx": "Save it as .docx or .txt",
    ".tar .tgz .tbz2 .txz .7z .rar .zip": "Unpack it and give the folder",
    ".numbers .pkl": "Export it as CSV or Parquet",
}
REMEDY_BY_SUFFIX = {
    suffix: remedy for suffixes, remedy in _REMEDIES.items() for suffix in suffixes.split()
}


def format_by_name(name: str) -> str | None:
    """Return the format that a file's name gives: 'csv' for 'a.csv.gz', and None for 'a.b'."""
    if file_format := BY_SUFFIX.get(suffix(name)):
        return file_format
    return "lines" if _FLORES_NAME.fullmatch(_without_compression(name)) else None


def archive_format(name: str) -> Literal["zip", "tar"] | None:
    """Return which kind of archive a file of this name is, if any."""
    if name.lower().endswith(".zip"):
        return "zip"
    return "tar" if suffix(name) in _TAR_SUFFIXES else None


def compression(name: str) -> str | None:
    """Return how a file of this name is compressed: 'gz' for 'a.csv.gz', and None for 'a.csv'."""
    return _COMPRESSION_BY_SUFFIX.get(_last_suffix(name).lower())


def suffix(name: str) -> str:
    """Return the suffix that gives a file's format: '.csv' for 'a.CSV.gz'."""
    return _last_suffix(_without_compression(name)).lower()


def stem(name: str) -> str:
    """Return the name less the suffixes that give its format: '2020.01' for 'a/2020.01.csv.gz'."""
    bare_name = _without_compression(name)
    if (flores := _FLORES_NAME.fullmatch(bare_name)) and flores["language"]:
        return flores["language"]
    return bare_name.removesuffix(_last_suffix(bare_name)) if format_by_name(name) else bare_name


def _without_compression(name: str) -> str:
    """Return 'a.csv' for 'folder/a.csv.gz'."""
    bare_name = name.rpartition("/")[2]
    return bare_name.removesuffix(_last_suffix(bare_name)) if compression(name) else bare_name


@lru_cache  # it is asked over a dozen times for each file of a folder
def _last_suffix(name: str) -> str:
    return posixpath.splitext(name)[1]
