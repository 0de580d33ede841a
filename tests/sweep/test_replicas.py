from collections import Counter
from contextlib import ExitStack

import pytest

import orch
from orch_common.adapter import as_policy
from orch_common.servicers import PolicyServicer, SimServicer
from tests.support import rows, serving
from tests.toy import LineSim, Walker


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda servicer: stack.enter_context(serving(servicer))


def counting(served, name, then=lambda: None):
    def walk(seen):
        served[name] += seen.step == 0
        then()
        return [1, 0]

    return PolicyServicer(as_policy(walk))


def test_replicas_share_the_episodes_and_change_no_row(sweep, serve, run, tmp_path):
    served = Counter()
    sims = [serve(SimServicer(LineSim(pause_s=0.01))) for _ in range(2)]
    sweep(sim=sims, policy=[f"walk={serve(counting(served, name))}" for name in "ab"])
    assert served.keys() == {"a", "b"} and served.total() == 12
    sweep(policy={"walk": lambda seen: [1, 0]}, out=tmp_path / "alone")
    assert rows(run, "steps") == rows(tmp_path / "alone", "steps")


def test_a_lost_replica_is_covered_by_the_other(sweep, serve):
    served = Counter()
    with ExitStack() as doomed:
        first = doomed.enter_context(serving(counting(served, "a")))
        second = serve(counting(served, "b", then=doomed.close))
        summary = sweep(policy=f"{first},{second}")
    assert summary.complete and summary.tally.successes == 12


def test_unequal_replicas_are_refused(sweep, serve):
    addresses = [serve(PolicyServicer(as_policy(Walker, {"speed": speed}))) for speed in "12"]
    with pytest.raises(orch.BadInputError, match=r"Replicas must be equal.*speed"):
        sweep(policy=",".join(addresses))
