"""The meta/ folder of a LeRobot dataset, in versions 2 and 3."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import pydantic

from orch.datasets.files import DamagedFileError, find, read_json, reading

INFO = "meta/info.json"
_VERSIONS = ("v2.0", "v2.1", "v3.0")
# pandas stores an index without a name under this one.
_PANDAS_INDEX = "__index_level_0__"
_NUMERIC = re.compile(r"bool|float\d+|u?int\d+")


class Feature(pydantic.BaseModel):
    dtype: str
    shape: list[int] = [1]
    # Null, a list, or lists inside a list or a dict.
    names: pydantic.JsonValue = None
    info: dict[str, pydantic.JsonValue] | None = None

    @property
    def numeric(self) -> bool:
        return _NUMERIC.fullmatch(self.dtype) is not None

    @property
    def depth_map(self) -> bool:
        return any(value for key, value in (self.info or {}).items() if "is_depth_map" in key)

    def element_names(self) -> list[str] | None:
        names = list(_leaves(self.names))
        return names if len(names) == math.prod(self.shape) else None


class Info(pydantic.BaseModel):
    codebase_version: str
    fps: pydantic.PositiveFloat
    features: dict[str, Feature]
    data_path: str
    video_path: str | None = None
    robot_type: str | None = None
    total_episodes: int = 0
    chunks_size: pydantic.PositiveInt = 1000
    splits: dict[str, str] = {}

    def cameras(self, dtype: str) -> list[str]:
        features = self.features.items()
        return [key for key, each in features if each.dtype == dtype and not each.depth_map]


@dataclass(frozen=True, slots=True)
class Listed:
    """An episode as the metadata has it. Paths are relative to the dataset."""

    index: int
    length: int
    data: str
    # By feature: the file, and the second at which the episode starts in it.
    videos: dict[str, tuple[str, float]]


class Meta:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.info = read_json(root / INFO, Info)
        if (version := self.info.codebase_version) not in _VERSIONS:
            known = ", ".join(_VERSIONS)
            raise DamagedFileError(root / INFO, f"its version is {version}; orch reads {known}.")
        self._v3 = version == "v3.0"
        self._videos = self.info.cameras("video") if self.info.video_path else []
        with reading(root / INFO):
            self._splits = {name: _span(text) for name, text in self.info.splits.items()}

    def splits(self, index: int) -> list[str]:
        return [name for name, span in self._splits.items() if index in span]

    def tasks(self) -> dict[int, str]:
        file = self.root / "meta" / ("tasks.parquet" if self._v3 else "tasks.jsonl")
        with reading(file):
            rows = pq.ParquetFile(file).read().to_pylist() if self._v3 else _lines(file)
            unnamed = rows and "task" not in rows[0] and _PANDAS_INDEX in rows[0]
            column = _PANDAS_INDEX if unnamed else "task"
            return {int(row["task_index"]): str(row[column]) for row in rows}

    def tables(self) -> list[Path]:
        """The files that list the episodes."""
        if self._v3:
            return list(find(self.root / "meta" / "episodes", "*.parquet"))
        return [self.root / "meta" / "episodes.jsonl"]

    def episodes(self, table: Path) -> list[Listed]:
        with reading(table):
            if not self._v3:
                return [self._listed_v2(row) for row in _lines(table)]
            with pq.ParquetFile(table) as parquet:
                wanted = [name for name in parquet.schema_arrow.names if "stats/" not in name]
                batches = parquet.iter_batches(1024, columns=wanted, use_threads=False)
                return [self._listed_v3(row) for batch in batches for row in batch.to_pylist()]

    def _listed_v2(self, row: dict[str, Any]) -> Listed:
        index = int(row["episode_index"])
        place = {"episode_index": index, "episode_chunk": index // self.info.chunks_size}
        videos = {
            key: (self._path(self.info.video_path, video_key=key, **place), 0.0)
            for key in self._videos
        }
        return Listed(index, row["length"], self._path(self.info.data_path, **place), videos)

    def _listed_v3(self, row: dict[str, Any]) -> Listed:
        def place(prefix: str) -> dict[str, int]:
            return {name: int(row[f"{prefix}/{name}"]) for name in ("chunk_index", "file_index")}

        videos = {
            key: (
                self._path(self.info.video_path, video_key=key, **place(f"videos/{key}")),
                float(row[f"videos/{key}/from_timestamp"]),
            )
            for key in self._videos
        }
        data = self._path(self.info.data_path, **place("data"))
        return Listed(int(row["episode_index"]), row["length"], data, videos)

    def _path(self, template: str | None, **fields: object) -> str:
        try:
            path = (template or "").format(**fields)
        except (LookupError, ValueError, AttributeError) as error:
            cause = f"the path {template!r} does not suit its version: {error}."
            raise DamagedFileError(self.root / INFO, cause) from None
        if path.startswith("/") or ".." in path.split("/"):
            raise DamagedFileError(self.root / INFO, f"the path {path!r} leaves the dataset.")
        return path


def _lines(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8-sig") as lines:
        rows = [dict(json.loads(line)) for line in lines if line.strip()]
    if not rows:
        raise ValueError("it is empty.")
    return rows


def _span(text: str) -> range:
    start, _, stop = text.partition(":")
    return range(int(start or 0), int(stop or 1 << 62))


def _leaves(names: pydantic.JsonValue) -> Iterator[str]:
    if isinstance(names, str):
        yield names
    elif isinstance(names, list | dict):
        for each in names.values() if isinstance(names, dict) else names:
            yield from _leaves(each)
