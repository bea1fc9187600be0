"""A place for a command that is still to be written."""

from llmplan.probe.options import ProbeOptions
from llmplan.public import CommandLine, command


@command(ProbeOptions, CommandLine(help="Not yet written.", examples=[]))
def solve_analogy(options: ProbeOptions) -> None:
    """Refuse to run."""
    raise NotImplementedError
