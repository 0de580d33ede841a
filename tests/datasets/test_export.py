import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import orch
from orch.datasets import training
from orch.datasets.frames import dataset_frames
from orch.store.videos import keep_videos
from orch.store.writer import RunWriter
from tests import support
from tests.datasets import builders as make
from tests.datasets.builders import column, ingested, number_of
from tests.datasets.conftest import DrawnLineSim
from tests.toy import LineSim


def meta(root, name):
    return json.loads((root / f"meta/{name}.json").read_text())


def test_rollouts_come_back_with_their_values_and_the_frame_before_each_action(rollouts, tmp_path):
    done = orch.export(rollouts, tmp_path / "set", sim=DrawnLineSim())
    assert (done.episodes, done.frames, done.cameras) == (4, 9, ("top",))
    pairs = zip(orch.Run(rollouts).each_episode(), ingested(done.path), strict=True)
    for original, back in pairs:
        for name in ("state", "action", "reward", "instruction", "success"):
            assert column(back, name) == column(original, name)
        assert (back.row["action_names"], back.row["control_hz"]) == (["move", "gripper"], 10)
        seen = [number_of(each["top"]) for each in dataset_frames(back)]
        assert seen == [state[0] for state in column(original, "state")]


def test_the_command_can_export_successes_only(rollouts, tmp_path):
    flags = ("--successes-only", "--sim", "tests.datasets.conftest:DrawnLineSim", "--json")
    done = json.loads(support.orch("export", rollouts, "--out", tmp_path, *flags).stdout)
    assert (done["episodes"], done["frames"]) == (3, 6)
    assert [each.row["success"] for each in ingested(tmp_path)] == [True] * 3


def test_statistics_are_those_of_the_data(rollouts, tmp_path):
    orch.export(rollouts, tmp_path, sim=DrawnLineSim())
    states = np.array(orch.Run(rollouts).steps(["state"])["state"].to_pylist())
    stats = meta(tmp_path, "stats")
    assert stats["observation.state"]["std"] == pytest.approx(states.std(axis=0))
    assert stats["observation.state"]["q90"] == pytest.approx(np.quantile(states, 0.9, axis=0))
    pixels = np.stack([make.picture(int(n)) for n in states[:, 0]]) / 255
    for name in ("min", "max", "mean", "std"):
        expected = getattr(pixels, name)(axis=(0, 1, 2))
        assert np.ravel(stats["observation.images.top"][name]) == pytest.approx(expected)


def test_pandas_finds_the_tasks_in_the_index(rollouts, tmp_path):
    orch.export(rollouts, tmp_path, cameras=[])
    tasks = pd.read_parquet(tmp_path / "meta/tasks.parquet")
    assert tasks["task_index"].to_dict() == {"go to mark 0": 0}


def test_an_ingested_dataset_loses_only_steps_without_an_observation(tmp_path):
    orch.ingest(make.libero(tmp_path / "demo.hdf5"), tmp_path / "run")
    (episode,) = ingested(orch.export(tmp_path / "run", tmp_path / "set").path)
    assert column(episode, "action") == make.ramp(7)[1:].tolist()
    assert [number_of(each["agentview"]) for each in dataset_frames(episode)] == [0, 1, 2, 3]
    assert episode.row["success"] is None


def test_a_real_robots_own_video_is_exported(rollouts, tmp_path):
    run = orch.Run(rollouts)
    *_, episode = run.each_episode(None, ["state", "action", "time"])
    make.write_video(tmp_path / "camera.mp4", map(make.picture, (7, 8, 9)))
    episode.videos = {"top": (tmp_path / "camera.mp4").read_bytes()}
    manifest = run.manifest.model_copy(update={"sim": run.manifest.sim | {"physical": True}})
    with RunWriter(tmp_path / "run", manifest) as writer:
        keep_videos(episode, writer)
        writer.add(episode)
    (back,) = ingested(orch.export(tmp_path / "run", tmp_path / "set").path)
    assert [number_of(each["top"]) for each in dataset_frames(back)] == [7, 8, 9]


def test_a_spoken_episode_is_labelled_with_what_was_said(rollouts):
    run = orch.Run(rollouts)
    episode = next(run.each_episode())
    episode.row["condition"] = "noise"
    episode.steps = pa.table({"instruction": ["go to Mars"]})
    assert training.tasks(episode, [0], run.manifest) == ["go to mark 0"]


def test_episodes_of_different_shapes_are_refused(tmp_path):
    for number, mobile in enumerate((False, True)):
        make.aloha(tmp_path / "raw", number, mobile)
    orch.ingest(tmp_path / "raw", tmp_path / "run")
    with pytest.raises(orch.BadInputError, match=r"of \S+episode_1 is unlike"):
        orch.export(tmp_path / "run", tmp_path / "set")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sim": LineSim()}, "cannot draw"),
        ({"cameras": ["tpo"]}, "Did you mean 'top'"),
        ({"policy": "nobody"}, "Unknown policy"),
        ({"fps": 0}, "--fps must be"),
    ],
)
def test_a_failed_export_leaves_nothing(rollouts, tmp_path, options, message):
    with pytest.raises(orch.BadInputError, match=message):
        orch.export(rollouts, tmp_path / "set", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_never_overwritten(rollouts, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(orch.BadInputError, match="not an empty folder"):
        orch.export(rollouts, tmp_path, cameras=[])
