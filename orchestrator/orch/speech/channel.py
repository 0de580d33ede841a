"""What microphones, lines and codecs do to sound."""

import io
from dataclasses import dataclass

import numpy as np

from orch.speech.sound import av_frame, decode, fitted, resampled
from orch.speech.steps import RATE_HZ, AudioStep, Context, require_within
from orch_common.audio import Audio
from orch_common.errors import BadInputError

_MU_LAW_STEPS = 127  # on each side of zero, as in eight bits


@dataclass(frozen=True)
class Gain(AudioStep):
    """Louder or quieter, without clipping."""

    db: float = -6.0

    def __post_init__(self) -> None:
        require_within(self, db=(-120, 40))

    def apply(self, audio: Audio, context: Context) -> Audio:
        return Audio.of(audio.samples * 10 ** (self.db / 20), audio.rate)


@dataclass(frozen=True)
class Clip(AudioStep):
    """A hard limit on the amplitude, as a share of full scale."""

    threshold: float = 0.2

    def __post_init__(self) -> None:
        require_within(self, threshold=(1e-4, 1))

    def apply(self, audio: Audio, context: Context) -> Audio:
        return Audio.of(audio.samples.clip(-self.threshold, self.threshold), audio.rate)


@dataclass(frozen=True)
class MuLaw(AudioStep):
    """Companded to eight bits and back, as on a telephone line."""

    mu: float = 255.0

    def __post_init__(self) -> None:
        require_within(self, mu=(1, 65535))

    def apply(self, audio: Audio, context: Context) -> Audio:
        size = np.minimum(np.abs(audio.samples), 1)
        code = np.round(np.log1p(self.mu * size) / np.log1p(self.mu) * _MU_LAW_STEPS)
        size = np.expm1(code / _MU_LAW_STEPS * np.log1p(self.mu)) / self.mu
        return Audio.of(np.sign(audio.samples) * size, audio.rate)


@dataclass(frozen=True)
class BandLimit(AudioStep):
    """Only the frequencies in a band."""

    low_hz: float = 300.0
    high_hz: float = 3400.0

    def __post_init__(self) -> None:
        require_within(self, low_hz=(0, RATE_HZ / 2), high_hz=(0, RATE_HZ / 2))
        if self.low_hz >= self.high_hz:
            raise BadInputError("low_hz must be below high_hz.")

    def apply(self, audio: Audio, context: Context) -> Audio:
        return _band(audio, self.low_hz, self.high_hz)


@dataclass(frozen=True)
class SpectralDecimate(AudioStep):
    """Without the top share of the spectrum, which ends at 8 kHz."""

    drop_fraction: float = 0.4

    def __post_init__(self) -> None:
        require_within(self, drop_fraction=(0, 0.99))

    def apply(self, audio: Audio, context: Context) -> Audio:
        top_hz = (1 - self.drop_fraction) * audio.rate / 2
        return _band(audio, 0, top_hz) if self.drop_fraction else audio


def _band(audio: Audio, low_hz: float, high_hz: float) -> Audio:
    # Padded, so that the end does not ring round into the beginning.
    length = len(audio.samples)
    hertz = np.fft.rfftfreq(2 * length, 1 / audio.rate)
    spectrum = np.fft.rfft(audio.samples, 2 * length) * ((low_hz <= hertz) & (hertz <= high_hz))
    return Audio.of(np.fft.irfft(spectrum)[:length], audio.rate)


@dataclass(frozen=True)
class PacketLoss(AudioStep):
    """Packets lost independently, and heard as silence."""

    loss_rate: float = 0.1
    packet_ms: float = 20.0

    def __post_init__(self) -> None:
        require_within(self, loss_rate=(0, 1), packet_ms=(1, 1000))

    def apply(self, audio: Audio, context: Context) -> Audio:
        packets = np.arange(len(audio.samples)) // round(self.packet_ms * audio.rate / 1000)
        lost = context.random.random(packets[-1] + 1) < self.loss_rate
        return Audio.of(np.where(lost[packets], 0, audio.samples), audio.rate)


@dataclass(frozen=True)
class Opus(AudioStep):
    """Encoded and decoded by libopus, as in a voice call."""

    kbps: float = 12.0

    def __post_init__(self) -> None:
        require_within(self, kbps=(6, 256))

    def apply(self, audio: Audio, context: Context) -> Audio:
        import av

        encoded = io.BytesIO()
        with av.open(encoded, "w", format="ogg") as container:
            options = {"application": "voip", "b": str(round(1000 * self.kbps))}
            stream = container.add_stream("libopus", audio.rate, options, layout="mono")
            assert isinstance(stream, av.AudioStream)
            stream.format = "flt"
            container.mux([*stream.encode(av_frame(audio)), *stream.encode(None)])
        encoded.seek(0)
        decoded = resampled(decode(encoded, np.inf), audio.rate)
        return Audio(fitted(decoded.samples, len(audio.samples)), audio.rate)
