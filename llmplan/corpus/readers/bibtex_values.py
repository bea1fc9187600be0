"""The value of a BibTeX field: texts in braces or quotes and names of @string, joined by #."""

import re
from collections.abc import Iterator

from llmplan.corpus import limits
from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading

_MARK = re.compile(r'(?<!\\)[{}"#]|\s[\w-]+\s*=')  # the last is the start of another field


class Values:
    """Reads the values of one file, in order. bibtexparser leaves a value with # as it stands."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._strings: dict[str, str] = {}
        self._characters_put_in = 0  # a string that names others may double with each

    def define(self, name: str, value: str, line: int) -> None:
        """Take in a @string."""
        self._strings[name.lower()] = self.text_of(value, line)

    def text_of(self, value: str, line: int) -> str:
        """Return the text of a value in the entry on this line."""
        return "".join(self._text_of_piece(piece, line) for piece in self._pieces(value, line))

    def _pieces(self, value: str, line: int) -> Iterator[str]:
        start = 0
        open_braces = 0
        is_quoted = False
        for mark in _MARK.finditer(value):
            if mark[0] in ("{", "}"):
                open_braces += 1 if mark[0] == "{" else -1
            elif mark[0] == '"' and not open_braces:
                is_quoted = not is_quoted
            elif open_braces or is_quoted:
                continue
            elif mark[0] == "#":
                yield value[start : mark.start()].strip()
                start = mark.end()
            else:
                raise export.damaged(self._reading, f"line {line}", "this entry lacks a comma")
        yield value[start:].strip()

    def _text_of_piece(self, piece: str, line: int) -> str:
        if piece[:1] + piece[-1:] in ("{}", '""'):
            return piece[1:-1]
        text = self._strings.get(piece.lower(), piece)
        self._characters_put_in += len(text)
        if self._characters_put_in > limits.MAX_DOCUMENT:
            raise self._reading.too_long(line, remedy="Mend its @string definitions")
        return text
