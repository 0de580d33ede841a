"""Imports robosuite and LIBERO without OpenGL, questions, or files outside the cache."""

import contextlib
import functools
import importlib
import importlib.util
import os
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from orch_common.assets import libero_assets
from orch_common.cache import cache_dir


def package_folder(name: str) -> Path:
    """Where a package is installed, found without running it."""
    spec = importlib.util.find_spec(name)
    if spec is None or not spec.submodule_search_locations:
        raise ModuleNotFoundError(f"No package named {name!r}", name=name)
    return Path(next(iter(spec.submodule_search_locations)))


def _run_file(name: str, file: Path) -> Any:
    """A module of a package, without the package's own imports."""
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def robosuite() -> Any:
    # robosuite acts on its macros while it is being imported.
    macros = _run_file("robosuite.macros", package_folder("robosuite") / "macros.py")
    macros.MUJOCO_GPU_RENDERING = False  # or it loads EGL, whatever MUJOCO_GL says
    macros.FILE_LOGGING_LEVEL = None  # or it opens /tmp/robosuite.log, which another user may own
    macros.ENABLE_NUMBA = False  # `physics.control` compiles the few functions that matter
    sys.modules.setdefault(macros.__name__, macros)
    sys.modules.setdefault("robosuite.macros_private", types.ModuleType("macros_private"))
    return importlib.import_module("robosuite")


@functools.cache
def libero_envs() -> Any:
    robosuite()
    # Without a config file LIBERO asks a question. The environments read nothing from it.
    config = cache_dir() / "libero-config"
    config.mkdir(parents=True, exist_ok=True)
    (config / "config.yaml").touch()
    os.environ["LIBERO_CONFIG_PATH"] = str(config)
    root: Any = importlib.import_module("libero.libero")
    root._assets_path_cache = str(libero_assets())
    return importlib.import_module("libero.libero.envs")


@contextlib.contextmanager
def drawing_from(generator: np.random.RandomState) -> Iterator[None]:
    """LIBERO and robosuite know only NumPy's global generator; this lends them another."""
    outer = np.random.get_state()
    np.random.set_state(generator.get_state())
    try:
        yield
    finally:
        generator.set_state(np.random.get_state())
        np.random.set_state(outer)
