"""One layer's feed-forward part: an MLP, or a mixture of experts that are each an MLP.

An MLP has two matrices of hidden size × width, up and down. A gated one has a third.
"""

from dataclasses import dataclass

from llmplan.catalogue.architecture import USUAL_MLP_EXPANSION
from llmplan.models.config import families
from llmplan.models.config.attention import shares_cache
from llmplan.models.config.settings import BlockKind, Config, Unmodelled

# Each family's names for one setting, in the order in which they are tried.
_EXPERTS = ("num_local_experts", "n_routed_experts", "num_experts", "ffn_config.moe_num_experts")
_ACTIVE_EXPERTS = ("num_experts_per_tok", "top_k_experts", "ffn_config.moe_top_k")
_EXPERT_WIDTH = ("moe_intermediate_size", "ffn_config.ffn_hidden_size", "intermediate_size")
_SHARED_EXPERTS = ("n_shared_experts", "num_shared_experts", "moe_num_shared_experts")
_SHARED_WIDTH = (
    "shared_expert_intermediate_size",
    "moe_shared_expert_intermediate_size",
    "shared_intermediate_size",
)
_DENSE_WIDTH = (
    "shared_intermediate_size",
    "ffn_hidden_size",
    "intermediate_size_mlp",
    "intermediate_size",
    "ffn_dim",
    "n_inner",
    "hidden_dim",
)
_FIRST_EXPERT_LAYER = ("first_k_dense_replace", "num_dense_layers", "moe_layer_start_index")


@dataclass(frozen=True)
class Feedforward:
    """The size of one layer's feed-forward part, which is all zeros where it has none."""

    width: int = 0  # that one token passes through
    parameters: int = 0  # with those of the routed experts
    routed_parameters: int = 0  # of the experts among which a router picks


def is_gated(config: Config) -> bool:
    """Return whether the model's MLPs have a gate, and so three matrices."""
    if config.family in families.DECODERS:
        return config.family not in families.UNGATED_DECODERS
    return config.family in families.GATED_ENCODERS or bool(config.get("is_gated_act"))


def mlp_matrices(*, gated: bool) -> int:
    """Return the number of matrices in an MLP."""
    return 3 if gated else 2


def expert_counts(config: Config) -> tuple[int, int]:
    """Return how many experts a layer has, and how many of them one token uses."""
    return _size_in_every_layer(config, *_EXPERTS), _size_in_every_layer(config, *_ACTIVE_EXPERTS)


def plain_mlp(config: Config, width: int) -> Feedforward:
    """Return one MLP of this width."""
    return Feedforward(width, mlp_matrices(gated=is_gated(config)) * config.hidden * width)


def feedforward(config: Config, block: BlockKind, index: int) -> Feedforward:
    """Return the feed-forward part of the block at this index."""
    if block == "moe":
        return _mixture_of_experts(config, index)
    if block == "mlp":
        return plain_mlp(config, _dense_width(config, index))
    if config.family in families.SINGLE_BLOCKS:
        return Feedforward()
    if _has_experts(config, index):
        return _mixture_of_experts(config, index)
    return plain_mlp(config, _dense_width(config, index))


def _mixture_of_experts(config: Config, index: int) -> Feedforward:
    hidden = config.hidden
    matrices = mlp_matrices(gated=is_gated(config))
    experts, active_experts = expert_counts(config)
    expert_width = _size_in_every_layer(config, *_EXPERT_WIDTH)
    if not expert_width:
        raise ValueError("its experts have no `moe_intermediate_size` or `intermediate_size`")
    shared_width = _shared_width(config, expert_width, index)
    # Experts may work on a vector narrower than the hidden size, with a matrix in and one out.
    latent_size = config.size("moe_latent_size", default=0)

    routed = experts * matrices * (latent_size or hidden) * expert_width
    router = hidden * experts
    shared = matrices * hidden * shared_width
    projections = 2 * hidden * latent_size
    return Feedforward(
        width=active_experts * expert_width + shared_width,
        parameters=routed + router + shared + projections,
        routed_parameters=routed,
    )


def _size_in_every_layer(config: Config, *names: str) -> int:
    """Return a size that a config may give once, or repeat for each layer; 0 if it has none."""
    sizes = config.get(*names)
    if not isinstance(sizes, list):
        return config.size(*names, default=0)
    if len(set(sizes)) != 1:
        raise Unmodelled("experts that differ from layer to layer")
    return int(sizes[0])


def _has_experts(config: Config, index: int) -> bool:
    """Return whether the layer at this index has experts. Each family says so in its own way."""
    if not _size_in_every_layer(config, *_EXPERTS) or config.get("enable_moe_block") is False:
        return False
    layer_types = config.get("mlp_layer_types")
    if layer_types:
        return bool(layer_types[index] in ("sparse", "moe", "hash_moe"))
    expert_layers = config.get("moe_layers")
    if expert_layers is not None:
        return index in expert_layers
    experts_by_layer = config.get("layers_num_experts")
    if experts_by_layer:
        return bool(experts_by_layer[index] > 1)

    first = config.size(*_FIRST_EXPERT_LAYER, default=0)
    interval = config.size("decoder_sparse_step", "moe_layer_interval", default=1)
    return (
        first <= index <= config.size("moe_layer_end_index", default=index)
        and (index + 1) % interval == 0
        and index not in (config.get("mlp_only_layers") or ())
    )


def _shared_width(config: Config, expert_width: int, index: int) -> int:
    """Return the width of the shared experts, which every token uses."""
    if config.get("enable_moe_block"):  # Gemma 4 keeps its dense MLP beside the experts
        return _dense_width(config, index)
    if config.family in ("llama4_text", "hunyuan_v1_moe"):  # these always have one
        return expert_width
    shared_experts = config.size(*_SHARED_EXPERTS, default=0)
    return config.size(*_SHARED_WIDTH, default=shared_experts * expert_width)


def _dense_width(config: Config, index: int) -> int:
    """Return the width of the MLP in a layer without experts."""
    widths = config.get("intermediate_size")
    if isinstance(widths, list):
        return int(widths[index])
    expansion = config.size("expansion_ratio", default=USUAL_MLP_EXPANSION)
    width = config.positive_size(*_DENSE_WIDTH, default=expansion * config.hidden)
    if config.get("block_auto_adjust_ff_dim"):
        width = _lfm2_width(config, width)
    if config.get("use_double_wide_mlp") and shares_cache(config, index):
        return 2 * width
    return width


def _lfm2_width(config: Config, written_width: int) -> int:
    """Return the width that LFM2's code makes of the one in its config."""
    width = int(2 * written_width / 3)  # three matrices then hold as much as two would have
    multiplier = config.get("block_ffn_dim_multiplier")
    if not multiplier:
        return width
    multiple = config.size("block_multiple_of")
    multiples_rounded_up = (int(multiplier * width) + multiple - 1) // multiple
    return multiples_rounded_up * multiple
