"""Holds one checkpoint's model at a time, and changes it when no episode is using it."""

import os
import threading
from collections.abc import Sequence

import torch

from orch_common.checkpoints import Checkpoint, say
from orch_common.devices import choose_device
from orch_common.errors import SetupError
from orch_openvla.catalogue import FILES
from orch_openvla.model import OpenVLA, Query
from orch_openvla.options import Options
from orch_openvla.prompt import Prompter

LARGE_BYTES = 10**9


class Slot:
    def __init__(self, options: Options, stored_bytes: int) -> None:
        self.device = choose_device(options.device)
        self.dtype: str = options.dtype
        if self.dtype == "auto":
            self.dtype = _default_dtype(self.device, stored_bytes)
        if self.device.type == "cpu" and stored_bytes > LARGE_BYTES:
            say(
                f"OpenVLA's {stored_bytes / 1e9:.0f} GB of weights will run on the CPU, in "
                f"{self.dtype}. Expect many seconds for every step; a GPU is far faster."
            )
        self._cuda_graphs = options.cuda_graphs
        self._loaded: tuple[Checkpoint, OpenVLA, Prompter] | None = None
        self._users = 0
        self._changed = threading.Condition()

    def acquire(self, checkpoint: Checkpoint) -> Prompter:
        """Waits for the episodes of any other checkpoint to end. Follow it with `release`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._users or self._holds(checkpoint))
            if self._loaded is None or not self._holds(checkpoint):
                self._loaded = None  # Freed first: most GPUs cannot hold two.
                self._loaded = self._load(checkpoint)
            self._users += 1
            return self._loaded[2]

    def release(self) -> None:
        with self._changed:
            self._users -= 1
            self._changed.notify_all()

    def tokens(self, queries: Sequence[Query]) -> list[list[int] | None]:
        assert self._loaded is not None
        return self._loaded[1].tokens(queries)

    def _holds(self, checkpoint: Checkpoint) -> bool:
        return self._loaded is not None and self._loaded[0] == checkpoint

    def _load(self, checkpoint: Checkpoint) -> tuple[Checkpoint, OpenVLA, Prompter]:
        folder = checkpoint.fetch(FILES)
        torch.cuda.empty_cache()
        try:
            dtype = getattr(torch, self.dtype)
            model = OpenVLA(folder, self.device, dtype, cuda_graphs=self._cuda_graphs)
            return checkpoint, model, Prompter(folder)
        except (ValueError, OSError, torch.OutOfMemoryError) as error:
            raise SetupError(f"Cannot load {checkpoint.source}: {error}") from error


def _default_dtype(device: torch.device, stored_bytes: int) -> str:
    """The published bfloat16, except where it is emulated and so many times slower."""
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.get_device_capability(device) >= (8, 0) else "float16"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # float32 takes twice the stored size, and the simulator needs room too.
    return "float32" if device.type == "cpu" and memory > 3 * stored_bytes else "bfloat16"
