"""Noise at a stated ratio to the speech."""

import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orch.speech.sound import SUFFIXES, power, read_sound
from orch.speech.steps import AudioStep, Context, require_within
from orch_common.audio import Audio, Samples
from orch_common.errors import BadInputError
from orch_common.options import user_path

# How much of each noise recording is used.
NOISE_LIMIT_S = 300
MAX_FOLDER_ENTRIES = 100_000
_TALKERS = 6
_ATTEMPTS = 20
# They name nothing that a robot is asked to handle.
_SMALL_TALK = (
    "we should leave before the traffic gets any worse this evening",
    "my neighbour has been learning the violin since early spring",
    "nobody told me that the meeting had moved to thursday",
    "they say the weather will clear up over the weekend",
    "her brother finally finished writing his thesis last month",
    "I never understood why that film won so many awards",
    "the train was delayed again because of a signal failure",
    "you would enjoy the mountains much more in autumn",
)


@dataclass(frozen=True)
class AdditiveNoise(AudioStep):
    """Noise against the whole clip's power: white, babble, or a file or folder of recordings."""

    snr_db: float = 10.0
    noise: str = "white"

    def __post_init__(self) -> None:
        require_within(self, snr_db=(-40, 100))
        if self.recordings is not None and not self._files:
            raise BadInputError(
                f"noise is white, babble, or a sound file or folder of them, not {self.noise!r}."
            )

    @property
    def needs_bystander(self) -> bool:
        return self.noise == "babble"

    @property
    def recordings(self) -> Path | None:
        return None if self.noise in ("white", "babble") else user_path(self.noise)

    @functools.cached_property
    def _files(self) -> list[Path]:
        assert self.recordings is not None
        if self.recordings.is_file() or not self.noise:
            return [self.recordings] if self.noise else []
        found = list(itertools.islice(self.recordings.rglob("*"), MAX_FOLDER_ENTRIES + 1))
        if len(found) > MAX_FOLDER_ENTRIES:
            raise BadInputError(
                f"The noise folder {self.noise} holds more than {MAX_FOLDER_ENTRIES:,} entries. "
                "Name one with only the recordings."
            )
        sounds = (file for file in found if file.suffix.lower() in SUFFIXES)
        return sorted(file for file in sounds if not file.name.startswith("."))

    def apply(self, audio: Audio, context: Context) -> Audio:
        wanted = power(audio.samples) / 10 ** (self.snr_db / 10)
        if not wanted:
            return audio
        for _ in range(_ATTEMPTS):
            noise = self._draw(len(audio.samples), context)
            if level := power(noise):
                return Audio.of(audio.samples + noise * np.sqrt(wanted / level), audio.rate)
        raise BadInputError(f"The noise in {self.noise} is silent.")

    def _draw(self, length: int, context: Context) -> Samples:
        random = context.random
        if self.noise == "white":
            return random.standard_normal(length, np.float32)
        if self.noise == "babble":
            talk = np.concatenate([context.bystander(text).samples for text in _SMALL_TALK])
            talkers = [_stretch_of(talk, length, random) for _ in range(_TALKERS)]
            return np.asarray(np.sum(talkers, axis=0), np.float32)
        file = self._files[random.integers(len(self._files))]
        return _stretch_of(_recording(file, file.stat().st_mtime_ns), length, random)


@functools.lru_cache(maxsize=8)
def _recording(file: Path, modified: int) -> Samples:
    return read_sound(file, NOISE_LIMIT_S, cut=True).samples


def _stretch_of(samples: Samples, length: int, random: np.random.Generator) -> Samples:
    """From a random place, going round if it is too short."""
    if not len(samples):
        return np.zeros(length, np.float32)
    return samples.take(random.integers(len(samples)) + np.arange(length), mode="wrap")
