import itertools

import numpy as np
import pytest

from orch.api.check import check_server
from orch_common.audio import Audio
from orch_common.speech import AsrServicer, Recogniser, Speaker, Transcript, TtsServicer
from orch_common.v1 import asr_pb2, tts_pb2
from tests.check.servers import outcomes
from tests.support import serving

pytestmark = pytest.mark.usefixtures("small_messages")


class Listener(Recogniser):
    def __init__(self, hear):
        self.hear = hear

    def describe(self):
        return asr_pb2.AsrDescription(identity={"name": "ear"}, model="ear", max_duration_s=5)

    def transcribe(self, audio):
        return Transcript(self.hear(audio))


class Hummer(Speaker):
    def __init__(self, hum):
        self.hum = hum

    def describe(self):
        return tts_pb2.TtsDescription(identity={"name": "hum"}, voices=[{"name": "low"}])

    def synthesize(self, text, voice):
        return Audio(np.float32(self.hum(len(text))), 16000)


def failures(servicer):
    with serving(servicer) as address:
        return outcomes(check_server(address), "failed")


def test_a_good_recogniser_passes():
    assert failures(AsrServicer(Listener(lambda audio: "a" * round(audio.duration_s)))) == {}


def test_a_recogniser_that_samples_fails():
    calls = itertools.count()
    found = failures(AsrServicer(Listener(lambda audio: str(next(calls)))))
    assert "Decode without sampling" in found["seeding"]


def test_a_recogniser_that_hears_words_in_nothing_fails():
    assert "no text for no audio" in failures(AsrServicer(Listener(lambda _: "Thanks.")))["shapes"]


def test_a_good_speaker_passes():
    assert failures(TtsServicer(Hummer(lambda size: np.sin(np.arange(size))))) == {}


def test_a_speaker_with_unseeded_noise_fails():
    assert failures(TtsServicer(Hummer(np.random.random))).keys() == {"seeding"}
