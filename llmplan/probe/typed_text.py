"""The tokens of a TEXT that the user typed."""

from collections.abc import Sequence

from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.network import Network

MASK = "[MASK]"  # stands for any encoder's own mask token

ENDS_IN_SPACE = NoteKind(
    Importance.WARNING,
    "The text ends in a space. Most tokens bring their own space, so the model has seldom seen "
    "one stand alone before a word.",
    advice="Remove it.",
)


def encode_typed_text(network: Network, text: str) -> list[int]:
    """Return a text's ids with the tokenizer's own special tokens, and an encoder's masks."""
    own_mask = network.tokenizer.mask_token if network.kind == "encoder" else None
    if own_mask and (MASK in text or own_mask in text):
        ids = network.encode(text.replace(MASK, own_mask), special_tokens=True, marks=True)
    else:
        ids = network.encode(text, special_tokens=True)
    check_length(network, ids)
    return ids


def check_length(network: Network, ids: Sequence[int]) -> None:
    """Raise an `InputError` unless there are some tokens, and no more than the window holds."""
    if not ids:
        raise InputError(f"TEXT makes no tokens for {network.name}. Give it a word or more.")
    if network.window and len(ids) > network.window:
        raise InputError(
            f"TEXT is {len(ids):,} tokens, and {network.name} has a window of {network.window:,}. "
            "Shorten it."
        )


def notes_on_continuing(text: str) -> list[Note]:
    """Return any warning about a text that a model is to continue."""
    return [ENDS_IN_SPACE.note()] if text.endswith(" ") else []
