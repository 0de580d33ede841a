"""Copies of many small episode files in a few large ones, so that a long run reads quickly.

The files under episodes/ stay the truth. A copy counts only while its original is there, and the
folder can be deleted at any time.
"""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from orch_common.errors import BadInputError

FOLDER = ".index"
GROUP = "group"
_KEY = "original"
_STAMP = re.compile(r"[0-9]{20}")


def group_keys(run: Path) -> dict[str, str]:
    """For each committed group, oldest first, what a copy of it must be marked with."""
    keys = {}
    with suppress(FileNotFoundError), os.scandir(run / "episodes") as files:
        for file in files:
            # Hidden ones are a copying program's, such as macOS's ._NAME.
            if file.name.endswith(".parquet") and not file.name.startswith("."):
                keys[file.name] = _key(file.name, file.stat().st_size)
    _refuse_copies(run, keys)
    return dict(sorted(keys.items()))


def _refuse_copies(run: Path, names: Collection[str]) -> None:
    """A file manager or a sync program puts "NAME copy.parquet" beside NAME.parquet."""
    for name in names:
        original = (stamp := _STAMP.search(name)) and f"{stamp[0]}.parquet"
        if original != name and original in names:
            raise BadInputError(
                f"{run / 'episodes' / name} looks like a copy of {original}, whose episodes would "
                "count twice. Move it out of the run."
            )


def copy_of(rows: pa.Table, file: Path) -> pa.Table:
    key = _key(file.name, file.stat().st_size)
    return with_group(rows, file.name).append_column(_KEY, pa.repeat(key, len(rows)))


def with_group(rows: pa.Table, group: str) -> pa.Table:
    return rows.append_column(GROUP, pa.repeat(group, len(rows)))


def indexed_rows(run: Path, keys: Collection[str], columns: Sequence[str]) -> Iterator[pa.Table]:
    """The copies of those groups, oldest first, with the column GROUP last."""
    for file in sorted((run / FOLDER).glob("*.parquet")):
        with suppress(OSError, pa.ArrowException), pq.ParquetFile(file) as parquet:
            rows = parquet.read([*columns, GROUP, _KEY], use_threads=False)
            current = [key for key in rows[_KEY].unique().to_pylist() if key in keys]
            wanted = pc.is_in(rows[_KEY], pa.array(current, pa.string()))
            yield rows.filter(wanted).select([*columns, GROUP])


def by_group(parts: Iterable[pa.Table]) -> Iterator[tuple[str, pa.Table]]:
    """Each group of `indexed_rows`, without the column GROUP."""
    for part in parts:
        rows, offset = part.drop_columns(GROUP), 0
        for group, members in itertools.groupby(part[GROUP].to_pylist()):
            yield group, rows.slice(offset, size := len(list(members)))
            offset += size


def _key(name: str, size: int) -> str:
    return f"{name} {size}"
