"""From a network's vectors for a text's tokens to one vector for the text.

The choice matters: one pair of sentences has a cosine of 0.36 by MiniLM's mean, and of 0.83 by its
first token. A model that was trained to embed texts states its way in the files of
sentence-transformers (Reimers and Gurevych 2019), where `modules.json` lists the steps in order.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from llmplan.errors import InputError
from llmplan.hub import file_beside
from llmplan.models.repository import SENTENCE_CONFIG_FILE, read_json
from llmplan.probe.checkpoint import Checkpoint
from llmplan.probe.vectors.model import Floats
from llmplan.units import listing

Step = Callable[[Floats], Floats]


class PoolingMode(NamedTuple):
    """One way to pool an array that has a row for each token."""

    description: str
    older_key: str  # what older files set to true, after `pooling_mode_`
    pool: Step


def _sum_over_root(tokens: Floats) -> Floats:
    return np.asarray(tokens.sum(axis=0) / len(tokens) ** 0.5)


def _mean_by_position(tokens: Floats) -> Floats:
    return np.asarray(np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)))


# Where a model has several, their vectors are joined in this order.
POOLING_MODES = {
    "cls": PoolingMode("first token", "cls_token", lambda tokens: tokens[0]),
    "max": PoolingMode("maximum", "max_tokens", lambda tokens: tokens.max(axis=0)),
    "mean": PoolingMode("mean", "mean_tokens", lambda tokens: tokens.mean(axis=0)),
    "mean_sqrt_len_tokens": PoolingMode("scaled sum", "mean_sqrt_len_tokens", _sum_over_root),
    "weightedmean": PoolingMode("weighted mean", "weightedmean_tokens", _mean_by_position),
    "lasttoken": PoolingMode("last token", "lasttoken", lambda tokens: tokens[-1]),
}
_ACTIVATIONS: Mapping[str, Step] = {"Identity": lambda vector: vector, "Tanh": np.tanh}


@dataclass(frozen=True)
class Pooling:
    """How a model makes a text's vector. The defaults are for one that does not say."""

    modes: Sequence[PoolingMode] = (POOLING_MODES["mean"],)
    later_steps: Sequence[Step] = ()
    lower_case: bool = False  # the text is put in lower case first
    prefixes: Sequence[str] = ()  # what it was trained to find before a query or a document
    is_stated: bool = False

    @property
    def description(self) -> str:
        """The modes in words, such as "mean"."""
        return listing([mode.description for mode in self.modes])

    def __call__(self, tokens: Floats) -> Floats:
        """Return a text's vector, given the last layer's row for each of its tokens."""
        vector = np.concatenate([mode.pool(tokens) for mode in self.modes])
        for step in self.later_steps:
            vector = step(vector)
        return vector


def read_pooling(checkpoint: Checkpoint) -> Pooling:
    """Return the pooling that a model's files state, or else the mean of its last layer."""
    try:
        return _stated_pooling(checkpoint) or Pooling()
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{checkpoint.name} states a way to pool its tokens that llmplan cannot follow "
            f"({error}). Name another model.",
            about=checkpoint.name,
        ) from error


def _stated_pooling(checkpoint: Checkpoint) -> Pooling | None:
    modes: list[PoolingMode] = []
    later_steps: list[Step] = []
    for module in _settings(checkpoint, "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            modes = _modes(_settings(checkpoint, f"{module['path']}/config.json"))
        elif kind == "Dense":
            later_steps.append(_dense_layer(checkpoint, module["path"]))
        elif kind == "Normalize":
            later_steps.append(lambda vector: vector / np.linalg.norm(vector))
        elif kind != "Transformer":
            raise ValueError(kind)
    if not modes:
        return None
    prompts = _settings(checkpoint, "config_sentence_transformers.json").get("prompts") or {}
    return Pooling(
        modes,
        later_steps,
        lower_case=bool(_settings(checkpoint, SENTENCE_CONFIG_FILE).get("do_lower_case")),
        prefixes=list(dict.fromkeys(filter(None, prompts.values()))),
        is_stated=True,
    )


def _modes(settings: Mapping[str, Any]) -> list[PoolingMode]:
    if names := settings.get("pooling_mode"):
        return [POOLING_MODES[name] for name in ([names] if isinstance(names, str) else names)]
    modes = POOLING_MODES.values()
    chosen = [mode for mode in modes if settings.get(f"pooling_mode_{mode.older_key}")]
    if not chosen:
        raise ValueError("it names no mode")
    return chosen


def _dense_layer(checkpoint: Checkpoint, folder: str) -> Step:
    """Return the function f(W v + b) of a layer that follows the pooling, as LaBSE's does."""
    from safetensors.torch import load_file

    settings = _settings(checkpoint, f"{folder}/config.json")
    activation = _ACTIVATIONS[settings["activation_function"].rpartition(".")[2]]
    file = file_beside(checkpoint.origin, f"{folder}/model.safetensors")
    if file is None:
        raise ValueError(f"{folder} has no model.safetensors")
    tensors = {name: tensor.float().numpy() for name, tensor in load_file(file).items()}
    weights = tensors.pop("linear.weight")
    bias = tensors.pop("linear.bias", 0)
    if tensors or settings.get("use_residual"):
        raise ValueError(f"{folder} is more than one linear layer")
    return lambda vector: activation(weights @ vector + bias)


def _settings(checkpoint: Checkpoint, filename: str) -> Any:
    file = file_beside(checkpoint.origin, filename)
    return read_json(file, f"{checkpoint.name}/{filename}") if file else {}
