"""The layers that the settings in a GGUF file describe.

A file leaves some of this to llama.cpp's code for its family, such as which layers slide. So a
family is sized only if it is listed here. The lists follow llama.cpp's src/models/.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from llmplan.catalogue.architecture import MAX_LAYERS, LayerGroup, LayerKind
from llmplan.models.config.settings import Unmodelled

# In these every layer caches the whole context, even where the file names a window.
FULL_FAMILIES = frozenset(
    """
    apertus arcee baichuan bitnet bloom chatglm command-r dbrx deepseek dots1 ernie4_5 ernie4_5-moe
    exaone falcon gemma glm4 glm4moe gpt2 gptneox granite granitemoe hunyuan-dense hunyuan-moe
    internlm2 llama minicpm minimax-m2 mistral3 mpt nemotron olmo olmoe phi2 phi3 phimoe qwen qwen2
    qwen2moe qwen2vl qwen3 qwen3moe qwen3vl qwen3vlmoe seed_oss smollm3 stablelm starcoder
    starcoder2
    """.split()  # noqa: SIM905
)
# In these one layer in every so many is full and the rest slide, unless the file lists which.
SLIDING_PERIODS = {
    "cohere2": 4,
    "gemma2": 2,
    "gemma3": 6,
    "gemma3n": 5,
    "gemma4": 6,
    "gpt-oss": 2,
    "llama4": 4,
    "olmo2": 4,
}
DEFAULT_WINDOWS = {"gemma2": 4096, "llama4": 8192}
GEMMA_3N_CACHED_LAYERS = 20  # the later layers read the caches of these
# In these one layer in every `full_attention_interval` attends, and the rest are recurrent.
INTERVAL_FAMILIES = frozenset({"qwen35", "qwen35moe", "qwen3next"})
USUAL_INTERVAL = 4
# In these a layer without KV heads is recurrent, or in Nemotron may be only an MLP.
NEMOTRON_FAMILIES = frozenset({"nemotron_h", "nemotron_h_moe"})
HYBRID_FAMILIES = NEMOTRON_FAMILIES | {
    "granitehybrid",
    "jamba",
    "lfm2",
    "lfm2moe",
    "mamba",
    "mamba2",
}
LATENT_FAMILIES = frozenset({"deepseek2"})
ENCODER_FAMILIES = frozenset({"bert", "nomic-bert"})
READABLE_FAMILIES = FULL_FAMILIES.union(
    SLIDING_PERIODS, INTERVAL_FAMILIES, HYBRID_FAMILIES, LATENT_FAMILIES, ENCODER_FAMILIES
)


@dataclass(frozen=True)
class GgufSettings:
    """A file's settings for its own family, whose name starts each of their keys."""

    family: str
    values: Mapping[str, Any]

    def get(self, key: str) -> Any:
        """Return a setting, or None if the file lacks it."""
        return self.values.get(f"{self.family}.{key}")

    def size(self, key: str, layer: int = 0, *, default: int | None = None) -> int:
        """Return a size that a file gives once or for each layer. Without a default it must."""
        value = self.get(key)
        if isinstance(value, list):
            value = value[layer]
        if value is None and default is not None:
            return default
        smallest = 1 if default is None else 0
        if not isinstance(value, int) or value < smallest:
            raise ValueError(f"it has no size for `{self.family}.{key}`")
        return value

    @property
    def depth(self) -> int:
        """The number of layers, without those for multi-token prediction."""
        blocks = self.size("block_count")
        if blocks > MAX_LAYERS:
            raise ValueError(f"`{self.family}.block_count` is past the limit of {MAX_LAYERS:,}")
        return blocks - self.size("nextn_predict_layers", default=0)


def layer_groups(settings: GgufSettings) -> tuple[LayerGroup, ...]:
    """Return a file's layers, with those that are alike in one group."""
    if settings.family not in READABLE_FAMILIES:
        raise Unmodelled(f"the architecture {settings.family!r}")
    layers = [_layer(settings, index) for index in range(settings.depth)]
    counts = Counter(layer for layer in layers if layer)
    return tuple(layer.model_copy(update={"count": count}) for layer, count in counts.items())


