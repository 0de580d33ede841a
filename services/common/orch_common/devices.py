"""Where a model runs. For model servers: it needs torch."""

import torch

from orch_common.errors import BadInputError, SetupError

# A CPU gains little from more, and each step would wait for the whole batch.
_CPU_BATCH_SIZE, _GPU_BATCH_SIZE = 4, 32


def choose_device(name: str) -> torch.device:
    """`auto` is the first CUDA GPU, or else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise BadInputError(f"The device is auto, cpu, cuda or cuda:N, not {name!r}.") from None
    if device.type == "cpu":
        return device
    count = getattr(getattr(torch, device.type, None), "device_count", lambda: 0)
    if (device.index or 0) >= count():
        raise SetupError(f"torch {torch.__version__} finds no device {name!r} on this machine.")
    return device


def choose_batch_size(device: torch.device, given: int | None) -> int:
    if given is not None:
        return given
    return _CPU_BATCH_SIZE if device.type == "cpu" else _GPU_BATCH_SIZE


def device_details(device: torch.device) -> dict[str, str]:
    """For an identity: the kind of device changes rounding, and its number does not."""
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {"device": name, "torch": str(torch.__version__)}
