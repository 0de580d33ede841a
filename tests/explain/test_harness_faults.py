import numpy as np
import pytest

import orch
from orch.analyse.faults import ADVICE, Fault
from orch.analyse.labels import Labeller
from orch.progress import Progress
from tests.explain.injection import CAMERA, BrokenCamera
from tests.explain.tabletop import PLACES, TOP, Moves, Player, Tabletop, placing


class Listener(Progress):
    def __init__(self):
        self.said = []

    def say(self, text):
        self.said.append(text)


def with_gripper(command):
    moves = placing()
    moves.actions = [np.append(action[:6], command(action[6])) for action in moves.actions]
    return moves


def saturating():
    return Moves().act([1, -1, -1], 10).act([-1, 1, 1], 200).act([1, 1, -1], 1)


@pytest.mark.parametrize(
    ("fault", "moves"),
    [
        ("saturated_actions", saturating()),
        ("near_zero_actions", placing().scaled([0.02] * 6 + [1])),
        ("inverted_gripper", with_gripper(lambda command: -command)),
        ("constant_gripper", with_gripper(lambda command: -1)),
        ("constant_gripper", with_gripper(lambda command: 1)),
        ("constant_gripper", with_gripper(lambda command: (1 - command) / 2)),
    ],
)
def test_spoilt_actions_are_flagged(play, fault, moves):
    assert play(moves)["harness_faults"] == [fault]


@pytest.mark.parametrize(("fault", "blank"), [("blank_frames", True), ("frozen_frames", False)])
def test_a_broken_camera_is_flagged_even_in_a_success(play, fault, blank):
    row = play(
        None, sim=BrokenCamera(Tabletop(), blank), policy=Player(placing(), cameras=[CAMERA])
    )
    assert (row["success"], row["harness_faults"]) == (True, [fault])


def test_equal_frames_of_a_robot_at_rest_are_not_frozen(play):
    resting = Moves().to("bowl", z=0.1).act([0, 0, 0], 1)
    assert play(None, policy=Player(resting, cameras=[CAMERA]))["harness_faults"] == []


@pytest.mark.parametrize("start", [PLACES["plate"], np.array([0.1, -0.15, TOP + 0.2])])
def test_a_start_that_is_solved_or_still_falling_is_flagged(play, monkeypatch, start):
    moves = placing()
    monkeypatch.setitem(PLACES, "bowl", start)
    assert play(moves)["harness_faults"] == ["bad_start"]


def test_doing_nothing_on_a_misheard_instruction_is_no_fault(play, tmp_path):
    assert play(Moves().act([0, 0, 0], 1))["harness_faults"] == ["near_zero_actions"]
    run = orch.Run(tmp_path / "run")
    [episode] = run.each_episode()
    episode.row["condition"] = "blank"
    Labeller(run.manifest).label(episode)
    assert episode.row["harness_faults"] == []


def warnings(out, *moves):
    listener = Listener()
    orch.sweep(listener, sim=Tabletop(), policy=Player(*moves), tasks=0, episodes=8, out=out)
    return [line for line in listener.said if "set-up" in line]


def test_a_sweep_warns_once_by_its_third_episode(tmp_path):
    [warning] = warnings(tmp_path, with_gripper(lambda command: -command))
    assert "inverted_gripper in 3 of 3 episodes" in warning
    assert ADVICE["inverted_gripper"] in warning


def test_a_policy_that_now_and_then_forgets_to_close_raises_no_warning(tmp_path):
    assert warnings(tmp_path, placing(), placing(), placing(), with_gripper(lambda _: -1)) == []


def test_a_warning_in_blind_trials_does_not_say_whose_they_were(tmp_path):
    class Physical(Tabletop):
        def describe(self):
            description = super().describe()
            description.physical = True
            return description

    inverted, listener = with_gripper(lambda command: -command), Listener()
    policy = {"alpha": Player(inverted), "beta": Player(inverted)}
    orch.sweep(listener, sim=Physical(), policy=policy, tasks=0, episodes=3, out=tmp_path)
    assert [line for line in listener.said if "set-up" in line] == [
        f"Warning, the set-up may be at fault: inverted_gripper. {ADVICE['inverted_gripper']}"
    ]


def test_every_fault_has_advice():
    assert set(ADVICE) == set(Fault)
