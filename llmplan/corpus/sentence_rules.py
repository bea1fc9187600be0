"""The languages for which sentencex has rules: their abbreviations, dates and punctuation.

The list is that of `language_factory` in https://github.com/wikimedia/sentencex.
"""

import re

# Each language's ISO 639-1 code, which sentencex takes, and then its codes of three letters.
CODES = {
    "Amharic": "am amh",
    "Arabic": "ar ara arb",
    "Armenian": "hy hye arm",
    "Bengali": "bn ben",
    "Bulgarian": "bg bul",
    "Burmese": "my mya bur",
    "Catalan": "ca cat",
    "Danish": "da dan",
    "Dutch": "nl nld dut",
    "English": "en eng",
    "Finnish": "fi fin",
    "French": "fr fra fre",
    "German": "de deu ger",
    "Greek": "el ell gre",
    "Gujarati": "gu guj",
    "Hindi": "hi hin",
    "Italian": "it ita",
    "Japanese": "ja jpn",
    "Kannada": "kn kan",
    "Kazakh": "kk kaz",
    "Malayalam": "ml mal",
    "Marathi": "mr mar",
    "Polish": "pl pol",
    "Portuguese": "pt por",
    "Punjabi": "pa pan",
    "Russian": "ru rus",
    "Slovak": "sk slk slo",
    "Spanish": "es spa",
    "Tamil": "ta tam",
    "Telugu": "te tel",
    "Ukrainian": "uk ukr",
}
_LANGUAGE_BY_SPELLING = {
    spelling: language
    for language, codes in CODES.items()
    for spelling in [language.lower(), *codes.split()]
}
# A code may go on with a script or a region, as de-AT and deu_Latn do.
_TAG = re.compile(r"(?P<code>[a-z]{2,3})([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?")

# Initials and titles after which sentencex ends a sentence, as it does in "M. Dupont".
_BEFORE_A_NAME = {
    "Dutch": "Mevr",
    "French": "[A-ZÉ]|Mme|Mlle|Me|Dr|Pr",
    "Italian": "[Oo]n",
    "Spanish": "D|Dña",
}

# Greek and Cyrillic letters, by the language whose rules suit them.
_LETTERS = {"Greek": re.compile("[\u0370-\u03ff]"), "Russian": re.compile("[\u0400-\u04ff]")}
# A paragraph is in a script if more than one in three of its first characters are.
CHARACTERS_CHECKED = 200
ONE_IN = 3


def language_with_rules(name: str) -> str | None:
    """Return "German" for `german`, `de`, `deu` or `de-AT`, or None if there are no such rules."""
    spelling = name.strip().lower()
    tag = _TAG.fullmatch(spelling)
    return _LANGUAGE_BY_SPELLING.get(tag["code"] if tag else spelling)


def names_a_language(name: str) -> bool:
    """Return whether a name is that of a language with rules, or is written as a code is."""
    return bool(language_with_rules(name) or _TAG.fullmatch(name.strip().lower()))


def language_by_script(paragraph: str) -> str:
    """Return the language whose rules to use where the paragraph's own has none, or is not known.

    The English rules know every script's full stop, but only English abbreviations.
    """
    start = paragraph[:CHARACTERS_CHECKED]
    for language, letters in _LETTERS.items():
        if len(letters.findall(start)) * ONE_IN > len(start):
            return language
    return "English"


def sentences_in(paragraph: str, language: str) -> list[str]:
    """Return a paragraph's sentences by the rules of a language that has some."""
    from sentencex import segment  # type: ignore[import-untyped]

    code = CODES[language].split()[0]
    sentences: list[str] = []
    for piece in segment(code, paragraph):
        if sentences and _ends_before_a_name(sentences[-1], language):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return [sentence for sentence in map(str.strip, sentences) if sentence]


def _ends_before_a_name(piece: str, language: str) -> bool:
    titles = _BEFORE_A_NAME.get(language)
    return bool(titles and re.search(rf"(?:^|[\s'’(])(?:{titles})\.[^\S\n]*\Z", piece))
