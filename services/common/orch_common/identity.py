"""Exactly what a server is, and how two servers differ."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from orch_common.v1 import common_pb2

_DIGEST_CHARACTERS = 16
_BLOCK_BYTES = 1 << 20


def digest(path: Path, pattern: str = "*") -> str:
    """Of a file's content, or of the names and contents of a folder's files that match."""
    total = hashlib.sha256()
    for file in [path] if path.is_file() else sorted(path.rglob(pattern)):
        if file.is_file():
            total.update(file.relative_to(path).as_posix().encode() + b"\0")
            total.update(sha256(file).encode())
    return total.hexdigest()[:_DIGEST_CHARACTERS]


def sha256(file: Path) -> str:
    content = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            content.update(block)
    return content.hexdigest()


def service_identity(
    name: str, package_file: str, checkpoint: str = "", details: Mapping[str, str] | None = None
) -> common_pb2.Identity:
    """For our own services. `package_file` is `__file__` in a module at the package's top."""
    package = Path(package_file).parent
    return common_pb2.Identity(
        name=name,
        code=digest(package, "*.py"),
        lock=digest(package.parent / "requirements.txt"),
        checkpoint=checkpoint,
        details=details,
    )


def identity_changes(before: common_pb2.Identity, after: common_pb2.Identity) -> list[str]:
    """One phrase for each part that differs."""
    old, new = identity_parts(before), identity_parts(after)
    return [
        f"{part} was {old.get(part)!r}, is now {new.get(part)!r}"
        for part in {**old, **new}
        if old.get(part) != new.get(part)
    ]


def identity_parts(identity: common_pb2.Identity) -> dict[str, str]:
    named = {part: getattr(identity, part) for part in ("name", "code", "lock", "checkpoint")}
    return named | {f"details.{key}": identity.details[key] for key in sorted(identity.details)}
