"""Each service's own Python environment, built from its lock with uv, once."""

import contextlib
import errno
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from uv import find_uv_bin

import orch_common
from orch_common.cache import cache_dir
from orch_common.disk import FULL, explain, in_turn, writing
from orch_common.errors import SetupError
from orch_common.identity import digest

_DEFAULT_PYTHON = ">=3.11,<3.13"
# Without bytecode, a worker's imports take three times as long wherever Python may not write it.
_INSTALL_FLAGS = ("--require-hashes", "--no-deps", "--compile-bytecode")
_ERROR_TAIL_CHARACTERS = 2000
_OS_ERROR = re.compile(r"\(os error ([0-9]+)\)")


def environment(folder: Path, say: Callable[[str], None]) -> Path:
    """The interpreter of the environment locked by `folder`/requirements.txt."""
    lock = folder / "requirements.txt"
    home = cache_dir() / "envs" / f"{folder.name}-{digest(lock)}"
    python, complete = home / "bin" / "python", home / ".complete"
    if complete.exists() and python.exists():
        return python
    waiting = functools.partial(say, f"Waiting for another orch, which is installing {home}.")
    with writing(home), in_turn(Path(f"{home}.lock"), waiting) as turn:
        if not (complete.exists() and python.exists()):
            say(f"Installing the environment of {folder.name} into {home}. This happens once.")
            shutil.rmtree(home, ignore_errors=True)
            try:
                _uv(turn, "venv", "--python", _python_request(folder), home)
                _uv(turn, "pip", "install", "--python", python, *_INSTALL_FLAGS, "-r", lock)
            except SetupError:
                shutil.rmtree(home, ignore_errors=True)  # it may be what fills the disk
                raise
            complete.touch()
    return python


def service_variables(folder: Path) -> dict[str, str]:
    """Environment variables under which `folder`'s package and common can be imported."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONHOME", "VIRTUAL_ENV", "ORCH_OPTIONS")
    }
    path = os.pathsep.join([str(folder), str(_common_alone())])
    # PYTHONSAFEPATH keeps a user's own numpy.py or robosuite/ in the current folder from loading.
    return inherited | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1"}


def _common_alone() -> Path:
    """A folder that holds orch_common and none of the packages that are installed beside it."""
    package = Path(orch_common.__file__).parent
    folder = cache_dir() / "common" / package.parent.as_posix().strip("/")
    with writing(cache_dir()):
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (folder / package.name).symlink_to(package)
    return folder


def _python_request(folder: Path) -> str:
    pinned = folder / ".python-version"
    return pinned.read_text().strip() if pinned.exists() else _DEFAULT_PYTHON


def _uv(turn: int, *arguments: str | Path) -> None:
    # Where uv cannot download a Python, one can be put into the cache's python3.12 folder.
    path = os.pathsep.join([*os.get_exec_path(), str(cache_dir() / "python3.12" / "bin")])
    # From the cache folder, so that a project in the current folder cannot change the result.
    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments],
        cwd=cache_dir(),
        env=os.environ | {"PATH": path},
        capture_output=True,
        errors="replace",
        # If orch is killed, the next one must wait for this uv before it starts afresh.
        pass_fds=[turn],
    )
    if done.returncode:
        said = done.stderr[-_ERROR_TAIL_CHARACTERS:]
        raise SetupError(f"Cannot install a service's environment:\n{said}{_remedy(said)}")


def _remedy(said: str) -> str:
    for number in map(int, _OS_ERROR.findall(said)):
        if number in (*FULL, errno.EROFS, errno.EACCES):
            fix = explain(OSError(number, ""), cache_dir())
            return f"{fix} UV_CACHE_DIR moves uv's own downloads."
    return (
        "If the network failed, run the same command again; finished downloads are kept. "
        "To work offline, first run the same sweep with --download-only while online."
    )
