"""The settings in a config.json, with the defaults of its class in transformers filled in.

No code that the file names is ever run.
"""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from llmplan.catalogue.architecture import MAX_LAYERS
from llmplan.errors import InputError
from llmplan.models.config import families
from llmplan.options import LONGEST_QUOTED, describe
from llmplan.tokenizers.huggingface import import_transformers, quiet_transformers
from llmplan.wording import Wording

ConfigJson = dict[str, Any]  # a config.json as it is written, without any defaults
# What a block of the model holds. `both` is full attention beside a recurrent layer.
BlockKind = Literal["full", "sliding", "recurrent", "both", "moe", "mlp"]

# A config class builds lists of its layers and labels, so a huge number would exhaust memory.
MAX_LABELS = 100_000
MAX_SIZE = 100_000_000  # of a width, a vocabulary or a window; ten times the longest of any model
_DEEPEST_NESTING = 3  # of configs within configs, for that check
# The most characters of a bad size, and of transformers' own message, that an error repeats.
_LONGEST_SIZE = 40
_LONGEST_MESSAGE = 300

# Each family's names for the kinds of block.
BLOCK_KINDS: dict[str, BlockKind] = {
    "full_attention": "full",
    "attention": "full",
    "global": "full",
    "indexed_attention": "full",
    "deepseek_sparse_attention": "full",
    "sliding_attention": "sliding",
    "chunked_attention": "sliding",
    "local": "sliding",
    "linear_attention": "recurrent",
    "mamba": "recurrent",
    "conv": "recurrent",
    "hybrid": "both",
    "compressed_sparse_attention": "full",
    "heavily_compressed_attention": "full",
    "moe": "moe",
    "mlp": "mlp",
}
# Each family's name for the number of positions that a sequence may have.
POSITION_KEYS = (
    "max_position_embeddings",
    "n_positions",
    "max_seq_len",
    "max_encoder_position_embeddings",
)
# A class may put its default in place of a zero for one of these, and so hide the fault.
_NEVER_EMPTY = (
    *("hidden_size", "d_model", "n_embd", "vocab_size", "max_position_embeddings", "n_positions"),
    *("num_attention_heads", "num_key_value_heads", "n_head", "d_kv", "d_ff"),
)
_MLP_WIDTHS = ("intermediate_size", "moe_intermediate_size")
# What the formulas raise when a setting has the wrong type, length or value.
BAD_SETTINGS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
# These could make a class look for code or kernels, and it needs none of them for a size.
_WITHHELD_KEYS = ("model_type", "auto_map", "quantization_config", "attn_implementation")


class Unmodelled(Exception):
    """A config has something that llmplan cannot size. The message names that thing."""


@contextmanager
def refusing_bad_settings(name: str) -> Iterator[None]:
    """Turn whatever reading a model's settings raises into an `InputError` about this file."""
    try:
        yield
    except Unmodelled as error:
        message = Wording(
            "{name} has {feature}, which llmplan does not model. Describe the model in a "
            "{--catalogue} file instead (see docs/memory.md).",
            name=name,
            feature=str(error),
        )
        raise InputError(message) from None
    except ValidationError as error:
        problem = error.errors()[0]
        reason = " ".join([*map(str, problem["loc"]), str(describe(problem))])
        raise InputError(f"{name} does not describe a model: {reason}.") from None
    except BAD_SETTINGS as error:
        raise InputError(f"{name} does not describe a model: {error}.") from None


@dataclass(frozen=True)
class Config:
    """One of transformers' config objects, whose families spell one setting in several ways."""

    settings: Any

    @property
    def family(self) -> str:
        """The config's `model_type`, such as `llama`."""
        return str(self.settings.model_type)

    @property
    def model_class(self) -> str:
        """The class that the checkpoint was saved from, such as `LlamaForCausalLM`, or ''."""
        classes = self.get("architectures")
        return str(classes[0]) if classes else ""

    @property
    def hidden(self) -> int:
        """The size of a token's vector between layers."""
        return self.size("hidden_size", "d_model")

    @property
    def positions(self) -> int | None:
        """The number of positions that the text model has, or None if it has no limit."""
        return self.text.layer(0).size(*POSITION_KEYS, default=0) or None

    @property
    def text(self) -> "Config":
        """The config of the text model, which a model for images or sound nests."""
        text = self.nested("text_config") or self
        if text.family not in families.TEXT_MODELS:
            raise Unmodelled(f"the architecture {text.family!r}")
        return text

    def get(self, *names: str) -> Any:
        """Return the first of these settings that is set, or None. A name may be dotted."""
        for name in names:
            value = self.settings
            for attribute in name.split("."):
                value = getattr(value, attribute, None)
            if value is not None:
                return value
        return None

    def size(self, *names: str, default: int | None = None) -> int:
        """Return the first of these settings that is set, which must be a whole number.

        Without a `default`, one of them must be set.
        """
        value = self.get(*names)
        if value is None:
            if default is None:
                raise ValueError(f"it has no `{names[0]}`")
            return default
        if not isinstance(value, int) or value < 0:
            raise self._not_a_size(names)
        return value

    def positive_size(self, *names: str, default: int | None = None) -> int:
        """Return the same as `size`, for a part that cannot be empty."""
        value = self.size(*names, default=default)
        if not value:
            raise self._not_a_size(names)
        return value

    def _not_a_size(self, names: tuple[str, ...]) -> ValueError:
        name = next((name for name in names if self.get(name) is not None), names[0])
        return ValueError(f"`{name}` is {str(self.get(name))[:_LONGEST_SIZE]}, not a size")

    def nested(self, name: str) -> "Config | None":
        """Return a config within this one, such as its `vision_config`, or None."""
        settings = self.get(name)
        return Config(settings) if hasattr(settings, "model_type") else None

    def layer(self, index: int) -> "Config":
        """Return the config with any settings that this one layer overrides."""
        if self.get("is_heterogeneous"):
            return Config(self.settings.per_layer_config[index])
        return self


