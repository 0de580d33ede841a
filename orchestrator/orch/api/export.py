"""`orch export`."""

import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from orch.datasets import training
from orch.datasets.lerobot_writer import LeRobotWriter, Recorded
from orch.extras import require_extra
from orch.plan.episodes import CONTROLS
from orch.present.frames import Frames
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.store.reader import Run
from orch.store.schema import StoredEpisode
from orch.store.shortfall import missing_episodes
from orch_common.disk import writing
from orch_common.errors import BadInputError, unknown_name


@dataclass(frozen=True)
class Exported:
    path: Path
    episodes: int
    frames: int
    cameras: tuple[str, ...]
    # Episodes that the run lacks, because its sweep or ingest has not finished.
    missing: int

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"path": str(self.path)}


def export(
    run: str | Path,
    out: str | Path,
    *,
    successes_only: bool = False,
    policy: str | None = None,
    cameras: Sequence[str] | None = None,
    fps: float | None = None,
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Exported:
    """Write a run as a LeRobot v3 dataset. `cameras` defaults to all; [] means no video."""
    stored, progress = Run(run), progress or TerminalProgress()
    missing = missing_episodes(stored)
    outcomes = _chosen(stored, successes_only, policy)
    everything = stored.each_episode(None, training.STEP_COLUMNS)
    episodes = (each for each in everything if each.row["episode_id"] in outcomes)
    first = next(episodes)
    fps = training.control_hz(stored) if fps is None else fps
    if not 0.01 <= fps <= 10_000:
        raise BadInputError(f"--fps must be from 0.01 to 10,000, not {fps}.")
    with Frames(stored, progress, sim, sim_option) as frames, _appearing(Path(out)) as root:
        views = _cameras(frames.cameras(first), cameras)
        writer = LeRobotWriter(root, fps)
        record = partial(_record, writer, frames, views)
        workers = frames.workers if views else 1
        with closing(_in_order(record, chain([first], episodes), workers)) as jobs:
            _write(writer, jobs, stored, outcomes, progress)
        writer.finish(first.row["robot"])
    return Exported(Path(out), len(outcomes), writer.frames, views, missing)


def _chosen(run: Run, successes_only: bool, policy: str | None) -> dict[str, bool | None]:
    """Each episode to export, with its success. Errors and void trials teach nothing."""
    columns = ["episode_id", "policy", "status", "success", "num_steps", "condition", "reused_from"]
    rows = run.episodes(columns).to_pylist()
    if policy is not None and policy not in (known := {row["policy"] for row in rows}):
        raise unknown_name("policy", policy, known)
    statuses = ("success",) if successes_only else ("success", "failure", "unknown")
    chosen = {
        row["episode_id"]: row["success"]
        for row in rows
        if row["status"] in statuses and row["num_steps"] and policy in (None, row["policy"])
        # A control follows another instruction or none, and a copy would count twice in training.
        if row["condition"] not in CONTROLS and not row["reused_from"]
    }
    if not chosen:
        kind = "successful" if successes_only else "finished"
        raise BadInputError(f"{run.path} has no {kind} episodes to export.")
    return chosen


def _cameras(known: list[str], wanted: Sequence[str] | None) -> tuple[str, ...]:
    for name in set(wanted or ()) - set(known):
        raise unknown_name("camera", name, known)
    if cameras := tuple(dict.fromkeys(known if wanted is None else wanted)):
        require_extra("video", "Video")
    return cameras


def _record(
    writer: LeRobotWriter,
    frames: Frames,
    cameras: Sequence[str],
    index: int,
    episode: StoredEpisode,
) -> Recorded:
    usable = training.usable_steps(episode)
    if not cameras:
        return Recorded(np.flatnonzero(usable).tolist(), {})
    seen = enumerate(frames.of(episode, cameras))
    whole = ((step, views) for step, views in seen if usable[step] and len(views) == len(cameras))
    return writer.record(index, whole)


def _write(
    writer: LeRobotWriter,
    jobs: Iterable[tuple[StoredEpisode, Recorded]],
    run: Run,
    outcomes: Mapping[str, bool | None],
    progress: Progress,
) -> None:
    # The format has no way to say "unknown", and False would be invented.
    with_success = None not in outcomes.values()
    with progress.counting("episodes") as advance:
        advance(0, len(outcomes))
        for done, (episode, recorded) in enumerate(jobs, 1):
            episode_id, kept = episode.row["episode_id"], recorded.steps
            if not kept:
                raise BadInputError(f"{episode_id} has no step with a picture from every camera.")
            numbers = training.numbers(episode, kept, with_success)
            tasks = training.tasks(episode, kept, run.manifest)
            names = training.element_names(episode, run.manifest)
            writer.add(episode_id, numbers, names, tasks, recorded.clips)
            advance(done, len(outcomes))


def _in_order(
    record: Callable[[int, StoredEpisode], Recorded],
    episodes: Iterable[StoredEpisode],
    workers: int,
) -> Generator[tuple[StoredEpisode, Recorded]]:
    """Several at once, but only a few ahead, so that a large run is never all in memory."""
    running: deque[tuple[StoredEpisode, Future[Recorded]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for index, episode in enumerate(episodes):
            running.append((episode, pool.submit(record, index, episode)))
            if len(running) > 2 * workers:
                oldest, job = running.popleft()
                yield oldest, job.result()
        yield from ((episode, job.result()) for episode, job in running)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _appearing(out: Path) -> Iterator[Path]:
    """A folder to fill, which then appears whole as `out`."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise BadInputError(f"{out} exists and is not an empty folder. Choose another --out.")
    out = out.resolve()
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
            (root := Path(scratch, "dataset")).mkdir()
            yield root
            root.replace(out)
