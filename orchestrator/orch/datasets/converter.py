"""Turns each entry of a dataset into a stored episode, or into a stored error."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from orch.datasets.dataset import Dataset
from orch.datasets.episode import Demonstration, Entry
from orch.datasets.files import DamagedFileError, reading, require_whole_video
from orch.datasets.rows import stored_demonstration
from orch.launch.catalogue import built_in_suites
from orch.plan.episodes import TRUE_TEXT
from orch.store.schema import StoredEpisode
from orch_common.errors import BadInputError
from orch_common.v1 import sim_pb2

# In the `policy` column.
POLICY = "dataset"
ABSENT_VIDEO = "Video is absent: "
TASK_COLUMNS = ("suite", "task_name", "task_id")


class Converter:
    def __init__(self, dataset: Dataset, video: bool, stored: Iterable[Mapping[str, Any]]) -> None:
        """`stored` has TASK_COLUMNS of the episodes that an earlier attempt read."""
        self._dataset, self._video = dataset, video
        # The simulator's tasks keep their ids, so that demonstrations join with rollouts.
        self._task_ids: dict[str, dict[str | None, int]] = defaultdict(dict)
        self._names_by_instruction = {}
        for suite in built_in_suites():
            self._task_ids[suite.name] = {task.name: n for n, task in enumerate(suite.tasks)}
            self._names_by_instruction[suite.name] = _names_by_instruction(suite)
        for row in stored:
            suite_name = row["suite"]
            self._task_ids[suite_name][self._name(suite_name, row["task_name"])] = row["task_id"]

    def convert(self, entry: Entry) -> StoredEpisode:
        identity = {
            "episode_id": self._dataset.episode_id(entry),
            "policy": POLICY,
            "suite": self._dataset.name,
            "init_index": entry.number,
            "condition": TRUE_TEXT,
            "source": self._dataset.source,
            "source_path": str(entry.file),
            "split": next(iter(entry.splits), None),
        }
        try:
            episode = self._read(entry)
        except BadInputError as error:
            return StoredEpisode(identity | {"status": "error", "error": str(error)}, pa.table({}))
        episode.row = identity | episode.row
        return episode

    def _read(self, entry: Entry) -> StoredEpisode:
        with reading(entry.file):
            demo = entry.read()
            if not self._video:
                demo.footage = [each for each in demo.footage if each.key is not None]
            episode = stored_demonstration(demo)
        absent = _absent_videos(demo)
        suite = demo.suite or self._dataset.name
        episode.row |= {
            "suite": suite,
            "task_id": self._task_id(suite, demo),
            "note": ABSENT_VIDEO + ", ".join(map(str, absent)) if absent else None,
        }
        return episode

    def _task_id(self, suite: str, demo: Demonstration) -> int:
        # A LeRobot dataset called libero_10 numbers its tasks in another order than the benchmark.
        if demo.task_id is not None and suite not in self._names_by_instruction:
            return demo.task_id
        ids = self._task_ids[suite]
        return ids.setdefault(self._name(suite, demo.task), len(ids))

    def _name(self, suite: str, task: str | None) -> str | None:
        return self._names_by_instruction.get(suite, {}).get(task, task)


def _names_by_instruction(suite: sim_pb2.Suite) -> dict[str | None, str]:
    """Without the instructions that several tasks share, as libero_90's do."""
    uses = Counter(task.instruction for task in suite.tasks)
    return {task.instruction: task.name for task in suite.tasks if uses[task.instruction] == 1}


def _absent_videos(demo: Demonstration) -> list[Path]:
    """People leave videos out on purpose, so only one that is there and damaged is an error."""
    absent = []
    for file in dict.fromkeys(each.path for each in demo.footage if each.key is None):
        if not file.exists():
            absent.append(file)
            continue
        try:
            require_whole_video(file)
        except DamagedFileError as error:
            raise BadInputError(f"{error} (--no-video ingests the rest without it.)") from None
    return absent
