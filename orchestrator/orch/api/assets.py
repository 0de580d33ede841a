"""`orch assets`."""

from pathlib import Path

from orch.progress import Progress
from orch_common import assets


def fetch_assets(source: str | Path | None = None, progress: Progress | None = None) -> Path:
    """Check LIBERO's assets, filling the cache from the folder `source` or else by download."""
    with (progress or Progress()).counting("asset files") as advance:
        if source is None:
            return assets.libero_assets(advance)
        return assets.copy_assets(Path(source).expanduser(), advance)


def ensure_assets(progress: Progress) -> None:
    folder = assets.assets_folder()
    if not all((folder / name).exists() for name in assets.digests()):
        progress.say(f"LIBERO's assets (422 MB) are not all in {folder} yet.")
    fetch_assets(progress=progress)
