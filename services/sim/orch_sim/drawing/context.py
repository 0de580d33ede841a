"""The process's one OpenGL context, opened when it is first needed."""

import atexit
import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from orch_common.errors import SetupError, describe_error

_BACKENDS = ("egl", "osmesa", "cgl")
_FIX = (
    "On Debian or Ubuntu: apt-get install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri. "
    "No GPU or display is needed."
)


@functools.cache
def open_gl() -> Any:
    """PyOpenGL's functions, with the context current in the calling thread."""
    chosen = os.environ["ORCH_GL"].lower()
    backend = chosen if chosen in _BACKENDS else "cgl" if sys.platform == "darwin" else "egl"
    try:
        return _open(backend)
    except Exception as error:  # A missing library surfaces as almost any exception.
        raise SetupError(
            f"Cameras need OpenGL, and {backend.upper()} did not start "
            f"({describe_error(error)}). {_FIX}"
        ) from error


def _open(backend: str) -> Any:
    if backend != "cgl":
        os.environ["PYOPENGL_PLATFORM"] = backend
    # Otherwise it asks for errors after every call, which costs more than most calls do.
    os.environ["PYOPENGL_ERROR_CHECKING"] = "0"
    context = importlib.import_module(f"mujoco.{backend}").GLContext(1, 1)
    context.make_current()
    # This also keeps it alive until then.
    atexit.register(context.free)
    return importlib.import_module("OpenGL.GL")


@contextlib.contextmanager
def vertex_array(corners: np.ndarray) -> Iterator[None]:
    """Draw calls take their vertices from `corners`, which is laid out as a Mesh's is."""
    gl = open_gl()
    gl.glPushClientAttrib(gl.GL_CLIENT_VERTEX_ARRAY_BIT)
    gl.glInterleavedArrays(gl.GL_T2F_N3F_V3F, 0, corners)
    try:
        yield
    finally:
        gl.glPopClientAttrib()


def renderer_name() -> str:
    """The device and the driver's version, both of which change pixels; "none" without OpenGL."""
    try:
        gl = open_gl()
    except SetupError:
        return "none"
    return ", ".join(gl.glGetString(part).decode() for part in (gl.GL_RENDERER, gl.GL_VERSION))
