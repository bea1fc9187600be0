"""A warning of mojibake: text that is the bytes of UTF-8, each taken for a character.

Nothing is repaired, since the model would be sent the text as it stands.
"""

import codecs
import re
from itertools import chain

from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

# Only the start of each file is checked, so that a large one is read no more slowly. It goes by
# line or row number, which is the same whether the file is read in one pass or in parts.
LAST_NUMBER_CHECKED = 10_000
CHARACTERS_CHECKED = 100_000  # of each text
# In UTF-8, the first byte beyond ASCII is one of these, and another beyond ASCII comes next.
_STARTS_LIKE_UTF8 = re.compile(r"[\x00-\x7f]*+[\xc2-\xf4](?![\x00-\x7f])")

ENCODED_TWICE = NoteKind(
    Importance.WARNING,
    "The text of {files} seems to have been encoded twice, first in {place}: Ã© stands for é, as "
    "in Facebook's exports. It was counted as it stands, which takes more tokens.",
    advice="Repair it first, as with `fix_encoding` in the Python package ftfy.",
)
NOT_IN_THAT_ENCODING = NoteKind(
    Importance.WARNING,
    "The text of {files} is garbled, first in {place}: Ã© stands for é, as when UTF-8 is read as "
    "another encoding.",
    advice="Try it without {--encoding}.",
)


def checked_for_mojibake(reading: Reading, records: Records) -> Records:
    """Return the same records, of which the first are checked as they pass."""
    return chain(_checked(reading, records), records)


def _checked(reading: Reading, records: Records) -> Records:
    kind = NOT_IN_THAT_ENCODING if reading.options.encoding else ENCODED_TWICE
    text_count = len(reading.picked.text_names)
    for number, cells in records:
        yield number, cells
        # The rows that --where keeps may all be far from the start.
        if number > LAST_NUMBER_CHECKED and not reading.options.where:
            return
        for text in cells[:text_count]:
            if type(text) is str and not text.isascii() and _is_mojibake(text[:CHARACTERS_CHECKED]):
                reading.note(kind, at=number)
                return


def _is_mojibake(text: str) -> bool:
    if not _STARTS_LIKE_UTF8.match(text):  # this settles nearly all, far sooner than decoding
        return False
    for encoding in "latin-1", "cp1252":
        try:
            # This decoder lets the last character be cut short.
            codecs.getincrementaldecoder("utf-8")().decode(text.encode(encoding))
        except UnicodeError:
            continue
        # A few sound texts get this far by chance, such as "Spaß…".
        from ftfy.badness import is_bad

        return is_bad(text)
    return False
