"""How much of what a sweep or an ingest set out to store is not in its folder."""

from orch.store.reader import Run


def missing_episodes(run: Run) -> int:
    """Those that it never came to. An episode that ended in an error is stored, so not missing."""
    manifest = run.manifest
    planned = manifest.plan or manifest.selection
    if planned is None or manifest.stopped_early:
        return 0
    return max(planned.size - len(run.episodes(["episode_id"])), 0)


def shortfall(run: Run) -> str | None:
    """What to tell someone who reads the run, if episodes are missing."""
    if not (missing := missing_episodes(run)):
        return None
    command = "ingest" if run.manifest.kind == "dataset" else "sweep"
    return (
        f"{run.path} is incomplete: it lacks {missing:,} of its episodes, because its {command} "
        "was interrupted or is still running. --resume finishes it."
    )
