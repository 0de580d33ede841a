"""gRPC's standard health and reflection services.

The usual packages for them pin protobuf, which a policy's own environment may not allow. The
messages live in a private pool, so they cannot clash with those packages either.
"""

import functools
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import Descriptor, FileDescriptor, ServiceDescriptor

_POOL = descriptor_pool.DescriptorPool()
_COMPILED = (Path(__file__).parent / "v1" / "standard.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_COMPILED).file:
    _POOL.Add(_file)

HEALTH: ServiceDescriptor = _POOL.FindServiceByName("grpc.health.v1.Health")
REFLECTION: ServiceDescriptor = _POOL.FindServiceByName("grpc.reflection.v1.ServerReflection")
# Older clients ask under this name, with the same messages.
OLD_REFLECTION_NAME = "grpc.reflection.v1alpha.ServerReflection"
SERVING, NOT_SERVING, _SERVICE_UNKNOWN = 1, 2, 3
_WATCH_POLL_S = 0.5


@functools.cache
def message_class(descriptor: Descriptor) -> Any:
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    # Before protobuf 4.22. TensorFlow's data packages hold many policies at 3.20.
    factory: Any = message_factory.MessageFactory(descriptor.file.pool)
    return factory.GetPrototype(descriptor)


def _message(name: str, **fields: Any) -> Any:
    return message_class(_POOL.FindMessageTypeByName(name))(**fields)


class Health:
    def __init__(self, service: ServiceDescriptor, ready: threading.Event) -> None:
        self._names = {"", service.full_name}
        self._ready = ready

    def _status(self, name: str) -> Any:
        known = SERVING if self._ready.is_set() else NOT_SERVING
        status = known if name in self._names else _SERVICE_UNKNOWN
        return _message("grpc.health.v1.HealthCheckResponse", status=status)

    def check(self, request: Any, context: grpc.ServicerContext) -> Any:
        if request.service not in self._names:
            context.abort(grpc.StatusCode.NOT_FOUND, "No such service.")
        return self._status(request.service)

    def watch(self, request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        ended, last = threading.Event(), None
        context.add_callback(ended.set)
        while context.is_active():
            if (status := self._status(request.service)) != last:
                yield (last := status)
            ended.wait(_WATCH_POLL_S)


class Reflection:
    def __init__(self, services: Sequence[ServiceDescriptor]) -> None:
        self._services = services

    def serverreflectioninfo(
        self, requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Iterator[Any]:
        for request in requests:
            yield _message(
                "grpc.reflection.v1.ServerReflectionResponse",
                original_request=request,
                **self._answer(request),
            )

    def _answer(self, request: Any) -> dict[str, Any]:
        if request.HasField("list_services"):
            names = [{"name": service.full_name} for service in self._services]
            return {"list_services_response": {"service": names}}
        for service in self._services:
            for file in _with_imports(service.file):
                if file.name == request.file_by_filename or _defines(
                    file, request.file_containing_symbol
                ):
                    protos = [each.serialized_pb for each in _with_imports(file)]
                    return {"file_descriptor_response": {"file_descriptor_proto": protos}}
        not_found = grpc.StatusCode.NOT_FOUND.value[0]
        return {"error_response": {"error_code": not_found, "error_message": "Not found."}}


def _with_imports(file: FileDescriptor) -> list[FileDescriptor]:
    return [file, *(each for imported in file.dependencies for each in _with_imports(imported))]


def _defines(file: FileDescriptor, symbol: str) -> bool:
    names = [*file.services_by_name, *file.message_types_by_name, *file.enum_types_by_name]
    return any(f"{symbol}.".startswith(f"{file.package}.{name}.") for name in names)
