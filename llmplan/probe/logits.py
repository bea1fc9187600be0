"""A model's logits at chosen positions, a few at a time.

Logits take positions × vocabulary × 4 bytes, which is 4.2 GB for 8,192 positions of Llama 3. The
hidden states that they are made from are far smaller. So those are caught on their way into the
output layer, and let through in slices.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from llmplan.probe.network import Network

LOGITS_AT_ONCE = 2**24  # 67 MB


def logits_at(
    network: Network, sequences: Sequence[Sequence[int]], positions: Sequence[Sequence[int]]
) -> Iterator[Any]:
    """Yield the logits at each sequence's positions, in order, as tensors of some rows each.

    Call it while the network is `running`.
    """
    model = network.model
    sequence_numbers = [number for number, own in enumerate(positions) for _ in own]
    every_position = [position for own in positions for position in own]
    rows_at_once = max(1, LOGITS_AT_ONCE // model.config.get_text_config().vocab_size)
    waiting: list[Any] = []  # slices of hidden states
    has_caught = False

    def let_one_slice_through(_layer: Any, inputs: tuple[Any, ...]) -> Any:
        nonlocal has_caught
        if not has_caught:
            waiting.extend(inputs[0][sequence_numbers, every_position].split(rows_at_once))
            has_caught = True
        return waiting.pop(0).unsqueeze(0)

    with model.get_output_embeddings().register_forward_pre_hook(let_one_slice_through):
        logits = model(**padded(network, sequences), use_cache=False).logits
        if not has_caught:  # MobileBERT, for one, uses the layer's weights without calling it
            yield logits[sequence_numbers, every_position]
            return
        yield logits[0]
        # Models such as Gemma 2 and Granite cap or scale what their output layer gives. So each
        # further slice also leaves through the model itself, in a pass over one idle token.
        while waiting:
            yield model(**padded(network, [sequences[0][:1]]), use_cache=False).logits[0]


def padded(network: Network, sequences: Sequence[Sequence[int]]) -> dict[str, Any]:
    """Return sequences of any lengths as a model's `input_ids` and `attention_mask`."""
    longest = max(map(len, sequences))
    # Any token can pad, since it is masked. On the left it would shift every position.
    pad = network.tokenizer.pad_token_id or 0
    ids = [[*sequence] + [pad] * (longest - len(sequence)) for sequence in sequences]
    mask = [[1] * len(sequence) + [0] * (longest - len(sequence)) for sequence in sequences]
    return {"input_ids": network.tensor(ids), "attention_mask": network.tensor(mask)}
