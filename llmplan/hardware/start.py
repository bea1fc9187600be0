"""The shell command that starts a model's server with the settings that were sized.

Each command states whatever the engine would otherwise choose for itself and the total depends on.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from llmplan.hardware import engines
from llmplan.hardware.deployment import Deployment, MemoryCase
from llmplan.hardware.support import gaps
from llmplan.models.gguf_formats import GGUF_FORMATS
from llmplan.models.weights import UNQUANTISED_BITS

LINE_WIDTH = 78  # which leaves room in 80 columns for the backslash that continues a line
MODEL_VARIABLE = '"$MODEL"'  # stands for weights whose place llmplan does not know
VLLM_DTYPES = {"fp32": "float32", "fp16": "float16"}
GGUF_FILE_NAMES = {"fp32": "F32", "fp16": "F16"}
LLAMA_CPP_CACHE_TYPES = {"fp32": "f32", "q8_0": "q8_0", "q4_0": "q4_0"}  # its own f16 has 16 bits


@dataclass(frozen=True)
class StartCommand:
    """A command for a POSIX shell."""

    pieces: Sequence[str]  # quoted already. A flag and its value are one piece, and share a line.
    instructions: str = ""  # what else the user must do, to follow "To start it"

    @property
    def line(self) -> str:
        """The command on one line."""
        return " ".join(self.pieces)

    @property
    def lines(self) -> str:
        """The command on as many lines as a terminal needs."""
        lines = [self.pieces[0]]
        for piece in self.pieces[1:]:
            if len(f"{lines[-1]} {piece}") <= LINE_WIDTH:
                lines[-1] += f" {piece}"
            else:
                lines.append(f"  {piece}")
        return " \\\n".join(lines)


def start_command(case: MemoryCase) -> StartCommand | None:
    """Return the command for a load that fits, or None if no server would run it as sized."""
    deployment = case.deployment
    is_real = bool(deployment.architecture.vocabulary) and deployment.options.gqa
    # Classifiers and encoder-decoders are run from a script, and few of them have a server.
    is_served = case.model.entry.kind in ("chat", "base", "embedding")
    if case.verdict == "no" or not is_real or not is_served or gaps(deployment):
        return None
    # No engine goes past the model's own window.
    context = min(case.context, case.model.entry.context_window or case.context)
    if deployment.engine_name == "vllm":
        return _vllm_serve(deployment, context, case.concurrency)
    sequences = min(case.concurrency, engines.LLAMA_CPP_MOST_SEQUENCES)
    if deployment.engine_name == "llama.cpp":
        return _llama_server(deployment, context, sequences)
    if deployment.engine_name == "ollama":
        return _ollama_serve(deployment, context, sequences)
    return None


def _vllm_serve(deployment: Deployment, context: int, concurrency: int) -> StartCommand:
    model = deployment.model
    format = deployment.weights.format
    published = model.architecture.quantisation
    # vLLM can turn 16 bits into fp8 as it loads. Any other format needs a checkpoint of its own.
    converts = not published and (format in UNQUANTISED_BITS or format == "fp8")
    instructions = ""
    if model.origin and not model.architecture.gguf and (converts or format == published):
        pieces = [f"vllm serve {_quoted_path(model.origin)}"]
        if converts and format == "fp8":
            pieces.append("--quantization fp8_per_tensor")
    else:
        pieces = [f"vllm serve {MODEL_VARIABLE}"]
        instructions = f", set MODEL to the Hugging Face id or folder of its weights in {format}"

    pieces.append(f"--max-model-len {context}")
    pieces.append(f"--gpu-memory-utilization {deployment.utilization:g}")
    # One sequence is llmplan's default, and no reason to keep vLLM from batching shorter ones.
    if concurrency > 1:
        most = engines.vllm_step(deployment.gpu).sequences
        pieces.append(f"--max-num-seqs {min(concurrency, most)}")
    if deployment.gpus > 1:
        pieces.append(f"--tensor-parallel-size {deployment.gpus}")
    if format in VLLM_DTYPES:
        pieces.append(f"--dtype {VLLM_DTYPES[format]}")
    if deployment.options.kv == "fp8":
        pieces.append("--kv-cache-dtype fp8")
    if model.entry.kind == "embedding":
        pieces.append("--runner pooling")
    return StartCommand(pieces, instructions)


def _llama_server(deployment: Deployment, context: int, sequences: int) -> StartCommand:
    model = deployment.model
    format = deployment.weights.format
    instructions = ""
    if file := _own_file(deployment):
        source = f"--model {_quoted_path(file)}"
    elif model.tag and model.tag.repository:
        quantisation = GGUF_FILE_NAMES.get(format, format.upper())
        source = f"--hf-repo {shlex.quote(f'{model.tag.repository}:{quantisation}')}"
    else:
        source = f"--model {MODEL_VARIABLE}"
        instructions = f", set MODEL to the path of its GGUF file in {format}"

    pieces = [
        f"llama-server {source}",
        f"--ctx-size {context * sequences}",  # which it shares out among the sequences
        f"--parallel {sequences}",
        f"--n-gpu-layers {model.architecture.depth + 1}",  # the output head counts as one
    ]
    if cache_type := LLAMA_CPP_CACHE_TYPES.get(deployment.options.kv):
        pieces += [f"--cache-type-k {cache_type}", f"--cache-type-v {cache_type}"]
    if deployment.options.kv in GGUF_FORMATS:
        pieces.append("--flash-attn on")
    if model.entry.kind == "embedding":
        pieces.append("--embeddings")
    return StartCommand(pieces, instructions)


def _ollama_serve(deployment: Deployment, context: int, sequences: int) -> StartCommand:
    pieces = [f"OLLAMA_CONTEXT_LENGTH={context}", f"OLLAMA_NUM_PARALLEL={sequences}"]
    if deployment.options.kv in GGUF_FORMATS:
        pieces += ["OLLAMA_FLASH_ATTENTION=1", f"OLLAMA_KV_CACHE_TYPE={deployment.options.kv}"]
    if deployment.gpus > 1:
        pieces.append("OLLAMA_SCHED_SPREAD=1")
    model = _ollama_name(deployment) or f"it in {deployment.weights.format}"
    instructions = f", quit any Ollama that is running, and ask this server for {model}"
    return StartCommand([*pieces, "ollama serve"], instructions)


def _ollama_name(deployment: Deployment) -> str | None:
    """Return Ollama's name for the model, if one is known for this format of its weights."""
    model = deployment.model
    format = deployment.weights.format
    if model.tag and model.tag.weights == format:
        return model.name if model.tag.on_ollama else f"hf.co/{model.name}"
    if model.entry.ollama_weights == format:
        return next((alias for alias in model.entry.aliases if ":" in alias), None)
    return None


def _own_file(deployment: Deployment) -> str | None:
    """Return the GGUF file that was named, unless other weights than its own were sized."""
    architecture = deployment.architecture
    is_as_stored = architecture.gguf and deployment.weights.format == architecture.quantisation
    return deployment.model.origin if is_as_stored else None


def _quoted_path(path: str) -> str:
    """Return a path or a Hub id as one word, which is neither expanded nor taken for a flag."""
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
