"""A place for a command that is still to be written."""

from llmplan.probe.options import ProbeOptions
from llmplan.public import CommandLine, command


@command(ProbeOptions, CommandLine(help="Not yet written.", examples=[]))
def find_similar(options: ProbeOptions) -> None:
    """Refuse to run."""
    raise NotImplementedError
