"""A whole catalogue entry from a config.json, a GGUF file, a folder or a Hugging Face id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from llmplan.catalogue.architecture import Architecture
from llmplan.catalogue.model import Model
from llmplan.errors import InputError, errors_about
from llmplan.files import sha256_file
from llmplan.hub import HubError, file_beside, hub_file, is_hub_id, repository_unavailable
from llmplan.models.config import headers
from llmplan.models.config.architecture import architecture_of
from llmplan.models.config.quantisation import (
    packed_bits,
    published_cache_format,
    with_quantisation,
    with_separate_settings,
)
from llmplan.models.config.settings import (
    Config,
    ConfigJson,
    Unmodelled,
    class_name,
    refusing_bad_settings,
    with_defaults,
)
from llmplan.models.gguf_file import is_gguf, read_gguf
from llmplan.models.repository import CONFIG_FILE, Repository, read_json
from llmplan.notes import Importance, Note, NoteKind
from llmplan.options import LONGEST_QUOTED
from llmplan.tokenizers.huggingface import import_transformers
from llmplan.wording import Wording

QUANTISATION_FILE = "hf_quant_config.json"
MAX_CONFIG_MB = 5
# A count from the weight files that is further than this share from the config's is not trusted:
# the files then hold tensors that were not understood.
COUNT_TOLERANCE = 0.05

DEFAULT_SIZES = NoteKind(
    Importance.WARNING, "its config gives no hidden size, so transformers' defaults are used."
)
UNKNOWN_CLASS = NoteKind(
    Importance.CAVEAT,
    "its class {name} is not in transformers, and its own code is never run. It is read as an "
    "ordinary {family} model.",
)
COUNTS_DISAGREE = NoteKind(
    Importance.WARNING,
    "its weight files hold {stored:,} values and its config describes {described:,} parameters. "
    "The config's figure is used.",
)
FILES_UNCHECKED = NoteKind(
    Importance.CAVEAT,
    "its other files could not be fetched, and they may set a smaller window or a quantisation.",
)
QUANTISED_CACHE = NoteKind(
    Importance.CAVEAT,
    "it was published with a cache in {format}, which vLLM then uses unasked.",
    advice="See {--kv}.",
)

_NAME_THE_ORIGINAL = Wording(
    "For an adapter, name the model that it was made from. A GGUF file is named by its own path."
)
_HIDDEN_SIZE_KEYS = ("hidden_size", "d_model", "n_embd", "n_embed", "dim")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.txt", "vocab.json", "spiece.model")


@dataclass(frozen=True)
class EntryFromConfig:
    """A model's entry as its own files give it, and how it was arrived at."""

    entry: Model
    hashes: Mapping[str, str]  # the config's SHA-256, by the name that the user gave
    notes: Sequence[Note]  # they have no subject yet
    window_file: str | None  # the name of the file that the window comes from
    origin: str | None  # the folder, GGUF file or Hub id that an engine can load, if there is one


def read_model(source: str, root: Path = Path()) -> EntryFromConfig:
    """Return the entry of the model at `source`, which is a path under `root` or else a Hub id."""
    with errors_about(source):
        if not (root / source).exists():
            return _read_model(source, _hub_config_file(source), origin=source)
        if is_gguf(root / source):
            entry, header = read_gguf(root / source, source)
            hashes = {f"{Path(source).as_posix()} (header)": header.sha256}
            return EntryFromConfig(entry, hashes, [], None, str(header.file))
        file = _local_config_file(root / source, source)
        # A config under another name may lie beside another model's files.
        folder = file.parent if file.name == CONFIG_FILE else None
        return _read_model(source, file, origin=folder)


def _read_model(source: str, file: Path, origin: Path | str | None) -> EntryFromConfig:
    """Return a config's entry. `origin` is the folder or Hub id with the model's other files."""
    config_json = _read_config(file, source)
    hashes = {Path(source).as_posix(): sha256_file(file)}
    is_offline = False  # a config that is already cached is then enough
    try:
        separate_file = file_beside(str(origin), QUANTISATION_FILE) if origin else None
    except HubError:
        separate_file = None
        is_offline = True
    if separate_file:
        folder = Path(source).parent if Path(source).name == CONFIG_FILE else Path(source)
        name = (folder / QUANTISATION_FILE).as_posix()
        config_json = _with_separate_file(config_json, separate_file, name)
        hashes[name] = sha256_file(separate_file)
    config, architecture, positions = _interpret(config_json, source)

    notes: list[Note] = []
    tensors = headers.stored_tensors(origin) if origin else None
    if tensors:
        architecture, notes = _count_parameters(architecture, config, config_json, tensors)
    notes += _config_notes(config_json, config)

    repository = Repository(config_json, str(origin) if origin else None)
    try:
        window = repository.window(positions)
    except HubError:
        window = replace(repository, origin=None).window(positions)
        is_offline = True
    if is_offline:
        notes.append(FILES_UNCHECKED.note())

    entry = Model(
        hub_id=origin if isinstance(origin, str) else None,
        tokenizer=_local_tokenizer(origin) if isinstance(origin, Path) else None,
        kind=repository.kind,
        context_window=window.tokens if window else None,
        architecture=architecture,
    )
    window_file = window.file if window else None
    return EntryFromConfig(entry, hashes, notes, window_file, repository.origin)


