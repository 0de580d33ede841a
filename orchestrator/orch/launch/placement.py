"""Decides where the simulator and each policy of a sweep will run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from orch.launch.compose import Container, find_containers
from orch.plan.config import SweepConfig
from orch.plan.targets import POLICY_SERVICES, Target, policy_targets, sim_target
from orch_common.errors import BadInputError
from orch_common.options import without_secrets

_WHERE = {
    "service": "started on this machine",
    "built-in": "inside orch",
    "object": "inside orch",
    "address": "already running",
    "bridge": "already running",
}


@dataclass(frozen=True)
class Placement:
    sim: Target
    policies: list[Target]
    containers: Sequence[Container] = ()

    def lines(self) -> list[str]:
        policies = (self._line("Policy", each) for each in self.policies)
        return [self._line("Simulator", self.sim), *policies]

    def _line(self, role: str, target: Target) -> str:
        name, options, where = target.name, target.options, _WHERE[target.kind]
        for container in self.containers:
            if container.address == target.name:
                name = container.image if container.service == "policy" else container.service
                options, where = container.options(), f"in its container at {container.address}"
        label = f"{target.label} = " if target.label not in ("", name) else ""
        words = "".join(f" {key}={text}" for key, text in without_secrets(options).items())
        return f"{role}: {label}{name}{words}, {where}"


def place(config: SweepConfig, use_containers: bool = True) -> Placement:
    sim, policies = sim_target(config), policy_targets(config)
    could_use = any(each.kind == "service" for each in (sim, *policies))
    containers = _in_use(find_containers()) if use_containers and could_use else {}
    world = containers.get("sim")
    if world and sim.kind == "service" and sim.options in ({}, world.options()):
        sim = _inside(world, sim)
    if slot := containers.get("policy"):
        named = [_inside(slot, each) if _holds(slot, each) else each for each in policies]
        policies = named if config.policy else [_whatever_fills(slot, policies[0])]
    return Placement(sim, policies, list(containers.values()))


def _in_use(containers: Mapping[str, Container]) -> dict[str, Container]:
    """All but those stopped on purpose. One that crashed must not be replaced unnoticed."""
    return {
        service: each
        for service, each in containers.items()
        if each.status != "exited" or each.has_failed
    }


def _holds(slot: Container, policy: Target) -> bool:
    is_named = policy.kind == "service" and policy.name == slot.image
    return is_named and policy.options == slot.options()


def _whatever_fills(slot: Container, default: Target) -> Target:
    if default.options in ({}, slot.options()):
        label = slot.image if slot.image in POLICY_SERVICES else ""
        return _inside(slot, replace(default, label=label))
    if slot.image == default.name:
        return default
    raise BadInputError(
        f"The policy container, {slot.image}, is already running, so it cannot take options. "
        "Start it with ORCH_POLICY_OPTIONS, or name a --policy to start on this machine."
    )


def _inside(container: Container, target: Target) -> Target:
    if container.has_failed:
        raise container.failure()
    return Target("address", container.address, target.label)
