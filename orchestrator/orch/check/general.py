"""Checks that apply to every kind of server, and to the parts that descriptions share."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor

from orch.check.findings import Checks, ViolationError, require
from orch_common import limits, standard
from orch_common.connection import Connection, WrongServiceError
from orch_common.options import without_secrets
from orch_common.v1 import common_pb2


def general_checks(connection: Connection, service: ServiceDescriptor) -> Checks:
    return {
        "identity": lambda: _check_identity(connection, service),
        "health": lambda: _check_health(connection),
        "reflection": lambda: _check_reflection(connection, service),
    }


def describe(connection: Connection, service: ServiceDescriptor) -> Any:
    description = standard.message_class(service.methods_by_name["Describe"].output_type)
    method = f"{service.full_name}/Describe"
    return connection.call(method, common_pb2.DescribeRequest(), description)


def _check_identity(connection: Connection, service: ServiceDescriptor) -> None:
    identity = describe(connection, service).identity
    require(identity.name, "Set identity.name in the description: results are filed under it.")
    require(
        identity == describe(connection, service).identity,
        "Keep times, counters and process ids out of the identity: it changed between two calls.",
    )
    for key, shown in without_secrets(identity.details).items():
        require(
            shown == identity.details[key],
            f"Take {key!r} out of identity.details, which every run's manifest stores.",
        )


def _check_health(connection: Connection) -> None:
    method = standard.HEALTH.methods_by_name["Check"]
    request, response = map(standard.message_class, (method.input_type, method.output_type))
    try:
        status = connection.call(f"{standard.HEALTH.full_name}/Check", request(), response).status
    except WrongServiceError:
        raise ViolationError(f"Add gRPC's standard service {standard.HEALTH.full_name}.") from None
    require(status == standard.SERVING, "Report SERVING to health checks once Describe answers.")


def _check_reflection(connection: Connection, service: ServiceDescriptor) -> None:
    names = (standard.REFLECTION.full_name, standard.OLD_REFLECTION_NAME)
    require(
        any(service.full_name in _listed_services(connection, name) for name in names),
        f"Add gRPC's standard service {names[0]}, and register {service.full_name} with it.",
    )


def _listed_services(connection: Connection, reflection: str) -> list[str]:
    method = standard.REFLECTION.methods[0]
    request, response = map(standard.message_class, (method.input_type, method.output_type))
    with closing(connection.stream(f"{reflection}/{method.name}", response)) as stream:
        stream.send(request(list_services="*"))
        try:
            return [each.name for each in stream.receive().list_services_response.service]
        except WrongServiceError:
            return []


def check_conventions(
    action: common_pb2.ActionSpec, cameras: Sequence[common_pb2.Camera], control_hz: float
) -> None:
    _check_action_spec(action)
    require(0 <= control_hz < math.inf, f"control_hz must be 0 or a rate, not {control_hz}.")
    names = [camera.name for camera in cameras]
    require(
        len(set(names) - {"", "state"}) == len(names) < limits.MAX_NAMED_VALUES,
        f"Give at most {limits.MAX_NAMED_VALUES - 1} cameras, each with a name of its own other "
        f"than 'state'. They are {names}.",
    )
    for camera in cameras:
        sides = camera.height, camera.width
        require(
            max(sides) <= limits.MAX_IMAGE_SIDE and all(sides) == any(sides),
            f"Give camera {camera.name!r} sides of 1 to {limits.MAX_IMAGE_SIDE}, not {sides}.",
        )


def _check_action_spec(action: common_pb2.ActionSpec) -> None:
    require(
        action.names or not (action.low or action.high),
        "Name each element of the action in action.names, since it has a range.",
    )
    require(
        len(action.low) == len(action.high) in (0, len(action.names)),
        f"Give action.low and action.high one number for each of the {len(action.names)} names, "
        f"or none. They have {len(action.low)} and {len(action.high)}.",
    )
    for name, low, high in zip(action.names, action.low, action.high, strict=False):
        require(low <= high, f"The range of the action's {name!r} is empty: {low} to {high}.")