def _with_separate_file(config_json: ConfigJson, file: Path, name: str) -> ConfigJson:
    """Return a config with the quantisation that this file beside it states."""
    content = read_json(file, name)
    settings = content.get("quantization", content) if isinstance(content, dict) else None
    if not isinstance(settings, dict):
        raise InputError(f"{name} does not hold a JSON object of settings.")
    return with_separate_settings(config_json, settings)


def _local_config_file(path: Path, name: str) -> Path:
    file = path / CONFIG_FILE if path.is_dir() else path
    if not file.exists() or file.suffix.lower() == ".safetensors":
        problem = f"{name} is not a config.json, or a folder with one."
        raise InputError(Wording.joined(problem, _NAME_THE_ORIGINAL))
    return file


def _hub_config_file(name: str) -> Path:
    if not is_hub_id(name) or name.lower().endswith((".json", ".gguf")):
        raise InputError(f"{name} is no file or folder here, and no Hugging Face id (owner/model).")
    file = hub_file(name, CONFIG_FILE)
    if not file:
        raise HubError(Wording.joined(repository_unavailable(name).wording, _NAME_THE_ORIGINAL))
    return file


def _local_tokenizer(folder: Path) -> str | None:
    """Return a folder's absolute path if it holds a tokenizer."""
    if any((folder / name).exists() for name in _TOKENIZER_FILES):
        return str(folder.resolve())
    return None


def _read_config(file: Path, name: str) -> ConfigJson:
    advice = "Name a model's config.json, or the folder that holds it."
    content = read_json(file, name, limit_mb=MAX_CONFIG_MB, advice=advice)
    if isinstance(content, dict) and (content.get("model_type") or content.get("architectures")):
        return content
    raise InputError(f"{name} is not a model's config: it has no `model_type`. {advice}")


def _interpret(config_json: ConfigJson, name: str) -> tuple[Config, Architecture, int | None]:
    """Return a config with its defaults, its architecture and its positions, or refuse it."""
    with refusing_bad_settings(name):
        config = with_defaults(config_json)
        _check_hidden_size(config_json, config)
        _check_heads_divide_hidden_size(config_json, config)
        architecture = with_quantisation(architecture_of(config, config_json), config_json)
        return config, architecture, config.positions


def _written_hidden_sizes(config_json: ConfigJson) -> ConfigJson:
    text_json = config_json.get("text_config") or config_json
    return {key: text_json[key] for key in _HIDDEN_SIZE_KEYS if key in text_json}


def _check_hidden_size(config_json: ConfigJson, config: Config) -> None:
    """Refuse a file whose keys its class passed over, and so described its own default model."""
    written = _written_hidden_sizes(config_json)
    if written and config.text.hidden not in written.values():
        raise Unmodelled(f"a layout that is not {config.family}'s own (see its `{min(written)}`)")


def _check_heads_divide_hidden_size(config_json: ConfigJson, config: Config) -> None:
    """Refuse heads that would have to be a fraction wide, where nothing else gives their size."""
    text_json = config_json.get("text_config") or config_json
    heads = text_json.get("num_attention_heads")
    has_own_size = "head_dim" in text_json or config.text.layer(0).get("head_dim", "kv_lora_rank")
    if heads and not has_own_size and config.text.hidden % heads:
        raise ValueError(f"`hidden_size` does not divide among {heads} `num_attention_heads`")


def _config_notes(config_json: ConfigJson, config: Config) -> list[Note]:
    notes = []
    if not _written_hidden_sizes(config_json):
        notes.append(DEFAULT_SIZES.note())
    model_class = class_name(config_json)
    if model_class and model_class not in import_transformers().__all__:
        notes.append(UNKNOWN_CLASS.note(name=model_class[:LONGEST_QUOTED], family=config.family))
    if cache_format := published_cache_format(config_json):
        notes.append(QUANTISED_CACHE.note(format=cache_format))
    return notes


def _count_parameters(
    model: Architecture, config: Config, config_json: ConfigJson, tensors: headers.Tensors
) -> tuple[Architecture, list[Note]]:
    """Return the model with its parameters counted in its weight files, or a note on why not."""
    layers = config.text.size("num_hidden_layers")
    if any(group.kind == "cross" for group in model.layers):  # that counts only the encoder's
        layers = sum(group.count for group in model.layers)
    if not model.quantisation:
        model = model.model_copy(update={"quantisation": headers.stored_quantisation(tensors)})

    stored = headers.count_weights(tensors, model, layers, packed_bits(config_json))
    if abs(stored.parameters / model.parameters - 1) > COUNT_TOLERANCE:
        return model, [COUNTS_DISAGREE.note(stored=stored.parameters, described=model.parameters)]
    counted = {"parameters": stored.parameters, "estimated": False}
    if model.quantisation:
        counted["weight_bytes"] = stored.bytes
    return model.model_copy(update=counted), []
