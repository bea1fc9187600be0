"""The architecture that a config describes.

Its parameters are the sum of its layers, embeddings, output head, towers and a few small parts.
Norms and biases, which are under 0.2% of them, are left out.
"""

from collections import Counter
from dataclasses import dataclass, field

from llmplan.catalogue.architecture import Architecture, Experts, LayerGroup, LayerKind, Unfused
from llmplan.models.config import families
from llmplan.models.config.attention import ATTENTION_MATRICES, SizedLayer, attention_layer
from llmplan.models.config.compressed import compressed_attention_layers
from llmplan.models.config.feedforward import (
    Feedforward,
    expert_counts,
    feedforward,
    is_gated,
    plain_mlp,
)
from llmplan.models.config.recurrent import recurrent_layer
from llmplan.models.config.settings import BLOCK_KINDS, BlockKind, Config, ConfigJson, Unmodelled
from llmplan.models.config.towers import tower_parameters
from llmplan.options import LONGEST_QUOTED

# A class that ends in one of these gives labels, and so has no head to score the vocabulary.
_LABELLING_CLASSES = ("Classification", "QuestionAnswering", "MultipleChoice")


@dataclass
class _BlockStack:
    """A model's blocks: their attention or recurrent layers, and a feed-forward part for each."""

    layers: list[SizedLayer] = field(default_factory=list)
    feedforwards: list[Feedforward] = field(default_factory=list)

    @property
    def parameters(self) -> int:
        in_layers = sum(layer.parameters for layer in self.layers)
        return in_layers + sum(part.parameters for part in self.feedforwards)

    @property
    def layer_groups(self) -> tuple[LayerGroup, ...]:
        counts = Counter(sized.layer for sized in self.layers)
        return tuple(layer.model_copy(update={"count": count}) for layer, count in counts.items())


def architecture_of(config: Config, config_json: ConfigJson) -> Architecture:
    """Return the architecture of a config, given with its defaults and as it is written."""
    text = config.text
    _refuse_unmodelled(text)
    hidden = text.hidden
    vocabulary = text.size("vocab_size")

    if text.family in families.ENCODER_DECODERS:
        stack = _encoder_decoder_stack(text)
    else:
        stack = _single_stack(text, is_encoder=_is_encoder(config))
    blocks = len(stack.feedforwards)
    # ALBERT has a few groups of weights, and passes through each several times.
    passes = blocks // text.size("num_hidden_groups", default=blocks)
    body = stack.parameters // passes

    embedding_size = text.size("embedding_size", "word_embed_proj_dim", default=hidden)
    embeddings = vocabulary * embedding_size + _per_layer_embeddings(text, blocks)
    tied = _is_tied(config, config_json)
    head = 0 if tied else vocabulary * embedding_size
    towers = tower_parameters(config, hidden)
    small_parts = _small_parts(config, embedding_size, blocks)
    one_for_each_layer = sum(sized.layer.kind != "cross" for sized in stack.layers)

    return Architecture(
        parameters=body + embeddings + head + towers + small_parts,
        estimated=True,
        hidden=hidden,
        vocabulary=vocabulary,
        mlp=sum(part.width for part in stack.feedforwards) // blocks,
        gated=is_gated(text),
        tied=tied,
        embeddings=None if embeddings == vocabulary * hidden else embeddings,
        towers=towers,
        passes=passes,
        unfused=_unfused_steps(text),
        experts=_experts(text, stack),
        blocks=None if blocks == one_for_each_layer else blocks,
        layers=stack.layer_groups,
    )


