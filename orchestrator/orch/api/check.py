"""`orch check`."""

from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor

from orch.check import general, samples
from orch.check.findings import Checks, Finding, run_checks
from orch.check.policy import PolicyChecks
from orch.check.sim import SimChecks
from orch.check.speech import AsrChecks, TtsChecks
from orch.launch.placement import place
from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.targets import Target
from orch.progress import Progress
from orch_common.addresses import is_address
from orch_common.clients import RemotePolicy, RemoteSim
from orch_common.connection import Connection, WrongServiceError
from orch_common.errors import BadInputError
from orch_common.v1 import asr_pb2, policy_pb2, sim_pb2, tts_pb2

_SERVICES = [
    service
    for stubs in (policy_pb2, sim_pb2, asr_pb2, tts_pb2)
    for service in stubs.DESCRIPTOR.services_by_name.values()
]


@dataclass(frozen=True)
class Conformance:
    address: str
    service: str  # Policy, Sim, Asr or Tts
    name: str
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return all(finding.outcome != "failed" for finding in self.findings)


def check_server(
    address: str,
    sim: Any = None,
    suite: str | None = None,
    move_robot: bool = False,
    timeout: float = 120.0,
    progress: Progress | None = None,
) -> Conformance:
    """Test whether the server at `address` keeps the protocol.

    A policy is shown made-up observations, or those of `sim`. `timeout` is in seconds an answer.
    """
    if not is_address(address):
        raise BadInputError(f"{address!r} is not host:port, tls://host:port or unix:PATH.")
    progress = progress or Progress()
    with Servers(progress, timeout) as servers:
        connection = servers.connect(Target("address", address))
        servers.wait()
        service, described = _identify(connection)
        own: Checks
        if service.name == "Policy":
            shown = _samples(described, servers, sim, suite)
            own = PolicyChecks(RemotePolicy(connection), *shown).checks()
        elif service.name == "Sim":
            own = SimChecks(RemoteSim(connection), suite, move_robot).checks()
        else:
            own = {"Asr": AsrChecks, "Tts": TtsChecks}[service.name](connection, described).checks()
        checks = {**general.general_checks(connection, service), **own}
        findings: list[Finding] = []
        with progress.counting("checks") as advance:
            for finding in run_checks(checks):
                findings.append(finding)
                advance(len(findings), len(checks))
    return Conformance(address, service.name, described.identity.name, findings)


def _identify(connection: Connection) -> tuple[ServiceDescriptor, Any]:
    for service in _SERVICES:
        try:
            return service, general.describe(connection, service)
        except WrongServiceError:
            continue
    names = ", ".join(service.full_name for service in _SERVICES)
    raise BadInputError(f"{connection.address} has the Describe call of none of {names}.")


def _samples(
    policy: policy_pb2.PolicyDescription, servers: Servers, sim: Any, suite: str | None
) -> tuple[samples.Sample, samples.Sample]:
    # A scene cannot be made up, so a privileged policy is shown the built-in simulator's.
    if sim is None and not policy.privileged:
        return samples.made_up(policy, suite, 0), samples.made_up(policy, suite, 1)
    config = SweepConfig.of({"sim": sim or "sim", "policy": "random"})
    world = servers.sim(place(config).sim, workers=1)
    servers.wait()
    if world.describe().physical:
        raise BadInputError("--sim names a real robot. Check the policy against a simulator.")
    return samples.recorded(policy, world, suite, 0), samples.recorded(policy, world, suite, 1)
