"""The help and the function of `requests`."""

from llmplan.batch.write.design import DesignToWrite, as_batch_options
from llmplan.batch.write.earlier import files_by_task
from llmplan.batch.write.folder import BatchWriter
from llmplan.batch.write.options import RequestsOptions
from llmplan.batch.write.result import RequestsResult
from llmplan.batchfiles.read.recognise import holds_requests
from llmplan.catalogue.load import load_catalogue
from llmplan.corpus.read import Corpus
from llmplan.errors import InputError
from llmplan.models.named import resolve_models
from llmplan.public import CommandLine, command
from llmplan.requests.design import Design
from llmplan.requests.slots import OtherTasks
from llmplan.wording import Wording

COMMAND_LINE = CommandLine(
    help="""Write a design's requests as batch files, and send nothing.

    The folder gets the requests in the provider's shape and within its limits, an index of the
    documents in each, and a manifest with the planned figures. Given a plan in place of a corpus,
    it writes one task for one model.""",
    examples=[
        "requests speeches.csv --prompt codebook.txt -m gpt-5.4-mini --show",
        "requests speeches.csv --prompt codebook.txt -m gpt-5.4-mini -o batch",
        "requests plan.yaml -m claude-haiku-4-5 --sample 50 -o pilot",
        "requests plan.yaml --task stance --earlier summaries.csv -o stance",
    ],
    brief_notes=True,
)


@command(RequestsOptions, COMMAND_LINE)
def write_requests(options: RequestsOptions) -> RequestsResult:
    """Write a design's requests into a new folder, and return a row for each file.

    >>> result = write_requests("speeches.csv", prompt="ask.txt", model="gpt-5.4", output="batch")
    >>> result.rows[0].file
    'requests-001.jsonl'
    """
    if options.task:
        raise InputError(Wording("{--task} is for a plan. Give one in place of the corpus."))
    if len(options.models) != 1:
        raise InputError(Wording("A batch is for one model. Name exactly one with {-m}."))
    catalogue = load_catalogue(options.catalogue)
    [model] = resolve_models(options.models, catalogue, approximate=options.approximate)
    tasks = OtherTasks(earlier=list(files_by_task(options.earlier)))
    batch_options = as_batch_options(options)
    corpus = Corpus(batch_options)
    if holds_requests(corpus):  # each of their messages would become a request of its own
        message = Wording(
            "These are batch requests already, which `llmplan cost` prices as they stand. To read "
            "them as a corpus, name a field with {--text}."
        )
        raise InputError(message)
    design = Design.of(batch_options, tasks=tasks, corpus=corpus)
    return BatchWriter([DesignToWrite(design)], model, options, catalogue).run()
