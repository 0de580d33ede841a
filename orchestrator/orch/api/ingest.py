"""`orch ingest`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orch.analyse.labels import Labeller
from orch.datasets.converter import ABSENT_VIDEO, TASK_COLUMNS, Converter
from orch.datasets.dataset import Dataset
from orch.datasets.episode import Entry
from orch.datasets.files import Unreadable
from orch.extras import require_extra
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.store.folders import require_usable
from orch.store.manifest import Manifest, Selection
from orch.store.reader import Run
from orch.store.shortfall import missing_episodes
from orch.store.writer import RunWriter
from orch_common.errors import BadInputError, SetupError
from orch_common.options import user_path

_RESUME = "Finished episodes are kept. To go on, add --resume."


@dataclass(frozen=True)
class Ingested:
    source: str
    input: str
    # None after a dry run, which counts the episodes that it found but reads none.
    path: Path | None
    episodes: int
    steps: int | None
    # How many episodes each error kept out.
    errors: Mapping[str, int]
    # How many episodes refer to a video that is not on disk.
    absent_video: int = 0
    # How many it never came to, because the disk filled, for example.
    missing: int = 0

    @property
    def complete(self) -> bool:
        return not (self.errors or self.missing)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "path"}
        return {"run": self.path and str(self.path), "complete": self.complete, **fields}


def ingest(
    input: str | Path,
    out: str | Path | None = None,
    *,
    source: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    annotations: str | Path | None = None,
    video: bool = True,
    resume: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Ingested:
    """Store a dataset's episodes as a run. `input` is a folder, a file or a LeRobot hub name."""
    require_extra("data", "Ingesting")
    _require_valid(out, limit, resume, dry_run)
    side_file = None if annotations is None else user_path(annotations).resolve()
    dataset = Dataset(input, source, side_file)
    entries = dataset.entries(split, limit)
    if dry_run or out is None:
        return _found(dataset, entries)
    progress = progress or TerminalProgress()
    progress.say(f"Ingesting {dataset.origin} as {dataset.source}, into {out}")
    dataset.download(None if split is None and limit is None else entries, video, progress)
    settings = {"source": dataset.source, "input": str(dataset.path), "video": video}
    settings |= {"annotations": side_file and str(side_file), "split": split}
    selection = Selection(size=len(entries), limit=limit)
    manifest = Manifest(kind="dataset", selection=selection, sections={"dataset": settings})
    writer = RunWriter(Path(out), manifest, resume)
    try:
        with writer:
            _store(dataset, entries, video, writer, progress)
    except SetupError as error:
        progress.say(f"Stopped: {error} {_RESUME}")
    except KeyboardInterrupt as stop:
        stop.add_note(_RESUME)
        raise
    return _stored(dataset, Run(out))


def _require_valid(out: str | Path | None, limit: int | None, resume: bool, dry_run: bool) -> None:
    if limit is not None and limit < 1:
        raise BadInputError(f"--limit must be at least 1, not {limit}.")
    if out is not None:
        require_usable(Path(out), resume)
    elif not dry_run:
        raise BadInputError("Name a folder for the run with --out.")


def _store(
    dataset: Dataset, entries: list[Entry], video: bool, writer: RunWriter, progress: Progress
) -> None:
    earlier = Run(writer.path).episodes(TASK_COLUMNS).to_pylist()
    converter, labeller = Converter(dataset, video, earlier), Labeller(writer.manifest)
    todo = [each for each in entries if dataset.episode_id(each) not in writer.resumed]
    with progress.counting("episodes") as advance:
        for done, entry in enumerate(todo, len(entries) - len(todo) + 1):
            episode = converter.convert(entry)
            labeller.label(episode)
            writer.add(episode)
            advance(done, len(entries))


def _found(dataset: Dataset, entries: list[Entry]) -> Ingested:
    errors = Counter(str(each.read.error) for each in entries if isinstance(each.read, Unreadable))
    readable = len(entries) - errors.total()
    return Ingested(dataset.source, dataset.origin, None, readable, None, dict(errors))


def _stored(dataset: Dataset, run: Run) -> Ingested:
    rows = run.episodes(["num_steps", "error", "note"]).to_pydict()
    errors = Counter(error for error in rows["error"] if error is not None)
    return Ingested(
        dataset.source,
        dataset.origin,
        run.path,
        episodes=len(rows["error"]) - errors.total(),
        steps=sum(rows["num_steps"]),
        errors=dict(errors),
        absent_video=sum((note or "").startswith(ABSENT_VIDEO) for note in rows["note"]),
        missing=missing_episodes(run),
    )
