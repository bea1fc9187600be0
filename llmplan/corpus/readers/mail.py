"""Mail: a mailbox (mbox) a message at a time, or one message (eml)."""

import codecs
import email.policy
import re
from collections.abc import Iterator
from email import errors
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parseaddr, parsedate
from itertools import chain
from typing import IO, cast

from llmplan.corpus import limits, streams
from llmplan.corpus.readers import export, html
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

COLUMNS = ("text", "subject", "from", "to", "date", "year", "message_id")
# Mail programs write more characters than these names allow, or use a name that Python lacks.
# See https://encoding.spec.whatwg.org/#names-and-labels.
CODECS_BY_CHARSET = {
    "iso-8859-1": ("cp1252", "latin-1"),
    "iso-8859-8-i": ("iso-8859-8",),
    "gb2312": ("gb18030",),
    "shift_jis": ("shift_jis", "cp932"),
    "euc-kr": ("cp949",),
    "ks_c_5601-1987": ("cp949",),
    "windows-874": ("cp874",),
}

# The line that opens a message in a mailbox has a sender and a time, or at most one word. It is
# known by the header below it too, since not every program escapes a "From " in a message's text.
_OPENING_LINE = re.compile(
    rb"From (?:\S*\s*$|(?:\S+@\S+|.* (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?) .*\d:\d\d)"
)
_HEADER = re.compile(rb"[!-9;-~]+:")
_ESCAPED_FROM = re.compile(rb">+From ")
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_SIGNS_OF_A_CUT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_SIGNS_OF_CUT_BASE64 = (errors.InvalidBase64LengthDefect, errors.InvalidBase64PaddingDefect)

ATTACHMENTS = NoteKind(
    Importance.CAVEAT, "Left out {count} in {files}.", methods="We left out {count} in {files}."
)
NO_LAST_LINE_END = NoteKind(
    Importance.WARNING,
    "{place}: the last message stops in mid-line, so the mailbox may be cut.",
    advice="Compare the number of messages with that in the mail program.",
)


def read(reading: Reading) -> Records:
    """Yield a record for each message."""
    export.note_export(reading, "one document a message")
    with reading.open_bytes() as stream:
        start = streams.first_block(stream)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise reading.error("this is UTF-16 text, which mail cannot be. Save it as UTF-8.")
        if b"\r" in start and b"\n" not in start:
            raise reading.error("its lines end in CR alone. Save it with LF or CRLF line ends.")
        if reading.source.format == "mbox":
            messages = _messages_in_mailbox(reading, stream)
        else:
            copy = streams.copy_to_memory(stream, reading.source, limits.MAX_DOCUMENT, "a message")
            messages = iter([(1, copy.getvalue().removeprefix(codecs.BOM_UTF8).lstrip())])
        rows = ((line, _fields(reading, line, content)) for line, content in messages if content)
        yield from export.records_of(reading, COLUMNS, rows)


def text_of_message(reading: Reading, message: Message, place: str) -> str:
    """Return what a mail program would show of a message, in plain text where there is a choice."""
    texts = [_text_of_part(reading, part, place) for part in _shown_parts(reading, message, place)]
    return "\n\n".join(text for text in texts if text.strip())


