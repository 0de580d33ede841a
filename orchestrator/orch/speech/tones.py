"""A stand-in for speaker and recogniser that needs no model. It is not speech.

Each byte of the text is two beeps. Its errors say nothing about how people or Whisper mishear.
"""

import numpy as np

from orch.speech.sound import resampled
from orch.speech.steps import RATE_HZ
from orch_common.audio import Audio
from orch_common.speech import Recogniser, Speaker, Transcript
from orch_common.v1 import asr_pb2, common_pb2, tts_pb2

TONE = "tone"
NOT_SPEECH = "beeps for tests and quick runs, not speech"
_IDENTITY = common_pb2.Identity(name=TONE)
_BEEP_SAMPLES = RATE_HZ // 50
# Sixteen pitches within the telephone's band, each with a whole number of cycles in a beep.
_PITCHES_HZ = 500 + 150 * np.arange(16)
_BEEPS = np.exp(2j * np.pi * np.outer(_PITCHES_HZ, np.arange(_BEEP_SAMPLES)) / RATE_HZ)


class ToneSpeaker(Speaker):
    def describe(self) -> tts_pb2.TtsDescription:
        return tts_pb2.TtsDescription(identity=_IDENTITY, voices=[tts_pb2.Voice(name=TONE)])

    def synthesize(self, text: str, voice: str) -> Audio:
        codes = np.frombuffer(text.encode(), np.uint8)
        halves = np.column_stack([codes >> 4, codes & 15]).ravel()
        return Audio.of(0.5 * _BEEPS.imag[halves].ravel(), RATE_HZ)


class ToneRecogniser(Recogniser):
    def describe(self) -> asr_pb2.AsrDescription:
        return asr_pb2.AsrDescription(identity=_IDENTITY, model=TONE)

    def transcribe(self, audio: Audio) -> Transcript:
        samples = resampled(audio).samples
        characters = len(samples) // (2 * _BEEP_SAMPLES)
        beeps = samples[: 2 * characters * _BEEP_SAMPLES].reshape(-1, _BEEP_SAMPLES)
        halves = np.abs(beeps @ _BEEPS.T).argmax(axis=1).astype(np.uint8)
        text = (halves[::2] << 4 | halves[1::2]).tobytes().decode(errors="ignore")
        return Transcript("".join(filter(str.isprintable, text)))
