"""Where a run may be written, and who is writing there."""

import os
import time
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from orch.store.manifest import Manifest
from orch.store.reader import MANIFEST, Run, refuse_lost_manifest
from orch.store.resuming import ABANDONED
from orch_common.disk import appearing, writing
from orch_common.errors import BadInputError, SetupError

PARTIAL = ".partial"
_LOCK = ".lock"


def new_folder(parent: Path, seconds: float | None = None) -> Path:
    """Named after a time. It is made here, since the jobs of an array start in the same second."""
    stem = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(seconds))
    path, number = parent / stem, 1
    with writing(path):
        parent.mkdir(exist_ok=True)
        while True:
            try:
                path.mkdir()
            except FileExistsError:
                number += 1
                path = parent / f"{stem}_{number}"
            else:
                return path


def set_aside(path: Path) -> Path | None:
    """Moves any run there into a new folder beside it, which is returned."""
    if not (path / MANIFEST).exists():
        return None
    path, lock = path.resolve(), lock_folder(path)
    try:
        with writing(path):
            aside = path.replace(new_folder(path.parent, (path / MANIFEST).stat().st_mtime))
            path.mkdir()
    finally:
        lock.release()
    return aside


def require_usable(path: Path, resume: bool) -> None:
    """Refuses at once what `RunWriter` would refuse only after the servers have loaded."""
    with writing(path):
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
        if nearest.is_dir() and not os.access(nearest, os.W_OK):
            raise SetupError(
                f"Cannot write to {path}: {nearest} is read-only for user {os.getuid()}. "
                "Choose another --out, or resume a copy of the run."
            )
        if (path / _LOCK).exists():
            lock_folder(path).release()
        require_free(path, resume)


def require_free(path: Path, resume: bool) -> None:
    """A run goes into a new or empty folder. An existing run takes `resume`."""
    refuse_lost_manifest(path)
    if (path / MANIFEST).exists():
        if not resume:
            raise BadInputError(
                f"{path} already holds a run. Add --resume, or choose another --out."
            )
    elif path.exists() and not _is_unused(path):
        raise BadInputError(f"{path} exists and is not a run folder. Choose another --out.")


def _is_unused(path: Path) -> bool:
    """The top folder of an empty disk has lost+found."""
    return path.is_dir() and all(
        each.name.startswith(".") or each.name == "lost+found" for each in path.iterdir()
    )


def clear_run(path: Path, manifest: Manifest) -> None:
    """Leave an empty run, to be resumed, in place of any earlier one of the same kind.

    Other files in the folder are left alone.
    """
    tables = [path / "episodes", path / "steps"]
    if (path / MANIFEST).exists():
        if (kind := Run(path).manifest.kind) != manifest.kind:
            raise BadInputError(f"{path} holds a {kind} run. Choose another folder.")
    elif taken := [each for each in (*tables, path / ABANDONED) if each.exists()]:
        raise BadInputError(f"{taken[0]} is not part of a run. Choose another folder.")
    lock = lock_folder(path)
    try:
        with writing(path):
            for file in [file for table in tables for file in table.glob("*.parquet")]:
                file.unlink()
            (path / PARTIAL).mkdir(exist_ok=True)
        store_manifest(path, manifest)
    finally:
        lock.release()


def store_manifest(path: Path, manifest: Manifest) -> None:
    with writing(path), appearing_in(path, MANIFEST) as file:
        file.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def lock_folder(path: Path) -> FileLock:
    lock = FileLock(path / _LOCK, thread_local=False)
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise BadInputError(
                f"Another orch is writing to {path}. Wait for it to end, or choose another --out."
            ) from None
    return lock


def appearing_in(run: Path, name: str) -> AbstractContextManager[Path]:
    """Until it is whole, the file is outside the globs."""
    return appearing(run / name, run / PARTIAL)