def _messages_in_mailbox(reading: Reading, stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the line on which each message starts, and its bytes.

    The `mailbox` module would need a file on disk, and parts a message at any line with "From ".
    """
    message = bytearray()
    start = 0
    lines = iter(lambda: stream.readline(limits.MAX_DOCUMENT + 1), b"")
    line = next(lines, b"").removeprefix(codecs.BOM_UTF8)
    for number, next_line in enumerate(chain(lines, [b""]), 1):
        if _OPENING_LINE.match(line) and (_HEADER.match(next_line) or not next_line):
            if start:
                yield start, _without_last_blank_line(message)
            message.clear()
            start = number
        elif start:
            message += line[1:] if _ESCAPED_FROM.match(line) else line
        elif line.strip():
            raise export.damaged(reading, f"line {number}", 'no "From " line opens this message')
        if len(message) > limits.MAX_DOCUMENT:
            raise reading.too_long(start, remedy="Take that message out")
        line = next_line
    if start and not message:
        raise export.damaged(reading, f"line {start}", "this message has no headers")
    if start and not message.endswith(b"\n"):  # mail programs end every line
        reading.note(NO_LAST_LINE_END, at=start)
    if start:
        yield start, _without_last_blank_line(message)


def _without_last_blank_line(message: bytearray) -> bytes:
    """Return a message less the blank line that parts it from the next, if its text has a line."""
    content = bytes(message).replace(b"\r\n", b"\n")
    has_text = content.find(b"\n\n") < len(content) - len(b"\n\n")
    return content[:-1] if has_text and content.endswith(b"\n\n") else content


def _fields(reading: Reading, line: int, content: bytes) -> export.Fields:
    place = f"line {line}"
    if not _HEADER.match(content) and not _OPENING_LINE.match(content.partition(b"\n")[0]):
        raise export.damaged(reading, place, "this message has no headers")
    if not _END_OF_HEADERS.search(content):
        raise export.damaged(reading, place, "this message ends within its headers")
    with reading.library_errors(f"Take out the message on {place}"):
        # The newer policies parse each header in full, which takes five times as long.
        message = email.message_from_bytes(content, policy=email.policy.compat32)
        text = text_of_message(reading, message, place)
    headers = {name.lower(): value for name, value in message.raw_items()}
    sender = headers.get("from", "")
    _, address = parseaddr(sender)
    date = parsedate(headers.get("date", ""))
    return {
        "text": text,
        "subject": _readable(headers.get("subject", "")),
        "from": _readable(address if "@" in address else sender),
        "to": _readable(headers.get("to", "")),
        "date": "{:04}-{:02}-{:02}".format(*date) if date else None,
        "year": date[0] if date else None,
        "message_id": _readable(headers.get("message-id", "")),
    }


def _readable(header: str) -> str:
    """Return a header on one line, with its =?charset?...?= words decoded where they can be."""
    header = header.encode(errors="surrogateescape").decode(errors="replace")
    header = " ".join(header.split())
    try:
        return str(make_header(decode_header(header))) if "=?" in header else header
    except (LookupError, UnicodeError, errors.MessageError):
        return header


def _shown_parts(reading: Reading, part: Message, place: str) -> Iterator[Message]:
    """Yield the parts that hold a message's own text, and note the attachments."""
    if any(isinstance(defect, _SIGNS_OF_A_CUT) for defect in part.defects):
        raise export.damaged(reading, place, "this message lacks its last part")
    inner_parts = cast("list[Message]", part.get_payload() if part.is_multipart() else [])
    is_attached = part.get_content_disposition() == "attachment" or part.get_filename()
    if part.get_content_type() == "multipart/alternative":
        plain = [inner for inner in inner_parts if _is_plain_text(inner)]
        # The alternatives go from the plainest to the richest.
        rich = [inner for inner in inner_parts if inner.get_content_type() != "text/calendar"]
        for chosen in plain[:1] or rich[-1:]:
            yield from _shown_parts(reading, chosen, place)
    elif part.get_content_maintype() == "multipart":
        for inner in inner_parts:
            yield from _shown_parts(reading, inner, place)
    elif part.get_content_type() in ("text/plain", "text/html") and not is_attached:
        yield part
    else:
        reading.note(ATTACHMENTS, count=1, noun="attachment")


def _is_plain_text(part: Message) -> bool:
    """Return whether a part is plain text. Some programs send a blank one beside the HTML."""
    return part.get_content_type() == "text/plain" and bool(str(part.get_payload()).strip())


def _text_of_part(reading: Reading, part: Message, place: str) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    if any(isinstance(defect, _SIGNS_OF_CUT_BASE64) for defect in part.defects):
        raise export.damaged(reading, place, "the text of this message stops in mid-character")
    text = _decoded(reading, content, part.get_content_charset(), place).replace("\r\n", "\n")
    return html.visible_text(reading, text) if part.get_content_type() == "text/html" else text


def _decoded(reading: Reading, content: bytes, declared: str | None, place: str) -> str:
    """Return a part decoded as it declares, or else as UTF-8, or else as --encoding says."""
    encodings = CODECS_BY_CHARSET.get(declared or "", (declared,))
    for encoding in filter(None, [*encodings, "utf-8", reading.options.encoding]):
        try:
            return content.decode(encoding)
        except (LookupError, ValueError):
            continue
    raise streams.undecodable(reading.source, reading.options.encoding or declared, place)
