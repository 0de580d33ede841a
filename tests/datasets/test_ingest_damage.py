"""A damaged file is named with its cause, and costs only its own episodes."""

import json

import h5py
import pandas as pd
import pytest

import orch
from tests import support
from tests.datasets import builders as make


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def leave_pointer(file):
    file.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")


def empty(file):
    file.write_bytes(b"")


def drop_action(file):
    with h5py.File(file, "a") as content:
        del content["action"]


def lerobot(root):
    return make.lerobot_v21(root, 2) / "data/chunk-000/episode_000000.parquet"


def droid(root):
    return [make.droid(root, day=day) for day in (1, 2)][0] / "trajectory.h5"  # noqa: RUF015


def robomimic(root):
    make.robomimic(root / "b.hdf5")
    return make.robomimic(root / "a.hdf5")


def aloha(root):
    make.aloha(root, 1)
    return make.aloha(root, 0)


def egodex(root):
    make.egodex(root, 1)
    return make.egodex(root, 0)


def abc(root):
    make.abc(root, "episode_b")
    return make.abc(root, "episode_a") / "states_actions.bin"


def only_error(root, episodes=1):
    result = orch.ingest(root, root.with_name("run"))
    assert (result.episodes, result.complete) == (episodes, False)
    (error,) = result.errors
    return error


@pytest.mark.parametrize("build", [lerobot, droid, robomimic, aloha, egodex, abc])
@pytest.mark.parametrize(
    ("damage", "cause"), [(truncate, "truncated"), (leave_pointer, "Git LFS"), (empty, "empty")]
)
def test_a_damaged_file(tmp_path, build, damage, cause):
    damage(file := build(tmp_path / "set"))
    error = only_error(tmp_path / "set")
    assert error.startswith(f"{file}: ") and cause in error.removeprefix(str(file))


@pytest.mark.parametrize("build", [aloha, droid])
def test_a_missing_hdf5_key(tmp_path, build):
    drop_action(file := build(tmp_path / "set"))
    assert only_error(tmp_path / "set").startswith(f"{file}: it has no key 'action")


def test_a_missing_parquet_column(tmp_path):
    file = lerobot(tmp_path / "set")
    pd.read_parquet(file).drop(columns="action").to_parquet(file)
    assert only_error(tmp_path / "set") == f"{file}: it has no key 'action'."


def test_fewer_rows_than_the_metadata_lists(tmp_path):
    file = lerobot(tmp_path / "set")
    pd.read_parquet(file)[:3].to_parquet(file)
    assert "3 rows of episode 0, not 5" in only_error(tmp_path / "set")


def test_an_episode_list_that_was_cut_short(tmp_path):
    listing = make.lerobot_v21(tmp_path / "set", 2) / "meta/episodes.jsonl"
    listing.write_text(listing.read_text().splitlines()[0])
    assert "counts 2 episodes, but meta/ lists 1" in only_error(tmp_path / "set")


def test_abc_rows_cut_at_a_rows_end(tmp_path):
    file = abc(tmp_path / "set")
    file.write_bytes(file.read_bytes()[: 3 * 224])
    assert "672 bytes are not 5 rows" in only_error(tmp_path / "set")


def test_arrays_of_unequal_length(tmp_path):
    drop_action(file := aloha(tmp_path / "set"))
    with h5py.File(file, "a") as content:
        content["action"] = make.ramp(14, steps=3)
    assert "action has 3 rows, but state has 5" in only_error(tmp_path / "set")


def test_a_path_that_leaves_the_dataset(tmp_path):
    info = make.lerobot_v21(tmp_path / "set") / "meta/info.json"
    make.write_json(info, json.loads(info.read_text()) | {"video_path": "../elsewhere.mp4"})
    assert "leaves the dataset" in only_error(tmp_path / "set", episodes=0)


@pytest.mark.parametrize(("damage", "cause"), [(truncate, "truncated"), (leave_pointer, "Git LFS")])
def test_a_damaged_video_can_be_left_out(tmp_path, damage, cause):
    root = make.lerobot_v3(tmp_path / "set")
    damage(file := root / f"videos/{make.LEROBOT_VIDEO}/chunk-000/file-001.mp4")
    error = only_error(root, episodes=2)
    assert error.startswith(f"{file}: ") and cause in error.removeprefix(str(file))
    assert [each.row["cameras"] for each in make.ingested(root, video=False)] == [[]] * 4


def test_damage_that_hides_the_format_is_named(tmp_path):
    leave_pointer(file := make.aloha(tmp_path))
    with pytest.raises(orch.BadInputError, match=r"episode_0\.hdf5: it is a Git LFS pointer"):
        orch.ingest(file, tmp_path / "run")


def test_the_command_exits_with_3_and_resumes_once_the_file_is_mended(tmp_path):
    truncate(file := aloha(tmp_path / "set"))
    command = ("ingest", "--input", tmp_path / "set", "--out", tmp_path / "run")
    done = support.orch(*command, status=3)
    assert str(file) in done.stderr and "Stored 1 aloha episode, 5 steps" in done.stdout
    make.aloha(tmp_path / "set", 0)
    result = json.loads(support.orch(*command, "--resume", "--json").stdout)
    assert (result["episodes"], result["steps"], result["errors"]) == (2, 10, {})
    assert [row["status"] for row in support.rows(tmp_path / "run")] == ["unknown"] * 2
