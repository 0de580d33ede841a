"""MuJoCo's C functions, callable from compiled code."""

from pathlib import Path

import llvmlite.binding
import mujoco
from numba import types

LIBRARY = next(Path(mujoco.__file__).parent.glob("libmujoco*"))
# They are linked by name, not by address, so that numba can cache the code that calls them.
llvmlite.binding.load_library_permanently(str(LIBRARY))

_POINTER = types.uintp
_STAGE = types.void(_POINTER, _POINTER)  # takes a model and its data

mj_step1 = types.ExternalFunction("mj_step1", _STAGE)
mj_step2 = types.ExternalFunction("mj_step2", _STAGE)
mj_fwd_actuation = types.ExternalFunction("mj_fwdActuation", _STAGE)
mj_fwd_acceleration = types.ExternalFunction("mj_fwdAcceleration", _STAGE)
mj_fwd_constraint = types.ExternalFunction("mj_fwdConstraint", _STAGE)
mj_jac_site = types.ExternalFunction(
    "mj_jacSite", types.void(_POINTER, _POINTER, _POINTER, _POINTER, types.intc)
)
