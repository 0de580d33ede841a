"""`orch sweep`."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import Any

from orch.analyse.rates import Summary, summarise
from orch.analyse.stopping import SECTIONS, require_stoppable
from orch.api.collecting import collect
from orch.api.instructions import open_instructions
from orch.api.players import LocalPlayer, Player
from orch.api.preview import prepare_built_in_sim, protocol_of, resolve_config
from orch.extras import require_extra
from orch.launch.placement import place
from orch.plan.config import HOW_TO_RUN, SweepConfig
from orch.plan.episodes import make_plan
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.run.compatibility import require_compatible
from orch.store.folders import new_folder, require_usable
from orch.store.manifest import Json, Manifest, described
from orch.store.reader import Run
from orch.store.writer import RunWriter
from orch_common.errors import BadInputError, OrchError, SetupError, SwappedError
from orch_common.options import without_secrets

_RUNS = Path("runs")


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
    with (
        open_instructions(config, progress) as instructions,
        closing(_open_player(config, progress)) as player,
    ):
        manifest = instructions.extend(_manifest(config, player), player.sim)
        if config.stop_early and manifest.plan:
            require_stoppable(manifest.plan)
        path, reason = config.out or new_folder(_RUNS), None
        writer = RunWriter(path, manifest, config.resume)
        try:
            with writer:
                collect(player, writer, instructions, progress)
        except (SetupError, SwappedError) as error:
            reason = str(error)
        except KeyboardInterrupt as stop:
            stop.add_note(f"Finished episodes are kept. {resume_hint(path, manifest)}")
            raise
    summary = summarise(Run(path))
    if reason is not None:
        raise StoppedError(reason, summary)
    return summary


def resume_hint(path: Path, manifest: Manifest) -> str:
    flags = f"--out {shlex.quote(str(path))} --resume"
    if manifest.settings is None:
        return f"To resume, run the same sweep again with {flags}"
    return f"To resume: orch sweep {flags}"


def _open_player(config: SweepConfig, progress: Progress) -> Player:
    placement = place(config, use_containers=config.ray is None)
    for line in placement.lines():
        progress.say(line.replace("on this machine", "on each worker") if config.ray else line)
    if config.ray is None:
        prepare_built_in_sim(config, placement.sim, progress)
        return LocalPlayer(placement, config, progress)
    require_extra("ray", "--ray")
    from orch.api.cluster import ClusterPlayer

    return ClusterPlayer(placement, config, progress)


def _manifest(config: SweepConfig, player: Player) -> Manifest:
    world = player.sim
    plan = make_plan(config, list(player.policies), world.suites)
    for label, policy in player.policies.items():
        require_compatible(label, policy, world, plan.suites)
    if config.latency is not None and not world.real_time:
        raise BadInputError(f"The simulator {world.identity.name!r} does not support --latency.")
    return Manifest(
        plan=plan,
        protocol=protocol_of(config),
        sim=described(world),
        policies={label: described(policy) for label, policy in player.policies.items()},
        settings=_storable(config),
        sections=SECTIONS if config.stop_early else {},
    )


def _storable(config: SweepConfig) -> Json | None:
    all_text = all(isinstance(each, str) for each in (config.sim, *config.policy))
    options = config.policy_option, config.sim_option, config.asr_option
    secret = any(without_secrets(each) != each for each in options)
    if secret or not all_text:
        return None
    return config.model_dump(mode="json", exclude=set(HOW_TO_RUN), exclude_defaults=True)
