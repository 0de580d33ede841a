"""`orch sweep --dry-run` and `--download-only`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from orch.launch.catalogue import built_in_suites, service_folder
from orch.launch.placement import Placement, place
from orch.plan.config import HOW_TO_RUN, SweepConfig
from orch.plan.episodes import Plan, Protocol, make_plan
from orch.plan.targets import SERVICES, Target
from orch.progress import Progress
from orch_common.errors import BadInputError
from orch_common.v1 import sim_pb2

_SIZE = {"suite", "tasks", "episodes"}


@dataclass(frozen=True)
class Preview:
    placement: Placement
    plan: Plan
    protocol: Protocol
    speech: Sequence[str] = ()

    def lines(self) -> list[str]:
        """What would be evaluated, and where."""
        return [*self.placement.lines(), *self.speech]

    def to_dict(self) -> dict[str, Any]:
        return {
            "servers": self.lines(),
            "episodes": self.plan.size,
            "plan": asdict(self.plan),
            "protocol": asdict(self.protocol),
        }


def preview(**settings: Any) -> Preview:
    """What `sweep` would do with these settings. It starts nothing and writes nothing."""
    config = resolve_config(settings)
    placement = place(config)
    labels = [target.label or target.name for target in placement.policies]
    plan = make_plan(config, labels, _suites(placement.sim))
    if not config.is_spoken:
        return Preview(placement, plan, protocol_of(config))
    from orch.speech.setup import SpeechSetup

    speech = SpeechSetup.of(config)
    return Preview(placement, speech.extend(plan), protocol_of(config), speech.lines())


def download(progress: Progress | None = None, **settings: Any) -> None:
    """Fetch every environment, asset and weight that `sweep` needs, so that it can run offline."""
    from orch.launch import processes
    from orch.launch.environments import environment

    progress, config = progress or Progress(), resolve_config(settings)
    placement = place(config, use_containers=False)
    prepare_built_in_sim(config, placement.sim, progress)
    for target in (placement.sim, *placement.policies):
        if target is placement.sim and _is_stock(target):  # its assets are here, if it needs any
            environment(service_folder(SERVICES[target.name]), progress.say)
        elif target.kind == "service":
            processes.download(SERVICES[target.name], target.options, config.suite, progress)
    if config.is_spoken:
        from orch.speech.setup import SpeechSetup

        SpeechSetup.of(config, use_containers=False).download(progress)


def resolve_config(settings: dict[str, Any]) -> SweepConfig:
    """Resuming takes the settings that the run was started with, if at most its size is given."""
    config = SweepConfig.of(settings)
    if config.resume and config.out is None:
        raise BadInputError("--resume needs --out, the folder of the run to resume.")
    if not (config.resume and config.out and settings.keys() <= HOW_TO_RUN | _SIZE):
        return config
    from orch.store.reader import MANIFEST, Run

    if not (config.out / MANIFEST).exists():
        return config
    stored = Run(config.out).manifest.settings
    if stored is None:
        raise BadInputError(
            f"The settings of {config.out} held Python objects or secrets, which are not stored. "
            "Give the same settings again, and resume."
        )
    return SweepConfig.of(stored | settings)


def protocol_of(config: SweepConfig) -> Protocol:
    return Protocol(config.seed, config.sim_seed, config.latency)


def prepare_built_in_sim(config: SweepConfig, sim: Target, progress: Progress) -> None:
    """Refuse a misspelt suite before anything slow starts, and fetch assets with a progress bar."""
    from orch.api.assets import ensure_assets

    if _is_stock(sim):
        plan = make_plan(config, ["any"], built_in_suites())
        if any(suite.startswith("libero") for suite in plan.suites):
            ensure_assets(progress)


def _is_stock(sim: Target) -> bool:
    return sim.kind == "service" and not sim.options


def _suites(sim: Target) -> list[sim_pb2.Suite]:
    if _is_stock(sim):
        return built_in_suites()
    if sim.kind == "service":
        raise BadInputError("With --sim-option the tasks are known only once the simulator runs.")
    from orch.launch.servers import Servers

    with Servers(Progress()) as servers:
        opened = servers.sim(
            replace(sim, source=sim.name.split(",")[0]) if sim.kind == "address" else sim
        )
        servers.wait()
        return list(opened.describe().suites)
