"""The real simulator and the scripted policy, each in its own process."""

import json
import signal
import tempfile
from contextlib import suppress

import psutil
import pytest

import orch
from orch.analyse.labels import Labeller
from orch.launch import endpoint
from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.episodes import Protocol, make_plan
from orch.plan.targets import Target
from orch.run.runner import Runner
from orch.store.rollouts import stored_episode
from orch.store.writer import RunWriter
from tests import support
from tests.support import orch_in_background, rows, wait_until

# libero_spatial 4 has a cabinet and a stove, whose places are not in the stored initial states.
SETTINGS = {"suite": "libero_spatial", "tasks": "0,4", "episodes": 4, "max_steps": 60}
SWEEP = ["sweep", *(f"--{key.replace('_', '-')}={value}" for key, value in SETTINGS.items())]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    run = tmp_path_factory.mktemp("reference")
    support.orch(*SWEEP, "--workers", 1, "--out", run)
    assert len({row["start_hash"] for row in rows(run)}) == 8
    return run


def assert_same_rows(run, reference):
    for table in ("episodes", "steps"):
        assert rows(run, table) == rows(reference, table)


def family(process):
    return process.children(recursive=True)


def all_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def service(process, package):
    return next(child for child in process.children() if package in child.cmdline())


def test_two_workers_in_reverse_order_give_the_same_rows(reference, run):
    manifest = orch.Run(reference).manifest
    with Servers(orch.Progress()) as servers, RunWriter(run, manifest) as writer:
        sim = servers.sim(Target("service", "sim"), workers=2)
        policies = {"scripted": servers.policy(Target("service", "scripted"))}
        servers.wait()
        plan = make_plan(SweepConfig.of(SETTINGS), ["scripted"], sim.describe().suites)
        backwards = list(plan.episodes(7))[::-1]
        labeller = Labeller(manifest)
        for rollout in Runner(sim, policies, Protocol()).run(backwards, in_order=True):
            labeller.label(stored := stored_episode(rollout))
            writer.add(stored)
    assert_same_rows(run, reference)


def test_kill_9_leaves_no_process_and_resuming_gives_the_same_rows(reference, run):
    with orch_in_background(*SWEEP, "--workers", 1, "--out", run) as process:
        wait_until(lambda: list(run.glob("episodes/*")))
        children = family(process)
        process.kill()
    assert len(children) >= 3
    wait_until(lambda: all_gone(children), timeout_s=60)
    support.orch("sweep", "--workers", 2, "--out", run, "--resume")
    assert_same_rows(run, reference)


@pytest.mark.parametrize("victim", ["worker", "orch_sim", "orch_scripted"])
def test_a_killed_server_costs_a_retry_and_never_a_score(reference, run, victim):
    with orch_in_background(*SWEEP, "--workers", 1, "--out", run) as process:
        wait_until(run.joinpath("episodes").exists)
        [worker] = wait_until(lambda: family(service(process, "orch_sim")))
        policy = service(process, "orch_scripted")
        # The policy works only mid-episode, and holding the worker still keeps the episode there.
        idle_s = sum(policy.cpu_times()[:2])
        wait_until(lambda: sum(policy.cpu_times()[:2]) > idle_s + 0.05)
        worker.suspend()
        children = family(process)
        (worker if victim == "worker" else service(process, victim)).kill()
        with suppress(psutil.NoSuchProcess):
            worker.resume()
        assert process.wait() == 0, process.stderr.read()
    assert max(orch.Run(run).episodes()["attempts"].to_pylist()) > 1
    assert_same_rows(run, reference)
    wait_until(lambda: all_gone(children), timeout_s=60)


def test_a_service_that_hangs_is_started_again_whatever_tmpdir_is(tmp_path, monkeypatch):
    (odd := tmp_path / "100%41 é #1").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    with Servers(orch.Progress()) as servers:
        before = set(psutil.Process().children())
        policy = servers.policy(Target("service", "scripted"))
        servers.wait()
        [hung] = set(psutil.Process().children()) - before
        hung.suspend()
        wait_until(lambda: hung.status() == psutil.STATUS_STOPPED)
        monkeypatch.setattr(endpoint, "_COMEBACK_S", 0.1)
        monkeypatch.setattr(endpoint, "_HEALTH_TIMEOUT_S", 0.2)
        servers.wait()
        assert policy.describe().privileged and all_gone([hung])


def test_ctrl_c_while_servers_start_leaves_no_process(run):
    with orch_in_background(*SWEEP, "--out", run) as process:
        children = wait_until(lambda: len(process.children()) == 2 and family(process))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 3
        assert "Traceback" not in process.stderr.read()
    wait_until(lambda: all_gone(children), timeout_s=60)


def test_a_services_refusal_of_an_option_reaches_the_user(run):
    result = support.orch("sweep", "--policy-option", "nonsense=1", "--out", run, status=2)
    assert "Unknown option 'nonsense'" in result.stderr
    assert not run.exists()


def test_a_dry_run_gives_openvlas_protocol_and_starts_nothing(tmp_path):
    suites = "libero_spatial,libero_object,libero_goal,libero_10,libero_90"
    empty_cache = {"ORCH_CACHE": str(tmp_path / "cache"), "ORCH_COMPOSE_PROJECT": ""}
    done = support.orch(
        "sweep", "--suite", suites, "--dry-run", "--json", cwd=tmp_path, env=empty_cache
    )
    plan = json.loads(done.stdout)
    limits = {task["suite"]: task["max_steps"] for task in plan["plan"]["tasks"]}
    assert list(limits.values()) == [220, 280, 300, 520, 400]
    assert plan["episodes"] == 130 * 50
    assert (plan["protocol"]["seed"], plan["protocol"]["sim_seed"]) == (7, 0)
    assert list(tmp_path.iterdir()) == []


def test_list_names_policies_suites_and_tasks():
    assert {"scripted", "random"} <= json.loads(support.orch("list", "--json").stdout)[
        "policies"
    ].keys()
    assert "turn on the stove" in support.orch("list", "libero_goal").stdout
