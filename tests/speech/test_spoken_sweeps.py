"""Sweeps with speech, on the toy simulator and the tone codec."""

import json
import os
from collections import Counter

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import orch
from orch.launch.compose import Container
from orch.speech import setup
from orch.speech.sound import read_sound
from orch.speech.tones import ToneRecogniser, ToneSpeaker
from orch_common.errors import UnavailableError
from orch_common.speech import AsrServicer, TtsServicer
from tests import support
from tests.speech.talkers import Beeper, Muddled, Obedient
from tests.support import rows, serving
from tests.toy import LineSim

MUDDLED, BEEPER = "tests.speech.talkers:Muddled", "tests.speech.talkers:Beeper"
NOISE = "additive_noise:snr_db=-12"
TOY = ["--sim", "tests.toy:LineSim", "--policy", "tests.speech.talkers:Obedient"]


def without_reuse(found):
    return [row | {"reused_from": None} for row in found]


def test_true_text_clean_speech_and_both_controls_run_on_the_same_starts(sweep):
    run = sweep(speech=NOISE, tasks=1, episodes=1)
    sent = {row["condition"]: row["instruction"] for row in rows(run)}
    assert sent.pop(f"{NOISE}@tone@tone") is not None
    assert sent == {
        "text": "go to mark 1",
        "clean@tone@tone": "go to mark 1",
        "blank": "",
        "wrong": "go to mark 2",
    }
    assert len({(row["start_hash"], row["policy_seed"]) for row in rows(run)}) == 1


def test_the_instruction_column_is_what_the_policy_was_sent(sweep):
    policy = Obedient()
    run = sweep(policy=policy, speech=NOISE, asr=MUDDLED, reuse=False)
    stored = [(row["task_id"], row["init_index"], row["instruction"]) for row in rows(run)]
    assert Counter(stored) == Counter(policy.told)
    clean = next(row for row in rows(run) if row["perturbation"] == "clean")
    assert (clean["transcript"], clean["instruction"]) == ("Go to park 0.", "go to park 0")


def test_an_export_holds_neither_controls_nor_copies(sweep, tmp_path):
    run = sweep(speech="clean", tasks=1, episodes=1)
    orch.export(run, tmp_path / "set", cameras=[])
    listed = pq.read_table(tmp_path / "set/meta/episodes")["orch_episode_id"].to_pylist()
    assert listed == [row["episode_id"] for row in rows(run) if row["condition"] == "text"]


def test_the_stored_sound_is_what_was_recognised(sweep):
    run = sweep(speech="filler:rate=0.5+packet_loss")
    spoken = [row for row in rows(run) if row["utterance"]]
    assert len({row["spoken_text"] for row in spoken}) > 3
    for row in spoken:
        audio = read_sound(run / "audio" / f"{row['utterance']}.wav", 30)
        assert ToneRecogniser().transcribe(audio).text == row["transcript"]


def test_reuse_gives_the_same_rows_and_steps_as_running_everything(sweep):
    policy, speech = Obedient(), ["noise_ladder", "filler"]
    reused, whole = sweep("a", policy=policy, speech=speech), sweep("b", speech=speech, reuse=False)
    assert without_reuse(rows(reused)) == rows(whole)
    assert rows(reused, "steps") == rows(whole, "steps")
    played = {row["episode_id"] for row in rows(reused) if not row["reused_from"]}
    assert len(policy.told) == len(set(policy.told)) == len(played) < len(rows(whole)) * 0.7
    assert {row["reused_from"] for row in rows(reused)} - {None} <= played


def test_nothing_is_reused_unless_both_sides_are_determined_by_the_seed(sweep):
    class Drifting(LineSim):
        def describe(self):
            described = super().describe()
            described.deterministic = False
            return described

    for run in (sweep("a", policy=Obedient(deterministic=False)), sweep("b", sim=Drifting())):
        assert {row["reused_from"] for row in rows(run)} == {None}


def test_an_episode_does_not_depend_on_what_else_is_run(sweep):
    whole = rows(sweep("a", speech=[NOISE, "packet_loss"]))
    alone = rows(sweep("b", speech=NOISE, tasks=2, first_episode=3, episodes=1))
    assert all(row in without_reuse(whole) for row in without_reuse(alone))


def test_takes_and_the_seed_decide_which_episodes_share_a_sound(sweep):
    def sounds(name, **settings):
        found = rows(sweep(name, speech=NOISE, tasks=0, takes=2, **settings))
        return [row["utterance"] for row in found if row["perturbation"] == NOISE]

    first = sounds("a")
    assert first[:2] == first[2:]
    assert len({*first, *sounds("b", seed=8)}) == 4


def test_resuming_fills_in_a_copy_whose_source_is_already_stored(sweep):
    run = sweep(speech=NOISE)
    before = rows(run), rows(run, "steps")
    for file in run.glob("*/*.parquet"):
        pq.write_table(pq.read_table(file).filter(pc.field("condition") != "clean@tone@tone"), file)
    assert len(rows(run)) == 48
    sweep(speech=NOISE, resume=True)
    assert (rows(run), rows(run, "steps")) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"speech": "loud=gain:db=3"}, "perturbation loud was"),
        ({"takes": 3}, "takes was 10, is now 3"),
        ({"asr_option": {"build": "2"}}, "recogniser Muddled: code was '1', is now '2'"),
    ],
)
def test_resuming_with_other_speech_is_refused(sweep, change, message):
    settings = {"speech": "loud=gain:db=6", "asr": MUDDLED, "episodes": 1}
    sweep(**settings)
    with pytest.raises(orch.BadInputError, match=message):
        sweep(**settings | change, resume=True)


