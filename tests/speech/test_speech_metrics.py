"""The figures, against cases that can be worked out by hand."""

import json
import shutil
from dataclasses import fields, replace

import numpy as np
import pytest

import orch
from orch.analyse.latency import latencies
from orch.analyse.rates import exact_interval
from orch.analyse.speech.attribution import Stage, blame, word_costs
from orch.analyse.speech.hearing import Edits, character_edits, keyword_recall, word_edits
from orch.analyse.speech.motion import distance
from orch.analyse.speech.slots import literal_grounding, slot_f1
from orch.analyse.speech.trials import Trial
from orch.analyse.speech.uncertainty import success_change, success_interval, wer_interval
from orch.present.speech import warnings
from orch.speech.words import in_form_of
from tests import support
from tests.speech.talkers import Obedient
from tests.toy import Walker

TRUE = "put the bowl on the stove"
MEANT, OTHER = (("target", "bowl"),), (("target", "plate"),)
MUDDLED = "tests.speech.talkers:Muddled"


def trial(heard=TRUE, said=TRUE, success=False, **more):
    texts = {"true_instruction": TRUE, "spoken_text": said, "transcript": heard}
    given = texts | {"instruction": in_form_of(TRUE, heard), "success": success} | more
    return Trial(**dict.fromkeys(field.name for field in fields(Trial)) | given)


def test_errors_are_counted_on_words_not_on_their_form():
    assert word_edits("open drawer 2", "Open, drawer two!") == Edits(0, 0, 0, 3)
    assert word_edits(TRUE, "Now put the ball on stove.") == Edits(1, 1, 1, 6)
    assert word_edits(TRUE, "") == Edits(0, 0, 6, 6)
    assert character_edits("the bowl", "The ball.") == Edits(2, 0, 0, 8)


def test_keyword_recall_overlooks_articles_but_not_prepositions():
    assert keyword_recall(TRUE, "put a bowl on stove") == 1
    assert keyword_recall(TRUE, "put the bowl in the stove") == 3 / 4


def test_slots_are_cut_from_the_text_where_the_policy_does_not_report_them():
    assert literal_grounding("turn on the stove and put the moka pot on it") == (
        *(("verb", "turn on"), ("target", "stove")),
        *(("verb", "put"), ("target", "moka pot"), ("relation", "on")),
    )
    true = literal_grounding(TRUE)
    assert slot_f1([(true, literal_grounding("um put put the ball on the stove"))]) == 3 / 4
    assert slot_f1([(true, literal_grounding("put the bowl"))]) == 2 / 3


@pytest.mark.parametrize(
    ("spoken", "control", "stage"),
    [
        (trial("put the ball on the stove", success=True), trial(success=True), None),
        (trial("put the ball on the stove"), trial(success=True), "recognition"),
        (trial("do not put the bowl on the stove"), trial(success=True), "recognition"),
        (trial(""), trial(success=True), "recognition"),
        (trial("put a bowl on the stove"), trial(success=True), "grounding"),
        (trial("heat the dish", said="heat the dish"), trial(success=True), "grounding"),
        (trial("Put the bowl on the stove."), trial(success=True), "policy"),
        (trial("put the ball on the stove"), trial(), "policy"),
        (trial("ball", grounding=MEANT), trial(success=True, grounding=MEANT), "policy"),
        (trial("ball", grounding=OTHER), trial(success=True, grounding=MEANT), "recognition"),
        (trial(grounding=()), trial(grounding=()), "grounding"),
        (trial("ball"), None, "unknown"),
    ],
)
def test_a_lost_episode_is_put_down_to_one_stage(spoken, control, stage):
    assert blame(spoken, control) == stage


def test_a_lost_episode_is_shared_among_its_misheard_keywords():
    judged = [
        (trial("put a ball on the stone"), Stage.RECOGNITION),
        (trial("put the ball on the stove"), Stage.RECOGNITION),
        (trial("foot the bowl on the stove"), None),
    ]
    assert [tuple(vars(cost).values()) for cost in word_costs(judged)] == [
        ("bowl", 3, 2, 1.5, ("ball",)),
        ("stove", 3, 1, 0.5, ("stone",)),
        ("put", 3, 1, 0.0, ("foot",)),
    ]


def test_repeating_an_utterance_adds_no_certainty():
    once = [trial(TRUE[: 5 * n], success=n < 7, utterance=str(n)) for n in range(10)]
    assert success_interval(once * 50) == pytest.approx(exact_interval(7, 10), abs=0.01)
    assert wer_interval(once * 50) == pytest.approx(wer_interval(once))
    pairs = [(replace(each, success=True), each) for each in once]
    assert success_change(pairs * 50).p_value > 0.05


def test_intervals_cover_and_tests_stay_quiet_when_utterances_decide_outcomes():
    random, covered, alarms, runs = np.random.default_rng(0), 0, 0, 100
    for _ in range(runs):
        sides = [
            [
                trial(success=bool(random.random() < chance), utterance=str(n))
                for n, chance in enumerate(random.beta(0.4, 0.1, 12))
                for _ in range(8)
            ]
            for _ in range(2)
        ]
        low, high = success_interval(sides[0])
        covered += low <= 0.8 <= high
        alarms += success_change(list(zip(*sides, strict=True))).p_value < 0.05
    assert covered >= 0.95 * runs
    assert alarms <= 0.07 * runs


