"""`orch sweep`."""

import shlex
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from orch.analyse.harness import FaultWatch
from orch.analyse.labels import Labeller
from orch.analyse.rates import Summary, summarise
from orch.api.preview import prepare_built_in_sim, protocol_of, resolve_config
from orch.launch.placement import Placement, place
from orch.launch.servers import Servers
from orch.plan.config import HOW_TO_RUN, SweepConfig
from orch.plan.episodes import blinded, make_plan
from orch.plan.targets import require_distinct
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.run.compatibility import require_compatible
from orch.run.runner import Runner
from orch.store.manifest import Json, Manifest, described
from orch.store.reader import Run
from orch.store.rollouts import stored_episode
from orch.store.videos import keep_videos
from orch.store.writer import RunWriter, require_usable
from orch_common.errors import BadInputError, OrchError, SetupError, SwappedError
from orch_common.interfaces import Policy, Sim
from orch_common.options import without_secrets


class StoppedError(OrchError):
    """The sweep could not go on. `summary` covers what it had stored."""

    def __init__(self, reason: str, summary: Summary) -> None:
        super().__init__(reason)
        self.summary = summary


def sweep(progress: Progress | None = None, **settings: Any) -> Summary:
    """Evaluate policies and store every step. The settings are the fields of `SweepConfig`."""
    progress, config = progress or TerminalProgress(), resolve_config(settings)
    if config.out is not None:
        require_usable(config.out, config.resume)
    placement = place(config)
    for line in placement.lines():
        progress.say(line)
    prepare_built_in_sim(config, placement.sim, progress)
    with Servers(progress, config.timeout) as servers:
        sim, policies = _open(servers, placement, config)
        manifest = _manifest(config, sim, policies)
        runner = Runner(
            sim, policies, manifest.protocol, config.workers, config.retries, servers.wait
        )
        path = config.out or _new_folder()
        with RunWriter(path, manifest, config.resume) as writer:
            reason = _run(runner, writer, progress)
    summary = summarise(Run(path))
    if reason is not None:
        raise StoppedError(reason, summary)
    return summary


def resume_hint(path: Path, manifest: Manifest) -> str:
    flags = f"--out {shlex.quote(str(path))} --resume"
    if manifest.settings is None:
        return f"To resume, run the same sweep again with {flags}"
    return f"To resume: orch sweep {flags}"


def _open(
    servers: Servers, placement: Placement, config: SweepConfig
) -> tuple[Sim, dict[str, Policy]]:
    sim = servers.sim(placement.sim, config.workers)
    policies = [servers.policy(target) for target in placement.policies]
    servers.wait()
    labels = [
        target.label or policy.describe().identity.name or target.name
        for target, policy in zip(placement.policies, policies, strict=True)
    ]
    require_distinct(labels)
    return sim, dict(zip(labels, policies, strict=True))


def _manifest(config: SweepConfig, sim: Sim, policies: Mapping[str, Policy]) -> Manifest:
    world = sim.describe()
    plan = make_plan(config, list(policies), world.suites)
    for label, policy in policies.items():
        require_compatible(label, policy.describe(), world, plan.suites)
    if config.latency is not None and not world.real_time:
        raise BadInputError(f"The simulator {world.identity.name!r} does not support --latency.")
    return Manifest(
        plan=plan,
        protocol=protocol_of(config),
        sim=described(world),
        policies={label: described(policy.describe()) for label, policy in policies.items()},
        settings=_storable(config),
    )


def _storable(config: SweepConfig) -> Json | None:
    all_text = all(isinstance(each, str) for each in (config.sim, *config.policy))
    secret = any(
        without_secrets(each) != each for each in (config.policy_option, config.sim_option)
    )
    if secret or not all_text:
        return None
    return config.model_dump(mode="json", exclude=set(HOW_TO_RUN), exclude_defaults=True)


def _new_folder() -> Path:
    stem = time.strftime("%Y-%m-%d_%H%M%S")
    path, number = Path("runs", stem), 1
    while path.exists():
        number += 1
        path = Path("runs", f"{stem}_{number}")
    return path


def _run(runner: Runner, writer: RunWriter, progress: Progress) -> str | None:
    """Returns why it had to stop, if it did."""
    manifest, plan = writer.manifest, writer.manifest.plan
    assert plan is not None
    todo = [each for each in plan.episodes(manifest.protocol.seed) if each.id not in writer.resumed]
    progress.say(
        f"Evaluating {', '.join(plan.policies)} on {', '.join(plan.suites)}: "
        f"{len(todo):,} of {plan.size:,} episodes to run, into {writer.path}"
    )
    physical = manifest.sim_description().physical
    rollouts = runner.run(blinded(todo) if physical else todo, in_order=physical)
    labeller, watch = Labeller(manifest), FaultWatch(progress.say)
    try:
        with progress.counting("episodes") as advance, closing(rollouts):
            advance(len(writer.resumed), plan.size)
            for done, rollout in enumerate(rollouts, len(writer.resumed) + 1):
                stored = stored_episode(rollout)
                if stored.later_steps is None:
                    labeller.label(stored)
                watch.see(stored.row)
                if rollout.finished is not None:
                    keep_videos(stored, rollout.finished.videos, writer)
                writer.add(stored)
                advance(done, plan.size)
    except (SetupError, SwappedError) as error:
        return str(error)
    except KeyboardInterrupt:
        progress.say(f"Stopped; finished episodes are kept. {resume_hint(writer.path, manifest)}")
        raise
    return None
