"""PyTorch, which is an extra, and the device on which it runs a model."""

from importlib.util import find_spec

from llmplan.errors import InputError
from llmplan.wording import Wording

HOW_TO_INSTALL = """Running a model needs PyTorch, which llmplan does not install by default.
In your clone of llmplan, run:
  pip install ".[probe]"
On Linux that takes a build for NVIDIA GPUs, of several GB. For a laptop without one, first \
install PyTorch's CPU build, as pytorch.org/get-started/locally shows."""


def require_torch() -> None:
    """Raise an `InputError` that says how to install the `probe` extra, if it is missing."""
    if not (find_spec("torch") and find_spec("psutil")):
        raise InputError(HOW_TO_INSTALL)


def choose_device(wanted: str | None) -> str:
    """Return the device that was asked for, or else the fastest that this machine has."""
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    available = ["cuda", *gpus] if gpus and torch.cuda.is_available() else []
    if torch.backends.mps.is_available():
        available.append("mps")
    available.append("cpu")
    if wanted and wanted not in available:
        message = Wording(
            "{--device}: PyTorch finds no {wanted} here, only {available}.",
            wanted=wanted,
            available=", ".join(available),
        )
        raise InputError(message)
    return wanted or available[0]


def memory_bytes(device: str) -> int:
    """Return all the memory that a device has for a model, some of which may be in use."""
    import psutil
    import torch

    if device == "cpu":
        return int(psutil.virtual_memory().total)
    if device == "mps":
        return int(torch.mps.recommended_max_memory())
    return int(torch.cuda.get_device_properties(device).total_memory)
