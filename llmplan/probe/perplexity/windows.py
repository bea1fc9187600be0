"""The window, the stride and the special tokens with which one model scores a corpus."""

from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind
from llmplan.probe.network import Network
from llmplan.probe.perplexity.passes import MaskedWindows, StridedWindows, Windows
from llmplan.requests.model_design import CANNOT_WIDEN
from llmplan.wording import Wording

END_OF_TEXT = "<|endoftext|>"

STRIDED = NoteKind(
    Importance.DETAIL,
    "each document follows {start}, in windows of {window:,} tokens with a stride of {stride:,}.",
    methods="each document followed one unscored {start} token. One longer than the window of "
    "{window:,} tokens was scored {stride:,} tokens at a time after that, each time from a full "
    "window.",
    opening="For {subjects}, ",
)
PSEUDO_PERPLEXITY = NoteKind(
    Importance.CAVEAT,
    "this is pseudo-perplexity, since an encoder sees both sides of each masked token. It cannot "
    "be compared with a decoder's perplexity, and gives no bits.",
    methods="we masked each token in turn, in windows of {window:,} tokens. This gives "
    "pseudo-perplexity (Salazar et al. 2020), which cannot be compared with perplexity.",
    opening="For {subjects}, ",
)
NO_STRIDE = NoteKind(Importance.CAVEAT, "an encoder's windows do not overlap, so it has no stride.")


def choose_windows(
    network: Network, window: int | None, stride: int | None
) -> tuple[Windows, list[Note]]:
    """Return how a model will score each document, and the notes that say so."""
    notes = []
    if window and network.window and window > network.window:
        notes.append(CANNOT_WIDEN.note(window=network.window))
        window = network.window
    window = window or network.window
    if not window:
        message = Wording("The window of {name} is not known. Give {--window}.", name=network.name)
        raise InputError(message)

    if network.kind == "encoder":
        notes.append(PSEUDO_PERPLEXITY.note(window=window))
        if stride:
            notes.append(NO_STRIDE.note())
        return _masked_windows(network, window), notes

    stride = stride or max(1, window // 2)
    if stride > window:
        message = Wording(
            "{--stride} is more than the window of {window:,} tokens, so it would skip some.",
            window=window,
        )
        raise InputError(message)
    start_token = _start_token(network)
    (start,) = network.pieces([start_token])
    notes.append(STRIDED.note(start=start, window=window, stride=stride))
    return StridedWindows(window, stride, start_token), notes


def _masked_windows(network: Network, window: int) -> MaskedWindows:
    mask_token = network.tokenizer.mask_token_id
    if mask_token is None:
        raise InputError(f"{network.name} has no mask token to score with.", about=network.name)
    windows = MaskedWindows(window, mask_token, *_special_tokens_around(network))
    if windows.room < 1:
        message = Wording(
            "{--window} leaves {name} no room beside its special tokens.", name=network.name
        )
        raise InputError(message)
    return windows


def _start_token(network: Network) -> int:
    """Return the token that stood before each document when the model was trained.

    A chat model's BOS may open a turn of a conversation instead, and text seldom follows that.
    SmolLM2's more than triples its perplexity. So <|endoftext|> comes before BOS.
    """
    tokenizer = network.tokenizer
    opening, _ = _special_tokens_around(network)
    end_of_text = tokenizer.backend_tokenizer.token_to_id(END_OF_TEXT)
    for token in (*opening, end_of_text, tokenizer.bos_token_id, tokenizer.eos_token_id):
        if token is not None:
            return int(token)
    raise InputError(f"{network.name} has no token to start a text with.", about=network.name)


def _special_tokens_around(network: Network) -> tuple[list[int], list[int]]:
    """Return the tokens that the tokenizer puts before any text, and those that it puts after."""
    encoded = network.tokenizer("a", return_special_tokens_mask=True)
    text_starts = encoded.special_tokens_mask.index(0)
    text_ends = text_starts + encoded.special_tokens_mask.count(0)
    return encoded.input_ids[:text_starts], encoded.input_ids[text_ends:]
