"""A client's connection to one server: calls with deadlines, and status codes as our errors."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from orch_common import addresses, limits, security
from orch_common.duplex import Duplex, StatusError
from orch_common.errors import BadInputError, FaultError, OrchError, SetupError, UnavailableError

Response = TypeVar("Response", bound=Message)


class WrongServiceError(SetupError):
    """The server answers, but does not have this call."""


DEFAULT_TIMEOUT_S = 600.0
_WATCH_INTERVAL_S = 0.2
_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MAX_MESSAGE_BYTES),
    # Find a restarted server quickly; gRPC's own back-off grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.use_local_subchannel_pool", 1),
    # An https_proxy meant for downloads must not capture calls within a lab's network.
    ("grpc.enable_http_proxy", 0),
]
_ERRORS: dict[grpc.StatusCode, type[OrchError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: BadInputError,
    grpc.StatusCode.FAILED_PRECONDITION: SetupError,
    grpc.StatusCode.UNIMPLEMENTED: WrongServiceError,
    grpc.StatusCode.UNAUTHENTICATED: SetupError,
    grpc.StatusCode.PERMISSION_DENIED: SetupError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.CANCELLED: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: UnavailableError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: UnavailableError,
}
# gRPC reports some broken connections as UNKNOWN or INTERNAL, with these words.
_TRANSPORT_FAILURES = ("Stream removed", "Received RST_STREAM")
# It also reports these as UNAVAILABLE, though waiting cannot help.
_TLS_FAILURES = (
    "CERTIFICATE_VERIFY_FAILED",
    "WRONG_VERSION_NUMBER",
    "is not in peer certificate",
    "Hostname Verification Check failed",
)


class Connection:
    """`timeout_s` bounds the wait for each single answer."""

    def __init__(self, address: str, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        self.address = address
        self.timeout_s = timeout_s
        self.is_local = addresses.is_local(address)
        self._channel = _channel(address)
        self._streams: set[Stream[Any]] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._cancel_overdue, daemon=True).start()

    def call(
        self,
        method: str,
        request: Message,
        response: type[Response],
        timeout_s: float | None = None,
    ) -> Response:
        """`method` is such as "orch.v1.Sim/Describe"."""
        timeout_s = timeout_s or self.timeout_s
        with self.errors():
            rpc: Any = self._channel.unary_unary(f"/{method}")
            try:
                return response.FromString(rpc(request.SerializeToString(), timeout=timeout_s))
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise self.silence(timeout_s) from None
                raise

    def silence(self, seconds: float) -> UnavailableError:
        return UnavailableError(
            f"{self.address} gave no answer in {seconds:g} s. Its log may say why it hangs."
        )

    def stream(self, method: str, response: type[Response]) -> "Stream[Response]":
        with self.errors():
            stream = Stream(self, Duplex(self._channel, f"/{method}"), response)
        self._streams.add(stream)
        return stream

    def forget(self, stream: "Stream[Any]") -> None:
        self._streams.discard(stream)

    def close(self) -> None:
        """Also breaks every open stream, which wakes the threads that wait on them."""
        self._closed.set()
        self._channel.close()

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise self._translate(error.code(), error.details() or "") from None
        except StatusError as error:
            raise self._translate(*error.args) from None
        except DecodeError as error:
            raise FaultError(f"{self.address} sent a malformed message: {error}") from None
        except ValueError:
            if not self._closed.is_set():
                raise
            raise UnavailableError(f"The connection to {self.address} is closed.") from None

    def _translate(self, code: grpc.StatusCode, details: str) -> OrchError:
        lost = details.startswith(_TRANSPORT_FAILURES)
        kind = UnavailableError if lost else _ERRORS.get(code, FaultError)
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
            return BadInputError(f"A message to or from {self.address} is too large: {details}")
        if kind is UnavailableError and any(words in details for words in _TLS_FAILURES):
            return SetupError(
                f"{self.address} has no TLS certificate for that name from a trusted authority. "
                f"{security.CA_VARIABLE} names a file with your own. ({details})"
            )
        if kind is UnavailableError:
            return kind(f"{self.address} is unavailable: {details}")
        if kind is WrongServiceError:
            return kind(f"{self.address} is not that kind of server: {details}")
        if code == grpc.StatusCode.UNAUTHENTICATED:
            variables = f"{security.token_variable(self.address)} or {security.TOKEN_VARIABLE}"
            return kind(f"{self.address} refused the token. It comes from {variables}.")
        return kind(details or code.name)

    def _cancel_overdue(self) -> None:
        # gRPC has a deadline only for a whole stream, and an episode's length is not known ahead.
        while not self._closed.wait(_WATCH_INTERVAL_S):
            for stream in self._streams.copy():
                stream.cancel_if_overdue()


def _channel(address: str) -> grpc.Channel:
    if not address.startswith(addresses.TLS_PREFIX):
        return grpc.insecure_channel(address, _OPTIONS)
    target = address.removeprefix(addresses.TLS_PREFIX)
    return grpc.secure_channel(target, security.client_credentials(address), _OPTIONS)


class Stream(Generic[Response]):
    def __init__(self, connection: Connection, call: Duplex, response: type[Response]) -> None:
        self._connection = connection
        self._response = response
        self._call = call
        self._deadlines: list[float] = []  # one for each thread that is waiting
        self._timed_out = False
        self.shared = False  # whether another thread sends too

    def send(self, request: Message) -> None:
        with self._waiting():
            self._call.send(request.SerializeToString())

    def end(self) -> None:
        """Tell the server that no more requests will come."""
        with self._waiting():
            self._call.send(None)

    def receive(self, question: Message | None = None) -> Response:
        asked = None if question is None else question.SerializeToString()
        with self._waiting(), self._connection.errors():
            if (data := self._call.receive(asked)) is None:
                raise FaultError(f"{self._connection.address} ended the stream without answering.")
            return self._response.FromString(data)

    def ask(self, request: Message, expected: str) -> Response:
        """Send a request and return its response, which must be of the `expected` kind."""
        if self.shared:
            self.send(request)
        response = self.receive(None if self.shared else request)
        if (kind := response.WhichOneof("kind")) != expected:
            raise FaultError(f"{self._connection.address} answered with {kind}, not {expected}.")
        return response

    def cancel_if_overdue(self) -> None:
        if time.monotonic() > min(self._deadlines.copy(), default=math.inf):
            self._timed_out = True
            self._call.cancel()

    def close(self) -> None:
        self._call.close()
        self._connection.forget(self)

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        timeout_s = self._connection.timeout_s
        self._deadlines.append(deadline := time.monotonic() + timeout_s)
        try:
            yield
        except UnavailableError:
            if self._timed_out:
                raise self._connection.silence(timeout_s) from None
            raise
        finally:
            self._deadlines.remove(deadline)