def test_warping_matches_the_plain_recurrence():
    one, other = (np.random.default_rng(n).normal(size=(n, 3)) for n in (7, 11))
    table = np.full((8, 12), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(7, 11):
        before = min(table[i, j], table[i, j + 1], table[i + 1, j])
        table[i + 1, j + 1] = np.linalg.norm(one[i] - other[j]) + before
    assert distance(one, other) == pytest.approx(
        (np.mean((one - other[:7]) ** 2), table[7, 11] / 18)
    )
    assert distance(one, np.repeat(one, 2, axis=0)).dtw == pytest.approx(0, abs=1e-12)


@pytest.fixture
def misheard(sweep):
    """One recogniser hears task 1 as task 2. Start 3 defeats the policy whatever it is told."""
    return sweep(
        policy={"obedient": Obedient(reports=True, stuck_at=3), "deaf": Walker(2)},
        speech=["packet_loss:loss_rate=1", "gain:db=0", "disfluency:rate=1"],
        asr=["tone", f"bad={MUDDLED}"],
        asr_option={"bad.word": "1", "bad.heard_as": "2"},
    )


def test_a_sweeps_figures_follow_from_its_episodes(misheard):
    obedient, deaf = orch.analyse_speech(misheard).policies
    scores = {(score.perturbation, score.recogniser): score for score in obedient.scores}
    clean, silent = scores["clean", "bad"], scores["packet_loss:loss_rate=1", "bad"]
    assert (clean.success.rate, clean.change.difference) == (0.5, -0.25)
    assert clean.wer == Edits(4, 0, 0, 48)
    assert (clean.slot_f1, clean.exact_match) == pytest.approx((5 / 6, 2 / 3))
    assert list(clean.lost_to.values()) == [3, 0, 3, 0]
    assert clean.action_mse == pytest.approx(3 * 0.5 / 12)
    assert silent.sensitivity == pytest.approx(0.5 / (1 - 1 / 12))
    assert list(scores["disfluency:rate=1", "tone"].lost_to.values()) == [0, 9, 3, 0]
    changed = {name: s.sound_changed for (name, heard_by), s in scores.items() if heard_by == "bad"}
    assert list(changed.values()) == [0, 1, 0, 1]
    best = obedient.recognisers[0]
    assert (best.recogniser, best.mean_drop, best.max_drop) == ("tone", 0.5, 0.75)
    duel = obedient.duels[0]
    assert (duel.wer.difference, duel.success.difference) == pytest.approx((1 / 12, -0.25))
    assert obedient.words[0].word == "one"
    assert (obedient.ignores_language, deaf.ignores_language) == (False, True)


def test_actions_can_be_measured_against_a_policy_or_demonstrations(misheard, sweep):
    shown = sweep("shown", policy=Walker(3), voice=[], asr=[], episodes=1)
    for reference, gap in ((None, 0), ("obedient", None), (shown, 1)):
        score = orch.analyse_speech(misheard, reference).policies[1].scores[0]
        expected = (9 * 1 + 3 * 4) / 12 if gap is None else gap
        assert score.action_mse == pytest.approx(expected / 2)
    with pytest.raises(orch.BadInputError, match="Did you mean 'deaf'"):
        orch.analyse_speech(misheard, "deef")
    with pytest.raises(orch.BadInputError, match="has no speech"):
        orch.analyse_speech(shown)


def test_the_command_warns_of_a_policy_that_ignores_language(misheard):
    printed = support.orch("speech", misheard).stdout
    assert "deaf often succeeds with a blank or wrong instruction" in printed
    assert "obedient often" not in printed
    assert "not speech" in printed


def test_the_report_carries_speech_in_every_format(sweep, tmp_path):
    run = sweep(speech="noise_ladder", asr=MUDDLED, asr_option={"word": "1", "heard_as": "<b>x"})
    for form in ("html", "markdown", "json"):
        orch.report(run, format=form, out=tmp_path / f"report.{form}", videos=0)
    page = (tmp_path / "report.html").read_text()
    assert "Success against noise" in page
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert page.count("<audio") == len(list(tmp_path.glob("report_files/*.wav"))) == 3 + 7 * 12
    assert "mishearing cost most" in (tmp_path / "report.markdown").read_text()
    assert '"sensitivity"' in json.dumps(json.loads((tmp_path / "report.json").read_text()))


@pytest.mark.heavy
def test_a_browser_plays_the_sound_beside_a_transcript(sweep, tmp_path):
    from playwright.sync_api import sync_playwright

    orch.report(sweep(speech="noise_ladder"), out=tmp_path / "my report.html", videos=0)
    play = "async audio => { audio.muted = true; await audio.play(); return audio.duration }"
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=chromium, timeout=300_000).new_page()
        page.set_default_timeout(120_000)
        page.goto((tmp_path / "my report.html").as_uri())
        page.click("h1")
        row = page.locator(".utterances tbody tr").first
        assert "go to mark 0" in row.inner_text()
        assert row.locator("audio").evaluate(play) == pytest.approx(12 * 0.04)


def test_a_reused_episode_adds_no_latencies(sweep):
    run = sweep(speech="gain:db=0")
    played = [row for row in support.rows(run) if not row["reused_from"]]
    assert len(played) < len(support.rows(run))
    calls = [each.calls for each in latencies(orch.Run(run))]
    assert calls == [sum(row["num_steps"] for row in played)] * 2


def test_errors_under_speech_are_counted_either_way(sweep):
    def fragile(seen):
        if seen.start.init_index == 1 and not seen.instruction:
            raise ValueError("no words")
        return [9, 0]

    run = sweep(policy=fragile, speech="clean", tasks=0)
    (policy,) = orch.analyse_speech(run).policies
    assert policy.incomplete == {"blank": (0.75, 1.0)}
    assert "success is: blank 75.0-100.0%" in next(warnings(policy))
