"""`orch explain`."""

from dataclasses import replace
from pathlib import Path

from orch.analyse.explanation import COLUMNS, Explanation, explain_rows, in_order
from orch.analyse.labels import labelled_rows
from orch.progress import Progress
from orch.store.reader import Run
from orch.store.shortfall import shortfall


def explain(
    run: str | Path,
    cluster: bool = False,
    recompute: bool = False,
    progress: Progress | None = None,
) -> Explanation:
    """Why a run's episodes failed. `recompute` labels them afresh, and leaves the run as it is."""
    opened, progress = Run(run), progress or Progress()
    if said := shortfall(opened):
        progress.say(said)
    rows = in_order(labelled_rows(opened, COLUMNS, progress, recompute))
    explanation = explain_rows(rows)
    if not cluster:
        return explanation
    from orch.analyse.clusters import cluster_failures
    from orch.analyse.embedding import Embedder

    return replace(explanation, clusters=cluster_failures(rows, Embedder()))
