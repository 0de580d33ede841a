"""Where environments, assets and other things that can be made again are kept."""

import os
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("ORCH_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "orch"
