"""LIBERO and robosuite behind the Sim interface. `orch_sim.sim.PandaSim` runs them in-process."""

import os
from pathlib import Path

from orch_common.cache import cache_dir
from orch_common.identity import digest

# numba would not notice a change in a file that the compiled function only calls.
_PHYSICS = digest(Path(__file__).with_name("physics"), "*.py")
# Libraries read these once, when they are first imported.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_dir() / "numba" / _PHYSICS))
# There is a worker for each core, so threads within one would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("LP_NUM_THREADS", "0")
# Physics must load without OpenGL, so only `drawing.context` acts on the user's choice.
os.environ.setdefault("ORCH_GL", os.environ.get("MUJOCO_GL", ""))
os.environ["MUJOCO_GL"] = "disable"
