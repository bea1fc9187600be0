"""The probability of a label after a request: the product of its tokens' probabilities.

    ln P(label) = Σ ln P(token i | the request, the label's tokens before i)

The model reads a label's stem, which is all its tokens but the last, and predicts one token more.
There are three ways to get those logits, which differ only in what need not be worked out again.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmplan.probe.logits import logits_at, padded
from llmplan.probe.network import Network
from llmplan.probe.sampling import as_array, log_probabilities
from llmplan.tokenizers.base import Floats

Ids = Sequence[int]

STEMS_AT_ONCE = 8  # each has its own copy of the request's cache, so fewer for a long request
COPIED_TOKENS = 4096


class LabelScorer:
    """Scores the same labels after any number of requests. Use it while the network is running."""

    def __init__(self, network: Network, labels: Sequence[Ids], shared_start: Ids) -> None:
        """`shared_start` is how every request opens, and must leave a token of each."""
        self.labels = labels
        self.stems = list(dict.fromkeys(tuple(label[:-1]) for label in labels))
        self.reader: _EncodedOnce | _CachedPrompt | _ReadWhole
        if network.kind == "encoder-decoder":
            self.reader = _EncodedOnce(network)
        elif _has_plain_cache(network):
            self.reader = _CachedPrompt(network, shared_start)
        else:
            self.reader = _ReadWhole(network)

    def log_likelihoods(self, request: Ids, temperature: float) -> Floats:
        """Return ln P of each label."""
        totals = np.zeros(len(self.labels))
        for stem, logits in self.reader.logits(request, self.stems):
            by_position = log_probabilities(as_array(logits[: len(stem) + 1]), temperature)
            for number, label in enumerate(self.labels):
                if tuple(label[:-1]) == stem:
                    totals[number] = by_position[range(len(label)), label].sum()
        return totals


class _CachedPrompt:
    """A decoder reads the prompt's start only once, and the rest of a request once for all labels.

    Its cache holds the keys and values of what it has read, which later tokens cannot change.
    """

    def __init__(self, network: Network, shared_start: Ids) -> None:
        self.network = network
        self.shared_tokens = len(shared_start)
        self.shared_cache = self._read(shared_start, None).cache if shared_start else None

    def logits(self, request: Ids, stems: Sequence[Ids]) -> Iterator[tuple[Ids, Any]]:
        """Yield each stem, with the logits after the request and after each of its own tokens."""
        import torch

        rest = request[self.shared_tokens :]
        cache = copy.deepcopy(self.shared_cache)
        longest = max(stems, key=len)
        if all(stem == longest[: len(stem)] for stem in stems):
            # No stem branches off, as where at most one label has several tokens. One pass will do.
            wanted = len(longest) + 1
            logits = self._read([*rest, *longest], cache, wanted).logits[0, -wanted:]
            yield from ((stem, logits) for stem in stems)
            return

        output = self._read(rest, cache)
        after_request = output.logits[0, -1:]
        if () in stems:  # labels of one token need nothing more
            yield (), after_request
        for batch in _batches([stem for stem in stems if stem], len(request)):
            cache = copy.deepcopy(output.cache)
            cache.batch_repeat_interleave(len(batch))
            ids = padded(self.network, batch)["input_ids"]  # no token sees the padding after it
            after_stems = self.network.model(input_ids=ids, cache=cache, use_cache=True).logits
            for stem, after_stem in zip(batch, after_stems, strict=True):
                yield stem, torch.cat([after_request, after_stem])

    def _read(self, ids: Ids, cache: Any, logits_to_keep: int = 1) -> Any:
        input_ids = self.network.tensor([ids])
        return self.network.model(
            input_ids=input_ids, cache=cache, use_cache=True, logits_to_keep=logits_to_keep
        )


@dataclass(frozen=True)
class _EncodedOnce:
    """An encoder-decoder encodes a request once, and its decoder reads each stem beside that."""

    network: Network

    def logits(self, request: Ids, stems: Sequence[Ids]) -> Iterator[tuple[Ids, Any]]:
        """Yield each stem, with the logits after the request and after each of its own tokens."""
        model = self.network.model
        encoded = model.get_encoder()(**padded(self.network, [request])).last_hidden_state
        start_token = model.generation_config.decoder_start_token_id
        for batch in _batches(stems, len(request)):
            ids = padded(self.network, [[start_token, *stem] for stem in batch])["input_ids"]
            copies = encoded.expand(len(batch), -1, -1)
            output = model(encoder_outputs=(copies,), decoder_input_ids=ids, use_cache=False)
            yield from zip(batch, output.logits, strict=True)


@dataclass(frozen=True)
class _ReadWhole:
    """A decoder with recurrent layers, whose state cannot branch, reads it all for each stem."""

    network: Network

    def logits(self, request: Ids, stems: Sequence[Ids]) -> Iterator[tuple[Ids, Any]]:
        """Yield each stem, with the logits after the request and after each of its own tokens."""
        import torch

        for stem in stems:
            ids = [*request, *stem]
            positions = range(len(request) - 1, len(ids))
            yield stem, torch.cat(list(logits_at(self.network, [ids], [positions])))


def _has_plain_cache(network: Network) -> bool:
    """Return whether a decoder's cache is only keys and values, by trying it on one token."""
    from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

    output = network.model(input_ids=network.tensor([[0]]), use_cache=True)
    layers = getattr(output.get("cache"), "layers", ())
    layer_types = {type(layer) for layer in layers}
    return bool(layers) and layer_types <= {DynamicLayer, DynamicSlidingWindowLayer}


def _batches(stems: Sequence[Ids], request_tokens: int) -> Iterator[Sequence[Ids]]:
    size = max(1, min(STEMS_AT_ONCE, COPIED_TOKENS // request_tokens))
    for start in range(0, len(stems), size):
        yield stems[start : start + size]
