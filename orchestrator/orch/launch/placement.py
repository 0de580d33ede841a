"""Decides where the simulator and each policy of a sweep will run."""

from dataclasses import dataclass

from orch.plan.config import SweepConfig
from orch.plan.targets import Target, policy_targets, sim_target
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

    def lines(self) -> list[str]:
        return [_line("Simulator", self.sim), *(_line("Policy", each) for each in self.policies)]


def place(config: SweepConfig) -> Placement:
    return Placement(sim_target(config), policy_targets(config))


def _line(role: str, target: Target) -> str:
    label = f"{target.label} = " if target.label not in ("", target.name) else ""
    options = "".join(f" {key}={text}" for key, text in without_secrets(target.options).items())
    return f"{role}: {label}{target.name}{options}, {_WHERE[target.kind]}"
