"""Finds a dataset's files, and says what is wrong with one that cannot be read."""

import functools
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn, TypeVar

import pyarrow as pa
import pydantic

from orch_common.errors import BadInputError

Model = TypeVar("Model", bound=pydantic.BaseModel)

_LFS_POINTER = b"version https://git-lfs"
# What h5py, pyarrow, numpy and json raise for content that is not what it should be.
_CONTENT_ERRORS = (OSError, ValueError, LookupError, TypeError, RuntimeError, pa.ArrowException)


class DamagedFileError(BadInputError):
    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(f"{file}: {cause}")


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Blames `file` for any failure to read or understand it."""
    try:
        yield
    except DamagedFileError:
        raise
    except _CONTENT_ERRORS as error:
        raise DamagedFileError(file, _plain_fault(file) or _cause(error)) from error


@dataclass(frozen=True)
class Unreadable:
    """The `read` of an entry that stands for episodes which cannot even be listed."""

    error: DamagedFileError

    def __call__(self) -> NoReturn:
        raise self.error


def read_json(file: Path, model: type[Model]) -> Model:
    with reading(file):
        return model.model_validate_json(file.read_text("utf-8-sig"))


def find(path: Path, *patterns: str) -> Iterator[Path]:
    """`path` if it is a file, or else the files below it whose names match, in numeric order."""
    return iter([path]) if path.is_file() else _walk(path, patterns, {path.resolve()})


def numeric_order(name: str) -> list[tuple[str, int]]:
    """A sort key that puts episode_2 before episode_10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def last_number(name: str) -> int | None:
    found = re.search(r"(?<!\d)\d{1,18}$", name)
    return int(found[0]) if found else None


def require_whole_video(file: Path) -> None:
    with reading(file):
        status = file.stat()
        _check_video(file, status.st_size, status.st_mtime_ns)


@functools.lru_cache(maxsize=64)  # one video may hold hundreds of episodes
def _check_video(file: Path, size: int, _modified: int) -> None:
    if fault := _plain_fault(file):
        raise DamagedFileError(file, fault)
    if file.suffix.lower() == ".mp4" and b"moov" not in _whole_boxes(file, size):
        raise DamagedFileError(file, "it is truncated, or is not an MP4 video.")


def _whole_boxes(file: Path, size: int) -> set[bytes]:
    """The kinds of an MP4's top-level boxes; none if they do not add up to its size."""
    kinds, offset = set(), 0
    with file.open("rb") as stream:
        while offset + 8 <= size:
            stream.seek(offset)
            length, kind, long_length = struct.unpack(">I4sQ", stream.read(16).ljust(16, b"\0"))
            offset += max({0: size - offset, 1: long_length}.get(length, length), 8)
            kinds.add(kind)
    return kinds if offset <= size else set()


def _walk(folder: Path, patterns: tuple[str, ...], linked: set[Path]) -> Iterator[Path]:
    with reading(folder), os.scandir(folder) as listing:
        children = [child for child in listing if not child.name.startswith(".")]
    for child in sorted(children, key=lambda child: numeric_order(child.name)):
        if not child.is_dir():
            if any(fnmatchcase(child.name, pattern) for pattern in patterns):
                yield Path(child)
        elif (real := Path(child).resolve()) not in linked:  # links may form a loop
            yield from _walk(Path(child), patterns, linked | {real})


def _plain_fault(file: Path) -> str | None:
    try:
        with file.open("rb") as stream:
            start = stream.read(len(_LFS_POINTER))
    except IsADirectoryError:
        return None
    except OSError as error:
        return f"{error.strerror}."
    if start == _LFS_POINTER:
        return "it is a Git LFS pointer, not the data. Run `git lfs pull` in its repository."
    return None if start else "it is empty."


def _cause(error: Exception) -> str:
    if isinstance(error, pydantic.ValidationError):
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            return f"it has no key {place!r}."
        return f"{place}: {problem['msg']}.".removeprefix(": ")
    if isinstance(error, KeyError):
        return f"it has no key {error}."
    if "magic bytes" in str(error):
        return "it is truncated, or is not a parquet file."
    return str(error)
