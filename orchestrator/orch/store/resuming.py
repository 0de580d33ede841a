"""Makes an existing run fit to be added to."""

import os
from pathlib import Path

from orch.store.manifest import Manifest
from orch.store.reader import Run
from orch_common.errors import BadInputError

ABANDONED = "abandoned"

_MAX_OBSTACLES_SHOWN = 10
_PARQUET_END = b"PAR1"


def require_same_run(run: Run, manifest: Manifest) -> None:
    if obstacles := list(run.manifest.obstacles_to_resuming(manifest)):
        listed = "".join(f"\n  {each}" for each in obstacles[:_MAX_OBSTACLES_SHOWN])
        raise BadInputError(
            f"{run.path} cannot be resumed like this:{listed}\nChoose another --out."
        )


def keep_committed(run: Run) -> set[str]:
    """Sets aside errors, and groups that are not whole. Returns the ids of the episodes left."""
    rows, steps = run.path / "episodes", run.path / "steps"
    for group in run.groups():
        if not (_is_whole(rows / group) and _is_whole(steps / group)):
            _abandon(rows / group)
    ids, statuses, groups = run.episodes_by_group(["episode_id", "status"]).to_pydict().values()
    errors = {group for group, status in zip(groups, statuses, strict=True) if status == "error"}
    for group in errors:
        _abandon(rows / group)
    kept = set(groups) - errors
    for file in list(steps.glob("*.parquet")):
        if file.name not in kept:
            _abandon(file)
    return {each for each, group in zip(ids, groups, strict=True) if group in kept}


def _is_whole(file: Path) -> bool:
    """A copy that was cut short lacks its end."""
    try:
        with file.open("rb") as content:
            content.seek(max(content.seek(0, os.SEEK_END) - len(_PARQUET_END), 0))
            return content.read() == _PARQUET_END
    except FileNotFoundError:
        return False


def _abandon(file: Path) -> None:
    folder = file.parents[1] / ABANDONED / file.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    file.replace(folder / file.name)