def _refuse_unmodelled(text: Config) -> None:
    """Raise `Unmodelled` for a setting that changes the model in a way that no formula follows."""
    if text.family in families.ENCODER_DECODERS:
        shared = text.get("share_encoder_decoder_embeddings")
        if shared is False or (shared and not text.get("tie_word_embeddings")):
            raise Unmodelled("separate embeddings for encoder and decoder")
        if text.model_class.endswith("ForCausalLM"):
            name = text.model_class[:LONGEST_QUOTED]
            raise Unmodelled(f"one half of an encoder-decoder ({name})")
    else:
        encoder_as_decoder = text.family in families.ENCODERS and text.get("is_decoder")
        if encoder_as_decoder or text.get("add_cross_attention"):
            raise Unmodelled("one half of an encoder-decoder (`is_decoder`, `add_cross_attention`)")
    if text.get("use_cla"):
        raise Unmodelled("cross-layer attention (`use_cla`)")
    if text.size("inner_group_num", default=1) != 1:
        raise Unmodelled("ALBERT's inner groups")


def _is_encoder(config: Config) -> bool:
    bidirectional = config.text.get("use_bidirectional_attention")
    return families.has_encoder_layers(
        config.text.family, wrapper=config.family, bidirectional=bidirectional
    )


def _block_kinds(text: Config) -> list[BlockKind]:
    """Return the kind of each block, from the first to the last."""
    count = text.size("num_hidden_layers")
    if not count:
        raise ValueError("it has no layers, as `num_hidden_layers` is 0")
    names = text.get("layer_types", "layers_block_type", "attention_layers")
    if names is None:
        slides = text.family in families.ALL_SLIDING and text.get("sliding_window")
        return ["sliding" if slides else "full"] * count
    for name in names:
        if name not in BLOCK_KINDS:
            raise Unmodelled(f"layers of the kind {name!r}")
    if len(names) != count:
        raise ValueError(f"it lists {len(names)} kinds of layer for {count} layers")
    return [BLOCK_KINDS[name] for name in names]


def _single_stack(text: Config, *, is_encoder: bool) -> _BlockStack:
    """Return the blocks of a model that is only a decoder, or only an encoder."""
    stack = _BlockStack()
    for index, block in enumerate(_block_kinds(text)):
        config = text.layer(index)
        if text.family == "deepseek_v4":
            stack.layers += compressed_attention_layers(config, index)
        elif index in (text.get("cross_attention_layers") or ()):
            # Llama 3.2 Vision's layers for images have the usual matrices, and text skips them.
            parameters = attention_layer(config, "cross", index).parameters
            stack.layers.append(SizedLayer(LayerGroup(kind="image", count=1), parameters))
        elif block in ("full", "sliding", "both"):
            kind: LayerKind = "sliding" if block == "sliding" else "full"
            if is_encoder:
                kind = "encoder"
            stack.layers.append(attention_layer(config, kind, index))
        if block in ("recurrent", "both"):
            stack.layers.append(recurrent_layer(config))
        stack.feedforwards.append(feedforward(config, block, index))
    return stack


def _encoder_decoder_stack(text: Config) -> _BlockStack:
    """Return the blocks of an encoder and then its decoder, by BART's names or by T5's."""
    stack = _BlockStack()
    _add_blocks(
        stack,
        text,
        ["encoder"],
        heads=text.size("encoder_attention_heads", "num_heads"),
        mlp_width=text.size("encoder_ffn_dim", "d_ff"),
        blocks=text.size("encoder_layers", "num_encoder_layers", "num_layers"),
    )
    if not text.model_class.endswith(families.ENCODER_HALVES):
        _add_blocks(
            stack,
            text,
            ["full", "cross"],  # a decoder attends to its own output, and then to the encoder's
            heads=text.size("decoder_attention_heads", "num_heads"),
            mlp_width=text.size("decoder_ffn_dim", "d_ff"),
            blocks=text.size("decoder_layers", "num_decoder_layers", "num_layers"),
        )
    return stack


