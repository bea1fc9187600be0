"""Which API a model's requests are written for, and what that API calls the model."""

import re
from collections.abc import Iterator

from llmplan.batchfiles.request import Api
from llmplan.catalogue.model import BatchLimits, Model
from llmplan.errors import InputError
from llmplan.models.named import NamedModel
from llmplan.notes import Importance, Note, NoteKind
from llmplan.requests.model_design import ModelDesign
from llmplan.requests.template import Template
from llmplan.wording import Wording

# Other hosts, such as Groq and Together, take OpenAI's lines.
_API_OF_PROVIDER: dict[str, Api] = {
    "azure": "azure",
    "anthropic": "anthropic",
    "google": "gemini",
    "vertex": "gemini",
    "mistral": "mistral",
}
OPENAI_AND_AZURE = ("openai", "azure")  # as providers
# For a model whose entry has no `batch_file`. Azure's guide allows 100,000 requests, but its REST
# reference has OpenAI's figure. Mistral's is for a whole workspace.
_OPENAI_LIMITS = BatchLimits(requests=50_000, megabytes=200)
_LIMITS_OF_API = {"mistral": BatchLimits(requests=1_000_000), "vllm": BatchLimits()}
_ENDS_IN_A_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")

OTHER_PROVIDERS_API = NoteKind(
    Importance.WARNING, "its provider takes the lines of {--api:{usual}}, and these are {api}'s."
)
DEPLOYMENT_NAME = NoteKind(
    Importance.CHOICE,
    "the lines name the deployment {name}.",
    advice="If yours has another name, add {--set:model=NAME}.",
)
SERVED_NAME = NoteKind(
    Importance.CHOICE,
    "the lines name the model {name}.",
    advice="If it is served under another name, add {--set:model=NAME}.",
)
OTHER_NAME = NoteKind(
    Importance.WARNING, "the planned figures are for this model, and {--set} names {name}."
)
JOB_NAMES_MODEL = NoteKind(
    Importance.CHOICE, "these lines name no model, so name {name} when you create the job."
)


def choose_api(model_design: ModelDesign, given: Api | None) -> Api:
    """Return the API that was asked for, or else the model's own."""
    model, entry = model_design.model, model_design.entry
    if entry.kind in ("base", "encoder-decoder"):
        raise InputError(
            f"{model.name} takes no messages, and batch files are for chat and embedding models.",
            about=model.name,
        )
    if not (model.entry or "/" in model.id or (model.root / model.id).exists()):
        raise InputError(
            Wording("{name} is only a tokenizer. Name a model with {-m}.", name=model.id)
        )
    api = given or _usual_api(entry)
    if api is None:
        message = Wording(
            "llmplan does not write the batch files that {name} takes. Name the model at its "
            "maker, or choose a shape with {--api}.",
            name=model.name,
        )
        raise InputError(message, about=model.name)
    if not entry.generates and api in ("anthropic", "responses"):
        message = Wording(
            "{name} gives embeddings, and {--api:{api}} has none.", name=model.name, api=api
        )
        raise InputError(message)
    return api


def check_messages(template: Template, entry: Model, api: Api) -> None:
    """Refuse a conversation that the API has no way to hold."""
    if not entry.generates and len(template.messages) > 1:
        message = Wording(
            "An embedding is of one text, so give only a {--prompt}, and no {--system}, "
            "{--examples} or {--messages}."
        )
        raise InputError(message)
    if api in ("anthropic", "gemini") and "system" in template.roles[1:]:
        message = Wording(
            "{--api:{api}} takes one system message, before all the others. Change {--messages}.",
            api=api,
        )
        raise InputError(message)


def name_in_lines(model: NamedModel, entry: Model) -> str:
    """Return the name that the API knows a model by."""
    if entry.api_id:
        return entry.api_id
    if entry.provider:
        # A dated name pins one version, which the catalogue's id might not.
        return model.name.lower() if _ENDS_IN_A_DATE.search(model.name) else model.id
    if "/" in model.name:  # a repository or a path
        return model.name
    # An entry may have the weights of a base model, and the tokenizer of its tuned version.
    is_tuned_version = entry.tokenizer in entry.aliases
    return (entry.tokenizer if is_tuned_version else entry.hub_id) or model.id


def file_limits(entry: Model, api: Api) -> BatchLimits:
    """Return the most that the provider takes in one file."""
    return entry.batch_file or _LIMITS_OF_API.get(api, _OPENAI_LIMITS)


def api_notes(entry: Model, api: Api, name: str, name_set: object) -> Iterator[Note]:
    """Yield what the user must see to when the files are sent. `name_set` is from --set."""
    usual = _usual_api(entry)
    is_alike = {usual, api} <= {"openai", "responses", "azure"}
    if entry.provider and usual and usual != api and not is_alike:
        yield OTHER_PROVIDERS_API.note(usual=usual, api=api)
    kinds = {
        "azure": DEPLOYMENT_NAME,
        "vllm": SERVED_NAME,
        "gemini": JOB_NAMES_MODEL,
        "mistral": JOB_NAMES_MODEL,
    }
    if name_set is None and api in kinds:
        yield kinds[api].note(name=name)
    if name_set not in (None, name) and api not in ("azure", "vllm"):
        yield OTHER_NAME.note(name=name_set)


def _usual_api(entry: Model) -> Api | None:
    """Return the API of a model's provider, or None if its lines have none of these shapes."""
    if entry.provider is None:
        return "vllm"
    # Bedrock has a shape of its own, and so has Vertex AI for other makers' models.
    if entry.provider == "aws" or (entry.provider == "vertex" and entry.tokenizer != "gemini"):
        return None
    return _API_OF_PROVIDER.get(entry.provider, "openai")