def test_the_cache_goes_by_content_and_by_every_setting(sweep, own_cache):
    names = iter("abcdef")

    def work(**settings):
        Beeper.calls = Muddled.calls = 0
        sweep(next(names), voice=BEEPER, asr=MUDDLED, tasks=0, **settings)
        return Beeper.calls, Muddled.calls

    assert work() == (2, 2)
    assert work() == (0, 0)
    assert work(speech="gain:db=-1") == (0, 1)  # the mute voice sounds as it did
    assert work(speech="gain:db=-2") == (0, 1)
    assert work(asr_option={"heard_as": "bark"}) == (0, 2)
    for file in own_cache.glob("speech/*/*/*"):
        file.write_bytes(file.read_bytes()[:-4])
    assert work() == (2, 2)


def test_running_servers_can_speak_and_listen_and_a_lost_call_is_made_again(sweep):
    class Flaky(ToneRecogniser):
        losses = iter([True])

        def transcribe(self, audio):
            if next(self.losses, False):
                raise UnavailableError("a worker died")
            return super().transcribe(audio)

    with serving(TtsServicer(ToneSpeaker())) as tts, serving(AsrServicer(Flaky())) as asr:
        remote = sweep("a", speech=NOISE, voice=tts, asr=asr)
    assert rows(remote) == rows(sweep("b", speech=NOISE))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"asr": "tiny"}, "work only with each other"),
        ({"voice": "en_US-john-medium"}, "work only with each other"),
        ({"voice": "tones"}, "Did you mean 'tone'"),
        ({"asr": ["tone", "tone=tone"]}, "Two recognisers are called 'tone'"),
        ({"asr": "tests.toy:Walker"}, "is not an orch.Recogniser"),
        ({"asr": MUDDLED, "asr_option": {"wurd": "x"}}, "Did you mean 'word'"),
    ],
)
def test_wrong_front_ends_are_refused_before_anything_is_written(
    sweep, settings, message, tmp_path
):
    with pytest.raises(orch.BadInputError, match=message):
        sweep(**settings)
    assert not (tmp_path / "run").exists()


def test_a_dry_run_names_the_conditions_and_starts_nothing(own_cache):
    plan = orch.preview(suite="libero_goal", speech="additive_noise:snr_db=-5").plan
    assert plan.conditions[3:] == (
        "clean@en_US-ljspeech-medium@whisper-base",
        "additive_noise:snr_db=-5@en_US-ljspeech-medium@whisper-base",
    )
    assert not own_cache.exists()


@pytest.mark.parametrize(
    ("settings", "name", "uses_container"),
    [
        ({}, "whisper-tiny", True),
        ({"asr": "openai/whisper-tiny"}, "whisper-tiny", True),
        ({"asr": "openai/whisper-small"}, "whisper-small", False),
        ({"asr": "openai/whisper-tiny", "asr_option": "beam_size=5"}, "whisper-tiny", False),
    ],
)
def test_the_asr_container_is_used_only_for_what_it_holds(
    settings, name, uses_container, monkeypatch
):
    slot = Container(
        "1", "asr", "127.0.0.1:1", "orch-asr", "running", 0, "model=openai/whisper-tiny"
    )
    monkeypatch.setattr(setup, "find_containers", lambda: {"asr": slot})
    [found] = setup.SpeechSetup.of(orch.SweepConfig.of({"speech": "clean"} | settings)).recognisers
    assert (found.label, found.source == slot.address) == (name, uses_container)


def test_plug_ins_are_listed_and_used_from_a_config(tmp_path, own_cache):
    package = tmp_path / "mine-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[orch.conditions]\ncut_short = tests.speech.talkers:CutShort\n"
        f"[orch.recognisers]\nmuddled = {MUDDLED}\n[orch.voices]\nbeeper = {BEEPER}\n"
        "[orch.metrics]\nletters = tests.speech.talkers:letters_sent\n"
    )
    (tmp_path / "sweep.yaml").write_text(
        "speech:\n  - half:\n      - cut_short: {keep: 0.45}\nasr: muddled\nvoice: beeper\n"
    )
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{support.ROOT}"}
    listed = json.loads(support.orch("list", "--json", env=env).stdout)
    assert "switched off early. Options: keep=0.5" in listed["conditions"]["cut_short"]
    assert {"muddled", "beeper", "letters"} <= {
        name for kind in list(listed.values())[1:] for name in kind
    }
    flags = ["--config", tmp_path / "sweep.yaml", "--out", tmp_path / "run", "--json"]
    [policy] = json.loads(support.orch("sweep", *TOY, *flags, env=env).stdout)["speech"]["policies"]
    letters = {score["condition"]: score["custom"]["letters"] for score in policy["scores"]}
    assert letters["half@loud@muddled"] == len("go to")
