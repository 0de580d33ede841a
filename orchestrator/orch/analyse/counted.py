"""Which of a run's episodes count.

Those that ended after an early stop was decided are the quick ones, and would bias any figure.
"""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from orch.plan.episodes import PlannedTask
from orch.store.manifest import Manifest
from orch.store.reader import Run
from orch.store.shortfall import missing_episodes


def counted_tasks(manifest: Manifest) -> Sequence[PlannedTask]:
    tasks = manifest.plan.tasks if manifest.plan else ()
    if manifest.stopped_early:
        return [replace(task, episodes=manifest.stopped_early["rounds"]) for task in tasks]
    return tasks


def counted_episodes(run: Run, columns: Sequence[str]) -> pa.Table:
    if not run.manifest.stopped_early:
        return run.episodes(columns)
    table = run.episodes([*columns, "init_index"])
    end = counted_tasks(run.manifest)[0].init_indices.stop
    return table.filter(table["init_index"].to_numpy() < end)


def unread_episodes(run: Run) -> int:
    """Those that an ingest did not get to. A sweep's plan says which of its own are missing."""
    return missing_episodes(run) if run.manifest.kind == "dataset" else 0
