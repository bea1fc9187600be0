"""The notes that say which text of a file is read, and that warn if it may be the wrong one."""

import re
from collections.abc import Sequence

from llmplan.corpus.cells import NUMBER, as_text
from llmplan.corpus.column_request import READERS_OF_HEADERS
from llmplan.corpus.columns import folded_name, usual_text_columns
from llmplan.corpus.reading import WHAT_WAS_READ, Reading, Record
from llmplan.notes import Importance, NoteKind
from llmplan.units import listing

# Twitter cuts a long text or a retweet short, and keeps the whole of it under one of these keys.
UNCUT_TWEET_KEYS = (
    "retweeted_status.extended_tweet.full_text",
    "retweeted_status.full_text",
    "retweeted_status.text",
    "extended_tweet.full_text",
    "note_tweet.text",
)
# Keys that show a tweet, and those under which such a tweet may have its whole text.
UNCUT_KEYS_BY_SIGN = {
    "truncated": UNCUT_TWEET_KEYS[:-1],
    "id_str": UNCUT_TWEET_KEYS[:-1],
    "edit_history_tweet_ids": UNCUT_TWEET_KEYS[-1:],
}
# Version 2 of Twitter's API keeps a retweet's whole text here, among those of quotes and replies.
REFERENCED_TWEET_KEYS = ("referenced_tweets.text", "includes.tweets.text")
CANDIDATES_LISTED = 5
_PLAIN_NAME = re.compile(r"\w{1,30}")  # one short word, which is unlikely to be somebody's answer
_JSON_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')

READ_WITHOUT_COLUMNS = NoteKind(Importance.CHOICE, "Read {files} as {detail}.")
READ_ONLY_COLUMN = NoteKind(
    Importance.CHOICE,
    "Read the only column of {files}, below its first row.",
    advice="If that row is a text too, add {--no-header}.",
)
READ_NAMED_ONLY_COLUMN = NoteKind(
    Importance.CHOICE,
    "Read column {detail} of {files}.",
    advice="If that is a text and no heading, add {--no-header}.",
)
CUT_TWEETS = NoteKind(
    Importance.WARNING,
    "Twitter cuts any long tweets short in the column of {files} that was read.",
    advice='{--text} "{detail}" takes the whole text wherever there is one.',
)
CUT_RETWEETS = NoteKind(
    Importance.WARNING,
    "Twitter cuts any long retweets short in the column of {files} that was read.",
    advice="Put the text of the retweeted tweet in their place first, as twarc-csv does.",
)
JSON_WITHIN_JSON = NoteKind(
    Importance.WARNING,
    "The records of {files} are strings that hold JSON, as when it is encoded twice, so their keys "
    "and braces were counted as text.",
    advice="Decode each once, as `jq -r` does, and count the result.",
)
OTHER_TEXT_COLUMNS = NoteKind(
    Importance.WARNING, "{detail} in {files} could be the text too.", advice="{--text} chooses."
)
NUMBERS_AS_TEXT = NoteKind(
    Importance.WARNING,
    "Column {detail} of {files} starts with bare numbers.",
    advice="Check {--text}.",
)


def note_what_is_read(
    reading: Reading, first_records: Sequence[Record], slot_names: Sequence[str]
) -> None:
    """Note the columns that make a file's documents, and any doubt that its first records raise."""
    if reading.picked.text_names:
        _note_text(reading)
        if not reading.request.texts and reading.source.read_as.has_columns:
            _warn_about_default_text(reading, first_records)
        if whole_tweets := uncut_tweet_columns(reading):
            reading.note(CUT_TWEETS, detail=whole_tweets)
        if _has_cut_retweets(reading):
            reading.note(CUT_RETWEETS)
        if _is_json_within_json(reading, first_records):
            reading.note(JSON_WITHIN_JSON)
    elif slot_names:
        _note_columns(reading, slot_names)


