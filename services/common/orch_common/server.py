"""A gRPC server for one service, with health and reflection."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from orch_common import addresses, limits, standard
from orch_common.errors import (
    BadInputError,
    OrchError,
    SetupError,
    UnavailableError,
    describe_error,
)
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
]
_HANDLERS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}

Behaviour = Callable[[Any, grpc.ServicerContext], Any]


class Server:
    """Listens at once, and reports that it is loading until `serve` is given the servicer."""

    def __init__(self, service: ServiceDescriptor, address: str, insecure: bool = False) -> None:
        if not addresses.is_address(address):
            raise BadInputError(f"Cannot listen on {address!r}: give host:port or unix:PATH.")
        if not (insecure or addresses.is_local(address)):
            raise BadInputError(
                f"Other machines could reach {address}. Pass --insecure to allow it."
            )
        self._servicer: Servicer | None = None
        self._ready = threading.Event()
        self._server = grpc.server(
            ThreadPoolExecutor(limits.MAX_STREAMS),
            self._handlers(service),
            options=_OPTIONS,
            maximum_concurrent_rpcs=limits.MAX_STREAMS,
        )
        self.address = self._listen(address)
        self._server.start()

    def serve(self, servicer: Servicer) -> None:
        self._servicer = servicer
        self._ready.set()

    def close(self) -> None:
        self._ready.clear()
        self._server.stop(grace=None).wait()
        if self._servicer is not None:
            self._servicer.close()

    def _listen(self, address: str) -> str:
        try:
            port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise SetupError(f"Cannot listen on {address}: is it taken? Choose another.") from None
        return address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"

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
        def call(request: Any) -> Any:
            if self._servicer is None:
                raise UnavailableError("The server is still loading.")
            return getattr(self._servicer, method.name.lower())(request)

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            with _errors_as_status(context):
                return call(request)

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with _errors_as_status(context):
                yield from call(request)

        return streaming if _streams(method)[1] else unary


def _methods_of(implementation: object) -> Callable[[MethodDescriptor], Behaviour]:
    return lambda method: getattr(implementation, method.name.lower())


def _handler(
    name: str, service: ServiceDescriptor, behaviour: Callable[[MethodDescriptor], Behaviour]
) -> grpc.GenericRpcHandler:
    methods = {
        method.name: _HANDLERS[_streams(method)](
            behaviour(method),
            message_factory.GetMessageClass(method.input_type).FromString,
            _serialise,
        )
        for method in service.methods
    }
    return grpc.method_handlers_generic_handler(name, methods)


def _streams(method: MethodDescriptor) -> tuple[bool, bool]:
    """Whether the client, and whether the server, sends a stream."""
    proto = descriptor_pb2.MethodDescriptorProto()
    method.CopyToProto(proto)
    return proto.client_streaming, proto.server_streaming


def _serialise(message: Message | bytes) -> bytes:
    return message if isinstance(message, bytes) else message.SerializeToString()


@contextmanager
def _errors_as_status(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the client gets it as a status
        if not context.is_active():
            return
        if not isinstance(error, OrchError):
            _LOG.exception("A call failed")
        codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
        text = describe_error(error).encode(errors="replace")[:_MAX_STATUS_BYTES]
        context.abort(next(codes, grpc.StatusCode.INTERNAL), text.decode(errors="ignore"))
