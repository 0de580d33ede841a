import json
import os
import pickle
import subprocess

import pytest

from orch.doctor import machine, probes
from orch.doctor.simulator import check_simulator
from orch.launch.environments import environment, service_variables
from orch.progress import Progress
from orch_common.values import Image
from tests import support
from tests.explain.tabletop import Tabletop

# EGL then finds no driver, as on a machine without Mesa.
NO_OPENGL = {"MUJOCO_GL": "egl", "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"}


def doctor(*arguments, status, **variables):
    done = support.orch("doctor", "--json", *arguments, status=status, env=os.environ | variables)
    return {check["name"]: check for check in json.loads(done.stdout)["checks"]}


@pytest.mark.opengl
def test_the_built_in_simulator_matches_the_reference():
    checks = doctor(status=0)
    assert {checks[name]["status"] for name in ("assets", "mujoco", "poses", "frames")} == {"ok"}
    assert "libero_object task 0" in checks["frames"]["finding"]


def test_missing_opengl_and_assets_each_come_with_a_fix(tmp_path):
    checks = doctor(status=1, ORCH_LIBERO_ASSETS=str(tmp_path), **NO_OPENGL)
    assert "apt-get install libegl1" in checks["opengl"]["fix"]
    assert "ORCH_LIBERO_ASSETS" in checks["assets"]["fix"]
    assert checks["poses"]["finding"] == "As in the reference: robosuite task 1."
    assert all(check["fix"] for check in checks.values() if check["status"] != "ok")


def test_without_opengl_a_report_has_all_but_video_and_says_how_to_get_it(tmp_path):
    sweep = ("--policy", "random", "--tasks", 0, "--episodes", 1, "--max-steps", 5, "--workers", 1)
    support.orch("sweep", *sweep, "--out", tmp_path)
    done = support.orch("report", tmp_path, env=os.environ | NO_OPENGL)
    page = (tmp_path / "report.html").read_text()
    assert "apt-get install libegl1" in done.stderr
    assert all(part in page for part in ("apt-get install libegl1", "height_mm", "95% interval"))


def test_docker_and_a_gpu_are_optional(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (machine.check_docker().status, machine.check_gpu().status) == ("note", "note")


def test_a_cache_that_cannot_be_written_is_a_problem(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "file" / "cache"))
    assert "ORCH_CACHE" in machine.check_cache().fix


class Standard(Tabletop):
    """It claims a suite that has a reference."""

    def __init__(self, suite="robosuite", physical=False):
        super().__init__()
        self.suite, self.physical, self.resets = suite, physical, 0

    def describe(self):
        description = super().describe()
        description.suites[0].name, description.physical = self.suite, self.physical
        return description

    def reset(self, reset):
        self.resets += 1
        return super().reset(reset)


def test_a_real_robot_is_never_moved():
    robot = Standard(physical=True)
    assert [check.status for check in check_simulator(robot, True)] == ["note"]
    assert robot.resets == 0


def test_an_object_that_settles_elsewhere_is_named(monkeypatch):
    probe = probes.Probe(suite="robosuite", task_id=0, positions={"bowl": [0.1, -0.15, 0.93]})
    reference = probes.Reference(mujoco="3.2.3", probes=[probe])
    monkeypatch.setattr("orch.doctor.simulator.reference", lambda: reference)
    poses = next(each for each in check_simulator(Standard(), True) if each.name == "poses")
    assert poses.finding == "In robosuite task 0, bowl settles 30 mm from where it should."


def stock_frame_on_mujoco_337(folder):
    """The start of libero_object task 0, drawn by LIBERO's own environment."""
    service, say = support.ROOT / "services" / "sim", Progress().say
    newer = environment(support.ROOT / "tests" / "envs" / "mujoco337", say).parents[1]
    variables = service_variables(service)
    for path in (support.ROOT, *newer.glob("lib/*/site-packages")):
        variables["PYTHONPATH"] += f"{os.pathsep}{path}"
    still = {"episodes": [0], "actions": [[0] * 6 + [-1]], "frames_at": [1]}
    (folder / "in").write_bytes(pickle.dumps({"suite": "libero_object", "task_id": 0, **still}))
    command = [environment(service, say), "-m", "tests.stock.record", "in", "out"]
    subprocess.run(command, env=variables, cwd=folder, stdin=subprocess.DEVNULL, check=True)
    return pickle.loads((folder / "out").read_bytes())[0]["frames"][1]["agentview"]


@pytest.mark.heavy
@pytest.mark.opengl
def test_the_dark_floor_of_mujoco_337_is_caught(tmp_path):
    sim, frame = Standard("libero_object"), stock_frame_on_mujoco_337(tmp_path)
    sim.draw = lambda cameras, _: {camera.name: Image.of(frame) for camera in cameras}
    frames = next(each for each in check_simulator(sim, True) if each.name == "frames")
    assert frames.status == "problem"
    assert "libero_object task 0 is darker than it should be" in frames.finding
    assert "MuJoCo 3.2.3" in frames.fix
