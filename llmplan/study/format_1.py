"""What llmplan 0.1 wrote in every lock. That format has no digest, so this is what shows an edit.

These are facts about a past release, so they stay as they are whatever becomes of the commands.
"""

from collections.abc import Iterator, Mapping

from llmplan.study.lock import Lock

RELEASE = "0.1.0"  # the only one that wrote this format

# The fields of every row, by analysis.
_FIELDS = {
    "count": """model model_id tokenizer accuracy level group documents empty characters words
        tokens tokens_low tokens_high mean median p95 max tokens_per_word""",
    "languages": """model model_id tokenizer accuracy language name tokens tokens_low tokens_high
        premium premium_low premium_high baseline_tokens characters_per_token unknown_share
        context_window effective_context""",
    "context": """model model_id accuracy level group window documents longest_request room_tokens
        over_context over_context_low over_context_high tokens_lost tokens_lost_low
        tokens_lost_high requests requests_low requests_high extra_requests
        window_for_95_percent window_for_99_percent window_for_all""",
    "cost": """model model_id accuracy level group documents requests over_context cached_tokens
        input_tokens input_tokens_low input_tokens_high output_tokens output_tokens_low
        output_tokens_high output_basis prompt_usd documents_usd input_usd output_usd total_usd
        total_usd_low total_usd_high within_budget affordable_documents run_minutes
        run_minutes_low run_minutes_high""",
    "memory": """model model_id accuracy gpu gpus context concurrency parameters active_parameters
        weights kv engine utilization train weight_bytes kv_bytes kv_bytes_gqa kv_bytes_no_gqa
        state_bytes gradient_bytes optimizer_bytes activation_bytes overhead_bytes total_bytes
        total_bytes_low total_bytes_high budget_bytes fits verdict max_context max_concurrency
        min_gpus attention_flops""",
    "hours": """model model_id accuracy level group gpu gpus context concurrency requests
        input_tokens output_tokens gpu_hours gpu_hours_low gpu_hours_high wall_hours
        wall_hours_low wall_hours_high node_hours node_hours_low node_hours_high total_usd
        total_usd_low total_usd_high""",
    "scaling": "group term x x2 y estimate se low high interval",
}

_ON_TIKTOKEN = {"o200k_base", "cl100k_base", "p50k_base", "r50k_base"}

# The defaults that were written out, by section. Any other key is absent unless it was set.
_OF_TABLES: Mapping[str, object] = {"where": [], "no_quotes": False, "no_header": False, "seed": 0}
_OF_TEXTS = {**_OF_TABLES, "text": [], "approximate": False}
_OF_GPUS = {"gpus": 1, "weights": "native", "kv": "bf16", "gqa": True}
_DEFAULTS: Mapping[str, Mapping[str, object]] = {
    "corpus": {**_OF_TEXTS, "paths": [], "skip_unreadable": False},
    "design": {"pilot_pack": 1, "runs": 1, "pack": 1, "overflow": "chunk", "overlap": 0},
    "count": {},
    "languages": {**_OF_TEXTS, "baseline": "en", "all": False, "parallel": []},
    "context": {"window": []},
    "cost": {"batch": False, "prompt_cache": False},
    "memory": {**_OF_GPUS, "concurrency": 1, "lora_rank": 16, "checkpointing": False},
    "hours": _OF_GPUS,
    "scaling": {**_OF_TABLES, "by": [], "skip_small_groups": False, "predict": [], "target": []},
}
# The keys that llmplan always filled in by itself where the plan did not set them, by section.
_ALWAYS_FILLED = {
    "languages": ("languages",),
    "cost": ("date",),
    "memory": ("context",),
    "scaling": ("form", "loss"),
}
_SOMETIMES_FILLED = ("memory.gpu", "memory.engine")
# The keys that took their value from another, if the plan set that one.
_COPIED_FROM = {
    "context.window": "design.window",
    "cost.window": "design.window",
    "hours.window": "design.window",
    "languages.approximate": "corpus.approximate",
}


def departures(lock: Lock) -> Iterator[str]:
    """Yield each way in which a lock is not as llmplan 0.1 wrote them, as a clause."""
    for key in sorted({"method", "revisions", "digest"} & lock.model_fields_set):
        yield f"format 1 has no {key}"
    if lock.versions.get("llmplan") != RELEASE:
        yield f"versions.llmplan: only {RELEASE} wrote format 1"
    counters = lock.results["count"].tokenizers.values() if "count" in lock.results else ()
    if any(each.name in _ON_TIKTOKEN for each in counters) and "tiktoken" not in lock.versions:
        yield "versions.tiktoken: is required"
    for section, result in lock.results.items():
        fields = set(_FIELDS.get(section, "").split())
        for row in result.rows:
            for field in sorted(fields - row.keys()):
                yield f"a row of results.{section} lacks {field}"
            for field in sorted(row.keys() - fields):
                yield f"a row of results.{section} has the unknown field {field}"
    yield from _departures_in_plan(lock)


def _departures_in_plan(lock: Lock) -> Iterator[str]:
    """Yield where `plan` and `declared` disagree with each other, or with the defaults."""
    written = set()
    for section, defaults in _DEFAULTS.items():
        settings = lock.plan.get(section)
        if not isinstance(settings, dict):
            continue
        always_filled = _ALWAYS_FILLED.get(section, ())
        for key in sorted({*defaults, *always_filled} - settings.keys()):
            yield f"plan.{section} lacks {key}"
        for key, value in settings.items():
            name = f"{section}.{key}"
            written.add(name)
            is_default = key in defaults and value == defaults[key]
            is_filled = key in ("models", *always_filled) or name in _SOMETIMES_FILLED
            is_declared = name in lock.declared or _COPIED_FROM.get(name) in lock.declared
            if not (is_default or is_filled or is_declared):
                yield f"plan.{name} is no default, and yet not among `declared`"
    for key in sorted(set(lock.declared) - written):
        yield f"`declared` has {key}, which `plan` lacks"
