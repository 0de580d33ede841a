"""LeRobot datasets, versions 2 and 3, read without the library."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from orch.datasets.episode import Channels, Demonstration, Entry, Footage, PerStep, Reader
from orch.datasets.files import DamagedFileError, Unreadable, find
from orch.datasets.parquet import RowCursor
from orch.datasets.readers.lerobot_meta import INFO, Listed, Meta

_BATCH_ROWS = 8192
_STATE = "observation.state"
_OUTCOMES = ("next.success", "is_episode_successful")
_REQUIRED = ("episode_index", "frame_index", "timestamp", "task_index")
_NOT_SIGNALS = {*_REQUIRED, *_OUTCOMES, "index", "action", _STATE, "next.reward", "next.done"}
# From a data file up to its dataset: its chunk, and data/.
_LEVELS_TO_ROOT = 3


class LeRobotReader(Reader):
    @classmethod
    def detects(cls, path: Path) -> bool:
        return any(_roots(path))

    def entries(self) -> Iterator[Entry]:
        for root in _roots(self.path):
            nested = self.path in root.parents
            prefix = f"{self.key(root)}/" if nested else ""
            try:
                dataset = _Dataset(root, self.key(root) if nested else None)
                entries = sorted(dataset.entries(prefix), key=lambda entry: entry.number or 0)
            except DamagedFileError as error:
                yield Entry(f"{prefix}meta", root / INFO, Unreadable(error))
                continue
            one_file = self.path.is_relative_to(root / "data")
            yield from (e for e in entries if not one_file or e.file.is_relative_to(self.path))


def _roots(path: Path) -> Iterator[Path]:
    """The dataset that `path` is, or is part of, or else all those below it."""
    for folder in (path, *path.parents[:_LEVELS_TO_ROOT]):
        ours = folder == path or path.relative_to(folder).parts[0] in ("data", "meta")
        if ours and (folder / INFO).is_file():
            return iter([folder])
    return (file.parents[1] for file in find(path, "info.json") if file.match(INFO))


class _DataFile:
    def __init__(self, path: Path, columns: list[str]) -> None:
        self.path, self._cursor = path, RowCursor(path, columns, _BATCH_ROWS)
        # The metadata's row numbers count through the whole dataset, so they are no use here.
        self._spans: dict[int, tuple[int, int]] = {}
        row = 0
        for batch in self._cursor.file.iter_batches(columns=["episode_index"], use_threads=False):
            found = np.unique(_numbers(batch[0]), return_index=True, return_counts=True)
            for index, first, count in zip(*(each.tolist() for each in found), strict=True):
                start, earlier = self._spans.get(index, (row + first, 0))
                self._spans[index] = (start, earlier + count)
            row += len(batch)

    def episode(self, listed: Listed) -> tuple[dict[str, PerStep], PerStep]:
        """Its columns in the order of its frames, and where in the file each row is."""
        start, count = self._spans.get(listed.index, (0, 0))
        if count != listed.length or not count:
            raise ValueError(f"it has {count} rows of episode {listed.index}, not {listed.length}.")
        batch = self._cursor.rows(start, start + count)
        columns = dict(zip(batch.schema.names, map(_numbers, batch.columns), strict=True))
        if (columns["episode_index"] != listed.index).any():
            raise ValueError(f"the rows of episode {listed.index} are mixed with another's.")
        order = np.argsort(columns["frame_index"], kind="stable")
        return {name: values[order] for name, values in columns.items()}, start + order


class _Dataset:
    def __init__(self, root: Path, suite: str | None) -> None:
        self._meta, self._suite = Meta(root), suite
        self._tasks, self._info = self._meta.tasks(), self._meta.info
        numeric = [key for key, feature in self._info.features.items() if feature.numeric]
        self._columns = list(dict.fromkeys([*_REQUIRED, *numeric]))
        self._action, self._state = self._channels("action"), self._channels(_STATE)
        self._open: _DataFile | None = None

    def entries(self, prefix: str) -> Iterator[Entry]:
        root, count, damaged = self._meta.root, 0, False
        for table in self._meta.tables():
            try:
                episodes = self._meta.episodes(table)
            except DamagedFileError as error:
                damaged = True
                yield Entry(f"{prefix}{table.relative_to(root)}", table, Unreadable(error))
                continue
            count += len(episodes)
            for each in episodes:
                key, file = f"{prefix}episode_{each.index:06d}", root / each.data
                read = partial(self._read, each, file)
                yield Entry(key, file, read, each.index, self._meta.splits(each.index))
        if count < self._info.total_episodes and not damaged:
            cause = f"it counts {self._info.total_episodes} episodes, but meta/ lists {count}."
            yield Entry(
                f"{prefix}meta", root / INFO, Unreadable(DamagedFileError(root / INFO, cause))
            )

    def _channels(self, key: str) -> Channels:
        """The format has names, but no units, and does not say which way a gripper closes."""
        names = self._info.features[key].element_names() if key in self._info.features else None
        grippers = (index for index, name in enumerate(names or ()) if "gripper" in name.lower())
        return Channels(names, grippers=dict.fromkeys(grippers))

    def _read(self, listed: Listed, file: Path) -> Demonstration:
        if self._open is None or self._open.path != file:
            self._open = _DataFile(file, self._columns)
        columns, rows = self._open.episode(listed)
        tasks = columns["task_index"]
        changes = (tasks != tasks[0]).any()
        return Demonstration(
            action=columns.get("action"),
            action_channels=self._action,
            state=columns.get(_STATE),
            state_channels=self._state,
            control_hz=self._info.fps,
            time=columns["timestamp"],
            instruction=list(map(self._task, tasks)) if changes else self._task(tasks[0]),
            success=_success(columns),
            reward=columns.get("next.reward"),
            done=columns.get("next.done"),
            footage=list(self._footage(listed, file, columns["timestamp"], rows)),
            signals={key: values for key, values in columns.items() if key not in _NOT_SIGNALS},
            suite=self._suite,
            task=self._task(tasks[0]),
            task_id=int(tasks[0]),
            robot=self._info.robot_type,
        )

    def _task(self, index: int) -> str:
        if index not in self._tasks:
            raise ValueError(f"its task_index {index} is not among the tasks in meta/.")
        return self._tasks[index]

    def _footage(
        self, listed: Listed, file: Path, time: PerStep, rows: PerStep
    ) -> Iterator[Footage]:
        for key, (video, start_s) in listed.videos.items():
            times = start_s + time.astype(np.float64)
            yield Footage(_camera(key), self._meta.root / video, times=times)
        for key in self._info.cameras("image"):
            yield Footage(_camera(key), file, key, rows=rows)


def _success(columns: dict[str, PerStep]) -> bool | None:
    said = next((columns[key].astype(float) for key in _OUTCOMES if key in columns), None)
    # A null has become NaN.
    return None if said is None or np.isnan(said).all() else bool((said > 0).any())


def _camera(feature: str) -> str:
    return feature.removeprefix("observation.").removeprefix("images.")


def _numbers(column: pa.Array) -> PerStep:
    """A row for each step, from scalars or from lists nested to any depth."""
    values = column.storage if isinstance(column, pa.ExtensionArray) else column
    while pa.types.is_nested(values.type):
        if values.null_count or _ragged(values):
            raise ValueError("a column's rows are not all of one length.")
        values = values.flatten()
    flat: PerStep = values.to_numpy(zero_copy_only=False)
    return flat if len(flat) == len(column) else flat.reshape(len(column), -1)


def _ragged(lists: pa.Array) -> bool:
    return hasattr(lists, "offsets") and bool(np.diff(lists.offsets.to_numpy(), 2).any())
