"""Starts of standard tasks, as a simulator settles and draws them and as they ought to be."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pydantic

from orch_common import panda
from orch_common.interfaces import Sim
from orch_common.v1 import common_pb2, sim_pb2

REFERENCE_FILE = Path(__file__).with_name("reference.json")
_BLOCKS = 4


class Probe(pydantic.BaseModel):
    """Initial state 0 of a task, once settled."""

    suite: str
    task_id: int
    # Of each movable object, in metres.
    positions: dict[str, list[float]] = {}
    # The mean red, green and blue of each block of the agent's view, row by row. Means, because
    # single pixels differ between drivers. Empty if the probe is not drawn.
    colours: list[float] = []

    def __str__(self) -> str:
        return f"{self.suite} task {self.task_id}"


class Reference(pydantic.BaseModel):
    mujoco: str
    probes: list[Probe]


def reference() -> Reference:
    return Reference.model_validate_json(REFERENCE_FILE.read_bytes())


def settled_positions(sim: Sim, probe: Probe) -> dict[str, list[float]]:
    with closing(sim.reset(_reset(probe, ()))) as episode:
        layout, scene = episode.started.layout, episode.started.snapshot.observation.scene
    if layout is None or scene is None:
        return {}
    placed = zip(layout.bodies, scene.poses[:, :3].round(5).tolist(), strict=True)
    return {body.name: position for body, position in placed if body.movable}


def block_colours(sim: Sim, probe: Probe) -> list[float]:
    with closing(sim.reset(_reset(probe, [panda.AGENTVIEW]))) as episode:
        pixels = episode.started.snapshot.observation.images[panda.AGENTVIEW.name].pixels()
    height, width, _ = pixels.shape
    blocks = pixels.reshape(_BLOCKS, height // _BLOCKS, _BLOCKS, width // _BLOCKS, 3)
    colours: list[float] = np.ravel(blocks.mean(axis=(1, 3))).round(1).tolist()
    return colours


def _reset(probe: Probe, cameras: Sequence[common_pb2.Camera]) -> sim_pb2.Reset:
    return sim_pb2.Reset(suite=probe.suite, task_id=probe.task_id, cameras=cameras)
