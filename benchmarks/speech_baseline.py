"""faster-whisper's default call as an Asr server. benchmarks/speech.py starts it."""

import soxr
from faster_whisper import WhisperModel

from orch_asr.models import find_model
from orch_common.audio import Audio
from orch_common.launch import launch
from orch_common.speech import AsrServicer, Recogniser, Transcript
from orch_common.v1 import asr_pb2


class DefaultCall(Recogniser):
    def __init__(self, model: str) -> None:
        self._whisper = WhisperModel(str(find_model(model).folder), "cpu", cpu_threads=1)

    def describe(self) -> asr_pb2.AsrDescription:
        return asr_pb2.AsrDescription()

    def transcribe(self, audio: Audio) -> Transcript:
        segments, _ = self._whisper.transcribe(soxr.resample(audio.samples, audio.rate, 16_000))
        return Transcript("".join(segment.text for segment in segments))


launch(AsrServicer, AsrServicer, DefaultCall)
