import shutil

import numpy as np
import pytest

from orch_common.errors import BadInputError
from orch_common.speech import DEFAULT_VOICE
from orch_tts.speaker import Options, PiperSpeaker
from orch_tts.voices import find_voice


@pytest.fixture(scope="module")
def speaker(tmp_path_factory):
    """With a voice from the hub, and a copy of it as a user's own file."""
    own, original = tmp_path_factory.mktemp("voice") / "mine.onnx", find_voice(DEFAULT_VOICE)
    for suffix in ("", ".json"):
        shutil.copyfile(f"{original}{suffix}", f"{own}{suffix}")
    return PiperSpeaker(Options((DEFAULT_VOICE, str(own))))


def test_a_text_gives_the_same_samples_whatever_was_said_before(speaker):
    first = speaker.synthesize("turn on the stove", DEFAULT_VOICE)
    speaker.synthesize("something else", DEFAULT_VOICE)
    assert 0.7 < first.duration_s < 3
    for voice in (DEFAULT_VOICE, "mine"):
        assert np.array_equal(speaker.synthesize("turn on the stove", voice).samples, first.samples)


@pytest.mark.parametrize("text", ["", "  ", "..."])
def test_nothing_to_pronounce_gives_no_samples(speaker, text):
    assert speaker.synthesize(text, DEFAULT_VOICE).duration_s == 0


def test_voices_are_described_by_their_content(speaker):
    named, own = speaker.describe().voices
    assert (named.name, own.name, own.accent) == (DEFAULT_VOICE, "mine", "en_US")
    assert named.checkpoint == own.checkpoint != ""


def test_what_is_not_a_voice_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="such as en_GB-cori-high"):
        find_voice("robot")
    (tmp_path / "a.onnx").write_text("not a model")
    with pytest.raises(BadInputError, match=r"needs the file .*a\.onnx\.json"):
        find_voice(str(tmp_path / "a.onnx"))
    shutil.copyfile(f"{find_voice(DEFAULT_VOICE)}.json", tmp_path / "a.onnx.json")
    with pytest.raises(BadInputError, match="is not a Piper voice"):
        PiperSpeaker(Options((str(tmp_path / "a.onnx"),)))
