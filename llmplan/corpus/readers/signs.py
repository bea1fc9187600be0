"""How to tell an export from prose, where a file's name says only that it is text.

Each sign must hold at the very start of the file, and takes in more than one line of the format.
So prose that mentions or quotes an export is not taken for one.
"""

import re

from llmplan.corpus import formats
from llmplan.corpus.reading import Reading

BYTES_SEARCHED = 8192
NEWS_FORMATS = ("nexis", "factiva")  # `news.py` finds these in a file's text, whatever its format

_CUE_TIMES = r"[\d:]+[.,]\d+ *--> *\d"
_MAIL_HEADERS = r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?"
_SIGNS = {
    "rtf": r"\{\\rtf",
    "vtt": rf"WEBVTT\b.*\n(?:.*\n)*?{_CUE_TIMES}",
    "srt": rf"(?:\d+\s*\n|(?=\d+:\d+:)){_CUE_TIMES}",
    # Some publishers say above the first record where it comes from, and Ovid numbers it.
    "ris": r"(?:(?:(?:Provider|Database|Content):.*|<?\d+\. ?>?)\n\s*)*"
    r"TY  ?- \w+\s*\n[A-Z][A-Z\d]  ?-",
    "wos": r"FN .*\n\s*VR \d|PT\tAU\t|PT [A-Z] *\n(?:AU|TI) ",
    "bibtex": r"(?:(?:%|Scopus\b|EXPORT DATE:|@(?i:comment|preamble)).*\n\s*)*"
    r"@(?i:string\s*\{|\w+\s*\{[^,\n]*,)\s*[\w-]+\s*=",
    "mbox": r"From \S+ .*\d:\d\d.*\n(?:[\w-]+:.*\n(?:[ \t].*\n)*){2}",
    # A memo has From and Subject too, but none of the headers that only mail programs write.
    "eml": rf"(?={_MAIL_HEADERS}From:){_MAIL_HEADERS}(?i:Message-ID|MIME-Version|Received):",
    "conllu": r"(?:#.*\n)+1(?:-\d+)?(?:\t[^\t\n]+){9}\n",
}
_ANY_SIGN = re.compile("|".join(f"(?P<{name}>{sign})" for name, sign in _SIGNS.items()))
# Notes may open with a pasted reference, and go on in sentences where the next record would be.
_PROSE_AFTER_RECORD = re.compile(r"(?:\}|^ER  ?-) *\n\s*^[^\W\d]\w*,?(?: \w+,?){4}", re.MULTILINE)
_ZIP_SIGNATURE = b"PK\x03\x04"
_NEWS_SIGNATURES = {_ZIP_SIGNATURE: "docx", b"{\\rtf": "rtf", b"%PDF-": "pdf", b"<": "html"}


def format_of(reading: Reading, start: bytes) -> str | None:
    """Return the format of a file that starts with these bytes, or None to read it as text."""
    named_format = reading.options.input_format
    if named_format in NEWS_FORMATS:
        start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
        matches = (name for mark, name in _NEWS_SIGNATURES.items() if start.startswith(mark))
        return next(matches, None)
    suffix = formats.suffix(reading.source.name)
    if named_format:
        # The nearest thing to a Word file as it stands is all its text.
        return "docx" if suffix == ".docx" and start.startswith(_ZIP_SIGNATURE) else None
    if suffix in (".md", ".markdown"):
        return None
    # A bad byte is reported later, with its line, by whichever reader gets the file.
    text = start[:BYTES_SEARCHED].decode(reading.options.encoding or "utf-8", errors="replace")
    text = text.lstrip("\ufeff \t\r\n")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    sign = _ANY_SIGN.match(text)
    if not sign or (sign.lastgroup in ("ris", "bibtex") and _PROSE_AFTER_RECORD.search(text)):
        return None
    return sign.lastgroup
