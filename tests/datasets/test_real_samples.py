"""Files that other people recorded."""

import pytest

import orch
from orch.datasets.frames import dataset_frames
from orch.launch.environments import environment
from tests.datasets.builders import column, ingested
from tests.support import ROOT, SHARED

SAMPLES = SHARED / "data/samples"


@pytest.mark.shared
def test_a_humanoids_lerobot_v21_dataset(tmp_path):
    episodes = ingested(SAMPLES / "lerobot_v21", out=tmp_path)
    lengths = [len(each.steps) for each in episodes]
    assert (len(lengths), sum(lengths), lengths[:4]) == (100, 35_965, [479, 393, 343, 459])
    row, action = episodes[0].row, column(episodes[0], "action")[0]
    assert (len(action), action[0]) == (26, pytest.approx(-0.6934276819, abs=1e-10))
    assert row["instruction"] == "Pick up the yellow bottle on the table."
    assert (row["control_hz"], row["grippers"], row["success"]) == (30, [], None)
    assert [each["cam_high"].shape for each in dataset_frames(episodes[1])] == [(480, 640, 3)] * 393


@pytest.mark.shared
def test_a_raw_libero_recording(tmp_path):
    (episode,) = ingested(SAMPLES / "libero_raw/demo.hdf5", out=tmp_path)
    row = episode.row
    assert (row["num_steps"], row["suite"], row["success"]) == (994, "libero_spatial", None)
    assert row["task_id"] == 10  # not one of the benchmark's ten
    assert row["instruction"] == (
        "pick the akita black bowl between the plate and the ramekin and place it on the plate"
    )


def test_the_recordings_that_come_with_robosuite(tmp_path):
    home = environment(ROOT / "services/sim", print).parents[1]
    (folder,) = home.glob("lib/*/site-packages/robosuite/models/assets/demonstrations")
    assert orch.ingest(folder, tmp_path).complete
    rows = orch.Run(tmp_path).episodes().to_pylist()

    def found(task):
        ours = [row for row in rows if row["task_name"] == task]
        grippers = [each["index"] for each in ours[0]["grippers"]]
        return [row["num_steps"] for row in ours], len(ours[0]["action_names"]), grippers

    assert found("Lift") == ([482, 510, 392], 7, [6])
    assert found("Wipe") == ([174], 6, [])
    lengths, width, grippers = found("TwoArmHandover")
    assert (len(lengths), sum(lengths), width, grippers) == (7, 2775, 14, [6, 13])
    assert {(row["success"], row["control_hz"]) for row in rows} == {(None, 20)}
