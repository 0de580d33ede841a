"""MuJoCo's C functions and structures, for compiled code."""

import ctypes
from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
import numpy as np
from numba import carray, njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

LIBRARY = next(Path(mujoco.__file__).parent.glob("libmujoco*"))
# They are linked by name, not by address, so that numba can cache the code that calls them.
llvmlite.binding.load_library_permanently(str(LIBRARY))

# For functions that only compiled code calls. Without wrappers they compile in half the time.
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inner = njit(error_model="numpy", **_INNER)
inlined = njit(error_model="numpy", forceinline=True, **_INNER)

_POINTER = types.uintp
_STAGE = types.void(_POINTER, _POINTER)  # takes a model and its data

mj_step1 = types.ExternalFunction("mj_step1", _STAGE)
mj_fwd_actuation = types.ExternalFunction("mj_fwdActuation", _STAGE)
mj_fwd_acceleration = types.ExternalFunction("mj_fwdAcceleration", _STAGE)
mj_fwd_constraint = types.ExternalFunction("mj_fwdConstraint", _STAGE)
mj_check_acc = types.ExternalFunction("mj_checkAcc", _STAGE)
mj_euler = types.ExternalFunction("mj_Euler", _STAGE)
mj_mul_m = types.ExternalFunction("mj_mulM", types.void(*[_POINTER] * 4))
mj_add_m = types.ExternalFunction("mj_addM", types.void(*[_POINTER] * 6))
mj_jac_site = types.ExternalFunction(
    "mj_jacSite", types.void(_POINTER, _POINTER, _POINTER, _POINTER, types.intc)
)


def _struct(size: int, **fields: tuple[Any, int]) -> np.dtype[np.void]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


# The constraints' arrays move at every substep, so their addresses are read from mjData itself.
# These are the types and offsets in this version's headers.
VERSION = "3.2.3"
DATA = _struct(
    162760,
    nefc=(np.int32, 161596),
    ncon=(np.int32, 161604),
    contact=(np.uintp, 162440),
    efc_type=(np.uintp, 162448),
    efc_id=(np.uintp, 162456),
    efc_J=(np.uintp, 162528),
    efc_frictionloss=(np.uintp, 162560),
    efc_D=(np.uintp, 162584),
    efc_R=(np.uintp, 162592),
    efc_aref=(np.uintp, 162720),
)
CONTACT = _struct(576, friction=((np.float64, 5), 112), mu=(np.float64, 224), dim=(np.int32, 520))


def fields_of(data: mujoco.MjData) -> NDArray[np.void]:
    """One live record. Under another version of MuJoCo, it is all zeros."""
    if mujoco.mj_versionString() != VERSION:
        return np.zeros(1, DATA)
    memory = (ctypes.c_char * DATA.itemsize).from_address(data._address)
    return np.frombuffer(memoryview(memory), DATA)


@intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate


@inner
def array_at(address: int, shape: Any, dtype: Any) -> Any:
    return carray(_pointer(address), shape, dtype)
