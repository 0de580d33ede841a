"""What the server and its workers say to each other.

Each stream has a socket of its own, so that closing it ends the episode and a dead worker ends them
all. A message is one byte that gives its kind, then a serialised protobuf or an error's text.
"""

from orch_common.errors import (
    BadInputError,
    FaultError,
    OrchError,
    SetupError,
    UnavailableError,
    describe_error,
)

EPISODE = b"e"
RENDER = b"r"
NEXT_FRAME = b"n"
ANSWER = b"a"
_ERRORS: dict[bytes, type[OrchError]] = {
    b"B": BadInputError,
    b"S": SetupError,
    b"U": UnavailableError,
    b"F": FaultError,
}


def encode_error(error: Exception) -> bytes:
    kind = next((tag for tag, known in _ERRORS.items() if isinstance(error, known)), b"F")
    return kind + describe_error(error).encode(errors="replace")


def decode_answer(message: bytes) -> bytes:
    """The protobuf in it, or raises the error in it."""
    kind, body = message[:1], message[1:]
    if kind != ANSWER:
        raise _ERRORS[kind](body.decode())
    return body
