import json

import numpy as np
import pytest

import orch
from orch.datasets.frames import dataset_frames
from orch_common import panda
from tests.datasets import builders as make
from tests.datasets.builders import STEPS, column, ingested, number_of, ramp, signal

LIBERO_STATES = np.hstack([ramp(6), ramp(2, 3)]).tolist()
COMPOSITE = {"type": "BASIC", "body_parts": {"right": make.OSC, "left": make.OSC}}


def test_robomimic_has_the_state_and_conventions_of_a_rollout(tmp_path):
    (episode,) = ingested(make.robomimic(tmp_path / "low_dim.hdf5"))
    row, states = episode.row, np.array(column(episode, "state"))
    assert (row["action_names"], row["state_names"]) == (panda.ACTION.names, panda.STATE.names)
    assert (row["action_kind"], row["control_hz"], row["task_name"]) == ("hand_delta", 20, "Lift")
    assert row["grippers"] == [{"index": 6, "high_closes": True}]
    assert states[:, :3].tolist() == ramp(3).tolist()
    # The angle runs on past pi, as robosuite's does.
    assert states[:, 3] == pytest.approx(np.linspace(0.5, 1.8, STEPS) * np.pi)
    assert row["final_state"] == states[0].tolist()  # the builder's next_obs wraps round
    assert signal(episode, "object") == ramp(10).tolist()
    assert [number_of(each["agentview"]) for each in dataset_frames(episode)] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("rewards", "settings", "success"),
    [
        ([0, 0, 0, 1, 1], {}, True),
        ([0, 0, 0, 0, 0], {}, False),
        ([0, 0.2, 0.5, 1, 1], {}, None),
        ([0, 0, 0, 0, 0], {"reward_shaping": True}, None),
    ],
)
def test_only_a_sparse_reward_tells_success(tmp_path, rewards, settings, success):
    (episode,) = ingested(make.robomimic(tmp_path / "demo.hdf5", rewards, **settings))
    assert episode.row["success"] is success


@pytest.mark.parametrize(
    ("width", "settings", "kind", "grippers"),
    [
        (6, {}, "hand_delta", []),
        (14, {"robots": ["Panda", "Panda"]}, "hand_delta", [6, 13]),
        (14, {"robots": "Baxter"}, "hand_delta", [6, 13]),
        (14, {"robots": "Baxter", "controller_configs": COMPOSITE}, None, []),
        (12, {"robots": "PandaOmron"}, None, []),
        (7, {"robots": "UR5e", "controller_configs": None}, None, []),
        (7, {"controller_configs": {"type": "JOINT_VELOCITY"}}, None, []),
        (7, {"controller_configs": make.OSC | {"control_delta": False}}, "hand_pose", [6]),
        (7, {"controller_configs": COMPOSITE}, "hand_delta", [6]),
    ],
)
def test_grippers_come_from_the_robots_and_controller(tmp_path, width, settings, kind, grippers):
    (episode,) = ingested(make.robomimic(tmp_path / "demo.hdf5", width=width, **settings))
    assert episode.row["action_kind"] == kind
    assert [each["index"] for each in episode.row["grippers"]] == grippers


def test_demos_are_in_numeric_order_and_masks_are_splits(tmp_path):
    file = make.robomimic(tmp_path / "demo.hdf5", names=("demo_10", "demo_1", "demo_2"))
    rows = [each.row for each in ingested(file)]
    assert [(r["init_index"], r["split"]) for r in rows] == [
        (1, "train"),
        (2, "valid"),
        (10, "train"),
    ]
    (chosen,) = ingested(file, split="valid", out=tmp_path / "valid")
    assert chosen.row["episode_id"] == rows[1]["episode_id"]


def test_a_split_that_the_file_lacks_is_refused(tmp_path):
    with pytest.raises(orch.BadInputError, match="Unknown split 'train'"):
        orch.ingest(make.libero(tmp_path / "demo.hdf5"), tmp_path / "run", split="train")


def test_libero_observations_move_to_before_the_next_action(tmp_path):
    (episode,) = ingested(make.libero(tmp_path / "demo.hdf5"))
    assert column(episode, "action") == ramp(7).tolist()
    assert column(episode, "sim_state") == ramp(20).tolist()
    assert column(episode, "state") == [None, *LIBERO_STATES[:-1]]
    assert episode.row["final_state"] == LIBERO_STATES[-1]
    assert signal(episode, "joint_states") == [None, *ramp(7, 4)[:-1].tolist()]
    seen = [{name: number_of(p) for name, p in step.items()} for step in dataset_frames(episode)]
    assert seen == [{}, *({"agentview": n, "wrist": n + 5} for n in range(STEPS - 1))]


def test_libero_gets_the_benchmarks_task_id_and_no_success(tmp_path):
    row = ingested(make.libero(tmp_path / "demo.hdf5"))[0].row
    assert (row["suite"], row["task_id"], row["success"]) == ("libero_spatial", 2, None)
    assert row["instruction"] == "pick the akita black bowl"


def test_openvlas_copy_is_named_by_its_path_and_is_not_shifted(tmp_path):
    name = "KITCHEN_SCENE3_turn_on_the_stove_and_put_the_moka_pot_on_it_demo.hdf5"
    (episode,) = ingested(make.libero(tmp_path / "libero_10_no_noops" / name, released=False))
    assert (episode.row["suite"], episode.row["task_id"]) == ("libero_10", 2)
    assert episode.row["instruction"] == "turn on the stove and put the moka pot on it"
    assert (episode.row["action_kind"], episode.row["control_hz"]) == ("hand_delta", 20)
    assert column(episode, "state") == LIBERO_STATES
    assert number_of(next(dataset_frames(episode))["agentview"]) == 0


def test_a_raw_recording_has_actions_and_its_clocks_rate(tmp_path):
    states = np.column_stack([np.arange(STEPS) / 25, ramp(3)])
    arrays = {"data/demo_1/actions": ramp(7), "data/demo_1/states": states}
    told = {"env": "Lift", "env_info": json.dumps({"robots": "Panda"})}
    (episode,) = ingested(make.write_hdf5(tmp_path / "demo.hdf5", arrays, {"data": told}))
    assert (episode.row["control_hz"], episode.row["success"]) == (25, None)
    assert column(episode, "sim_state") == states.tolist()
    assert column(episode, "state") == [None] * STEPS


def test_nothing_is_assumed_of_another_recorders_file(tmp_path):
    demo = {"actions": ramp(7), "rewards": np.zeros(STEPS), "obs/ee_pos": ramp(3)}
    arrays = {f"data/demo_0/{key}": values for key, values in demo.items()}
    (episode,) = ingested(make.write_hdf5(tmp_path / "real.hdf5", arrays))
    assert [episode.row[name] for name in ("action_kind", "robot", "success")] == [None] * 3
    assert signal(episode, "ee_pos") == ramp(3).tolist()
