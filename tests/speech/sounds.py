"""Sounds whose properties are known, and files that hold them."""

import av
import numpy as np

from orch.speech.conditions import parse_perturbations
from orch.speech.tones import ToneSpeaker
from orch_common.audio import Audio

RATE = 16_000
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame", ".ogg": "libopus"}
CODECS |= {".m4a": "aac"}


def sine(hertz=440, seconds=2.0, rate=RATE, level=0.5):
    return Audio.of(level * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate), rate)


def hiss(seconds=2.0):
    return Audio.of(np.random.default_rng(1).normal(0, 0.1, int(seconds * RATE)), RATE)


def beeps(text):
    return ToneSpeaker().synthesize(text, "tone")


def perturbation(text):
    return parse_perturbations([text])[-1]


def distorted(text, audio, seed="1"):
    return perturbation(text).distort(audio, seed, beeps)


def decibels(samples, against):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)) / np.mean(np.square(against)))


def pitch_hz(audio):
    return np.abs(np.fft.rfft(audio.samples)).argmax() / audio.duration_s


def write_sound(file, audio, rate=None, layout="mono", codec=None):
    """FFmpeg makes the rate, the channels and the format that are asked for."""
    frame = av.AudioFrame.from_ndarray(audio.samples[None], format="flt", layout="mono")
    frame.sample_rate = audio.rate
    with av.open(str(file), "w") as container:
        codec = codec or CODECS[file.suffix]
        stream = container.add_stream(codec, rate or audio.rate, layout=layout)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file
