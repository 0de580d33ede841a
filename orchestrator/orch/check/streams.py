"""Sends a server what the usual clients never would: bad messages, and cancellations."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BytesValue

from orch.check.findings import ViolationError, patiently
from orch_common import limits
from orch_common.connection import Connection, Stream
from orch_common.errors import BadInputError, FaultError, OrchError, UnavailableError

Request = TypeVar("Request", bound=Message)

_UNKNOWN_FIELD_TAG = b"\xfa\x7f"  # field 2047, of bytes
_ABANDONED_EPISODES = 3
_MAX_ABANDONED_EPISODES = 32


def require_refusal(what: str, attempt: Callable[[], object]) -> None:
    """`attempt` sends `what` and waits for the answer."""
    fix = f"Refuse {what} with INVALID_ARGUMENT."
    try:
        attempt()
    except BadInputError:
        return
    except UnavailableError as error:
        raise UnavailableError(f"{fix} Instead: {error}") from None
    except OrchError as error:
        raise ViolationError(f"{fix} The server failed in another way: {error}") from None
    raise ViolationError(f"{fix} The server accepted it.")


def require_size_limit(request: Request, send: Callable[[Request], object]) -> None:
    """Sends a valid request, padded past the limit with a field that no message has."""
    padding = BytesValue(value=bytes(limits.MAX_MESSAGE_BYTES)).SerializeToString()[1:]
    padded = type(request).FromString(request.SerializeToString() + _UNKNOWN_FIELD_TAG + padding)
    try:
        send(padded)
    except (BadInputError, FaultError, UnavailableError):
        return  # each gRPC library has a status of its own for this
    raise ViolationError("Refuse a message of over 64 MiB. The server accepted one.")


@dataclass(frozen=True)
class RawStreams:
    """Streams of one method. `opening` is a valid first request."""

    connection: Connection
    method: str
    response: type[Message]
    opening: Message

    def require_refused_first(self, what: str, request: Message) -> None:
        require_refusal(what, lambda: self._open(request).close())

    def require_refused_later(self, what: str, request: Message) -> None:
        with closing(self._open(self.opening)) as stream:
            stream.send(request)
            require_refusal(what, stream.receive)

    def require_size_limit(self) -> None:
        require_size_limit(self.opening, lambda request: self._open_now(request).close())

    def abandon_episodes(self, requests: Sequence[Message], max_episodes: int) -> None:
        """Cancel more episodes than fit at once, each with `requests` still unanswered."""
        count = min(max(max_episodes, _ABANDONED_EPISODES), _MAX_ABANDONED_EPISODES) + 1
        try:
            for _ in range(count):
                with closing(self._open(self.opening)) as stream:
                    for request in requests:
                        stream.send(request)
        except OrchError as error:
            raise type(error)(f"Free an episode when its stream is cancelled. {error}") from None

    def _open(self, first: Message) -> Stream[Any]:
        return patiently(lambda: self._open_now(first), self.connection.timeout_s)

    def _open_now(self, first: Message) -> Stream[Any]:
        with ExitStack() as on_error:
            stream = self.connection.stream(self.method, self.response)
            on_error.callback(stream.close)
            stream.send(first)
            stream.receive()
            on_error.pop_all()
        return stream
