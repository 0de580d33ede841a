"""Loaded in every environment that runs tests, so its top imports nothing of ours."""

import ctypes.util
import importlib.util
import os
import signal
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A developer's own containers must not answer the tests' sweeps.
os.environ["ORCH_COMPOSE_PROJECT"] = ""

# A background job starts with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Likewise a hang-up under nohup. A handler is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

# A service's tests need its own environment, which is one that has no orchestrator.
collect_ignore = ["services"] if importlib.util.find_spec("orch") else []


def pytest_collection_modifyitems(config, items):
    if not (SHARED / "data").is_dir():
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("shared")])
        items[:] = [item for item in items if not item.get_closest_marker("shared")]
    if not os.environ.get("CI") and not ctypes.util.find_library("EGL"):
        for item in items:
            if item.get_closest_marker("opengl"):
                item.add_marker(pytest.mark.skip(reason="no OpenGL; `orch doctor` has the fix"))


@pytest.fixture(scope="session")
def real_rollouts(tmp_path_factory):
    """One run that replays all 100 recorded episodes, as the policies openvla and vla_jepa."""
    from tests.support import orch

    run, flags = tmp_path_factory.mktemp("real_rollouts"), []
    for name in ("openvla", "vla_jepa"):
        source = SHARED / f"data/rollouts/{name}.parquet"
        flags += ["--policy", f"{name}=replay", "--policy-option", f"{name}.source={source}"]
    orch("sweep", *flags, "--suite", "libero_spatial", "--episodes", 5, "--out", run)
    return run
