"""MuJoCo's C functions, callable from compiled code."""

from pathlib import Path

import llvmlite.binding
import mujoco
from numba import types

LIBRARY = next(Path(mujoco.__file__).parent.glob("libmujoco*"))
# They are linked by name, not by address, so that numba can cache the code that calls them.
llvmlite.binding.load_library_permanently(str(LIBRARY))

_POINTER = types.uintp

mj_step1 = types.ExternalFunction("mj_step1", types.void(_POINTER, _POINTER))
mj_step2 = types.ExternalFunction("mj_step2", types.void(_POINTER, _POINTER))
mj_jac_site = types.ExternalFunction(
    "mj_jacSite", types.void(_POINTER, _POINTER, _POINTER, _POINTER, types.intc)
)
chol_factor = types.ExternalFunction(
    "mju_cholFactor", types.intc(_POINTER, types.intc, types.float64)
)
chol_solve = types.ExternalFunction(
    "mju_cholSolve", types.void(_POINTER, _POINTER, _POINTER, types.intc)
)
