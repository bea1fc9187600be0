"""`probe generate`: what a model writes, shaped only by the temperature and top-p."""

import random
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field

from llmplan import progress
from llmplan.catalogue.load import load_catalogue
from llmplan.errors import InputError
from llmplan.notes import Importance, Note, NoteKind, merge_subjects
from llmplan.options import Flag, PositiveCount
from llmplan.probe.chat import RequestEncoder
from llmplan.probe.logits import padded
from llmplan.probe.network import Network, load_networks
from llmplan.probe.options import (
    ChatOption,
    ProbeOptions,
    Seed,
    Temperature,
    TextOption,
    TopPOption,
)
from llmplan.probe.record import probe_provenance
from llmplan.probe.sampling import as_array, token_distribution
from llmplan.probe.typed_text import check_length, notes_on_continuing
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row
from llmplan.wording import Wording

MOST_RUNS = 10_000
MOST_OUTPUT_TOKENS = 100_000
RUNS_AT_ONCE = 8  # a step takes about as long for a few runs as for one

GREEDY_RUNS = NoteKind(
    Importance.CAVEAT,
    "At a temperature of 0 every run is the same.",
    advice="Try {--temperature:1}.",
)


class GenerateOptions(ProbeOptions, TextOption, TopPOption, ChatOption):
    """The options of `probe generate`."""

    temperature: Annotated[Temperature, Flag("T")] = Field(
        default=0, description="Divides the logits. At 0 the top token is always taken."
    )
    output_tokens: Annotated[PositiveCount, Field(le=MOST_OUTPUT_TOKENS)] = Field(
        default=50, description="The most tokens to write."
    )
    runs: Annotated[PositiveCount, Field(le=MOST_RUNS)] = Field(
        default=1, description="How many answers to draw."
    )
    seed: Seed = Field(default=0, description="Seed of the draws.")


class GeneratedRow(Row):
    """What the model wrote in one run."""

    model: Annotated[str, Column("Model")]
    run: Annotated[int, Column("Run")]
    text: Annotated[str, Column("Text")]
    output_tokens: Annotated[int, Column("Tokens")]  # with the end token, if there is one
    cut_off: Annotated[bool, Column("Cut off", drop_order=1)]  # by the limit, before an end token
    model_id: str


COMMAND_LINE = CommandLine(
    help="""Let a model continue a text, or answer it.

    Only the temperature and top-p shape the draws, whatever the model's own settings say.""",
    examples=[
        'probe generate "The minister said that" -m gpt2',
        'probe generate "Name a colour." -m smollm2-135m --temperature 1 --runs 5',
    ],
)


@command(GenerateOptions, COMMAND_LINE)
def generate_text(options: GenerateOptions) -> Result[GeneratedRow]:
    """Write each model's continuation of a text, or its answer if it has a chat template."""
    catalogue = load_catalogue(options.catalogue)
    rows: list[GeneratedRow] = []
    notes: list[Note] = []
    checkpoints = []
    for network in load_networks(options, catalogue, kinds=("decoder", "encoder-decoder")):
        encoder = RequestEncoder(network, options.no_chat)
        rows += _rows(encoder, options)
        checkpoints.append(network.checkpoint)
        notes += encoder.notes()
        if encoder.continues_text:
            notes += notes_on_continuing(options.text)
    if options.runs > 1 and options.temperature == 0:
        notes.append(GREEDY_RUNS.note())
    return Result(
        rows=rows,
        findings=merge_subjects(notes),
        provenance=probe_provenance("generate", options, catalogue, checkpoints),
    )


def _rows(encoder: RequestEncoder, options: GenerateOptions) -> Iterator[GeneratedRow]:
    network = encoder.network
    request = encoder.encode([("user", options.text)])
    _check_room(network, request, options.output_tokens)
    end_tokens = _end_tokens(network)
    if options.temperature == 0:
        answers = _answers(network, request, options, runs=1) * options.runs
    else:
        answers = _answers(network, request, options, options.runs)
    for run, answer in enumerate(answers):
        has_ended = answer[-1] in end_tokens
        before = request if encoder.continues_text else []
        yield GeneratedRow(
            model=network.name,
            run=run,
            text=_new_text(network, before, answer[:-1] if has_ended else answer),
            output_tokens=len(answer),
            cut_off=not has_ended,
            model_id=network.checkpoint.id,
        )


