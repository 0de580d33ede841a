"""Keeps compiled meshes and decoded textures in the cache, since making them takes seconds."""

import contextlib
import functools
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import mujoco
import numpy as np
import zstandard

from orch_common import identity
from orch_common.cache import cache_dir
from orch_sim.worlds.lean import Asset

Arrays = Sequence[np.ndarray]


def cached(asset: Asset, build: Callable[[Asset], Arrays]) -> Arrays:
    """A damaged entry is built again, and a cache that cannot be written is done without."""
    file = cache_dir() / "looks" / _key(asset)
    with contextlib.suppress(OSError, ValueError, EOFError, zstandard.ZstdError):
        return _read(file)
    arrays = build(asset)
    with contextlib.suppress(OSError):
        _write(file, arrays)
    return arrays


def _key(asset: Asset) -> str:
    attributes = dict(asset)
    if "file" in attributes:
        attributes["file"] = identity.sha256(Path(attributes["file"]))
    return hashlib.sha256(repr((attributes, _maker())).encode()).hexdigest()[:32]


@functools.cache
def _maker() -> tuple[str, ...]:
    sources = [Path(__file__).with_name(name) for name in ("meshes.py", "textures.py", "disk.py")]
    return mujoco.mj_versionString(), *map(identity.sha256, sources)


def _read(file: Path) -> Arrays:
    with zstandard.open(file, "rb") as stream:
        count = int(np.lib.format.read_array(stream))
        arrays = [np.lib.format.read_array(stream) for _ in range(count)]
        stream.read()  # The checksum comes last.
    return arrays


def _write(file: Path, arrays: Arrays) -> None:
    """Under another name until it is whole, since other workers are looking for it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        partial = Path(folder, file.name)
        compressor = zstandard.ZstdCompressor(1, write_checksum=True)
        with zstandard.open(partial, "wb", cctx=compressor) as stream:
            for array in (np.array(len(arrays)), *arrays):
                np.lib.format.write_array(stream, array, allow_pickle=False)
        partial.replace(file)
