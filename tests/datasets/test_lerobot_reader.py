import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orch
from orch.datasets.frames import dataset_frames
from orch.datasets.parquet import RowCursor
from tests.datasets import builders as make
from tests.datasets.builders import STEPS, column, ingested, number_of, ramp, signal


@pytest.mark.parametrize("build", [make.lerobot_v3, make.lerobot_v21])
def test_every_episode_has_its_own_rows(tmp_path, build):
    episodes = ingested(build(tmp_path / "set", episodes=4))
    assert [each.row["init_index"] for each in episodes] == [0, 1, 2, 3]
    for index, episode in enumerate(episodes):
        assert column(episode, "action") == ramp(2, index).tolist()
        assert column(episode, "state") == ramp(3, -index).tolist()
        assert column(episode, "time") == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
        assert signal(episode, "observation.effort") == [[0], [1], [2], [3], [4]]


def test_it_keeps_what_the_format_says_and_invents_nothing(tmp_path):
    row = ingested(make.lerobot_v3(tmp_path / "set"))[0].row
    assert (row["source"], row["robot"], row["control_hz"]) == ("lerobot", "arm", 10)
    assert (row["action_names"], row["state_names"]) == (["Gripper.pos", "pan"], ["a", "b", "c"])
    assert row["grippers"] == [{"index": 0, "high_closes": None}]
    assert (row["success"], row["status"], row["action_units"]) == (None, "unknown", None)
    assert row["terminal_failure"] is None


def test_the_instruction_can_change_within_an_episode(tmp_path):
    episode = ingested(make.lerobot_v3(tmp_path / "set"))[0]
    assert column(episode, "instruction") == ["open the drawer"] * 3 + ["close the drawer"] * 2
    assert episode.row["instruction"] == "open the drawer"


def test_an_outcome_column_gives_success(tmp_path):
    def outcome(index):
        flags = (np.arange(STEPS) == 3) & (index == 1)
        return {"next.success": flags if index < 3 else None}

    root = make.lerobot_v3(tmp_path / "set", 4, {"next.success": {"dtype": "bool"}}, outcome)
    assert [each.row["success"] for each in ingested(root)] == [False, True, False, None]


def test_frames_start_at_the_episodes_place_in_a_shared_video(tmp_path):
    episode = ingested(make.lerobot_v3(tmp_path / "set"))[3]
    (reference,) = column(episode, "images")[2]
    assert reference["path"].endswith("file-001.mp4")
    assert reference["time"] == pytest.approx(0.7)
    assert [number_of(each["top"]) for each in dataset_frames(episode)] == [5, 6, 7, 8, 9]


def test_embedded_images_are_read_from_the_parquet_file(tmp_path):
    def images(index):
        pictures = (make.picture(index * STEPS + n) for n in range(STEPS))
        return {"wrist": [{"bytes": make.encoded(each, "PNG"), "path": ""} for each in pictures]}

    root = make.lerobot_v3(tmp_path / "set", 2, {"wrist": {"dtype": "image"}}, images)
    frames = dataset_frames(ingested(root)[1], ["wrist"])
    assert [number_of(each["wrist"]) for each in frames] == [5, 6, 7, 8, 9]


def test_absent_video_is_noted_but_is_no_error(tmp_path):
    result = orch.ingest(make.lerobot_v21(tmp_path / "set"), tmp_path / "run")
    assert (result.complete, result.episodes, result.absent_video) == (True, 3, 3)
    episode = next(orch.Run(result.path).each_episode())
    assert "episode_000000.mp4" in episode.row["note"]
    with pytest.raises(orch.BadInputError, match=r"episode_000000\.mp4: No such file"):
        list(dataset_frames(episode))


def test_one_data_file_gives_only_its_episodes(tmp_path):
    file = make.lerobot_v3(tmp_path / "set") / "data/chunk-000/file-001.parquet"
    assert [each.row["init_index"] for each in ingested(file, out=tmp_path / "run")] == [2, 3]


def test_a_folder_of_datasets_gives_a_suite_for_each(tmp_path):
    make.lerobot_v21(tmp_path / "all/first", 1)
    make.lerobot_v3(tmp_path / "all/second", 2)
    assert [e.row["suite"] for e in ingested(tmp_path / "all")] == ["first", "second", "second"]


def test_rows_are_put_in_the_order_of_their_frames(tmp_path):
    root = make.lerobot_v21(tmp_path / "set", 1)
    make.write_parquet(root / "data/chunk-000/episode_000000.parquet", make.lerobot_rows(0)[::-1])
    assert column(ingested(root)[0], "action") == ramp(2).tolist()


def test_the_cursor_reads_any_run_across_batches_and_row_groups(tmp_path):
    pq.write_table(pa.table({"n": range(100)}), tmp_path / "file", row_group_size=17)
    cursor = RowCursor(tmp_path / "file", ["n"], batch_rows=7)
    for start, stop in [(40, 45), (45, 80), (3, 4), (99, 100), (0, 100)]:
        assert cursor.rows(start, stop)["n"].to_pylist() == list(range(start, stop))
    with pytest.raises(ValueError, match="no row 100"):
        cursor.rows(98, 101)


def with_tasks(root, frame):
    make.write_parquet(make.lerobot_v3(root, 2) / "meta/tasks.parquet", frame)
    return ingested(root)[0]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"task_index": [0, 1]}, ["", "close"]),
        pd.DataFrame({"task_index": [0, 1, 2], "task": ["", "close", "unused"]}, [4, 9, 7]),
    ],
)
def test_the_text_of_a_task_is_never_its_row_label(tmp_path, frame):
    assert column(with_tasks(tmp_path / "set", frame), "instruction")[-1] == "close"


@pytest.mark.parametrize(
    ("name", "text", "task_id"),
    [
        ("libero_goal", "turn on the stove", 7),
        ("libero_goal", "juggle", 10),
        ("mine", "turn on the stove", 0),
    ],
)
def test_a_dataset_named_after_a_suite_takes_its_task_ids(tmp_path, name, text, task_id):
    frame = pd.DataFrame({"task_index": [0, 1]}, [text, "later"])
    assert with_tasks(tmp_path / name, frame).row["task_id"] == task_id
