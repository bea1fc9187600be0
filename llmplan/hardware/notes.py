"""What a reader should know about a model's memory on a GPU. Each note follows the model's name."""

from collections.abc import Iterator

from llmplan.hardware.cache import CacheLayout
from llmplan.hardware.deployment import Deployment
from llmplan.hardware.engines import LLAMA_CPP_MOST_SEQUENCES
from llmplan.hardware.support import gaps
from llmplan.models import ollama
from llmplan.models.weights import CONFIG_ERROR, UNQUANTISED_BITS
from llmplan.notes import Importance, Note, NoteKind
from llmplan.units import percent

ESTIMATED_PARAMETERS = NoteKind(
    Importance.DETAIL, "parameters are estimated from the config, to within {error}."
)
PUBLISHED_QUANTISED = NoteKind(
    Importance.DETAIL,
    "weights are as published, in {format}.",
    advice="See {--weights} for others.",
)
TAGGED_WEIGHTS = NoteKind(Importance.CHOICE, "taken to be {original} in {format}.")
UNKNOWN_TAG_FORMAT = NoteKind(
    Importance.CAVEAT,
    "sized in 16 bits.",
    advice="Ollama's tags are usually smaller: add {--weights} q4_k_m.",
)
ENGINE_LACKS = NoteKind(
    Importance.WARNING,
    "{engine} has no {what}, so these settings are sized but cannot be run.",
    advice="{remedy}",
)
OLLAMA_CUTS = NoteKind(
    Importance.WARNING,
    "on this much GPU memory Ollama's own context (num_ctx) is {default:,} tokens, and it cuts any "
    "longer prompt without telling you.",
    advice="Set OLLAMA_CONTEXT_LENGTH={context}, or num_ctx in each request.",
)
OLLAMA_RESERVES = NoteKind(
    Importance.CAVEAT,
    "on this much GPU memory Ollama's own context (num_ctx) is {default:,} tokens, which takes "
    "more memory than is shown.",
    advice="Set OLLAMA_CONTEXT_LENGTH={context}.",
)
OLLAMA_ONE_AT_A_TIME = NoteKind(
    Importance.WARNING,
    "Ollama runs most models with recurrent layers one request at a time, whatever it is told.",
    advice="See {--concurrency:1}, or {--engine} llama.cpp.",
)
TOO_MANY_SEQUENCES = NoteKind(
    Importance.WARNING, "{engine} runs at most {most} sequences at once, and queues the rest."
)
TEXT_ONLY = NoteKind(
    Importance.CAVEAT, "the cache is for text alone. Each image adds to it, and to the buffers."
)
COMPRESSED_CACHE = NoteKind(
    Importance.CAVEAT,
    "engines pack a compressed cache in ways of their own, which are not modelled. vLLM mostly "
    "keeps it in 8 bits.",
)
NO_VOCABULARY = NoteKind(
    Importance.CAVEAT,
    "every layer is taken to cache {width:,} keys and as many values for each token. Whatever "
    "grows with the vocabulary, such as logits, is not counted.",
)
NO_BF16 = NoteKind(
    Importance.CAVEAT,
    "the {gpu} has no bf16, so load it in fp16, which is the same size.",
    methods="the {gpu} has no bf16, so the weights are taken to be in fp16, of the same size.",
)
WEIGHTS_ONLY = NoteKind(
    Importance.WARNING,
    "no cache or activations are counted, since they depend on the model's shape.",
    advice="Give that with {--layers} and {--width}.",
)
UNPACKED_EMBEDDINGS = NoteKind(
    Importance.CAVEAT,
    "embeddings often stay in 16 bits, which a count of parameters cannot show.",
)
PAST_THE_WINDOW = NoteKind(
    Importance.WARNING,
    "{context:,} tokens is past its window of {window:,}, so the model would refuse or cut such a "
    "sequence. Ollama cuts silently.",
)
TWO_SEQUENCES = NoteKind(
    Importance.CAVEAT, "input and output are each taken to be as long as the context."
)
ENGINE_BATCHES = NoteKind(
    Importance.CAVEAT,
    "{engine} makes batches of its own, so more sequences take no more memory.",
    advice="To size a batch in your own script, add {--engine} transformers.",
)
LATENT_HAS_NO_GROUPS = NoteKind(
    Importance.DETAIL,
    "{--no-gqa} changes nothing, since latent attention has no groups of heads.",
    methods="latent attention has no groups of heads, so its cache is the same without them.",
)
TRAINING_TASK = NoteKind(
    Importance.CAVEAT,
    "training is for {task}, in {bits}-bit arithmetic, on full-length sequences.",
)
SHARDED_TRAINING = NoteKind(
    Importance.CAVEAT,
    "weights, gradients and optimiser state are sharded, as by FSDP.",
    advice="Plain data parallelism needs as much on each GPU as {--gpus:1} shows.",
)
UNUSUAL_LAYERS = NoteKind(
    Importance.WARNING,
    "activations are those of ordinary layers as wide as its own, and may be too low.",
)


