"""Pictures of stored episodes: drawn again by the simulator, or read from recordings."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from threading import Lock
from typing import Self

import numpy as np

from orch.launch.placement import place
from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.targets import SIMS, Target
from orch.progress import Progress
from orch.store.reader import Run
from orch.store.schema import StoredEpisode
from orch_common.errors import BadInputError
from orch_common.identity import identity_changes
from orch_common.interfaces import Sim
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Image, Pixels, Vector

_DECODING_WORKERS = 2
# The built-in simulator's options that can name no code. LIBERO evaluates parts of a BDDL file.
_DATA_OPTIONS = {"workers", "mjcf", "goal", "tolerance", "noise", "substeps", "instruction"}


class Frames:
    """Starts the simulator when first needed, and keeps it. Safe to use from many threads."""

    def __init__(
        self,
        run: Run,
        progress: Progress,
        sim: object = None,
        sim_option: Mapping[str, str] | None = None,
    ) -> None:
        self._manifest, self._progress = run.manifest, progress
        self._given, self._options = sim, sim_option
        self._described = run.manifest.sim_description()
        self._folder = run.path
        self._sim: Sim | None = None
        self._lock, self._cleanup = Lock(), ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @property
    def workers(self) -> int:
        """How many episodes are worth drawing at once."""
        if self._manifest.kind == "dataset" or self._described.physical:
            return _DECODING_WORKERS
        return self._open().describe().workers or 1

    def cameras(self, episode: StoredEpisode) -> list[str]:
        """Empty if the episode cannot be shown."""
        if recorded := episode.row["cameras"]:
            return [camera["name"] for camera in recorded]
        drawable = episode.row["final_sim_state"] is not None and not self._described.physical
        return [camera.name for camera in self._described.cameras if drawable]

    def of(
        self,
        episode: StoredEpisode,
        cameras: Sequence[str],
        instants: Sequence[int] | None = None,
        size: int = 0,
    ) -> Iterator[dict[str, Pixels]]:
        """One for each step, before its action, or for each of the rising `instants`.

        The number of steps is the last instant, of which a recording has no picture.
        """
        instants = range(len(episode.steps)) if instants is None else instants
        if episode.row["cameras"]:
            yield from self._recorded(episode, cameras, instants)
            return
        views = [common_pb2.Camera(name=name, height=size, width=size) for name in cameras]
        for images in self.draw(episode, views, instants):
            yield {camera: image.pixels() for camera, image in images.items()}

    def draw(
        self, episode: StoredEpisode, cameras: Sequence[common_pb2.Camera], instants: Sequence[int]
    ) -> Iterator[Mapping[str, Image]]:
        row = episode.row
        if row["final_sim_state"] is None:
            raise BadInputError(f"{row['episode_id']} holds no simulator states to draw.")
        states = _sim_states(episode, instants)
        reset = sim_pb2.Reset(
            suite=row["suite"],
            task_id=row["task_id"],
            init_index=row["init_index"],
            seed=self._manifest.protocol.sim_seed,
            cameras=cameras,
        )
        return self._open().render(reset, states)

    def simulator_changes(self) -> list[str]:
        """How the simulator that draws differs from the one that ran."""
        return identity_changes(self._described.identity, self._open().describe().identity)

    def _recorded(
        self, episode: StoredEpisode, cameras: Sequence[str], instants: Sequence[int]
    ) -> Iterator[dict[str, Pixels]]:
        from orch.datasets.frames import dataset_frames

        wanted = set(instants)
        for step, pictures in enumerate(dataset_frames(episode, cameras, self._folder)):
            if step in wanted:
                yield pictures

    def _open(self) -> Sim:
        with self._lock:
            if self._sim is None:
                target = self._target()
                servers = self._cleanup.enter_context(Servers(self._progress))
                sim = servers.sim(target)
                servers.wait()
                self._sim = sim
            return self._sim

    def _target(self) -> Target:
        """A run may come from anyone, so it cannot name code to import or a host to call."""
        name, stored = self._described.identity.name, self._manifest.settings or {}
        if self._given is not None:
            return sim_placement(self._given, self._options or {})
        own, given = stored.get("sim_option", {}), dict(self._options or {})
        if name not in SIMS and "mjcf" not in own:
            raise BadInputError(f"To draw this run, name its simulator, {name!r}, with --sim.")
        if unsafe := sorted(own.keys() - _DATA_OPTIONS - given.keys()):
            raise BadInputError(
                f"To draw this run, give --sim-option {unsafe[0]}=... again: it can run code."
            )
        return sim_placement("sim", own | given)


def sim_placement(sim: object, options: Mapping[str, str]) -> Target:
    """Where a sweep would find it. Naming a policy keeps the policy's container out of it."""
    return place(SweepConfig.of({"sim": sim, "sim_option": options, "policy": "random"})).sim


def _sim_states(episode: StoredEpisode, instants: Sequence[int]) -> list[Vector]:
    column, last = episode.steps["sim_state"], len(episode.steps)
    final = episode.row["final_sim_state"]
    states = [final if instant == last else column[instant].as_py() for instant in instants]
    return [np.array(state, np.float64) for state in states]
