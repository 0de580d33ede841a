"""The packages that only datasets need."""

import importlib.util

from orch_common.errors import SetupError


def require_data_extra() -> None:
    if not all(map(importlib.util.find_spec, ("av", "h5py", "huggingface_hub", "PIL"))):
        raise SetupError("Datasets need a few more packages: pip install 'vla-orch[data]'")
