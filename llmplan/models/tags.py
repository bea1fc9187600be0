"""The names by which Ollama and llama.cpp fetch a model, each of which also says its format.

    qwen3:8b-q8_0                        a tag in Ollama's library
    hf.co/Qwen/Qwen3-8B-GGUF:Q4_K_M      a repository of GGUF files, as Ollama names it
    Qwen/Qwen3-8B-GGUF:Q4_K_M            the same, as llama.cpp does

Ollama is never asked. A tag is matched to the model that it was made from, and sized from that.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError
from llmplan.hub import HubError, hub_file, is_hub_id, quiet_hub
from llmplan.wording import Wording

DEFAULT_FORMAT = "q4_k_m"  # which both programs take from a repository if no format is named

_FORMAT = r"(?:ud-)?i?q\d\w*|b?fp?(?:16|32)|mxfp4"
# The words for a variant that has the shape of the plain tag's model.
_VARIANT = r"instruct|it|chat|text|base"
_LIBRARY_TAG = re.compile(
    rf"(?P<plain>[\w.-]+:[\w.-]+?)(?:-(?:{_VARIANT}))?(?:-(?P<version>v\d\.\d))?"
    rf"(?:-(?P<format>{_FORMAT}))?",
    re.IGNORECASE | re.ASCII,
)
_REPOSITORY_TAG = re.compile(
    r"(?P<host>(?:https://)?(?:hf|huggingface)\.co/)?"
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<format>[\w.-]+))?",
    re.IGNORECASE | re.ASCII,
)
_GGUF_SUFFIX = re.compile(r"[-_.]gguf$", re.IGNORECASE)
_FORMAT_NAMES = {"f16": "fp16", "f32": "fp32", "latest": DEFAULT_FORMAT}


@dataclass(frozen=True)
class Tag:
    """What a tag stands for."""

    original: str  # the catalogue id or Hugging Face id of the model that it was made from
    weights: str
    on_ollama: bool  # False for a name in llama.cpp's own form
    repository: str | None = None  # of its GGUF files on Hugging Face


def find_tag(name: str, catalogue: Catalogue) -> Tag | None:
    """Return what a name stands for if it is a tag, or None if it is some other kind of name."""
    if (catalogue.root / name).exists():
        return None
    if match := _REPOSITORY_TAG.fullmatch(name):
        repository = match["repository"]
        # A seller's name may end in a colon and a word too, as OpenRouter's :free does.
        has_format = re.fullmatch(_FORMAT, match["format"] or "", re.IGNORECASE)
        is_gguf = has_format or _GGUF_SUFFIX.search(repository)
        if not is_gguf or catalogue.find_model(name):
            return None
        weights = _format_name(match["format"] or DEFAULT_FORMAT)
        return Tag(_original(repository, catalogue), weights, bool(match["host"]), repository)
    return _library_tag(name, catalogue)


def unknown_name(name: str, catalogue: Catalogue, others: Iterable[str] = ()) -> InputError:
    """Return the error for an unknown model, with a further remedy if it may be Ollama's."""
    error = catalogue.unknown_model(name, others)
    library = name.partition(":")[0].lower()
    default_tag = f"{name}:latest"  # which Ollama takes for a name without a tag
    if catalogue.find_model(default_tag):
        remedy = f"For the model that Ollama runs under this name, write {default_tag}."
    elif _LIBRARY_TAG.fullmatch(name) and library not in catalogue.providers:
        remedy = (
            "For a model in Ollama, name the file that `ollama show --modelfile` prints after FROM."
        )
    else:
        return error
    return InputError(Wording.joined(error.wording, remedy, separator="\n"), about=name)


def _library_tag(name: str, catalogue: Catalogue) -> Tag | None:
    match = _LIBRARY_TAG.fullmatch(name)
    model_id = catalogue.find_model(match["plain"]) if match else None
    if not match or not model_id:
        return None
    entry = catalogue.models[model_id]
    # A host's name for a model has a colon too, and no format on Ollama.
    if not entry.ollama_weights:
        return None
    if match["version"] and not model_id.endswith(match["version"].lower()):
        return None
    return Tag(model_id, _format_name(match["format"] or entry.ollama_weights), on_ollama=True)


def _format_name(typed: str) -> str:
    return _FORMAT_NAMES.get(typed.lower(), typed.lower())


def _original(repository: str, catalogue: Catalogue) -> str:
    """Return the model that a repository's files were made from, by its name or else its card."""
    stem = _GGUF_SUFFIX.sub("", repository.partition("/")[2]).casefold()
    for hub_id, model_id in catalogue.model_names.items():
        # Some who publish such files put the maker before the model, as in google_gemma-3-4b-it.
        if is_hub_id(hub_id) and stem in (hub_id.partition("/")[2], hub_id.replace("/", "_")):
            return model_id

    advice = Wording("Name the model that it was made from, with {--weights}, or its GGUF file.")
    try:
        original = _base_model(repository)
    except HubError as error:
        raise HubError(Wording.joined(error.wording, advice), about=repository) from error
    if not original:
        problem = f"The card of {repository} does not name one `base_model`."
        raise InputError(Wording.joined(problem, advice), about=repository)
    return catalogue.find_model(original) or original


def _base_model(repository: str) -> str | None:
    """Return the Hub id that a repository's card gives as its one `base_model`, or None."""
    import yaml
    from huggingface_hub import metadata_load

    card = hub_file(repository, "README.md")
    try:
        with quiet_hub():
            metadata = metadata_load(card) if card else None
    except (ValueError, yaml.YAMLError):
        return None
    base_model = (metadata or {}).get("base_model")
    if isinstance(base_model, list) and len(base_model) == 1:
        [base_model] = base_model
    return base_model if isinstance(base_model, str) and is_hub_id(base_model) else None
