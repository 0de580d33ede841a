"""The real services, each in its own environment, with the smallest Whisper."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import orch
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.speech.sound import resampled
from orch.speech.words import words
from orch_common import values
from orch_common.audio import Audio
from orch_common.speech import DEFAULT_VOICE, RemoteRecogniser, RemoteSpeaker
from orch_common.v1 import asr_pb2
from tests import support
from tests.speech.sounds import write_sound
from tests.speech.talkers import Obedient
from tests.toy import LineSim

MODEL = "openai/whisper-tiny"
SENTENCE = "open the middle drawer of the cabinet"


@pytest.fixture(scope="module")
def services():
    with Servers(orch.Progress()) as servers:
        speaker = servers.connect(Target("service", "tts"))
        options = {"model": MODEL, "workers": "2"}
        recogniser = servers.connect(Target("service", "asr", options=options))
        servers.wait()
        yield RemoteSpeaker(speaker), RemoteRecogniser(recogniser)


@pytest.fixture(scope="module")
def speech(services):
    return services[0].synthesize(SENTENCE, DEFAULT_VOICE)


@pytest.fixture
def hear(services):
    """Straight onto the wire, past the client's own checks."""

    def call(samples, rate):
        request = asr_pb2.TranscribeRequest(samples=values.encode(samples).tensor, sample_rate=rate)
        method, response = "orch.v1.Asr/Transcribe", asr_pb2.TranscribeResponse
        return services[1].connection.call(method, request, response).text

    return call


FORMS = {
    "as spoken": lambda audio: (audio.samples, audio.rate),
    "8 kHz": lambda audio: (resampled(audio, 8000).samples, 8000),
    "stereo": lambda audio: (resampled(audio, 48_000).samples[:, None] * [1.0, 0.5], 48_000),
    "int16": lambda audio: ((audio.samples * 32_000).astype(np.int16), audio.rate),
    "quiet": lambda audio: (audio.samples / 100, audio.rate),
}


@pytest.mark.parametrize("form", FORMS)
def test_speech_in_any_form_gives_its_words(form, speech, hear):
    assert words(hear(*FORMS[form](speech))) == words(SENTENCE)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros((0, 2)),
        np.ones(1),
        np.zeros(48_000),
        np.random.default_rng(0).normal(0, 0.1, 48_000),
    ],
    ids=["empty", "empty stereo", "one sample", "silence", "hiss"],
)
def test_no_speech_gives_no_text(samples, hear):
    assert hear(samples, 16_000) == ""


@pytest.mark.parametrize(
    ("shape", "dtype", "value", "rate", "message"),
    [
        (16_000, "f4", np.nan, 16_000, "NaN or infinite"),
        (16_000, "f8", 1e300, 16_000, "full scale for floats is 1"),
        ((2, 48_000), "f4", 0, 48_000, "transpose it"),
        (16_000, "i4", 0, 16_000, "floats or int16"),
        (16_000, "f4", 0, 0, "sample rate"),
        (3600 * 8000, "i2", 1, 8000, "lasts 3,600.0 s, and the limit is 30 s"),
        (3600 * 16_000, "i2", 1, 16_000, "too large"),
    ],
)
def test_bad_audio_is_refused_within_two_gigabytes(shape, dtype, value, rate, message, hear):
    with pytest.raises(orch.BadInputError, match=message):
        hear(np.full(shape, value, dtype), rate)
    [server] = [each for each in psutil.Process().children() if "orch_asr" in each.cmdline()]
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
    assert int(peak_kb) < 2e6


def test_noisy_speech_gives_the_same_text_whatever_else_is_heard(services, speech):
    noise = np.random.default_rng(0).normal(0, 2 * speech.samples.std(), len(speech.samples))
    noisy = Audio.of(speech.samples + noise, speech.rate)
    with ThreadPoolExecutor(3) as pool:
        first, _, last = pool.map(services[1].transcribe, [noisy, speech, noisy])
    assert (first.text, first.log_probability) == (last.text, last.log_probability)


def test_the_speaker_refuses_what_it_cannot_say(services):
    with pytest.raises(orch.BadInputError, match=f"Did you mean '{DEFAULT_VOICE}'"):
        services[0].synthesize("hello", "en_US-ljspeech")
    with pytest.raises(orch.BadInputError, match="at most 2000 characters"):
        services[0].synthesize("word " * 1000, DEFAULT_VOICE)


def test_both_servers_pass_the_conformance_check(services):
    for service in services:
        support.orch("check", service.connection.address)


def test_a_recording_from_a_phone_drives_the_policy(services, tmp_path):
    said = services[0].synthesize("go to mark two", DEFAULT_VOICE)
    write_sound(tmp_path / "memo.m4a", said, 44_100, "stereo")
    (tmp_path / "list.csv").write_text("file,instruction,speaker\nmemo.m4a,go to mark 2,me\n")
    spoken = {"voice": str(tmp_path / "list.csv"), "asr": services[1].connection.address}
    orch.sweep(sim=LineSim(), policy=Obedient(), tasks=2, out=tmp_path / "run", **spoken)
    [score] = orch.analyse_speech(tmp_path / "run").policies[0].scores
    assert (score.condition, score.success.rate) == ("clean@me@whisper-tiny", 1)


@pytest.mark.heavy
def test_noise_costs_the_scripted_policy_success_on_real_physics(tmp_path):
    run, noise = tmp_path / "run", "additive_noise:snr_db=-5"
    flags = ["--suite", "libero_goal", "--tasks", "0,7", "--episodes", 2, "--asr", MODEL]
    printed = support.orch("sweep", *flags, "--speech", noise, "--out", run).stdout
    [policy] = orch.analyse_speech(run).policies
    clean, noisy = policy.scores
    assert noisy.wer.rate > clean.wer.rate
    assert noisy.success.rate < clean.success.rate
    assert noisy.lost_to["recognition"] > 0
    assert policy.reports_grounding
    assert policy.unspoken["blank"].rate == 0
    assert re.search(rf"^{policy.words[0].word} +\d", printed, re.MULTILINE)
