"""The server and its worker processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from orch_common import panda
from orch_common.clients import RemoteSim
from orch_common.connection import Connection
from orch_common.errors import BadInputError, SetupError, UnavailableError
from orch_common.server import Server
from orch_sim.options import Options
from orch_sim.serving import capacity, pool
from orch_sim.serving.pool import TaskKey
from orch_sim.serving.servicer import PoolServicer
from tests.services.sim.helpers import (
    BOTH_CAMERAS,
    STILL,
    exactly,
    memory_mb,
    moving_actions,
    snapshots,
    start,
)


@contextmanager
def served(workers):
    """A real server in this process. Gives a client, and the pool behind it."""
    servicer = PoolServicer(Options(workers=workers))
    with closing(Server(servicer.service, "127.0.0.1:0")) as server:
        server.serve(servicer)
        with closing(RemoteSim(Connection(server.address))) as client:
            yield client, servicer.pool


@pytest.fixture(scope="module")
def two_workers():
    with served(2) as client_and_pool:
        yield client_and_pool


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_episodes_that_share_workers_equal_local_ones(sim, two_workers):
    client, _ = two_workers
    assert (client.describe().workers, client.describe().max_episodes) == (2, 8)
    resets = [start("robosuite", index % 2, index) for index in range(8)]
    actions = moving_actions(20)
    with ThreadPoolExecutor(8) as threads:
        remote = list(threads.map(lambda reset: snapshots(client, reset, actions), resets))
    local = [snapshots(sim, reset, actions) for reset in resets]
    assert list(map(exactly, remote)) == list(map(exactly, local))


def test_a_workers_refusal_reaches_the_client(two_workers):
    with pytest.raises(BadInputError, match="tasks 0 to 5"):
        two_workers[0].reset(start("robosuite", 6))


def test_an_idle_worker_comes_first_and_then_the_one_that_has_the_task(two_workers):
    _, workers = two_workers
    wait_until(lambda: not any(each.open_tasks for each in workers.workers))
    with ExitStack() as stack:
        tasks = [TaskKey("suite", task_id, scene=None) for task_id in (0, 1, 1, 1, 0, 1, 1)]
        first, second, *rest = (stack.enter_context(workers.worker_for(each)) for each in tasks)
    assert first is not second
    assert rest == [second, second, first, second, first], "until it is full"


@pytest.mark.parametrize(("scenes", "room"), [("aaaaa", 2), ("abc", 1)])
def test_a_workers_third_drawn_task_or_second_scene_waits(two_workers, scenes, room):
    _, workers = two_workers
    *held, ending, last = [TaskKey("suite", task_id, each) for task_id, each in enumerate(scenes)]
    with ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        for task in held:
            stack.enter_context(workers.worker_for(task))
        with workers.worker_for(ending):
            waiting = thread.submit(stack.enter_context, workers.worker_for(last))
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.2)
        assert len(waiting.result().open_tasks) == room


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_worker_costs_its_episodes_a_retry(two_workers, fate):
    client, workers = two_workers
    wait_until(lambda: not any(each.open_tasks for each in workers.workers))
    expected = exactly(snapshots(client, start("robosuite", 1), [STILL]))
    with (
        closing(client.reset(start("robosuite", 1))) as lost,
        pytest.MonkeyPatch.context() as patch,
    ):
        wait_until(lambda: sum(len(each.open_tasks) for each in workers.workers) == 1)
        (victim,) = (each for each in workers.workers if each.open_tasks)
        victim.process.send_signal(fate)
        patch.setattr(pool, "HUNG_AFTER_S", 0.2)
        with pytest.raises(UnavailableError, match="died or hung"):
            lost.step([STILL])
    with closing(client.reset(start())):
        assert exactly(snapshots(client, start("robosuite", 1), [STILL])) == expected
    assert victim not in workers.workers


def test_workers_die_with_a_server_that_is_killed(tmp_path):
    command = [sys.executable, "-m", "orch_sim", "--listen=127.0.0.1:0", "--option=workers=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            assert any(line.startswith("Serving") for line in server.stderr)
            (worker,) = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
        finally:
            server.kill()
    wait_until(lambda: not is_running(worker))


def test_robosuite_needs_no_opengl_or_assets_and_the_rest_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", str(tmp_path / "none.json"))
    monkeypatch.setenv("ORCH_LIBERO_ASSETS", str(tmp_path))
    with served(1) as (client, _):
        assert client.describe().identity.details["renderer"] == "none"
        with pytest.raises(SetupError, match="apt-get install libegl1"):
            client.reset(start(cameras=[panda.WRIST]))
        with pytest.raises(SetupError, match="ORCH_LIBERO_ASSETS"):
            client.reset(start("libero_goal"))
        assert len(snapshots(client, start(), [STILL])) == 2


@pytest.mark.opengl
def test_a_worker_stays_under_1_gb_and_does_not_grow(request, record_property):
    """Round and round four tasks, which is more than a worker keeps loaded."""
    episodes = 300 if request.config.getoption("--all-tasks", False) else 36
    sizes = []
    with served(1) as (client, workers):
        pid = workers.workers[0].process.pid
        for index in range(episodes):
            reset = start("libero_spatial", index // 3 % 4, index % 50, cameras=BOTH_CAMERAS)
            with closing(client.reset(reset)) as episode:
                episode.step(moving_actions(7, index))
                episode.finish()
            sizes.append(memory_mb(pid))
        peak = memory_mb(pid, "VmHWM")
    record_property("memory_mb", [peak, max(sizes[12:24]), max(sizes[-12:])])
    assert peak < 1000
    assert max(sizes[-12:]) < max(sizes[12:24]) + 20


@pytest.mark.opengl
@pytest.mark.heavy
@pytest.mark.parametrize("suite", ["libero_object", "libero_10"])
def test_a_worker_stays_under_1_gb_when_the_largest_scenes_are_asked_for_at_once(
    suite, record_property
):
    with served(1) as (client, workers), ThreadPoolExecutor(4) as threads:
        resets = [start(suite, task_id, cameras=BOTH_CAMERAS) for task_id in (4, *range(10))]
        list(threads.map(lambda reset: snapshots(client, reset, moving_actions(3)), resets))
        peak = memory_mb(workers.workers[0].process.pid, "VmHWM")
    record_property("memory_mb", peak)
    assert peak < 1000


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"job/cpu.max": "max 100000", "job/memory.max": "max"}, 8),
        ({"job/step/cpu.max": "250000 100000"}, 3),
        ({"job/memory.max": str(2 << 30)}, 2),
        ({"memory.max": "1000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"memory/job/memory.limit_in_bytes": str(4 << 30)}, 4),
        ({"../../../proc/meminfo": "MemAvailable: 4000000 kB"}, 3),
    ],
)
def test_the_default_count_keeps_to_the_limits_of_a_container(
    tmp_path, monkeypatch, files, expected
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8))
    monkeypatch.setattr(os, "sysconf", lambda name: 1 << 20)
    groups = "0::/job/step\n3:cpu,cpuacct:/job\n2:memory:/job\n"
    for name, text in {"../../../proc/self/cgroup": groups, **files}.items():
        file = (tmp_path / "sys/fs/cgroup" / name).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert capacity.default_workers(tmp_path) == expected