def weight_notes(deployment: Deployment) -> Iterator[Note]:
    """Yield the notes on a model's weights, which hold for `memory` and `hours` alike."""
    model = deployment.model
    yield from model.notes
    if model.architecture.estimated:
        yield ESTIMATED_PARAMETERS.note(error=percent(CONFIG_ERROR))
    if deployment.options.weights == "native" and not deployment.training:
        if model.tag:
            yield TAGGED_WEIGHTS.note(original=model.id, format=model.tag.weights)
        elif model.architecture.quantisation and not model.architecture.gguf:
            yield PUBLISHED_QUANTISED.note(format=model.architecture.quantisation)
        elif ":" in model.name and model.name.lower() in model.entry.aliases:
            yield UNKNOWN_TAG_FORMAT.note()
    if deployment.gpu.entry.bf16 is False and deployment.weights.format == "bf16":
        yield NO_BF16.note(gpu=deployment.gpu.label)
    for gap in gaps(deployment):
        yield ENGINE_LACKS.note(engine=deployment.engine_name, what=gap.what, remedy=gap.remedy)


def memory_notes(deployment: Deployment, longest_context: int) -> Iterator[Note]:
    """Yield all the notes that `memory` has on one model."""
    yield from weight_notes(deployment)
    architecture = deployment.architecture
    window = deployment.model.entry.context_window
    if not architecture.layers:
        yield WEIGHTS_ONLY.note()
    elif not architecture.vocabulary:
        values = CacheLayout(gqa=deployment.options.gqa).values_per_token(architecture.layers[0])
        yield NO_VOCABULARY.note(width=values // 2)
    if not architecture.vocabulary and deployment.weights.format not in UNQUANTISED_BITS:
        yield UNPACKED_EMBEDDINGS.note()
    if architecture.layers and deployment.engine_name == "ollama":
        yield from _ollama_context_notes(deployment, longest_context)
    if window and longest_context > window:
        yield PAST_THE_WINDOW.note(context=longest_context, window=window)
    if "image" in deployment.layer_kinds:
        yield TEXT_ONLY.note()
    if "compressed" in deployment.layer_kinds and deployment.engine != "none":
        yield COMPRESSED_CACHE.note()
    if "cross" in deployment.layer_kinds:
        yield TWO_SEQUENCES.note()
    if deployment.layer_kinds == {"encoder"} and deployment.engine in ("vllm", "llama.cpp"):
        yield ENGINE_BATCHES.note(engine=deployment.engine)
    if "latent" in deployment.layer_kinds and not deployment.options.gqa:
        yield LATENT_HAS_NO_GROUPS.note()
    if deployment.training:
        if architecture.layers:
            task = "predicting every token" if architecture.generates else "classifying"
            bits = 32 if deployment.training.is_all_32_bit else 16
            yield TRAINING_TASK.note(task=task, bits=bits)
        if deployment.gpus > 1:
            yield SHARDED_TRAINING.note()
        if architecture.experts or deployment.layer_kinds & {"recurrent", "latent"}:
            yield UNUSUAL_LAYERS.note()


def concurrency_notes(deployment: Deployment, concurrency: int) -> Iterator[Note]:
    """Yield a note if the engine would not run this many sequences at once."""
    is_recurrent = "recurrent" in deployment.layer_kinds
    if deployment.engine_name == "ollama" and is_recurrent and concurrency > 1:
        yield OLLAMA_ONE_AT_A_TIME.note()
    elif deployment.engine == "llama.cpp" and concurrency > LLAMA_CPP_MOST_SEQUENCES:
        yield TOO_MANY_SEQUENCES.note(engine=deployment.engine_name, most=LLAMA_CPP_MOST_SEQUENCES)


def _ollama_context_notes(deployment: Deployment, longest_context: int) -> Iterator[Note]:
    window = deployment.model.entry.context_window
    default = ollama.default_context(deployment.gpu.bytes * deployment.gpus, window)
    context = min(longest_context, window or longest_context)
    if default < context:
        yield OLLAMA_CUTS.note(default=default, context=context)
    elif default > context:
        yield OLLAMA_RESERVES.note(default=default, context=context)