def _add_blocks(
    stack: _BlockStack,
    text: Config,
    kinds: list[LayerKind],
    *,
    heads: int,
    mlp_width: int,
    blocks: int,
) -> None:
    """Add blocks that each have these kinds of attention layer, and one MLP."""
    head_size = text.size("d_kv", default=text.hidden // heads)
    parameters = ATTENTION_MATRICES * text.hidden * heads * head_size
    for _ in range(blocks):
        for kind in kinds:
            layer = LayerGroup(kind=kind, count=1, heads=heads, head_size=head_size)
            stack.layers.append(SizedLayer(layer, parameters))
        stack.feedforwards.append(plain_mlp(text, mlp_width))


def _experts(text: Config, stack: _BlockStack) -> Experts | None:
    count, active = expert_counts(text)
    parameters = sum(part.routed_parameters for part in stack.feedforwards)
    return Experts(count=count, active=active, parameters=parameters) if parameters else None


def _unfused_steps(text: Config) -> tuple[Unfused, ...]:
    steps: list[Unfused] = []
    if text.get("activation_function", "dense_act_fn", "hidden_act") == "gelu_new":
        steps.append("gelu")
    if text.family in families.UNFUSED_ATTENTION:
        steps.append("attention")
    if text.get("relative_attention"):
        steps.append("relative_attention")
    return tuple(steps)


def _is_tied(config: Config, config_json: ConfigJson) -> bool:
    """Return whether the checkpoint has no output head apart from its embeddings."""
    model_class = config.model_class
    is_bare_backbone = model_class.endswith("Model") and "LMHead" not in model_class
    if is_bare_backbone or model_class.endswith(_LABELLING_CLASSES):
        return True
    # The file comes first: the classes of T5 and Mistral 3 call models tied that are not.
    for settings in (config_json.get("text_config") or {}, config_json):
        if settings.get("tie_word_embeddings") is not None:
            return bool(settings["tie_word_embeddings"])
    if config.text.family in ("mt5", "umt5"):
        return False
    if config.text.get("tie_word_embeddings") is False:
        return False
    return bool(config.get("tie_word_embeddings"))


def _per_layer_embeddings(text: Config, blocks: int) -> int:
    """Return the parameters of the narrow embeddings that Gemma 3n and 4 have for each block."""
    embedding_size = text.size("hidden_size_per_layer_input", default=0)
    return blocks * embedding_size * text.size("vocab_size_per_layer_input", default=0)


def _small_parts(config: Config, embedding_size: int, blocks: int) -> int:
    """Return the parameters of projections, position tables and task heads.

    They matter only in small models.
    """
    text = config.text
    hidden = text.hidden
    is_encoder = _is_encoder(config)
    parameters = _gemma_projections(text, blocks)

    if embedding_size != hidden:
        projections = 1 if is_encoder else 2  # to the hidden size, and in a decoder back again
        parameters += projections * embedding_size * hidden

    if text.family in families.POSITION_TABLES and text.get("position_biased_input") is not False:
        tables = 2 if text.family in families.ENCODER_DECODERS else 1
        vector_size = embedding_size if is_encoder else hidden
        parameters += tables * text.size("max_position_embeddings") * vector_size
    if text.get("relative_attention"):  # DeBERTa has a vector for each distance, either way
        buckets = max(text.get("position_buckets") or 0, 0)
        parameters += 2 * buckets * hidden

    if text.family in families.ENCODERS:
        if config.model_class.endswith("ForMaskedLM"):  # a layer under the head, and its bias
            parameters += hidden * embedding_size + text.size("vocab_size")
        else:  # a pooler, or the layer under a classifier
            parameters += hidden**2
    return parameters


def _gemma_projections(text: Config, blocks: int) -> int:
    """Return the parameters of the further matrices in Gemma 3n and 4. Other models have none."""
    hidden = text.hidden
    # A block's own embeddings take a projection in, a gate and a projection out.
    per_layer_inputs = 3 * hidden * text.size("hidden_size_per_layer_input", default=0)
    # LAuReL is a low-rank path beside a block, down and up again.
    laurel = 2 * hidden * text.size("laurel_rank", default=0)
    # AltUp keeps further copies of a token's vector, each with a matrix in and one out.
    further_copies = text.size("altup_num_inputs", default=1) - 1
    return blocks * (per_layer_inputs + laurel) + 2 * further_copies * hidden**2
