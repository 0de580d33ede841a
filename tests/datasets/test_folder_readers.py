"""DROID, ALOHA, EgoDex and ABC."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import orch
from orch.datasets import rotations
from orch.datasets.frames import dataset_frames
from tests.datasets import builders as make
from tests.datasets.builders import STEPS, column, ingested, number_of, picture, ramp, signal


def test_droid_keeps_pose_gripper_clock_and_pauses(tmp_path):
    make.droid(tmp_path / "set")
    (episode,) = ingested(tmp_path / "set")
    row = episode.row
    assert column(episode, "action") == np.c_[ramp(6, 1), np.linspace(0, 1, STEPS)].tolist()
    assert column(episode, "state") == np.c_[ramp(6), [0.25] * STEPS].tolist()
    assert column(episode, "time") == [0, 0.07, 0.133, 0.2, 0.27]
    assert (row["action_kind"], row["action_rotation"]) == ("hand_pose", "euler_xyz")
    assert row["grippers"] == [{"index": 6, "high_closes": True}]
    assert signal(episode, "observation/timestamp/skip_action") == [[1], [0], [0], [0], [0]]
    assert signal(episode, "action/cartesian_velocity") == ramp(6, 2).tolist()


@pytest.mark.parametrize("name", ["aggregated-annotations-030724.json", "mine.json"])
def test_droid_instructions_come_from_the_side_file(tmp_path, name):
    for day in (7, 10):
        make.droid(tmp_path / "set", day=day)
    wordings = {"language_instruction2": "Cup to sink", "language_instruction1": "Move the cup"}
    side_file = tmp_path / "set" / name
    make.write_json(side_file, {"LAB+0a1b2c3d+2023-07-10-09h-42m-23s": wordings})
    episodes = ingested(tmp_path / "set/LAB", annotations=side_file if "mine" in name else None)
    assert [each.row["instruction"] for each in episodes] == ["Move an object", "Move the cup"]


@pytest.mark.parametrize(
    ("outcome", "metadata", "attributes", "success"),
    [
        ("failure", True, {}, False),
        ("failure", False, {"success": True, "failure": False}, True),
        ("success", False, {}, True),
        ("other", False, {"success": False, "failure": False}, None),
    ],
)
def test_droid_success_is_whatever_says_so(tmp_path, outcome, metadata, attributes, success):
    folder = make.droid(tmp_path, outcome, metadata=metadata, attributes=attributes)
    assert ingested(folder)[0].row["success"] is success


@pytest.mark.parametrize("metadata", [True, False])
def test_droid_frames_go_by_index_and_may_be_one_short(tmp_path, metadata):
    folder = make.droid(tmp_path, metadata=metadata)
    make.write_video(folder / "recordings/MP4/30.mp4", map(picture, range(STEPS - 1)), fps=60)
    (episode,) = ingested(folder)
    assert [each["name"] for each in episode.row["cameras"]] == ["wrist", "ext1", "ext2"]
    *frames, last = dataset_frames(episode, ["ext2"])
    assert ([number_of(each["ext2"]) for each in frames], last) == ([0, 1, 2, 3], {})


def test_a_much_shorter_video_is_an_error(tmp_path):
    folder = make.droid(tmp_path)
    make.write_video(folder / "recordings/MP4/10.mp4", map(picture, range(2)))
    with pytest.raises(orch.BadInputError, match=r"10\.mp4: it has 2 of the episode's 5 frames"):
        list(dataset_frames(ingested(folder)[0], ["wrist"]))


@pytest.mark.parametrize("build", [make.droid, make.abc])
def test_collectors_names_are_left_out(tmp_path, build):
    build(tmp_path / "set")
    (episode,) = ingested(tmp_path / "set")
    assert make.COLLECTOR not in str([episode.row, episode.steps.to_pylist()])


def test_aloha_is_in_numeric_order_with_no_instruction_or_success(tmp_path):
    for number in (10, 2, 1):
        make.aloha(tmp_path / "insert", number)
    make.write_hdf5(tmp_path / "insert/calibration.hdf5", {"offsets": [1]})
    episodes = ingested(tmp_path / "insert")
    assert [column(each, "action")[0][0] for each in episodes] == [1, 2, 10]
    row = episodes[0].row
    assert (row["instruction"], row["success"], row["task_name"]) == (None, None, "insert")
    assert column(episodes[0], "state") == ramp(14, -1).tolist()
    assert column(episodes[0], "time")[1] == 0.02


@pytest.mark.parametrize("mobile", [False, True])
def test_aloha_grippers_and_colours_are_the_same_on_a_mobile_base(tmp_path, mobile):
    (episode,) = ingested(make.aloha(tmp_path, mobile=mobile))
    assert episode.row["grippers"] == [{"index": n, "high_closes": False} for n in (6, 13)]
    assert episode.row["action_names"][-1] == ("base_angular" if mobile else "right_gripper")
    assert column(episode, "action")[0][14:] == ([9, 9 + 1 / 64] if mobile else [])
    assert [number_of(each["cam_high"]) for each in dataset_frames(episode)] == [0, 1, 2, 3, 4]


def test_egodex_has_wrists_as_state_and_every_joint(tmp_path):
    (episode,) = ingested(make.egodex(tmp_path / "test/add_lid"))
    turn = [0.5**0.5, 0, 0, 0.5**0.5]
    assert column(episode, "state")[0] == pytest.approx(
        [*ramp(3, 1)[0], *turn, *ramp(3, 2)[0], *turn]
    )
    thumb = column(episode, "objects")[1][3]
    assert (thumb["name"], thumb["position"]) == ("rightThumbTip", ramp(3, 3)[1].tolist())
    assert signal(episode, "confidences/rightHand") == [[0.5]] * STEPS
    assert column(episode, "action") == [None] * STEPS
    assert (episode.row["split"], episode.row["success"]) == ("test", None)


@pytest.mark.parametrize(
    ("attributes", "instruction"),
    [
        ({"llm_type": "reversible", "which_llm_description": "2"}, "Take it off."),
        ({"llm_type": "reversible", "which_llm_description": 1}, "Put it on."),
        ({"llm_type": "reversible"}, None),
        ({"llm_type": "reset"}, "Put it on."),
    ],
)
def test_egodex_instruction_is_the_direction_performed(tmp_path, attributes, instruction):
    assert ingested(make.egodex(tmp_path, **attributes))[0].row["instruction"] == instruction


def test_poses_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    turns = Rotation.concatenate([Rotation.random(500, random_state=0), half_turns])
    matrices = np.tile(np.eye(4), (len(turns), 1, 1))
    matrices[:, :3, :3] = turns.as_matrix()
    ours = Rotation.from_quat(rotations.poses(matrices)[:, [4, 5, 6, 3]])
    assert (ours * turns.inv()).magnitude().max() < 1e-9


def test_abc_splits_its_rows_and_its_stacked_video(tmp_path):
    folder = make.abc(tmp_path / "cache")
    stacks = (np.vstack([picture(n), picture(n + 5)]) for n in range(STEPS))
    make.write_video(folder / "combined_camera-images-rgb.mp4", stacks)
    (episode,) = ingested(tmp_path / "cache")
    assert column(episode, "state") == ramp(28)[:, :14].tolist()
    assert column(episode, "action") == ramp(28)[:, 14:].tolist()
    assert (episode.row["split"], episode.row["success"]) == ("train", None)
    seen = [(number_of(each["top"]), number_of(each["left"])) for each in dataset_frames(episode)]
    assert seen == [(n, n + 5) for n in range(STEPS)]


@pytest.mark.parametrize(
    ("metadata", "instructions"),
    [
        ({}, ["fold the towel"] * STEPS),
        ({"instruction": "Fold it."}, ["Fold it."] * STEPS),
        (
            {"prompt_timeline": [{"frame": 0, "prompt": "a"}, {"frame": 2, "prompt": "b"}]},
            [*"aabbb"],
        ),
        ({"prompt_source": {"status": "excluded"}}, [None] * STEPS),
    ],
)
def test_abc_instructions(tmp_path, metadata, instructions):
    assert column(ingested(make.abc(tmp_path, **metadata))[0], "instruction") == instructions
