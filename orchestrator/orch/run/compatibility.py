"""Refuses a policy and simulator whose conventions differ, before any episode runs."""

from collections.abc import Iterator, Sequence
from typing import Any

from orch_common.errors import BadInputError, unknown_name
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2


def require_compatible(
    label: str,
    policy: policy_pb2.PolicyDescription,
    sim: sim_pb2.SimDescription,
    suites: Sequence[str],
) -> None:
    problems = [
        f"{what}: the policy has {wanted}, the simulator {given}."
        for what, wanted, given in _conventions(policy, sim)
        if wanted and given and wanted != given
    ]
    problems += _camera_problems(policy.cameras, sim)
    problems += [
        f"It cannot do the suite {suite}, only {', '.join(policy.suites)}; choose with --suite."
        for suite in suites
        if policy.suites and suite not in policy.suites
    ]
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems)
        raise BadInputError(f"The policy {label!r} does not fit this sweep:{listed}")


def _conventions(
    policy: policy_pb2.PolicyDescription, sim: sim_pb2.SimDescription
) -> Iterator[tuple[str, Any, Any]]:
    ours, theirs = _declared(policy), _declared(sim)
    return ((what, ours[what], theirs[what]) for what in ours)


def _declared(side: policy_pb2.PolicyDescription | sim_pb2.SimDescription) -> dict[str, Any]:
    """Each convention, or something false where this side leaves it open."""
    action, state = side.action, side.state
    return {
        "Action meaning": action.kind and common_pb2.ActionKind.Name(action.kind),
        "Action size": len(action.names),
        "Lowest action": action.low[:],
        "Highest action": action.high[:],
        "Gripper sign": action.gripper and common_pb2.Gripper.Name(action.gripper),
        "Action rotation": action.rotation and common_pb2.Rotation.Name(action.rotation),
        "State size": len(state.names),
        "State rotation": state.rotation and common_pb2.Rotation.Name(state.rotation),
        "Control rate in Hz": side.control_hz,
    }


def _camera_problems(
    wanted: Sequence[common_pb2.Camera], sim: sim_pb2.SimDescription
) -> Iterator[str]:
    sizes = {camera.name: (camera.height, camera.width) for camera in sim.cameras}
    for camera in wanted:
        size = (camera.height, camera.width)
        if camera.name not in sizes:
            yield str(unknown_name("camera", camera.name, sizes))
        elif any(size) and size != sizes[camera.name] and not sim.any_camera_size:
            yield f"Camera {camera.name}: the policy needs {size}, not {sizes[camera.name]}."
