"""The context that Ollama gives a model unless it is told otherwise.

It follows the memory of all the machine's GPUs, and not the model. Ollama cuts a longer prompt to
about half of it, and says so only in its server's log. The figures are from `Serve` in
server/routes.go, and the cutting is in `completionPromptForRequest` in llm/llama_server.go.
"""

from llmplan.units import GIB

VERSION = "0.33"
# The default `num_ctx`, by the least GiB of GPU memory that gets it.
DEFAULT_CONTEXTS = {0: 4096, 23: 32_768, 47: 262_144}


def default_context(gpu_bytes: int, window: int | None) -> int:
    """Return the tokens of context on GPUs with this much memory, within the model's window."""
    tiers = [tokens for least, tokens in DEFAULT_CONTEXTS.items() if gpu_bytes >= least * GIB]
    return min(max(tiers), window or max(tiers))
