"""A whole catalogue entry from a GGUF file, whose header gives its weights to the byte."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from llmplan.catalogue.architecture import Architecture, Experts
from llmplan.catalogue.model import Model
from llmplan.errors import InputError
from llmplan.models.config.settings import refusing_bad_settings
from llmplan.models.gguf_layers import GgufSettings, layer_groups
from llmplan.options import LONGEST_QUOTED

if TYPE_CHECKING:
    from llmplan.models.gguf_header import GgufHeader, StoredTensor

MAGIC = b"GGUF"
_LAYER = re.compile(r"blk\.(?P<index>\d+)\.")
_TOWER_PREFIXES = ("v.", "a.", "mm.")  # Ollama's files hold vision and audio beside the text model
_FORMAT_NAMES = {"f32": "fp32", "f16": "fp16", "mxfp4_moe": "mxfp4"}


def is_gguf(path: Path) -> bool:
    """Return whether a path is a GGUF file. Ollama's have no suffix, so its start may tell."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".gguf":
        return True
    try:
        with path.open("rb") as stream:
            return stream.read(len(MAGIC)) == MAGIC
    except OSError:  # whoever reads the file next says so
        return False


def read_gguf(file: Path, name: str) -> tuple[Model, "GgufHeader"]:
    """Return the entry of the model in a file, and the header that it comes from."""
    # Imported here, since the `gguf` library is slow to load.
    from llmplan.models.gguf_header import read_header

    header = read_header(file, name)
    family = str(header.settings.get("general.architecture"))[:LONGEST_QUOTED]
    if family == "clip" or header.settings.get("general.type") in ("adapter", "mmproj"):
        raise InputError(f"{name} holds only an adapter or a vision tower. Name its model's file.")
    settings = GgufSettings(family, header.settings)
    with refusing_bad_settings(name):
        architecture = _architecture(header, settings)
        embeds = settings.size("pooling_type", default=0) or not architecture.generates
        entry = Model(
            kind="embedding" if embeds else "chat",
            context_window=settings.size("context_length", default=0) or None,
            architecture=architecture,
        )
    return entry, header


def _architecture(header: "GgufHeader", settings: GgufSettings) -> Architecture:
    layers = layer_groups(settings)
    depth = settings.depth
    tensors = [tensor for tensor in header.tensors if _layer_index(tensor) < depth]
    by_name = {tensor.name: tensor for tensor in tensors}
    if "token_embd.weight" not in by_name:
        raise ValueError("it holds no weights for the vocabulary")
    hidden, vocabulary = by_name["token_embd.weight"].shape
    embeddings = _parameters([tensor for tensor in tensors if "token_embd.weight" in tensor.name])
    towers = [tensor for tensor in tensors if tensor.name.startswith(_TOWER_PREFIXES)]
    in_layers = [tensor for tensor in tensors if _LAYER.match(tensor.name)]
    mlp_width, gated = _mlp(in_layers, settings)

    return Architecture(
        parameters=_parameters(tensors),
        hidden=hidden,
        vocabulary=vocabulary,
        mlp=mlp_width,
        gated=gated,
        tied="output.weight" not in by_name,
        embeddings=None if embeddings == hidden * vocabulary else embeddings,
        towers=_parameters(towers),
        experts=_experts(in_layers, settings),
        quantisation=_format_name(header),
        weight_bytes=sum(tensor.bytes for tensor in tensors),
        gguf=True,
        blocks=None if depth == sum(group.count for group in layers) else depth,
        layers=layers,
    )


def _layer_index(tensor: "StoredTensor") -> int:
    """Return the layer that a tensor belongs to, or 0 for one outside the layers."""
    match = _LAYER.match(tensor.name)
    return int(match["index"]) if match else 0


def _parameters(tensors: Sequence["StoredTensor"]) -> int:
    return sum(tensor.parameters for tensor in tensors)


def _mlp(tensors: Sequence["StoredTensor"], settings: GgufSettings) -> tuple[int, bool]:
    """Return the average width that a token passes through in an MLP, and whether it is gated."""
    widths = 0
    down = 0
    up = 0
    for tensor in tensors:
        if not tensor.name.endswith(".weight") or "gate_inp" in tensor.name:  # that is a router
            continue
        if ".ffn_down" in tensor.name:
            copies = settings.size("expert_used_count") if "_exps." in tensor.name else 1
            widths += copies * tensor.shape[0]
            down += tensor.parameters
        elif ".ffn_up" in tensor.name or ".ffn_gate" in tensor.name:
            up += tensor.parameters
    return widths // settings.depth, up > down


def _experts(tensors: Sequence["StoredTensor"], settings: GgufSettings) -> Experts | None:
    parameters = _parameters([tensor for tensor in tensors if "_exps." in tensor.name])
    if not parameters:
        return None
    return Experts(
        count=settings.size("expert_count"),
        active=settings.size("expert_used_count"),
        parameters=parameters,
    )


def _format_name(header: "GgufHeader") -> str:
    """Return the format that a file names, or else the type of block that holds most of it."""
    from gguf import LlamaFileType

    names = {file_type.value: file_type.name for file_type in LlamaFileType}
    parameters_by_type: Counter[str] = Counter()
    for tensor in header.tensors:
        parameters_by_type[tensor.block_type] += tensor.parameters
    [(commonest, _)] = parameters_by_type.most_common(1)
    name = names.get(header.settings.get("general.file_type", -1), commonest).lower()
    name = name.removeprefix("mostly_").removeprefix("all_")
    return _FORMAT_NAMES.get(name, name)
