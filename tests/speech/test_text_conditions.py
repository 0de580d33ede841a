"""How conditions are written, what the text ones do, and the form that the policy is sent."""

import pytest

from orch import BadInputError
from orch.speech.conditions import PANELS, parse_perturbations
from orch.speech.controls import wrong_instruction
from orch.speech.words import in_form_of, words
from tests.speech.sounds import perturbation

SENTENCE = "put the bowl on the stove"


def test_disfluency_doubles_words_at_its_rate():
    assert perturbation("disfluency:rate=1").reword("put it, now", "") == "put put it it, now now"
    said = perturbation("disfluency:rate=0.2").reword("word " * 2000, "")
    assert len(words(said)) == pytest.approx(2400, abs=60)


def test_fillers_come_before_words():
    assert perturbation("filler:rate=1,fillers=well").reword("put it", "") == "well put well it"
    said = words(perturbation("filler:rate=0.15,fillers=um/er").reword("word " * 2000, ""))
    assert (said.count("um"), said.count("er")) == pytest.approx((150, 150), abs=40)


def test_accent_swaps_whole_words_only():
    assert perturbation("accent_subst:rate=1").reword("The other tomato", "") == "da other tomato"
    assert perturbation("accent_subst:rate=1,swaps=on:ahn").reword("on one", "") == "ahn one"


def test_paraphrases_are_drawn_from_the_instructions_own(tmp_path):
    file = tmp_path / "other, words.csv"
    file.write_text(f"instruction,paraphrase\n{SENTENCE},one\n{SENTENCE.title()}.,two\nstop,halt")
    reword = perturbation(f"paraphrase:file={file}").reword
    assert {reword(SENTENCE, str(seed)) for seed in range(20)} == {"one", "two"}
    with pytest.raises(BadInputError, match="no paraphrase of 'go'"):
        reword("go", "")


@pytest.mark.parametrize("panel", PANELS)
def test_a_panel_is_its_members_after_clean_speech(panel):
    assert [each.label for each in parse_perturbations([panel])] == ["clean", *PANELS[panel]]


@pytest.mark.parametrize(
    "written",
    [
        "hall=reverb+additive_noise:snr_db=5",
        " hall= reverb + additive_noise: snr_db = 5.0 ",
        {"hall": "reverb+additive_noise:snr_db=5"},
        {"hall": ["reverb", "additive_noise:snr_db=5"]},
        {"hall": [{"reverb": None}, {"additive_noise": {"snr_db": 5}}]},
    ],
)
def test_a_chain_means_the_same_however_it_is_written(written):
    found = perturbation(written)
    assert (found.label, [link.name for link in found.chain]) == (
        "hall",
        ["reverb", "additive_noise"],
    )
    assert found.chain[1].options == {"snr_db": 5, "noise": "white"}


def test_a_step_in_a_config_is_named_as_on_the_command_line():
    assert perturbation({"additive_noise": {"snr_db": -5}}).label == "additive_noise:snr_db=-5"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["aditive_noise"], "Did you mean 'additive_noise'"),
        (["additive_noise:snr=0"], "Did you mean 'snr_db'"),
        (["additive_noise:snr_db=loud"], "must be a number"),
        (["additive_noise:snr_db=nan"], "snr_db is from -40 to 100"),
        (["additive_noise:noise=pink"], "white, babble, or a sound file"),
        (["additive_noise=5"], "additive_noise:OPTION=VALUE"),
        (["additive_noise:5"], "KEY=VALUE"),
        (["band_limit:low_hz=4000"], "below high_hz"),
        (["reverb:response=missing.wav"], "not a file"),
        (["reverb:response=hall.wav,rt60_s=1"], "has its own rt60_s"),
        (["reverb:rt60_s=60"], "rt60_s is from"),
        (["paraphrase"], "'file' is required"),
        (["channel+reverb"], "panel"),
        (["a=gain", "a=clip"], "Two different conditions are called 'a'"),
        (["clean=gain"], "Two different conditions are called 'clean'"),
        ([""], "Unknown condition"),
    ],
)
def test_a_wrong_condition_is_refused_by_name(given, message):
    with pytest.raises(BadInputError, match=message):
        parse_perturbations(given)


@pytest.mark.parametrize(
    ("instruction", "transcript", "sent"),
    [
        (SENTENCE, " Put the bowl, on the stove.", SENTENCE),
        (SENTENCE, "Put the Ball on the stove!", "put the ball on the stove"),
        (
            "Open drawer 2 of Anna's desk.",
            "open door two of anna\u2019s desk",
            "Open door 2 of Anna's desk.",
        ),
        ("OPEN IT", "Close it.", "CLOSE IT"),
        ("move it 2.5 cm", "Move it 3.5 cm.", "move it 3.5 cm"),
        ("öffne die tür", "Öffne die Uhr.", "öffne die uhr"),
        ("Open it.", "...", ""),
    ],
)
def test_a_transcript_is_put_into_the_benchmarks_form(instruction, transcript, sent):
    assert in_form_of(instruction, transcript) == sent


def test_the_wrong_instruction_is_never_the_right_one():
    suite = ["open it", "Open it.", "close it"]
    assert [wrong_instruction(suite, n) for n in range(3)] == ["close it", "close it", "open it"]
    assert wrong_instruction(["open it"], 0) == "wave to the camera"