def uncut_tweet_columns(reading: Reading) -> str | None:
    """Return the value for --text that reads whole tweets, if the column that is read cuts them."""
    picked = reading.picked
    if len(picked.text_names) != 1 or picked.alternatives:
        return None
    [text_name] = picked.text_names
    # A tweet may lie within a record, as in `data.text`.
    parent, dot, key = text_name.rpartition(".")
    if key not in ("text", "full_text"):
        return None
    prefix = parent + dot
    keys = {uncut_key for uncut_key in UNCUT_TWEET_KEYS if prefix + uncut_key in picked.header}
    # The first long tweet may come after the records that were searched for columns.
    if reading.columns_from_start and key == "text":
        for sign, its_keys in UNCUT_KEYS_BY_SIGN.items():
            if prefix + sign in picked.header:
                keys.update(its_keys)
    uncut = [prefix + uncut_key for uncut_key in UNCUT_TWEET_KEYS if uncut_key in keys]
    return "|".join([*uncut, text_name]) if uncut else None


def _has_cut_retweets(reading: Reading) -> bool:
    """Return whether the texts that are read are tweets whose retweets are whole only elsewhere."""
    picked = reading.picked
    last_choices = {name.rpartition("|")[2] for name in picked.text_names}
    if last_choices.isdisjoint(["text", "data.text"]):
        return False
    return any(key in picked.header for key in REFERENCED_TWEET_KEYS)


def _is_json_within_json(reading: Reading, first_records: Sequence[Record]) -> bool:
    is_bare = reading.source.read_as.reader in ("json", "jsonl") and len(reading.picked.header) == 1
    if not is_bare or not _is_start_of_file(reading) or not first_records:
        return False
    return all(_JSON_OPENING.match(as_text(cells[0])) for _, cells in first_records)


def _is_start_of_file(reading: Reading) -> bool:
    return reading.part is None or reading.part.first_number == 1


def _note_text(reading: Reading) -> None:
    """Note which columns of a file are the text, or that it has no columns."""
    file_format = reading.source.read_as
    is_default = not reading.request.texts
    if not file_format.has_columns:
        unit = "file" if file_format.unit == "file" else "line"
        reading.note(READ_WITHOUT_COLUMNS, detail=f"{file_format.label}, one document a {unit}")
    elif is_default and _header_may_be_a_text(reading):
        _note_only_column(reading)
    elif is_default and reading.source.format == "xml" and not reading.element:
        reading.note(READ_WITHOUT_COLUMNS, detail="XML, one document a file")
    else:
        _note_columns(reading, reading.picked.text_names)


def _note_columns(reading: Reading, names: Sequence[str]) -> None:
    noun = "column" if len(names) == 1 else "columns"
    columns = f"{noun} {listing([repr(name) for name in names])}"
    if reading.section:
        columns += f" in {reading.section}"
    reading.note(WHAT_WAS_READ, detail=columns)


def _header_may_be_a_text(reading: Reading) -> bool:
    """Return whether a first row was taken for the header, though it has no usual name."""
    if reading.source.read_as.reader not in READERS_OF_HEADERS or reading.options.no_header:
        return False
    return not usual_text_columns(reading.picked.header)


def _note_only_column(reading: Reading) -> None:
    [name] = reading.picked.text_names
    if _PLAIN_NAME.fullmatch(name):
        section = f" in {reading.section}" if reading.section else ""
        reading.note(READ_NAMED_ONLY_COLUMN, detail=f"{name!r}{section}")
    else:
        reading.note(READ_ONLY_COLUMN)  # somebody's answer has no place in a note


def _warn_about_default_text(reading: Reading, first_records: Sequence[Record]) -> None:
    """Warn if the column that is read for want of --text may be the wrong one."""
    header = reading.picked.header
    text_name = reading.picked.text_names[0]
    candidates = [header[index] for index in usual_text_columns(header, reading.nested)]
    others = [repr(name) for name in candidates if folded_name(name) != folded_name(text_name)]
    if others:
        reading.note(OTHER_TEXT_COLUMNS, detail=f"Column {listing(others, most=CANDIDATES_LISTED)}")

    texts = [as_text(cells[0]) for _, cells in first_records]
    only_numbers = any(texts) and all(NUMBER.fullmatch(text) for text in texts if text)
    if _is_start_of_file(reading) and only_numbers and len(header) > 1:
        reading.note(NUMBERS_AS_TEXT, detail=repr(text_name))
