"""What the four formats that are built on HDF5 share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import h5py

from orch.datasets.episode import PerStep
from orch.datasets.files import DamagedFileError, find, reading

PATTERNS = ("*.hdf5", "*.h5")
# Detection looks past this many damaged or foreign files.
_FILES_SNIFFED = 20


@contextmanager
def opened(file: Path) -> Iterator[h5py.File]:
    # Locks fail on read-only and network file systems, where datasets often lie.
    with reading(file), h5py.File(file, "r", locking=False) as content:
        yield content


def any_holds(path: Path, key: str) -> bool:
    for file in islice(find(path, *PATTERNS), _FILES_SNIFFED):
        with suppress(DamagedFileError), opened(file) as content:
            if key in content:
                return True
    return False


def require_intact(path: Path) -> None:
    """Of the first HDF5 file, if there is one."""
    for file in islice(find(path, *PATTERNS), 1):
        if any(map(file.match, PATTERNS)):
            with opened(file):
                pass


def group(parent: h5py.Group, key: str) -> h5py.Group:
    found = _member(parent, key)
    if not isinstance(found, h5py.Group):
        raise ValueError(f"{found.name} is not a group.")
    return found


def numbers(parent: h5py.Group, key: str) -> PerStep:
    found = _member(parent, key)
    if not _is_numbers(found):
        raise ValueError(f"{found.name} is not an array of numbers.")
    values: PerStep = found[()]
    return values


def optional(parent: h5py.Group, key: str) -> PerStep | None:
    return numbers(parent, key) if key in parent else None


def arrays(parent: h5py.Group, key: str) -> dict[str, h5py.Dataset]:
    """The numeric arrays directly inside a group, unread; none if there is no such group."""
    members = group(parent, key).items() if key in parent else ()
    return {name: member for name, member in members if _is_numbers(member)}


def vectors(parent: h5py.Group, key: str, prefix: str = "") -> dict[str, PerStep]:
    """Those of them that hold a number or a vector for each step."""
    return {prefix + name: each[()] for name, each in arrays(parent, key).items() if each.ndim <= 2}


def is_rgb(array: h5py.Dataset) -> bool:
    return bool(array.ndim == 4 and array.shape[3] == 3 and array.dtype == "uint8")


def text(owner: h5py.Group, attribute: str) -> str | None:
    value = owner.attrs.get(attribute)
    if value is None:
        return None
    stored = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    return stored.decode(errors="replace") or None


def _member(parent: h5py.Group, key: str) -> h5py.Group | h5py.Dataset:
    found = parent.get(key)
    if found is None:
        raise KeyError(f"{parent.name}/{key}".lstrip("/"))
    return found


def _is_numbers(member: object) -> bool:
    return isinstance(member, h5py.Dataset) and member.ndim > 0 and member.dtype.kind in "biuf"
