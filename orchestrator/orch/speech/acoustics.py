"""The room, and the speaker's pace and pitch."""

import functools
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from orch.speech.sound import av_frame, fitted, power, read_sound, resampled
from orch.speech.steps import RATE_HZ, AudioStep, Context, require_within
from orch_common.audio import Audio, Samples
from orch_common.errors import BadInputError

_ROOM_M = (5.0, 4.0, 3.0)
_MOUTH_M = (1.1, 1.7, 1.6)
_RESPONSE_LIMIT_S = 10


@dataclass(frozen=True)
class Reverb(AudioStep):
    """A simulated room of 5 x 4 x 3 m, or a measured impulse response. The level stays."""

    rt60_s: float = 0.4
    distance_m: float = 2.0
    response: Path | None = None

    def __post_init__(self) -> None:
        require_within(self, rt60_s=(0.15, 1), distance_m=(0.1, 3.5))
        if self.response is None:
            return
        if (self.rt60_s, self.distance_m) != (Reverb.rt60_s, Reverb.distance_m):
            raise BadInputError("A measured response has its own rt60_s and distance_m.")
        if not self.response.is_file():
            raise BadInputError(f"The response {self.response} is not a file.")

    def apply(self, audio: Audio, context: Context) -> Audio:
        from scipy.signal import fftconvolve

        echoing = fftconvolve(audio.samples, self._response)
        if not (level := power(echoing) * len(echoing)):
            return audio
        energy = power(audio.samples) * len(audio.samples)
        return Audio.of(echoing * np.sqrt(energy / level), audio.rate)

    @functools.cached_property
    def _response(self) -> Samples:
        if self.response is None:
            return _simulated_response(self.rt60_s, self.distance_m)
        measured = read_sound(self.response, _RESPONSE_LIMIT_S)
        if not measured.peak:
            raise BadInputError(f"The response {self.response} is silent.")
        return measured.samples


def _simulated_response(rt60_s: float, distance_m: float) -> Samples:
    import pyroomacoustics as acoustics

    # Its sums, and so the last bits of the result, depend on the number of threads.
    acoustics.constants.set("num_threads", 1)
    absorption, order = acoustics.inverse_sabine(rt60_s, _ROOM_M)
    walls = acoustics.Material(absorption)
    room = acoustics.ShoeBox(_ROOM_M, fs=RATE_HZ, materials=walls, max_order=order)
    room.add_source(list(_MOUTH_M))
    room.add_microphone(np.add(_MOUTH_M, (distance_m, 0, 0)))
    room.compute_rir()
    # By then it has fallen far below hearing.
    return np.asarray(room.rir[0][0][: round(1.5 * rt60_s * RATE_HZ)], np.float32)


@dataclass(frozen=True)
class TimeStretch(AudioStep):
    """Faster or slower, at the same pitch."""

    rate: float = 1.1

    def __post_init__(self) -> None:
        require_within(self, rate=(0.5, 2))

    def apply(self, audio: Audio, context: Context) -> Audio:
        return _at_tempo(audio, self.rate)


@dataclass(frozen=True)
class PitchShift(AudioStep):
    """Higher or lower, formants included, at the same pace."""

    semitones: float = 4.0

    def __post_init__(self) -> None:
        require_within(self, semitones=(-12, 12))

    def apply(self, audio: Audio, context: Context) -> Audio:
        ratio = 2 ** (self.semitones / 12)
        sped_up = Audio(_at_tempo(audio, 1 / ratio).samples, round(audio.rate * ratio))
        return Audio(fitted(resampled(sped_up, audio.rate).samples, len(audio.samples)), audio.rate)


def _at_tempo(audio: Audio, tempo: float) -> Audio:
    import av

    if tempo == 1:
        return audio
    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=audio.rate, format="flt", layout="mono", time_base=Fraction(1, audio.rate)
    )
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    # The silence after it pushes the last of the speech through the filter's window.
    graph.push(av_frame(Audio(np.pad(audio.samples, (0, audio.rate // 2)), audio.rate)))
    graph.push(None)
    parts = []
    try:
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    except av.EOFError:
        return Audio(fitted(np.concatenate(parts), round(len(audio.samples) / tempo)), audio.rate)