def _layer(settings: GgufSettings, index: int) -> LayerGroup | None:
    """Return the layer at this index, or None if it is only an MLP."""
    family = settings.family
    if family in INTERVAL_FAMILIES:
        interval = settings.size("full_attention_interval", default=USUAL_INTERVAL)
        listed = settings.get("attention.recurrent_layers")
        is_recurrent = listed[index] if listed else (index + 1) % interval
        if is_recurrent:
            return _recurrent_layer(settings)
    if family in HYBRID_FAMILIES and not settings.size("attention.head_count_kv", index, default=0):
        if family in NEMOTRON_FAMILIES and settings.size("feed_forward_length", index, default=0):
            return None
        return _recurrent_layer(settings)
    # Files from before llama.cpp had latent attention lack this key, and cache every head.
    if family in LATENT_FAMILIES and settings.get("attention.key_length_mla"):
        return _latent_layer(settings)
    return _attention_layer(settings, index)


def _attention_layer(settings: GgufSettings, index: int) -> LayerGroup:
    heads = settings.size("attention.head_count", index)
    usual_size = settings.size("embedding_length") // heads
    head_size = settings.size("attention.key_length", default=usual_size)
    value_size = settings.size("attention.value_length", default=usual_size)
    window = _window(settings, index)
    kind: LayerKind = "encoder" if settings.family in ENCODER_FAMILIES else "full"
    if window:
        kind = "sliding"
        head_size = settings.size("attention.key_length_swa", default=head_size)
        value_size = settings.size("attention.value_length_swa", default=value_size)

    cached_layers = settings.depth - settings.size("attention.shared_kv_layers", default=0)
    if settings.family == "gemma3n":
        cached_layers = GEMMA_3N_CACHED_LAYERS
    has_kv_heads = settings.get("attention.head_count_kv") is not None
    return LayerGroup(
        kind=kind,
        count=1,
        heads=heads,
        kv_heads=settings.size("attention.head_count_kv", index) if has_kv_heads else 0,
        head_size=head_size,
        value_size=0 if value_size == head_size else value_size,
        window=window,
        shared=index >= cached_layers,
    )


def _window(settings: GgufSettings, index: int) -> int:
    """Return the tokens that the layer at this index attends to, or 0 if it attends to all."""
    if settings.family not in SLIDING_PERIODS:
        return 0
    pattern = settings.get("attention.sliding_window_pattern") or SLIDING_PERIODS[settings.family]
    slides = pattern[index] if isinstance(pattern, list) else (index + 1) % pattern
    if not slides:
        return 0
    return settings.size(
        "attention.sliding_window", default=DEFAULT_WINDOWS.get(settings.family, 0)
    )


def _latent_layer(settings: GgufSettings) -> LayerGroup:
    return LayerGroup(
        kind="latent",
        count=1,
        heads=settings.size("attention.head_count"),
        head_size=settings.size("attention.key_length_mla"),
        value_size=settings.size("attention.value_length_mla"),
        latent=settings.size("attention.key_length"),  # with its rotary key
    )


def _recurrent_layer(settings: GgufSettings) -> LayerGroup:
    """Return a layer with the state that `n_embd_r` and `n_embd_s` in llama-hparams.cpp give."""
    if kernel := settings.size("shortconv.l_cache", default=0):
        state = settings.size("embedding_length") * (kernel - 1)
        return LayerGroup(kind="recurrent", count=1, state=state)
    width = settings.size("ssm.inner_size")
    state_size = settings.size("ssm.state_size")
    channels = width + 2 * settings.size("ssm.group_count", default=0) * state_size
    last_inputs = channels * (settings.size("ssm.conv_kernel") - 1)
    return LayerGroup(kind="recurrent", count=1, state=width * state_size + last_inputs)
