"""How long the policy and the simulator took to answer."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from orch.analyse.grouping import grouped
from orch.store.index import GROUP
from orch.store.reader import Run
from orch_common.values import Vector

_PARTIES = {"latency_ms": "policy", "sim_ms": "simulator"}


@dataclass(frozen=True)
class Latency:
    """Milliseconds for one call, which is one chunk of actions."""

    policy: str
    party: str
    calls: int
    p50: float
    p95: float
    p99: float
    max: float


def latencies(run: Run) -> list[Latency]:
    if run.manifest.kind == "dataset":
        return []
    # A reused episode carries a copy of the times of the one that was played.
    rows = run.episodes_by_group(["policy", "num_steps", "reused_from"]).to_pylist()
    groups = grouped(rows, lambda row: row[GROUP])
    times: dict[str, list[Vector]] = defaultdict(list)
    # Most of the time goes on opening files, which Arrow does without the GIL.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for members, steps in zip(
            groups.values(), pool.map(partial(_read, run), groups), strict=True
        ):
            ends = np.cumsum([row["num_steps"] for row in members])
            for row, own in zip(members, np.split(steps, ends[:-1], axis=1), strict=True):
                if row["reused_from"] is None:
                    times[row["policy"]].append(own)
    return [
        Latency(policy, party, len(ms), *np.percentile(ms, [50, 95, 99, 100]).tolist())
        for policy in sorted(times)
        for party, by_step in zip(_PARTIES.values(), np.hstack(times[policy]), strict=True)
        if len(ms := by_step[~np.isnan(by_step)])
    ]


def _read(run: Run, group: str) -> Vector:
    """A row for each party, with NaN within a chunk."""
    steps = run.read("steps", group, list(_PARTIES))
    return np.array([column.to_numpy() for column in steps.columns])
