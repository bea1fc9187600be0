"""What to tell the user before a download or a long run: its size, and whether it fits."""

from dataclasses import dataclass
from functools import cached_property

from llmplan import progress
from llmplan.catalogue.catalogue import Catalogue
from llmplan.catalogue.gpu import Gpu
from llmplan.catalogue.gpu_lookup import NamedGpu
from llmplan.errors import InputError
from llmplan.hardware.deployment import Deployment
from llmplan.hardware.options import HardwareOptions
from llmplan.models.open_model import resolve_open_model
from llmplan.probe.devices import memory_bytes
from llmplan.units import GIB, gib, parameter_count
from llmplan.wording import Wording

SHORT_TEXT = 512  # tokens; the length that a model is sized for before any text has been read


@dataclass(frozen=True)
class MemoryFit:
    """One model on one device, sized as `llmplan memory --weights fp32` would size it."""

    name: str
    catalogue: Catalogue
    device: str

    def check_weights(self) -> None:
        """Raise an `InputError` if the weights alone are more than the device can hold."""
        deployment = self._deployment
        if not deployment or deployment.weights.bytes <= deployment.gpu.bytes:
            return
        advice = "" if self.device == "cpu" else Wording("Or try {--device:cpu}.")
        problem = (
            f"{self.name} does not fit: its weights take {gib(deployment.weights.bytes)} in "
            f"float32, and {self.device} has {gib(deployment.gpu.bytes)}. Name a smaller model."
        )
        raise InputError(Wording.joined(problem, advice), about=self.name)

    def announce(self, work: str, context: int = SHORT_TEXT) -> None:
        """Say what work is about to start, and whether sequences of `context` tokens fit."""
        deployment = self._deployment
        if not deployment:
            progress.announce(f"{work} `llmplan memory` cannot size it, so it may not fit.")
            return
        parameters = parameter_count(deployment.architecture.parameters)
        needed = deployment.footprint(context, concurrency=1).total
        verdict = "fits" if needed <= deployment.gpu.bytes else "may not fit"
        progress.announce(
            f"{work} With {parameters} parameters in float32 and {context:,} tokens at a time, it "
            f"needs about {gib(needed)}, which {verdict} in the {gib(deployment.gpu.bytes)} of "
            f"{self.device}."
        )

    @cached_property
    def _deployment(self) -> Deployment | None:
        """The model on the device, or None if it has layers that `memory` cannot size."""
        try:
            model = resolve_open_model(self.name, self.catalogue)
        except InputError:
            return None
        memory = Gpu(memory_gib=memory_bytes(self.device) / GIB)
        options = HardwareOptions(weights="fp32", kv="fp32", engine="transformers")
        return Deployment(model, NamedGpu(self.device, memory, named=False), options)
