"""The checks of an Asr or a Tts server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orch.check.findings import Checks, require
from orch.check.streams import require_refusal, require_size_limit
from orch_common import limits, values
from orch_common.connection import Connection
from orch_common.speech import MAX_TEXT_CHARACTERS
from orch_common.v1 import asr_pb2, common_pb2, tts_pb2

_TRANSCRIBE = "orch.v1.Asr/Transcribe"
_RATE_HZ = 16000
_LOWEST_RATE_HZ = 4000


class AsrChecks:
    """They show that a recogniser keeps the protocol, not that it hears well."""

    def __init__(self, connection: Connection, described: asr_pb2.AsrDescription) -> None:
        self._connection, self._described = connection, described

    def checks(self) -> Checks:
        return {
            "description": self._description,
            "shapes": self._shapes,
            "seeding": self._seeding,
            "isolation": self._isolation,
            "bad messages": self._bad_messages,
            "cancellation": self._cancellation,
        }

    def _transcribe(self, request: asr_pb2.TranscribeRequest) -> asr_pb2.TranscribeResponse:
        return self._connection.call(_TRANSCRIBE, request, asr_pb2.TranscribeResponse)

    def _text(self, pitch_hz: float) -> str:
        return self._transcribe(_audio(_hum(pitch_hz))).text

    @cached_property
    def _alone(self) -> str:
        return self._text(120)

    def _description(self) -> None:
        require(self._described.model, "Set `model` in the description: conditions bear its name.")
        require(self._described.max_duration_s >= 0, "max_duration_s must be 0 or more.")

    def _shapes(self) -> None:
        stereo = (np.stack([_hum(120)] * 2, axis=1) * 32767).astype(np.int16)
        answer = self._transcribe(_audio(stereo, 2 * _RATE_HZ))
        require(answer.identity == self._described.identity, "Answer with the described identity.")
        require(answer.log_probability <= 0, "A log probability is at most 0.")
        silence = self._transcribe(_audio(np.zeros(0, np.float32)))
        require(not silence.text, f"Give no text for no audio, not {silence.text!r}.")

    def _seeding(self) -> None:
        require(
            self._alone == self._text(120),
            "The same audio gave another text the second time. Decode without sampling.",
        )

    def _isolation(self) -> None:
        before = self._alone
        with ThreadPoolExecutor(2) as pool:
            _, beside = pool.map(self._text, [220, 120])
        require(before == beside, "Keep no state between calls: another call changed a text.")

    def _bad_messages(self) -> None:
        bad = {
            "a request without samples": asr_pb2.TranscribeRequest(sample_rate=_RATE_HZ),
            "a sample rate of 0": _audio(_hum(120), 0),
            "a sample that is not finite": _audio(np.full(100, np.nan, np.float32)),
            "samples with three dimensions": _audio(np.zeros((4, 2, 2), np.float32)),
            "samples of type INT64": _audio(np.zeros(100, np.int64)),
        }
        frames = (self._described.max_duration_s + 1) * _LOWEST_RATE_HZ
        if self._described.max_duration_s > 0 and 4 * frames < limits.MAX_MESSAGE_BYTES:
            too_long = np.zeros(int(frames), np.int16)
            bad["audio longer than max_duration_s"] = _audio(too_long, _LOWEST_RATE_HZ)
        for what, request in bad.items():
            require_refusal(what, partial(self._transcribe, request))
        require_size_limit(_audio(_hum(120)), self._transcribe)

    def _cancellation(self) -> None:
        before = self._alone
        with closing(self._connection.stream(_TRANSCRIBE, asr_pb2.TranscribeResponse)) as call:
            call.send(_audio(_hum(220)))
            call.end()
            self._transcribe(_audio(np.zeros(0, np.float32)))  # by now the first call has arrived
        require(before == self._text(120), "A cancelled call changed the next call's text.")


def _hum(pitch_hz: float) -> NDArray[np.float32]:
    """One second of a sound like a vowel."""
    phase = 2 * np.pi * pitch_hz * np.arange(_RATE_HZ) / _RATE_HZ
    return np.array(sum(np.sin(k * phase) / (4 * k) for k in range(1, 9)), np.float32)


def _audio(samples: NDArray[Any], rate_hz: int = _RATE_HZ) -> asr_pb2.TranscribeRequest:
    return asr_pb2.TranscribeRequest(samples=values.encode(samples).tensor, sample_rate=rate_hz)


class TtsChecks:
    def __init__(self, connection: Connection, described: tts_pb2.TtsDescription) -> None:
        self._connection, self._described = connection, described
        self._voice = next((voice.name for voice in described.voices), "")

    def checks(self) -> Checks:
        return {
            "description": lambda: require(self._voice, "List a named voice in the description."),
            "shapes": self._shapes,
            "seeding": self._seeding,
            "bad messages": self._bad_messages,
        }

    def _say(self, text: str, voice: str = "") -> tts_pb2.SynthesizeResponse:
        request = tts_pb2.SynthesizeRequest(text=text, voice=voice or self._voice)
        return self._connection.call("orch.v1.Tts/Synthesize", request, tts_pb2.SynthesizeResponse)

    def _shapes(self) -> None:
        answer = self._say("lift the cube")
        samples = values.decode(common_pb2.Value(tensor=answer.samples))
        require(answer.identity == self._described.identity, "Answer with the described identity.")
        require(answer.sample_rate, "Set the answer's sample rate.")
        require(
            samples.dtype == np.float32 and samples.ndim == 1 and samples.size,
            f"Return FLOAT32 frames in one dimension, not {samples.shape} of {samples.dtype}.",
        )
        require(np.abs(samples).max() <= 1, "Scale the samples to between -1 and 1.")

    def _seeding(self) -> None:
        before, _, after = map(self._say, ["lift the cube", "open the drawer", "lift the cube"])
        require(before == after, "The same text gave other samples the second time. Fix the noise.")

    def _bad_messages(self) -> None:
        too_long = "a" * (MAX_TEXT_CHARACTERS + 1)
        require_refusal("a text of over 2000 characters", lambda: self._say(too_long))
        require_refusal("a voice that is not described", lambda: self._say("a", f"./{self._voice}"))
