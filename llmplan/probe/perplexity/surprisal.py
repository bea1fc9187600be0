"""Each document's surprisal: the sum, over its tokens, of −ln P(token | what the model reads)."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from llmplan import progress
from llmplan.probe.logits import logits_at
from llmplan.probe.network import Network
from llmplan.probe.perplexity.passes import MaskedWindows, Pass, Windows
from llmplan.probe.sampling import as_array
from llmplan.tokenizers.base import Floats

_NumberedPass = tuple[int, Pass]  # with the position of its document


def surprisals(network: Network, windows: Windows, documents: Sequence[Sequence[int]]) -> Floats:
    """Return the nats of each document, given its tokens."""
    _announce(network, windows, documents)
    # Neighbours in length need little padding. With the longest first, a lack of memory shows soon.
    order = sorted(range(len(documents)), key=lambda number: -len(documents[number]))
    passes = ((number, each) for number in order for each in windows.passes(documents[number]))

    nats = np.zeros(len(documents))
    unscored = np.array([len(tokens) for tokens in documents])
    all_tokens = int(unscored.sum())
    for batch in _batches(passes, network.batch_tokens):
        owners = [number for number, each in batch for _ in each.targets]
        np.add.at(nats, owners, _token_surprisals(network, [each for _, each in batch]))
        np.subtract.at(unscored, owners, 1)
        progress.report(int((unscored == 0).sum()), 1 - int(unscored.sum()) / all_tokens)
    return nats


def _announce(network: Network, windows: Windows, documents: Sequence[Sequence[int]]) -> None:
    """Say about how many tokens the model must read, which is more than it scores."""
    tokens_read = 0
    for tokens in documents:
        in_window = min(len(tokens), windows.window)
        if isinstance(windows, MaskedWindows):
            passes = len(tokens)
        else:
            passes = 1 + math.ceil((len(tokens) - in_window) / windows.stride)
        tokens_read += passes * in_window
    network.announce_run(tokens_read, min(max(map(len, documents)), windows.window))


def _batches(passes: Iterable[_NumberedPass], most_tokens: int) -> Iterator[list[_NumberedPass]]:
    """Yield consecutive passes, as many at a time as fit in `most_tokens` once they are padded."""
    batch: list[_NumberedPass] = []
    longest = 0
    for number, each in passes:
        longest = max(longest, len(each.ids))
        if batch and longest * (len(batch) + 1) > most_tokens:
            yield batch
            batch = []
            longest = len(each.ids)
        batch.append((number, each))
    if batch:
        yield batch


def _token_surprisals(network: Network, passes: Sequence[Pass]) -> Floats:
    """Return −ln P of each target of these passes, in order. That is its cross-entropy."""
    from torch.nn.functional import cross_entropy

    sequences = [each.ids for each in passes]
    positions = [each.positions for each in passes]
    targets = network.tensor([target for each in passes for target in each.targets])
    parts = []
    with network.running():
        for logits in logits_at(network, sequences, positions):
            own_targets, targets = targets[: len(logits)], targets[len(logits) :]
            parts.append(as_array(cross_entropy(logits, own_targets, reduction="none")))
    return np.concatenate(parts)
