"""Writes a run folder so that a committed episode survives any crash."""

import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from orch.store import index, schema
from orch.store.folders import (
    PARTIAL,
    appearing_in,
    clear_run,
    lock_folder,
    require_free,
    require_usable,
    store_manifest,
)
from orch.store.manifest import Manifest
from orch.store.reader import MANIFEST, Run
from orch.store.resuming import keep_committed, require_same_run
from orch.store.schema import StoredEpisode
from orch_common.disk import writing

# Fast episodes share files. None waits longer than this for its commit, plus the time to write.
_COMMIT_INTERVAL_S = 0.8
_MAX_GROUP_BYTES = 32 << 20
_STEP_OVERHEAD_BYTES = 400  # of the shared and null columns, which are added when it is written
_GROUPS_PER_INDEX_FILE, _FEWEST_WORTH_AN_INDEX = 128, 16


def copy_run(run: Run, path: Path) -> None:
    clear_run(path, run.manifest)
    with RunWriter(path, run.manifest, resume=True), writing(path):
        for group in run.groups():
            for name in (f"steps/{group}", f"episodes/{group}"):
                with appearing_in(path, name) as file:
                    shutil.copyfile(run.path / name, file)


class RunWriter:
    """The only writer of its folder. Leaving the `with` block commits whatever is waiting."""

    def __init__(self, path: Path, manifest: Manifest, resume: bool = False) -> None:
        self.path = path
        # The ids of the episodes that earlier attempts committed.
        self.resumed: set[str] = set()
        require_usable(path, resume)
        self._folder_lock = lock_folder(path)
        try:
            with writing(path):
                self._prepare(manifest, resume)
        except BaseException:
            self._folder_lock.release()
            raise
        self._waiting: list[StoredEpisode] = []
        self._waiting_bytes = 0
        self._unindexed: list[pa.Table] = []
        self._failure: Exception | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._timer = threading.Thread(target=self._commit_regularly, daemon=True)
        self._timer.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        _undisturbed(self._close)

    def _close(self) -> None:
        self._closed.set()
        self._timer.join()
        try:
            self._commit()
            if len(self._unindexed) >= _FEWEST_WORTH_AN_INDEX:
                with suppress(OSError):
                    self._write_index()
        finally:
            self._folder_lock.release()

    def add(self, episode: StoredEpisode) -> None:
        if self._failure is not None:
            raise self._failure
        if episode.later_steps is not None:
            with self._lock, writing(self.path):
                self._write_group([episode])
            return
        episode.row["num_steps"] = len(episode.steps)
        with self._lock:
            self._waiting.append(episode)
            self._waiting_bytes += episode.steps.get_total_buffer_size()
            self._waiting_bytes += _STEP_OVERHEAD_BYTES * len(episode.steps)
        if self._waiting_bytes > _MAX_GROUP_BYTES:
            self.commit()

    def commit(self) -> None:
        _undisturbed(self._commit)

    def _commit(self) -> None:
        with self._lock, writing(self.path):
            # Errors get files of their own, which resuming sets aside whole.
            for errors in (False, True):
                group = [each for each in self._waiting if _is_error(each) == errors]
                if group:
                    self._write_group(group)
                    self._waiting = [each for each in self._waiting if _is_error(each) != errors]
            self._waiting_bytes = 0

    def write_manifest(self, manifest: Manifest) -> None:
        store_manifest(self.path, manifest)
        self.manifest = manifest

    def write_file(self, name: Path, content: bytes) -> None:
        """A file that rows refer to, such as a video, by its path within the run."""
        with writing(self.path), appearing_in(self.path, name.as_posix()) as file:
            file.write_bytes(content)

    def _commit_regularly(self) -> None:
        while not self._closed.wait(_COMMIT_INTERVAL_S):
            try:
                self._commit()
            except Exception as error:  # noqa: BLE001 - raised again by the next `add`
                self._failure = error
                return

    def _write_group(self, group: Sequence[StoredEpisode]) -> None:
        name = f"{time.time_ns():020d}.parquet"
        rows = pa.Table.from_pylist([each.row for each in group], schema.EPISODES)
        try:
            self._write_files(group, rows, name)
        except OSError:
            # Otherwise another try would store these steps twice.
            if not (self.path / "episodes" / name).exists():
                (self.path / "steps" / name).unlink(missing_ok=True)
            raise
        with suppress(OSError):  # the episodes are committed, and the index only saves time
            self._index(rows, name)

    def _write_files(self, group: Sequence[StoredEpisode], rows: pa.Table, name: str) -> None:
        with appearing_in(self.path, f"episodes/{name}") as rows_file:
            pq.write_table(rows, rows_file, compression="zstd")
            # The steps appear first: the episode's row is the commit.
            with (
                appearing_in(self.path, f"steps/{name}") as steps_file,
                pq.ParquetWriter(steps_file, schema.STEPS, compression="zstd") as steps,
            ):
                steps.write_table(_steps_table([each.steps for each in group], rows))
                for piece in group[0].later_steps or ():
                    steps.write_table(_steps_table([piece], rows))

    def _index(self, rows: pa.Table, name: str) -> None:
        if len(rows) >= _GROUPS_PER_INDEX_FILE:  # large enough to read quickly by itself
            return
        self._unindexed.append(index.copy_of(rows, self.path / "episodes" / name))
        if len(self._unindexed) == _GROUPS_PER_INDEX_FILE:
            self._write_index()

    def _write_index(self) -> None:
        copies, self._unindexed = pa.concat_tables(self._unindexed), []
        with appearing_in(self.path, f"{index.FOLDER}/{copies[index.GROUP][-1]}") as file:
            pq.write_table(copies, file, compression="zstd")

    def _prepare(self, manifest: Manifest, resume: bool) -> None:
        require_free(self.path, resume)  # again, now that nobody else can be writing
        if (self.path / MANIFEST).exists():
            run = Run(self.path)
            require_same_run(run, manifest)
            manifest = manifest.model_copy(update={"created": run.manifest.created})
            self.resumed = keep_committed(run)
        shutil.rmtree(self.path / PARTIAL, ignore_errors=True)
        (self.path / PARTIAL).mkdir(exist_ok=True)
        self.write_manifest(manifest)
        for table in ("episodes", "steps"):
            (self.path / table).mkdir(exist_ok=True)


def _undisturbed(work: Callable[[], None]) -> None:
    """On another thread, since Ctrl-C between a write and noting it would store a group twice."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()


def _is_error(episode: StoredEpisode) -> bool:
    return bool(episode.row["status"] == "error")


def _steps_table(steps: Sequence[pa.Table], rows: pa.Table) -> pa.Table:
    own = pa.concat_tables(steps, promote_options="permissive")
    owners = np.repeat(np.arange(len(rows)), [len(each) for each in steps])
    given = dict(zip(own.column_names, own.combine_chunks().columns, strict=True))
    shared = {name: rows[name].take(owners) for name in schema.SHARED.names}
    if "instruction" in given:  # in a dataset it can change within an episode
        shared["instruction"] = pc.coalesce(given["instruction"], shared["instruction"])
    given |= shared
    columns = [given.get(field.name, pa.nulls(len(owners), field.type)) for field in schema.STEPS]
    return pa.table(columns, schema=schema.STEPS)
