"""Which of the flags of `cost` apply to batch files, whose lines already are the design."""

from llmplan.catalogue.efforts import parse_effort
from llmplan.cost.options import CostOptions
from llmplan.errors import InputError
from llmplan.options import flag_of, shown_name
from llmplan.wording import Wording

_APPLICABLE = frozenset(
    {"corpus", "input_format", "models", "catalogue", "date", "batch", "vary", "plot"}
    | {"answer", "output_tokens", "reasoning_tokens", "pilot", "runs", "scale_to", "seed"}
    | {"reasoning_effort", "max_output_tokens"}  # for the lines that set none
    | {"prompt_cache", "cache_hit_rate", "requests_per_minute", "tokens_per_minute"}
    | {"budget", "currency", "exchange_rate", "tax", "contingency"}
    | {"approximate", "jobs", "recount", "reference"}
)


def for_batch_files(options: CostOptions) -> CostOptions:
    """Return the options with batch prices as the default, or refuse one that cannot apply."""
    for name, field in CostOptions.model_fields.items():
        value = getattr(options, name)
        if name in _APPLICABLE or value in (field.default, []):
            continue
        is_keyword = flag_of(field).hidden
        message = Wording(
            "{option} does not apply to batch files, whose lines are priced as they stand. Leave "
            "it out, or read the files as an ordinary corpus by naming a field with {--text}.",
            option=f"{name}=" if is_keyword else Wording.option(shown_name(name, field)),
        )
        raise InputError(message)
    if options.reasoning_effort:
        parse_effort(options.reasoning_effort)
    if "batch" in options.model_fields_set:
        return options
    return options.model_copy(update={"batch": True})
