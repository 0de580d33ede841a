"""The simulator and the policies of one sweep, open and ready."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Self, TypeVar

from orch.launch.placement import Placement
from orch.launch.replicas import PolicyReplicas, SimReplicas
from orch.launch.servers import Servers
from orch.plan.targets import Target, require_distinct
from orch.progress import Progress
from orch_common.interfaces import Policy, Sim

Opened = TypeVar("Opened")


class Lineup:
    sim: Sim
    policies: dict[str, Policy]  # by label

    def __init__(
        self, placement: Placement, workers: int | None, timeout_s: float, progress: Progress
    ) -> None:
        self._progress, self._timeout_s = progress, timeout_s
        self._roles: list[list[Servers]] = []  # for each target, its replicas
        self._causes_told: set[str] = set()
        with ExitStack() as self._cleanup:
            sims = self._open(placement.sim, lambda servers, each: servers.sim(each, workers))
            policies = [self._open(target, Servers.policy) for target in placement.policies]
            for replicas in self._roles:
                for servers in replicas:
                    servers.wait()
            self.sim = sims[0] if len(sims) == 1 else SimReplicas(sims)
            self.policies = _by_label(placement.policies, policies)
            opened = self._cleanup.pop_all()
        self._cleanup = opened

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def recover(self, cause: str) -> None:
        """Wait for each server that was lost, unless it has replicas to take over."""
        if cause not in self._causes_told:
            self._causes_told.add(cause)
            self._progress.say(f"An attempt at an episode was lost: {cause}")
        for replicas in self._roles:
            if len(replicas) == 1:
                replicas[0].wait()

    def _open(self, target: Target, open_one: Callable[[Servers, Target], Opened]) -> list[Opened]:
        sources = target.name.split(",") if target.kind == "address" else [target.source]
        replicas = [Servers(self._progress, self._timeout_s) for _ in sources]
        self._roles.append(replicas)
        return [
            open_one(self._cleanup.enter_context(servers), replace(target, source=source))
            for servers, source in zip(replicas, sources, strict=True)
        ]


def _by_label(targets: Sequence[Target], opened: Sequence[Sequence[Policy]]) -> dict[str, Policy]:
    policies = [each[0] if len(each) == 1 else PolicyReplicas(each) for each in opened]
    labels = [
        target.label or policy.describe().identity.name or target.name
        for target, policy in zip(targets, policies, strict=True)
    ]
    require_distinct(labels)
    return dict(zip(labels, policies, strict=True))
