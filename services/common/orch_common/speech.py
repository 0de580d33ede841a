"""The Recogniser and Speaker interfaces, with their servicers and clients."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from orch_common.audio import Audio, require_duration
from orch_common.clients import require_same as require_same
from orch_common.connection import Connection
from orch_common.errors import BadInputError, unknown_name
from orch_common.interfaces import Closeable
from orch_common.servicers import Servicer
from orch_common.v1 import asr_pb2, common_pb2, tts_pb2

MAX_TEXT_CHARACTERS = 2000
DEFAULT_ASR_MODEL = "openai/whisper-base"
DEFAULT_VOICE = "en_US-ljspeech-medium"
# Locale, speaker and quality.
PIPER_VOICE = re.compile(r"([a-z]{2,3}_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def model_name(source: str) -> str:
    """The short name of a model in a folder or on the hub."""
    return Path(source.partition("@")[0]).absolute().name


@dataclass(frozen=True)
class Transcript:
    text: str
    log_probability: float | None = None
    seconds: float = 0.0  # 0 leaves the timing to the caller


class Recogniser(Closeable, ABC):
    """Called from as many threads at once as its description has workers."""

    @abstractmethod
    def describe(self) -> asr_pb2.AsrDescription: ...

    @abstractmethod
    def transcribe(self, audio: Audio) -> Transcript: ...


class Speaker(Closeable, ABC):
    @abstractmethod
    def describe(self) -> tts_pb2.TtsDescription: ...

    @abstractmethod
    def synthesize(self, text: str, voice: str) -> Audio: ...


class AsrServicer(Servicer):
    service = asr_pb2.DESCRIPTOR.services_by_name["Asr"]

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._description = recogniser.describe()

    def describe(self, request: common_pb2.DescribeRequest) -> asr_pb2.AsrDescription:
        return self._description

    def transcribe(self, request: asr_pb2.TranscribeRequest) -> asr_pb2.TranscribeResponse:
        audio = Audio.decode(request.samples, request.sample_rate, _limit_s(self._description))
        heard = self._recogniser.transcribe(audio)
        return asr_pb2.TranscribeResponse(identity=self._description.identity, **vars(heard))

    def close(self) -> None:
        self._recogniser.close()


class TtsServicer(Servicer):
    service = tts_pb2.DESCRIPTOR.services_by_name["Tts"]

    def __init__(self, speaker: Speaker) -> None:
        self._speaker = speaker
        self._description = speaker.describe()

    def describe(self, request: common_pb2.DescribeRequest) -> tts_pb2.TtsDescription:
        return self._description

    def synthesize(self, request: tts_pb2.SynthesizeRequest) -> tts_pb2.SynthesizeResponse:
        voices = [voice.name for voice in self._description.voices]
        if request.voice not in voices:
            raise unknown_name("voice", request.voice, voices)
        if len(request.text) > MAX_TEXT_CHARACTERS:
            raise BadInputError(
                f"A text has at most {MAX_TEXT_CHARACTERS} characters, not {len(request.text):,}."
            )
        audio = self._speaker.synthesize(request.text, request.voice)
        return tts_pb2.SynthesizeResponse(
            samples=audio.encode(), sample_rate=audio.rate, identity=self._description.identity
        )

    def close(self) -> None:
        self._speaker.close()


class RemoteRecogniser(Recogniser):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @cached_property
    def _description(self) -> asr_pb2.AsrDescription:
        request = common_pb2.DescribeRequest()
        return self.connection.call("orch.v1.Asr/Describe", request, asr_pb2.AsrDescription)

    def describe(self) -> asr_pb2.AsrDescription:
        return self._description

    def transcribe(self, audio: Audio) -> Transcript:
        require_duration(audio.duration_s, _limit_s(self._description))
        request = asr_pb2.TranscribeRequest(samples=audio.encode(), sample_rate=audio.rate)
        heard = self.connection.call("orch.v1.Asr/Transcribe", request, asr_pb2.TranscribeResponse)
        require_same(self.connection.address, self._description.identity, heard.identity)
        score = heard.log_probability if heard.HasField("log_probability") else None
        return Transcript(heard.text, score, heard.seconds)

    def close(self) -> None:
        self.connection.close()


class RemoteSpeaker(Speaker):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @cached_property
    def _description(self) -> tts_pb2.TtsDescription:
        request = common_pb2.DescribeRequest()
        return self.connection.call("orch.v1.Tts/Describe", request, tts_pb2.TtsDescription)

    def describe(self) -> tts_pb2.TtsDescription:
        return self._description

    def synthesize(self, text: str, voice: str) -> Audio:
        request = tts_pb2.SynthesizeRequest(text=text, voice=voice)
        said = self.connection.call("orch.v1.Tts/Synthesize", request, tts_pb2.SynthesizeResponse)
        require_same(self.connection.address, self._description.identity, said.identity)
        return Audio.decode(said.samples, said.sample_rate)

    def close(self) -> None:
        self.connection.close()


def _limit_s(description: asr_pb2.AsrDescription) -> float:
    return description.max_duration_s or float("inf")