def _check_room(network: Network, request: Sequence[int], output_tokens: int) -> None:
    check_length(network, request)
    if not network.window:
        return
    # An encoder-decoder writes in a window of its own.
    room = network.window - len(request) if network.kind == "decoder" else network.window
    if output_tokens > room:
        message = Wording(
            "{model} has room for {room:,} tokens after this text. Lower {--output-tokens}, or "
            "shorten the text.",
            model=network.name,
            room=room,
        )
        raise InputError(message)


def _end_tokens(network: Network) -> list[int]:
    """Return the tokens that end an answer. A chat model often has several."""
    stated = network.model.generation_config.eos_token_id
    tokens = stated if isinstance(stated, list) else [stated]
    return sorted({*tokens, network.tokenizer.eos_token_id} - {None})


def _answers(
    network: Network, request: Sequence[int], options: GenerateOptions, runs: int
) -> list[list[int]]:
    """Return the ids that the model writes in each run, up to and with its end token."""
    from transformers import GenerationConfig

    model = network.model
    end_tokens = _end_tokens(network)
    # A model's own settings may hold a repetition penalty or a top-k, which are all dropped here.
    model.generation_config = GenerationConfig(
        max_new_tokens=options.output_tokens,
        eos_token_id=end_tokens or None,
        pad_token_id=min(end_tokens, default=None),
        decoder_start_token_id=model.generation_config.decoder_start_token_id,
    )
    length = len(request) + options.output_tokens
    network.announce_run(runs * length, length)

    answers = []
    for first in range(0, runs, RUNS_AT_ONCE):
        batch = range(first, min(runs, first + RUNS_AT_ONCE))
        sampler = _Sampler(options, batch, runs)
        with network.running():
            inputs = padded(network, [request] * len(batch))
            sequences = model.generate(**inputs, logits_processor=[sampler]).tolist()
        # What comes back opens with the request, or with an encoder-decoder's one start token.
        start = len(request) if network.kind == "decoder" else 1
        answers += [_up_to_end(sequence[start:], end_tokens) for sequence in sequences]
    return answers


class _Sampler:
    """Draws each run's next token, and leaves transformers' greedy search no other to pick.

    Each run has random numbers of its own. So it is the same however many runs there are, and
    PyTorch's generator, which a notebook may have seeded, is left alone.
    """

    def __init__(self, options: GenerateOptions, batch: range, runs: int) -> None:
        self.options = options
        self.generators = [random.Random(f"{options.seed} {run}") for run in batch]
        self.batch = batch
        self.runs = runs
        self.steps = 0

    def __call__(self, _ids: Any, logits: Any) -> Any:
        options = self.options
        forced = logits.new_full(logits.shape, float("-inf"))
        for row, generator in enumerate(self.generators):
            tokens = token_distribution(as_array(logits[row]), options.temperature, options.top_p)
            forced[row, tokens.token_at(generator.random())] = 0
        self.steps += 1
        runs_done = self.batch.start + len(self.batch) * self.steps / options.output_tokens
        progress.report(int(runs_done), runs_done / self.runs)
        return forced


def _up_to_end(ids: list[int], end_tokens: Sequence[int]) -> list[int]:
    """Return an answer without the padding that follows its end token."""
    for position, token in enumerate(ids):
        if token in end_tokens:
            return ids[: position + 1]
    return ids


def _new_text(network: Network, before: Sequence[int], answer: Sequence[int]) -> str:
    """Return what an answer adds to a text. Decoded alone, it could lose its opening space."""

    def decode(ids: Sequence[int]) -> str:
        text = network.tokenizer.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return str(text)

    return decode([*before, *answer])[len(decode(before)) :]
