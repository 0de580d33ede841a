"""Reads LIBERO's initial states, which torch saved, without torch or running any code."""

import codecs
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from orch_common.errors import BadInputError, describe_error
from orch_common.values import Vector

_REBUILD_ARRAY = np.empty(0).__reduce__()[0]
_ARRAY_PARTS = {
    ("numpy.core.multiarray", "_reconstruct"): _REBUILD_ARRAY,
    ("numpy._core.multiarray", "_reconstruct"): _REBUILD_ARRAY,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("_codecs", "encode"): codecs.encode,
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, not only NumPy arrays")
        return _ARRAY_PARTS[module, name]


def read_states(file: Path) -> Vector:
    """One row a state: time, then qpos, then qvel."""
    try:
        with zipfile.ZipFile(file) as archive:
            (member,) = (name for name in archive.namelist() if name.endswith("data.pkl"))
            states = np.array(_ArraysOnly(archive.open(member)).load(), np.float64)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, pickle.UnpicklingError) as error:
        raise BadInputError(f"Cannot read states from {file}: {describe_error(error)}") from error
    if states.ndim != 2 or not len(states):
        raise BadInputError(f"{file} must hold one row for each state, not shape {states.shape}.")
    return states
