"""Opens the Sim or Policy that a target names, wherever it lives."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self

from orch.launch.endpoint import Endpoint
from orch.launch.processes import LocalService
from orch.plan.targets import SERVICES, Target
from orch.progress import Progress
from orch_common.clients import RemotePolicy, RemoteSim
from orch_common.connection import DEFAULT_TIMEOUT_S, Connection
from orch_common.errors import (
    BadInputError,
    OrchError,
    describe_error,
)
from orch_common.interfaces import Policy, Sim
from orch_common.loading import load_object
from orch_common.options import call_with_options


class Servers:
    """Everything opened through it is closed, and every process stopped, when it exits."""

    def __init__(self, progress: Progress, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        self._progress, self._timeout_s = progress, timeout_s
        self._endpoints: list[Endpoint] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def connect(self, target: Target) -> Connection:
        """To a running server, or to a service that this starts. Call `wait` before using it."""
        process = None
        if target.kind == "service":
            service = SERVICES[target.name]
            process = LocalService(service, target.options, self._progress, target.suites)
            self._cleanup.callback(process.close)
        connection = Connection(process.address if process else target.name, self._timeout_s)
        self._cleanup.callback(connection.close)
        self._endpoints.append(Endpoint(target.name, connection, process))
        return connection

    def wait(self) -> None:
        """Until every server is ready, starting again any of ours that has died."""
        for endpoint in self._endpoints:
            endpoint.wait(self._progress)

    def sim(self, target: Target, workers: int | None = None) -> Sim:
        if target.kind == "service" and workers:
            target = replace(target, options={**target.options, "workers": str(workers)})
        if target.kind != "object":
            return RemoteSim(self.connect(target))
        sim: Sim = self._build(target, _as_sim)
        return sim

    def policy(self, target: Target) -> Policy:
        if target.kind in ("service", "address"):
            return RemotePolicy(self.connect(target))
        if target.kind == "bridge":
            target = replace(target, options={"timeout_s": str(self._timeout_s), **target.options})
        policy: Policy = self._build(target, _local_policy)
        return policy

    def _build(self, target: Target, build: Callable[[Target], Any]) -> Any:
        try:
            built = build(target)
        except OrchError:
            raise
        except (Exception, SystemExit) as error:
            raise BadInputError(f"{target.name} failed to load: {describe_error(error)}") from error
        if built is not target.source:
            self._cleanup.callback(built.close)
        return built


def _object(target: Target) -> Any:
    return load_object(target.source) if isinstance(target.source, str) else target.source


def _as_sim(target: Target) -> Sim:
    found = _object(target)
    sim = call_with_options(found, target.options) if callable(found) else found
    if not isinstance(sim, Sim):
        raise BadInputError(f"{target.name} is not an orch.Sim, nor does it make one.")
    return sim


def _local_policy(target: Target) -> Policy:
    from orch_common.adapter import as_policy

    if target.kind == "bridge":
        from orch.bridges import connect

        return connect(target.name, target.options)
    if target.kind == "built-in":
        from orch.policies.random import RandomPolicy
        from orch.policies.replay import ReplayPolicy

        built_in = {"random": RandomPolicy, "replay": ReplayPolicy}
        return as_policy(built_in[target.name], target.options)
    return as_policy(_object(target), target.options)
