from pathlib import Path

import numpy as np
import pytest

import orch_sim  # noqa: F401 - it sets up MuJoCo's OpenGL before anything imports it
from orch_common.environments.contract import Scenario
from orch_common.environments.mjcf_sim import MjcfSim
from orch_common.environments.mujoco import MuJoCoEnvironmentAdapter
from orch_common.errors import BadInputError, FaultError
from orch_common.v1 import common_pb2, sim_pb2
from orch_sim.drawing.context import open_gl

PUCK = Path(__file__).resolve().parents[3] / "examples/mujoco/puck.xml"
START = Scenario("s", {"qpos": [0.5, 0.0], "time": 1.0})


def reset(index=0, **fields):
    return sim_pb2.Reset(suite="puck", init_index=index, **fields)


@pytest.mark.parametrize("action", [[1, 0], np.array([1.0, 0.0]), {"ctrl": (1, 0)}])
def test_the_adapter_steps_real_physics(action):
    adapter = MuJoCoEnvironmentAdapter.from_xml_path(PUCK, substeps=10)
    first = adapter.reset(START)
    step = adapter.step(action, START)
    assert first["qpos"].tolist() == [0.5, 0]
    assert step.next_state["qvel"] == pytest.approx([0.1, 0], abs=0.002)  # 1 N, 1 kg, 0.1 s
    assert (step.metrics["time"], step.info["mujoco"]["step_index"]) == (pytest.approx(1.1), 10)
    assert adapter.reset(START)["qvel"].tolist() == [0, 0]


def test_hooks_see_positions_as_the_step_left_them():
    def lag(model, data, scenario, step_index):
        return {"lag": data.body("puck").xpos[0] - data.qpos[0]}

    adapter = MuJoCoEnvironmentAdapter.from_xml_path(PUCK, metrics_from_step=lag)
    adapter.reset(START)
    assert adapter.step([2, 0], START).metrics == {"lag": 0}


def test_wrong_sizes_are_named():
    adapter = MuJoCoEnvironmentAdapter.from_xml_string(PUCK.read_text())
    with pytest.raises(BadInputError, match="qpos must be 2 numbers"):
        adapter.reset(Scenario("s", {"qpos": [1]}))
    with pytest.raises(BadInputError, match="action must be 2 numbers"):
        adapter.step(1.0, START)


def test_a_simulation_that_blows_up_is_an_error_not_a_fresh_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes a log there
    adapter = MuJoCoEnvironmentAdapter.from_xml_path(PUCK)
    for _ in range(2):  # with no reset between, as a user's own reset hook may leave it
        adapter.data.qvel[0] = 1e30
        with pytest.raises(FaultError, match="unstable"):
            adapter.step([0, 0], START)


def test_a_start_depends_on_its_index_and_seed_alone():
    sim = MjcfSim(PUCK, noise=0.2)
    hashes = [
        sim.reset(each).started.start_hash for each in (reset(), reset(1), reset(seed=1), reset())
    ]
    assert len(set(hashes)) == 3
    assert hashes[0] == hashes[3]


def test_without_noise_the_keyframes_are_the_only_starts():
    sim = MjcfSim(PUCK)
    assert sim.reset(reset()).started.snapshot.observation.state.tolist() == [0.6, 0.6, 0, 0]
    with pytest.raises(BadInputError, match="1 starts"):
        sim.reset(reset(1))


def test_a_chunk_stops_at_the_goal():
    episode = MjcfSim(PUCK, goal=("puck", "target")).reset(reset())
    transitions = episode.step([np.array([-1.0, -1.0])] * 500)
    assert 100 < len(transitions) < 130
    assert episode.finish().verdict == sim_pb2.VERDICT_SUCCESS


def test_a_changed_model_is_another_simulator(tmp_path):
    (heavier := tmp_path / "puck.xml").write_text(PUCK.read_text().replace('mass="1"', 'mass="2"'))
    first, again, other = (MjcfSim(each).describe().identity for each in (PUCK, PUCK, heavier))
    assert first == again != other


def test_bad_options_name_the_cause(tmp_path):
    with pytest.raises(BadInputError, match="Did you mean 'target'"):
        MjcfSim(PUCK, goal=("puck", "targt"))
    with pytest.raises(BadInputError, match="cannot load"):
        MjcfSim(tmp_path / "gone.xml")


@pytest.mark.opengl
def test_a_stored_state_is_drawn_as_the_policy_saw_it():
    sim, start = MjcfSim(PUCK, open_gl=open_gl), reset(cameras=[common_pb2.Camera(name="top")])
    episode = sim.reset(start)
    first, last = episode.started.snapshot, episode.step([np.array([-2.0, 0.0])] * 50)[-1].snapshot
    episode.close()
    drawn = list(sim.render(start, [first.sim_state, last.sim_state]))
    assert drawn == [first.observation.images, last.observation.images]
    assert drawn[0] != drawn[1]
