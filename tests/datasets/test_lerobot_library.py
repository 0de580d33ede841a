"""Against the real library, in both directions."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import orch
from orch.datasets.frames import dataset_frames
from orch.launch.environments import environment
from orch.present.frames import Frames
from tests.datasets.builders import column, ingested, signal
from tests.support import ROOT

pytestmark = [pytest.mark.heavy, pytest.mark.opengl]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lerobot")
    orch.sweep(policy="random", tasks="0", episodes=2, max_steps=6, workers=1, out=folder / "run")
    orch.export(folder / "run", folder / "export", cameras=["agentview", "wrist"])
    script = Path(__file__).with_name("lerobot_library.py")
    command = [environment(ROOT / "tests/envs/lerobot", print), "-P", script]
    variables = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "home")}
    subprocess.run([*command, folder / "export", folder / "new", folder], env=variables, check=True)
    return folder


def joined(episodes, name):
    return [value for each in episodes for value in column(each, name)]


def levels(tensors):
    return np.moveaxis(tensors, 1, -1) * 255


def test_the_library_reads_the_values_of_our_export(folder):
    theirs, ours = np.load(folder / "export.npz"), list(orch.Run(folder / "run").each_episode())
    assert np.array_equal(theirs["action"], np.float32(joined(ours, "action")))
    assert np.array_equal(theirs["observation.state"], np.float32(joined(ours, "state")))
    assert theirs["task"].tolist() == joined(ours, "instruction")
    assert theirs["episode_index"].tolist() == [0] * 6 + [1] * 6
    assert theirs["action_mean"] == pytest.approx(theirs["action"].mean(axis=0), abs=1e-6)


def test_the_library_reads_the_frames_of_our_export(folder):
    run, cameras = orch.Run(folder / "run"), ["agentview", "wrist"]
    with Frames(run, orch.Progress()) as frames:
        drawn = [views for each in run.each_episode() for views in frames.of(each, cameras)]
    for camera in cameras:
        theirs = levels(np.load(folder / "export.npz")[f"observation.images.{camera}"])
        errors = np.array([[np.abs(read - d[camera]).mean() for d in drawn] for read in theirs])
        assert errors.diagonal().max() < 4
        if camera == "wrist":  # it moves at every step, so no other frame is as near
            assert errors.argmin(axis=1).tolist() == list(range(12))


def test_a_dataset_that_the_library_wrote_ingests_with_equal_values(folder):
    theirs, ours = np.load(folder / "new.npz"), ingested(folder / "new")
    pairs = {"action": "action", "state": "observation.state", "time": "timestamp"}
    for name, key in (pairs | {"instruction": "task", "step": "frame_index"}).items():
        assert joined(ours, name) == theirs[key].tolist()
    grids = [grid for each in ours for grid in signal(each, "observation.grid")]
    assert grids == theirs["observation.grid"].reshape(-1, 4).tolist()
    assert [each.row["success"] for each in ours] == [False, True, False]
    frames = [views for each in ours for views in dataset_frames(each)]
    for camera in ("top", "wrist"):
        pictures = np.stack([views[camera] for views in frames])
        assert np.abs(pictures - levels(theirs[f"observation.images.{camera}"])).max() < 1.01
