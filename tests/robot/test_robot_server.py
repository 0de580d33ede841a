import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

import orch
from orch_common.errors import UnavailableError
from tests import support
from tests.robot.bench import robot
from tests.support import orch_in_background, rows, wait_until

DRIVERS = [False, pytest.param(True, marks=pytest.mark.heavy)]


def reach(seen):
    return [0.5, 9.0]


def sway(seen):
    return [0.3 * np.sin(seen.step / 5), 0]


@pytest.fixture
def sweep(tmp_path):
    """Starts `orch.sweep` in the background, so that the test can be the operator."""
    pool = ThreadPoolExecutor(1)

    def start(bench, policy=reach, **settings):
        bench.operator.expect("Serving Sim")
        given = {"sim": bench.address, "policy": policy, "out": tmp_path} | settings
        return pool.submit(orch.sweep, orch.Progress(), **given)

    yield start
    pool.shutdown(wait=False)


def infos(run):
    return [json.loads(step["info_json"]) for step in rows(run, "steps")]


@pytest.mark.parametrize("lerobot", DRIVERS)
def test_the_operator_judges_and_the_run_holds_the_truth(sweep, tmp_path, lerobot):
    with robot(lerobot) as bench:
        summary = sweep(bench, episodes=3)
        bench.operator.trial("s")
        bench.operator.trial("maybe")
        bench.operator.answer("Verdict", "F the cup fell")
        bench.operator.trial("void bumped the table")
        tally = summary.result().tally
        assert "Put the cup on the mark." in bench.operator.screen
        targets = np.array([entry["target"] for entry in bench.commands("send")])
    assert (tally.successes, tally.failures, tally.void) == (1, 1, 1)
    assert [row["note"] for row in rows(tmp_path)] == [None, "the cup fell", "bumped the table"]
    assert targets.max() <= 1 and all("elbow" in info["clamped"] for info in infos(tmp_path))
    times = np.array([step["time"] for step in rows(tmp_path, "steps")[:12]])
    missed = sum(info["missed_deadlines"] for info in infos(tmp_path)[:11])
    assert (np.diff(times) > 0).all() and times[-1] >= (11 + missed) / 20
    assert rows(tmp_path)[0]["final_state"][0] > 0.3


def test_camera_video_is_kept_with_the_run(sweep, tmp_path):
    with robot() as bench:
        summary = sweep(bench)
        bench.operator.trial()
        summary.result()
    steps = rows(tmp_path, "steps")
    [[file]] = [{image["path"] for step in steps for image in step["images"]}]
    with av.open(tmp_path / file) as video:
        brightness = [frame.to_ndarray(format="rgb24").mean() for frame in video.decode()]
    expected = [128 + 100 * step["state"][0] for step in steps]
    assert brightness[:-1] == pytest.approx(expected, abs=4)
    assert orch.replay(tmp_path, steps[0]["episode_id"], out=tmp_path / "replay.mp4").exists()


@pytest.mark.parametrize("lerobot", DRIVERS)
@pytest.mark.parametrize(
    ("ending", "heartbeat_s", "reason"),
    [(signal.SIGKILL, 10, "connection .* broke|broken off"), (signal.SIGSTOP, 3, "no heartbeat")],
)
def test_losing_the_orchestrator_latches_a_stop(tmp_path, lerobot, ending, heartbeat_s, reason):
    with robot(lerobot, heartbeat_s=heartbeat_s, max_steps=100_000) as bench:
        bench.operator.expect("Serving Sim")
        flags = ["sweep", "--sim", bench.address, "--policy", f"{__name__}:sway"]
        with orch_in_background(*flags, "--out", tmp_path / "a") as process:
            bench.operator.begin()
            wait_until(lambda: len(bench.commands("send")) > 5)
            process.send_signal(ending)
            bench.operator.expect(f"STOPPED: .*({reason})")
        sent = len(bench.commands("send"))
        assert bench.commands()[-1]["kind"] == "hold"
        with orch_in_background(*flags, "--out", tmp_path / "b"):
            bench.operator.answer("type resume", "")
            bench.operator.expect("type resume")
            assert len(bench.commands("send")) == sent
            bench.operator.type("resume\n")
            bench.operator.begin()
            assert len(bench.commands("send")) > sent


