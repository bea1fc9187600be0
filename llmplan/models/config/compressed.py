"""DeepSeek-V4's attention: what it caches, and its parameters.

Every layer keeps one vector, both key and value for all heads, for each token in a short window.
Most layers also keep the whole text, with every few tokens pooled into one such vector. The
formulas follow `DeepseekV4Attention` and `DeepseekV4Compressor` in transformers.
"""

from llmplan.catalogue.architecture import LayerGroup
from llmplan.models.config.attention import SizedLayer
from llmplan.models.config.settings import Config

_POOLED_AND_GATES = 2  # a token is projected twice: to what is pooled, and to its weights


def compressed_attention_layers(config: Config, index: int) -> list[SizedLayer]:
    """Return the window of the layer at this index, and its compressed cache if it has one."""
    layer_type = config.get("layer_types")[index]
    if layer_type == "sliding_attention":
        return [_window(config)]
    return [_window(config), _compressed(config, layer_type)]


def _window(config: Config) -> SizedLayer:
    hidden = config.hidden
    heads = config.size("num_attention_heads")
    head_size = config.positive_size("head_dim")
    width = heads * head_size
    queries = config.size("q_lora_rank") * (hidden + width)
    keys = hidden * head_size
    output = config.size("o_lora_rank") * (width + config.size("o_groups") * hidden)
    layer = LayerGroup(
        kind="latent",
        count=1,
        heads=heads,
        head_size=head_size,
        latent=head_size,
        window=config.positive_size("sliding_window"),
    )
    return SizedLayer(layer, queries + keys + output)


def _compressed(config: Config, layer_type: str) -> SizedLayer:
    stride = config.get("compress_rates")[layer_type]
    entry_size = config.size("head_dim")
    groups_pooled = 1
    indexer = 0
    if layer_type == "compressed_sparse_attention":
        # An entry also pools the group before it, and has a key by which an indexer picks it.
        groups_pooled = 2
        index_key_size = config.size("index_head_dim")
        entry_size += index_key_size
        per_head = config.size("q_lora_rank") * index_key_size + config.hidden
        indexer = config.size("index_n_heads") * per_head

    projected_size = _POOLED_AND_GATES * groups_pooled * entry_size
    tokens_waiting = groups_pooled * stride  # to be pooled into the next entry
    layer = LayerGroup(
        kind="compressed",
        count=1,
        latent=entry_size,
        stride=stride,
        state=tokens_waiting * projected_size,
    )
    return SizedLayer(layer, config.hidden * projected_size + indexer)
