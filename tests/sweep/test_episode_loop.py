import json
import time

import numpy as np
import pytest

import orch
from orch_common.adapter import as_policy
from orch_common.servicers import PolicyServicer, SimServicer
from tests.support import rows, serving
from tests.toy import LineSim, Walker


def test_a_step_holds_the_state_before_its_action(sweep, run):
    sweep(tasks=2, episodes=1)
    steps, [episode] = rows(run, "steps"), rows(run)
    assert [step["state"][0] for step in steps] == [0, 1, 2]
    assert [step["objects"][0]["position"][0] for step in steps] == [0, 1, 2]
    assert [(step["step"], step["done"]) for step in steps] == [(0, False), (1, False), (2, True)]
    assert (episode["final_state"], episode["num_steps"]) == ([3, 3], 3)
    assert episode["final_contacts"] == [{"a": "hand", "b": "target"}]
    assert episode["final_goals"][0]["met"] and not steps[-1]["goals"][0]["met"]


@pytest.mark.parametrize(("speed", "steps", "status"), [(1, 3, "success"), (0, 10, "failure")])
def test_a_chunk_stops_at_success_or_at_the_step_limit(sweep, run, speed, steps, status):
    sweep(policy=lambda observation: [[speed, 0]] * 7, tasks=2, episodes=1)
    assert [(row["num_steps"], row["status"]) for row in rows(run)] == [(steps, status)]


def test_servers_and_local_objects_give_the_same_rows(sweep, run, tmp_path):
    class Looker:
        cameras = ("top",)

        def act(self, seen):
            return orch.Chunk([[seen.images["top"][0, 0, 1] / 4, 0]] * 2, {"at": seen.step})

    sweep(policy=Looker())
    with (
        serving(SimServicer(LineSim())) as sim,
        serving(PolicyServicer(as_policy(Looker()))) as policy,
    ):
        sweep(sim=sim, policy=policy, out=tmp_path / "remote")
    assert len(rows(run)) == 12
    for table in ("episodes", "steps"):
        assert rows(tmp_path / "remote", table) == rows(run, table)


def test_the_logged_instruction_is_the_text_that_the_policy_got(sweep, run):
    sweep(policy=lambda seen: orch.Chunk([[1, 0]], {"heard": seen.instruction}))
    steps = rows(run, "steps")
    assert {step["instruction"] for step in steps} == {f"go to mark {n}" for n in range(3)}
    assert all(json.loads(step["debug_json"])["heard"] == step["instruction"] for step in steps)


@pytest.mark.parametrize("asks", [False, True])
def test_the_scene_goes_only_to_a_policy_that_asks_and_marks_it(sweep, run, asks):
    class Peeker:
        privileged = asks

        def act(self, seen):
            return [float(seen.scene is not None), float(seen.start.HasField("layout"))]

    summary = sweep(policy=Peeker(), episodes=1)
    assert {tuple(step["action"]) for step in rows(run, "steps")} == {(asks, asks)}
    assert all(step["objects"] for step in rows(run, "steps"))
    assert summary.scores[0].privileged == asks


def test_seeds_differ_between_episodes_and_not_between_policies(sweep, run):
    def echo(seen):
        return orch.Chunk([[9, 0]], {"seed": seen.start.seed})

    sweep(policy={"a": echo, "b": echo})
    seeds = {"a": [], "b": []}
    for step in rows(run, "steps"):
        seeds[step["policy"]].append(json.loads(step["debug_json"])["seed"])
    assert seeds["a"] == seeds["b"]
    assert len(set(seeds["a"])) == 12


def test_another_seed_gives_other_actions(sweep, run, tmp_path):
    sweep(policy="random", episodes=1)
    sweep(policy="random", episodes=1, seed=8, out=tmp_path / "other")
    assert rows(run, "steps")[0]["action"] != rows(tmp_path / "other", "steps")[0]["action"]


def test_interleaved_episodes_do_not_share_an_action_queue(sweep, run, tmp_path):
    class Queued:
        def __init__(self):
            self.queue = []

        def act(self, seen):
            time.sleep(0.001)
            if not self.queue:
                self.queue.extend(seen.rng.uniform(0, 1, (3, 2)))
            return self.queue.pop()

    class Serial(LineSim):
        def describe(self):
            description = super().describe()
            description.max_episodes = 1
            return description

    sweep(policy=Queued(), workers=6)
    sweep(policy=Queued(), sim=Serial(), out=tmp_path / "serial")
    assert rows(run, "steps") == rows(tmp_path / "serial", "steps")


def test_start_states_do_not_depend_on_how_a_sweep_is_cut_up(sweep, run, tmp_path):
    sweep(policy="random", policy_option={"chunk": 4})
    sweep(policy="random", tasks=1, first_episode=2, episodes=2, out=tmp_path / "part")
    wanted = [row for row in rows(run) if row["task_id"] == 1 and row["init_index"] >= 2]
    assert rows(tmp_path / "part") == wanted


def test_a_policy_that_changes_its_arrays_cannot_rewrite_the_log(sweep, run):
    def meddle(seen):
        seen.state[1] = -1
        action = seen.memory.setdefault("action", np.zeros(2))
        action[0] += 0.5
        return action

    sweep(policy=meddle, tasks=2, episodes=1)
    logged = [(step["state"][1], step["action"][0]) for step in rows(run, "steps")]
    assert logged == [(3, 0.5), (3, 1), (3, 1.5)]


def test_identical_trajectories_are_not_extra_samples(sweep):
    tally = sweep(sim=LineSim(same_start=True), policy=Walker()).tally
    assert (tally.successes, tally.repeats) == (3, 9)