def class_name(config_json: ConfigJson) -> str:
    """Return the class that a file says its checkpoint was saved from, or '' if it names none."""
    classes = config_json.get("architectures")
    return str(classes[0]) if isinstance(classes, list) and classes else ""


def with_defaults(config_json: ConfigJson) -> Config:
    """Return a file's settings as its class reads them, or raise `Unmodelled` or `ValueError`."""
    _check_before_loading(config_json)
    config_class = _config_class(config_json)
    settings = {key: value for key, value in config_json.items() if key not in _WITHHELD_KEYS}

    text_json = config_json.get("text_config")
    if isinstance(text_json, dict):
        types_in_transformers = list(import_transformers().CONFIG_MAPPING)
        text_type = text_json.get("model_type")
        if text_type is not None and text_type not in types_in_transformers:
            settings["text_config"] = text_json | {
                "model_type": _config_class(text_json).model_type
            }

    try:
        # The class gets a copy, since it may change what it is given.
        arguments = json.loads(json.dumps(settings), object_hook=_decode_float)
        # Both would complain of keys that older files use.
        with warnings.catch_warnings(action="ignore"), quiet_transformers():
            return Config(config_class(**arguments))
    except Exception as error:  # each class validates in its own way
        on_one_line = " ".join(str(error).split())
        raise ValueError(on_one_line[:_LONGEST_MESSAGE].rstrip(".")) from error


def _decode_float(value: dict[str, Any]) -> Any:
    """Return the number that transformers saved as an object, as it saves infinity."""
    return float(value["__float__"]) if "__float__" in value else value


def _check_before_loading(config_json: ConfigJson, depth: int = 0) -> None:
    """Refuse unknown kinds of layer by name, and sizes that no model or config class can have."""
    for key, value in config_json.items():
        if key in ("layer_types", "layers_block_type") and isinstance(value, list):
            for kind in map(str, value):
                if kind not in BLOCK_KINDS:
                    raise Unmodelled(f"layers of the kind {kind[:LONGEST_QUOTED]!r}")
        elif key.endswith("_config") and isinstance(value, dict) and depth < _DEEPEST_NESTING:
            _check_before_loading(value, depth + 1)
        elif isinstance(value, int):
            limit = _limit_of(key)
            if limit and value > limit:
                raise ValueError(f"`{key}` is past the limit of {limit:,}")
            if key in _NEVER_EMPTY and (value < 1 or isinstance(value, bool)):
                raise ValueError(f"`{key}` is {json.dumps(value)[:_LONGEST_SIZE]}, not a size")


def _limit_of(key: str) -> int | None:
    if key.endswith(("layer", "layers")) and "size" not in key:
        return MAX_LAYERS
    if key in _NEVER_EMPTY or key in _MLP_WIDTHS:
        return MAX_SIZE
    return MAX_LABELS if key == "num_labels" else None


def _config_class(config_json: ConfigJson) -> Any:
    """Return the config class for a file's `model_type`, or else for its model's class."""
    config_classes = import_transformers().CONFIG_MAPPING
    family = str(config_json.get("model_type"))
    if family not in config_classes:
        family = _family_of_class(class_name(config_json)) or family
    if family not in config_classes or config_classes[family].model_type not in families.READABLE:
        name = str(config_json.get("model_type") or config_json.get("architectures"))
        raise Unmodelled(f"the architecture {name[:LONGEST_QUOTED]!r}")
    return config_classes[family]


def _family_of_class(model_class: str) -> str | None:
    """Return the `model_type` of a decoder's class, such as `llama` for `LlamaForCausalLM`."""
    config_classes = import_transformers().CONFIG_MAPPING
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    # Several types may share a class, and their defaults differ: take the one named as it is.
    for family, decoder_class in reversed(MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.items()):
        if decoder_class == model_class:
            stem = config_classes[family].__name__.removesuffix("Config")
            if model_class.startswith(stem):
                return str(family)
    return None
