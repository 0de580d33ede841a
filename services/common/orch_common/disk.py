"""Files that appear whole or not at all, locks, and what to tell the user when a disk refuses."""

import errno
import fcntl
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orch_common.cache import cache_dir
from orch_common.errors import SetupError

PARTIAL = ".*.partial"  # the names of unfinished files, which only a crash leaves behind
FULL = (errno.ENOSPC, errno.EDQUOT)

_FORBIDDEN = (errno.EROFS, errno.EACCES, errno.EPERM)


def explain(error: OSError, path: Path | None = None) -> str:
    """Its cause and, where there is one, the fix."""
    # Libraries put their own long text into strerror.
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
    cached = path is not None and path.absolute().is_relative_to(cache_dir())
    elsewhere = "set ORCH_CACHE to another folder" if cached else "choose another place"
    if error.errno in FULL:
        return f"{cause}. Free some space, or {elsewhere}."
    if error.errno in _FORBIDDEN:
        return f"{cause}. Give user {os.getuid()} access, or {elsewhere}."
    return f"{cause}. {elsewhere[0].upper()}{elsewhere[1:]}." if path else f"{cause}."


def describe_os_error(error: OSError) -> str:
    """For one that no code nearer to its cause has explained."""
    if not isinstance(error.filename, str | Path):
        return explain(error)
    return f"Cannot use {error.filename}: {explain(error, Path(error.filename))}"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # its reader has gone, which is no fault of the disk
        raise
    except OSError as error:
        raise SetupError(f"Cannot write to {path}: {explain(error, path)}") from error


@contextmanager
def appearing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A file to write, which then replaces `path`. Until then it is beside it, or in `scratch`."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    path = Path(os.path.realpath(path))
    partial = (scratch or path.parent) / PARTIAL.replace("*", uuid.uuid4().hex)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def in_turn(lock: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[int]:
    """One process at a time. A child that inherits the descriptor holds the turn until it ends."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            waiting()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()
