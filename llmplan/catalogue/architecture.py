"""An open model's architecture: its size, and its layers as groups of a few kinds.

docs/memory.md says what each kind of layer keeps in memory.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from llmplan.catalogue.entry import Entry
from llmplan.options import AnyCase, Count, Many, PositiveCount

LayerKind = Literal[
    "full", "sliding", "latent", "compressed", "recurrent", "encoder", "cross", "image"
]
# Steps that transformers computes piece by piece, and so holds in memory, in place of one kernel.
Unfused = Literal["gelu", "attention", "relative_attention"]

MAX_LAYERS = 2_000  # in a file or an option; far above any real model
USUAL_MLP_EXPANSION = 4  # an MLP's width over the hidden size, where none is given

_REQUIRED_KEYS: dict[LayerKind, set[str]] = {
    "full": {"heads", "head_size"},
    "sliding": {"heads", "head_size", "window"},
    "latent": {"heads", "head_size", "latent"},
    "compressed": {"latent", "stride"},
    "recurrent": {"state"},
    "encoder": {"heads", "head_size"},
    "cross": {"heads", "head_size"},
    "image": set(),
}
_OPTIONAL_KEYS: dict[LayerKind, set[str]] = {
    "full": {"kv_heads", "value_size", "shared"},
    "sliding": {"kv_heads", "value_size", "shared"},
    "latent": {"value_size", "window"},
    "compressed": {"state"},
    "recurrent": set(),
    "encoder": {"kv_heads", "value_size", "window"},
    "cross": {"kv_heads", "value_size"},
    "image": set(),
}


class LayerGroup(Entry):
    """A group of layers that are alike. Sizes count values, not bytes, and 0 means left out."""

    kind: Annotated[LayerKind, AnyCase]
    count: PositiveCount
    heads: Count = 0  # query heads
    kv_heads: Count = 0  # heads of keys and values; left out: one for each query head
    head_size: Count = 0  # of a query or a key
    value_size: Count = 0  # left out: `head_size`
    window: Count = 0  # the tokens that one token attends to
    latent: Count = 0  # cached for a token in place of keys and values, with any indexer's keys
    stride: Count = 0  # the tokens that are pooled into one entry of a compressed cache
    state: Count = 0  # held for a sequence, whatever its length
    shared: bool = False  # reads an earlier layer's cache, and keeps none

    @model_validator(mode="after")
    def _check_keys_suit_kind(self) -> Self:
        keys = {key for key in self.model_fields_set if getattr(self, key)} - {"kind", "count"}
        missing = _REQUIRED_KEYS[self.kind] - keys
        if missing:
            raise ValueError(f"a {self.kind} layer needs `{min(missing)}`")
        misplaced = keys - _REQUIRED_KEYS[self.kind] - _OPTIONAL_KEYS[self.kind]
        if misplaced:
            raise ValueError(f"a {self.kind} layer has no `{min(misplaced)}`")
        if self.kv_heads and self.heads % self.kv_heads:
            raise ValueError(f"{self.heads} heads cannot share {self.kv_heads} KV heads evenly")
        return self

    @property
    def cached(self) -> bool:
        """Whether each of these layers keeps a cache of the tokens that it has read."""
        return self.kind not in ("recurrent", "encoder", "image") and not self.shared

    @property
    def key_value_size(self) -> int:
        """The size of one head's key and value together."""
        return self.head_size + (self.value_size or self.head_size)


class Experts(Entry):
    """A mixture of experts: MLPs of which a router picks a few for each token."""

    count: PositiveCount  # in one layer
    active: PositiveCount  # those of them that one token uses
    parameters: PositiveCount  # of all routed experts in all layers


class Architecture(Entry):
    """What llmplan needs to know of an open model to work out its memory and its speed.

    Its parameters are the sum of the embeddings, the output head unless that is tied to them, the
    body of layers between the two, and any towers.
    """

    parameters: PositiveCount
    estimated: bool = False  # `parameters` was worked out from a config, not counted
    hidden: PositiveCount  # the size of a token's vector between layers
    vocabulary: PositiveCount
    mlp: Count | None = None  # see `mlp_width`
    gated: bool = True  # an MLP has three matrices, not two
    tied: bool = False  # there is no output head apart from the embeddings
    embeddings: PositiveCount | None = None  # their parameters; left out: `vocabulary` × `hidden`
    towers: Count = 0  # the parameters of vision and audio encoders, which text does not use
    passes: PositiveCount = 1  # how many layers share each weight, as in ALBERT
    unfused: Annotated[tuple[Unfused, ...], Many] = ()
    experts: Experts | None = None
    quantisation: Annotated[str | None, AnyCase] = None  # as published
    weight_bytes: PositiveCount | None = None  # as published, where the format does not settle it
    gguf: bool = False  # `weight_bytes` is that of a GGUF file's tensors, and so exact
    blocks: PositiveCount | None = None  # see `depth`
    layers: tuple[LayerGroup, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_parts_within_whole(self) -> Self:
        expert_parameters = self.experts.parameters if self.experts else 0
        if self.body_parameters <= expert_parameters:
            raise ValueError("`parameters` must be more than its embeddings, towers and experts")
        if self.experts and self.experts.active > self.experts.count:
            raise ValueError("more experts are `active` than their `count`")
        return self

    @property
    def head_parameters(self) -> int:
        """The parameters of the matrix that scores the vocabulary, whether or not it is tied."""
        # Where embeddings are narrower than the hidden size, as in ALBERT, so is the head.
        return min(self.vocabulary * self.hidden, self.embeddings or self.parameters)

    @property
    def body_parameters(self) -> int:
        """The parameters of the text layers, without embeddings, head or towers."""
        embeddings = self.embeddings or self.head_parameters
        separate_head = 0 if self.tied else self.head_parameters
        return self.parameters - self.towers - embeddings - separate_head

    @property
    def idle_parameters(self) -> int:
        """The parameters of the experts that one token does not use."""
        if not self.experts:
            return 0
        idle_experts = self.experts.count - self.experts.active
        return self.experts.parameters * idle_experts // self.experts.count

    @property
    def active_parameters(self) -> int:
        """The parameters that one token of text uses."""
        return self.parameters - self.towers - self.idle_parameters

    @property
    def depth(self) -> int:
        """The number of layers as engines count them, where one may hold two kinds or none."""
        return self.blocks or sum(group.count for group in self.layers if group.kind != "cross")

    @property
    def mlp_width(self) -> int:
        """The width of the MLP, or of the experts together, that one token passes through."""
        return USUAL_MLP_EXPANSION * self.hidden if self.mlp is None else self.mlp

    @property
    def generates(self) -> bool:
        """Whether the model has a decoder's layers, and not only an encoder's."""
        return any(group.kind != "encoder" for group in self.layers)
