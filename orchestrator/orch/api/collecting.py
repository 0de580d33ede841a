"""Plays what a run still lacks, and stores it."""

from collections.abc import Sequence
from contextlib import closing

from orch.analyse.faults import FaultWatch
from orch.analyse.rates import EARLY_STOPPING
from orch.analyse.stopping import EarlyStop
from orch.api.instructions import Instructions
from orch.api.players import Player
from orch.plan.episodes import Episode, Plan, blinded
from orch.progress import Progress
from orch.store.reader import Run
from orch.store.videos import keep_videos
from orch.store.writer import RunWriter


def collect(
    player: Player, writer: RunWriter, instructions: Instructions, progress: Progress
) -> None:
    manifest, plan = writer.manifest, writer.manifest.plan
    assert plan is not None
    stop = _early_stop(plan, writer)
    todo = [each for each in plan.episodes(manifest.protocol.seed) if each.id not in writer.resumed]
    if stop and stop.decision:
        todo = []
    progress.say(
        f"Evaluating {', '.join(plan.policies)} on {', '.join(plan.suites)}: "
        f"{len(todo):,} of {plan.size:,} episodes to run, into {writer.path}"
    )
    episodes = instructions.prepare(todo, writer)
    _play(player, episodes, writer, instructions, stop, progress)
    if stop and stop.decision:
        writer.write_manifest(manifest.model_copy(update={"stopped_early": stop.decision}))
        progress.say(f"Stopped early. For the verdict: orch compare {writer.path}")


def _early_stop(plan: Plan, writer: RunWriter) -> EarlyStop | None:
    if EARLY_STOPPING not in writer.manifest.sections:
        return None
    stop = EarlyStop(plan)
    stop.observe_stored(Run(writer.path))
    return stop


def _play(
    player: Player,
    episodes: Sequence[Episode],
    writer: RunWriter,
    instructions: Instructions,
    stop: EarlyStop | None,
    progress: Progress,
) -> None:
    physical = player.sim.physical
    watch = FaultWatch(progress.say, blind=physical and len(player.policies) > 1)
    episodes = blinded(episodes) if physical else episodes
    episodes = stop.order(episodes) if stop else episodes
    ended = player.play(episodes, writer.manifest, in_order=physical or stop is not None)
    with progress.counting("episodes") as advance, closing(ended):
        advance(0, len(episodes))
        for done, played in enumerate(ended, 1):
            keep_videos(played, writer)
            for episode in instructions.results(played):
                writer.add(episode)
                watch.see(episode.row)
                if stop:
                    stop.observe(episode.row)
            advance(done, len(episodes))
            if stop and stop.decision:
                return
