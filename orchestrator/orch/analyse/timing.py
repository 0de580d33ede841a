"""Where a sweep's time went, and what would make it faster."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from orch.store.reader import Run

_COLUMNS = ["started_at", "duration_s", "policy_s", "physics_s", "rendering_s", "reused_from"]
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe")


@dataclass(frozen=True)
class TimeSpent:
    wall_s: float
    workers: int
    # Shares of the simulator workers' time, which add up to 1.
    physics: float
    rendering: float
    model: float  # idle while a policy was thinking
    waiting: float  # idle for any other reason, such as messages in transit
    advice: str


def time_spent(run: Run) -> TimeSpent | None:
    """None if the simulator does not report its own time."""
    rows = run.episodes(_COLUMNS).filter(pc.field("reused_from").is_null())
    began, duration, thinking, physics, rendering = (
        rows[name].fill_null(0).to_numpy() for name in _COLUMNS[:-1]
    )
    if not physics.sum():
        return None
    sim = run.manifest.sim_description()
    wall_s, workers = _covered_s(began, began + duration), sim.workers or 1
    busy_s = physics.sum() + rendering.sum()
    total_s = max(wall_s * workers, busy_s)
    model_s = min(total_s - busy_s, thinking.sum())
    seconds = {"physics": physics.sum(), "rendering": rendering.sum(), "model": model_s}
    seconds["waiting"] = total_s - busy_s - model_s
    shares = {name: float(spent / total_s) for name, spent in seconds.items()}
    on_cpu = any(name in str(sim.identity.details) for name in _SOFTWARE_RENDERERS)
    advice = _advice(max(shares, key=shares.__getitem__), on_cpu)
    return TimeSpent(wall_s, workers, **shares, advice=advice)


def _covered_s(starts: Any, ends: Any) -> float:
    """The time in which any episode was running, which leaves out the pauses of a resumed run."""
    order = np.argsort(starts)
    reached = np.maximum.accumulate(ends[order])
    return float(reached[-1] - starts.min() - (starts[order][1:] - reached[:-1]).clip(0).sum())


def _advice(largest: str, draws_on_cpu: bool) -> str:
    more_cores = "More cores would help: --workers, or --ray for a cluster."
    return {
        "physics": more_cores,
        "rendering": f"A GPU would draw faster. {more_cores}" if draws_on_cpu else more_cores,
        "model": "The policy sets the pace: raise its batch size, or give --policy more replicas.",
        "waiting": "The workers were often idle: lower --workers, or run a longer sweep.",
    }[largest]
