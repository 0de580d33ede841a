"""Keeps a real robot's camera video with its run, since such an episode cannot be redrawn."""

import time
from pathlib import Path

import pyarrow as pa

from orch.store import schema
from orch.store.schema import StoredEpisode
from orch.store.writer import RunWriter


def keep_videos(episode: StoredEpisode, writer: RunWriter) -> None:
    """Step i refers to frame i of each file, by a path that is relative to the run."""
    if not (videos := episode.videos):
        return
    # Numbered, because a camera's name comes from the server and may not be fit for a path.
    stem = time.time_ns()
    paths = {camera: Path(f"videos/{stem}-{n}.mp4") for n, camera in enumerate(sorted(videos))}
    for camera, path in paths.items():
        writer.write_file(path, videos[camera])
    references = [
        [{"camera": camera, "path": str(path), "index": step} for camera, path in paths.items()]
        for step in range(len(episode.steps))
    ]
    episode.steps = episode.steps.append_column(
        "images", pa.array(references, pa.list_(schema.IMAGE))
    )
    upright = {"upside_down": False, "bgr": False, "tile": 0, "tiles": 1}
    episode.row["cameras"] = [{"name": camera, **upright} for camera in paths]
