import json
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from orch.bridges import connect
from orch.launch.environments import environment
from orch.store.reader import Run
from orch_common.errors import BadInputError, FaultError, SwappedError, UnavailableError
from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from orch_common.values import Image
from tests.support import ROOT, orch, rows


class Peers:
    def __init__(self, ports, folder):
        self.ports, self.folder = ports, folder
        self.references = self.seen("references")
        agentview, wrist = (Image.of(frame[::-1]) for frame in self.references["rendered"])
        state = np.r_[0.1, 0.2, 0.3, self.references["robosuite_rotation"], 0.04, -0.04]
        self.observation = Observation(state, {"agentview": agentview, "wrist": wrist})

    def url(self, name):
        return f"{'openpi' if name == 'openpi' else 'vla-eval'}://127.0.0.1:{self.ports[name]}"

    def seen(self, name):
        return dict(np.load(self.folder / f"{name}.npz"))

    def act(self, name, instruction="open it", times=1, **options):
        with closing(connect(self.url(name), options).start(Start(instruction=instruction))) as run:
            return np.concatenate([run.act(self.observation).actions for _ in range(times)])


@pytest.fixture(scope="module")
def peers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seen")
    python = environment(ROOT / "tests/envs/bridges", print)
    command = [python, Path(__file__).with_name("bridge_peers.py"), folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Peers(json.loads(process.stdout.readline()), folder)


def test_openpi_gets_what_its_own_client_would_send(peers):
    peers.act("openpi", "Öffne", api_key="k")
    seen = peers.seen("openpi")
    assert np.array_equal([seen["image"], seen["wrist_image"]], peers.references["openpi_frames"])
    assert np.array_equal(seen["state"], peers.observation.state)
    assert (seen["prompt"], seen["key"]) == ("Öffne", "Api-Key k")


def test_openpi_executes_five_actions_unchanged_unless_told_otherwise(peers):
    assert peers.act("openpi")[:, 6].tolist() == [-0.25, 0, -0.25, 0, -0.25]
    assert len(peers.act("openpi", chunk="10")) == 10
    with pytest.raises(FaultError, match="predicts 10 actions"):
        peers.act("openpi", chunk="11")


def test_vla_eval_gets_only_what_it_asks_for(peers):
    peers.act("plain")
    assert list(peers.seen("vla_eval")) == ["agentview", "task"]
    assert [camera.name for camera in connect(peers.url("plain")).describe().cameras] == [
        "agentview"
    ]


@pytest.mark.parametrize(
    ("server", "rotation"),
    [("everything", "shortest_rotation"), ("no_antipodal", "robosuite_rotation")],
)
def test_vla_eval_gets_turned_frames_and_its_own_form_of_rotation(peers, server, rotation):
    peers.act(server)
    seen, references = peers.seen("vla_eval"), peers.references
    assert np.array_equal([seen["agentview"], seen["wrist"]], references["rendered"][:, ::-1, ::-1])
    assert seen["states"][3:6] == pytest.approx(references[rotation], abs=1e-6)
    assert not np.allclose(references["shortest_rotation"], references["robosuite_rotation"])


def test_vla_evals_gripper_is_binarised_but_nan_is_not_hidden(peers):
    assert peers.act("plain", times=2)[:, 6].tolist() == [-1, 1]
    assert np.isnan(peers.act("plain", "nan")[0, 6])


def test_a_known_chunk_gives_the_same_actions_from_fewer_frames(peers):
    assert np.array_equal(peers.act("plain", times=2, chunk="4"), peers.act("plain", times=8))


@pytest.mark.parametrize(
    ("server", "instruction", "error", "cause"),
    [
        ("openpi", "raise", FaultError, "the model broke"),
        ("openpi", "narrow", FaultError, "7 numbers"),
        ("openpi", "hang up", UnavailableError, "No connection"),
        ("plain", "raise", FaultError, "the model broke"),
        ("plain", "fail to start", FaultError, "no such task"),
        ("absolute", "", BadInputError, "absolute hand poses"),
        ("other_gripper", "", BadInputError, "gripper is binary_close_negative"),
    ],
)
def test_a_servers_fault_or_other_convention_is_named(peers, server, instruction, error, cause):
    with pytest.raises(error, match=cause):
        peers.act(server, instruction)


def test_a_wrong_label_can_be_overruled(peers):
    assert peers.act("other_gripper", check_conventions="false").shape == (1, 7)


def test_a_server_that_describes_itself_otherwise_stops_the_sweep(peers):
    policy = connect(peers.url("changing"))
    peers.act("changing", "become another")
    with pytest.raises(SwappedError):
        policy.start(Start())


def test_the_other_projects_server_is_recognised(peers):
    with pytest.raises(FaultError, match="does not speak vla-eval"):
        connect(peers.url("openpi").replace("openpi", "vla-eval"))
    with pytest.raises(UnavailableError, match="Is it an openpi server"):
        connect(peers.url("plain").replace("vla-eval", "openpi"), {"timeout_s": "3"})


def test_an_absent_server_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match=r"No connection to 127\.0\.0\.1"):
            connect(f"openpi://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("url", ["openpi://", "openpi://127.0.0.1:port", "vla_eval://127.0.0.1:1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(BadInputError, match="vla-eval"):
        connect(url)


@pytest.mark.opengl
def test_both_bridges_complete_a_libero_sweep_that_is_marked_as_not_seeded(peers, tmp_path):
    policies = ["--policy", f"pi={peers.url('openpi')}", "--policy", peers.url("everything")]
    plan = ["--suite", "libero_spatial", "--tasks", 0, "--episodes", 2, "--max-steps", 6]
    secret = ["--policy-option", "pi.api_key=hunter2"]
    done = orch("sweep", *policies, *secret, *plan, "--workers", 1, "--out", tmp_path / "run")
    run = Run(tmp_path / "run")
    assert [(row["status"], row["num_steps"]) for row in rows(run.path)] == [("failure", 6)] * 4
    numbers = [16 * row["action"][0] for row in rows(run.path, "steps")]
    assert numbers == [0, 1, 2, 3, 4, 0] * 2 + [0, 1, 2, 3, 0, 1] * 2
    for label in ("pi", "vla-eval"):
        described = run.manifest.policy_description(label)
        assert described.cameras and not described.deterministic
    assert "hunter2" not in done.stdout + done.stderr + (run.path / "manifest.json").read_text()
