"""Writes a LeRobot v3 dataset, without the library."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from orch.datasets.episode import PerStep
from orch.datasets.lerobot_stats import Stats, colour_counts, colour_stats, number_stats
from orch.video import VideoWriter
from orch_common.errors import BadInputError
from orch_common.values import Pixels

_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_FILES_IN_A_CHUNK = 1000
_EPISODES_IN_A_DATA_FILE = 1000
_ROWS_IN_A_TABLE = 200
# Training reads single frames at random, so each must be near a keyframe.
_KEYFRAME_INTERVAL = 2
_CRF = 18
# LeRobot reads the tasks with pandas, and expects their text as the index.
_TASK_INDEX = {"name": "task", "pandas_type": "unicode", "numpy_type": "object", "metadata": None}
_TASKS_AS_INDEX = {"pandas": json.dumps({"index_columns": ["task"], "columns": [_TASK_INDEX]})}


@dataclass
class Clip:
    """One camera's video of one episode."""

    height: int
    width: int
    colours: NDArray[np.int64] = field(default_factory=lambda: np.zeros((3, 256), np.int64))


@dataclass(frozen=True)
class Recorded:
    # The steps that have a frame in the videos.
    steps: list[int]
    # By feature.
    clips: Mapping[str, Clip]


class LeRobotWriter:
    """Call `record` for each episode, from any thread; `add` for each, in order; then `finish`."""

    def __init__(self, root: Path, fps: float) -> None:
        self._root = root
        self._fps = int(fps) if fps == int(fps) else fps
        self._features: dict[str, dict[str, Any]] = {}
        self._tasks: dict[str, int] = {}
        self._episodes = 0
        # Their rows of metadata. A table of just one would take 200 KB.
        self._tables: list[pa.Table] = []
        self._rows: list[dict[str, Any]] = []
        self._numbers: dict[str, list[PerStep]] = defaultdict(list)
        self._colours: dict[str, NDArray[np.int64]] = defaultdict(lambda: Clip(0, 0).colours)
        self.frames = 0

    def record(self, index: int, frames: Iterable[tuple[int, Mapping[str, Pixels]]]) -> Recorded:
        """`frames` are the step's number and its picture from each camera."""
        steps, clips = [], {}
        with ExitStack() as stack:
            videos: dict[str, VideoWriter] = {}
            for step, pictures in frames:
                steps.append(step)
                for camera, pixels in pictures.items():
                    if (key := f"observation.images.{camera}") not in videos:
                        videos[key] = stack.enter_context(self._video(key, index))
                        clips[key] = Clip(*(side + side % 2 for side in pixels.shape[:2]))
                    videos[key].add(pixels)
                    clips[key].colours += colour_counts(pixels)
        return Recorded(steps, clips)

    def add(
        self,
        episode_id: str,
        numbers: Mapping[str, PerStep],
        names: Mapping[str, Sequence[str] | None],
        tasks: Sequence[str],
        clips: Mapping[str, Clip],
    ) -> None:
        numbers = {**numbers, **self._indices(tasks)}
        features = {key: _number_feature(each, names.get(key)) for key, each in numbers.items()}
        self._declare(episode_id, features | {k: self._video_feature(c) for k, c in clips.items()})
        stats = {key: number_stats(values) for key, values in numbers.items()}
        stats |= {key: colour_stats(clip.colours, len(tasks)) for key, clip in clips.items()}
        row = self._episode_row(tasks, clips, stats) | {"orch_episode_id": episode_id}
        if len(self._rows) == _ROWS_IN_A_TABLE:
            self._tables.append(pa.Table.from_pylist(self._rows))
            self._rows = []
        self._rows.append(row)
        self._episodes += 1
        self.frames += len(tasks)
        for key, values in numbers.items():
            self._numbers[key].append(values)
        for key, clip in clips.items():
            self._colours[key] += clip.colours

    def finish(self, robot: str | None) -> None:
        for number, first in enumerate(range(0, self._episodes, _EPISODES_IN_A_DATA_FILE)):
            part = slice(first, first + _EPISODES_IN_A_DATA_FILE)
            rows = {key: _column(np.concatenate(each[part])) for key, each in self._numbers.items()}
            self._write_table(_DATA_PATH.format(**_place(number)), pa.table(rows))
        listed = pa.concat_tables([*self._tables, pa.Table.from_pylist(self._rows)])
        self._write_table("meta/episodes/chunk-000/file-000.parquet", listed)
        self._write_table("meta/tasks.parquet", tasks_table(list(self._tasks)))
        stats = {key: number_stats(np.concatenate(each)) for key, each in self._numbers.items()}
        stats |= {key: colour_stats(each, self.frames) for key, each in self._colours.items()}
        for name, content in (("stats", stats), ("info", self._info(robot))):
            (self._root / "meta" / f"{name}.json").write_text(json.dumps(content, indent=4))

    def _video(self, key: str, index: int) -> VideoWriter:
        if "/" in key:
            raise BadInputError(f"LeRobot does not allow a slash in the camera name of {key!r}.")
        file = self._root / _VIDEO_PATH.format(video_key=key, **_place(index))
        return VideoWriter(file, self._fps, _KEYFRAME_INTERVAL, _CRF)

    def _indices(self, tasks: Sequence[str]) -> dict[str, PerStep]:
        steps = np.arange(len(tasks))
        return {
            "timestamp": (steps / self._fps).astype(np.float32),
            "frame_index": steps,
            "episode_index": np.full_like(steps, self._episodes),
            "index": self.frames + steps,
            "task_index": np.array([self._tasks.setdefault(t, len(self._tasks)) for t in tasks]),
        }

    def _declare(self, episode_id: str, features: dict[str, dict[str, Any]]) -> None:
        self._features = self._features or features
        for key in features | self._features:
            if features.get(key) != self._features.get(key):
                raise BadInputError(
                    f"The {key} of {episode_id} is unlike that of the episodes before it, "
                    "and one LeRobot dataset cannot hold both."
                )

    def _video_feature(self, clip: Clip) -> dict[str, Any]:
        video = {"height": clip.height, "width": clip.width, "channels": 3, "fps": self._fps}
        encoding = {"codec": "h264", "pix_fmt": "yuv420p", "g": _KEYFRAME_INTERVAL, "crf": _CRF}
        info = {f"video.{name}": value for name, value in (video | encoding).items()}
        return {
            "dtype": "video",
            "shape": [clip.height, clip.width, 3],
            "names": ["height", "width", "channels"],
            "info": info | {"video.is_depth_map": False, "has_audio": False},
        }

    def _episode_row(
        self, tasks: Sequence[str], clips: Mapping[str, Clip], stats: Mapping[str, Stats]
    ) -> dict[str, Any]:
        index, length = self._episodes, len(tasks)
        span = {"from_timestamp": 0.0, "to_timestamp": length / self._fps}
        groups: dict[str, Mapping[str, Any]] = {
            "data": _place(index // _EPISODES_IN_A_DATA_FILE),
            "meta/episodes": _place(0),
            **{f"videos/{key}": {**_place(index), **span} for key in clips},
            **{f"stats/{key}": each for key, each in stats.items()},
        }
        return {
            "episode_index": index,
            "tasks": list(dict.fromkeys(tasks)),
            "length": length,
            "dataset_from_index": self.frames,
            "dataset_to_index": self.frames + length,
        } | {f"{group}/{k}": v for group, fields in groups.items() for k, v in fields.items()}

    def _info(self, robot: str | None) -> dict[str, Any]:
        return {
            "codebase_version": "v3.0",
            "robot_type": robot,
            "fps": self._fps,
            "total_episodes": self._episodes,
            "total_frames": self.frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_IN_A_CHUNK,
            "splits": {"train": f"0:{self._episodes}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH if self._colours else None,
            "features": self._features,
        }

    def _write_table(self, name: str, table: pa.Table) -> None:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, self._root / name)


def tasks_table(texts: list[str]) -> pa.Table:
    return pa.table({"task_index": range(len(texts)), "task": texts}, metadata=_TASKS_AS_INDEX)


def _number_feature(values: PerStep, names: Sequence[str] | None) -> dict[str, Any]:
    return {"dtype": values.dtype.name, "shape": [values[0].size], "names": names}


def _place(number: int) -> dict[str, int]:
    chunk, file = divmod(number, _FILES_IN_A_CHUNK)
    return {"chunk_index": chunk, "file_index": file}


def _column(values: PerStep) -> pa.Array:
    """LeRobot stores a vector of one element as a scalar."""
    flat, width = pa.array(values.ravel()), values[0].size
    return flat if width == 1 else pa.FixedSizeListArray.from_arrays(flat, width)
