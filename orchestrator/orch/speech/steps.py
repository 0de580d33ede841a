"""What a condition is made of. A step is a class whose arguments are its options."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from orch_common.audio import Audio
from orch_common.errors import BadInputError

# Every voice is brought to this rate first, so that a noise level means the same for all of them.
RATE_HZ = 16_000


@dataclass(frozen=True)
class Context:
    # Seeded by the sweep's seed, the instruction, the take and the step's name. Not by its
    # options: every rung of a ladder gets the same noise, only louder.
    random: np.random.Generator
    # Says any text, in a voice that does not depend on whose instruction this is.
    bystander: Callable[[str], Audio]


class TextStep(ABC):
    """Changes the words before they are spoken."""

    @abstractmethod
    def apply(self, text: str, context: Context) -> str: ...


class AudioStep(ABC):
    """Changes the sound. It must not write into the samples that it is given."""

    @property
    def needs_bystander(self) -> bool:
        """Whether a voice must be loaded for `Context.bystander`."""
        return False

    @abstractmethod
    def apply(self, audio: Audio, context: Context) -> Audio: ...


def require_within(step: object, **ranges: tuple[float, float]) -> None:
    for option, (low, high) in ranges.items():
        if not low <= (value := getattr(step, option)) <= high:
            raise BadInputError(f"{option} is from {low:g} to {high:g}, not {value:g}.")
