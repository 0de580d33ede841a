"""People's own recordings, and the lists of them."""

import wave

import numpy as np
import pytest
from scipy.io import wavfile

import orch
from orch.speech.recordings import read_people
from orch.speech.sound import read_sound
from tests.speech.sounds import beeps, decibels, pitch_hz, sine, write_sound
from tests.support import rows

HEARS_BEEPS = "tests.speech.talkers:Muddled"


@pytest.mark.parametrize(
    ("suffix", "rate", "layout", "codec"),
    [
        (".wav", 8_000, "mono", "pcm_u8"),
        (".wav", 44_100, "stereo", "pcm_s16le"),
        (".wav", 96_000, "5.1", "pcm_s24le"),
        (".wav", 48_000, "7.1", "pcm_f32le"),
        (".flac", 22_050, "stereo", None),
        (".mp3", 44_100, "stereo", None),
        (".ogg", 48_000, "stereo", None),
        (".m4a", 32_000, "stereo", None),
        (".m4a", 48_000, "7.1", None),
    ],
)
def test_any_format_rate_and_channels_give_the_same_sound(suffix, rate, layout, codec, tmp_path):
    audio = read_sound(write_sound(tmp_path / f"é{suffix}", sine(), rate, layout, codec), 30)
    assert audio.rate == 16_000
    assert audio.duration_s == pytest.approx(2, abs=0.07)
    assert pitch_hz(audio) == pytest.approx(440, abs=1)
    # FFmpeg puts a single channel into the centre of a surround layout.
    level_db = {"mono": 0, "stereo": -3, "5.1": -15.6, "7.1": -18.1}[layout]
    assert decibels(audio.samples, sine().samples) == pytest.approx(level_db, abs=0.7)


def test_an_hour_of_sound_is_refused(tmp_path):
    with wave.open(str(tmp_path / "hour.wav"), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000 * 3600))
    with pytest.raises(orch.BadInputError, match=r"hour\.wav: It lasts over 30 s"):
        read_sound(tmp_path / "hour.wav", 30)


def test_a_sample_that_is_not_a_number_is_refused(tmp_path):
    wavfile.write(tmp_path / "nan.wav", 16_000, np.array([0, np.nan] * 100, np.float32))
    with pytest.raises(orch.BadInputError, match=r"nan\.wav: The audio holds a sample that is NaN"):
        read_sound(tmp_path / "nan.wav", 30)


@pytest.mark.parametrize("content", [b"", b"some notes", b"ffconcat version 1.0\nfile other.wav\n"])
def test_what_is_not_sound_is_refused(content, tmp_path):
    write_sound(tmp_path / "other.wav", sine())
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(orch.BadInputError, match=r"a\.wav: It is not WAV"):
        read_sound(tmp_path / "a.wav", 30)


@pytest.fixture
def sheet(tmp_path):
    write_sound(tmp_path / "right.flac", beeps("go to mark 0"), 48_000, "stereo")
    write_sound(tmp_path / "polite.wav", beeps("please go to mark 0"), 8_000)
    write_sound(tmp_path / "mumbled.wav", beeps("go to bark 0"))
    (tmp_path / "people.csv").write_text(
        "file,instruction,speaker,accent,text\n"
        "right.flac,Go to mark 0.,first,north,\n"
        "polite.wav,go to mark 0,first,north,please go to mark 0\n"
        "mumbled.wav,go to mark 0,second,south,\n"
    )
    return tmp_path / "people.csv"


@pytest.fixture
def recorded(sweep, sheet):
    hearing = {"asr": HEARS_BEEPS, "asr_option": {"word": "?"}}
    return lambda **settings: sweep(**{"voice": str(sheet), "tasks": 0} | hearing | settings)


def test_each_speaker_is_a_voice_whose_recordings_take_turns(recorded):
    run = recorded()
    first = [row["instruction"] for row in rows(run) if row["voice"] == "first"]
    assert first == ["please go to mark 0", "go to mark 0"] * 2
    [policy] = orch.analyse_speech(run).policies
    assert {s.voice: (s.accent, s.wer.rate) for s in policy.scores} == {
        "first": ("north", 0),
        "second": ("south", 0.25),
    }
    assert [(g.by, g.name) for g in policy.worst] == [("voice", "second"), ("accent", "south")]


def test_what_recordings_cannot_do_is_refused_before_anything_is_written(recorded, tmp_path):
    with pytest.raises(orch.BadInputError, match="no recording of 'go to mark 1' by first"):
        recorded(tasks="0-1")
    with pytest.raises(orch.BadInputError, match="cannot be done to a recording"):
        recorded(speech="filler")
    (tmp_path / "mumbled.wav").write_text("damaged")
    with pytest.raises(orch.BadInputError, match=r"mumbled\.wav"):
        recorded()
    assert not (tmp_path / "run").exists()


def test_a_replaced_recording_stops_a_resume(recorded, tmp_path):
    recorded()
    write_sound(tmp_path / "mumbled.wav", beeps("go to mark 0"))
    with pytest.raises(orch.BadInputError, match="voice second: recordings was"):
        recorded(resume=True)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace("north,please", "North.,please"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , ").replace("file", "File"),
        lambda text: "Our recordings\n\n" + text.replace("\n", "\n,,,,\n"),
    ],
)
def test_a_list_as_people_save_it_reads_the_same(saved, sheet):
    clean = read_people(sheet)
    sheet.write_bytes(saved(sheet.read_text()).encode())
    assert read_people(sheet) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,words\na,b", "needs a header with the columns file, instruction, speaker"),
        ("file,instruction,speaker\n", "lists no recordings"),
        ("file,instruction,speaker\nright.flac,go,", "line 2 has no speaker"),
        ("file,instruction,speaker\nright.flac,go, now,me", "line 2 has more cells"),
        ("file,instruction,speaker\nlost.wav,go,me", "there is no file"),
        ("file,instruction,speaker,accent\nright.flac,a,me,x\nright.flac,b,me,y", "two accents"),
    ],
)
def test_a_wrong_list_is_refused_with_its_cause(text, message, sheet):
    sheet.write_text(text)
    with pytest.raises(orch.BadInputError, match=message):
        read_people(sheet)
