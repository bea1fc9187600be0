"""The result.json that Telegram Desktop exports, of one chat or of a whole account.

Its layout is described at https://core.telegram.org/import-export.
"""

import re
from typing import Any

from llmplan.corpus.columns import folded_name
from llmplan.corpus.reading import Reading
from llmplan.notes import Importance, NoteKind

Chat = dict[str, Any]

CHAT_LISTS = ("chats", "left_chats")  # in the export of an account
MESSAGE_TYPES = ("message", "service")
# Other services' messages have a type, a date and a text too, but none of these keys.
OWN_KEYS = frozenset({"from_id", "actor_id", "date_unixtime", "text_entities", "from", "actor"})
_YEAR = re.compile(r"\d{4}")

READ_AS_TELEGRAM = NoteKind(
    Importance.CHOICE,
    "Read {files} as a Telegram export, one document a message.",
    advice="{--input-format:text} counts a file whole, as it stands.",
    methods="We read {files} as a Telegram export, one document a message.",
    in_release_0_1="llmplan 0.1 made a document of each piece of a formatted message.",
)


def records_in(reading: Reading, tree: Any) -> list[dict[str, Any]] | None:
    """Return a record for each message of an export, or None if the JSON is something else.

    A user who names a column by its whole path, such as `messages.text`, gets the whole export as
    one record, in which that path leads to the same texts.
    """
    chats = _chats_in(tree)
    messages = [(chat, message) for chat in chats for message in chat["messages"]]
    if not messages or not all(_is_message(message) for _, message in messages):
        return None
    if not any(_has_own_marks(message) for _, message in messages):
        return None
    reading.note(READ_AS_TELEGRAM)
    for _, message in messages:
        message["text"] = _whole_text(message.get("text"))
    whole_paths = tuple(f"{key}." for key in ("messages", *CHAT_LISTS))
    if any(folded_name(name).startswith(whole_paths) for name in reading.request.named):
        return [tree]
    return [_record(chat, message) for chat, message in messages]


def _chats_in(tree: Any) -> list[Chat]:
    if not isinstance(tree, dict):
        return []
    chats = [tree]
    for key in CHAT_LISTS:
        section = tree.get(key)
        if isinstance(section, dict) and isinstance(section.get("list"), list):
            chats += section["list"]
    return [chat for chat in chats if isinstance(chat, dict) and type(chat.get("messages")) is list]


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or "id" not in message:
        return False
    # A message that the exporting program was too old to read has this type, and no date.
    if message.get("type") == "unsupported":
        return True
    has_date = "date" in message or "date_unixtime" in message
    return message.get("type") in MESSAGE_TYPES and has_date


def _has_own_marks(message: dict[str, Any]) -> bool:
    """Return whether a message has one of Telegram's own keys, or a text in pieces."""
    return not OWN_KEYS.isdisjoint(message) or isinstance(message.get("text"), list)


def _whole_text(text: Any) -> Any:
    """Return a text that has links or formatting, and so is stored as a list of pieces, as one."""
    if not isinstance(text, list):
        return text
    pieces = (piece.get("text", "") if isinstance(piece, dict) else piece for piece in text)
    return "".join(map(str, pieces))


def _record(chat: Chat, message: dict[str, Any]) -> dict[str, Any]:
    """Return a message with its year and its chat, and without the second copy of its text."""
    record = {key: value for key, value in message.items() if key != "text_entities"}
    year = _YEAR.search(str(message.get("date")))
    record["year"] = year[0] if year else None
    record["chat"] = chat.get("name")  # null for a deleted account, and for Saved Messages
    record["chat_type"] = chat.get("type")
    record["chat_id"] = chat.get("id")
    return record
