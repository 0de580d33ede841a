"""Reads a run folder, also while it is being written."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic

from orch.store import schema
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch_common.errors import BadInputError, unknown_name

MANIFEST = "manifest.json"


class Run:
    """A group of episodes is one file of rows in episodes/ and one of the same name in steps/."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest = _read_manifest(self.path)

    def groups(self) -> list[str]:
        """The file names of the committed groups, oldest first."""
        return sorted(file.name for file in (self.path / "episodes").glob("*.parquet"))

    def episodes(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self._read_all("episodes", schema.EPISODES, columns)

    def steps(self, columns: Sequence[str] | None = None) -> pa.Table:
        """All in memory at once. For a large run, use `each_episode` or SQL."""
        return self._read_all("steps", schema.STEPS, columns)

    def each_episode(
        self,
        row_columns: Sequence[str] | None = None,
        step_columns: Sequence[str] | None = None,
    ) -> Iterator[StoredEpisode]:
        for group in self.groups():
            yield from self._episodes_of(group, row_columns, step_columns)

    def episode(self, episode_id: str) -> StoredEpisode:
        known = []
        for group in self.groups():
            ids: list[str] = self.read("episodes", group, ["episode_id"])["episode_id"].to_pylist()
            if episode_id in ids:
                return list(self._episodes_of(group, None, None))[ids.index(episode_id)]
            known += ids
        raise unknown_name("episode", episode_id, known)

    def read(self, table: str, group: str, columns: Sequence[str] | None = None) -> pa.Table:
        file = self.path / table / group
        try:
            with pq.ParquetFile(file) as parquet:
                return parquet.read(columns, use_threads=False)
        except (OSError, pa.ArrowException) as error:
            raise BadInputError(
                f"Cannot read {file}: {error}\nIf it is damaged, delete "
                f"{self.path / 'episodes' / group} and resume, which runs its episodes again."
            ) from None

    def _episodes_of(
        self, group: str, row_columns: Sequence[str] | None, step_columns: Sequence[str] | None
    ) -> Iterator[StoredEpisode]:
        wanted = row_columns and list(dict.fromkeys([*row_columns, "num_steps"]))
        steps, offset = self.read("steps", group, step_columns), 0
        for row in self.read("episodes", group, wanted).to_pylist():
            yield StoredEpisode(row, steps.slice(offset, row["num_steps"]))
            offset += row["num_steps"]

    def _read_all(self, table: str, fields: pa.Schema, columns: Sequence[str] | None) -> pa.Table:
        for name in columns or ():
            if name not in fields.names:
                raise unknown_name("column", name, fields.names)
        parts = [self.read(table, group, columns) for group in self.groups()]
        return (
            pa.concat_tables(parts)
            if parts
            else fields.empty_table().select(columns or fields.names)
        )


def _read_manifest(path: Path) -> Manifest:
    file = path / MANIFEST
    if not file.is_file():
        raise BadInputError(f"{path} is not a run folder: it has no {MANIFEST}.")
    try:
        content = json.loads(file.read_bytes())
        version = content["format_version"]
        if version <= schema.FORMAT_VERSION:
            return Manifest.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError, pydantic.ValidationError) as error:
        raise BadInputError(f"{file} is damaged: {error!r}") from None
    raise BadInputError(f"{path} has format {version}, from a newer orch. Upgrade orch to open it.")
