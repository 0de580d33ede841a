import json
import sys
import threading
from contextlib import ExitStack

import pytest

import orch
from orch.launch import endpoint
from orch.run import runner
from orch_common.adapter import as_policy
from orch_common.errors import UnavailableError
from orch_common.servicers import PolicyServicer
from tests import support
from tests.support import rows, serving
from tests.toy import LineSim, Walker


def raises_once_moving(seen):
    if seen.start.init_index == 1 and seen.step == 1:
        raise KeyError("pixel_values")
    return [1, 0]


def test_an_exception_is_an_error_and_not_a_failure(run):
    policy = f"{__name__}:raises_once_moving"
    flags = ["--sim", "tests.toy:LineSim", "--policy", policy, "--out", run]
    result = support.orch("sweep", *flags, "--json", status=3)
    [score] = json.loads(result.stdout)["scores"]
    assert (score["successes"], score["failures"], score["errors"]) == (9, 0, 3)
    assert score["bounds"] == [0.75, 1.0]
    errors = [row for row in rows(run) if row["status"] == "error"]
    assert all(row["success"] is None and row["num_steps"] == 1 for row in errors)
    assert all("KeyError: 'pixel_values'" in row["error"] for row in errors)
    assert "--resume" in result.stderr


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: [float("nan"), 0], "not finite"),
        (lambda: [1, 0, 0], "must be 2 numbers"),
        (lambda: None, "must return a vector"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_policys_own_fault_is_not_retried(sweep, run, remote, answer, cause):
    calls = []

    def policy(seen):
        calls.append(seen)
        return answer()

    with serving(PolicyServicer(as_policy(policy))) as address:
        summary = sweep(policy=address if remote else policy, tasks=0, episodes=1)
    assert len(calls) == 1
    assert not summary.complete and summary.tally.rate is None
    assert cause in rows(run)[0]["error"]


def test_a_policy_that_exits_ends_only_its_episode(sweep):
    summary = sweep(policy=lambda seen: [1, 0] if seen.start.init_index else sys.exit(0))
    assert (summary.tally.successes, summary.tally.errors) == (9, 3)


def test_a_failed_start_leaves_later_episodes_in_step(sweep, run, tmp_path):
    class Flaky(Walker):
        failed = False

        def reset(self):
            if not self.failed:
                self.failed = True
                raise UnavailableError("lost")

    with serving(PolicyServicer(as_policy(Flaky()))) as address:
        assert sweep(policy=f"Walker={address}").complete
    sweep(out=tmp_path / "clean")
    assert rows(run, "steps") == rows(tmp_path / "clean", "steps")
    assert sum(orch.Run(run).episodes()["attempts"].to_pylist()) == 13


def test_a_server_that_hangs_is_retried_and_then_an_error(sweep, run):
    released = threading.Event()
    with serving(PolicyServicer(as_policy(lambda seen: released.wait()))) as address:
        sweep(policy=address, tasks=0, episodes=1, timeout=0.2, retries=1)
        released.set()
    [row] = orch.Run(run).episodes().to_pylist()
    assert (row["status"], row["attempts"]) == ("error", 2)
    assert "no answer in 0.2 s" in row["error"]


def test_a_server_that_loses_every_episode_stops_the_sweep(sweep, run, monkeypatch):
    monkeypatch.setattr(runner, "MAX_LOST_IN_A_ROW", 3)

    def lost(seen):
        raise UnavailableError("out of memory")

    with pytest.raises(orch.StoppedError, match=r"3 episodes in a row.*out of memory"):
        sweep(policy=lost, retries=0)
    assert 2 <= len(rows(run)) <= 4


class Interrupting(LineSim):
    """Calls `interrupt` before its third episode."""

    def __init__(self, interrupt):
        super().__init__()
        self.interrupt, self.resets = interrupt, 0

    def describe(self):
        description = super().describe()
        description.max_episodes = 1
        return description

    def reset(self, reset):
        self.resets += 1
        if self.resets == 3:
            self.interrupt()
        return super().reset(reset)


def test_a_policy_swapped_mid_sweep_stops_it_unmixed(sweep, run, tmp_path):
    address = f"unix:{tmp_path}/s"
    with ExitStack() as slot:

        def fill(speed):
            slot.close()
            slot.enter_context(
                serving(PolicyServicer(as_policy(Walker, {"speed": speed})), address)
            )

        fill("1")
        with pytest.raises(orch.StoppedError, match="speed was '1', is now '0'") as stopped:
            sweep(sim=Interrupting(lambda: fill("0")), policy=address)
    assert (stopped.value.summary.tally.successes, stopped.value.summary.tally.missing) == (2, 10)
    assert {step["action"][0] for step in rows(run, "steps")} == {1}


def test_a_server_that_stays_away_stops_the_sweep(sweep, monkeypatch):
    monkeypatch.setattr(endpoint, "_COMEBACK_S", 0.1)
    with ExitStack() as slot:
        address = slot.enter_context(serving(PolicyServicer(as_policy(Walker))))
        with pytest.raises(orch.StoppedError, match="Nothing answers") as stopped:
            sweep(sim=Interrupting(slot.close), policy=address)
    tally = stopped.value.summary.tally
    assert (tally.successes, tally.failures, tally.errors, tally.missing) == (2, 0, 1, 9)
