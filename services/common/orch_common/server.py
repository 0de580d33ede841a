"""A gRPC server for one service, with health and reflection."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf import descriptor_pb2
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message

from orch_common import addresses, limits, ports, probe, standard, subnet
from orch_common.errors import (
    BadInputError,
    OrchError,
    SetupError,
    UnavailableError,
    describe_error,
)
from orch_common.security import Tls, TokenGuard
from orch_common.servicers import Servicer

_LOG = logging.getLogger("orch")
_CODES = {
    BadInputError: grpc.StatusCode.INVALID_ARGUMENT,
    SetupError: grpc.StatusCode.FAILED_PRECONDITION,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
# A status travels in a header, and clients drop the call if headers pass 8 KiB once escaped.
_MAX_STATUS_BYTES = 2000
_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MAX_MESSAGE_BYTES),
    # Otherwise a second server can share a taken port, and get half of its episodes.
    ("grpc.so_reuseport", 0),
    # End the episodes of a client whose machine or network is gone.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),  # newer gRPC reads this one instead
    ("grpc.http2.max_pings_without_data", 0),
]
_HANDLERS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}

Behaviour = Callable[[Any, grpc.ServicerContext], Any]


class Server:
    """Listens at once, and reports that it is loading until `serve` is given the servicer."""

    def __init__(
        self,
        service: ServiceDescriptor,
        address: str,
        insecure: bool = False,
        tls: Tls | None = None,
    ) -> None:
        if not addresses.is_address(address) or address.startswith(addresses.TLS_PREFIX):
            raise BadInputError(f"Cannot listen on {address!r}: give host:port or unix:PATH.")
        if not (insecure or tls or addresses.is_local(address)):
            raise BadInputError(
                f"Other machines could reach {address}. Give --tls-cert, --tls-key and a token in "
                "ORCH_TOKEN, or pass --insecure if you trust everyone on the network."
            )
        self._servicer: Servicer | None = None
        self._ready = threading.Event()
        self._guard = subnet.SubnetGuard() if os.environ.get(subnet.VARIABLE) == "1" else None
        self._server = grpc.server(
            ThreadPoolExecutor(limits.MAX_STREAMS),
            self._handlers(service),
            interceptors=[TokenGuard(tls.token)] if tls else [],
            options=_OPTIONS,
            maximum_concurrent_rpcs=limits.MAX_STREAMS,
        )
        self.address = self._listen(address, tls)
        if probe_socket := os.environ.get(probe.SOCKET_VARIABLE):
            self._listen(f"unix:{probe_socket}", None)
        self._server.start()

    def serve(self, servicer: Servicer) -> None:
        self._servicer = servicer
        self._ready.set()

    def close(self) -> None:
        self._ready.clear()
        self._server.stop(grace=None).wait()
        if self._servicer is not None:
            self._servicer.close()

    def _listen(self, address: str, tls: Tls | None) -> str:
        """Returns the address as a client must write it."""
        ports.require_free(address)
        try:
            if tls is None:
                port = self._server.add_insecure_port(address)
            else:
                port = self._server.add_secure_port(address, tls.credentials())
        except RuntimeError:
            raise SetupError(f"Cannot listen on {address}. Choose another --listen.") from None
        if address.startswith("unix:"):
            return address
        return f"{addresses.TLS_PREFIX if tls else ''}{address.rpartition(':')[0]}:{port}"

    def _handlers(self, service: ServiceDescriptor) -> list[grpc.GenericRpcHandler]:
        health = _methods_of(standard.Health(service, self._ready))
        reflection = _methods_of(
            standard.Reflection([service, standard.HEALTH, standard.REFLECTION])
        )
        return [
            _handler(service.full_name, service, self._behaviour),
            _handler(standard.HEALTH.full_name, standard.HEALTH, health),
            _handler(standard.REFLECTION.full_name, standard.REFLECTION, reflection),
            _handler(standard.OLD_REFLECTION_NAME, standard.REFLECTION, reflection),
        ]

    def _behaviour(self, method: MethodDescriptor) -> Behaviour:
        def call(request: Any, context: grpc.ServicerContext) -> Any:
            if self._guard is not None:
                self._guard.admit(context)
            if self._servicer is None:
                raise UnavailableError("The server is still loading.")
            return getattr(self._servicer, method.name.lower())(request)

        return call


def _methods_of(implementation: object) -> Callable[[MethodDescriptor], Behaviour]:
    return lambda method: getattr(implementation, method.name.lower())


def _handler(
    name: str, service: ServiceDescriptor, behaviour: Callable[[MethodDescriptor], Behaviour]
) -> grpc.GenericRpcHandler:
    methods = {each.name: _method_handler(each, behaviour(each)) for each in service.methods}
    return grpc.method_handlers_generic_handler(name, methods)


def _method_handler(method: MethodDescriptor, behaviour: Behaviour) -> Any:
    takes_stream, gives_stream = _streams(method)
    request_type = standard.message_class(method.input_type)

    # Not left to gRPC, which would blame the server for it and log a traceback.
    def parse(data: bytes) -> Any:
        try:
            return request_type.FromString(data)
        except DecodeError:
            raise BadInputError(f"A request is not a valid {method.input_type.name}.") from None

    def call(data: Any, context: grpc.ServicerContext) -> Any:
        return behaviour(map(parse, data) if takes_stream else parse(data), context)

    def unary(data: Any, context: grpc.ServicerContext) -> Any:
        with _errors_as_status(context):
            return call(data, context)
        return b""  # for a client that has gone

    def streaming(data: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        with _errors_as_status(context):
            yield from call(data, context)

    handler = _HANDLERS[takes_stream, gives_stream]
    return handler(streaming if gives_stream else unary, response_serializer=_serialise)


def _streams(method: MethodDescriptor) -> tuple[bool, bool]:
    """Whether the client, and whether the server, sends a stream."""
    proto = descriptor_pb2.MethodDescriptorProto()
    method.CopyToProto(proto)
    return proto.client_streaming, proto.server_streaming


def _serialise(message: Message | bytes) -> bytes:
    return message if isinstance(message, bytes) else message.SerializeToString()


@contextmanager
def _errors_as_status(context: Any) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if not context.is_active():
            return
        if context.code() is not None:  # the behaviour has chosen a status itself
            raise
        if not isinstance(error, OrchError):
            _LOG.exception("A call failed")
        codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
        text = describe_error(error).encode(errors="replace")[:_MAX_STATUS_BYTES]
        context.abort(next(codes, grpc.StatusCode.INTERNAL), text.decode(errors="ignore"))
