"""One attention layer: what it caches, and its parameters."""

from typing import NamedTuple

from llmplan.catalogue.architecture import LayerGroup, LayerKind
from llmplan.models.config import families
from llmplan.models.config.settings import Config, Unmodelled

ATTENTION_MATRICES = 4  # for queries, keys, values and output


class SizedLayer(NamedTuple):
    """One attention or recurrent layer, and its parameters."""

    layer: LayerGroup
    parameters: int


def attention_layer(config: Config, kind: LayerKind, index: int) -> SizedLayer:
    """Return the attention layer at this index.

    It has four matrices, for queries, keys, values and output. Each has the hidden size on one
    side, and on the other a width of heads × the size of a head.
    """
    if config.get("kv_lora_rank"):
        if kind != "full":
            raise Unmodelled("latent attention with a sliding window")
        return _latent_attention_layer(config, index)

    hidden = config.hidden
    heads = config.size("num_attention_heads")
    head_size = config.positive_size("head_dim", default=hidden // heads)
    value_size = config.size("v_head_dim", default=head_size)
    kv_heads = _kv_heads(config, heads, kind)
    shared = shares_cache(config, index)
    layer = LayerGroup(
        kind=kind,
        count=1,
        heads=heads,
        kv_heads=0 if kv_heads == heads else kv_heads,
        head_size=head_size,
        value_size=0 if value_size == head_size else value_size,
        window=_attention_window(config, kind, index),
        shared=shared,
    )

    query_width = heads * head_size
    if config.family in families.GATED_ATTENTION:
        query_width *= 2
    if shared:
        key_value_width = 0
    elif config.get("attention_k_eq_v") and kind == "full":
        # One matrix makes both keys and values. They still differ, and both are cached.
        key_value_width = kv_heads * head_size
    else:
        key_value_width = kv_heads * (head_size + value_size)
    input_width = query_width + key_value_width
    if config.get("attention_window"):  # Longformer's global tokens have matrices of their own
        input_width *= 2
    output_width = heads * value_size
    return SizedLayer(layer, hidden * (input_width + output_width))


def shares_cache(config: Config, index: int) -> bool:
    """Return whether a layer reads an earlier layer's keys and values, and makes none itself."""
    modes = config.get("kv_sharing_modes")
    return bool(modes) and modes[index] == "reuse"


def _kv_heads(config: Config, heads: int, kind: LayerKind) -> int:
    """Return the number of heads of keys and values, which query heads may share."""
    mpt_attention = config.get("attn_config.attn_type")
    if mpt_attention not in (None, "multihead_attention"):
        raise Unmodelled(f"MPT's {mpt_attention!r}")

    multi_query = config.get("multi_query")
    if multi_query and not config.get("new_decoder_architecture"):
        return 1  # whatever count of heads the config also gives, as Falcon-7B's does
    if multi_query is not None:
        return config.size("num_kv_heads", default=heads)

    kv_heads = config.size("attn_config.kv_n_heads", "num_key_value_heads", default=heads)
    if config.family == "mimo_v2_flash" and kind == "sliding":  # its code doubles them there
        return 2 * kv_heads
    return kv_heads


def _attention_window(config: Config, kind: LayerKind, index: int) -> int:
    """Return the number of tokens that one token attends to, or 0 if it attends to all."""
    if kind == "sliding":
        return config.positive_size("sliding_window", "attention_chunk_size", "window_size")
    if kind != "encoder":
        return 0
    windows = config.get("attention_window")  # Longformer's, for all layers or for each
    if windows:
        return int(windows[index] if isinstance(windows, list) else windows)
    layer_types = config.get("layer_types")
    if layer_types and layer_types[index] == "sliding_attention":
        return config.size("local_attention", "sliding_window")
    return 0


def _latent_attention_layer(config: Config, index: int) -> SizedLayer:
    """Return a layer of DeepSeek's multi-head latent attention.

    It compresses a token to a short vector, the latent, from which each head's key and value are
    expanded. It caches only that latent and one rotary key, which carries the token's position.
    For DeepSeek-V3 those are 512 + 64 values.
    """
    hidden = config.hidden
    heads = config.size("num_attention_heads")
    latent_size = config.size("kv_lora_rank")
    rotary_size = config.size("qk_rope_head_dim")
    non_rotary_size = config.size("qk_nope_head_dim")
    head_size = non_rotary_size + rotary_size
    value_size = config.size("v_head_dim", default=hidden // heads)
    query_rank = config.size("q_lora_rank", default=0)  # 0 where queries are not compressed

    cached_size = latent_size + rotary_size
    compress_queries = hidden * query_rank
    expand_queries = (query_rank or hidden) * heads * head_size
    compress_keys = hidden * cached_size
    expand_keys = latent_size * heads * (non_rotary_size + value_size)
    output = heads * value_size * hidden
    parameters = compress_queries + expand_queries + compress_keys + expand_keys + output

    if _has_indexer(config, index):
        index_key_size = config.size("index_head_dim")
        index_heads = config.size("index_n_heads")
        cached_size += index_key_size
        parameters += query_rank * index_heads * index_key_size  # its queries
        parameters += hidden * (index_key_size + index_heads)  # its key, and a weight a head

    layer = LayerGroup(
        kind="latent",
        count=1,
        heads=heads,
        head_size=head_size,
        value_size=0 if value_size == head_size else value_size,
        latent=cached_size,
    )
    return SizedLayer(layer, parameters)


def _has_indexer(config: Config, index: int) -> bool:
    """Return whether a layer has its own indexer, which picks the tokens that it attends to."""
    indexer_types = config.get("indexer_types")
    if indexer_types and indexer_types[index] != "full":
        return False
    return bool(config.get("index_topk"))
