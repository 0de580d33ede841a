"""Sound, and the checks that it passes before anything works on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orch_common import values
from orch_common.errors import BadInputError
from orch_common.v1 import common_pb2

MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 384_000
MAX_CHANNELS = 32
# 60 dB over full scale. Integer samples that were cast without scaling lie beyond it.
MAX_AMPLITUDE = 1000.0
_INT16_FULL_SCALE = 32768

Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Audio:
    """One channel, with full scale at 1."""

    samples: Samples
    rate: int  # Hz

    @classmethod
    def of(cls, samples: NDArray[Any], rate: int, max_duration_s: float = np.inf) -> "Audio":
        """From (frames) or (frames, channels) of floats or int16. Anything else is refused."""
        _require_layout(samples, rate)
        require_duration(len(samples) / rate, max_duration_s)
        if samples.dtype == np.int16:
            samples = samples.astype(np.float32) / _INT16_FULL_SCALE
        _require_range(samples)
        mono = samples if samples.ndim == 1 else samples.mean(axis=1)
        return cls(np.ascontiguousarray(mono, np.float32), rate)

    @classmethod
    def decode(
        cls, tensor: common_pb2.Tensor, rate: int, max_duration_s: float = np.inf
    ) -> "Audio":
        return cls.of(values.decode(common_pb2.Value(tensor=tensor)), rate, max_duration_s)

    def encode(self) -> common_pb2.Tensor:
        return values.encode(self.samples).tensor

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    @property
    def peak(self) -> float:
        return float(np.abs(self.samples).max(initial=0))


def require_duration(duration_s: float, max_duration_s: float) -> None:
    if duration_s > max_duration_s:
        raise BadInputError(
            f"The audio lasts {duration_s:,.1f} s, and the limit is {max_duration_s:g} s. "
            "Give one instruction at a time."
        )


def _require_layout(samples: NDArray[Any], rate: int) -> None:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
        raise BadInputError(f"A sample rate is {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz, not {rate}.")
    if samples.dtype.kind != "f" and samples.dtype != np.int16:
        raise BadInputError(f"Audio samples are floats or int16, not {samples.dtype}.")
    if samples.ndim != 1 and not (samples.ndim == 2 and 0 < samples.shape[1] <= MAX_CHANNELS):
        raise BadInputError(
            f"Audio is shaped (frames) or (frames, channels), with 1 to {MAX_CHANNELS} channels, "
            f"not {samples.shape}. If the channels come first, transpose it."
        )


def _require_range(samples: NDArray[Any]) -> None:
    peak = np.abs(samples).max(initial=0)
    if not np.isfinite(peak):
        raise BadInputError("The audio holds a sample that is NaN or infinite.")
    if peak > MAX_AMPLITUDE:
        raise BadInputError(f"The audio reaches {peak:g}, but full scale for floats is 1.")
