"""The scripted service in real physics, on starts that it was tuned on."""

import json
from collections import Counter

import numpy as np
import pytest

import orch
from orch.launch.servers import Servers
from orch.plan.targets import Target
from tests import support
from tests.scripted.other_tasks import Untold, write_swapped_suite
from tests.support import rows

SUITES = {"robosuite": 6} | dict.fromkeys(
    ["libero_spatial", "libero_object", "libero_goal", "libero_10"], 10
)
MILK = {"suite": "libero_object", "tasks": "7", "episodes": 1, "max_steps": 200}


class Episode:
    def __init__(self, run):
        (self.row,), self.steps = rows(run), rows(run, "steps")
        self.actions = np.array([step["action"] for step in self.steps])
        self.debug = [json.loads(step["debug_json"] or "{}") for step in self.steps]

    def path(self, name):
        objects = (each for step in self.steps for each in step["objects"])
        return np.array([each["position"] for each in objects if each["name"] == name])

    def lifts(self, name):
        """How many times it rose above 5 cm."""
        heights = self.path(name)[:, 2]
        return int((np.diff((heights > heights[0] + 0.05).astype(int)) == 1).sum())

    def distance_to_basket(self, name):
        return np.linalg.norm((self.path(name) - self.path("basket_1"))[-1, :2])


@pytest.fixture(scope="module")
def every_task(tmp_path_factory):
    run = tmp_path_factory.mktemp("every_task")
    support.orch("sweep", "--suite", ",".join(SUITES), "--episodes", 1, "--out", run)
    return run


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Plays one episode of putting the milk in the basket."""
    with Servers(orch.Progress()) as servers:
        sim = servers.sim(Target("service", "sim"), workers=1)

        def call(wrap=lambda policy: policy, max_steps=MILK["max_steps"], **options):
            run = tmp_path_factory.mktemp("milk")
            policy = servers.policy(Target("service", "scripted", options=options))
            servers.wait()
            settings = MILK | {"sim": sim, "policy": wrap(policy), "max_steps": max_steps}
            orch.sweep(orch.Progress(), out=run, **settings)
            episode = Episode(run)
            fired = [each["fault_fired"] for each in episode.debug if "fault_fired" in each]
            assert fired == ([options["fault"]] if "fault" in options else [])
            return episode

        yield call


def test_it_does_nearly_every_task(every_task):
    episodes = rows(every_task)
    assert Counter(row["suite"] for row in episodes) == SUITES
    failures = Counter(row["suite"] for row in episodes if row["status"] != "success")
    # Contacts are chaotic, so another processor's rounding may lose the odd episode.
    assert failures.total() <= 2, failures


def test_every_grounding_names_what_the_goal_does(every_task):
    firsts = {row["episode_id"]: row for row in rows(every_task, "steps") if row["step"] == 0}
    for row in rows(every_task):
        first = firsts[row["episode_id"]]
        targets = {step["target"] for step in json.loads(first["debug_json"])["grounding"]}
        wanted = {goal["arguments"][0] for goal in first["goals"] if not goal["met"]}
        assert wanted <= targets, row["instruction"]


def test_it_does_another_task_when_told_to(tmp_path):
    suites = [
        write_swapped_suite(tmp_path / f"other_{name}", f"libero_{name}")
        for name in ("spatial", "object", "goal")
    ]
    summary = orch.sweep(
        orch.Progress(),
        sim_option={"bddl": ",".join(map(str, suites))},
        suite=",".join(folder.name for folder in suites),
        tasks="0,5",
        episodes=1,
        out=tmp_path / "run",
    )
    assert summary.tally.successes == 6


def test_with_a_blank_instruction_it_does_nothing(play):
    episode = play(Untold, max_steps=50)
    assert episode.row["status"] == "failure"
    assert episode.debug[0]["reason"] == "the instruction is blank"
    assert not episode.actions[:, :6].any()


def test_it_succeeds_despite_some_noise(play):
    episode = play(noise="0.1")
    assert episode.row["success"]
    assert np.abs(np.diff(episode.actions[:, 3])).mean() > 0.05


def test_wrong_object_puts_something_else_in_the_basket(play):
    episode = play(fault="wrong_object")
    names = [each["name"] for each in episode.steps[0]["objects"]]
    (moved,) = (name for name in names if name.endswith("_1") and episode.lifts(name))
    assert moved != "milk_1"
    assert episode.distance_to_basket(moved) < 0.06


def test_closes_early_never_lifts_it(play):
    episode = play(fault="closes_early")
    assert episode.actions[:, 6].max() == 1
    assert episode.lifts("milk_1") == 0


def test_drops_lifts_it_once_and_fails(play):
    episode = play(fault="drops")
    assert (episode.lifts("milk_1"), episode.row["success"]) == (1, False)


def test_drops_and_recovers_grasps_it_again(play):
    episode = play(fault="drops_and_recovers", max_steps=280)
    assert (episode.lifts("milk_1"), episode.row["success"]) == (2, True)


def test_misplaces_sets_it_down_beside_the_basket(play):
    episode = play(fault="misplaces")
    assert not episode.row["success"]
    assert 0.1 < episode.distance_to_basket("milk_1") < 0.25


def test_freezes_moves_and_then_stops(play):
    motion = play(fault="freezes", max_steps=60).actions[:, :6]
    assert motion[:8].any()
    assert not motion[40:].any()


def test_wrong_scales_saturate_or_shrink_the_actions(play):
    large, small = (play(fault=name, max_steps=30).actions for name in ("saturated", "near_zero"))
    assert (np.abs(large[:, :3]) == 1).mean() > 0.8
    assert 0 < np.abs(small[:, :6]).max() < 0.01


def test_gripper_faults_never_lift_it(play):
    inverted, constant = (
        play(fault=f"{kind}_gripper", max_steps=70) for kind in ("inverted", "constant")
    )
    assert inverted.actions[0, 6] == 1
    assert set(constant.actions[:, 6]) == {-1}
    assert inverted.lifts("milk_1") == constant.lifts("milk_1") == 0
