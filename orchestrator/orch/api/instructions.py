"""Where a sweep's instructions come from: the tasks' own text, or speech."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from orch.plan.config import SweepConfig
from orch.plan.episodes import Episode
from orch.progress import Progress
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch.store.writer import RunWriter
from orch_common.v1 import sim_pb2


class Instructions:
    """Each task's own text. A sweep calls these methods in order."""

    def extend(self, manifest: Manifest, world: sim_pb2.SimDescription) -> Manifest:
        return manifest

    def prepare(self, todo: Sequence[Episode], writer: RunWriter) -> Sequence[Episode]:
        """The episodes to play in order to get those of `todo`, each with its text."""
        return todo

    def results(self, played: StoredEpisode) -> Sequence[StoredEpisode]:
        """The episodes of `todo` that one played episode stands for."""
        return [played]


@contextmanager
def open_instructions(config: SweepConfig, progress: Progress) -> Iterator[Instructions]:
    if not config.is_spoken:
        yield Instructions()
        return
    from orch.api.spoken import SpokenInstructions

    with SpokenInstructions(config, progress) as spoken:
        yield spoken
