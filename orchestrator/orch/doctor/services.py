"""Checks that the services start and answer."""

from collections.abc import Iterator, Mapping

from orch.doctor.check import Check
from orch.doctor.simulator import check_simulator
from orch.launch.compose import Container, project_containers
from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.targets import DEFAULT_POLICY, Target, sim_target
from orch.present.frames import sim_placement
from orch.progress import Progress
from orch_common.errors import OrchError

_FIXES = {
    "address": "Start that server, or check its address with `orch check ADDRESS`.",
    "service": "Run `ORCH_VERBOSE=1 orch doctor` to see its log. Deleting its folder under the "
    "cache's envs/ has it installed afresh.",
}
_OBJECT_FIX = "Check that the module imports from this folder."


def check_containers() -> Iterator[Check]:
    return map(_container, project_containers())


def check_sim_service(
    sim: object, options: Mapping[str, str], with_libero: bool, progress: Progress
) -> Iterator[Check]:
    # A misspelt name is bad input, but a crashed container is a finding.
    target = sim_target(SweepConfig.of({"sim": sim, "sim_option": options}))
    with Servers(progress) as servers:
        try:
            target = sim_placement(sim, options)
            opened = servers.sim(target, workers=1)
            servers.wait()
            name = opened.describe().identity.name
        except OrchError as error:
            yield _broken("simulator", target, error)
            return
        yield Check("simulator", "ok", f"{name} answers, {_where(target)}.")
        yield from check_simulator(opened, with_libero)


def check_policy_service(progress: Progress) -> Check:
    target = Target("service", DEFAULT_POLICY)
    with Servers(progress) as servers:
        try:
            opened = servers.policy(target)
            servers.wait()
            name = opened.describe().identity.name
        except OrchError as error:
            return _broken("policy", target, error)
    return Check("policy", "ok", f"{name} answers, {_where(target)}.")


def _container(container: Container) -> Check:
    name = f"{container.service} container"
    if container.status == "running":
        return Check(name, "ok", f"{container.image} is running at {container.address}.")
    if container.has_failed or container.status == "restarting":
        finding = f"It is {container.status}, with exit status {container.exit_code}."
        fix = f"Read `docker compose logs {container.service}`, then run `docker compose up -d`."
        memory = " It was killed, perhaps for lack of memory." * container.was_killed
        return Check(name, "problem", finding + memory, fix)
    return Check(name, "note", f"It is {container.status}.", "`docker compose up -d` starts it.")


def _broken(name: str, target: Target, error: OrchError) -> Check:
    return Check(name, "problem", str(error), _FIXES.get(target.kind, _OBJECT_FIX))


def _where(target: Target) -> str:
    return f"at {target.name}" if target.kind == "address" else "started on this machine"
