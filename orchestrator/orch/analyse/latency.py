"""How long the policy and the simulator took to answer."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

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
    steps = run.steps(["policy", *_PARTIES])
    times: dict[str, dict[str, Vector]] = defaultdict(dict)
    for policy in sorted(pc.unique(steps["policy"]).drop_null().to_pylist()):
        own = steps.filter(pc.field("policy") == policy)
        times[policy] = {party: own[c].drop_null().to_numpy() for c, party in _PARTIES.items()}
    return [
        Latency(policy, party, len(ms), *np.percentile(ms, [50, 95, 99, 100]).tolist())
        for policy, parties in times.items()
        for party, ms in parties.items()
        if len(ms)
    ]
