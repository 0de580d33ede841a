"""Sound files in and out, and changes of sample rate."""

import io
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from orch.speech.steps import RATE_HZ
from orch_common.audio import Audio, Samples
from orch_common.errors import BadInputError

SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".webm", ".aiff")
# Plain containers only: a playlist among the recordings could name other files, or addresses.
_CONTAINERS = {"format_whitelist": "wav,w64,flac,mp3,ogg,mov,aac,matroska,aiff"}


def resampled(audio: Audio, rate: int = RATE_HZ) -> Audio:
    import soxr

    if audio.rate == rate:
        return audio
    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def fitted(samples: NDArray[Any], length: int) -> Samples:
    """Cut, or padded with silence."""
    return np.pad(samples[:length], (0, max(length - len(samples), 0))).astype(np.float32)


def power(samples: NDArray[Any]) -> float:
    return float(np.square(samples, dtype=np.float64).sum()) / max(len(samples), 1)


def read_sound(file: Path, limit_s: float, cut: bool = False) -> Audio:
    """Mixed down and resampled. One that is longer than `limit_s` is refused, unless `cut`."""
    import av

    try:
        with file.open("rb") as stream:
            audio = decode(stream, limit_s)
        if audio.duration_s > limit_s and not cut:
            raise BadInputError(f"It lasts over {limit_s:g} s, which is the limit.")
    except (OSError, av.FFmpegError) as error:
        is_system = isinstance(error, OSError) and not isinstance(error, av.FFmpegError)
        cause = error.strerror if is_system else "It is not WAV, FLAC, MP3, Ogg or M4A audio"
        raise BadInputError(f"Cannot use {file}: {cause}.") from None
    except BadInputError as error:
        raise BadInputError(f"Cannot use {file}: {error}") from None
    return resampled(audio)


def decode(stream: BinaryIO, limit_s: float) -> Audio:
    """Stops just past `limit_s`, so that an hour of sound costs no more than that."""
    parts: list[Samples] = []
    frames, rate = 0, RATE_HZ
    for part in _decoded_parts(stream):
        if parts and part.rate != rate:
            raise BadInputError("Its sample rate changes part of the way through.")
        parts.append(part.samples)
        frames, rate = frames + len(part.samples), part.rate
        if frames > limit_s * rate:
            break
    return Audio(np.concatenate([np.zeros(0, np.float32), *parts]), rate)


def _decoded_parts(stream: BinaryIO) -> Iterator[Audio]:
    import av

    with av.open(stream, "r", options=_CONTAINERS) as container:
        if not container.streams.audio:
            raise BadInputError("It holds no audio.")
        for frame in container.decode(audio=0):
            yield Audio.of(_frames_by_channels(frame), frame.sample_rate)


def _frames_by_channels(frame: Any) -> NDArray[Any]:
    samples: NDArray[Any] = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    if samples.dtype.kind == "f":
        return samples
    full_scale = 2.0 ** (8 * samples.itemsize - 1)
    return np.asarray(samples / full_scale - (samples.dtype.kind == "u"))


def av_frame(audio: Audio) -> Any:
    import av

    frame = av.AudioFrame.from_ndarray(audio.samples[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = audio.rate, 0
    return frame


def wav_bytes(audio: Audio) -> bytes:
    """16 bits, turned down if it would otherwise clip."""
    samples = np.round(audio.samples / max(audio.peak, 1) * 32767).astype("<i2")
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, audio.rate, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return content.getvalue()
