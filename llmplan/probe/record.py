"""The provenance of a `probe` command's figures."""

from collections.abc import Mapping, Sequence

from llmplan.catalogue.catalogue import Catalogue
from llmplan.probe.checkpoint import Checkpoint
from llmplan.probe.documents import ProbedCorpus
from llmplan.probe.options import ProbeOptions
from llmplan.provenance import Provenance

NETWORK_PACKAGES = ("torch", "transformers", "tokenizers")  # whose versions could move a figure


def probe_provenance(
    subcommand: str,
    options: ProbeOptions,
    catalogue: Catalogue,
    checkpoints: Sequence[Checkpoint],
    corpus: ProbedCorpus | None = None,
    other_inputs: Mapping[str, str] | None = None,
) -> Provenance:
    """Return the settings, inputs and revisions behind a result.

    `other_inputs` has the SHA-256 of each file that was read beside the corpus, by its name.
    """
    revisions = [f"{checkpoint.id}@{checkpoint.revision}" for checkpoint in checkpoints]
    packages = [*NETWORK_PACKAGES] if checkpoints else []
    inputs = dict(other_inputs or {})
    if corpus:
        packages += corpus.packages
        inputs = {**corpus.hashes, **inputs}
    return Provenance.of(
        f"probe {subcommand}",
        options,
        resolved={"revisions": revisions},
        inputs=inputs,
        catalogue=catalogue.extract(models=[checkpoint.id for checkpoint in checkpoints]),
        packages=packages,
    )
