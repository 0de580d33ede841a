"""Labels of real MuJoCo episodes whose true cause is known."""

import pytest

import orch
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.progress import Progress
from tests.explain import injection
from tests.support import SHARED

MILK = {"suite": "robosuite", "tasks": 2, "episodes": 1}


@pytest.fixture(scope="module")
def sim():
    with Servers(Progress()) as servers:
        sim = servers.sim(Target("service", "sim"), workers=1)
        servers.wait()
        yield sim


def only_episode(out, **settings):
    orch.sweep(out=out, **MILK, **settings)
    [episode] = orch.Run(out).each_episode()
    return episode


@pytest.mark.parametrize(("fault", "label"), injection.POLICY_FAULTS.items())
def test_an_injected_fault_is_named(sim, tmp_path, fault, label):
    episode = only_episode(tmp_path, sim=injection.Impatient(sim), policy_option={"fault": fault})
    assert (injection.fired(episode), injection.label_of(episode.row)) == (fault, label)


def test_a_clean_success_shows_no_mistake(sim, tmp_path):
    row = only_episode(tmp_path, sim=sim).row
    kinds = [event["kind"] for event in row["events"] if event["kind"] != "release"]
    assert (row["success"], row["harness_faults"]) == (True, [])
    assert kinds == ["reach", "grasp", "lift", "goal_met"]


def test_a_start_left_over_from_another_episode_is_flagged(sim, tmp_path):
    with Servers(Progress()) as servers:
        dropper = servers.policy(Target("service", "scripted", options={"fault": "drops"}))
        servers.wait()
        leaky = injection.LeakyReset(sim, dropper)
        episode = only_episode(tmp_path, sim=leaky, policy="random", max_steps=12)
    assert episode.row["harness_faults"] == ["bad_start"]


@pytest.mark.heavy
@pytest.mark.shared
def test_real_openvla_rollouts_get_the_causes_that_their_frames_show(sim, tmp_path):
    source = {"source": SHARED / "data" / "rollouts" / "openvla.parquet"}
    tasks = {"suite": "libero_spatial", "tasks": "1,5,8", "episodes": 5}
    orch.sweep(sim=sim, policy="replay", policy_option=source, out=tmp_path, **tasks)
    rows = orch.Run(tmp_path).episodes().to_pylist()
    assert not any(row["harness_faults"] for row in rows)
    causes = {
        (r["task_id"], r["init_index"]): r["terminal_failure"] for r in rows if not r["success"]
    }
    # Model-labelled from the frames. (1, 1) and (8, 0) end a hair short of the goal.
    assert causes == {
        (1, 0): "drop_no_recover",
        **dict.fromkeys([(1, 1), (8, 0), (8, 3)], "missed_target"),
        **dict.fromkeys([(5, 1), (5, 3), (5, 4), (8, 4)], "no_grasp"),
    }
