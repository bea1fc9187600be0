"""What each column holds, and from that, which is the text where no column's name says so."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from llmplan.corpus.columns import usual_text_columns

ColumnRole = Literal["text", "id"]

# Words are counted only in the first cells of a column, and in the start of each.
CELLS_SAMPLED = 100
CHARACTERS_SAMPLED = 1000
# A column is prose if its cells have at least this many words on average. A label has one.
WORDS_IN_PROSE = 1.5
LONGEST_DATE = 45  # characters; "Wednesday, 30 September 2026 at 10:00:00 UTC" has 44

_URL = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)\S+", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|20)\d\d(?!\d)")
_DAY = re.compile(r"(?<!\d)[0-3]?\d(?!\d)")
# Letters with punctuation around them, and at most one apostrophe or hyphen among them.
_ASCII_WORD = re.compile(r"\W*[A-Za-z]+(?:['-][A-Za-z]+)?\W*")
_CAPITAL_INSIDE = re.compile(r"[A-Za-z][A-Z]")
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


@dataclass
class ColumnProfile:
    """A running summary of the cells of one column."""

    name: str
    role: ColumnRole | None = None
    filled: int = 0
    characters: int = 0
    sample: list[str] = field(default_factory=list)

    def add(self, cell: str) -> None:
        """Take in the next cell."""
        if cell and not cell.isspace():
            self.filled += 1
            self.characters += len(cell)
            if self.filled <= CELLS_SAMPLED:
                self.sample.append(cell[:CHARACTERS_SAMPLED])

    def estimated_words(self) -> float:
        """Return the column's words, supposing that its sample has its words per character."""
        if not self.sample:
            return 0
        words_per_character = sum(map(_count_words, self.sample)) / sum(map(len, self.sample))
        return words_per_character * self.characters

    def is_prose(self) -> bool:
        """Return whether the column's cells have more words than labels do."""
        words = self.estimated_words()
        return words > 0 and words >= WORDS_IN_PROSE * self.filled


def likeliest_text_column(profiles: Sequence[ColumnProfile]) -> str:
    """Return the name of the column that is most like a text.

    Prose comes first, even if few rows have any, and then columns of single words. Among either,
    the one with the most words wins. URLs, ids, codes, numbers and dates hold no words, so they
    come last, and among them the one with the most characters wins.
    """

    def rank(profile: ColumnProfile) -> tuple[bool, float, int]:
        return profile.is_prose(), profile.estimated_words(), profile.characters

    return max(_without_deeper_keys(profiles), key=rank).name


def _without_deeper_keys(profiles: Sequence[ColumnProfile]) -> Sequence[ColumnProfile]:
    """Return the columns that lie no deeper than an inner key of prose that is named like a text.

    Below a tweet's `data.text` come its topics and the tweets that it quotes, with more words.
    """
    named_like_text = usual_text_columns([profile.name for profile in profiles], nested=True)
    prose = [profiles[index] for index in named_like_text if profiles[index].is_prose()]
    depth = min((profile.name.count(".") for profile in prose), default=0)
    if not depth:
        return profiles
    return [profile for profile in profiles if profile.name.count(".") <= depth]


def _count_words(cell: str) -> int:
    """Return roughly how many words of a human language a cell holds."""
    # A date may spell out its month, in any language.
    if len(cell) <= LONGEST_DATE and _YEAR.search(cell) and _DAY.search(cell):
        return 0
    # Where there are no spaces to go by, each character stands for a word.
    spaced, unspaced_characters = _UNSPACED_SCRIPT.subn(" ", _URL.sub(" ", cell))
    tokens = spaced.split()
    if len(tokens) == 1 and _CAPITAL_INSIDE.search(tokens[0]):
        return unspaced_characters  # on its own, DEU or xKqPz is a code
    return unspaced_characters + sum(map(_is_word, tokens))


def _is_word(token: str) -> bool:
    if token.isascii():
        return bool(_ASCII_WORD.fullmatch(token))
    return any(map(str.isalpha, token))
