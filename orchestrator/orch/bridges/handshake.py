"""A bridged server's identity. Neither protocol has one, so its greeting has to stand in."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from orch.bridges.link import Message
from orch_common.errors import SwappedError
from orch_common.identity import digest
from orch_common.v1 import common_pb2
from orch_common.values import to_json

# A server that is not busy greets at once; silence means that it speaks the other protocol.
FIRST_GREETING_TIMEOUT_S = 60.0


def bridge_identity(
    name: str, greeting: Message, checkpoint: str, details: Mapping[str, str]
) -> common_pb2.Identity:
    return common_pb2.Identity(
        name=name,
        code=digest(Path(__file__).parent, "*.py"),
        checkpoint=checkpoint,
        details={"greeting": _fingerprint(greeting), **details},
    )


def require_same_server(address: str, first: Message, now: Message) -> None:
    if _fingerprint(first) != _fingerprint(now):
        raise SwappedError(f"The server at {address} was replaced: it describes itself otherwise.")


def _fingerprint(greeting: Message) -> str:
    return hashlib.sha256(to_json(greeting).encode()).hexdigest()[:16]
