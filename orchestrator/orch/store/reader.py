"""Reads a run folder, also while it is being written."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic
from google.protobuf.json_format import ParseError

from orch.store import index, schema
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch_common.disk import explain
from orch_common.errors import BadInputError, SetupError, unknown_name

MANIFEST = "manifest.json"

_WITHOUT_MANIFEST = (
    "Only it says what was run: restore it from a copy, or run again into another folder. "
    "The files in episodes/ and steps/ still open as plain Parquet."
)


class Run:
    """A group of episodes is one file of rows in episodes/ and one of the same name in steps/."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest = _read_manifest(self.path)

    def groups(self) -> list[str]:
        """The file names of the committed groups, oldest first."""
        return list(index.group_keys(self.path))

    def episodes(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self.episodes_by_group(columns).drop_columns(index.GROUP)

    def episodes_by_group(self, columns: Sequence[str] | None = None) -> pa.Table:
        """With one more column, the name of each row's group."""
        names, keys = _known(columns, schema.EPISODES), index.group_keys(self.path)
        parts = list(index.indexed_rows(self.path, set(keys.values()), names))
        found = {group for part in parts for group in part[index.GROUP].unique().to_pylist()}
        parts += [
            index.with_group(self.read("episodes", group, names), group)
            for group in keys
            if group not in found
        ]
        empty = index.with_group(schema.EPISODES.empty_table().select(names), "")
        return pa.concat_tables(parts or [empty]).sort_by(index.GROUP)

    def steps(self, columns: Sequence[str] | None = None) -> pa.Table:
        """All in memory at once. For a large run, use `each_episode` or SQL."""
        names = _known(columns, schema.STEPS)
        parts = [self.read("steps", group, names) for group in self.groups()]
        return pa.concat_tables(parts or [schema.STEPS.empty_table().select(names)])

    def each_episode(
        self,
        row_columns: Sequence[str] | None = None,
        step_columns: Sequence[str] | None = None,
    ) -> Iterator[StoredEpisode]:
        names = _known(row_columns and [*row_columns, "num_steps"], schema.EPISODES)
        keys = index.group_keys(self.path)
        copies = index.by_group(index.indexed_rows(self.path, set(keys.values()), names))
        copy = next(copies, None)
        for group in keys:
            while copy and copy[0] < group:
                copy = next(copies, None)
            rows = copy[1] if copy and copy[0] == group else self.read("episodes", group, names)
            yield from self._episodes_of(group, rows, step_columns)

    def episode(self, episode_id: str) -> StoredEpisode:
        groups = dict(
            zip(*self.episodes_by_group(["episode_id"]).to_pydict().values(), strict=True)
        )
        if episode_id not in groups:
            raise unknown_name("episode", episode_id, groups)
        group = groups[episode_id]
        stored = self._episodes_of(group, self.read("episodes", group), None)
        return next(each for each in stored if each.row["episode_id"] == episode_id)

    def read(self, table: str, group: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.open(table, group) as parquet:
            rows = parquet.read(columns, use_threads=False)
            if missing := set(columns or ()) - set(rows.column_names):
                raise pa.ArrowInvalid(f"it has no column {min(missing)}.")
            return rows

    @contextmanager
    def open(self, table: str, group: str) -> Iterator[pq.ParquetFile]:
        file = self.path / table / group
        try:
            with pq.ParquetFile(file) as parquet:
                yield parquet
        except PermissionError as error:
            raise SetupError(f"Cannot read {file}: {explain(error)}") from None
        except (OSError, UnicodeError, pa.ArrowException) as error:
            raise BadInputError(
                f"Cannot read {file}: {str(error).strip()}\nRestore it from a copy. Or delete it "
                "and resume the run with --resume, which makes its episodes again."
            ) from None

    def _episodes_of(
        self, group: str, rows: pa.Table, step_columns: Sequence[str] | None
    ) -> Iterator[StoredEpisode]:
        steps, offset = self.read("steps", group, step_columns), 0
        for row in rows.to_pylist():
            yield StoredEpisode(row, steps.slice(offset, row["num_steps"]))
            offset += row["num_steps"]


def _known(columns: Sequence[str] | None, fields: pa.Schema) -> list[str]:
    for name in columns or ():
        if name not in fields.names:
            raise unknown_name("column", name, fields.names)
    return list(dict.fromkeys(columns or fields.names))


def refuse_lost_manifest(path: Path) -> None:
    if (path / "steps").is_dir() and not (path / MANIFEST).exists() and index.group_keys(path):
        raise BadInputError(f"{path} has lost its {MANIFEST}. {_WITHOUT_MANIFEST}")


def _read_manifest(path: Path) -> Manifest:
    file = path / MANIFEST
    if not file.is_file():
        refuse_lost_manifest(path)
        raise BadInputError(f"{path} is not a run folder: it has no {MANIFEST}.")
    try:
        content = json.loads(file.read_bytes())
        version = content["format_version"]
        if version <= schema.FORMAT_VERSION:
            return _checked(Manifest.model_validate(content))
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {explain(error)}") from None
    except (ValueError, KeyError, TypeError, RecursionError, ParseError) as error:
        raise BadInputError(f"{file} is damaged ({_fault(error)}). {_WITHOUT_MANIFEST}") from None
    raise BadInputError(f"{path} has format {version}, from a newer orch. Upgrade orch to open it.")


def _checked(manifest: Manifest) -> Manifest:
    """These parts are parsed when they are used, which is too late to blame the file."""
    if (stop := manifest.stopped_early) and not isinstance(stop["rounds"], int):
        raise ValueError("rounds is not a whole number")
    manifest.sim_description()
    for label in manifest.policies:
        manifest.policy_description(label)
    return manifest


def _fault(error: Exception) -> str:
    if isinstance(error, pydantic.ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"it has no {error}" if isinstance(error, KeyError) else str(error)
