"""Each condition, by what it should do to the signal."""

import numpy as np
import pytest
from scipy import signal

from orch import BadInputError
from orch.speech.conditions import STEPS
from orch.speech.steps import AudioStep
from orch_common.audio import Audio
from tests.speech.sounds import RATE, decibels, distorted, hiss, pitch_hz, sine, write_sound

AUDIO_STEPS = [name for name, step in STEPS.items() if issubclass(step, AudioStep)]


def band(audio, low_hz, high_hz):
    hertz, density = signal.welch(audio.samples, audio.rate, "blackmanharris", 1024, detrend=False)
    return np.sqrt(density[(low_hz <= hertz) & (hertz <= high_hz)])


def click(seconds=0.01):
    return Audio.of(signal.unit_impulse(int(seconds * RATE)), RATE)


@pytest.mark.parametrize("snr_db", [-20, -5, 0, 12.5, 40])
@pytest.mark.parametrize("noise", ["white", "babble", "folder"])
def test_noise_is_at_its_ratio_within_a_tenth_of_a_decibel(snr_db, noise, tmp_path):
    if noise == "folder":
        noise = write_sound(tmp_path / "fan.flac", sine(3000, 0.5), 44_100, "stereo").parent
    clean = sine()
    noisy = distorted(f"additive_noise:snr_db={snr_db},noise={noise}", clean)
    assert decibels(clean.samples, noisy.samples - clean.samples) == pytest.approx(snr_db, abs=0.1)


def test_recorded_noise_is_what_was_recorded(tmp_path):
    write_sound(tmp_path / "fan.mp3", sine(3000, 3), 48_000)
    (tmp_path / "LICENSE.txt").write_text("not sound")
    noisy = distorted(f"additive_noise:snr_db=-20,noise={tmp_path}", sine())
    assert pitch_hz(noisy) == pytest.approx(3000, abs=5)


def test_a_noise_folder_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("orch.speech.noise.MAX_FOLDER_ENTRIES", 2)
    for name in ("fan.wav", ".hidden", "notes.txt"):
        (tmp_path / name).touch()
    with pytest.raises(BadInputError, match="more than 2 entries"):
        distorted(f"additive_noise:noise={tmp_path}", sine())


def test_silent_noise_is_refused(tmp_path):
    write_sound(tmp_path / "nothing.wav", sine(level=0))
    with pytest.raises(BadInputError, match="is silent"):
        distorted(f"additive_noise:noise={tmp_path}", sine())


def test_noise_follows_the_seed_and_is_the_same_on_every_rung():
    clean = sine()

    def noise(snr_db, seed):
        return distorted(f"additive_noise:snr_db={snr_db}", clean, seed).samples - clean.samples

    assert np.array_equal(noise(0, "a"), noise(0, "a"))
    assert abs(np.corrcoef(noise(0, "a"), noise(0, "b"))[0, 1]) < 0.05
    np.testing.assert_allclose(noise(0, "a"), 10 * noise(20, "a"), atol=1e-5)


@pytest.mark.parametrize("db", [-30, 12])
def test_gain_scales_without_clipping(db):
    assert decibels(distorted(f"gain:db={db}", sine()).samples, sine().samples) == pytest.approx(db)


def test_clip_limits_only_what_is_over_the_threshold():
    clean, clipped = sine().samples, distorted("clip:threshold=0.25", sine())
    assert clipped.peak == 0.25
    assert np.array_equal(clipped.samples[abs(clean) < 0.25], clean[abs(clean) < 0.25])


@pytest.mark.parametrize("level", [0.9, 0.05])
def test_mu_law_has_eight_bits_and_a_telephones_noise_at_any_level(level):
    clean = sine(443, level=level)
    coded = distorted("mu_law", clean).samples
    assert len(np.unique(coded)) <= 256
    assert 35 < decibels(clean.samples, coded - clean.samples) < 41


