"""The parameters of the towers: the vision and audio encoders beside a text model."""

from llmplan.catalogue.architecture import USUAL_MLP_EXPANSION
from llmplan.models.config import families
from llmplan.models.config.attention import ATTENTION_MATRICES
from llmplan.models.config.feedforward import mlp_matrices
from llmplan.models.config.settings import Config, Unmodelled

# A config names a convolutional tower without giving its sizes. This one was counted in timm.
_CONVOLUTIONAL_TOWERS = {"mobilenetv5_300m_enc": 294_126_912}
# In squares of the hidden size, a conformer block has two MLPs of 8 each, 5 for attention and 3
# for its convolution.
_SQUARES_IN_CONFORMER_BLOCK = 24


def tower_parameters(config: Config, text_hidden: int) -> int:
    """Return the parameters of all towers, with their projections to the text's hidden size."""
    parameters = 0
    vision = config.nested("vision_config")
    if vision:
        parameters += _vision_parameters(config, vision, text_hidden)
    audio = config.nested("audio_config")
    if audio:
        parameters += _audio_parameters(audio, text_hidden)
    return parameters


def _vision_parameters(config: Config, vision: Config, text_hidden: int) -> int:
    name = vision.get("architecture")
    if name:
        if name not in _CONVOLUTIONAL_TOWERS:
            raise Unmodelled(f"the vision tower {name!r}")
        return _CONVOLUTIONAL_TOWERS[name] + vision.hidden * text_hidden

    if vision.family == "mllama_vision_model":
        return _mllama_parameters(vision, text_hidden)

    hidden = vision.size("embed_dim", "hidden_size")
    expansion = vision.size("mlp_ratio", default=USUAL_MLP_EXPANSION)
    mlp_width = vision.size("intermediate_size", default=expansion * hidden)
    attention = ATTENTION_MATRICES * hidden**2
    mlp = mlp_matrices(gated=vision.family in families.GATED_TOWERS) * hidden * mlp_width
    layers = vision.size("depth", "num_hidden_layers") * (attention + mlp)

    # A projector turns a square of patches into one token, in Qwen through a square matrix first.
    patches_a_side = config.size(
        "vision_config.spatial_merge_size", "scale_factor", "downsample_factor", default=1
    )
    merged_size = hidden * patches_a_side**2
    projector = merged_size * text_hidden
    if vision.get("spatial_merge_size"):
        projector += merged_size**2
    # Qwen3-VL has one more projector for each inner layer that it also reads.
    projectors = 1 + len(vision.get("deepstack_visual_indexes") or ())

    # Gemma 4 has a table of positions for each of an image's two axes.
    position_tables = 2 * vision.size("position_embedding_size", default=0) * hidden
    return layers + projectors * projector + position_tables


def _mllama_parameters(vision: Config, text_hidden: int) -> int:
    """Return the parameters of Llama 3.2 Vision's tower, which reads an image as a few tiles."""
    hidden = vision.hidden
    layers = vision.size("num_hidden_layers") + vision.size("num_global_layers")
    in_layer = ATTENTION_MATRICES * hidden**2 + 2 * hidden * vision.size("intermediate_size")
    # There is a vector for each patch of each tile, in each way of laying the tiles out.
    patches = (vision.size("image_size") // vision.size("patch_size")) ** 2 + 1
    layouts = vision.size("max_aspect_ratio_id") + 1
    positions = layouts * vision.size("max_num_tiles") * patches * hidden
    return layers * in_layer + positions + vision.size("vision_output_dim") * text_hidden


def _audio_parameters(audio: Config, text_hidden: int) -> int:
    blocks = audio.size("conf_num_hidden_layers", "num_hidden_layers")
    projector = audio.hidden * text_hidden
    return blocks * _SQUARES_IN_CONFORMER_BLOCK * audio.hidden**2 + projector