@pytest.mark.parametrize(("key", "note"), [(" ", "stop key"), ("\n", "")])
def test_the_operators_key_ends_a_trial(sweep, tmp_path, key, note):
    with robot(max_steps=100_000) as bench:
        summary = sweep(bench, sway)
        bench.operator.begin()
        bench.operator.type(key)
        bench.operator.answer("Verdict", "f")
        assert summary.result().tally.failures == 1
        assert bench.commands()[-1]["kind"] == "hold"
    [row] = rows(tmp_path)
    assert note in row["note"] if note else row["note"] is None


def test_the_arm_holds_while_a_policy_hangs_and_its_late_actions_are_dropped(sweep, tmp_path):
    hanging, released = threading.Event(), threading.Event()

    def slow(seen):
        hanging.set()
        released.wait()
        return [[0.5, 0.5]] * 12

    with robot(max_action_age_s=0.3) as bench:
        summary = sweep(bench, slow)
        bench.operator.begin()
        hanging.wait()
        sent = bench.commands("send")
        time.sleep(0.4)
        released.set()
        bench.operator.expect("LATE")
        bench.operator.answer("Verdict", "f")
        summary.result()
        assert bench.commands("send") == sent
    assert rows(tmp_path)[0]["note"] == "(actions dropped as late: 12)"
    assert all(info["dropped"] for info in infos(tmp_path))
    assert infos(tmp_path)[0]["missed_deadlines"] >= 7
    assert rows(tmp_path)[0]["final_state"] == pytest.approx([0, 0], abs=1e-3)


def test_a_lost_physical_episode_is_an_error_and_is_not_retried(sweep, tmp_path):
    attempts = []

    def lost(seen):
        attempts.append(seen)
        raise UnavailableError("the policy server went away")

    with robot() as bench:
        summary = sweep(bench, lost)
        bench.operator.begin()
        assert summary.result().tally.errors == 1
        bench.operator.expect("STOPPED")
    assert len(attempts) == 1


def test_two_policies_are_interleaved_blind_and_paired_by_trial(sweep, tmp_path):
    order = []

    def named(name):
        return lambda seen: order.append((seen.start.init_index, name)) or [0, 0]

    with robot(max_steps=1) as bench:
        summary = sweep(bench, {"alpha": named("alpha"), "beta": named("beta")}, episodes=24)
        bench.operator.approve_everything(lambda: "s" if order[-1][1] == "beta" else "f")
        summary.result()
        assert "alpha" not in bench.operator.screen and "beta" not in bench.operator.screen
    assert [trial for trial, _ in order] == sorted([*range(24)] * 2)
    assert {name for _, name in order[::2]} == {"alpha", "beta"}
    compared = support.orch("compare", tmp_path, "--json")
    assert json.loads(compared.stdout)["verdict"] == "better"


def test_a_sweep_of_two_policies_on_a_robot_stops_early(sweep):
    moved = []

    def named(name):
        return lambda seen: moved.append(name) or [0, 0]

    with robot(max_steps=1) as bench:
        summary = sweep(bench, {"a": named("a"), "b": named("b")}, episodes=40, stop_early=True)
        bench.operator.approve_everything(lambda: "s" if moved[-1] == "b" else "f")
        assert summary.result().manifest.stopped_early["verdict"] == "better"
    assert len(moved) < 30 and moved.count("a") == moved.count("b")


def test_check_passes_and_moves_nothing_unless_told_to():
    with robot() as bench:
        bench.operator.expect("Serving Sim")
        support.orch("check", bench.address)
        assert bench.commands("send") == []
        bench.operator.approve_everything()
        support.orch("check", bench.address, "--move-robot")
        assert bench.commands("send")


def test_the_server_does_not_start_without_limits():
    with robot(limits={}) as bench:
        bench.operator.expect("error: limits")
        assert bench.server.wait() == 2