@pytest.mark.parametrize(
    ("condition", "kept", "stopped"),
    [
        ("band_limit", (400, 3300), (0, 200)),
        ("band_limit", (400, 3300), (3500, 8000)),
        ("band_limit:low_hz=1000,high_hz=2000", (1100, 1900), (2100, 8000)),
        ("spectral_decimate:drop_fraction=0.75", (50, 1900), (2100, 8000)),
    ],
)
def test_a_filter_keeps_its_band_and_stops_the_rest(condition, kept, stopped):
    filtered = distorted(condition, hiss())
    assert decibels(band(filtered, *kept), band(hiss(), *kept)) == pytest.approx(0, abs=0.1)
    assert decibels(band(filtered, *stopped), band(hiss(), *stopped)) < -60


def test_whole_packets_are_lost_at_the_rate():
    clean = hiss(40)
    packets = distorted("packet_loss:loss_rate=0.3,packet_ms=10", clean).samples.reshape(-1, 160)
    lost = ~packets.any(axis=1)
    assert lost.mean() == pytest.approx(0.3, abs=0.03)
    assert np.array_equal(packets[~lost], clean.samples.reshape(-1, 160)[~lost])


@pytest.mark.parametrize("rate", [0.5, 0.8, 1.25, 2])
def test_time_stretch_changes_the_duration_and_not_the_pitch(rate):
    stretched = distorted(f"time_stretch:rate={rate}", sine())
    assert stretched.duration_s == pytest.approx(2 / rate, abs=1e-3)
    assert pitch_hz(stretched) == pytest.approx(440, rel=0.01)
    last_tenth = stretched.samples[-len(stretched.samples) // 10 :]
    assert decibels(last_tenth, sine().samples) > -2


@pytest.mark.parametrize("semitones", [-12, -4, 4, 12])
def test_pitch_shift_changes_the_pitch_and_not_the_timing(semitones):
    half_silent = Audio(np.pad(sine(seconds=1).samples, (0, RATE)), RATE)
    shifted = distorted(f"pitch_shift:semitones={semitones}", half_silent)
    assert pitch_hz(shifted) == pytest.approx(440 * 2 ** (semitones / 12), rel=0.01)
    assert shifted.duration_s == 2
    assert np.flatnonzero(abs(shifted.samples) > 0.1)[-1] / RATE == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("rt60_s", [0.3, 0.6])
def test_a_room_rings_for_its_reverberation_time(rt60_s):
    energy = np.square(distorted(f"reverb:rt60_s={rt60_s}", click()).samples, dtype=float)
    left = np.cumsum(energy[::-1])[::-1]
    five, twenty_five = (np.argmax(left < 10 ** (-db / 10)) / RATE for db in (5, 25))
    assert left[0] == pytest.approx(1, rel=1e-3)
    assert 3 * (twenty_five - five) == pytest.approx(rt60_s, rel=0.2)


def test_a_measured_response_is_applied_as_it_is(tmp_path):
    echo = np.zeros(900)
    echo[[0, 800]] = 0.8, 0.6
    file = write_sound(tmp_path / "hall.wav", Audio.of(echo, RATE))
    heard = distorted(f"reverb:response={file}", click()).samples
    np.testing.assert_allclose(heard[:900], echo, atol=1e-3)


def test_opus_keeps_the_timing_and_loses_more_at_fewer_bits():
    clean = distorted("band_limit", hiss())
    coded = {kbps: distorted(f"opus:kbps={kbps}", clean).samples for kbps in (6, 16, 96)}
    likeness = [np.corrcoef(clean.samples, each)[0, 1] for each in coded.values()]
    assert likeness == sorted(likeness)
    assert likeness[0] < 0.8 < likeness[2] < 1


def test_steps_apply_in_the_order_written():
    assert distorted("gain:db=20+clip:threshold=0.25", sine()).peak == 0.25
    assert distorted("clip:threshold=0.25+gain:db=+20", sine()).peak == 2.5


@pytest.mark.parametrize("name", AUDIO_STEPS)
def test_every_step_changes_sound_and_repeats_exactly(name):
    first, second = (distorted(name, sine(443)).samples for _ in range(2))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, sine(443).samples)


@pytest.mark.parametrize("name", AUDIO_STEPS)
@pytest.mark.parametrize("length", [0, 1, 500])
def test_every_step_leaves_silence_silent(name, length):
    assert distorted(name, Audio.of(np.zeros(length), RATE)).peak < 1e-3
