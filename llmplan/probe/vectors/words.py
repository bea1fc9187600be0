"""What counts as a word: a run of letters, marks and digits, in lower case.

Marks belong to it because scripts such as Devanagari write their vowels with them. Python's `\\w`
leaves them out, and so breaks a Hindi word at each vowel sign.
"""

from collections.abc import Iterable

from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import plural

_WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"
_SCRIPTS_WITHOUT_SPACES = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"

NO_SPACES = NoteKind(
    Importance.WARNING,
    "found a script without spaces in {documents}, where a whole phrase counts as one word.",
    advice="Put spaces between the words first, or name a multilingual network.",
)


def words_of(text: str) -> list[str]:
    """Return a text's words, in their order."""
    import regex

    return list(regex.findall(f"{_WORD_CHARACTER}+", text.lower()))


def is_made_of_letters(text: str) -> bool:
    """Return whether a text is nothing but letters, with any marks that they carry."""
    import regex

    return bool(regex.fullmatch(r"\p{L}[\p{L}\p{M}]*", text))


def first_use(word: str, text: str) -> tuple[int, int] | None:
    """Return where a whole word first starts and ends in a text, in any letter case."""
    import regex

    pattern = regex.escape(word)
    if not regex.search(_SCRIPTS_WITHOUT_SPACES, word):
        pattern = f"(?<!{_WORD_CHARACTER}){pattern}(?!{_WORD_CHARACTER})"
    match = regex.search(pattern, text, regex.IGNORECASE)
    return match.span() if match else None


def notes_on_scripts(documents: Iterable[str]) -> list[Note]:
    """Return a warning if spaces cannot be what parts the words of some documents."""
    import regex

    # Few words of these scripts are so long, so such a run has hardly been cut into words.
    phrase = regex.compile(f"{_SCRIPTS_WITHOUT_SPACES}{{8}}")
    count = sum(1 for text in documents if not text.isascii() and phrase.search(text))
    return [NO_SPACES.note(documents=plural(count, "document"))] if count else []
