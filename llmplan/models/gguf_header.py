"""The header of a GGUF file, llama.cpp's format: its settings and the sizes of its tensors.

The format is described in docs/gguf.md of github.com/ggml-org/ggml. No weights are read.
"""

import hashlib
import math
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import gguf

from llmplan.catalogue.architecture import MAX_LAYERS
from llmplan.errors import InputError
from llmplan.models.config.settings import BAD_SETTINGS

MAX_LIST = 5_000_000  # items; the longest real lists are a tokenizer's, with under a million
_PART = re.compile(r"(?P<stem>.*)-\d{5}-of-(?P<parts>\d{5})\.gguf")
_TYPE_BYTES = 4
_LENGTH_BYTES = 8


class StoredTensor(NamedTuple):
    """One tensor of a GGUF file."""

    name: str
    shape: Sequence[int]  # the length of a row comes first
    block_type: str  # such as "Q4_K"
    bytes: int

    @property
    def parameters(self) -> int:
        """The number of values in the tensor."""
        return math.prod(self.shape)


@dataclass(frozen=True)
class GgufHeader:
    """What a model's GGUF file says of it, or all the parts of a split file."""

    file: Path  # the first part, which is the one that llama.cpp must be given
    settings: Mapping[str, Any]
    tensors: Sequence[StoredTensor]
    sha256: str  # of the header alone, since the weights may take minutes to read


class _QuickReader(gguf.GGUFReader):
    """A reader that steps over a tokenizer's lists, on which the library spends many seconds."""

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> Any:
        if raw_type != gguf.GGUFValueType.ARRAY:
            return super()._get_field_parts(orig_offs, raw_type)
        order = "<" if self.endianess == gguf.GGUFEndian.LITTLE else ">"
        content = self.data.data
        item_type, items = struct.unpack_from(f"{order}IQ", content, orig_offs)
        if items <= MAX_LAYERS:  # a setting for each layer
            return super()._get_field_parts(orig_offs, raw_type)
        if items > MAX_LIST:
            raise ValueError(f"a list is past the limit of {MAX_LIST:,} items")

        end = orig_offs + _TYPE_BYTES + _LENGTH_BYTES
        if item_type == gguf.GGUFValueType.STRING:
            for _ in range(items):
                [length] = struct.unpack_from(f"{order}Q", content, end)
                end += _LENGTH_BYTES + length
        else:
            end += items * self.gguf_scalar_to_np[item_type]().itemsize
        return end - orig_offs, [], [], []


def read_header(file: Path, name: str) -> GgufHeader:
    """Return a file's header, with the tensors of any other parts. An error calls it `name`."""
    headers = [_read_part(part, name) for part in _parts(file, name)]
    first = headers[0]
    if first.settings.get("split.count", 0) > len(headers):
        raise InputError(
            f"{name} is one part of a split model. Keep the names that its parts came with."
        )
    tensors = [tensor for header in headers for tensor in header.tensors]
    sha256 = hashlib.sha256("".join(header.sha256 for header in headers).encode()).hexdigest()
    return GgufHeader(first.file, first.settings, tensors, sha256)


def _parts(file: Path, name: str) -> list[Path]:
    """Return a model's files, which are named as in model-00001-of-00003.gguf if it is split."""
    match = _PART.fullmatch(file.name)
    if not match:
        return [file]
    parts = []
    for number in range(1, int(match["parts"]) + 1):
        part = file.with_name(f"{match['stem']}-{number:05}-of-{match['parts']}.gguf")
        if not part.is_file():
            raise InputError(f"{name} is one part of a model, and {part.name} is not beside it.")
        parts.append(part)
    return parts or [file]


def _read_part(file: Path, name: str) -> GgufHeader:
    try:
        reader = _QuickReader(file)
        settings = {
            key: field.contents()
            for key, field in reader.fields.items()
            if not key.startswith("tokenizer.")
        }
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (*BAD_SETTINGS, struct.error, RecursionError) as error:
        raise InputError(
            f"{name} is not a whole GGUF file that llmplan can read. Its download may have been "
            "cut short, or its format may be too new. Name the model that it was made from instead."
        ) from error
    tensors = [
        StoredTensor(each.name, each.shape.tolist(), each.tensor_type.name, int(each.n_bytes))
        for each in reader.tensors
    ]
    sha256 = hashlib.sha256(reader.data.data[: reader.data_offset]).hexdigest()
    return GgufHeader(file, settings, tensors, sha256)
