"""The one table of commands, from which both the command line and `import llmplan` are made.

It names each function and does not import it, so that no command pays for another's imports.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

# Each command's words, in the order of --help, with its module and its public function.
COMMANDS = {
    "inspect": ("corpus.inspect", "inspect_corpus"),
    "count": ("counting.count", "count_tokens"),
    "cost": ("cost.estimate", "estimate_cost"),
    "context": ("context.overflow", "check_context"),
    "requests": ("batch.write.command", "write_requests"),
    "bill": ("batch.bill.command", "read_bill"),
    "languages": ("languages.compare", "compare_languages"),
    "tokenize": ("languages.tokenize", "tokenize_text"),
    "memory": ("hardware.memory", "estimate_memory"),
    "hours": ("hardware.hours", "estimate_hours"),
    "scaling fit": ("scaling.fit", "fit_scaling"),
    "scaling predict": ("scaling.laws", "predict_loss"),
    "scaling allocate": ("scaling.laws", "allocate_compute"),
    "probe perplexity": ("probe.perplexity.measure", "measure_perplexity"),
    "probe labels": ("probe.labels.score", "score_labels"),
    "probe next": ("probe.next_token", "predict_next_token"),
    "probe generate": ("probe.generate", "generate_text"),
    "probe attention": ("probe.attention", "show_attention"),
    "probe similar": ("probe.vectors.similar", "find_similar"),
    "probe analogy": ("probe.vectors.analogy", "solve_analogy"),
    "probe project": ("probe.vectors.project", "project_texts"),
    "models list": ("manage.listing", "list_models"),
    "models show": ("manage.listing", "show_model"),
    "models add": ("manage.add", "add_model"),
    "models refresh": ("manage.refresh", "refresh_prices"),
    "gpus": ("manage.gpus", "list_gpus"),
    "init": ("study.init", "init_plan"),
    "report": ("study.report", "write_report"),
    "verify": ("study.verify", "verify_lock"),
}

# The help of each first word that several commands share. \b keeps the lines that follow it.
GROUP_HELP = {
    "scaling": """Fit how results grow with data or model size, or consult a published law.

\b
Examples:
  llmplan scaling fit curve.csv --x n --y f1 --form ceiling --target 0.8
  llmplan scaling fit runs.csv --x parameters --x tokens --y loss
  llmplan scaling predict --parameters 7B --tokens 140B
  llmplan scaling allocate --gpu h100 --gpu-hours 10k
""",
    "probe": """See how a small open model behaves on your own text.

\b
Examples:
  llmplan probe perplexity speeches.csv --by party -m gpt2
  llmplan probe labels answers.csv --prompt codebook.txt --labels yes,no -m smollm2-135m
  llmplan probe next "The capital of France is" -m gpt2
  llmplan probe similar speeches.csv --query "public health" -m tfidf
""",
    "models": """Look through the catalogue of models, or add to it.

\b
Examples:
  llmplan models list claude
  llmplan models show gpt-5.4
  llmplan models add Qwen/Qwen3-4B --id mine --to models.local.yaml
  llmplan models refresh --to prices.yaml
""",
}


# These also take a plan in place of their corpus.
TAKING_PLANS = ("cost", "context", "hours", "requests")


@cache
def load_function(command: str) -> Callable[..., Any]:
    """Import and return the public function of a command, such as `scaling fit`."""
    module, name = COMMANDS[command]
    function: Callable[..., Any] = getattr(import_module(f"llmplan.{module}"), name)
    if command in TAKING_PLANS:
        function = import_module("llmplan.study.plan_as_corpus").taking_plans(function, command)
    return function
